//! Checks bounds before a loop, so that it can be vectorised.
//!
//! A counted loop that stores to elements gets a quick copy, without the checks that its first and last round decide
//! and without the loads that its stores cannot change. A guard tests all that. Both the copy and a failed guard go on
//! to the loop itself, which has then no round left or all of them. So a panic comes after the same stores.

use gantry_base::{Map, Site};
use gantry_ssa::{Binary, Block, BlockData, Bound, Compare, Edge, Exit, Function, Inst, Op, Value, Values, is_flat};
use gantry_types::{Kind, Type};

use super::flow::Flow;
use super::loops::{Counter, Loop};

/// The copy of a longer loop is not worth its size.
const MOST_INSTRUCTIONS: usize = 160;
/// The counter moves by less than so many bits, and an index by at most so many more. So no index wraps around.
const SPAN_BITS: u32 = 31;
const MOST_SLOPE_BITS: u32 = 30;
/// The guard allows this much for a factor that is no constant.
const FACTOR_BITS: u32 = 24;

pub struct Copied {
    pub function: Function,
    /// The headers of the loops that have a copy, and their other blocks.
    pub fallbacks: Vec<Block>,
    pub fallback_bodies: Vec<Block>,
}

pub fn add_quick_copies(source: &Function, flow: &Flow) -> Option<Copied> {
    let mut copied: Option<Copied> = None;
    for found in flow.order.iter().filter(|&&block| flow.is_header(block)).filter_map(|&it| Loop::new(source, flow, it))
    {
        let Some(shape) = Shape::of(&found) else { continue };
        let new = || Copied { function: source.clone(), fallbacks: Vec::new(), fallback_bodies: Vec::new() };
        let copied = copied.get_or_insert_with(new);
        // What a copy that does not pay has added stays unreachable.
        if let Some(guard) = Copier::new(&mut copied.function, &found, &shape).copy() {
            let entries = flow.predecessors(found.header).iter().filter(|from| !found.body.contains(from));
            for &from in entries {
                copied.function.blocks[from].exit.map_successors(|to| if to == found.header { guard } else { to });
            }
            copied.fallbacks.push(found.header);
            copied.fallback_bodies.extend(&shape.order[1..]);
        }
    }
    copied.filter(|copied| !copied.fallbacks.is_empty())
}

/// A loop that ends only at its header, and stores no pointers.
struct Shape {
    order: Vec<Block>,
    /// The blocks that each round runs.
    spine: Vec<Block>,
    counter: Counter,
    limit: Value,
    stays: Compare,
    stores: Vec<Value>,
}

impl Shape {
    fn of(found: &Loop) -> Option<Shape> {
        let (function, flow, (counter, limit, stays)) = (found.function, found.flow, found.rising_counter()?);
        let order = flow.in_order(found.body.iter().copied());
        let insts = || order.iter().flat_map(|&block| &function.blocks[block].insts).copied();
        let stores = Vec::from_iter(insts().filter(|&value| function.values[value].op == Op::Store));
        let operand = |store: Value, index: usize| &function.values[function.values[store].args[index]];
        let stays_within =
            |&block: &Block| function.blocks[block].exit.successors().iter().all(|to| found.body.contains(to));
        let suits = function.values[counter.param].ty.size() == 8
            && stores.iter().any(|&store| operand(store, 0).op == Op::IndexAddr)
            && stores.iter().all(|&store| !operand(store, 1).ty.has_pointers())
            && insts().all(|value| !matches!(function.values[value].op, Op::Copy | Op::Clear | Op::Note(_)))
            && insts().count() <= MOST_INSTRUCTIONS
            && order[1..].iter().all(stays_within)
            && found.is_quick()
            && !found.has_few_rounds();
        let is_in_spine = |&block: &Block| flow.latches(found.header).all(|latch| flow.dominates(block, latch));
        let spine = order.iter().copied().filter(is_in_spine).collect();
        suits.then_some(Shape { order, spine, counter, limit, stays, stores })
    }
}

/// An integer that changes by the same amount in each round, as the guard has it.
#[derive(Clone, Copy)]
struct Linear {
    /// In the first and in the last round.
    ends: [Value; 2],
    slope_bits: u32,
}

struct Copier<'a> {
    function: &'a mut Function,
    found: &'a Loop<'a>,
    shape: &'a Shape,
    /// The guard's first block, whose parameters are the header's, and its last so far.
    guard: Block,
    tail: Block,
    site: Site,
    /// What the guard has computed or checked, by operation.
    known: Map<(Op, Values, Type), Value>,
    /// The guard's value for each that is the same in all rounds. A check that it has made is here too.
    fixed: Map<Value, Value>,
    linear: Map<Value, Linear>,
    /// The addresses that the guard has loaded from.
    loaded: Vec<Value>,
    /// Of indices other than the counter itself.
    checks_saved: usize,
}

