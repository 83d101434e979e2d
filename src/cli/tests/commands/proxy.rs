//! Downloads, against a proxy on loopback: through `go`, and with gantry's own client where there is no `go`.

use crate::mock_proxy::MockProxy;
use crate::sandbox::Sandbox;

/// A well-formed key, for a checksum database that answers nothing.
const SUMS_KEY: &str = "sums.test+4f731f48+AWFhYWFhYWFhYWFhYWFhYWFhYWFhYWFhYWFhYWFhYWFh";
const WITH_GO: &str = "$GANTRY";
const ALONE: &str = "PATH= $GANTRY";
const BOTH: [&str; 2] = [WITH_GO, ALONE];

const MODULE: &str = "example.com/Greet";
const FILES: &[(&str, &str)] = &[
    ("go.mod", "module example.com/Greet\n\ngo 1.26\n"),
    ("greet.go", "package greet\nconst Word = \"hello\"\n"),
    ("hi/main.go", "package main\nimport \"example.com/Greet\"\nfunc main() { println(greet.Word, \"there\") }\n"),
];
const DOWNLOADED: &str = "gantry: downloading example.com/Greet v1.0.0\n";

/// A proxy that serves the module with these files, and the lines for `go.sum`.
fn serve(files: &[(&str, &str)]) -> (MockProxy, String) {
    let proxy = MockProxy::start();
    let sums = proxy.publish(&format!("{MODULE}@v1.0.0"), files);
    (proxy, sums)
}

/// A module that requires the served one.
fn client(sums: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("go.mod", &format!("module m\ngo 1.26\nrequire {MODULE} v1.0.0\n"));
    sandbox.write("go.sum", sums);
    sandbox.write("main.go", &format!("package main\nimport {MODULE:?}\nfunc main() {{ println(greet.Word) }}\n"));
    sandbox
}

#[test]
fn a_new_version_of_a_dependency_needs_no_full_link() {
    let (proxy, mut sums) = serve(FILES);
    let later = [FILES[0], ("greet.go", "package greet\nvar Word = later()\nfunc later() string { return `hey` }\n")];
    sums += &proxy.publish(&format!("{MODULE}@v1.1.0"), &later);
    let (sandbox, build) =
        (client(&sums), format!("GOPROXY={}/good gantry build -explain -o app . && ./app", proxy.url));
    assert!(sandbox.run(&build).ends_with("hello\n"));
    let log = sandbox.run(&format!("sed -i s/v1.0.0/v1.1.0/ go.mod; {build}"));
    assert!(log.contains("update app") && log.ends_with("hey\n"), "{log}");
}

#[test]
fn a_download_serves_go_and_later_builds() {
    let (proxy, sums) = serve(FILES);
    for gantry in BOTH {
        let sandbox = client(&sums);
        assert_eq!(sandbox.run(&format!("GOPROXY={}/good {gantry} run .", proxy.url)), format!("{DOWNLOADED}hello\n"));
        let offline = sandbox.run("gantry run . && go mod verify && go list -m all");
        assert_eq!(offline, format!("hello\nall modules verified\nm\n{MODULE} v1.0.0\n"));
        let from_cache = "mv ~/go/pkg/mod ~/'old cache'; GOPROXY=file://$HOME/old%20cache/cache/download";
        assert_eq!(sandbox.run(&format!("{from_cache} {gantry} run .")), format!("{DOWNLOADED}hello\n"));
        assert!(sandbox.run("rm go.sum; gantry run .").contains("missing go.sum entry"));
    }
}

#[test]
fn a_build_that_has_its_modules_does_not_run_go() {
    let (proxy, sums) = serve(FILES);
    let sandbox = client(&sums);
    sandbox.write("bin/go", "#!/bin/sh\necho >>$HOME/calls\nPATH=${PATH#*:} exec go \"$@\"\n");
    let check = format!("PATH=$PWD/bin:$PATH GOPROXY={}/good gantry check && ls ~/calls && rm ~/calls", proxy.url);
    assert!(sandbox.run(&format!("chmod +x bin/go; {check}")).ends_with("/calls\n"));
    assert!(sandbox.run(&check).contains("No such file"));
}

