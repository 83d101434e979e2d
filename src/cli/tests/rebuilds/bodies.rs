//! Which bodies a rebuild reads and compiles again.

use crate::outputs::module;
use crate::{Checkout, Files};

#[test]
fn under_coverage_a_new_branch_rebuilds_only_its_function() {
    let files = |branches: usize| {
        let branches = "if len(name) > 9 { println(name) }; ".repeat(branches);
        let first = format!("//go:noinline\nfunc first(name string) {{ {branches}println(1) }}");
        module(&format!(
            "package main\n{first}\n//go:noinline\nfunc second() {{ println(2) }}\nfunc main() {{ first(\"\"); second() }}\n"
        ))
    };
    let mut checkout = Checkout::new(files(1));
    checkout.build(&["-cover"]);
    checkout.update(files(2));
    let log = checkout.build(&["-cover"]);
    assert!(log.contains("rebuild main.first") && log.contains("keep 2 of the 3 functions"), "{log}");
}

const AMENDED: &str = r#"package main

import (
	"os"
	"runtime"
)

var early, late = read(), source()

type counter struct{ count int }
type alias = counter

//go:noinline
func (c *alias) add(by *int) { /*add*/ c.count += *by }

//go:noinline
func read() int { total := 1; /*read*/ return total }

//go:noinline
func source() int { return stored }

var stored = len(os.Args[:1])

//go:noinline
func quit() {
	/*quit*/ runtime.Gosched()
	/*table*/ table := []int{9, 8, 7, 6, 5, 4, 3, 2}
	println(table[stored])
}

func where[T any]() int { _, _, line, _ := runtime.Caller(0); return line }

//go:noinline
func even(n int) bool { /*even*/ return n == 0 || odd(n-1) }

//go:noinline
func odd(n int) bool { return n != 0 && even(n-1) }

var kept *int

var (
	direct  = line()
	literal = func() int { return line() }
)

//go:noinline
func line() int { _, _, line, _ := runtime.Caller(1); return line }

func main() {
	var c counter
	by := 2
	c.add(&by)
	quit()
	/*main*/
	println(direct, literal(), early, late, c.count, where[int](), even(4), placed(), kept != nil && *kept == 2)
}
"#;

/// Each edit replaces a comment, and either leaves the declarations unchecked or must not.
#[test]
fn only_an_edit_that_nothing_else_sees_leaves_the_declarations() {
    let files = |main: &str| {
        let mut files = module(main);
        let other = "package main\nimport \"runtime\"\nvar placed = func() int { _, _, line, _ := runtime.Caller(0); return line }";
        files.insert("other.go".into(), other.into());
        files
    };
    let mut text = AMENDED.to_string();
    let mut checkout = Checkout::new(files(&text));
    checkout.build(&[]);
    for (place, edit, is_alone) in [
        ("add", "c.count++;", true),
        ("main", "println(where[string](), func() int { return by }())\n\n", true),
        ("quit", "println(stored)\n", true),
        ("quit", "defer func() { println(where[bool]()) }();", true),
        ("read", "total++;", true),
        ("table", "first := []int{1, 2, 3, 4, 5, 6, 7, 8}; println(first[stored]);", true),
        ("add", "\n", true),
        ("main", "var novel [3]float32; println(novel[by]);", true),
        // It changes the order of the variables, a summary or a cycle.
        ("read", "total += stored;", false),
        ("add", "kept = by;", false),
        ("even", "print();", false),
        ("main", "println(c.count);", true),
    ] {
        let mark = format!("/*{place}*/");
        text = text.replace(&mark, &format!("{edit}{mark}"));
        checkout.update(files(&text));
        let (log, clean) = (checkout.build(&[]), Checkout::new(files(&text)));
        clean.build(&[]);
        assert_eq!(log.contains("and its declarations"), is_alone, "{edit}: {log}");
        assert_eq!(checkout.run("app"), clean.run("app"), "{edit}");
    }
}

#[test]
fn nothing_of_an_earlier_body_stays_in_an_output() {
    let files = |body: &str| {
        let mut files = module("package main\nimport \"m/lib\"\nfunc main() { lib.Run() }\n");
        files.insert("lib/lib.go".into(), format!("package lib\n//go:noinline\nfunc Run() {{ {body} }}\n"));
        files
    };
    let mut checkout = Checkout::new(Files::new());
    for earlier in ["println(\"SECRET\")", "var held struct{ SECRET int }; println(held.SECRET)"] {
        for body in [earlier, "println()"] {
            checkout.update(files(&format!("{body}; println({})", earlier.len())));
            checkout.build(&[]);
            assert!(checkout.gantry("build").args(["-o", "lib.a", "./lib"]).output().unwrap().status.success());
            for output in ["app", "lib.a"] {
                assert_eq!(
                    checkout.read(output).windows(6).any(|text| text == b"SECRET"),
                    body == earlier,
                    "{output}: {body}"
                );
            }
        }
    }
}

#[test]
fn an_amendment_outlives_the_loss_of_what_it_amends() {
    let files = |number: u32| module(&format!("package main\n//go:noinline\nfunc main() {{ println({number}) }}\n"));
    let mut checkout = Checkout::new(files(1));
    let log = checkout.build(&["-x"]);
    let entry = log.lines().find_map(|line| line.strip_prefix("compile m -o ")?.split(' ').next()).unwrap();
    checkout.update(files(2));
    assert!(checkout.build(&[]).contains("and its declarations"));
    [entry.as_ref(), &*checkout.root().join("app")].iter().for_each(|path| std::fs::remove_file(path).unwrap());
    assert!(checkout.build(&[]).contains("compile m: it is no longer in the cache"));
    assert_eq!(checkout.run("app"), "2\n");
}

#[test]
fn a_body_that_had_the_last_use_of_an_import_is_an_error() {
    let files = |body: &str| module(&format!("package main\nimport \"os\"\n//go:noinline\nfunc main() {{ {body} }}\n"));
    let mut checkout = Checkout::new(files("os.Exit(0)"));
    checkout.build(&[]);
    checkout.update(files("println()"));
    let errors = String::from_utf8(checkout.try_build(&[]).stderr).unwrap();
    assert!(errors.contains("\"os\" imported and not used"), "{errors}");
}

#[test]
fn a_body_in_an_unchanged_file_follows_what_it_names() {
    let files = |main: &str| {
        let other = "package main\nfunc describe() {\n\ttype local struct{}\n\tshow(local{})\n}\n\
                     func use() {\n\tprintln(limit, helper(), len(\"}\")) // }\n}\n";
        let mut files =
            module(&format!("package main\nfunc show(any) {{}}\nfunc main() {{ describe(); use() }}\n{main}\n"));
        files.insert("other.go".into(), other.into());
        files
    };
    let mut checkout = Checkout::new(Files::new());
    for (main, printed) in [
        ("const limit = 1; func helper() int { return 1 }", "1 1 1"),
        ("const limit = 1; func helper() int { return 2 }", "1 2 1"),
        ("const limit = 3; func helper() int { type own int; return 2 }", "3 2 1"),
        ("const limit = 3; func helper() int { return 2 }; func len(string) int { return 7 }", "3 2 7"),
    ] {
        checkout.update(files(main));
        checkout.build(&[]);
        assert_eq!(checkout.run("app").trim(), printed);
    }
    checkout.update(files("func helper() int { return 2 }"));
    let errors = String::from_utf8(checkout.try_build(&[]).stderr).unwrap();
    assert!(errors.contains("other.go:7:10: undefined: limit"), "{errors}");
}
