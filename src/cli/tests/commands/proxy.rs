//! Downloads, against a proxy on loopback.

use std::io::{BufRead, BufReader, Cursor, Write};
use std::net::TcpListener;

use gantry_modules::{hash_files, hash_go_mod};

use crate::sandbox::Sandbox;

const MODULE: &str = "example.com/Greet";
const GO_MOD: &str = "module example.com/Greet\n\ngo 1.26\n";
const FILES: &[(&str, &str)] = &[
    ("go.mod", GO_MOD),
    ("greet.go", "package greet\nconst Word = \"hello\"\n"),
    ("hi/main.go", "package main\nimport \"example.com/Greet\"\nfunc main() { println(greet.Word, \"there\") }\n"),
];
const DOWNLOADED: &str = "gantry: downloading example.com/Greet v1.0.0\n";

fn entries(files: &[(&str, &'static str)]) -> Vec<(String, &'static [u8])> {
    files.iter().map(|(name, text)| (format!("{MODULE}@v1.0.0/{name}"), text.as_bytes())).collect()
}

/// Serves the module with these files under `/good`, and answers all else with the status that its path starts with.
fn serve(files: &[(&str, &'static str)]) -> String {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, contents) in entries(files) {
        zip.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(contents).unwrap();
    }
    let (zip, listener) = (zip.finish().unwrap().into_inner(), TcpListener::bind("127.0.0.1:0").unwrap());
    let url = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let request: Vec<String> =
                BufReader::new(&stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
            let path = request[0].split(' ').nth(1).unwrap();
            let (status, body) = match path.strip_prefix("/good/example.com/!greet/@v/") {
                Some("v1.0.0.zip") => (200, &zip[..]),
                Some("v1.0.0.mod") => (200, GO_MOD.as_bytes()),
                Some("v1.0.2.mod") => (200, &b"module example.com/Greet\nretract [v1.0.1, v1.0.2]\n"[..]),
                Some("list") => (200, &b"v0.9.0\nv1.0.0\nv1.0.1\nv1.0.2\nv1.1.0-rc.1\n"[..]),
                _ => (path[1..4].parse().unwrap_or(404), &[][..]),
            };
            let head = format!("HTTP/1.1 {status} X\r\nContent-Length: {}\r\nConnection: close\r\n\r\n", body.len());
            let _ = stream.write_all(&[head.as_bytes(), body].concat());
        }
    });
    url
}

/// A module that requires the served one, with the `go.sum` of `files`.
fn client(files: &[(&str, &'static str)]) -> Sandbox {
    let (sandbox, entries) = (Sandbox::new(), entries(files));
    let hash = hash_files(entries.iter().map(|(name, contents)| (name.as_str(), *contents)));
    sandbox.write("go.mod", &format!("module m\ngo 1.26\nrequire {MODULE} v1.0.0\n"));
    sandbox.write(
        "go.sum",
        &format!("{MODULE} v1.0.0 {hash}\n{MODULE} v1.0.0/go.mod {}\n", hash_go_mod(GO_MOD.as_bytes())),
    );
    sandbox.write("main.go", &format!("package main\nimport {MODULE:?}\nfunc main() {{ println(greet.Word) }}\n"));
    sandbox
}

#[test]
fn a_download_serves_go_and_later_builds() {
    let (url, sandbox) = (serve(FILES), client(FILES));
    assert_eq!(sandbox.run(&format!("GOPROXY={url}/good gantry run .")), format!("{DOWNLOADED}hello\n"));
    assert_eq!(sandbox.run("gantry run . && go mod verify"), "hello\nall modules verified\n");
    let from_cache = "GOPROXY=file://$HOME/go/pkg/mod/cache/download GOMODCACHE=$HOME/second gantry run .";
    assert_eq!(sandbox.run(from_cache), format!("{DOWNLOADED}hello\n"));
    assert!(sandbox.run("rm go.sum; gantry run .").contains("missing go.sum entry"));
}

#[test]
fn modules_are_read_only_unless_asked_and_can_be_cleaned() {
    let (url, sandbox) = (serve(FILES), client(FILES));
    for (flags, mode) in [("", "555"), ("-modcacherw", "755")] {
        let show = "stat -c %a ~/go/pkg/mod/example.com/*; gantry clean -modcache; ls ~/go/pkg";
        let output = sandbox.run(&format!("umask 022; GOFLAGS={flags} GOPROXY={url}/good gantry check; {show}"));
        assert_eq!(output, format!("{DOWNLOADED}{mode}\n"));
    }
}

#[test]
fn lists_of_proxies() {
    let url = serve(FILES);
    for (list, expected) in [
        ("@/404,@/410,@/good", "hello"),
        ("@/500|@/good", "hello"),
        ("@/500,@/good", "v1.0.0.zip: 500"),
        ("@/500|@/404", "v1.0.0.zip: 500"),
        ("@/401", "the proxy wants credentials"),
        ("@/404,off", "disabled by GOPROXY=off"),
        ("@/404,direct", "needs `go mod download`, and go is not installed"),
    ] {
        let output = client(FILES).run(&format!("PATH= GOPROXY='{}' $GANTRY run .", list.replace('@', &url)));
        assert!(output.contains(expected), "{list}: {output}");
    }
}

#[test]
fn a_refused_zip_leaves_the_cache_empty() {
    for (extra, is_recorded, expected) in [
        ("more.go", false, "checksum mismatch"),
        ("../../outside.go", true, "invalid path element \"..\""),
        ("GREET.go", true, "file name collision"),
        ("hi/go.mod", true, "go.mod file not in module root"),
    ] {
        let files = [FILES, &[(extra, "package greet\n")]].concat();
        let sandbox = client(if is_recorded { &files } else { FILES });
        let output = sandbox.run(&format!("GOPROXY={}/good gantry build", serve(&files)));
        assert!(output.contains(expected) && output.ends_with("[exit 1]\n"), "{extra}: {output}");
        assert!(!sandbox.root.with_file_name("home").exists(), "{extra}");
    }
}

#[test]
fn an_oversized_zip_is_refused() {
    let files = [FILES, &[("LICENSE", &*"x".repeat((16 << 20) + 1).leak())]].concat();
    let output = client(FILES).run(&format!("GOPROXY={}/good gantry build", serve(&files)));
    assert!(output.contains("LICENSE makes the module too large"), "{output}");
}

#[test]
fn the_environment_overrides_the_file_of_settings() {
    let (url, sandbox) = (serve(FILES), client(FILES));
    sandbox.write("../home/.config/go/env", &format!("GOPROXY={url}/good\n"));
    assert!(sandbox.run("gantry check").contains("disabled by GOPROXY=off"));
    assert!(sandbox.run("PATH= GOPROXY= GOPRIVATE=example.com $GANTRY check").contains("from version control"));
    assert_eq!(sandbox.run("GOPROXY= gantry check"), DOWNLOADED);
    assert_eq!(sandbox.run("GOPROXY= GOENV=off gantry env GOPROXY"), sandbox.run("GOPROXY= GOENV=off go env GOPROXY"));
}

#[test]
fn a_download_waits_for_the_lock_that_go_takes() {
    let (url, sandbox) = (serve(FILES), client(FILES));
    // While the lock is held, nothing may be unpacked, however long the build is given.
    let lock = "'cache/download/example.com/!greet/@v/v1.0.0.lock'";
    let script = format!(
        "export GOPROXY={url}/good GOMODCACHE=$PWD/_cache; mkdir -p $(dirname _cache/{lock}); \
         flock _cache/{lock} timeout 1 gantry check 2>../log; ls _cache; gantry check && ls _cache"
    );
    assert_eq!(sandbox.run(&script), format!("cache\n{DOWNLOADED}cache\nexample.com\n"));
}

#[test]
fn install_at_the_latest_release_that_is_not_retracted() {
    let command = format!("GOPROXY={}/good gantry install {MODULE}/hi@latest && $HOME/go/bin/hi", serve(FILES));
    assert_eq!(Sandbox::new().run(&command), format!("{DOWNLOADED}hello there\n"));
}
