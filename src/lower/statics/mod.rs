//! What a package holds besides the code of its functions. Everything mergeable is named by its content.

mod assertions;
mod descriptor;
mod global;
mod helpers;
mod layout;
mod map_type;
mod methods;

use gantry_base::{Digest, Map, Set, Symbol};
use gantry_contract::symbol::{self, Shared};
use gantry_contract::{Machine, Release};
use gantry_lir::{Function, Module};
use gantry_object::{Atom, AtomKind, Linkage, Reloc, RelocKind};
use gantry_plan::MetaBuilder;
use gantry_ssa::FuncRef;
use gantry_types::Type;
pub use layout::{limit_frame, pointer_mask, slot_of};
pub use map_type::group_of;

use crate::abi::WORD;
use crate::emit::Operand;

pub struct Statics {
    pub meta: Option<MetaBuilder>,
    /// The answer of [`gantry_lir::Backend::overlays_slots`].
    pub overlays_slots: bool,
    /// The answer of [`gantry_lir::Backend::shows_slots`].
    pub shows_slots: bool,
    /// The backend takes its time, and vectorises loops.
    pub optimizes: bool,
    /// Only a test at run time tells whether the processor can count bits.
    pub may_lack_popcount: bool,
    pub is_standard: bool,
    pub is_movable: bool,
    pub checks_stores_to_c: bool,
    pub package: Symbol,
    pub machine: &'static Machine,
    release: Release,
    atoms: Vec<Atom>,
    helpers: Vec<Function>,
    /// The names of the atoms and helpers that are emitted, or soon will be.
    claimed: Set<Symbol>,
    descriptors: Map<Type, Symbol>,
    /// Descriptors that are referred to and not yet written.
    unwritten: Vec<(Type, Symbol)>,
    layouts: Map<Type, Symbol>,
    itabs: Map<(Type, Type), Symbol>,
    referenced: Set<FuncRef>,
    needed: Vec<FuncRef>,
}

/// What a descriptor is of, or with an interface an itab.
#[derive(Clone, Copy)]
pub struct Described {
    pub ty: Type,
    pub interface: Option<Type>,
}

/// The bytes of an atom, and the addresses among them.
#[derive(Default)]
pub struct Data {
    bytes: Vec<u8>,
    relocs: Vec<Reloc>,
}

impl Data {
    pub fn from_bytes(bytes: impl Into<Vec<u8>>) -> Data {
        Data { bytes: bytes.into(), relocs: Vec::new() }
    }

    fn len(&self) -> u64 {
        self.bytes.len() as u64
    }

    /// Says which field of a layout comes next.
    #[track_caller]
    fn at(&mut self, offset: u64) -> &mut Data {
        assert!(self.len() <= offset, "a field is written out of order");
        self.bytes.resize(offset as usize, 0);
        self
    }

    fn push(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
    }

    fn push_word(&mut self, word: u64) {
        self.push(&word.to_le_bytes());
    }

    fn relocate(&mut self, offset: u64, kind: RelocKind, target: Symbol, addend: i64) {
        self.relocs.push(Reloc { offset: offset as u32, kind, target, addend });
    }

    fn push_pointer(&mut self, target: impl Into<Option<Symbol>>) {
        if let Some(target) = target.into() {
            self.relocate(self.len(), RelocKind::Absolute64, target, 0);
        }
        self.push_word(0);
    }

    /// A name, type or text offset.
    fn push_offset(&mut self, target: impl Into<Option<Symbol>>) {
        if let Some(target) = target.into() {
            self.relocate(self.len(), RelocKind::Absolute32, target, 0);
        }
        self.push(&[0; 4]);
    }

    fn put_bytes(&mut self, offset: u64, bytes: &[u8]) {
        let range = offset as usize..offset as usize + bytes.len();
        self.bytes.resize(self.bytes.len().max(range.end), 0);
        self.bytes[range].copy_from_slice(bytes);
    }

    /// Writes an operand that the linker knows.
    pub fn put(&mut self, offset: u64, operand: Operand) {
        match operand {
            Operand::Const(_, 0) => {}
            Operand::Const(scalar, bits) => self.put_bytes(offset, &bits.to_le_bytes()[..scalar.bytes() as usize]),
            Operand::Symbol(target, addend) => self.put_address(offset, target, addend.into()),
            _ => panic!("{operand:?} is not static"),
        }
    }

    fn put_address(&mut self, offset: u64, target: Symbol, addend: i64) {
        self.put_bytes(offset, &[0; WORD as usize]);
        self.relocate(offset, RelocKind::Absolute64, target, addend);
    }

    fn digest(&self, size: u64) -> Digest {
        let relocs: Vec<_> = self.relocs.iter().map(|at| (at.offset, at.target.as_str(), at.addend)).collect();
        Digest::of(&(size, &self.bytes, relocs))
    }
}

