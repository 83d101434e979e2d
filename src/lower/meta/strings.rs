//! The strings that a function passes on and stores, so that the planner can tell what `MethodByName` is given.
//!
//! A *container* is an array or a slice of strings, or a pointer to a string or to one of those. Containers that may
//! share memory form one class, and a load from any of them may give whatever is stored in any.

use cranelift_entity::SecondaryMap;
use gantry_base::{Map, Set, Symbol};
use gantry_plan::{Claim, MetaBuilder, Strings};
use gantry_ssa::{Block, Function, GlobalDef, Op, Piece, Value};
use gantry_types::{Kind, Type};

use super::called_method;

/// After so many steps a string counts as unknown. This also ends a concatenation in a loop.
const MOST_STEPS: u32 = 1024;
const DEEPEST_CONCATENATION: u32 = 8;

/// A parameter of a function or a method, or a variable.
type Place = (Symbol, u32);

fn is_container(ty: Type) -> bool {
    let is_list = |ty: Type| matches!(ty.under(), Kind::Array(elem, _) | Kind::Slice(elem) if elem.is_string());
    is_list(ty) || matches!(ty.under(), Kind::Pointer(elem) if elem.is_string() || is_list(elem))
}

fn may_be_in_identifier(bytes: &[u8]) -> bool {
    bytes.iter().all(|&byte| byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii())
}

/// Joined to another, such a piece may spell anything.
fn splits_a_letter(bytes: &[u8]) -> bool {
    may_be_in_identifier(bytes) && std::str::from_utf8(bytes).is_err()
}

/// `None` if the text can be no part of an identifier.
fn text(meta: &mut MetaBuilder, bytes: &[u8]) -> Option<Strings> {
    let text = std::str::from_utf8(bytes).ok()?;
    may_be_in_identifier(bytes).then(|| Strings::Text(meta.name(text.into())))
}

pub fn note_global(meta: &mut MetaBuilder, definition: &GlobalDef) {
    let own = definition.global.symbol;
    if !is_container(Type::pointer(definition.global.ty)) {
        return;
    }
    let to = meta.name(own);
    let mut members = Vec::from_iter(text(meta, b""));
    for (_, piece) in &definition.contents {
        match piece {
            Piece::String(bytes) if splits_a_letter(bytes) => return,
            Piece::String(bytes) => members.extend(text(meta, bytes)),
            // A slice and its array hold the same strings.
            Piece::Address(array, _) => {
                let array = meta.name(array.symbol);
                members.push(Strings::Variable(array));
                meta.note(own, Claim::Passes { to: array, index: 0, strings: Strings::Variable(to) });
            }
            _ => {}
        }
    }
    meta.note(own, Claim::Passes { to, index: 0, strings: Strings::Union(members) });
}

