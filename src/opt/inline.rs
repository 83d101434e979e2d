//! Chooses the calls of small functions that their bodies replace.

use cranelift_entity::SecondaryMap;
use gantry_base::Site;
use gantry_ssa::{FuncKind, FuncRef, Function, Inst, Op, Value, Watch};

use crate::expand::{Target, expand_chosen};
use crate::simplify::{self, origin};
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
        let summaries = &mut |callee| surroundings.summary(callee);
        let mut round = Round::new(function, summaries, first_new);
        if !expand_chosen(function, |function, call| round.choose(function, call)) {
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
    summaries: &'a mut Summaries<'b>,
    /// How often each closure is used.
    uses: SecondaryMap<Value, u8>,
    is_first: bool,
}

impl<'a, 'b> Round<'a, 'b> {
    fn new(function: &Function, summaries: &'a mut Summaries<'b>, first_new: usize) -> Self {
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
        Round { summaries, uses, is_first: first_new == 0 }
    }

    fn choose(&mut self, function: &Function, call: Value) -> Option<Target<'static>> {
        let inst = &function.values[call];
        let (callee, args, free_vars, budget) = match inst.op {
            Op::Call(callee) => (callee, &inst.args[..], &[][..], cost::BUDGET),
            Op::CallValue => {
                let closure = origin(function, inst.args[0]);
                let Op::Closure(callee, _) = function.values[closure].op else { return None };
                let budget = if self.uses[closure] == 1 { cost::SINGLE_USE_BUDGET } else { cost::LITERAL_BUDGET };
                (callee, &inst.args[1..], &function.values[closure].args[..], budget)
            }
            _ => return None,
        };
        let budget = match callee.kind() {
            _ if function.values.len() > cost::LARGE_CALLER => cost::SMALL_BUDGET,
            FuncKind::Literal { .. } if inst.op != Op::CallValue => cost::LITERAL_BUDGET,
            FuncKind::Literal { .. } => budget,
            _ if matches!(function.id.kind(), FuncKind::Method { .. }) => cost::SMALL_BUDGET,
            _ => cost::BUDGET,
        };
        let inlinable: &'static Inlinable = (self.summaries)(callee)?.inlinable.as_ref()?;
        if inlinable.cost > budget || inlinable.has_unpolled_loop && !function.attributes.no_polls {
            return None;
        }
        let body = inlinable.body();
        if function.attributes.watch == Watch::Accesses && !may_be_watched(body) {
            return None;
        }
        // A closure's only use cannot be within itself, so this is another closure of the same code.
        let is_recursive =
            !self.is_first && budget != cost::SINGLE_USE_BUDGET && Self::is_inside(function, inst.site, body);
        (!is_recursive).then(|| Target { body, args: args.into(), free_vars: free_vars.into() })
    }

    fn is_inside(function: &Function, site: Site, body: &Function) -> bool {
        let frames = &function.frames;
        std::iter::successors(Some(site), |site| frames[site.frame as usize].caller)
            .any(|site| frames[site.frame as usize].function == body.frames[0].function)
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
