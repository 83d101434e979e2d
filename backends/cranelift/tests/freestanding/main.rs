//! Runs generated code, and compares what it computes with Rust's answers.

mod harness;

use gantry_lir::Scalar::{F32, F64, I8, I16, I32, I64, Ptr};
use gantry_lir::*;
use harness::{Builder, run};

const NORMAL: Access = Access::Normal;

fn mask(scalar: Scalar) -> u64 {
    u64::MAX >> (64 - 8 * scalar.bytes())
}

fn signed(bits: u64, scalar: Scalar) -> i64 {
    (bits << (64 - 8 * scalar.bytes())) as i64 >> (64 - 8 * scalar.bytes())
}

#[test]
fn arithmetic_with_constants() {
    use Binary::*;
    for scalar in [I8, I16, I32, I64] {
        let top = mask(scalar) / 2;
        let samples = [0, 1, 2, 3, 7, 10, 64, 100, 641, 1_000_000_007, top - 1, top, top + 1, top + 2, !6, !0];
        let samples = samples.map(|sample| sample & mask(scalar));
        let (mut functions, mut expected) = (Vec::new(), Vec::new());
        let (mut main, _) = Builder::new("main", &[], &[]);
        for (op, y) in [Add, Mul, SignedDiv, SignedRem, UnsignedDiv, UnsignedRem]
            .into_iter()
            .flat_map(|op| samples.map(|y| (op, y)))
        {
            if y == 0 || y == mask(scalar) {
                continue;
            }
            let name = format!("f{}", functions.len());
            let (mut f, params) = Builder::new(&name, &[scalar], &[]);
            let right = f.constant(y, scalar);
            let result = f.op(Op::Binary(op), &[params[0], right], scalar);
            f.report(result);
            functions.push(f.finish(&[]));
            for x in samples {
                let left = main.constant(x, scalar);
                main.call(&name, &[left], &[]);
                let result = match op {
                    Add => x.wrapping_add(y),
                    Mul => x.wrapping_mul(y),
                    SignedDiv => (signed(x, scalar) / signed(y, scalar)) as u64,
                    SignedRem => (signed(x, scalar) % signed(y, scalar)) as u64,
                    UnsignedDiv => x / y,
                    _ => x % y,
                };
                expected.push(result & mask(scalar));
            }
        }
        functions.push(main.finish(&[]));
        assert_eq!(run(functions), expected, "{scalar:?}");
    }
}

#[test]
fn conversions_bits_and_carries() {
    let least = 1 << 63;
    let float = |x: f64| (x.to_bits(), F64);
    let word = |x: u64| (x, I64);
    type Values<'a> = &'a [(u64, Scalar)];
    let cases: &[(Op, Values, Values)] = &[
        (Op::Convert(Convert::FloatToSigned), &[float(-2.9)], &[word(!1)]),
        (Op::Convert(Convert::FloatToSigned), &[float(f64::NAN)], &[word(least)]),
        (Op::Convert(Convert::FloatToSigned), &[float(1e30)], &[word(least)]),
        (Op::Convert(Convert::FloatToSigned), &[(3e9f32.to_bits().into(), F32)], &[(1 << 31, I32)]),
        (Op::Convert(Convert::SignedToFloat), &[(0xffff_ffff, I32)], &[float(-1.0)]),
        (Op::Unary(Unary::LeadingZeros), &[(0, I16)], &[(16, I16)]),
        (Op::Unary(Unary::TrailingZeros), &[(0, I8)], &[(8, I8)]),
        (Op::Unary(Unary::PopCount), &[word(0xf0f1)], &[word(9)]),
        (Op::Binary(Binary::ShiftLeft), &[(1, I8), (9, I8)], &[(2, I8)]),
        (Op::Compare(Compare::SignedLt), &[(0xff, I8), (1, I8)], &[(1, I8)]),
        (Op::MulWide, &[word(least), word(6)], &[word(0), word(3)]),
        (Op::AddCarry, &[word(!0), word(0), word(1)], &[word(0), word(1)]),
        (Op::SubBorrow, &[word(0), word(1), word(1)], &[word(!1), word(1)]),
    ];
    let (mut main, _) = Builder::new("main", &[], &[]);
    for &(op, args, results) in cases {
        let args: Vec<Value> = args.iter().map(|&(bits, scalar)| main.constant(bits, scalar)).collect();
        let scalars: Vec<Scalar> = results.iter().map(|result| result.1).collect();
        main.emit(op, &args, &scalars).into_iter().for_each(|result| main.report(result));
    }
    let expected: Vec<u64> = cases.iter().flat_map(|case| case.2).map(|result| result.0).collect();
    assert_eq!(run(vec![main.finish(&[])]), expected);
}

