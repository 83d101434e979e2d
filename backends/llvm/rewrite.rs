//! Applies a package's part of the plan to its module, in place.

use gantry_base::{Set, Symbol};
use gantry_lir::link_time::{Part, Piece, Rewrite};
use gantry_object::elf::link_name;
use inkwell::attributes::{Attribute, AttributeLoc};
use inkwell::context::Context;
use inkwell::module::{Linkage, Module};
use inkwell::values::{BasicValueEnum, FunctionValue, GlobalValue, PointerValue};
use inkwell::{AddressSpace, GlobalVisibility};

use crate::unit::flag;
use crate::{guesses, pieces, raw};

/// Dead functions are left without users, for `globaldce` to remove.
pub fn apply<'c>(context: &'c Context, module: &Module<'c>, part: &Part) -> Result<(), String> {
    for rewrites in part.rewrites.chunk_by(|a, b| a.symbol == b.symbol) {
        // The rest are in the package's atoms.
        if let Some(table) = module.get_global(&link_name(&rewrites[0].symbol)).filter(|table| !table.is_declaration())
        {
            rewrite_table(context, module, table, rewrites)?;
        }
    }
    let live: Set<GlobalValue> = part.live.iter().filter_map(|&symbol| find(module, symbol)).collect();
    guesses::apply(context, module, &part.advice.guesses, &live).map_err(|error| error.to_string())?;
    for (symbols, attribute) in [(&part.advice.hot, "hot"), (&part.advice.inlined, "inlinehint")] {
        for function in symbols.iter().filter_map(|symbol| module.get_function(&link_name(symbol))) {
            function.add_attribute(AttributeLoc::Function, flag(context, attribute));
            for name in ["cold", "minsize", "optsize"] {
                function.remove_enum_attribute(AttributeLoc::Function, Attribute::get_named_enum_kind_id(name));
            }
        }
    }
    let is_dead = |global: &GlobalValue| !global.is_declaration() && !live.contains(global);
    for function in module.get_functions().map(|function| function.as_global_value()).filter(is_dead) {
        raw::leave_comdat(function);
        function.set_visibility(GlobalVisibility::Default);
        function.set_linkage(Linkage::Internal);
    }
    // A variable that is dead here may be live in the module or object that overrides it.
    module.get_globals().filter(is_dead).for_each(leave_undefined);
    let inlinable = if part.piece == Piece::Rest { pieces::keep_rest(module) } else { Vec::new() };
    let inlinable = inlinable.into_iter().map(FunctionValue::as_global_value);
    // The collector's masks describe whole variables, so LLVM must not split or drop one that holds pointers. Nor
    // may it move an empty one.
    let scanned = module.get_globals().filter(|variable| variable.get_section().is_some_and(|name| !name.is_empty()));
    let lent = part.lent.iter().filter_map(|&symbol| find(module, symbol)).filter(|global| !global.is_declaration());
    pin(context, module, &Vec::from_iter(scanned.chain(lent).chain(inlinable).map(GlobalValue::as_pointer_value)));
    Ok(())
}

pub fn leave_undefined(variable: GlobalValue) {
    raw::leave_comdat(variable);
    raw::remove_initializer(variable);
    variable.set_section(None);
    variable.set_linkage(Linkage::External);
}

fn find<'c>(module: &Module<'c>, symbol: Symbol) -> Option<GlobalValue<'c>> {
    let name = link_name(&symbol);
    module.get_function(&name).map(|function| function.as_global_value()).or_else(|| module.get_global(&name))
}

fn declare<'c>(context: &'c Context, module: &Module<'c>, symbol: Symbol) -> GlobalValue<'c> {
    let declared = module.add_global(context.i8_type(), None, &link_name(&symbol));
    declared.set_visibility(GlobalVisibility::Hidden);
    declared
}

/// Only the initialiser changes: the global keeps its type, linkage and COMDAT.
fn rewrite_table<'c>(
    context: &'c Context,
    module: &Module<'c>,
    table: GlobalValue<'c>,
    rewrites: &[Rewrite],
) -> Result<(), String> {
    let Some(BasicValueEnum::StructValue(contents)) = table.get_initializer() else {
        return Err(format!("{} is not a table", rewrites[0].symbol));
    };
    let mut fields: Vec<BasicValueEnum> = contents.get_fields().collect();
    let (mut offset, mut rewrites) = (0, rewrites.iter().peekable());
    for field in &mut fields {
        if let Some(rewrite) = rewrites.next_if(|rewrite| rewrite.offset == offset) {
            let target = rewrite.target.map(|to| find(module, to).unwrap_or_else(|| declare(context, module, to)));
            *field = match (target.map(GlobalValue::as_pointer_value), *field) {
                (None, _) => field.get_type().const_zero(),
                (Some(target), BasicValueEnum::IntValue(old)) => target.const_to_int(old.get_type()).into(),
                (Some(target), _) => target.into(),
            };
        }
        offset += match field {
            BasicValueEnum::ArrayValue(bytes) => bytes.get_type().len(),
            BasicValueEnum::IntValue(_) => 4,
            _ => 8,
        };
    }
    if let Some(missed) = rewrites.next() {
        return Err(format!("{} has no address at offset {}", missed.symbol, missed.offset));
    }
    table.set_initializer(&context.const_struct(&fields, true));
    Ok(())
}

fn pin<'c>(context: &'c Context, module: &Module<'c>, globals: &[PointerValue<'c>]) {
    if globals.is_empty() {
        return;
    }
    let list = context.ptr_type(AddressSpace::default()).const_array(globals);
    let used = module.add_global(list.get_type(), None, "llvm.compiler.used");
    used.set_initializer(&list);
    used.set_linkage(Linkage::Appending);
    used.set_section(Some("llvm.metadata"));
}
