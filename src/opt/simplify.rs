//! Folds what inlining makes evident, and removes what is then dead.
//!
//! A value is replaced by turning its instruction into a `Retype` of the replacement. Uses skip over those that
//! change nothing, so no table of aliases is needed and no value ever changes its type.

use cranelift_entity::{EntityRef, SecondaryMap};
use gantry_ssa::{Binary, Block, BlockData, Compare, Edge, Exit, FuncRef, Function, Inst, Op, Unary, Value, Watch};
use gantry_types::{Basic, Kind, Type, implements_at_run_time};
use smallvec::smallvec;

pub fn run(function: &mut Function) {
    let mut order = function.reverse_postorder();
    loop {
        let mut branches_folded = false;
        for &block in &order {
            branches_folded |= fold_block(function, block);
        }
        if branches_folded {
            order = function.reverse_postorder();
        }
        if !forward_parameters(function, &order) {
            break;
        }
    }
    remove_dead(function, &order);
}

/// Makes `value` another name for `to`.
pub fn forward(function: &mut Function, value: Value, to: Value) {
    let inst = &mut function.values[value];
    (inst.op, inst.args) = (Op::Retype, smallvec![to]);
}

/// The instruction that computed a value, whatever its type there.
pub fn origin(function: &Function, mut value: Value) -> Value {
    while function.values[value].op == Op::Retype {
        value = function.values[value].args[0];
    }
    value
}

/// The earliest name of a value that has its type.
fn resolve(function: &Function, value: Value) -> Value {
    let ty = function.values[value].ty;
    let (mut earliest, mut at) = (value, value);
    while function.values[at].op == Op::Retype {
        at = function.values[at].args[0];
        if function.values[at].ty == ty {
            earliest = at;
        }
    }
    earliest
}

/// Returns whether the block lost a successor.
fn fold_block(function: &mut Function, block: Block) -> bool {
    let mut insts = std::mem::take(&mut function.blocks[block].insts);
    let mut added = Vec::new();
    for (position, &value) in insts.iter().enumerate() {
        for index in 0..function.values[value].args.len() {
            let arg = function.values[value].args[index];
            function.values[value].args[index] = resolve(function, arg);
        }
        let previous = position.checked_sub(1).map(|at| insts[at]);
        fold(function, value, previous, &mut |earlier| added.push((position, earlier)));
    }
    for (position, earlier) in added.into_iter().rev() {
        insts.insert(position, earlier);
    }
    let mut exit = std::mem::take(&mut function.blocks[block].exit);
    exit.map_uses(|value| resolve(function, value));
    let taken = match &exit {
        Exit::Branch(condition, yes, no) => {
            constant(function, *condition).map(|bit| if bit != 0 { yes.clone() } else { no.clone() })
        }
        Exit::Switch { value, cases, default } => constant(function, *value).map(|key| Edge {
            to: cases.iter().find(|case| case.0 == key).map_or(*default, |case| case.1),
            args: smallvec![],
        }),
        _ => None,
    };
    let folded = taken.is_some();
    let data = &mut function.blocks[block];
    (data.insts, data.exit) = (insts, taken.map_or(exit, Exit::Jump));
    folded
}

/// The bits of a constant integer or boolean.
pub fn constant(function: &Function, value: Value) -> Option<u64> {
    let inst = &function.values[origin(function, value)];
    match inst.op {
        Op::Int(bits) => Some(bits),
        Op::Zero if basic(inst.ty).is_some_and(|basic| basic.is_integer() || basic.is_boolean()) => Some(0),
        _ => None,
    }
}

pub fn is_bytes(ty: Type) -> bool {
    ty.elem().is_some_and(|elem| elem.size() == 1)
}

fn basic(ty: Type) -> Option<Basic> {
    if let Kind::Basic(basic) = ty.under() { Some(basic) } else { None }
}

