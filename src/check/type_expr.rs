//! Type expressions, other than interfaces.

use gantry_base::{Map, Symbol};
use gantry_syntax::ast::{self, Expr, ExprKind, Ident, Param, Pos};
use gantry_types::{Field, Kind, Mode, NamesOf, Object, Type, TypeName};
use smallvec::SmallVec;

use crate::checker::Checker;
use crate::collect::param_names;
use crate::scope::Meaning;

/// The runtime keeps the size of a channel's element in 16 bits.
const MAX_CHANNEL_ELEMENT: u64 = (1 << 16) - 1;

impl<'a> Checker<'a> {
    /// The type that `expr` denotes, or the invalid type after an error. A defined type may be incomplete.
    pub fn type_expr(&mut self, expr: &'a Expr) -> Type {
        let ty = self.denoted_type(expr).unwrap_or_else(Type::invalid);
        if let Some(info) = &mut self.units[self.place.unit].info {
            info.set_expr(expr.id, Mode::Type, ty);
        }
        ty
    }

    /// A type that values can have, which a constraint is not.
    pub fn value_type(&mut self, expr: &'a Expr) -> Type {
        let ty = self.type_expr(expr);
        self.reject_constraint(expr.start, ty);
        ty
    }

    /// Like [`Checker::value_type`], for a type whose values are about to be made.
    pub fn complete_type(&mut self, expr: &'a Expr) -> Option<Type> {
        let ty = self.value_type(expr);
        self.prepare_value(ty).map(|()| ty)
    }

    pub fn reject_constraint(&mut self, pos: Pos, ty: Type) {
        if ty.try_underlying().is_ok_and(|ty| ty.as_interface().is_none_or(|interface| interface.is_basic())) {
            return;
        }
        self.once_settled(move |checker| {
            let Some(interface) = ty.as_interface().filter(|interface| !interface.is_basic()) else { return };
            let cause = if interface.comparable { "is (or embeds) comparable" } else { "contains type constraints" };
            let ty = checker.show(ty);
            checker.error(pos, format!("cannot use type {ty} outside a type constraint: interface {cause}"));
        });
    }

    fn denoted_type(&mut self, expr: &'a Expr) -> Option<Type> {
        Some(match &expr.kind {
            ExprKind::Bad => return None,
            ExprKind::Name(name) => {
                let meaning = self.find_name(expr, *name)?;
                self.named_type(expr, meaning)?
            }
            ExprKind::Selector { base, name } => match self.qualified(base, *name) {
                Some(object) => self.named_type(expr, Meaning::Object(object?))?,
                None => {
                    self.operand(base).and_then(|base| self.prepare_value(base.ty))?;
                    return self.fail(name.pos, format!("{expr} is not a type"));
                }
            },
            ExprKind::Paren(inner) => self.type_expr(inner),
            ExprKind::Index { base, indices } => self.type_instance(base, indices)?,
            ExprKind::Star(elem) => {
                let elem = self.value_type(elem);
                if elem == Type::invalid() { elem } else { Type::pointer(elem) }
            }
            ExprKind::SliceType(elem) => Type::slice(self.value_type(elem)),
            ExprKind::ArrayType { len, elem } => {
                let len = match len {
                    Some(len) => self.array_length(len),
                    None => self.fail(expr.start, "invalid use of [...] array (outside a composite literal)"),
                };
                let ty = Type::array(self.value_type(elem), len?);
                self.limit_size(expr.start, ty);
                ty
            }
            ExprKind::Variadic(_) => return self.fail(expr.start, "invalid use of ..."),
            ExprKind::StructType(fields) => {
                let ty = self.struct_type(fields);
                self.limit_size(expr.start, ty);
                ty
            }
            ExprKind::InterfaceType(elements) => self.interface_type(elements),
            ExprKind::FuncType(signature) => self.signature(None, signature),
            ExprKind::MapType { key, value } => self.map_type(key, value),
            ExprKind::ChanType { dir, elem } => {
                let (pos, elem) = (expr.start, self.value_type(elem));
                self.once_settled(move |checker| {
                    if has_layout(elem) && elem.size() > MAX_CHANNEL_ELEMENT {
                        checker.late_error(pos, "channel element type too large (>64kB)");
                    }
                    checker.require_allocatable(pos, elem, "chan of incomplete (or unallocatable) type not allowed");
                });
                Type::chan(*dir, elem)
            }
            _ => {
                self.error(expr.start, format!("{expr} is not a type"));
                self.discard(expr);
                return None;
            }
        })
    }

    /// The type that a name or a qualified name stands for.
    pub fn named_type(&mut self, expr: &'a Expr, meaning: Meaning) -> Option<Type> {
        let kind = match meaning {
            Meaning::TypeParam(param) => return Some(param),
            Meaning::BrokenImport => return None,
            Meaning::Object(Object::TypeName(name)) => {
                if !name.type_params().is_empty() {
                    let message = format!("cannot use generic type {} without instantiation", self.show_generic(name));
                    return self.fail(expr.start, message);
                }
                if self.language() < 18 && (name.is("", "any") || name.is("", "comparable")) {
                    self.require_version(expr.start, 18, format_args!("predeclared {}", name.name()));
                    return None;
                }
                self.mention_type(name)?;
                return Some(name.ty());
            }
            Meaning::Local(_) => "local variable",
            Meaning::Object(Object::Var(_)) => "package-level variable",
            Meaning::Object(Object::Const(_)) => "constant",
            Meaning::Object(Object::Func(_)) => "function",
            Meaning::Object(Object::Builtin(_)) => "built-in",
            Meaning::Object(Object::Nil) => "untyped nil",
            Meaning::Object(Object::PkgName(_)) => "package name",
        };
        match expr.as_name() {
            Some(name) => self.fail(expr.start, format!("{name} ({kind}) is not a type")),
            None => self.fail(expr.start, format!("{expr} is not a type")),
        }
    }