#[test]
fn a_go_that_is_gantry_is_passed_over() {
    let (proxy, sums) = serve(FILES);
    for make_go in ["ln -s $GANTRY bin/go", "printf '#!/bin/sh\\nexec %s \"$@\"' $GANTRY >bin/go; chmod +x bin/go"] {
        let script = format!("mkdir bin; {make_go}; PATH=$PWD/bin:$PATH GOPROXY={}/good go run .", proxy.url);
        assert!(client(&sums).run(&script).ends_with(": downloading example.com/Greet v1.0.0\nhello\n"));
    }
}

#[test]
fn a_go_that_gives_only_building_to_gantry_still_resolves_a_query() {
    let (proxy, _) = serve(FILES);
    let sandbox = Sandbox::new();
    sandbox.write("bin/go", "#!/bin/sh\ncase $1 in run | install) exec $BUILDER \"$@\" ;; esac\nexec $REAL \"$@\"\n");
    let settings = format!("REAL=$(command -v go) BUILDER=$GANTRY GOPROXY={}/good", proxy.url);
    let script = format!("chmod +x bin/go; export {settings}; PATH=$PWD/bin go run {MODULE}/hi@latest");
    assert_eq!(sandbox.run(&script), format!("{DOWNLOADED}hello there\n"));
}

#[test]
fn modules_are_read_only_unless_asked_and_can_be_cleaned() {
    let (proxy, sums) = serve(FILES);
    for gantry in BOTH {
        let sandbox = client(&sums);
        for (flags, mode) in [("", "555"), ("-modcacherw", "755")] {
            let show = "stat -c %a ~/go/pkg/mod/example.com/*; gantry clean -modcache; ls ~/go/pkg";
            let output =
                sandbox.run(&format!("umask 022; GOFLAGS={flags} GOPROXY={}/good {gantry} check; {show}", proxy.url));
            assert_eq!(output, format!("{DOWNLOADED}{mode}\n"));
        }
    }
}

#[test]
fn lists_of_proxies_without_go() {
    let (proxy, sums) = serve(FILES);
    let with_password = proxy.url.replace("//", "//me:secret@");
    for (list, expected) in [
        ("%/404,%/410,%/good", "hello"),
        ("%/500|%/good", "hello"),
        ("%/moved", "hello"),
        ("%/500,%/good", "v1.0.0.zip: 500"),
        ("%/500|%/404", "v1.0.0.zip: 500"),
        ("%/403", "403 Forbidden\n\tserver response: the reason"),
        ("%/404,off,%/good", "disabled by GOPROXY=off"),
        ("%/404,direct|%/good", "only go downloads from version control"),
        ("nowhere", "invalid proxy URL missing scheme"),
        (&format!("{with_password}/good"), "refusing to pass credentials to insecure URL"),
    ] {
        let output = client(&sums).run(&format!("GOPROXY='{}' {ALONE} run .", list.replace('%', &proxy.url)));
        assert!(output.contains(expected) && !output.contains("secret"), "{list}: {output}");
    }
}

#[test]
fn a_source_that_only_go_can_ask_keeps_its_modules_from_later_proxies() {
    let (proxy, sums) = serve(FILES);
    let private = proxy.url.replace("http:", "https:");
    for settings in [
        "GOPRIVATE=example.com GOPROXY=%/good".to_string(),
        format!("GOAUTH=ask-for-token GOPROXY='{private}/good|%/good'"),
    ] {
        let output = client(&sums).run(&format!("{} {ALONE} run .", settings.replace('%', &proxy.url)));
        assert!(output.contains("only go"), "{settings}: {output}");
        assert_eq!(proxy.take_requests(), [""; 0], "{settings}");
    }
}

