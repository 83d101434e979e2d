//! Index and slice expressions, and the other integers that count elements.

use gantry_syntax::ast::Expr;
use gantry_types::{Basic, Dissent, Mode, Object, Type};
use smallvec::SmallVec;

use crate::checker::Checker;
use crate::collection::Collection;
use crate::operand::Operand;
use crate::scope::Meaning;

/// The limit of an index into something whose length is not constant.
pub(crate) const UNBOUNDED: u64 = u64::MAX;

/// What the check of an index has found.
#[derive(Clone, Copy)]
pub(crate) enum Subscript {
    Constant(u64),
    Dynamic,
    Wrong,
}

impl Subscript {
    pub fn constant(self) -> Option<u64> {
        if let Subscript::Constant(index) = self { Some(index) } else { None }
    }
}

/// What sort of operand `x[i]` is, if `x` is this collection.
fn element_mode(collection: Collection, x: &Operand) -> Option<Mode> {
    match collection {
        Collection::Slice(_) | Collection::ArrayPointer(..) => Some(Mode::Variable),
        Collection::Array(..) if x.mode == Mode::Variable => Some(Mode::Variable),
        Collection::Array(..) | Collection::String => Some(Mode::Value),
        Collection::Map(..) => Some(Mode::MapIndex),
        Collection::Chan(..) => None,
    }
}

/// The length of `x` if that is constant. Of the arrays in a type set, the shortest counts.
fn constant_len(x: &Operand) -> u64 {
    let of_type = |ty| Some(Collection::of(ty)?.fixed_len().unwrap_or(UNBOUNDED));
    match x.value.string_len() {
        Some(len) => len as u64,
        None => x.ty.agreed(of_type, |a, b| Some(a.min(b))).unwrap_or(UNBOUNDED),
    }
}

