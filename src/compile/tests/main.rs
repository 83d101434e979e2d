//! Compiles single files that import nothing.

mod contract;
mod stages;

use gantry_base::{Map, Symbol};
use gantry_compile::{Artifact, DebugLevel, Failure, Goal, Input, Source, Sources};
use gantry_contract::{Release, Target};
use gantry_lir::{Backend, Code, Fault, Module};

struct Verifier;

impl Backend for Verifier {
    fn generate(&self, module: Module) -> Result<Code, Fault> {
        module.functions.iter().try_for_each(|function| gantry_lir::verify(function, Target::default().machine()))?;
        Ok(Code::default())
    }

    fn print(&self, module: &Module) -> Result<String, Fault> {
        Ok(module.to_string())
    }
}

/// Any package but `main` counts as standard.
fn compile(path: &str, text: &str, goal: Goal) -> Result<Artifact, Vec<String>> {
    let source = Source { name: Symbol::new("a.go"), bytes: text.as_bytes().to_vec().into() };
    let outcome = gantry_compile::compile(Input {
        path: path.into(),
        target: Target::default(),
        experiments: Default::default(),
        release: Release::NEWEST,
        standard: path != "main",
        language: Release::NEWEST.minor(),
        sources: Sources { go: vec![source], ..Sources::default() },
        header: &|_| None,
        imports: Map::default(),
        goal,
        inline: true,
        debug: DebugLevel::Lines,
        instrumentation: Default::default(),
        explains: false,
        vet: None,
        meta: true,
        editable: false,
        previous: None,
        announce: &|_| {},
    });
    outcome.map_err(|failure| match failure {
        Failure::Errors(errors) => errors.iter().map(ToString::to_string).collect(),
        Failure::NeedsGc(_) | Failure::LostImport => unreachable!(),
    })
}
