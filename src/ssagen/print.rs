//! `print` and `println`.

use gantry_base::{Symbol, limit, sym};
use gantry_ssa::{Op, Value};
use gantry_syntax::ast::Pos;
use gantry_types::{Basic, Kind, Type};

use crate::builder::Builder;
use crate::emit::Emitter;

impl Builder<'_> {
    /// The checker cannot tell: gc accepts any type in code that is dead or never instantiated.
    pub fn require_printable(&self, ty: Type, pos: Pos) {
        if matches!(ty.under(), Kind::Struct(_) | Kind::Array(..)) && self.code.is_reachable() {
            let message = format!("illegal types for operand: print\n\t{ty}");
            limit::at(|| self.cx.source.position(pos), || limit::exceed(message))
        }
    }
}

impl Emitter {
    pub fn print(&mut self, args: &[Value], as_line: bool) -> Value {
        self.effect(Op::CallRuntime(sym!("runtime.printlock")), &[]);
        for (index, &arg) in args.iter().enumerate() {
            if as_line && index > 0 {
                self.effect(Op::CallRuntime(sym!("runtime.printsp")), &[]);
            }
            let (symbol, param) = printer(self.ty(arg));
            let arg = if param.is_integer() { self.convert(arg, param) } else { self.retype(arg, param) };
            self.effect(Op::CallRuntime(symbol), &[arg]);
        }
        if as_line {
            self.effect(Op::CallRuntime(sym!("runtime.printnl")), &[]);
        }
        self.effect(Op::CallRuntime(sym!("runtime.printunlock")), &[])
    }
}

/// The function that prints a value of the type, and the type to pass it as.
fn printer(ty: Type) -> (Symbol, Type) {
    let is_runtime_type = |name| ty.as_named().is_some_and(|named| named.origin.is("runtime", name));
    match ty.under() {
        _ if is_runtime_type("hex") => (sym!("runtime.printhex"), ty),
        _ if is_runtime_type("quoted") => (sym!("runtime.printquoted"), ty),
        Kind::Basic(Basic::Bool) => (sym!("runtime.printbool"), ty),
        Kind::Basic(Basic::String) => (sym!("runtime.printstring"), ty),
        Kind::Basic(Basic::Float32) => (sym!("runtime.printfloat32"), ty),
        Kind::Basic(Basic::Float64) => (sym!("runtime.printfloat64"), ty),
        Kind::Basic(Basic::Complex64) => (sym!("runtime.printcomplex64"), ty),
        Kind::Basic(Basic::Complex128) => (sym!("runtime.printcomplex128"), ty),
        Kind::Basic(basic) if basic.is_unsigned() => (sym!("runtime.printuint"), Type::uint64()),
        Kind::Basic(basic) if basic.is_integer() => (sym!("runtime.printint"), Type::int64()),
        Kind::Slice(_) => (sym!("runtime.printslice"), ty),
        Kind::Interface(interface) if interface.is_empty() => (sym!("runtime.printeface"), ty),
        Kind::Interface(_) => (sym!("runtime.printiface"), ty),
        _ => (sym!("runtime.printpointer"), Type::unsafe_pointer()),
    }
}
