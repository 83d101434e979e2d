//! The pointers that are live across each safepoint.
//!
//! Each call names them in a `deopt` bundle, which makes LLVM hold those very values somewhere and record where. Left
//! alone it may keep only a value outside the object, such as `p - 24000` for a loop over `p[i-1000]`.
//!
//! A slot that holds pointers is named too, so that its contents stay in memory.

use cranelift_entity::{EntityRef, SecondaryMap};
use gantry_base::{Map, Set};
use gantry_contract::Effect;
use gantry_lir::{Access, Binary, Block, CallKind, Convert, Exit, Function, Inst, Op, Scalar, Slot, Value};
use smallvec::SmallVec;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Root {
    Value(Value),
    Slot(Slot),
}

type Roots = SmallVec<[Root; 6]>;

/// Each of them lengthens every bundle of its function.
const MOST_DEFERRED_SLOTS: usize = 32;

pub struct Safepoint {
    pub live: Roots,
    /// The other slots whose addresses the callee gets, or that deferred calls reach.
    pub lent: SmallVec<[Slot; 2]>,
}

/// Checks are many and rarely fail, so they are left without a bundle except in a function that is never inlined, as
/// is each that defers. The collector scans all of a frame that has none.
pub fn is_safepoint(function: &Function, op: Op) -> bool {
    match op {
        Op::Call(callee, CallKind::NoReturn) => function.attributes.no_inline || Effect::of(callee) == Effect::Panics,
        _ => matches!(op, Op::Call(_, CallKind::Normal) | Op::CallIndirect(_)),
    }
}

pub struct Liveness<'f> {
    function: &'f Function,
    /// What must be kept so that the value's object stays alive. Static data needs nothing.
    roots: SecondaryMap<Value, Option<Root>>,
    /// For an integer that is computed from a pointer, the root of that pointer.
    origins: SecondaryMap<Value, Option<Root>>,
    /// Those given to a call that returns twice. Any later call may lead to its second return, which reads them.
    pinned: Roots,
    /// The slots that a callee holds on to, and those that they lead to, all through the function. Unless a bundle gives
    /// their extents, the spills beside them are scanned with them. That callee's own is lost when it is inlined.
    deferred: Vec<Slot>,
    /// The first mention of each slot, which writes it.
    first_address: SecondaryMap<Slot, Option<Value>>,
    /// For the address of a slot's start.
    slot_at: SecondaryMap<Value, Option<Slot>>,
    live_out: SecondaryMap<Block, Roots>,
}

fn passed_on(exit: &Exit) -> impl Iterator<Item = &Value> {
    let returned = if let Exit::Return(values) = exit { &values[..] } else { &[] };
    exit.edges().flat_map(|edge| &edge.args).chain(returned)
}

