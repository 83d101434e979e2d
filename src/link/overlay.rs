//! Brings the image of an earlier link up to date, so that it holds the same atoms as a full link would.
//!
//! What the base has of replaced objects, or has changed in [revised](revision) ones, is erased, and so is whatever else the program no longer reaches: the bytes,
//! and the entries in the pc table, the symbol table and DWARF. The overlay then follows the base in each region. It
//! holds all that the program reaches and the base lacks, and the base's references to that are redirected. Each
//! overlay takes the place of the last, and what is erased stays so.

use std::path::Path;

use gantry_base::{Digest, Map, Set};
use gantry_contract::symbol;
use gantry_object::{NameKey, Packed, pack};
use memmap2::Mmap;

use crate::base::Base;
use crate::below::Below;
use crate::elf::IMAGE_BASE;
use crate::image::{self, Image};
use crate::layout::{Layout, Section};
use crate::output::{Draft, Patches};
use crate::resolve::Symbols;
use crate::revision::Doubt;
use crate::roots::{PlacedRoots, Roots};
use crate::spare::{self, Spare};
use crate::state::{History, Latest, State};
use crate::tables::{PcTable, Tables};
use crate::{Change, Error, ObjectId, Outcome, Program, Reason, Relinked, atoms, debug, provided, revision};

/// Each overlay repeats what the ones before it held. Once that adds up to the base's code this many times, it has cost
/// about as much as a new base.
const MOST_REPETITION: u64 = 2;

fn require(holds: bool, otherwise: Reason) -> Result<(), Reason> {
    if holds { Ok(()) } else { Err(otherwise) }
}

/// How the program's objects differ from those of the base.
struct Changes {
    /// For each object of the base, its index in the program, unless it has changed or is gone.
    kept: Vec<Option<u32>>,
    /// As in [`Below`].
    is_bystander: Vec<bool>,
    /// The program's other objects.
    added: Vec<u32>,
}

impl Changes {
    fn between(
        base: &[ObjectId],
        replaced: &[bool],
        objects: &[ObjectId],
        bystanders: Option<&Set<Digest>>,
    ) -> Result<Changes, Reason> {
        // Objects can be alike only if they are empty, or hold nothing but mergeable atoms.
        let indices: Map<Digest, u32> = objects.iter().map(|object| object.digest).zip(0..).collect();
        let (mut kept, mut is_bystander) = (Vec::with_capacity(base.len()), Vec::new());
        let mut added = indices.clone();
        for (object, &is_replaced) in base.iter().zip(replaced) {
            let index = indices.get(&object.digest).filter(|_| !is_replaced);
            let stands_by = bystanders.map(|all| index.is_none() && all.contains(&object.digest));
            require(
                index.is_some() || stands_by == Some(true) || object.change != Change::Never,
                Reason::DependencyChanged,
            )?;
            if index.is_some() {
                added.remove(&object.digest);
            }
            kept.push(index.copied());
            is_bystander.extend(stands_by);
        }
        let mut added: Vec<u32> = added.into_values().collect();
        added.sort_unstable();
        Ok(Changes { kept, is_bystander, added })
    }

    /// The objects of the base that are gone, or have another version in the program.
    fn left(&self) -> Vec<bool> {
        let stands_by = |object: usize| self.is_bystander.get(object) == Some(&true);
        self.kept.iter().enumerate().map(|(object, index)| index.is_none() && !stands_by(object)).collect()
    }
}

/// A draft that holds the program.
pub struct Overlaid {
    pub draft: Draft,
    /// Without its spare.
    pub history: History,
    /// For each object that the base lacks, its index in the program and the bytes of code that were placed.
    pub added: Vec<(u32, u64)>,
}

pub fn link(program: &Program, output: &Path, state: &State, latest: Latest) -> Result<Relinked, Reason> {
    let mut history = latest.history.ok_or(Reason::NoBase)?;
    let file = history.base.open(&state.base).map_err(|_| Reason::NoBase)?;
    // SAFETY: the file is replaced by renaming, and never changed in place.
    let bytes = unsafe { Mmap::map(&file) }?;
    let base = Base::read(&bytes).ok_or(Reason::NoBase)?;
    let code_of_base = history.image.sections[Section::Text as usize].base;
    require(history.repeated <= MOST_REPETITION * code_of_base, Reason::TooMuchRepeated)?;
    let spare = history.spare.take();
    let copy = || spare::copy_of(output, latest.output, spare.as_ref(), &state.spare);
    let Overlaid { draft, history, added } = lay_over(program, &base, history, None, copy)?;
    let installed = draft.install(output)?;

    let stored = if spare.is_none() { latest.output.size } else { 0 };
    if let Some(output) = installed.stamp {
        let history = History { spare: Spare::keep(installed, latest.output, &state.spare), ..history };
        state.save(&Latest { output, program: program.digest(&program.objects.list()), history: Some(history) });
    }
    Ok(Relinked { outcome: Outcome::Overlay(added.into_iter().map(|(object, _)| object).collect()), stored })
}

