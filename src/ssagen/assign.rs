//! Assignments and variable declarations.
//!
//! An assignment evaluates the operands of all targets and all values, and only then checks and stores each target
//! in turn. A [`Place`] is a target between those two phases.

use gantry_ssa::{Op, Placement, Register, Value, Values};
use gantry_syntax::ast::{BinaryOp, Expr, ExprKind, Pos, ValueSpec};
use gantry_types::{Builtin, Const, Kind, LocalId, Type};
use smallvec::SmallVec;

use crate::builder::Builder;
use crate::composite::Leaf;
use crate::context::{is_array, is_blank};
use crate::emit::Operand;
use crate::order::{Arg, TargetTypes};
use crate::variable::Binding;

pub struct Place {
    root: Root,
    steps: SmallVec<[Step; 2]>,
    pos: Pos,
}

#[derive(Clone, Copy)]
enum Root {
    Blank,
    /// A variable that the assignment declares.
    New(LocalId),
    Register(Register),
    /// An address that is not nil, or a slice that the first step indexes.
    Memory(Value),
    /// It may be nil.
    Pointer(Value),
    MapEntry {
        map: Value,
        key: Value,
    },
}

#[derive(Clone, Copy)]
enum Step {
    Field(u32),
    Index(Value),
}

impl Place {
    fn new(root: Root, pos: Pos) -> Place {
        Place { root, steps: SmallVec::new(), pos }
    }

    fn then(mut self, steps: impl IntoIterator<Item = Step>, pos: Pos) -> Place {
        self.steps.extend(steps);
        Place { pos, ..self }
    }
}

impl<'a> Builder<'a> {
    pub fn declare_variables(&mut self, spec: &'a ValueSpec) {
        let info = self.cx.info;
        let locals = spec.names.iter().map(|name| info.local_id(name.id));
        if spec.values.is_empty() {
            return locals.flatten().for_each(|local| self.declare_zero(local));
        }
        let types: TargetTypes = locals.clone().map(|local| Some(self.cx.local_type(local?))).collect();
        for (local, arg) in locals.zip(self.prepare_list(&spec.values, &types)) {
            match local {
                Some(local) => self.define(local, arg),
                None => self.discard(arg),
            }
        }
    }

    fn define(&mut self, local: LocalId, arg: Arg<'a>) {
        if let Arg::Expr(value) = arg
            && self.needs_memory(local)
        {
            let address = self.declare_in_memory(local);
            return self.initialize(address, value);
        }
        let operand = self.arg_operand(arg, self.cx.local_type(local));
        self.declare(local, operand);
    }

    /// Evaluates a value for the panics that it may cause.
    pub fn discard(&mut self, arg: Arg<'a>) {
        if let Arg::Expr(expr) = arg
            && self.cx.constant(expr).is_none()
            && !self.cx.is_nil(expr)
        {
            let operand = self.operand(expr);
            // `_ = *p` is how a program touches a page.
            if let Operand::Memory(address) = operand
                && self.code.elem(address).size() != 0
            {
                self.code.load(operand);
            }
            self.keep_if_timed(operand);
        }
    }

    pub fn assignment(&mut self, targets: &'a [Expr], values: &'a [Expr]) {
        targets.iter().for_each(|target| self.prepare_target(target));
        if let ([target], [value]) = (targets, values)
            && self.appends_to_entry(target, value)
        {
            return self.append_to_entry(target, value);
        }
        let types: TargetTypes = targets.iter().map(|target| self.target_type(target)).collect();
        let args = self.prepare_list(values, &types);
        self.assign_all(targets, &args);
    }

