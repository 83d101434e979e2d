//! Divides a module between machine code that serves every program, and the rest, which follows the plan.
//!
//! Only functions that no other module can define are common. Data always follows the plan.

use gantry_lir::Priority;
use inkwell::attributes::{Attribute, AttributeLoc};
use inkwell::module::{Linkage, Module};
use inkwell::values::FunctionValue;

use crate::{raw, rewrite};

/// Before optimisation. No importer would inline a longer function.
const MOST_LENT_INSTRUCTIONS: usize = 200;

fn has(function: FunctionValue, attribute: &str) -> bool {
    function.get_enum_attribute(AttributeLoc::Function, Attribute::get_named_enum_kind_id(attribute)).is_some()
}

fn priority(function: FunctionValue) -> Priority {
    match (has(function, "cold"), has(function, "optsize")) {
        (true, _) => Priority::Cold,
        (_, true) => Priority::Size,
        _ => Priority::Speed,
    }
}

fn is_worth_inlining(function: FunctionValue) -> bool {
    let instructions = function.get_basic_block_iter().flat_map(|block| block.get_instructions());
    priority(function) == Priority::Speed
        && !has(function, "noinline")
        && instructions.take(MOST_LENT_INSTRUCTIONS).count() < MOST_LENT_INSTRUCTIONS
}

/// Another piece has the code. Returns whether the body stays for the inliner.
fn give_up(function: FunctionValue) -> bool {
    raw::leave_comdat(function.as_global_value());
    let stays = function.get_linkage() != Linkage::WeakAny && is_worth_inlining(function);
    if stays {
        function.set_linkage(Linkage::AvailableExternally);
    } else {
        raw::remove_body(function);
    }
    stays
}

fn defined<'c>(module: &Module<'c>) -> Vec<FunctionValue<'c>> {
    module.get_functions().filter(|function| function.count_basic_blocks() != 0).collect()
}

fn is_common(function: FunctionValue) -> bool {
    function.get_linkage() == Linkage::External
}

/// Makes a module to which the plan has been applied into [`Piece::Rest`]. Returns what must stay although the module
/// does not use it.
pub fn keep_rest<'c>(module: &Module<'c>) -> Vec<FunctionValue<'c>> {
    defined(module).into_iter().filter(|&function| is_common(function) && give_up(function)).collect()
}

/// Makes a module into [`Piece::Common`].
pub fn keep_common(module: &Module, wanted: Priority) {
    for function in defined(module).into_iter().filter(|&it| !is_common(it) || priority(it) != wanted) {
        give_up(function);
    }
    module.get_globals().for_each(rewrite::leave_undefined);
}
