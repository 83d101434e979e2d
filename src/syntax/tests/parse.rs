//! Errors, positions, directives, literals and printing.

use gantry_contract::Release;
use gantry_syntax::ast::*;
use gantry_syntax::parse_file;

fn errors_of(text: impl Into<Vec<u8>>) -> Vec<String> {
    parse_file("f".into(), text.into(), Release::Go126).1.iter().map(ToString::to_string).collect()
}

fn parse(text: &str) -> File {
    let (file, errors) = parse_file("f".into(), text.into(), Release::Go126);
    assert_eq!(errors, []);
    file
}

fn expr(text: &str) -> Expr {
    let DeclKind::Group(Group::Var(mut specs)) = parse(&format!("package p; var _ = {text}")).decls.remove(0).kind
    else {
        panic!("not a variable");
    };
    specs[0].values.remove(0)
}

/// A file in `errors/` is Go source, then a line `----`, then the errors. `GANTRY_BLESS=1` rewrites those.
#[test]
fn error_cases() {
    for entry in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/errors")).unwrap() {
        let path = entry.unwrap().path();
        let text = std::fs::read_to_string(&path).unwrap();
        let (source, expected) = text.split_once("----\n").unwrap();
        if std::env::var_os("GANTRY_BLESS").is_some() {
            std::fs::write(&path, format!("{source}----\n{}\n", errors_of(source).join("\n"))).unwrap();
        } else {
            assert_eq!(errors_of(source), expected.lines().collect::<Vec<_>>(), "{path:?}");
        }
    }
}

#[test]
fn bytes_that_are_not_source_text() {
    assert_eq!(errors_of("\u{feff}package p\r\n"), [""; 0]);
    assert_eq!(errors_of("package p\n// \u{feff}"), ["f:2:4: invalid BOM in the middle of the file"]);
    assert_eq!(errors_of("package p\nvar s = \"\0\""), ["f:2:10: invalid NUL character"]);
    assert_eq!(errors_of(b"package p\n// \xff\xfe"), ["f:2:4: invalid UTF-8 encoding"]);
    assert_eq!(errors_of(b"\xff\xfep\0a\0"), ["f:1:1: invalid UTF-8 encoding (got UTF-16)"]);
}

#[test]
fn deep_trees_are_refused_and_long_ones_are_not() {
    let test = || {
        let deep = |open: &str, close: &str| format!("{}x{}", open.repeat(1_000_000), close.repeat(1_000_000));
        let chains = format!("{}x{}", "(".repeat(100), format!("{})", "+x".repeat(1000)).repeat(100));
        let blocks = ["{", "L: ", "if x {} else "].map(|open| format!("func() {{ {}", deep(open, "")));
        let shapes = [
            ("(", ")"),
            ("-(", ")"),
            ("[]", ""),
            ("func() {", "}"),
            ("T{", "}"),
            ("struct{x ", "}"),
            ("", "+x"),
            ("", ".f"),
        ];
        for text in shapes.map(|(open, close)| deep(open, close)).into_iter().chain(blocks).chain([chains]) {
            let errors = errors_of(format!("package p; var _ = {text}"));
            assert!(matches!(&errors[..], [one] if one.ends_with("exceeded max nesting depth")), "{errors:?}");
        }
        expr(&format!("x{}", "+x".repeat(40_000)));
        expr(&format!("struct{{{}}}{{{}}}", "_ a.T[b.U];".repeat(60_000), "a.b+c,".repeat(60_000)));
    };
    std::thread::Builder::new().stack_size(256 << 20).spawn(test).unwrap().join().unwrap();
}

#[test]
fn every_prefix_and_deletion_of_a_file_parses_without_a_panic() {
    let text = "package p; import (a \"a\"); type T[P *a.C | ~int,] struct { *a.E `t`; f [2]P }\n\
        func (t *T[P]) m(x, y int, z ...<-chan I[P]) (interface { m(); I[P] }) { L: for k := range t.f[1:2:3] {\n\
        switch v := x.(type) { case nil: goto L }; select { case c <- '\\x41': default: }; if f(0x1p-2, \"é\"); !b {} } }";
    assert_eq!(errors_of(text), [""; 0]);
    for at in 0..text.len() {
        errors_of(&text.as_bytes()[..at]);
        let deleted = [&text.as_bytes()[..at], &text.as_bytes()[at + 1..]].concat();
        errors_of(deleted);
    }
}

