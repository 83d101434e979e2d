//! What the checker knows about a declaration, seen through the type arguments of one instance.

use gantry_ssa::{FuncRef, Global};
use gantry_syntax::SourceFile;
use gantry_syntax::ast::{BinaryOp, Expr, ExprKind, Param, UnaryOp};
use gantry_syntax::walk::inspect_expr;
use gantry_types::{
    Builtin, Const, Info, Kind, LocalId, Mode, Object, Selection, SelectionKind, Substitution, Type, Var,
};

use crate::method::MethodPath;

#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub info: &'a Info,
    pub source: &'a SourceFile,
    pub substitution: Substitution<'static>,
    pub language: u32,
}

impl<'a> Context<'a> {
    pub fn concrete(self, ty: Type) -> Type {
        if ty.has_params() { self.substitution.apply(ty) } else { ty.default_type() }
    }

    pub fn ty(self, expr: &Expr) -> Type {
        self.concrete(self.info.ty(expr.id))
    }

    pub fn local_type(self, local: LocalId) -> Type {
        self.concrete(self.info.local(local).ty)
    }

    pub fn has_per_iteration_variables(self) -> bool {
        self.language >= 22
    }

    pub fn constant(self, expr: &Expr) -> Option<&'a Const> {
        self.info.constant(expr.id)
    }

    pub fn is_nil(self, expr: &Expr) -> bool {
        self.object(expr) == Some(Object::Nil)
    }

    pub fn local(self, expr: &Expr) -> Option<LocalId> {
        self.info.local_id(expr.unparen().id)
    }

    /// The variables of a list of parameters or results, one for each.
    pub fn parameters(self, params: impl IntoIterator<Item = &'a Param>) -> impl Iterator<Item = LocalId> {
        let ids =
            |param: &'a Param| param.names.iter().map(|name| name.id).chain(param.names.is_empty().then_some(param.id));
        params.into_iter().flat_map(ids).map(move |id| self.info.local_id(id).expect("a parameter has a variable"))
    }

    fn object(self, expr: &Expr) -> Option<Object> {
        self.info.object(expr.unparen().id)
    }

    pub fn var(self, expr: &Expr) -> Option<Var> {
        if let Object::Var(var) = self.object(expr)? { Some(var) } else { None }
    }

    pub fn global(self, expr: &Expr) -> Option<Global> {
        self.var(expr).map(Global::of)
    }

    pub fn builtin(self, func: &Expr) -> Option<Builtin> {
        if let Object::Builtin(builtin) = self.object(func)? { Some(builtin) } else { None }
    }

    /// The arguments, if the expression calls this builtin.
    pub fn builtin_call(self, expr: &'a Expr, builtin: Builtin) -> Option<&'a [Expr]> {
        match &expr.unparen().kind {
            ExprKind::Call { func, args, .. } if self.builtin(func) == Some(builtin) => Some(args),
            _ => None,
        }
    }

    /// The operand, if the expression is a conversion.
    pub fn conversion(self, expr: &'a Expr) -> Option<&'a Expr> {
        match &expr.unparen().kind {
            ExprKind::Call { func, args, .. } if self.info.mode(func.unparen().id) == Mode::Type => args.first(),
            _ => None,
        }
    }

    /// Whether the expression names a generic function or method, so that brackets after it hold types.
    pub fn is_instance(self, expr: &Expr) -> bool {
        self.info.type_args(expr.unparen().id).is_some()
    }

    /// The `f` of the instantiation `f[T]`. Any other expression only loses its parentheses.
    pub fn without_type_args(self, expr: &Expr) -> &Expr {
        match &expr.unparen().kind {
            ExprKind::Index { base, .. } if self.is_instance(base) => base.unparen(),
            _ => expr.unparen(),
        }
    }

    /// The function that a name, an instantiation or the expression of a method that is not generic stands for.
    pub fn func(self, expr: &Expr) -> Option<FuncRef> {
        let expr = self.without_type_args(expr);
        if let Some(selection) = self.info.selection(expr.id) {
            let is_function = selection.kind == SelectionKind::MethodExpr && selection.member.is_plain_method();
            return is_function.then(|| FuncRef::method(self.concrete(selection.receiver), selection.member.name()));
        }
        let Object::Func(func) = self.object(expr)? else { return None };
        let args = self.info.type_args(expr.id).unwrap_or_default();
        Some(FuncRef::declared(func, &self.substitution.apply_all(args)))
    }

    /// The `x` of `x.f`, and the fields that lead from it to `f`.
    pub fn field(self, expr: &'a Expr) -> Option<(&'a Expr, &'a [u32])> {
        let ExprKind::Selector { base, .. } = &expr.kind else { return None };
        let selection = self.info.selection(expr.id)?;
        (selection.kind == SelectionKind::Field).then_some((base, &selection.path))
    }

    /// The `x` of the method value `x.m`, and the way from it to `m`.
    pub fn method(self, expr: &'a Expr) -> Option<(&'a Expr, MethodPath)> {
        let expr = self.without_type_args(expr);
        let ExprKind::Selector { base, .. } = &expr.kind else { return None };
        let selection =
            self.info.selection(expr.id).filter(|selection| selection.kind == SelectionKind::MethodValue)?;
        Some((base, self.method_path(expr, selection)))
    }

    pub fn method_path(self, selector: &Expr, selection: &Selection) -> MethodPath {
        if selection.receiver.is_type_param() {
            return MethodPath::find(self.concrete(selection.receiver), selection.member.name());
        }
        let type_args = self.substitution.apply_all(self.info.type_args(selector.id).unwrap_or_default());
        MethodPath { fields: selection.path.clone(), member: selection.member, type_args }
    }

    /// What the selector selects, if that is a method with type parameters of its own.
    pub fn generic_method(self, selector: &Expr) -> Option<&'a Selection> {
        self.info.selection(selector.id).filter(|selection| selection.member.generic_method().is_some())
    }

    /// The local variable whose own memory holds what the expression denotes.
    pub fn enclosing_variable(self, expr: &'a Expr) -> Option<LocalId> {
        let expr = expr.unparen();
        if let Some((base, path)) = self.field(expr) {
            return inline_field(self.ty(base), path).and_then(|_| self.enclosing_variable(base));
        }
        match &expr.kind {
            ExprKind::Index { base, .. } if is_array(self.ty(base)) => self.enclosing_variable(base),
            _ => self.local(expr),
        }
    }

    /// Whether the test holds of the expression or a part of it. Constants and the bodies of functions do not count.
    pub fn any_within(self, expr: &'a Expr, test: impl Fn(&'a Expr) -> bool) -> bool {
        let mut found = false;
        inspect_expr(expr, |expr| {
            let is_constant = self.constant(expr).is_some();
            found |= !is_constant && test(expr);
            !found && !is_constant && !matches!(expr.kind, ExprKind::FuncLit(_))
        });
        found
    }

    pub fn has_call_or_receive(self, expr: &'a Expr) -> bool {
        self.any_within(expr, |expr| match &expr.kind {
            ExprKind::Call { .. } => self.conversion(expr).is_none(),
            ExprKind::Unary { op, .. } => *op == UnaryOp::Recv,
            _ => false,
        })
    }

    /// Whether both are one variable, or the same field of one.
    pub fn is_same_variable(self, a: &'a Expr, b: &'a Expr) -> bool {
        let (a, b) = (a.unparen(), b.unparen());
        match (self.field(a), self.field(b)) {
            (Some((a, a_path)), Some((b, b_path))) => a_path == b_path && self.is_same_variable(a, b),
            (None, None) => self.info.referent(a.id).is_some_and(|referent| Some(referent) == self.info.referent(b.id)),
            _ => false,
        }
    }

    /// Whether both compute the same from the same variables, without an effect.
    pub fn is_same_place(self, a: &'a Expr, b: &'a Expr) -> bool {
        let (a, b) = (a.unparen(), b.unparen());
        if let (Some(x), Some(y)) = (self.constant(a), self.constant(b)) {
            return x == y && self.ty(a) == self.ty(b);
        }
        if let (Some((a, a_path)), Some((b, b_path))) = (self.field(a), self.field(b)) {
            return a_path == b_path && self.is_same_place(a, b);
        }
        let same = |a, b| self.is_same_place(a, b);
        match (&a.kind, &b.kind) {
            (ExprKind::Star(a), ExprKind::Star(b)) => same(a, b),
            (ExprKind::Index { base, indices }, ExprKind::Index { base: other, indices: others }) => {
                same(base, other) && same(&indices[0], &others[0])
            }
            (ExprKind::Binary { op, left, right }, ExprKind::Binary { op: other, left: x, right: y }) => {
                op == other && !op.is_comparison() && !self.ty(a).is_string() && same(left, x) && same(right, y)
            }
            _ => match (self.conversion(a), self.conversion(b)) {
                (Some(x), Some(y)) => self.ty(a) == self.ty(b) && self.ty(a).is_integer() && same(x, y),
                _ => self.is_same_variable(a, b),
            },
        }
    }

    /// The outcome of a condition, if constants decide it. It may still have effects.
    pub fn known_outcome(self, cond: &Expr) -> Option<bool> {
        if let Some(constant) = self.constant(cond) {
            return constant.as_bool();
        }
        match &cond.kind {
            ExprKind::Paren(inner) => self.known_outcome(inner),
            ExprKind::Unary { op: UnaryOp::Not, operand } => self.known_outcome(operand).map(|outcome| !outcome),
            ExprKind::Binary { op: op @ (BinaryOp::AndAnd | BinaryOp::OrOr), left, right } => {
                let decisive = Some(*op == BinaryOp::OrOr);
                let (left, right) = (self.known_outcome(left), self.known_outcome(right));
                if left == decisive || right == decisive { decisive } else { left.and(right) }
            }
            _ => None,
        }
    }
}

/// The type at the end of a path of fields, unless the path follows a pointer.
pub fn inline_field(ty: Type, path: &[u32]) -> Option<Type> {
    path.iter().try_fold(ty, |ty, &index| Some(ty.as_struct()?[index as usize].ty))
}

pub fn is_array(ty: Type) -> bool {
    matches!(ty.under(), Kind::Array(..))
}

/// The length of an array, or of the array that a pointer points to.
pub fn array_len(ty: Type) -> Option<u64> {
    if let Kind::Array(_, len) = ty.pointee().unwrap_or(ty).under() { Some(len) } else { None }
}

pub fn is_byte_slice(ty: Type) -> bool {
    matches!(ty.under(), Kind::Slice(elem) if elem.underlying() == Type::byte())
}

pub fn is_blank(expr: &Expr) -> bool {
    expr.unparen().as_name().is_some_and(|name| name == "_")
}

pub use gantry_ssa::is_flat;
