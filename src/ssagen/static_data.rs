//! Values that are laid out at compile time: the initial contents of variables, and tables for large literals.

use gantry_base::{Map, Set, Symbol};
use gantry_ssa::{FuncKind, FuncRef, Global, GlobalDef, GlobalKind, Op, Piece, Value};
use gantry_syntax::ast::{Expr, ExprKind, FuncLit, UnaryOp};
use gantry_types::{Const, Kind, MAX_SYMBOL_BYTES, POINTER_SIZE, Selection, SelectionKind, Type, Var};

use crate::builder::Builder;
use crate::composite::Part;
use crate::context::{array_len, is_array, is_byte_slice};
use crate::emit::{complex_part, integer_bits, rounded};
use crate::order::Arg;

/// How often an expression is evaluated.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Lifetime {
    /// What it allocates can be static too.
    Once,
    Repeated,
}

/// A place in one of the definitions.
#[derive(Clone, Copy)]
pub struct Slot {
    pub definition: usize,
    pub offset: u64,
}

impl Slot {
    pub fn plus(self, offset: u64) -> Slot {
        Slot { offset: self.offset + offset, ..self }
    }
}

/// A part of a static value that code must compute. Without a slot it is only evaluated.
pub struct Computed<'a> {
    pub slot: Option<Slot>,
    pub ty: Type,
    pub value: &'a Expr,
}

pub struct StaticData {
    /// The function after which anonymous data is named.
    owner: FuncRef,
    definitions: Vec<GlobalDef>,
    /// The variables that are known to hold exactly their static contents still.
    pub unchanged: Map<Var, Slot>,
    /// The variables that gc copies at compile time, as long as no code has run.
    pub copyable: Set<Symbol>,
}

impl StaticData {
    pub fn new(owner: FuncRef) -> StaticData {
        StaticData { owner, definitions: Vec::new(), unchanged: Map::default(), copyable: Set::default() }
    }

    pub fn finish(mut self) -> Vec<GlobalDef> {
        self.definitions.iter_mut().for_each(|definition| definition.contents.sort_by_key(|piece| piece.0));
        self.definitions
    }

    pub fn add(&mut self, global: Global, kind: GlobalKind) -> Slot {
        let (name, size) = (global.symbol, global.ty.size());
        if size > MAX_SYMBOL_BYTES {
            gantry_base::limit::exceed(format!("{name}: symbol too large ({size} bytes > {MAX_SYMBOL_BYTES} bytes)"));
        }
        self.definitions.push(GlobalDef { global, kind, contents: Vec::new() });
        Slot { definition: self.definitions.len() - 1, offset: 0 }
    }

    pub fn add_anonymous(&mut self, ty: Type, kind: GlobalKind) -> Slot {
        let symbol = Symbol::new(&format!("{}..stmp_{}", self.owner.source_name(), self.definitions.len()));
        self.add(Global { symbol, ty, instance: self.owner.is_shared().then_some(self.owner) }, kind)
    }

    pub fn global(&self, slot: Slot) -> Global {
        self.definitions[slot.definition].global
    }

    pub fn put(&mut self, slot: Slot, piece: Piece) {
        self.definitions[slot.definition].contents.push((slot.offset, piece));
    }

    pub fn put_bytes(&mut self, slot: Slot, bytes: &[u8]) {
        match self.definitions[slot.definition].contents.last_mut() {
            Some((start, Piece::Bytes(last))) if *start + last.len() as u64 == slot.offset => last.extend(bytes),
            _ if bytes.iter().all(|&byte| byte == 0) => {}
            _ => self.put(slot, Piece::Bytes(bytes.to_vec())),
        }
    }

    /// Makes a variable for the pointer at `slot` to point to.
    pub fn put_pointer(&mut self, slot: Slot, pointee: Type) -> Slot {
        let target = self.add_anonymous(pointee, GlobalKind::Variable);
        self.put(slot, Piece::Address(self.global(target), 0));
        target
    }

    /// Makes the array that the slice at `slot` covers.
    pub fn put_slice(&mut self, slot: Slot, array: Type) -> Slot {
        let target = self.put_pointer(slot, array);
        self.put_lengths(slot, array);
        target
    }

    fn put_lengths(&mut self, slice: Slot, array: Type) {
        let len = array_len(array).expect("it is an array").to_le_bytes();
        self.put_bytes(slice.plus(POINTER_SIZE), &[len, len].concat());
    }

    pub fn put_byte_slice(&mut self, slot: Slot, bytes: &[u8]) {
        let array = self.put_slice(slot, Type::array(Type::byte(), bytes.len() as u64));
        self.put_bytes(array, bytes);
    }

