//! What each kind of operand adds to an instruction.

use super::constant::{add_immediate, bitmask, float_immediate, halfword};
use super::operand::{Arrangement, Memory, Operand, SP, Shift, UXTW, UXTX, ZR};
use crate::register::Register;

/// The places of register numbers, named as in Arm's manual. A union of them repeats one register.
pub const D: u32 = 1;
pub const N: u32 = 1 << 5;
pub const A: u32 = 1 << 10;
pub const M: u32 = 1 << 16;

/// In the order of their encodings.
const CONDITIONS: [&str; 16] =
    ["EQ", "NE", "HS", "LO", "MI", "PL", "VS", "VC", "HI", "LS", "GE", "LT", "GT", "LE", "AL", "NV"];

pub fn condition(name: &str) -> Option<u32> {
    match name {
        "CS" => condition("HS"),
        "CC" => condition("LO"),
        _ => CONDITIONS.iter().position(|&known| known == name).map(|code| code as u32),
    }
}

/// One operand of a form.
#[derive(Clone, Copy)]
pub enum Field {
    /// An integer register, or `ZR`.
    R(u32),
    /// An integer register, or `RSP`.
    S(u32),
    /// An integer register that is neither.
    Plain(u32),
    /// As `R`, and `$0` stands for `ZR`.
    ROrZero(u32),
    /// `ZR` or `$0`, which the opcode implies.
    Zero,
    /// `Rm`, perhaps shifted.
    Shifted,
    /// `Rm`, perhaps shifted or rotated.
    Rotated,
    /// `Rm`, perhaps extended. It turns the opcode of the shifted form into its own, as the next two do.
    Extended,
    AddImmediate,
    Bitmask,
    /// Sixteen bits at a multiple of sixteen.
    Halfword,
    /// An unsigned number: its lowest bit in the instruction, and its width.
    Unsigned(u32, u32),
    /// The number of a bit in the register, placed from this bit on.
    Bit(u32),
    /// The count of `LSL`.
    LeftCount,
    /// The start of a bit field, which is encoded with the width that follows.
    Start,
    InsertedWidth,
    ExtractedWidth,
    Condition,
    InverseCondition,
    /// A name, for which the function gives the bits.
    Named(fn(&str) -> Option<u32>),
    /// The operation of `SYS`, with its fields already in place.
    SystemOperation,
    /// `(Rn)`.
    Base,
    /// `offset(Rn)`, in words.
    WordOffset,
    Pair(u32, u32),
    /// An even register and the next.
    EvenPair(u32),
    /// A float register, or a vector register with no arrangement.
    F(u32),
    FloatImmediate,
    FloatZero,
    /// A vector with the form's arrangement.
    T(u32),
    /// The same, but the arrangement may be left out.
    MaybeT(u32),
    /// A full vector whose lanes are twice as wide.
    Wide(u32),
    /// A lane of the form's size.
    Lane(u32),
    /// The same, as the source of a move to a lane.
    SourceLane,
    /// Counts of shifts within a lane.
    LaneLeft,
    LaneRight,
    /// The number of a byte in the vector.
    ByteIndex,
    /// The immediate of `VMOVI`.
    SplitByte,
    /// The list of `VTBL`.
    Table,
}

/// What a field may need to know of the rest of the instruction.
pub struct Context<'a> {
    pub opcode: u32,
    pub arrangement: Option<Arrangement>,
    pub operands: &'a [Operand],
}

fn below(value: i64, limit: u32) -> Option<u32> {
    u32::try_from(value).ok().filter(|&value| value < limit)
}

pub fn place(register: u8, at: u32) -> u32 {
    u32::from(register % 32) * at
}

