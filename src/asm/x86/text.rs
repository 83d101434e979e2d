//! The statements of a body, and the frame that gc would give it.

use gantry_base::{Symbol, sym};

use super::branch::Branch;
use super::encode::{Encoder, Suffixes};
use super::habits::Observer;
use super::mnemonic;
use super::operand::{Memory, Operand, OperandParser, Operands};
use super::register::{BP, BX, Reg, SP};
use crate::Fallible;
use crate::cursor::Cursor;
use crate::declaration::Flags;
use crate::depths::Depth;
use crate::name::Locator;
use crate::text::{Assembler, Dialect, Outline};

pub struct Function<'a> {
    encoder: &'a mut Encoder,
    locals: i64,
    /// The bytes that the saved `BP` takes.
    saved: i64,
    /// How far `SP` is below the return address, following the text from top to bottom.
    depth: i64,
    observer: Observer,
}

impl<'a> Function<'a> {
    pub fn new(outline: &Outline, encoder: &'a mut Encoder) -> Self {
        let has_frame = outline.size > 0 || outline.mnemonics().any(|name| name == "CALL");
        let saved = if has_frame && !outline.is_native() && !outline.flags.has(Flags::NOFRAME) { 8 } else { 0 };
        Function { encoder, locals: outline.size.max(0), saved, depth: 0, observer: Observer::default() }
    }
}

impl Dialect for Function<'_> {
    type Branch = Branch;
    const FUNCTION_ALIGNMENT: u32 = 32;

    fn prologue(assembler: &mut Assembler<Self>) -> Fallible<()> {
        assembler.prologue()
    }

    fn depth(&self) -> Option<Depth> {
        Some(Depth { bytes: self.depth, has_saved_bp: self.saved != 0 })
    }

    fn statement(assembler: &mut Assembler<Self>, name: Symbol, rest: Cursor) -> Fallible<()> {
        assembler.any_instruction(name, rest)
    }

    fn end(assembler: &mut Assembler<Self>) {
        let outline = &assembler.outline;
        // A trap keeps a return address, and the symbol itself, inside the function.
        if outline.mnemonics().next_back().is_none_or(|last| last == "CALL" && !outline.is_native()) {
            assembler.layout.bytes(&[0xcc]);
        }
    }

    fn needs_depths(assembler: &Assembler<Self>) -> bool {
        assembler.effects.registers.contains(Reg::General(BP))
    }
}

impl Assembler<'_, '_, Function<'_>> {
    fn emit(&mut self, name: Symbol, operands: &[Operand]) -> Fallible<()> {
        self.layout.instruction(self.dialect.encoder.encode(name, Suffixes::default(), operands)?);
        Ok(())
    }

    fn descend(&mut self, bytes: i64) {
        self.dialect.depth += bytes;
        self.effects.stack = self.effects.stack.max(self.dialect.depth);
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
        if self.dialect.saved != 0 {
            self.emit(sym!("PUSHQ"), &[BP.into()])?;
            self.emit(sym!("MOVQ"), &[SP.into(), BP.into()])?;
        }
        self.descend(self.dialect.saved + self.dialect.locals);
        self.lower_stack_pointer(self.dialect.locals)
    }

    fn epilogue(&mut self) -> Fallible<()> {
        if self.dialect.depth != self.dialect.saved + self.dialect.locals && !self.outline.is_native() {
            return Err("unbalanced PUSH/POP".into());
        }
        self.layout.end_depths();
        self.lower_stack_pointer(-self.dialect.locals)?;
        if self.dialect.saved != 0 { self.emit(sym!("POPQ"), &[BP.into()]) } else { Ok(()) }
    }

    fn leave(&mut self) {
        match self.detour {
            Some(detour) => self.layout.branch_to_symbol(Branch::Jump, detour.exit, 0),
            None => self.layout.bytes(&[0xc3]),
        }
    }

    fn any_instruction(&mut self, name: Symbol, mut cursor: Cursor) -> Fallible<()> {
        let mut suffixes = Suffixes::default();
        while cursor.eat('.') {
            suffixes.add(&cursor.name()?)?;
        }
        let branch = Branch::named(&name);
        let indirect = branch.is_some() && cursor.eat('*');
        let called = !indirect && (branch.is_some() || name == "RET");
        let operands = self.operands(cursor, called)?;
        self.dialect.observer.observe(&mut self.habits, &name, &operands, self.dialect.depth);
        if let Some(branch) = branch {
            return self.branch(name, branch, indirect, &operands);
        }
        match (name.as_str(), &operands[..]) {
            ("RET", []) => self.epilogue().map(|()| self.leave()),
            ("RET", _) => self.epilogue().and_then(|()| self.branch(sym!("JMP"), Branch::Jump, false, &operands)),
            ("BYTE", &[value]) => self.datum(1, value),
            ("WORD", &[value]) => self.datum(2, value),
            ("LONG", &[value]) => self.datum(4, value),
            ("QUAD", &[value]) => self.datum(8, value),
            (
                "ADJSP",
                &[Operand::Immediate(bytes)] | &[Operand::Immediate(bytes), Operand::Register(Reg::General(SP))],
            ) => self.lower_stack_pointer(bytes).map(|()| self.descend(bytes)),
            ("MOVQ" | "MOVL", [Operand::Label(source), Operand::Register(_)]) if *source == "TLS" => Ok(()),
            (_, []) if let Some(bytes) = mnemonic::fixed_bytes(&name) => {
                self.layout.bytes(bytes);
                Ok(())
            }
            _ => self.instruction(name, suffixes, operands),
        }
    }

    fn operands(&mut self, cursor: Cursor, called: bool) -> Fallible<Operands> {
        let text = self.outline.text;
        let locator = Locator {
            scope: text.header.scope,
            arguments: self.dialect.depth + 8,
            locals: self.dialect.depth - self.dialect.saved,
            link_name: &mut |name| self.references.link_name(name, text.abi(), called),
        };
        let operands = OperandParser { cursor, locator }.operands()?;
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

    fn datum(&mut self, size: usize, value: Operand) -> Fallible<()> {
        match value {
            Operand::Immediate(value) => self.raw(size, None, value),
            Operand::Address(Memory { symbol: symbol @ Some(_), offset, .. }) if size >= 4 => {
                self.raw(size, symbol, offset)
            }
            _ => return Err("expected an integer constant after '$'".into()),
        }
        Ok(())
    }

    fn branch(&mut self, name: Symbol, branch: Branch, indirect: bool, operands: &[Operand]) -> Fallible<()> {
        // A conditional jump may start with a hint, which no current processor reads.
        let ((&[target], _) | (&[Operand::Immediate(0 | 1), target], Branch::Condition(_))) = (operands, branch) else {
            return Err(format!("wrong number of arguments to {name} instruction"));
        };
        let destination = match target {
            Operand::Label(label) => self.label_named(label)?,
            Operand::Relative(distance) => self.label_at(distance)?,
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
        self.layout.branch(branch, destination);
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
        let encoded = self.dialect.encoder.encode(name, suffixes, &operands).map_err(|message| {
            let unknown =
                operands.iter().find_map(|operand| if let Operand::Label(name) = operand { Some(name) } else { None });
            unknown.map_or(message, |name| format!("illegal or missing addressing mode for symbol {name}"))
        })?;
        self.layout.instruction(encoded);
        Ok(())
    }
}
