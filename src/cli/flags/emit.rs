//! The value of `-emit`.

use gantry_build::Stage;

use super::flag::{Deferred, Word};

#[derive(Clone, Copy, PartialEq)]
pub enum Emit {
    Ssa,
    Lir,
    Clif,
    Llvm,
    Plan,
}

impl Emit {
    pub(super) fn parse(word: Word) -> Deferred<Emit> {
        use Emit::{Clif, Lir, Llvm, Plan, Ssa};
        word.among(&[("ssa", Ssa), ("lir", Lir), ("clif", Clif), ("llvm", Llvm), ("plan", Plan)])
    }

    /// What is printed of each package. A plan is of the whole program.
    pub fn stage(self) -> Option<Stage> {
        match self {
            Emit::Ssa => Some(Stage::Ssa),
            Emit::Lir => Some(Stage::Lir),
            Emit::Clif | Emit::Llvm => Some(Stage::Backend),
            Emit::Plan => None,
        }
    }
}