impl Field {
    /// The bits to flip in the opcode, if the operand suits the field.
    pub fn encode(self, operand: Operand, context: &Context) -> Option<u32> {
        use Field::*;
        use Operand::{General, Immediate};
        let bits = if context.opcode >> 31 == 1 { 64 } else { 32 };
        let extended = |register, extension: u32, amount: u32| {
            (amount <= 4 && register != SP).then(|| 1 << 21 | place(register, M) | extension << 13 | amount << 10)
        };
        let unextended = if bits == 64 { UXTX } else { UXTW };
        Some(match (self, operand) {
            (R(at) | ROrZero(at), General(register @ (..SP | ZR)))
            | (S(at), General(register @ ..=SP))
            | (Plain(at), General(register @ ..SP))
            | (F(at) | MaybeT(at), Operand::Scalar(register)) => place(register, at),
            (ROrZero(at), Immediate(0)) => place(ZR, at),
            (Zero, Immediate(0) | General(ZR)) => 0,
            (Shifted | Rotated, General(register @ (..SP | ZR))) => place(register, M),
            (Shifted, Operand::Shifted(_, Shift::Rotate, _)) => return None,
            (Shifted | Rotated, Operand::Shifted(register @ (..SP | ZR), shift, amount)) if amount < bits => {
                (shift as u32) << 22 | place(register, M) | amount << 10
            }
            (Extended, General(register)) => extended(register, unextended, 0)?,
            (Extended, Operand::Shifted(register, Shift::Left, amount)) => extended(register, unextended, amount)?,
            (Extended, Operand::Extended { register, extension, amount }) => extended(register, extension, amount)?,
            (AddImmediate, Immediate(value)) => 0x1a00_0000 | add_immediate(truncated(value, bits))?,
            (Bitmask, Immediate(value)) => {
                // BIC, ORN and EON have no immediate form of their own.
                let inverts = context.opcode & 1 << 21;
                0x1800_0000 ^ inverts ^ bitmask(if inverts == 0 { value } else { !value } as u64, bits)?
            }
            (Halfword, Immediate(value)) if truncated(value, bits) == value as u64 => halfword(value as u64)?,
            (Unsigned(at, width), Immediate(value)) => below(value, 1 << width)? << at,
            (Bit(at), Immediate(value)) => below(value, bits)? << at,
            (LeftCount, Immediate(count)) => {
                let count = below(count, bits)?;
                ((bits - count) % bits) << 16 | (bits - 1 - count) << 10
            }
            (Start, Immediate(_)) => 0,
            (InsertedWidth | ExtractedWidth, Immediate(width @ 1..)) => {
                let Immediate(start) = context.operands[0] else { return None };
                let start = below(start, bits)?;
                let last = below(width - 1, bits - start)?;
                match self {
                    InsertedWidth => ((bits - start) % bits) << 16 | last << 10,
                    _ => start << 16 | (start + last) << 10,
                }
            }
            (Condition, Operand::Name(name)) => condition(&name)? << 12,
            (InverseCondition, Operand::Name(name)) => (below(condition(&name)?.into(), 14)? ^ 1) << 12,
            (Named(lookup), Operand::Name(name)) => lookup(&name)?,
            (SystemOperation, Immediate(value)) if value & !0x7_ffe0 == 0 => value as u32,
            (Base, Operand::Memory(Memory::Based(base, 0))) => place(base, N),
            (WordOffset, Operand::Memory(Memory::Based(base, offset))) if offset % 8 == 0 => {
                below(offset / 8, 4096)? << 10 | place(base, N)
            }
            (Pair(one, other), Operand::Pair(first, second)) => {
                R(one).encode(first.into(), context)? | R(other).encode(second.into(), context)?
            }
            (EvenPair(at), Operand::Pair(Register::Integer(first), Register::Integer(second @ (..SP | ZR))))
                if first % 2 == 0 && second % 32 == first + 1 =>
            {
                place(first, at)
            }
            // gc loads the one whose encoding is 0, which is 2.0, from memory.
            (FloatImmediate, Operand::Float(value)) => float_immediate(value).filter(|&byte| byte != 0)? << 13,
            (FloatZero, Operand::Float(value)) if value.to_bits() == 0 => 0,
            _ => self.encode_for_lanes(operand, context.arrangement?)?,
        })
    }

    fn encode_for_lanes(self, operand: Operand, arrangement: Arrangement) -> Option<u32> {
        use Field::*;
        use Operand::{Immediate, Vector};
        let Arrangement { size, full } = arrangement;
        let lane_bits = 8 << size;
        Some(match (self, operand) {
            (T(at) | MaybeT(at), Vector(register, found)) if found == arrangement => place(register, at),
            (Wide(at), Vector(register, found)) if found.full && found.size == size + 1 => place(register, at),
            (Lane(at), Operand::Lane { register, size: found, index }) if found == size => {
                place(register, at) | index << (17 + size)
            }
            (SourceLane, Operand::Lane { register, size: found, index }) if found == size => {
                place(register, N) | index << (11 + size)
            }
            (LaneLeft, Immediate(count)) => below(count, lane_bits)? << 16,
            (LaneRight, Immediate(count @ 1..)) => below(i64::from(lane_bits) - count, lane_bits)? << 16,
            (ByteIndex, Immediate(index)) => below(index, if full { 16 } else { 8 })? << 11,
            (SplitByte, Immediate(byte @ 0..256)) => (byte as u32 >> 5) << 16 | (byte as u32 & 31) << 5,
            // The table is of bytes, whatever arrangement is written.
            (Table, Operand::List { first, count, .. }) => place(first, N) | (count - 1) << 13,
            _ => return None,
        })
    }
}

/// What an instruction of this width sees of a constant.
pub fn truncated(value: i64, bits: u32) -> u64 {
    value as u64 & u64::MAX >> (64 - bits)
}
