//! What gantry must know of a processor, beyond its instructions. Each has a file that fills this in.

use serde::{Deserialize, Serialize};

/// The bytes of a pointer, on every target.
pub const WORD: u64 = 8;

#[derive(Debug)]
pub struct Machine {
    /// As `GOARCH` has it.
    pub name: &'static str,
    /// The variable that names the level of the instruction set.
    pub level_variable: &'static str,
    /// The first is the default, and each includes those before it.
    pub levels: &'static [&'static str],
    /// As Cranelift and LLVM name the target.
    pub triple: &'static str,
    /// Where an executable starts.
    pub entry: &'static str,
    /// Every instruction starts at a multiple of this.
    pub instruction_quantum: u8,
    pub object_architecture: object::Architecture,
    /// `e_machine`.
    pub elf_machine: u16,
    pub elf_relocation: fn(RelocKind) -> u32,
    pub stack_pointer: Register,
    pub frame_pointer: Register,
    /// Apart from those two. Frame maps and the runtime's `calleeSaved` have this order.
    pub callee_saved: &'static [Register],
    pub arguments: Bank,
    pub results: Bank,
    /// The DWARF number of the first float register.
    pub first_float: u8,
    pub thread: ThreadSlots,
    pub stack_check: StackCheck,
}

/// A general register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Register {
    /// Its number in instructions.
    pub encoding: u8,
    /// Its number in DWARF and in LLVM's stack maps.
    pub dwarf: u8,
}

/// The registers in which scalars pass one way. Floats take the float registers from the first on.
#[derive(Debug)]
pub struct Bank {
    pub integers: &'static [Register],
    pub floats: usize,
}

/// Offsets from the thread pointer.
#[derive(Debug)]
pub struct ThreadSlots {
    pub goroutine: i32,
    pub stack_limit: i32,
}

/// What the room below the stack limit allows.
#[derive(Debug)]
pub struct StackCheck {
    /// The runtime's `stackGuard`.
    pub room: u32,
    /// A function with a smaller frame compares the stack pointer itself with the limit.
    pub small_frame: u32,
    /// A leaf with a frame up to this size has no check.
    pub unchecked_frame: u32,
}

/// What one register holds. A condition is an `I8` that holds 0 or 1. Only a `Ptr` keeps an object alive.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Scalar {
    I8,
    I16,
    I32,
    I64,
    Ptr,
    F32,
    F64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum RelocKind {
    /// `target + addend` in 8 bytes.
    Absolute64,
    /// `target + addend` in 4 bytes. A descriptor's name, type and text offsets are these, from a base of 0.
    Absolute32,
    /// `target + addend - place` in 4 bytes.
    Relative32,
}

impl Machine {
    pub fn stack_argument_bytes(&self, arguments: impl IntoIterator<Item = Scalar>) -> u32 {
        WORD as u32 * self.arguments.excess(arguments) as u32
    }
}

impl Bank {
    /// How many of these scalars find no register. As arguments, each then takes a word of stack.
    pub fn excess(&self, scalars: impl IntoIterator<Item = Scalar>) -> usize {
        let (mut integers, mut floats) = (0usize, 0usize);
        for scalar in scalars {
            *(if scalar.is_float() { &mut floats } else { &mut integers }) += 1;
        }
        integers.saturating_sub(self.integers.len()) + floats.saturating_sub(self.floats)
    }
}

impl Scalar {
    pub fn bytes(self) -> u32 {
        match self {
            Scalar::I8 => 1,
            Scalar::I16 => 2,
            Scalar::I32 | Scalar::F32 => 4,
            Scalar::I64 | Scalar::Ptr | Scalar::F64 => 8,
        }
    }

    pub fn is_float(self) -> bool {
        matches!(self, Scalar::F32 | Scalar::F64)
    }

    /// Whether a callee that expects `other` can be given this. A pointer passes for a word, and the reverse.
    pub fn passes_for(self, other: Scalar) -> bool {
        self.bytes() == other.bytes() && self.is_float() == other.is_float()
    }
}

impl RelocKind {
    pub fn bytes(self) -> usize {
        if self == RelocKind::Absolute64 { 8 } else { 4 }
    }

    /// Stores the address `target` at the start of `field`, whose own address is `place`.
    pub fn apply(self, field: &mut [u8], target: u64, place: u64) {
        let value = if self == RelocKind::Relative32 { target.wrapping_sub(place) } else { target };
        field[..self.bytes()].copy_from_slice(&value.to_le_bytes()[..self.bytes()]);
    }
}
