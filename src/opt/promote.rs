//! Turns variables into SSA values once inlining has removed every use of their address.

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;
use gantry_base::Map;
use gantry_ssa::{Block, BlockData, Edge, Exit, Function, Inst, Op, Value, Values};
use gantry_types::Type;
use smallvec::{SmallVec, smallvec};

use crate::simplify::{forward, origin};

pub use gantry_ssa::is_flat;

/// For each address within a promotable variable, that variable's `Alloc`.
type Variables = SecondaryMap<Value, PackedOption<Value>>;

/// Takes a simplified function, and returns whether it changed.
pub fn run(function: &mut Function) -> bool {
    let order = function.reverse_postorder();
    let Some(variables) = find_variables(function, &order) else { return false };
    split_switch_edges(function, &order);
    let order = function.reverse_postorder();
    let predecessors = function.predecessors(&order);
    let mut promoter = Promoter {
        function,
        variables,
        predecessors,
        at_end: Map::default(),
        at_start: Map::default(),
        reads: vec![],
        names: Map::default(),
    };
    order.iter().for_each(|&block| promoter.rewrite(block));
    promoter.connect();
    true
}

fn find_variables(function: &Function, order: &[Block]) -> Option<Variables> {
    let mut variables = Variables::new();
    let mut addresses = Vec::new();
    let mut pinned = SecondaryMap::<Value, bool>::new();
    for data in order.iter().map(|&block| &function.blocks[block]) {
        for &value in &data.insts {
            let inst = &function.values[value];
            let addressed = match inst.op {
                Op::Load | Op::Store | Op::Clear | Op::NilCheck | Op::FieldAddr(_) => 1,
                _ => 0,
            };
            variables[value] = match inst.op {
                Op::Alloc(_) if inst.ty.pointee().is_some_and(is_flat) => value.into(),
                Op::FieldAddr(_) => variables[inst.args[0]],
                _ => None.into(),
            };
            addresses.extend(variables[value].map(|_| value));
            inst.args[addressed..].iter().filter_map(|&arg| variables[arg].expand()).for_each(|at| pinned[at] = true);
        }
        data.exit.uses().filter_map(|used| variables[used].expand()).for_each(|variable| pinned[variable] = true);
    }
    let mut any = false;
    for address in addresses {
        match pinned[variables[address].unwrap()] {
            true => variables[address] = None.into(),
            false => any = true,
        }
    }
    any.then_some(variables)
}

/// A switch's edges carry no arguments, so each that leads to a join gets a block of its own.
fn split_switch_edges(function: &mut Function, order: &[Block]) {
    let predecessors = function.predecessors(order);
    for &block in order {
        if !matches!(function.blocks[block].exit, Exit::Switch { .. }) {
            continue;
        }
        let mut exit = std::mem::take(&mut function.blocks[block].exit);
        let exit_site = function.blocks[block].exit_site;
        let mut landings = Map::default();
        exit.map_successors(|to| {
            if predecessors[to].iter().all(|&from| from == block) {
                return to;
            }
            let exit = Exit::Jump(Edge { to, args: smallvec![] });
            *landings
                .entry(to)
                .or_insert_with(|| function.blocks.push(BlockData { exit, exit_site, ..Default::default() }))
        });
        function.blocks[block].exit = exit;
    }
}

struct Promoter<'a> {
    function: &'a mut Function,
    variables: Variables,
    predecessors: SecondaryMap<Block, SmallVec<[Block; 4]>>,
    /// What a variable holds at the end, and at the start, of a block.
    at_end: Map<(Block, Value), Value>,
    at_start: Map<(Block, Value), Value>,
    /// The instructions that stand for a variable's value at the start of a block, until `connect` finds it.
    reads: Vec<(Block, Value, Value)>,
    /// What a debugger knows each variable as.
    names: Map<Value, SmallVec<[u32; 1]>>,
}