    /// The target of an alias is needed at once. The underlying type of a defined type is not.
    pub fn mention_type(&mut self, name: TypeName) -> Option<()> {
        if name.is_alias() { self.resolve(Object::TypeName(name)) } else { Some(()) }
    }

    /// Reports an array or struct type that is too large although its parts are not.
    pub fn limit_size(&mut self, pos: Pos, ty: Type) {
        self.once_settled(move |checker| {
            if has_layout(ty) && ty.is_too_large() {
                let mut is_innermost = true;
                ty.kind().for_each_part(|part| is_innermost &= !part.is_too_large());
                if is_innermost {
                    checker.late_error(pos, format!("type {} larger than address space", checker.show(ty)));
                }
            }
        });
    }

    /// Reports a type that must stay off the heap, in a place that would put it there.
    pub fn require_allocatable(&mut self, pos: Pos, ty: Type, message: impl std::fmt::Display) {
        if has_layout(ty) && ty.is_not_in_heap() {
            self.late_error(pos, message.to_string());
        }
    }

    fn map_type(&mut self, key: &'a Expr, value: &'a Expr) -> Type {
        let (pos, key, value) = (key.start, self.value_type(key), self.value_type(value));
        self.once_settled(move |checker| {
            if !key.is_invalid() && !key.is_comparable() {
                let hint = if key.is_type_param() { " (missing comparable constraint)" } else { "" };
                checker.error(pos, format!("invalid map key type {}{hint}", checker.show(key)));
            }
            checker.require_allocatable(pos, key, "incomplete (or unallocatable) map key not allowed");
            checker.require_allocatable(pos, value, "incomplete (or unallocatable) map value not allowed");
        });
        Type::map(key, value)
    }

    fn struct_type(&mut self, groups: &'a [ast::Field]) -> Type {
        let mut fields = Vec::with_capacity(groups.len());
        let mut seen = Map::default();
        for group in groups {
            let ty = self.value_type(&group.ty);
            let tag = group.tag.as_ref().map_or(&[][..], |(_, literal)| Type::tag(&literal.string_value()));
            if group.embedded {
                let pos = group.ty.start;
                self.once_settled(move |checker| checker.check_embedded_field(pos, ty));
            }
            for &name in &group.names {
                if self.is_first_use(&mut seen, name, "redeclared") {
                    fields.push(Field { name: self.member_name(name.name), ty, embedded: group.embedded, tag });
                }
            }
        }
        Type::structure(&fields)
    }

    fn is_first_use(&mut self, seen: &mut Map<Symbol, Pos>, ident: Ident, complaint: &str) -> bool {
        let first = if ident.is_blank() { ident.pos } else { *seen.entry(ident.name).or_insert(ident.pos) };
        if first != ident.pos {
            self.clash(ident.pos, format!("{} {complaint}", ident.name), ident.name, first);
        }
        first == ident.pos
    }

    fn check_embedded_field(&mut self, pos: Pos, ty: Type) {
        let base = if let Kind::Pointer(base) = ty.kind() { base } else { ty };
        let what = match base.under() {
            _ if base.is_unsafe_pointer() => "unsafe.Pointer",
            Kind::Pointer(_) => "a pointer",
            Kind::TypeParam(_) => "a (pointer to a) type parameter",
            Kind::Interface(_) if base != ty => "a pointer to an interface",
            _ => return,
        };
        self.error(pos, format!("embedded field type cannot be {what}"));
    }

    /// The type of a function. For a declared function, the block at hand holds its type parameters.
    pub fn signature(&mut self, receiver: Option<&'a Param>, signature: &'a ast::Signature) -> Type {
        let ast::Signature { params, results } = signature;
        let names = || {
            param_names(receiver.map_or(&[], std::slice::from_ref))
                .chain(param_names(params))
                .chain(param_names(results))
        };
        if names().nth(1).is_some() {
            let mut seen = Map::default();
            for name in names() {
                self.is_first_use(&mut seen, name, "redeclared in this block");
            }
        }
        let variadic = params.last().is_some_and(|last| matches!(last.ty.kind, ExprKind::Variadic(_)));
        let ty = Type::func(&self.param_types(params), &self.param_types(results), variadic);
        let symbols = |params| param_names(params).map(|ident| ident.name).collect::<SmallVec<[Symbol; 8]>>();
        let receiver = receiver.and_then(|param| param.names.first()).map(|ident| ident.name).unwrap_or_default();
        ty.with_names(NamesOf { receiver, params: &symbols(params), results: &symbols(results) })
    }

    fn param_types(&mut self, params: &'a [Param]) -> Vec<Type> {
        let mut types = Vec::with_capacity(params.len());
        for param in params {
            let ty = match &param.ty.kind {
                ExprKind::Variadic(elem) => Type::slice(self.value_type(elem)),
                _ => self.value_type(&param.ty),
            };
            types.extend(std::iter::repeat_n(ty, param.names.len().max(1)));
        }
        types
    }
}

pub(crate) fn has_layout(ty: Type) -> bool {
    !ty.has_params() && !ty.has_invalid()
}
