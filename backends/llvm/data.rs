//! Data atoms as globals: a packed struct of byte arrays, with one field for each address.

use gantry_object::elf::{link_name, section_of, size_of};
use gantry_object::{Atom, AtomKind, Reloc, RelocKind};
use inkwell::AddressSpace;
use inkwell::context::Context;
use inkwell::types::BasicTypeEnum;
use inkwell::values::{BasicValueEnum, GlobalValue};

use crate::raw;
use crate::unit::Unit;

/// An array type counts its elements in 32 bits.
const LONGEST_ARRAY: u64 = 1 << 31;

enum Field<'a> {
    Bytes(&'a [u8]),
    Zeros(u64),
    Address(Reloc),
}

fn fields(atom: &Atom) -> Vec<Field<'_>> {
    let mut relocs = atom.relocs.clone();
    relocs.sort_by_key(|reloc| reloc.offset);
    let (mut fields, mut offset) = (Vec::new(), 0);
    for reloc in relocs.into_iter().map(Some).chain([None]) {
        let end = reloc.map_or(size_of(atom), |reloc| reloc.offset.into());
        let given = atom.bytes.get(offset as usize..atom.bytes.len().min(end as usize)).unwrap_or_default();
        if given.iter().any(|&byte| byte != 0) {
            fields.push(Field::Bytes(given));
            offset += given.len() as u64;
        }
        while offset < end {
            let zeros = LONGEST_ARRAY.min(end - offset);
            fields.push(Field::Zeros(zeros));
            offset += zeros;
        }
        if let Some(reloc) = reloc {
            fields.push(Field::Address(reloc));
            offset += reloc.kind.bytes() as u64;
        }
    }
    fields
}

fn field_type<'c>(context: &'c Context, field: &Field) -> BasicTypeEnum<'c> {
    match field {
        Field::Bytes(bytes) => context.i8_type().array_type(bytes.len() as u32).into(),
        Field::Zeros(count) => context.i8_type().array_type(*count as u32).into(),
        Field::Address(Reloc { kind: RelocKind::Absolute64, .. }) => context.ptr_type(AddressSpace::default()).into(),
        Field::Address(_) => context.i32_type().into(),
    }
}

pub fn define<'c>(unit: &mut Unit<'c>, atom: &Atom) -> GlobalValue<'c> {
    let fields = fields(atom);
    let types: Vec<BasicTypeEnum> = fields.iter().map(|field| field_type(unit.context, field)).collect();
    let global = unit.module.add_global(unit.context.struct_type(&types, true), None, &link_name(&atom.name));
    unit.enter(atom.name, global, atom.linkage);
    global.set_alignment(atom.align.max(1));
    global.set_constant(!matches!(atom.kind, AtomKind::Variable(_)));
    section_of(atom).inspect(|name| global.set_section(Some(name)));
    global
}

pub fn initialize<'c>(unit: &mut Unit<'c>, atom: &Atom, global: GlobalValue<'c>) {
    let context = unit.context;
    let mut address = |name, addend: i64| {
        let offset = context.i64_type().const_int(addend as u64, true);
        raw::add_constant_offset(context.i8_type(), unit.address(name), offset)
    };
    let value = |field: &Field| -> BasicValueEnum<'c> {
        match *field {
            Field::Bytes(bytes) => context.const_string(bytes, false).into(),
            Field::Zeros(_) => field_type(context, field).const_zero(),
            Field::Address(reloc) => {
                let target = address(reloc.target, reloc.addend);
                match reloc.kind {
                    RelocKind::Absolute64 => target.into(),
                    RelocKind::Absolute32 => target.const_to_int(context.i32_type()).into(),
                    _ => {
                        let place = address(atom.name, reloc.offset.into()).const_to_int(context.i32_type());
                        target.const_to_int(context.i32_type()).const_sub(place).into()
                    }
                }
            }
        }
    };
    let values: Vec<BasicValueEnum> = fields(atom).iter().map(value).collect();
    global.set_initializer(&context.const_struct(&values, true));
}
