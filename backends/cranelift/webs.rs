//! Keeps register allocation linear in huge functions.
//!
//! The allocator joins a block parameter with its arguments, and a two-address result with its operand, at a cost
//! quadratic in the size of the web that results. A variable that thousands of branches change is one such web. So a
//! parameter that would make a web too large is passed in memory, which cuts the web there.

use cranelift_codegen::entity::SecondaryMap;
use gantry_base::Set;
use gantry_lir::{Block, Edge, Exit, Function, Op, Value};

const LARGEST_WEB: u32 = 500;

/// A union-find forest.
#[derive(Default)]
struct Webs {
    parents: SecondaryMap<Value, Option<Value>>,
    /// For a root, how many other values its web has.
    others: SecondaryMap<Value, u32>,
}

impl Webs {
    fn root(&self, mut value: Value) -> Value {
        while let Some(parent) = self.parents[value] {
            value = parent;
        }
        value
    }

    fn join(&mut self, a: Value, b: Value) {
        let (a, b) = (self.root(a), self.root(b));
        let (large, small) = if self.others[a] >= self.others[b] { (a, b) } else { (b, a) };
        if large != small {
            self.parents[small] = Some(large);
            self.others[large] += self.others[small] + 1;
        }
    }
}

pub fn parameters_in_memory(function: &Function) -> Vec<Value> {
    if function.order.len() < LARGEST_WEB as usize {
        return Vec::new();
    }
    let (mut webs, mut incoming) = (Webs::default(), SecondaryMap::<Block, Vec<&Edge>>::new());
    // One slot cannot serve both edges of a branch.
    let mut entered_twice = Set::default();
    for data in function.order.iter().map(|&block| &function.blocks[block]) {
        for inst in data.insts.iter().filter(|inst| matches!(inst.op, Op::Binary(_) | Op::Unary(_) | Op::PtrAdd)) {
            webs.join(inst.results[0], inst.args[0]);
        }
        match &data.exit {
            Exit::Branch(_, taken, other) if taken.to == other.to => drop(entered_twice.insert(taken.to)),
            exit => exit.edges().for_each(|edge| incoming[edge.to].push(edge)),
        }
    }
    let mut in_memory = Vec::new();
    for &block in function.order[1..].iter().filter(|block| !entered_twice.contains(block)) {
        for (index, &param) in function.blocks[block].params.iter().enumerate() {
            let members = incoming[block].iter().map(|edge| edge.args[index]).chain([param]);
            let roots: Set<Value> = members.map(|member| webs.root(member)).collect();
            let size = incoming[block].len() as u32 + roots.iter().map(|&root| webs.others[root]).sum::<u32>();
            if size > LARGEST_WEB {
                in_memory.push(param);
            } else {
                roots.into_iter().for_each(|root| webs.join(param, root));
            }
        }
    }
    in_memory
}
