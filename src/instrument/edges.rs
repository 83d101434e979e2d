//! Counts how often a function is entered, and how often each edge of its branches is taken.

use gantry_base::{Digest, Site, sym};
use gantry_contract::instrumentation::{EDGE_COUNTERS, EDGE_COUNTERS_LEN};
use gantry_ssa::{Binary, Block, BlockData, Edge, Exit, Function, Global, Op, Value, Values};
use gantry_types::Type;

use crate::{Rewriter, dictionary};

/// Adds the function's constants to `words`, in the form of [`dictionary`].
pub fn count_edges(function: &mut Function, words: &mut Vec<u8>) {
    let [low, high, ..] = Digest::of_bytes(function.id.symbol().as_bytes()).0;
    let entry = u16::from_le_bytes([low, high]);
    let mut next = entry.wrapping_add(1);
    for block in function.reverse_postorder() {
        let site = function.blocks[block].exit_site;
        let (first, mut exit) = (next, std::mem::take(&mut function.blocks[block].exit));
        let mut detour = |edge: Edge| {
            let insts = increment(function, next, site);
            next = next.wrapping_add(1);
            function.blocks.push(BlockData { params: Values::new(), insts, exit: Exit::Jump(edge), exit_site: site })
        };
        match &mut exit {
            Exit::Branch(_, yes, no) => {
                for edge in [yes, no] {
                    *edge = Edge { to: detour(edge.clone()), args: Values::new() };
                }
            }
            Exit::Switch { cases, default, .. } => {
                for target in cases.iter_mut().map(|case| &mut case.1).chain([default]) {
                    *target = detour(Edge { to: *target, args: Values::new() });
                }
            }
            _ => {}
        }
        function.blocks[block].exit = exit;
        dictionary::collect(function, block, entry, first, words);
    }
    let own = function.frames[0];
    let insts = increment(function, entry, Site { file: own.file, line: own.start_line, frame: 0 });
    function.blocks[Block::entry()].insts.splice(..0, insts);
}

/// After 255 comes 1, so that an edge that was taken never counts as one that was not.
fn increment(function: &mut Function, counter: u16, site: Site) -> Vec<Value> {
    let mut code = Rewriter::new(function, site);
    let (byte, wide) = (Type::uint8(), Type::uint32());
    let table = Global { symbol: sym!(EDGE_COUNTERS), ty: Type::array(byte, EDGE_COUNTERS_LEN), instance: None };
    let table = code.emit(Op::Global(table), &[], Type::pointer(table.ty));
    let index = code.integer(counter.into(), Type::int());
    let address = code.emit(Op::IndexAddr, &[table, index], Type::pointer(byte));
    let count = code.emit(Op::Load, &[address], byte);
    let count = code.emit(Op::Convert, &[count], wide);
    let [one, eight] = [1, 8].map(|bits| code.integer(bits, wide));
    let count = code.emit(Op::Binary(Binary::Add), &[count, one], wide);
    let carry = code.emit(Op::Binary(Binary::Shr), &[count, eight], wide);
    let count = code.emit(Op::Binary(Binary::Add), &[count, carry], wide);
    let count = code.emit(Op::Convert, &[count], byte);
    code.emit(Op::Store, &[address, count], Type::void());
    code.insts
}