/// `previous` runs just before this instruction, and `insert` puts a new one there.
fn fold(function: &mut Function, value: Value, previous: Option<Value>, insert: &mut dyn FnMut(Value)) {
    let inst = &function.values[value];
    let Some(&first) = inst.args.first() else { return };
    let asks_for_methods = match inst.op {
        Op::TypeAssert { .. } => inst.ty.members()[0].is_interface(),
        ref op => matches!(op, Op::CallMethod(_)),
    };
    if asks_for_methods && let Some((held, _)) = boxed_value(function, first) {
        function.searched.push(function.values[held].ty);
    }
    let source = &function.values[origin(function, first)];
    let (op, args) = match (&inst.op, &source.op) {
        (Op::Field(index), Op::Compose) => (Op::Retype, smallvec![source.args[*index as usize]]),
        (Op::Field(index), Op::WithField(replaced)) if index == replaced => (Op::Retype, smallvec![source.args[1]]),
        (Op::Field(_), Op::WithField(_)) => {
            function.values[value].args[0] = source.args[0];
            return fold(function, value, previous, insert);
        }
        (Op::Field(_), Op::Zero) => (Op::Zero, smallvec![]),
        (Op::NilCheck, source) if is_never_nil(source) => (Op::Compose, smallvec![]),
        (Op::Len, Op::String(bytes)) => (Op::Int(bytes.len() as u64), smallvec![]),
        (Op::ConvertString(placement), Op::Concat(_)) if source.ty.is_string() && is_bytes(inst.ty) => {
            // A term may be a view of bytes, which the instructions in between can change.
            let is_view = |&term: &Value| function.values[origin(function, term)].op == Op::Header;
            if source.args.iter().any(is_view) && previous != Some(origin(function, first)) {
                return;
            }
            (Op::Concat(*placement), source.args.clone())
        }
        (Op::Len, Op::Header) => (Op::Retype, smallvec![source.args[1]]),
        (Op::Unary(Unary::Not), Op::Int(bit)) => (Op::Int(bit ^ 1), smallvec![]),
        (Op::Compare(compare), _) => match compare_known(function, *compare, first, inst.args[1]) {
            Some(holds) => (Op::Int(holds.into()), smallvec![]),
            None => return,
        },
        (Op::CallValue, Op::Closure(callee, _)) if source.args.is_empty() => (Op::Call(*callee), inst.args[1..].into()),
        (Op::ChangeInterface, Op::MakeInterface(placement)) if is_pointer_shaped(function, source.args[0]) => {
            (Op::MakeInterface(*placement), source.args.clone())
        }
        (Op::CallMethod(index), _) => {
            let Some(receiver) = held_value(function, first) else { return };
            let interface = function.values[first].ty.as_interface().expect("a method is called on an interface");
            let callee = FuncRef::method(function.values[receiver].ty, interface.methods[*index as usize].name);
            (Op::Call(callee), [receiver].into_iter().chain(inst.args[1..].iter().copied()).collect())
        }
        (&Op::TypeAssert { comma_ok }, &Op::MakeInterface(placement)) => {
            let (held, wanted) = (source.args[0], inst.ty.members()[0]);
            let held_type = function.values[held].ty;
            let holds =
                if wanted.is_interface() { implements_at_run_time(held_type, wanted) } else { held_type == wanted };
            let (op, args) = match (holds, wanted.is_interface()) {
                (true, false) => (Op::Retype, smallvec![held]),
                (true, true) if is_pointer_shaped(function, held) => (Op::MakeInterface(placement), smallvec![held]),
                (false, _) if comma_ok => (Op::Zero, smallvec![]),
                _ => return,
            };
            if comma_ok {
                let (flag, site) = (inst.ty.members()[1], inst.site);
                let mut add = |op, args, ty| {
                    let added = function.values.push(Inst { op, args, ty, site });
                    insert(added);
                    added
                };
                (Op::Compose, smallvec![add(op, args, wanted), add(Op::Int(holds.into()), smallvec![], flag)])
            } else {
                (op, args)
            }
        }
        _ => return,
    };
    let inst = &mut function.values[value];
    (inst.op, inst.args) = (op, args);
}

/// What was put in an interface, through conversions and assertions to other interfaces, and the first of those.
fn boxed_value(function: &Function, interface: Value) -> Option<(Value, Type)> {
    let mut inst = &function.values[origin(function, interface)];
    while matches!(inst.op, Op::ChangeInterface | Op::TypeAssert { comma_ok: false }) {
        inst = &function.values[origin(function, inst.args[0])];
    }
    matches!(inst.op, Op::MakeInterface(_)).then(|| (inst.args[0], inst.ty))
}

/// What an interface is known to hold. After an assertion that must fail, it may lack the interface's methods.
fn held_value(function: &Function, interface: Value) -> Option<Value> {
    let (wanted, (held, first)) = (function.values[interface].ty, boxed_value(function, interface)?);
    (first == wanted || implements_at_run_time(function.values[held].ty, wanted)).then_some(held)
}

/// Converting such a value again costs no more than changing the interface that holds it.
fn is_pointer_shaped(function: &Function, value: Value) -> bool {
    function.values[value].ty.is_direct_interface()
}

fn is_never_nil(op: &Op) -> bool {
    matches!(op, Op::Alloc(_) | Op::Global(_) | Op::Closure(..) | Op::MakeInterface(_) | Op::MakeMap(_))
}

fn compare_known(function: &Function, compare: Compare, x: Value, y: Value) -> Option<bool> {
    let ordering = if let (Some(left), Some(right)) = (constant(function, x), constant(function, y)) {
        match basic(function.values[x].ty)?.is_unsigned() {
            true => left.cmp(&right),
            false => (left as i64).cmp(&(right as i64)),
        }
    } else {
        match [x, y].map(|value| &function.values[origin(function, value)].op) {
            [Op::Zero, Op::Zero] if function.values[x].ty.has_nil() => std::cmp::Ordering::Equal,
            [Op::Zero, other] | [other, Op::Zero] if is_never_nil(other) => std::cmp::Ordering::Less,
            _ => return None,
        }
    };
    Some(match compare {
        Compare::Eq => ordering.is_eq(),
        Compare::Ne => ordering.is_ne(),
        Compare::Lt => ordering.is_lt(),
        Compare::Le => ordering.is_le(),
        Compare::Gt => ordering.is_gt(),
        Compare::Ge => ordering.is_ge(),
    })
}

