//! What a link can take from an earlier one, or from that of another test.

use std::process::Command;

use crate::outputs::{Inspector, module};
use crate::{Checkout, Files};

/// Returns what it printed on both outputs.
fn succeed(command: &mut Command) -> String {
    let output = command.output().unwrap();
    let log = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert!(output.status.success(), "{log}");
    log
}

#[test]
fn a_string_variable_changes_in_an_update() {
    let main = "package main\nimport \"m/about\"\nfunc main() { println(about.Version) }\n";
    let about = "package about\nvar Version = \"none\"\n";
    let mut files = module(main);
    files.insert("about/about.go".into(), about.into());
    let checkout = Checkout::new(files);
    checkout.build(&["-ldflags=-X m/about.Version=first-value"]);
    for value in ["second", "", "the-third-and-longest"] {
        let log = checkout.build(&[&format!("-ldflags=-X m/about.Version={value}")]);
        assert!(log.contains("update app"), "{log}");
        assert_eq!(checkout.run("app").trim(), value);
        assert!(!checkout.read("app").windows(11).any(|bytes| bytes == b"first-value"));
    }
    checkout.build(&[]);
    assert_eq!(checkout.run("app").trim(), "none");
}

#[test]
fn an_edit_places_only_its_function() {
    let files = |word: &str| {
        let functions: String = (0..50).map(|n| format!("//go:noinline\nfunc f{n}() {{ println({n}) }}\n")).collect();
        let calls: String = (0..50).map(|n| format!("f{n}(); ")).collect();
        let edited = format!("//go:noinline\nfunc edited() {{ println(\"{word}\") }}");
        module(&format!("package main\n{edited}\n{functions}func main() {{ {calls}edited() }}\n"))
    };
    let (mut checkout, inspector) = (Checkout::new(files("one")), Inspector::build());
    checkout.build(&[]);
    for word in ["two", "three", "one"] {
        checkout.update(files(word));
        let log = checkout.build(&["-timings"]);
        assert!(log.contains("update app") && log.contains(" of 1 functions\n"), "{log}");
        let clean = Checkout::new(files(word));
        clean.build(&[]);
        assert_eq!(checkout.run("app"), clean.run("app"));
        inspector.compare(&checkout, &clean, &log);
    }
}

/// `T0` has these fields, and the instances for the other types are alike.
fn with_instances(fields: &str, step: u32) -> Files {
    let types: String = (1..8).map(|n| format!("type T{n} struct{{ n int }}\n")).collect();
    let calls: String = (1..8).map(|n| format!("println(second([]*T{n}{{{{1}}, {{{n}0}}}}).n); ")).collect();
    let main = format!(
        "package main\ntype T0 struct{{ {fields} }}\n{types}\
         //go:noinline\nfunc pick[T any](all []T, at int) T {{ return all[at] }}\n\
         //go:noinline\nfunc second[T any](all []T) T {{ return pick(all, {step}) }}\n\
         //go:noinline\nfunc size[T any]() int {{ return len(make([]byte, unsafe.Sizeof(*new(T)))) }}\n\
         //go:noinline\nfunc sizes() {{ println(size[T0](), size[T1](), size[T2](), size[T3](), size[T4]()) }}\n\
         func main() {{ {calls}sizes() }}\n"
    );
    module(&main.replacen('\n', "\nimport \"unsafe\"\n", 1))
}

#[test]
fn instances_share_code_only_while_it_is_the_same() {
    let mut checkout = Checkout::new(Files::new());
    for (fields, size, step) in [("n int", 8, 1), ("n int", 8, 0), ("n, more int", 16, 0), ("n int", 8, 1)] {
        checkout.update(with_instances(fields, step));
        checkout.build(&[]);
        let picked: String = (1..8).map(|n| format!("{}\n", if step == 0 { 1 } else { 10 * n })).collect();
        assert_eq!(checkout.run("app"), format!("{picked}{size} 8 8 8 8\n"));
    }
    let instances = |flags: &[&str]| {
        let clean = Checkout::new(with_instances("n int", 1));
        clean.build(flags);
        let symbols = succeed(Command::new("go").args(["tool", "nm", "app"]).current_dir(clean.root()));
        symbols.lines().filter(|line| line.contains(" main.pick[")).count()
    };
    assert_eq!([instances(&[]), instances(&["-gcflags=-N"])], [1, 7]);
}

#[test]
fn check_takes_what_a_build_made() {
    let checkout = Checkout::new(module("package main\nfunc main() { println(1) }\n"));
    checkout.build(&[]);
    assert_eq!(succeed(&mut checkout.gantry("check")), "");
}

/// Each test must see its own package's variant, and only the initialisers of what it imports.
fn with_tests(base: u32) -> Files {
    let library = format!("package lib\nvar Started []string\n//go:noinline\nfunc Base() int {{ return {base} }}\n");
    let mut files = module("package main\nfunc main() {}\n");
    files.insert("lib/lib.go".into(), library);
    let test = |name: &str, value: &str| {
        let report = format!(
            "fmt.Println(\"{name}\", {value}, lib.Started, reflect.TypeFor[[]T]() == reflect.SliceOf(reflect.TypeFor[T]()))"
        );
        format!(
            "package {name}\nimport (\"fmt\"; \"reflect\"; \"testing\"; \"m/lib\")\nfunc Test(*testing.T) {{ {report} }}\n"
        )
    };
    for (name, import, value) in
        [("a", "", "1"), ("b", "\"m/a\"", "a.Value() + 1"), ("c", "\"m/b\"", "b.Value() + 1"), ("d", "", "7")]
    {
        let start = format!("func init() {{ lib.Started = append(lib.Started, \"{name}\") }}");
        let text =
            format!("import (\"m/lib\"; {import})\ntype T int\n{start}\nfunc Value() int {{ return {value} }}\n");
        files.insert(format!("{name}/it.go"), format!("package {name}\n{text}"));
        files.insert(format!("{name}/it_test.go"), test(name, "lib.Base() + Value()"));
    }
    files
}

#[test]
fn tests_share_a_base_and_see_only_their_own_imports() {
    let mut checkout = Checkout::new(Files::new());
    for (base, flag) in [(10, "-count=1"), (20, "-count=1"), (20, "-cover"), (30, "-p=1"), (10, "-count=2")] {
        checkout.update(with_tests(base));
        let log = succeed(checkout.gantry("test").args(["-v", flag, "./..."]));
        for (name, value, started) in [("a", 1, "a"), ("b", 2, "a b"), ("c", 3, "a b c"), ("d", 7, "d")] {
            assert!(log.contains(&format!("\n{name} {} [{started}] true\n", base + value)), "{name}:\n{log}");
            assert!(log.contains(&format!("/{name}.test: ")) && !log.contains("share nothing"), "{name}:\n{log}");
        }
    }
}
