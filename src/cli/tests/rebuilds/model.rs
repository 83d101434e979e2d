//! A module whose source follows from a few settings in each package. Any settings give a valid program, which prints
//! all that they affect.

use std::collections::BTreeMap;
use std::fmt::Write;

pub const PACKAGES: usize = 4;
/// Starts the names and the texts that come and go with edits. Two digits follow: the package, and a setting.
pub const MARK: &str = "zq7mark";

/// Each is a number from 0 to 3.
#[derive(Clone, Copy, Debug)]
pub enum Setting {
    LinesAtTop,
    LinesInMiddle,
    Constant,
    HiddenConstant,
    ArrayLength,
    Fields,
    Method,
    Signature,
    InlinedBody,
    PlainBody,
    GenericBody,
    Escapes,
    Recovers,
    Variable,
    NewFunction,
    NewFile,
    NewImport,
    Embedded,
    Constraint,
    ImportedPackages,
    Order,
    Promoted,
    Closure,
    LocalType,
    Table,
    CycleLeak,
    CycleEdge,
    Pragma,
    Touch,
    Shadow,
    Moved,
    ImportName,
    LineDirective,
    InnerLines,
    Secret,
    Reaches,
    LeafFields,
    LeafMethod,
    TipWeight,
}

use Setting::*;

pub const SETTINGS: [Setting; 39] = [
    LinesAtTop,
    LinesInMiddle,
    Constant,
    HiddenConstant,
    ArrayLength,
    Fields,
    Method,
    Signature,
    InlinedBody,
    PlainBody,
    GenericBody,
    Escapes,
    Recovers,
    Variable,
    NewFunction,
    NewFile,
    NewImport,
    Embedded,
    Constraint,
    ImportedPackages,
    Order,
    Promoted,
    Closure,
    LocalType,
    Table,
    CycleLeak,
    CycleEdge,
    Pragma,
    Touch,
    Shadow,
    Moved,
    ImportName,
    LineDirective,
    InnerLines,
    Secret,
    Reaches,
    LeafFields,
    LeafMethod,
    TipWeight,
];

#[derive(Clone)]
pub struct Module {
    pub settings: [[usize; SETTINGS.len()]; PACKAGES],
}

impl Default for Module {
    fn default() -> Module {
        Module { settings: [[0; SETTINGS.len()]; PACKAGES] }
    }
}

impl Module {
    /// The contents of each file, by path.
    pub fn files(&self) -> BTreeMap<String, String> {
        let fixed = [("go.mod", "module example.com/m\n\ngo 1.26\n"), ("trace/trace.go", include_str!("trace.go.txt"))];
        let mut files: BTreeMap<String, String> = fixed.map(|(path, text)| (path.into(), text.into())).into();
        let last = PACKAGES - 1;
        files.insert(
            "main.go".into(),
            format!("package main\n\nimport \"example.com/m/p{last}\"\n\nfunc main() {{ p{last}.Report() }}\n"),
        );
        (0..PACKAGES).for_each(|index| self.package(index, &mut files));
        files
    }

