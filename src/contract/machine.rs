//! What gantry must know of a processor, beyond its instructions. Each has a file that fills this in.

#[derive(Debug)]
pub struct Machine {
    /// As `GOARCH` has it.
    pub name: &'static str,
    /// The variable that names the level of the instruction set.
    pub level_variable: &'static str,
    /// The first is the default, and each includes those before it.
    pub levels: &'static [&'static str],
}

/// A general register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Register {
    /// Its number in instructions.
    pub encoding: u8,
    /// Its number in DWARF and in LLVM's stack maps.
    pub dwarf: u8,
}
