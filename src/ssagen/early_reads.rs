//! The operands that are read at their turn, and so before the calls to their right.
//!
//! gc reads such an operand early because it wants a copy of it. The spec allows either order, but programs come to
//! count on the one they got, as a lexer does in `text[l.at-1 : l.scan()]`.

use gantry_syntax::ast::{Expr, ExprKind};
use gantry_types::{Builtin, Kind, POINTER_SIZE, Type};

use crate::builder::Builder;
use crate::context::{is_array, is_byte_slice};
use crate::static_data::Lifetime;

/// Maps with larger elements take every key by its address.
const LARGEST_INLINE_ELEMENT: u64 = 128;

impl<'a> Builder<'a> {
    /// Finishes a prepared expression now, and keeps its value until its place is reached.
    pub fn read_now(&mut self, expr: &'a Expr) {
        if self.cx.constant(expr).is_none() && !self.cx.is_nil(expr) {
            let value = self.value(expr);
            self.early.insert(expr.id, value);
        }
    }

    /// For the bounds of a slice expression and their like, of which only a variable's name is read late.
    pub fn read_unless_name(&mut self, expr: &'a Expr) {
        if self.cx.local(expr).is_none() && self.cx.var(expr).is_none() {
            self.read_now(expr);
        }
    }

    /// Prepares an expression that will be assigned to a variable of the type.
    pub fn prepare_as(&mut self, expr: &'a Expr, ty: Type) {
        self.prepare(expr);
        if ty.is_interface() && !self.has_address(expr) && is_boxed_from_memory(self.cx.ty(expr)) {
            self.read_unless_static(expr);
        }
    }

    /// Prepares both sides of a comparison.
    pub fn prepare_comparands(&mut self, left: &'a Expr, right: &'a Expr) {
        let types = [left, right].map(|side| self.cx.ty(side));
        self.prepare_as(left, types[1]);
        self.prepare_as(right, types[0]);
        if types.iter().all(|&ty| is_aggregate(ty)) {
            [left, right].into_iter().for_each(|side| self.read_if_temporary(side));
        }
    }

    pub fn prepare_key(&mut self, key: &'a Expr, map: Type) {
        let Kind::Map(key_type, elem) = map.under() else { return self.prepare(key) };
        self.prepare(key);
        let is_by_value = elem.size() <= LARGEST_INLINE_ELEMENT && is_register_key(key_type);
        if key_type.is_interface() && !self.cx.ty(key).is_interface() || is_by_value && is_aggregate(key_type) {
            self.read_unless_static(key);
        } else if !is_by_value && !self.borrows_bytes(key) {
            self.read_if_temporary(key);
        }
    }

    /// For `m[key] = append(m[key], …)`. A variable is read late only if gc need not convert it for the map's routine.
    pub fn read_appended_key(&mut self, key: &'a Expr) {
        let ty = self.cx.ty(key);
        let is_converted = is_register_key(ty) && ![Type::string(), Type::uint32(), Type::uint64()].contains(&ty);
        if is_converted {
            self.read_now(key);
        } else {
            self.read_unless_name(key);
        }
    }

    /// Whether a key is or holds `string(bytes)`. The lookup then runs before a call can change those bytes.
    pub fn borrows_bytes(&self, key: &'a Expr) -> bool {
        match &key.unparen().kind {
            ExprKind::Composite(literal) if is_aggregate(self.cx.ty(key)) => {
                literal.elements.iter().any(|element| self.borrows_bytes(&element.value))
            }
            _ => {
                self.cx.conversion(key).is_some_and(|bytes| is_byte_slice(self.cx.ty(bytes)))
                    && self.cx.ty(key).is_string()
            }
        }
    }

