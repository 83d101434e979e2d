//! Sorts the statements of a package's files into functions and data, and applies alt patches.

use gantry_base::{Diagnostic, Position, Set, Symbol};
use gantry_object::Linkage;

use crate::Fallible;
use crate::cursor::Cursor;
use crate::name::{Abi, Name, Scope};
use crate::preprocess::{Expanded, Statement};
use crate::processor::Processor;
use crate::token::Token;

/// The flags of `textflag.h`.
#[derive(Clone, Copy, Default)]
pub struct Flags(i64);

impl Flags {
    const DUPOK: i64 = 2;
    pub const NOSPLIT: i64 = 4;
    pub const RODATA: i64 = 8;
    pub const NOPTR: i64 = 16;
    pub const WRAPPER: i64 = 32;
    pub const NEEDCTXT: i64 = 64;
    pub const NOFRAME: i64 = 512;
    pub const TOPFRAME: i64 = 2048;

    pub fn has(self, flag: i64) -> bool {
        self.0 & flag != 0
    }

    pub fn linkage(self) -> Linkage {
        if self.has(Flags::DUPOK) { Linkage::Mergeable } else { Linkage::Unique }
    }
}

/// A `TEXT`, `GLOBL` or `DATA` statement, read as far as the end of its symbol.
#[derive(Clone, Copy)]
pub struct Directive<'a> {
    pub name: Name,
    pub offset: i64,
    pub rest: Cursor<'a>,
    pub scope: Scope<'a>,
    pub position: Position,
    patch: bool,
    /// The instruction before it is a branch. gc then takes an unknown name for a label, whose value is 0.
    follows_branch: bool,
}

impl Directive<'_> {
    /// Reads the `, flags, $size` of a `GLOBL`, or the `, flags, $size-arguments` of a `TEXT`.
    pub fn flags_and_size(&self, text: bool) -> Fallible<(Flags, i64)> {
        let mut cursor = self.rest;
        let mut flags = Flags::default();
        cursor.expect(',')?;
        if self.follows_branch && matches!(cursor.rest, [Token::Name(_), Token::Mark(','), ..]) {
            cursor.advance(2);
        } else if !cursor.at('$') {
            flags = Flags(cursor.expression()?);
            cursor.expect(',')?;
        }
        cursor.expect('$')?;
        let size = if text { cursor.operand()? } else { cursor.expression()? };
        if text && cursor.eat('-') {
            cursor.expression()?;
        }
        cursor.expect_end()?;
        if i32::try_from(size).is_err() || size < 0 && !text {
            return Err(format!("size {size} of {} is out of range", self.name.go));
        }
        Ok((flags, size))
    }
}

pub struct Text<'a> {
    pub header: Directive<'a>,
    pub body: Vec<Statement<'a>>,
}

impl Text<'_> {
    pub fn abi(&self) -> Abi {
        self.header.name.abi.unwrap_or(Abi::Stack)
    }

    /// The link name of the code as written.
    pub fn entry(&self) -> Symbol {
        let name = self.header.name;
        if name.is_local() { name.link } else { self.abi().entry(name.link) }
    }
}

#[derive(Default)]
pub struct Declarations<'a> {
    pub texts: Vec<Text<'a>>,
    pub globals: Vec<Directive<'a>>,
    pub data: Vec<Directive<'a>>,
}

impl<'a> Declarations<'a> {
    pub fn add_file(
        &mut self,
        file: &'a Expanded,
        scope: Scope<'a>,
        patch: bool,
        processor: &dyn Processor,
    ) -> Result<(), Diagnostic> {
        let first_text = self.texts.len();
        let mut follows_branch = false;
        for Statement { mut tokens, position } in file.statements() {
            let fail = |message| Diagnostic::new(position, message);
            while !tokens.is_empty() {
                // A label becomes a statement of its own.
                let (statement, rest) = tokens.split_at(if label(tokens).is_some() { 2 } else { tokens.len() });
                tokens = rest;
                match statement {
                    [Token::Name(word), rest @ ..] if matches!(word.as_str(), "TEXT" | "GLOBL" | "DATA") => {
                        let mut rest = Cursor { rest };
                        let (name, offset) = Name::parse_global(&mut rest, scope).map_err(fail)?;
                        let header = Directive { name, offset, rest, scope, position, patch, follows_branch };
                        match word.as_str() {
                            "TEXT" => self.texts.push(Text { header, body: Vec::new() }),
                            "GLOBL" => self.globals.push(header),
                            _ => self.data.push(header),
                        }
                    }
                    _ => {
                        let text = self.texts[first_text..].last_mut();
                        let text = text.ok_or_else(|| fail(format!("{} is outside any TEXT", statement[0])))?;
                        if let ([Token::Name(name), ..], None) = (statement, label(statement)) {
                            follows_branch = processor.is_branch(name);
                        }
                        text.body.push(Statement { tokens: statement, position });
                    }
                }
            }
        }
        Ok(())
    }

    /// Removes what is dropped, and what an alt patch replaces.
    pub fn apply_patches(&mut self, dropped: &Set<Symbol>) {
        let definitions = self.texts.iter().map(|text| &text.header).chain(&self.globals);
        let replaced: Set<Symbol> = definitions.filter(|header| header.patch).map(|header| header.name.link).collect();
        let keep = |header: &Directive| {
            let name = header.name;
            let key = if name.is_local() { format!("{}<>", name.go).into() } else { name.link };
            header.patch || !dropped.contains(&key) && !replaced.contains(&name.link)
        };
        self.texts.retain(|text| keep(&text.header));
        self.globals.retain(keep);
        self.data.retain(keep);
    }

    pub fn redeclarations(&self) -> Vec<Diagnostic> {
        let mut seen = Set::default();
        (self.texts.iter().map(|text| &text.header).chain(&self.globals))
            .filter(|header| !seen.insert(header.name.link))
            .map(|header| Diagnostic::new(header.position, format!("symbol {} redeclared", header.name.go)))
            .collect()
    }
}

/// The label with which a statement starts.
pub fn label(tokens: &[Token]) -> Option<Symbol> {
    match *tokens {
        [Token::Name(name), Token::Mark(':'), ..] => Some(name),
        _ => None,
    }
}
