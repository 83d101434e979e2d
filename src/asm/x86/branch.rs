//! Branches and padding.

use gantry_base::Symbol;
use gantry_object::frame_layout::FrameLayout;
use gantry_object::{RelocKind, x86};

use super::encode::Encoded;
use super::mnemonic;
use crate::layout;

pub type Layout = layout::Layout<Branch>;

/// The recommended no-op of each length.
const NO_OPS: [&[u8]; 9] = [
    &[0x90],
    &[0x66, 0x90],
    &[0x0f, 0x1f, 0],
    &[0x0f, 0x1f, 0x40, 0],
    &[0x0f, 0x1f, 0x44, 0, 0],
    &[0x66, 0x0f, 0x1f, 0x44, 0, 0],
    &[0x0f, 0x1f, 0x80, 0, 0, 0, 0],
    &[0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0],
    &[0x66, 0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0],
];

#[derive(Clone, Copy, PartialEq)]
pub enum Branch {
    Jump,
    Call,
    Condition(u8),
    /// Tests `CX`, and has only this short encoding.
    Counter(&'static [u8]),
    Transaction,
}

impl Branch {
    pub const NOT_EQUAL: Branch = Branch::Condition(5);
    pub const ABOVE: Branch = Branch::Condition(7);

    pub fn named(name: &str) -> Option<Branch> {
        Some(match name {
            "JMP" => Branch::Jump,
            "CALL" => Branch::Call,
            "XBEGIN" => Branch::Transaction,
            "LOOPNE" => Branch::Counter(&[0xe0]),
            "LOOPEQ" => Branch::Counter(&[0xe1]),
            "LOOP" => Branch::Counter(&[0xe2]),
            "JCXZQ" => Branch::Counter(&[0xe3]),
            "JCXZL" => Branch::Counter(&[0x67, 0xe3]),
            _ => Branch::Condition(mnemonic::condition(name.strip_prefix('J')?)?),
        })
    }

    /// Appends all but the displacement.
    fn write_opcode(self, short: bool, bytes: &mut Vec<u8>) {
        match self {
            Branch::Jump => bytes.push(if short { 0xeb } else { 0xe9 }),
            Branch::Call => bytes.push(0xe8),
            Branch::Transaction => bytes.extend([0xc7, 0xf8]),
            Branch::Condition(code) if short => bytes.push(0x70 + code),
            Branch::Condition(code) => bytes.extend([0x0f, 0x80 + code]),
            Branch::Counter(opcode) if short => bytes.extend(opcode),
            // Taken, it lands on a long jump, which a short one otherwise skips.
            Branch::Counter(opcode) => bytes.extend(opcode.iter().chain(&[2, 0xeb, 5, 0xe9])),
        }
    }
}

impl layout::Branch for Branch {
    fn has_short_form(self) -> bool {
        !matches!(self, Branch::Call | Branch::Transaction)
    }

    fn length(self, short: bool) -> usize {
        match (self, short) {
            (Branch::Counter(opcode), _) => opcode.len() + if short { 1 } else { 8 },
            (_, true) => 2,
            (Branch::Jump | Branch::Call, _) => 5,
            (Branch::Condition(_) | Branch::Transaction, _) => 6,
        }
    }

    fn reaches(self, distance: i64) -> bool {
        i8::try_from(distance - self.length(true) as i64).is_ok()
    }

    fn write(self, short: bool, distance: i64, bytes: &mut Vec<u8>) {
        self.write_opcode(short, bytes);
        let displacement = distance - self.length(short) as i64;
        bytes.extend_from_slice(&displacement.to_le_bytes()[..if short { 1 } else { 4 }]);
    }

    fn no_op(room: usize) -> &'static [u8] {
        NO_OPS[room.min(NO_OPS.len()) - 1]
    }

    fn frame_layout(code: &[u8]) -> Option<FrameLayout> {
        x86::frame_layout(code)
    }
}

impl Layout {
    pub fn instruction(&mut self, encoded: Encoded) {
        encoded.relocs.into_iter().for_each(|reloc| self.relocate(reloc));
        self.bytes(&encoded.bytes);
    }

    pub fn branch_to_symbol(&mut self, branch: Branch, target: Symbol, offset: i64) {
        let mut opcode = Vec::new();
        branch.write_opcode(false, &mut opcode);
        self.bytes(&opcode);
        self.address(RelocKind::Relative32, target, offset.wrapping_sub(4));
    }
}
