//! Builds one low-level function. Constants and addresses stay symbolic until an instruction needs them.

mod barrier;
mod divide;
mod fold;
mod fuse;
mod prune;

use cranelift_entity::SecondaryMap;
pub use fuse::fuse_products;
use gantry_base::{Frame, Map, Site, Symbol};
use gantry_contract::{Effect, Routine};
use gantry_lir::{
    Access, Attributes, Block, BlockData, CallKind, Convert, Edge, Exit, Function, Inst, Op, Scalar, Slot, SlotData,
    Value,
};
use gantry_object::Linkage;
use smallvec::SmallVec;

/// A scalar. Those that cost one instruction are made anew at each use, so that they hold no register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operand {
    /// Zero-extended bits.
    Const(Scalar, u64),
    Value(Value),
    /// A pointer plus a number of bytes other than 0.
    Offset(Value, i32),
    Slot(Slot, i32),
    Symbol(Symbol, i32),
}

pub type Operands = SmallVec<[Operand; 3]>;

impl Operand {
    pub const NIL: Operand = Operand::Const(Scalar::Ptr, 0);
    pub const FALSE: Operand = Operand::Const(Scalar::I8, 0);
    pub const TRUE: Operand = Operand::Const(Scalar::I8, 1);

    pub fn int(scalar: Scalar, bits: u64) -> Operand {
        Operand::Const(scalar, bits & (u64::MAX >> (64 - 8 * scalar.bytes())))
    }

    pub fn word(bits: u64) -> Operand {
        Operand::Const(Scalar::I64, bits)
    }

    pub fn bool(value: bool) -> Operand {
        Operand::Const(Scalar::I8, value.into())
    }

    pub fn float(scalar: Scalar, value: f64) -> Operand {
        Operand::Const(scalar, if scalar == Scalar::F32 { (value as f32).to_bits().into() } else { value.to_bits() })
    }

    pub fn address(symbol: Symbol) -> Operand {
        Operand::Symbol(symbol, 0)
    }

    pub fn bits(self) -> Option<u64> {
        if let Operand::Const(_, bits) = self { Some(bits) } else { None }
    }

    pub fn is_zero(self) -> bool {
        self.bits() == Some(0)
    }

    /// Whether the linker knows it.
    pub fn is_static(self) -> bool {
        matches!(self, Operand::Const(..) | Operand::Symbol(..))
    }

    /// An address as a base and a displacement.
    pub fn split(self) -> (Operand, i32) {
        match self {
            Operand::Offset(value, offset) => (Operand::Value(value), offset),
            Operand::Slot(slot, offset) => (Operand::Slot(slot, 0), offset),
            Operand::Symbol(symbol, offset) => (Operand::Symbol(symbol, 0), offset),
            Operand::Const(..) | Operand::Value(_) => (self, 0),
        }
    }
}

/// What holds of a pointer wherever it is used.
#[derive(Clone, Copy, Default)]
pub struct Known {
    pub non_nil: bool,
    /// It points into a stack, so a store through it needs no barrier.
    pub in_frame: bool,
}

/// A block, and the arguments for its parameters.
pub type Target<'a> = (Block, &'a [Operand]);

pub struct Builder {
    pub function: Function,
    pub site: Site,
    current: Block,
    known: SecondaryMap<Value, Known>,
    /// The base of the latest access in this block since a call, which the next access often shares.
    latest_base: Option<(Operand, Value)>,
    /// The blocks that call a panicking function without arguments.
    panics: Map<(Routine, Site), Block>,
    open_barrier: Option<barrier::Barrier>,
}

impl Builder {
    pub fn new(name: Symbol, linkage: Linkage, frames: Vec<Frame>) -> Builder {
        let site = frames.first().map(|own| Site { file: own.file, line: own.start_line, frame: 0 });
        let mut function = Function {
            name,
            linkage,
            attributes: Attributes::default(),
            results: SmallVec::new(),
            values: Default::default(),
            blocks: Default::default(),
            order: Vec::new(),
            slots: Default::default(),
            frames,
            debug: Default::default(),
        };
        let current = function.blocks.push(BlockData::default());
        let site = site.unwrap_or_default();
        Builder {
            function,
            site,
            current,
            known: SecondaryMap::new(),
            latest_base: None,
            panics: Map::default(),
            open_barrier: None,
        }
    }

