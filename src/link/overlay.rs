//! Brings the image of an earlier link up to date, so that it holds the same atoms as a full link would.
//!
//! What the base has of replaced objects is erased, and so is whatever else the program no longer reaches: the bytes,
//! and the entries in the pc table, the symbol table and DWARF. The overlay then follows the base in each region. It
//! holds all that the program reaches and the base lacks, and the base's references to that are redirected. Each
//! overlay takes the place of the last, and what is erased stays so.

use std::path::Path;

use gantry_base::{Digest, Map, Set};
use gantry_object::{Packed, pack};
use memmap2::Mmap;

use crate::base::Base;
use crate::below::Below;
use crate::elf::IMAGE_BASE;
use crate::image::{self, Image};
use crate::layout::{Layout, Section};
use crate::output::{Draft, Patches};
use crate::resolve::Symbols;
use crate::roots::{PlacedRoots, Roots};
use crate::spare::{self, Spare};
use crate::state::{History, Latest, State};
use crate::tables::{PcTable, Tables};
use crate::{Error, ObjectId, Outcome, Program, Reason, Relinked, atoms, debug, provided};

/// Each overlay repeats what the ones before it held. Once that adds up to the base's code this many times, it has cost
/// about as much as a new base.
const MOST_REPETITION: u64 = 2;

fn require(holds: bool, otherwise: Reason) -> Result<(), Reason> {
    if holds { Ok(()) } else { Err(otherwise) }
}

/// How the program's objects differ from those of the base.
struct Changes {
    /// For each object of the base, its index in the program, unless it is replaced.
    kept: Vec<Option<u32>>,
    /// The program's other objects.
    added: Vec<u32>,
}

impl Changes {
    fn between(base: &[ObjectId], replaced: &[bool], objects: &[ObjectId]) -> Result<Changes, Reason> {
        // Objects can be alike only if they are empty, or hold nothing but mergeable atoms.
        let indices: Map<Digest, u32> = objects.iter().map(|object| object.digest).zip(0..).collect();
        let mut kept = Vec::with_capacity(base.len());
        let mut added = indices.clone();
        for (object, &is_replaced) in base.iter().zip(replaced) {
            if !is_replaced && let Some(&index) = indices.get(&object.digest) {
                added.remove(&object.digest);
                kept.push(Some(index));
            } else {
                require(object.editable, Reason::DependencyChanged)?;
                kept.push(None);
            }
        }
        let mut added: Vec<u32> = added.into_values().collect();
        added.sort_unstable();
        Ok(Changes { kept, added })
    }

    fn replaced(&self) -> Vec<bool> {
        self.kept.iter().map(Option::is_none).collect()
    }
}

pub fn link(program: &Program, output: &Path, state: &State, latest: Latest) -> Result<Relinked, Reason> {
    let mut history = latest.history.ok_or(Reason::NoBase)?;
    let file = history.base.open(&state.base).map_err(|_| Reason::NoBase)?;
    // SAFETY: the file is replaced by renaming, and never changed in place.
    let bytes = unsafe { Mmap::map(&file) }?;
    let base = Base::read(&bytes).ok_or(Reason::NoBase)?;
    let earlier_host = history.image.host.map(|host| host.digest);
    require(earlier_host == program.form.host().map(|host| host.digest), Reason::HostChanged)?;
    require(base.inputs.fixed == program.fixed_digest(), Reason::StringsChanged)?;
    require(
        history.repeated <= MOST_REPETITION * history.image.sections[Section::Text as usize].base,
        Reason::TooMuchRepeated,
    )?;
    let objects = program.objects.list();
    let changes = Changes::between(&base.inputs.objects, &history.replaced, &objects)?;
    let replaced = changes.replaced();

    let below = Below::new(&base, &changes.kept, &history);
    let mut symbols = Symbols::new(program.objects, objects.len(), &changes.added, Some(below))?;
    let provided = pack(&provided::strings(program.strings, &mut |name| symbols.declaration(name))?);
    symbols.override_with(Packed::new(&provided).expect("what was just packed can be read"));
    let roots = Roots::mark(&mut symbols, program)?;
    let layout = Layout::after_base(&mut symbols, &history.image.sections)?;
    let below = symbols.below.as_ref().expect("an overlay has a base");

    let draft = spare::copy_of(output, latest.output, history.spare.as_ref(), &state.spare)?;
    let mut patches = Patches::default();
    erase(&draft, &mut history, below, &replaced, &mut patches)?;
    redirect(&draft, &symbols, below, &replaced, &mut patches)?;
    draft.patch(patches)?;
    let digest = program.digest(&objects);
    history.image.identify(&digest);
    if !program.strip_dwarf {
        let underlay = debug::Underlay { base: &base, replaced: &replaced, added: &changes.added };
        debug::write_overlay(&draft, &mut history.image, (&symbols, &layout), underlay, program.target)?;
    }
    write(&draft, &mut history.image, program, (&symbols, below), &layout, roots.placed(&symbols, program)?)?;
    let installed = draft.install(output)?;

    let stored = if history.spare.is_none() { latest.output.size } else { 0 };
    if let Some(output) = installed.stamp {
        let earlier: Set<Digest> = history.overlaid.into_iter().collect();
        let is_repeated =
            |owner: u32| objects.get(owner as usize).is_some_and(|object| earlier.contains(&object.digest));
        let history = History {
            replaced,
            erased: below.all_erased(),
            overlaid: changes.added.iter().map(|&object| objects[object as usize].digest).collect(),
            repeated: history.repeated + layout.code_size(&symbols, is_repeated),
            spare: Spare::keep(installed, latest.output, &state.spare),
            ..history
        };
        state.save(&Latest { output, program: digest, history: Some(history) });
    }
    Ok(Relinked { outcome: Outcome::Overlay(changes.added.len()), stored })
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
    replaced: &[bool],
    patches: &mut Patches,
) -> Result<(), Reason> {
    for (object, &is_replaced) in (0..).zip(replaced) {
        if !is_replaced {
            continue;
        }
        for fixup in below.base.fixups_into(object).iter().filter(|fixup| below.is_reached(fixup.user)) {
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
