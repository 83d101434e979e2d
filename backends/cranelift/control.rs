//! The exits of blocks. A switch becomes a binary search that ends in jump tables where the keys are dense.

use cranelift_codegen::cursor::Cursor;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self, BlockArg, InstBuilder, TrapCode, types};
use gantry_lir::{Block, Edge, Exit};
use smallvec::SmallVec;

use crate::translate::Translator;

/// Fewer cases are compared one by one.
const FEWEST_CASES_TO_SEARCH: usize = 5;
const MOST_TABLE_ENTRIES_PER_CASE: u64 = 4;

impl Translator<'_> {
    pub fn exit(&mut self, exit: &Exit) {
        match exit {
            Exit::Jump(edge) => {
                let (to, args) = self.edge(edge);
                self.cursor.ins().jump(to, &args);
            }
            Exit::Branch(condition, taken, other) => {
                let condition = self.value(*condition);
                let ((taken, taken_args), (other, other_args)) = (self.edge(taken), self.edge(other));
                self.cursor.ins().brif(condition, taken, &taken_args, other, &other_args);
            }
            Exit::Switch { value, cases, default } => {
                let mut key = self.value(*value);
                if self.type_of(*value) != types::I64 {
                    key = self.cursor.ins().uextend(types::I64, key);
                }
                let mut cases = cases.clone();
                cases.sort_unstable();
                self.search(key, &cases, self.block(*default));
            }
            Exit::Return(values) => {
                let values = self.values(values);
                self.cursor.ins().return_(&values);
            }
            Exit::Unreachable => {
                self.cursor.ins().trap(TrapCode::unwrap_user(1));
            }
        }
    }

    fn edge(&mut self, edge: &Edge) -> (ir::Block, SmallVec<[BlockArg; 8]>) {
        let mut args = SmallVec::new();
        for (&param, &arg) in self.function.blocks[edge.to].params.iter().zip(&edge.args) {
            let value = self.value(arg);
            if let Some(slot) = self.parameter_slots[param] {
                let address = self.cursor.ins().stack_addr(types::I64, slot, 0);
                self.cursor.ins().store(ir::MemFlagsData::trusted(), value, address, 0);
            } else {
                args.push(value.into());
            }
        }
        (self.block(edge.to), args)
    }

    /// Branches to `taken` if the comparison holds, and otherwise continues in a new block.
    fn branch_if(&mut self, condition: IntCC, x: ir::Value, y: u64, taken: ir::Block) {
        let y = self.literal(types::I64, y);
        let holds = self.cursor.ins().icmp(condition, x, y);
        let next = self.cursor.func.dfg.make_block();
        self.cursor.ins().brif(holds, taken, &[], next, &[]);
        self.cursor.insert_block(next);
    }

    fn search(&mut self, key: ir::Value, cases: &[(u64, Block)], default: ir::Block) {
        if cases.len() < FEWEST_CASES_TO_SEARCH {
            for &(case, block) in cases {
                self.branch_if(IntCC::Equal, key, case, self.block(block));
            }
            self.cursor.ins().jump(default, &[]);
        } else if cases[cases.len() - 1].0 - cases[0].0 < cases.len() as u64 * MOST_TABLE_ENTRIES_PER_CASE {
            self.jump_table(key, cases, default);
        } else {
            let (below, rest) = cases.split_at(cases.len() / 2);
            let lower_half = self.cursor.func.dfg.make_block();
            self.branch_if(IntCC::UnsignedLessThan, key, rest[0].0, lower_half);
            self.search(key, rest, default);
            self.cursor.insert_block(lower_half);
            self.search(key, below, default);
        }
    }

    fn jump_table(&mut self, key: ir::Value, cases: &[(u64, Block)], default: ir::Block) {
        let (first, last) = (cases[0].0, cases[cases.len() - 1].0);
        let start = self.literal(types::I64, first);
        let index = if first == 0 { key } else { self.cursor.ins().isub(key, start) };
        self.branch_if(IntCC::UnsignedGreaterThan, index, last - first, default);
        let mut targets = vec![default; (last - first) as usize + 1];
        cases.iter().for_each(|&(case, block)| targets[(case - first) as usize] = self.block(block));
        let dfg = &mut self.cursor.func.dfg;
        let targets: Vec<ir::BlockCall> = targets.into_iter().map(|block| dfg.block_call(block, &[])).collect();
        let table = ir::JumpTableData::new(dfg.block_call(default, &[]), &targets);
        let table = self.cursor.func.create_jump_table(table);
        let index = self.cursor.ins().ireduce(types::I32, index);
        self.cursor.ins().br_table(index, table);
    }
}
