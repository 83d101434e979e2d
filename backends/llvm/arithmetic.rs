//! Operations on scalars. None carries a flag that would make an overflow or a NaN undefined.

use gantry_lir::{Binary, Compare, Convert, Inst, Op, Scalar, Unary, Value};
use inkwell::types::BasicTypeEnum;
use inkwell::values::{BasicMetadataValueEnum, BasicValueEnum, IntValue};
use inkwell::{FloatPredicate, IntPredicate};

use crate::translate::{Built, Translator};

impl<'c> Translator<'c, '_> {
    pub fn call_intrinsic(
        &self,
        name: &str,
        overloads: &[BasicTypeEnum<'c>],
        args: &[BasicMetadataValueEnum<'c>],
    ) -> Built<BasicValueEnum<'c>> {
        let call = self.builder.build_call(self.unit.intrinsic(name, overloads), args, "")?;
        Ok(call.try_as_basic_value().unwrap_basic())
    }

    /// For an intrinsic that gives two integers.
    pub fn call_for_pair(
        &self,
        name: &str,
        overloads: &[BasicTypeEnum<'c>],
        args: &[BasicMetadataValueEnum<'c>],
    ) -> Built<[IntValue<'c>; 2]> {
        let pair = self.call_intrinsic(name, overloads, args)?.into_struct_value();
        let part = |index| self.builder.build_extract_value(pair, index, "").map(BasicValueEnum::into_int_value);
        Ok([part(0)?, part(1)?])
    }

    pub fn constant(&self, bits: u64, scalar: Scalar) -> Built<BasicValueEnum<'c>> {
        let context = self.unit.context;
        let ty = [context.i8_type(), context.i16_type(), context.i32_type(), context.i64_type()];
        self.reinterpret(ty[scalar.bytes().ilog2() as usize].const_int(bits, false), scalar)
    }

    pub fn condition(&self, value: Value) -> Built<IntValue<'c>> {
        let byte = self.integer(value)?;
        Ok(self.builder.build_int_compare(IntPredicate::NE, byte, byte.get_type().const_zero(), "")?)
    }

    pub fn as_byte(&self, condition: IntValue<'c>) -> Built<IntValue<'c>> {
        Ok(self.builder.build_int_z_extend(condition, self.unit.context.i8_type(), "")?)
    }

    pub fn unary(&self, op: Unary, operand: Value) -> Built<BasicValueEnum<'c>> {
        let (b, x) = (&self.builder, self.value(operand));
        let plain = |name| self.call_intrinsic(name, &[x.get_type()], &[x.into()]);
        let zero_is_poison = self.unit.context.bool_type().const_zero();
        let count_zeros = |name| self.call_intrinsic(name, &[x.get_type()], &[x.into(), zero_is_poison.into()]);
        match op {
            Unary::Neg => Ok(b.build_int_neg(x.into_int_value(), "")?.into()),
            Unary::Not => Ok(b.build_not(x.into_int_value(), "")?.into()),
            Unary::LeadingZeros => count_zeros("llvm.ctlz"),
            Unary::TrailingZeros => count_zeros("llvm.cttz"),
            Unary::PopCount => plain("llvm.ctpop"),
            Unary::ByteSwap if self.source.values[operand] == Scalar::I8 => Ok(x),
            Unary::ByteSwap => plain("llvm.bswap"),
            Unary::FloatNeg => Ok(b.build_float_neg(x.into_float_value(), "")?.into()),
            Unary::FloatAbs => plain("llvm.fabs"),
            Unary::Sqrt => plain("llvm.sqrt"),
        }
    }

    pub fn binary(&self, op: Binary, left: Value, right: Value) -> Built<BasicValueEnum<'c>> {
        let b = &self.builder;
        if let (BasicValueEnum::FloatValue(x), BasicValueEnum::FloatValue(y)) = (self.value(left), self.value(right)) {
            let result = match op {
                Binary::FloatAdd => b.build_float_add(x, y, ""),
                Binary::FloatSub => b.build_float_sub(x, y, ""),
                Binary::FloatMul => b.build_float_mul(x, y, ""),
                Binary::FloatDiv => b.build_float_div(x, y, ""),
                _ => return Err(format!("{op:?} of floats").into()),
            };
            return Ok(result?.into());
        }
        let (x, y) = (self.integer(left)?, self.integer(right)?);
        let ty = x.get_type();
        let count = || b.build_and(y, ty.const_int(u64::from(ty.get_bit_width()) - 1, false), "");
        let result = match op {
            Binary::Add => b.build_int_add(x, y, ""),
            Binary::Sub => b.build_int_sub(x, y, ""),
            Binary::Mul => b.build_int_mul(x, y, ""),
            Binary::SignedDiv => b.build_int_signed_div(x, y, ""),
            Binary::SignedRem => b.build_int_signed_rem(x, y, ""),
            Binary::UnsignedDiv => b.build_int_unsigned_div(x, y, ""),
            Binary::UnsignedRem => b.build_int_unsigned_rem(x, y, ""),
            Binary::And => b.build_and(x, y, ""),
            Binary::Or => b.build_or(x, y, ""),
            Binary::Xor => b.build_xor(x, y, ""),
            Binary::ShiftLeft => b.build_left_shift(x, count()?, ""),
            Binary::SignedShiftRight => b.build_right_shift(x, count()?, true, ""),
            Binary::UnsignedShiftRight => b.build_right_shift(x, count()?, false, ""),
            Binary::RotateLeft => {
                return self.call_intrinsic("llvm.fshl", &[ty.into()], &[x.into(), x.into(), y.into()]);
            }
            _ => return Err(format!("{op:?} of integers").into()),
        };
        Ok(result?.into())
    }

    pub fn compare(&self, op: Compare, left: Value, right: Value) -> Built<IntValue<'c>> {
        let (b, x, y) = (&self.builder, self.value(left), self.value(right));
        let floats = |predicate| b.build_float_compare(predicate, x.into_float_value(), y.into_float_value(), "");
        let integers = |predicate| match x {
            BasicValueEnum::PointerValue(x) => b.build_int_compare(predicate, x, y.into_pointer_value(), ""),
            _ => b.build_int_compare(predicate, x.into_int_value(), y.into_int_value(), ""),
        };
        self.as_byte(match op {
            Compare::Eq => integers(IntPredicate::EQ),
            Compare::Ne => integers(IntPredicate::NE),
            Compare::SignedLt => integers(IntPredicate::SLT),
            Compare::SignedLe => integers(IntPredicate::SLE),
            Compare::UnsignedLt => integers(IntPredicate::ULT),
            Compare::UnsignedLe => integers(IntPredicate::ULE),
            Compare::FloatEq => floats(FloatPredicate::OEQ),
            Compare::FloatNe => floats(FloatPredicate::UNE),
            Compare::FloatLt => floats(FloatPredicate::OLT),
            Compare::FloatLe => floats(FloatPredicate::OLE),
        }?)
    }

    pub fn convert(&self, op: Convert, operand: Value, to: Scalar) -> Built<BasicValueEnum<'c>> {
        let (b, x, ty) = (&self.builder, self.value(operand), self.unit.scalar_type(to));
        Ok(match op {
            Convert::Truncate => b.build_int_truncate(x.into_int_value(), ty.into_int_type(), "")?.into(),
            Convert::SignExtend => b.build_int_s_extend(x.into_int_value(), ty.into_int_type(), "")?.into(),
            Convert::ZeroExtend => b.build_int_z_extend(x.into_int_value(), ty.into_int_type(), "")?.into(),
            Convert::Bitcast if x.is_float_value() => b.build_bit_cast(x, ty, "")?,
            Convert::Bitcast => self.reinterpret(self.integer(operand)?, to)?,
            Convert::SignedToFloat => b.build_signed_int_to_float(x.into_int_value(), ty.into_float_type(), "")?.into(),
            Convert::FloatToSigned => (self.unit.processor.truncate_float)(self, x.into_float_value(), to)?,
            Convert::FloatToUnsigned => self.call_intrinsic("llvm.fptoui.sat", &[ty, x.get_type()], &[x.into()])?,
            Convert::FloatResize => b.build_float_cast(x.into_float_value(), ty.into_float_type(), "")?.into(),
        })
    }

    pub fn multiply_wide(&mut self, inst: &Inst) -> Built {
        let (b, word, wide) = (&self.builder, self.unit.context.i64_type(), self.unit.context.i128_type());
        let x = b.build_int_z_extend(self.integer(inst.args[0])?, wide, "")?;
        let y = b.build_int_z_extend(self.integer(inst.args[1])?, wide, "")?;
        let product = b.build_int_mul(x, y, "")?;
        let high = b.build_right_shift(product, wide.const_int(64, false), false, "")?;
        let (low, high) = (b.build_int_truncate(product, word, "")?, b.build_int_truncate(high, word, "")?);
        self.define(inst.results[0], low);
        self.define(inst.results[1], high);
        Ok(())
    }

    pub fn with_carry(&mut self, inst: &Inst) -> Built {
        let args = [0, 1, 2].map(|index| self.value(inst.args[index]).into_int_value());
        let [result, carry] = (self.unit.processor.with_carry)(self, inst.op == Op::SubBorrow, args)?;
        self.define(inst.results[0], result);
        self.define(inst.results[1], self.builder.build_int_z_extend(carry, self.unit.context.i64_type(), "")?);
        Ok(())
    }

    pub fn multiply_add(&self, inst: &Inst) -> Built<BasicValueEnum<'c>> {
        let args = [0, 1, 2].map(|index| self.value(inst.args[index]).into());
        let ty = [self.type_of(inst.results[0])];
        let result = self.call_intrinsic("llvm.fma", &ty, &args)?;
        match self.unit.processor.misjoins_negation {
            true => self.call_intrinsic("llvm.arithmetic.fence", &ty, &[result.into()]),
            false => Ok(result),
        }
    }
}
