//! Dense copies of functions, which are cheap to inline and to encode.

use cranelift_entity::packed_option::ReservedValue;
use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap};
use gantry_ssa::{Block, Function, Op, Value};

/// A copy without unreachable blocks or unused value numbers. Blocks are in reverse postorder, and values in the
/// order of their blocks, parameters first.
pub fn copy(function: &Function) -> Function {
    let order = function.reverse_postorder();
    let mut block_numbers = SecondaryMap::with_default(Block::entry());
    let mut value_numbers = SecondaryMap::with_default(Value::reserved_value());
    let mut values = PrimaryMap::new();
    for (number, &block) in order.iter().enumerate() {
        block_numbers[block] = Block::new(number);
        for &value in function.blocks[block].params.iter().chain(&function.blocks[block].insts) {
            value_numbers[value] = values.push(function.values[value].clone());
        }
    }
    values.values_mut().flat_map(|inst| &mut inst.args).for_each(|arg| *arg = value_numbers[*arg]);
    let blocks = order.iter().map(|&block| {
        let mut data = function.blocks[block].clone();
        data.params.iter_mut().chain(&mut data.insts).for_each(|value| *value = value_numbers[*value]);
        data.exit.map_uses(|value| value_numbers[value]);
        data.exit.map_successors(|block| block_numbers[block]);
        data
    });
    let mut debug = function.debug.clone();
    for note in &mut debug.notes {
        let other_name = |&value: &Value| {
            let inst = &function.values[value];
            (inst.op == Op::Retype && function.values[inst.args[0]].ty == inst.ty).then(|| inst.args[0])
        };
        let mut numbers = std::iter::successors(note.value, other_name).map(|value| value_numbers[value]);
        note.value = numbers.find(|number| !number.is_reserved_value());
    }
    Function {
        id: function.id,
        free_vars: function.free_vars.clone(),
        attributes: function.attributes,
        values,
        blocks: blocks.collect(),
        frames: function.frames.clone(),
        debug,
        searched: Vec::new(),
    }
}

/// Takes a function that [`copy`] made.
pub fn has_loop(function: &Function) -> bool {
    function.blocks.iter().any(|(block, data)| data.exit.successors().iter().any(|&next| next <= block))
}
