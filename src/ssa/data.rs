//! Package-level variables, and the contents that they have before any initialiser runs.

use std::sync::Arc;

use gantry_base::Symbol;
use gantry_types::{Type, Var};

use crate::FuncRef;

/// A package-level variable, or static data that one points to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Global {
    pub symbol: Symbol,
    pub ty: Type,
    /// The shared function whose table it is. Code that names the table depends on that declaration.
    pub instance: Option<FuncRef>,
}

#[derive(Clone, Debug)]
pub struct GlobalDef {
    pub global: Global,
    pub kind: GlobalKind,
    /// Each piece at its byte offset. The rest is zero.
    pub contents: Vec<(u64, Piece)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GlobalKind {
    Variable,
    /// Declared without a value, so assembly or the target of a `//go:linkname` may define it instead.
    Tentative,
    /// Never written. Any package may emit the same one.
    Constant,
}

#[derive(Clone, Debug)]
pub enum Piece {
    Bytes(Vec<u8>),
    /// Two words.
    String(Arc<[u8]>),
    /// One word: an address, this many bytes into the global.
    Address(Global, u64),
    /// One word: a func value that captures nothing.
    Func(FuncRef),
    /// One word: the first of an interface that holds a `concrete`.
    InterfaceTab {
        concrete: Type,
        interface: Type,
    },
}

impl Global {
    pub fn of(var: Var) -> Global {
        Global { symbol: var.link_symbol(), ty: var.ty(), instance: None }
    }
}