/// `copy` gives the image that `history` describes. `bystanders` is given for a [shared base](crate::SharedBase).
pub fn lay_over(
    program: &Program,
    base: &Base,
    mut history: History,
    bystanders: Option<&Set<Digest>>,
    copy: impl FnOnce() -> std::io::Result<Draft>,
) -> Result<Overlaid, Reason> {
    let earlier_host = history.image.host.map(|host| host.digest);
    require(earlier_host == program.form.host().map(|host| host.digest), Reason::HostChanged)?;
    require(base.inputs.fixed == program.fixed_digest(), Reason::StringsChanged)?;
    let objects = program.objects.list();
    let changes = Changes::between(&base.inputs.objects, &history.replaced, &objects, bystanders)?;

    let mut below = Below::new(base, &changes.kept, &changes.is_bystander, &history);
    program.strings.iter().for_each(|(name, _)| below.replace(NameKey::of(&symbol::string_value(name))));
    let mut symbols = Symbols::new(program.objects, objects.len(), &changes.added, Some(below))?;
    let (mut replaced, mut whole) = (changes.left(), changes.added.clone());
    for (earlier, (object, types)) in base.inputs.objects.iter().zip(&base.inputs.types).enumerate() {
        let is_revision = |&index: &u32| {
            objects[index as usize].package == object.package && revision::types_digest(&symbols, index) == *types
        };
        if types.is_some()
            && replaced[earlier]
            && !history.replaced[earlier]
            && let Some(position) = whole.iter().position(is_revision)
        {
            let revision = whole.remove(position);
            let compared = history.overlaid.iter().filter(|_| history.revised[earlier]);
            let doubt = Doubt::about(&objects[revision as usize], object, compared);
            revision::keep_unchanged(&mut symbols, earlier as u32, revision, doubt);
            (replaced[earlier], history.revised[earlier]) = (false, true);
        }
    }
    let mut provided = provided::strings(program.strings, &mut |name| symbols.declaration(name))?;
    provided.extend(program.strings.iter().rev().map(|(name, value)| provided::string_value(name, value)));
    let provided = pack(&provided);
    symbols.override_with(Packed::new(&provided).expect("what was just packed can be read"));
    base.prefetch_references();
    let roots = Roots::mark(&mut symbols, program)?;
    let layout = Layout::after_base(&mut symbols, &history.image.sections)?;
    let below = symbols.below.as_ref().expect("an overlay has a base");
    require(!below.is_misled, Reason::SymbolIsGone)?;

    let draft = copy()?;
    let mut patches = Patches::default();
    erase(&draft, &mut history, below, &replaced, &mut patches)?;
    let has_changed = replaced.iter().zip(&history.revised).map(|(replaced, revised)| *replaced || *revised);
    redirect(&draft, &symbols, below, has_changed, &mut patches)?;
    set_strings(program, &symbols, below, &mut patches);
    draft.patch(patches)?;
    history.image.identify(&program.digest(&objects));
    if !program.strip_dwarf {
        let underlay = debug::Underlay { base, replaced: &replaced, added: &whole };
        debug::write_overlay(&draft, &mut history.image, (&symbols, &layout), underlay, program.target)?;
    }
    write(&draft, &mut history.image, program, (&symbols, below), &layout, roots.placed(&symbols, program)?)?;

    let placed = |&object: &u32| (object, layout.code_size(&symbols, |owner| owner == object));
    let added: Vec<(u32, u64)> = changes.added.iter().map(placed).collect();
    let id = |&(object, _): &(u32, u64)| objects[object as usize];
    // What a revision places, a later one mostly places again.
    let is_repeated = |it: &&(u32, u64)| history.overlaid.contains(&id(it)) || !whole.contains(&it.0);
    history.repeated += added.iter().filter(is_repeated).map(|&(_, bytes)| bytes).sum::<u64>();
    let history = History { replaced, erased: below.all_erased(), overlaid: added.iter().map(id).collect(), ..history };
    Ok(Overlaid { draft, history, added })
}