impl Statics {
    pub fn new(package: Symbol, machine: &'static Machine, release: Release) -> Statics {
        Statics {
            meta: None,
            overlays_slots: false,
            shows_slots: false,
            optimizes: false,
            may_lack_popcount: false,
            is_standard: false,
            is_movable: false,
            checks_stores_to_c: false,
            package,
            machine,
            release,
            atoms: Vec::new(),
            helpers: Vec::new(),
            claimed: Set::default(),
            descriptors: Map::default(),
            unwritten: Vec::new(),
            layouts: Map::default(),
            itabs: Map::default(),
            referenced: Set::default(),
            needed: Vec::new(),
        }
    }

    /// Has the same settings, and nothing else.
    pub fn fork(&self) -> Statics {
        let Statics { overlays_slots, shows_slots, optimizes, may_lack_popcount, is_standard, is_movable, .. } = *self;
        Statics {
            overlays_slots,
            shows_slots,
            optimizes,
            may_lack_popcount,
            is_standard,
            is_movable,
            checks_stores_to_c: self.checks_stores_to_c,
            ..Statics::new(self.package, self.machine, self.release)
        }
    }

    /// Takes over what the functions of a fork refer to. It has written no descriptor.
    pub fn join(&mut self, fork: Statics) {
        self.atoms.extend(fork.atoms.into_iter().filter(|atom| self.claimed.insert(atom.name)));
        self.helpers.extend(fork.helpers.into_iter().filter(|helper| self.claimed.insert(helper.name)));
        self.itabs.extend(fork.itabs);
        fork.unwritten.into_iter().for_each(|(ty, _)| _ = self.descriptor(ty));
        fork.needed.into_iter().for_each(|func| _ = self.function(func));
    }

    pub fn take_needed(&mut self) -> Vec<FuncRef> {
        self.write_descriptors();
        std::mem::take(&mut self.needed)
    }

    pub fn described(&self) -> Vec<(Symbol, Described)> {
        let mergeable = self.descriptors.iter().filter(|&(&ty, _)| ty.home().is_none());
        let descriptors = mergeable.map(|(&ty, &symbol)| (symbol, Described { ty, interface: None }));
        let itabs = self.itabs.iter().map(|(&(ty, to), &symbol)| (symbol, Described { ty, interface: Some(to) }));
        descriptors.chain(itabs).collect()
    }

    pub fn into_module(mut self, mut functions: Vec<Function>) -> (Module, Option<MetaBuilder>) {
        self.write_descriptors();
        functions.append(&mut self.helpers);
        (Module { name: self.package, functions, data: self.atoms }, self.meta)
    }

    fn define(&mut self, name: Symbol, linkage: Linkage, kind: AtomKind, size: u64, align: u64, data: Data) {
        let Data { bytes, relocs } = data;
        self.atoms.push(Atom { name, linkage, align: align as u32, size, bytes, relocs, kind });
    }

    /// Defines a mergeable constant, unless this package already has it.
    fn shared(&mut self, name: Symbol, align: u64, write: impl FnOnce(&mut Statics) -> Data) -> Symbol {
        if self.claimed.insert(name) {
            let data = write(self);
            self.define(name, Linkage::Mergeable, AtomKind::Constant, data.len(), align, data);
        }
        name
    }

    /// The symbol of a function that code or data refers to.
    pub fn function(&mut self, func: FuncRef) -> Symbol {
        if func.is_shared() && self.referenced.insert(func) {
            self.needed.push(func);
        }
        func.symbol()
    }

    /// A closure that captures nothing.
    pub fn func_value(&mut self, code: Symbol) -> Symbol {
        self.shared(symbol::func_value(&code), WORD, |_| {
            let mut data = Data::default();
            data.push_pointer(code);
            data
        })
    }

    /// The pointer and the length of a constant string.
    pub fn string(&mut self, text: &[u8]) -> [Operand; 2] {
        let pointer = match text.is_empty() {
            true => Operand::NIL,
            false => {
                Operand::address(self.shared(Shared::String.named_by_content(text), 1, |_| Data::from_bytes(text)))
            }
        };
        [pointer, Operand::word(text.len() as u64)]
    }

    /// Memory that is never written: the data, then zeros up to `size`.
    pub fn constant(&mut self, data: Data, size: u64) -> Operand {
        let name = match data.bytes.is_empty() {
            true => Shared::Zeros.named(size),
            false => Shared::Constant.named(data.digest(size)),
        };
        if self.claimed.insert(name) {
            self.define(name, Linkage::Mergeable, AtomKind::Constant, size, WORD, data);
        }
        Operand::address(name)
    }
}