impl<'a> Checker<'a> {
    /// `base[indices]`, which may also instantiate a type or a function.
    pub fn index_expr(&mut self, expr: &'a Expr, base: &'a Expr, indices: &'a [Expr]) -> Option<Operand<'a>> {
        if self.generic_type_name(base).is_none() {
            let x = self.operand(base).or_else(|| self.discard_all(indices))?;
            match x.as_generic() {
                Some(generic) if generic.written.is_empty() => {
                    return self.function_instance(expr, generic.clone(), indices);
                }
                _ if x.mode == Mode::Type => {}
                _ => return self.element_of(expr, x, indices).or_else(|| self.discard_all(indices)),
            }
        }
        Some(Operand::new(expr, Mode::Type, self.type_expr(expr)))
    }

    /// Fails only if `x` cannot be indexed, and has then not looked at the indices.
    fn element_of(&mut self, expr: &'a Expr, x: Operand<'a>, indices: &'a [Expr]) -> Option<Operand<'a>> {
        let x = self.collection_operand(x)?;
        let types = x.ty.common(|ty| Collection::of(ty).map(|collection| (collection.key(), collection.elem())));
        let weaker = |a, b| Some(if a == b { a } else { Mode::Value });
        let mode = x.ty.agreed(|ty| element_mode(Collection::of(ty)?, &x), weaker);
        let (Ok((key, elem)), Ok(mode)) = (types, mode) else {
            return self.fail(expr.pos, format!("cannot index {}", self.describe(&x)));
        };
        match key {
            Some(ty) => _ = self.element_value(&indices[0], ty).and_then(|x| self.assign(x, key, &"map index")),
            None => _ = self.subscript(&indices[0], constant_len(&x)),
        }
        if let Some(extra) = indices.get(1) {
            self.error(extra.start, "invalid operation: more than one index");
        }
        Some(Operand::new(expr, mode, elem))
    }

    /// Makes the operand of an index or slice expression ready. An untyped string becomes a string.
    fn collection_operand(&mut self, x: Operand<'a>) -> Option<Operand<'a>> {
        let x = self.single_value(x, None)?;
        self.through_pointer(x.ty)?;
        if x.ty == Type::untyped_string() {
            self.finalize(x.expr, Type::string());
        }
        Some(x)
    }

    pub fn slice_expr(&mut self, expr: &'a Expr, base: &'a Expr, bounds: [Option<&'a Expr>; 3]) -> Option<Operand<'a>> {
        let sliced = self.slice_of(expr, base, bounds);
        if sliced.is_none() {
            bounds.into_iter().flatten().for_each(|bound| self.discard(bound));
        }
        sliced
    }

    /// Fails only if `base` cannot be sliced, and has then not looked at the bounds.
    fn slice_of(&mut self, expr: &'a Expr, base: &'a Expr, bounds: [Option<&'a Expr>; 3]) -> Option<Operand<'a>> {
        let x = self.operand(base).and_then(|x| self.collection_operand(x))?;
        let ty = match (x.ty.core_string().and_then(Collection::of), bounds[2]) {
            (Some(Collection::String), Some(max)) => {
                return self.fail(max.start, "invalid operation: 3-index slice of string");
            }
            (Some(Collection::String | Collection::Slice(_)), _) => x.ty.default_type(),
            (Some(Collection::ArrayPointer(elem, _)), _) => Type::slice(elem),
            (Some(Collection::Array(elem, _)), _) if x.mode == Mode::Variable => Type::slice(elem),
            _ => return self.fail(x.start(), self.why_not_sliced(&x)),
        };
        let limit = constant_len(&x).saturating_add(1);
        let known = |bound: &'a Expr| Some((self.subscript(bound, limit).constant()?, bound.start));
        let known: SmallVec<[_; 3]> = bounds.into_iter().flatten().filter_map(known).collect();
        if let Some(&[(earlier, _), (later, pos)]) = known.windows(2).find(|pair| pair[0].0 > pair[1].0) {
            self.error(pos, format!("invalid slice indices: {later} < {earlier}"));
        }
        Some(Operand::value(expr, ty))
    }

    #[cold]
    fn why_not_sliced(&self, x: &Operand) -> String {
        let described = self.describe(x);
        match x.ty.try_core().map(Collection::of) {
            Ok(Some(Collection::Array(..))) => format!("cannot slice unaddressable value {described}"),
            Ok(_) => format!("cannot slice {described}"),
            Err(Dissent::NoTerms) => format!("cannot slice {described}: no specific type in {}", self.show(x.ty)),
            Err(_) => format!("cannot slice {described}: {}", self.why_no_core(x.ty)),
        }
    }

    /// Checks an index that must be below `limit`.
    pub fn subscript(&mut self, expr: &'a Expr, limit: u64) -> Subscript {
        let Some(x) = self.value(expr).and_then(|x| self.integer_argument(x, "index", false)) else {
            return Subscript::Wrong;
        };
        match x.value.as_u64() {
            None => Subscript::Dynamic,
            Some(index) if index < limit => Subscript::Constant(index),
            Some(index) => {
                self.error(expr.start, format!("invalid argument: index {index} out of bounds [0:{limit}]"));
                Subscript::Wrong
            }
        }
    }

    /// Checks an index or a length, which may have any integer type.
    pub fn integer_argument(&mut self, mut x: Operand<'a>, what: &str, may_be_negative: bool) -> Option<Operand<'a>> {
        self.convert_untyped(&mut x, Type::int())?;
        let problem = match x.value.as_i64() {
            _ if !x.ty.all_basic(Basic::is_integer) => "must be integer",
            Some(..0) if !may_be_negative => "must not be negative",
            None if x.is_constant() => "overflows int",
            _ => return Some(x),
        };
        self.fail(x.start(), format!("invalid argument: {what} {} {problem}", self.describe(&x)))
    }

    /// The length in an array type: a constant that is a value of `int` and not negative.
    pub fn array_length(&mut self, expr: &'a Expr) -> Option<u64> {
        // A lone name that is no constant may be a type parameter without its constraint, so it is not evaluated.
        let message = match expr.as_name().map(|name| self.lookup(name)) {
            None | Some(Some(Meaning::Object(Object::Const(_)))) => {
                let x = self.value(expr)?;
                match x.value.as_i64() {
                    Some(len @ 0..) if x.ty.is_integer() || x.ty.is_untyped() => return Some(len as u64),
                    _ if !x.is_constant() => format!("array length {} must be constant", self.describe(&x)),
                    _ if !x.ty.is_integer() => format!("array length {} must be integer", self.describe(&x)),
                    _ => format!("invalid array length {}", self.describe(&x)),
                }
            }
            Some(Some(_)) => format!("invalid array length {expr}"),
            Some(None) => format!("undefined array length {expr} or missing type constraint"),
        };
        self.fail(expr.start, message)
    }
}
