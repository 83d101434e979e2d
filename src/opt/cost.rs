//! Which functions are small enough to inline.
//!
//! Programs count on gc's choices to stay free of allocations, so the scale is gc's (a budget of 80, of which one
//! call takes most), and nothing costs more here than it does there.

use gantry_contract::Routine;
use gantry_ssa::{Exit, FuncKind, Function, Inst, Op, Placement};
use gantry_types::Pragmas;

pub const BUDGET: u32 = 80;
/// For a function literal that is called where it is known.
pub const LITERAL_BUDGET: u32 = 2 * BUDGET;
/// For a literal that has no other use, whose code therefore only moves.
pub const SINGLE_USE_BUDGET: u32 = 10 * BUDGET;
/// Inside a wrapper, or a caller with more than [`LARGE_CALLER`] values.
pub const SMALL_BUDGET: u32 = 20;
pub const LARGE_CALLER: usize = 10_000;

/// A value this large would take that much of each caller's frame.
const MAX_VALUE_SIZE: u64 = 128 << 10;

const CALL: u32 = 57;
/// The most by which a body that is inlined may exceed the budget.
const MAX_REBATE: u32 = BUDGET;
/// What gc charges in place of a full call, where the callee was passed in or captured.
const CALL_OF_PARAMETER: u32 = 17;

pub fn keeps_own_frame(function: &Function) -> bool {
    let attributes = function.attributes;
    let pinned = Pragmas::NOINLINE | Pragmas::UINTPTRKEEPALIVE | Pragmas::UINTPTRESCAPES;
    let needs_frame = |inst: &Inst| match inst.op {
        Op::Go | Op::DeferFrame { .. } | Op::DeferAt | Op::Recover => true,
        Op::Load => inst.ty.size() > MAX_VALUE_SIZE,
        Op::Intrinsic(intrinsic) => intrinsic.needs_own_frame(),
        _ => false,
    };
    attributes.no_inline
        || attributes.system_stack
        || attributes.contiguous_args
        || function.id.func().is_some_and(|func| func.pragmas().contains(pinned))
        || function.blocks.values().flat_map(|block| &block.insts).any(|&value| needs_frame(&function.values[value]))
}

/// The cost of inlining `function`, if any caller may.
pub fn of(function: &Function) -> Option<u32> {
    let budget = if matches!(function.id.kind(), FuncKind::Literal { .. }) { SINGLE_USE_BUDGET } else { BUDGET };
    // A call of an empty function costs nothing once inlined, but the frames could still double at each level.
    if function.frames.len() > budget as usize {
        return None;
    }
    let mut by_frame = vec![0; function.frames.len()];
    let (mut total, mut allocates) = (0, false);
    for block in function.blocks.values() {
        let cost = match &block.exit {
            Exit::Jump(_) | Exit::Unreachable => 0,
            Exit::Switch { cases, .. } => cases.len() as u32,
            _ => 1,
        };
        by_frame[block.exit_site.frame as usize] += cost;
        total += cost;
        for &value in &block.insts {
            let inst = &function.values[value];
            allocates |= matches!(inst.op, Op::Alloc(Placement::Open) | Op::MakeSlice(_) | Op::MakeMap(_));
            let cost = match inst.op {
                Op::CallValue if matches!(function.values[inst.args[0]].op, Op::Param | Op::FreeVar(_)) => {
                    CALL_OF_PARAMETER
                }
                Op::Call(callee) if callee.symbol() == Routine::Throw.symbol() => 1,
                Op::Call(_) | Op::CallValue | Op::CallMethod(_) => CALL + inst.args.len() as u32,
                ref op => plain_cost(op),
            };
            by_frame[inst.site.frame as usize] += cost;
            total += cost;
            if total > budget + MAX_REBATE {
                return None;
            }
        }
    }
    if allocates && total > budget {
        total = with_inlined_calls_capped(function, by_frame);
    }
    (total <= budget && !keeps_own_frame(function)).then_some(total)
}

/// Charges no more for an inlined call than for the call. gc may not have inlined it, and a function such as
/// `utf16.Decode` counts on being inlined itself, so that what it allocates can live in its caller's frame.
fn with_inlined_calls_capped(function: &Function, mut by_frame: Vec<u32>) -> u32 {
    // A frame comes after its caller's.
    for (index, frame) in function.frames.iter().enumerate().rev() {
        if let Some(caller) = frame.caller {
            by_frame[caller.frame as usize] += by_frame[index].min(CALL);
        }
    }
    by_frame[0]
}

fn plain_cost(op: &Op) -> u32 {
    match op {
        Op::FreeVar(_)
        | Op::Int(_)
        | Op::Float(_)
        | Op::String(_)
        | Op::Zero
        | Op::Global(_)
        | Op::TypeDescriptor(_)
        | Op::Retype
        | Op::Compose
        | Op::Field(_)
        | Op::FieldAddr(_)
        | Op::NilCheck
        | Op::Len
        | Op::Cap
        | Op::Data
        | Op::Header
        | Op::KeepAlive
        | Op::Note(_)
        | Op::Escape => 0,
        Op::Alloc(_)
        | Op::Store
        | Op::Convert
        | Op::WithField(_)
        | Op::IndexAddr
        | Op::BoundsCheck(_)
        | Op::MakeInterface(_)
        | Op::Slice
        | Op::CallRuntime(_) => 1,
        Op::Closure(..) => 5,
        _ => 2,
    }
}
