//! What atoms are called, and where they lie, in the ELF objects that another linker reads.

use std::borrow::Cow;

use gantry_contract::Variable;

use crate::{Atom, AtomKind};

/// Variables that hold pointers lie in these two sections, which are all that the collector scans.
pub const POINTER_DATA_SECTION: &str = ".data..pointers";
pub const POINTER_BSS_SECTION: &str = ".bss..pointers";
/// As with gc, every variable of size zero has the address of `runtime.zerobase`: one section follows the other.
pub const EMPTY_SECTION: &str = ".bss..empty";
pub const ZERO_BASE_SECTION: &str = ".bss..zerobase";

/// Every object has both. Otherwise lld sends each call into it through the slow path of the stack check.
pub const SPLIT_STACK_NOTES: [&str; 2] = [".note.GNU-split-stack", ".note.GNU-no-split-stack"];

/// A symbol's name in LLVM and ELF. There `@` starts a version, a NUL ends the name, and `llvm.` is reserved.
pub fn link_name(symbol: &str) -> Cow<'_, str> {
    if let Some(rest) = symbol.strip_prefix("llvm.") {
        format!("llvm%2e{}", link_name(rest)).into()
    } else if symbol.contains(['@', '\0']) {
        symbol.replace('@', "%40").replace('\0', "%00").into()
    } else {
        symbol.into()
    }
}

/// The section of a variable whose place matters to the runtime.
pub fn section_of(atom: &Atom) -> Option<&'static str> {
    let AtomKind::Variable(mask) = &atom.kind else { return None };
    match () {
        _ if atom.size == 0 => Some(EMPTY_SECTION),
        _ if atom.name == Variable::ZeroBase.symbol() => Some(ZERO_BASE_SECTION),
        _ if mask.first().is_none() => None,
        _ if is_zeroed(atom) => Some(POINTER_BSS_SECTION),
        _ => Some(POINTER_DATA_SECTION),
    }
}

/// Distinct atoms have distinct addresses, unless they are empty variables.
pub fn size_of(atom: &Atom) -> u64 {
    if matches!(atom.kind, AtomKind::Variable(_)) { atom.size } else { atom.size.max(1) }
}

/// Whether it is a variable that takes no room in a file.
pub fn is_zeroed(atom: &Atom) -> bool {
    matches!(atom.kind, AtomKind::Variable(_)) && atom.relocs.is_empty() && atom.bytes.iter().all(|&byte| byte == 0)
}
