//! x86-64.

use crate::Machine;

pub const MACHINE: Machine = Machine { name: "amd64", level_variable: "GOAMD64", levels: &["v1", "v2", "v3", "v4"] };
