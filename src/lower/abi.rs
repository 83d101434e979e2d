//! The calling convention: which types are flat, and where results go.

use gantry_contract::Machine;
pub use gantry_contract::WORD;
use gantry_contract::layout::Layout;
use gantry_lir::{Access, Scalar};
use gantry_object::{AsmClass, AsmScalar, AsmSignature, AsmValue};
use gantry_types::{Basic, Kind, Type};
use smallvec::SmallVec;

const MAX_FLAT_SCALARS: usize = 8;

/// One scalar of a flat type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Part {
    pub offset: u32,
    pub scalar: Scalar,
    /// Whether the collector follows it. The first word of an interface is a pointer that it ignores.
    pub traced: bool,
    /// What a load of it may assume.
    pub access: Access,
}

pub type Parts = SmallVec<[Part; MAX_FLAT_SCALARS]>;

/// The scalars of a flat type in memory order, or `None` for a block. The type is not a tuple.
pub fn flatten(ty: Type) -> Option<Parts> {
    let mut parts = Parts::new();
    push_parts(ty, 0, &mut parts)?;
    Some(parts)
}

pub fn is_block(ty: Type) -> bool {
    matches!(ty.under(), Kind::Struct(_) | Kind::Array(..)) && flatten(ty).is_none()
}

fn push_parts(ty: Type, offset: u32, parts: &mut Parts) -> Option<()> {
    let mut push = |scalars: &[Scalar]| {
        if parts.len() + scalars.len() > MAX_FLAT_SCALARS {
            return None;
        }
        for (index, &scalar) in (0..).zip(scalars) {
            // A string that is passed off as a slice has any word for its capacity.
            let access = match ty.under() {
                Kind::Basic(Basic::String) | Kind::Slice(_) if index == 1 => Access::Length,
                Kind::Basic(Basic::String) | Kind::Slice(_) => Access::Header,
                _ => Access::Normal,
            };
            parts.push(Part { offset: offset + index * scalar.bytes(), scalar, traced: scalar == Scalar::Ptr, access });
        }
        Some(())
    };
    match ty.under() {
        Kind::Basic(Basic::String) => push(&[Scalar::Ptr, Scalar::I64]),
        Kind::Basic(Basic::Complex64) => push(&[Scalar::F32; 2]),
        Kind::Basic(Basic::Complex128) => push(&[Scalar::F64; 2]),
        Kind::Slice(elem) => push(&[pointer_to(elem), Scalar::I64, Scalar::I64]),
        Kind::Interface(_) => {
            push(&[Scalar::Ptr; 2])?;
            let tab = parts.len() - 2;
            parts[tab].traced = false;
            Some(())
        }
        Kind::Struct(_) | Kind::Array(..) if ty.size() == 0 => Some(()),
        Kind::Struct(fields) => (fields.iter().zip(ty.field_offsets()))
            .try_for_each(|(field, &at)| push_parts(field.ty, offset + at as u32, parts)),
        Kind::Array(elem, 1) => push_parts(elem, offset, parts),
        Kind::Array(..) => None,
        _ => push(&[scalar_of(ty)]),
    }
}

fn pointer_to(elem: Type) -> Scalar {
    if elem.is_not_in_heap() { Scalar::I64 } else { Scalar::Ptr }
}

/// The scalar of a boolean, an integer, a float, or a type that is one pointer.
pub fn scalar_of(ty: Type) -> Scalar {
    match ty.under() {
        Kind::Basic(Basic::Bool | Basic::Int8 | Basic::Uint8) => Scalar::I8,
        Kind::Basic(Basic::Int16 | Basic::Uint16) => Scalar::I16,
        Kind::Basic(Basic::Int32 | Basic::Uint32) => Scalar::I32,
        Kind::Basic(Basic::Int | Basic::Int64 | Basic::Uint | Basic::Uint64 | Basic::Uintptr) => Scalar::I64,
        Kind::Basic(Basic::Float32) => Scalar::F32,
        Kind::Basic(Basic::Float64) => Scalar::F64,
        Kind::Basic(Basic::UnsafePointer) | Kind::Map(..) | Kind::Chan(..) | Kind::Func(_) => Scalar::Ptr,
        Kind::Pointer(elem) => pointer_to(elem),
        _ => panic!("{ty} is not a scalar"),
    }
}