    /// Starts a function that has no source, and that any package may emit.
    pub fn generated(name: Symbol, results: &[Scalar]) -> Builder {
        let mut builder = Builder::new(name, Linkage::Mergeable, vec![Frame::generated(name)]);
        builder.function.results = results.into();
        builder
    }

    pub fn finish(mut self) -> Function {
        prune::prune(&mut self.function);
        self.function
    }

    pub fn scalar(&self, operand: Operand) -> Scalar {
        match operand {
            Operand::Const(scalar, _) => scalar,
            Operand::Value(value) => self.function.values[value],
            Operand::Offset(..) | Operand::Slot(..) | Operand::Symbol(..) => Scalar::Ptr,
        }
    }

    pub fn known(&self, pointer: Operand) -> Known {
        match pointer {
            Operand::Const(_, bits) => Known { non_nil: bits != 0, in_frame: false },
            Operand::Value(value) | Operand::Offset(value, _) => self.known[value],
            Operand::Slot(..) => Known { non_nil: true, in_frame: true },
            Operand::Symbol(..) => Known { non_nil: true, in_frame: false },
        }
    }

    pub fn assume(&mut self, pointer: Operand, known: Known) -> Operand {
        if let Operand::Value(value) = pointer {
            self.known[value] = known;
        }
        pointer
    }

    pub fn assume_non_nil(&mut self, pointer: Operand) -> Operand {
        self.assume(pointer, Known { non_nil: true, ..self.known(pointer) })
    }

    pub fn slot(&mut self, data: SlotData) -> Operand {
        Operand::Slot(self.function.slots.push(data), 0)
    }

    pub fn current(&self) -> Block {
        self.current
    }

    pub fn block(&mut self) -> Block {
        self.function.blocks.push(BlockData::default())
    }

    pub fn cold_block(&mut self) -> Block {
        self.function.blocks.push(BlockData { cold: true, ..BlockData::default() })
    }

    pub fn param(&mut self, block: Block, scalar: Scalar) -> Operand {
        let value = self.function.values.push(scalar);
        self.function.blocks[block].params.push(value);
        Operand::Value(value)
    }

    pub fn switch_to(&mut self, block: Block) {
        self.current = block;
        self.latest_base = None;
    }

    /// Fills another block, and comes back.
    pub fn within(&mut self, block: Block, fill: impl FnOnce(&mut Builder)) {
        let resume = self.current;
        self.switch_to(block);
        fill(self);
        self.switch_to(resume);
    }

    /// Emits an instruction as it is, without folding.
    pub fn inst(&mut self, op: Op, args: &[Operand], results: &[Scalar]) -> Operands {
        let args = args.iter().map(|&arg| self.materialize(arg)).collect();
        let results: SmallVec<[Value; 4]> = results.iter().map(|&scalar| self.function.values.push(scalar)).collect();
        let operands = results.iter().map(|&value| Operand::Value(value)).collect();
        if matches!(op, Op::Call(..) | Op::CallIndirect(_)) {
            self.latest_base = None;
        }
        self.function.blocks[self.current].insts.push(Inst { op, args, results, site: self.site });
        operands
    }

    /// Emits an instruction with one result.
    pub fn value(&mut self, op: Op, args: &[Operand], result: Scalar) -> Operand {
        Operand::Value(self.push(op, args, result))
    }

    fn push(&mut self, op: Op, args: &[Operand], result: Scalar) -> Value {
        let args = args.iter().map(|&arg| self.materialize(arg)).collect();
        let value = self.function.values.push(result);
        let inst = Inst { op, args, results: smallvec::smallvec![value], site: self.site };
        self.function.blocks[self.current].insts.push(inst);
        value
    }

    fn materialize(&mut self, operand: Operand) -> Value {
        match operand {
            Operand::Value(value) => value,
            Operand::Const(scalar, bits) => self.push(Op::Const(bits), &[], scalar),
            Operand::Slot(slot, 0) => self.push(Op::SlotAddress(slot), &[], Scalar::Ptr),
            Operand::Symbol(symbol, 0) => self.push(Op::Address(symbol), &[], Scalar::Ptr),
            Operand::Offset(..) | Operand::Slot(..) | Operand::Symbol(..) => {
                let (base, offset) = operand.split();
                let base = self.pointer(base);
                self.push(Op::PtrAdd, &[base, Operand::word(offset as u64)], Scalar::Ptr)
            }
        }
    }

    /// The same bits as another scalar of the same size.
    pub fn bitcast(&mut self, operand: Operand, to: Scalar) -> Operand {
        match operand {
            _ if self.scalar(operand) == to => operand,
            Operand::Const(_, bits) => Operand::Const(to, bits),
            _ => self.value(Op::Convert(Convert::Bitcast), &[operand], to),
        }
    }

