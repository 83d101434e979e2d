//! Machine code and data, ready to link: what lowering, Cranelift and the assembler hand to a linker.

mod signature;

pub mod anchor;
pub mod arm64;
pub mod elf;
pub mod foreign;
pub mod frame_layout;
pub mod frame_map;
mod pack;
mod packed;
pub mod pcdata;
pub mod variables;
pub mod x86;

use gantry_base::{Frame, Site, Symbol};
pub use gantry_contract::RelocKind;
pub use pack::{pack, pack_with};
pub use packed::{AtomRecord, Class, NameKey, Packed, RelocRecord};
use serde::{Deserialize, Serialize};
pub use signature::{AsmClass, AsmScalar, AsmSignature, AsmValue};

/// One function or datum: the unit that a linker keeps, merges or drops.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Atom {
    pub name: Symbol,
    pub linkage: Linkage,
    pub align: u32,
    pub size: u64,
    /// The first bytes; the rest, up to `size`, are zero.
    pub bytes: Vec<u8>,
    pub relocs: Vec<Reloc>,
    pub kind: AtomKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Linkage {
    /// Defined by one package.
    Unique,
    /// Any package may hold an equivalent copy, and the link keeps one.
    Mergeable,
    /// A variable declared without a value, which a `Unique` definition replaces: one in assembly, or the
    /// target of a `//go:linkname`.
    Tentative,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum AtomKind {
    Code(Box<CodeInfo>),
    /// Never written, and points only to other atoms.
    Constant,
    /// A constant that is the descriptor of an unnamed composite type, which `reflect` finds by this string.
    TypeLink(Symbol),
    /// A constant that the runtime enters in its table of itabs at start-up.
    Itab,
    /// Writable. The collector scans the words that the mask names.
    Variable(PointerMask),
    /// A function whose code is generated only if a link reaches it. The bytes are in the backend's own form, the
    /// relocations only list what the code may refer to, and the offsets of the rows count instructions.
    Outline(Box<CodeInfo>),
}

/// One bit for each word, lowest first, set where the word holds a pointer. Empty when none does.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct PointerMask(pub Vec<u8>);

impl PointerMask {
    /// The first word that holds a pointer.
    pub fn first(&self) -> Option<u32> {
        (0..).step_by(8).zip(&self.0).find(|(_, byte)| **byte != 0).map(|(word, byte)| word + byte.trailing_zeros())
    }
}

/// What the runtime's pc table needs to know of a function.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct CodeInfo {
    pub frames: Vec<Frame>,
    /// By rising offset; each row holds up to the next.
    pub lines: Vec<LineRow>,
    pub assembly: bool,
    /// Tracebacks end here.
    pub top_frame: bool,
    pub scopes: Vec<variables::Scope>,
    /// As [`variables::encode`] gives them.
    pub variables: Vec<u8>,
    /// What the collector must scan at each call, as the runtime reads it. Empty if it must scan the whole frame.
    pub frame_map: Vec<u8>,
    /// As [`frame_layout::FrameLayout::encode`] gives it.
    pub frame_layout: Vec<u8>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct LineRow {
    pub offset: u32,
    pub site: Site,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Reloc {
    pub offset: u32,
    pub kind: RelocKind,
    pub target: Symbol,
    pub addend: i64,
}
