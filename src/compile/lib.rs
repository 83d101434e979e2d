//! Takes one package from source to its artifact.

mod assembly;
mod front;
mod generate;
mod import;
mod input;

use gantry_base::Diagnostic;
use gantry_lir::Code;
use generate::Generated;
pub use import::Import;
pub use input::*;

/// A compiled package. The cache stores each part as it is.
#[derive(Default)]
pub struct Artifact {
    /// Export data.
    pub declarations: Vec<u8>,
    /// Escape facts and inlinable bodies.
    pub summaries: Vec<u8>,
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
    let (patched, errors) = front::parse(&input.sources)?;
    let checked = front::check(&input, &patched, errors)?;
    let declarations = gantry_types::export_package(checked.declarations.package);
    let mut assembly = assembly::assemble(&input, &checked.declarations, &patched.assembly)?;
    let (Goal::Code(backend) | Goal::Listing(backend, _)) = input.goal else {
        return Ok(Artifact { declarations, ..Artifact::default() });
    };

    let Generated { module, summaries, listing } = generate::generate(&input, &checked, &patched)?;
    let listing = match input.goal {
        Goal::Listing(_, Stage::Lir) => module.to_string(),
        Goal::Listing(_, Stage::Backend) => backend.print(&module).unwrap_or_else(|fault| panic!("{fault}")),
        _ => listing,
    };
    let Code { mut atoms, bitcode } = backend.generate(module).unwrap_or_else(|fault| panic!("{fault}"));
    atoms.append(&mut assembly);
    Ok(Artifact { declarations, summaries, object: gantry_object::pack(&atoms), bitcode, meta: Vec::new(), listing })
}