    /// An address as a `Ptr`, even if it is that of something outside the heap.
    pub fn pointer(&mut self, address: Operand) -> Operand {
        self.bitcast(address, Scalar::Ptr)
    }

    pub fn offset(&mut self, address: Operand, bytes: u64) -> Operand {
        let (base, offset) = address.split();
        match (base, i32::try_from((bytes as i64).wrapping_add(offset.into()))) {
            (Operand::Const(scalar, bits), _) => Operand::Const(scalar, bits.wrapping_add(bytes)),
            (_, Ok(0)) => base,
            (Operand::Value(value), Ok(offset)) => Operand::Offset(value, offset),
            (Operand::Slot(slot, _), Ok(offset)) => Operand::Slot(slot, offset),
            (Operand::Symbol(symbol, _), Ok(offset)) => Operand::Symbol(symbol, offset),
            _ => self.add_to_pointer(address, Operand::word(bytes)),
        }
    }

    pub fn ptr_add(&mut self, address: Operand, bytes: Operand) -> Operand {
        match bytes.bits() {
            Some(bytes) => self.offset(address, bytes),
            None => self.add_to_pointer(address, bytes),
        }
    }

    fn add_to_pointer(&mut self, address: Operand, bytes: Operand) -> Operand {
        let in_frame = self.known(address).in_frame;
        let address = self.pointer(address);
        let sum = self.value(Op::PtrAdd, &[address, bytes], Scalar::Ptr);
        self.assume(sum, Known { non_nil: false, in_frame })
    }

    fn addressing(&mut self, address: Operand, offset: u64) -> (Operand, i32) {
        let (base, offset) = self.offset(address, offset).split();
        if matches!(base, Operand::Value(value) if self.function.values[value] == Scalar::Ptr) {
            return (base, offset);
        }
        let value = match self.latest_base {
            Some((latest, value)) if latest == base => value,
            _ => {
                let pointer = self.pointer(base);
                self.materialize(pointer)
            }
        };
        self.latest_base = Some((base, value));
        (Operand::Value(value), offset)
    }

    pub fn load(&mut self, scalar: Scalar, address: Operand, offset: u64) -> Operand {
        self.load_as(Access::Normal, scalar, address, offset)
    }

    pub fn load_as(&mut self, access: Access, scalar: Scalar, address: Operand, offset: u64) -> Operand {
        let (base, offset) = self.addressing(address, offset);
        self.value(Op::Load { offset, access }, &[base], scalar)
    }

    /// Stores without a barrier.
    pub fn store(&mut self, address: Operand, offset: u64, value: Operand) {
        self.store_as(Access::Normal, address, offset, value);
    }

    pub fn store_as(&mut self, access: Access, address: Operand, offset: u64, value: Operand) {
        let (base, offset) = self.addressing(address, offset);
        self.inst(Op::Store { offset, access }, &[base, value], &[]);
    }

    pub fn copy(&mut self, to: Operand, from: Operand, size: u64, pointers: bool) {
        if size != 0 && to != from {
            let args = [self.pointer(to), self.pointer(from)];
            self.inst(Op::Copy { size, pointers }, &args, &[]);
        }
    }

    pub fn clear(&mut self, address: Operand, size: u64, pointers: bool) {
        if size != 0 {
            let address = self.pointer(address);
            self.inst(Op::Clear { size, pointers }, &[address], &[]);
        }
    }

    pub fn call_symbol(&mut self, callee: Symbol, args: &[Operand], results: &[Scalar]) -> Operands {
        self.inst(Op::Call(callee, CallKind::Normal), args, results)
    }

    pub fn call(&mut self, routine: Routine, args: &[Operand]) -> Operands {
        let kind = match routine.effect() {
            Effect::ReturnsTwice => CallKind::ReturnsTwice,
            Effect::Panics | Effect::FailsCheck => CallKind::NoReturn,
            effect if effect.is_leaf() => CallKind::Leaf,
            _ => CallKind::Normal,
        };
        self.require_signature(routine, args, routine.results());
        let results = self.inst(Op::Call(routine.symbol(), kind), args, routine.results());
        if routine.effect() == Effect::NonNil {
            self.assume_non_nil(results[0]);
        }
        results
    }

