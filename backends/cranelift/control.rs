//! The exits of blocks.

use cranelift_codegen::ir::{self, BlockArg, InstBuilder, TrapCode, types};
use cranelift_frontend::Switch;
use gantry_lir::{Block, Edge, Exit, Value};
use smallvec::SmallVec;

use crate::translate::Translator;

/// Fewer cases are quicker to compare than to look up, unless they adjoin.
const FEWEST_CASES_TO_FILL: usize = 5;
const WIDEST_FILLED_GAP: u64 = 8;

impl Translator<'_> {
    pub fn exit(&mut self, exit: &Exit) {
        match exit {
            Exit::Jump(edge) => {
                let (to, args) = self.edge(edge);
                self.builder.ins().jump(to, &args);
            }
            Exit::Branch(condition, taken, other) => {
                let condition = self.value(*condition);
                let ((taken, taken_args), (other, other_args)) = (self.edge(taken), self.edge(other));
                self.builder.ins().brif(condition, taken, &taken_args, other, &other_args);
            }
            Exit::Switch { value, cases, default } => self.switch(*value, cases, self.block(*default)),
            Exit::Return(values) => {
                let values = self.values(values);
                self.builder.ins().return_(&values);
            }
            Exit::Unreachable => {
                self.builder.ins().trap(TrapCode::unwrap_user(1));
            }
        }
    }

    fn edge(&mut self, edge: &Edge) -> (ir::Block, SmallVec<[BlockArg; 8]>) {
        let mut args = SmallVec::new();
        for (&param, &arg) in self.function.blocks[edge.to].params.iter().zip(&edge.args) {
            let value = self.value(arg);
            if let Some(slot) = self.parameter_slots[param] {
                let address = self.builder.ins().stack_addr(types::I64, slot, 0);
                self.builder.ins().store(ir::MemFlagsData::trusted(), value, address, 0);
            } else {
                args.push(value.into());
            }
        }
        (self.block(edge.to), args)
    }

    fn switch(&mut self, value: Value, cases: &[(u64, Block)], default: ir::Block) {
        let mut keys: Vec<u64> = cases.iter().map(|case| case.0).collect();
        keys.sort_unstable();
        let mut switch = Switch::new();
        cases.iter().for_each(|&(key, block)| switch.set_entry(key.into(), self.block(block)));
        // Only adjoining keys share a jump table.
        if keys.len() >= FEWEST_CASES_TO_FILL {
            let gaps = keys.windows(2).filter(|pair| pair[1] - pair[0] <= WIDEST_FILLED_GAP);
            gaps.flat_map(|pair| pair[0] + 1..pair[1]).for_each(|key| switch.set_entry(key.into(), default));
        }
        // A table takes an index of 32 bits, and keys are compared as signed immediates.
        let is_narrow = self.type_of(value) != types::I64 && keys.last().is_none_or(|&key| i32::try_from(key).is_ok());
        let ty = if is_narrow { types::I32 } else { types::I64 };
        let mut key = self.value(value);
        if self.type_of(value) != ty {
            key = self.builder.ins().uextend(ty, key);
        }
        switch.emit(&mut self.builder, key, default);
    }
}
