//! The DWARF sections. Each is followed by room for an overlay's part, and an overlay hides what it replaces.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufWriter, Seek, SeekFrom, Write};
use std::os::unix::fs::FileExt;

use gantry_dwarf::{Contribution, Function, Package, Section as DebugSection, TYPES_ATOM};
use gantry_object::NameKey;
use serde::{Deserialize, Serialize};

use crate::elf::Elf;
use crate::layout::{Layout, Section};
use crate::resolve::Symbols;

const SECTIONS: usize = DebugSection::ALL.len();
/// The room after a section, beyond twice what the editable objects have in it. It is a hole in the file.
const SLACK: u64 = 64 << 10;
const BUFFER_BYTES: usize = 128 << 10;

/// What one link has to say of each object.
pub struct Parts(Vec<(u32, Contribution)>);

/// Where the base image's sections are.
#[derive(Clone, Serialize, Deserialize)]
pub struct Sections {
    offsets: [u64; SECTIONS],
    sizes: [u64; SECTIONS],
    pub end: u64,
    /// An object, and the first entry of one of its units.
    roots: Vec<(u32, u32)>,
}

impl Parts {
    pub fn new(symbols: &Symbols, layout: &Layout) -> Parts {
        let mut packages = BTreeMap::<u32, Package>::new();
        let text = layout.atoms(Section::Text);
        let limits = text.iter().skip(1).map(|&id| symbols.address(id)).chain([layout.range(Section::Text).end]);
        for (&id, limit) in text.iter().zip(limits) {
            let (unit, atom) = symbols.atom(id);
            let (object, address) = (&unit.object, symbols.address(id));
            let (tables, bases) = (object.function_tables(atom), symbols.bases(id));
            let function = Function { address, limit, code: object.bytes(atom), tables, object, bases };
            packages.entry(symbols.definitions[id as usize].owner).or_default().functions.push(function);
        }
        for section in [Section::NoptrData, Section::Data, Section::Bss, Section::NoptrBss] {
            let owners = layout.atoms(section).iter().map(|&id| symbols.definitions[id as usize].owner);
            owners.for_each(|owner| _ = packages.entry(owner).or_default());
        }
        let key = NameKey::of(TYPES_ATOM);
        for (&owner, package) in &mut packages {
            package.types = symbols.opened(owner).and_then(|object| {
                let index = object.keys()[..object.atoms().len()].iter().rposition(|&name| name == key)?;
                Some(object.bytes(&object.atoms()[index]))
            });
        }
        let packages: Vec<_> = packages.into_iter().collect();
        let addresses = |key| symbols.address_of(key);
        Parts(gantry_base::parallel_map(&packages, |(owner, package)| (*owner, Contribution::of(package, &addresses))))
    }

    fn size(&self, section: DebugSection, counts: impl Fn(u32) -> bool) -> u64 {
        self.0.iter().filter(|part| counts(part.0)).map(|part| part.1.bytes(section).len() as u64).sum()
    }
}

impl Sections {
    /// Writes the sections from `offset` on. `is_editable` is given if overlays may follow.
    pub fn write(
        mut parts: Parts,
        file: &File,
        elf: &mut Elf,
        offset: u64,
        is_editable: Option<&dyn Fn(u32) -> bool>,
    ) -> io::Result<Sections> {
        parts.0.insert(0, (u32::MAX, Contribution::preamble()));
        let mut sections = Sections { offsets: [0; SECTIONS], sizes: [0; SECTIONS], end: offset, roots: Vec::new() };
        for section in DebugSection::ALL {
            let size = parts.size(section, |_| true);
            let slack = is_editable.map_or(0, |is_editable| SLACK + size / 8 + 2 * parts.size(section, is_editable));
            sections.offsets[section as usize] = sections.end;
            sections.end += size + slack;
        }
        sections.append(parts, file, elf)?;
        Ok(sections)
    }

    pub fn has_room_for(&self, parts: &Parts) -> bool {
        let limits = self.offsets[1..].iter().chain([&self.end]);
        DebugSection::ALL.into_iter().zip(limits).all(|(section, &limit)| {
            self.offsets[section as usize] + self.sizes[section as usize] + parts.size(section, |_| true) <= limit
        })
    }

    pub fn write_overlay(
        &self,
        parts: Parts,
        file: &File,
        elf: &mut Elf,
        is_kept: impl Fn(u32) -> bool,
    ) -> io::Result<()> {
        for &(_, root) in self.roots.iter().filter(|root| !is_kept(root.0)) {
            file.write_all_at(&[0], self.offsets[DebugSection::Info as usize] + u64::from(root))?;
        }
        Sections { roots: Vec::new(), ..*self }.append(parts, file, elf)
    }

    fn append(&mut self, mut parts: Parts, file: &File, elf: &mut Elf) -> io::Result<()> {
        let earlier = self.sizes;
        for (owner, part) in &mut parts.0 {
            part.move_to(self.sizes);
            self.roots.extend(part.roots().iter().map(|&root| (*owner, root)));
            DebugSection::ALL.into_iter().for_each(|at| self.sizes[at as usize] += part.bytes(at).len() as u64);
        }
        let mut out = BufWriter::with_capacity(BUFFER_BYTES, file);
        for (index, section) in DebugSection::ALL.into_iter().enumerate() {
            out.seek(SeekFrom::Start(self.offsets[index] + earlier[index]))?;
            parts.0.iter().try_for_each(|part| out.write_all(part.1.bytes(section)))?;
            elf.set_unloaded_section(section.name(), self.offsets[index], self.sizes[index]);
        }
        out.flush()
    }
}
