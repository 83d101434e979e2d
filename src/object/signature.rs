//! A function's parameters and results without Go's types: enough to place them in any calling convention.

use serde::{Deserialize, Serialize};

/// A method's receiver is its first parameter.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct AsmSignature {
    pub params: Vec<AsmValue>,
    pub results: Vec<AsmValue>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct AsmValue {
    pub size: u64,
    pub align: u32,
    /// The scalars of a flat type, in memory order. `None` for a block.
    pub scalars: Option<Vec<AsmScalar>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct AsmScalar {
    /// From the start of the value.
    pub offset: u32,
    /// 1, 2, 4 or 8.
    pub size: u32,
    pub class: AsmClass,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum AsmClass {
    Integer,
    Pointer,
    Float,
}
