//! A file in `cases/` has sections that begin with `-- name --`: Go files under `upstream/`, `patches/` and `alt/`,
//! and last `want`, which describes the result. `GANTRY_BLESS=1` rewrites that section.

use std::collections::BTreeSet;
use std::fmt::Display;

use gantry_patch::{Patched, apply, changed_declarations, record_fingerprints};
use gantry_syntax::ast::{Decl, DeclKind, File, Group, ValueSpec};

fn parse(path: &str, text: &str) -> File {
    let (file, errors) = gantry_syntax::parse_file(path.into(), text.into(), gantry_contract::Release::Go126);
    assert_eq!(errors, []);
    file
}

/// The items between `open` and `close`, or nothing if there are none.
fn list(open: &str, items: impl IntoIterator<Item = impl Display>, close: &str) -> String {
    let items: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    if items.is_empty() { String::new() } else { format!("{open}{}{close}", items.join(", ")) }
}

fn describe_decl(decl: &Decl) -> Vec<String> {
    let value = |keyword, spec: &ValueSpec| {
        list(keyword, &spec.names, "") + &list(" ", &spec.ty, "") + &list(" = ", &spec.values, "")
    };
    match &decl.kind {
        DeclKind::Func(func) => {
            let (receiver, type_params) = (list("(", &func.receiver, ") "), list("[", &func.type_params, "]"));
            let pragmas = list(" //", func.pragmas.iter().map(|pragma| pragma.name), "");
            let body = if func.body.is_some() { " {…}" } else { "" };
            vec![format!("func {receiver}{}{type_params}{}{body}{pragmas}", func.name, func.signature)]
        }
        DeclKind::Group(Group::Var(specs)) => specs.iter().map(|spec| value("var ", spec)).collect(),
        DeclKind::Group(Group::Const(specs)) => {
            specs.iter().enumerate().map(|(iota, spec)| format!("{} // iota {iota}", value("const ", spec))).collect()
        }
        DeclKind::Group(Group::Type(specs)) => (specs.iter())
            .map(|spec| {
                let separator = if spec.is_alias { " = " } else { " " };
                format!("type {}{}{separator}{}", spec.name, list("[", &spec.type_params, "]"), spec.ty)
            })
            .collect(),
    }
}

fn describe(patched: &Patched) -> String {
    let unmatched = patched.assembly.unmatched_skips(|name| name.starts_with("asm"));
    let errors: String = patched.diagnostics.iter().chain(&unmatched).map(|error| format!("{error}\n")).collect();
    if !errors.is_empty() {
        return errors;
    }
    let mut text = String::new();
    for file in &patched.files {
        text += &format!("{}:\n", file.source.path);
        text += &list(
            "\tmay be unused: ",
            file.imports.iter().filter(|import| import.may_be_unused).map(|import| import.path),
            "\n",
        );
        text.extend(
            file.linknames.iter().map(|link| format!("\tlinkname {}{}\n", link.local, list(" ", link.target, ""))),
        );
        text.extend(file.decls.iter().flat_map(describe_decl).map(|line| format!("\t{line}\n")));
    }
    let assembly = &patched.assembly;
    text += &list(
        "compare: ",
        patched.replacements.iter().map(|pair| format!("{} with {}", pair.name, pair.upstream)),
        "\n",
    );
    text += &list("undefined: ", BTreeSet::from_iter(&patched.undefined_vars), "\n");
    text += &if assembly.drops_all {
        "no assembly\n".into()
    } else {
        list("no assembly for: ", BTreeSet::from_iter(&assembly.dropped), "\n")
    };
    text += &list("assembly renamed: ", assembly.renamed.iter().map(|(old, new)| format!("{old} to {new}")), "\n");
    text += &list("hashed: ", patched.fingerprints.iter().map(|fingerprint| fingerprint.name), "\n");
    format!("{text}\n{}", patched.view())
}

#[test]
fn cases() {
    for entry in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cases")).unwrap() {
        let path = entry.unwrap().path();
        let text = std::fs::read_to_string(&path).unwrap();
        let (input, want) = text.split_once("-- want --\n").unwrap();
        let files = |directory: &str| {
            let sections = input.split("\n-- ").skip(1).map(|section| section.split_once(" --\n").unwrap());
            sections
                .filter(|(name, _)| name.starts_with(directory))
                .map(|(name, text)| parse(name, &format!("{text}\n")))
                .collect()
        };
        let got = describe(&apply(files("upstream/"), files("patches/"), files("alt/")));
        if std::env::var_os("GANTRY_BLESS").is_some() {
            std::fs::write(&path, format!("{input}-- want --\n{got}")).unwrap();
        } else {
            assert!(got == want, "{path:?} gives:\n{got}");
        }
    }
}

#[test]
fn a_record_of_hashes_notices_changes_and_serves_several_releases() {
    let release = |text: &str| {
        let patch = parse("patch.go", "package p; func f() {}");
        apply(vec![parse("a.go", &format!("package p\n{text}"))], vec![patch], Vec::new()).fingerprints
    };
    let errors = |record: &str, text| -> Vec<String> {
        changed_declarations(record, "p", &release(text)).iter().map(ToString::to_string).collect()
    };
    let (old, new) = ("func f() { old() }", "func f() { new() }");
    assert_eq!(errors("", old), ["a.go:2:6: p.f is patched, but its hash has not been recorded"]);
    let record = record_fingerprints("p other 00\nq f 11\n", "p", &release(old));
    assert!(record.contains("q f 11\n") && record.contains("p other 00\n"));
    assert_eq!(errors(&record, "func g() {}\n// New words.\nfunc f() { old() }"), [""; 0]);
    assert_eq!(errors(&record, new), ["a.go:2:6: p.f has changed since its patch was written"]);
    let record = record_fingerprints(&record, "p", &release(new));
    assert_eq!([errors(&record, old), errors(&record, new)].concat(), [""; 0]);
}
