//! From what lld wrote to the executable: the runtime's tables are built from the final addresses.

use std::path::Path;

use gantry_base::{Map, Symbol};
use gantry_link::Error;
use gantry_link::placed::{Image, PlacedSection, PlacedSymbol, SECTION_NAMES};
use gantry_link::tables::{Bounds, Function, PcTable, Tables};
use gantry_llvm::link_name;
use gantry_plan::{Kind, Level};
use object::{Object, ObjectSection, ObjectSymbol, SymbolKind};

use crate::dwarf::{self, Detail};
use crate::frames::FrameMaps;
use crate::provided::FILLED_LATER;
use crate::{Options, Planned, failure, native};

/// The addresses of the symbols that are left after optimisation.
struct Addresses<'a>(Map<&'a [u8], u64>);

impl Addresses<'_> {
    fn find(&self, symbol: &str) -> Option<u64> {
        self.0.get(link_name(symbol).as_bytes()).copied()
    }

    fn require(&self, symbol: &str) -> Result<u64, Error> {
        self.find(symbol).ok_or_else(|| Error::Generate(format!("lld dropped {symbol}")))
    }
}

fn sections<'a>(file: &object::File<'a>) -> Result<Vec<PlacedSection<'a>>, Error> {
    let is_stray = |section: &object::Section| {
        section.address() != 0 && section.size() != 0 && !section.name().is_ok_and(|name| SECTION_NAMES.contains(&name))
    };
    if let Some(stray) = file.sections().find(is_stray) {
        return Err(Error::Generate(format!("lld wrote the section {}", stray.name().unwrap_or_default())));
    }
    let section = |name| {
        let section = file.section_by_name(name).ok_or_else(|| Error::Generate(format!("lld wrote no {name}")))?;
        let range = section.address()..section.address() + section.size();
        let symbols = file.symbols().filter(|symbol| symbol.section_index() == Some(section.index()));
        let symbols = symbols.filter(|symbol| symbol.kind() != SymbolKind::Section).map(|symbol| {
            Ok(PlacedSymbol { name: symbol.name_bytes()?, address: symbol.address(), size: symbol.size() })
        });
        let mut symbols = symbols.collect::<object::Result<Vec<_>>>().map_err(failure)?;
        symbols.sort_by_key(|symbol| symbol.address);
        Ok(PlacedSection { range, bytes: section.data().map_err(failure)?, symbols })
    };
    SECTION_NAMES.into_iter().map(section).collect()
}

fn pc_table(
    file: &object::File,
    PlacedSection { range: text, symbols, .. }: &PlacedSection,
    (native, native_start): (&native::Object, u64),
    maps: &FrameMaps,
    level: Level,
) -> Result<PcTable, Error> {
    let detail = if matches!(level, Level::Small | Level::Smallest) { Detail::Calls } else { Detail::All };
    let mut compiled =
        dwarf::functions(file, text, detail).map_err(|error| Error::Generate(format!("DWARF: {error}")))?;
    for dwarf::Function { code, info, .. } in &mut compiled {
        let from_start = symbols[symbols.partition_point(|symbol| symbol.address < code.start)..].iter();
        let mut names = from_start.take_while(|symbol| symbol.address == code.start);
        info.frame_map.extend(names.find_map(|symbol| maps.of(symbol.name, code.end - code.start)).unwrap_or_default());
    }
    let compiled = compiled.iter().map(|dwarf::Function { code, info, .. }| Function {
        symbol: Symbol::default(),
        address: code.start,
        size: (code.end - code.start) as u32,
        info,
    });
    let assembled = native.functions.iter().map(|(symbol, offset, size, info)| Function {
        symbol: *symbol,
        address: native_start + offset,
        size: *size,
        info,
    });
    let mut functions: Vec<Function> = compiled.chain(assembled).collect();
    functions.sort_by_key(|function| function.address);
    Ok(PcTable::of_functions(text.start, &functions))
}

/// Adds the pointer masks, and the descriptors and itabs that the runtime looks up.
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
    [tables.init_tasks, tables.runtime_init_tasks] =
        planned.init_tasks.each_ref().map(|tasks| tasks.iter().filter_map(|task| addresses.find(task)).collect());
}

pub fn write(
    planned: &Planned,
    (native, maps): (&native::Object, &FrameMaps),
    linked: &[u8],
    options: &Options,
    output: &Path,
) -> Result<(), Error> {
    let file = object::File::parse(linked).map_err(failure)?;
    let mut sections = sections(&file)?;
    let symbols = sections.iter().flat_map(|section| &section.symbols);
    let addresses = Addresses(symbols.map(|symbol| (symbol.name, symbol.address)).collect());
    let [_, types, noptrdata, data, bss, noptrbss] = std::array::from_fn(|index| sections[index].range.clone());
    // LLVM moves a variable that is never written among the constants, and it is still a variable to the runtime.
    let noptrdata = types.start..noptrdata.end;
    let native_start = addresses.require(native::TEXT_START)?;
    let mut tables = Tables {
        functions: pc_table(&file, &sections[0], (native, native_start), maps, options.level)?,
        bounds: Bounds { types, noptrdata, data, bss, noptrbss },
        ..Tables::default()
    };
    add_data(&mut tables, planned, &addresses);
    let [module_data, last_module_data, runtime_init_tasks] = FILLED_LATER.map(|name| addresses.require(name));
    let variables = [module_data?, last_module_data?, runtime_init_tasks?];
    let mut debug = Vec::new();
    if !options.strip_dwarf {
        debug = crate::debug::sections(&file, planned, (native, native_start), &|symbol| addresses.find(symbol))?;
    }
    if options.strip_symbols {
        sections.iter_mut().for_each(|section| section.symbols.clear());
    }
    Image { entry: file.entry(), sections, debug, tables, variables, strings: planned.program.strings }.write(output)
}
