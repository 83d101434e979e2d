//! Index and slice expressions.

use gantry_syntax::ast::Expr;
use gantry_types::{Basic, Kind, Mode, Type};

use crate::checker::Checker;
use crate::operand::Operand;

/// What indexing one type gives.
#[derive(Clone, Copy)]
struct Indexed {
    /// Set for a map.
    key: Option<Type>,
    elem: Type,
    len: Option<u64>,
    mode: Mode,
}

impl Indexed {
    fn of(x: &Operand, ty: Type) -> Option<Indexed> {
        let sequence = |elem, len, mode| Some(Indexed { key: None, elem, len, mode });
        match ty.under() {
            Kind::Basic(basic) if basic.is_string() => sequence(Type::byte(), string_len(x), Mode::Value),
            Kind::Array(elem, len) if x.mode == Mode::Variable => sequence(elem, Some(len), Mode::Variable),
            Kind::Array(elem, len) => sequence(elem, Some(len), Mode::Value),
            Kind::Pointer(array) if let Kind::Array(elem, len) = array.under() => {
                sequence(elem, Some(len), Mode::Variable)
            }
            Kind::Slice(elem) => sequence(elem, None, Mode::Variable),
            Kind::Map(key, elem) => Some(Indexed { key: Some(key), elem, len: None, mode: Mode::MapIndex }),
            _ => None,
        }
    }

    /// What two members of a type set have in common.
    fn merge(self, other: Indexed) -> Option<Indexed> {
        let len = self.len.into_iter().chain(other.len).min();
        let mode = if self.mode == other.mode { self.mode } else { Mode::Value };
        (self.key == other.key && self.elem == other.elem).then_some(Indexed { len, mode, ..self })
    }
}

fn string_len(x: &Operand) -> Option<u64> {
    x.value.string_len().map(|len| len as u64)
}

impl<'a> Checker<'a> {
    pub fn index_expr(&mut self, expr: &'a Expr, base: &'a Expr, indices: &'a [Expr]) -> Option<Operand<'a>> {
        if self.generic_type_name(base).is_some() {
            return Some(Operand::new(expr, Mode::Type, self.type_expr(expr)));
        }
        let Some(x) = self.operand(base) else { return self.discard_all(indices) };
        if x.mode == Mode::Type {
            return Some(Operand::new(expr, Mode::Type, self.type_expr(expr)));
        }
        if let Some(generic) = x.as_generic().filter(|generic| generic.written.is_empty()) {
            return self.function_instance(expr, generic.clone(), indices);
        }
        let Some(x) = self.single_value(x, None).and_then(|x| self.indexable(x)) else {
            return self.discard_all(indices);
        };
        let mut common: Option<Indexed> = None;
        let is_indexable = x.ty.all_underlying(|ty| {
            common = Indexed::of(&x, ty).and_then(|next| common.map_or(Some(next), |common| common.merge(next)));
            common.is_some()
        });
        let Some(indexed) = common.filter(|_| is_indexable) else {
            self.error(expr.pos, format!("cannot index {}", self.describe(&x)));
            return self.discard_all(indices);
        };
        if let Some(extra) = indices.get(1) {
            self.error(extra.start, "invalid operation: more than one index");
        }
        if indexed.key.is_some() {
            self.value(&indices[0]).and_then(|key| self.assign(key, indexed.key, &"map index"));
        } else {
            self.index_value(&indices[0], indexed.len);
        }
        Some(Operand::new(expr, indexed.mode, indexed.elem))
    }

    /// Makes the operand of an index or slice expression ready. An untyped string becomes a string.
    fn indexable(&mut self, x: Operand<'a>) -> Option<Operand<'a>> {
        self.through_pointer(x.ty)?;
        if x.ty == Type::untyped_string() {
            self.finalize(x.expr, Type::string(), None);
        }
        Some(x)
    }

    /// Checks an index that must be below `limit`, and returns its value if it is constant.
    pub fn index_value(&mut self, expr: &'a Expr, limit: Option<u64>) -> Option<Option<u64>> {
        let x = self.value(expr)?;
        let x = self.integer_argument(x, "index", false)?;
        let index = x.value.as_u64();
        if let Some((index, limit)) = index.zip(limit).filter(|(index, limit)| index >= limit) {
            return self.fail(x.start(), format!("invalid argument: index {index} out of bounds [0:{limit}]"));
        }
        Some(index)
    }

    /// Checks an index or a length, which may have any integer type.
    pub fn integer_argument(&mut self, x: Operand<'a>, what: &str, may_be_negative: bool) -> Option<Operand<'a>> {
        let x = self.convert_untyped(x, Type::int())?;
        let problem = match x.is_constant() {
            _ if !x.ty.all_basic(Basic::is_integer) => "must be integer",
            true if !may_be_negative && x.value.sign() < 0 => "must not be negative",
            true if x.value.as_i64().is_none() => "overflows int",
            _ => return Some(x),
        };
        self.fail(x.start(), format!("invalid argument: {what} {} {problem}", self.describe(&x)))
    }

    pub fn slice_expr(&mut self, expr: &'a Expr, base: &'a Expr, bounds: [Option<&'a Expr>; 3]) -> Option<Operand<'a>> {
        let sliced = self.value(base).and_then(|x| self.indexable(x)).and_then(|x| self.sliced(&x, bounds[2]));
        let Some((ty, len)) = sliced else {
            bounds.into_iter().flatten().for_each(|bound| self.discard(bound));
            return None;
        };
        let mut highest = None;
        let mut is_reported = false;
        for bound in bounds.into_iter().flatten() {
            let Some(value) = self.index_value(bound, len.map(|len| len + 1)).flatten() else { continue };
            if let Some(earlier) = highest.filter(|&earlier| value < earlier && !is_reported) {
                self.error(bound.start, format!("invalid slice indices: {value} < {earlier}"));
                is_reported = true;
            }
            highest = highest.max(Some(value));
        }
        Some(Operand::value(expr, ty))
    }

    /// The type of a slice of `x`, and the length of `x` if that is constant.
    fn sliced(&mut self, x: &Operand<'a>, max: Option<&Expr>) -> Option<(Type, Option<u64>)> {
        let described = || self.describe(x);
        let message = match x.ty.core_string().map(Type::kind) {
            Some(Kind::Basic(basic)) if basic.is_string() => match max {
                Some(max) => return self.fail(max.start, "invalid operation: 3-index slice of string"),
                None => return Some((x.ty.default_type(), string_len(x))),
            },
            Some(Kind::Slice(_)) => return Some((x.ty, None)),
            Some(Kind::Array(elem, len)) if x.mode == Mode::Variable => return Some((Type::slice(elem), Some(len))),
            Some(Kind::Array(..)) => format!("cannot slice unaddressable value {}", described()),
            Some(Kind::Pointer(array)) if let Kind::Array(elem, len) = array.under() => {
                return Some((Type::slice(elem), Some(len)));
            }
            Some(_) => format!("cannot slice {}", described()),
            None if x.ty.all_underlying(|_| true) => {
                format!("cannot slice {}: {}", described(), self.why_no_core(x.ty))
            }
            None => format!("cannot slice {}: no specific type in {}", described(), self.show(x.ty)),
        };
        self.fail(x.start(), message)
    }
}
