//! The fuzz targets. Each takes any bytes, and panics only if gantry has a bug.

use std::borrow::Cow;

use gantry_base::{Diagnostic, Map, Set, Symbol};
use gantry_check::Config;
use gantry_compile::{Failure, Goal, Input, Source, Sources};
use gantry_contract::Release;
use gantry_lir::{Backend, Code, Fault, Module};
use gantry_modules::modfile::{Kind, ModFile};
use gantry_object::{AsmClass, AsmScalar, AsmSignature, AsmValue, PointerMask};
use gantry_ssa::{DebugLevel, FuncRef};
use gantry_syntax::ast::File;
use gantry_syntax::{parse_decl, parse_file};

pub type Target = fn(&[u8]);

pub const TARGETS: &[(&str, Target)] = &[
    ("scanner", scanner),
    ("parser", parser),
    ("checker", checker),
    ("grammar", grammar),
    ("patcher", patcher),
    ("assembler", assembler),
    ("modfile", modfile),
];

/// Runs on a stack as large as those of the compiler's own threads.
pub fn on_compiler_stack<R: Send>(work: impl FnOnce() -> R + Send) -> R {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(256 << 20).spawn_scoped(scope, work);
        thread.expect("a thread starts").join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

fn file_name() -> Symbol {
    Symbol::new("a.go")
}

/// The loader's quick scanner must read a valid header as the compiler's scanner does.
pub fn scanner(bytes: &[u8]) {
    let quick = gantry_header::scan(bytes);
    let (file, errors) = parse_file(file_name(), bytes.to_vec(), Release::NEWEST);
    if errors.is_empty() {
        assert_eq!(quick.package, file.package_name.as_str());
        // It stops at a path that is not UTF-8, which the checker refuses.
        let readable = file.imports.iter().take_while(|import| !import.path.contains(char::REPLACEMENT_CHARACTER));
        assert!((readable.count()..=file.imports.len()).contains(&quick.imports.len()));
    }
    // In this place the first token decides little, so the bytes reach the scanning of literals.
    parse_file(file_name(), [b"package p; var _ = ", bytes].concat(), Release::NEWEST);
}

/// Every declaration of a valid file must parse again alone, as importers of generic code need.
pub fn parser(bytes: &[u8]) {
    let (file, errors) = parse_file(file_name(), bytes.to_vec(), Release::NEWEST);
    for decl in file.decls.iter().filter(|_| errors.is_empty()) {
        let (text, start) = (file.source.slice(decl.span), file.source.position(decl.span.start));
        parse_decl(text, file_name(), start, Release::NEWEST).expect("it parsed in its file");
        gantry_syntax::walk::inspect_decl(decl, |expr| expr.to_string().is_empty());
    }
}

/// A package that checks must give valid SSA, and after optimisation valid low-level IR.
pub fn checker(bytes: &[u8]) {
    check_as(bytes, Release::NEWEST);
}

fn check_as(bytes: &[u8], release: Release) {
    let (file, _) = parse_file(file_name(), bytes.to_vec(), release);
    if file.syntax_error.is_some() {
        return;
    }
    let (files, config) = ([file], Config::new(Symbol::new("p"), release));
    let Ok(package) = gantry_check::check_package(&files, config, &|_| Err("not found".into())) else { return };
    if compile_as(bytes, release).is_err() {
        return;
    }
    for body in package.bodies.iter().map(|body| &body.checked) {
        if body.func.has_body() && !body.func.is_generic() && body.func.name() != "_" {
            for function in
                gantry_ssagen::build(FuncRef::declared(body.func, &[]), Some(body), Default::default()).functions
            {
                function.verify().unwrap_or_else(|fault| panic!("{fault}\n{function}"));
            }
        }
    }
}

/// As `checker`, on the program that the bytes choose from each release's grammar.
pub fn grammar(bytes: &[u8]) {
    for release in Release::ALL {
        check_as(crate::grammar::program(bytes, release).as_bytes(), release);
    }
}

/// Takes a package without imports as far as the backend.
pub fn compile(bytes: &[u8]) -> Result<(), Vec<Diagnostic>> {
    compile_as(bytes, Release::NEWEST)
}

fn compile_as(bytes: &[u8], release: Release) -> Result<(), Vec<Diagnostic>> {
    let source = Source { name: file_name(), bytes: bytes.to_vec().into() };
    let input = Input {
        experiments: Default::default(),
        path: Symbol::new("p"),
        target: gantry_contract::Target::default(),
        release,
        standard: false,
        language: release.minor(),
        sources: Sources { go: vec![source], ..Sources::default() },
        header: &|_| None,
        imports: Map::default(),
        goal: Goal::Code(&Verifier),
        inline: true,
        debug: DebugLevel::Variables,
        instrumentation: Default::default(),
        explains: false,
        vet: Some(Default::default()),
        meta: false,
        editable: true,
        previous: None,
        announce: &|_| {},
    };
    match gantry_compile::compile(input) {
        Ok(_) | Err(Failure::NeedsGc(_)) => Ok(()),
        Err(Failure::Errors(errors)) => Err(errors),
        Err(Failure::LostImport) => unreachable!("nothing is imported"),
    }
}

struct Verifier;

impl Backend for Verifier {
    fn generate(&self, module: Module) -> Result<Code, Fault> {
        module
            .functions
            .iter()
            .try_for_each(|function| gantry_lir::verify(function, gantry_contract::Target::default().machine()))
            .map(|()| Code::default())
    }

    fn print(&self, module: &Module) -> Result<String, Fault> {
        Ok(module.to_string())
    }
}

/// Lines of `--` separate upstream's file, a source patch and an alt patch.
pub fn patcher(bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes);
    let mut files: [Vec<File>; 3] = Default::default();
    for ((part, name), files) in text.split("\n--\n").zip(["upstream.go", "source.go", "alt.go"]).zip(&mut files) {
        let (file, _) = parse_file(Symbol::new(name), part.into(), Release::NEWEST);
        if file.syntax_error.is_none() {
            files.push(file);
        }
    }
    let [upstream, source_patches, alt_patches] = files;
    gantry_patch::apply(upstream, source_patches, alt_patches).view();
}

