//! Takes one package from source to its artifact.

mod amend;
mod anchors;
mod assembly;
mod calls;
mod contract;
mod decisions;
mod digests;
mod earlier;
mod facts;
mod front;
mod gc_only;
mod generate;
mod import;
mod input;
mod keys;
mod known_files;
mod listing;
mod optimize;
mod records;
mod report;
mod reuse;
mod summaries;
mod triage;

use anchors::Anchors;
use digests::Digests;
use earlier::Earlier;
pub use facts::{Fact, Facts, Uses, read_uses};
use gantry_base::parallel::both;
use gantry_base::{Diagnostic, Digest, blame, limit};
use gantry_check::CheckedPackage;
use gantry_lir::{Code, Slice};
use gantry_object::NameKey;
use gantry_syntax::ast::File;
use gantry_types::Info;
pub use gantry_vet::Surroundings as VetSurroundings;
use generate::Generated;
pub use import::Import;
use import::Imports;
pub use input::*;
use known_files::KnownFiles;
pub use listing::{Listing, Pass, Stage};
use optimize::Optimized;
pub use report::{Cause, Phases, Rebuilt, Remarks};
use reuse::Reuse;
use summaries::Summaries;

const FUNCTIONS_WORTH_A_THREAD: usize = 200;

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
    /// Is there for an [amendment](amend), which has only its object, facts and uses: the atoms of the previous artifact
    /// that no longer count.
    pub replaces: Option<Vec<NameKey>>,
    /// What the release backend leaves for its link. Empty in debug builds.
    pub bitcode: Vec<u8>,
    /// What the planner needs. Empty in debug builds.
    pub meta: Vec<u8>,
    /// The bitcode and the Meta of each further slice of a large package.
    pub slices: Vec<[Vec<u8>; 2]>,
    /// What the next compilation needs to keep functions. Empty unless the package is editable.
    pub records: Vec<u8>,
    /// What it needs to pass over the bodies in unchanged files. Empty likewise.
    pub files: Vec<u8>,
    pub remarks: Remarks,
    /// Of the bases of its own anchors.
    pub lines: Digest,
    pub listing: Vec<u8>,
    /// Is there if a previous artifact was used.
    pub rebuilt: Option<Rebuilt>,
    pub phases: Phases,
}

pub enum Failure {
    /// Sorted by position.
    Errors(Vec<Diagnostic>),
    /// Only gc can compile the package rightly. This continues the sentence "package `path`...".
    NeedsGc(String),
    /// The `open` of some [`Import`] gave nothing. The package may be tried again.
    LostImport,
}

impl From<Vec<Diagnostic>> for Failure {
    fn from(errors: Vec<Diagnostic>) -> Failure {
        Failure::Errors(errors)
    }
}

pub fn compile(input: Input<'_>) -> Result<Artifact, Failure> {
    let compile = || blame::within(input.path, Default::default(), || compile_or_exceed(&input));
    limit::catch_cause(compile).map_err(|import::Lost| Failure::LostImport)?
}

fn compile_or_exceed(input: &Input) -> Result<Artifact, Failure> {
    let imports = Imports::new(input.imports.values().copied());
    let mut anchors = Anchors::default();
    limit::catch(|| compile_within_limits(input, &imports, &mut anchors)).unwrap_or_else(|mut error| {
        error.position = anchors.resolve(error.position, &imports);
        if error.position.line == 0 {
            error.position.file = input.sources.go.first().map(|source| source.name).unwrap_or_default();
        }
        Err(vec![error].into())
    })
}

