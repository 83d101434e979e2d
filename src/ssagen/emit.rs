//! Appends instructions and blocks to one function.

use gantry_base::{Frame, Position, Site};
use gantry_ssa::{
    Attributes, Binary, Block, BlockData, Compare, Edge, Exit, FuncRef, Function, Global, Inst, Intrinsic, Notes, Op,
    Placement, Register, Registers, Value, Values, Watch,
};
use gantry_types::{Const, Kind, Type};

use crate::context::is_flat;
use crate::notes::Describer;

/// The result of an expression. One in memory must be read before anything can change it.
#[derive(Clone, Copy)]
pub enum Operand {
    Value(Value),
    /// At an address that is not nil.
    Memory(Value),
}

pub struct Emitter {
    function: Function,
    registers: Registers,
    current: Block,
    /// Takes the code that cannot be reached, and is then dropped.
    sink: Block,
    /// For each block, whether an edge leads to it.
    entered: Vec<bool>,
    site: Site,
    describer: Describer,
}

impl Emitter {
    pub fn new(id: FuncRef, start: Position, attributes: Attributes, wrapper: bool) -> Emitter {
        let frame = Frame { function: id.symbol(), file: start.file, start_line: start.line, wrapper, caller: None };
        let mut function = Function {
            id,
            free_vars: Vec::new(),
            attributes: Attributes { mergeable: id.is_shared(), ..attributes },
            values: Default::default(),
            blocks: Default::default(),
            frames: vec![frame],
            debug: Notes::default(),
            searched: Vec::new(),
        };
        let [current, sink] = [(); 2].map(|()| function.blocks.push(BlockData::default()));
        let site = Site { file: start.file, line: start.line, frame: 0 };
        for &ty in id.signature().params {
            let param = function.values.push(Inst { op: Op::Param, args: Values::new(), ty, site });
            function.blocks[current].params.push(param);
        }
        Emitter {
            function,
            registers: Registers::default(),
            current,
            sink,
            entered: vec![true, false],
            site,
            describer: Describer::default(),
        }
    }

    pub fn finish(mut self) -> Function {
        self.registers.resolve(&mut self.function);
        self.function
    }

    pub fn id(&self) -> FuncRef {
        self.function.id
    }

    pub fn intrinsic(&self, func: FuncRef) -> Option<Intrinsic> {
        Intrinsic::lookup(&func.symbol(), self.function.attributes.watch != Watch::Off)
    }

    /// How many values there are so far.
    pub fn count(&self) -> u32 {
        self.function.values.len() as u32
    }

    pub fn params(&self) -> Values {
        self.function.blocks[Block::entry()].params.clone()
    }

    pub fn add_free_var(&mut self, ty: Type) -> Value {
        self.function.free_vars.push(ty);
        self.emit(Op::FreeVar(self.function.free_vars.len() as u32 - 1), &[], ty)
    }

    /// Makes a value of the enclosing function available here: a constant as itself, any other by capturing it.
    pub fn carry(&mut self, outer: &Emitter, value: Value, captured: &mut Values) -> Value {
        let inst = outer.inst(value);
        match inst.op {
            Op::Int(_) | Op::Float(_) | Op::String(_) | Op::Zero | Op::Global(_) | Op::Closure(..)
                if inst.args.is_empty() =>
            {
                self.emit(inst.op.clone(), &[], inst.ty)
            }
            _ => {
                captured.push(value);
                self.add_free_var(inst.ty)
            }
        }
    }

    pub fn is_empty(&self) -> bool {
        self.function.values.is_empty()
    }

    pub fn inst(&self, value: Value) -> &Inst {
        &self.function.values[value]
    }

    pub fn ty(&self, value: Value) -> Type {
        self.inst(value).ty
    }

    /// The element of a pointer, slice, map or channel, or the byte of a string.
    pub fn elem(&self, value: Value) -> Type {
        self.ty(value).elem().unwrap_or_else(Type::byte)
    }

    pub fn operand_type(&self, operand: Operand) -> Type {
        match operand {
            Operand::Value(value) => self.ty(value),
            Operand::Memory(address) => self.elem(address),
        }
    }

    pub fn set_position(&mut self, position: Position) {
        self.site = Site { file: position.file, line: position.line, frame: 0 };
        self.describer.see_line(position.line);
    }