impl<'f> Liveness<'f> {
    pub fn of(function: &'f Function) -> Liveness<'f> {
        let (roots, origins, pinned, deferred, first_address, slot_at, live_out) = Default::default();
        let mut liveness = Liveness { function, roots, origins, pinned, deferred, first_address, slot_at, live_out };
        if function.insts().any(|inst| is_safepoint(function, inst.op)) {
            let homes = liveness.find_roots();
            liveness.propagate(&homes);
            liveness.find_deferred_slots();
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
                match (inst.op, &inst.args[..]) {
                    (Op::Const(_), _) => is_constant[inst.results[0]] = true,
                    (Op::Convert(Convert::Bitcast), &[pointer]) => self.origins[inst.results[0]] = self.roots[pointer],
                    (Op::Binary(Binary::Add | Binary::Sub | Binary::And | Binary::Or | Binary::Xor), &[x, y]) => {
                        self.origins[inst.results[0]] = self.origins[x].or(self.origins[y]);
                    }
                    (Op::Call(_, CallKind::ReturnsTwice), &[frame, ..]) => self.pinned.extend(self.roots[frame]),
                    _ => {}
                }
                for &result in inst.results.iter().filter(is_pointer) {
                    let root = match inst.op {
                        Op::Const(_) | Op::Address(_) | Op::CurrentG => None,
                        Op::Load { access: Access::Constant, .. } => None,
                        Op::SlotAddress(slot) => {
                            self.first_address[slot].get_or_insert(result);
                            self.slot_at[result] = Some(slot);
                            Some(Root::Slot(slot))
                        }
                        Op::PtrAdd => match self.roots[inst.args[0]] {
                            Some(Root::Value(_)) if !is_constant[inst.args[1]] => Some(Root::Value(result)),
                            // `unsafe.Add(nil, address)`
                            None if is_constant[inst.args[0]] => Some(Root::Value(result)),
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

    fn slot_of(&self, value: Value) -> Option<Slot> {
        if let Some(Root::Slot(slot)) = self.roots[value] { Some(slot) } else { None }
    }

    fn find_deferred_slots(&mut self) {
        let (mut found, mut stored) = (Vec::new(), Map::<Slot, Vec<Slot>>::default());
        for inst in self.function.insts() {
            let mut slots = inst.args.iter().filter_map(|&value| self.slot_of(value));
            match inst.op {
                Op::Call(callee, _) if Effect::of(callee) == Effect::HoldsArguments => found.extend(slots),
                Op::Store { .. } if let (Some(holder), Some(target)) = (slots.next(), slots.next()) => {
                    stored.entry(holder).or_default().push(target);
                }
                _ => {}
            }
        }
        while self.deferred.len() < MOST_DEFERRED_SLOTS
            && let Some(slot) = found.pop()
        {
            if !self.deferred.contains(&slot) {
                self.deferred.push(slot);
                found.extend(stored.get(&slot).into_iter().flatten());
            }
        }
    }

    /// Walks back from each use to the definition, one root at a time.
    fn propagate(&mut self, homes: &[Option<Block>]) {
        let function = self.function;
        let mut predecessors = SecondaryMap::<Block, SmallVec<[Block; 2]>>::new();
        let mut uses: Vec<(usize, Root, Block)> = Vec::new();
        let mut overwritten = Set::<(Block, usize)>::default();
        for &block in &function.order {
            let data = &function.blocks[block];
            data.exit.successors().for_each(|to| predecessors[to].push(block));
            let mut note = |root: Root, overwritten: &Set<(Block, usize)>| {
                let index = self.index(root);
                if homes[index] != Some(block) && !overwritten.contains(&(block, index)) {
                    uses.push((index, root, block));
                }
            };
            for inst in &data.insts {
                self.used_by(inst).for_each(|root| note(root, &overwritten));
                overwritten.extend(self.overwrites(inst).map(|root| (block, self.index(root))));
            }
            self.used_at_exit(&data.exit).for_each(|root| note(root, &overwritten));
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
                        pending.extend((!overwritten.contains(&(from, index))).then_some(from));
                    }
                }
            }
        }
    }

    fn traced_root(&self, value: Value) -> Option<Root> {
        self.roots[value].filter(|&root| self.is_traced(root))
    }

    fn is_traced(&self, root: Root) -> bool {
        !matches!(root, Root::Slot(slot) if self.function.slots[slot].pointers.0.is_empty())
    }

    /// In `unsafe.Pointer(uintptr(p) + f())`, the conversion back is a use of `p`.
    fn used_by(&self, inst: &Inst) -> impl Iterator<Item = Root> {
        let is_pointer_again =
            inst.op == Op::Convert(Convert::Bitcast) && self.function.values[inst.results[0]] == Scalar::Ptr;
        let origin = is_pointer_again.then(|| self.origins[inst.args[0]]).flatten();
        let read = &inst.args[usize::from(self.overwrites(inst).is_some())..];
        let direct = read.iter().filter_map(|&value| self.traced_root(value));
        direct.chain(origin.filter(|&root| self.is_traced(root)))
    }

    fn used_at_exit(&self, exit: &Exit) -> impl Iterator<Item = Root> {
        passed_on(exit).filter_map(|&value| self.traced_root(value))
    }

    /// The slot that the instruction writes whole.
    fn overwrites(&self, inst: &Inst) -> Option<Root> {
        let (Op::Clear { size, .. } | Op::Copy { size, .. }) = inst.op else { return None };
        self.slot_at[inst.args[0]].filter(|&slot| self.function.slots[slot].size == size).map(Root::Slot)
    }

    fn defines(&self, inst: &Inst, root: Root) -> bool {
        match root {
            Root::Value(value) => inst.results.contains(&value),
            Root::Slot(_) if self.overwrites(inst) == Some(root) => true,
            Root::Slot(slot) => self.first_address[slot].is_some_and(|first| inst.results.contains(&first)),
        }
    }

    /// Those of the block, the last one first.
    pub fn safepoints(&self, block: Block) -> Vec<Safepoint> {
        let data = &self.function.blocks[block];
        let Some(first) = data.insts.iter().position(|inst| is_safepoint(self.function, inst.op)) else {
            return Vec::new();
        };
        let mut live = self.live_out[block].clone();
        let add = |live: &mut Roots, root: Root| live.extend((!live.contains(&root)).then_some(root));
        self.used_at_exit(&data.exit).for_each(|root| add(&mut live, root));
        let mut safepoints = Vec::new();
        for inst in data.insts[first..].iter().rev() {
            live.retain(|root| !self.defines(inst, *root));
            if is_safepoint(self.function, inst.op) {
                let mut live = live.clone();
                let is_pinned_slot = |root: &&Root| matches!(root, Root::Slot(_)) && self.is_traced(**root);
                self.pinned.iter().filter(is_pinned_slot).for_each(|&root| add(&mut live, root));
                let lent = inst.args.iter().filter_map(|&value| self.slot_of(value));
                let lent = lent.chain(self.deferred.iter().copied()).filter(|&slot| !live.contains(&Root::Slot(slot)));
                safepoints.push(Safepoint { lent: lent.collect(), live });
            }
            self.used_by(inst).for_each(|root| add(&mut live, root));
        }
        safepoints
    }
}
