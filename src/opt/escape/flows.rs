//! Where each instruction lets pointers go.

use cranelift_entity::EntityRef;
use gantry_base::Map;
use gantry_ssa::{Binary, Block, Exit, FuncRef, Function, Inst, Leak as IntrinsicLeak, Op, Placement, Value};
use gantry_types::{Basic, Kind, Pragmas, Type};

use super::graph::{Graph, Location, Role};
use super::{Callees, Sink};
use crate::loops::Loops;
use crate::simplify::{constant, is_bytes, origin};

/// Larger variables, and larger backing arrays, go to the heap, as they do with gc.
const MAX_VARIABLE: u64 = 128 << 10;
const MAX_BACKING_ARRAY: u64 = 64 << 10;

pub fn collect<'a>(function: &'a Function, callees: &'a Callees<'a>) -> Graph {
    let order = function.reverse_postorder();
    let graph = Graph::new(function.values.len(), Loops::find(function, &order));
    let (memory, call_results, first_arrays) = (Map::default(), Map::default(), Map::default());
    let mut flows = Flows { function, callees, graph, memory, call_results, first_arrays };

    let params = &function.blocks[Block::entry()].params;
    for (index, &param) in params.iter().enumerate() {
        flows.graph.set_role(at(param), Role::Input(index as u32));
    }
    let results: Vec<_> =
        (0..function.id.signature().results.len() as u32).map(|i| flows.sink(Sink::Result(i))).collect();

    for &block in &order {
        let data = &function.blocks[block];
        if flows.graph.loops.may_be_header(block) {
            let carried = data.params.iter().filter(|&&param| holds_pointers(function.values[param].ty));
            carried.for_each(|&param| flows.graph.set_role(at(param), Role::Carried(block)));
        }
        data.insts.iter().for_each(|&value| flows.inst(block, value));
        for edge in data.exit.edges() {
            function.blocks[edge.to]
                .params
                .iter()
                .zip(&edge.args)
                .for_each(|(&to, &from)| flows.assign(at(to), from, 0));
        }
        match &data.exit {
            Exit::Return(values) => results.iter().zip(values).for_each(|(&to, &from)| flows.assign(to, from, 0)),
            Exit::Panic(value) => flows.leak(*value, 0),
            _ => {}
        }
    }
    flows.graph
}

fn at(value: Value) -> Location {
    value.index() as Location
}

fn holds_pointers(ty: Type) -> bool {
    match ty.kind() {
        Kind::Tuple(members) => members.iter().any(|member| member.has_pointers()),
        _ => ty.has_pointers(),
    }
}

fn holds_more_than_strings(ty: Type) -> bool {
    match ty.under() {
        Kind::Basic(Basic::String) => false,
        Kind::Array(elem, _) => holds_more_than_strings(elem),
        Kind::Struct(fields) => fields.iter().any(|field| holds_more_than_strings(field.ty)),
        _ => ty.has_pointers(),
    }
}

struct Flows<'a> {
    function: &'a Function,
    callees: &'a Callees<'a>,
    graph: Graph,
    /// What a value is known to point to: the memory that it allocated, or a captured variable.
    memory: Map<Value, Location>,
    /// The first of the locations of a call's several results.
    call_results: Map<Value, Location>,
    /// The memory that each `Append` may start its slice in.
    first_arrays: Map<Value, Location>,
}

