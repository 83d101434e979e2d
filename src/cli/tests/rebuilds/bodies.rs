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
