//! The integers that must be loaded or stored in one access, so that a racy read sees a value that was written.
//!
//! LLVM splits a store of two joined halves, and a load that is only taken apart. An atomic access stays whole, but
//! a loop with one is not vectorised. So only these are atomic: those of a value that is joined or taken apart here,
//! or that comes from or goes to another function, which LLVM may inline.

use cranelift_entity::{EntitySet, SecondaryMap};
use gantry_lir::{Binary, Convert, Exit, Function, Op, Scalar, Value};

#[derive(Default)]
pub struct Words {
    joined: EntitySet<Value>,
    parted: EntitySet<Value>,
}

impl Words {
    pub fn of(function: &Function) -> Words {
        let mut words = Words::default();
        let mut shifted = EntitySet::new();
        let mut truncations = SecondaryMap::<Value, bool>::new();
        let mut shifts = Vec::new();
        words.joined.extend(function.blocks[function.order[0]].params.iter().copied());
        for block in function.order.iter().map(|&block| &function.blocks[block]) {
            for inst in &block.insts {
                match inst.op {
                    Op::Binary(Binary::ShiftLeft) => shifted.extend(inst.results.iter().copied()),
                    Op::Binary(Binary::Or | Binary::Xor | Binary::Add) => {
                        if inst.args.iter().any(|&arg| shifted.contains(arg)) {
                            words.joined.insert(inst.results[0]);
                        }
                    }
                    Op::Binary(Binary::UnsignedShiftRight | Binary::SignedShiftRight) => {
                        shifts.push((inst.args[0], inst.results[0]));
                    }
                    Op::Convert(Convert::Truncate) => truncations[inst.args[0]] = true,
                    Op::Call(..) | Op::CallIndirect(_) if !block.cold => {
                        words.parted.extend(inst.args.iter().copied());
                        words.joined.extend(inst.results.iter().copied());
                    }
                    _ => {}
                }
            }
            if let Exit::Return(results) = &block.exit {
                words.parted.extend(results.iter().copied());
            }
        }
        words.parted.extend(shifts.into_iter().filter(|&(_, high)| truncations[high]).map(|(whole, _)| whole));
        words
    }

    pub fn is_stored_whole(&self, function: &Function, value: Value) -> bool {
        function.values[value] == Scalar::I64 && self.joined.contains(value)
    }

    pub fn is_loaded_whole(&self, function: &Function, value: Value) -> bool {
        function.values[value] == Scalar::I64 && self.parted.contains(value)
    }
}
