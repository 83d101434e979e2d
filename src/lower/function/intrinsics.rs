//! The functions that the compiler implements itself.

use gantry_contract::{Routine, Variable};
use gantry_lir::{self as lir, Atomic, Binary, Scalar, Unary};
use gantry_ssa::{Intrinsic, Op, Value};
use gantry_types::Type;

use super::Lowering;
use super::value::Lowered;
use crate::abi::scalar_of;
use crate::emit::{Builder, Operand, Operands};

const SIGN_BIT: u64 = 1 << 63;

/// As with gc, the instruction serves if the processor turns out to have it.
fn count_ones(b: &mut Builder, bits: Operand) -> Operand {
    if bits.is_static() {
        return b.unary(Unary::PopCount, bits);
    }
    let (word, join) = (b.resize(bits, Scalar::I64, false), b.block());
    let (count, portable) = (b.param(join, Scalar::I64), b.cold_block());
    b.within(portable, |b| {
        let count = b.unary(Unary::PopCount, word);
        b.jump((join, &[count]));
    });
    let has_instruction = b.load(Scalar::I8, Operand::address(Variable::HasPopCount.symbol()), 0);
    b.continue_if(has_instruction, (portable, &[]));
    let counted = b.call(Routine::CountOnes, &[word]);
    b.jump((join, &counted));
    b.switch_to(join);
    count
}

