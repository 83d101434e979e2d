//! Helpers that are generic methods, and the ways to call one.

use super::types::Type;
use super::{Generator, Variable};

/// No program changes these variables.
pub const RECEIVERS: &str = "type Host[E Integer] struct{ Salt E }
type Plain struct{ Salt uint16 }
type Outer struct { *Host[uint32]; Plain }
var TheHost, ThePlain, TheOuter = Host[int8]{-3}, Plain{4}, Outer{&Host[uint32]{5}, Plain{6}}";

#[derive(Clone, Copy)]
pub struct Receiver {
    /// How a method declares it.
    pub declaration: &'static str,
    /// A variable that has the method, and its type.
    holder: (&'static str, &'static str),
}

impl Generator {
    /// Chooses a receiver, and brings what it holds into scope.
    pub fn declare_receiver(&mut self) -> Receiver {
        let (host, plain) = (("TheHost", "Host[int8]"), ("ThePlain", "Plain"));
        let (declaration, holder) =
            self.pick(&[("h Host[E]", host), ("h *Host[_]", host), ("h Plain", plain), ("h *Plain", plain)]);
        self.variables.push(Variable { text: "uint64(h.Salt)".into(), ty: self.type_named("uint64"), writable: false });
        Receiver { declaration, holder }
    }

    pub fn method_call(&mut self, receiver: Receiver, name: &str, argument: &Type, operands: &str) -> String {
        let (variable, ty) = self.pick(&[receiver.holder, ("TheOuter", "Outer")]);
        match self.random.u32(..6) {
            0 => format!("{variable}.{name}[{argument}]({operands})"),
            1 => format!("Opaque({variable}.{name}[{argument}])({operands})"),
            2 => format!("(*{ty}).{name}(&{variable}, {operands})"),
            3 => format!("Opaque((*{ty}).{name}[{argument}])(&{variable}, {operands})"),
            _ => format!("{variable}.{name}({operands})"),
        }
    }
}
