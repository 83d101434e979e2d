//! Checks each file in `testdata`. A line with an error ends in `// ERROR part of the message`.
//!
//! Other comments at the start of a line:
//! - `// release N` checks the file as Go 1.N only. Other files are checked as every release.
//! - `// language N` sets the language version to go1.N.
//! - `// order a b c` lists the variables in the order of their initialisation.
//!
//! A file imports another file `x.go` of `testdata/imported` as `"x"`, through its export data.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use gantry_base::Symbol;
use gantry_check::{CheckedPackage, Config, check_package, generic_body};
use gantry_contract::Release;
use gantry_syntax::ast::{Expr, ExprKind, File};
use gantry_syntax::parse_file;
use gantry_syntax::walk::inspect_block;
use gantry_types::{CheckedFunc, Mode, Object, Package, export_package, import_package};

fn testdata() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("testdata")
}

fn parse(path: &Path, release: Release) -> File {
    let (file, errors) = parse_file(path.to_str().unwrap().into(), std::fs::read(path).unwrap(), release);
    assert_eq!(errors, []);
    file
}

fn import(path: Symbol, release: Release) -> Result<Package, String> {
    let file = testdata().join(format!("imported/{path}.go"));
    if !file.exists() {
        return Err("no such package".to_string());
    }
    let files = [parse(&file, release)];
    let checked = check_package(&files, Config::new(path, release), &|path| import(path, release))
        .unwrap_or_else(|e| panic!("{e:?}"));
    let itself = Arc::new(OnceLock::new());
    let resolved = itself.clone();
    let data = export_package(checked.declarations.package).leak();
    Ok(*itself.get_or_init(|| import_package(data, Arc::new(move |_| *resolved.get().unwrap()))))
}

fn setting<'a>(file: &'a File, name: &str) -> Option<&'a str> {
    file.source.text.lines().find_map(|line| line.strip_prefix("// ")?.strip_prefix(name)?.strip_prefix(' '))
}

/// The lines that carry the mark, each with the text after it.
fn marks<'a>(file: &'a File, mark: &str) -> BTreeMap<u32, &'a str> {
    (1..).zip(file.source.text.lines()).filter_map(|(number, line)| Some((number, line.split_once(mark)?.1))).collect()
}

fn releases(path: &Path) -> Vec<Release> {
    let only = setting(&parse(path, Release::NEWEST), "release").map(|minor| minor.parse::<u32>().unwrap());
    Release::ALL.into_iter().filter(|release| only.is_none_or(|minor| minor == release.minor())).collect()
}

fn differences(path: &Path, release: Release) -> Vec<String> {
    let files = [parse(path, release)];
    let language = setting(&files[0], "language").map_or(release.minor(), |version| version.parse().unwrap());
    let config = Config { predeclare_assert: true, language, ..Config::new("p".into(), release) };
    let errors = match check_package(&files, config, &|path| import(path, release)) {
        Ok(checked) => {
            inspect(&files[0], &checked);
            Vec::new()
        }
        Err(errors) => errors,
    };
    let expected = marks(&files[0], "// ERROR ");
    let unexpected = errors
        .iter()
        .filter(|error| !expected.get(&error.position.line).is_some_and(|part| error.message.contains(part)));
    let missing = expected.iter().filter(|&(&line, _)| errors.iter().all(|error| error.position.line != line));
    let missing = missing.map(|(line, part)| format!("{}:{line}: missing {part}", path.display()));
    unexpected.map(ToString::to_string).chain(missing).map(|difference| format!("{release:?}: {difference}")).collect()
}

fn inspect(file: &File, checked: &CheckedPackage) {
    if let Some(expected) = setting(file, "order") {
        let order: Vec<_> =
            checked.initializers.iter().flat_map(|init| &init.vars).map(|var| var.name().as_str()).collect();
        assert_eq!(order.join(" "), expected);
    }
    checked.bodies.iter().for_each(|body| assert_typed(&body.checked));
}

/// Only the operands of constant expressions may stay untyped.
fn assert_typed(function: &CheckedFunc) {
    let Some(body) = &function.decl.body else { return };
    let info = &function.info;
    inspect_block(body, |expr: &Expr| {
        let is_untyped = info.try_type(expr.id).is_some_and(|ty| ty.is_untyped());
        assert!(!is_untyped, "{}: {expr} is untyped", function.source.position(expr.start));
        info.mode(expr.id) != Mode::Constant && !matches!(expr.kind, ExprKind::ArrayType { .. })
    });
}

#[test]
fn errors_are_where_they_are_marked() {
    let paths = std::fs::read_dir(testdata()).unwrap().map(|entry| entry.unwrap().path()).filter(|path| path.is_file());
    let found: Vec<_> = paths
        .flat_map(|path| releases(&path).into_iter().flat_map(move |release| differences(&path, release)))
        .collect();
    assert!(found.is_empty(), "\n{}", found.join("\n"));
}

#[test]
fn an_imported_generic_body_is_checked_once_against_its_own_package() {
    let package = import("shapes".into(), Release::NEWEST).unwrap();
    let Some(Object::Func(func)) = package.lookup("Map".into()) else { panic!("Map is a function") };
    let checked = generic_body(func);
    assert!(std::ptr::eq(checked, generic_body(func)));
    assert_typed(checked);
    let locals: Vec<_> = checked.info.locals.iter().map(|local| format!("{} {}", local.name, local.ty)).collect();
    assert_eq!(locals, ["in []A", "f func(A) B", "out []B", "a A", "step shapes.pair"]);
    assert_eq!(checked.info.locals[4].ty.as_named().unwrap().args, func.type_params());
    assert_eq!(checked.info.references, [package.lookup("calls".into()).unwrap()]);
}
