//! Write barriers. Stores in a row share one test of whether the collector is marking.

use gantry_contract::{Routine, Variable};
use gantry_lir::{Access, Block, Op, Scalar, Value};

use super::{Builder, Operand};

/// Keeps the search among them short.
const MOST_BETWEEN: usize = 64;

/// The latest barrier.
#[derive(Clone, Copy)]
pub(super) struct Barrier {
    log: Block,
    /// Where its stores are.
    after: Block,
    /// This value and all later ones are computed too late for its log.
    first_late: Value,
}

impl Builder {
    /// Runs `log` if the collector is marking. The store must follow before any safepoint.
    pub fn write_barrier(&mut self, log: impl FnOnce(&mut Builder)) {
        let flag = self.load_as(Access::Volatile, Scalar::I32, Operand::address(Variable::WriteBarrier.symbol()), 0);
        let marking = self.is_nonzero(flag);
        self.rarely(marking, log);
    }

    /// The barrier for stores of pointers, each given with its slot.
    pub fn log_pointers(&mut self, stores: &[[Operand; 2]]) {
        let log_all = |b: &mut Builder| stores.iter().for_each(|store| drop(b.call(Routine::WritePointer, store)));
        match self.open_barrier.filter(|&barrier| self.can_join(barrier, stores.as_flattened())) {
            Some(barrier) => self.within(barrier.log, log_all),
            None => {
                let mut log = self.current;
                self.write_barrier(|b| {
                    log = b.current;
                    log_all(b);
                });
                self.open_barrier =
                    Some(Barrier { log, after: self.current, first_late: self.function.values.next_key() });
            }
        }
    }

    /// If one of the stores in between has the same slot, the log has both its old and its new pointer already.
    fn can_join(&self, barrier: Barrier, operands: &[Operand]) -> bool {
        let is_early = |operand: &Operand| !matches!(*operand, Operand::Value(value) | Operand::Offset(value, _) if value >= barrier.first_late);
        let is_quiet =
            |op| matches!(op, Op::Const(_) | Op::Address(_) | Op::SlotAddress(_) | Op::PtrAdd | Op::Store { .. });
        let between = &self.function.blocks[barrier.after].insts;
        self.current == barrier.after
            && operands.iter().all(is_early)
            && between.len() <= MOST_BETWEEN
            && between.iter().all(|inst| is_quiet(inst.op))
    }
}