#[test]
fn switches_dense_and_sparse() {
    let keys: Vec<u64> = (10..20).chain([22, 500, 9000, 1 << 32, (1 << 32) + 12, u64::MAX]).collect();
    let (mut f, params) = Builder::new("f", &[I64], &[I64]);
    let entry = f.block;
    let mut returning = |bits| {
        let (block, result) = (f.new_block(), f.constant(bits, I64));
        f.returns(&[result]);
        block
    };
    let (cases, default) = (keys.iter().map(|&key| (key, returning(!key))).collect(), returning(7));
    f.function.blocks[entry].exit = Exit::Switch { value: params[0], cases, default };
    let probes: Vec<u64> = keys.iter().flat_map(|&key| [key - 1, key, key ^ 1 << 32]).collect();
    let (mut main, _) = Builder::new("main", &[], &[]);
    for &probe in &probes {
        let probe = main.constant(probe, I64);
        let result = main.call("f", &[probe], &[I64])[0];
        main.report(result);
    }
    let expected: Vec<u64> = probes.iter().map(|&probe| if keys.contains(&probe) { !probe } else { 7 }).collect();
    assert_eq!(run(vec![f.function, main.finish(&[])]), expected);
}

#[test]
fn overlapping_copies_and_clears() {
    let (mut main, _) = Builder::new("main", &[], &[]);
    let mut memory: Vec<u8> = (0..=255).collect();
    let base = main.op(Op::Address("counting".into()), &[], Ptr);
    let at = |main: &mut Builder, offset: usize| {
        let offset = main.constant(offset as u64, I64);
        main.op(Op::PtrAdd, &[base, offset], Ptr)
    };
    for (to, from, size) in [(3, 0, 127), (100, 109, 31), (200, 201, 3)] {
        let args = [at(&mut main, to), at(&mut main, from)];
        main.emit(Op::Copy { size: size as u64, pointers: false }, &args, &[]);
        memory.copy_within(from..from + size, to);
    }
    let start = at(&mut main, 209);
    main.emit(Op::Clear { size: 39, pointers: false }, &[start], &[]);
    memory[209..248].fill(0);
    for offset in (0..256).step_by(8) {
        let word = main.op(Op::Load { offset, access: NORMAL }, &[base], I64);
        main.report(word);
    }
    let expected: Vec<u64> = memory.as_chunks().0.iter().map(|&word| u64::from_le_bytes(word)).collect();
    assert_eq!(run(vec![main.finish(&[])]), expected);
}

#[test]
fn a_limit_of_minus_one_diverts_the_prologue() {
    let (mut f, params) = Builder::new("f", &[I64; 8], &[I64; 3]);
    f.report(params[7]);
    let (mut main, _) = Builder::new("main", &[], &[]);
    let thread = main.op(Op::Address("thread".into()), &[], Ptr);
    for (offset, bits) in [(0, 1234), (8 + 0x70, u64::MAX)] {
        let value = main.constant(bits, I64);
        main.emit(Op::Store { offset, access: NORMAL }, &[thread, value], &[]);
    }
    let args: Vec<Value> = (0..8).map(|bits| main.constant(bits, I64)).collect();
    let mut reported = vec![main.op(Op::CurrentG, &[], Ptr), main.op(Op::ThreadWord(0x70), &[], I64)];
    reported.extend(main.call("f", &args, &[I64; 3]));
    let diverted = main.op(Op::Address("diverted".into()), &[], Ptr);
    reported.push(main.op(Op::Load { offset: 0, access: NORMAL }, &[diverted], I64));
    reported.into_iter().for_each(|value| main.report(value));
    let stack_argument_bytes = 16;
    assert_eq!(
        run(vec![f.finish(&params[4..7]), main.finish(&[])]),
        [7, 1234, u64::MAX, 4, 5, 6, stack_argument_bytes]
    );
}
