//! Incremental builds: they behave as clean ones do, they do little, and they leave other files alone.

mod bodies;
mod links;
mod model;
mod outputs;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;
use std::process::{Command, Output};

use model::{Module, PACKAGES, SETTINGS, Setting};
use tempfile::TempDir;

type Files = BTreeMap<String, String>;

struct Checkout {
    directory: TempDir,
    files: Files,
}

impl Checkout {
    fn new(files: Files) -> Checkout {
        let directory = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        let mut checkout = Checkout { directory, files: Files::new() };
        checkout.update(files);
        checkout
    }

    fn root(&self) -> &Path {
        self.directory.path()
    }

    /// An edited file keeps its time of modification, and often its size.
    fn update(&mut self, files: Files) {
        for gone in self.files.keys().filter(|name| !files.contains_key(*name)) {
            fs::remove_file(self.root().join(gone)).unwrap();
        }
        for (name, text) in files.iter().filter(|&(name, text)| self.files.get(name) != Some(text)) {
            let path = self.root().join(name);
            let modified = path.metadata().and_then(|file| file.modified());
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(&path, text).unwrap();
            if let Ok(time) = modified {
                fs::File::open(&path).unwrap().set_modified(time).unwrap();
            }
        }
        self.files = files;
    }

    fn gantry(&self, verb: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_gantry"));
        command.args([verb, "-buildvcs=false", "-explain"]).current_dir(self.root());
        command.env("GANTRY_CACHE", Path::new(env!("CARGO_TARGET_TMPDIR")).join("rebuilds-cache"));
        command
    }

    fn try_build(&self, flags: &[&str]) -> Output {
        self.gantry("build").args(["-o", "app"]).args(flags).output().unwrap()
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.root().join(name)).unwrap()
    }

    /// Returns what `-explain` says.
    fn build(&self, flags: &[&str]) -> String {
        let output = self.try_build(flags);
        let log = String::from_utf8(output.stderr).unwrap();
        assert!(output.status.success(), "{log}");
        log
    }

    fn run(&self, name: &str) -> String {
        let output = gantry_suite::on_target(self.root().join(name)).output().unwrap();
        let log = String::from_utf8(output.stderr).unwrap();
        assert!(output.status.success(), "{log}");
        log
    }
}

fn setting(name: &str) -> Option<u64> {
    std::env::var(name).ok().map(|text| text.parse().unwrap())
}

/// `GANTRY_SEED` and `GANTRY_EDITS` choose another run.
#[test]
fn random_edits_behave_as_clean_builds() {
    let mut random = fastrand::Rng::with_seed(setting("GANTRY_SEED").unwrap_or(1));
    let mut history = vec![Module::default()];
    let mut checkout = Checkout::new(history[0].files());
    let mut tags = "-tags=";
    let inspector = outputs::Inspector::build();
    for step in 0..setting("GANTRY_EDITS").unwrap_or(200) {
        let mut module = history[history.len() - 1].clone();
        let mut edits = Vec::new();
        match random.u8(..20) {
            0 => module = history[random.usize(..history.len())].clone(),
            1 => tags = if tags == "-tags=" { "-tags=fast" } else { "-tags=" },
            2 => {
                let mut broken = checkout.files.clone();
                broken.insert(format!("p{}/broken.go", random.usize(..PACKAGES)), "package\n".into());
                checkout.update(broken);
                assert!(!checkout.try_build(&[tags]).status.success());
            }
            kind => {
                for _ in 0..if kind < 6 { 3 } else { 1 } {
                    let (package, setting) = (random.usize(..PACKAGES), SETTINGS[random.usize(..SETTINGS.len())]);
                    let value = &mut module.settings[package][setting as usize];
                    *value = (*value + random.usize(1..4)) % 4;
                    edits.push((package, setting, *value));
                }
            }
        }
        checkout.update(module.files());
        let log = checkout.build(&[tags]);
        // In a new directory nothing of the module is cached, and there is no earlier image.
        let clean = Checkout::new(module.files());
        clean.build(&[tags]);
        let context = format!("step {step}, after {edits:?}:\n{log}");
        assert_eq!(checkout.run("app"), clean.run("app"), "{context}");
        assert_eq!(outputs::marks(&checkout.read("app")), outputs::marks(&clean.read("app")), "{context}");
        // What goes wrong in the tables lasts until the next full link, and reading them is slow.
        if step % 8 == 7 {
            inspector.compare(&checkout, &clean, &context);
        }
        history.push(module);
    }
}

