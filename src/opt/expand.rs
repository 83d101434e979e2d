//! Puts a copy of a function's body in the place of a call.

use cranelift_entity::EntityRef;
use gantry_base::{Frame, Site};
use gantry_ssa::{Block, BlockData, Edge, Exit, Function, Inst, Op, Placement, Value, Values};
use gantry_types::Type;
use smallvec::smallvec;

use crate::promote;
use crate::simplify::forward;

/// A call whose body is about to be copied.
pub struct Target<'a> {
    pub body: &'a Function,
    pub args: Values,
    pub free_vars: Values,
}

/// Inlines each call for which `choose` has a target, and returns whether there was one.
pub fn expand_chosen<'a>(
    function: &mut Function,
    mut choose: impl FnMut(&Function, Value) -> Option<Target<'a>>,
) -> bool {
    let mut changed = false;
    for mut block in function.reverse_postorder() {
        let insts = std::mem::take(&mut function.blocks[block].insts);
        function.blocks[block].insts.reserve(insts.len());
        for value in insts {
            if let Some(target) = choose(function, value) {
                block = expand(function, block, value, &target);
                changed = true;
            }
            function.blocks[block].insts.push(value);
        }
    }
    changed
}

/// Copies the body to the end of `block`, makes `call` name its results, and returns the block that follows.
fn expand(function: &mut Function, block: Block, call: Value, target: &Target) -> Block {
    let body = target.body;
    let call_site = function.values[call].site;
    function.attributes.is_formula &= body.attributes.is_formula;

    let first_frame = function.frames.len() as u32;
    let move_site = |site: Site| Site { frame: site.frame + first_frame, ..site };
    let move_frame = |frame: &Frame| Frame { caller: Some(frame.caller.map_or(call_site, move_site)), ..*frame };
    function.frames.extend(body.frames.iter().map(move_frame));

    let first_value = function.values.len();
    let move_value = |value: Value| Value::new(value.index() + first_value);
    let first_note = function.debug.notes.len() as u32;
    function.debug.append(&body.debug, first_frame, move_value);
    for inst in body.values.values() {
        let (op, args) = match inst.op {
            Op::Note(index) => (Op::Note(first_note + index), smallvec![]),
            Op::FreeVar(index) => (Op::Retype, smallvec![target.free_vars[index as usize]]),
            _ => (inst.op.clone(), inst.args.iter().copied().map(move_value).collect()),
        };
        function.values.push(Inst { op, args, ty: inst.ty, site: move_site(inst.site) });
    }
    for (&param, &arg) in body.blocks[Block::entry()].params.iter().zip(&target.args) {
        forward(function, move_value(param), arg);
        function.blocks[block].insts.push(move_value(param));
    }

    // The body's entry continues `block`, which hands its exit to the block after the call.
    let exit = std::mem::take(&mut function.blocks[block].exit);
    let exit_site = function.blocks[block].exit_site;
    let first_block = function.blocks.len() - 1;
    let move_block = |old: Block| if old.index() == 0 { block } else { Block::new(old.index() + first_block) };
    let mut returns = Vec::new();
    for (old, data) in body.blocks.iter() {
        if old.index() > 0 {
            let params = data.params.iter().copied().map(move_value).collect();
            function.blocks.push(BlockData { params, ..BlockData::default() });
        }
        let new = &mut function.blocks[move_block(old)];
        new.insts.extend(data.insts.iter().copied().map(move_value));
        (new.exit, new.exit_site) = (data.exit.clone(), move_site(data.exit_site));
        new.exit.map_uses(move_value);
        new.exit.map_successors(move_block);
        if let Exit::Return(values) = &mut new.exit {
            returns.push((move_block(old), std::mem::take(values)));
        }
    }

    let (after, results) = match returns.as_mut_slice() {
        [(only, values)] => (*only, std::mem::take(values)),
        _ => join_returns(function, block, returns, body.id.signature().results, call_site),
    };
    (function.blocks[after].exit, function.blocks[after].exit_site) = (exit, exit_site);
    let inst = &mut function.values[call];
    (inst.op, inst.args) = (if results.len() == 1 { Op::Retype } else { Op::Compose }, results);
    after
}

/// Sends each return to one new block, and gives that block and the results in it.
fn join_returns(
    function: &mut Function,
    entry: Block,
    mut returns: Vec<(Block, Values)>,
    types: &[Type],
    site: Site,
) -> (Block, Values) {
    let after = function.blocks.push(BlockData::default());
    let add = |function: &mut Function, block: Block, op, args, ty| {
        let value = function.values.push(Inst { op, args, ty, site });
        function.blocks[block].insts.push(value);
        value
    };
    let mut results = Values::new();
    for (index, &ty) in types.iter().enumerate() {
        results.push(if promote::is_flat(ty) {
            let param = function.values.push(Inst { op: Op::Param, args: smallvec![], ty, site });
            function.blocks[after].params.push(param);
            param
        } else {
            // Only flat values travel along edges.
            let cell = add(function, entry, Op::Alloc(Placement::Open), smallvec![], Type::pointer(ty));
            for (block, values) in &returns {
                add(function, *block, Op::Store, smallvec![cell, values[index]], Type::void());
            }
            add(function, after, Op::Load, smallvec![cell], ty)
        });
    }
    for (block, values) in &mut returns {
        let args = values.iter().zip(types).filter(|(_, ty)| promote::is_flat(**ty)).map(|(value, _)| *value);
        function.blocks[*block].exit = Exit::Jump(Edge { to: after, args: args.collect() });
    }
    (after, results)
}
