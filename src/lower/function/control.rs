//! Blocks, their parameters and exits.

use gantry_contract::Routine;
use gantry_lir as lir;
use gantry_ssa::{self as ssa, Block, Edge, Exit, Op, Value};
use gantry_types::Type;

use super::Lowering;
use super::polls::Strip;
use super::value::{Lowered, is_tuple};
use crate::abi::flatten;
use crate::emit::{Operand, Operands};
use crate::equality::Test;

/// What an edge hands to a block's parameters.
#[derive(Default)]
struct Transfer {
    scalars: Operands,
    /// The parameter's slot, and what goes there.
    blocks: Vec<(Operand, Lowered, Type)>,
}

impl Transfer {
    fn add(&mut self, param: &Lowered, arg: &Lowered, ty: Type) {
        match (param, arg) {
            (Lowered::Members(params), Lowered::Members(args)) => (params.iter().zip(args.iter()).zip(ty.members()))
                .for_each(|((param, arg), &ty)| self.add(param, arg, ty)),
            (&Lowered::Memory(slot), _) => self.blocks.extend((param != arg).then(|| (slot, arg.clone(), ty))),
            _ if is_tuple(ty) => {}
            _ => self.scalars.extend_from_slice(arg.scalars()),
        }
    }
}

impl Lowering<'_> {
    pub(super) fn lower_block(&mut self, block: Block) {
        let data = &self.source.blocks[block];
        self.block = block;
        if let Some(entry) = self.entries[block].filter(|&entry| entry != self.b.current()) {
            self.b.switch_to(entry);
            self.fresh = None;
            self.loaded_headers.clear();
        }
        let mut strip = None;
        if !self.source.attributes.no_polls && self.flow.is_header(block) {
            let first = data.insts.iter().map(|&value| self.inst(value)).find(|inst| !matches!(inst.op, Op::Note(_)));
            self.set_site(first.map_or(data.exit_site, |first| first.site));
            strip = self.make_preemptible(block);
        }
        self.poll_if_due(block);
        let fused = self.fused_condition(data);
        data.insts.iter().filter(|&&value| Some(value) != fused).for_each(|&value| self.lower_inst(value));
        self.set_site(data.exit_site);
        match &data.exit {
            Exit::Jump(edge) => self.jump(edge),
            Exit::Branch(condition, yes, no) if let Some((strip, stays_if)) = strip => {
                let holds = self.scalar(*condition);
                let (holds, round, out) = if stays_if { (holds, yes, no) } else { (self.b.not(holds), no, yes) };
                self.branch_in_strip(holds, strip, round, out)
            }
            Exit::Branch(condition, yes, no) => self.branch(*condition, fused.is_some(), yes, no),
            Exit::Switch { value, cases, default } => self.switch(*value, cases, *default),
            Exit::Return(results) => {
                let results: smallvec::SmallVec<[_; 2]> = results.iter().map(|&result| self.get(result)).collect();
                self.return_values(&results);
            }
            Exit::Panic(value) => self.b.call_and_stop(Routine::Panic, &self.scalars(*value)),
            Exit::Unreachable => self.b.exit(lir::Exit::Unreachable),
        }
        self.release_scratch();
    }

    /// A comparison of several steps that only the block's branch uses, so that each step can branch by itself.
    fn fused_condition(&self, data: &ssa::BlockData) -> Option<Value> {
        let Exit::Branch(condition, ..) = data.exit else { return None };
        let inst = self.inst(condition);
        let is_equality = matches!(inst.op, Op::Compare(ssa::Compare::Eq | ssa::Compare::Ne));
        let is_fused = is_equality
            && data.insts.last() == Some(&condition)
            && self.uses.is_consumed(condition)
            && Some(self.type_of(inst.args[0])).is_some_and(|ty| ty.size() > crate::abi::WORD);
        is_fused.then_some(condition)
    }

    /// Where a block starts. Its parameters are made when the first edge to it is.
    fn entry(&mut self, block: Block) -> lir::Block {
        if let Some(entry) = self.entries[block] {
            return entry;
        }
        let data = &self.source.blocks[block];
        let is_cold = matches!(data.exit, Exit::Panic(_) | Exit::Unreachable);
        let entry = if is_cold { self.b.cold_block() } else { self.b.block() };
        self.b.function.blocks[entry].failing = self.failing.contains(block);
        if self.flow.only_predecessor(block).is_none() {
            for &param in &data.params {
                self.values[param] = self.block_param(entry, self.type_of(param));
            }
        }
        self.entries[block] = Some(entry);
        entry
    }

    pub(super) fn block_param(&mut self, block: lir::Block, ty: Type) -> Lowered {
        if is_tuple(ty) {
            return Lowered::tuple(ty.members().iter().map(|&member| self.block_param(block, member)));
        }
        match flatten(ty) {
            Some(parts) => Lowered::Flat(parts.iter().map(|part| self.b.param(block, part.scalar)).collect()),
            None => Lowered::Memory(self.slot(ty)),
        }
    }

    /// Matches an edge's arguments to the parameters. Those of a block with one edge just become its arguments.
    fn transfer(&mut self, edge: &Edge) -> Transfer {
        let mut transfer = Transfer::default();
        let is_only_edge = self.flow.only_predecessor(edge.to).is_some();
        for (&param, &arg) in self.source.blocks[edge.to].params.iter().zip(&edge.args) {
            match is_only_edge {
                true => self.values[param] = self.get(arg),
                false => transfer.add(&self.values[param], &self.values[arg], self.type_of(param)),
            }
        }
        transfer
    }

    fn finish_edge(&mut self, edge: &Edge, mut transfer: Transfer) {
        // Around a loop, an argument may lie in a slot that is about to be written.
        if self.flow.is_back_edge(self.block, edge.to) && !matches!(*transfer.blocks, [(_, Lowered::Memory(_), _)]) {
            for (_, arg, ty) in &mut transfer.blocks {
                *arg = Lowered::Memory(self.stage(arg, *ty));
            }
        }
        for (slot, arg, ty) in &transfer.blocks {
            self.initialize(*slot, arg, *ty);
        }
        let entry = self.entry(edge.to);
        self.b.jump((entry, &transfer.scalars));
    }

    fn jump(&mut self, edge: &Edge) {
        if self.flow.only_predecessor(edge.to).is_some() {
            // That block is lowered next, and carries on here.
            self.transfer(edge);
            return;
        }
        self.entry(edge.to);
        let transfer = self.transfer(edge);
        self.finish_edge(edge, transfer);
    }

    /// What a branch jumps to. The edge gets a block of its own if it copies blocks, or may take no arguments.
    fn target(&mut self, edge: &Edge, may_have_args: bool) -> (lir::Block, Operands) {
        let entry = self.entry(edge.to);
        let transfer = self.transfer(edge);
        if transfer.blocks.is_empty() && (may_have_args || transfer.scalars.is_empty()) {
            return (entry, transfer.scalars);
        }
        let (resume, split) = (self.b.current(), self.b.block());
        self.b.function.blocks[split].failing = self.failing.contains(edge.to);
        self.b.switch_to(split);
        self.finish_edge(edge, transfer);
        self.b.switch_to(resume);
        (split, Operands::new())
    }

    fn branch<'e>(&mut self, condition: Value, is_fused: bool, mut yes: &'e Edge, mut no: &'e Edge) {
        let inst = self.inst(condition);
        self.learn_non_nil(inst, yes, no);
        let is_inverted = match inst.op {
            Op::Unary(ssa::Unary::Not) => true,
            Op::Compare(ssa::Compare::Ne) => is_fused,
            _ => false,
        };
        if is_inverted {
            std::mem::swap(&mut yes, &mut no);
        }
        let (no_block, no_args) = self.target(no, !is_fused && yes.to != no.to);
        let holds = if is_fused {
            self.set_site(inst.site);
            let mut test = Test::new(Some(no_block));
            self.test_equal(&mut test, inst.args[0], inst.args[1]);
            test.into_pending()
        } else {
            self.scalar(if is_inverted { inst.args[0] } else { condition })
        };
        let (yes_block, yes_args) = self.target(yes, true);
        self.b.branch(holds, (yes_block, &yes_args), (no_block, &no_args));
    }

    /// The rounds have one way out, for the end of the loop and that of the strip. LLVM vectorises a sum only then.
    fn branch_in_strip(
        &mut self,
        holds: Operand,
        Strip { goes_on, implies_test, pause }: Strip,
        round: &Edge,
        out: &Edge,
    ) {
        let (out_block, out_args) = self.target(out, true);
        let (round_block, round_args) = self.target(round, true);
        let stop = self.b.block();
        let stays = if implies_test { goes_on } else { self.b.both(holds, goes_on) };
        self.b.branch(stays, (round_block, &round_args), (stop, &[]));
        self.b.within(stop, |b| b.branch(holds, (pause, &[]), (out_block, &out_args)));
    }

    /// After `p != nil`, `p` needs no check.
    fn learn_non_nil(&mut self, condition: &ssa::Inst, yes: &Edge, no: &Edge) {
        let unequal = match condition.op {
            Op::Compare(ssa::Compare::Ne) => yes.to,
            Op::Compare(ssa::Compare::Eq) => no.to,
            _ => return,
        };
        let (x, y) = (condition.args[0], condition.args[1]);
        if self.inst(y).op == Op::Zero && self.type_of(x).has_nil() && self.flow.only_predecessor(unequal).is_some() {
            let pointer = self.scalar(x);
            let is_known = self.checked.get(&pointer).is_some_and(|&block| self.flow.dominates(block, self.block));
            if !is_known {
                self.checked.insert(pointer, unequal);
            }
        }
    }

    fn switch(&mut self, value: Value, cases: &[(u64, Block)], default: Block) {
        let value = self.scalar(value);
        let scalar = self.b.scalar(value);
        let key = |bits| Operand::int(scalar, bits).bits().expect("a constant");
        let cases = cases.iter().map(|&(bits, block)| (key(bits), self.entry(block))).collect();
        let default = self.entry(default);
        self.b.switch(value, cases, default);
    }
}