pub fn assembler(bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes);
    let files = [gantry_asm::SourceFile { name: Symbol::new("a.s"), text: &text, patch: false }];
    for target in gantry_contract::Target::all() {
        let package = gantry_asm::Package { path: "p", files: &files, dropped: &Set::default(), target };
        if let Ok(gantry_asm::Assembled { atoms, .. }) = gantry_asm::assemble(&package, &Surroundings(&text)) {
            gantry_object::pack(&atoms);
        }
    }
}

/// Every function takes and returns a word, and a file can include only itself.
struct Surroundings<'a>(&'a str);

impl gantry_asm::Environment for Surroundings<'_> {
    fn include(&self, _: Symbol, name: &str) -> Option<Cow<'_, str>> {
        (name == "a.s").then_some(self.0.into())
    }

    fn go_macro(&self, name: &str) -> Option<String> {
        name.starts_with("const_").then(|| name.len().to_string())
    }

    fn signature(&self, _: Symbol) -> Option<AsmSignature> {
        let scalar = AsmScalar { offset: 0, size: 8, class: AsmClass::Integer };
        let word = AsmValue { size: 8, align: 8, scalars: Some(vec![scalar]) };
        Some(AsmSignature { params: vec![word.clone()], results: vec![word] })
    }

    fn pointer_mask(&self, _: Symbol) -> Option<PointerMask> {
        None
    }
}

/// Reads the bytes as each kind of module file, and each line as a version, a path and a build constraint.
pub fn modfile(bytes: &[u8]) {
    for kind in [Kind::Main, Kind::Dependency, Kind::Work] {
        let _ = ModFile::parse("go.mod", bytes, kind).map(|file| file.is_pruned());
    }
    let tags = gantry_header::Tags { extra: vec!["a".into()], ..Default::default() };
    let _ = gantry_header::scan(bytes).is_active(&tags);
    let text = String::from_utf8_lossy(bytes);
    for (line, next) in text.lines().zip(text.lines().cycle().skip(1)) {
        if let Ok(holds) = gantry_header::constraint::evaluate(line, &tags)
            && let Ok(negation) = gantry_header::constraint::evaluate(&format!("!({line})"), &tags)
        {
            assert_ne!(holds, negation);
        }
        tags.allows_file_name(line);
        assert_eq!(
            gantry_modules::version::compare(line, next),
            gantry_modules::version::compare(next, line).reverse()
        );
        gantry_modules::GoVersion::parse(line);
        let _ = gantry_modules::path::check_module_path(line);
        gantry_modules::path::matches_list(line, next);
    }
}
