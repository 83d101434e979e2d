//! The names of symbols, as written and as linked.

use gantry_base::Symbol;

use crate::Fallible;
use crate::cursor::Cursor;
use crate::token::Token;

/// A calling convention.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Abi {
    /// gc's `ABI0`: everything is on the stack.
    Stack,
    /// gc's `ABIInternal`.
    Internal,
    /// That of compiled code.
    Native,
}

impl Abi {
    /// The link name of the entry to `function` that has this convention.
    pub fn entry(self, function: Symbol) -> Symbol {
        match self {
            Abi::Stack => gantry_contract::symbol::stack_entry(&function),
            Abi::Internal => gantry_contract::symbol::internal_entry(&function),
            Abi::Native => function,
        }
    }
}

/// The file in which a name is written.
#[derive(Clone, Copy)]
pub struct Scope<'a> {
    pub package: &'a str,
    pub file_index: usize,
}

#[derive(Clone, Copy)]
pub struct Name {
    /// As Go spells it, such as `math/big.addVV`.
    pub go: Symbol,
    /// The same, but for a `<>` symbol made unique to its file.
    pub link: Symbol,
    pub abi: Option<Abi>,
}

impl Name {
    pub fn is_local(self) -> bool {
        self.go != self.link
    }

    /// Reads `name`, `name<>` or `name<ABI>`.
    pub fn parse(cursor: &mut Cursor, scope: Scope) -> Fallible<Name> {
        let written = cursor.name()?;
        let prefix = if written.starts_with('·') { scope.package } else { "" };
        let go: Symbol = prefix.chars().chain(written.chars().map(ascii_separator)).collect::<String>().into();
        let mut name = Name { go, link: go, abi: None };
        while cursor.eat('<') {
            if let &[Token::Name(abi), ..] = cursor.rest {
                cursor.advance(1);
                name.abi = Some(match abi.as_str() {
                    "ABI0" => Abi::Stack,
                    "ABIInternal" => Abi::Internal,
                    "ABINative" => Abi::Native,
                    _ => return Err(format!("malformed ABI selector \"{abi}\" in reference to \"{go}\"")),
                });
            } else {
                name.link = format!("{go}<{}#{}>", scope.package, scope.file_index).into();
            }
            cursor.expect('>')?;
        }
        Ok(name)
    }

    /// Reads `name+offset(SB)`.
    pub fn parse_global(cursor: &mut Cursor, scope: Scope) -> Fallible<(Name, i64)> {
        let name = Name::parse(cursor, scope)?;
        let offset = if cursor.at('(') { 0 } else { cursor.expression()? };
        cursor.expect('(')?;
        if cursor.name()? != "SB" {
            return Err(format!("symbol \"{}\" must be a symbol(SB)", name.go));
        }
        cursor.expect(')')?;
        Ok((name, offset))
    }
}

/// What `name+offset(SB)`, `(FP)` or `(SP)` means.
pub enum Location {
    Global(Symbol, i64),
    /// This far from the hardware's stack pointer.
    Stack(i64),
}

pub struct Locator<'a> {
    pub scope: Scope<'a>,
    /// The distances from the hardware's stack pointer to the pseudo-registers `FP` and `SP`.
    pub arguments: i64,
    pub locals: i64,
    pub link_name: &'a mut dyn FnMut(Name) -> Symbol,
}

impl Locator<'_> {
    pub fn parse(&mut self, cursor: &mut Cursor) -> Fallible<Location> {
        let name = Name::parse(cursor, self.scope)?;
        let offset = if cursor.at('+') || cursor.at('-') { cursor.expression()? } else { 0 };
        cursor.expect('(')?;
        let base = cursor.name()?;
        cursor.expect(')')?;
        match base.as_str() {
            "SB" => Ok(Location::Global((self.link_name)(name), offset)),
            "FP" => Ok(Location::Stack(offset.wrapping_add(self.arguments))),
            "SP" => Ok(Location::Stack(offset.wrapping_add(self.locals))),
            _ => Err(format!("expected pseudo-register after {}; found {base}", name.go)),
        }
    }
}

fn ascii_separator(c: char) -> char {
    match c {
        '·' => '.',
        '∕' => '/',
        other => other,
    }
}
