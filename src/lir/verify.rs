//! Checks that a function keeps the IR's rules:
//!
//! - The order starts with an entry that nothing jumps to. It lists each block once, after a predecessor, and every
//!   edge leads to a listed block.
//! - Each value has one definition, which dominates its uses.
//! - Operands, results, block arguments and returned values have the number and the types that `ir.rs` gives.
//! - Slots and frames exist, and each inlined frame follows its caller.

use cranelift_entity::SecondaryMap;
use gantry_base::{Set, Site, graph};
use gantry_contract::Machine;

use crate::{Atomic, Binary, Block, Compare, Convert, Exit, Fault, Function, Inst, Op, Scalar, Unary, Value};

/// The fault is the first broken rule.
pub fn verify(function: &Function, machine: &Machine) -> Result<(), Fault> {
    let result = dominators(function).and_then(|dominators| {
        let mut verifier = Verifier { function, machine, dominators, defined_in: SecondaryMap::new() };
        verifier.header()?;
        let block = |(position, &block)| verifier.block(position, block).map_err(|error| format!("{block}: {error}"));
        function.order.iter().enumerate().try_for_each(block)
    });
    result.map_err(|error| Fault::new(function.name, error))
}

fn require(holds: bool, error: impl FnOnce() -> String) -> Result<(), String> {
    if holds { Ok(()) } else { Err(error()) }
}

/// For each position in the order, that of its immediate dominator.
fn dominators(function: &Function) -> Result<Vec<u32>, String> {
    require(!function.order.is_empty(), || "there is no entry".into())?;
    let mut positions = SecondaryMap::<Block, Option<usize>>::new();
    for (position, &block) in function.order.iter().enumerate() {
        require(positions[block].replace(position).is_none(), || format!("{block} is in the order twice"))?;
    }
    let mut predecessors = vec![Vec::new(); function.order.len()];
    for (position, &block) in function.order.iter().enumerate() {
        for to in function.blocks[block].exit.successors() {
            match positions[to] {
                None => return Err(format!("{block} leads to {to}, which is not in the order")),
                Some(0) => return Err(format!("{block} leads to the entry")),
                Some(target) => predecessors[target].push(position as u32),
            }
        }
    }
    for (position, sources) in (0..).zip(&predecessors).skip(1) {
        let error = || format!("{} follows none of its predecessors", function.order[position as usize]);
        require(sources.iter().any(|&from| from < position), error)?;
    }
    Ok(graph::dominators(predecessors.len(), |position| predecessors[position].iter().copied()))
}

struct Verifier<'a> {
    function: &'a Function,
    machine: &'a Machine,
    dominators: Vec<u32>,
    defined_in: SecondaryMap<Value, Option<usize>>,
}

impl Verifier<'_> {
    fn require_registers(&self, results: &[Scalar]) -> Result<(), String> {
        require(self.machine.results.excess(results.iter().copied()) == 0, || {
            "the results do not fit in registers".into()
        })
    }

    fn header(&self) -> Result<(), String> {
        self.require_registers(&self.function.results)?;
        self.function.frames.iter().enumerate().try_for_each(|(index, frame)| {
            let placed = frame.caller.map_or(index == 0, |site| (site.frame as usize) < index);
            require(placed, || format!("frame {index} does not follow its caller"))
        })
    }

    fn site(&self, site: Site) -> Result<(), String> {
        require((site.frame as usize) < self.function.frames.len().max(1), || {
            format!("there is no frame {}", site.frame)
        })
    }

    fn define(&mut self, position: usize, values: &[Value]) -> Result<Vec<Scalar>, String> {
        let define = |&value: &Value| match (self.function.values.get(value), self.defined_in[value].replace(position))
        {
            (Some(&scalar), None) => Ok(scalar),
            (None, _) => Err(format!("{value} has no type")),
            _ => Err(format!("{value} is defined twice")),
        };
        values.iter().map(define).collect()
    }

    fn uses(&self, position: usize, values: &[Value]) -> Result<Vec<Scalar>, String> {
        let scalar = |&value: &Value| {
            let definition = self.defined_in[value].ok_or_else(|| format!("{value} is used before its definition"))?;
            let mut above = position;
            while above > definition {
                above = self.dominators[above] as usize;
            }
            require(above == definition, || format!("the definition of {value} does not dominate this use"))?;
            Ok(self.function.values[value])
        };
        values.iter().map(scalar).collect()
    }

    fn block(&mut self, position: usize, block: Block) -> Result<(), String> {
        let data = &self.function.blocks[block];
        self.define(position, &data.params)?;
        data.insts.iter().try_for_each(|inst| self.inst(position, inst))?;
        self.site(data.exit_site)?;
        for (to, args) in data.exit.targets() {
            let params: Vec<Scalar> =
                self.function.blocks[to].params.iter().map(|&param| self.function.values[param]).collect();
            let args = self.uses(position, args)?;
            require(args == params, || format!("{to} takes {params:?} and is given {args:?}"))?;
        }
        let well_typed = match &data.exit {
            Exit::Branch(condition, ..) => self.uses(position, &[*condition])? == [Scalar::I8],
            Exit::Switch { value, cases, .. } => {
                let scalar = self.uses(position, &[*value])?[0];
                let keys: Set<u64> = cases.iter().map(|case| case.0).collect();
                !scalar.is_float() && keys.len() == cases.len() && keys.iter().all(|&key| fits(key, scalar))
            }
            Exit::Return(values) => self.uses(position, values)? == self.function.results[..],
            Exit::Jump(_) | Exit::Unreachable => true,
        };
        require(well_typed, || format!("`{}` is ill-typed", data.exit))
    }

    fn inst(&mut self, position: usize, inst: &Inst) -> Result<(), String> {
        self.site(inst.site)?;
        let args = self.uses(position, &inst.args)?;
        let results = self.define(position, &inst.results)?;
        self.require_registers(&results)?;
        if let Op::SlotAddress(slot) = inst.op {
            require(self.function.slots.is_valid(slot), || format!("there is no slot {slot}"))?;
        }
        let error =
            || format!("{:?} = `{}` {:?} is ill-typed: {args:?} -> {results:?}", inst.results, inst.op, inst.args);
        require(well_typed(inst.op, &args, &results), error)
    }
}

