//! From the low-level IR to Cranelift's, instruction by instruction.

use cranelift_codegen::entity::{EntityRef, SecondaryMap};
use cranelift_codegen::ir::immediates::{Ieee32, Ieee64};
use cranelift_codegen::ir::{self, AbiParam, ExternalName, InstBuilder, types};
use cranelift_codegen::isa::{CallConv, TargetIsa};
use cranelift_frontend::FunctionBuilder;
use gantry_base::{Map, Symbol};
use gantry_contract::{Machine, StackLimit};
use gantry_lir::{Block, BlockData, CallKind, Function, Inst, Op, Scalar, Slot, Value};
use gantry_object::pcdata::Numbering;
use smallvec::SmallVec;

use crate::rare;

/// What must be known of a function beside Cranelift's code for it.
#[derive(Default)]
pub struct Translation {
    /// Symbol `n` is the external name with the index `n`.
    pub symbols: Numbering,
    /// Whether it makes a call that returns.
    pub calls: bool,
    /// The most that any call passes on the stack.
    pub argument_bytes: u32,
    pub slots: SecondaryMap<Slot, Option<ir::StackSlot>>,
    /// The slots given to a call that returns twice. Any later call may lead to its second return, which reads them.
    pub pinned: Vec<Slot>,
    definitions: SecondaryMap<Value, Option<Definition>>,
}

impl Translation {
    pub fn computed(&self, value: Value) -> Option<ir::Value> {
        if let Definition::Computed(computed) = self.definitions[value]? { Some(computed) } else { None }
    }
}

/// Constants and addresses are made again at each use: that is cheaper than keeping them in registers, and leaves
/// nothing of theirs live across a call that returns twice.
#[derive(Clone, Copy)]
enum Definition {
    Computed(ir::Value),
    Const(u64),
    Address(Symbol),
    SlotAddress(Slot),
}

type Types = SmallVec<[ir::Type; 8]>;

pub struct Translator<'a> {
    pub function: &'a Function,
    pub builder: FunctionBuilder<'a>,
    pub machine: &'a Machine,
    pub blocks: SecondaryMap<Block, Option<ir::Block>>,
    definitions: SecondaryMap<Value, Option<Definition>>,
    slots: SecondaryMap<Slot, Option<ir::StackSlot>>,
    keep_alive_slot: Option<ir::StackSlot>,
    /// For the block parameters that are passed in memory.
    pub parameter_slots: SecondaryMap<Value, Option<ir::StackSlot>>,
    signatures: Map<(Types, Types, CallConv), ir::SigRef>,
    callees: Map<(Symbol, ir::SigRef), ir::FuncRef>,
    globals: Map<Symbol, ir::GlobalValue>,
    translation: Translation,
}

pub fn translate<'a>(
    function: &'a Function,
    builder: FunctionBuilder<'a>,
    machine: &'a Machine,
    isa: &dyn TargetIsa,
) -> Translation {
    let mut translator = Translator {
        function,
        builder,
        machine,
        blocks: SecondaryMap::with_capacity(function.blocks.len()),
        definitions: SecondaryMap::with_capacity(function.values.len()),
        slots: SecondaryMap::new(),
        keep_alive_slot: None,
        parameter_slots: SecondaryMap::new(),
        signatures: Map::default(),
        callees: Map::default(),
        globals: Map::default(),
        translation: Translation::default(),
    };
    translator.declare_blocks();
    let mut step = 0;
    let mut next_step = |builder: &mut FunctionBuilder| {
        step += 1;
        builder.set_srcloc(ir::SourceLoc::new(step));
    };
    // Locations are stored relative to the first, and one below it would read as "unknown".
    translator.builder.func.params.ensure_base_srcloc(ir::SourceLoc::new(0));
    for &block in &function.order {
        let target = translator.block(block);
        translator.builder.switch_to_block(target);
        let data = &function.blocks[block];
        if data.cold && block != function.order[0] {
            translator.builder.set_cold_block(target);
        }
        translator.load_parameters(&data.params);
        for inst in &data.insts {
            next_step(&mut translator.builder);
            translator.inst(data, inst);
        }
        next_step(&mut translator.builder);
        translator.exit(&data.exit);
    }
    translator.builder.seal_all_blocks();
    translator.builder.finalize(isa.frontend_config());
    Translation { slots: translator.slots, definitions: translator.definitions, ..translator.translation }
}

