//! From what lld wrote to the executable: the runtime's tables are built from the final addresses.

use std::ops::Range;
use std::path::Path;

use gantry_base::parallel::both;
use gantry_base::{Map, Set, Symbol};
use gantry_contract::symbol::{MEMORY_PROFILE_READER, MORE_STACK, NATIVE_TEXT};
use gantry_link::placed::{Image, Named, PlacedSection, Section};
use gantry_link::provided::RuntimeVariables;
use gantry_link::tables::{Bounds, LinkedFunction, PcTable, Tables};
use gantry_link::{Entries, Error, Form};
use gantry_lir::link_time::Level;
use gantry_object::elf::link_name;
use gantry_plan::Kind;
use object::{Object, ObjectSection, ObjectSymbol, SymbolKind};

use crate::dwarf::{self, Detail};
use crate::frames::FrameMaps;
use crate::{Options, Planned, failure, native};

/// The addresses of the symbols that are left after optimisation.
struct Addresses<'a>(Map<&'a [u8], u64>);

impl Addresses<'_> {
    fn find(&self, symbol: &str) -> Option<u64> {
        self.0.get(link_name(symbol).as_bytes()).copied()
    }

    fn require(&self, symbol: &str) -> Result<u64, Error> {
        self.find(symbol).ok_or_else(|| Error::missing(symbol))
    }
}

/// The sections, and the symbols in them by rising address.
fn sections<'a>(file: &object::File<'a>) -> Result<(Vec<PlacedSection<'a>>, Vec<Named<'a>>), Error> {
    let is_known = |name: &str| Section::ALL.iter().any(|section| section.name() == name);
    let is_stray = |section: &object::Section| {
        section.address() != 0 && section.size() != 0 && !section.name().is_ok_and(is_known)
    };
    if let Some(stray) = file.sections().find(is_stray) {
        return Err(Error::Generate(format!("lld wrote the section {}", stray.name().unwrap_or_default())));
    }
    let (mut sections, mut named) = (Vec::new(), Vec::new());
    for section in Section::ALL {
        let name = section.name();
        let linked = file.section_by_name(name).ok_or_else(|| Error::Generate(format!("lld wrote no {name}")))?;
        let symbols = file.symbols().filter(|symbol| symbol.section_index() == Some(linked.index()));
        for symbol in symbols.filter(|symbol| symbol.kind() != SymbolKind::Section) {
            let name = symbol.name_bytes().map_err(failure)?;
            named.push(Named { name, section, address: symbol.address(), size: symbol.size() });
        }
        let range = linked.address()..linked.address() + linked.size();
        sections.push(PlacedSection { range, bytes: linked.data().map_err(failure)? });
    }
    named.sort_by_key(|symbol| symbol.address);
    Ok((sections, named))
}

/// Fails if a symbol in these sections starts at none of the addresses that a table has.
fn require_listed(symbols: &[Named], sections: &[Section], listed: Set<u64>, table: &str) -> Result<(), Error> {
    let is_missing =
        |symbol: &&Named| sections.contains(&symbol.section) && symbol.size != 0 && !listed.contains(&symbol.address);
    match symbols.iter().find(is_missing) {
        Some(symbol) => Err(Error::Generate(format!("{} has no {table}", String::from_utf8_lossy(symbol.name)))),
        None => Ok(()),
    }
}

fn pc_table(
    file: &object::File,
    (text, symbols): (&Range<u64>, &[Named]),
    (native, native_start): (&native::Object, u64),
    maps: &FrameMaps,
    level: Level,
) -> Result<PcTable, Error> {
    let detail = if level.is_for_size() { Detail::Calls } else { Detail::All };
    let mut compiled =
        dwarf::functions(file, text, detail).map_err(|error| Error::Generate(format!("DWARF: {error}")))?;
    for dwarf::Subprogram { code, info, .. } in &mut compiled {
        if info.frames.iter().any(|frame| frame.function.is_empty()) {
            return Err(Error::Generate(format!("DWARF does not name a frame of the function at {:#x}", code.start)));
        }
        let from_start = symbols[symbols.partition_point(|symbol| symbol.address < code.start)..].iter();
        let mut names = from_start.take_while(|symbol| symbol.address == code.start);
        info.frame_map.extend(names.find_map(|symbol| maps.of(symbol.name, code.end - code.start)).unwrap_or_default());
    }
    let compiled = compiled.iter().map(|dwarf::Subprogram { code, info, .. }| LinkedFunction {
        symbol: Symbol::default(),
        address: code.start,
        size: (code.end - code.start) as u32,
        info,
    });
    let assembled = native.functions.iter().map(|(symbol, offset, size, info)| LinkedFunction {
        symbol: *symbol,
        address: native_start + offset,
        size: *size,
        info,
    });
    let mut functions: Vec<LinkedFunction> = compiled.chain(assembled).collect();
    functions.sort_by_key(|function| function.address);
    let entries = functions.iter().map(|function| function.address).collect();
    require_listed(symbols, &[Section::Text], entries, "entry in the pc table")?;
    Ok(PcTable::of_functions(text.start, &functions))
}