fn fits(bits: u64, scalar: Scalar) -> bool {
    bits.checked_shr(8 * scalar.bytes()).unwrap_or(0) == 0
}

fn is_integer(scalar: Scalar) -> bool {
    !scalar.is_float() && scalar != Scalar::Ptr
}

fn well_typed(op: Op, args: &[Scalar], results: &[Scalar]) -> bool {
    use Scalar::{I8, I32, I64, Ptr};
    let of_kind = |float: bool, scalar: Scalar| if float { scalar.is_float() } else { is_integer(scalar) };
    match (op, args, results) {
        (Op::Const(bits), [], &[scalar]) => fits(bits, scalar),
        (Op::Address(_) | Op::SlotAddress(_) | Op::CurrentG, [], [Ptr])
        | (Op::ThreadWord(_) | Op::FramePointer, [], [I64])
        | (Op::PtrAdd, [Ptr, I64], [Ptr])
        | (Op::MulWide, [I64, I64], [I64, I64])
        | (Op::AddCarry | Op::SubBorrow, [I64, I64, I64], [I64, I64])
        | (Op::Load { .. }, [Ptr], [_])
        | (Op::Store { .. }, [Ptr, _], [])
        | (Op::Copy { .. }, [Ptr, Ptr], [])
        | (Op::Clear { .. } | Op::KeepAlive | Op::Prefetch, [Ptr], [])
        | (Op::StoreFence | Op::Note(_), [], []) => true,
        (Op::Unary(op), &[x], &[result]) => {
            x == result && of_kind(matches!(op, Unary::FloatNeg | Unary::FloatAbs | Unary::Sqrt), x)
        }
        (Op::Binary(op), &[x, y], &[result]) => {
            let float = matches!(op, Binary::FloatAdd | Binary::FloatSub | Binary::FloatMul | Binary::FloatDiv);
            x == y && x == result && of_kind(float, x)
        }
        (Op::Compare(op), &[x, y], [I8]) if x == y => match op {
            Compare::Eq | Compare::Ne | Compare::UnsignedLt | Compare::UnsignedLe => !x.is_float(),
            Compare::SignedLt | Compare::SignedLe => is_integer(x),
            Compare::FloatEq | Compare::FloatNe | Compare::FloatLt | Compare::FloatLe => x.is_float(),
        },
        (Op::Convert(op), &[from], &[to]) => match op {
            Convert::Truncate => is_integer(from) && is_integer(to) && from.bytes() > to.bytes(),
            Convert::SignExtend | Convert::ZeroExtend => {
                is_integer(from) && is_integer(to) && from.bytes() < to.bytes()
            }
            Convert::Bitcast => from.bytes() == to.bytes() && is_integer(from) != is_integer(to),
            Convert::SignedToFloat => matches!(from, I32 | I64) && to.is_float(),
            Convert::FloatToSigned => from.is_float() && matches!(to, I32 | I64),
            Convert::FloatResize => from.is_float() && to.is_float(),
            Convert::FloatToUnsigned => from.is_float() && to == I64,
        },
        (Op::MulAdd, &[x, y, z], &[result]) => x.is_float() && [y, z, result] == [x; 3],
        (Op::Select, &[I8, x, y], &[result]) => x == y && x == result,
        (Op::Atomic(Atomic::Load), [Ptr], [x]) | (Op::Atomic(Atomic::Store), [Ptr, x], []) => !x.is_float(),
        (Op::Atomic(Atomic::CompareAndSwap), [Ptr, x, y], [I8])
        | (Op::Atomic(Atomic::Swap | Atomic::Add | Atomic::And | Atomic::Or), [Ptr, x], [y]) => x == y && !x.is_float(),
        (Op::Call(..), _, _) | (Op::CallIndirect(_), [Ptr, ..], _) => true,
        _ => false,
    }
}
