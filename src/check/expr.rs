//! Expressions: the dispatch, names, literals and type assertions.

use gantry_base::Symbol;
use gantry_syntax::ast::{Expr, ExprKind, Literal, LiteralKind};
use gantry_types::{Const, GenericSignature, Kind, Mode, NamedConst, Object, Referent, Type, assertion_impossible};

use crate::checker::Checker;
use crate::instance::Generic;
use crate::operand::{Operand, Special};
use crate::scope::Meaning;

/// gc's limit on the length of a number.
const MAX_LITERAL: usize = 10000;

impl<'a> Checker<'a> {
    /// Checks any expression, also a type, a built-in, a generic function or a call with several results.
    pub fn operand(&mut self, expr: &'a Expr) -> Option<Operand<'a>> {
        let x = self.evaluate(expr)?;
        self.record(x)
    }

    pub fn record(&mut self, x: Operand<'a>) -> Option<Operand<'a>> {
        match x.mode {
            Mode::Builtin => {}
            Mode::Type => (x.ty != Type::invalid()).then_some(())?,
            _ => self.prepare_value(x.ty)?,
        }
        let info = self.info();
        info.set_expr(x.expr.id, x.mode, x.ty);
        if x.is_constant() {
            info.set_constant(x.expr.id, x.value.clone());
        }
        Some(x)
    }

    /// Checks an expression that must be one value.
    pub fn value(&mut self, expr: &'a Expr) -> Option<Operand<'a>> {
        self.value_for(expr, None)
    }

    /// Like [`Checker::value`]. A generic function is instantiated to fit `target`.
    pub fn value_for(&mut self, expr: &'a Expr, target: Option<Type>) -> Option<Operand<'a>> {
        let x = self.operand(expr)?;
        self.single_value(x, target)
    }

    pub fn single_value(&mut self, x: Operand<'a>, target: Option<Type>) -> Option<Operand<'a>> {
        let message = match (x.mode, &x.special) {
            (_, Special::Generic(generic)) => return self.infer_function_value(x.expr, generic, target),
            (Mode::Void, _) => format!("{} used as value", self.describe(&x)),
            // A part of the type is wrong, and has been reported.
            (Mode::Type, _) if x.ty.has_invalid() => return None,
            (Mode::Builtin, _) => format!("{} must be called", self.describe(&x)),
            (Mode::Type, _) => format!("{} is not an expression", self.describe(&x)),
            _ if matches!(x.ty.kind(), Kind::Tuple(_)) => {
                format!("multiple-value {} in single-value context", self.describe(&x))
            }
            _ => return Some(x),
        };
        self.fail(x.start(), message)
    }

    /// Checks an expression whose context is wrong, for the errors in it and the names that it uses.
    pub fn discard(&mut self, expr: &'a Expr) {
        let is_exempt = match &expr.unparen().kind {
            ExprKind::Name(name) => *name == "_" || self.generic_type_name(expr).is_some(),
            ExprKind::Composite(literal) if literal.ty.is_none() => return self.discard_elements(literal),
            _ => false,
        };
        if !is_exempt {
            self.operand(expr);
        }
    }

    pub fn discard_all<T>(&mut self, exprs: &'a [Expr]) -> Option<T> {
        exprs.iter().for_each(|expr| self.discard(expr));
        None
    }

    fn evaluate(&mut self, expr: &'a Expr) -> Option<Operand<'a>> {
        match &expr.kind {
            ExprKind::Bad => None,
            ExprKind::Name(name) => {
                let meaning = self.find_name(expr, *name)?;
                self.name_operand(expr, meaning)
            }
            ExprKind::Literal(literal) => self.literal(expr, literal),
            ExprKind::Composite(literal) => self.composite(expr, literal, None),
            ExprKind::FuncLit(literal) => self.function_literal(expr, literal),
            ExprKind::Paren(inner) => {
                let x = self.operand(inner)?;
                // Inference does not look through parentheses.
                let x = if x.as_generic().is_some() { self.single_value(x, None)? } else { x };
                Some(Operand { expr, ..x })
            }
            ExprKind::Selector { base, name } => self.selector(expr, base, *name),
            ExprKind::Index { base, indices } => self.index_expr(expr, base, indices),
            ExprKind::Slice { base, low, high, max } => {
                self.slice_expr(expr, base, [low, high, max].map(Option::as_deref))
            }
            ExprKind::Assert { base, ty } => self.type_assertion(expr, base, ty),
            ExprKind::TypeGuard(base) => {
                self.discard(base);
                self.fail(expr.start, "invalid syntax tree: use of .(type) outside type switch")
            }
            ExprKind::Call { func, args, spread } => self.call(expr, func, args, *spread),
            ExprKind::Star(base) => self.indirection(expr, base),
            ExprKind::Unary { op, operand } => self.unary(expr, *op, operand),
            ExprKind::Binary { op, left, right } => {
                let (x, y) = (self.value(left), self.value(right));
                self.binary(Some(expr), *op, x?, y?)
            }
            ExprKind::ArrayType { .. }
            | ExprKind::SliceType(_)
            | ExprKind::Variadic(_)
            | ExprKind::StructType(_)
            | ExprKind::InterfaceType(_)
            | ExprKind::FuncType(_)
            | ExprKind::MapType { .. }
            | ExprKind::ChanType { .. } => Some(Operand::new(expr, Mode::Type, self.type_expr(expr))),
        }
    }

    pub fn find_name(&mut self, expr: &'a Expr, name: Symbol) -> Option<Meaning> {
        self.lookup(name).or_else(|| match name.as_str() {
            "_" => self.fail(expr.start, "cannot use _ as value or type"),
            _ => self.fail(expr.start, format!("undefined: {name}")),
        })
    }

    /// The operand for a name or a qualified name.
    pub fn name_operand(&mut self, expr: &'a Expr, meaning: Meaning) -> Option<Operand<'a>> {
        let object = match meaning {
            Meaning::Local(local) => {
                let info = self.info();
                info.set_use(expr.id, Referent::Local(local));
                return Some(Operand::new(expr, Mode::Variable, info.local(local).ty));
            }
            Meaning::Object(object) => object,
            Meaning::TypeParam(param) => return Some(Operand::new(expr, Mode::Type, param)),
            Meaning::BrokenImport => return None,
        };
        self.info().set_use(expr.id, Referent::Object(object));
        Some(match object {
            Object::Const(constant) if constant == NamedConst::iota() => match self.place.iota {
                Some(iota) => Operand::constant(expr, Type::untyped_int(), Const::from_i64(iota)),
                None => return self.fail(expr.start, "cannot use iota outside constant declaration"),
            },
            Object::Const(constant) => {
                self.refer_to(object)?;
                Operand::constant(expr, constant.ty(), constant.value().clone())
            }
            Object::Var(var) => {
                self.refer_to(object)?;
                // The variable is part of any cycle that its type closes.
                self.active.push(object);
                let prepared = self.prepare_value(var.ty());
                self.active.pop();
                prepared.map(|()| Operand::new(expr, Mode::Variable, var.ty()))?
            }
            Object::Func(func) => {
                // A signature may ask for the size of its own function, which any function type has.
                let is_pending = self.active.contains(&object);
                if !is_pending {
                    self.refer_to(object)?;
                }
                let any_function = || Type::func(&[], &[], false);
                match func.is_generic() {
                    false if is_pending => Operand::value(expr, any_function()),
                    true => {
                        let (type_params, ty) = (func.type_params(), func.try_type().unwrap_or_else(any_function));
                        Operand::generic(expr, Generic::new(func, &[], GenericSignature { type_params, ty }))
                    }
                    false => Operand::value(expr, func.ty()),
                }
            }
            Object::TypeName(_) => Operand::new(expr, Mode::Type, self.named_type(expr, meaning)?),
            Object::Builtin(builtin) => {
                Operand { special: Special::Builtin(builtin), ..Operand::new(expr, Mode::Builtin, Type::invalid()) }
            }
            Object::Nil => Operand { special: Special::Nil, ..Operand::value(expr, Type::untyped_nil()) },
            Object::PkgName(_) => return self.fail(expr.start, format!("use of package {expr} not in selector")),
        })
    }

    /// Makes sure that a constant, variable or function has its type, and notes the dependency on it.
    pub fn refer_to(&mut self, object: Object) -> Option<()> {
        if object.package() == Some(self.package) {
            self.resolve(object)?;
            self.references[self.place.owner].push(object);
        }
        Some(())
    }

    fn literal(&mut self, expr: &'a Expr, literal: &Literal) -> Option<Operand<'a>> {
        let text = &*literal.text;
        let (ty, is_number) = match literal.kind {
            LiteralKind::Int => (Type::untyped_int(), true),
            LiteralKind::Float => (Type::untyped_float(), true),
            LiteralKind::Imaginary => (Type::untyped_complex(), true),
            LiteralKind::Rune => (Type::untyped_rune(), false),
            LiteralKind::String => (Type::untyped_string(), false),
        };
        if is_number && text.len() > MAX_LITERAL {
            return self
                .fail(expr.start, format!("excessively long constant: {}... ({} chars)", &text[..10], text.len()));
        }
        if is_number && let Some(feature) = (self.language() < 13).then(|| newer_notation(literal)).flatten() {
            self.require_version(expr.start, 13, feature);
        }
        let value = Const::from_literal(literal);
        if value.is_unknown() {
            return self.fail(expr.start, format!("malformed constant: {text}"));
        }
        self.check_overflow(Operand::constant(expr, ty, value), expr.start)
    }

    fn indirection(&mut self, expr: &'a Expr, base: &'a Expr) -> Option<Operand<'a>> {
        let x = self.operand(base)?;
        if x.mode == Mode::Type {
            self.reject_constraint(base.start, x.ty);
            return Some(Operand::new(expr, Mode::Type, Type::pointer(x.ty)));
        }
        let x = self.single_value(x, None)?;
        match x.ty.core().and_then(Type::pointee) {
            Some(elem) => Some(Operand::new(expr, Mode::Variable, elem)),
            None if x.ty.all_underlying(Type::is_pointer) => {
                let message =
                    format!("invalid operation: pointers of {} must have identical base types", self.describe(&x));
                self.fail(x.start(), message)
            }
            None => self.fail(x.start(), format!("invalid operation: cannot indirect {}", self.describe(&x))),
        }
    }

    fn type_assertion(&mut self, expr: &'a Expr, base: &'a Expr, ty: &'a Expr) -> Option<Operand<'a>> {
        let x = self.value(base)?;
        if x.ty.is_type_param() {
            let x = self.describe(&x);
            return self
                .fail(base.start, format!("invalid operation: cannot use type assertion on type parameter value {x}"));
        }
        if !x.ty.is_interface() {
            return self.fail(base.start, format!("invalid operation: {} is not an interface", self.describe(&x)));
        }
        let (interface, target) = (x.ty, self.complete_type(ty)?);
        self.once_settled(move |checker| {
            if let Some(cause) = assertion_impossible(interface, target, checker.package) {
                let (target, interface) = (checker.show(target), checker.show(interface));
                let message =
                    format!("impossible type assertion: {expr}\n\t{target} does not implement {interface} {cause}");
                checker.error(expr.start, message);
            }
        });
        Some(Operand::comma_ok(expr, target))
    }
}

/// What a number uses of the notations that came with go1.13.
fn newer_notation(literal: &Literal) -> Option<&'static str> {
    match literal.text.as_bytes() {
        text if text.contains(&b'_') => Some("underscore in numeric literal"),
        [b'0', b'b' | b'B', ..] => Some("binary literal"),
        [b'0', b'o' | b'O', ..] => Some("0o/0O-style octal literal"),
        [b'0', b'x' | b'X', ..] if literal.kind != LiteralKind::Int => Some("hexadecimal floating-point literal"),
        _ => None,
    }
}