    fn package(&self, index: usize, files: &mut BTreeMap<String, String>) {
        let get = |setting: Setting| self.settings[index][setting as usize];
        let pick = |setting: Setting, choices: [&str; 4]| choices[get(setting)].to_owned();
        let name = format!("p{index}");
        let below = index.checked_sub(1).map(|below| format!("p{below}"));
        let from_below =
            |text: &str, otherwise: &str| below.as_ref().map_or(otherwise.into(), |below| text.replace('@', below));
        let substitutions = [
            ("NAME", name.clone()),
            ("IMPORT_BELOW", from_below("\"example.com/m/@\"", "")),
            ("INNER", from_below("@.T", "int8")),
            ("SMALL_BELOW", from_below("@.Small(2)", "0")),
            ("CONSTANT_BELOW", from_below("@.K", "0")),
            ("WHERE_BELOW", from_below("@.Where()", "trace.Stack()")),
            ("GENERIC_BELOW", from_below("@.Generic(x)", "trace.Stack()")),
            ("KEEP_BELOW", from_below("@.Keep(p)", "_ = p")),
            ("TOP", "\n".repeat(get(LinesAtTop))),
            ("MIDDLE", "\n".repeat(get(LinesInMiddle))),
            ("HIDDEN", get(HiddenConstant).to_string()),
            ("CONSTANT", get(Constant).to_string()),
            ("LENGTH", (get(ArrayLength) * 5 + 1).to_string()),
            ("FIELDS", pick(Fields, ["", "B byte", "B *int", "B, C string"])),
            (
                "METHOD",
                pick(
                    Method,
                    [
                        "",
                        "func (T) Extra() int { return 1 }",
                        "func (*T) Extra() int { return 2 }",
                        "func (T) other() {}",
                    ],
                ),
            ),
            ("NUMBER", pick(Signature, ["int", "int8", "float64", "uint32"])),
            ("INLINED", get(InlinedBody).to_string()),
            ("PLAIN", get(PlainBody).to_string()),
            ("GENERIC", get(GenericBody).to_string()),
            ("ESCAPE", pick(Escapes, ["", "trace.Kept = p", "*p++", "func() { trace.Kept = p }()"])),
            ("RECOVER", pick(Recovers, ["", "recover()", "println(recover() != nil)", "_ = 1"])),
            ("VARIABLE", pick(Variable, ["0", "7", "trace.Next()", "\"text\""])),
            ("ADDED", (0..get(NewFunction)).map(|n| format!("func Added{n}() int {{ return {n} }}\n")).collect()),
        ];
        let moved = "func moved() string { return trace.Stack() }";
        let inner = [
            ("NAME", name.clone()),
            ("IMPORTS", pick(ImportName, ["text \"strings\"", "text \"strconv\"", ". \"strings\"", ". \"strconv\""])),
            (
                "IMPORTED",
                pick(ImportName, ["text.ToUpper(\"a\")", "text.Quote(\"a\")", "ToUpper(\"a\")", "Quote(\"a\")"]),
            ),
            (
                "SHADOW",
                pick(
                    Shadow,
                    ["", "func min(a, b int) int { return b }", "var min = func(a, b int) int { return 9 }", ""],
                ) + &"\n".repeat(get(InnerLines)),
            ),
            ("ORDER", pick(Order, ["trace.Next()", "later", "trace.Next() + hidden", "func() int { return later }()"])),
            ("PROMOTED", pick(Promoted, ["\"a\"", "\"b\"", "trace.Stack()", "Where()"])),
            ("CLOSURE", get(Closure).to_string()),
            ("LOCAL", pick(LocalType, ["a int", "a, b string", "t T", "a int }; type more struct{"])),
            ("TABLE", format!("\"{}\"", get(Table))),
            ("CYCLE", pick(CycleLeak, ["", "trace.Kept = p", "Keep(p)", "*p++"])),
            ("BACK", pick(CycleEdge, ["ping(p, n)", "*p", "ping(new(int), n)", "ping(p, 0)"])),
            ("PRAGMA", pick(Pragma, ["", "//go:noinline", "//go:nosplit", "// Only a comment."])),
            (
                "TOUCH",
                pick(
                    Touch,
                    ["p", "nil", "func() *int { trace.Kept = p; return p }()", "func() *int { Keep(p); return p }()"],
                ),
            ),
            ("MOVED", pick(Moved, [moved, "", moved, ""])),
            (
                "DIRECTIVE",
                pick(LineDirective, ["", "//line other.go:100", "//line other.go:200", "/*line third.go:7*/"]),
            ),
        ];
        let fill = |template: &str, values: &[(&str, String)]| {
            values.iter().fold(template.to_owned(), |text, (key, value)| text.replace(&format!("${key}"), value))
        };
        let text = fill(include_str!("package.go.txt"), &substitutions);

        let mut add = |file: &str, text: String| files.insert(format!("{name}/{file}"), text);
        add("package.go", text);
        let label = "func (*Leaf) Label() string { return \"leaf\" }";
        let web = [
            ("NAME", name.clone()),
            ("FIELDS", pick(LeafFields, ["", "a [3]int", "a *int", "Label2 string"])),
            ("METHOD", pick(LeafMethod, ["", label, "func (Leaf) Extra() {}", "func (*Hub) unused() {}"])),
            ("WEIGHT", pick(TipWeight, ["int", "[2]int", "string", "struct{}"])),
        ];
        add("web.go", fill(include_str!("web.go.txt"), &web));
        if let Some(below) = &below {
            let uses = ["Last() int", "HasExtra() bool", "Afar() any", "Label() string"].map(|method| {
                let (method, result) = method.split_once("() ").unwrap();
                format!("//go:noinline\nfunc below{method}(h *{below}.Hub) {result} {{ return h.{method}() }}\n")
            });
            add("below.go", format!("package {name}\n\nimport \"example.com/m/{below}\"\n\n{}", uses.concat()));
        }
        add("inner.go", fill(include_str!("inner.go.txt"), &inner));
        if get(Moved) % 2 == 1 {
            add(
                &format!("moved{}.go", get(Moved)),
                format!("package {name}\n\nimport \"example.com/m/trace\"\n\n{moved}\n"),
            );
        }
        add("data.txt", format!("{MARK}{index}{}Embedded", get(Embedded)));
        let mark = format!("{MARK}{index}{}", get(Secret));
        add(&format!("{mark}.go"), include_str!("secret.go.txt").replace("$NAME", &name).replace("MARK", &mark));
        // The package above reaches one of these, so an edit there changes what the program holds of this one.
        let optional = |n: usize| {
            let mark = format!("{MARK}{index}{n}");
            let variable = format!("var {mark}Optional = []string{{\"{mark}OptionalText\"}}");
            format!("{variable}\n\n//go:noinline\nfunc Optional{n}() string {{ return {mark}Optional[0] }}\n\n")
        };
        add("optional.go", format!("package {name}\n\n{}", (0..4).map(optional).collect::<String>()));
        let constraint = pick(Constraint, ["fast", "!fast", "linux", "!linux"]);
        add("on.go", format!("//go:build {constraint}\n\npackage {name}\n\nconst Tagged = 1\n"));
        add("off.go", format!("//go:build !({constraint})\n\npackage {name}\n\nconst Tagged = 2\n"));
        for file in 0..get(NewFile) {
            add(
                &format!("a{file}.go"),
                format!("package {name}\n\nfunc init() {{ println(\"{name} file {file}\") }}\n"),
            );
        }
        let (import, call) = [
            ("unsafe", "unsafe.Sizeof(T{})"),
            ("strconv", "strconv.QuoteToASCII(\"é\")"),
            ("strings", "strings.NewReplacer(\"a\", \"b\").Replace(\"aa\")"),
            ("encoding/base32", "base32.StdEncoding.EncodeToString([]byte(Data))"),
        ][get(NewImport)];
        add("library.go", format!("package {name}\n\nimport \"{import}\"\n\nfunc library() {{ println({call}) }}\n"));

        // The package just below is always imported, and the setting's bits choose among the others.
        let is_used = |&other: &usize| other + 1 == index || get(ImportedPackages) >> other & 1 == 1;
        let (mut imports, mut body) = (String::new(), String::new());
        for other in (0..index).filter(is_used) {
            writeln!(imports, "\t\"example.com/m/p{other}\"").unwrap();
            body += &include_str!("use.go.txt").replace('@', &format!("p{other}"));
            writeln!(body, "\tprintln(p{other}.Secret(), p{other}.Optional{}())", get(Reaches)).unwrap();
        }
        let of_hub = "println(belowLast(h), belowHasExtra(h), trace.Sizes(belowAfar(h)), belowLabel(h))";
        let first = from_below(&format!("@.Report()\n\th := @.NewHub()\n\t{of_hub}"), "_ = trace.Kept");
        let report = format!(
            "//go:noinline\nfunc Report() {{\n\t{first}\n\tlibrary()\n\tinner()\n\tweb()\n\timported()\n\tprintln(plain())\n{body}}}\n"
        );
        add("report.go", format!("package {name}\n\nimport (\n{imports}\t\"example.com/m/trace\"\n)\n\n{report}"));
    }
}