#[test]
fn a_later_proxy_hears_nothing_of_a_program_that_an_earlier_one_has() {
    let (proxy, _) = serve(FILES);
    for gantry in BOTH {
        let output =
            Sandbox::new().run(&format!("GOPROXY={0}/good,{0}/404 {gantry} run {MODULE}/hi@latest", proxy.url));
        assert_eq!(output, format!("{DOWNLOADED}hello there\n"));
        assert!(proxy.take_requests().iter().all(|path| path.starts_with("/good/")));
    }
}

#[test]
fn a_later_proxy_hears_nothing_of_a_query_on_which_an_earlier_one_fails() {
    let (proxy, _) = serve(FILES);
    for gantry in BOTH {
        let script = format!("GOPROXY={0}/untagged,{0}/good {gantry} run {MODULE}/hi@latest", proxy.url);
        let output = Sandbox::new().run(&script);
        assert!(output.contains("@latest: 500"), "{output}");
        assert!(proxy.take_requests().iter().all(|path| path.starts_with("/untagged/")));
    }
}

#[test]
fn the_installed_go_env_gives_the_defaults() {
    let sandbox = Sandbox::new();
    sandbox.write("goroot/go.env", "GOFLAGS=-ldflags=-X=main.word=corporate\n");
    sandbox.write("goroot/bin/go", "#!/bin/sh\nexit 1\n");
    sandbox.write("main.go", "package main\nvar word string\nfunc main() { println(word) }\n");
    let script = "chmod +x goroot/bin/go; GOFLAGS= PATH=$PWD/goroot/bin $GANTRY run main.go";
    assert_eq!(sandbox.run(script), "corporate\n");
}

#[test]
fn downloads_overlap_and_leave_out_what_is_not_imported() {
    for gantry in BOTH {
        let (proxy, sandbox) = (MockProxy::start(), Sandbox::new());
        let (mut go_mod, mut sums) = ("module m\ngo 1.26\n".to_string(), String::new());
        for name in ["a", "b", "unused"] {
            let files = [("go.mod", &*format!("module x.test/{name}\ngo 1.21\n")), ("p.go", "package p\n")];
            sums += &proxy.publish(&format!("x.test/{name}@v1.0.0"), &files);
            go_mod += &format!("require x.test/{name} v1.0.0\n");
        }
        sandbox.write("go.mod", &go_mod);
        sandbox.write("go.sum", &sums);
        sandbox.write("m.go", "package m\nimport (_ \"x.test/a\"; _ \"x.test/b\")\n");
        let output = sandbox.run(&format!("GOMAXPROCS=4 GOPROXY={}/slow {gantry} check 2>&1 | sort", proxy.url));
        assert_eq!(output, "gantry: downloading x.test/a v1.0.0\ngantry: downloading x.test/b v1.0.0\n");
        assert!(proxy.have_downloads_overlapped(), "{gantry}");
        assert!(proxy.take_requests().iter().all(|path| !path.contains("unused")), "{gantry}");
    }
}

#[test]
fn a_refused_zip_is_not_saved() {
    for (extra, is_recorded, expected) in [
        ("more.go", false, "checksum mismatch"),
        ("../../outside.go", true, "invalid path element \"..\""),
        ("GREET.go", true, "file name collision"),
        ("hi/go.mod", true, "go.mod file not in module root"),
    ] {
        let (proxy, sums) = serve(&[FILES, &[(extra, "package greet\n")]].concat());
        let sandbox = client(&if is_recorded { sums } else { serve(FILES).1 });
        let output = sandbox.run(&format!("GOPROXY={}/good {ALONE} build", proxy.url));
        assert!(output.contains(expected) && output.ends_with("[exit 1]\n"), "{extra}: {output}");
        assert_eq!(sandbox.run("find .. -name '*.zip*' -o -name greet.go -o -name outside.go"), "", "{extra}");
    }
}

