//! What `-emit` shows of a package.

use gantry_base::Symbol;
pub use gantry_opt::Pass;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Listing {
    pub stage: Stage,
    /// The symbol of the one function to show, or that symbol without its package.
    pub function: Option<Symbol>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// Go SSA, after each run of the pass.
    After(Pass),
    /// Go SSA as it is lowered.
    Ssa,
    Lir,
    /// The backend's own IR.
    Backend,
    /// A relocatable object.
    Object,
}

impl Listing {
    pub(crate) fn shows(self, stage: Stage, symbol: Symbol) -> bool {
        let is_named = |wanted: Symbol| {
            symbol
                .strip_suffix(wanted.as_str())
                .is_some_and(|package| package.is_empty() || package.ends_with(['.', '/']))
        };
        self.stage == stage && self.function.is_none_or(is_named)
    }
}
