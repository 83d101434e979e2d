//! The variables whose values the linker provides, as an object that overrides their declarations.

use gantry_base::Symbol;
use gantry_object::{Atom, AtomKind, Class, Linkage, PointerMask, Reloc, RelocKind, pack};

use crate::Error;
use crate::resolve::Symbols;

const STRING_SIZE: u64 = 16;
const STRING_MASK: [u8; 1] = [1];

fn atom(name: Symbol, kind: AtomKind, bytes: Vec<u8>, relocs: Vec<Reloc>) -> Atom {
    Atom { name, linkage: Linkage::Unique, align: 8, size: bytes.len() as u64, bytes, relocs, kind }
}

/// `filled_later` are the names and sizes of variables that only need their room in the file.
pub fn object(
    symbols: &mut Symbols,
    filled_later: &[(&str, usize)],
    strings: &[(Symbol, Vec<u8>)],
) -> Result<Vec<u8>, Error> {
    let placeholder =
        |&(name, size)| atom(Symbol::new(name), AtomKind::Variable(PointerMask::default()), vec![1; size], Vec::new());
    let mut atoms: Vec<Atom> = filled_later.iter().map(placeholder).collect();
    let mut not_strings = Vec::new();
    // Of two values for one variable, the later one holds.
    for (name, value) in strings.iter().rev() {
        let Some(id) = symbols.find_unplaced(name)?.filter(|_| atoms.iter().all(|atom| atom.name != *name)) else {
            continue;
        };
        let (unit, declared) = symbols.atom(id);
        if declared.class() != Class::Variable
            || declared.size != STRING_SIZE
            || unit.object.detail(declared) != STRING_MASK
        {
            not_strings.insert(0, *name);
            continue;
        }
        let target = Symbol::from(format!("{name}.str"));
        let header = [0, value.len() as u64].map(u64::to_le_bytes).concat();
        let pointer = Reloc { offset: 0, kind: RelocKind::Absolute64, target, addend: 0 };
        atoms.push(atom(*name, AtomKind::Variable(PointerMask(STRING_MASK.to_vec())), header, vec![pointer]));
        atoms.push(atom(target, AtomKind::Constant, value.clone(), Vec::new()));
    }
    if !not_strings.is_empty() {
        return Err(Error::NotStrings(not_strings));
    }
    Ok(pack(&atoms))
}
