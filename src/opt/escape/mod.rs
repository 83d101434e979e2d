//! Escape analysis: which allocations can live in the frame, and where a function lets its inputs go.
//!
//! `flows` turns each instruction into edges between locations, ignoring order and fields. `graph` then finds the
//! memory whose address reaches something that outlives it: the heap, a result, a captured variable, or the next
//! iteration of a loop. Of the rest it finds what is never written, since `[]byte(s)` then needs no copy.

mod flows;
mod graph;

use gantry_ssa::{FuncRef, Function, Intrinsic, Op, Placement, Value};

/// Input `input`, followed `derefs` times, may end up in `sink`. The inputs are the parameters, then the free
/// variables.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Leak {
    pub input: u32,
    pub sink: Sink,
    pub derefs: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sink {
    Heap,
    Result(u32),
    /// What this input, a free variable, points to.
    Captured(u32),
    /// Something may be stored through it, or through what it leads to.
    Written,
}

#[derive(Clone, Default)]
pub struct Outcome {
    pub leaks: Vec<Leak>,
    placements: Vec<(Value, Placement)>,
    /// Conversions of strings to bytes that are neither written nor kept.
    borrowed: Vec<Value>,
}

/// Gives a callee's leaks, or nothing if it has no body.
pub type Callees<'a> = dyn Fn(FuncRef) -> Option<&'a [Leak]> + 'a;

pub fn analyze<'a>(function: &'a Function, callees: &'a Callees<'a>) -> Outcome {
    flows::collect(function, callees).solve()
}

impl Outcome {
    pub fn apply(&self, function: &mut Function) {
        for &value in &self.borrowed {
            function.values[value].op = Op::Intrinsic(Intrinsic::StringAsBytes);
        }
        for &(value, decided) in &self.placements {
            if let Op::Alloc(placement)
            | Op::MakeSlice(placement)
            | Op::Append(placement)
            | Op::Concat(placement)
            | Op::ConvertString(placement)
            | Op::MakeInterface(placement)
            | Op::MakeMap(placement)
            | Op::Closure(_, placement) = &mut function.values[value].op
                && *placement == Placement::Open
            {
                *placement = decided;
            }
        }
    }
}