#[test]
fn an_oversized_zip_is_refused() {
    let (proxy, sums) = serve(&[FILES, &[("LICENSE", &*"x".repeat((16 << 20) + 1))]].concat());
    let output = client(&sums).run(&format!("GOPROXY={}/good {ALONE} build", proxy.url));
    assert!(output.contains("LICENSE makes the module too large"), "{output}");
}

#[test]
fn any_wrong_hash_that_go_would_read_refuses_a_cached_module() {
    let (proxy, right) = serve(FILES);
    let (wrong, sandbox) = (serve(&FILES[..2]).1, client(&right));
    assert_eq!(sandbox.run(&format!("GOPROXY={}/good {ALONE} check", proxy.url)), DOWNLOADED);
    let is_refused = || sandbox.run("gantry check").contains("checksum mismatch");
    sandbox.write("go.sum", &format!("{wrong}{right}"));
    assert!(is_refused());
    sandbox.write("go.work", "go 1.26\nuse .\nuse ./other\n");
    sandbox.write("other/go.mod", "module other\ngo 1.26\n");
    for (first, second, of_work) in [(&*wrong, &*right, ""), (&right, &wrong, ""), (&right, &right, &wrong)] {
        sandbox.write("go.sum", first);
        sandbox.write("other/go.sum", second);
        sandbox.write("go.work.sum", of_work);
        assert!(is_refused());
    }
}

#[test]
fn a_workspace_records_new_hashes() {
    let (proxy, sums) = serve(FILES);
    for gantry in BOTH {
        let sandbox = client("");
        sandbox.write("go.work", "go 1.26\nuse .\n");
        let output = sandbox.run(&format!("GOPROXY={}/good {gantry} check; cat go.work.sum", proxy.url));
        assert_eq!(output, format!("{DOWNLOADED}{sums}"));
        assert_eq!(sandbox.run(&format!("rm go.work.sum; {gantry} check; cat go.work.sum")), sums);
    }
}

#[test]
fn a_cached_module_that_no_go_sum_has_needs_the_checksum_database() {
    let (proxy, sums) = serve(FILES);
    let sandbox = client(&sums);
    let settings = format!("export GOPROXY={0}/good GOSUMDB='{SUMS_KEY} {0}/404'", proxy.url);
    assert_eq!(sandbox.run(&format!("{settings}; gantry run .")), format!("{DOWNLOADED}hello\n"));
    assert!(proxy.take_requests().iter().all(|path| path.starts_with("/good/")));
    sandbox.write("go.sum", "");
    sandbox.write("go.work", "go 1.26\nuse .\n");
    for (gantry, expected) in [(WITH_GO, "/404/lookup/"), (ALONE, "only go consults the checksum database")] {
        for target in [".", &format!("{MODULE}/hi@v1.0.0")] {
            let output = sandbox.run(&format!("{settings}; {gantry} run {target}"));
            assert!(output.contains(expected) && !output.contains("hello"), "{gantry} {target}: {output}");
        }
    }
    assert_eq!(sandbox.run(&format!("{settings}; GONOSUMDB=example.com {ALONE} run .")), "hello\n");
}

#[test]
fn the_environment_overrides_the_file_of_settings() {
    let (proxy, sums) = serve(FILES);
    let sandbox = client(&sums);
    sandbox.write("../home/.config/go/env", &format!("GOPROXY={}/good\n", proxy.url));
    assert!(sandbox.run("gantry check").contains("disabled by GOPROXY=off"));
    assert_eq!(sandbox.run(&format!("GOPROXY= {ALONE} check")), DOWNLOADED);
    assert_eq!(sandbox.run("GOPROXY= GOENV=off gantry env GOPROXY"), sandbox.run("GOPROXY= GOENV=off go env GOPROXY"));
}

