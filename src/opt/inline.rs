//! Replaces calls of small functions with their bodies.

use cranelift_entity::{EntityRef, SecondaryMap};
use gantry_base::{Frame, Site};
use gantry_ssa::{
    Block, BlockData, Edge, Exit, FuncKind, FuncRef, Function, Inst, Op, Placement, Value, Values, Watch,
};
use gantry_types::Type;
use smallvec::smallvec;

use crate::simplify::{self, forward, origin};
use crate::summary::Inlinable;
use crate::{Pass, Summary, cost, defers, promote};

/// Each round can reveal the callee of an indirect call, as when an iterator calls a loop's body.
const MAX_ROUNDS: usize = 8;

pub trait Surroundings {
    fn summary(&mut self, callee: FuncRef) -> Option<&'static Summary>;

    fn observe(&mut self, pass: Pass, function: &Function);
}

/// Inlines what fits, and cleans up after it. Unreachable blocks are left empty.
pub fn optimize(function: &mut Function, inline: bool, surroundings: &mut dyn Surroundings) {
    surroundings.observe(Pass::Build, function);
    simplify::run(function);
    surroundings.observe(Pass::Simplify, function);
    if !inline {
        return;
    }
    defers::expand(function);
    surroundings.observe(Pass::Defers, function);
    let mut first_new = 0;
    for _ in 0..MAX_ROUNDS {
        let values = function.values.len();
        if !Round::new(function, &mut |callee| surroundings.summary(callee), first_new).run() {
            break;
        }
        first_new = values;
        simplify::run(function);
        surroundings.observe(Pass::Inline, function);
        if promote::run(function) {
            simplify::run(function);
            surroundings.observe(Pass::Promote, function);
        }
    }
}

type Summaries<'a> = dyn FnMut(FuncRef) -> Option<&'static Summary> + 'a;

struct Round<'a, 'b> {
    function: &'a mut Function,
    summaries: &'a mut Summaries<'b>,
    /// How often each closure is used.
    uses: SecondaryMap<Value, u8>,
    is_first: bool,
}

/// A call whose body is about to be copied.
struct Target {
    body: &'static Function,
    args: Values,
    free_vars: Values,
}

impl<'a, 'b> Round<'a, 'b> {
    fn new(function: &'a mut Function, summaries: &'a mut Summaries<'b>, first_new: usize) -> Self {
        let mut uses = SecondaryMap::<Value, u8>::new();
        for block in function.blocks.values() {
            let insts = block.insts.iter().map(|&value| &function.values[value]).filter(|inst| inst.op != Op::Retype);
            for used in insts.flat_map(|inst| inst.args.iter().copied()).chain(block.exit.uses()) {
                let used = origin(function, used);
                if matches!(function.values[used].op, Op::Closure(..)) {
                    uses[used] = uses[used].saturating_add(1);
                }
            }
        }
        Round { function, summaries, uses, is_first: first_new == 0 }
    }

    /// Returns whether anything was inlined.
    fn run(mut self) -> bool {
        let mut changed = false;
        for first in self.function.reverse_postorder() {
            let mut block = first;
            let insts = std::mem::take(&mut self.function.blocks[block].insts);
            self.function.blocks[block].insts.reserve(insts.len());
            for value in insts {
                if let Some(target) = self.choose(value) {
                    block = self.expand(block, value, &target);
                    changed = true;
                }
                self.function.blocks[block].insts.push(value);
            }
        }
        changed
    }

    fn choose(&mut self, call: Value) -> Option<Target> {
        let inst = &self.function.values[call];
        let (callee, args, free_vars, budget) = match inst.op {
            Op::Call(callee) => (callee, &inst.args[..], &[][..], cost::BUDGET),
            Op::CallValue => {
                let closure = origin(self.function, inst.args[0]);
                let Op::Closure(callee, _) = self.function.values[closure].op else { return None };
                let budget = if self.uses[closure] == 1 { cost::SINGLE_USE_BUDGET } else { cost::LITERAL_BUDGET };
                (callee, &inst.args[1..], &self.function.values[closure].args[..], budget)
            }
            _ => return None,
        };
        let budget = match callee.kind() {
            _ if self.function.values.len() > cost::LARGE_CALLER => cost::SMALL_BUDGET,
            FuncKind::Literal { .. } if inst.op != Op::CallValue => cost::LITERAL_BUDGET,
            FuncKind::Literal { .. } => budget,
            _ if matches!(self.function.id.kind(), FuncKind::Method { .. }) => cost::SMALL_BUDGET,
            _ => cost::BUDGET,
        };
        let inlinable: &'static Inlinable = (self.summaries)(callee)?.inlinable.as_ref()?;
        if inlinable.cost > budget || inlinable.has_unpolled_loop && !self.function.attributes.no_polls {
            return None;
        }
        let body = inlinable.body();
        if self.function.attributes.watch == Watch::Accesses && !may_be_watched(body) {
            return None;
        }
        // A closure's only use cannot be within itself, so this is another closure of the same code.
        let is_recursive = !self.is_first && budget != cost::SINGLE_USE_BUDGET && self.is_inside(inst.site, body);
        (!is_recursive).then(|| Target { body, args: args.into(), free_vars: free_vars.into() })
    }

    fn is_inside(&self, site: Site, body: &Function) -> bool {
        let frames = &self.function.frames;
        std::iter::successors(Some(site), |site| frames[site.frame as usize].caller)
            .any(|site| frames[site.frame as usize].function == body.frames[0].function)
    }

    /// Copies the body to the end of `block`, makes `call` name its results, and returns the block that follows.
    fn expand(&mut self, block: Block, call: Value, target: &Target) -> Block {
        let function = &mut *self.function;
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
}

/// Whether the race detector may see all that the body does. Inlined, it is watched as its caller is.
fn may_be_watched(body: &Function) -> bool {
    let touches_memory = |inst: &Inst| {
        matches!(inst.op, Op::Load | Op::Store | Op::Copy | Op::Clear | Op::ConvertString(_))
            || matches!(inst.op, Op::Append(_) | Op::AppendSlice | Op::CopySlice | Op::ClearSlice)
    };
    // gc's reports name a method's wrapper, which they would not if it were inlined.
    let is_wrapper = matches!(body.id.kind(), FuncKind::Method { .. });
    !is_wrapper && (body.attributes.watch == Watch::Accesses || !body.values.values().any(touches_memory))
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
