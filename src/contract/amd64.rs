//! x86-64, with the System V convention. The thread pointer is the base of `%fs`.

use object::elf;

use crate::{Bank, Levels, Machine, Register, RelocKind, StackCheck, StackLimit, ThreadSlots};

const RAX: Register = Register { encoding: 0, dwarf: 0 };
const RCX: Register = Register { encoding: 1, dwarf: 2 };
const RDX: Register = Register { encoding: 2, dwarf: 1 };
const RBX: Register = Register { encoding: 3, dwarf: 3 };
const RSP: Register = Register { encoding: 4, dwarf: 7 };
const RBP: Register = Register { encoding: 5, dwarf: 6 };
const RSI: Register = Register { encoding: 6, dwarf: 4 };
const RDI: Register = Register { encoding: 7, dwarf: 5 };
const R8: Register = Register { encoding: 8, dwarf: 8 };
const R9: Register = Register { encoding: 9, dwarf: 9 };
const R12: Register = Register { encoding: 12, dwarf: 12 };
const R13: Register = Register { encoding: 13, dwarf: 13 };
const R14: Register = Register { encoding: 14, dwarf: 14 };
const R15: Register = Register { encoding: 15, dwarf: 15 };

/// From the thread pointer. LLVM's split-stack prologue fixes this place.
pub const STACK_LIMIT: i32 = 0x70;

pub const MACHINE: Machine = Machine {
    name: "amd64",
    levels: Levels {
        variable: "GOAMD64",
        names: &["v1", "v2", "v3", "v4"],
        includes: |level, other| other <= level,
        options: &[],
    },
    triple: "x86_64-unknown-linux-gnu",
    entry: "_rt0_amd64_linux",
    trap: 0xcc,
    page_bytes: 4 << 10,
    object_architecture: object::Architecture::X86_64,
    elf_machine: elf::EM_X86_64,
    elf_relocation,
    stack_pointer: RSP,
    frame_pointer: RBP,
    callee_saved: &[RBX, R12, R13, R14, R15],
    callee_saved_floats: 0,
    arguments: Bank { integers: &[RDI, RSI, RDX, RCX, R8, R9], floats: 8 },
    // The third integer is an extension of the convention, which both backends have.
    results: Bank { integers: &[RAX, RDX, RCX], floats: 2 },
    first_float: 17,
    thread: ThreadSlots { goroutine: -8, stack_limit: StackLimit::InThread(STACK_LIMIT) },
    // LLVM's split-stack prologue fixes the size of a small frame.
    stack_check: StackCheck { room: 1536, small_frame: 256, unchecked_frame: 128 },
    fuses_multiply_add: false,
    saturates_floats: false,
    orders_stores: true,
    links_c: true,
};

fn elf_relocation(kind: RelocKind) -> Option<u32> {
    match kind {
        RelocKind::Absolute64 => Some(elf::R_X86_64_64),
        RelocKind::Absolute32 => Some(elf::R_X86_64_32),
        RelocKind::Relative32 => Some(elf::R_X86_64_PC32),
        _ => None,
    }
}