fn compile_within_limits(input: &Input, imports: &Imports, anchors: &mut Anchors) -> Result<Artifact, Failure> {
    let mut phases = Phases::start();
    let may_reuse = input.editable && patched_nothing(&input.sources);
    let earlier_files = input.previous.map_or(&[][..], |previous| previous.files);
    let known = if may_reuse { KnownFiles::new(&input.sources, earlier_files) } else { KnownFiles::default() };
    let (previous, needs_gc) = (input.previous.filter(|_| may_reuse), gc_only::in_sources(input));
    if let Some(artifact) =
        previous.filter(|_| needs_gc.is_none()).and_then(|it| amend::amend(input, imports, it, &known))
    {
        return Ok(artifact);
    }
    let (patched, errors) = front::parse(&input.sources, input.release, &known)?;
    if let Some(why) = gc_only::in_patches(input, &patched).or(needs_gc) {
        return Err(Failure::NeedsGc(why));
    }
    phases.end("parse");
    let (declarations, earlier) = both(
        previous.is_some_and(Previous::is_large),
        || front::check_declarations(input, &patched),
        || Earlier::read(previous?, input.path, imports),
    );
    let is_large = declarations.functions.len() >= FUNCTIONS_WORTH_A_THREAD;
    let is_sound = errors.is_empty() && declarations.errors.is_empty();
    let is_editable = may_reuse && is_sound;
    if is_editable {
        *anchors = Anchors::new(&declarations, &patched.files);
    }
    let digests = (is_sound && !input.standard).then(|| Digests::new(imports, anchors, declarations.package));
    let mut reuse = match &digests {
        Some(digests) if is_editable => Some(Reuse::new(input, &declarations, digests, earlier, &known.unchanged)),
        _ => None,
    };
    let checked = front::check_bodies(declarations, &patched.replacements, reuse.as_ref(), errors)?;
    let breaches = contract::breaches(input, &checked.package.declarations);
    if !breaches.is_empty() {
        return Err(breaches.into());
    }
    let was_informant = |func| reuse.as_ref().is_some_and(|reuse| reuse.was_informant(func));
    let notes = gantry_vet::note_wrappers(&checked.package, &checked.is_assumed, &was_informant, &patched.files, false);
    let has_new_notes = reuse.as_mut().is_some_and(|reuse| reuse.replace_notes(&notes));
    let package = checked.package.declarations.package;
    phases.end("check");
    let found = front::vet(input, &checked, &patched.files, has_new_notes);
    reuse.iter_mut().for_each(|reuse| reuse.note_findings(&found));
    let gantry_vet::Findings { diagnostics: findings, sought, .. } = found;
    phases.end("vet");
    let gantry_asm::Assembled { atoms: mut assembly, hazard } =
        assembly::assemble(input, &checked.package.declarations, &patched.assembly)?;
    if let Some(why) = gc_only::in_assembly(input, hazard) {
        return Err(Failure::NeedsGc(why));
    }
    phases.end("assemble");

    let announce = |summaries: Summaries| {
        let declarations = gantry_types::export_package(package);
        let (encoded, named) = summaries.encode();
        let facts = match &digests {
            Some(digests) => digests.table(&named, notes.digest),
            None => facts::whole(input, &declarations, &encoded),
        };
        (input.announce)(Interface { declarations: &declarations, summaries: &encoded, facts: &facts });
        Artifact { declarations, summaries: encoded, facts, ..Artifact::default() }
    };
    let (Goal::Code(backend) | Goal::Listing(backend, _)) = input.goal else {
        let uses = facts::uses(input, imports, &patched.files, &checked.package, std::iter::empty());
        return Ok(Artifact { uses, phases, ..announce(Summaries::default()) });
    };

    let package_clause =
        || patched.files.first().map(|file| file.source.position(file.package_pos)).unwrap_or_default();
    let (interface, optimized, generated) = limit::at(package_clause, || {
        let mut optimized =
            Optimized::new(input, &checked, &patched, (imports, anchors, digests.as_ref()), reuse.as_mut())?;
        let summaries =
            Summaries { built: optimized.summaries().collect(), kept: reuse.as_ref().and_then(Reuse::kept_summaries) };
        phases.end("build and optimise");
        let generate = || generate::generate(input, backend, &checked.package, &mut optimized, reuse.as_mut());
        let (generated, interface) = both(is_large, generate, || announce(summaries));
        Ok::<_, Vec<Diagnostic>>((interface, optimized, generated))
    })?;
    phases.end("lower");
    let Generated { code: Code { mut atoms, bitcode, slices }, mut meta, mut listing, words } = generated;
    let with_meta = |slice: Slice| Some([slice.bitcode, meta.as_mut()?.split_off(&slice.functions)]);
    let slices = slices.into_iter().filter_map(with_meta).collect();
    let meta = meta.map_or_else(Vec::new, |mut meta| {
        assembly.iter().for_each(|atom| meta.define_atom(atom));
        if !input.standard && is_unsafe(&input.sources, &patched.files, &checked.package) {
            meta.note_unsafe();
        }
        meta.encode()
    });
    atoms.append(&mut assembly);
    if input.goal.listing().is_some_and(|listing| listing.stage == Stage::Object) {
        atoms.retain(|atom| atom.name != gantry_contract::symbol::DEBUG_TYPES);
        listing = backend.write_object(input.path, &atoms).unwrap_or_else(|fault| panic!("{fault}"));
    }
    let describe = || {
        let Some(reuse) = &reuse else { return Default::default() };
        (reuse.encode(interface.summaries.len()), known.encode(&patched.files, &checked.package, anchors))
    };
    let pack = || match reuse.as_ref().and_then(Reuse::carried) {
        Some((earlier, carried)) => gantry_object::pack_with(&atoms, earlier, carried),
        None => gantry_object::pack(&atoms),
    };
    let (object, (records, files)) = both(is_large, pack, describe);
    let mut used = used_facts(&optimized, reuse.as_ref(), &object);
    for import in input.imports.values() {
        used.extend(sought.iter().map(|name| (import.path(), Fact::Declaration(name.as_str()))));
    }
    let uses = facts::uses(input, imports, &patched.files, &checked.package, used.into_iter());
    let lines = Facts(&interface.facts).lines();
    phases.end("pack");
    let rebuilt = reuse.as_mut().and_then(Reuse::take_report);
    let remarks = Remarks { findings, decisions: optimized.decisions(), words };
    // A rebuild has few packages, and ends sooner than their memory could be freed.
    if rebuilt.is_some() {
        std::mem::forget((reuse, optimized, atoms));
        std::mem::forget((digests, checked));
        std::mem::forget(patched);
    }
    Ok(Artifact {
        uses,
        object,
        bitcode,
        meta,
        slices,
        records,
        files,
        remarks,
        lines,
        listing,
        rebuilt,
        phases,
        ..interface
    })
}

