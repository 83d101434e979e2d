//! Assembles the body of one `TEXT`, with the frame that gc would give it.

use gantry_base::{Diagnostic, Frame, Map, Position, Symbol, sym};
use gantry_object::{Atom, RelocKind};

use crate::Fallible;
use crate::cursor::Cursor;
use crate::declaration::{Flags, Text, label};
use crate::depths::Depth;
use crate::encode::{Encoder, Suffixes};
use crate::habits::Habits;
use crate::layout::{Branch, Label, Layout};
use crate::mnemonic;
use crate::name::Abi;
use crate::operand::{Memory, Operand, OperandParser, Operands};
use crate::reference::References;
use crate::register::{BP, BX, Reg, RegisterSet, SP};
use crate::token::Token;

const FUNCTION_ALIGNMENT: u32 = 32;

pub struct Body {
    pub atom: Atom,
    pub flags: Flags,
    pub effects: Effects,
    pub habits: Habits,
    /// The first branch to an address that it was given, which is not one from a table.
    pub unknown_branch: Option<Position>,
}

/// The names of a second copy of a body, which compiled code enters with its own return address on the stack, and
/// of the code that the copy jumps to when it is done.
#[derive(Clone, Copy)]
pub struct Detour {
    pub body: Symbol,
    pub exit: Symbol,
}

impl Detour {
    pub fn of(text: &Text) -> Detour {
        let [body, exit] = ["direct", "exit"].map(|suffix| format!("{}.{suffix}", text.entry()).into());
        Detour { body, exit }
    }
}

impl Body {
    /// The symbol to which the body jumps, if that is all that it does.
    pub fn only_jump(&self) -> Option<Symbol> {
        let jumps = matches!(self.atom.bytes[..], [0xe9, _, _, _, _] | [0xe9, _, _, _, _, 0xc3]);
        self.effects.callees.first().copied().filter(|_| jumps)
    }
}

/// What an adapter must know of the code that it calls.
#[derive(Clone, Default)]
pub struct Effects {
    /// The registers that it names, or all if it holds raw bytes.
    pub registers: RegisterSet,
    /// The bytes that it uses below its return address.
    pub stack: i64,
    /// The symbols that it calls or jumps to.
    pub callees: Vec<Symbol>,
    /// It branches to code of which nothing is known.
    pub escapes: bool,
}

struct Assembler<'a, 'b> {
    text: &'a Text<'a>,
    encoder: &'a mut Encoder,
    references: &'a mut References<'b>,
    layout: Layout,
    effects: Effects,
    /// The start of each instruction, and the end of the last.
    starts: Vec<Label>,
    labels: Map<Symbol, usize>,
    locals: i64,
    /// The bytes that the saved `BP` takes.
    saved: i64,
    /// How far `SP` is below the return address, following the text from top to bottom.
    depth: i64,
    habits: Habits,
    detour: Option<Detour>,
    is_branch_unknown: bool,
}

