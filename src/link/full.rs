//! Links a whole program into a new file.

use std::os::unix::fs::FileExt;
use std::path::Path;

use gantry_object::{NameKey, Packed};

use crate::elf::{Elf, IMAGE_BASE};
use crate::layout::{Layout, PAGE, Section};
use crate::resolve::Symbols;
use crate::tables::{self, module_data};
use crate::{ENTRY, Error, Program, base, image, output, provided};

/// Room for an overlay in the symbol table, and as much for names, beyond what the editable objects take there. It is a
/// hole in the file until then.
const SYMBOL_SLACK: u64 = 256 << 10;
const SYMBOL_SIZE: u64 = 24;

const FILLED_LATER: [(&str, usize); 3] =
    [(tables::MODULE_DATA, module_data::SIZE), (tables::LAST_MODULE_DATA, 8), (tables::RUNTIME_INIT_TASKS, 24)];

pub fn link(program: &Program, output: &Path, state: Option<&Path>) -> Result<(), Error> {
    let objects = program.objects.list();
    let mut symbols = Symbols::new(program.objects, objects.len(), &Vec::from_iter(0..objects.len() as u32), None)?;
    let provided = provided::object(&mut symbols, &FILLED_LATER, program.strings)?;
    symbols.override_with(Packed::new(&provided).expect("what was just packed can be read"));
    let mut root = |name: &str| {
        symbols.keep(NameKey::of(name))?.ok_or_else(|| Error::Undefined(vec![(name.into(), "the linker".into())]))
    };
    let entry = root(ENTRY)?;
    let variables = FILLED_LATER.iter().map(|variable| root(variable.0)).collect::<Result<Vec<_>, _>>()?;
    let init_tasks = symbols.keep_init_tasks(program.packages)?;
    let runtime_init_tasks = symbols.keep_init_tasks(program.runtime_packages)?;
    symbols.mark()?;
    let layout = Layout::new(&mut symbols, IMAGE_BASE + PAGE)?;

    let temporary = output::temporary_for(output)?;
    let file = temporary.as_file();
    image::write_atoms(&symbols, &layout, file, IMAGE_BASE)?;

    let mut tables = image::tables(&symbols, &layout);
    tables.init_tasks = init_tasks.iter().map(|&id| symbols.address(id)).collect();
    tables.runtime_init_tasks = runtime_init_tasks.iter().map(|&id| symbols.address(id)).collect();
    let address = layout.range(Section::NoptrBss).end.next_multiple_of(PAGE);
    let offset = (layout.range(Section::Data).end - IMAGE_BASE).next_multiple_of(PAGE);
    let itabs = tables.itabs.clone();
    let mut built = tables.build(address);
    let build_info = tables::build_info(program.strings);
    built.bytes.resize(built.bytes.len().next_multiple_of(16), 0);
    built.bytes.extend_from_slice(&build_info);
    file.write_all_at(&built.bytes, offset)?;
    let module_address = symbols.address(variables[0]);
    let values = [&built.module_data[..], &module_address.to_le_bytes(), &built.runtime_init_tasks];
    for (&variable, value) in variables.iter().zip(values) {
        file.write_all_at(value, symbols.address(variable) - IMAGE_BASE)?;
    }

    let mut elf = Elf::new(symbols.address(entry), !program.strip_symbols);
    let fixed = base::fixed_digest(program);
    elf.identify(&(program.compiler, fixed, base::program_digest(program, &objects)));
    let length = built.bytes.len() as u64;
    elf.add_atoms(&symbols, &layout, IMAGE_BASE);
    elf.add_tables(address..address + length, offset, built.pclntab_length as u64, build_info.len() as u64);
    let is_editable = |object: u32| objects.get(object as usize).is_some_and(|object| object.editable);
    let write_debug =
        |parts| crate::debug::Sections::write(parts, file, &mut elf, offset + length, state.map(|_| &is_editable as _));
    let debug =
        (!program.strip_dwarf).then(|| crate::debug::Parts::new(&symbols, &layout)).map(write_debug).transpose()?;
    let named = Section::ALL.into_iter().filter(|&section| section != Section::Rodata).flat_map(|at| layout.atoms(at));
    let editable = named.filter(|&&id| is_editable(symbols.definitions[id as usize].owner));
    let editable_symbols = editable.map(|&id| (symbols.name(id).len() as u64).max(SYMBOL_SIZE) + 1);
    elf.place_symbols(
        debug.as_ref().map_or(offset + length, |debug| debug.end),
        if state.is_some() { SYMBOL_SLACK + editable_symbols.sum::<u64>() } else { 0 },
    );
    elf.write(file, elf.symbols_end())?;
    let written = file.metadata()?;
    output::install(temporary, output)?;

    if let Some((state, stamp)) = state.zip(output::Stamp::after_rename(&written, output)) {
        let header = base::Header {
            objects,
            fixed,
            elf,
            debug,
            text_size: layout.range(Section::Text).end - layout.range(Section::Text).start,
            end: address + length,
            module_address,
            last_module_address: symbols.address(variables[1]),
            module_data: built.module_data,
            tables_bias: address - offset,
        };
        // Without its state the next link is a full one too.
        let _ = base::save(state, program, stamp, &header, &symbols, &layout, [&built.type_links, &itabs]);
    }
    Ok(())
}
