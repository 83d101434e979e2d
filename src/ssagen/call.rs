//! Calls of functions and methods.

use gantry_ssa::{FuncRef, Op, Placement, Value, Values};
use gantry_syntax::ast::{Expr, ExprKind};
use gantry_types::{Builtin, FieldPath, Pragmas, Signature, Type, implements_at_run_time};

use crate::builder::Builder;
use crate::emit::{Emitter, Operand};
use crate::method::MethodPath;

#[derive(Clone, Copy)]
pub enum Callee {
    Static(FuncRef),
    /// The first argument.
    Value,
    /// The method of this index in the first argument, which is an interface.
    Method(u32),
    /// One that may be a statement.
    Builtin(Builtin),
}

/// A call whose operands have been evaluated.
pub struct Call {
    pub callee: Callee,
    pub args: Values,
    /// The pointers that are passed as `uintptr`, and must stay alive until it returns.
    pub kept: Values,
}

impl<'a> Builder<'a> {
    pub fn call(&mut self, expr: &'a Expr) -> Value {
        self.labelling(expr, |this| this.unlabelled_call(expr))
    }

    fn unlabelled_call(&mut self, expr: &'a Expr) -> Value {
        let ExprKind::Call { func, args, spread } = &expr.kind else { unreachable!("it is a call") };
        if let Some(value) = self.cx.builtin(func).and_then(|builtin| self.builtin_value(expr, builtin, args, *spread))
        {
            return value;
        }
        let mut call = self.call_operands(expr);
        self.at(expr.pos);
        self.call_directly(func, &mut call);
        let result = self.code.call(&call);
        if self.scope.is_timed {
            self.keep_call(&call.args, result);
        }
        result
    }

    /// Where a variable can have only one dynamic type, its methods are known, and so is what they keep.
    fn call_directly(&mut self, func: &'a Expr, call: &mut Call) {
        let (Callee::Method(_), Some((base, method))) = (call.callee, self.cx.method(func)) else { return };
        let held =
            self.cx.local(base.unparen()).and_then(|local| self.usage.variables.get(&local)?.only_dynamic_type());
        let interface = call.args[0];
        held.into_iter().for_each(|ty| self.code.note_search(ty));
        if let Some(ty) = held.filter(|&ty| implements_at_run_time(ty, self.code.ty(interface))) {
            self.code.effect(Op::NilCheck, &[interface]);
            call.args[0] = self.code.assert_type(interface, ty, false);
            call.callee = Callee::Static(FuncRef::method(ty, method.member.name()));
        }
    }

    pub fn call_operands(&mut self, expr: &'a Expr) -> Call {
        let ExprKind::Call { func, args, spread } = &expr.kind else { unreachable!("it is a call") };
        if let Some(builtin) = self.cx.builtin(func) {
            let args = self.builtin_arguments(builtin, args);
            return Call { callee: Callee::Builtin(builtin), args, kept: Values::new() };
        }
        let (callee, first) = if let Some(func) = self.cx.func(func) {
            (Callee::Static(func), None)
        } else if let Some((base, method)) = self.cx.method(func) {
            let (callee, receiver) = self.receiver_of(func, base, &method);
            (callee, Some(receiver))
        } else {
            (Callee::Value, Some(self.value(func)))
        };
        let mut call = Call { callee, args: first.into_iter().collect(), kept: Values::new() };
        let signature = self.code.signature(&call);
        let params = &signature.params[usize::from(matches!(callee, Callee::Static(_)) && first.is_some())..];
        let packed = params.last().copied().filter(|_| signature.variadic && !spread);
        let fixed = params.len() - usize::from(packed.is_some());
        for (index, arg) in self.arguments(args).into_iter().enumerate() {
            let ty = packed.filter(|_| index >= fixed).and_then(Type::elem).unwrap_or_else(|| params[index]);
            call.args.push(self.arg_as(arg, ty));
        }
        self.code.keep_pointers(&mut call);
        if let Some(slice) = packed {
            let rest: Values = call.args.drain(usize::from(first.is_some()) + fixed..).collect();
            self.at(expr.pos);
            call.args.push(self.code.pack(&rest, slice));
        }
        call
    }

    /// What the call of the method `func` of `base` calls, and its first argument.
    pub fn receiver_of(&mut self, func: &'a Expr, base: &'a Expr, method: &MethodPath) -> (Callee, Value) {
        let func = self.cx.without_type_args(func);
        if let Some(interface) = self.early.remove(&func.id) {
            let direct = MethodPath { fields: FieldPath::default(), member: method.member, type_args: Vec::new() };
            return self.code.receiver(Operand::Value(interface), &direct);
        }
        let base = self.operand(base);
        self.at(func.pos);
        self.code.receiver(base, method)
    }
}

impl Emitter {
    /// That of a static callee includes the receiver.
    fn signature(&self, call: &Call) -> Signature {
        let ty = match call.callee {
            Callee::Static(func) => func.ty(),
            Callee::Method(index) => {
                self.ty(call.args[0]).as_interface().expect("it is an interface").methods[index as usize].ty
            }
            Callee::Value | Callee::Builtin(_) => self.ty(call.args[0]),
        };
        ty.as_signature().expect("only a function is called")
    }

    pub fn call(&mut self, call: &Call) -> Value {
        let op = match call.callee {
            Callee::Static(func) => self.intrinsic(func).map_or(Op::Call(func), Op::Intrinsic),
            Callee::Value => Op::CallValue,
            Callee::Method(index) => Op::CallMethod(index),
            Callee::Builtin(builtin) => return self.builtin_statement(builtin, &call.args),
        };
        let result = self.emit(op, &call.args, self.signature(call).result());
        for &pointer in &call.kept {
            self.effect(Op::KeepAlive, &[pointer]);
        }
        result
    }

    /// Finds the arguments of the form `uintptr(pointer)`, if the callee may use them as pointers.
    fn keep_pointers(&mut self, call: &mut Call) {
        let Callee::Static(callee) = call.callee else { return };
        let Some(func) = callee.func() else { return };
        let escapes = func.pragmas().contains(Pragmas::UINTPTRESCAPES);
        let keeps = escapes || func.pragmas().contains(Pragmas::UINTPTRKEEPALIVE) || !func.has_body();
        if !keeps || self.intrinsic(callee).is_some() {
            return;
        }
        for &arg in &call.args {
            let inst = self.inst(arg);
            if let (Op::Convert, &[pointer]) = (&inst.op, &inst.args[..])
                && self.ty(pointer).is_unsafe_pointer()
            {
                call.kept.push(pointer);
                if escapes {
                    self.effect(Op::Escape, &[pointer]);
                }
            }
        }
    }

    /// The slice that variadic arguments are passed in.
    pub fn pack(&mut self, values: &[Value], slice: Type) -> Value {
        let Some(&first) = values.first() else { return self.zero(slice) };
        let array = self.alloc(Type::array(self.ty(first), values.len() as u64), Placement::Open);
        for (index, &value) in values.iter().enumerate() {
            let index = self.int(index as u64);
            let address = self.element_address(array, index);
            self.store_fresh(address, Operand::Value(value));
        }
        self.whole_slice(array, slice)
    }
}
