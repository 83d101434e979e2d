//! The variables whose values the link provides. They replace their declarations, so LLVM assumes nothing of them.

use gantry_base::Symbol;
use gantry_link::Error;
use gantry_link::tables::{LAST_MODULE_DATA, MODULE_DATA, RUNTIME_INIT_TASKS, module_data};
use gantry_object::{Atom, AtomKind, Linkage, PointerMask, Reloc, RelocKind};
use gantry_plan::{Kind, Meta, MetaBuilder, Plan};

pub const FILLED_LATER: [&str; 3] = [MODULE_DATA, LAST_MODULE_DATA, RUNTIME_INIT_TASKS];
const SIZES: [usize; 3] = [module_data::SIZE, 8, 24];

const NO_MEMORY_PROFILE: &str = "runtime.disableMemoryProfiling";

fn atom(name: Symbol, kind: AtomKind, bytes: Vec<u8>, relocs: Vec<Reloc>) -> Atom {
    Atom { name, linkage: Linkage::Unique, align: 8, size: bytes.len() as u64, bytes, relocs, kind }
}

pub fn atoms(packages: &[Meta], strings: &[(Symbol, Vec<u8>)]) -> Result<Vec<Atom>, Error> {
    // Their bytes are not zero, so that they get room in the file.
    let placeholder =
        |(name, size)| atom(Symbol::new(name), AtomKind::Variable(PointerMask::default()), vec![1; size], Vec::new());
    let mut atoms: Vec<Atom> = FILLED_LATER.into_iter().zip(SIZES).map(placeholder).collect();
    atoms.push(placeholder((NO_MEMORY_PROFILE, 1)));
    let string_mask = || PointerMask(vec![1]);
    let mut not_strings = Vec::new();
    // Of two values for one variable, the later one holds.
    for (name, value) in strings.iter().rev() {
        let declared = packages.iter().find_map(|meta| meta.definitions.iter().find(|it| *name == meta.text(it.name)));
        let Some(declared) = declared.filter(|_| atoms.iter().all(|atom| atom.name != *name)) else { continue };
        if declared.kind != (Kind::Variable { size: 16, pointers: string_mask() }) {
            not_strings.insert(0, *name);
            continue;
        }
        let target = Symbol::from(format!("{name}.str"));
        let header = [0, value.len() as u64].map(u64::to_le_bytes).concat();
        let pointer = Reloc { offset: 0, kind: RelocKind::Absolute64, target, addend: 0 };
        atoms.push(atom(*name, AtomKind::Variable(string_mask()), header, vec![pointer]));
        atoms.push(atom(target, AtomKind::Constant, value.clone(), Vec::new()));
    }
    if !not_strings.is_empty() {
        return Err(Error::NotStrings(not_strings));
    }
    Ok(atoms)
}

/// As with gc, a program that cannot read the memory profile does not gather one.
pub fn settle_memory_profiling(atoms: &mut [Atom], plan: &Plan) {
    if let Some(flag) = atoms.iter_mut().find(|atom| atom.name == NO_MEMORY_PROFILE) {
        flag.bytes[0] = u8::from(!plan.is_live("runtime.memProfileInternal"));
    }
}

pub fn meta(atoms: &[Atom]) -> Meta<'static> {
    let mut meta = MetaBuilder::default();
    atoms.iter().for_each(|atom| meta.define_atom(atom));
    meta.finish()
}
