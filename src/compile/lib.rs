//! Takes one package from source to its artifact.

mod assembly;
mod facts;
mod front;
mod generate;
mod import;
mod input;

pub use facts::{Fact, Facts, Uses, read_uses};
use gantry_base::{Diagnostic, limit};
use gantry_lir::Code;
use generate::Generated;
pub use import::Import;
use import::Imports;
pub use input::*;

/// A compiled package. The cache stores each part as it is.
#[derive(Default)]
pub struct Artifact {
    /// Export data.
    pub declarations: Vec<u8>,
    /// Escape facts and inlinable bodies.
    pub summaries: Vec<u8>,
    /// See [`Facts`].
    pub facts: Vec<u8>,
    /// The facts of other packages that this artifact depends on: see [`read_uses`].
    pub uses: Vec<u8>,
    /// Atoms, as `gantry_object` packs them.
    pub object: Vec<u8>,
    /// What the release backend leaves for its link. Empty in debug builds.
    pub bitcode: Vec<u8>,
    /// What the planner needs. Empty in debug builds.
    pub meta: Vec<u8>,
    pub listing: String,
}

/// The diagnostics are sorted by position.
pub fn compile(input: Input<'_>) -> Result<Artifact, Vec<Diagnostic>> {
    let file = input.sources.go.first().map(|source| source.name).unwrap_or_default();
    limit::catch(|| compile_within_limits(input)).unwrap_or_else(|mut error| {
        if error.position.line == 0 {
            error.position.file = file;
        }
        Err(vec![error])
    })
}

fn compile_within_limits(input: Input<'_>) -> Result<Artifact, Vec<Diagnostic>> {
    let (patched, errors) = front::parse(&input.sources)?;
    let checked = front::check(&input, &patched, errors)?;
    let declarations = gantry_types::export_package(checked.declarations.package);
    let mut assembly = assembly::assemble(&input, &checked.declarations, &patched.assembly)?;
    let imports = Imports::new(input.imports.values().copied());
    let interface = |summaries: &[_], consulted: &[_]| {
        let encoded = if summaries.is_empty() { Vec::new() } else { gantry_opt::encode_summaries(summaries) };
        let facts = match input.standard {
            true => facts::whole(&input, &declarations, &encoded),
            false => facts::table(&imports, checked.declarations.package, summaries),
        };
        let uses = facts::uses(&input, &imports, &patched.files, &checked, consulted);
        Artifact { declarations, summaries: encoded, facts, uses, ..Artifact::default() }
    };
    let (Goal::Code(backend) | Goal::Listing(backend, _)) = input.goal else {
        return Ok(interface(&[], &[]));
    };

    let package_clause =
        || patched.files.first().map(|file| file.source.position(file.package_pos)).unwrap_or_default();
    let Generated { module, meta, summaries, consulted, listing } =
        limit::at(package_clause, || generate::generate(&input, &imports, &checked, &patched))?;
    let listing = match input.goal {
        Goal::Listing(_, Stage::Lir) => module.to_string(),
        Goal::Listing(_, Stage::Backend) => backend.print(&module).unwrap_or_else(|fault| panic!("{fault}")),
        _ => listing,
    };
    let Code { mut atoms, bitcode } = backend.generate(module).unwrap_or_else(|fault| panic!("{fault}"));
    let meta = meta.map_or_else(Vec::new, |mut meta| {
        assembly.iter().for_each(|atom| meta.define_atom(atom));
        meta.encode()
    });
    atoms.append(&mut assembly);
    Ok(Artifact { object: gantry_object::pack(&atoms), bitcode, meta, listing, ..interface(&summaries, &consulted) })
}
