//! What gantry must know of a processor, beyond its instructions. Each has a file that fills this in.

use serde::{Deserialize, Serialize};

use crate::RelocKind;

/// The bytes of a pointer, on every target.
pub const WORD: u64 = 8;

#[derive(Debug)]
pub struct Machine {
    /// As `GOARCH` has it.
    pub name: &'static str,
    pub levels: Levels,
    /// As Cranelift names the target.
    pub triple: &'static str,
    /// Where an executable starts.
    pub entry: &'static str,
    /// A byte that no program may run, whatever follows it.
    pub trap: u8,
    /// The largest page that a kernel may use.
    pub page_bytes: u64,
    pub object_architecture: object::Architecture,
    /// `e_machine`.
    pub elf_machine: u16,
    pub elf_relocation: fn(RelocKind) -> Option<u32>,
    pub stack_pointer: Register,
    pub frame_pointer: Register,
    /// Apart from those two. Frame maps and the runtime's `calleeSaved` have this order.
    pub callee_saved: &'static [Register],
    /// A callee preserves the low word of so many float registers.
    pub callee_saved_floats: u64,
    pub arguments: Bank,
    pub results: Bank,
    /// The DWARF number of the first float register.
    pub first_float: u8,
    pub thread: ThreadSlots,
    pub stack_check: StackCheck,
    /// Whether gc computes `x*y + z` with one rounding.
    pub fuses_multiply_add: bool,
    /// Whether a float that no integer of the type can hold converts to the nearest one, and NaN to 0.
    pub saturates_floats: bool,
    /// Whether other processors see one's stores in the order of its program.
    pub orders_stores: bool,
    /// Whether the runtime can call C and be moved, and so has cgo, the race detector and the build modes.
    pub links_c: bool,
}

/// The versions of the instruction set.
#[derive(Debug)]
pub struct Levels {
    /// The variable that names one.
    pub variable: &'static str,
    /// The first is the default.
    pub names: &'static [&'static str],
    /// Whether the level of the first index has all of that of the second.
    pub includes: fn(u8, u8) -> bool,
    /// What may follow the name, each after a comma, and the first level that implies it.
    pub options: &'static [(&'static str, Option<u8>)],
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

#[derive(Debug)]
pub struct ThreadSlots {
    /// From the thread pointer.
    pub goroutine: i32,
    pub stack_limit: StackLimit,
}

/// Where stack checks and polls find the limit.
#[derive(Clone, Copy, Debug)]
pub enum StackLimit {
    /// At this offset from the thread pointer.
    InThread(i32),
    /// At this offset in the current goroutine, which a register holds.
    InGoroutine(u32),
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

impl Machine {
    /// The size of the runtime's `deferFrame`, which lies in the frame of a function that defers.
    pub fn defer_frame_bytes(&self) -> u64 {
        WORD * (self.callee_saved.len() as u64 + self.callee_saved_floats + 3)
    }

    pub fn relocation_type(&self, kind: RelocKind) -> u32 {
        (self.elf_relocation)(kind).expect("code for a processor has only its relocations")
    }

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
