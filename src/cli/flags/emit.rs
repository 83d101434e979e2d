//! The value of `-emit`.

use gantry_base::Symbol;
use gantry_build::{Listing, Pass, Stage};

use super::flag::{Deferred, Word};

#[derive(Clone, Copy, PartialEq)]
pub enum Emit {
    /// A stage of the backend that the other flags choose.
    Stage(Stage),
    Clif,
    Llvm,
    Plan,
}

/// What `-emit` asks for, and of which function if only of one.
#[derive(Clone, Copy)]
pub struct Emission {
    pub what: Emit,
    function: Option<Symbol>,
}

impl Emission {
    pub(super) fn parse(word: Word) -> Deferred<Emission> {
        let (text, function) = word.text.split_once(':').map_or((word.text, None), |(text, name)| (text, Some(name)));
        let passes = Pass::ALL.map(|(name, pass)| (name, Emit::Stage(Stage::After(pass))));
        let of_functions = [
            ("ssa", Emit::Stage(Stage::Ssa)),
            ("lir", Emit::Stage(Stage::Lir)),
            ("clif", Emit::Clif),
            ("llvm", Emit::Llvm),
        ];
        let of_wholes = [("obj", Emit::Stage(Stage::Object)), ("plan", Emit::Plan)];
        if function.is_some() && of_wholes.iter().any(|&(name, _)| name == text) {
            return Deferred::Invalid(format!("-emit={text} takes no function"));
        }
        let function = function.map(Symbol::new);
        let all = [&passes[..], &of_functions, &of_wholes].concat();
        let choices: Vec<_> = all.into_iter().map(|(name, what)| (name, Emission { what, function })).collect();
        Word { text, ..word }.among(&choices)
    }

    /// What is shown of each package. A plan is of the whole program.
    pub fn listing(self) -> Option<Listing> {
        let stage = match self.what {
            Emit::Stage(stage) => stage,
            Emit::Clif | Emit::Llvm => Stage::Backend,
            Emit::Plan => return None,
        };
        Some(Listing { stage, function: self.function })
    }
}
