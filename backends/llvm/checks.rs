//! Which functions do without a stack check.
//!
//! The runtime keeps room below the stack limit. A small leaf fits there, and so does a short chain of the runtime's
//! own functions if none of them recurses or calls through a pointer.

use gantry_base::{Map, Set, Symbol};
use gantry_contract::StackCheck;
use gantry_lir::{CallKind, Function, Op};

/// A leaf with more instructions could spill more than there is room for.
const LEAF_INSTRUCTIONS: usize = 200;
/// The return address, the saved registers, and room for arguments and a few spills.
const FRAME_OVERHEAD: u64 = 128;

fn slot_bytes(function: &Function) -> u64 {
    function.slots.values().map(|slot| slot.size).sum()
}

fn is_small_leaf(function: &Function, check: &StackCheck) -> bool {
    let calls = |op| matches!(op, Op::CallIndirect(_) | Op::Call(_, CallKind::Normal | CallKind::ReturnsTwice));
    !function.insts().any(|inst| calls(inst.op))
        && slot_bytes(function) <= check.unchecked_frame.into()
        && function.insts().count() <= LEAF_INSTRUCTIONS
}

pub fn unchecked_functions(functions: &[Function], check: &StackCheck) -> Set<Symbol> {
    let candidates = functions.iter().filter(|function| function.attributes.may_skip_check);
    let mut chains = Chains {
        functions: candidates.map(|function| (function.name, function)).collect(),
        // Two packages of the runtime can be on a stack at once.
        most_bytes: u64::from(check.room) / 2,
        heights: Map::default(),
        checked: Set::default(),
    };
    let mut is_unchecked = |function: &&Function| {
        chains.height(function.name) != 0 || function.attributes.no_split || is_small_leaf(function, check)
    };
    functions.iter().filter(&mut is_unchecked).map(|function| function.name).collect()
}

struct Chains<'a> {
    functions: Map<Symbol, &'a Function>,
    /// What a chain within one package may take.
    most_bytes: u64,
    /// `None` while the function's callees are being visited.
    heights: Map<Symbol, Option<u64>>,
    /// Each cycle has one of these.
    checked: Set<Symbol>,
}

impl Chains<'_> {
    /// The bytes that a call takes before the next check.
    fn height(&mut self, name: Symbol) -> u64 {
        let Some(&function) = self.functions.get(&name) else { return 0 };
        if let Some(&known) = self.heights.get(&name) {
            self.checked.extend(known.is_none().then_some(name));
            return known.unwrap_or(0);
        }
        self.heights.insert(name, None);
        let mut below = 0;
        for inst in function.insts() {
            match inst.op {
                Op::Call(callee, _) => below = below.max(self.height(callee)),
                Op::CallIndirect(_) => drop(self.checked.insert(name)),
                _ => {}
            }
        }
        let total = below + FRAME_OVERHEAD + slot_bytes(function) + function.insts().count() as u64 / 4;
        let is_checked = !function.attributes.no_split && (total > self.most_bytes || self.checked.contains(&name));
        let height = if is_checked { 0 } else { total };
        self.heights.insert(name, Some(height));
        height
    }
}
