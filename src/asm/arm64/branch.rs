//! The instructions that hold the distance to a label.

use gantry_base::Symbol;
use gantry_object::frame_layout::FrameLayout;
use gantry_object::{Reloc, RelocKind};

use super::field::condition;
use crate::layout;

pub type Layout = layout::Layout<Branch>;

pub const JUMP: u32 = 0x1400_0000;
pub const CALL: u32 = 0x9400_0000;
pub const RETURN: u32 = 0xd65f_03c0;
const NO_OP: [u8; 4] = 0xd503_201f_u32.to_le_bytes();

/// In bytes. These two have no longer form.
pub const JUMP_REACH: u64 = 1 << 27;
pub const ADR_REACH: u64 = 1 << 20;

/// Each has its instruction, with a distance of zero.
#[derive(Clone, Copy)]
pub enum Branch {
    Always(u32),
    OnFlags(u32),
    OnRegister(u32),
    OnBit(u32),
    Address(u32),
    /// A load from the pool, and the value there.
    Literal(u32, i64),
}

pub fn opcode(name: &str) -> Option<Branch> {
    Some(match name {
        "B" | "JMP" => Branch::Always(JUMP),
        "BL" | "CALL" => Branch::Always(CALL),
        "CBZ" => Branch::OnRegister(0xb400_0000),
        "CBNZ" => Branch::OnRegister(0xb500_0000),
        "CBZW" => Branch::OnRegister(0x3400_0000),
        "CBNZW" => Branch::OnRegister(0x3500_0000),
        "TBZ" => Branch::OnBit(0x3600_0000),
        "TBNZ" => Branch::OnBit(0x3700_0000),
        "ADR" => Branch::Address(0x1000_0000),
        _ => Branch::OnFlags(0x5400_0000 | condition(name.strip_prefix('B')?).filter(|&code| code < 14)?),
    })
}

pub fn word_at(code: &[u8], offset: usize) -> Option<u32> {
    code.get(offset..)?.first_chunk().map(|&bytes| u32::from_le_bytes(bytes))
}

impl Branch {
    fn with_distance(self, distance: i64) -> u32 {
        let words = (distance >> 2) as u32;
        match self {
            Branch::Always(word) => word | words & 0x03ff_ffff,
            Branch::OnBit(word) => word | (words & 0x3fff) << 5,
            Branch::OnFlags(word) | Branch::OnRegister(word) | Branch::Address(word) | Branch::Literal(word, _) => {
                word | (words & 0x7_ffff) << 5
            }
        }
    }
}

impl layout::Branch for Branch {
    fn has_short_form(self) -> bool {
        true
    }

    fn length(self, short: bool) -> usize {
        match self {
            _ if short => 4,
            Branch::Literal(..) => 16,
            _ => 12,
        }
    }

    fn reaches(self, distance: i64) -> bool {
        // gc leaves this margin.
        const MARGIN: i64 = 10;
        match self {
            Branch::Always(_) | Branch::Address(_) => true,
            Branch::OnBit(_) => distance.abs() < (1 << 15) - MARGIN,
            _ => distance.abs() < (1 << 20) - MARGIN,
        }
    }

    fn write(self, short: bool, distance: i64, bytes: &mut Vec<u8>) {
        let jump = |distance| Branch::Always(JUMP).with_distance(distance);
        let words: &[u32] = match self {
            _ if short => &[self.with_distance(distance)],
            Branch::Literal(_, value) => &[self.with_distance(8), jump(12), value as u32, (value >> 32) as u32],
            // Taken, it lands on a long jump, which a short one otherwise skips.
            _ => &[self.with_distance(8), jump(8), jump(distance - 8)],
        };
        bytes.extend(words.iter().flat_map(|word| word.to_le_bytes()));
    }

    fn no_op(_room: usize) -> &'static [u8] {
        &NO_OP
    }

    fn frame_layout(code: &[u8]) -> Option<FrameLayout> {
        gantry_object::arm64::frame_layout(code)
    }
}

impl Layout {
    pub fn word(&mut self, word: u32) {
        self.bytes(&word.to_le_bytes());
    }

    pub fn relocated(&mut self, word: u32, kind: RelocKind, target: Symbol, addend: i64) {
        self.relocate(Reloc { offset: 0, kind, target, addend });
        self.word(word);
    }

    pub fn branch_to_symbol(&mut self, opcode: u32, target: Symbol, offset: i64) {
        self.relocated(opcode, RelocKind::Branch26, target, offset);
    }
}
