//! Version selection on random module graphs and workspaces, with `go list` as the oracle.
//!
//! `GANTRY_SEEDS=FIRST..END` tries other graphs than the usual ones.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::sync::Arc;

use fastrand::Rng;
use gantry_header::Tags;
use gantry_load::{Context, Loader, Tree, Trees};
use gantry_modules::{GoEnv, Modules, Options};
use gantry_stdmod::{FileSystem, Std};

use crate::sandbox::Sandbox;

const MODULES: usize = 6;
const VERSIONS: usize = 3;

/// A `go.mod` and a package. The package imports only later modules than its own, which rules out cycles.
fn write_module(
    random: &mut Rng,
    sandbox: &Sandbox,
    directory: &str,
    path: &str,
    go: &str,
    first_import: usize,
) -> String {
    let (mut go_mod, mut source) = (format!("module {path}\ngo {go}\n"), "package p\n".to_string());
    for other in 0..MODULES {
        let is_required = random.u8(..10) < if other < first_import { 1 } else { 4 };
        if is_required {
            writeln!(go_mod, "require x.test/m{other} v1.{}.0", random.usize(..VERSIONS)).unwrap();
        }
        if other >= first_import && random.u8(..40) < if is_required { 30 } else { 1 } {
            writeln!(source, "import _ \"x.test/m{other}\"").unwrap();
        }
    }
    sandbox.write(&format!("{directory}/go.mod"), &go_mod);
    sandbox.write(&format!("{directory}/p.go"), &source);
    go_mod
}

/// Writes the main module `one`, perhaps a workspace around it, and every version of every dependency as a directory.
fn generate(seed: u64, sandbox: &Sandbox) {
    let (random, mut replacements) = (&mut Rng::with_seed(seed), String::new());
    for module in 0..MODULES {
        for version in 0..VERSIONS {
            let (directory, path) = (format!("m{module}_{version}"), format!("x.test/m{module}"));
            let go = ["1.16", "1.17", "1.17", "1.20", "1.20", "1.20", "1.20", "1.21"][random.usize(..8)];
            write_module(random, sandbox, &directory, &path, go, module + 1);
            writeln!(replacements, "replace {path} v1.{version}.0 => ../{directory}").unwrap();
        }
    }
    let is_workspace = random.u8(..3) > 0;
    for name in ["one", "two"] {
        let go = ["1.16", "1.20", "1.21", "1.22", "1.22"][random.usize(..5)];
        let mut go_mod = write_module(random, sandbox, name, name, go, 0) + &replacements;
        if random.u8(..4) == 0 {
            writeln!(go_mod, "exclude x.test/m{} v1.{}.0", random.usize(..MODULES), random.usize(..VERSIONS)).unwrap();
        }
        sandbox.write(&format!("{name}/go.mod"), &go_mod);
    }
    // Few random requirements are consistent, and what `go` makes of them is the more telling case.
    if !is_workspace && random.u8(..4) > 0 {
        sandbox.run("cd one && go mod tidy -e");
    }
    if is_workspace {
        // A dependency may be a member too, and is then required at versions that are not itself.
        let member =
            if random.u8(..4) == 0 { format!("use ./m{}_0\n", random.usize(..MODULES)) } else { String::new() };
        sandbox.write("go.work", &format!("go 1.22\nuse ./one\nuse ./two\n{member}"));
    }
    if random.u8(..6) == 0 {
        sandbox.run(if is_workspace { "go work vendor" } else { "cd one && go mod vendor" });
    }
}

/// Each package with its version, or `None` if the build is refused.
type Outcome = Option<BTreeSet<String>>;

fn of_go(sandbox: &Sandbox) -> Outcome {
    let output = sandbox.run("cd one && go list -deps -f '={{.ImportPath}} {{with .Module}}{{.Version}}{{end}}'");
    let packages = output.lines().filter_map(|line| line.strip_prefix('=')).map(String::from);
    (!output.contains("[exit ")).then(|| packages.collect())
}

fn of_gantry(sandbox: &Sandbox) -> Outcome {
    let files = Arc::new(FileSystem { std: Std::embedded(), overlay: Default::default() });
    let directory = sandbox.root.join("one");
    let modules = Modules::find(&files, &GoEnv::default(), &directory, &Options::default()).ok()?;
    let trees = Trees { source: Vec::new(), alt: Tree { root: sandbox.root.join("none"), embedded: None } };
    let mut loader = Loader::new(
        Context {
            files,
            target: Default::default(),
            release: Std::embedded().release,
            tags: Tags { release: Std::embedded().release, ..Tags::default() },
            cgo: false,
            programs_have_c: false,
            trees,
            working_directory: directory,
        },
        modules,
    );
    let roots = [loader.load(&[]).ok()?[0].id];
    let graph = &loader.graph;
    let describe = |id| format!("{} {}", graph[id].path, graph[id].module.as_ref().unwrap().version);
    let is_loaded = loader.modules.halt().is_ok() && graph.errors(&roots).is_empty();
    is_loaded.then(|| graph.closure(&roots, false).into_iter().map(describe).collect())
}

#[test]
fn random_graphs_get_the_versions_that_go_selects() {
    let seeds = std::env::var("GANTRY_SEEDS").unwrap_or("0..100".to_string());
    let (first, end) = seeds.split_once("..").unwrap();
    let seeds: Vec<u64> = (first.parse().unwrap()..end.parse().unwrap()).collect();
    let built = gantry_base::parallel_map(&seeds, |&seed| {
        let sandbox = Sandbox::new();
        generate(seed, &sandbox);
        let (expected, actual) = (of_go(&sandbox), of_gantry(&sandbox));
        let files = || sandbox.run("cd one; go list -deps; cd ..; grep -r -v ^replace go.work one two m?_?");
        assert_eq!(actual, expected, "seed {seed}\n{}", files());
        expected.is_some_and(|packages| packages.len() > 1)
    });
    let count = built.iter().filter(|&&built| built).count();
    println!("{count} of {} graphs build with a dependency", seeds.len());
    assert!(count * 3 >= seeds.len(), "too few graphs build to say much");
}
