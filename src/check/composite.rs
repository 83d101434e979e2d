//! Composite literals.

use gantry_base::Set;
use gantry_syntax::ast::{Composite, Element, Expr, ExprKind, Pos};
use gantry_types::{Field, Kind, Member, Mode, Referent, Type, lookup_ignoring_case};

use crate::checker::Checker;
use crate::operand::Operand;

impl<'a> Checker<'a> {
    /// `implied` is the type that an enclosing literal gives to one without its own.
    pub fn composite(&mut self, expr: &'a Expr, literal: &'a Composite, implied: Option<Type>) -> Option<Operand<'a>> {
        if let Some(array @ Expr { kind: ExprKind::ArrayType { len: None, elem }, .. }) = &literal.ty {
            let elem = self.value_type(elem);
            let ty = Type::array(elem, self.indexed_elements(&literal.elements, elem, None));
            self.info().set_expr(array.id, Mode::Type, ty);
            self.limit_size(array.start, ty);
            return Some(Operand::value(expr, ty));
        }
        let ty = match (&literal.ty, implied) {
            (Some(ty), _) => self.type_expr(ty),
            (None, Some(ty)) => ty,
            (None, None) => self.fail(expr.start, "missing type in composite literal").unwrap_or_else(Type::invalid),
        };
        self.prepare_value(ty);
        let base = ty.core().and_then(Type::pointee).filter(|_| literal.ty.is_none()).unwrap_or(ty);
        if self.prepare_value(base).is_none() {
            self.discard_elements(literal);
            return None;
        }
        match base.core().map(Type::kind) {
            Some(Kind::Struct(fields)) => match literal.elements.first() {
                Some(Element { key: Some(_), .. }) => self.keyed_fields(&literal.elements, base, fields),
                Some(_) => self.positional_fields(literal, base, fields),
                None => {}
            },
            Some(Kind::Array(elem, len)) => _ = self.indexed_elements(&literal.elements, elem, Some(len)),
            Some(Kind::Slice(elem)) => _ = self.indexed_elements(&literal.elements, elem, None),
            Some(Kind::Map(key, elem)) => self.map_elements(&literal.elements, key, elem),
            other => {
                self.discard_elements(literal);
                let role = if literal.ty.is_none() { " element" } else { "" };
                let cause = if other.is_none() { " (no common underlying type)" } else { "" };
                return self.fail(expr.start, format!("invalid composite literal{role} type {}{cause}", self.show(ty)));
            }
        }
        Some(Operand::value(expr, ty))
    }

    pub fn discard_elements(&mut self, literal: &'a Composite) {
        for Element { key, value } in &literal.elements {
            // A key may be the name of a field, so it is only noted as used.
            if let Some(key) = key {
                self.peek(key);
            }
            self.discard(value);
        }
    }

    /// An element or a key of an array, slice or map literal.
    fn element(&mut self, expr: &'a Expr, ty: Type, context: &str) -> Option<Operand<'a>> {
        let x = match &expr.kind {
            ExprKind::Composite(literal) => self.composite(expr, literal, Some(ty)).and_then(|x| self.record(x))?,
            _ => self.value(expr)?,
        };
        self.assign(x, Some(ty), &context)
    }

    fn keyed_fields(&mut self, elements: &'a [Element], ty: Type, fields: &'static [Field]) {
        let mut is_set = vec![false; fields.len()];
        for Element { key, value } in elements {
            let Some(key) = key else {
                self.mixed_elements(value.start, value);
                continue;
            };
            let x = self.value(value);
            let Some(symbol) = key.as_name() else {
                self.error(key.start, format!("invalid field name {key} in struct literal"));
                continue;
            };
            let name = self.member_name(symbol);
            let Some(index) = ty.core().and_then(|core| core.field_index(name)).filter(|_| !name.is_blank()) else {
                self.unknown_field(key, ty);
                continue;
            };
            self.info().set_use(key.id, Referent::Field(index as u32));
            x.and_then(|x| self.assign(x, Some(fields[index].ty), &"struct literal"));
            if std::mem::replace(&mut is_set[index], true) {
                self.error(key.start, format!("duplicate field name {symbol} in struct literal"));
            }
        }
    }

    fn unknown_field(&mut self, key: &'a Expr, ty: Type) {
        let name = key.as_name().unwrap_or_default();
        let absence = format!("unknown field {name} in struct literal of type {}", self.show(ty));
        let similar = lookup_ignoring_case(ty, name).filter(|found| found.path.len() == 1 && name != "_");
        let message = match similar.map(|found| found.member) {
            Some(Member::Field(Field { name: other, .. })) => match other.package {
                _ if other.symbol == name => {
                    format!("cannot refer to unexported field {name} in struct literal of type {}", self.show(ty))
                }
                Some(path) if path != self.package.path() => {
                    format!("{absence}, but does have unexported {}", other.symbol)
                }
                _ => format!("{absence}, but does have {}", other.symbol),
            },
            _ => absence,
        };
        self.error(key.start, message);
    }

    fn mixed_elements(&mut self, pos: Pos, value: &'a Expr) {
        self.error(pos, "mixture of field:value and value elements in struct literal");
        self.discard(value);
    }

    fn positional_fields(&mut self, literal: &'a Composite, ty: Type, fields: &'static [Field]) {
        for (index, Element { key, value }) in literal.elements.iter().enumerate() {
            if let Some(key) = key {
                self.mixed_elements(key.start, value);
                continue;
            }
            let x = self.value(value);
            match fields.get(index) {
                None if index > fields.len() => {}
                None => self.error(value.start, format!("too many values in struct literal of type {}", self.show(ty))),
                Some(field) if field.name.package.is_some_and(|path| path != self.package.path()) => {
                    let (name, ty) = (field.name.symbol, self.show(ty));
                    self.error(
                        value.start,
                        format!("implicit assignment to unexported field {name} in struct literal of type {ty}"),
                    );
                }
                Some(field) => _ = x.and_then(|x| self.assign(x, Some(field.ty), &"struct literal")),
            }
        }
        if literal.elements.len() < fields.len() {
            self.error(literal.rbrace, format!("too few values in struct literal of type {}", self.show(ty)));
        }
    }

    /// Returns the length that the elements need.
    fn indexed_elements(&mut self, elements: &'a [Element], elem: Type, len: Option<u64>) -> u64 {
        let has_keys = elements.iter().any(|element| element.key.is_some());
        let mut seen = Set::default();
        let (mut next, mut needed) = (0, 0);
        for Element { key, value } in elements {
            let index = match (key, len) {
                (Some(key), _) => self.index_value(key, len).and_then(|index| {
                    index.or_else(|| self.fail(key.start, format!("index {key} must be integer constant")))
                }),
                (None, Some(len)) if next >= len => {
                    self.fail(value.start, format!("index {next} is out of bounds (>= {len})"))
                }
                (None, _) => Some(next),
            };
            if let Some(index) = index.filter(|&index| has_keys && !seen.insert(index)) {
                let pos = key.as_ref().unwrap_or(value).start;
                self.error(pos, format!("duplicate index {index} in array or slice literal"));
            }
            next = index.unwrap_or(next) + 1;
            needed = needed.max(next);
            self.element(value, elem, "array or slice literal");
        }
        needed
    }

    fn map_elements(&mut self, elements: &'a [Element], key_type: Type, elem: Type) {
        let mut seen = Set::default();
        for Element { key, value } in elements {
            let Some(key) = key else {
                self.error(value.start, "missing key in map literal");
                self.discard(value);
                continue;
            };
            if let Some(x) = self.element(key, key_type, "map literal").filter(Operand::is_constant)
                && !seen.insert(x.identity())
            {
                self.error(key.start, format!("duplicate key {} in map literal", x.value));
            }
            self.element(value, elem, "map literal");
        }
    }
}