#[test]
fn a_download_waits_for_the_lock_that_go_takes() {
    let (proxy, sums) = serve(FILES);
    // While the lock is held, nothing may be unpacked, however long the build is given.
    let lock = "'cache/download/example.com/!greet/@v/v1.0.0.lock'";
    let script = format!(
        "export GOPROXY={}/good GOMODCACHE=$PWD/_cache; mkdir -p $(dirname _cache/{lock}); \
         flock _cache/{lock} timeout 1 env {ALONE} check 2>../log; ls _cache; {ALONE} check && ls _cache",
        proxy.url
    );
    assert_eq!(client(&sums).run(&script), format!("cache\n{DOWNLOADED}cache\nexample.com\n"));
}

const PRINT_VERSION: (&str, &str) = (
    "main.go",
    "package main\nimport \"runtime/debug\"\nfunc main() { info, _ := debug.ReadBuildInfo(); println(info.Main.Version) }\n",
);

#[test]
fn queries() {
    let (proxy, sandbox) = (MockProxy::start(), Sandbox::new());
    for version in ["v0.9.0", "v1.0.0", "v1.0.1", "v1.0.2", "v1.1.0-rc.1"] {
        let go_mod =
            format!("module x.test/new\n{}", if version == "v1.0.2" { "retract [v1.0.1, v1.0.2]\n" } else { "" });
        proxy.publish(&format!("x.test/new@{version}"), &[("go.mod", &(go_mod + "go 1.26\n")), PRINT_VERSION]);
    }
    for name in ["new@v2.0.0+incompatible", "old@v1.0.0", "old@v3.0.0+incompatible"] {
        proxy.publish(&format!("x.test/{name}"), &[PRINT_VERSION]);
    }
    for (query, expected, means) in [
        ("new@latest", "v1.0.0", &BOTH[..]),
        ("old@latest", "v3.0.0+incompatible", &BOTH),
        ("old@<v2.0.0", "v1.0.0", &[ALONE]),
        ("new@v0", "v0.9.0", &[ALONE]),
        ("new@v1.0.1", "v1.0.1", &[ALONE]),
        ("new@>=v0.1", "v0.9.0", &[ALONE]),
        ("new@>v1.0.0", "v1.1.0-rc.1", &[ALONE]),
        ("new@v2", "v2.0.0+incompatible", &[ALONE]),
        ("new@<=v1.0", "ambiguous semantic version", &[ALONE]),
        ("new@v1.5", "no matching versions", &[ALONE]),
    ] {
        for gantry in means {
            let output =
                sandbox.run(&format!("GOPROXY={}/good {gantry} run 'x.test/{query}' 2>&1 | tail -1", proxy.url));
            assert!(output.contains(expected) && !output.contains("downloading"), "{gantry} {query}: {output}");
        }
    }
}

#[test]
fn a_program_without_a_go_mod_gets_the_latest_of_what_it_imports() {
    let (proxy, _) = serve(FILES);
    proxy.publish("x.test/tool@v1.0.0", &[("cmd/tool/main.go", FILES[2].1), ("library.go", "package library\n")]);
    let script = format!("GOPROXY={}/good gantry install x.test/tool/...@latest 2>log && ~/go/bin/tool", proxy.url);
    assert_eq!(Sandbox::new().run(&script), "hello there\n");
}

#[test]
fn a_program_for_a_later_go_gets_the_toolchain_that_go_switches_to() {
    let (proxy, sandbox) = (MockProxy::start(), Sandbox::new());
    let program = "package main\nimport \"runtime\"\nfunc main() { println(runtime.Version()) }\n";
    proxy.publish("x.test/late@v1.0.0", &[("go.mod", "module x.test/late\ngo 1.27\n"), ("main.go", program)]);
    let name_toolchain = "mkdir bin; ln -s $NEXT_GOROOT/bin/go bin/go1.27.3; PATH=$PWD/bin:$PATH";
    let run = format!("GOPROXY={}/good gantry run x.test/late@v1.0.0", proxy.url);
    let output = sandbox.run(&format!("{name_toolchain}; GOTOOLCHAIN=path {run}"));
    assert!(output.ends_with("switching to go1.27.3\ngo1.27.3\n"), "{output}");
    assert!(sandbox.run(&run).contains("requires go >= 1.27"));
}
