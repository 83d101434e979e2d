//! `.symtab` and `.strtab`. They start with the marks that Go's tools look for, and then name the atoms.

use gantry_contract::symbol::{CROSSING, FUNCTION_DATA, MORE_STACK, section_bounds};
use object::pod::{bytes_of_slice, slice_from_all_bytes};
use object::{LittleEndian as LE, U16, U32, U64, elf};
use serde::{Deserialize, Serialize};

use crate::Error;
use crate::below::Erased;
use crate::elf::{FIRST_HOST_INDEX, PC_TABLE_INDEX, index_of};
use crate::host::HostSymbol;
use crate::image::{Image, Share};
use crate::layout::Section;
use crate::output::{Draft, Patches};
use crate::region::Region;
use crate::tables::append_string;

pub const ENTRY_SIZE: u64 = size_of::<Sym>() as u64;

type Sym = elf::Sym64<LE>;

/// A mark has the kind `STT_NOTYPE`, and an atom any other.
fn global(name: u32, kind: u8, section: u16, address: u64, size: u64) -> Sym {
    Sym {
        st_name: U32::new(LE, name),
        st_info: elf::STB_GLOBAL << 4 | kind,
        st_other: 0,
        st_shndx: U16::new(LE, section),
        st_value: U64::new(LE, address),
        st_size: U64::new(LE, size),
    }
}

pub struct Named<'a> {
    pub name: &'a [u8],
    pub section: Section,
    pub address: u64,
    pub size: u64,
}

/// The symbols that one link adds.
pub(crate) type Listed<'a> = (&'a [Named<'a>], &'a [HostSymbol]);

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct SymbolTable {
    pub entries: Region,
    pub names: Region,
}

/// The entries and the names that start the tables. Only the addresses differ from link to link.
fn marks(image: &Image) -> (Vec<Sym>, Vec<u8>) {
    let (mut entries, mut names) = (vec![Sym::default()], vec![0]);
    let mut add = |name: &str, section: u16, address: u64| {
        entries.push(global(append_string(&mut names, name.as_bytes()), elf::STT_NOTYPE, section, address, 0));
    };
    let of_atoms = Section::ALL.map(|section| (&section.name()[1..], index_of(section), image.range(section)));
    for (name, section, range) in of_atoms.into_iter().chain([("pclntab", PC_TABLE_INDEX, image.tables.pc_table())]) {
        let [start, end] = section_bounds(name);
        add(&start, section, range.start);
        add(&end, section, range.end);
    }
    add(FUNCTION_DATA, PC_TABLE_INDEX, image.tables.inline_trees());
    (entries, names)
}

/// gdb follows a backtrace to a lower address only from a frame whose symbol has the name that gcc gives a crossing.
pub(crate) fn listed_name(name: &[u8]) -> &[u8] {
    if name == CROSSING.as_bytes() { MORE_STACK.as_bytes() } else { name }
}

impl SymbolTable {
    /// Tables at the end of the image, with nothing written yet, in which these symbols fit.
    pub fn place(image: &mut Image, (symbols, of_host): Listed, share: Share) -> SymbolTable {
        let (first_entries, first_names) = marks(image);
        let mut place = |align, base: usize, size: usize| {
            let mut region = Region::place(&mut image.end, align, share.capacity((base + size) as u64));
            region.base = base as u64;
            region
        };
        let names = symbols.iter().map(|symbol| symbol.name).chain(of_host.iter().map(|symbol| symbol.name));
        SymbolTable {
            entries: place(8, size_of_val(&first_entries[..]), (symbols.len() + of_host.len()) * size_of::<Sym>()),
            names: place(1, first_names.len(), names.map(|name| name.len() + 1).sum()),
        }
    }

    /// Writes the marks, and these symbols after those of the base.
    pub fn write(&mut self, draft: &Draft, image: &Image, (symbols, of_host): Listed) -> Result<(), Error> {
        let (entries, names) = marks(image);
        draft.write(self.entries.offset, bytes_of_slice(&entries))?;
        draft.write(self.names.offset, &names)?;
        let mut names = Vec::new();
        let entry = |symbol: &Named| {
            let name = self.names.base as u32 + append_string(&mut names, listed_name(symbol.name));
            let kind = if symbol.section == Section::Text { elf::STT_FUNC } else { elf::STT_OBJECT };
            global(name, kind, index_of(symbol.section), symbol.address, symbol.size)
        };
        let mut entries: Vec<Sym> = symbols.iter().map(entry).collect();
        for symbol in of_host {
            let name = self.names.base as u32 + append_string(&mut names, symbol.name);
            entries.push(global(name, symbol.kind, FIRST_HOST_INDEX + symbol.section, symbol.address, symbol.size));
        }
        self.entries.write_after_base(draft, bytes_of_slice(&entries))?;
        self.names.write_after_base(draft, &names)
    }

    pub fn erase(&mut self, draft: &Draft, erased: &Erased, patches: &mut Patches) -> Result<(), Error> {
        let words: Vec<u64> = self.entries.read_base(draft)?;
        let entries: &[Sym] = slice_from_all_bytes(bytemuck::cast_slice(&words)).expect("the base has whole entries");
        let stays = |entry: &Sym| entry.st_type() == elf::STT_NOTYPE || !erased.contains(entry.st_value.get(LE));
        let name_start = |entry: &Sym| u64::from(entry.st_name.get(LE));
        // The names are in the order of the entries.
        let name_ends = entries[1..].iter().map(name_start).chain([self.names.base]);
        for (entry, end) in entries.iter().zip(name_ends).filter(|(entry, _)| !stays(entry)) {
            patches.erase(self.names.at(name_start(entry)..end));
        }
        let kept: Vec<Sym> = entries.iter().copied().filter(stays).collect();
        self.entries.replace_base(draft, bytes_of_slice(&kept))
    }
}
