//! Checks these invariants, in the reachable blocks:
//!
//! - A value is defined once, as a parameter or an instruction, and its definition dominates each use.
//! - Only a parameter is an [`Op::Param`]. The entry's parameters are the function's, and nothing jumps to it.
//! - [`Op::FreeVar`] is in the entry block.
//! - An edge has an argument for each parameter of its target. The targets of a switch have none, and its keys differ.
//! - Every type is concrete, and every site names one of the function's frames.
//! - Each instruction has the operands and the result that [`Op`] describes. A value may stand for one of another
//!   type with the same layout.

use cranelift_entity::SecondaryMap;
use gantry_base::Set;
use gantry_types::{Kind, Signature, Type};

use crate::{Binary, Block, Dominators, Exit, Function, Inst, Op, Value};

impl Function {
    /// The error names the first fault.
    pub fn verify(&self) -> Result<(), String> {
        self.verify_blocks().map_err(|fault| format!("invalid SSA in {}: {fault}", self.id.symbol()))
    }

    fn verify_blocks(&self) -> Result<(), String> {
        let order = self.reverse_postorder();
        let dominators = Dominators::new(self, &order);
        // A value's block, and its place among the parameters and instructions there.
        let mut definitions = SecondaryMap::<Value, Option<(Block, usize)>>::new();
        for &block in &order {
            let data = &self.blocks[block];
            for (place, &value) in data.params.iter().chain(&data.insts).enumerate() {
                let inst = &self.values[value];
                let fail = |fault| Err(format!("{value} = {inst} : {} {fault}", inst.ty));
                if definitions[value].replace((block, place)).is_some() {
                    return fail("is defined twice");
                } else if (inst.op == Op::Param) != (place < data.params.len())
                    || matches!(inst.op, Op::FreeVar(_)) && block != Block::entry()
                {
                    return fail("is out of place");
                } else if inst.ty.has_params() || inst.ty.has_invalid() || inst.ty.is_untyped() {
                    return fail("has no concrete type");
                } else if inst.site.frame as usize >= self.frames.len() {
                    return fail("is in no frame");
                }
            }
        }
        if !all_fit(&self.types(&self.blocks[Block::entry()].params), self.id.signature().params) {
            return Err("the entry's parameters are not the function's".into());
        }
        for &block in &order {
            let data = &self.blocks[block];
            let is_available = |value: Value, place: usize| {
                definitions[value].is_some_and(|(at, index)| {
                    if at == block { index < place } else { dominators.dominates(at, block) }
                })
            };
            for (&value, place) in data.insts.iter().zip(data.params.len()..) {
                let inst = &self.values[value];
                if let Some(arg) = inst.args.iter().find(|&&arg| !is_available(arg, place)) {
                    return Err(format!("{arg} does not dominate {value} = {inst}"));
                }
                let args = self.types(&inst.args);
                if self.is_well_typed(inst, &args) != Some(true) {
                    return Err(format!("{value} = {inst} : {} does not go with the operands {args:?}", inst.ty));
                }
            }
            if let Some(value) = data.exit.uses().find(|&value| !is_available(value, usize::MAX)) {
                return Err(format!("{value} does not dominate the exit of {block}"));
            } else if !self.is_valid_exit(&data.exit) {
                return Err(format!("{block} cannot end with {}", data.exit));
            }
        }
        Ok(())
    }

    fn types(&self, values: &[Value]) -> Vec<Type> {
        values.iter().map(|&value| self.values[value].ty).collect()
    }

    fn is_valid_exit(&self, exit: &Exit) -> bool {
        let operands = self.types(exit.operands());
        let takes = |to: Block, args: &[Value]| all_fit(&self.types(args), &self.types(&self.blocks[to].params));
        !exit.successors().contains(&Block::entry())
            && exit.edges().all(|edge| takes(edge.to, &edge.args))
            && match exit {
                Exit::Branch(..) => operands[0].is_boolean(),
                Exit::Switch { cases, .. } => {
                    operands[0].is_integer()
                        && cases.iter().map(|case| case.0).collect::<Set<u64>>().len() == cases.len()
                        && exit.successors().into_iter().all(|to| takes(to, &[]))
                }
                Exit::Return(_) => all_fit(&operands, self.id.signature().results),
                Exit::Panic(_) => operands[0].underlying() == Type::any(),
                Exit::Jump(_) | Exit::Unreachable => true,
            }
    }

