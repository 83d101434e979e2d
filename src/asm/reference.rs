//! Decides which link name a reference in assembly means.

use gantry_base::{Map, Set, Symbol};
use gantry_object::{Atom, AtomKind, Linkage};

use crate::Environment;
use crate::declaration::Declarations;
use crate::name::{Abi, Name};

pub struct References<'a> {
    environment: &'a dyn Environment,
    functions: Map<Symbol, Abi>,
    variables: Set<Symbol>,
    /// Entries that are used, in order, and that this package's assembly does not define.
    pub missing: Vec<(Symbol, Abi)>,
    /// The floats and vectors that are written as immediates.
    pub constants: Vec<Atom>,
}

impl<'a> References<'a> {
    pub fn new(declarations: &Declarations, environment: &'a dyn Environment) -> Self {
        References {
            environment,
            functions: declarations.texts.iter().map(|text| (text.header.name.link, text.abi())).collect(),
            variables: declarations.globals.iter().map(|header| header.name.link).collect(),
            missing: Vec::new(),
            constants: Vec::new(),
        }
    }

    /// `from` is the convention of the code that refers, and `called` tells that it branches to the symbol.
    pub fn link_name(&mut self, name: Name, from: Abi, called: bool) -> Symbol {
        if name.is_local() || self.variables.contains(&name.link) {
            return name.link;
        }
        let defined = self.functions.get(&name.link).copied();
        let declared = || self.environment.signature(name.link).is_some();
        let abi = name.abi.unwrap_or_else(|| match defined {
            _ if from == Abi::Native => Abi::Native,
            Some(abi @ (Abi::Native | Abi::Internal)) if !called || !declared() => abi,
            None if !called && !declared() => Abi::Native,
            _ => Abi::Stack,
        });
        if abi != Abi::Native && defined != Some(abi) && !self.missing.contains(&(name.link, abi)) {
            self.missing.push((name.link, abi));
        }
        abi.entry(name.link)
    }

    pub fn float_constant(&mut self, value: f64, size: usize) -> Symbol {
        self.constant('f', float_bits(value, size).into(), size)
    }

    pub fn integer_constant(&mut self, bits: u128, size: usize) -> Symbol {
        self.constant('i', bits, size)
    }

    fn constant(&mut self, kind: char, bits: u128, size: usize) -> Symbol {
        let name = format!("${kind}{}.{bits:0digits$x}", 8 * size, digits = 2 * size).into();
        if self.constants.iter().all(|constant| constant.name != name) {
            self.constants.push(Atom {
                name,
                linkage: Linkage::Mergeable,
                align: size as u32,
                size: size as u64,
                bytes: bits.to_le_bytes()[..size].to_vec(),
                relocs: Vec::new(),
                kind: AtomKind::Constant,
            });
        }
        name
    }
}

pub fn float_bits(value: f64, size: usize) -> u64 {
    if size == 4 { (value as f32).to_bits().into() } else { value.to_bits() }
}
