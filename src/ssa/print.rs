//! The text form of functions and data.
//!
//! An instruction is `v3 = Op v1, v2 : type`, without the result if it has none. A comment gives the line where it
//! changes, and the function if it was inlined.

use std::fmt::{self, Display, Formatter};

use gantry_base::Site;
use gantry_types::{Type, quote};

use crate::{Edge, Exit, Function, GlobalDef, Inst, Op, Piece, Value};

struct List<'a>(&'a [Value]);

impl Display for List<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.0
            .iter()
            .enumerate()
            .try_for_each(|(index, value)| write!(f, "{}{value}", if index > 0 { ", " } else { "" }))
    }
}

impl Display for Function {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "func {} : {}", self.id.symbol(), self.id.ty())?;
        let flags = [
            ("wrapper", self.frames[0].wrapper),
            ("mergeable", self.attributes.mergeable),
            ("nosplit", self.attributes.no_split),
            ("noinline", self.attributes.no_inline),
            ("nopolls", self.attributes.no_polls),
            ("systemstack", self.attributes.system_stack),
            ("contiguous", self.attributes.contiguous_args),
        ];
        flags.iter().filter(|flag| flag.1).try_for_each(|flag| write!(f, " {}", flag.0))?;
        writeln!(f)?;
        let mut previous = None;
        let mut end_line = |f: &mut Formatter<'_>, site: Site| match site.frame {
            _ if previous.replace(site) == Some(site) => writeln!(f),
            0 => writeln!(f, "  // {}", site.line),
            frame => writeln!(f, "  // {} in {}", site.line, self.frames[frame as usize].function),
        };
        for block in self.reverse_postorder() {
            let data = &self.blocks[block];
            let params: Vec<String> =
                data.params.iter().map(|&param| format!("{param} {}", self.values[param].ty)).collect();
            if params.is_empty() { writeln!(f, "{block}:") } else { writeln!(f, "{block}({}):", params.join(", ")) }?;
            for &value in &data.insts {
                match &self.values[value] {
                    inst if inst.ty == Type::void() => write!(f, "    {inst}")?,
                    inst => write!(f, "    {value} = {inst} : {}", inst.ty)?,
                }
                end_line(f, self.values[value].site)?;
            }
            write!(f, "    {}", data.exit)?;
            end_line(f, data.exit_site)?;
        }
        Ok(())
    }
}

impl Display for Inst {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match &self.op {
            Op::Int(bits) if self.ty.is_boolean() => write!(f, "{}", *bits != 0),
            Op::Int(bits) if self.ty.is_unsigned() => write!(f, "{bits}"),
            Op::Int(bits) => write!(f, "{}", *bits as i64),
            Op::Float(bits) => write!(f, "{:?}", f64::from_bits(*bits)),
            Op::String(bytes) => write!(f, "{}", quote(bytes)),
            Op::Global(global) => write!(f, "&{}", global.symbol),
            Op::Unary(op) => write!(f, "{op:?}"),
            Op::Binary(op) => write!(f, "{op:?}"),
            Op::Compare(op) => write!(f, "{op:?}"),
            Op::CallRuntime(routine) => write!(f, "CallRuntime({})", routine.name()),
            op => write!(f, "{op:?}"),
        }?;
        if self.args.is_empty() { Ok(()) } else { write!(f, " {}", List(&self.args)) }
    }
}

impl Display for Edge {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if self.args.is_empty() { write!(f, "{}", self.to) } else { write!(f, "{}({})", self.to, List(&self.args)) }
    }
}

impl Display for Exit {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Exit::Jump(edge) => write!(f, "jump {edge}"),
            Exit::Branch(cond, yes, no) => write!(f, "branch {cond}, {yes}, {no}"),
            Exit::Switch { value, cases, default } => {
                write!(f, "switch {value}")?;
                cases.iter().try_for_each(|&(key, block)| write!(f, ", {}: {block}", key as i64))?;
                write!(f, ", default: {default}")
            }
            Exit::Return(values) if values.is_empty() => f.write_str("return"),
            Exit::Return(values) => write!(f, "return {}", List(values)),
            Exit::Panic(value) => write!(f, "panic {value}"),
            Exit::Unreachable => f.write_str("unreachable"),
        }
    }
}

impl Display for GlobalDef {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "data {} : {} {:?}", self.global.symbol, self.global.ty, self.kind)?;
        self.contents.iter().try_for_each(|(offset, piece)| writeln!(f, "    {offset}: {piece}"))
    }
}

impl Display for Piece {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Piece::Bytes(bytes) => bytes.iter().try_for_each(|byte| write!(f, "{byte:02x}")),
            Piece::String(bytes) => write!(f, "{}", quote(bytes)),
            Piece::Address(global, 0) => write!(f, "&{}", global.symbol),
            Piece::Address(global, offset) => write!(f, "&{}+{offset}", global.symbol),
            Piece::Func(func) => write!(f, "func {}", func.symbol()),
            Piece::InterfaceTab { concrete, interface } => write!(f, "{concrete} as {interface}"),
        }
    }
}
