//! One function: its blocks, values and slots.

use cranelift_entity::{PrimaryMap, SecondaryMap};
use gantry_base::{Map, Site};
use gantry_lir::{Block, Edge, Exit, Function, Inst, Op, Scalar, Slot, Value};
use inkwell::AddressSpace;
use inkwell::basic_block::BasicBlock;
use inkwell::builder::{Builder, BuilderError};
use inkwell::types::BasicTypeEnum;
use inkwell::values::{BasicValue, BasicValueEnum, FunctionValue, IntValue, PhiValue, PointerValue};
use smallvec::SmallVec;

use crate::lines::Lines;
use crate::liveness::{Liveness, Safepoint};
use crate::searches;
use crate::unit::Unit;
use crate::words::Words;

pub type Built<T = ()> = Result<T, Error>;
pub type Error = Box<dyn std::error::Error>;

pub struct Translator<'c, 'a> {
    pub unit: &'a mut Unit<'c>,
    pub source: &'a Function,
    pub builder: Builder<'c>,
    pub slots: PrimaryMap<Slot, PointerValue<'c>>,
    /// For the safepoints that remain in the current block, the last one first.
    pub safepoints: Vec<Safepoint>,
    pub bundles: u16,
    pub words: Words,
    lines: &'a mut Lines<'c>,
    site: Site,
    is_at_call: bool,
    target: FunctionValue<'c>,
    blocks: SecondaryMap<Block, Option<BasicBlock<'c>>>,
    values: SecondaryMap<Value, Option<BasicValueEnum<'c>>>,
    phis: SecondaryMap<Value, Option<PhiValue<'c>>>,
}

pub fn function<'c>(unit: &mut Unit<'c>, lines: &mut Lines<'c>, source: &Function, target: FunctionValue<'c>) -> Built {
    let site = lines.enter(target, source.name, &source.frames);
    let builder = unit.context.create_builder();
    let (slots, safepoints, blocks, values, phis) = Default::default();
    let mut translator = Translator {
        unit,
        source,
        builder,
        slots,
        safepoints,
        bundles: 0,
        words: Words::of(source),
        lines,
        site,
        is_at_call: false,
        target,
        blocks,
        values,
        phis,
    };
    translator.declare()?;
    let liveness = Liveness::of(source);
    let guessed = searches::guessed_blocks(source);
    for &block in &source.order {
        let data = &source.blocks[block];
        translator.builder.position_at_end(translator.block(block));
        translator.safepoints = liveness.safepoints(block);
        for inst in &data.insts {
            translator.locate(inst.site, matches!(inst.op, Op::Call(..) | Op::CallIndirect(_)));
            translator.inst(inst)?;
        }
        if guessed.contains(&block) {
            translator.forbid_speculation()?;
        }
        translator.locate(data.exit_site, false);
        translator.exit(block, &data.exit)?;
    }
    Ok(())
}

