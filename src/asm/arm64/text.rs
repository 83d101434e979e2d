//! The statements of a body.

use gantry_base::{Symbol, sym};

use super::branch::{self, Branch, CALL, JUMP, RETURN};
use super::encode::{Encoder, Scratch, Update};
use super::field::{D, N, place};
use super::frame::Frame;
use super::habits::Observer;
use super::operand::Operand::{self, General, Immediate};
use super::operand::{FP, LR, Memory, OperandParser, Operands, SP, ZR};
use super::table;
use crate::Fallible;
use crate::cursor::Cursor;
use crate::depths::Depth;
use crate::layout::Label;
use crate::name::Locator;
use crate::register::Register::Integer;
use crate::text::{Assembler, Dialect, Outline};
use crate::token::Token;

/// What expansions change in gc's conventions, and in the native one, where the first is callee-saved.
const GC_SCRATCH: u8 = 27;
pub const NATIVE_SCRATCH: u8 = 17;

const JUMP_TO_REGISTER: u32 = 0xd61f_0000;
const CALL_REGISTER: u32 = 0xd63f_0000;
const RETURN_TO_REGISTER: u32 = 0xd65f_0000;

pub struct Function {
    frame: Frame,
    scratch: Scratch,
    observer: Observer,
}

impl Function {
    pub fn new(outline: &Outline) -> Fallible<Function> {
        let scratch = Scratch::new(if outline.is_native() { NATIVE_SCRATCH } else { GC_SCRATCH });
        Ok(Function { frame: Frame::of(outline)?, scratch, observer: Observer::default() })
    }
}

impl Dialect for Function {
    type Branch = Branch;
    const FUNCTION_ALIGNMENT: u32 = 16;

    fn prologue(assembler: &mut Assembler<Self>) -> Fallible<()> {
        let frame = assembler.dialect.frame;
        frame.open(&mut assembler.encoder());
        frame.opener().into_iter().for_each(|register| assembler.effects.registers.insert(Integer(register)));
        assembler.effects.stack = frame.size;
        Ok(())
    }

    fn depth(&self) -> Option<Depth> {
        self.frame.depth()
    }

    fn statement(assembler: &mut Assembler<Self>, name: Symbol, rest: Cursor) -> Fallible<()> {
        assembler.any_instruction(name, rest)
    }

    fn end(assembler: &mut Assembler<Self>) {
        let Assembler { dialect: Function { scratch, observer, .. }, outline, layout, effects, habits, .. } = assembler;
        // A trap keeps a return address, and the symbol itself, inside the function, and execution out of the pool.
        let needs_trap = match outline.mnemonics().next_back() {
            Some("B" | "JMP" | "RET") => false,
            Some("BL" | "CALL") if !outline.is_native() => true,
            last => last.is_none() || scratch.has_pool(),
        };
        if needs_trap {
            layout.word(0);
        }
        scratch.write_pool(layout);
        if scratch.is_used {
            effects.registers.insert(Integer(scratch.register));
        }
        observer.finish(habits);
    }

    fn needs_depths(assembler: &Assembler<Self>) -> bool {
        assembler.dialect.frame.size != 0 && assembler.dialect.observer.has_written(FP)
    }
}