    pub fn require_signature(&self, routine: Routine, args: &[Operand], results: &[Scalar]) {
        let given = args.iter().map(|&arg| self.scalar(arg)).chain(results.iter().copied());
        let mut pairs = given.zip(routine.params().iter().chain(routine.results()));
        let counts_agree = args.len() == routine.params().len() && results.len() == routine.results().len();
        assert!(
            counts_agree && pairs.all(|(given, &expected)| given.passes_for(expected)),
            "a wrong call of {routine:?}"
        );
    }

    /// Calls a routine that has one result.
    pub fn call_for_value(&mut self, routine: Routine, args: &[Operand]) -> Operand {
        self.call(routine, args)[0]
    }

    /// Ends the block with a call that never returns.
    pub fn call_and_stop(&mut self, routine: Routine, args: &[Operand]) {
        self.call(routine, args);
        self.exit(Exit::Unreachable);
    }

    /// Goes on if the condition holds, and else calls a function that panics.
    pub fn check(&mut self, condition: Operand, panic: Routine, args: &[Operand]) {
        if condition == Operand::TRUE {
            return;
        }
        let key = (panic, self.site);
        let shared = self.panics.get(&key).copied().filter(|_| args.is_empty());
        let failed = shared.unwrap_or_else(|| {
            let failed = self.cold_block();
            self.within(failed, |builder| builder.call_and_stop(panic, args));
            if args.is_empty() {
                self.panics.insert(key, failed);
            }
            failed
        });
        self.continue_if(condition, (failed, &[]));
    }

    /// Goes on in a new block if the condition holds.
    pub fn continue_if(&mut self, condition: Operand, otherwise: Target) {
        if condition != Operand::TRUE {
            let next = self.block();
            self.branch(condition, (next, &[]), otherwise);
            self.switch_to(next);
        }
    }

    /// Runs `rare` first if the condition holds.
    pub fn rarely(&mut self, condition: Operand, rare: impl FnOnce(&mut Builder)) {
        self.unless(condition, true, &[], |builder| {
            rare(builder);
            Operands::new()
        });
    }

    /// What `compute` gives if the condition holds, and else `usual`.
    pub fn unless(
        &mut self,
        condition: Operand,
        is_rare: bool,
        usual: &[Operand],
        compute: impl FnOnce(&mut Builder) -> Operands,
    ) -> Operands {
        match condition.bits() {
            Some(0) => return usual.into(),
            Some(_) => return compute(self),
            None => {}
        }
        let (detour, join) = (if is_rare { self.cold_block() } else { self.block() }, self.block());
        let merged = usual.iter().map(|&operand| self.param(join, self.scalar(operand))).collect();
        self.branch(condition, (detour, &[]), (join, usual));
        self.switch_to(detour);
        let computed = compute(self);
        self.jump((join, &computed));
        self.switch_to(join);
        merged
    }

    fn edge(&mut self, (to, args): Target) -> Edge {
        let mut values = SmallVec::new();
        for (index, &arg) in args.iter().enumerate() {
            let arg = self.bitcast(arg, self.function.values[self.function.blocks[to].params[index]]);
            values.push(self.materialize(arg));
        }
        Edge { to, args: values }
    }

    pub fn exit(&mut self, exit: Exit) {
        let block = &mut self.function.blocks[self.current];
        block.exit = exit;
        block.exit_site = self.site;
    }

    pub fn jump(&mut self, target: Target) {
        let edge = self.edge(target);
        self.exit(Exit::Jump(edge));
    }

    pub fn branch(&mut self, condition: Operand, yes: Target, no: Target) {
        match condition.bits() {
            Some(0) => self.jump(no),
            Some(_) => self.jump(yes),
            None if yes == no => self.jump(yes),
            None => {
                let exit = Exit::Branch(self.materialize(condition), self.edge(yes), self.edge(no));
                self.exit(exit);
            }
        }
    }

    pub fn switch(&mut self, value: Operand, cases: Vec<(u64, Block)>, default: Block) {
        match value.bits() {
            Some(bits) => self.jump((cases.iter().find(|case| case.0 == bits).map_or(default, |case| case.1), &[])),
            None => {
                let value = self.materialize(value);
                self.exit(Exit::Switch { value, cases, default });
            }
        }
    }

    pub fn ret(&mut self, results: &[Operand]) {
        let mut values = SmallVec::new();
        for (index, &result) in results.iter().enumerate() {
            let result = self.bitcast(result, self.function.results[index]);
            values.push(self.materialize(result));
        }
        self.exit(Exit::Return(values));
    }
}
