//! The pointers that are live across each safepoint.
//!
//! The collector scans stacks and registers conservatively, so it finds any pointer into an object. But LLVM may keep
//! only a value outside the object, such as `p - 24000` for a loop over `p[i-1000]`. Each call therefore names what is
//! live across it in a `deopt` bundle, which makes LLVM hold those very values somewhere.
//!
//! A slot that holds pointers is named too, so that its contents stay in memory.

use cranelift_entity::{EntityRef, SecondaryMap};
use gantry_lir::{Access, Block, CallKind, Exit, Function, Inst, Op, Scalar, Slot, Value};
use smallvec::SmallVec;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Root {
    Value(Value),
    Slot(Slot),
}

pub type Roots = SmallVec<[Root; 6]>;

pub fn is_safepoint(op: Op) -> bool {
    matches!(op, Op::Call(_, CallKind::Normal) | Op::CallIndirect)
}

pub struct Liveness<'f> {
    function: &'f Function,
    /// What must be kept so that the value's object stays alive. Static data needs nothing.
    roots: SecondaryMap<Value, Option<Root>>,
    /// The first mention of each slot, which writes it.
    first_address: SecondaryMap<Slot, Option<Value>>,
    live_out: SecondaryMap<Block, Roots>,
}

fn for_each_edge(exit: &Exit, mut visit: impl FnMut(Block)) {
    match exit {
        Exit::Jump(edge) => visit(edge.to),
        Exit::Branch(_, taken, other) => [taken.to, other.to].into_iter().for_each(visit),
        Exit::Switch { cases, default, .. } => cases.iter().map(|case| case.1).chain([*default]).for_each(visit),
        Exit::Return(_) | Exit::Unreachable => {}
    }
}

fn passed_on(exit: &Exit) -> impl Iterator<Item = &Value> {
    let lists: [&[Value]; 2] = match exit {
        Exit::Jump(edge) => [&edge.args, &[]],
        Exit::Branch(_, taken, other) => [&taken.args, &other.args],
        Exit::Return(values) => [values, &[]],
        Exit::Switch { .. } | Exit::Unreachable => [&[], &[]],
    };
    lists.into_iter().flatten()
}

impl<'f> Liveness<'f> {
    pub fn of(function: &'f Function) -> Liveness<'f> {
        let (roots, first_address, live_out) = Default::default();
        let mut liveness = Liveness { function, roots, first_address, live_out };
        if function.order.iter().flat_map(|&block| &function.blocks[block].insts).any(|inst| is_safepoint(inst.op)) {
            let homes = liveness.find_roots();
            liveness.propagate(&homes);
        }
        liveness
    }

    fn index(&self, root: Root) -> usize {
        match root {
            Root::Value(value) => value.index(),
            Root::Slot(slot) => self.function.values.len() + slot.index(),
        }
    }

    /// Returns the block that defines each root, by its index.
    fn find_roots(&mut self) -> Vec<Option<Block>> {
        let function = self.function;
        let mut homes = vec![None; function.values.len() + function.slots.len()];
        let mut is_constant = SecondaryMap::<Value, bool>::new();
        let is_pointer = |value: &&Value| function.values[**value] == Scalar::Ptr;
        for &block in &function.order {
            for &param in function.blocks[block].params.iter().filter(is_pointer) {
                (self.roots[param], homes[param.index()]) = (Some(Root::Value(param)), Some(block));
            }
            for inst in &function.blocks[block].insts {
                if let Op::Const(_) = inst.op {
                    is_constant[inst.results[0]] = true;
                }
                for &result in inst.results.iter().filter(is_pointer) {
                    let root = match inst.op {
                        Op::Const(_) | Op::Address(_) | Op::CurrentG => None,
                        Op::Load { access: Access::Constant, .. } => None,
                        Op::SlotAddress(slot) if function.slots[slot].pointers.0.is_empty() => None,
                        Op::SlotAddress(slot) => {
                            self.first_address[slot].get_or_insert(result);
                            Some(Root::Slot(slot))
                        }
                        Op::PtrAdd => match self.roots[inst.args[0]] {
                            Some(Root::Value(_)) if !is_constant[inst.args[1]] => Some(Root::Value(result)),
                            base => base,
                        },
                        _ => Some(Root::Value(result)),
                    };
                    self.roots[result] = root;
                    if let Some(root) = root {
                        homes[self.index(root)].get_or_insert(block);
                    }
                }
            }
        }
        homes
    }

    /// Walks back from each use to the definition, one root at a time.
    fn propagate(&mut self, homes: &[Option<Block>]) {
        let function = self.function;
        let mut predecessors = SecondaryMap::<Block, SmallVec<[Block; 2]>>::new();
        let mut uses: Vec<(usize, Root, Block)> = Vec::new();
        for &block in &function.order {
            let data = &function.blocks[block];
            for_each_edge(&data.exit, |to| predecessors[to].push(block));
            let used = data.insts.iter().flat_map(|inst| &inst.args).chain(passed_on(&data.exit));
            let roots = used.filter_map(|&value| self.roots[value]).map(|root| (self.index(root), root, block));
            uses.extend(roots.filter(|&(index, ..)| homes[index] != Some(block)));
        }
        uses.sort_by_key(|&(index, ..)| index);
        let mut entered = SecondaryMap::<Block, Option<Root>>::new();
        let mut pending = Vec::new();
        for (index, root, block) in uses {
            pending.push(block);
            while let Some(block) = pending.pop() {
                if homes[index] == Some(block) || entered[block].replace(root) == Some(root) {
                    continue;
                }
                for &from in &predecessors[block] {
                    if self.live_out[from].last() != Some(&root) {
                        self.live_out[from].push(root);
                        pending.push(from);
                    }
                }
            }
        }
    }

    fn defines(&self, inst: &Inst, root: Root) -> bool {
        match root {
            Root::Value(value) => inst.results.contains(&value),
            Root::Slot(slot) => self.first_address[slot].is_some_and(|first| inst.results.contains(&first)),
        }
    }

    /// What is live across each safepoint of the block, the last one first.
    pub fn across_safepoints(&self, block: Block) -> Vec<Roots> {
        let data = &self.function.blocks[block];
        let Some(first) = data.insts.iter().position(|inst| is_safepoint(inst.op)) else { return Vec::new() };
        let mut live = self.live_out[block].clone();
        let add = |live: &mut Roots, value: &Value| live.extend(self.roots[*value].filter(|root| !live.contains(root)));
        passed_on(&data.exit).for_each(|value| add(&mut live, value));
        let mut across = Vec::new();
        for inst in data.insts[first..].iter().rev() {
            live.retain(|root| !self.defines(inst, *root));
            if is_safepoint(inst.op) {
                across.push(live.clone());
            }
            inst.args.iter().for_each(|value| add(&mut live, value));
        }
        across
    }
}
