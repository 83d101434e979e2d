//! Where the bytes of an executable go, by package and by kind.

use std::collections::BTreeMap;
use std::fmt;

use gantry_contract::symbol::described;
use object::{Object, ObjectSection, ObjectSymbol};

const KINDS: [&str; 4] = ["code", "types", "pc table", "data"];
const CODE: usize = 0;
const TYPES: usize = 1;
const PC_TABLE: usize = 2;
const DATA: usize = 3;
/// Takes what no package owns, such as strings, and what a stripped file does not name.
const SHARED: &str = "(shared)";

pub struct Sizes {
    packages: BTreeMap<String, [u64; 4]>,
    file: u64,
    has_symbols: bool,
}

/// The first package that a name mentions.
fn package_of(name: &str) -> &str {
    let own = described(name).unwrap_or(name);
    let own = own.trim_start_matches(|c: char| "*[]".contains(c) || c.is_ascii_digit());
    let path = &own[..own.find(['(', '[', ' ', ',', ':']).unwrap_or(own.len())];
    let last = path.rfind('/').map_or(0, |slash| slash + 1);
    path[last..].find('.').map(|dot| &path[..last + dot]).filter(|path| !path.is_empty()).unwrap_or(SHARED)
}

/// The name of each function in a pc table, the size of its code, and that of its name, record and tables.
fn functions(table: &[u8]) -> Option<Vec<(&str, u64, u64)>> {
    const RECORD_BYTES: usize = 44;
    const FILE_TABLE_FIELD: usize = 20;
    let word = |at: usize| Some(u32::from_le_bytes(table.get(at..at + 4)?.try_into().ok()?) as usize);
    let (count, names, index) = (word(8)?, word(32)?, word(64)?);
    let record = |function: usize| Some(index + word(index + 8 * function + 4)?);
    // Later entries only repeat earlier records.
    let count = (1..count).find(|&function| record(function) < record(function - 1)).unwrap_or(count);
    let function = |function: usize| {
        let name = table.get(names + word(record(function)? + 4)?..)?.split(|&byte| byte == 0).next()?;
        let code = word(index + 8 * (function + 1))?.saturating_sub(word(index + 8 * function)?);
        let values_at = |function| word(record(function)? + FILE_TABLE_FIELD);
        let values =
            if function + 1 < count { values_at(function + 1)?.saturating_sub(values_at(function)?) } else { 0 };
        Some((std::str::from_utf8(name).ok()?, code as u64, (name.len() + RECORD_BYTES + values) as u64))
    };
    (0..count).map(function).collect()
}

impl Sizes {
    pub fn of(bytes: &[u8]) -> Result<Sizes, String> {
        let file = object::File::parse(bytes).map_err(|_| "not an ELF executable")?;
        let table = file.section_by_name(".gopclntab").and_then(|section| section.data().ok());
        let functions = table.and_then(functions).ok_or("not a Go executable: it has no pc table")?;
        let mut sizes = Sizes { packages: BTreeMap::new(), file: bytes.len() as u64, has_symbols: false };
        // What the sections hold, less what packages have been given.
        let mut rest = [0; 4];
        for section in file.sections().filter(|section| section.address() != 0) {
            let kind = match section.name().unwrap_or_default() {
                ".gopclntab" => PC_TABLE,
                name if name.starts_with(".text") => CODE,
                _ => DATA,
            };
            rest[kind] += section.file_range().map_or(0, |(_, size)| size);
        }
        let mut add = |name: &str, kind: usize, size: u64| {
            let left = &mut rest[if kind == TYPES { DATA } else { kind }];
            let size = size.min(*left);
            *left -= size;
            sizes.packages.entry(package_of(name).to_string()).or_default()[kind] += size;
        };
        for (name, code, tables) in functions {
            add(name, CODE, code);
            add(name, PC_TABLE, tables);
        }
        for symbol in file.symbols().filter(|symbol| symbol.kind() == object::SymbolKind::Data) {
            let section = symbol.section_index().and_then(|index| file.section_by_index(index).ok());
            if let (Ok(name), Some(_)) = (symbol.name(), section.and_then(|section| section.file_range())) {
                let is_type = described(name).is_some();
                sizes.has_symbols |= is_type;
                add(name, if is_type { TYPES } else { DATA }, symbol.size());
            }
        }
        let shared = sizes.packages.entry(SHARED.to_string()).or_default();
        shared.iter_mut().zip(rest).for_each(|(size, rest)| *size += rest);
        Ok(sizes)
    }
}

impl fmt::Display for Sizes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sum = |sizes: &[u64; 4]| sizes.iter().sum::<u64>();
        let mut rows: Vec<(&str, [u64; 4])> = self.packages.iter().map(|(name, sizes)| (&**name, *sizes)).collect();
        rows.sort_by_key(|(_, sizes)| std::cmp::Reverse(sum(sizes)));
        let total = std::array::from_fn(|kind| rows.iter().map(|(_, sizes)| sizes[kind]).sum());
        KINDS.iter().chain(&["total"]).try_for_each(|kind| write!(f, "{kind:>10}"))?;
        writeln!(f, "  package")?;
        for (name, sizes) in rows.into_iter().chain([("(all)", total)]) {
            sizes.iter().chain([&sum(&sizes)]).try_for_each(|size| write!(f, "{size:>10}"))?;
            writeln!(f, "  {name}")?;
        }
        writeln!(f, "{:>50}  (headers, padding, symbols and DWARF)", self.file.saturating_sub(sum(&total)))?;
        writeln!(f, "{:>50}  (file)", self.file)?;
        if !self.has_symbols {
            writeln!(f, "The file does not name its types, so they count as shared data.")?;
        }
        Ok(())
    }
}