    /// Prepares what a call calls. A function value or an interface that itself takes a call to find is found first.
    pub fn prepare_callee(&mut self, func: &'a Expr) {
        self.prepare_operands(func);
        if let Some((base, method)) = self.cx.method(func) {
            // Where gc knows the dynamic type, it takes the value back out to call its method directly.
            let held = || self.usage.variables.get(&self.cx.local(base.unparen())?)?.only_dynamic_type();
            let known = || self.cx.conversion(base).map(|value| self.cx.ty(value)).or_else(held);
            let is_unboxed = || known().is_some_and(|ty| !ty.is_direct_interface());
            let is_dynamic = method.is_abstract() && !self.cx.info.ty(base.id).is_type_param();
            if is_dynamic && (self.cx.has_call_or_receive(base) || is_unboxed()) {
                let receiver = self.receiver_of(func, base, &method).1;
                self.early.insert(func.unparen().id, receiver);
            }
        } else if self.cx.func(func).is_none() && (self.comes_first(func) || self.cx.has_call_or_receive(func)) {
            self.read_now(func);
        }
    }

    /// Whether the assignment is `m[k] = append(m[k], …)`, whose map and key are found before the new elements.
    pub fn appends_to_entry(&self, target: &'a Expr, value: &'a Expr) -> bool {
        let is_entry = |expr: &Expr| match &expr.unparen().kind {
            ExprKind::Index { base, .. } => matches!(self.cx.ty(base).under(), Kind::Map(..)),
            _ => false,
        };
        let Some([slice, _, ..]) = self.cx.builtin_call(value, Builtin::Append) else { return false };
        is_entry(target) && is_entry(slice) && self.cx.is_same_place(target, slice)
    }

    fn read_if_temporary(&mut self, expr: &'a Expr) {
        if !self.has_address(expr) {
            self.read_unless_static(expr);
        }
    }

    /// A static value may come from a table, and then nothing would take the early one.
    fn read_unless_static(&mut self, expr: &'a Expr) {
        if self.cx.constant(expr).is_none() && !self.is_static(expr, self.cx.ty(expr), Lifetime::Repeated) {
            self.read_now(expr);
        }
    }

    /// Whether the prepared expression is a variable, a value that has been computed already, or a part of either.
    fn has_address(&self, expr: &'a Expr) -> bool {
        let expr = expr.unparen();
        if let Some((base, path)) = self.cx.field(expr) {
            return crate::context::inline_field(self.cx.ty(base), path).is_none() || self.has_address(base);
        }
        match &expr.kind {
            ExprKind::Name(_) | ExprKind::Literal(_) | ExprKind::Star(_) | ExprKind::FuncLit(_) => true,
            _ if self.early.contains_key(&expr.id) || self.cx.var(expr).is_some() => true,
            ExprKind::Index { base, .. } if is_array(self.cx.ty(base)) => self.has_address(base),
            ExprKind::Index { base, .. } => matches!(self.cx.ty(base).under(), Kind::Slice(_) | Kind::Pointer(_)),
            _ => false,
        }
    }
}

fn is_aggregate(ty: Type) -> bool {
    matches!(ty.under(), Kind::Struct(_) | Kind::Array(..))
}

/// Whether gc wants a value in memory to put it in an interface. It takes strings, slices and numbers in registers.
fn is_boxed_from_memory(ty: Type) -> bool {
    let is_number = matches!(ty.size(), 2 | 4 | 8) && ty.align() == ty.size() && !ty.has_pointers();
    let inner = ty.innermost();
    !(ty.is_interface() || is_number || inner.is_string() || matches!(inner.under(), Kind::Slice(_)))
}

/// Whether the map routines take such a key in registers.
fn is_register_key(ty: Type) -> bool {
    ty.innermost().is_string() || matches!(ty.size(), 4 | POINTER_SIZE) && compares_as_bytes(ty)
}

fn compares_as_bytes(ty: Type) -> bool {
    match ty.under() {
        Kind::Struct(fields) => {
            fields.iter().all(|field| !field.name.is_blank() && compares_as_bytes(field.ty))
                && fields.iter().map(|field| field.ty.size()).sum::<u64>() == ty.size()
        }
        Kind::Array(elem, _) => compares_as_bytes(elem),
        _ => !ty.is_float() && !ty.is_complex(),
    }
}