pub fn assemble_text(
    text: &Text,
    detour: Option<Detour>,
    encoder: &mut Encoder,
    references: &mut References,
) -> Result<Body, Vec<Diagnostic>> {
    let header = &text.header;
    let fail = |message| vec![Diagnostic::new(header.position, message)];
    let (flags, size) = header.flags_and_size(true).map_err(fail)?;
    let native = text.abi() == Abi::Native;
    if native && size > 0 {
        return Err(fail(format!("{} is ABINative, so it must make its own frame", header.name.go)));
    }

    let (mut errors, mut labels, mut instructions) = (Vec::new(), Map::default(), Vec::new());
    for statement in &text.body {
        match label(statement.tokens) {
            Some(name) if labels.insert(name, instructions.len()).is_some() => {
                errors.push(Diagnostic::new(statement.position, format!("label \"{name}\" multiply defined")));
            }
            Some(_) => {}
            None => instructions.push(statement),
        }
    }
    let is_call = |tokens: &[Token]| tokens[0] == Token::Name(sym!("CALL"));
    let has_frame = size > 0 || instructions.iter().any(|statement| is_call(statement.tokens));
    let mut layout = Layout::default();
    let mut assembler = Assembler {
        text,
        encoder,
        references,
        starts: (0..=instructions.len()).map(|_| layout.label()).collect(),
        layout,
        effects: Effects::default(),
        labels,
        locals: size.max(0),
        saved: if has_frame && !native && !flags.has(Flags::NOFRAME) { 8 } else { 0 },
        depth: 0,
        habits: Habits::default(),
        detour,
        is_branch_unknown: false,
    };
    let mut unknown_branch = None;
    assembler.layout.line(header.position);
    assembler.prologue().map_err(fail)?;
    for (index, statement) in instructions.iter().enumerate() {
        assembler.layout.bind(assembler.starts[index]);
        assembler.layout.line(statement.position);
        assembler.layout.depth(Some(Depth { bytes: assembler.depth, has_saved_bp: assembler.saved != 0 }));
        if let Err(message) = assembler.statement(index, Cursor { rest: statement.tokens }) {
            errors.push(Diagnostic::new(statement.position, message));
        }
        if assembler.is_branch_unknown {
            unknown_branch.get_or_insert(statement.position);
        }
    }
    if !errors.is_empty() {
        return Err(errors);
    }
    let Assembler { mut layout, effects, starts, habits, .. } = assembler;
    if native || detour.is_some() || habits.moves_sp || !effects.registers.contains(Reg::General(BP)) {
        layout.forget_depths();
    }
    layout.bind(starts[instructions.len()]);
    // A trap keeps a return address, and the symbol itself, inside the function.
    if instructions.last().is_none_or(|last| is_call(last.tokens) && !native) {
        layout.bytes(&[0xcc]);
    }
    let frame = Frame {
        function: header.name.go,
        file: header.position.file,
        start_line: header.position.line,
        wrapper: flags.has(Flags::WRAPPER),
        caller: None,
    };
    let name = detour.map_or(text.entry(), |detour| detour.body);
    let atom = layout.finish(name, flags.linkage(), FUNCTION_ALIGNMENT, frame, flags.has(Flags::TOPFRAME));
    Ok(Body { atom, flags, effects, habits, unknown_branch })
}

impl Assembler<'_, '_> {
    fn emit(&mut self, name: Symbol, operands: &[Operand]) -> Fallible<()> {
        self.layout.instruction(self.encoder.encode(name, Suffixes::default(), operands)?);
        Ok(())
    }

    fn descend(&mut self, bytes: i64) {
        self.depth += bytes;
        self.effects.stack = self.effects.stack.max(self.depth);
    }

    fn lower_stack_pointer(&mut self, bytes: i64) -> Fallible<()> {
        let forms = [(sym!("SUBQ"), bytes), (sym!("ADDQ"), bytes.wrapping_neg())];
        // A short immediate comes first, then one that reads naturally.
        let best = forms.into_iter().min_by_key(|&(_, amount)| (i8::try_from(amount).is_err(), amount < 0));
        match best {
            Some((mnemonic, amount)) if amount != 0 => self.emit(mnemonic, &[Operand::Immediate(amount), SP.into()]),
            _ => Ok(()),
        }
    }

    fn prologue(&mut self) -> Fallible<()> {
        if self.saved != 0 {
            self.emit(sym!("PUSHQ"), &[BP.into()])?;
            self.emit(sym!("MOVQ"), &[SP.into(), BP.into()])?;
        }
        self.descend(self.saved + self.locals);
        self.lower_stack_pointer(self.locals)
    }

    fn epilogue(&mut self) -> Fallible<()> {
        if self.depth != self.saved + self.locals && self.text.abi() != Abi::Native {
            return Err("unbalanced PUSH/POP".into());
        }
        self.layout.end_depths();
        self.lower_stack_pointer(-self.locals)?;
        if self.saved != 0 { self.emit(sym!("POPQ"), &[BP.into()]) } else { Ok(()) }
    }

