//! Makes a relocatable object of a linked image. Each section stays whole, and only what leads out of one is relocated.

use std::ops::Range;

use gantry_contract::symbol::section_bounds;
use gantry_contract::{Machine, RelocKind};
use object::write::{Object, Relocation, SectionId, Symbol, SymbolId, SymbolSection};
use object::{BinaryFormat, Endianness, RelocationFlags, SectionKind, SymbolFlags, SymbolKind, SymbolScope};

use super::{Fixup, dwarf};
use crate::elf::IMAGE_BASE;
use crate::host::HOST_BASE;
use crate::image::Image;
use crate::layout::{PAGE, Section};
use crate::output::Draft;
use crate::symbol_table::{Named, listed_name};
use crate::{Boundary, Error};

pub struct Linked<'a> {
    pub image: &'a Image,
    pub draft: &'a Draft,
    /// No C may come to lie below this, where the pc table would take it for Go.
    pub text_end: u64,
    pub machine: &'a Machine,
}

/// The object, with the addresses that its sections had.
pub(super) struct Writer<'a> {
    pub file: Object<'static>,
    /// By rising address.
    sections: Vec<(Range<u64>, SectionId)>,
    machine: &'a Machine,
}

pub(super) fn failure(cause: impl std::fmt::Display) -> Error {
    Error::Generate(format!("relocatable object: {cause}"))
}

impl Writer<'_> {
    /// The section that has an address or ends just before it, and its start.
    pub fn section_at(&self, address: u64) -> Option<(SectionId, u64)> {
        let (range, id) = self.sections.iter().rfind(|(range, _)| range.start <= address)?;
        (address < range.end + PAGE).then_some((*id, range.start))
    }

    fn require_section_at(&self, address: u64) -> Result<(SectionId, u64), Error> {
        self.section_at(address).ok_or_else(|| failure(format!("no section has the address {address:#x}")))
    }

    pub fn relocate(
        &mut self,
        (section, offset): (SectionId, u64),
        kind: RelocKind,
        symbol: SymbolId,
        addend: i64,
    ) -> Result<(), Error> {
        let flags = RelocationFlags::Elf { r_type: self.machine.relocation_type(kind) };
        self.file.add_relocation(section, Relocation { offset, symbol, addend, flags }).map_err(failure)
    }

    fn add_symbol(&mut self, name: &[u8], place: Option<(SectionId, u64)>, size: u64, scope: SymbolScope) -> SymbolId {
        let kind = match place {
            None => SymbolKind::Unknown,
            Some((section, _)) if section == self.sections[0].1 => SymbolKind::Text,
            Some(_) => SymbolKind::Data,
        };
        let (section, value) = place.map_or((SymbolSection::Undefined, 0), |(id, at)| (SymbolSection::Section(id), at));
        let (name, flags) = (name.to_vec(), SymbolFlags::None);
        self.file.add_symbol(Symbol { name, value, size, kind, scope, weak: false, section, flags })
    }

    fn define(&mut self, name: &[u8], address: u64, size: u64, scope: SymbolScope) -> Result<(), Error> {
        let (section, start) = self.require_section_at(address)?;
        self.add_symbol(name, Some((section, address - start)), size, scope);
        Ok(())
    }

    fn carry_over(&mut self, &Fixup { place, kind, target }: &Fixup, imports: &[SymbolId]) -> Result<(), Error> {
        let (section, start) = self.require_section_at(place)?;
        let (symbol, base) = match target.checked_sub(HOST_BASE) {
            _ if kind == RelocKind::Absolute32 => return Ok(()),
            Some(import) => (imports[import as usize], target),
            None => match self.require_section_at(target)? {
                (same, _) if same == section && kind == RelocKind::Relative32 => return Ok(()),
                (other, base) => (self.file.section_symbol(other), base),
            },
        };
        let field = &mut self.file.section_mut(section).data_mut()[(place - start) as usize..][..kind.bytes()];
        let address = match *field {
            [a, b, c, d] => place.wrapping_add_signed(i32::from_le_bytes([a, b, c, d]).into()),
            _ => bytemuck::pod_read_unaligned(field),
        };
        field.fill(0);
        self.relocate((section, place - start), kind, symbol, address.wrapping_sub(base) as i64)
    }
}

