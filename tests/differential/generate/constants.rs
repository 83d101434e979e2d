//! Constants, weighted towards the values at which arithmetic goes wrong.

use super::Generator;
use super::types::{Kind, Type};

const FLOATS: &[&str] = &[
    "0",
    "1",
    "-1",
    "0.5",
    "-0.5",
    "2",
    "0.1",
    "3.75",
    "1e-45",
    "1e-38",
    "3.4e38",
    "-3.4e38",
    "16777217",
    "2147483648",
    "-2147483649",
    "9007199254740993",
    "9223372036854775808",
    "1.7e19",
    "255.5",
    "1e10",
];
const WIDE_FLOATS: &[&str] = &["5e-324", "1.7976931348623157e308", "-1e300", "2.2250738585072014e-308"];
const STRINGS: &[&str] =
    &["", "a", "b", "ab", "abc", "abcd", "abcdefgh", "abcdefghi", "é", "世界", "\\xff", "a\\x00", "\\xe4\\xb8", "😀"];

impl Generator {
    fn integer_value(&mut self, bits: u32, signed: bool) -> i128 {
        let value = match self.random.u32(..8) {
            0..3 => self.random.i128(-3..12),
            3 | 4 => (1 << self.random.u32(..=bits)) + self.random.i128(-1..=1),
            5 => (1 << (bits - 1)) + self.random.i128(-1..=1),
            6 => -(1 << self.random.u32(..bits)),
            _ => self.random.i128(..) >> self.random.u32(64..128),
        };
        let unused = 128 - bits;
        if signed { value << unused >> unused } else { value & ((1 << bits) - 1) }
    }

    /// An untyped constant that a basic type can represent.
    pub fn untyped_constant(&mut self, ty: &Type) -> String {
        match &ty.kind {
            Kind::Bool => self.random.bool().to_string(),
            Kind::Integer { bits, signed } => self.integer_value(*bits, *signed).to_string(),
            Kind::Float { bits: 64 } if self.chance(15) => self.pick(WIDE_FLOATS).into(),
            Kind::Float { .. } => self.pick(FLOATS).into(),
            Kind::Complex { .. } => format!("complex({}, {})", self.pick(FLOATS), self.pick(FLOATS)),
            Kind::String => format!("\"{}\"", self.pick(STRINGS)),
            _ => unreachable!("{ty} has no constants"),
        }
    }

    pub fn constant(&mut self, ty: &Type) -> String {
        format!("{ty}({})", self.untyped_constant(ty))
    }

    pub fn divisor(&mut self, ty: &Type, depth: u32) -> String {
        match self.untyped_constant(ty) {
            constant if constant != "0" && self.chance(65) => format!("({constant})"),
            _ => format!("({} | 1)", self.value(ty, depth)),
        }
    }

    pub fn shift_count(&mut self, depth: u32) -> String {
        let ty = self.integer_type();
        match self.random.u32(..4) {
            0 | 1 => self.pick(&[0, 1, 2, 3, 7, 8, 9, 15, 16, 31, 32, 33, 63, 64, 65, 256]).to_string(),
            2 if ty.name.starts_with('u') => self.value(&ty, depth),
            _ => format!("({} & {})", self.value(&ty, depth), self.pick(&[7, 15, 31, 63, 127])),
        }
    }
}