pub fn note_function(meta: &mut MetaBuilder, function: &Function, order: &[Block]) {
    let mut flow = Flow::new(function, order);
    // In the order of their first mention. `None` is unknown.
    let mut places: Vec<(Place, Option<Vec<Strings>>)> = Vec::new();
    let (mut indices, mut escaped) = (Map::default(), Set::default());
    let mut pass = |place: Place, strings: Option<Strings>| {
        let index = *indices.entry(place).or_insert_with(|| {
            places.push((place, Some(Vec::new())));
            places.len() - 1
        });
        match (&mut places[index].1, strings) {
            (Some(known), Some(strings)) => known.push(strings),
            (known, _) => *known = None,
        }
    };
    for &value in order.iter().flat_map(|&block| &function.blocks[block].insts) {
        let inst = &function.values[value];
        let mut strings = (0..).zip(&inst.args).filter(|(_, arg)| function.values[**arg].ty.is_string()).peekable();
        let callee = match inst.op {
            Op::Call(func) if strings.peek().is_some() => func.symbol(),
            Op::CallMethod(index) if strings.peek().is_some() => called_method(function, inst.args[0], index),
            Op::Closure(func, _) => {
                escaped.insert(func.symbol());
                continue;
            }
            Op::Global(global) if is_container(inst.ty) => {
                pass((global.symbol, 0), flow.trace(meta, Source::Contents(value)));
                continue;
            }
            Op::Global(global) => {
                escaped.insert(global.symbol);
                continue;
            }
            _ => continue,
        };
        strings.for_each(|(index, &arg)| pass((callee, index), flow.trace(meta, Source::String(arg))));
    }
    for ((symbol, index), strings) in places {
        if let Some(members) = strings.filter(|_| !escaped.contains(&symbol)) {
            let to = meta.name(symbol);
            meta.note(function.id.symbol(), Claim::Passes { to, index, strings: Strings::Union(members) });
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Source {
    String(Value),
    /// All that the container's class holds.
    Contents(Value),
    Variable(Symbol),
    Empty,
    Unknown,
}

struct Flow<'f> {
    function: &'f Function,
    /// For each container, another of its class. One of each class has none, and stands for it.
    parents: SecondaryMap<Value, Option<Value>>,
    /// What goes into each class, and into each string that is a block's parameter.
    inputs: Map<Value, Vec<Source>>,
    steps: u32,
}

impl<'f> Flow<'f> {
    fn new(function: &'f Function, order: &[Block]) -> Flow<'f> {
        let mut flow = Flow { function, parents: SecondaryMap::new(), inputs: Map::default(), steps: 0 };
        let holds = |value: &Value| is_container(function.values[*value].ty);
        let unknown = |value: Value| (value, Source::Unknown);
        let mut inputs: Vec<_> = function.blocks[order[0]].params.iter().copied().filter(holds).map(unknown).collect();
        for block in order.iter().map(|&block| &function.blocks[block]) {
            for &value in &block.insts {
                let inst = &function.values[value];
                let mut containers = inst.args.iter().copied().chain([value]).filter(holds);
                match (&inst.op, &inst.args[..]) {
                    (Op::Alloc(_) | Op::Zero | Op::MakeSlice(_) | Op::Clear, _) => {
                        inputs.extend(containers.map(|container| (container, Source::Empty)));
                    }
                    (Op::Global(global), _) => {
                        inputs.extend(containers.map(|at| (at, Source::Variable(global.symbol))))
                    }
                    (Op::Len | Op::Cap | Op::NilCheck | Op::Compare(_), _) => {}
                    (Op::Store, [to, stored]) if holds(to) && !holds(stored) => {
                        inputs.push((*to, Source::String(*stored)));
                    }
                    (Op::Load, [from]) if holds(from) && !holds(&value) => {}
                    (Op::Store | Op::Copy, [first, second]) if holds(first) && holds(second) => {
                        flow.join(*first, *second);
                    }
                    (Op::Load | Op::IndexAddr | Op::Header | Op::Slice | Op::Data | Op::Retype, [first, ..])
                        if holds(first) && holds(&value) =>
                    {
                        flow.join(*first, value);
                    }
                    _ => inputs.extend(containers.by_ref().map(unknown)),
                }
            }
            inputs.extend(block.exit.operands().iter().copied().filter(holds).map(unknown));
            for edge in block.exit.edges() {
                for (&param, &arg) in function.blocks[edge.to].params.iter().zip(&edge.args) {
                    if holds(&param) {
                        flow.join(param, arg);
                    } else if function.values[param].ty.is_string() {
                        inputs.push((param, Source::String(arg)));
                    }
                }
            }
        }
        for (value, source) in inputs {
            let class = flow.class(value);
            flow.inputs.entry(class).or_default().push(source);
        }
        flow
    }

    fn class(&mut self, mut value: Value) -> Value {
        while let Some(parent) = self.parents[value] {
            self.parents[value] = self.parents[parent].or(Some(parent));
            value = parent;
        }
        value
    }

    fn join(&mut self, first: Value, second: Value) {
        let (first, second) = (self.class(first), self.class(second));
        if first != second {
            self.parents[second] = Some(first);
        }
    }

    /// `None` if the strings are unknown.
    fn trace(&mut self, meta: &mut MetaBuilder, source: Source) -> Option<Strings> {
        self.steps = 0;
        self.union_from(meta, source, 0)
    }

    fn union_from(&mut self, meta: &mut MetaBuilder, start: Source, depth: u32) -> Option<Strings> {
        let (mut members, mut pending, mut seen) = (Vec::new(), vec![start], Set::default());
        while let Some(source) = pending.pop() {
            self.steps += 1;
            if self.steps > MOST_STEPS || depth > DEEPEST_CONCATENATION {
                return None;
            }
            match source {
                _ if !seen.insert(source) => {}
                Source::Unknown => return None,
                Source::Empty => members.extend(text(meta, b"")),
                Source::Variable(symbol) => members.push(Strings::Variable(meta.name(symbol))),
                Source::Contents(container) => {
                    let class = self.class(container);
                    pending.extend(self.inputs.get(&class)?);
                }
                Source::String(value) => {
                    let inst = &self.function.values[value];
                    let parameters = &self.function.blocks[Block::entry()].params;
                    match &inst.op {
                        Op::String(bytes) if splits_a_letter(bytes) => return None,
                        Op::String(bytes) => members.extend(text(meta, bytes)),
                        Op::Zero => pending.push(Source::Empty),
                        Op::Retype => pending.push(Source::String(inst.args[0])),
                        Op::Load => pending.push(Source::Contents(inst.args[0])),
                        Op::Param => match parameters.iter().position(|&param| param == value) {
                            Some(index) => members.push(Strings::Parameter(index as u32)),
                            None => pending.extend(self.inputs.get(&value)?),
                        },
                        Op::Concat(_) => {
                            let piece = |&arg| self.union_from(meta, Source::String(arg), depth + 1);
                            members.push(Strings::Concatenation(inst.args.iter().map(piece).collect::<Option<_>>()?));
                        }
                        _ => return None,
                    }
                }
            }
        }
        Some(if members.len() == 1 { members.remove(0) } else { Strings::Union(members) })
    }
}
