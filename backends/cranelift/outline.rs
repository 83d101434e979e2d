//! A function before code generation, as an atom. Its bytes are its *shape*: the instructions without any name or
//! source line. Functions of one shape have one stencil.

use cranelift_codegen::entity::PrimaryMap;
use gantry_base::{Site, Symbol, sym};
use gantry_contract::Routine;
use gantry_contract::symbol::{MORE_STACK, preserving_entry};
use gantry_lir::{Attributes, Block, BlockData, CallKind, Edge, Exit, Function, Inst, Op, Scalar, SlotData, Value};
use gantry_object::pcdata::Numbering;
use gantry_object::{Atom, AtomKind, CodeInfo, LineRow, PointerMask, Reloc, RelocKind};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::rare;

/// What generated code may call though no instruction names it. These lead every outline's symbols.
fn helpers() -> [Symbol; 3] {
    [sym!(MORE_STACK), Routine::MoveLong.symbol(), Routine::ClearLong.symbol()]
}

#[derive(Default, Serialize, Deserialize)]
struct Shape {
    no_split: bool,
    results: Vec<Scalar>,
    values: Vec<Scalar>,
    slots: Vec<(u64, u32, PointerMask, Vec<u8>, bool)>,
    /// The number of each block in the order, and whether it is cold.
    blocks: Vec<(u32, bool)>,
    steps: Vec<Step>,
    /// The values and blocks that the blocks and steps name, in their order. A list starts with its length.
    operands: Vec<u32>,
    /// The values that variables hold, if the function has any variables.
    watched: Option<Vec<u32>>,
}

#[derive(Serialize, Deserialize)]
enum Step {
    Op(Op),
    Address(u32),
    Call(u32, CallKind),
    Jump,
    Branch,
    Switch(Vec<u64>),
    Return,
    Unreachable,
}

impl Shape {
    fn list(&mut self, values: &[Value]) {
        self.operands.push(values.len() as u32);
        self.operands.extend(values.iter().map(|value| value.as_u32()));
    }

    fn edge(&mut self, edge: &Edge) {
        self.operands.push(edge.to.as_u32());
        self.list(&edge.args);
    }

    fn exit(&mut self, exit: &Exit) -> Step {
        match exit {
            Exit::Jump(edge) => {
                self.edge(edge);
                Step::Jump
            }
            Exit::Branch(condition, taken, other) => {
                self.operands.push(condition.as_u32());
                self.edge(taken);
                self.edge(other);
                Step::Branch
            }
            Exit::Switch { value, cases, default } => {
                self.operands.extend([value.as_u32(), default.as_u32()]);
                self.operands.extend(cases.iter().map(|case| case.1.as_u32()));
                Step::Switch(cases.iter().map(|case| case.0).collect())
            }
            Exit::Return(values) => {
                self.list(values);
                Step::Return
            }
            Exit::Unreachable => Step::Unreachable,
        }
    }
}

/// In the rows, the prologue is step 0 and the instructions and exits of the blocks count on from 1.
pub fn outline(function: &Function, machine: &gantry_contract::Machine) -> Atom {
    let mut symbols = Numbering::default();
    helpers().into_iter().for_each(|helper| _ = symbols.number(helper));
    let variables = function.variable_spans();
    let mut shape = Shape {
        no_split: function.attributes.no_split,
        results: function.results.to_vec(),
        values: function.values.values().copied().collect(),
        slots: function
            .slots
            .values()
            .map(|slot| (slot.size, slot.align, slot.pointers.clone(), slot.shown.clone(), slot.has_reset_word))
            .collect(),
        blocks: function.order.iter().map(|&block| (block.as_u32(), function.blocks[block].cold)).collect(),
        steps: Vec::with_capacity(2 * function.values.len()),
        operands: Vec::with_capacity(8 * function.values.len()),
        watched: crate::locations::watched(&variables),
    };
    let mut lines: Vec<LineRow> = Vec::new();
    let mut push = |shape: &mut Shape, step: Step, site: Site| {
        shape.steps.push(step);
        if site.line != 0 && lines.last().is_none_or(|row| row.site != site) {
            lines.push(LineRow { offset: shape.steps.len() as u32, site });
        }
    };
    for data in function.order.iter().map(|&block| &function.blocks[block]) {
        shape.list(&data.params);
        for inst in data.insts.iter().filter(|inst| !matches!(inst.op, Op::Note(_))) {
            shape.list(&inst.args);
            shape.list(&inst.results);
            let step = match inst.op {
                Op::Address(symbol) => Step::Address(symbols.number(symbol)),
                Op::Call(symbol, kind) => Step::Call(
                    symbols
                        .number(rare::callee(data, inst, machine).map_or(symbol, |callee| preserving_entry(&callee))),
                    kind,
                ),
                op => Step::Op(op),
            };
            push(&mut shape, step, inst.site);
        }
        let step = shape.exit(&data.exit);
        push(&mut shape, step, data.exit_site);
    }
    let bytes =
        postcard::to_extend(&shape, Vec::with_capacity(12 * shape.steps.len())).expect("a shape can be encoded");
    let reference = |&target| Reloc { offset: 0, kind: RelocKind::Relative32, target, addend: 0 };
    Atom {
        name: function.name,
        linkage: function.linkage,
        align: 1,
        size: bytes.len() as u64,
        bytes,
        relocs: symbols.list().iter().map(reference).collect(),
        kind: AtomKind::Outline(Box::new(CodeInfo {
            frames: function.frames.clone(),
            lines,
            scopes: function.debug.scopes.clone(),
            variables: gantry_object::variables::encode(&variables),
            ..CodeInfo::default()
        })),
    }
}