    pub fn description(&mut self) -> (&mut Describer, &mut Notes) {
        (&mut self.describer, &mut self.function.debug)
    }

    pub fn is_parameter(&self, variable: u32) -> bool {
        self.function.debug.variables[variable as usize].role == gantry_ssa::Role::Parameter
    }

    pub fn note(&mut self, variable: u32, value: Value, indirections: u8) {
        let note = self.function.add_note(variable, value, indirections);
        self.function.blocks[self.current].insts.push(note);
    }

    /// Notes what the register holds, now and whenever that changes.
    pub fn name_register(&mut self, register: Register, variable: u32) {
        self.registers.name(register, variable);
        let value = self.read(register);
        self.note(variable, value, 0);
    }

    pub fn emit(&mut self, op: Op, args: &[Value], ty: Type) -> Value {
        let value = self.function.values.push(Inst { op, args: Values::from_slice(args), ty, site: self.site });
        self.function.blocks[self.current].insts.push(value);
        value
    }

    pub fn effect(&mut self, op: Op, args: &[Value]) -> Value {
        self.emit(op, args, Type::void())
    }

    pub fn new_block(&mut self) -> Block {
        self.entered.push(false);
        self.function.blocks.push(BlockData::default())
    }

    pub fn new_blocks<const N: usize>(&mut self) -> [Block; N] {
        [(); N].map(|()| self.new_block())
    }

    pub fn is_reachable(&self) -> bool {
        self.current != self.sink
    }

    /// Continues in `block`, falling into it if the current one has not ended. Only back edges may still be missing.
    pub fn start(&mut self, block: Block) {
        self.jump(block);
        self.current = if self.entered[block.as_u32() as usize] { block } else { self.sink };
    }

    /// Like [`Emitter::start`], for a block that only a later `goto` may lead to.
    pub fn start_label(&mut self, block: Block) {
        self.jump(block);
        self.current = block;
    }

    pub fn exit(&mut self, exit: Exit) {
        if !self.is_reachable() {
            return;
        }
        for successor in exit.successors() {
            self.entered[successor.as_u32() as usize] = true;
        }
        let block = &mut self.function.blocks[self.current];
        (block.exit, block.exit_site) = (exit, self.site);
        self.current = self.sink;
    }

    pub fn jump(&mut self, to: Block) {
        self.exit(Exit::Jump(Edge { to, args: Values::new() }));
    }

    pub fn branch(&mut self, cond: Value, yes: Block, no: Block) {
        let edge = |to| Edge { to, args: Values::new() };
        self.exit(Exit::Branch(cond, edge(yes), edge(no)));
    }

    /// Goes on if the condition holds, and to `otherwise` if not.
    pub fn require(&mut self, cond: Value, otherwise: Block) {
        let next = self.new_block();
        self.branch(cond, next, otherwise);
        self.start(next);
    }

    /// Goes to `target` if the condition holds, and on if not.
    pub fn jump_if(&mut self, cond: Value, target: Block) {
        let next = self.new_block();
        self.branch(cond, target, next);
        self.start(next);
    }

    pub fn when(&mut self, cond: Value, then: impl FnOnce(&mut Emitter)) {
        let done = self.new_block();
        self.require(cond, done);
        then(self);
        self.start(done);
    }

    pub fn new_register(&mut self, initial: Value) -> Register {
        let register = self.registers.add(self.ty(initial));
        self.write(register, initial);
        register
    }

    pub fn read(&mut self, register: Register) -> Value {
        self.registers.read(&mut self.function, self.current, register)
    }

    pub fn write(&mut self, register: Register, value: Value) {
        self.registers.write(self.current, register, value);
        let notes = self.registers.notes(&mut self.function, register, value);
        self.function.blocks[self.current].insts.extend(notes);
    }

    pub fn zero(&mut self, ty: Type) -> Value {
        let op = if ty.is_integer() || ty.is_boolean() { Op::Int(0) } else { Op::Zero };
        self.emit(op, &[], ty)
    }

    pub fn integer(&mut self, bits: u64, ty: Type) -> Value {
        self.emit(Op::Int(bits), &[], ty)
    }

