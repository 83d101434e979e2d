//! `print` and `println`.

use gantry_base::limit;
use gantry_contract::Routine;
use gantry_contract::constant::{FORMAT_END, FORMAT_HEX, FORMAT_SIGNED, FORMAT_UNSIGNED};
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

/// The routines that take a format, each with the number of its words.
const FORMATTERS: [(Routine, usize); 3] =
    [(Routine::PrintText, 0), (Routine::PrintTwoWords, 2), (Routine::PrintFiveWords, MOST_WORDS)];
const MOST_WORDS: usize = 5;

/// One call of the runtime.
enum Piece {
    /// Constant text, with a mark for each word. Text that adjoins goes out in one write.
    Formatted(Vec<u8>, Vec<Value>),
    Single(Routine, Value),
}

enum Printer {
    /// As a word of this type, where the format has this mark.
    Marked(u8, Type),
    Own(Routine),
}

/// Adds to the last format, if that has room.
fn extend_format(pieces: &mut Vec<Piece>, text: &[u8], word: Option<Value>) {
    match pieces.last_mut() {
        Some(Piece::Formatted(format, words)) if word.is_none() || words.len() < MOST_WORDS => {
            format.extend_from_slice(text);
            words.extend(word);
        }
        _ => pieces.push(Piece::Formatted(text.to_vec(), Vec::from_iter(word))),
    }
}

impl Emitter {
    pub fn print(&mut self, args: &[Value], as_line: bool) -> Value {
        let mut pieces = Vec::new();
        for (index, &arg) in args.iter().enumerate() {
            if as_line && index > 0 {
                extend_format(&mut pieces, b" ", None);
            }
            match (printer(self.ty(arg)), &self.inst(arg).op) {
                (Printer::Own(Routine::PrintString), Op::String(text)) if text.iter().all(|&it| it > FORMAT_HEX) => {
                    extend_format(&mut pieces, text, None)
                }
                (Printer::Own(routine), _) => pieces.push(Piece::Single(routine, arg)),
                (Printer::Marked(mark, ty), _) => {
                    let number = if self.ty(arg).is_integer() { arg } else { self.retype(arg, Type::unsafe_pointer()) };
                    extend_format(&mut pieces, &[mark], Some(self.convert(number, ty)));
                }
            }
        }
        if as_line {
            extend_format(&mut pieces, b"\n", None);
        }
        if let [only @ Piece::Formatted(..)] = &pieces[..] {
            return self.print_piece(only);
        }
        self.effect(Op::CallRuntime(Routine::PrintLock), &[]);
        for piece in &pieces {
            self.print_piece(piece);
        }
        self.effect(Op::CallRuntime(Routine::PrintUnlock), &[])
    }

    fn print_piece(&mut self, piece: &Piece) -> Value {
        let (text, words) = match piece {
            Piece::Single(routine, arg) => return self.effect(Op::CallRuntime(*routine), &[*arg]),
            Piece::Formatted(text, words) => (text, words),
        };
        let format = self.emit(Op::String([text, &[FORMAT_END][..]].concat().into()), &[], Type::string());
        let (routine, count) = FORMATTERS.into_iter().find(|it| it.1 >= words.len()).expect("the last takes the most");
        let mut args = vec![self.data(format)];
        args.extend(words);
        args.resize_with(1 + count, || self.int(0));
        self.effect(Op::CallRuntime(routine), &args)
    }
}

fn printer(ty: Type) -> Printer {
    let is_runtime_type = |name| ty.as_named().is_some_and(|named| named.origin.is("runtime", name));
    Printer::Own(match ty.under() {
        _ if is_runtime_type("hex") => return Printer::Marked(FORMAT_HEX, Type::uint64()),
        _ if is_runtime_type("quoted") => Routine::PrintQuoted,
        Kind::Basic(Basic::Bool) => Routine::PrintBool,
        Kind::Basic(Basic::String) => Routine::PrintString,
        Kind::Basic(Basic::Float32) => Routine::PrintFloat32,
        Kind::Basic(Basic::Float64) => Routine::PrintFloat64,
        Kind::Basic(Basic::Complex64) => Routine::PrintComplex64,
        Kind::Basic(Basic::Complex128) => Routine::PrintComplex128,
        Kind::Basic(basic) if basic.is_unsigned() => return Printer::Marked(FORMAT_UNSIGNED, Type::uint64()),
        Kind::Basic(basic) if basic.is_integer() => return Printer::Marked(FORMAT_SIGNED, Type::int64()),
        Kind::Slice(_) => Routine::PrintSlice,
        Kind::Interface(interface) if interface.is_empty() => Routine::PrintAny,
        Kind::Interface(_) => Routine::PrintInterface,
        _ => return Printer::Marked(FORMAT_HEX, Type::uintptr()),
    })
}
