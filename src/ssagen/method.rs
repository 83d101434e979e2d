//! The way from an operand to the receiver of one of its methods.

use gantry_ssa::{FuncKind, FuncRef, Op, Placement, Value};
use gantry_types::{FieldPath, Member, Name, Type, lookup_at_run_time};

use crate::call::Callee;
use crate::emit::{Emitter, Operand};

pub struct MethodPath {
    /// The embedded fields that lead to the type with the method.
    pub fields: FieldPath,
    pub member: Member,
    /// Those that a generic method has beside its receiver's.
    pub type_args: Vec<Type>,
}

impl MethodPath {
    pub fn find(receiver: Type, name: Name) -> MethodPath {
        let Ok(found) = lookup_at_run_time(receiver, true, name) else {
            unreachable!("{receiver} has the method {}", name.symbol)
        };
        MethodPath { fields: found.path, member: found.member, type_args: Vec::new() }
    }

    /// Whether it is a method of an interface.
    pub fn is_abstract(&self) -> bool {
        !matches!(self.member, Member::Method(..))
    }

    pub fn has_pointer_receiver(&self) -> bool {
        matches!(self.member, Member::Method(func, _) if func.has_pointer_receiver())
    }
}

impl Emitter {
    /// What to call, and its first argument.
    pub fn receiver(&mut self, base: Operand, method: &MethodPath) -> (Callee, Value) {
        let operand = self.select(base, &method.fields);
        let ty = self.operand_type(operand);
        let Member::Method(func, _) = method.member else {
            let interface = ty.as_interface().expect("only an interface has abstract methods");
            let index = interface.method_index(method.member.name()).expect("the interface has the method");
            return (Callee::Method(index as u32), self.load(operand));
        };
        let receiver = match (operand, ty.is_pointer(), func.has_pointer_receiver()) {
            (Operand::Memory(address), false, true) => self.retype(address, Type::pointer(ty)),
            (_, true, false) => {
                let pointer = self.load(operand);
                let pointee = self.deref(pointer);
                self.load(pointee)
            }
            _ => self.load(operand),
        };
        let named = ty.pointee().unwrap_or(ty).as_named().expect("only a defined type declares methods");
        (Callee::Static(FuncRef::declared(func, &[named.args, &method.type_args].concat())), receiver)
    }

    pub fn method_value(&mut self, base: Operand, method: &MethodPath) -> Value {
        let (callee, receiver) = self.receiver(base, method);
        if matches!(callee, Callee::Method(_)) {
            self.effect(Op::NilCheck, &[receiver]);
        }
        self.bind_method(receiver, method)
    }

    pub fn bind_method(&mut self, receiver: Value, method: &MethodPath) -> Value {
        let bound = FuncRef::new(FuncKind::Bound { receiver: self.ty(receiver), name: method.member.name() });
        self.emit(Op::Closure(bound, Placement::Open), &[receiver], bound.ty())
    }
}
