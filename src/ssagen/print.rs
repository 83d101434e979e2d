//! `print` and `println`.

use gantry_base::limit;
use gantry_contract::Routine;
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
        self.effect(Op::CallRuntime(Routine::PrintLock), &[]);
        // Each call is one write, so constant text that adjoins goes out together.
        let mut text = Vec::new();
        for (index, &arg) in args.iter().enumerate() {
            text.extend((as_line && index > 0).then_some(b' '));
            let (routine, param) = printer(self.ty(arg));
            if let (Op::String(bytes), true) = (&self.inst(arg).op, routine == Routine::PrintString) {
                text.extend_from_slice(bytes);
                continue;
            }
            self.print_text(std::mem::take(&mut text));
            let arg = if param.is_integer() { self.convert(arg, param) } else { self.retype(arg, param) };
            self.effect(Op::CallRuntime(routine), &[arg]);
        }
        text.extend(as_line.then_some(b'\n'));
        self.print_text(text);
        self.effect(Op::CallRuntime(Routine::PrintUnlock), &[])
    }

    fn print_text(&mut self, text: Vec<u8>) {
        match text[..] {
            [] => {}
            [b' '] => drop(self.effect(Op::CallRuntime(Routine::PrintSpace), &[])),
            [b'\n'] => drop(self.effect(Op::CallRuntime(Routine::PrintNewline), &[])),
            _ => {
                let text = self.emit(Op::String(text.into()), &[], Type::string());
                self.effect(Op::CallRuntime(Routine::PrintString), &[text]);
            }
        }
    }
}

/// The function that prints a value of the type, and the type to pass it as.
fn printer(ty: Type) -> (Routine, Type) {
    let is_runtime_type = |name| ty.as_named().is_some_and(|named| named.origin.is("runtime", name));
    match ty.under() {
        _ if is_runtime_type("hex") => (Routine::PrintHex, ty),
        _ if is_runtime_type("quoted") => (Routine::PrintQuoted, ty),
        Kind::Basic(Basic::Bool) => (Routine::PrintBool, ty),
        Kind::Basic(Basic::String) => (Routine::PrintString, ty),
        Kind::Basic(Basic::Float32) => (Routine::PrintFloat32, ty),
        Kind::Basic(Basic::Float64) => (Routine::PrintFloat64, ty),
        Kind::Basic(Basic::Complex64) => (Routine::PrintComplex64, ty),
        Kind::Basic(Basic::Complex128) => (Routine::PrintComplex128, ty),
        Kind::Basic(basic) if basic.is_unsigned() => (Routine::PrintUint, Type::uint64()),
        Kind::Basic(basic) if basic.is_integer() => (Routine::PrintInt, Type::int64()),
        Kind::Slice(_) => (Routine::PrintSlice, ty),
        Kind::Interface(interface) if interface.is_empty() => (Routine::PrintAny, ty),
        Kind::Interface(_) => (Routine::PrintInterface, ty),
        _ => (Routine::PrintPointer, Type::unsafe_pointer()),
    }
}