struct Operands(std::vec::IntoIter<u32>);

impl Operands {
    fn next(&mut self) -> u32 {
        self.0.next().expect("a shape has all its operands")
    }

    fn value(&mut self) -> Value {
        Value::from_u32(self.next())
    }

    fn block(&mut self) -> Block {
        Block::from_u32(self.next())
    }

    fn list<A: smallvec::Array<Item = Value>>(&mut self) -> SmallVec<A> {
        (0..self.next()).map(|_| self.value()).collect()
    }

    fn edge(&mut self) -> Edge {
        Edge { to: self.block(), args: self.list() }
    }
}

/// The function again, without its sites and notes, and the values that those name.
pub fn function(outline: &Atom) -> postcard::Result<(Function, Option<Vec<u32>>)> {
    let shape: Shape = postcard::from_bytes(&outline.bytes)?;
    let (mut steps, mut operands, site) =
        (shape.steps.into_iter(), Operands(shape.operands.into_iter()), Site::default());
    let symbol = |number: u32| outline.relocs[number as usize].target;
    let count = shape.blocks.iter().map(|block| block.0 + 1).max().unwrap_or(0);
    let mut blocks: PrimaryMap<Block, BlockData> = (0..count).map(|_| BlockData::default()).collect();
    for &(block, cold) in &shape.blocks {
        let (params, mut insts) = (operands.list(), Vec::new());
        let exit = loop {
            let op = match steps.next().expect("each block has an exit") {
                Step::Op(op) => op,
                Step::Address(number) => Op::Address(symbol(number)),
                Step::Call(number, kind) => Op::Call(symbol(number), kind),
                Step::Jump => break Exit::Jump(operands.edge()),
                Step::Branch => break Exit::Branch(operands.value(), operands.edge(), operands.edge()),
                Step::Switch(keys) => {
                    let (value, default) = (operands.value(), operands.block());
                    break Exit::Switch {
                        value,
                        default,
                        cases: keys.into_iter().map(|key| (key, operands.block())).collect(),
                    };
                }
                Step::Return => break Exit::Return(operands.list()),
                Step::Unreachable => break Exit::Unreachable,
            };
            insts.push(Inst { op, args: operands.list(), results: operands.list(), site });
        };
        blocks[Block::from_u32(block)] = BlockData { params, insts, exit, exit_site: site, cold, failing: false };
    }
    let function = Function {
        name: outline.name,
        linkage: outline.linkage,
        attributes: Attributes { no_split: shape.no_split, ..Attributes::default() },
        results: shape.results.into(),
        values: shape.values.into(),
        blocks,
        order: shape.blocks.iter().map(|block| Block::from_u32(block.0)).collect(),
        slots: shape
            .slots
            .into_iter()
            .map(|(size, align, pointers, shown, has_reset_word)| SlotData {
                size,
                align,
                pointers,
                shared: None,
                shown,
                has_reset_word,
            })
            .collect(),
        frames: Vec::new(),
        debug: Default::default(),
    };
    Ok((function, shape.watched))
}