    pub fn int(&mut self, value: u64) -> Value {
        self.integer(value, Type::int())
    }

    pub fn constant(&mut self, value: &Const, ty: Type) -> Value {
        let op = match value.as_bytes() {
            Some(bytes) if ty.is_string() => Op::String(bytes.into()),
            Some(_) => {
                let text = self.constant(value, Type::string());
                return self.convert(text, ty);
            }
            None if ty.is_complex() => {
                let parts = [value.real(), value.imag()].map(|part| self.constant(&part, complex_part(ty)));
                return self.emit(Op::Compose, &parts, ty);
            }
            None if ty.is_float() => Op::Float(rounded(value, ty).to_bits()),
            None => Op::Int(integer_bits(value)),
        };
        self.emit(op, &[], ty)
    }

    pub fn global(&mut self, global: Global) -> Value {
        self.emit(Op::Global(global), &[], Type::pointer(global.ty))
    }

    pub fn binary(&mut self, op: Binary, x: Value, y: Value) -> Value {
        self.emit(Op::Binary(op), &[x, y], self.ty(x))
    }

    pub fn increment(&mut self, x: Value) -> Value {
        let one = self.integer(1, self.ty(x));
        self.binary(Binary::Add, x, one)
    }

    pub fn compare(&mut self, op: Compare, x: Value, y: Value) -> Value {
        self.emit(Op::Compare(op), &[x, y], Type::bool())
    }

    pub fn compare_with(&mut self, op: Compare, x: Value, bits: u64) -> Value {
        let y = self.integer(bits, self.ty(x));
        self.compare(op, x, y)
    }

    pub fn is_nil(&mut self, x: Value) -> Value {
        let nil = self.zero(self.ty(x));
        self.compare(Compare::Eq, x, nil)
    }

    pub fn len(&mut self, x: Value) -> Value {
        self.emit(Op::Len, &[x], Type::int())
    }

    pub fn cap(&mut self, x: Value) -> Value {
        self.emit(Op::Cap, &[x], Type::int())
    }

    pub fn data(&mut self, x: Value) -> Value {
        self.emit(Op::Data, &[x], Type::pointer(self.elem(x)))
    }

    /// The slice of all of an array.
    pub fn whole_slice(&mut self, array: Value, ty: Type) -> Value {
        let Kind::Array(_, len) = self.elem(array).under() else { unreachable!("only an array is sliced whole") };
        let len = self.int(len);
        self.emit(Op::Header, &[array, len, len], ty)
    }

    /// A member of a tuple, or a field of a struct.
    pub fn part(&mut self, whole: Value, index: u32) -> Value {
        let ty = self.ty(whole);
        let ty = ty.as_struct().map_or_else(|| ty.members()[index as usize], |fields| fields[index as usize].ty);
        self.emit(Op::Field(index), &[whole], ty)
    }

    /// The members of a tuple, or else the value alone.
    pub fn members(&mut self, value: Value) -> Values {
        match self.ty(value).kind() {
            Kind::Tuple(members) => (0..members.len() as u32).map(|index| self.part(value, index)).collect(),
            _ => Values::from_slice(&[value]),
        }
    }

    pub fn alloc(&mut self, ty: Type, placement: Placement) -> Value {
        self.emit(Op::Alloc(placement), &[], Type::pointer(ty))
    }

    /// A copy in the frame, whose address the program never sees.
    pub fn spill(&mut self, operand: Operand) -> Value {
        let temporary = self.alloc(self.operand_type(operand), Placement::Stack);
        self.store(temporary, operand);
        temporary
    }

    pub fn load(&mut self, operand: Operand) -> Value {
        match operand {
            Operand::Value(value) => value,
            Operand::Memory(address) if self.is_header_data(address) => {
                let address = self.retype(address, Type::pointer(Type::unsafe_pointer()));
                let pointer = self.load(Operand::Memory(address));
                self.convert(pointer, Type::uintptr())
            }
            Operand::Memory(address) => self.emit(Op::Load, &[address], self.elem(address)),
        }
    }

    /// Reads the operand now, unless it is better copied from memory to memory.
    pub fn load_if_flat(&mut self, operand: Operand) -> Operand {
        match operand {
            Operand::Memory(address) if is_flat(self.elem(address)) => Operand::Value(self.load(operand)),
            _ => operand,
        }
    }

