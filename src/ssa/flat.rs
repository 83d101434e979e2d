//! Which values live in registers.

use gantry_types::{Kind, Type};

/// Whether values of the type are few enough scalars to stay out of memory.
pub fn is_flat(ty: Type) -> bool {
    fn take_scalars(ty: Type, budget: u32) -> Option<u32> {
        match ty.under() {
            Kind::Struct(_) | Kind::Array(..) if ty.size() == 0 => Some(budget),
            Kind::Struct(fields) => fields.iter().try_fold(budget, |budget, field| take_scalars(field.ty, budget)),
            Kind::Array(elem, 1) => take_scalars(elem, budget),
            Kind::Array(..) => None,
            Kind::Slice(_) => budget.checked_sub(3),
            Kind::Interface(_) => budget.checked_sub(2),
            Kind::Basic(basic) if basic.is_string() || basic.is_complex() => budget.checked_sub(2),
            _ => budget.checked_sub(1),
        }
    }
    take_scalars(ty, 8).is_some()
}
