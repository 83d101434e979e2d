//! Atoms as a relocatable object, for the system's tools.

use std::error::Error;

use cranelift_codegen::ir::Signature;
use cranelift_codegen::isa::OwnedTargetIsa;
use cranelift_module::{DataDescription, FuncOrDataId, Linkage, Module};
use cranelift_object::{ObjectBuilder, ObjectModule, ObjectProduct};
use gantry_base::{Map, Symbol};
use gantry_contract::Machine;
use gantry_object::elf::{SPLIT_STACK_NOTES, is_zeroed, link_name, size_of};
use gantry_object::{Atom, AtomKind};
use object::write::{Relocation, SymbolId};
use object::{RelocationFlags, SectionKind};

type Outcome<T> = Result<T, Box<dyn Error>>;

pub fn write(isa: OwnedTargetIsa, machine: &Machine, name: Symbol, atoms: &[Atom]) -> Outcome<Vec<u8>> {
    let mut module =
        ObjectModule::new(ObjectBuilder::new(isa, name.as_str(), cranelift_module::default_libcall_names())?);
    let mut ids = Map::default();
    for atom in atoms {
        ids.insert(atom.name, define(&mut module, atom)?);
    }
    for reloc in atoms.iter().flat_map(|atom| &atom.relocs) {
        if let std::collections::hash_map::Entry::Vacant(free) = ids.entry(reloc.target) {
            free.insert(FuncOrDataId::Data(module.declare_data(
                &link_name(&reloc.target),
                Linkage::Import,
                false,
                false,
            )?));
        }
    }

    // A module can put only whole pointers in data, and descriptors hold addresses of 32 bits too.
    let mut product = module.finish();
    for atom in atoms {
        let defined = product.object.symbol(symbol_of(&product, ids[&atom.name]));
        let (section, start) = (defined.section.id().ok_or("a definition has no section")?, defined.value);
        for reloc in &atom.relocs {
            let relocation = Relocation {
                offset: start + u64::from(reloc.offset),
                symbol: symbol_of(&product, ids[&reloc.target]),
                addend: reloc.addend,
                flags: RelocationFlags::Elf { r_type: machine.relocation_type(reloc.kind) },
            };
            product.object.add_relocation(section, relocation)?;
        }
    }
    for note in SPLIT_STACK_NOTES {
        product.object.add_section(Vec::new(), note.into(), SectionKind::Other);
    }
    Ok(product.emit()?)
}

fn define(module: &mut ObjectModule, atom: &Atom) -> Outcome<FuncOrDataId> {
    let name = link_name(&atom.name);
    let linkage = if atom.linkage == gantry_object::Linkage::Unique { Linkage::Export } else { Linkage::Preemptible };
    let align = atom.align.max(1).into();
    if let AtomKind::Code(_) = atom.kind {
        // An object does not record signatures.
        let id = module.declare_function(&name, linkage, &Signature::new(module.isa().default_call_conv()))?;
        module.define_function_bytes(id, align, &atom.bytes, &[])?;
        return Ok(FuncOrDataId::Func(id));
    }
    let mut data = DataDescription::new();
    data.set_align(align);
    if is_zeroed(atom) {
        data.define_zeroinit(size_of(atom) as usize);
    } else {
        let mut bytes = atom.bytes.clone();
        bytes.resize(size_of(atom) as usize, 0);
        data.define(bytes.into());
    }
    let id = module.declare_data(&name, linkage, matches!(atom.kind, AtomKind::Variable(_)), false)?;
    module.define_data(id, &data)?;
    Ok(FuncOrDataId::Data(id))
}

fn symbol_of(product: &ObjectProduct, id: FuncOrDataId) -> SymbolId {
    match id {
        FuncOrDataId::Func(id) => product.function_symbol(id),
        FuncOrDataId::Data(id) => product.data_symbol(id),
    }
}
