//! The ways in which code and data hold an address.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum RelocKind {
    /// `target + addend` in 8 bytes.
    Absolute64,
    /// `target + addend` in 4 bytes. A descriptor's name, type and text offsets are these, from a base of 0.
    Absolute32,
    /// `target + addend - place` in 4 bytes.
    Relative32,
    /// That distance in arm64's `b` or `bl`.
    Branch26,
    /// The distance between the two pages of 4 KiB, in arm64's `adrp`.
    Page21,
    /// The offset in that page, in an `add`, or in a load or store of so many bytes.
    InPage1,
    InPage2,
    InPage4,
    InPage8,
    InPage16,
}

use RelocKind::*;

impl RelocKind {
    /// In the order of their numbers.
    pub const ALL: [RelocKind; 10] =
        [Absolute64, Absolute32, Relative32, Branch26, Page21, InPage1, InPage2, InPage4, InPage8, InPage16];

    pub fn bytes(self) -> usize {
        if self == Absolute64 { 8 } else { 4 }
    }

    /// Whether the field must change when the whole image moves.
    pub fn is_absolute(self) -> bool {
        matches!(self, Absolute64 | Absolute32)
    }

    /// Whether the field shares its bytes with others.
    pub fn is_in_instruction(self) -> bool {
        !matches!(self, Absolute64 | Absolute32 | Relative32)
    }

    /// Stores the address `target` at the start of `field`, whose own address is `place`.
    /// Returns false if an instruction cannot say it, because it is too far or not aligned.
    #[must_use]
    pub fn apply(self, field: &mut [u8], target: u64, place: u64) -> bool {
        let distance = target.wrapping_sub(place);
        let (mask, bits, fits) = match self {
            Absolute64 | Absolute32 | Relative32 => {
                let value = if self == Relative32 { distance } else { target };
                field[..self.bytes()].copy_from_slice(&value.to_le_bytes()[..self.bytes()]);
                return true;
            }
            Branch26 => (0x03ff_ffff, distance >> 2, distance.wrapping_add(1 << 27) < 1 << 28),
            Page21 => {
                let pages = (target >> 12).wrapping_sub(place >> 12);
                (0x60ff_ffe0, (pages & 3) << 29 | (pages >> 2 & 0x7_ffff) << 5, true)
            }
            InPage1 | InPage2 | InPage4 | InPage8 | InPage16 => {
                let scale = 1 << (self as u8 - InPage1 as u8);
                (0x003f_fc00, (target % 4096 / scale) << 10, target.is_multiple_of(scale))
            }
        };
        let instruction = field.first_chunk_mut().expect("the field is an instruction");
        *instruction = (u32::from_le_bytes(*instruction) & !mask | bits as u32 & mask).to_le_bytes();
        fits
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn applied(kind: RelocKind, instruction: u32, target: u64, place: u64) -> Option<u32> {
        let mut field = instruction.to_le_bytes();
        kind.apply(&mut field, target, place).then_some(u32::from_le_bytes(field))
    }

    #[test]
    fn an_instruction_keeps_its_other_fields() {
        assert_eq!(applied(Branch26, 0x9400_1234, 0x1000, 0x1008), Some(0x97ff_fffe));
        assert_eq!(applied(Page21, 0x9000_001b, 0x4_5678, 0x1ffc), Some(0x9000_023b));
        assert_eq!(applied(Page21, 0x9000_0000, 0x0fff, 0x1000), Some(0xf0ff_ffe0));
        assert_eq!(applied(InPage8, 0xf940_0360, 0x4_5678, 0), Some(0xf943_3f60));
    }

    #[test]
    fn what_an_instruction_cannot_say_is_refused() {
        assert!(applied(Branch26, 0x1400_0000, (1 << 27) - 4, 0).is_some());
        assert!(applied(Branch26, 0x1400_0000, 0, 1 << 27).is_some());
        assert_eq!(applied(Branch26, 0x1400_0000, 1 << 27, 0), None);
        assert_eq!(applied(InPage8, 0xf940_0360, 0x1004, 0), None);
    }
}
