//! Variables that change but need no memory, and their translation into block parameters.
//!
//! Reading a register that the block has not written gives a placeholder. Once all edges exist, each placeholder
//! becomes either another name for the one value that reaches it or a parameter of its block.

use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap};
use gantry_base::{Map, Site};
use gantry_types::Type;
use smallvec::SmallVec;

use crate::{Block, BlockData, Edge, Exit, Function, Inst, Op, Value, Values};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Register(u32);

#[derive(Default)]
pub struct Registers {
    types: Vec<Type>,
    /// The value at the end of what has been emitted of the block.
    latest: Map<(Block, Register), Value>,
    placeholders: Vec<(Block, Register, Value)>,
    /// The variables that a debugger knows each as.
    names: Map<Register, SmallVec<[u32; 1]>>,
}

/// A placeholder in a block with several predecessors, and what comes from each of them.
struct Merge {
    block: Block,
    register: Register,
    value: Value,
    incoming: Values,
}

type Predecessors = SecondaryMap<Block, SmallVec<[Block; 4]>>;

/// For each value, one that is equal to it, or itself.
struct Aliases(Vec<Value>);

impl Aliases {
    fn find(&mut self, mut value: Value) -> Value {
        while self.0[value.index()] != value {
            let next = self.0[value.index()];
            self.0[value.index()] = self.0[next.index()];
            value = next;
        }
        value
    }

    /// Makes the merge an alias if only one other value reaches it.
    fn absorb(&mut self, merge: &Merge) -> bool {
        let mut only = None;
        for &incoming in &merge.incoming {
            let incoming = self.find(incoming);
            if incoming != merge.value && *only.get_or_insert(incoming) != incoming {
                return false;
            }
        }
        self.0[merge.value.index()] = only.expect("a register is written before it is read");
        true
    }
}

impl Registers {
    pub fn add(&mut self, ty: Type) -> Register {
        self.types.push(ty);
        Register(self.types.len() as u32 - 1)
    }

    pub fn name(&mut self, register: Register, variable: u32) {
        self.names.entry(register).or_default().push(variable);
    }

    /// The instructions that tell a debugger of the register's new value.
    pub fn notes(&self, function: &mut Function, register: Register, value: Value) -> Values {
        let names = self.names.get(&register).into_iter().flatten();
        names.map(|&variable| function.add_note(variable, value, 0)).collect()
    }

    pub fn write(&mut self, block: Block, register: Register, value: Value) {
        self.latest.insert((block, register), value);
    }

    pub fn read(&mut self, function: &mut Function, block: Block, register: Register) -> Value {
        *self.latest.entry((block, register)).or_insert_with(|| {
            let ty = self.types[register.0 as usize];
            let site = Site { file: function.frames[0].file, line: function.frames[0].start_line, frame: 0 };
            let value = function.values.push(Inst { op: Op::Param, args: Values::new(), ty, site });
            self.placeholders.push((block, register, value));
            value
        })
    }

    /// Replaces the placeholders. It leaves only the reachable blocks, in reverse postorder.
    pub fn resolve(mut self, function: &mut Function) {
        let mut order = function.reverse_postorder();
        if !self.placeholders.is_empty() {
            let mut predecessors = function.predecessors(&order);
            predecessors.values_mut().for_each(SmallVec::dedup);
            let mut merges = self.merges(function, &predecessors, &order);
            let mut aliases = Aliases(function.values.keys().collect());
            let mut count = usize::MAX;
            while merges.len() < count {
                count = merges.len();
                merges.retain(|merge| !aliases.absorb(merge));
            }
            if add_parameters(function, &predecessors, &order, &merges) {
                order = function.reverse_postorder();
            }
            for &block in &order {
                let block = &mut function.blocks[block];
                for &inst in &block.insts {
                    function.values[inst].args.iter_mut().for_each(|arg| *arg = aliases.find(*arg));
                }
                block.exit.map_uses(|value| aliases.find(value));
            }
            function.debug.notes.iter_mut().for_each(|note| note.value = note.value.map(|value| aliases.find(value)));
            for merges in merges.chunk_by(|a, b| a.block == b.block) {
                let notes: Values =
                    merges.iter().flat_map(|merge| self.notes(function, merge.register, merge.value)).collect();
                function.blocks[merges[0].block].insts.splice(0..0, notes);
            }
        }
        renumber(function, &order);
    }

    /// Traces each placeholder back. The result is in the blocks' order, so that few passes simplify it.
    fn merges(&mut self, function: &mut Function, predecessors: &Predecessors, order: &[Block]) -> Vec<Merge> {
        let mut merges = Vec::new();
        while let Some((block, register, value)) = self.placeholders.pop() {
            let sources = predecessors[block].iter();
            let incoming: Values = sources.map(|&from| self.at_end(function, predecessors, from, register)).collect();
            if !incoming.is_empty() {
                merges.push(Merge { block, register, value, incoming });
            }
        }
        let mut rank = SecondaryMap::with_capacity(function.blocks.len());
        order.iter().enumerate().for_each(|(index, &block)| rank[block] = index);
        merges.sort_unstable_by_key(|merge| (rank[merge.block], merge.value));
        merges
    }

    fn at_end(
        &mut self,
        function: &mut Function,
        predecessors: &Predecessors,
        end: Block,
        register: Register,
    ) -> Value {
        let mut block = end;
        while let [only] = predecessors[block][..]
            && !self.latest.contains_key(&(block, register))
        {
            block = only;
        }
        let value = self.read(function, block, register);
        let mut passed = end;
        while passed != block {
            self.write(passed, register, value);
            passed = predecessors[passed][0];
        }
        value
    }
}

/// Makes each merge a parameter. Returns whether it added blocks, to carry arguments that a switch cannot.
fn add_parameters(function: &mut Function, predecessors: &Predecessors, order: &[Block], merges: &[Merge]) -> bool {
    let mut arguments: Map<(Block, Block), Values> = Map::default();
    for merge in merges {
        function.blocks[merge.block].params.push(merge.value);
        for (&from, &incoming) in predecessors[merge.block].iter().zip(&merge.incoming) {
            arguments.entry((from, merge.block)).or_default().push(incoming);
        }
    }
    let block_count = function.blocks.len();
    for &from in order {
        let mut exit = std::mem::take(&mut function.blocks[from].exit);
        for edge in exit.edges_mut() {
            edge.args.extend(arguments.get(&(from, edge.to)).into_iter().flatten().copied());
        }
        if matches!(exit, Exit::Switch { .. }) {
            let exit_site = function.blocks[from].exit_site;
            let mut detours = Map::default();
            exit.map_successors(|to| {
                let Some(args) = arguments.get(&(from, to)) else { return to };
                *detours.entry(to).or_insert_with(|| {
                    let exit = Exit::Jump(Edge { to, args: args.clone() });
                    function.blocks.push(BlockData { exit, exit_site, ..BlockData::default() })
                })
            });
        }
        function.blocks[from].exit = exit;
    }
    function.blocks.len() > block_count
}

fn renumber(function: &mut Function, order: &[Block]) {
    let mut numbers = SecondaryMap::with_default(Block::entry());
    let mut blocks = PrimaryMap::<Block, BlockData>::with_capacity(order.len());
    for &block in order {
        numbers[block] = blocks.push(std::mem::take(&mut function.blocks[block]));
    }
    blocks.values_mut().for_each(|block| block.exit.map_successors(|to| numbers[to]));
    function.blocks = blocks;
}
