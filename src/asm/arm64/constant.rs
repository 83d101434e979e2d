//! Constants: which of them an instruction can hold, and how the others are built in a register.

use smallvec::{SmallVec, smallvec};

use super::field::{D, place};
use super::operand::{SP, ZR};

const MOVN: u32 = 0x1280_0000;
const MOVZ: u32 = 0x5280_0000;
const MOVK: u32 = 0x7280_0000;
/// `ORR` of a bitmask with `ZR`.
const MOVE_BITMASK: u32 = 0x3200_03e0;

/// Twelve bits, perhaps shifted by twelve.
pub fn add_immediate(value: u64) -> Option<u32> {
    match value {
        ..0x1000 => Some((value as u32) << 10),
        _ => (value & !0xff_f000 == 0).then_some(1 << 22 | (value as u32) >> 2),
    }
}

/// A rotated run of ones, repeated to fill `bits` bits.
pub fn bitmask(value: u64, bits: u32) -> Option<u32> {
    let value = if bits == 32 { (value & 0xffff_ffff) * 0x1_0000_0001 } else { value };
    // The lowest bit of each run.
    let starts = value & !value.rotate_left(1);
    let runs = starts.count_ones();
    if !runs.is_power_of_two() || value.rotate_left(64 / runs) != value {
        return None;
    }
    let (period, ones) = (64 / runs, value.count_ones() / runs);
    let rotation = (period - starts.trailing_zeros()) % period;
    Some(u32::from(period == 64) << 22 | rotation << 16 | ((128 - 2 * period + ones - 1) % 64) << 10)
}

fn halfword_at(value: u64, index: u32) -> u32 {
    index << 21 | u32::from((value >> (16 * index)) as u16) << 5
}

/// A value that is zero outside one of its four halfwords.
pub fn halfword(value: u64) -> Option<u32> {
    (0..4).find(|index| value & !(0xffff << (16 * index)) == 0).map(|index| halfword_at(value, index))
}

/// A sign, three bits of exponent and four of fraction.
pub fn float_immediate(value: f64) -> Option<u32> {
    let bits = value.to_bits();
    let fits = bits << 16 == 0 && (0x3fc..=0x403).contains(&(bits >> 52 & 0x7ff));
    fits.then_some((bits >> 56 & 0x80 | bits >> 48 & 0x7f) as u32)
}

/// The instructions that put `value` in a register of `bits` bits. Among equally short ones they are gc's choice.
pub fn load(value: u64, bits: u32, register: u8) -> Option<SmallVec<[u32; 4]>> {
    let inverse = !value & u64::MAX >> (64 - bits);
    let differing = |from: u64| (0..bits / 16).filter(move |index| ((value ^ from) >> (16 * index)) as u16 != 0);
    // Each plan is a first instruction, and the value that it leaves for MOVK to correct.
    let filled = |opcode, background: u64| {
        let index = differing(background).next().unwrap_or(0);
        let mask = 0xffff << (16 * index);
        (opcode | halfword_at(value ^ background, index), background & !mask | value & mask)
    };
    let masked = |pattern| Some((MOVE_BITMASK | bitmask(pattern, bits)?, pattern));
    let mut plans: SmallVec<[(u32, u64); 4]> = smallvec![filled(MOVZ, 0), filled(MOVN, value | inverse)];
    match (register, masked(value)) {
        (SP, plan) => plans = smallvec![plan?],
        (ZR, _) | (_, None) => {}
        (_, Some(plan)) => plans.insert(if add_immediate(value).is_some() { 0 } else { 2 }, plan),
    }
    if bits == 64 && register < SP {
        // A bitmask but for one halfword.
        let patched = |mask: u64| [16, 32].map(|by| value & !mask | value.rotate_left(by) & mask);
        plans.extend((0..4).flat_map(|index| patched(0xffff << (16 * index))).find_map(masked));
    }
    let (first, so_far) = plans.into_iter().min_by_key(|&(_, so_far)| differing(so_far).count())?;
    let words = [first].into_iter().chain(differing(so_far).map(|index| MOVK | halfword_at(value, index)));
    Some(words.map(|word| word | u32::from(bits == 64) << 31 | place(register, D)).collect())
}
