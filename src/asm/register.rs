//! Registers, as far as the conventions tell them apart.

/// By its number in instructions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Register {
    Integer(u8),
    /// Or a vector register.
    Float(u8),
}

#[derive(Clone, Copy, Default)]
pub struct RegisterSet(u64);

impl From<Register> for RegisterSet {
    fn from(register: Register) -> Self {
        RegisterSet(match register {
            Register::Integer(number) => 1u32.unbounded_shl(number.into()).into(),
            Register::Float(number) => 1 << (32 + number),
        })
    }
}

impl RegisterSet {
    pub const ALL: RegisterSet = RegisterSet(u64::MAX);

    pub fn insert(&mut self, registers: impl Into<RegisterSet>) {
        self.0 |= registers.into().0;
    }

    pub fn contains(self, register: impl Into<RegisterSet>) -> bool {
        self.0 & register.into().0 != 0
    }
}
