//! AArch64, with its standard convention. `x21` holds the current goroutine, whose `stackguard0` is the stack limit.

use object::elf;

use crate::{Bank, Levels, Machine, Register, RelocKind, StackCheck, StackLimit, ThreadSlots};

const fn x(number: u8) -> Register {
    Register { encoding: number, dwarf: number }
}

/// The only register that Cranelift can set aside.
pub const GOROUTINE: Register = x(21);
pub const LINK: Register = x(30);
/// Of these float registers, a callee preserves the low 64 bits.
pub const CALLEE_SAVED_FLOATS: std::ops::Range<u8> = 8..16;
/// The option that allows the atomic instructions of ARMv8.1.
pub const LSE: &str = "lse";

const FIRST_EIGHT: &[Register] = &[x(0), x(1), x(2), x(3), x(4), x(5), x(6), x(7)];
const FIRST_V9: u8 = 10;

pub const MACHINE: Machine = Machine {
    name: "arm64",
    levels: Levels {
        variable: "GOARM64",
        names: &[
            "v8.0", "v8.1", "v8.2", "v8.3", "v8.4", "v8.5", "v8.6", "v8.7", "v8.8", "v8.9", "v9.0", "v9.1", "v9.2",
            "v9.3", "v9.4", "v9.5",
        ],
        // v9.0 extends v8.5, and the two lines rise together.
        includes: |level, other| other <= level - if other < FIRST_V9 && level >= FIRST_V9 { 5 } else { 0 },
        options: &[(LSE, Some(1)), ("crypto", None)],
    },
    triple: "aarch64-unknown-linux-gnu",
    entry: "_rt0_arm64_linux",
    trap: 0,
    page_bytes: 64 << 10,
    object_architecture: object::Architecture::Aarch64,
    elf_machine: elf::EM_AARCH64,
    elf_relocation,
    stack_pointer: x(31),
    frame_pointer: x(29),
    callee_saved: &[x(19), x(20), x(22), x(23), x(24), x(25), x(26), x(27), x(28)],
    callee_saved_floats: (CALLEE_SAVED_FLOATS.end - CALLEE_SAVED_FLOATS.start) as u64,
    arguments: Bank { integers: FIRST_EIGHT, floats: 8 },
    results: Bank { integers: FIRST_EIGHT, floats: 8 },
    first_float: 64,
    thread: ThreadSlots { goroutine: -8, stack_limit: StackLimit::InGoroutine(16) },
    stack_check: StackCheck { room: 1536, small_frame: 0, unchecked_frame: 128 },
    fuses_multiply_add: true,
    saturates_floats: true,
    orders_stores: false,
    links_c: false,
};

fn elf_relocation(kind: RelocKind) -> Option<u32> {
    Some(match kind {
        RelocKind::Absolute64 => elf::R_AARCH64_ABS64,
        RelocKind::Absolute32 => elf::R_AARCH64_ABS32,
        RelocKind::Relative32 => elf::R_AARCH64_PREL32,
        // With the one for jumps, lld writes the opcode too.
        RelocKind::Branch26 => elf::R_AARCH64_CALL26,
        RelocKind::Page21 => elf::R_AARCH64_ADR_PREL_PG_HI21,
        RelocKind::InPage1 => elf::R_AARCH64_ADD_ABS_LO12_NC,
        RelocKind::InPage2 => elf::R_AARCH64_LDST16_ABS_LO12_NC,
        RelocKind::InPage4 => elf::R_AARCH64_LDST32_ABS_LO12_NC,
        RelocKind::InPage8 => elf::R_AARCH64_LDST64_ABS_LO12_NC,
        RelocKind::InPage16 => elf::R_AARCH64_LDST128_ABS_LO12_NC,
    })
}