impl Flows<'_> {
    fn sink(&mut self, sink: Sink) -> Location {
        let location = self.graph.add(Role::Plain);
        self.graph.sinks.push((sink, location));
        location
    }

    fn assign(&mut self, to: Location, from: Value, derefs: i8) {
        if holds_pointers(self.function.values[from].ty) {
            self.graph.flow(to, at(from), derefs);
        }
    }

    fn leak(&mut self, value: Value, derefs: i8) {
        self.assign(self.graph.heap, value, derefs);
    }

    fn leak_elements(&mut self, slice: Value) {
        if matches!(self.function.values[slice].ty.under(), Kind::Slice(elem) if elem.has_pointers()) {
            self.leak(slice, 1);
        }
    }

    fn allocate(&mut self, block: Block, value: Value, placement: Placement, too_large: bool) -> Location {
        let memory = self.graph.add(Role::Memory { by: value, block, pinned: placement == Placement::Stack });
        self.graph.flow(at(value), memory, -1);
        if placement == Placement::Heap || too_large && placement == Placement::Open {
            self.graph.flow(self.graph.heap, memory, -1);
        }
        memory
    }

    /// The pointer that an address was derived from without a load.
    fn base(&self, mut address: Value) -> Value {
        loop {
            let inst = &self.function.values[address];
            match inst.op {
                Op::FieldAddr(_) | Op::IndexAddr | Op::Retype | Op::Header | Op::Slice => address = inst.args[0],
                _ => return address,
            }
        }
    }

    /// Where a store through `address` goes.
    fn target(&self, address: Value) -> Location {
        self.memory.get(&self.base(address)).copied().unwrap_or(self.graph.heap)
    }

    /// Storing `b.buf[n:]` in `b.buf` puts nothing in the object that was not there, and appending only a new array.
    fn store(&mut self, address: Value, stored: Value) {
        let (function, target) = (self.function, self.target(address));
        let mut value = stored;
        loop {
            let inst = &function.values[value];
            if let Some(&array) = self.first_arrays.get(&value) {
                self.graph.flow(target, array, -1);
            }
            match inst.op {
                Op::Retype | Op::Slice | Op::Append(_) | Op::AppendSlice => value = inst.args[0],
                Op::Load if self.base(inst.args[0]) == self.base(address) => return,
                _ => return self.assign(target, stored, 0),
            }
        }
    }

    /// Records which arguments the instruction may store through, calls aside.
    fn writes(&mut self, inst: &Inst) {
        let written = match inst.op {
            Op::Store | Op::Copy | Op::Clear | Op::Append(_) | Op::AppendSlice | Op::CopySlice | Op::ClearSlice => {
                &inst.args[..1]
            }
            // An address that becomes an integer is out of sight.
            Op::Convert | Op::CallRuntime(_) | Op::Intrinsic(_) => &inst.args[..],
            _ => return,
        };
        for &pointer in written {
            let is_own_memory = matches!(self.function.values[self.base(pointer)].op, Op::Alloc(_) | Op::MakeSlice(_));
            if !(is_own_memory && matches!(inst.op, Op::Store | Op::Copy | Op::Clear)) {
                self.assign(self.graph.written, pointer, 0);
            }
        }
    }

    fn inst(&mut self, block: Block, value: Value) {
        self.writes(&self.function.values[value]);
        let function = self.function;
        let Inst { op, args, ty, .. } = &function.values[value];
        let result = at(value);
        let yields_pointers = holds_pointers(*ty);
        match *op {
            Op::FreeVar(index) => {
                let input = function.blocks[Block::entry()].params.len() as u32 + index;
                self.graph.set_role(result, Role::Input(input));
                if ty.is_pointer() {
                    let captured = self.sink(Sink::Captured(input));
                    self.memory.insert(value, captured);
                }
            }
            Op::Field(index) if self.call_results.contains_key(&args[0]) => {
                self.graph.flow(result, self.call_results[&args[0]] + index, 0);
            }
            Op::Retype
            | Op::Compose
            | Op::Field(_)
            | Op::WithField(_)
            | Op::FieldAddr(_)
            | Op::IndexAddr
            | Op::PtrAdd
            | Op::Data
            | Op::Header
            | Op::Slice
            | Op::ChangeInterface
            | Op::Binary(_)
                if yields_pointers =>
            {
                args.iter().for_each(|&arg| self.assign(result, arg, 0));
            }
            Op::Convert if yields_pointers => self.pointer_arithmetic(result, args[0], 0),
            Op::Load if yields_pointers => self.assign(result, args[0], 1),
            Op::Store => self.store(args[0], args[1]),
            Op::Copy
                if function.values[args[1]].ty.pointee().is_none_or(Type::has_pointers)
                    && self.base(args[0]) != self.base(args[1]) =>
            {
                self.assign(self.target(args[0]), args[1], 1);
            }

            Op::Alloc(placement) => {
                let too_large = ty.pointee().is_some_and(|content| content.size() > MAX_VARIABLE);
                let memory = self.allocate(block, value, placement, too_large);
                self.memory.insert(value, memory);
            }
            Op::MakeSlice(placement) => {
                let elem_size = ty.elem().map_or(0, Type::size);
                let size = constant(function, args[1]).map_or(0, |cap| cap.saturating_mul(elem_size));
                let memory = self.allocate(block, value, placement, size > MAX_BACKING_ARRAY);
                // An array of unknown size may be on the heap after all, from where nothing may point into a stack.
                if constant(function, args[1]).is_some() {
                    self.memory.insert(value, memory);
                }
            }
            Op::Concat(placement) | Op::ConvertString(placement) | Op::MakeMap(placement) => {
                let memory = self.allocate(block, value, placement, false);
                if matches!(op, Op::ConvertString(_)) && is_bytes(*ty) {
                    self.graph.string_copies.push((value, memory));
                }
            }
            Op::MakeInterface(_) if function.values[args[0]].ty.is_direct_interface() => {
                self.assign(result, args[0], 0)
            }
            Op::MakeInterface(placement) => {
                let too_large = function.values[args[0]].ty.size() > MAX_BACKING_ARRAY;
                let memory = self.allocate(block, value, placement, too_large);
                self.assign(memory, args[0], 0);
            }
            Op::TypeAssert { .. } if yields_pointers => {
                let wanted = ty.members()[0];
                self.assign(result, args[0], i8::from(!wanted.is_interface() && !wanted.is_direct_interface()));
            }

            Op::Append(_) | Op::AppendSlice => {
                if let Op::Append(placement) = *op {
                    // It serves once for each call, so no loop reuses it.
                    let array = self.allocate(Block::entry(), value, placement, false);
                    self.first_arrays.insert(value, array);
                }
                self.assign(result, args[0], 0);
                self.leak_elements(args[0]);
                for &added in &args[1..] {
                    if *op == Op::AppendSlice { self.leak_elements(added) } else { self.leak(added, 0) }
                }
            }
            Op::CopySlice => self.leak_elements(args[1]),
            Op::MapEntry | Op::Send => self.leak(args[1], 0),
            Op::Select { ref sends, .. } => {
                let mut next = 0;
                for &is_send in sends.iter() {
                    next += 1 + usize::from(is_send);
                    if is_send {
                        self.leak(args[next - 1], 0);
                    }
                }
            }

            Op::Closure(callee, placement) if !args.is_empty() => {
                let memory = self.allocate(block, value, placement, false);
                args.iter().for_each(|&arg| self.assign(memory, arg, 0));
                self.capture(callee, args);
            }
            Op::Call(callee) => self.call(value, callee, args),
            Op::CallValue => match function.values[origin(function, args[0])].op {
                Op::Closure(callee, _) => self.call(value, callee, &args[1..]),
                _ => args[1..].iter().for_each(|&arg| self.leak(arg, 0)),
            },
            Op::CallMethod(_) | Op::Go | Op::Escape | Op::DeferAt | Op::Defer(Placement::Open | Placement::Heap) => {
                args.iter().for_each(|&arg| self.leak(arg, 0));
            }
            Op::DeferFrame { .. } => {
                // A recovery returns these without an instruction that says so.
                for (index, &cell) in args.iter().enumerate() {
                    let returned = self.graph.sinks[index].1;
                    self.assign(returned, cell, 1);
                }
            }
            Op::Intrinsic(intrinsic) => {
                for (index, &arg) in args.iter().enumerate() {
                    match intrinsic.leak(index) {
                        IntrinsicLeak::Heap => self.leak(arg, 0),
                        IntrinsicLeak::HeapUnlessStrings if holds_more_than_strings(function.values[arg].ty) => {
                            self.leak(arg, 0);
                        }
                        IntrinsicLeak::Result => self.assign(result, arg, 0),
                        IntrinsicLeak::ContentToResult => self.assign(result, arg, 1),
                        IntrinsicLeak::None | IntrinsicLeak::HeapUnlessStrings => {}
                    }
                }
            }
            _ => {}
        }
    }

    /// Finds the pointers in `unsafe.Pointer(uintptr(p) + n)`. Exclusive or is how programs hide one on purpose.
    fn pointer_arithmetic(&mut self, result: Location, value: Value, depth: u32) {
        let inst = &self.function.values[value];
        match inst.op {
            _ if inst.ty.has_pointers() => self.assign(result, value, 0),
            Op::Binary(Binary::Xor) => {}
            Op::Convert | Op::Retype | Op::Binary(_) | Op::Unary(_) if depth < 12 => {
                inst.args.iter().for_each(|&arg| self.pointer_arithmetic(result, arg, depth + 1));
            }
            _ => {}
        }
    }

    /// Applies what a literal does with its free variables, whoever calls it.
    fn capture(&mut self, callee: FuncRef, free_vars: &[Value]) {
        let Some(leaks) = (self.callees)(callee) else { return free_vars.iter().for_each(|&var| self.leak(var, 0)) };
        let first = callee.signature().params.len();
        for leak in leaks.iter().filter(|leak| leak.input as usize >= first) {
            let to = match leak.sink {
                Sink::Captured(input) => self.target(free_vars[input as usize - first]),
                Sink::Written => self.graph.written,
                Sink::Heap | Sink::Result(_) => self.graph.heap,
            };
            self.assign(to, free_vars[leak.input as usize - first], leak.derefs as i8);
        }
    }

    fn call(&mut self, call: Value, callee: FuncRef, args: &[Value]) {
        let Some(leaks) = (self.callees)(callee) else {
            let keeps_nothing = callee.func().is_some_and(|func| func.pragmas().contains(Pragmas::NOESCAPE));
            let to = if keeps_nothing { self.graph.written } else { self.graph.heap };
            return args.iter().for_each(|&arg| self.assign(to, arg, 0));
        };
        let mut first_result = at(call);
        let count = callee.signature().results.len();
        if count > 1 && leaks.iter().any(|leak| matches!(leak.sink, Sink::Result(_))) {
            let results: Vec<_> = (0..count).map(|_| self.graph.add(Role::Plain)).collect();
            results.iter().for_each(|&result| self.graph.flow(at(call), result, 0));
            first_result = results[0];
            self.call_results.insert(call, first_result);
        }
        for leak in leaks.iter().filter(|leak| (leak.input as usize) < args.len()) {
            let to = match leak.sink {
                Sink::Result(index) => first_result + index,
                Sink::Written => self.graph.written,
                Sink::Heap | Sink::Captured(_) => self.graph.heap,
            };
            self.assign(to, args[leak.input as usize], leak.derefs as i8);
        }
    }
}