    /// `None` is a fault too: some type lacks a part that the instruction needs.
    fn is_well_typed(&self, inst: &Inst, args: &[Type]) -> Option<bool> {
        let ty = inst.ty;
        let is_void = ty == Type::void();
        let with_ok = |value: Type, comma_ok: bool| match comma_ok {
            true => all_fit(ty.members(), &[value, Type::bool()]),
            false => fits(ty, value),
        };
        let calls = |signature: Signature, args: &[Type]| {
            all_fit(args, signature.params) && all_fit(ty.members(), signature.results)
        };
        Some(match (&inst.op, args) {
            (Op::FreeVar(index), []) => fits(ty, *self.free_vars.get(*index as usize)?),
            (Op::Int(_), []) => ty.is_integer() || ty.is_boolean(),
            (Op::Float(_), []) => ty.is_float(),
            (Op::String(_), []) => ty.is_string(),
            (Op::Zero, []) => true,
            (Op::Global(_) | Op::TypeDescriptor(_) | Op::Alloc(_), []) => is_address(ty),
            (Op::Unary(_), &[x]) => fits(ty, x),
            (Op::Binary(Binary::Shl | Binary::Shr), &[x, count]) => fits(ty, x) && x.is_integer() && count.is_integer(),
            (Op::Binary(_), &[x, y]) => fits(ty, x) && fits(x, y) && ty.as_basic().is_some(),
            (Op::Compare(_), &[x, y]) => fits(x, y) && ty.is_boolean(),
            (Op::Convert, &[x]) => [x, ty].iter().all(|side| side.is_numeric() || is_address(*side)),
            (Op::Retype, &[x]) => fits(ty, x),
            (Op::Compose, _) => all_fit(args, &parts(ty)?),
            (Op::Field(index), &[x]) => fits(ty, *parts(x)?.get(*index as usize)?),
            (Op::WithField(index), &[x, field]) => fits(ty, x) && fits(field, x.as_struct()?.get(*index as usize)?.ty),
            (Op::Load, &[address]) => points_to(address, ty),
            (Op::Store, &[address, value]) => points_to(address, value),
            (Op::Copy, &[to, from]) => fits(to.pointee()?, from.pointee()?),
            (Op::Clear, &[address]) => address.is_pointer(),
            (Op::FieldAddr(index), &[x]) => points_to(ty, x.pointee()?.as_struct()?.get(*index as usize)?.ty),
            (Op::IndexAddr, &[x, index]) => points_to(ty, element(x.pointee().unwrap_or(x))?) && is_index(index),
            (Op::PtrAdd, &[x, offset]) => is_address(x) && is_address(ty) && is_index(offset),
            (Op::NilCheck, &[x]) => x.has_nil(),
            (Op::BoundsCheck(_), &[x, y]) => is_index(x) && is_index(y),
            (Op::Len | Op::Cap, &[x]) => element(x).is_some() && !x.is_pointer() && is_index(ty),
            (Op::Data, &[x]) => (x.is_string() || is_slice(x)) && is_address(ty),
            (Op::Header, &[data, len]) => ty.is_string() && is_address(data) && is_index(len),
            (Op::Header, &[data, len, cap]) => is_slice(ty) && is_address(data) && is_index(len) && is_index(cap),
            (Op::Slice, &[x, ref bounds @ ..]) => {
                fits(ty, x) && bounds.len() == if x.is_string() { 2 } else { 3 } && bounds.iter().copied().all(is_index)
            }
            (Op::MakeSlice(_), &[len, cap]) => is_slice(ty) && is_index(len) && is_index(cap),
            (Op::Append(_), &[slice, ref rest @ ..]) => {
                let elem = slice.elem()?;
                fits(ty, slice) && rest.iter().all(|&value| fits(value, elem))
            }
            (Op::AppendSlice, &[to, from]) => fits(ty, to) && fits(to.elem()?, element(from)?),
            (Op::CopySlice, &[to, from]) => is_index(ty) && fits(to.elem()?, element(from)?),
            (Op::ClearSlice, &[x]) => is_slice(x),
            (Op::Concat(_), _) => (ty.is_string() || ty.elem().is_some()) && args.iter().all(|arg| arg.is_string()),
            (Op::ConvertString(_), &[x]) => {
                x.is_string() && is_slice(ty) || ty.is_string() && (is_slice(x) || is_index(x))
            }
            (Op::MakeInterface(_), &[x]) => ty.is_interface() && !x.is_interface(),
            (Op::ChangeInterface, &[x]) => ty.is_interface() && x.is_interface(),
            (Op::TypeAssert { comma_ok }, &[x]) => x.is_interface() && with_ok(*ty.members().first()?, *comma_ok),
            (Op::MakeMap(_), &[hint]) => key(ty).is_some() && is_index(hint),
            (Op::MapLookup { comma_ok }, &[map, k]) => fits(k, key(map)?) && with_ok(map.elem()?, *comma_ok),
            (Op::MapEntry, &[map, k]) => fits(k, key(map)?) && points_to(ty, map.elem()?),
            (Op::MapDelete, &[map, k]) => fits(k, key(map)?),
            (Op::MapClear | Op::MapIterate, &[map]) => key(map).is_some(),
            (Op::MapNext, &[iterator, map]) => is_address(iterator) && key(map).is_some() && ty.members().len() == 3,
            (Op::MakeChan, &[size]) => is_channel(ty) && is_index(size),
            (Op::Send, &[channel, value]) => is_channel(channel) && fits(value, channel.elem()?),
            (Op::Receive { comma_ok }, &[channel]) => is_channel(channel) && with_ok(channel.elem()?, *comma_ok),
            (Op::Close, &[channel]) => is_channel(channel),
            (Op::Select { sends, .. }, _) => {
                let send_count = sends.iter().filter(|&&is_send| is_send).count();
                args.len() == sends.len() + send_count && ty.members().len() == 2 + sends.len() - send_count
            }
            (Op::Closure(..), _) => ty.as_signature().is_some(),
            (Op::Call(callee), _) => calls(callee.signature(), args),
            (Op::CallValue, [func, rest @ ..]) => calls(func.as_signature()?, rest),
            (Op::CallMethod(index), [receiver, rest @ ..]) => {
                calls(receiver.as_interface()?.methods.get(*index as usize)?.ty.as_signature()?, rest)
            }
            (Op::CallRuntime(_) | Op::Intrinsic(_), _) => true,
            (Op::KeepAlive | Op::Escape, [_]) | (Op::RunDefers | Op::Note(_), []) => is_void,
            (Op::Go | Op::Defer(_), [func]) | (Op::DeferAt, [func, _]) => calls(func.as_signature()?, &[]),
            (Op::DeferFrame { .. }, _) => {
                let results = self.id.signature().results;
                args.len() == results.len() && args.iter().zip(results).all(|(&arg, &result)| points_to(arg, result))
            }
            (Op::DeferToken | Op::Recover, []) => ty.underlying() == Type::any(),
            _ => false,
        })
    }
}

