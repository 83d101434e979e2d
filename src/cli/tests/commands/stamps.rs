//! What version control contributes to the build information, with `go` as the oracle.

use crate::sandbox::Sandbox;

const PRELUDE: &str = r#"
export GIT_AUTHOR_NAME=a GIT_AUTHOR_EMAIL=a@example.com GIT_COMMITTER_NAME=a GIT_COMMITTER_EMAIL=a@example.com
module() { mkdir -p $1; printf 'module %s\ngo 1.26\n' $2 >$1/go.mod; program $1; }
program() { mkdir -p $1; printf 'package main\nfunc main() {}\n' >$1/main.go; }
commit() { git add -A; git commit -q --allow-empty -m c; }
git init -q 2>../log
"#;

/// The stamp of the program in the directory where `setup` ends, or `refused`.
fn stamps(setup: &str) -> (String, String) {
    // `go build -n` shows the build information without the cost of compiling the runtime.
    let of_go =
        r#"go build -n -o ~/a 2>~/plan && sed -n 's/^modinfo//p' ~/plan | sed 's/\\n/\n/g; s/\\t/\t/g' >~/info"#;
    let of_gantry = "gantry build -o ~/b 2>~/log && gantry version -m ~/b | cut -c2- >~/info";
    let show = |command| format!("if {command}; then grep -a -e '^mod' -e vcs ~/info; else echo refused; fi");
    let output =
        Sandbox::new().run(&format!("mkdir ~; {PRELUDE}{setup}\n{}; echo ====; {}", show(of_go), show(of_gantry)));
    let (expected, actual) = output.split_once("====\n").unwrap_or_else(|| panic!("{setup}: {output}"));
    (expected.to_string(), actual.to_string())
}

#[test]
fn stamps_are_those_of_go() {
    let cases = [
        ("module . x.test/r", "vcs.modified=true"),
        ("module . x.test/r; commit; git tag v1.2.0; git tag v1.10.0; git tag v2.0.0; git tag v1.11", "v1.10.0\t"),
        ("module . x.test/r; commit; git tag v1.3.0+build5", "v1.3.1-0."),
        ("module . x.test/r; commit; git tag -am a v1.3.0-rc.1; commit; touch new", "v1.3.0-rc.1.0."),
        ("module . x.test/r; commit; git tag v1.0.1-0.20200101000000-abcdefabcdef", "v0.0.0-"),
        ("module . x.test/r/v3; commit; git tag v1.0.0", "v3.0.0-"),
        ("module . gopkg.in/r.v2; commit; git tag v2.1.0", "gopkg.in/r.v2\t"),
        ("program .; commit; git tag v2.0.0; module . x.test/r", "v2.0.0+incompatible.dirty"),
        ("module . x.test/r; commit; git tag v1.0.0; module . x.test/r/v2", "(devel)"),
        ("module . x.test/r; module t x.test/r/t; commit; git tag v1.0.0; git tag t/v1.5.0; cd t", "v1.5.0\t"),
        ("module . x.test/r; module v2 x.test/r/v2; commit; git tag v2.5.0; cd v2", "v2.5.0\t"),
        ("module . x.test/r; module t x.test/other; commit; git tag t/v1.5.0; cd t", "(devel)"),
        ("module t x.test/r/t; commit; git tag t/v1.5.0; cd t", "(devel)"),
        ("module . x.test/r; commit; git worktree add -q ../tree; cd ../tree", "(devel)"),
        ("module . x.test/r; rm -r .git; echo 'gitdir: ../nowhere' >.git", "(devel)"),
        ("module . x.test/r; commit; program inner; cd inner; git init -q 2>~/log; commit", "(devel)"),
        ("module . x.test/r; commit; mkdir .hg", "refused"),
        ("module . x.test/r; commit; mkdir ../.svn", "refused"),
        ("module . x.test/r; commit; mkdir ../.svn; export GODEBUG=allowmultiplevcs=1", "vcs=git"),
    ];
    check(&cases);
}

#[test]
fn stamps_are_those_of_go127() {
    let selection =
        "mkdir ~/bin; ln -s $NEXT_GOROOT/bin/go ~/bin/go1.27.3; export PATH=~/bin:$PATH GOTOOLCHAIN=go1.27.3";
    let cases = [
        ("commit; git tag v1.2.0; git worktree add -q ../tree; cd ../tree", "v1.2.0\t"),
        (
            "commit; git tag v1.2.0; git init -q --separate-git-dir=../store >~/log; echo 'gitdir: ../store' >.git",
            "v1.2.0\t",
        ),
        ("rm -r .git; echo 'gitdir: ../nowhere' >.git", "(devel)"),
        ("commit; mkdir .bzr", "vcs=git"),
    ];
    check(&cases.map(|(setup, telling)| (format!("{selection}; module . x.test/r; {setup}"), telling)));
}

/// Each case is a setup, and a text that shows its stamp to be the one meant.
fn check(cases: &[(impl AsRef<str> + Sync, &str)]) {
    gantry_base::parallel_map(cases, |(setup, telling)| {
        let setup = setup.as_ref();
        let (expected, actual) = stamps(setup);
        assert_eq!(actual, expected, "{setup}");
        assert!(actual.contains(telling), "{setup}: {actual}");
    });
}

#[test]
fn a_checkout_of_another_system_is_left_to_go_if_go_would_stamp_it() {
    let sandbox = Sandbox::new();
    sandbox.write("go.mod", "module m\ngo 1.26\n");
    sandbox.write("main.go", "package main\nfunc main() {}\n");
    sandbox.write("bin/hg", "#!/bin/sh\n");
    assert_eq!(sandbox.run("mkdir .hg; PATH=$PWD/bin $GANTRY build"), "");
    let output = sandbox.run("rm m; chmod +x bin/hg; PATH=$PWD/bin $GANTRY build");
    assert!(output.contains("only go stamps a program from a checkout of hg"), "{output}");
    assert!(!sandbox.root.join("m").exists());
}
