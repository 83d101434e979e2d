//! Generates graphs of packages with odd import paths, whose initialisers record the order in which they run.
//!
//! That order also depends on which packages have anything to do at run time, so some have only initialisers that a
//! compiler can fold. Each case has packages of its own, in three modules that sort before, among and after std's.
//! Even cases are random graphs, and odd ones try each of those initialisers in turn.

use std::ops::Range;

use crate::batch::{Files, case_list, random_for};

/// A path, a version and a directory.
type Module = (&'static str, &'static str, &'static str);

const MODULES: [Module; 3] =
    [("a.test/m", "v0.0.0", "a"), ("pkg.test/yaml.v3", "v0.0.0", "p"), ("z-z.test/lib/v2", "v2.0.0", "z")];

/// Many start alike, so that their order as paths differs from their order as symbols, where a dot may be escaped.
const ELEMENTS: &[&str] = &[
    "p", "p.v1", "p.v1/q", "p.v10", "p-go", "p_x", "p+x", "p~x", "p0", "p/q", "p/q.r", "p/v2", "p.q.r", "p.go", "Q",
    "q.io/r", "go-r.v2", "0r", "r/init", "r/main", "type", "z.z",
];

const STD_IMPORTS: &[&str] =
    &["errors", "math/bits", "os", "sort", "strconv", "sync", "unicode", "unicode/utf8", "unsafe"];

/// A declaration, and how to read its variable as an `int`. `@` is the variable, `#` a number, and `$` any variable of an
/// earlier declaration or an imported package.
type Form = (&'static str, &'static str);

/// Declarations that record nothing.
const QUIET: &[Form] = &[
    ("var @ int", "@"),
    ("var @ = #", "@"),
    ("var @ = # + len(\"ab\")", "@"),
    ("var @ = $", "@"),
    ("var @ = $ + #", "@"),
    ("var @ = int64($)", "int(@)"),
    ("var @, _ = #, #", "@"),
    ("var @ = same(#)", "@"),
    ("var @ = T{N: #}.Get()", "@"),
    ("var @ = func() int { return # }()", "@"),
    ("var @ = func() int { return $ }", "@()"),
    ("var @ = same", "@(#)"),
    ("var @ = T.Get", "@(T{N: #})"),
    ("var @ = T{N: #}.Get", "@()"),
    ("var @ = \"a\" + \"#\"", "len(@)"),
    ("var @ = []byte(\"#\")", "len(@)"),
    ("var @ = []rune(\"#\")", "len(@)"),
    ("var @ = []int{#, #}", "@[1]"),
    ("var @ = []int{#, $}", "@[1]"),
    ("var @ = [...]T{2: {N: #}}", "@[2].N"),
    ("var @ = &T{N: #, Next: &T{N: #}}", "@.Next.N"),
    ("var @ = newT(#)", "@.N"),
    ("var @ = new(int)", "*@"),
    ("var @ = &Counter", "*@"),
    ("var @ = Table[1:]", "@[0]"),
    ("var @ = &Table[1]", "*@"),
    ("var @ any = #", "@.(int)"),
    ("var @ any = T{N: #}", "@.(T).N"),
    ("var @ interface{ Get() int } = &T{N: #}", "@.Get()"),
    ("var _ interface{ Get() int } = (*T)(nil)\nvar @ = #", "@"),
    ("var _ = $\nvar @ = #", "@"),
    ("var @ = Box[T]{T{N: #}}", "@.Value.N"),
    ("var @ = map[int]int{1: #}", "@[1]"),
    ("var _ = map[int]int{1: #}\nvar @ = #", "@"),
    ("var @ = make([]int, #)", "len(@)"),
    ("var @ = make(chan int, #)", "cap(@)"),
    ("var @ = #\nfunc init() {}", "@"),
    ("var @ = #\nfunc init() { if false { @++ } }", "@"),
    ("var @ = #\nfunc init() { @ += $ }", "@"),
    ("var @ = bump()", "@"),
    ("var @ = Counter", "@"),
    ("var @ = Table", "@[1]"),
    ("var @ = Table[1]", "@"),
    ("var @ = len(Table)", "@"),
    ("var @ = -same(#) + 1", "@"),
    ("var @ = same(Counter)", "@"),
    ("var @ = newT(#).N", "@"),
    ("var @ = *newT(#)", "@.N"),
    ("var @ = T{N: #}.N", "@"),
    ("var @ = T.Get(T{N: #})", "@"),
    ("var @, _ = both(#)", "@"),
    ("var @ = []*T{newT(#), {N: #}}", "@[1].N"),
    ("var @ = [2]int{same(#), #}", "@[0]"),
    ("var @ = struct{ F func(int) int }{same}", "@.F(#)"),
    ("var @ = wrap(#)", "@.Value"),
    ("var @ = wrap[int]", "@(#).Value"),
    ("var @ = new(#)", "*@"),
    ("var @ = min(Counter, #)", "@"),
    ("var @ = string(rune(#))", "len(@)"),
    ("var @ = complex(#, #)", "int(real(@))"),
    ("var @ any = &Counter", "*@.(*int)"),
    ("var @ any = Counter", "@.(int)"),
    ("var @ any = []int{#}", "@.([]int)[0]"),
    ("var @ = map[int]int{}", "len(@)"),
    ("var @ = make(map[int]int)", "len(@)"),
    ("var _ = same(#)\nvar @ = #", "@"),
    ("var _ = new(T)\nvar @ = #", "@"),
    ("var _ = Table[Counter]\nvar @ = #", "@"),
    ("var @ = #\nfunc init() { same(@) }", "@"),
    ("var @ = #\nfunc init() { _ = @ }", "@"),
    ("var @ = #\nfunc init() { return }", "@"),
    ("var @ = #\nfunc init() { const off = len(Table) > 3; if off { bump() } }", "@"),
];

/// `!` starts a call that records its turn and its argument, and gives that argument.
const LOUD: &[Form] = &[
    ("var @ = !#)", "@"),
    ("var @ = !$)", "@"),
    ("var @ = Counter + !bump()) + Counter", "@"),
    ("var _ = !$)\nvar @ = #", "@"),
    ("var @, _ = both(!$))", "@"),
    ("var @, _ = !$), !#)", "@"),
    ("var @ = read@()\nfunc read@() int { return !$) }", "@"),
    ("var @ = T{}.read@()\nfunc (T) read@() int { return !$) }", "@"),
    ("var @ = []int{#, !$), $}", "@[2]"),
    ("var @ = &T{N: $, Next: newT(!bump()))}", "@.N"),
    ("var @ = map[int]int{!#): !$)}", "len(@)"),
    ("var @ = #\nfunc init() { !$) }", "@"),
    ("var @ = #\nfunc init() { @ = !@) + bump() }\nfunc init() { !@) }", "@"),
];

/// What each package has besides. None of it needs initialisation at run time.
const COMMON: &str = "
type T struct { N int; Next *T }
type Box[E any] struct{ Value E }
func (t T) Get() int { return t.N }
var Counter = 1
var Table = [3]int{1, 2, 3}
func bump() int { Counter++; return Counter }
func same(n int) int { return n }
func both(n int) (int, int) { return n, n }
func wrap[E any](e E) Box[E] { return Box[E]{e} }
func newT(n int) *T { return &T{N: n} }
";

/// It has no initialiser, so that nothing waits for it.
const TRACE: &str = "package trace

type Event struct { Case int; Name string; Value int }

var Events []Event

func Note(c int, name string, value int) int {
	Events = append(Events, Event{c, name, value})
	return value
}
";

const MAIN: &str = r#"
func events(c int) {
	for _, event := range trace.Events {
		if event.Case == c {
			support.Say(fmt.Sprint(event.Name, " ran with ", event.Value))
		}
	}
}

func report(values func() []int, box any) {
	name := runtime.FuncForPC(reflect.ValueOf(values).Pointer()).Name()
	support.Say(fmt.Sprintf("%s gives %v; %T is in %s", name, values(), box, reflect.TypeOf(box).PkgPath()))
}
"#;

struct Package {
    path: String,
    /// How an importer reads each variable, with `@` for the variable's qualified name.
    variables: Vec<(String, &'static str)>,
    is_imported: bool,
}

/// The lines that the batch's `go.mod` needs.
pub fn requirements() -> String {
    MODULES
        .map(|(path, version, directory)| format!("require {path} {version}\nreplace {path} => ./{directory}\n"))
        .concat()
}

pub fn files(seed: u64, cases: Range<usize>) -> Files {
    let mut files: Files = vec![("trace/trace.go".into(), TRACE.into())];
    files.extend(
        MODULES.map(|(path, _, directory)| (format!("{directory}/go.mod"), format!("module {path}\n\ngo 1.26\n"))),
    );
    let mut imports = String::new();
    let mut functions = String::new();
    for case in cases.clone() {
        let mut graph = Graph { random: random_for(seed, case), case, packages: Vec::new(), files: &mut files };
        graph.fill();
        functions += &format!("func case{case}() {{\nevents({case})\n");
        for (index, package) in graph.packages.iter().enumerate() {
            let name = format!("c{case}p{index}");
            if graph.random.bool() {
                imports += &format!("{name} {:?}\n", package.path);
                functions += &format!("report({name}.Values, {name}.Box[{name}.T]{{}})\n");
            } else if !package.is_imported {
                imports += &format!("_ {:?}\n", package.path);
            }
        }
        functions += "}\n";
    }
    let fixed = "\"fmt\"\n\"reflect\"\n\"runtime\"\n\"batch/support\"\n\"batch/trace\"\n";
    let list = case_list("support.", cases);
    files.push(("main.go".into(), format!("package main\nimport (\n{fixed}{imports})\n{MAIN}{functions}{list}")));
    files
}

struct Graph<'a> {
    random: fastrand::Rng,
    case: usize,
    packages: Vec<Package>,
    files: &'a mut Files,
}

impl Graph<'_> {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())]
    }

    fn fill(&mut self) {
        let mut elements = ELEMENTS.to_vec();
        self.random.shuffle(&mut elements);
        if self.case % 2 == 1 {
            return self.probe(QUIET[self.case / 2 % QUIET.len()], &elements);
        }
        let usual_module = self.pick(&MODULES);
        for (count, element) in elements[..self.random.usize(3..10)].iter().enumerate() {
            let module = if self.random.bool() { usual_module } else { self.pick(&MODULES) };
            let is_loud = self.random.u32(..5) < 3;
            let mut forms = vec![self.pick(if is_loud { LOUD } else { QUIET })];
            for _ in 0..self.random.usize(..if is_loud { 5 } else { 2 }) {
                let has_effect = is_loud && self.random.bool();
                forms.push(self.pick(if has_effect { LOUD } else { QUIET }));
            }
            let imported: Vec<usize> = (0..count).filter(|_| self.random.usize(..=count) == 0).collect();
            let from_std = (self.random.u32(..5) == 0).then(|| self.pick(STD_IMPORTS));
            self.add_package(module, element, &forms, &imported, from_std);
        }
    }

    /// The first module's package starts before the second's, unless it has to wait for the declaration in the third.
    fn probe(&mut self, form: Form, elements: &[&str]) {
        self.add_package(MODULES[2], elements[0], &[form], &[], None);
        self.add_package(MODULES[1], elements[1], &LOUD[..1], &[], None);
        self.add_package(MODULES[0], elements[2], &LOUD[..1], &[0], None);
    }

    fn add_package(
        &mut self,
        module: Module,
        element: &str,
        forms: &[Form],
        imported: &[usize],
        from_std: Option<&str>,
    ) {
        let [path, directory] = [module.0, module.2].map(|root| format!("{root}/c{}/{element}", self.case));
        let (mut imports, mut readable) = self.imports(imported);
        imports.extend(from_std.map(|path| ("_".to_string(), path.to_string())));
        let mut variables = Vec::new();
        let mut declarations = Vec::new();
        for (index, &(form, read)) in forms.iter().enumerate() {
            let name = format!("V{index}");
            declarations.push(self.expand(form, &name, &path, &readable));
            readable.push(self.expand(read, &name, &path, &[]));
            variables.push((name, read));
        }
        // Out of order, and over two files, variables have to wait for each other.
        self.random.shuffle(&mut declarations);
        let (first, second) = declarations.split_at(self.random.usize(..=declarations.len()));
        let values = format!("func Values() []int {{ return []int{{{}}} }}\n", readable.join(", "));
        for (file, text) in
            [("a.go", first.join("\n")), ("b.go", second.join("\n")), ("c.go", format!("{COMMON}{values}"))]
        {
            let used = |(name, _): &&(String, String)| name == "_" || text.contains(&format!("{name}."));
            let lines: String =
                imports.iter().filter(used).map(|(name, path)| format!("import {name} {path:?}\n")).collect();
            self.files.push((format!("{directory}/{file}"), format!("package p\n{lines}{text}\n")));
        }
        self.packages.push(Package { path, variables, is_imported: false });
    }

    /// The names and paths of a new package's imports, and the integers that it can read.
    fn imports(&mut self, imported: &[usize]) -> (Vec<(String, String)>, Vec<String>) {
        let mut imports = vec![("trace".to_string(), "batch/trace".to_string())];
        let mut readable = vec!["Counter".to_string()];
        for &index in imported {
            let name = if self.random.bool() { "_".to_string() } else { format!("dep{index}") };
            if name != "_" {
                let (variable, read) = self.packages[index].variables[0].clone();
                // Our own `T` is not the imported package's.
                let read = read.replace("T{", &format!("{name}.T{{")).replace("(T)", &format!("({name}.T)"));
                readable.push(self.expand(&read, &format!("{name}.{variable}"), "", &[]));
                readable.push(format!("{name}.Counter"));
            }
            self.packages[index].is_imported = true;
            imports.push((name, self.packages[index].path.clone()));
        }
        (imports, readable)
    }

    fn expand(&mut self, form: &str, variable: &str, path: &str, readable: &[String]) -> String {
        let expand = |symbol: char| match symbol {
            '@' => variable.to_string(),
            '#' => self.random.u32(1..100).to_string(),
            '$' => readable[self.random.usize(..readable.len())].clone(),
            '!' => format!("trace.Note({}, \"{path} {variable}\", ", self.case),
            other => other.to_string(),
        };
        form.chars().map(expand).collect()
    }
}