impl<'a> Copier<'a> {
    fn new(function: &'a mut Function, found: &'a Loop<'a>, shape: &'a Shape) -> Copier<'a> {
        let (guard, site) = (function.blocks.push(BlockData::default()), function.blocks[found.header].exit_site);
        let (known, fixed, linear, loaded) = Default::default();
        let mut copier =
            Copier { function, found, shape, guard, tail: guard, site, known, fixed, linear, loaded, checks_saved: 0 };
        copier.function.blocks[guard].params = copier.copy_params(found.header);
        copier
    }

    fn source(&self, value: Value) -> &'a Inst {
        &self.found.function.values[value]
    }

    fn copy_params(&mut self, block: Block) -> Values {
        let params = &self.found.function.blocks[block].params;
        params.iter().map(|&param| self.function.values.push(self.found.function.values[param].clone())).collect()
    }

    fn emit(&mut self, op: Op, args: &[Value], ty: Type) -> Value {
        *self.known.entry((op.clone(), args.into(), ty)).or_insert_with(|| {
            let value = self.function.values.push(Inst { op, args: args.into(), ty, site: self.site });
            self.function.blocks[self.tail].insts.push(value);
            value
        })
    }

    fn binary(&mut self, op: Binary, x: Value, y: Value) -> Value {
        self.emit(Op::Binary(op), &[x, y], self.function.values[x].ty)
    }

    fn with(&mut self, op: Binary, x: Value, bits: u64) -> Value {
        let y = self.emit(Op::Int(bits), &[], self.function.values[x].ty);
        self.binary(op, x, y)
    }

    fn require(&mut self, op: Compare, x: Value, y: Value) {
        let count = self.known.len();
        let holds = self.emit(Op::Compare(op), &[x, y], Type::bool());
        if self.known.len() != count {
            let next = self.function.blocks.push(BlockData::default());
            let fallback = Edge { to: self.found.header, args: self.function.blocks[self.guard].params.clone() };
            self.leave(Exit::Branch(holds, Edge { to: next, args: Values::new() }, fallback));
            self.tail = next;
        }
    }

    fn leave(&mut self, exit: Exit) {
        (self.function.blocks[self.tail].exit, self.function.blocks[self.tail].exit_site) = (exit, self.site);
    }

    fn require_below(&mut self, x: Value, limit: Value) {
        let [x, limit] = [x, limit].map(|value| self.emit(Op::Retype, &[value], Type::uintptr()));
        self.require(Compare::Lt, x, limit);
    }

    fn require_bits(&mut self, x: Value, bits: u32) {
        let limit = self.emit(Op::Int(1 << bits), &[], Type::uintptr());
        self.require_below(x, limit);
    }

    fn fixed(&self, value: Value) -> Option<Value> {
        self.fixed.get(&value).copied().or_else(|| (!self.found.defines(value)).then_some(value))
    }

    /// Returns the guard, if the copy pays.
    fn copy(mut self) -> Option<Block> {
        let mut has_stored = false;
        for &block in &self.shape.order {
            for &value in &self.found.function.blocks[block].insts {
                has_stored |= self.source(value).op == Op::Store;
                self.try_before_loop(value, self.shape.spine.contains(&block), has_stored);
            }
            if block == self.found.header {
                self.find_ends()?;
            }
        }
        if self.loaded.is_empty() && self.checks_saved < 2 {
            return None;
        }
        self.require_loads_apart()?;
        self.copy_rounds();
        Some(self.guard)
    }

    fn find_ends(&mut self) -> Option<()> {
        let Shape { counter, limit, stays, .. } = *self.shape;
        let (first, limit) = (self.function.blocks[self.guard].params[counter.index], self.fixed(limit)?);
        self.require(stays, first, limit);
        // Nor does the counter wrap around after its last round.
        if stays == Compare::Le || counter.step != 1 {
            let far = self.emit(Op::Int(1 << 62), &[], self.source(counter.param).ty);
            self.require(Compare::Lt, limit, far);
        }
        let highest = self.with(Binary::Sub, limit, (stays == Compare::Lt).into());
        let span = self.binary(Binary::Sub, highest, first);
        self.require_bits(span, SPAN_BITS);
        let overshoot = self.with(Binary::Rem, span, counter.step as u64);
        let last = self.binary(Binary::Sub, highest, overshoot);
        self.linear.insert(counter.param, Linear { ends: [first, last], slope_bits: 0 });
        Some(())
    }

    /// Moves an instruction to the guard, or decides it there. One that only some rounds run must be there already.
    fn try_before_loop(&mut self, value: Value, always_runs: bool, has_stored: bool) {
        let inst = self.source(value);
        let Some(args) = inst.args.iter().map(|&arg| self.fixed(arg)).collect::<Option<Values>>() else {
            if always_runs {
                self.try_at_ends(value);
            }
            return;
        };
        let done = match inst.op {
            _ if let Some(&known) = self.known.get(&(inst.op.clone(), args.clone(), inst.ty)) => known,
            Op::Int(_) | Op::Global(_) | Op::FieldAddr(_) | Op::Len | Op::Retype | Op::Field(_)
                if self.is_plain(inst) =>
            {
                self.emit(inst.op.clone(), &args, inst.ty)
            }
            Op::Binary(Binary::Add | Binary::Sub | Binary::Mul) | Op::Convert
                if inst.ty.is_integer() && self.is_plain(inst) =>
            {
                self.emit(inst.op.clone(), &args, inst.ty)
            }
            _ if !always_runs => return,
            Op::IndexAddr => self.emit(Op::IndexAddr, &args, inst.ty),
            Op::Load if self.is_likely_fixed(inst, has_stored) => {
                self.loaded.push(args[0]);
                self.emit(Op::Load, &args, inst.ty)
            }
            Op::NilCheck if self.source(inst.args[0]).ty.pointee().is_some() => {
                let nil = self.emit(Op::Zero, &[], self.source(inst.args[0]).ty);
                self.require(Compare::Ne, args[0], nil);
                value
            }
            Op::BoundsCheck(Bound::Index) => {
                self.require_below(args[0], args[1]);
                value
            }
            _ => return,
        };
        self.known.insert((inst.op.clone(), args, inst.ty), done);
        self.fixed.insert(value, done);
    }

    /// Whether it only computes, in registers.
    fn is_plain(&self, inst: &Inst) -> bool {
        let is_reference = |ty: Type| matches!(ty.under(), Kind::Map(..) | Kind::Chan(..));
        inst.args.iter().map(|&arg| self.source(arg).ty).all(|ty| is_flat(ty) && !is_reference(ty))
    }

    /// The guard makes sure. A number may lie in a mapped file, and a fault there must not overtake a store.
    fn is_likely_fixed(&self, load: &Inst, has_stored: bool) -> bool {
        let addresses = || {
            std::iter::successors(Some(self.source(load.args[0])), |address| {
                matches!(address.op, Op::FieldAddr(_)).then(|| self.source(address.args[0]))
            })
        };
        let is_element = addresses().any(|address| address.op == Op::IndexAddr);
        let may_change = |&store: &Value| {
            let [address, stored] = [0, 1].map(|index| self.source(self.source(store).args[index]));
            stored.ty == load.ty && (is_element || address.op != Op::IndexAddr)
        };
        is_flat(load.ty)
            && (load.ty.has_pointers() || !has_stored)
            && !addresses().any(|address| matches!(address.op, Op::Alloc(_)))
            && !self.shape.stores.iter().any(may_change)
    }

    fn try_at_ends(&mut self, value: Value) -> Option<()> {
        let inst = self.source(value);
        let is_index = inst.op == Op::BoundsCheck(Bound::Index);
        let slope_of = |arg: usize| self.linear.get(&inst.args[arg]).map(|linear| linear.slope_bits);
        let ends_of = |&arg: &Value| self.linear.get(&arg).map(|it| it.ends).or(self.fixed(arg).map(|it| [it; 2]));
        let args = inst.args.iter().map(ends_of).collect::<Option<Vec<_>>>()?;
        let slope_bits = match inst.op {
            _ if is_index && slope_of(1).is_none() => {
                args[0].into_iter().for_each(|index| self.require_below(index, args[1][0]));
                self.checks_saved += usize::from(inst.args[0] != self.shape.counter.param);
                return self.fixed.insert(value, value).map(drop);
            }
            _ if !inst.ty.is_integer() || inst.ty.size() != 8 => return None,
            Op::Retype | Op::Convert => slope_of(0)?,
            Op::Binary(Binary::Add | Binary::Sub) => match (slope_of(0), slope_of(1)) {
                (Some(x), Some(y)) => x.max(y) + 1,
                (x, y) => x.or(y)?,
            },
            Op::Binary(Binary::Mul) if slope_of(0).and(slope_of(1)).is_none() => {
                let (slope, factor) = (slope_of(0).or(slope_of(1))?, args[usize::from(slope_of(0).is_some())][0]);
                match self.function.values[factor].op {
                    Op::Int(bits) => slope + u64::BITS - bits.leading_zeros(),
                    _ if self.is_index(value) => {
                        self.require_bits(factor, FACTOR_BITS);
                        slope + FACTOR_BITS
                    }
                    _ => return None,
                }
            }
            _ => return None,
        };
        if slope_bits <= MOST_SLOPE_BITS {
            let at = |end: usize| Values::from_iter(args.iter().map(|ends| ends[end]));
            let ends = [0, 1].map(|end| self.emit(inst.op.clone(), &at(end), inst.ty));
            self.linear.insert(value, Linear { ends, slope_bits });
        }
        Some(())
    }

    /// Whether the loop checks the value, or a sum with it. Any other product may be as large as it likes.
    fn is_index(&self, value: Value) -> bool {
        let mut parts = vec![value];
        self.shape.spine.iter().flat_map(|&block| &self.found.function.blocks[block].insts).any(|&user| {
            let inst = self.source(user);
            let is_user = inst.args.iter().any(|arg| parts.contains(arg));
            parts.extend((is_user && matches!(inst.op, Op::Binary(Binary::Add | Binary::Sub))).then_some(user));
            is_user && inst.op == Op::BoundsCheck(Bound::Index)
        })
    }

    fn as_number(&mut self, pointer: Value) -> Value {
        let pointer = self.emit(Op::Retype, &[pointer], Type::unsafe_pointer());
        self.emit(Op::Convert, &[pointer], Type::uintptr())
    }

    /// The start and the size of all that the store may write.
    fn extent(&mut self, store: Value) -> Option<(Value, Value)> {
        let mut address = self.source(store).args[0];
        while self.fixed(address).is_none() && matches!(self.source(address).op, Op::FieldAddr(_) | Op::IndexAddr) {
            address = self.source(address).args[0];
        }
        let (whole, ty) = (self.fixed(address)?, self.source(address).ty);
        Some(match ty.under() {
            Kind::Slice(elem) => {
                let (start, len) =
                    (self.emit(Op::Data, &[whole], Type::pointer(elem)), self.emit(Op::Len, &[whole], Type::int()));
                let len = self.emit(Op::Retype, &[len], Type::uintptr());
                (self.as_number(start), self.with(Binary::Mul, len, elem.size()))
            }
            _ => (self.as_number(whole), self.emit(Op::Int(ty.pointee()?.size()), &[], Type::uintptr())),
        })
    }

    fn require_loads_apart(&mut self) -> Option<()> {
        for address in std::mem::take(&mut self.loaded) {
            let overhang = self.function.values[address].ty.pointee()?.size().saturating_sub(1);
            let first_byte = self.as_number(address);
            let last_byte = self.with(Binary::Add, first_byte, overhang);
            for &store in &self.shape.stores {
                let (start, size) = self.extent(store)?;
                let (distance, reach) =
                    (self.binary(Binary::Sub, last_byte, start), self.with(Binary::Add, size, overhang));
                self.require(Compare::Ge, distance, reach);
            }
        }
        Some(())
    }

    fn copy_rounds(&mut self) {
        let (found, mut values) = (self.found, std::mem::take(&mut self.fixed));
        let copies: Map<Block, Block> =
            self.shape.order.iter().map(|&it| (it, self.function.blocks.push(BlockData::default()))).collect();
        self.leave(Exit::Jump(Edge {
            to: copies[&found.header],
            args: self.function.blocks[self.guard].params.clone(),
        }));
        for &block in &self.shape.order {
            let (data, params, mut insts) = (&found.function.blocks[block], self.copy_params(block), Vec::new());
            values.extend(data.params.iter().copied().zip(params.iter().copied()));
            for &value in &data.insts {
                if !values.contains_key(&value) {
                    let mut inst = self.source(value).clone();
                    inst.args.iter_mut().for_each(|arg| *arg = *values.get(arg).unwrap_or(arg));
                    insts.push(*values.entry(value).or_insert(self.function.values.push(inst)));
                }
            }
            let mut exit = data.exit.clone();
            exit.map_uses(|value| *values.get(&value).unwrap_or(&value));
            for edge in exit.edges_mut().filter(|edge| !found.body.contains(&edge.to)) {
                edge.args = params.clone();
            }
            exit.map_successors(|to| *copies.get(&to).unwrap_or(&found.header));
            self.function.blocks[copies[&block]] = BlockData { params, insts, exit, exit_site: data.exit_site };
        }
    }
}
