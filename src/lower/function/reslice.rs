//! `x = append(x, …)` and `x = x[i:j]`, where `x` is in memory. Its pointer mostly stays in the same array, and then
//! the store needs no barrier.

use gantry_lir::Compare;
use gantry_ssa::{Op, Value};
use gantry_types::{Kind, Type};

use super::Lowering;
use super::uses::writes_memory;
use crate::abi::WORD;
use crate::emit::Operand;

/// Only so many of the latest loads are remembered.
const REMEMBERED_LOADS: usize = 8;

impl Lowering<'_> {
    /// Keeps the list of loaded slices and strings that memory still holds.
    pub(super) fn track_headers(&mut self, value: Value) {
        let inst = self.inst(value);
        match inst.op {
            Op::Load if inst.ty.is_string() || matches!(inst.ty.under(), Kind::Slice(_)) => {
                if self.loaded_headers.len() == REMEMBERED_LOADS {
                    self.loaded_headers.remove(0);
                }
                self.loaded_headers.push(value);
            }
            // It may write over any header in the spare capacity. As with gc, its own is taken to lie elsewhere.
            Op::Append(_) | Op::AppendSlice => self.loaded_headers.retain(|&header| header == inst.args[0]),
            ref op if writes_memory(op) => self.loaded_headers.clear(),
            _ => {}
        }
    }

    /// Returns false, having done nothing, unless the value is made from what the address holds.
    pub(super) fn store_over_origin(&mut self, address: Operand, value: Value) -> bool {
        let inst = self.inst(value);
        let (Op::Slice | Op::Append(_) | Op::AppendSlice, &[origin, ..]) = (&inst.op, &inst.args[..]) else {
            return false;
        };
        if !self.loaded_headers.contains(&origin)
            || self.b.known(address).in_frame
            || self.scalar(self.inst(origin).args[0]) != address
        {
            return false;
        }
        self.fresh = None;
        let (old, new) = (self.scalars(origin), self.scalars(value));
        if inst.op == Op::Slice {
            for (index, (&old, &new)) in (0..).zip(old.iter().zip(&new)) {
                if old != new {
                    self.b.store(address, index * WORD, new);
                }
            }
            return true;
        }
        let (grown, done) = (self.b.cold_block(), self.b.block());
        let has_grown = self.b.compare(Compare::Ne, new[2], old[2]);
        self.b.branch(has_grown, (grown, &[]), (done, &[]));
        self.b.switch_to(grown);
        let pointer = self.b.pointer(new[0]);
        self.store(address, &pointer.into(), Type::unsafe_pointer());
        self.b.store(address, 2 * WORD, new[2]);
        self.b.jump((done, &[]));
        self.b.switch_to(done);
        self.b.store(address, WORD, new[1]);
        true
    }
}