impl Lowering<'_> {
    pub(super) fn intrinsic(&mut self, intrinsic: Intrinsic, args: &[Value], result: Type) -> Lowered {
        use Intrinsic::*;
        self.b.function.attributes.no_inline |= intrinsic.needs_own_frame();
        let atomic = match intrinsic {
            CurrentG => return self.current_goroutine().into(),
            CallerPc => return self.ask_about_caller(Routine::CallerPc),
            CallerSp => return self.ask_about_caller(Routine::CallerSp),
            ClosurePointer => {
                return self.b.bitcast(self.context.expect("the context is declared"), Scalar::I64).into();
            }
            FuncPcAbi0 | FuncPcAbiInternal => return self.code_address(args[0]).into(),
            StringAsBytes => return self.string_as_bytes(args[0]),
            TypeHash => return self.type_hash(args[0]).into(),
            FirstInterface => return self.first_interface(args[0], &args[1..]),
            WithTable => return [self.b.pointer(self.scalar(args[1])), self.scalars(args[0])[1]].into(),
            EscapeNonString => return Lowered::default(),
            Prefetch => {
                let address = self.b.pointer(self.scalar(args[0]));
                return Lowered::Flat(self.b.inst(lir::Op::Prefetch, &[address], &[]));
            }
            KeepAlive => {
                self.keep_alive(&self.scalars(args[0])[1].into());
                return Lowered::default();
            }
            PublicationBarrier => return Lowered::Flat(self.b.inst(lir::Op::StoreFence, &[], &[])),
            AtomicLoad | AtomicLoadPointer => Atomic::Load,
            AtomicStore | AtomicStorePointer => Atomic::Store,
            AtomicSwap => Atomic::Swap,
            AtomicAdd => Atomic::Add,
            AtomicAnd => Atomic::And,
            AtomicOr => Atomic::Or,
            AtomicCompareAndSwap | AtomicCompareAndSwapPointer => Atomic::CompareAndSwap,
            _ => return self.pure_intrinsic(intrinsic, args.iter().map(|&arg| self.scalar(arg)).collect(), result),
        };
        self.atomic(atomic, args, result)
    }

    fn current_goroutine(&mut self) -> Operand {
        if !self.statics.is_movable {
            return self.b.value(lir::Op::CurrentG, &[], Scalar::Ptr);
        }
        let thread = self.b.value(lir::Op::ThreadWord(0), &[], Scalar::I64);
        let thread = self.b.pointer(thread);
        let shift = self.b.load(Scalar::I64, Operand::address(gantry_contract::Variable::ThreadWordsShift.symbol()), 0);
        let words = self.b.ptr_add(thread, shift);
        let slot = self.b.ptr_add(words, Operand::word(i64::from(self.statics.machine.thread.goroutine) as u64));
        // An ordinary load might sink below a poll, after which the goroutine may be on another thread.
        self.b.value(lir::Op::Atomic(Atomic::Load), &[slot], Scalar::Ptr)
    }

    fn ask_about_caller(&mut self, callee: Routine) -> Lowered {
        let frame = self.b.value(lir::Op::FramePointer, &[], Scalar::I64);
        Lowered::Flat(self.b.call(callee, &[frame]))
    }

    /// The code of the function in an interface.
    fn code_address(&mut self, interface: Value) -> Operand {
        let boxed = self.inst(interface);
        match matches!(boxed.op, Op::MakeInterface(_)).then(|| &self.inst(boxed.args[0]).op) {
            Some(&Op::Closure(func, _)) => {
                let code = Operand::address(self.statics.function(func));
                self.b.bitcast(code, Scalar::I64)
            }
            _ => self.b.load(Scalar::I64, self.scalars(interface)[1], 0),
        }
    }

    fn atomic(&mut self, op: Atomic, args: &[Value], result: Type) -> Lowered {
        let mut operands: Operands = args.iter().map(|&arg| self.scalar(arg)).collect();
        // The runtime passes only valid addresses, and counts on a fault for any other.
        if !self.source.attributes.no_polls {
            self.nil_check(operands[0]);
        }
        operands[0] = self.b.pointer(operands[0]);
        let scalar = match op {
            Atomic::Store => return Lowered::Flat(self.b.inst(lir::Op::Atomic(op), &operands, &[])),
            Atomic::Load | Atomic::CompareAndSwap => scalar_of(result),
            _ => self.b.scalar(operands[1]),
        };
        let old = self.b.value(lir::Op::Atomic(op), &operands, scalar);
        match op {
            Atomic::Add => self.b.binary(Binary::Add, old, operands[1]).into(),
            _ if result.members().is_empty() => Lowered::default(),
            _ => old.into(),
        }
    }

    fn pure_intrinsic(&mut self, intrinsic: Intrinsic, args: Operands, result: Type) -> Lowered {
        use Intrinsic::*;
        let tests_processor = self.statics.may_lack_popcount && self.statics.optimizes;
        let (b, x) = (&mut self.b, args[0]);
        let pair = |first: Operand, second: Operand| Lowered::tuple([first.into(), second.into()]);
        let value = match intrinsic {
            BytesAsString => return Lowered::Flat(args),
            Sqrt => b.unary(Unary::Sqrt, x),
            FloatAbs => b.unary(Unary::FloatAbs, x),
            Copysign => {
                let (magnitude, sign) = (b.bitcast(x, Scalar::I64), b.bitcast(args[1], Scalar::I64));
                let (magnitude, sign) =
                    (b.with(Binary::And, magnitude, !SIGN_BIT), b.with(Binary::And, sign, SIGN_BIT));
                let bits = b.binary(Binary::Or, magnitude, sign);
                b.bitcast(bits, Scalar::F64)
            }
            FloatBits => b.bitcast(x, scalar_of(result)),
            LeadingZeros | TrailingZeros | OnesCount | BitLen => {
                let op = match intrinsic {
                    TrailingZeros => Unary::TrailingZeros,
                    OnesCount => Unary::PopCount,
                    _ => Unary::LeadingZeros,
                };
                let count = if tests_processor && op == Unary::PopCount { count_ones(b, x) } else { b.unary(op, x) };
                let count = b.resize(count, Scalar::I64, false);
                let width = Operand::word(u64::from(8 * b.scalar(x).bytes()));
                if intrinsic == BitLen { b.binary(Binary::Sub, width, count) } else { count }
            }
            ReverseBytes => b.unary(Unary::ByteSwap, x),
            RotateLeft => {
                let count = b.resize(args[1], b.scalar(x), false);
                b.binary(Binary::RotateLeft, x, count)
            }
            MulWide | MulOverflow => {
                let (low, high) = b.mul_wide(x, args[1]);
                return if intrinsic == MulWide { pair(high, low) } else { pair(low, b.is_nonzero(high)) };
            }
            AddCarry | SubBorrow => {
                let op = if intrinsic == AddCarry { lir::Op::AddCarry } else { lir::Op::SubBorrow };
                let results = b.inst(op, &args, &[Scalar::I64; 2]);
                return pair(results[0], results[1]);
            }
            ConstantTimeSelect => {
                let is_set = b.is_nonzero(x);
                b.select(is_set, args[1], args[2])
            }
            BoolToByte => x,
            _ => unreachable!("{intrinsic:?} is not pure"),
        };
        value.into()
    }
}