impl Promoter<'_> {
    fn rewrite(&mut self, block: Block) {
        for value in std::mem::take(&mut self.function.blocks[block].insts) {
            if let Op::Note(index) = self.function.values[value].op {
                self.rewrite_note(block, index as usize);
            }
            let inst = &self.function.values[value];
            let address = if matches!(inst.op, Op::Alloc(_)) { Some(value) } else { inst.args.first().copied() };
            let Some(address) = address.filter(|&address| self.variables[address].is_some()) else {
                self.function.blocks[block].insts.push(value);
                continue;
            };
            match inst.op {
                Op::Load => {
                    let held = self.read(block, address);
                    forward(self.function, value, held);
                    self.function.blocks[block].insts.push(value);
                }
                Op::Store => {
                    let stored = self.add(block, address, Op::Retype, smallvec![inst.args[1]]);
                    self.write(block, address, stored);
                }
                Op::Alloc(_) | Op::Clear => {
                    let zero = self.add(block, address, Op::Zero, smallvec![]);
                    self.write(block, address, zero);
                }
                _ => {}
            }
        }
    }

    /// A note on a variable's memory becomes one on its value.
    fn rewrite_note(&mut self, block: Block, index: usize) {
        let note = self.function.debug.notes[index];
        let address = note.value.filter(|_| note.indirections == 1).map(|value| origin(self.function, value));
        if let Some(address) = address.filter(|&address| self.variables[address].expand() == Some(address)) {
            self.names.entry(address).or_default().push(note.variable);
            let value = Some(self.read(block, address));
            self.function.debug.notes[index] = gantry_ssa::Note { value, indirections: 0, ..note };
        }
    }

    fn notes(&mut self, variable: Value, held: Value) -> Values {
        self.names.get(&variable).into_iter().flatten().map(|&name| self.function.add_note(name, held, 0)).collect()
    }

    fn content_type(&self, address: Value) -> Type {
        self.function.values[address].ty.pointee().expect("an address is a pointer")
    }

    fn make(&mut self, address: Value, op: Op, args: Values) -> Value {
        let (ty, site) = (self.content_type(address), self.function.values[address].site);
        self.function.values.push(Inst { op, args, ty, site })
    }

    /// Adds an instruction whose type is that of what `address` points to.
    fn add(&mut self, block: Block, address: Value, op: Op, args: Values) -> Value {
        let value = self.make(address, op, args);
        self.function.blocks[block].insts.push(value);
        value
    }

    fn field_of(&self, address: Value) -> Option<(Value, u32)> {
        let inst = &self.function.values[address];
        if let Op::FieldAddr(index) = inst.op { Some((inst.args[0], index)) } else { None }
    }

    fn read(&mut self, block: Block, address: Value) -> Value {
        if let Some((outer, index)) = self.field_of(address) {
            let whole = self.read(block, outer);
            return self.add(block, address, Op::Field(index), smallvec![whole]);
        }
        if let Some(&held) = self.at_end.get(&(block, address)) {
            return held;
        }
        let read = self.add(block, address, Op::Zero, smallvec![]);
        self.reads.push((block, address, read));
        self.at_end.insert((block, address), read);
        read
    }

    fn write(&mut self, block: Block, address: Value, value: Value) {
        let Some((outer, index)) = self.field_of(address) else {
            self.at_end.insert((block, address), value);
            let notes = self.notes(address, value);
            self.function.blocks[block].insts.extend(notes);
            return;
        };
        let whole = self.read(block, outer);
        let whole = self.add(block, outer, Op::WithField(index), smallvec![whole, value]);
        self.write(block, outer, whole);
    }

    fn connect(&mut self) {
        for (block, variable, read) in std::mem::take(&mut self.reads) {
            let held = self.value_at_start(block, variable);
            forward(self.function, read, held);
        }
    }

    fn value_at_end(&mut self, block: Block, variable: Value) -> Value {
        self.at_end.get(&(block, variable)).copied().unwrap_or_else(|| self.value_at_start(block, variable))
    }

    /// The `Alloc` dominates every use, so the search never reaches the entry.
    fn value_at_start(&mut self, block: Block, variable: Value) -> Value {
        if let Some(&known) = self.at_start.get(&(block, variable)) {
            return known;
        }
        let mut sources = self.predecessors[block].clone();
        sources.dedup();
        if let [only] = sources[..] {
            let held = self.value_at_end(only, variable);
            self.at_start.insert((block, variable), held);
            return held;
        }
        let param = self.make(variable, Op::Param, smallvec![]);
        self.function.blocks[block].params.push(param);
        let notes = self.notes(variable, param);
        self.function.blocks[block].insts.splice(0..0, notes);
        self.at_start.insert((block, variable), param);
        for source in sources {
            let held = self.value_at_end(source, variable);
            let edges = self.function.blocks[source].exit.edges_mut();
            edges.filter(|edge| edge.to == block).for_each(|edge| edge.args.push(held));
        }
        param
    }
}
