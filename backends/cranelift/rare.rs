//! Calls that seldom happen, such as write barriers and preemption. They go through a thunk that preserves every
//! register, so the code around them keeps its values where it likes.

use gantry_base::{Frame, Set, Symbol};
use gantry_contract::Machine;
use gantry_contract::symbol::preserving_entry;
use gantry_lir::{BlockData, CallKind, Exit, Function, Inst, Op};
use gantry_object::frame_layout::FrameLayout;
use gantry_object::{Atom, AtomKind, CodeInfo, Linkage, Reloc};

use crate::processor::{Processor, Thunk};

/// The callee, if the instruction is such a call.
pub fn callee(block: &BlockData, inst: &Inst, machine: &Machine) -> Option<Symbol> {
    let Op::Call(symbol, kind) = inst.op else { return None };
    let is_poll = kind == CallKind::Normal && inst.args.is_empty() && block.insts.len() == 1;
    let is_detour = block.cold && matches!(block.exit, Exit::Jump(_)) && (is_poll || kind == CallKind::Leaf);
    (is_detour && inst.results.is_empty() && inst.args.len() <= machine.arguments.integers.len()).then_some(symbol)
}

pub fn thunks(functions: &[Function], processor: &Processor) -> Vec<Atom> {
    let blocks = functions.iter().flat_map(|function| function.order.iter().map(|&block| &function.blocks[block]));
    let callees = blocks
        .filter(|block| block.cold)
        .flat_map(|block| block.insts.iter().filter_map(|inst| callee(block, inst, processor.machine)));
    let mut seen = Set::default();
    callees.filter(|&callee| seen.insert(callee)).map(|callee| thunk(callee, processor)).collect()
}

fn thunk(callee: Symbol, processor: &Processor) -> Atom {
    let name = preserving_entry(&callee);
    let Thunk { bytes, call_at: offset, layout, map } = (processor.preserving_call)();
    let (kind, addend) = processor.call;
    let frame_layout = FrameLayout::encode(layout.as_ref());
    Atom {
        name,
        linkage: Linkage::Mergeable,
        align: processor.function_alignment,
        size: bytes.len() as u64,
        bytes,
        relocs: vec![Reloc { offset, kind, target: callee, addend: addend.into() }],
        kind: AtomKind::Code(Box::new(CodeInfo {
            frames: vec![Frame::generated(name)],
            frame_layout,
            frame_map: map.encode(0),
            ..CodeInfo::default()
        })),
    }
}
