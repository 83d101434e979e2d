//! Operations on scalars, with the strength reductions that Cranelift leaves to its optimiser.

use cranelift_codegen::ir::condcodes::{CondCode, FloatCC, IntCC};
use cranelift_codegen::ir::{self, InstBuilder, MemFlagsData, types};
use gantry_lir::{Binary, Compare, Convert, Inst, Op, Unary, Value};

use crate::translate::Translator;

impl Translator<'_> {
    pub fn unary(&mut self, op: Unary, operand: Value) -> ir::Value {
        let (x, ty) = (self.value(operand), self.type_of(operand));
        let ins = self.builder.ins();
        match op {
            Unary::Neg => ins.ineg(x),
            Unary::Not => ins.bnot(x),
            Unary::LeadingZeros => ins.clz(x),
            Unary::TrailingZeros => ins.ctz(x),
            Unary::PopCount => ins.popcnt(x),
            Unary::ByteSwap if ty == types::I8 => x,
            Unary::ByteSwap => ins.bswap(x),
            Unary::FloatNeg => ins.fneg(x),
            Unary::FloatAbs => ins.fabs(x),
            Unary::Sqrt => ins.sqrt(x),
        }
    }

    pub fn binary(&mut self, op: Binary, left: Value, right: Value) -> ir::Value {
        let x = self.value(left);
        if let Some(reduced) = self.constant(right).and_then(|y| self.by_constant(op, x, self.type_of(left), y)) {
            return reduced;
        }
        let y = self.value(right);
        let ins = self.builder.ins();
        match op {
            Binary::Add => ins.iadd(x, y),
            Binary::Sub => ins.isub(x, y),
            Binary::Mul => ins.imul(x, y),
            Binary::SignedDiv => ins.sdiv(x, y),
            Binary::SignedRem => ins.srem(x, y),
            Binary::UnsignedDiv => ins.udiv(x, y),
            Binary::UnsignedRem => ins.urem(x, y),
            Binary::And => ins.band(x, y),
            Binary::Or => ins.bor(x, y),
            Binary::Xor => ins.bxor(x, y),
            Binary::ShiftLeft => ins.ishl(x, y),
            Binary::SignedShiftRight => ins.sshr(x, y),
            Binary::UnsignedShiftRight => ins.ushr(x, y),
            Binary::RotateLeft => ins.rotl(x, y),
            Binary::FloatAdd => ins.fadd(x, y),
            Binary::FloatSub => ins.fsub(x, y),
            Binary::FloatMul => ins.fmul(x, y),
            Binary::FloatDiv => ins.fdiv(x, y),
        }
    }

    fn by_constant(&mut self, op: Binary, x: ir::Value, ty: ir::Type, y: u64) -> Option<ir::Value> {
        let positive = y > 1 && y < 1 << (ty.bits() - 1);
        let quotient = match op {
            Binary::Add | Binary::Sub | Binary::Or | Binary::Xor if y == 0 => return Some(x),
            Binary::Mul if y == 1 => return Some(x),
            Binary::Mul if y.is_power_of_two() => return Some(self.builder.ins().ishl_imm_u(x, i64::from(y.ilog2()))),
            Binary::UnsignedRem if y.is_power_of_two() => {
                let mask = self.literal(ty, y - 1);
                return Some(self.builder.ins().band(x, mask));
            }
            Binary::UnsignedDiv | Binary::UnsignedRem if positive => self.unsigned_quotient(x, ty, y),
            Binary::SignedDiv | Binary::SignedRem if positive => self.signed_quotient(x, ty, y),
            _ => return None,
        };
        if matches!(op, Binary::UnsignedDiv | Binary::SignedDiv) {
            return Some(quotient);
        }
        let divisor = self.literal(ty, y);
        let product = self.builder.ins().imul(quotient, divisor);
        Some(self.builder.ins().isub(x, product))
    }

    /// Division by multiplication, after Granlund and Montgomery, in 64 bits whatever the type.
    fn unsigned_quotient(&mut self, x: ir::Value, ty: ir::Type, divisor: u64) -> ir::Value {
        if divisor.is_power_of_two() {
            return self.builder.ins().ushr_imm_u(x, i64::from(divisor.ilog2()));
        }
        if ty != types::I64 {
            let wide = self.builder.ins().uextend(types::I64, x);
            let reciprocal = self.literal(types::I64, u64::MAX / divisor + 1);
            let quotient = self.builder.ins().umulhi(wide, reciprocal);
            return self.builder.ins().ireduce(ty, quotient);
        }
        let shift = divisor.ilog2();
        // The reciprocal has 65 bits; its top one is added back as `x`.
        let reciprocal = ((1u128 << (65 + shift)) / u128::from(divisor) + 1) as u64;
        let reciprocal = self.literal(ty, reciprocal);
        let high = self.builder.ins().umulhi(x, reciprocal);
        let difference = self.builder.ins().isub(x, high);
        let half = self.builder.ins().ushr_imm_u(difference, 1);
        let sum = self.builder.ins().iadd(half, high);
        self.builder.ins().ushr_imm_u(sum, i64::from(shift))
    }

    fn signed_quotient(&mut self, x: ir::Value, ty: ir::Type, divisor: u64) -> ir::Value {
        let x = if ty == types::I64 { x } else { self.builder.ins().sextend(types::I64, x) };
        let sign = self.builder.ins().sshr_imm_u(x, 63);
        let shift = divisor.ilog2();
        let quotient = if divisor.is_power_of_two() {
            let bias = self.builder.ins().ushr_imm_u(sign, i64::from(64 - shift));
            let biased = self.builder.ins().iadd(x, bias);
            self.builder.ins().sshr_imm_u(biased, i64::from(shift))
        } else {
            // The reciprocal's top bit is set, so it multiplies as negative and `x` is added back.
            let reciprocal = self.literal(types::I64, ((1u128 << (64 + shift)) / u128::from(divisor) + 1) as u64);
            let high = self.builder.ins().smulhi(x, reciprocal);
            let sum = self.builder.ins().iadd(high, x);
            let floor = self.builder.ins().sshr_imm_u(sum, i64::from(shift));
            self.builder.ins().isub(floor, sign)
        };
        if ty == types::I64 { quotient } else { self.builder.ins().ireduce(ty, quotient) }
    }

    pub fn compare(&mut self, op: Compare, left: Value, right: Value) -> ir::Value {
        let (x, y) = (self.value(left), self.value(right));
        let condition = match op {
            Compare::Eq => IntCC::Equal,
            Compare::Ne => IntCC::NotEqual,
            Compare::SignedLt => IntCC::SignedLessThan,
            Compare::SignedLe => IntCC::SignedLessThanOrEqual,
            Compare::UnsignedLt => IntCC::UnsignedLessThan,
            Compare::UnsignedLe => IntCC::UnsignedLessThanOrEqual,
            Compare::FloatEq => return self.builder.ins().fcmp(FloatCC::Equal, x, y),
            Compare::FloatNe => return self.builder.ins().fcmp(FloatCC::NotEqual, x, y),
            Compare::FloatLt => return self.builder.ins().fcmp(FloatCC::LessThan, x, y),
            Compare::FloatLe => return self.builder.ins().fcmp(FloatCC::LessThanOrEqual, x, y),
        };
        // Only the right operand can be an immediate.
        match self.constant(left) {
            Some(_) => self.builder.ins().icmp(condition.swap_args(), y, x),
            None => self.builder.ins().icmp(condition, x, y),
        }
    }

    pub fn convert(&mut self, op: Convert, operand: Value, to: ir::Type) -> ir::Value {
        let (x, from) = (self.value(operand), self.type_of(operand));
        if from == to {
            return x;
        }
        let ins = self.builder.ins();
        match op {
            Convert::Truncate => ins.ireduce(to, x),
            Convert::SignExtend => ins.sextend(to, x),
            Convert::ZeroExtend => ins.uextend(to, x),
            Convert::Bitcast => ins.bitcast(to, MemFlagsData::new(), x),
            Convert::SignedToFloat => ins.fcvt_from_sint(to, x),
            Convert::FloatResize if to == types::F64 => ins.fpromote(to, x),
            Convert::FloatResize => ins.fdemote(to, x),
            Convert::FloatToUnsigned => ins.fcvt_to_uint_sat(to, x),
            Convert::FloatToSigned if self.machine.saturates_floats => ins.fcvt_to_sint_sat(to, x),
            Convert::FloatToSigned => {
                // Saturation is already right for what is too small.
                let saturated = ins.fcvt_to_sint_sat(to, x);
                let least = 1u64 << (to.bits() - 1);
                let bound = if from == types::F32 { (least as f32).to_bits().into() } else { (least as f64).to_bits() };
                let (bound, least) = (self.literal(from, bound), self.literal(to, least));
                let fits = self.builder.ins().fcmp(FloatCC::LessThan, x, bound);
                self.builder.ins().select(fits, saturated, least)
            }
        }
    }

    pub fn double_word(&mut self, inst: &Inst) {
        let args = self.values(&inst.args);
        let (low, high) = if inst.op == Op::MulWide {
            (self.builder.ins().imul(args[0], args[1]), self.builder.ins().umulhi(args[0], args[1]))
        } else {
            let mut step = |x, y| match inst.op {
                Op::AddCarry => self.builder.ins().uadd_overflow(x, y),
                _ => self.builder.ins().usub_overflow(x, y),
            };
            let (partial, first_carry) = step(args[0], args[1]);
            let (total, second_carry) = step(partial, args[2]);
            let carry = self.builder.ins().bor(first_carry, second_carry);
            (total, self.builder.ins().uextend(types::I64, carry))
        };
        self.define(inst.results[0], low);
        self.define(inst.results[1], high);
    }
}