    fn put_constant(&mut self, slot: Slot, value: &Const, ty: Type) {
        if let Some(text) = value.as_bytes() {
            if !text.is_empty() {
                self.put(slot, Piece::String(text.into()));
            }
        } else if ty.is_complex() {
            let part = complex_part(ty);
            self.put_constant(slot, &value.real(), part);
            self.put_constant(slot.plus(part.size()), &value.imag(), part);
        } else {
            let bits = match (ty.is_float(), ty.size()) {
                (true, 4) => (rounded(value, ty) as f32).to_bits().into(),
                (true, _) => rounded(value, ty).to_bits(),
                (false, _) => integer_bits(value),
            };
            self.put_bytes(slot, &bits.to_le_bytes()[..ty.size() as usize]);
        }
    }
}

/// The outermost layer of a value that can be static. Its parts may still need code.
enum Form<'a> {
    Zero,
    Constant(&'a Const, Type),
    Func(FuncRef),
    Literal(&'a Expr, &'a FuncLit),
    GenericMethodExpr(&'a Expr, &'a Selection),
    Address(Global, u64),
    /// `array[:]`, of an array of this type.
    WholeArray(Global, u64, Type),
    /// A struct or array literal.
    Aggregate(&'a Expr, Type),
    /// The address of a literal of this type.
    Pointer(&'a Expr, Type),
    Slice(&'a Expr, Type),
    Bytes(&'a [u8]),
    Runes(&'a str),
    /// An interface that holds this value.
    Interface(&'a Expr),
    /// The contents of another variable.
    Copy(Slot),
}

impl<'a> Builder<'a> {
    pub fn lifetime(&self) -> Lifetime {
        let id = self.code.id();
        if matches!(id.kind(), FuncKind::Init(_)) || id.initialized_variable().is_some() {
            Lifetime::Once
        } else {
            Lifetime::Repeated
        }
    }

    /// The form of the expression when it is assigned to a variable of the type.
    fn form(&self, expr: &'a Expr, ty: Type, lifetime: Lifetime) -> Option<Form<'a>> {
        let own = self.cx.ty(expr);
        if self.cx.is_nil(expr) {
            return Some(Form::Zero);
        }
        if ty.is_interface() && !own.is_interface() {
            // The copy that an interface points to is shared, so code can complete it only once.
            let can_hold = match lifetime {
                Lifetime::Once => self.form(expr, own, lifetime).is_some(),
                Lifetime::Repeated => self.is_static(expr, own, lifetime),
            };
            return can_hold.then_some(Form::Interface(expr));
        }
        if let Some(constant) = self.cx.constant(expr) {
            return ty.as_basic().map(|_| Form::Constant(constant, ty));
        }
        let expr = expr.unparen();
        let once = lifetime == Lifetime::Once;
        match &expr.kind {
            ExprKind::Composite(_) => match own.pointee() {
                Some(pointee) => once.then_some(Form::Pointer(expr, pointee)).filter(|_| !self.is_map_literal(expr)),
                None => literal_form(expr, own, lifetime),
            },
            ExprKind::Unary { op: UnaryOp::Address, operand } => match operand.unparen().kind {
                ExprKind::Composite(_) if self.is_map_literal(operand.unparen()) => None,
                ExprKind::Composite(_) => once.then(|| Form::Pointer(operand.unparen(), self.cx.ty(operand))),
                _ => self.static_address(operand).map(|(global, offset)| Form::Address(global, offset)),
            },
            ExprKind::Slice { base, low: None, high: None, .. } if once && is_array(self.cx.ty(base)) => {
                self.static_address(base).map(|(global, offset)| Form::WholeArray(global, offset, self.cx.ty(base)))
            }
            ExprKind::FuncLit(literal) => {
                self.usage.bodies[&expr.id].captures.is_empty().then_some(Form::Literal(expr, literal))
            }
            ExprKind::Call { .. } => self.conversion_form(self.cx.conversion(expr)?, own, ty, lifetime),
            _ if let selector = self.cx.without_type_args(expr)
                && let Some(selection) = self.cx.generic_method(selector) =>
            {
                (selection.kind == SelectionKind::MethodExpr).then_some(Form::GenericMethodExpr(selector, selection))
            }
            _ => self.cx.func(expr).map(Form::Func).or_else(|| {
                let source = self.data.unchanged.get(&self.cx.var(expr)?)?;
                (once && (own == ty || !ty.is_interface())).then_some(Form::Copy(*source))
            }),
        }
    }

    /// The form of `to(operand)` when it is assigned to a variable of the type `ty`.
    fn conversion_form(&self, operand: &'a Expr, to: Type, ty: Type, lifetime: Lifetime) -> Option<Form<'a>> {
        let from = self.cx.ty(operand);
        let is_address = |ty: Type| ty.is_pointer() || ty.is_unsafe_pointer();
        let has_same_bits = [from, to].iter().all(|ty| ty.is_integer())
            && (from.size(), from.is_unsigned()) == (to.size(), to.is_unsigned());
        if to.is_interface() || self.cx.is_nil(operand) {
            self.form(operand, ty, lifetime)
        } else if from.underlying() == to.underlying() || is_address(from) && is_address(to) || has_same_bits {
            self.form(operand, from, lifetime)
        } else {
            let text = self.cx.constant(operand)?.as_bytes()?;
            match to.under() {
                _ if lifetime == Lifetime::Repeated => None,
                Kind::Slice(_) if is_byte_slice(to) => Some(Form::Bytes(text)),
                Kind::Slice(_) => std::str::from_utf8(text).ok().map(Form::Runes),
                _ => None,
            }
        }
    }

    pub fn static_address(&self, expr: &'a Expr) -> Option<(Global, u64)> {
        let expr = expr.unparen();
        if let Some((base, path)) = self.cx.field(expr) {
            let (global, start) = self.static_address(base)?;
            let step = |(ty, offset): (Type, u64), &index: &u32| {
                Some((ty.as_struct()?[index as usize].ty, offset + ty.field_offset(index as usize)))
            };
            return path.iter().try_fold((self.cx.ty(base), start), step).map(|(_, offset)| (global, offset));
        }
        let ExprKind::Index { base, indices } = &expr.kind else { return Some((self.cx.global(expr)?, 0)) };
        let Kind::Array(elem, _) = self.cx.ty(base).under() else { return None };
        let (global, start) = self.static_address(base)?;
        Some((global, start + integer_bits(self.cx.constant(&indices[0])?) * elem.size()))
    }

    /// Whether no part of the value needs code.
    pub fn is_static(&self, expr: &'a Expr, ty: Type, lifetime: Lifetime) -> bool {
        match self.form(expr, ty, lifetime) {
            None => false,
            Some(Form::Aggregate(literal, ty) | Form::Pointer(literal, ty) | Form::Slice(literal, ty)) => {
                self.cx.parts(literal, ty).all(|part| self.is_static(part.value, part.ty, lifetime))
            }
            Some(Form::Interface(held)) if lifetime == Lifetime::Once => {
                self.is_static(held, self.cx.ty(held), lifetime)
            }
            Some(_) => true,
        }
    }

    /// Whether a variable with this static value is [copyable](StaticData::copyable).
    pub fn is_copyable(&self, value: &'a Expr, ty: Type) -> bool {
        match self.form(value, ty, Lifetime::Once) {
            Some(Form::Aggregate(literal, ty)) => self.cx.parts(literal, ty).all(|part| {
                let form = self.form(part.value, part.ty, Lifetime::Once);
                !matches!(form, Some(Form::Address(..) | Form::Pointer(..) | Form::Slice(..)))
                    && self.is_copyable(part.value, part.ty)
            }),
            Some(Form::Address(..)) => {
                matches!(&value.unparen().kind, ExprKind::Unary { operand, .. } if self.cx.var(operand.unparen()).is_some())
            }
            Some(Form::Copy(source)) => self.data.copyable.contains(&self.data.global(source).symbol),
            Some(Form::Zero | Form::Constant(..) | Form::Func(_) | Form::Pointer(..) | Form::Slice(..)) => true,
            _ => false,
        }
    }

    /// Counts the stores that a table would save a struct or array literal.
    pub fn constant_parts(&self, literal: &'a Expr, ty: Type) -> u64 {
        let count = |part: Part<'a>| match self.form(part.value, part.ty, Lifetime::Repeated) {
            Some(Form::Aggregate(literal, ty)) => self.constant_parts(literal, ty),
            Some(Form::Zero) | None => 0,
            Some(_) => 1,
        };
        self.cx.parts(literal, ty).map(count).sum()
    }

    /// Writes what is static of the value, and lists the rest in source order.
    pub fn lay_out(&mut self, slot: Slot, value: &'a Expr, ty: Type, lifetime: Lifetime, rest: &mut Vec<Computed<'a>>) {
        let Some(form) = self.form(value, ty, lifetime) else {
            return rest.push(Computed { slot: Some(slot), ty, value });
        };
        self.lay_out_form(slot, form, ty, lifetime, rest);
    }

    fn lay_out_form(&mut self, slot: Slot, form: Form<'a>, ty: Type, lifetime: Lifetime, rest: &mut Vec<Computed<'a>>) {
        match form {
            Form::Zero => {}
            Form::Constant(constant, ty) => self.data.put_constant(slot, constant, ty),
            Form::Func(func) => self.data.put(slot, Piece::Func(func)),
            Form::Literal(expr, literal) => {
                let (func, _) = self.build_literal(expr, literal);
                self.data.put(slot, Piece::Func(func));
            }
            Form::GenericMethodExpr(selector, selection) => {
                let (func, _) = self.build_generic_method_value(selector, selection);
                self.data.put(slot, Piece::Func(func));
            }
            Form::Address(global, offset) => self.data.put(slot, Piece::Address(global, offset)),
            Form::WholeArray(global, offset, array) => {
                self.data.put(slot, Piece::Address(global, offset));
                self.data.put_lengths(slot, array);
                self.count_as_work();
            }
            Form::Aggregate(literal, ty) => self.lay_out_parts(slot, literal, ty, lifetime, rest),
            Form::Pointer(literal, pointee) => {
                let target = self.data.put_pointer(slot, pointee);
                let form = literal_form(literal, pointee, lifetime).expect("it is no map");
                self.lay_out_form(target, form, pointee, lifetime, rest);
            }
            Form::Slice(literal, slice) => {
                let array = self.cx.backing_array(literal, slice);
                let target = self.data.put_slice(slot, array);
                self.lay_out_parts(target, literal, array, lifetime, rest);
            }
            Form::Bytes(bytes) => self.data.put_byte_slice(slot, bytes),
            Form::Runes(text) => {
                let bytes: Vec<u8> = text.chars().flat_map(|rune| u32::from(rune).to_le_bytes()).collect();
                let array = self.data.put_slice(slot, Type::array(Type::rune(), text.chars().count() as u64));
                self.data.put_bytes(array, &bytes);
            }
            Form::Interface(held) => {
                let concrete = self.cx.ty(held);
                self.data.put(slot, Piece::InterfaceTab { concrete, interface: ty });
                let mut target = slot.plus(POINTER_SIZE);
                if !concrete.is_direct_interface() {
                    let kind = if lifetime == Lifetime::Once { GlobalKind::Variable } else { GlobalKind::Constant };
                    let copy = self.data.add_anonymous(concrete, kind);
                    self.data.put(target, Piece::Address(self.data.global(copy), 0));
                    target = copy;
                }
                self.lay_out(target, held, concrete, lifetime, rest);
            }
            Form::Copy(source) => {
                for (offset, piece) in self.data.definitions[source.definition].contents.clone() {
                    self.data.put(slot.plus(offset), piece);
                }
                if !self.data.copyable.contains(&self.data.global(source).symbol) {
                    self.count_as_work();
                }
            }
        }
    }

    pub fn lay_out_parts(
        &mut self,
        slot: Slot,
        literal: &'a Expr,
        ty: Type,
        lifetime: Lifetime,
        rest: &mut Vec<Computed<'a>>,
    ) {
        for part in self.cx.parts(literal, ty) {
            if !part.is_blank {
                self.lay_out(slot.plus(part.offset(ty)), part.value, part.ty, lifetime, rest);
            } else if !self.is_static(part.value, part.ty, lifetime) {
                rest.push(Computed { slot: None, ty: part.ty, value: part.value });
            }
        }
    }

    /// Stores a part that has been prepared into the value at `base`, which the slot's definition describes.
    pub fn compute_part(&mut self, base: Value, part: Computed<'a>) {
        let Some(slot) = part.slot else { return self.discard(Arg::Expr(part.value)) };
        let address = if slot.offset == 0 {
            self.code.retype(base, Type::pointer(part.ty))
        } else {
            let offset = self.code.int(slot.offset);
            self.code.emit(Op::PtrAdd, &[base, offset], Type::pointer(part.ty))
        };
        self.initialize(address, part.value);
    }
}

fn literal_form(literal: &Expr, ty: Type, lifetime: Lifetime) -> Option<Form<'_>> {
    match ty.under() {
        Kind::Map(..) => None,
        Kind::Slice(_) => (lifetime == Lifetime::Once).then_some(Form::Slice(literal, ty)),
        _ => Some(Form::Aggregate(literal, ty)),
    }
}