fn scalar_type(scalar: Scalar) -> ir::Type {
    match scalar {
        Scalar::I8 => types::I8,
        Scalar::I16 => types::I16,
        Scalar::I32 => types::I32,
        Scalar::I64 | Scalar::Ptr => types::I64,
        Scalar::F32 => types::F32,
        Scalar::F64 => types::F64,
    }
}

fn signature(params: &[ir::Type], results: &[ir::Type], call_conv: CallConv) -> ir::Signature {
    let list = |types: &[ir::Type]| types.iter().map(|&ty| AbiParam::new(ty)).collect();
    ir::Signature { params: list(params), returns: list(results), call_conv }
}

impl Translator<'_> {
    fn declare_blocks(&mut self) {
        let function = self.function;
        for param in crate::webs::parameters_in_memory(function) {
            self.parameter_slots[param] = Some(new_slot(self.builder.func, 8, 8));
        }
        for &block in &function.order {
            let target = self.builder.create_block();
            self.blocks[block] = Some(target);
            for &param in &function.blocks[block].params {
                if self.parameter_slots[param].is_some() {
                    continue;
                }
                let ty = self.type_of(param);
                let value = self.builder.append_block_param(target, ty);
                self.define(param, value);
            }
        }
        let results: Types = function.results.iter().copied().map(scalar_type).collect();
        self.builder.func.signature = signature(&self.types_of(function.params()), &results, CallConv::SystemV);
    }

    fn load_parameters(&mut self, params: &[Value]) {
        for &param in params {
            if let Some(slot) = self.parameter_slots[param] {
                let (ty, address) = (self.type_of(param), self.builder.ins().stack_addr(types::I64, slot, 0));
                let value = self.builder.ins().load(ty, ir::MemFlagsData::trusted(), address, 0);
                self.define(param, value);
            }
        }
    }

    pub fn block(&self, block: Block) -> ir::Block {
        self.blocks[block].unwrap_or_else(|| panic!("{}: {block} is not in the order", self.function.name))
    }

    pub fn type_of(&self, value: Value) -> ir::Type {
        scalar_type(self.function.values[value])
    }

    fn types_of(&self, values: &[Value]) -> Types {
        values.iter().map(|&value| self.type_of(value)).collect()
    }

    pub fn define(&mut self, value: Value, computed: ir::Value) {
        self.definitions[value] = Some(Definition::Computed(computed));
    }

    pub fn constant(&self, value: Value) -> Option<u64> {
        match self.definitions[value] {
            Some(Definition::Const(bits)) => Some(bits),
            _ => None,
        }
    }

    pub fn value(&mut self, value: Value) -> ir::Value {
        match self.definitions[value] {
            Some(Definition::Computed(computed)) => computed,
            Some(Definition::Const(bits)) => self.literal(self.type_of(value), bits),
            Some(Definition::Address(symbol)) => {
                let global = self.global(symbol);
                self.builder.ins().symbol_value(types::I64, global)
            }
            Some(Definition::SlotAddress(slot)) => {
                let data = &self.function.slots[slot];
                let slot = *self.slots[slot].get_or_insert_with(|| new_slot(self.builder.func, data.size, data.align));
                // Afresh at each use, so that the frame map sees each use after a slot has been reset.
                self.builder.ins().stack_addr(types::I64, slot, 0)
            }
            None => panic!("{}: {value} is used before its definition", self.function.name),
        }
    }

    pub fn values(&mut self, values: &[Value]) -> SmallVec<[ir::Value; 8]> {
        values.iter().map(|&value| self.value(value)).collect()
    }

    /// A cold call gets a copy. Otherwise the allocator keeps the value in the argument's register on hot paths too.
    fn argument(&mut self, value: Value, is_cold: bool) -> ir::Value {
        match self.definitions[value] {
            Some(Definition::Computed(computed)) if is_cold && self.type_of(value) == types::I64 => {
                self.builder.ins().iadd_imm_u(computed, 0)
            }
            _ => self.value(value),
        }
    }

    pub fn literal(&mut self, ty: ir::Type, bits: u64) -> ir::Value {
        match ty {
            types::F32 => self.builder.ins().f32const(Ieee32::with_bits(bits as u32)),
            types::F64 => self.builder.ins().f64const(Ieee64::with_bits(bits)),
            _ => self.builder.ins().iconst(ty, (bits & u64::MAX >> (64 - ty.bits())) as i64),
        }
    }

    fn external_name(&mut self, symbol: Symbol) -> ExternalName {
        let index = self.translation.symbols.number(symbol);
        let name = self.builder.func.declare_imported_user_function(ir::UserExternalName::new(0, index));
        debug_assert_eq!(name.index(), index as usize);
        ExternalName::User(name)
    }

    fn global(&mut self, symbol: Symbol) -> ir::GlobalValue {
        if let Some(&global) = self.globals.get(&symbol) {
            return global;
        }
        let name = self.external_name(symbol);
        let data = ir::GlobalValueData::Symbol { name, offset: 0.into(), colocated: true, tls: false };
        let global = self.builder.create_global_value(data);
        self.globals.insert(symbol, global);
        global
    }

    /// The only far symbol: Cranelift gives it a `movabs`, which the processor's `finish` overwrites with the load.
    fn thread_word(&mut self, offset: i32) -> ir::Value {
        let name = ExternalName::KnownSymbol(ir::KnownSymbol::CoffTlsIndex);
        let data = ir::GlobalValueData::Symbol { name, offset: i64::from(offset).into(), colocated: false, tls: false };
        let marker = self.builder.create_global_value(data);
        self.builder.ins().symbol_value(types::I64, marker)
    }

    fn call_signature(&mut self, args: &[ir::Value], results: &[Value], convention: CallConv) -> ir::SigRef {
        let params: Types = args.iter().map(|&arg| self.builder.func.dfg.value_type(arg)).collect();
        let on_stack = self
            .machine
            .stack_argument_bytes(params.iter().map(|ty| if ty.is_float() { Scalar::F64 } else { Scalar::I64 }));
        self.translation.argument_bytes = self.translation.argument_bytes.max(on_stack);
        let key = (params, self.types_of(results), convention);
        let import = |key: &(Types, Types, _)| self.builder.import_signature(signature(&key.0, &key.1, convention));
        *self.signatures.entry(key).or_insert_with_key(import)
    }

    pub fn call(
        &mut self,
        symbol: Symbol,
        kind: CallKind,
        convention: CallConv,
        args: &[ir::Value],
        results: &[Value],
    ) {
        self.translation.calls |= kind != CallKind::NoReturn;
        let signature = self.call_signature(args, results, convention);
        let callee = self.callees.get(&(symbol, signature)).copied().unwrap_or_else(|| {
            let data =
                ir::ExtFuncData { name: self.external_name(symbol), signature, colocated: true, patchable: false };
            let callee = self.builder.import_function(data);
            self.callees.insert((symbol, signature), callee);
            callee
        });
        let call = self.builder.ins().call(callee, args);
        self.define_results(call, results);
    }

    fn define_results(&mut self, call: ir::Inst, results: &[Value]) {
        for (index, &result) in results.iter().enumerate() {
            self.define(result, self.builder.inst_results(call)[index]);
        }
    }

    fn inst(&mut self, block: &BlockData, inst: &Inst) {
        let (args, results) = (&inst.args[..], &inst.results[..]);
        let computed = match inst.op {
            Op::Const(bits) => return self.definitions[results[0]] = Some(Definition::Const(bits)),
            Op::Address(symbol) => return self.definitions[results[0]] = Some(Definition::Address(symbol)),
            Op::SlotAddress(slot) => return self.definitions[results[0]] = Some(Definition::SlotAddress(slot)),
            Op::PtrAdd => self.binary(gantry_lir::Binary::Add, args[0], args[1]),
            Op::Unary(op) => self.unary(op, args[0]),
            Op::Binary(op) => self.binary(op, args[0], args[1]),
            Op::Compare(op) => self.compare(op, args[0], args[1]),
            Op::Convert(op) => self.convert(op, args[0], self.type_of(results[0])),
            Op::Select => {
                let args = self.values(args);
                self.builder.ins().select(args[0], args[1], args[2])
            }
            Op::MulAdd => {
                let args = self.values(args);
                self.builder.ins().fma(args[0], args[1], args[2])
            }
            Op::MulWide | Op::AddCarry | Op::SubBorrow => return self.double_word(inst),
            Op::Load { offset, .. } => self.load(self.type_of(results[0]), args[0], offset),
            Op::Store { offset, .. } => return self.store(args[0], offset, args[1]),
            Op::Copy { size, .. } => return self.copy(args[0], args[1], size),
            Op::Clear { size, .. } => return self.clear(args[0], size),
            Op::Atomic(op) => return self.atomic(op, inst),
            Op::StoreFence if !self.machine.orders_stores => {
                self.builder.ins().fence();
                return;
            }
            // Without the optimiser, memory accesses stay in their order.
            Op::StoreFence | Op::Note(_) | Op::Prefetch => return,
            Op::Call(symbol, kind) => {
                if let (CallKind::ReturnsTwice, Some(&first)) = (kind, args.first())
                    && let Some(Definition::SlotAddress(slot)) = self.definitions[first]
                {
                    self.translation.pinned.push(slot);
                }
                let args: SmallVec<[_; 8]> = args.iter().map(|&arg| self.argument(arg, block.cold)).collect();
                let convention =
                    rare::callee(block, inst, self.machine).map_or(CallConv::SystemV, |_| CallConv::PreserveAll);
                return self.call(symbol, kind, convention, &args, results);
            }
            Op::CallIndirect(_) => {
                self.translation.calls = true;
                let args = self.values(args);
                let signature = self.call_signature(&args[1..], results, CallConv::SystemV);
                let call = self.builder.ins().call_indirect(signature, args[0], &args[1..]);
                return self.define_results(call, results);
            }
            Op::KeepAlive => {
                let pointer = self.value(args[0]);
                let slot = *self.keep_alive_slot.get_or_insert_with(|| new_slot(self.builder.func, 8, 8));
                self.builder.ins().stack_store(types::I64, pointer, slot, 0);
                return;
            }
            Op::CurrentG => match self.machine.thread.stack_limit {
                StackLimit::InThread(_) => self.thread_word(self.machine.thread.goroutine),
                StackLimit::InGoroutine(_) => self.builder.ins().get_pinned_reg(types::I64),
            },
            Op::ThreadWord(offset) => self.thread_word(offset),
            Op::FramePointer => self.builder.ins().get_frame_pointer(types::I64),
        };
        self.define(results[0], computed);
    }
}

fn new_slot(clif: &mut ir::Function, size: u64, align: u32) -> ir::StackSlot {
    let (size, shift) = (size.clamp(1, u32::MAX.into()) as u32, align.max(1).ilog2() as u8);
    clif.create_sized_stack_slot(ir::StackSlotData::new(ir::StackSlotKind::ExplicitSlot, size, shift))
}
