//! What an output holds after edits, and how it takes the place of the one before.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read};
use std::os::unix::fs::MetadataExt;
use std::process::{Command, Stdio};
use std::time::Duration;

use crate::model::{MARK, Module, Setting};
use crate::{Checkout, Files};

pub fn module(main: &str) -> Files {
    [("go.mod".into(), "module m\n\ngo 1.26\n".into()), ("main.go".into(), main.into())].into()
}

/// Each marked name or text in the file, up to the first letter of what it names.
pub fn marks(file: &[u8]) -> BTreeSet<String> {
    let mark = |start: usize| String::from_utf8_lossy(&file[start..start + MARK.len() + 3]).into_owned();
    memchr::memmem::find_iter(file, MARK).map(mark).collect()
}

/// Reads executables with the standard library's packages, as Go's tools do.
pub struct Inspector(Checkout);

impl Inspector {
    pub fn build() -> Inspector {
        let checkout = Checkout::new(module(include_str!("inspect.go.txt")));
        checkout.build(&[]);
        Inspector(checkout)
    }

    fn facts(&self, checkout: &Checkout, context: &str) -> BTreeSet<String> {
        let root = checkout.root().to_str().unwrap();
        let output =
            gantry_suite::on_target(self.0.root().join("app")).arg(format!("{root}/app")).arg(root).output().unwrap();
        assert!(output.status.success(), "{}{context}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap().lines().map(|line| line.replace(root, "")).collect()
    }

    pub fn compare(&self, edited: &Checkout, clean: &Checkout, context: &str) {
        let (edited, clean) = (self.facts(edited, context), self.facts(clean, context));
        assert!(clean.iter().any(|fact| fact.starts_with("subprogram main.main ")));
        let (extra, missing) = (Vec::from_iter(edited.difference(&clean)), Vec::from_iter(clean.difference(&edited)));
        assert!(extra.is_empty() && missing.is_empty(), "extra: {extra:#?}\nmissing: {missing:#?}\n{context}");
    }
}

#[test]
fn an_update_erases_what_is_deleted_or_no_longer_reached() {
    let inspector = Inspector::build();
    let mut module = Module::default();
    let mut checkout = Checkout::new(module.files());
    checkout.build(&[]);
    for (package, setting, value, gone) in [
        (1, Setting::Reaches, 1, "00O"),
        (2, Setting::Secret, 1, "20F"),
        (2, Setting::Secret, 2, "21I"),
        (1, Setting::Reaches, 0, "01O"),
        (0, Setting::Embedded, 1, "00E"),
        (0, Setting::Secret, 1, "00."),
    ] {
        let gone = format!("{MARK}{gone}");
        assert!(marks(&checkout.read("app")).contains(&gone), "{gone}");
        module.settings[package][setting as usize] = value;
        checkout.update(module.files());
        let log = checkout.build(&[]);
        assert!(log.contains("update app") && !marks(&checkout.read("app")).contains(&gone), "{gone}:\n{log}");
        let clean = Checkout::new(module.files());
        clean.build(&[]);
        inspector.compare(&checkout, &clean, &log);
    }
}

#[test]
fn a_large_embedded_file_stays_until_it_changes() {
    let files = |word: &str, data: &str| {
        let embed = "import _ \"embed\"\n//go:embed data\nvar data string";
        let mut files = module(&format!("package main\n{embed}\nfunc main() {{ println(\"{word}\", data[:10]) }}\n"));
        files.insert("data".into(), format!("{MARK}{data}").repeat(200_000));
        files
    };
    let mut checkout = Checkout::new(files("one", "old"));
    checkout.build(&[]);
    checkout.update(files("two", "old"));
    assert!(checkout.build(&[]).contains("update app"));
    assert_eq!(checkout.run("app"), format!("two {MARK}old\n"));
    checkout.update(files("two", "new"));
    checkout.build(&[]);
    assert_eq!(marks(&checkout.read("app")), [format!("{MARK}new")].into());
}

#[test]
fn memory_is_profiled_only_while_the_profile_can_be_read() {
    let program = |body: &str| {
        module(&format!(
            "package main\nimport \"runtime\"\nfunc main() {{ {body}; println(runtime.MemProfileRate) }}\n"
        ))
    };
    let reads = "runtime.MemProfile(nil, true)";
    let mut checkout = Checkout::new(program(reads));
    for (body, rate) in [(reads, "524288"), ("", "0"), (reads, "524288")] {
        checkout.update(program(body));
        let log = checkout.build(&[]);
        assert_eq!(checkout.run("app").trim(), rate, "{log}");
    }
}

/// Adds a copy of `regexp/syntax` from the installed Go: code of real size, whose variables DWARF describes.
fn with_real_code(mut files: Files) -> Files {
    let goroot = String::from_utf8(Command::new("go").args(["env", "GOROOT"]).output().unwrap().stdout).unwrap();
    for entry in fs::read_dir(format!("{}/src/regexp/syntax", goroot.trim())).unwrap().map(Result::unwrap) {
        files.insert(format!("syntax/{}", entry.file_name().display()), fs::read_to_string(entry.path()).unwrap());
    }
    let uses = "func init() { re, _ := syntax.Parse(\"a\", 0); syntax.Compile(re.Simplify()) }";
    files.insert("real.go".into(), format!("package main\nimport \"example.com/m/syntax\"\n{uses}\n"));
    files
}

#[test]
fn reproducible_outputs_depend_only_on_the_source() {
    let mut module = Module::default();
    let mut checkout = Checkout::new(with_real_code(module.files()));
    let succeed = |command: &mut Command| {
        let output = command.output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    };
    for (package, setting) in
        [(0, Setting::PlainBody), (1, Setting::Secret), (0, Setting::CycleEdge), (2, Setting::Moved)]
    {
        checkout.build(&[]);
        module.settings[package][setting as usize] = 1;
        checkout.update(with_real_code(module.files()));
        checkout.build(&[]);
        succeed(checkout.gantry("install").env("GOBIN", checkout.root()));
        succeed(checkout.gantry("build").args(["-trimpath", "-o", "trimmed"]));
    }
    let cache = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    succeed(checkout.gantry("build").args(["-a", "-o", "app"]).env("GANTRY_CACHE", cache.path()));
    assert!(checkout.read("app") == checkout.read("m"));
    let elsewhere = Checkout::new(with_real_code(module.files()));
    succeed(elsewhere.gantry("build").args(["-trimpath", "-o", "app"]).env("GANTRY_CACHE", cache.path()));
    assert!(elsewhere.read("app") == checkout.read("trimmed"));
}

/// With an argument, it prints its word again when its input ends.
fn saying(word: &str) -> Files {
    let wait = "if len(os.Args) > 1 { os.Stdin.Read(make([]byte, 1)); say() }";
    let main =
        format!("package main\nimport \"os\"\nfunc say() {{ println(\"{word}\") }}\nfunc main() {{ say(); {wait} }}\n");
    module(&main)
}

/// Builds enough versions for every file that has been the output to come up for reuse.
fn build_later_versions(checkout: &mut Checkout) {
    for _ in 0..3 {
        let word = fastrand::u64(..).to_string();
        checkout.update(saying(&word));
        checkout.build(&[]);
        assert_eq!(checkout.run("app").trim(), word);
    }
}

#[test]
fn whoever_holds_an_executable_keeps_it_whole() {
    let mut checkout = Checkout::new(saying("one"));
    let app = checkout.root().join("app");
    build_later_versions(&mut checkout);

    let word = checkout.run("app");
    let mut running = Command::new(&app).arg("wait").stdin(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(running.stderr.take().unwrap()).lines();
    assert_eq!(lines.next().unwrap().unwrap(), word.trim());
    build_later_versions(&mut checkout);
    assert!(running.wait().unwrap().success());
    assert_eq!(lines.next().unwrap().unwrap(), word.trim());

    let (before, mut reader) = (checkout.read("app"), File::open(&app).unwrap());
    build_later_versions(&mut checkout);
    let mut after = Vec::new();
    reader.read_to_end(&mut after).unwrap();
    assert!(after == before);

    // SAFETY: that nothing writes to the file is what this tests.
    let mapped = unsafe { memmap2::Mmap::map(&File::open(&app).unwrap()) }.unwrap();
    let before = checkout.read("app");
    build_later_versions(&mut checkout);
    assert!(mapped[..] == before);

    let before = checkout.read("app");
    fs::hard_link(&app, checkout.root().join("kept")).unwrap();
    build_later_versions(&mut checkout);
    assert!(checkout.read("kept") == before);
}

#[test]
fn the_path_always_names_a_whole_executable() {
    let mut checkout = Checkout::new(saying("one"));
    checkout.build(&[]);
    let app = checkout.root().join("app");
    std::thread::scope(|scope| {
        let builder = scope.spawn(|| {
            for _ in 0..4 {
                build_later_versions(&mut checkout);
                checkout.build(&["-ldflags=-w"]);
            }
        });
        while !builder.is_finished() {
            assert!(Command::new(&app).output().unwrap().status.success());
        }
    });
}

#[test]
fn a_build_with_nothing_to_do_renews_the_time() {
    let checkout = Checkout::new(saying("one"));
    let app = checkout.root().join("app");
    let modified = || app.metadata().unwrap().modified().unwrap();
    for flags in [&[][..], &["-trimpath"]] {
        checkout.build(flags);
        let inode = app.metadata().unwrap().ino();
        for _ in 0..2 {
            let before = modified();
            std::thread::sleep(Duration::from_millis(20));
            assert!(checkout.build(flags).starts_with("keep app"));
            assert!(modified() > before && app.metadata().unwrap().ino() == inode);
        }
    }
}

#[test]
fn a_failed_link_leaves_the_executable() {
    let mut checkout = Checkout::new(saying("one"));
    checkout.build(&[]);
    let before = fs::read(checkout.root().join("app")).unwrap();
    let mut files = saying("two");
    files.insert("absent.go".into(), "package main\nfunc absent()\nfunc init() { absent() }\n".into());
    files.insert("empty.s".into(), String::new());
    checkout.update(files);
    let log = String::from_utf8(checkout.try_build(&[]).stderr).unwrap();
    assert!(log.contains("main.absent not defined"), "{log}");
    assert!(fs::read(checkout.root().join("app")).unwrap() == before);
}