impl<'c> Translator<'c, '_> {
    fn declare(&mut self) -> Built {
        let (source, context) = (self.source, self.unit.context);
        for &block in &source.order {
            self.blocks[block] = Some(context.append_basic_block(self.target, ""));
        }
        for &block in &source.order[1..] {
            self.builder.position_at_end(self.block(block));
            for &param in &source.blocks[block].params {
                let phi = self.builder.build_phi(self.type_of(param), "")?;
                (self.phis[param], self.values[param]) = (Some(phi), Some(phi.as_basic_value()));
            }
        }
        let entry = source.order[0];
        self.builder.position_at_end(self.block(entry));
        for (&param, value) in source.blocks[entry].params.iter().zip(self.target.get_param_iter()) {
            self.define(param, self.resized(value, self.type_of(param))?);
        }
        let mut shared = Map::default();
        for slot in source.slots.values() {
            if let Some(&address) = slot.shared.and_then(|number| shared.get(&number)) {
                self.slots.push(address);
                continue;
            }
            // LLVM leaves a variable that is just the size of a stack argument in the caller's frame, outside the map.
            let bytes = slot.size + u64::from(slot.size <= 8);
            let address = self.builder.build_alloca(context.i8_type().array_type(bytes.try_into()?), "")?;
            address.as_instruction().ok_or(BuilderError::UnsetPosition)?.set_alignment(slot.align.max(1))?;
            shared.extend(slot.shared.map(|number| (number, address)));
            self.slots.push(address);
        }
        self.builder.set_current_debug_location(self.lines.location(self.site, false));
        Ok(())
    }

    /// An instruction without a line belongs to the one before it.
    fn locate(&mut self, site: Site, is_call: bool) {
        let site = if site.line == 0 { self.site } else { site };
        if (site, is_call) != (self.site, self.is_at_call) {
            (self.site, self.is_at_call) = (site, is_call);
            self.builder.set_current_debug_location(self.lines.location(site, is_call));
        }
    }

    /// Ends the current block with a jump to a new one, and goes on there.
    pub fn continue_in_new_block(&self) -> Built {
        let current = self.builder.get_insert_block().ok_or(BuilderError::UnsetPosition)?;
        let next = self.unit.context.insert_basic_block_after(current, "");
        self.builder.build_unconditional_branch(next)?;
        self.builder.position_at_end(next);
        Ok(())
    }

    fn block(&self, block: Block) -> BasicBlock<'c> {
        self.blocks[block].expect("edges lead to blocks of the order")
    }

    pub fn type_of(&self, value: Value) -> BasicTypeEnum<'c> {
        self.unit.scalar_type(self.source.values[value])
    }

    pub fn define(&mut self, value: Value, translated: impl BasicValue<'c>) {
        self.values[value] = Some(translated.as_basic_value_enum());
    }

    pub fn value(&self, value: Value) -> BasicValueEnum<'c> {
        self.values[value].expect("a definition precedes its uses")
    }

    pub fn pointer(&self, value: Value) -> PointerValue<'c> {
        self.value(value).into_pointer_value()
    }

    /// A pointer gives its address.
    pub fn integer(&self, value: Value) -> Built<IntValue<'c>> {
        match self.value(value) {
            BasicValueEnum::PointerValue(pointer) => {
                Ok(self.builder.build_ptr_to_int(pointer, self.unit.context.i64_type(), "")?)
            }
            other => Ok(other.into_int_value()),
        }
    }

    pub fn word(&self, bits: u64) -> IntValue<'c> {
        self.unit.context.i64_type().const_int(bits, false)
    }

    /// The integer's bits as a scalar of the same size.
    pub fn reinterpret(&self, bits: IntValue<'c>, scalar: Scalar) -> Built<BasicValueEnum<'c>> {
        Ok(match scalar {
            Scalar::Ptr => {
                self.builder.build_int_to_ptr(bits, self.unit.context.ptr_type(AddressSpace::default()), "")?.into()
            }
            _ => self.builder.build_bit_cast(bits, self.unit.scalar_type(scalar), "")?,
        })
    }

    /// The same low bits in another integer, or in another float.
    pub fn resized(&self, value: BasicValueEnum<'c>, to: BasicTypeEnum<'c>) -> Built<BasicValueEnum<'c>> {
        if value.get_type() == to {
            return Ok(value);
        }
        let (b, context) = (&self.builder, self.unit.context);
        let integer_like = |ty: BasicTypeEnum<'c>| match ty {
            BasicTypeEnum::IntType(integer) => integer,
            _ if ty == context.f32_type().into() => context.i32_type(),
            _ => context.i64_type(),
        };
        let bits = b.build_bit_cast(value, integer_like(value.get_type()), "")?.into_int_value();
        Ok(b.build_bit_cast(b.build_int_cast_sign_flag(bits, integer_like(to), false, "")?, to, "")?)
    }

    fn inst(&mut self, inst: &Inst) -> Built {
        let result: BasicValueEnum = match inst.op {
            Op::Const(bits) => self.constant(bits, self.source.values[inst.results[0]])?,
            Op::Address(symbol) => self.unit.address(symbol).into(),
            Op::SlotAddress(slot) => self.slots[slot].into(),
            Op::PtrAdd => self.add_offset(self.pointer(inst.args[0]), self.integer(inst.args[1])?)?.into(),
            Op::Unary(op) => self.unary(op, inst.args[0])?,
            Op::Binary(op) => self.binary(op, inst.args[0], inst.args[1])?,
            Op::Compare(op) => self.compare(op, inst.args[0], inst.args[1])?.into(),
            Op::Convert(op) => self.convert(op, inst.args[0], self.source.values[inst.results[0]])?,
            Op::Select => {
                let (first, second) = (self.value(inst.args[1]), self.value(inst.args[2]));
                self.builder.build_select(self.condition(inst.args[0])?, first, second, "")?
            }
            Op::MulWide => return self.multiply_wide(inst),
            Op::MulAdd => self.multiply_add(inst)?,
            Op::AddCarry | Op::SubBorrow => return self.with_carry(inst),
            Op::Load { offset, access } => self.load(inst, offset, access)?,
            Op::Store { offset, access } => return self.store(inst, offset, access),
            Op::Copy { size, pointers } => return self.copy(inst, size, pointers),
            Op::Clear { size, pointers } => return self.clear(inst, size, pointers),
            Op::Atomic(op) => return self.atomic(op, inst),
            Op::StoreFence => return self.store_fence(),
            Op::Call(callee, kind) => return self.call_direct(callee, kind, inst),
            Op::CallIndirect(dispatch) => return self.call_indirect(dispatch, inst),
            Op::KeepAlive => return self.keep_alive(inst.args[0]),
            Op::Prefetch => return self.prefetch(inst.args[0]),
            Op::Note(_) => return Ok(()),
            Op::CurrentG => (self.unit.processor.current_g)(self)?,
            Op::ThreadWord(offset) => self.read_thread_anew(offset)?,
            Op::FramePointer => self.frame_pointer()?.into(),
        };
        let result = if self.words.float_bits.contains(inst.results[0]) { self.disguise(result)? } else { result };
        self.define(inst.results[0], result);
        Ok(())
    }

    fn exit(&mut self, block: Block, exit: &Exit) -> Built {
        match exit {
            Exit::Jump(edge) => self.jump(edge)?,
            Exit::Branch(condition, taken, other) => self.branch(block, *condition, taken, other)?,
            Exit::Switch { value, cases, default } => {
                let key = self.integer(*value)?;
                let case = |&(bits, to): &(u64, Block)| (key.get_type().const_int(bits, false), self.block(to));
                self.builder.build_switch(key, self.block(*default), &cases.iter().map(case).collect::<Vec<_>>())?;
            }
            Exit::Return(values) => {
                let values: SmallVec<[BasicValueEnum; 5]> = values.iter().map(|&value| self.value(value)).collect();
                match &values[..] {
                    [] => self.builder.build_return(None)?,
                    [only] => self.builder.build_return(Some(only))?,
                    _ => self.builder.build_aggregate_return(&values)?,
                };
            }
            Exit::Unreachable => drop(self.builder.build_unreachable()?),
        }
        Ok(())
    }

    /// Gives the target's phis their values from the current block.
    fn follow(&self, edge: &Edge) -> Built<BasicBlock<'c>> {
        let from = self.builder.get_insert_block().ok_or(BuilderError::UnsetPosition)?;
        for (&param, &arg) in self.source.blocks[edge.to].params.iter().zip(&edge.args) {
            self.phis[param].expect("nothing jumps to the entry").add_incoming(&[(&self.value(arg), from)]);
        }
        Ok(self.block(edge.to))
    }

    fn jump(&self, edge: &Edge) -> Built {
        self.builder.build_unconditional_branch(self.follow(edge)?)?;
        Ok(())
    }

    fn branch(&self, block: Block, condition: Value, taken: &Edge, other: &Edge) -> Built {
        // A phi has one value for each predecessor, so a second edge to the same block needs a block of its own.
        let detour = (taken.to == other.to).then(|| self.unit.context.append_basic_block(self.target, ""));
        let (first, second) = (self.follow(taken)?, detour.map_or_else(|| self.follow(other), Ok)?);
        let branch = self.builder.build_conditional_branch(self.condition(condition)?, first, second)?;
        let marks = &self.unit.marks;
        let blocks = [block, taken.to, other.to].map(|block| &self.source.blocks[block]);
        let weights = match (blocks.map(|block| block.cold), blocks.map(|block| block.failing)) {
            ([false, true, false], _) => Some(marks.cold_weights[0]),
            ([false, false, true], _) => Some(marks.cold_weights[1]),
            (_, [_, true, false]) => Some(marks.failure_weights[0]),
            (_, [_, false, true]) => Some(marks.failure_weights[1]),
            _ => None,
        };
        weights.map(|weights| branch.set_metadata(weights, marks.weights_kind)).transpose()?;
        if let Some(detour) = detour {
            self.builder.position_at_end(detour);
            self.jump(other)?;
        }
        Ok(())
    }
}
