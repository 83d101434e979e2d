//! Calls, and what keeps objects alive across them.

use gantry_base::Symbol;
use gantry_lir::{CallKind, Inst, Value};
use inkwell::attributes::AttributeLoc;
use inkwell::types::BasicMetadataTypeEnum;
use inkwell::values::{
    AnyValue, AnyValueEnum, BasicMetadataValueEnum, BasicValueEnum, CallSiteValue, OperandBundle, PointerValue,
};
use smallvec::SmallVec;

use crate::known::{self, Promise};
use crate::liveness::{Root, is_safepoint};
use crate::translate::{Built, Translator};

/// LLVM's number for the convention that keeps every integer register but `r11`.
const PRESERVE_MOST: u32 = 14;

impl<'c> Translator<'c, '_> {
    pub fn call_direct(&mut self, callee: Symbol, kind: CallKind, inst: &Inst) -> Built {
        let promise = known::promise(callee);
        let entry = if let Some(Promise::KeepsIntegers(keeper)) = promise { Symbol::new(keeper) } else { callee };
        let code = self.unit.address(entry);
        let call = self.call(code, &inst.args, inst)?;
        let (marks, add) = (&self.unit.marks, |attribute| call.add_attribute(AttributeLoc::Function, attribute));
        match promise {
            Some(Promise::ReadsArguments) => marks.reads_arguments.into_iter().for_each(add),
            Some(Promise::WritesArguments) => marks.writes_arguments.into_iter().for_each(add),
            Some(Promise::KeepsIntegers(_)) => call.set_call_convention(PRESERVE_MOST),
            Some(Promise::Allocates) => call.add_attribute(AttributeLoc::Return, marks.non_null),
            Some(Promise::NeverReturns) | None => {}
        }
        match kind {
            _ if kind == CallKind::NoReturn || promise == Some(Promise::NeverReturns) => {
                [marks.no_return, marks.cold, marks.no_inline].into_iter().for_each(add)
            }
            CallKind::ReturnsTwice => add(marks.returns_twice),
            // An inlined callee would lose its stack check.
            _ if self.is_unchecked() && !self.unit.no_split.contains(&callee) => add(marks.no_inline),
            _ => {}
        }
        Ok(())
    }

    pub fn call_indirect(&mut self, inst: &Inst) -> Built {
        let call = self.call(self.pointer(inst.args[0]), &inst.args[1..], inst)?;
        if self.is_unchecked() {
            call.add_attribute(AttributeLoc::Function, self.unit.marks.no_inline);
        }
        Ok(())
    }

    fn is_unchecked(&self) -> bool {
        self.unit.no_split.contains(&self.source.name)
    }

    fn call(&mut self, code: PointerValue<'c>, args: &[Value], inst: &Inst) -> Built<CallSiteValue<'c>> {
        let ty = self.unit.call_type(self.source, args, &inst.results);
        let args: SmallVec<[BasicMetadataValueEnum; 8]> = args.iter().map(|&arg| self.value(arg).into()).collect();
        let bundle = is_safepoint(inst.op).then(|| self.live_pointers());
        let call = self.builder.build_indirect_call_with_operand_bundles(ty, code, &args, bundle.as_slice(), "")?;
        // Merged calls would share one return address, and so one line.
        call.add_attribute(AttributeLoc::Function, self.unit.marks.no_merge);
        call.add_attribute(AttributeLoc::Function, self.unit.marks.no_unwind);
        match (&inst.results[..], call.try_as_basic_value().basic()) {
            (&[only], Some(value)) => self.define(only, value),
            (results, Some(BasicValueEnum::StructValue(tuple))) => {
                for (index, &result) in (0..).zip(results) {
                    self.define(result, self.builder.build_extract_value(tuple, index, "")?);
                }
            }
            _ => {}
        }
        Ok(call)
    }

    /// When LLVM inlines the callee, it adds this bundle to each one in there. The code generator forgets `nomerge` on
    /// a call with a bundle, so each starts with a number of its own.
    fn live_pointers(&mut self) -> OperandBundle<'c> {
        self.safepoints += 1;
        let number = self.unit.context.i32_type().const_int(self.safepoints, false);
        let roots = self.live_roots.pop().expect("each safepoint has its list");
        let pointer = |root| match root {
            Root::Value(value) => self.pointer(value).into(),
            Root::Slot(slot) => self.slots[slot].into(),
        };
        let operands: SmallVec<[AnyValueEnum; 8]> =
            [number.as_any_value_enum()].into_iter().chain(roots.into_iter().map(pointer)).collect();
        OperandBundle::create("deopt", &operands)
    }

    /// Calls a function without results that reaches no safepoint.
    pub fn call_runtime(&mut self, callee: Symbol, args: &[BasicValueEnum<'c>]) -> Built {
        let code = self.unit.address(callee);
        self.call_for_effect(args, |_| code)
    }

    pub fn keep_alive(&self, pointer: Value) -> Built {
        let (context, has_effects) = (self.unit.context, true);
        let empty = |ty| context.create_inline_asm(ty, String::new(), "r".into(), has_effects, false, None, false);
        self.call_for_effect(&[self.value(pointer)], empty)
    }

    fn call_for_effect(
        &self,
        args: &[BasicValueEnum<'c>],
        code: impl FnOnce(inkwell::types::FunctionType<'c>) -> PointerValue<'c>,
    ) -> Built {
        let params: Vec<BasicMetadataTypeEnum> = args.iter().map(|arg| arg.get_type().into()).collect();
        let args: Vec<BasicMetadataValueEnum> = args.iter().map(|&arg| arg.into()).collect();
        let ty = self.unit.context.void_type().fn_type(&params, false);
        let call = self.builder.build_indirect_call(ty, code(ty), &args, "")?;
        call.add_attribute(AttributeLoc::Function, self.unit.marks.no_unwind);
        Ok(())
    }
}