/// Replaces each block parameter that only ever receives one value. Returns whether there was one.
fn forward_parameters(function: &mut Function, order: &[Block]) -> bool {
    #[derive(Clone, Copy, PartialEq)]
    enum Received {
        Nothing,
        One(Value),
        Several,
    }
    let mut received = SecondaryMap::with_default(Received::Nothing);
    for edge in order.iter().flat_map(|&block| function.blocks[block].exit.edges()) {
        for (&param, &arg) in function.blocks[edge.to].params.iter().zip(&edge.args) {
            received[param] = match received[param] {
                known if arg == param || known == Received::One(arg) => known,
                Received::Nothing => Received::One(arg),
                _ => Received::Several,
            };
        }
    }
    let mut changed = false;
    for &block in &order[1..] {
        let mut forwarded = Vec::new();
        for param in function.blocks[block].params.clone() {
            if let Received::One(only) = received[param] {
                forward(function, param, only);
                forwarded.push(param);
            }
        }
        changed |= !forwarded.is_empty();
        function.blocks[block].insts.splice(0..0, forwarded);
    }
    if changed {
        retain_parameters(function, order, |param| !matches!(received[param], Received::One(_)));
    }
    changed
}

fn retain_parameters(function: &mut Function, order: &[Block], keep: impl Fn(Value) -> bool) {
    for &block in order {
        let mut exit = std::mem::take(&mut function.blocks[block].exit);
        for edge in exit.edges_mut() {
            let mut params = function.blocks[edge.to].params.iter();
            edge.args.retain(|_| params.next().is_some_and(|&param| keep(param)));
        }
        function.blocks[block].exit = exit;
    }
    for &block in &order[1..] {
        function.blocks[block].params.retain(|param| keep(*param));
    }
}

/// Whether an unused instruction can go. A load through a pointer stays, since it may be there to fault.
fn is_removable(function: &Function, value: Value) -> bool {
    let inst = &function.values[value];
    let is_watched = function.attributes.watch == Watch::Accesses;
    match inst.op {
        Op::Binary(Binary::Div | Binary::Rem | Binary::Shl | Binary::Shr) => {
            constant(function, inst.args[1]).is_some_and(|operand| operand as i64 > 0)
        }
        Op::Compare(_) => {
            !matches!(function.values[inst.args[0]].ty.under(), Kind::Interface(_) | Kind::Struct(_) | Kind::Array(..))
        }
        Op::Load if is_watched => false,
        Op::Len if is_watched && matches!(function.values[inst.args[0]].ty.under(), Kind::Map(..)) => false,
        Op::Load => matches!(function.values[inst.args[0]].op, Op::Global(_) | Op::Alloc(_) | Op::IndexAddr),
        Op::Intrinsic(intrinsic) => intrinsic.is_pure(),
        Op::TypeAssert { comma_ok } => comma_ok,
        Op::Int(_)
        | Op::Float(_)
        | Op::String(_)
        | Op::Zero
        | Op::FreeVar(_)
        | Op::Global(_)
        | Op::TypeDescriptor(_)
        | Op::Unary(_)
        | Op::Binary(_)
        | Op::Convert
        | Op::Retype
        | Op::Compose
        | Op::Field(_)
        | Op::WithField(_)
        | Op::Alloc(_)
        | Op::FieldAddr(_)
        | Op::IndexAddr
        | Op::PtrAdd
        | Op::Len
        | Op::Cap
        | Op::Data
        | Op::Header
        | Op::Slice
        | Op::Concat(_)
        | Op::MakeInterface(_)
        | Op::ChangeInterface
        | Op::Closure(..) => true,
        _ => false,
    }
}

fn remove_dead(function: &mut Function, order: &[Block]) {
    let mut reachable = vec![false; function.blocks.len()];
    let mut incoming = SecondaryMap::<Value, Vec<Value>>::new();
    let mut work = Vec::new();
    for &block in order {
        reachable[block.index()] = true;
        let data = &function.blocks[block];
        work.extend(data.insts.iter().filter(|&&value| !is_removable(function, value)));
        work.extend(data.exit.operands());
        for edge in data.exit.edges() {
            function.blocks[edge.to].params.iter().zip(&edge.args).for_each(|(&param, &arg)| incoming[param].push(arg));
        }
    }
    let mut live = vec![false; function.values.len()];
    while let Some(value) = work.pop() {
        if !std::mem::replace(&mut live[Value::index(value)], true) {
            work.extend(function.values[value].args.iter().chain(&incoming[value]));
        }
    }
    retain_parameters(function, order, |param| live[param.index()]);
    for (block, data) in function.blocks.iter_mut() {
        match reachable[block.index()] {
            true => data.insts.retain(|value| live[value.index()]),
            false => *data = BlockData::default(),
        }
    }
}
