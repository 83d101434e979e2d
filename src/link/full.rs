//! Links a whole program into a new file.

use std::path::Path;

use gantry_object::{NameKey, Packed, pack};

use crate::image::{self, Image, Share};
use crate::layout::{Layout, Section};
use crate::output::Draft;
use crate::region::Room;
use crate::resolve::Symbols;
use crate::roots::{PlacedRoots, Roots};
use crate::state::{History, Latest, State};
use crate::symbol_table::SymbolTable;
use crate::tables::{PcTable, Tables};
use crate::{Change, Error, ObjectId, Program, atoms, base, debug, provided, revision};

/// Also keeps those of the `wanted` symbols that are defined. Returns how many bytes it adds to the state.
pub fn link(program: &Program, output: &Path, state: Option<&State>, wanted: &[NameKey]) -> Result<u64, Error> {
    let objects = program.objects.list();
    let is_editable = |owner: u32| ObjectId::may_be(&objects, owner, Change::Edited);
    let mut symbols = Symbols::new(program.objects, objects.len(), &Vec::from_iter(0..objects.len() as u32), None)?;
    let declarations = &mut |name: &str| symbols.declaration(name);
    if !program.init_tasks.runtime.is_empty() {
        provided::check_runtime(declarations)?;
    }
    let provided =
        pack(&[provided::placeholders(program.release), provided::strings(program.strings, declarations)?].concat());
    symbols.override_with(Packed::new(&provided).expect("what was just packed can be read"));
    wanted.iter().for_each(|&key| _ = symbols.keep_if_defined(key));
    let roots = Roots::mark(&mut symbols, program)?;
    let room = if state.is_none() || program.reproducible { Room::None } else { Room::ForOverlays };
    let machine = program.target.machine();
    let (layout, mut sections) = Layout::whole(&mut symbols, (room, machine), is_editable)?;
    let PlacedRoots { entries, init_tasks, variables } = roots.placed(&symbols, program)?;

    let draft = Draft::beside(output)?;
    atoms::write(&symbols, &layout, &mut sections, &draft, machine)?;
    let mut tables = Tables {
        functions: PcTable::new(layout.range(Section::Text).start),
        bounds: image::bounds(&sections),
        init_tasks,
        strings: program.strings,
        ..Tables::default()
    };
    atoms::add_to_tables(&symbols, &layout, &mut tables)?;
    let tables = tables.encode();
    let editable = layout.code_size(&symbols, is_editable) as f64 / layout.code_size(&symbols, |_| true) as f64;
    let share = Share { room, editable };
    let mut image = Image::new(sections, &tables, share, machine);
    let of_host = image.take_in(program.form, &draft)?;
    let mut dwarf = debug::Index::default();
    if !program.strip_dwarf {
        dwarf = debug::write_whole(
            &draft,
            &mut image,
            (&symbols, &layout),
            &objects,
            (program.target, program.form),
            room,
        )?;
    }
    let mut named = Vec::new();
    if !program.strip_symbols {
        named = atoms::named(&symbols, &layout);
        image.symbols = Some(SymbolTable::place(&mut image, (&named, &of_host), share));
    }
    let digest = program.digest(&objects);
    image.identify(&(digest, image.end));
    let fixups = if program.form.moves() { atoms::fixups(&symbols, &layout) } else { Vec::new() };
    image.finish(
        &draft,
        tables,
        variables,
        (&named, &of_host),
        (&entries, fixups),
        (program.target, program.release),
    )?;
    let installed = draft.install(output)?;

    let Some((state, output)) = state.zip(installed.stamp) else { return Ok(0) };
    let _ = std::fs::remove_file(&state.spare);
    let mut history = None;
    if room == Room::ForOverlays {
        let replaced = vec![false; objects.len()];
        let types = (0..objects.len() as u32)
            .map(|object| revision::types_digest(&symbols, object).filter(|_| is_editable(object)));
        let inputs = base::Inputs { types: types.collect(), objects, fixed: program.fixed_digest() };
        // Without its base, the next link is a full one too.
        if let Ok(base) = base::save(&state.base, &inputs, &symbols, &layout, &dwarf) {
            image.seal();
            let (erased, overlaid) = Default::default();
            history = Some(History {
                base,
                image,
                revised: replaced.clone(),
                replaced,
                erased,
                overlaid,
                repeated: 0,
                spare: None,
            });
        }
    }
    let stored = history.as_ref().map_or(0, |history| history.base.size);
    state.save(&Latest { output, program: digest, history });
    Ok(stored)
}
