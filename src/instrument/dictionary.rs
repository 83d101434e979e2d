//! The constants that code compares with, which a fuzzer would take long to guess.
//!
//! A word is two counters of two bytes each, a kind, a length and so many bytes. The counters are those of the two ways
//! on from the comparison, so the fuzzer can prefer a word whose comparison has so far always come out the same.
//! `patches/internal/fuzz/dictionary.go` reads this.

use gantry_ssa::{Block, Exit, Function, Intrinsic, Op, Value};

const TEXT: u8 = 0;
/// Its lowest byte comes first.
const INTEGER: u8 = 1;
const LONGEST_TEXT: usize = 64;

/// A constant that is passed to one of these is compared with.
const SEARCHERS: [&str; 4] = ["bytes", "strings", "internal/bytealg", "internal/stringslite"];

/// `first` is the counter of the block's first edge, if it branches, and `entry` that of the function.
pub fn collect(function: &Function, block: Block, entry: u16, first: u16, words: &mut Vec<u8>) {
    let data = &function.blocks[block];
    let ways = if matches!(data.exit, Exit::Branch(..)) { [first, first.wrapping_add(1)] } else { [entry; 2] };
    for inst in data.insts.iter().map(|&value| &function.values[value]) {
        let searches = |package: gantry_types::Package| SEARCHERS.contains(&package.path().as_str());
        match inst.op {
            Op::Compare(_) => inst.args.iter().for_each(|&arg| constant(function, arg, ways, words)),
            Op::Call(callee) if callee.func().is_some_and(|func| searches(func.package())) => {
                inst.args.iter().for_each(|&arg| constant(function, arg, ways, words));
            }
            _ => {}
        }
    }
    if let Exit::Switch { value, cases, .. } = &data.exit {
        let default = first.wrapping_add(cases.len() as u16);
        for (index, &(key, _)) in cases.iter().enumerate() {
            integer(key, function.values[*value].ty.size(), [first.wrapping_add(index as u16), default], words);
        }
    }
}

fn constant(function: &Function, value: Value, ways: [u16; 2], words: &mut Vec<u8>) {
    let inst = &function.values[value];
    match &inst.op {
        Op::Retype | Op::ConvertString(_) | Op::Intrinsic(Intrinsic::StringAsBytes) => {
            constant(function, inst.args[0], ways, words);
        }
        Op::String(text) if (2..=LONGEST_TEXT).contains(&text.len()) => word(TEXT, text, ways, words),
        &Op::Int(bits) => integer(bits, inst.ty.size(), ways, words),
        _ => {}
    }
}

fn integer(bits: u64, size: u64, ways: [u16; 2], words: &mut Vec<u8>) {
    // The engine's own mutations soon find a single byte.
    if size > 1 && (bits as i64).unsigned_abs() > 0xff {
        word(INTEGER, &bits.to_le_bytes()[..size as usize], ways, words);
    }
}

fn word(kind: u8, bytes: &[u8], ways: [u16; 2], words: &mut Vec<u8>) {
    words.extend(ways.map(u16::to_le_bytes).as_flattened());
    words.extend([kind, bytes.len() as u8]);
    words.extend(bytes);
}