    /// `m[k] = append(m[k], …)`, whose two entries share the operands that are found early.
    fn append_to_entry(&mut self, target: &'a Expr, value: &'a Expr) {
        let slice = &self.cx.builtin_call(value, Builtin::Append).expect("it appends")[0];
        let operands = |entry: &'a Expr| match &entry.unparen().kind {
            ExprKind::Index { base, indices } => [&**base, &indices[0]],
            _ => unreachable!("it is an entry"),
        };
        let [map, key] = operands(target);
        self.read_unless_name(map);
        self.read_appended_key(key);
        for (stored, read) in [map, key].into_iter().zip(operands(slice)) {
            if let Some(&early) = self.early.get(&stored.id) {
                self.early.insert(read.id, early);
            }
        }
        self.prepare(value);
        self.assign_one(target, Arg::Expr(value));
    }

    /// The targets have been prepared. Values beyond the last target are ignored.
    pub fn assign_all(&mut self, targets: &'a [Expr], args: &[Arg<'a>]) {
        if let [target] = targets {
            return self.assign_one(target, args[0]);
        }
        let places: SmallVec<[Place; 2]> = targets.iter().map(|target| self.place(target)).collect();
        let mut values = SmallVec::<[Option<Value>; 4]>::new();
        for (target, &arg) in targets.iter().zip(args) {
            values.push(self.target_type(target).map(|ty| self.arg_as(arg, ty)));
            if is_blank(target) {
                self.discard(arg);
            }
        }
        for (place, value) in places.iter().zip(values) {
            value.into_iter().for_each(|value| self.assign(place, Operand::Value(value)));
        }
    }

    fn assign_one(&mut self, target: &'a Expr, arg: Arg<'a>) {
        let Some(ty) = self.target_type(target) else { return self.discard(arg) };
        if let Some(local) = self.cx.local(target).filter(|_| self.cx.info.defines(target.id)) {
            return self.define(local, arg);
        }
        if let Arg::Expr(value) = arg
            && let Some(leaves) = self.leaves(value, ty)
        {
            return self.assign_leaves(target, &leaves);
        }
        let operand = self.arg_operand(arg, ty);
        let operand = self.code.load_if_flat(operand);
        let place = self.place(target);
        self.assign(&place, operand);
    }

    /// Assigns a large literal without a temporary: its few parts are read, and then stored over zeros.
    fn assign_leaves(&mut self, target: &'a Expr, leaves: &[Leaf<'a>]) {
        let values: Values = leaves.iter().map(|leaf| self.value_as(leaf.value, leaf.ty)).collect();
        let place = self.place(target);
        let whole = self.place_address(&place);
        self.code.effect(Op::Clear, &[whole]);
        for (leaf, value) in leaves.iter().zip(values) {
            let address = leaf.path.iter().fold(whole, |address, &index| self.code.part_address(address, index));
            self.code.store_fresh(address, Operand::Value(value));
        }
    }

    /// `None` for a blank target.
    pub fn target_type(&self, target: &'a Expr) -> Option<Type> {
        let local_type = self.cx.local(target).map(|local| self.cx.local_type(local));
        local_type.or_else(|| (!is_blank(target)).then(|| self.cx.ty(target)))
    }

    /// `target op= value`, where no value stands for 1.
    pub fn update(&mut self, pos: Pos, op: BinaryOp, target: &'a Expr, value: Option<&'a Expr>) {
        let ty = self.target_type(target).expect("a blank cannot be read");
        self.prepare_target(target);
        value.into_iter().for_each(|value| self.prepare(value));
        let mut place = self.place(target);
        // The target's checks come before the value's. Those of a map would add the entry, so they wait.
        if matches!(place.root, Root::Memory(_) | Root::Pointer(_)) {
            place = Place::new(Root::Memory(self.place_address(&place)), pos);
        }
        let right: Values = match value {
            Some(value) if ty.is_string() => self.string_terms(&self.terms(value), ty),
            Some(value) => Values::from_slice(&[self.right_operand(op, value, ty)]),
            None => Values::from_slice(&[self.code.constant(&Const::from_i64(1), ty)]),
        };
        let old = match place.root {
            Root::Register(register) => {
                let whole = self.code.read(register);
                field_steps(&place.steps).fold(whole, |value, index| self.code.part(value, index))
            }
            // An operation that panics must not leave a new entry behind.
            Root::MapEntry { map, key } if op.is_shift() || matches!(op, BinaryOp::Div | BinaryOp::Rem) => {
                self.at(place.pos);
                self.code.emit(Op::MapLookup { comma_ok: false }, &[map, key], ty)
            }
            _ => {
                let address = self.place_address(&place);
                place = Place::new(Root::Memory(address), pos);
                self.code.load(Operand::Memory(address))
            }
        };
        self.at(pos);
        let new = match ty.is_string() {
            true => self.code.emit(Op::Concat(Placement::Open), &[&[old], &right[..]].concat(), ty),
            false => self.code.arithmetic(op, old, right[0]),
        };
        self.assign(&place, Operand::Value(new));
    }

    pub fn place(&mut self, target: &'a Expr) -> Place {
        let target = target.unparen();
        if let Some((base, path)) = self.cx.field(target) {
            return self.field_place(base, path, target.pos);
        }
        let root = match &target.kind {
            ExprKind::Index { base, indices } => return self.element_place(base, &indices[0], target.pos),
            ExprKind::Star(pointer) => Root::Pointer(self.value(pointer)),
            _ => match self.cx.local(target) {
                Some(local) if self.cx.info.defines(target.id) => Root::New(local),
                Some(local) => match self.scope.bindings[&local] {
                    Binding::Register(register) => Root::Register(register),
                    _ => Root::Memory(self.variable_address(local)),
                },
                None => self.cx.global(target).map_or(Root::Blank, |global| Root::Memory(self.code.global(global))),
            },
        };
        Place::new(root, target.pos)
    }

    fn field_place(&mut self, base: &'a Expr, path: &[u32], pos: Pos) -> Place {
        let mut ty = self.cx.ty(base);
        let mut last_pointer = None;
        for (position, &index) in path.iter().enumerate() {
            if let Some(pointee) = ty.pointee() {
                (ty, last_pointer) = (pointee, Some(position));
            }
            ty = ty.as_struct().expect("only a struct has fields")[index as usize].ty;
        }
        let (to_pointer, within) = path.split_at(last_pointer.unwrap_or(0));
        let place = if last_pointer.is_some() {
            let base = self.operand(base);
            self.at(pos);
            let pointer = self.code.select(base, to_pointer);
            Place::new(Root::Pointer(self.code.load(pointer)), pos)
        } else {
            self.place(base)
        };
        place.then(within.iter().copied().map(Step::Field), pos)
    }

    fn element_place(&mut self, base: &'a Expr, index: &'a Expr, pos: Pos) -> Place {
        let ty = self.cx.ty(base);
        let place = match ty.under() {
            Kind::Map(key, _) => {
                return Place::new(Root::MapEntry { map: self.value(base), key: self.value_as(index, key) }, pos);
            }
            _ if is_array(ty) => self.place(base),
            Kind::Pointer(_) => Place::new(Root::Pointer(self.value(base)), pos),
            _ => Place::new(Root::Memory(self.value(base)), pos),
        };
        place.then([Step::Index(self.index_value(index))], pos)
    }

    /// Makes the checks that the place was waiting for.
    fn place_address(&mut self, place: &Place) -> Value {
        self.at(place.pos);
        let start = match place.root {
            Root::Memory(start) => start,
            Root::Pointer(pointer) => {
                self.code.deref(pointer);
                pointer
            }
            Root::MapEntry { map, key } => self.code.map_entry(map, key),
            Root::Blank | Root::New(_) | Root::Register(_) => unreachable!("the place is not in memory"),
        };
        place.steps.iter().fold(start, |base, step| match *step {
            Step::Field(index) => self.code.field_address(base, index),
            Step::Index(index) => self.code.checked_element(base, index),
        })
    }

    pub fn assign(&mut self, place: &Place, operand: Operand) {
        match place.root {
            Root::Blank => {}
            Root::New(local) => self.declare(local, operand),
            Root::Register(register) => {
                let mut value = self.code.load(operand);
                let mut enclosing = SmallVec::<[(Value, u32); 2]>::new();
                for index in field_steps(&place.steps) {
                    let whole = match enclosing.last() {
                        Some(&(outer, outer_index)) => self.code.part(outer, outer_index),
                        None => self.code.read(register),
                    };
                    enclosing.push((whole, index));
                }
                for (whole, index) in enclosing.into_iter().rev() {
                    value = self.code.emit(Op::WithField(index), &[whole, value], self.code.ty(whole));
                }
                self.code.write(register, value);
            }
            _ => {
                let address = self.place_address(place);
                self.code.store(address, operand);
            }
        }
    }
}

fn field_steps(steps: &[Step]) -> impl Iterator<Item = u32> {
    steps.iter().map(|step| match step {
        Step::Field(index) => *index,
        Step::Index(_) => unreachable!("a variable that is indexed is in memory"),
    })
}
