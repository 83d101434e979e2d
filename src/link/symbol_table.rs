//! `.symtab` and `.strtab`. They start with the marks that Go's tools look for, and then name the atoms.

use bytemuck::{Pod, Zeroable, cast_slice};
use object::elf;
use serde::{Deserialize, Serialize};

use crate::Error;
use crate::below::Erased;
use crate::elf::{PC_TABLE_INDEX, index_of};
use crate::image::{Image, Share};
use crate::layout::Section;
use crate::output::{Draft, Patches};
use crate::region::Region;
use crate::tables::append_string;

pub const ENTRY_SIZE: u64 = size_of::<Entry>() as u64;

#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
struct Entry {
    name: u32,
    info: u8,
    other: u8,
    section: u16,
    address: u64,
    size: u64,
}

impl Entry {
    /// Whether it stands for an atom, and is no mark.
    fn is_atom(&self) -> bool {
        self.info & 0xf != elf::STT_NOTYPE
    }
}

pub struct Named<'a> {
    pub name: &'a [u8],
    pub section: Section,
    pub address: u64,
    pub size: u64,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct SymbolTable {
    pub entries: Region,
    pub names: Region,
}

/// The entries and the names that start the tables. Only the addresses differ from link to link.
fn marks(image: &Image) -> (Vec<Entry>, Vec<u8>) {
    let (mut entries, mut names) = (vec![Entry::default()], vec![0]);
    let mut add = |name: &str, section: u16, address: u64| {
        let (name, info) = (append_string(&mut names, name.as_bytes()), elf::STB_GLOBAL << 4 | elf::STT_NOTYPE);
        entries.push(Entry { name, info, other: 0, section, address, size: 0 });
    };
    let of_atoms = Section::ALL.map(|section| (&section.name()[1..], index_of(section), image.range(section)));
    for (name, section, range) in of_atoms.into_iter().chain([("pclntab", PC_TABLE_INDEX, image.tables.pc_table())]) {
        add(&format!("runtime.{name}"), section, range.start);
        add(&format!("runtime.e{name}"), section, range.end);
    }
    add("go:func.*", PC_TABLE_INDEX, image.tables.inline_trees());
    (entries, names)
}

/// gdb follows a backtrace to a lower address only from a frame whose symbol has the name that gcc gives a crossing.
fn listed_name(name: &[u8]) -> &[u8] {
    if name == b"runtime.onSegment" { b"__morestack" } else { name }
}

impl SymbolTable {
    /// Tables at the end of the image, with nothing written yet, in which these symbols fit.
    pub fn place(image: &mut Image, symbols: &[Named], share: Share) -> SymbolTable {
        let (first_entries, first_names) = marks(image);
        let mut place = |align, base: usize, size: usize| {
            let mut region = Region::place(&mut image.end, align, share.capacity((base + size) as u64));
            region.base = base as u64;
            region
        };
        SymbolTable {
            entries: place(8, size_of_val(&first_entries[..]), symbols.len() * size_of::<Entry>()),
            names: place(1, first_names.len(), symbols.iter().map(|symbol| symbol.name.len() + 1).sum()),
        }
    }

    /// Writes the marks, and these symbols after those of the base.
    pub fn write(&mut self, draft: &Draft, image: &Image, symbols: &[Named]) -> Result<(), Error> {
        let (entries, names) = marks(image);
        draft.write(self.entries.offset, cast_slice(&entries))?;
        draft.write(self.names.offset, &names)?;
        let mut names = Vec::new();
        let entry = |symbol: &Named| Entry {
            name: self.names.base as u32 + append_string(&mut names, listed_name(symbol.name)),
            info: elf::STB_GLOBAL << 4 | if symbol.section == Section::Text { elf::STT_FUNC } else { elf::STT_OBJECT },
            other: 0,
            section: index_of(symbol.section),
            address: symbol.address,
            size: symbol.size,
        };
        let entries: Vec<Entry> = symbols.iter().map(entry).collect();
        self.entries.write_after_base(draft, cast_slice(&entries))?;
        self.names.write_after_base(draft, &names)
    }

    pub fn erase(&mut self, draft: &Draft, erased: &Erased, patches: &mut Patches) -> Result<(), Error> {
        let mut entries: Vec<Entry> = self.entries.read_base(draft)?;
        let stays = |entry: &Entry| !entry.is_atom() || !erased.contains(entry.address);
        // The names are in the order of the entries.
        let name_ends = entries[1..].iter().map(|next| next.name.into()).chain([self.names.base]);
        for (entry, end) in entries.iter().zip(name_ends).filter(|(entry, _)| !stays(entry)) {
            patches.erase(self.names.at(entry.name.into()..end));
        }
        entries.retain(stays);
        self.entries.replace_base(draft, cast_slice(&entries))
    }
}
