//! Turns variables into SSA values once inlining has removed every use of their address.

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;
use gantry_base::Map;
use gantry_ssa::{Block, Function, Inst, Op, Register, Registers, Value, Values};
use gantry_types::Type;
use smallvec::smallvec;

use crate::simplify::{forward, origin};

pub use gantry_ssa::is_flat;

/// For each address within a promotable variable, that variable's `Alloc`.
type Variables = SecondaryMap<Value, PackedOption<Value>>;

/// Takes a simplified function, and returns whether it changed.
pub fn run(function: &mut Function) -> bool {
    let order = function.reverse_postorder();
    let Some(variables) = find_variables(function, &order) else { return false };
    let mut promoter = Promoter { function, variables, registers: Registers::default(), by_variable: Map::default() };
    order.iter().for_each(|&block| promoter.rewrite(block));
    promoter.registers.resolve(function);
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

struct Promoter<'a> {
    function: &'a mut Function,
    variables: Variables,
    registers: Registers,
    by_variable: Map<Value, Register>,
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
            let register = self.register(address);
            self.registers.name(register, note.variable);
            let value = Some(self.read(block, address));
            self.function.debug.notes[index] = gantry_ssa::Note { value, indirections: 0, ..note };
        }
    }

    fn register(&mut self, variable: Value) -> Register {
        let ty = self.content_type(variable);
        *self.by_variable.entry(variable).or_insert_with(|| self.registers.add(ty))
    }

    fn content_type(&self, address: Value) -> Type {
        self.function.values[address].ty.pointee().expect("an address is a pointer")
    }

    /// Adds an instruction whose type is that of what `address` points to.
    fn add(&mut self, block: Block, address: Value, op: Op, args: Values) -> Value {
        let (ty, site) = (self.content_type(address), self.function.values[address].site);
        let value = self.function.values.push(Inst { op, args, ty, site });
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
        let register = self.register(address);
        self.registers.read(self.function, block, register)
    }

    fn write(&mut self, block: Block, address: Value, value: Value) {
        let Some((outer, index)) = self.field_of(address) else {
            let register = self.register(address);
            self.registers.write(block, register, value);
            let notes = self.registers.notes(self.function, register, value);
            self.function.blocks[block].insts.extend(notes);
            return;
        };
        let whole = self.read(block, outer);
        let whole = self.add(block, outer, Op::WithField(index), smallvec![whole, value]);
        self.write(block, outer, whole);
    }
}