    fn leave(&mut self) {
        match self.detour {
            Some(detour) => self.layout.branch_to_symbol(Branch::Jump, detour.exit, 0),
            None => self.layout.bytes(&[0xc3]),
        }
    }

    fn statement(&mut self, index: usize, mut cursor: Cursor) -> Fallible<()> {
        let name = cursor.name()?;
        if matches!(name.as_str(), "NOP" | "FUNCDATA" | "PCDATA" | "END") {
            return Ok(());
        }
        let mut suffixes = Suffixes::default();
        while cursor.eat('.') {
            suffixes.add(&cursor.name()?)?;
        }
        let branch = Branch::named(&name);
        let indirect = branch.is_some() && cursor.eat('*');
        let called = !indirect && (branch.is_some() || name == "RET");
        let operands = self.operands(cursor, called)?;
        self.habits.observe(&name, &operands, self.depth);
        if let Some(branch) = branch {
            return self.branch(name, branch, indirect, index, &operands);
        }
        match (name.as_str(), &operands[..]) {
            ("RET", []) => self.epilogue().map(|()| self.leave()),
            ("RET", _) => {
                self.epilogue().and_then(|()| self.branch(sym!("JMP"), Branch::Jump, false, index, &operands))
            }
            ("BYTE", &[value]) => self.raw(1, value),
            ("WORD", &[value]) => self.raw(2, value),
            ("LONG", &[value]) => self.raw(4, value),
            ("QUAD", &[value]) => self.raw(8, value),
            (
                "ADJSP",
                &[Operand::Immediate(bytes)] | &[Operand::Immediate(bytes), Operand::Register(Reg::General(SP))],
            ) => self.lower_stack_pointer(bytes).map(|()| self.descend(bytes)),
            ("PCALIGN", &[Operand::Immediate(bytes)]) => {
                if !(8..=2048).contains(&bytes) || bytes.count_ones() != 1 {
                    return Err(format!("alignment must be a power of two in the range [8, 2048], got {bytes}"));
                }
                self.layout.align(bytes as u32);
                Ok(())
            }
            // It only asks for speed.
            ("PCALIGNMAX", [Operand::Immediate(_), Operand::Immediate(_)]) => Ok(()),
            ("MOVQ" | "MOVL", [Operand::Label(source), Operand::Register(_)]) if *source == "TLS" => Ok(()),
            (_, []) if let Some(bytes) = mnemonic::fixed_bytes(&name) => {
                self.layout.bytes(bytes);
                Ok(())
            }
            _ => self.instruction(name, suffixes, operands),
        }
    }

    fn operands(&mut self, cursor: Cursor, called: bool) -> Fallible<Operands> {
        let parser = OperandParser {
            cursor,
            scope: self.text.header.scope,
            arguments: self.depth + 8,
            locals: self.depth - self.saved,
            link_name: &mut |name| self.references.link_name(name, self.text.abi(), called),
        };
        let operands = parser.operands()?;
        let registers = &mut self.effects.registers;
        for operand in &operands {
            match *operand {
                Operand::Register(register) => registers.insert(register),
                Operand::Memory(memory) | Operand::Address(memory) => {
                    let (base, index) =
                        (memory.base.map(Reg::General), memory.index.map(|(index, _)| Reg::Exact(index)));
                    base.into_iter().chain(index).for_each(|register| registers.insert(register));
                }
                _ => {}
            }
        }
        Ok(operands)
    }

    fn raw(&mut self, size: usize, value: Operand) -> Fallible<()> {
        self.effects.registers = RegisterSet::ALL;
        match value {
            Operand::Immediate(value) => self.layout.bytes(&value.to_le_bytes()[..size]),
            Operand::Address(Memory { symbol: Some(target), offset, .. }) if size >= 4 => self.layout.address(
                if size == 8 { RelocKind::Absolute64 } else { RelocKind::Absolute32 },
                target,
                offset,
            ),
            _ => return Err("expected an integer constant after '$'".into()),
        }
        Ok(())
    }

