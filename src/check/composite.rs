//! Composite literals.
//!
//! All kinds are checked by one loop. The [`Form`] of the literal and the key of an element, or its lack of one, give
//! the [`Slot`] that the element's value must fit.

use gantry_base::Set;
use gantry_contract::Release;
use gantry_syntax::ast::{Composite, Element, Expr, ExprKind, Pos};
use gantry_types::{Const, Field, Kind, Mode, Referent, Type};
use smallvec::{SmallVec, smallvec};

use crate::checker::Checker;
use crate::index::{Subscript, UNBOUNDED};
use crate::operand::Operand;
use crate::struct_key::EmbeddedKeys;

#[derive(Clone, Copy)]
enum Form {
    /// A struct whose elements name their fields.
    Named(Type, &'static [Field]),
    /// A struct whose elements come in the order of its fields.
    Ordered(Type, &'static [Field]),
    Indexed {
        elem: Type,
        len: u64,
    },
    Mapped {
        key: Type,
        elem: Type,
    },
}

impl Form {
    fn of(ty: Type, literal: &Composite) -> Option<Form> {
        let starts_without_key = matches!(literal.elements.first(), Some(Element { key: None, .. }));
        Some(match ty.core()?.kind() {
            Kind::Struct(fields) if starts_without_key => Form::Ordered(ty, fields),
            Kind::Struct(fields) => Form::Named(ty, fields),
            Kind::Array(elem, len) => Form::Indexed { elem, len },
            Kind::Slice(elem) => Form::Indexed { elem, len: UNBOUNDED },
            Kind::Map(key, elem) => Form::Mapped { key, elem },
            _ => return None,
        })
    }
}

#[derive(Clone, Copy)]
enum Slot {
    Field(Type),
    /// In these two, a literal may leave out its type.
    SequenceElement(Type),
    MapPart(Type),
    /// The element has the right form, but no place.
    Nowhere,
    /// It has a key that it must not have, or lacks one.
    Malformed,
}

/// The places that the elements so far have taken.
#[derive(Default)]
struct Taken<'a> {
    /// Positions of fields or elements, each with what is to blame if it repeats. Empty if the literal has no key.
    positions: SmallVec<[(u64, &'a Expr); 8]>,
    embedded: EmbeddedKeys<'a>,
    constant_keys: Set<(Type, Const)>,
    next_index: u64,
    len: u64,
}

const MIXTURE: &str = "mixture of field:value and value elements in struct literal";

impl<'a> Checker<'a> {
    /// `implied` is the type that an enclosing literal gives to one without its own.
    pub fn composite(&mut self, expr: &'a Expr, literal: &'a Composite, implied: Option<Type>) -> Option<Operand<'a>> {
        let ty = match (&literal.ty, implied) {
            (Some(array @ Expr { kind: ExprKind::ArrayType { len: None, elem }, .. }), _) => {
                let elem = self.value_type(elem);
                let ty = Type::array(elem, self.elements(literal, Form::Indexed { elem, len: UNBOUNDED }));
                self.info().set_expr(array.id, Mode::Type, ty);
                self.limit_size(array.start, ty);
                return Some(Operand::value(expr, ty));
            }
            (Some(written), _) => Some(self.type_expr(written)),
            (None, Some(_)) => implied,
            (None, None) => self.fail(expr.start, "missing type in composite literal"),
        };
        match ty.and_then(|ty| self.form(expr, literal, ty)) {
            Some(form) => {
                self.elements(literal, form);
                Some(Operand::value(expr, ty?))
            }
            None => {
                self.discard_elements(literal);
                None
            }
        }
    }

    fn form(&mut self, expr: &'a Expr, literal: &'a Composite, ty: Type) -> Option<Form> {
        self.prepare_value(ty)?;
        let is_implied = literal.ty.is_none();
        // Where a pointer is implied, `{...}` stands for `&T{...}`.
        let built = if is_implied {
            self.through_pointer(ty.core().filter(|core| core.is_pointer()).unwrap_or(ty))?
        } else {
            ty
        };
        Form::of(built, literal).or_else(|| {
            let role = if is_implied { " element" } else { "" };
            let cause = if built.core().is_none() { " (no common underlying type)" } else { "" };
            self.fail(expr.start, format!("invalid composite literal{role} type {}{cause}", self.show(ty)))
        })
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

    /// Returns the length that the elements of an array or a slice need.
    fn elements(&mut self, literal: &'a Composite, form: Form) -> u64 {
        let has_keys = literal.elements.iter().any(|element| element.key.is_some());
        let mut taken = Taken::default();
        for (ordinal, Element { key, value }) in literal.elements.iter().enumerate() {
            let slot = match (form, key) {
                (Form::Named(ty, fields), Some(key)) => {
                    self.named_field(key, ty, fields, &mut taken).map_or(Slot::Nowhere, Slot::Field)
                }
                (Form::Named(..), None) => self.malformed(value.start, MIXTURE),
                (Form::Ordered(..), Some(key)) => self.malformed(key.start, MIXTURE),
                (Form::Ordered(ty, fields), None) => self.nth_field(value.start, ty, fields, ordinal),
                (Form::Indexed { elem, len }, key) => {
                    let index = self.element_index(key.as_ref(), value, len, taken.next_index);
                    if has_keys {
                        taken.positions.extend(index.map(|index| (index, key.as_ref().unwrap_or(value))));
                    }
                    taken.next_index = index.unwrap_or(taken.next_index) + 1;
                    taken.len = taken.len.max(taken.next_index);
                    Slot::SequenceElement(elem)
                }
                (Form::Mapped { key: key_type, elem }, Some(key)) => {
                    self.map_key(key, key_type, &mut taken);
                    Slot::MapPart(elem)
                }
                (Form::Mapped { .. }, None) => self.malformed(value.start, "missing key in map literal"),
            };
            self.fill(slot, value);
        }
        if let Form::Ordered(ty, fields) = form
            && literal.elements.len() < fields.len()
        {
            self.error(literal.rbrace, format!("too few values in struct literal of type {}", self.show(ty)));
        }
        self.report_repeats(form, &mut taken.positions);
        taken.len
    }

    fn fill(&mut self, slot: Slot, expr: &'a Expr) -> Option<Operand<'a>> {
        let (ty, context) = match slot {
            Slot::Field(ty) => (ty, "struct literal"),
            Slot::SequenceElement(ty) => (ty, "array or slice literal"),
            Slot::MapPart(ty) => (ty, "map literal"),
            Slot::Nowhere => return self.value(expr),
            Slot::Malformed => return self.discard_all(std::slice::from_ref(expr)),
        };
        let x = match (&expr.kind, slot) {
            (ExprKind::Composite(literal), Slot::SequenceElement(_) | Slot::MapPart(_)) => {
                self.composite(expr, literal, Some(ty)).and_then(|x| self.record(x))?
            }
            _ => self.element_value(expr, ty)?,
        };
        self.assign(x, Some(ty), &context)
    }

    fn malformed(&mut self, pos: Pos, message: &str) -> Slot {
        self.error(pos, message);
        Slot::Malformed
    }

    fn named_field(&mut self, key: &'a Expr, ty: Type, fields: &[Field], taken: &mut Taken<'a>) -> Option<Type> {
        let Some(name) = key.as_name().map(|symbol| self.member_name(symbol)) else {
            return self.fail(key.start, format!("invalid field name {key} in struct literal"));
        };
        let own = ty.core().and_then(|core| core.field_index(name)).filter(|_| !name.is_blank());
        let Some(index) = own else { return self.promoted_key(key, name, ty, &mut taken.embedded) };
        self.info().set_use(key.id, Referent::Field(index as u32));
        match fields[index].embedded && self.is_since(Release::Go127) {
            true => self.take_embedded(key, smallvec![index as u32], &mut taken.embedded),
            false => taken.positions.push((index as u64, key)),
        }
        Some(fields[index].ty)
    }

    fn nth_field(&mut self, pos: Pos, ty: Type, fields: &[Field], ordinal: usize) -> Slot {
        let problem = match fields.get(ordinal) {
            Some(field) if field.name.package.is_none_or(|path| path == self.package.path()) => {
                return Slot::Field(field.ty);
            }
            Some(field) => format!("implicit assignment to unexported field {}", field.name.symbol),
            None if ordinal == fields.len() => "too many values".to_string(),
            None => return Slot::Nowhere,
        };
        self.error(pos, format!("{problem} in struct literal of type {}", self.show(ty)));
        Slot::Nowhere
    }

    fn element_index(&mut self, key: Option<&'a Expr>, value: &Expr, len: u64, next: u64) -> Option<u64> {
        match key {
            None if next < len => Some(next),
            None => self.fail(value.start, format!("index {next} is out of bounds (>= {len})")),
            Some(key) => match self.subscript(key, len) {
                Subscript::Dynamic => self.fail(key.start, format!("index {key} must be integer constant")),
                subscript => subscript.constant(),
            },
        }
    }

    fn map_key(&mut self, key: &'a Expr, ty: Type, taken: &mut Taken) {
        if let Some(x) = self.fill(Slot::MapPart(ty), key)
            && x.is_constant()
            && !taken.constant_keys.insert(x.identity())
        {
            self.error(key.start, format!("duplicate key {} in map literal", x.value));
        }
    }

    /// Keys mostly come in order, which makes the sort linear.
    fn report_repeats(&mut self, form: Form, positions: &mut [(u64, &'a Expr)]) {
        positions.sort_unstable_by_key(|&(position, expr)| (position, expr.start));
        for &(position, expr) in positions.chunk_by(|a, b| a.0 == b.0).flat_map(|equals| &equals[1..]) {
            let message = match form {
                Form::Named(..) => format!("duplicate field name {expr} in struct literal"),
                _ => format!("duplicate index {position} in array or slice literal"),
            };
            self.error(expr.start, message);
        }
    }
}
