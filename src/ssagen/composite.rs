//! Composite literals.

use gantry_ssa::{GlobalKind, Op, Placement, Value, Values};
use gantry_syntax::ast::{Element, Expr, ExprKind};
use gantry_types::{Field, FieldPath, Kind, Referent, Type};
use smallvec::{SmallVec, smallvec};

use crate::builder::Builder;
use crate::context::{Context, inline_field, is_flat};
use crate::emit::{Emitter, Operand, integer_bits};
use crate::order::Arg;
use crate::static_data::{Lifetime, Slot};

/// From this many constant parts on, a literal is copied from a table.
const MIN_TABLE_PARTS: u64 = 12;
/// A table takes no more than this many bytes for each constant part.
const MAX_TABLE_SPREAD: u64 = 128;

/// An element of a struct, array or slice literal.
#[derive(Clone, Copy)]
pub struct Part<'a> {
    pub index: u64,
    /// For a promoted field, the fields that lead to it from the embedded one at `index`.
    pub promoted: &'a [u32],
    pub ty: Type,
    pub value: &'a Expr,
    /// A blank field, which stays zero.
    pub is_blank: bool,
}

impl Part<'_> {
    pub fn offset(self, whole: Type) -> u64 {
        if whole.as_struct().is_none() {
            return self.index * self.ty.size();
        }
        let step = |(holder, offset): (Type, u64), index: u64| {
            let fields = holder.as_struct().expect("the path leads through structs");
            (fields[index as usize].ty, offset + holder.field_offset(index as usize))
        };
        self.path().fold((whole, 0), step).1
    }

    /// The indices of the fields or the element that lead to it.
    fn path(self) -> impl Iterator<Item = u64> {
        std::iter::once(self.index).chain(self.promoted.iter().copied().map(u64::from))
    }
}

/// A flat part of a literal, or of a literal nested in it.
pub struct Leaf<'a> {
    /// The indices of the fields and elements that lead to it.
    pub path: SmallVec<[u64; 2]>,
    pub ty: Type,
    pub value: &'a Expr,
}

impl Emitter {
    /// The address of a field of a struct, or of an element of an array.
    pub fn part_address(&mut self, whole: Value, index: u64) -> Value {
        if self.elem(whole).as_struct().is_some() {
            return self.field_address(whole, index as u32);
        }
        let index = self.int(index);
        self.element_address(whole, index)
    }

    /// The part at `path` of a flat struct, from the values that a literal gives at their paths.
    fn assemble(&mut self, ty: Type, path: &mut FieldPath, given: &[(FieldPath, Value)]) -> Value {
        match given.iter().find(|(other, _)| other.starts_with(path)) {
            None => self.zero(ty),
            Some((other, value)) if other == path => *value,
            Some(_) => {
                let mut values = Values::new();
                for (index, field) in (0..).zip(ty.as_struct().expect("only a struct promotes fields")) {
                    path.push(index);
                    values.push(self.assemble(field.ty, path, given));
                    path.pop();
                }
                self.emit(Op::Compose, &values, ty)
            }
        }
    }
}

fn elements(literal: &Expr) -> &[Element] {
    let ExprKind::Composite(literal) = &literal.kind else { unreachable!("it is a composite literal") };
    &literal.elements
}

impl<'a> Context<'a> {
    pub fn parts(self, literal: &'a Expr, ty: Type) -> impl Iterator<Item = Part<'a>> {
        let (fields, elem) = (ty.as_struct(), ty.elem());
        elements(literal).iter().scan(0, move |next, element| {
            if let Some(selection) = element.key.as_ref().and_then(|key| self.info.selection(key.id)) {
                let (index, promoted) = (selection.path[0].into(), &selection.path[1..]);
                let ty = inline_field(ty, &selection.path).expect("no pointer leads to the field of a key");
                return Some(Part { index, promoted, ty, value: &element.value, is_blank: false });
            }
            let index = match element.key.as_ref().map(|key| (self.info.referent(key.id), self.constant(key))) {
                None => *next,
                Some((Some(Referent::Field(index)), _)) => index.into(),
                Some((_, index)) => integer_bits(index.expect("an index is constant")),
            };
            *next = index + 1;
            let field = fields.map(|fields| fields[index as usize]);
            let ty = field.map(|field| field.ty).or(elem).expect("the type has fields or elements");
            let is_blank = field.is_some_and(|field| field.name.is_blank());
            Some(Part { index, promoted: &[], ty, value: &element.value, is_blank })
        })
    }

    /// The array behind a slice literal.
    pub fn backing_array(self, literal: &'a Expr, slice: Type) -> Type {
        let len = self.parts(literal, slice).map(|part| part.index + 1).max().unwrap_or(0);
        Type::array(slice.elem().expect("a slice has elements"), len)
    }
}

impl<'a> Builder<'a> {
    pub fn is_map_literal(&self, literal: &'a Expr) -> bool {
        let ty = self.cx.ty(literal);
        matches!(ty.pointee().unwrap_or(ty).under(), Kind::Map(..))
    }

