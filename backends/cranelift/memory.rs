//! Loads, stores, copies and atomics.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self, AtomicRmwOp, InstBuilder, MemFlagsData, types};
use cranelift_codegen::isa::CallConv;
use gantry_contract::Routine;
use gantry_lir::{Atomic, CallKind, Inst, Value};
use smallvec::SmallVec;

use crate::translate::Translator;

/// Every load precedes the first store, so a copy in line must fit in the vector registers.
const LONGEST_INLINE_COPY: u64 = 128;
const LONGEST_INLINE_CLEAR: u64 = 192;

/// Without the optimiser no access is dropped or moved, so this only spares Cranelift its records of traps.
const FLAGS: MemFlagsData = MemFlagsData::new().with_notrap();

/// Covers `size` bytes with the fewest accesses. A word at an aligned offset is never split.
fn pieces(size: u64) -> impl Iterator<Item = (ir::Type, i32)> {
    let mut offset = 0;
    std::iter::from_fn(move || {
        let widths = [types::I8X16, types::I64, types::I32, types::I16, types::I8];
        let ty = widths.into_iter().find(|ty| offset + u64::from(ty.bytes()) <= size)?;
        offset += u64::from(ty.bytes());
        Some((ty, offset as i32 - ty.bytes() as i32))
    })
}

impl Translator<'_> {
    pub fn load(&mut self, ty: ir::Type, address: Value, offset: i32) -> ir::Value {
        let address = self.value(address);
        self.builder.ins().load(ty, FLAGS, address, offset)
    }

    pub fn store(&mut self, address: Value, offset: i32, value: Value) {
        let (address, value) = (self.value(address), self.value(value));
        self.builder.ins().store(FLAGS, value, address, offset);
    }

    pub fn copy(&mut self, to: Value, from: Value, size: u64) {
        let (to, from) = (self.value(to), self.value(from));
        if size > LONGEST_INLINE_COPY {
            let size = self.literal(types::I64, size);
            return self.call(Routine::MoveLong.symbol(), CallKind::Leaf, CallConv::SystemV, &[to, from, size], &[]);
        }
        let loaded: SmallVec<[_; 12]> =
            pieces(size).map(|(ty, offset)| (self.builder.ins().load(ty, FLAGS, from, offset), offset)).collect();
        for (piece, offset) in loaded {
            self.builder.ins().store(FLAGS, piece, to, offset);
        }
    }

    pub fn clear(&mut self, address: Value, size: u64) {
        let address = self.value(address);
        if size > LONGEST_INLINE_CLEAR {
            let size = self.literal(types::I64, size);
            return self.call(Routine::ClearLong.symbol(), CallKind::Leaf, CallConv::SystemV, &[address, size], &[]);
        }
        let mut zero_vector = None;
        for (ty, offset) in pieces(size) {
            let zero = match ty {
                types::I8X16 => *zero_vector.get_or_insert_with(|| {
                    let zeros = self.builder.func.dfg.constants.insert([0; 16][..].into());
                    self.builder.ins().vconst(ty, zeros)
                }),
                _ => self.literal(ty, 0),
            };
            self.builder.ins().store(FLAGS, zero, address, offset);
        }
    }

    pub fn atomic(&mut self, op: Atomic, inst: &Inst) {
        let args = self.values(&inst.args);
        if op == Atomic::Store && !self.machine.orders_stores {
            self.builder.ins().atomic_store(FLAGS, args[1], args[0]);
            return;
        }
        let mut update = |op| {
            let ty = self.type_of(inst.args[1]);
            self.builder.ins().atomic_rmw(ty, FLAGS, op, args[0], args[1])
        };
        let result = match op {
            // Where stores are ordered, an exchange is cheaper than the store and fence of `atomic_store`.
            Atomic::Store | Atomic::Swap => update(AtomicRmwOp::Xchg),
            Atomic::Add => update(AtomicRmwOp::Add),
            Atomic::And => update(AtomicRmwOp::And),
            Atomic::Or => update(AtomicRmwOp::Or),
            Atomic::Load => {
                let ty = self.type_of(inst.results[0]);
                self.builder.ins().atomic_load(ty, FLAGS, args[0])
            }
            Atomic::CompareAndSwap => {
                let old = self.builder.ins().atomic_cas(FLAGS, args[0], args[1], args[2]);
                self.builder.ins().icmp(IntCC::Equal, old, args[1])
            }
        };
        if let Some(&value) = inst.results.first() {
            self.define(value, result);
        }
    }
}
