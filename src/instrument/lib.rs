//! Adds to optimised Go SSA what the race detector and the fuzzer need to see. Lowering follows at once.

mod dictionary;
mod edges;
mod races;

pub use edges::count_edges;
use gantry_base::Site;
use gantry_ssa::{Function, Inst, Op, Value};
use gantry_types::Type;
pub use races::watch;

/// Makes the new list of a block's instructions.
struct Rewriter<'a> {
    function: &'a mut Function,
    insts: Vec<Value>,
    site: Site,
}

impl<'a> Rewriter<'a> {
    fn new(function: &'a mut Function, site: Site) -> Self {
        Rewriter { function, insts: Vec::new(), site }
    }

    fn emit(&mut self, op: Op, args: &[Value], ty: Type) -> Value {
        let value = self.function.values.push(Inst { op, args: args.into(), ty, site: self.site });
        self.insts.push(value);
        value
    }

    fn integer(&mut self, bits: u64, ty: Type) -> Value {
        self.emit(Op::Int(bits), &[], ty)
    }

    fn ty(&self, value: Value) -> Type {
        self.function.values[value].ty
    }
}