/// Whether the types have one layout, as far as their outermost constructors tell.
fn fits(a: Type, b: Type) -> bool {
    let is_word = |ty: Type| is_address(ty) || matches!(ty.under(), Kind::Map(..) | Kind::Chan(..) | Kind::Func(_));
    match (a.under(), b.under()) {
        _ if a == b || is_word(a) && is_word(b) => true,
        (Kind::Basic(a), Kind::Basic(b)) => a == b || a.is_integer() && b.is_integer() && a.size() == b.size(),
        (Kind::Interface(a), Kind::Interface(b)) => a == b,
        (Kind::Tuple(a), Kind::Tuple(b)) => all_fit(a, b),
        (x, y) => std::mem::discriminant(&x) == std::mem::discriminant(&y) && a.size() == b.size(),
    }
}

fn all_fit(a: &[Type], b: &[Type]) -> bool {
    a.len() == b.len() && a.iter().zip(b).all(|(&a, &b)| fits(a, b))
}

fn points_to(address: Type, ty: Type) -> bool {
    address.is_unsafe_pointer() || address.pointee().is_some_and(|pointee| fits(pointee, ty))
}

fn is_address(ty: Type) -> bool {
    ty.is_pointer() || ty.is_unsafe_pointer()
}

fn is_index(ty: Type) -> bool {
    ty.is_integer() && ty.size() == 8
}

fn is_slice(ty: Type) -> bool {
    matches!(ty.under(), Kind::Slice(_))
}

fn is_channel(ty: Type) -> bool {
    matches!(ty.under(), Kind::Chan(..))
}

fn element(ty: Type) -> Option<Type> {
    if ty.is_string() { Some(Type::byte()) } else { ty.elem() }
}

fn key(map: Type) -> Option<Type> {
    if let Kind::Map(key, _) = map.under() { Some(key) } else { None }
}

/// What [`Op::Compose`] makes a value of the type from.
fn parts(ty: Type) -> Option<Vec<Type>> {
    match ty.under() {
        Kind::Struct(fields) => Some(fields.iter().map(|field| field.ty).collect()),
        Kind::Tuple(members) => Some(members.to_vec()),
        Kind::Array(elem, 1) => Some(vec![elem]),
        _ if ty.is_complex() => Some(vec![if ty.size() == 8 { Type::float32() } else { Type::float64() }; 2]),
        _ => None,
    }
}
