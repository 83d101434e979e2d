//! Writes linked DWARF again with relocations, so that the system's linker can move it and put it beside that of C.

use std::cell::RefCell;

use gantry_contract::RelocKind;
use gimli::write::{self, Address, EndianVec, RelocateWriter, Relocation, RelocationTarget};
use gimli::{DebugFrame, EndianSlice, LittleEndian};
use object::SectionKind;
use object::write::SectionId;

use super::object_file::{Writer, failure};
use crate::Error;

#[derive(Clone)]
struct Relocated {
    bytes: EndianVec<LittleEndian>,
    relocations: Vec<Relocation>,
}

impl RelocateWriter for Relocated {
    type Writer = EndianVec<LittleEndian>;

    fn writer(&self) -> &Self::Writer {
        &self.bytes
    }

    fn writer_mut(&mut self) -> &mut Self::Writer {
        &mut self.bytes
    }

    fn relocate(&mut self, relocation: Relocation) {
        self.relocations.push(relocation);
    }
}

/// The result's symbols are indices into the list of sections that comes with it.
fn rewrite(
    linked: &[(&str, Vec<u8>)],
    writer: &Writer,
) -> Result<(write::Sections<Relocated>, Vec<SectionId>), Box<dyn std::error::Error>> {
    let bytes =
        |id: gimli::SectionId| linked.iter().find(|(name, _)| *name == id.name()).map_or(&[][..], |(_, bytes)| bytes);
    let read = gimli::Dwarf::load(|id| Ok::<_, gimli::Error>(EndianSlice::new(bytes(id), LittleEndian)))?;
    let targets = RefCell::new(Vec::new());
    let convert = |address: u64| {
        let Some((section, start)) = writer.section_at(address) else { return Some(Address::Constant(address)) };
        let mut targets = targets.borrow_mut();
        let symbol = targets.iter().position(|&known| known == section).unwrap_or(targets.len());
        if symbol == targets.len() {
            targets.push(section);
        }
        Some(Address::Symbol { symbol, addend: (address - start) as i64 })
    };
    let mut sections = write::Sections::new(Relocated { bytes: EndianVec::new(LittleEndian), relocations: Vec::new() });
    write::Dwarf::from(&read, &convert)?.write(&mut sections)?;
    let frames = DebugFrame::new(bytes(gimli::SectionId::DebugFrame), LittleEndian);
    write::FrameTable::from(&frames, &convert)?.write_debug_frame(&mut sections.debug_frame)?;
    Ok((sections, targets.into_inner()))
}

pub(super) fn carry_over(linked: &[(&str, Vec<u8>)], writer: &mut Writer) -> Result<(), Error> {
    let (mut sections, targets) = rewrite(linked, writer).map_err(|cause| failure(format!("DWARF: {cause}")))?;
    let mut added = Vec::new();
    sections.for_each_mut(|id, Relocated { bytes, relocations }| {
        if !bytes.slice().is_empty() {
            let section = writer.file.add_section(Vec::new(), id.name().into(), SectionKind::Debug);
            writer.file.set_section_data(section, bytes.take(), 1);
            added.push((id, section, std::mem::take(relocations)));
        }
        Ok::<_, Error>(())
    })?;
    for (_, section, relocations) in &added {
        for &Relocation { offset, size, target, addend, .. } in relocations {
            let target = match target {
                RelocationTarget::Symbol(index) => Some(targets[index]),
                RelocationTarget::Section(id) => added.iter().find(|added| added.0 == id).map(|added| added.1),
            };
            let symbol = writer.file.section_symbol(target.ok_or_else(|| failure("DWARF refers to an empty section"))?);
            let kind = if size == 8 { RelocKind::Absolute64 } else { RelocKind::Absolute32 };
            writer.relocate((*section, offset as u64), kind, symbol, addend)?;
        }
    }
    Ok(())
}
