//! The text form of the low-level IR.

use std::fmt::{self, Display, Formatter};

use gantry_base::Site;

use crate::{Edge, Exit, Function, Module, Op, Value};

/// Writes the items with commas between them.
fn list<T>(items: impl IntoIterator<Item = T>, text: impl Fn(T) -> String) -> String {
    items.into_iter().map(text).collect::<Vec<_>>().join(", ")
}

fn values(values: &[Value]) -> String {
    list(values, Value::to_string)
}

impl Display for Op {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match *self {
            Op::Const(bits) => write!(f, "Const {bits:#x}"),
            Op::Address(symbol) => write!(f, "Address {symbol:?}"),
            Op::SlotAddress(slot) => write!(f, "SlotAddress {slot}"),
            Op::Unary(op) => write!(f, "{op:?}"),
            Op::Binary(op) => write!(f, "{op:?}"),
            Op::Compare(op) => write!(f, "{op:?}"),
            Op::Convert(op) => write!(f, "{op:?}"),
            Op::Atomic(op) => write!(f, "Atomic{op:?}"),
            Op::Load { offset, access } => write!(f, "Load.{access:?} {offset:+}"),
            Op::Store { offset, access } => write!(f, "Store.{access:?} {offset:+}"),
            Op::Copy { size, pointers } => write!(f, "Copy{} {size}", if pointers { ".Pointers" } else { "" }),
            Op::Clear { size, pointers } => write!(f, "Clear{} {size}", if pointers { ".Pointers" } else { "" }),
            Op::CallIndirect(None) => write!(f, "CallIndirect"),
            Op::CallIndirect(Some(dispatch)) => write!(f, "CallIndirect {dispatch:?}"),
            Op::Call(symbol, kind) => write!(f, "Call.{kind:?} {symbol:?}"),
            plain => write!(f, "{plain:?}"),
        }
    }
}

impl Display for Edge {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if self.args.is_empty() { self.to.fmt(f) } else { write!(f, "{}({})", self.to, values(&self.args)) }
    }
}

impl Display for Exit {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Exit::Jump(edge) => write!(f, "Jump {edge}"),
            Exit::Branch(condition, taken, other) => write!(f, "Branch {condition}, {taken}, {other}"),
            Exit::Switch { value, cases, default } => {
                write!(f, "Switch {value} [{}], {default}", list(cases, |(key, block)| format!("{key}: {block}")))
            }
            Exit::Return(results) => write!(f, "Return({})", values(results)),
            Exit::Unreachable => f.write_str("Unreachable"),
        }
    }
}

impl Display for Function {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let typed = |defined: &[Value]| list(defined, |&value| format!("{value}: {:?}", self.values[value]));
        let flag = |set: bool, name: &'static str| if set { name } else { "" };
        let results = list(&self.results, |scalar| format!("{scalar:?}"));
        let (no_split, no_inline) =
            (flag(self.attributes.no_split, " nosplit"), flag(self.attributes.no_inline, " noinline"));
        writeln!(f, "func {:?} -> ({results}) {:?}{no_split}{no_inline} {{", self.name, self.linkage)?;
        for (index, frame) in self.frames.iter().enumerate() {
            write!(f, "  frame {index} = {:?} {}:{}", frame.function, frame.file, frame.start_line)?;
            let caller = frame.caller.map(|site| format!(" from line {} of frame {}", site.line, site.frame));
            writeln!(f, "{}{}", flag(frame.wrapper, " wrapper"), caller.unwrap_or_default())?;
        }
        for (slot, data) in &self.slots {
            writeln!(f, "  {slot} = {} bytes, align {}, pointers {:02x?}", data.size, data.align, data.pointers.0)?;
        }
        let mut last_site = Site::default();
        let mut line = |f: &mut Formatter<'_>, text: String, site: Site| match std::mem::replace(&mut last_site, site) {
            last if last == site => writeln!(f, "    {text}"),
            _ => writeln!(f, "    {text:<60} ; line {} of frame {}", site.line, site.frame),
        };
        for &block in &self.order {
            let data = &self.blocks[block];
            let (cold, failing) = (flag(data.cold, " cold"), flag(data.failing, " failing"));
            writeln!(f, "  {block}({}):{cold}{failing}", typed(&data.params))?;
            for inst in &data.insts {
                let args = if inst.args.is_empty() { String::new() } else { format!(" ({})", values(&inst.args)) };
                let equals = flag(!inst.results.is_empty(), " = ");
                line(f, format!("{}{equals}{}{args}", typed(&inst.results), inst.op), inst.site)?;
            }
            line(f, data.exit.to_string(), data.exit_site)?;
        }
        writeln!(f, "}}")
    }
}

impl Display for Module {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.functions.iter().try_for_each(|function| writeln!(f, "{function}"))?;
        for atom in &self.data {
            writeln!(f, "data {:?} {:?} {:?}, {} bytes", atom.name, atom.linkage, atom.kind, atom.size)?;
            for reloc in &atom.relocs {
                writeln!(f, "  {}: {:?} {:?} {:+}", reloc.offset, reloc.kind, reloc.target, reloc.addend)?;
            }
        }
        Ok(())
    }
}