    fn branch(
        &mut self,
        name: Symbol,
        branch: Branch,
        indirect: bool,
        index: usize,
        operands: &[Operand],
    ) -> Fallible<()> {
        // A conditional jump may start with a hint, which no current processor reads.
        let ((&[target], _) | (&[Operand::Immediate(0 | 1), target], Branch::Condition(_))) = (operands, branch) else {
            return Err(format!("wrong number of arguments to {name} instruction"));
        };
        let destination = match target {
            Operand::Label(label) => *self.labels.get(&label).ok_or_else(|| format!("undefined label {label}"))?,
            Operand::Relative(distance) => (index.checked_add_signed(distance as isize))
                .filter(|&destination| destination < self.starts.len())
                .ok_or("branch out of range")?,
            Operand::Memory(Memory { symbol: Some(symbol), index: None, offset, .. }) if !indirect => {
                self.effects.callees.push(symbol);
                self.layout.branch_to_symbol(branch, symbol, offset);
                return Ok(());
            }
            _ => {
                self.effects.escapes = true;
                self.is_branch_unknown |= !matches!(target, Operand::Memory(Memory { index: Some(_), .. }));
                return self
                    .emit(if branch == Branch::Call { sym!("CALLQ") } else { format!("{name}Q").into() }, operands);
            }
        };
        self.layout.branch(branch, self.starts[destination]);
        Ok(())
    }

    fn instruction(&mut self, mut name: Symbol, suffixes: Suffixes, mut operands: Operands) -> Fallible<()> {
        match (name.as_str(), &operands[..]) {
            ("MOVQ", [Operand::Address(from), Operand::Register(_)]) => {
                (name, operands[0]) = (sym!("LEAQ"), (*from).into())
            }
            ("MOVL", [Operand::Address(from), Operand::Register(_)]) => {
                (name, operands[0]) = (sym!("LEAL"), (*from).into())
            }
            ("MOVQ", [Operand::Immediate(0 | 0x8000_0000..=0xffff_ffff), Operand::Register(Reg::General(_))]) => {
                name = sym!("MOVL")
            }
            // Between registers these have the encodings of the others.
            ("MOVHPS", [Operand::Register(_), Operand::Register(_)]) => name = sym!("MOVLHPS"),
            ("MOVLPS", [Operand::Register(_), Operand::Register(_)]) => name = sym!("MOVHLPS"),
            ("MOVSD" | "MOVSS", &[Operand::Float(zero), to @ Operand::Register(_)]) if zero.to_bits() == 0 => {
                (name, operands[0]) = (sym!("XORPS"), to);
            }
            (_, &[Operand::Float(value), ..]) if name.ends_with("SD") || name.ends_with("SS") => {
                let size = if name.ends_with("SD") { 8 } else { 4 };
                operands[0] = Memory::global(self.references.float_constant(value, size)).into();
            }
            ("PUSHQ" | "PUSHFQ", _) => self.descend(8),
            ("PUSHW" | "PUSHFW", _) => self.descend(2),
            ("POPQ" | "POPFQ", _) => self.descend(-8),
            ("POPW" | "POPFW", _) => self.descend(-2),
            // The only instruction that changes a callee-saved register without naming it.
            ("CPUID", _) => self.effects.registers.insert(Reg::General(BX)),
            _ => {}
        }
        let encoded = self.encoder.encode(name, suffixes, &operands).map_err(|message| {
            let unknown =
                operands.iter().find_map(|operand| if let Operand::Label(name) = operand { Some(name) } else { None });
            unknown.map_or(message, |name| format!("illegal or missing addressing mode for symbol {name}"))
        })?;
        self.layout.instruction(encoded);
        Ok(())
    }
}
