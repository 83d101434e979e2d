//! Adds the objects that changed to the image of an earlier link.
//!
//! The overlay is a second module to the runtime, with its own segments and tables. It holds what is reached of every
//! object that is not in the base, and whatever else those need that the base left out. In the base, the references
//! to replaced objects are redirected, and their types and itabs unlisted. Each overlay takes the place of the last.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::Path;

use gantry_base::{Digest, Map, Set};
use gantry_object::{NameKey, Packed};
use memmap2::Mmap;

use crate::base::{self, Base, Fixup, Latest, Listed};
use crate::elf::IMAGE_BASE;
use crate::layout::{Layout, PAGE, Section};
use crate::output::{Stamp, Target};
use crate::resolve::{Below, Id, Symbols};
use crate::tables::module_data;
use crate::{Error, Outcome, Program, image, provided};

const MODULE_DATA: &str = "go:overlay.moduledata";
/// Each overlay repeats what the ones before it held. Once that adds up to the base's code this many times, it has cost
/// about as much as a new base.
const MOST_REPETITION: u64 = 2;
/// Fixups this close together share one read and one write.
const FIXUP_GAP: u32 = 4096;

/// Why it takes a full link, which also reports any error.
pub struct Refusal(pub &'static str);

impl From<Error> for Refusal {
    fn from(_: Error) -> Refusal {
        Refusal("the changed packages do not fit the earlier image")
    }
}

impl From<std::io::Error> for Refusal {
    fn from(_: std::io::Error) -> Refusal {
        Refusal("the earlier image could not be updated")
    }
}

fn require(holds: bool, otherwise: &'static str) -> Result<(), Refusal> {
    if holds { Ok(()) } else { Err(Refusal(otherwise)) }
}

pub fn link(program: &Program, output: &Path, state: &Path) -> Result<Outcome, Refusal> {
    const NO_STATE: Refusal = Refusal("nothing was linked to this output before");
    let state = File::options().read(true).write(true).open(state).map_err(|_| NO_STATE)?;
    state.lock()?;
    let stamp = Stamp::of_path(output).filter(|&stamp| base::is_intact(&state, stamp));
    require(stamp.is_some(), "the output was changed or removed")?;
    // SAFETY: only the holder of the lock writes to the file or shortens it, and does so after its last read.
    let bytes = unsafe { Mmap::map(&state) }?;
    let base = Base::read(&bytes).ok_or(NO_STATE)?;
    require(stamp == Some(base.latest.stamp), "the output was changed or removed")?;
    require(base.header.fixed == base::fixed_digest(program), "a string variable or the build information changed")?;
    let objects = program.objects.list();
    let program_digest = base::program_digest(program, &objects);
    if base.latest.program == program_digest {
        return Ok(Outcome::Unchanged);
    }
    require(
        base.latest.repeated <= MOST_REPETITION * base.header.text_size,
        "earlier edits have been carried along for too long",
    )?;

    let mut added: Map<Digest, u32> = objects.iter().map(|object| object.digest).zip(0..).collect();
    // Objects can be alike only if they are empty, or hold nothing but mergeable atoms.
    let indices = added.clone();
    let mut kept = Vec::with_capacity(base.replaced.len());
    for (object, &replaced) in base.header.objects.iter().zip(base.replaced) {
        let index = indices.get(&object.digest).copied().filter(|_| replaced == 0);
        require(index.is_some() || object.editable, "a package of the standard library or of a dependency changed")?;
        if index.is_some() {
            added.remove(&object.digest);
        }
        kept.push(index);
    }
    let mut added: Vec<u32> = added.into_values().collect();
    added.sort_unstable();

    let mut symbols = Symbols::new(program.objects, objects.len(), &added, Some(Below { base: &base, kept: &kept }))?;
    let provided = provided::object(&mut symbols, &[(MODULE_DATA, module_data::SIZE)], program.strings)?;
    symbols.override_with(Packed::new(&provided).expect("what was just packed can be read"));
    let module = symbols.keep(NameKey::of(MODULE_DATA))?.expect("the linker provides it");
    let init_tasks = symbols.keep_init_tasks(program.packages)?;
    let is_kept = |owner: u32| kept.get(owner as usize).is_none_or(Option::is_some);
    let mut fixups = Vec::new();
    for fixup in (0..kept.len() as u32).filter(|&object| !is_kept(object)).flat_map(|object| base.fixups_into(object)) {
        if is_kept(fixup.owner) {
            let key = base.entries[fixup.target as usize].key;
            let target = match kept.get(fixup.owner as usize) {
                Some(&Some(user)) => symbols.keep_for(user, key)?,
                _ => symbols.keep(key)?,
            };
            fixups.push((fixup, target.ok_or(Refusal("the earlier image needs a symbol that is gone"))?));
        }
    }
    symbols.mark()?;

    let start = base.header.end.next_multiple_of(PAGE);
    let layout = Layout::new(&mut symbols, start)?;
    let mut elf = base.header.elf.clone();
    elf.identify(&program_digest);
    // The image's zeroed sections take addresses but no room in the file, and its symbols the reverse.
    let bias = start.wrapping_sub(elf.symbols_end().next_multiple_of(PAGE));
    let mut tables = image::tables(&symbols, &layout);
    tables.init_tasks = init_tasks.iter().map(|&id| symbols.address(id)).collect();
    let address = layout.range(Section::NoptrBss).end.next_multiple_of(PAGE);
    let offset = layout.range(Section::Data).end.wrapping_sub(bias).next_multiple_of(PAGE);
    let built = tables.build(address);
    let length = built.bytes.len() as u64;
    elf.add_atoms(&symbols, &layout, bias);
    elf.add_tables(address..address + length, offset, 0, 0);
    require(elf.symbols_fit(), "the changed packages are large")?;

    let debug = base.header.debug.as_ref().map(|sections| (sections, crate::debug::Parts::new(&symbols, &layout)));
    require(
        debug.as_ref().is_none_or(|(sections, parts)| sections.has_room_for(parts)),
        "the changed packages are large",
    )?;

    let target = Target::open(output, base.latest.stamp)?;
    let file = target.file();
    crate::elf::disable(file)?;
    image::write_atoms(&symbols, &layout, file, bias)?;
    file.write_all_at(&built.bytes, offset)?;
    file.write_all_at(&built.module_data, symbols.address(module).wrapping_sub(bias))?;
    apply(file, &symbols, fixups)?;
    chain(file, &base, symbols.address(module), is_kept)?;
    if let Some((sections, parts)) = debug {
        sections.write_overlay(parts, file, &mut elf, is_kept)?;
    }
    elf.write(file, offset + length)?;
    let stamp = target.finish(output)?;

    let replaced: Vec<u8> = kept.iter().map(|index| index.is_none().into()).collect();
    let digest = |object: u32| objects.get(object as usize).map(|object| object.digest.0);
    let earlier: Set<[u8; 16]> = base.overlaid.iter().copied().collect();
    let is_repeated =
        |&&id: &&Id| digest(symbols.definitions[id as usize].owner).is_some_and(|at| earlier.contains(&at));
    let repeated = layout.atoms(Section::Text).iter().filter(is_repeated).map(|&id| symbols.atom(id).1.size);
    let latest = Latest { stamp, program: program_digest, repeated: base.latest.repeated + repeated.sum::<u64>() };
    let overlaid: Vec<_> = added.iter().filter_map(|&object| digest(object)).collect();
    base::update(&state, latest, &replaced, (bytes.len() - size_of_val(base.overlaid)) as u64, &overlaid)?;
    Ok(Outcome::Overlay(added.len()))
}

fn apply(file: &File, symbols: &Symbols, mut fixups: Vec<(&Fixup, Id)>) -> std::io::Result<()> {
    fixups.sort_unstable_by_key(|(fixup, _)| fixup.place);
    let mut bytes = Vec::new();
    for run in fixups.chunk_by(|a, b| b.0.place - a.0.place < FIXUP_GAP) {
        let (first, last) = (run[0].0.place, run[run.len() - 1].0.place);
        bytes.resize((last - first) as usize + 8, 0);
        file.read_exact_at(&mut bytes, u64::from(first) - IMAGE_BASE)?;
        for &(fixup, target) in run {
            let value = symbols.address(target).wrapping_add_signed(fixup.addend);
            image::relocate(&mut bytes[(fixup.place - first) as usize..], fixup.kind(), value, fixup.place.into());
        }
        file.write_all_at(&bytes, u64::from(first) - IMAGE_BASE)?;
    }
    Ok(())
}

/// Makes the base's module lead to the overlay's, which runs all init tasks, and unlists what was replaced.
fn chain(file: &File, base: &Base, next: u64, is_kept: impl Fn(u32) -> bool) -> std::io::Result<()> {
    let header = &base.header;
    let mut words: Vec<u64> = header.module_data.as_chunks().0.iter().map(|&word| u64::from_le_bytes(word)).collect();
    words[module_data::NEXT / 8] = next;
    let (types, itabs) = (base.type_links.iter(), base.itabs.iter());
    let address = |listed: &Listed| is_kept(listed.owner).then_some(u64::from(listed.address));
    let types: Vec<u32> = types.filter_map(address).map(|address| address as u32).collect();
    let itabs: Vec<u64> = itabs.filter_map(address).collect();
    for (field, bytes, count) in [
        (module_data::TYPE_LINKS, bytemuck::cast_slice(&types), types.len()),
        (module_data::ITAB_LINKS, bytemuck::cast_slice(&itabs), itabs.len()),
        (module_data::INIT_TASKS, &[][..], 0),
    ] {
        file.write_all_at(bytes, words[field / 8] - header.tables_bias)?;
        words[field / 8 + 1] = count as u64;
    }
    file.write_all_at(&next.to_le_bytes(), header.last_module_address - IMAGE_BASE)?;
    file.write_all_at(bytemuck::cast_slice(&words), header.module_address - IMAGE_BASE)
}