#[test]
fn an_edit_rebuilds_only_what_sees_it() {
    let mut module = Module::default();
    let mut checkout = Checkout::new(module.files());
    checkout.build(&[]);
    assert!(checkout.build(&[]).starts_with("keep app"));
    for (setting, compiled, rebuilt, may_generate) in [
        (Setting::NewFunction, &["p0"][..], &["p0.Added0"][..], false),
        (Setting::PlainBody, &["p0"], &["p0.Plain", "p0.Report", "p0.plain"], true),
        (Setting::Embedded, &["p0"], &[], false),
        (Setting::LinesAtTop, &["p0"], &[], false),
        (Setting::LinesInMiddle, &["p0"], &[], false),
        (Setting::CycleLeak, &["p0"], &["p0.bounce", "p0.pang", "p0.ping", "p0.pong"], true),
        (Setting::Recovers, &["p0", "p1"], &["p0.Deferred", "p1.Report"], true),
    ] {
        module.settings[0][setting as usize] = 1;
        checkout.update(module.files());
        let log = checkout.build(&[]);
        let names = log.lines().filter_map(|line| line.strip_prefix("compile example.com/m/")?.split(':').next());
        assert_eq!(names.collect::<Vec<_>>(), compiled, "{setting:?}:\n{log}");
        let names = log.lines().filter_map(|line| line.strip_prefix("rebuild example.com/m/")?.split(':').next());
        assert_eq!(Vec::from_iter(names.collect::<BTreeSet<_>>()), rebuilt, "{setting:?}:\n{log}");
        let generates = log.lines().any(|line| line.starts_with("generate ") && !line.starts_with("generate 0 "));
        assert!(may_generate || !generates, "{setting:?}:\n{log}");
        assert!(log.contains("update app"), "{setting:?}:\n{log}");
    }
}

#[test]
fn an_edit_of_a_type_keeps_the_code_that_only_leads_to_it() {
    let mut module = Module::default();
    let mut checkout = Checkout::new(module.files());
    checkout.build(&[]);
    for (setting, value, kept, rebuilt) in [
        (Setting::LeafMethod, 3, &["p0.promotedCount", "p0.doubled", "p0.NewHub", "p1.belowLast"][..], "p0.knownExtra"),
        (Setting::LeafMethod, 1, &["p0.isEmpty", "p0.boxedLabel", "p0.describedFromAfar"], "p1.belowLabel"),
        (Setting::LeafFields, 1, &["p0.isEmpty", "p0.boxedLabel", "p0.describedFromAfar"], "p1.belowLast"),
        (Setting::LeafMethod, 2, &["p0.inlinedLast", "p1.belowAfar"], "p1.belowHasExtra"),
        (Setting::TipWeight, 1, &["p0.isEmpty"], "p0.doubled"),
    ] {
        module.settings[0][setting as usize] = value;
        checkout.update(module.files());
        let log = checkout.build(&[]);
        let is_rebuilt = |name: &&str| log.contains(&format!("rebuild example.com/m/{name}:"));
        assert!(is_rebuilt(&rebuilt) && !kept.iter().any(is_rebuilt), "{setting:?} {value}:\n{log}");
        let clean = Checkout::new(module.files());
        clean.build(&[]);
        assert_eq!(checkout.run("app"), clean.run("app"), "{setting:?} {value}");
    }
}

