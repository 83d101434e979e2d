//! Loads, stores, copies and atomics. Nothing here claims that addresses stay in bounds, since package unsafe lets them
//! leave. The one claim on aliases is that a store of a float does not change the header of a slice or a string.

use gantry_contract::Routine;
use gantry_lir::{Access, Atomic, Inst, Scalar};
use inkwell::attributes::AttributeLoc;
use inkwell::builder::BuilderError;
use inkwell::types::BasicTypeEnum;
use inkwell::values::{BasicValue, BasicValueEnum, InstructionValue, IntValue, PointerValue};
use inkwell::{AtomicOrdering, AtomicRMWBinOp};

use crate::copies::{LONG_COPY, LONGEST_PLAIN_COPY, POINTER_ALIGNMENT};
use crate::raw;
use crate::translate::{Built, Translator};

const SEQUENTIAL: AtomicOrdering = AtomicOrdering::SequentiallyConsistent;

fn alignment(has_pointers: bool) -> u32 {
    if has_pointers { POINTER_ALIGNMENT } else { 1 }
}

impl<'c> Translator<'c, '_> {
    pub fn add_offset(&self, pointer: PointerValue<'c>, offset: IntValue<'c>) -> Built<PointerValue<'c>> {
        Ok(raw::add_offset(&self.builder, self.unit.context.i8_type(), pointer, offset)?)
    }

    fn address(&self, inst: &Inst, offset: i32) -> Built<PointerValue<'c>> {
        let base = self.pointer(inst.args[0]);
        if offset == 0 { Ok(base) } else { self.add_offset(base, self.word(i64::from(offset) as u64)) }
    }

    pub fn read(
        &self,
        ty: BasicTypeEnum<'c>,
        from: PointerValue<'c>,
    ) -> Built<(BasicValueEnum<'c>, InstructionValue<'c>)> {
        let value = self.builder.build_load(ty, from, "")?;
        Ok((value, value.as_instruction_value().ok_or(BuilderError::UnsetPosition)?))
    }

    pub fn load(&self, inst: &Inst, offset: i32, access: Access) -> Built<BasicValueEnum<'c>> {
        let (value, load) = self.read(self.type_of(inst.results[0]), self.address(inst, offset)?)?;
        load.set_alignment(1)?;
        let marks = &self.unit.marks;
        match access {
            Access::Normal if self.words.parted.contains(inst.results[0]) => {
                load.set_alignment(POINTER_ALIGNMENT)?;
                load.set_atomic_ordering(AtomicOrdering::Unordered)?;
            }
            Access::Normal => {}
            Access::Header => load.set_metadata(marks.header, marks.alias_kind)?,
            Access::Length => {
                load.set_metadata(marks.header, marks.alias_kind)?;
                load.set_metadata(marks.not_negative, marks.range_kind)?;
            }
            Access::Volatile => load.set_volatile(true)?,
            Access::Constant => {
                load.set_metadata(self.unit.context.metadata_node(&[]), self.unit.marks.invariant_kind)?
            }
        }
        Ok(value)
    }

    pub fn store(&self, inst: &Inst, offset: i32, access: Access) -> Built {
        let store = self.builder.build_store(self.address(inst, offset)?, self.value(inst.args[1]))?;
        if access == Access::Volatile {
            store.set_volatile(true)?;
        } else if self.source.values[inst.args[1]] == Scalar::Ptr {
            // The collector may read the word at any time, so it must not be split or merged with a neighbour.
            return Ok(store.set_atomic_ordering(AtomicOrdering::Unordered)?);
        } else if self.source.values[inst.args[1]].is_float() {
            store.set_metadata(self.unit.marks.float, self.unit.marks.alias_kind)?;
        }
        Ok(store.set_alignment(1)?)
    }

    pub fn copy(&mut self, inst: &Inst, size: u64, pointers: bool) -> Built {
        let (to, from, length) = (self.pointer(inst.args[0]), self.pointer(inst.args[1]), self.word(size));
        if pointers && size > LONGEST_PLAIN_COPY {
            let call = self.call_runtime(Routine::MoveBytes.symbol(), &[to.into(), from.into(), length.into()])?;
            call.add_attribute(AttributeLoc::Function, self.unit.context.create_string_attribute(LONG_COPY, ""));
        } else {
            self.builder.build_memmove(to, alignment(pointers), from, alignment(pointers), length)?;
        }
        Ok(())
    }

    pub fn clear(&self, inst: &Inst, size: u64, pointers: bool) -> Built {
        let zero = self.unit.context.i8_type().const_zero();
        self.builder.build_memset(self.pointer(inst.args[0]), alignment(pointers), zero, self.word(size))?;
        Ok(())
    }

    pub fn atomic(&mut self, op: Atomic, inst: &Inst) -> Built {
        let (b, address) = (&self.builder, self.pointer(inst.args[0]));
        let update = |op| {
            let old = b.build_atomicrmw(op, address, self.integer(inst.args[1])?, SEQUENTIAL)?;
            self.reinterpret(old, self.source.values[inst.args[1]])
        };
        let result = match op {
            Atomic::Load => {
                let (value, load) = self.read(self.type_of(inst.results[0]), address)?;
                load.set_atomic_ordering(SEQUENTIAL)?;
                value
            }
            Atomic::Store => {
                return Ok(b.build_store(address, self.value(inst.args[1]))?.set_atomic_ordering(SEQUENTIAL)?);
            }
            Atomic::Swap => update(AtomicRMWBinOp::Xchg)?,
            Atomic::Add => update(AtomicRMWBinOp::Add)?,
            Atomic::And => update(AtomicRMWBinOp::And)?,
            Atomic::Or => update(AtomicRMWBinOp::Or)?,
            Atomic::CompareAndSwap => {
                let (expected, new) = (self.value(inst.args[1]), self.value(inst.args[2]));
                let pair = b.build_cmpxchg(address, expected, new, SEQUENTIAL, SEQUENTIAL)?;
                self.as_byte(b.build_extract_value(pair, 1, "")?.into_int_value())?.into()
            }
        };
        self.define(inst.results[0], result);
        Ok(())
    }

    pub fn prefetch(&self, address: gantry_lir::Value) -> Built {
        let [read, near, data] = [0, 3, 1].map(|flag| self.unit.context.i32_type().const_int(flag, false).into());
        let intrinsic = self.unit.intrinsic("llvm.prefetch", &[self.unit.scalar_type(Scalar::Ptr)]);
        self.builder.build_call(intrinsic, &[self.value(address).into(), read, near, data], "")?;
        Ok(())
    }

    pub fn store_fence(&self) -> Built {
        if let Some((name, kind)) = self.unit.processor.store_barrier {
            let kind = self.unit.context.i32_type().const_int(kind, false);
            self.builder.build_call(self.unit.intrinsic(name, &[]), &[kind.into()], "")?;
        } else {
            let single_thread = true;
            self.builder.build_fence(SEQUENTIAL, single_thread, "")?;
        }
        Ok(())
    }

    pub fn frame_pointer(&self) -> Built<IntValue<'c>> {
        let (context, pointer) = (self.unit.context, self.unit.scalar_type(Scalar::Ptr));
        let frame = self.call_intrinsic("llvm.frameaddress", &[pointer], &[context.i32_type().const_zero().into()])?;
        Ok(self.builder.build_ptr_to_int(frame.into_pointer_value(), context.i64_type(), "")?)
    }
}