    pub fn store(&mut self, address: Value, operand: Operand) {
        match self.load_if_flat(operand) {
            Operand::Memory(source) => self.effect(Op::Copy, &[address, source]),
            Operand::Value(value) if self.inst(value).op == Op::Zero && !is_flat(self.ty(value)) => {
                self.effect(Op::Clear, &[address])
            }
            Operand::Value(value) if self.is_header_data(address) => {
                let address = self.retype(address, Type::pointer(Type::unsafe_pointer()));
                let pointer = self.convert(value, Type::unsafe_pointer());
                self.effect(Op::Store, &[address, pointer])
            }
            Operand::Value(value) => self.effect(Op::Store, &[address, value]),
        };
    }

    /// Whether it is the `Data` of a `reflect.SliceHeader` or `StringHeader`, which package unsafe lets stand for the
    /// pointer of a real slice or string. So it needs barriers, and escape analysis must follow it.
    fn is_header_data(&self, address: Value) -> bool {
        let inst = self.inst(address);
        inst.op == Op::FieldAddr(0)
            && self.elem(inst.args[0]).as_named().is_some_and(|header| {
                header.origin.is("reflect", "SliceHeader") || header.origin.is("reflect", "StringHeader")
            })
    }

    /// Stores into memory that is still zero.
    pub fn store_fresh(&mut self, address: Value, operand: Operand) {
        if !matches!(operand, Operand::Value(value) if matches!(self.inst(value).op, Op::Zero | Op::Int(0))) {
            self.store(address, operand);
        }
    }

    pub fn deref(&mut self, pointer: Value) -> Operand {
        if !matches!(self.inst(pointer).op, Op::Alloc(_) | Op::Global(_) | Op::FieldAddr(_) | Op::IndexAddr) {
            self.effect(Op::NilCheck, &[pointer]);
        }
        Operand::Memory(pointer)
    }

    pub fn field_address(&mut self, address: Value, index: u32) -> Value {
        let fields = self.elem(address).as_struct().expect("only a struct has fields");
        self.emit(Op::FieldAddr(index), &[address], Type::pointer(fields[index as usize].ty))
    }

    /// The address of an element of a slice, a string or an array in memory, without any check.
    pub fn element_address(&mut self, base: Value, index: Value) -> Value {
        let ty = self.ty(base);
        let elem = ty.pointee().unwrap_or(ty).elem().unwrap_or_else(Type::byte);
        self.emit(Op::IndexAddr, &[base, index], Type::pointer(elem))
    }

    /// Follows a path of fields, and the pointers on the way.
    pub fn select(&mut self, mut operand: Operand, path: &[u32]) -> Operand {
        for &index in path {
            if self.operand_type(operand).is_pointer() {
                let pointer = self.load(operand);
                operand = self.deref(pointer);
            }
            operand = match operand {
                Operand::Value(value) => Operand::Value(self.part(value, index)),
                Operand::Memory(address) => Operand::Memory(self.field_address(address, index)),
            };
        }
        operand
    }

    /// Says that the code depends on which methods the type has.
    pub fn note_search(&mut self, ty: Type) {
        self.function.searched.push(ty);
    }

    /// Calls a function of package runtime that does not return.
    pub fn throw(&mut self, routine: gantry_contract::Routine, args: &[Value]) {
        self.effect(Op::CallRuntime(routine), args);
        self.exit(Exit::Unreachable);
    }
}

/// The type of the real and the imaginary part.
pub fn complex_part(ty: Type) -> Type {
    if ty.size() == 8 { Type::float32() } else { Type::float64() }
}

/// A constant as a float of the type holds it. No constant is a negative zero.
pub fn rounded(value: &Const, ty: Type) -> f64 {
    (if ty.size() == 4 { f64::from(value.to_f32()) } else { value.to_f64() }) + 0.0
}

/// A boolean constant or a whole number, as [`Op::Int`] holds it.
pub fn integer_bits(value: &Const) -> u64 {
    match value {
        Const::Bool(truth) => u64::from(*truth),
        Const::Int(number) => *number as u64,
        _ => value.to_int().expect("the constant is a whole number").to_bits(),
    }
}