    pub fn composite(&mut self, literal: &'a Expr) -> Operand {
        let ty = self.cx.ty(literal);
        match ty.pointee() {
            Some(pointee) => {
                let address = self.code.alloc(pointee, Placement::Open);
                self.fill(address, literal);
                Operand::Value(self.code.retype(address, ty))
            }
            None => self.composite_of(literal, ty),
        }
    }

    /// Takes apart a literal of a type that is not flat, if it has few leaves and nothing else.
    pub fn leaves(&self, literal: &'a Expr, ty: Type) -> Option<Vec<Leaf<'a>>> {
        let literal = literal.unparen();
        if !matches!(literal.kind, ExprKind::Composite(_)) || is_flat(ty) {
            return None;
        }
        let mut leaves = Vec::new();
        for part in self.cx.parts(literal, ty) {
            let start = leaves.len();
            match is_flat(part.ty) {
                true => leaves.push(Leaf { path: SmallVec::new(), ty: part.ty, value: part.value }),
                false => leaves.extend(self.leaves(part.value, part.ty)?),
            }
            if part.is_blank || leaves.len() as u64 > MIN_TABLE_PARTS {
                return None;
            }
            leaves[start..].iter_mut().for_each(|leaf| leaf.path.insert_many(0, part.path()));
        }
        Some(leaves)
    }

    /// `&T{…}`
    pub fn new_composite(&mut self, literal: &'a Expr, ty: Type) -> Value {
        self.at(literal.pos);
        let address = self.code.alloc(ty, Placement::Open);
        self.initialize(address, literal);
        address
    }

    fn composite_of(&mut self, literal: &'a Expr, ty: Type) -> Operand {
        Operand::Value(match ty.under() {
            Kind::Map(..) => self.map_literal(literal, ty),
            Kind::Slice(_) => {
                self.at(literal.pos);
                let array = self.code.alloc(self.cx.backing_array(literal, ty), Placement::Open);
                self.fill(array, literal);
                self.code.whole_slice(array, ty)
            }
            _ if elements(literal).is_empty() => self.code.zero(ty),
            Kind::Struct(fields) if is_flat(ty) => self.flat_struct(literal, ty, fields),
            _ => {
                let temporary = self.code.alloc(ty, Placement::Stack);
                self.fill(temporary, literal);
                return Operand::Memory(temporary);
            }
        })
    }

    fn flat_struct(&mut self, literal: &'a Expr, ty: Type, fields: &[Field]) -> Value {
        let (mut own, mut promoted) = (vec![None; fields.len()], Vec::new());
        for part in self.cx.parts(literal, ty) {
            let value = self.value_as(part.value, part.ty);
            match part.promoted {
                [] => own[part.index as usize] = (!part.is_blank).then_some(value),
                _ => promoted.push((part.path().map(|index| index as u32).collect(), value)),
            }
        }
        let mut values = Values::new();
        for ((index, field), value) in (0..).zip(fields).zip(own) {
            values.push(value.unwrap_or_else(|| self.code.assemble(field.ty, &mut smallvec![index], &promoted)));
        }
        self.code.emit(Op::Compose, &values, ty)
    }

    /// Gives memory that is still zero, and that the expression cannot read, its first value.
    pub fn initialize(&mut self, address: Value, value: &'a Expr) {
        let ty = self.code.elem(address);
        if matches!(value.unparen().kind, ExprKind::Composite(_))
            && matches!(ty.under(), Kind::Struct(_) | Kind::Array(..))
        {
            return self.fill(address, value.unparen());
        }
        let operand = self.operand_as(value, ty);
        self.code.store_fresh(address, operand);
    }

    fn fill(&mut self, address: Value, literal: &'a Expr) {
        let ty = self.code.elem(address);
        if matches!(ty.under(), Kind::Slice(_) | Kind::Map(..)) {
            let operand = self.composite_of(literal, ty);
            return self.code.store(address, operand);
        }
        let constants = if is_flat(ty) { 0 } else { self.constant_parts(literal, ty) };
        if constants >= MIN_TABLE_PARTS && ty.size() <= constants * MAX_TABLE_SPREAD {
            return self.fill_from_table(address, literal);
        }
        for part in self.cx.parts(literal, ty) {
            if part.is_blank {
                self.discard(Arg::Expr(part.value));
                continue;
            }
            let part_address = part.path().fold(address, |whole, index| self.code.part_address(whole, index));
            self.initialize(part_address, part.value);
        }
    }

    fn fill_from_table(&mut self, address: Value, literal: &'a Expr) {
        let ty = self.code.elem(address);
        let table = self.data.add_anonymous(ty, GlobalKind::Constant);
        let mut rest = Vec::new();
        self.lay_out_parts(table, literal, ty, Lifetime::Repeated, &mut rest);
        let source = self.code.global(self.data.global(table));
        self.code.store(address, Operand::Memory(source));
        rest.into_iter().for_each(|part| self.compute_part(address, part));
    }

    fn map_literal(&mut self, literal: &'a Expr, ty: Type) -> Value {
        let Kind::Map(key_type, elem) = ty.under() else { unreachable!("it is a map") };
        let entries = elements(literal).iter().map(|entry| (entry.key.as_ref().expect("it has a key"), &entry.value));
        let mut entries: Vec<(&Expr, &Expr)> = entries.collect();
        self.at(literal.pos);
        let hint = self.code.int(entries.len() as u64);
        let map = self.code.emit(Op::MakeMap(Placement::Open), &[hint], ty);
        let lifetime = self.lifetime();
        let is_static = |entry: &(&'a Expr, &'a Expr)| {
            self.is_static(entry.0, key_type, lifetime) && self.is_static(entry.1, elem, lifetime)
        };
        if entries.len() as u64 >= MIN_TABLE_PARTS {
            let (fixed, computed): (Vec<_>, Vec<_>) = entries.iter().copied().partition(is_static);
            if fixed.len() as u64 >= MIN_TABLE_PARTS {
                self.insert_from_tables(map, &fixed);
                entries = computed;
            }
        }
        // As with gc, a computed key replaces an equal constant one wherever that stands.
        entries.sort_by_cached_key(|&(key, value)| {
            !self.is_static(key, key_type, Lifetime::Repeated) || !self.is_static(value, elem, Lifetime::Repeated)
        });
        for (key, value) in entries {
            self.prepare_key(key, ty);
            self.prepare(value);
            let key_value = self.value_as(key, key_type);
            let operand = self.operand_as(value, elem);
            let operand = self.code.load_if_flat(operand);
            self.at(key.pos);
            let entry = self.code.map_entry(map, key_value);
            self.code.store(entry, operand);
        }
        map
    }

    fn insert_from_tables(&mut self, map: Value, entries: &[(&'a Expr, &'a Expr)]) {
        let types = [self.code.key_type(map), self.code.elem(map)];
        let tables =
            types.map(|ty| self.data.add_anonymous(Type::array(ty, entries.len() as u64), GlobalKind::Constant));
        for (index, &(key, value)) in entries.iter().enumerate() {
            for ((table, ty), expr) in tables.into_iter().zip(types).zip([key, value]) {
                let slot = Slot { offset: index as u64 * ty.size(), ..table };
                self.lay_out(slot, expr, ty, self.lifetime(), &mut Vec::new());
            }
        }
        let (count, done) = (self.code.int(entries.len() as u64), self.code.new_block());
        self.count_up(count, done, |this, index| {
            let [key, value] = tables.map(|table| {
                let table = this.code.global(this.data.global(table));
                Operand::Memory(this.code.element_address(table, index))
            });
            let key = this.code.load(key);
            let entry = this.code.map_entry(map, key);
            this.code.store(entry, value);
        });
        self.code.start(done);
    }
}
