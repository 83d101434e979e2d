//! Assembles the body of one `TEXT`: its labels, its lines, and the directives that every processor has.

use gantry_base::{Diagnostic, Frame, Map, Symbol};
use gantry_object::RelocKind;

use crate::Fallible;
use crate::body::{Body, Detour, Effects, Habits};
use crate::cursor::Cursor;
use crate::declaration::{Flags, Text, label};
use crate::depths::Depth;
use crate::layout::{Branch, Label, Layout};
use crate::name::Abi;
use crate::preprocess::Statement;
use crate::reference::References;
use crate::register::RegisterSet;
use crate::token::Token;

/// The statements of a `TEXT`, before any is assembled.
pub struct Outline<'a> {
    pub text: &'a Text<'a>,
    pub flags: Flags,
    /// The bytes of its locals, as written.
    pub size: i64,
    pub instructions: Vec<Statement<'a>>,
    labels: Map<Symbol, usize>,
    errors: Vec<Diagnostic>,
}

impl<'a> Outline<'a> {
    pub fn new(text: &'a Text<'a>) -> Result<Self, Vec<Diagnostic>> {
        let header = &text.header;
        let fail = |message| vec![Diagnostic::new(header.position, message)];
        let (flags, size) = header.flags_and_size(true).map_err(fail)?;
        if text.abi() == Abi::Native && size > 0 {
            return Err(fail(format!("{} is ABINative, so it must make its own frame", header.name.go)));
        }

        let (mut errors, mut labels, mut instructions) = (Vec::new(), Map::default(), Vec::new());
        for statement in &text.body {
            match label(statement.tokens) {
                Some(name) if labels.insert(name, instructions.len()).is_some() => {
                    errors.push(Diagnostic::new(statement.position, format!("label \"{name}\" multiply defined")));
                }
                Some(_) => {}
                None => instructions.push(*statement),
            }
        }
        Ok(Outline { text, flags, size, instructions, labels, errors })
    }

    pub fn is_native(&self) -> bool {
        self.text.abi() == Abi::Native
    }

    /// The mnemonic of each instruction.
    pub fn mnemonics(&self) -> impl DoubleEndedIterator<Item = &'static str> {
        self.instructions.iter().map(|statement| match statement.tokens[0] {
            Token::Name(name) => name.as_str(),
            _ => "",
        })
    }
}

/// One processor's part in assembling a body.
pub trait Dialect: Sized {
    type Branch: Branch;
    const FUNCTION_ALIGNMENT: u32;

    fn prologue(assembler: &mut Assembler<Self>) -> Fallible<()>;
    /// Where the return address is, before the next statement.
    fn depth(&self) -> Option<Depth>;
    /// `rest` follows the mnemonic.
    fn statement(assembler: &mut Assembler<Self>, name: Symbol, rest: Cursor) -> Fallible<()>;
    /// Writes what follows the last statement.
    fn end(assembler: &mut Assembler<Self>);
    /// Whether the body may keep data in the frame pointer.
    fn needs_depths(assembler: &Assembler<Self>) -> bool;
}

pub struct Assembler<'a, 'b, D: Dialect> {
    pub dialect: D,
    pub outline: Outline<'a>,
    pub references: &'a mut References<'b>,
    pub layout: Layout<D::Branch>,
    pub effects: Effects,
    pub habits: Habits,
    pub detour: Option<Detour>,
    pub is_branch_unknown: bool,
    /// The start of each instruction, and the end of the last.
    starts: Vec<Label>,
    /// Of the instruction at hand.
    index: usize,
}

pub fn assemble_text<'a, D: Dialect>(
    dialect: D,
    mut outline: Outline<'a>,
    detour: Option<Detour>,
    references: &'a mut References,
) -> Result<Body, Vec<Diagnostic>> {
    let (text, flags, count) = (outline.text, outline.flags, outline.instructions.len());
    let header = &text.header;
    let mut errors = std::mem::take(&mut outline.errors);
    let mut layout = Layout::new(header.position);
    let mut assembler = Assembler {
        dialect,
        outline,
        references,
        starts: (0..=count).map(|_| layout.label()).collect(),
        layout,
        effects: Effects::default(),
        habits: Habits::default(),
        detour,
        is_branch_unknown: false,
        index: 0,
    };
    let mut unknown_branch = None;
    D::prologue(&mut assembler).map_err(|message| vec![Diagnostic::new(header.position, message)])?;
    for index in 0..count {
        let statement = assembler.outline.instructions[index];
        assembler.index = index;
        assembler.layout.bind(assembler.starts[index]);
        assembler.layout.line(statement.position);
        assembler.layout.depth(assembler.dialect.depth());
        if let Err(message) = assembler.statement(Cursor { rest: statement.tokens }) {
            errors.push(Diagnostic::new(statement.position, message));
        }
        if assembler.is_branch_unknown {
            unknown_branch.get_or_insert(statement.position);
        }
    }
    if !errors.is_empty() {
        return Err(errors);
    }
    if assembler.outline.is_native() || detour.is_some() || assembler.habits.moves_sp || !D::needs_depths(&assembler) {
        assembler.layout.forget_depths();
    }
    assembler.layout.bind(assembler.starts[count]);
    D::end(&mut assembler);
    let Assembler { layout, effects, habits, .. } = assembler;
    let frame = Frame {
        function: header.name.go,
        file: header.position.file,
        start_line: header.position.line,
        wrapper: flags.has(Flags::WRAPPER),
        caller: None,
    };
    let name = detour.map_or(text.entry(), |detour| detour.body);
    let atom = layout.finish(name, flags.linkage(), D::FUNCTION_ALIGNMENT, frame, flags.has(Flags::TOPFRAME));
    Ok(Body { atom, flags, effects, habits, unknown_branch })
}

impl<D: Dialect> Assembler<'_, '_, D> {
    fn statement(&mut self, mut cursor: Cursor) -> Fallible<()> {
        let name = cursor.name()?;
        match name.as_str() {
            // PCALIGNMAX only asks for speed.
            "NOP" | "FUNCDATA" | "PCDATA" | "END" | "PCALIGNMAX" => Ok(()),
            "PCALIGN" => {
                cursor.expect('$')?;
                let bytes = cursor.expression()?;
                if !(8..=2048).contains(&bytes) || bytes.count_ones() != 1 {
                    return Err(format!("alignment must be a power of two in the range [8, 2048], got {bytes}"));
                }
                self.layout.align(bytes as u32);
                cursor.expect_end()
            }
            _ => D::statement(self, name, cursor),
        }
    }

    pub fn label_named(&self, name: Symbol) -> Fallible<Label> {
        let index = self.outline.labels.get(&name).ok_or_else(|| format!("undefined label {name}"))?;
        Ok(self.starts[*index])
    }

    /// The place of `distance(PC)`.
    pub fn label_at(&self, distance: i64) -> Fallible<Label> {
        let index = self.index.checked_add_signed(distance as isize);
        index.and_then(|index| self.starts.get(index).copied()).ok_or_else(|| "branch out of range".into())
    }

    /// Writes `size` bytes that hold `value`, added to the address of `symbol` if there is one.
    pub fn raw(&mut self, size: usize, symbol: Option<Symbol>, value: i64) {
        self.effects.registers = RegisterSet::ALL;
        let kind = if size == 8 { RelocKind::Absolute64 } else { RelocKind::Absolute32 };
        match symbol {
            Some(target) => self.layout.address(kind, target, value),
            None => self.layout.bytes(&value.to_le_bytes()[..size]),
        }
    }
}