#[test]
fn errors_are_found_in_bodies_that_did_not_change() {
    let files = |imports: &str, limit: &str, used: &str| -> Files {
        let uses = "var x = get()\nfunc get() int { return pick() }\nfunc main() { var b byte = limit; println(b, x, len(os.Args)) }";
        let main = format!(
            "package main\nimport ({imports})\n{uses}\nconst limit = {limit}\nfunc pick() int {{ return {used} }}\n"
        );
        [("go.mod".into(), "module m\n\ngo 1.26\n".into()), ("main.go".into(), main)].into()
    };
    let good = files(r#""os"; "unsafe""#, "1", "int(unsafe.Sizeof(0))");
    let mut checkout = Checkout::new(good.clone());
    checkout.build(&[]);
    for (bad, error) in [
        (files(r#""os"; "unsafe""#, "256", "int(unsafe.Sizeof(0))"), "overflows"),
        (files(r#""os"; "unsafe""#, "1", "0"), "\"unsafe\" imported and not used"),
        (files(r#""unsafe""#, "1", "int(unsafe.Sizeof(0))"), "undefined: os"),
        (files(r#"os "errors"; "unsafe""#, "1", "int(unsafe.Sizeof(0))"), "undefined: os.Args"),
        (files(r#""os""#, "1", "x"), "initialization cycle"),
    ] {
        checkout.update(bad);
        let log = String::from_utf8(checkout.try_build(&[]).stderr).unwrap();
        assert!(log.contains(error), "no {error:?} in:\n{log}");
    }
}

#[test]
fn a_lost_import_is_compiled_again() {
    let mut module = Module::default();
    let mut checkout = Checkout::new(module.files());
    let log = checkout.build(&["-x"]);
    let entry = log.lines().find_map(|line| line.strip_prefix("compile example.com/m/p0 -o ")?.split(' ').next());
    fs::remove_file(entry.unwrap()).unwrap();
    module.settings[1][Setting::Fields as usize] = 1;
    checkout.update(module.files());
    let log = checkout.build(&[]);
    assert!(log.contains("compile example.com/m/p0: it is no longer in the cache"), "{log}");
    let clean = Checkout::new(module.files());
    clean.build(&[]);
    assert_eq!(checkout.run("app"), clean.run("app"));
}

#[test]
fn what_else_the_cache_holds_does_not_change_the_executable() {
    let cache = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let program = |body: &str| -> Files {
        [
            ("go.mod".into(), "module m\n\ngo 1.26\n".into()),
            ("main.go".into(), format!("package main\nfunc main() {{ {body} }}\n")),
        ]
        .into()
    };
    let build = |body: &str, cache: &Path| {
        let checkout = Checkout::new(program(body));
        let mut command = Command::new(env!("CARGO_BIN_EXE_gantry"));
        command.args(["build", "-trimpath", "-buildvcs=false", "-o", "app"]).current_dir(checkout.root());
        assert!(command.env("GANTRY_CACHE", cache).status().unwrap().success());
        fs::read(checkout.root().join("app")).unwrap()
    };
    // The second program reaches more of the runtime, so in one cache its code is generated in two goes.
    let (first, second) = (cache.path().join("first"), cache.path().join("second"));
    let wider = "c := make(chan complex128, 1); select { case c <- 1: case x := <-c: println(x) }";
    build("", &first);
    assert!(build(wider, &first) == build(wider, &second));
}

fn assert_edit_shows(files: &[(&str, &str)], (old, new): (&str, &str), want: &str) {
    let files = |edited: bool| -> Files {
        let text = |text: &str| if edited { text.replace(old, new) } else { text.into() };
        let module = ("go.mod".into(), "module m\n\ngo 1.26\n".into());
        files.iter().map(|(name, contents)| (name.to_string(), text(contents))).chain([module]).collect()
    };
    let mut checkout = Checkout::new(files(false));
    checkout.build(&[]);
    checkout.update(files(true));
    checkout.build(&[]);
    assert_eq!(checkout.run("app"), want);
}

#[test]
fn the_table_of_an_inlined_instance_follows_its_declaration() {
    let main = "package main
func first[T any]() int { return len(`first`) }
func table[T any](i int) any { return [...]any{first[T], 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16}[i] }
func entry(i int) any { return table[int](i) }
var index int
func main() { println(entry(index).(func() int)()) }
";
    assert_edit_shows(&[("main.go", main)], ("first", "renamed"), "7\n");
}

#[test]
fn a_header_counts_however_its_include_is_spelled() {
    let assembly = "/* the value */ #include \"value.h\"\nTEXT ·value(SB), 4, $0-8\n\tMOVQ $VALUE, ret+0(FP)\n\tRET\n";
    let main = "package main\nfunc value() int\nfunc main() { println(value()) }\n";
    let files = [("main.go", main), ("value.s", assembly), ("value.h", "#define VALUE 41\n")];
    assert_edit_shows(&files, ("41", "42"), "42\n");
}
