//! Both sides of the calling convention, and closures.

use gantry_base::Symbol;
use gantry_contract::Routine;
use gantry_contract::layout::itab;
use gantry_lir::{self as lir, Access, CallKind, Scalar};
use gantry_ssa::{FuncRef, Intrinsic, Op, Placement, Value};
use gantry_types::{Func, Type};
use smallvec::SmallVec;

use super::Lowering;
use super::value::Lowered;
use crate::abi::{WORD, flatten, is_block, record, result_scalars};
use crate::emit::{Known, Operand};

const IN_FRAME: Known = Known { non_nil: true, in_frame: true };

enum Callee {
    Direct(Symbol),
    Routine(Routine),
    /// With its code, if that is known.
    Closure(Operand, Option<Symbol>),
    Method {
        code: Operand,
        receiver: Operand,
        dispatch: Option<Symbol>,
    },
}

/// The code, then what is captured.
fn closure_record(captured: impl Iterator<Item = Type>) -> Type {
    record([Type::uintptr()].into_iter().chain(captured))
}

impl Lowering<'_> {
    pub(super) fn receive_parameters(&mut self) {
        let entry = self.b.current();
        match result_scalars(self.statics.machine, self.source.id.signature().results) {
            Some(scalars) => self.b.function.results = scalars,
            None => self.result_pointer = Some(self.frame_pointer_param()),
        }
        for &param in &self.source.blocks[self.block].params {
            self.values[param] = match flatten(self.type_of(param)) {
                Some(parts) => Lowered::Flat(parts.iter().map(|part| self.b.param(entry, part.scalar)).collect()),
                None => Lowered::Memory(self.frame_pointer_param()),
            };
        }
        let asks_for_context = || {
            let mut insts = self.source.values.values();
            insts.any(|inst| matches!(inst.op, Op::Intrinsic(Intrinsic::ClosurePointer)))
        };
        if !self.source.free_vars.is_empty() || asks_for_context() {
            self.context = Some(self.b.param(entry, Scalar::Ptr));
        }
    }

    /// A parameter that points into the caller's frame.
    fn frame_pointer_param(&mut self) -> Operand {
        let pointer = self.b.param(self.b.current(), Scalar::Ptr);
        self.b.assume(pointer, IN_FRAME)
    }

    pub(super) fn return_values(&mut self, results: &[Lowered]) {
        let Some(pointer) = self.result_pointer else {
            let scalars: SmallVec<[Operand; 5]> = results.iter().flat_map(Lowered::scalars).copied().collect();
            return self.b.ret(&scalars);
        };
        let types = self.source.id.signature().results;
        let offsets = record(types.iter().copied()).field_offsets();
        for ((result, &ty), &offset) in results.iter().zip(types).zip(offsets) {
            let address = self.b.offset(pointer, offset);
            self.initialize(address, result, ty);
        }
        self.b.ret(&[]);
    }

    pub(super) fn free_variable(&mut self, index: usize) -> Lowered {
        let offset = closure_record(self.source.free_vars.iter().copied()).field_offset(1 + index);
        let address = self.b.offset(self.context.expect("the function captures"), offset);
        self.view(address, self.source.free_vars[index])
    }

    pub(super) fn closure(&mut self, func: FuncRef, captured: &[Value], placement: Placement) -> Operand {
        let code = self.statics.function(func);
        if captured.is_empty() {
            return Operand::address(self.statics.func_value(code));
        }
        let ty = closure_record(captured.iter().map(|&value| self.type_of(value)));
        let members = [Operand::address(code).into()].into_iter().chain(captured.iter().map(|&value| self.get(value)));
        let closure = Lowered::compose(ty, members);
        if placement == Placement::Stack {
            return self.spill(&closure, ty);
        }
        let object = self.new_object(ty);
        self.store(object, &closure, ty);
        object
    }

    pub(super) fn call_function(&mut self, func: FuncRef, args: &[Value], results: Type) -> Lowered {
        // Assembly may find the function that called its caller by the frame pointer.
        let is_assembly = |func: Func| !func.has_body() && func.link_name().is_none();
        self.b.function.attributes.no_inline |= !self.statics.is_standard && func.func().is_some_and(is_assembly);
        let symbol = self.statics.function(func);
        self.call(Routine::substitute_for(symbol).map_or(Callee::Direct(symbol), Callee::Routine), args, results)
    }

    pub(super) fn call_routine(&mut self, routine: Routine, args: &[Value], results: Type) -> Lowered {
        self.call(Callee::Routine(routine), args, results)
    }

    pub(super) fn call_value(&mut self, func: Value, args: &[Value], results: Type) -> Lowered {
        let closure = self.scalar(func);
        self.nil_check(closure);
        let inst = self.inst(func);
        let code = match inst.op {
            Op::Closure(literal, _) if self.favours_speed && !inst.args.is_empty() => {
                Some(self.statics.function(literal))
            }
            _ => None,
        };
        self.call(Callee::Closure(closure, code), args, results)
    }

    pub(super) fn call_method(&mut self, interface: Value, index: u32, args: &[Value], results: Type) -> Lowered {
        let words = self.scalars(interface);
        self.nil_check(words[0]);
        let code = self.b.load_as(Access::Constant, Scalar::Ptr, words[0], itab::METHODS + WORD * u64::from(index));
        let dispatch =
            self.statics.meta.is_some().then(|| crate::meta::dispatch_symbol(self.type_of(interface), index));
        self.call(Callee::Method { code, receiver: words[1], dispatch }, args, results)
    }

    fn call(&mut self, callee: Callee, args: &[Value], results: Type) -> Lowered {
        let types = results.members();
        let in_registers = result_scalars(self.statics.machine, types);
        let mut operands = SmallVec::<[Operand; 12]>::new();
        let op = match callee {
            Callee::Direct(symbol) | Callee::Closure(_, Some(symbol)) => lir::Op::Call(symbol, CallKind::Normal),
            Callee::Routine(routine) if routine.effect().is_leaf() => lir::Op::Call(routine.symbol(), CallKind::Leaf),
            Callee::Routine(routine) => lir::Op::Call(routine.symbol(), CallKind::Normal),
            Callee::Closure(closure, None) => {
                operands.push(self.b.load(Scalar::Ptr, closure, 0));
                lir::Op::CallIndirect(None)
            }
            Callee::Method { code, dispatch, .. } => {
                operands.push(code);
                lir::Op::CallIndirect(dispatch)
            }
        };
        let memory = in_registers.is_none().then(|| {
            let ty = record(types.iter().copied());
            (if types.iter().any(|&ty| is_block(ty)) { self.slot(ty) } else { self.scratch(ty) }, ty)
        });
        if let Some((address, ty)) = memory {
            // The callee may block for long before it writes over what an earlier call left there.
            self.forget_pointers(address, ty);
            operands.push(address);
        }
        if let Callee::Method { receiver, .. } = callee {
            operands.push(receiver);
        }
        for &arg in args {
            match self.get(arg) {
                Lowered::Flat(scalars) => operands.extend_from_slice(&scalars),
                Lowered::Memory(address) if self.owns_memory(arg) => operands.push(address),
                block => operands.push(self.stage(&block, self.type_of(arg))),
            }
        }
        if let Callee::Closure(closure, _) = callee {
            operands.push(closure);
        }
        // A function of any signature may be linked to the name that a substitute stands for.
        if let Callee::Routine(routine) = callee
            && !routine.effect().is_leaf()
        {
            self.b.require_signature(routine, &operands, in_registers.as_deref().unwrap_or_default());
        }
        let returned = self.b.inst(op, &operands, in_registers.as_deref().unwrap_or_default());
        match (memory, types) {
            (None, [] | [_]) => Lowered::Flat(returned),
            (None, _) => {
                let mut rest = returned.into_iter();
                let count = |ty| flatten(ty).expect("results in registers are flat").len();
                Lowered::tuple(types.iter().map(|&ty| Lowered::Flat(rest.by_ref().take(count(ty)).collect())))
            }
            (Some((address, _)), &[only]) => self.view(address, only),
            (Some((address, record)), _) => {
                Lowered::tuple(types.iter().zip(record.field_offsets()).map(|(&ty, &offset)| {
                    let address = self.b.offset(address, offset);
                    self.view(address, ty)
                }))
            }
        }
    }
}