pub fn integer_of_size(bytes: u64) -> Scalar {
    match bytes {
        1 => Scalar::I8,
        2 => Scalar::I16,
        4 => Scalar::I32,
        _ => Scalar::I64,
    }
}

/// The scalars in which these results return, or `None` if they go through the result pointer.
pub fn result_scalars(machine: &Machine, results: &[Type]) -> Option<SmallVec<[Scalar; 4]>> {
    let scalars = scalars_of(results)?;
    (machine.results.excess(scalars.iter().copied()) == 0).then_some(scalars)
}

/// The scalars of these types in a row, if all are flat.
pub fn scalars_of(types: &[Type]) -> Option<SmallVec<[Scalar; 4]>> {
    let mut scalars = SmallVec::new();
    for &ty in types {
        scalars.extend(flatten(ty)?.iter().map(|part| part.scalar));
    }
    Some(scalars)
}

/// A type with the size and the pointers of one of the runtime's.
pub fn stand_in(layout: &Layout) -> Type {
    let pointers = layout.pointers.expect("the contract has its pointers");
    let word = |offset| if pointers.contains(&offset) { Type::unsafe_pointer() } else { Type::uintptr() };
    record((0..layout.size).step_by(WORD as usize).map(word))
}

/// A struct with fields of these types: the memory of results, and that of a closure.
pub fn record(members: impl IntoIterator<Item = Type>) -> Type {
    let name = gantry_types::Name { symbol: gantry_base::sym!("X"), package: None };
    let fields: SmallVec<[_; 8]> = members.into_iter().map(|ty| gantry_types::Field::new(name, ty)).collect();
    Type::structure(&fields)
}

/// What the assembler needs to adapt a function of this type to the convention that it was written for.
pub fn asm_signature(func: Type) -> AsmSignature {
    let signature = func.as_signature().expect("a function's type");
    let values = |types: &[Type]| types.iter().map(|&ty| asm_value(ty)).collect();
    AsmSignature { params: values(signature.params), results: values(signature.results) }
}

fn asm_value(ty: Type) -> AsmValue {
    let scalar = |part: &Part| AsmScalar {
        offset: part.offset,
        size: part.scalar.bytes(),
        class: match part.scalar {
            Scalar::Ptr => AsmClass::Pointer,
            Scalar::F32 | Scalar::F64 => AsmClass::Float,
            _ => AsmClass::Integer,
        },
    };
    let scalars = flatten(ty).map(|parts| parts.iter().map(scalar).collect());
    AsmValue { size: ty.size(), align: ty.align() as u32, scalars }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn scalars(ty: Type) -> Option<Vec<(u32, Scalar)>> {
        flatten(ty).map(|parts| parts.iter().map(|part| (part.offset, part.scalar)).collect())
    }

    #[test]
    fn flat_types_are_their_scalars_in_memory_order() {
        let mixed = record([Type::bool(), Type::array(Type::string(), 1), Type::complex64()]);
        let expected = [(0, Scalar::I8), (8, Scalar::Ptr), (16, Scalar::I64), (24, Scalar::F32), (28, Scalar::F32)];
        assert_eq!(scalars(mixed), Some(expected.to_vec()));
        assert_eq!(scalars(Type::array(record([]), 5)), Some(vec![]));
    }

    #[test]
    fn long_arrays_and_wide_structs_are_blocks() {
        assert!(is_block(Type::array(Type::uint8(), 2)));
        assert!(is_block(record([Type::slice(Type::int()); 3])));
        assert!(!is_block(record([Type::string(); 4])));
    }

    #[test]
    fn results_use_registers_only_if_all_fit() {
        assert!(
            result_scalars(&gantry_contract::amd64::MACHINE, &[Type::int(), Type::error(), Type::complex128()])
                .is_some()
        );
        assert!(result_scalars(&gantry_contract::amd64::MACHINE, &[Type::string(), Type::error()]).is_none());
        assert!(result_scalars(&gantry_contract::amd64::MACHINE, &[Type::float32(); 3]).is_none());
    }
}