impl Assembler<'_, '_, Function> {
    fn encoder(&mut self) -> Encoder<'_> {
        Encoder { layout: &mut self.layout, scratch: &mut self.dialect.scratch }
    }

    fn any_instruction(&mut self, name: Symbol, mut cursor: Cursor) -> Fallible<()> {
        let update = match cursor.eat('.').then(|| cursor.name()).transpose()?.map(|suffix| suffix.as_str()) {
            None => Update::None,
            Some("W") => Update::Before,
            Some("P") => Update::After,
            Some(suffix) => return Err(format!("unknown suffix \"{suffix}\"")),
        };
        let branch = branch::opcode(&name);
        let leaves = matches!(branch, Some(Branch::Always(_))) || name == "RET";
        let mut operands = self.operands(name, cursor, leaves)?;
        if !leaves {
            let Function { frame, observer, .. } = &mut self.dialect;
            observer.observe(&mut self.habits, *frame, &name, update, &operands);
            self.effects.stack = self.effects.stack.max(frame.size + observer.deepest);
        }
        match (name.as_str(), branch, &operands[..]) {
            _ if update != Update::None => {}
            (_, Some(branch), _) => return self.branch(name, branch, &operands),
            ("RET", ..) => return self.leave(&operands),
            // Generated code may return like this, which a detour must see.
            ("WORD", _, &[Immediate(word)]) if word == RETURN.into() => {
                self.through_register(RETURN_TO_REGISTER, LR);
                return Ok(());
            }
            ("WORD", _, &[value]) => return self.datum(4, value),
            ("DWORD", _, &[value]) => return self.datum(8, value),
            _ => self.move_constant_to_memory(&name, &mut operands),
        }
        self.encoder().encode(&name, update, &operands)
    }

    fn operands(&mut self, name: Symbol, cursor: Cursor, called: bool) -> Fallible<Operands> {
        let (text, frame) = (self.outline.text, self.dialect.frame);
        let locator = Locator {
            scope: text.header.scope,
            arguments: frame.size + 8,
            locals: frame.locals_end,
            link_name: &mut |name| self.references.link_name(name, text.abi(), called),
        };
        let mut operands = OperandParser { cursor, locator }.operands()?;
        operands.iter().for_each(|operand| self.effects.registers.insert(operand.registers()));

        if frame.size != frame.gc_size && !cursor.rest.contains(&Token::Name(sym!("FP"))) {
            self.reach_over_record(&name, &mut operands);
        }
        Ok(operands)
    }

    /// What lies above gc's frame is further from the stack pointer in a larger one.
    fn reach_over_record(&mut self, name: &str, operands: &mut [Operand]) {
        let offset = match operands {
            [Immediate(offset), General(SP), General(..SP)] if name == "ADD" => Some(offset),
            _ => operands.iter_mut().find_map(|operand| match operand {
                Operand::Memory(Memory::Based(SP, offset)) | Operand::Address(Memory::Based(SP, offset)) => {
                    Some(offset)
                }
                _ => None,
            }),
        };
        let (Some(offset), Function { frame, observer, .. }) = (offset, &self.dialect) else { return };
        if self.habits.moves_sp {
            // Where the stack pointer is depends on the path that led here.
            self.habits.reads_return_address |= *offset >= frame.gc_size + observer.deepest;
        } else if *offset >= frame.gc_size {
            *offset = offset.saturating_add(frame.size - frame.gc_size);
        }
    }

    /// Makes a load of a float or vector constant that no instruction holds.
    fn move_constant_to_memory(&mut self, name: &str, operands: &mut Operands) {
        let references = &mut *self.references;
        let symbol = match (name, &operands[..]) {
            ("FMOVS" | "FMOVD", &[Operand::Float(value), _]) if table::encode(name, operands).is_none() => {
                references.float_constant(value, if name == "FMOVS" { 4 } else { 8 })
            }
            ("VMOVS", &[Immediate(value), _]) => references.integer_constant((value as u32).into(), 4),
            ("VMOVD", &[Immediate(value), _]) => references.integer_constant((value as u64).into(), 8),
            ("VMOVQ", &[Immediate(low), Immediate(high), _]) => {
                operands.remove(0);
                references.integer_constant((high as u128) << 64 | u128::from(low as u64), 16)
            }
            _ => return,
        };
        operands[0] = Operand::Memory(Memory::Global(symbol, 0));
    }

    fn datum(&mut self, size: usize, value: Operand) -> Fallible<()> {
        match value {
            Immediate(value) => self.raw(size, None, value),
            Operand::Address(Memory::Global(symbol, offset)) | Operand::Memory(Memory::Global(symbol, offset)) => {
                self.raw(size, Some(symbol), offset)
            }
            _ => return Err("expected an integer constant after '$'".into()),
        }
        Ok(())
    }

    fn leave(&mut self, operands: &[Operand]) -> Fallible<()> {
        self.layout.end_depths();
        let frame = self.dialect.frame;
        frame.close(&mut self.encoder());
        match *operands {
            [] => self.through_register(RETURN_TO_REGISTER, LR),
            [General(register @ ..SP) | Operand::Memory(Memory::Based(register @ ..SP, 0))] => {
                self.through_register(RETURN_TO_REGISTER, register)
            }
            [Operand::Memory(Memory::Global(symbol, offset))] => self.branch_to_symbol(JUMP, symbol, offset),
            _ => return Err("invalid instruction: RET does not take these operands".into()),
        }
        Ok(())
    }

    fn through_register(&mut self, opcode: u32, register: u8) {
        let is_return = register == LR && opcode != CALL_REGISTER;
        if !is_return {
            self.effects.escapes = true;
            self.is_branch_unknown |= !self.dialect.observer.is_local_address(register);
        }
        match self.detour {
            Some(detour) if is_return => self.layout.branch_to_symbol(JUMP, detour.exit, 0),
            _ => self.layout.word(opcode | place(register, N)),
        }
    }

    fn branch_to_symbol(&mut self, opcode: u32, symbol: Symbol, offset: i64) {
        self.habits.jumps_away |= opcode == JUMP;
        self.effects.callees.push(symbol);
        self.layout.branch_to_symbol(opcode, symbol, offset);
    }

    fn destination(&self, operand: Operand) -> Fallible<Label> {
        match operand {
            Operand::Name(label) => self.label_named(label),
            Operand::Relative(distance) => self.label_at(distance),
            _ => Err("expected a label".into()),
        }
    }

    fn branch(&mut self, name: Symbol, branch: Branch, operands: &[Operand]) -> Fallible<()> {
        let (branch, target) = match (branch, operands) {
            (Branch::Always(opcode), &[Operand::Memory(Memory::Global(symbol, offset))]) => {
                self.branch_to_symbol(opcode, symbol, offset);
                return Ok(());
            }
            (
                Branch::Always(opcode),
                &[General(register @ ..SP) | Operand::Memory(Memory::Based(register @ ..SP, 0))],
            ) => {
                self.through_register(if opcode == CALL { CALL_REGISTER } else { JUMP_TO_REGISTER }, register);
                return Ok(());
            }
            (Branch::Always(_) | Branch::OnFlags(_), &[target]) => (branch, target),
            (Branch::OnRegister(word), &[General(register @ (..SP | ZR)), target]) => {
                (Branch::OnRegister(word | place(register, D)), target)
            }
            (Branch::OnBit(word), &[Immediate(bit @ 0..64), General(register @ (..SP | ZR)), target]) => {
                (Branch::OnBit(word | (bit as u32 >> 5) << 31 | (bit as u32 & 31) << 19 | place(register, D)), target)
            }
            // gc ignores the number in `ADR n(PC)`, so only 0 means the same to both.
            (
                Branch::Address(word),
                &[target @ (Operand::Name(_) | Operand::Relative(0)), General(register @ (..SP | ZR))],
            ) => (Branch::Address(word | place(register, D)), target),
            _ => return Err(format!("invalid instruction: {name} does not take these operands")),
        };
        let destination = self.destination(target)?;
        self.layout.branch(branch, destination);
        Ok(())
    }
}