/// Gives the string variables that stay in the base their values, which every overlay holds anew.
fn set_strings(program: &Program, symbols: &Symbols, below: &Below, patches: &mut Patches) {
    for (name, value) in program.strings {
        let variable = below.base.find(NameKey::of(name)).filter(|&node| below.is_reached(node));
        if let Some((node, bytes)) = variable.zip(symbols.address_of(NameKey::of(&symbol::string_value(name)))) {
            let header = [bytes, value.len() as u64].map(u64::to_le_bytes).concat();
            patches.put(u64::from(below.base.entries[node as usize].address) - IMAGE_BASE, header);
        }
    }
}

/// Removes from the base what this link is the first not to keep.
fn erase(
    draft: &Draft,
    history: &mut History,
    below: &Below,
    replaced: &[bool],
    patches: &mut Patches,
) -> Result<(), Error> {
    let erased = below.newly_erased();
    if erased.ranges().is_empty() && history.replaced == replaced {
        return Ok(());
    }
    let image = &mut history.image;
    let in_file = erased.ranges().iter().take_while(|range| range.start < image.range(Section::Bss).start);
    in_file.for_each(|range| patches.erase(range.start - IMAGE_BASE..range.end - IMAGE_BASE));
    debug::erase(image, below.base.described, [&history.replaced, replaced], &erased, patches);
    let text_start = image.range(Section::Text).start;
    image.tables.erase(draft, text_start, &erased, patches)?;
    image.symbols.as_mut().map_or(Ok(()), |table| table.erase(draft, &erased, patches))
}

/// Points what stays of the base to the atoms that have taken the place of replaced ones.
fn redirect(
    draft: &Draft,
    symbols: &Symbols,
    below: &Below,
    has_changed: impl Iterator<Item = bool>,
    patches: &mut Patches,
) -> Result<(), Reason> {
    for (object, _) in (0..).zip(has_changed).filter(|&(_, has_changed)| has_changed) {
        for fixup in
            below.base.fixups_into(object).iter().filter(|it| !below.is_reached(it.target) && below.is_reached(it.user))
        {
            let key = below.base.entries[fixup.target as usize].key;
            let in_host = symbols.in_host.get(&key).filter(|_| !fixup.is_weak());
            let target = in_host.copied().or_else(|| symbols.address_of(key));
            require(target.is_some() || fixup.is_weak(), Reason::SymbolIsGone)?;
            let value = target.map_or(0, |address| address.wrapping_add_signed(fixup.addend));
            let (kind, bytes) = (fixup.kind(), fixup.kind().bytes());
            let mut field = if kind.is_in_instruction() {
                draft.read(fixup.offset..fixup.offset + bytes as u64)?
            } else {
                vec![0; bytes]
            };
            if !kind.apply(&mut field, value, IMAGE_BASE + fixup.offset) {
                return Err(Error::TooLarge.into());
            }
            patches.put(fixup.offset, field);
        }
    }
    Ok(())
}

/// Writes the overlay, and the tables and headers for the whole image.
fn write<'a>(
    draft: &Draft,
    image: &mut Image,
    program: &Program<'a>,
    (symbols, below): (&Symbols<'a>, &Below<'a>),
    layout: &Layout,
    PlacedRoots { entries, init_tasks, variables }: PlacedRoots,
) -> Result<(), Error> {
    atoms::write(symbols, layout, &mut image.sections, draft, program.target.machine())?;
    let text_of_base = image.range(Section::Text).start..layout.range(Section::Text).start;
    let mut tables = Tables {
        functions: PcTable::after_base(text_of_base, &image.tables, draft)?,
        bounds: image::bounds(&image.sections),
        init_tasks,
        strings: program.strings,
        ..Tables::default()
    };
    for (_, class, address, detail) in below.base.listed().filter(|&(node, ..)| below.is_reached(node)) {
        tables.list(class, address, detail);
    }
    atoms::add_to_tables(symbols, layout, &mut tables)?;
    image.finish(
        draft,
        tables.encode(),
        variables,
        (&atoms::named(symbols, layout), &[]),
        (&entries, Vec::new()),
        (program.target, program.release),
    )
}
