//! Code generation as part of a link, which may first drop from each module what the program does not need.

use std::hash::Hash;

use gantry_base::{Digest, Hasher, Symbol};

use crate::{Fault, Priority};

/// In the DWARF of such code, this starts the name of a function that is a wrapper. No other name starts with it.
pub const WRAPPER_MARK: &str = "^";
/// The pc table has no columns, so in that DWARF the column tells calls from other instructions.
pub const CALL_COLUMN: u32 = 1;

pub trait LinkTime: Sync {
    /// What the linker takes in place of a module's bitcode. `label` becomes the file symbol of its object.
    fn prepare(&self, bitcode: &[u8], label: &str, part: &Part, settings: &Settings) -> Result<Vec<u8>, Fault>;

    /// Stands for all that decides the result of [`LinkTime::prepare`] beside the bitcode and the part.
    fn identity(&self, settings: &Settings) -> Digest;

    /// Which of these functions in another compiler's modules call nothing and may run on any stack, and one module
    /// of those. Each pair has the name there, and the name by which our code calls it.
    fn extract_leaves(&self, modules: &[&[u8]], candidates: &[(&str, &str)]) -> Result<(Vec<bool>, Vec<u8>), Fault>;

    /// A module's bitcode with its calls of those leaves replaced by their bodies.
    fn inline_leaves(&self, bitcode: &[u8], leaves: &[u8]) -> Result<Vec<u8>, Fault>;

    /// What makes lld optimise and generate code as this backend needs.
    fn linker_arguments(&self, settings: &Settings, is_profiled: bool) -> Vec<String>;

    /// What its code may call though no instruction names it.
    fn implicit_callees(&self) -> Vec<&'static str>;

    /// The linked text at `start` with the stack checks that its code generator could not write, if there are any.
    fn complete_text(
        &self,
        text: &[u8],
        start: u64,
        functions: &[std::ops::Range<u64>],
        more_stack: u64,
    ) -> Result<Option<Vec<u8>>, Fault>;

    /// The section of its objects that [`LinkTime::frame_maps`] reads.
    fn frames_section(&self) -> &'static str;

    /// The functions of an object or an executable.
    fn frame_maps<'a>(&self, file: &'a [u8]) -> Result<Vec<MappedFunction<'a>>, Fault>;
}

pub struct MappedFunction<'a> {
    pub name: &'a [u8],
    pub is_local: bool,
    pub size: u64,
    pub frame_map: Option<Vec<u8>>,
}

/// The choices that a link applies to every module.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Settings {
    pub level: Level,
    pub lto: Lto,
    /// Whether the code may use all instructions that this machine has.
    pub native: bool,
}

/// `-O`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Level {
    #[default]
    O2,
    O3,
    /// `s`
    Small,
    /// `z`
    Smallest,
}

/// `-lto`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Lto {
    #[default]
    Thin,
    Full,
    Off,
}

impl Level {
    pub fn is_for_size(self) -> bool {
        matches!(self, Level::Small | Level::Smallest)
    }
}

/// All that one package needs to know of the plan.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Part {
    /// The package's other definitions are dropped.
    pub live: Vec<Symbol>,
    /// The live mergeable definitions that another package relies on, having no copy of its own.
    pub lent: Vec<Symbol>,
    /// Those of one table are together, by rising offset.
    pub rewrites: Vec<Rewrite>,
    pub advice: Advice,
    /// The program may recover from a fault, and then sees exactly the stores that came before it.
    pub keeps_store_order: bool,
    pub piece: Piece,
}

/// A module that every program has is divided, so that most of its code is generated only once.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Piece {
    #[default]
    Whole,
    /// An object with the module's own functions of one priority, live or not. The rest of the part does not count.
    Common(Priority),
    /// All else, with the bodies that other modules may inline.
    Rest,
}

/// A new value for an address in a table. Every copy of a table is rewritten alike.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rewrite {
    pub symbol: Symbol,
    pub offset: u32,
    /// `None` for zero.
    pub target: Option<Symbol>,
}

/// What makes a module faster and cannot change what it does.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Advice {
    pub guesses: Vec<Guess>,
    /// To be placed together.
    pub hot: Vec<Symbol>,
    /// To be inlined although they are large.
    pub inlined: Vec<Symbol>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Guess {
    /// As in [`Op::CallIndirect`](crate::Op::CallIndirect).
    pub dispatch: Symbol,
    /// The likeliest first.
    pub targets: Vec<Symbol>,
    /// Any other target is most unlikely.
    pub is_complete: bool,
}

impl Part {
    pub fn digest(&self) -> Digest {
        let mut hasher = Hasher::default();
        let texts = |symbols: &[Symbol]| symbols.iter().map(|symbol| symbol.as_str()).collect::<Vec<_>>();
        let Advice { guesses, hot, inlined } = &self.advice;
        ([&self.live, &self.lent, hot, inlined].map(|symbols| texts(symbols)), guesses.len()).hash(&mut hasher);
        (self.keeps_store_order, self.piece).hash(&mut hasher);
        for Guess { dispatch, targets, is_complete } in guesses {
            (dispatch.as_str(), texts(targets), is_complete).hash(&mut hasher);
        }
        for Rewrite { symbol, offset, target } in &self.rewrites {
            (symbol.as_str(), offset, target.map(Symbol::as_str)).hash(&mut hasher);
        }
        hasher.digest()
    }
}
