//! Keeps each word in one load or store, so that a racy read sees a value that was written.
//!
//! LLVM splits a store of two joined halves if one is the bits of a float, and a load that is only taken apart. The
//! first is stopped by hiding where the bits come from, and the second by an atomic load. A loop with either is not
//! vectorised, so no other value gets them.

use cranelift_entity::{EntitySet, SecondaryMap};
use gantry_base::Set;
use gantry_lir::{Binary, Convert, Exit, Function, Inst, Op, Scalar, Slot, Value};

#[derive(Default)]
pub struct Words {
    /// The integers that hold the bits of a `float32`.
    pub float_bits: EntitySet<Value>,
    /// The words that are taken apart here, or that go to another function, which LLVM may inline.
    pub parted: EntitySet<Value>,
}

impl Words {
    pub fn of(function: &Function) -> Words {
        let blocks = || function.order.iter().map(|&block| &function.blocks[block]);
        let insts = || blocks().flat_map(|block| &block.insts);
        let mut words = Words { float_bits: float_bits(function, insts()), ..Words::default() };
        let truncated = insts().filter(|inst| inst.op == Op::Convert(Convert::Truncate));
        let truncated: Set<Value> = truncated.map(|inst| inst.args[0]).collect();
        for block in blocks() {
            let mut part = |values: &[Value]| {
                words.parted.extend(values.iter().copied().filter(|&value| function.values[value] == Scalar::I64));
            };
            for inst in &block.insts {
                match inst.op {
                    Op::Binary(Binary::UnsignedShiftRight | Binary::SignedShiftRight)
                        if truncated.contains(&inst.results[0]) =>
                    {
                        part(&inst.args[..1]);
                    }
                    Op::Call(..) | Op::CallIndirect(_) if !block.cold => part(&inst.args),
                    _ => {}
                }
            }
            if let Exit::Return(results) = &block.exit {
                part(results);
            }
        }
        words
    }
}

/// They come from a cast, or from a variable that is written as a float and read as an integer.
fn float_bits<'a>(function: &Function, insts: impl Iterator<Item = &'a Inst>) -> EntitySet<Value> {
    let mut slots = SecondaryMap::<Value, Option<Slot>>::new();
    let (mut floats, mut bits) = (Set::default(), EntitySet::new());
    for inst in insts {
        let gives_half = || function.values[inst.results[0]] == Scalar::I32;
        match inst.op {
            Op::SlotAddress(slot) => slots[inst.results[0]] = Some(slot),
            Op::Store { offset, .. } if function.values[inst.args[1]] == Scalar::F32 => {
                floats.extend(slots[inst.args[0]].map(|slot| (slot, offset)));
            }
            Op::Load { offset, .. }
                if gives_half() && slots[inst.args[0]].is_some_and(|slot| floats.contains(&(slot, offset))) =>
            {
                bits.insert(inst.results[0]);
            }
            Op::Convert(Convert::Bitcast) if gives_half() => drop(bits.insert(inst.results[0])),
            _ => {}
        }
    }
    bits
}