/// Adds the pointer masks, and the descriptors and itabs that the runtime looks up. LLVM and lld may have
/// dropped any that the plan kept.
fn add_data<'a>(tables: &mut Tables<'a>, planned: &Planned<'a>, addresses: &Addresses) {
    for (package, definition) in planned.plan.live() {
        let meta = &planned.metas[package];
        let address = || addresses.find(meta.text(definition.name));
        match &definition.kind {
            Kind::Variable { pointers, .. } => tables.variables.extend(address().map(|at| (at, &pointers.0[..]))),
            Kind::Type { link: Some(link) } => {
                tables.type_links.extend(address().map(|at| (meta.text(*link).as_bytes(), at)))
            }
            Kind::Itab => tables.itabs.extend(address()),
            _ => {}
        }
    }
    tables.type_links.sort_unstable();
    tables.type_links.dedup();
    tables.itabs.sort_unstable();
    tables.itabs.dedup();
}

pub fn write(
    planned: &Planned,
    (native, maps): (&native::Object, &FrameMaps),
    linked: &[u8],
    options: &Options,
    output: &Path,
) -> Result<(), Error> {
    let file = object::File::parse(linked).map_err(failure)?;
    let (mut sections, mut symbols) = sections(&file)?;
    let addresses = Addresses(symbols.iter().map(|symbol| (symbol.name, symbol.address)).collect());
    let [text, types, noptrdata, data, bss, noptrbss] = std::array::from_fn(|index| sections[index].range.clone());
    // LLVM moves a variable that is never written among the constants, and it is still a variable to the runtime.
    let noptrdata = types.start..noptrdata.end;
    let native_start = addresses.require(NATIVE_TEXT)?;
    let functions = symbols.iter().filter(|symbol| symbol.section == Section::Text && symbol.size != 0);
    let functions: Vec<Range<u64>> = functions.map(|symbol| symbol.address..symbol.address + symbol.size).collect();
    let text_bytes = &mut sections[Section::Text as usize].bytes;
    let completed = options.backend.complete_text(text_bytes, text.start, &functions, addresses.require(MORE_STACK)?);
    let completed = completed.map_err(|fault| Error::Generate(fault.to_string()))?;
    *text_bytes = completed.as_deref().unwrap_or(text_bytes);
    // The system's linker compresses that of an object.
    let is_debug_compressed = !matches!(planned.program.form, Form::Object(_));
    let describe = || {
        let find = &|symbol: &str| addresses.find(symbol);
        let sections = crate::debug::sections(&file, planned, (native, native_start), find, options.target)?;
        if is_debug_compressed { crate::debug::compressed(&sections) } else { Ok(sections) }
    };
    let (functions, debug) = both(
        !options.strip_dwarf,
        || pc_table(&file, (&text, &symbols), (native, native_start), maps, options.settings.level),
        || if options.strip_dwarf { Ok(Vec::new()) } else { describe() },
    );
    let mut tables = Tables {
        functions: functions?,
        bounds: Bounds { types, noptrdata, data, bss, noptrbss },
        init_tasks: planned.program.init_tasks.try_map(|task| addresses.require(task))?,
        strings: planned.program.strings,
        ..Tables::default()
    };
    add_data(&mut tables, planned, &addresses);
    let scanned = tables.variables.iter().map(|&(address, _)| address).collect();
    require_listed(&symbols, &[Section::Data, Section::Bss], scanned, "pointer mask")?;
    let variables = RuntimeVariables::find(|name| addresses.find(name), planned.plan.is_live(MEMORY_PROFILE_READER))?;
    // Tools would take these labels for functions.
    symbols.retain(|symbol| {
        !matches!(symbol.name, [b'.', b'L', ..] | b"$x" | b"$d") && symbol.name != NATIVE_TEXT.as_bytes()
    });
    let symbols = (!options.strip_symbols).then_some(symbols);
    let Options { target, release, .. } = *options;
    Image {
        target,
        release,
        entries: Entries::find(addresses.require(target.machine().entry)?, planned.program.form, |name| {
            addresses.find(name)
        })?,
        sections,
        symbols,
        debug: debug?,
        is_debug_compressed,
        fixups: crate::fixups::of(&file, target.machine())?,
        tables,
        variables,
    }
    .write(output)
}
