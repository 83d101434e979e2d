//! Calls, and what keeps objects alive across them.

use gantry_base::Symbol;
use gantry_contract::{Effect, Routine};
use gantry_lir::{CallKind, Inst, Slot, Value};
use inkwell::attributes::AttributeLoc;
use inkwell::types::BasicMetadataTypeEnum;
use inkwell::values::{
    AnyValue, AnyValueEnum, BasicMetadataValueEnum, BasicValueEnum, CallSiteValue, OperandBundle, PointerValue,
};
use smallvec::SmallVec;

use crate::bundle::{Extent, Preamble};
use crate::guesses::DISPATCH;
use crate::liveness::{Root, Safepoint, is_safepoint};
use crate::processor::Instruction;
use crate::translate::{Built, Translator};

/// LLVM's number for the convention that also keeps the registers that `keeping_*.s` in the runtime saves.
pub const PRESERVE_MOST: u32 = 14;

impl<'c> Translator<'c, '_> {
    pub fn call_direct(&mut self, callee: Symbol, kind: CallKind, inst: &Inst) -> Built {
        if let Some(instruction) = self.unit.processor.instructions.iter().find(|it| callee == it.function) {
            return self.inline_instruction(instruction, inst);
        }
        let (effect, routine) = (Effect::of(callee), Routine::with_symbol(callee));
        let keeping_entry = routine.and_then(Routine::keeping_entry);
        let code = self.unit.address(keeping_entry.map_or(callee, Symbol::new));
        let call = self.build_call(code, &inst.args, inst)?;
        self.define_results(call, inst)?;
        let (marks, add) = (&self.unit.marks, |attribute| call.add_attribute(AttributeLoc::Function, attribute));
        match effect {
            Effect::ReadsArguments => marks.reads_arguments.into_iter().for_each(add),
            Effect::WritesArguments => marks.writes_arguments.into_iter().for_each(add),
            Effect::NonNil => call.add_attribute(AttributeLoc::Return, marks.non_null),
            _ => {}
        }
        if keeping_entry.is_some() {
            call.set_call_convention(PRESERVE_MOST);
        }
        match kind {
            _ if kind == CallKind::NoReturn || effect == Effect::Crashes => {
                [marks.no_return, marks.cold, marks.no_inline].into_iter().for_each(add)
            }
            CallKind::ReturnsTwice => add(marks.returns_twice),
            // A heap profile hides the runtime's frames only where they are real ones.
            _ if routine.is_some_and(Routine::may_allocate) => add(marks.no_inline),
            // An inlined callee would lose its stack check.
            _ if self.is_unchecked() && !self.unit.no_split.contains(&callee) => add(marks.no_inline),
            _ => {}
        }
        Ok(())
    }

    /// It counts as having effects, so that the code generator keeps it behind the test that makes it safe.
    fn inline_instruction(&mut self, instruction: &Instruction, inst: &Inst) -> Built {
        let (ty, has_effects) = (self.unit.call_type(self.source, &inst.args, &inst.results), true);
        let (text, operands) = (instruction.text.into(), instruction.operands.into());
        let code = self.unit.context.create_inline_asm(ty, text, operands, has_effects, false, None, false);
        let args = Vec::from_iter(inst.args.iter().map(|&arg| self.value(arg).into()));
        let (call, marks) = (self.builder.build_indirect_call(ty, code, &args, "")?, &self.unit.marks);
        for attribute in marks.touches_nothing.into_iter().chain([marks.no_unwind]) {
            call.add_attribute(AttributeLoc::Function, attribute);
        }
        if is_safepoint(self.source, inst.op) {
            self.safepoints.pop();
        }
        self.define_results(call, inst)
    }

    /// A call through an interface gets a block of its own, so that [`crate::guesses`] can put others beside it.
    pub fn call_indirect(&mut self, dispatch: Option<Symbol>, inst: &Inst) -> Built {
        if dispatch.is_some() {
            self.continue_in_new_block()?;
        }
        let call = self.build_call(self.pointer(inst.args[0]), &inst.args[1..], inst)?;
        if self.is_unchecked() {
            call.add_attribute(AttributeLoc::Function, self.unit.marks.no_inline);
        }
        if let Some(dispatch) = dispatch {
            call.add_attribute(AttributeLoc::Function, self.unit.context.create_string_attribute(DISPATCH, &dispatch));
            self.continue_in_new_block()?;
        }
        self.define_results(call, inst)
    }

    pub fn is_unchecked(&self) -> bool {
        self.unit.no_split.contains(&self.source.name)
    }

    fn build_call(&mut self, code: PointerValue<'c>, args: &[Value], inst: &Inst) -> Built<CallSiteValue<'c>> {
        let ty = self.unit.call_type(self.source, args, &inst.results);
        let bundle = is_safepoint(self.source, inst.op).then(|| self.bundle(args)).transpose()?;
        let passed = args.iter().zip(self.unit.passed(args.iter().map(|&arg| self.source.values[arg])));
        let args =
            passed.map(|(&arg, scalar)| Ok(self.resized(self.value(arg), self.unit.scalar_type(scalar))?.into()));
        let args: SmallVec<[BasicMetadataValueEnum; 8]> = args.collect::<Built<_>>()?;
        let call = self.builder.build_indirect_call_with_operand_bundles(ty, code, &args, bundle.as_slice(), "")?;
        // Merged calls would share one return address, and so one line.
        call.add_attribute(AttributeLoc::Function, self.unit.marks.no_merge);
        call.add_attribute(AttributeLoc::Function, self.unit.marks.no_unwind);
        Ok(call)
    }

    fn define_results(&mut self, call: CallSiteValue<'c>, inst: &Inst) -> Built {
        match (&inst.results[..], call.try_as_basic_value().basic()) {
            (&[only], Some(value)) => self.define(only, value),
            (results, Some(BasicValueEnum::StructValue(tuple))) => {
                for (index, &result) in (0..).zip(results) {
                    self.define(result, self.builder.build_extract_value(tuple, index, "")?);
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// Names what is live across the next safepoint, in the form that [`crate::bundle`] gives.
    fn bundle(&mut self, args: &[Value]) -> Built<OperandBundle<'c>> {
        let Safepoint { live, lent } = self.safepoints.pop().expect("each safepoint has its list");
        let mut values = SmallVec::<[AnyValueEnum; 8]>::new();
        let mut slots: SmallVec<[(Slot, bool); 4]> = lent.into_iter().map(|slot| (slot, false)).collect();
        for root in live {
            match root {
                Root::Value(value) => values.push(self.pointer(value).into()),
                Root::Slot(slot) => slots.push((slot, true)),
            }
        }
        let on_stack = self.unit.processor.machine.arguments.excess(args.iter().map(|&arg| self.source.values[arg]));
        self.bundles = self.bundles.wrapping_add(1);
        let header = Preamble {
            number: self.bundles,
            argument_words: on_stack.try_into()?,
            values: values.len().try_into()?,
            slots: slots.len().try_into()?,
        };
        let mut operands = values;
        operands.insert(0, self.word(header.to_bits()).into());
        for (slot, is_live) in slots {
            let data = &self.source.slots[slot];
            let plain_words = data.pointers.first().unwrap_or(Extent::MOST_PLAIN_WORDS);
            let extent = Extent { bytes: data.size.max(1).try_into()?, plain_words, is_live };
            operands.extend([self.slots[slot].as_any_value_enum(), self.word(extent.to_bits()).into()]);
        }
        Ok(OperandBundle::create("deopt", &operands))
    }

    /// Calls a function without results that reaches no safepoint.
    pub fn call_runtime(&mut self, callee: Symbol, args: &[BasicValueEnum<'c>]) -> Built<CallSiteValue<'c>> {
        let code = self.unit.address(callee);
        self.call_for_effect(args, |_| code)
    }

    pub fn keep_alive(&self, pointer: Value) -> Built {
        let (context, has_effects) = (self.unit.context, true);
        let empty = |ty| context.create_inline_asm(ty, String::new(), "r".into(), has_effects, false, None, false);
        self.call_for_effect(&[self.value(pointer)], empty).map(drop)
    }

    /// Emits no code, and makes the block run only when it is reached.
    pub fn forbid_speculation(&self) -> Built {
        let (context, has_effects) = (self.unit.context, true);
        let empty = |ty| context.create_inline_asm(ty, String::new(), String::new(), has_effects, false, None, false);
        self.call_for_effect(&[], empty).map(drop)
    }

    /// The same integer, of whose origin LLVM knows nothing.
    pub fn disguise(&self, value: BasicValueEnum<'c>) -> Built<BasicValueEnum<'c>> {
        let (context, has_effects) = (self.unit.context, false);
        let ty = value.get_type().into_int_type().fn_type(&[value.get_type().into()], false);
        let empty = context.create_inline_asm(ty, String::new(), "=r,0".into(), has_effects, false, None, false);
        let call = self.builder.build_indirect_call(ty, empty, &[value.into()], "")?;
        let marks = &self.unit.marks;
        for attribute in marks.touches_nothing.into_iter().chain([marks.no_unwind]) {
            call.add_attribute(AttributeLoc::Function, attribute);
        }
        Ok(call.try_as_basic_value().basic().ok_or("the assembly has a result")?)
    }

    fn call_for_effect(
        &self,
        args: &[BasicValueEnum<'c>],
        code: impl FnOnce(inkwell::types::FunctionType<'c>) -> PointerValue<'c>,
    ) -> Built<CallSiteValue<'c>> {
        let params: Vec<BasicMetadataTypeEnum> = args.iter().map(|arg| arg.get_type().into()).collect();
        let args: Vec<BasicMetadataValueEnum> = args.iter().map(|&arg| arg.into()).collect();
        let ty = self.unit.context.void_type().fn_type(&params, false);
        let call = self.builder.build_indirect_call(ty, code(ty), &args, "")?;
        call.add_attribute(AttributeLoc::Function, self.unit.marks.no_unwind);
        Ok(call)
    }
}