impl<'a> Linked<'a> {
    fn sections(&self) -> Result<Writer<'a>, Error> {
        let file = Object::new(BinaryFormat::Elf, self.machine.object_architecture, Endianness::Little);
        let mut writer = Writer { file, sections: Vec::new(), machine: self.machine };
        let (image, tables) = (self.image, &self.image.tables);
        let of_atoms = Section::ALL.map(|section| {
            let (name, kind) = match section {
                Section::Text => (section.name(), SectionKind::Text),
                Section::Rodata => (".data.rel.ro", SectionKind::Data),
                _ if section.is_in_file() => (section.name(), SectionKind::Data),
                _ => (section.name(), SectionKind::UninitializedData),
            };
            (name, kind, image.range(section), image.range(section).start - IMAGE_BASE)
        });
        let of_tables = [
            (".gopclntab", SectionKind::ReadOnlyData, tables.pc_table()),
            (".data.rel.ro.tables", SectionKind::Data, tables.lists()),
            (".go.buildinfo", SectionKind::Data, tables.build_info()),
        ];
        let of_tables = of_tables.map(|(name, kind, range)| (name, kind, range.clone(), tables.offset_of(range.start)));
        for (name, kind, range, offset) in of_atoms.into_iter().chain(of_tables) {
            let (id, size) = (writer.file.add_section(Vec::new(), name.into(), kind), range.end - range.start);
            let alignment = (1 << range.start.trailing_zeros()).min(PAGE);
            if kind.is_bss() {
                writer.file.append_section_bss(id, size, alignment);
            } else {
                let mut bytes = self.draft.read(offset..offset + size)?;
                if kind == SectionKind::Text {
                    bytes.resize((self.text_end.max(range.end) + 1 - range.start) as usize, self.machine.trap);
                }
                writer.file.set_section_data(id, bytes, alignment);
            }
            writer.sections.push((range, id));
        }
        writer.file.add_section(Vec::new(), ".note.GNU-stack".into(), SectionKind::Other);
        Ok(writer)
    }

    /// The boundary comes with the addresses of its exports.
    pub fn replace_by_object(
        &self,
        fixups: &[Fixup],
        symbols: &[Named],
        (boundary, exports): (&Boundary, &[u64]),
    ) -> Result<(), Error> {
        let mut writer = self.sections()?;
        for (index, section) in Section::ALL.into_iter().enumerate().filter(|_| !symbols.is_empty()) {
            let (range, id) = writer.sections[index].clone();
            for (name, offset) in section_bounds(&section.name()[1..]).iter().zip([0, range.end - range.start]) {
                writer.add_symbol(name.as_bytes(), Some((id, offset)), 0, SymbolScope::Compilation);
            }
        }
        for symbol in symbols {
            writer.define(listed_name(symbol.name), symbol.address, symbol.size, SymbolScope::Compilation)?;
        }
        for (name, &address) in boundary.exports.iter().zip(exports) {
            writer.define(name.as_bytes(), address, 0, SymbolScope::Dynamic)?;
        }
        let import = |name: &str| writer.add_symbol(name.as_bytes(), None, 0, SymbolScope::Dynamic);
        let imports: Vec<SymbolId> = boundary.names_in_c().map(import).collect();
        fixups.iter().try_for_each(|fixup| writer.carry_over(fixup, &imports))?;
        let read = |section: &'a crate::image::DebugSection| {
            Ok((section.name.as_str(), self.draft.read(section.region.offset..section.region.end())?))
        };
        dwarf::carry_over(&self.image.debug.iter().map(read).collect::<Result<Vec<_>, Error>>()?, &mut writer)?;
        self.draft.file().set_len(0)?;
        Ok(self.draft.write(0, &writer.file.write().map_err(failure)?)?)
    }
}