#[test]
fn literal_values() {
    let literal = |text| match expr(text).kind {
        ExprKind::Literal(literal) => literal,
        other => panic!("{other:?}"),
    };
    assert_eq!(literal(r#""a\n\377\xfe\u00e9é\"""#).string_value(), b"a\n\xff\xfe\xc3\xa9\xc3\xa9\"");
    assert_eq!(literal("`a\r\n\\n`").string_value(), b"a\n\\n");
    assert_eq!(
        [r"'é'", r"'\''", r"'\xff'", r"'\U0001F600'"].map(|text| literal(text).rune_value()),
        [0xe9, 39, 255, 0x1f600]
    );
    use LiteralKind::*;
    assert_eq!(
        ["0x_1e", "09.", "0x1p-2", ".5e3", "089i"].map(|text| literal(text).kind),
        [Int, Float, Float, Float, Imaginary]
    );
}

#[test]
fn expressions_print_as_gc_quotes_them() {
    for (text, printed) in [
        ("a+b*-c[1:][:2:3]", "a + b * -c[1:][:2:3]"),
        ("f[A,B](x.(T),y...)", "f[A, B](x.(T), y...)"),
        ("[...]T{1}", "[...]T{…}"),
        ("map[K]*V{}", "map[K]*V{}"),
        ("func(a,b int,c ...T)(r error){return}", "func(a, b int, c ...T) (r error) {…}"),
        ("(struct{a,b int`t`;*p.E})(x)", "(struct{a, b int `t`; *p.E})(x)"),
        ("interface{m()int;~int|T}(x)", "interface{m() int; ~int | T}(x)"),
        ("(<-chan<-chan int)(x)", "(<-chan <-chan int)(x)"),
    ] {
        assert_eq!(expr(text).to_string(), printed);
    }
}

#[test]
fn brackets_after_a_type_name() {
    for (text, constraint) in [
        ("[N]int", None),
        ("[P *C]int", None),
        ("[P(C)]int", None),
        ("[P *C | D]int", None),
        ("[P *C,] int", Some("*C")),
        ("[P *struct{}] int", Some("*struct{}")),
        ("[P *C | ~D] int", Some("*C | ~D")),
        ("[P []int] int", Some("[]int")),
        ("[P, Q any] = int", Some("any")),
    ] {
        let file = parse(&format!("package p; type T{text}"));
        let DeclKind::Group(Group::Type(specs)) = &file.decls[0].kind else { panic!("not a type") };
        assert_eq!(specs[0].type_params.first().map(|param| param.ty.to_string()).as_deref(), constraint, "{text}");
    }
}

#[test]
fn line_directives() {
    let file = parse(
        "package p\n//line a.go:10\n\nvar a int\n/*line b.go:5:7*/ var b int\n//line :9:2\r\nvar c int\n //line x:1\nvar d int",
    );
    let positions: Vec<String> =
        file.decls.iter().map(|decl| file.source.position(decl.span.start).to_string()).collect();
    assert_eq!(positions, ["a.go:11", "b.go:5:8", "b.go:9:2", "b.go:11:1"]);
}

#[test]
fn pragmas_find_their_declarations() {
    let file = parse(
        "//go:build go1.21\npackage p\n//go:linkname f a.b\n//go:nosplit\n\n//go:noinline\nfunc f() {\n//go:norace\n}\n\
         //go:embed a\nvar (\n//go:embed b\nx string\n)\n//go:noescape\n//go:unknown\ntype T int //go:trailing\n//gantry:skip g\n",
    );
    let names = |pragmas: &[Pragma]| pragmas.iter().map(|pragma| pragma.name.as_str()).collect::<Vec<_>>();
    let (DeclKind::Func(func), DeclKind::Group(Group::Var(vars))) = (&file.decls[0].kind, &file.decls[1].kind) else {
        panic!("not a function and a variable");
    };
    assert_eq!(names(&func.pragmas), ["go:nosplit", "go:noinline"]);
    assert_eq!(vars[0].pragmas[0].embed_patterns().unwrap(), ["b"]);
    assert_eq!(names(&file.misplaced_pragmas), ["go:norace", "go:embed", "go:noescape", "go:trailing"]);
    assert_eq!(names(&file.directives), ["gantry:skip"]);
    assert_eq!((file.linknames[0].local, file.linknames[0].target), ("f".into(), Some("a.b".into())));
}

#[test]
fn the_version_that_a_build_constraint_implies() {
    for (constraint, version) in [
        ("linux && go1.21", Some(21)),
        ("linux || go1.21", None),
        ("!go1.21", None),
        ("(a && go1.22) || (b && go1.20)", Some(20)),
        ("!(!go1.19 || !go1.21)", Some(21)),
    ] {
        assert_eq!(parse(&format!("//go:build {constraint}\n\npackage p")).go_version, version, "{constraint}");
    }
}

#[test]
fn branches_know_their_targets() {
    let file = parse("package p; func f() { L: for { switch { default: break; break L; continue; goto L } } }");
    let DeclKind::Func(func) = &file.decls[0].kind else { panic!("not a function") };
    let StmtKind::Labeled { label, stmt } = &func.body.as_ref().unwrap().stmts[0].kind else { panic!("no label") };
    let StmtKind::For(outer) = &stmt.kind else { panic!("no loop") };
    let StmtKind::Switch(inner) = &outer.body.stmts[0].kind else { panic!("no switch") };
    let target = |stmt: &Stmt| if let StmtKind::Branch(branch) = &stmt.kind { branch.target } else { None };
    assert!(inner.clauses[0].body.iter().filter_map(target).eq([inner.id, outer.id, outer.id, label.id]));
}

#[test]
fn the_release_decides_what_parses() {
    for (text, older, newer) in [
        ("func (T) m[P any]() {}", Some("syntax error: method must have no type parameters"), None),
        ("var \u{a7cb} int", Some("invalid character U+A7CB in identifier"), None),
        ("var x\u{11de0} int", Some("invalid character U+11DE0 in identifier"), None),
        ("//go:linknamestd a b c", None, Some("usage: //go:linknamestd localname [linkname]")),
    ] {
        for (release, wanted) in [(Release::Go126, older), (Release::Go127, newer)] {
            let (_, errors) = parse_file("f".into(), format!("package p\n{text}\n").into(), release);
            assert_eq!(errors.first().map(|error| &*error.message), wanted, "{text}");
        }
    }
}

#[test]
fn since_go127_a_line_directive_counts_from_the_directory_of_its_file() {
    for (path, name, located) in [
        ("/m/p/f.go", "a/../b/x.y", "/m/p/b/x.y"),
        ("/m/p/f.go", "/abs/../../x.y", "/x.y"),
        ("m/f.go", "../../x.y", "../x.y"),
        ("f.go", "./x.y", "x.y"),
    ] {
        for (release, wanted) in [(Release::Go126, name), (Release::Go127, located)] {
            let (file, _) = parse_file(path.into(), format!("//line {name}:7\npackage p").into(), release);
            assert_eq!(file.source.position(file.package_pos).file, wanted);
        }
    }
}