/// `reflect` gives and takes unsafe pointers, so the import of `unsafe` does not tell.
fn is_unsafe(sources: &Sources, files: &[File], package: &CheckedPackage) -> bool {
    let of_bodies = package.bodies.iter().map(|body| &body.checked.info);
    !(sources.assembly.is_empty() && sources.objects.is_empty())
        || files.iter().any(|file| !file.linknames.is_empty())
        || of_bodies.chain(package.initializers.iter().map(|it| &*it.info)).any(Info::has_unsafe_pointer)
}

/// A patch changes declarations without changing their text.
fn patched_nothing(sources: &Sources) -> bool {
    sources.source_patches.is_empty() && sources.alt_patches.is_empty()
}

/// The facts that the code rests on, apart from those that the checker has seen.
fn used_facts(optimized: &Optimized, reuse: Option<&Reuse>, object: &[u8]) -> Vec<facts::Used> {
    let recorded = reuse.iter().flat_map(|reuse| reuse.sources()).flat_map(|sources| &sources.callees);
    let callees = optimized.consulted().iter().chain(recorded);
    let summaries = callees.map(|callee| (callee.package, Fact::Summary(callee.name.as_str())));
    let qualified = reuse.iter().flat_map(|reuse| &reuse.basis.qualified);
    let declarations = qualified.map(|it| (it.package, Fact::Declaration(it.name.as_str())));
    summaries.chain(declarations).chain(facts::lines_in(object)).collect()
}
