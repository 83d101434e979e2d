//! Compares what a stage makes of each `testdata/STAGE/NAME.go` with `NAME.want`. `GANTRY_BLESS=1` rewrites those.
//!
//! A listing shows the functions that the file names in lines of `// show NAME`.

use std::path::Path;

use gantry_compile::{Goal, Listing, Pass, Stage};
use gantry_contract::{Routine, Variable, symbol};
use gantry_object::Linkage;
use gantry_plan::{Kind, Meta, MetaBuilder, Program};

use crate::{Verifier, compile};

fn compare(directory: &str, output: impl Fn(&str) -> String) {
    let directory = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/testdata").join(directory);
    let paths = std::fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path());
    let sources: Vec<_> = paths.filter(|path| path.extension().is_some_and(|extension| extension == "go")).collect();
    assert!(!sources.is_empty());
    for source in sources {
        let got = output(&std::fs::read_to_string(&source).unwrap());
        let recorded = source.with_extension("want");
        if std::env::var_os("GANTRY_BLESS").is_some() {
            std::fs::write(&recorded, &got).unwrap();
        }
        assert!(got == std::fs::read_to_string(recorded).unwrap_or_default(), "{} now gives:\n{got}", source.display());
    }
}

fn listing(text: &str, stage: Stage) -> String {
    let show = |name: &str| {
        let goal = Goal::Listing(&Verifier, Listing { stage, function: Some(name.into()) });
        let listing = String::from_utf8(compile("main", text, goal).unwrap().listing).unwrap();
        assert!(!listing.is_empty(), "nothing is shown of {name}");
        listing
    };
    text.lines().filter_map(|line| line.strip_prefix("// show ")).map(show).collect()
}

#[test]
fn inlining() {
    compare("inline", |text| listing(text, Stage::After(Pass::Recover)));
}

#[test]
fn escape_analysis() {
    compare("escape", |text| listing(text, Stage::After(Pass::Escape)));
}

#[test]
fn lowering() {
    compare("lower", |text| listing(text, Stage::Lir));
}

#[test]
fn planning() {
    let mut runtime = MetaBuilder::default();
    let routines = Routine::ALL.iter().map(|routine| routine.symbol());
    for name in routines.chain(Variable::ALL.iter().map(|variable| variable.symbol())) {
        runtime.define(name, Linkage::Unique, Kind::Function, std::iter::empty());
    }
    let provided = &runtime.finish();
    compare("plan", |text| {
        let meta = compile("main", text, Goal::Code(&Verifier)).unwrap().meta;
        let packages = &[Meta::decode(&meta).unwrap()];
        let roots = &[symbol::MAIN.into(), symbol::init_task("main")];
        let program = Program { packages, provided, roots, keep_methods: false, profile: None };
        let plan = gantry_plan::plan(&program).unwrap().to_string();
        plan.lines()
            .filter(|line| line.contains("main.") || line.starts_with(' '))
            .map(|line| format!("{line}\n"))
            .collect()
    });
}
