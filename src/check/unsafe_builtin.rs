//! Calls of the functions of package `unsafe`.

use gantry_syntax::ast::{Expr, ExprKind};
use gantry_types::{Builtin, Const, Kind, SelectionKind, Type};

use crate::call::Call;
use crate::checker::Checker;
use crate::operand::Operand;

impl<'a> Checker<'a> {
    pub fn unsafe_builtin(
        &mut self,
        expr: &'a Expr,
        builtin: Builtin,
        x: Operand<'a>,
        length: Option<Operand<'a>>,
    ) -> Option<Operand<'a>> {
        let context = format_args!("argument to unsafe.{}", builtin.name());
        let bytes = Type::pointer(Type::byte());
        let ty = match (builtin, x.ty.core().map(Type::kind)) {
            (Builtin::Add, _) => {
                self.assign(x, Some(Type::unsafe_pointer()), &context).map(|_| Type::unsafe_pointer())?
            }
            (Builtin::String, _) => self.assign(x, Some(bytes), &context).map(|_| Type::string())?,
            (Builtin::StringData, _) => self.assign(x, Some(Type::string()), &context).map(|_| bytes)?,
            (Builtin::Slice, Some(Kind::Pointer(elem))) => Type::slice(elem),
            (Builtin::Slice, _) => return self.bad_argument(&x, "", " is not a pointer"),
            (Builtin::SliceData, Some(Kind::Slice(elem))) => Type::pointer(elem),
            (Builtin::SliceData, _) => return self.bad_argument(&x, "", " is not a slice"),
            _ => {
                let x = self.assign(x, None, &context)?;
                if x.ty.has_variable_size() {
                    return Some(Operand::value(expr, Type::uintptr()));
                }
                return match builtin {
                    Builtin::Alignof => self.measurement(expr, &x, Some(x.ty.align())),
                    _ => self.measurement(expr, &x, exact_size(x.ty)),
                };
            }
        };
        if let Some(length) = length {
            self.integer_argument(length, "length", builtin == Builtin::Add)?;
        }
        Some(Operand::value(expr, ty))
    }

    fn measurement(&mut self, expr: &'a Expr, x: &Operand, bytes: Option<u64>) -> Option<Operand<'a>> {
        match bytes {
            Some(bytes) => Some(Operand::constant(expr, Type::uintptr(), Const::from_u64(bytes))),
            None => self.fail(x.start(), format!("{} is too large", self.describe(x))),
        }
    }

    pub fn offsetof(&mut self, call: Call<'a>) -> Option<Operand<'a>> {
        let arg = &call.args[0];
        let x = self.value(arg);
        let selector = arg.unparen();
        let (ExprKind::Selector { name, .. }, Some(selection)) =
            (&selector.kind, self.info().selection(selector.id).cloned())
        else {
            x?;
            return self.fail(arg.start, format!("invalid argument: {arg} is not a selector expression"));
        };
        if !matches!(selection.kind, SelectionKind::Field) {
            return self.fail(arg.start, format!("invalid argument: {arg} is a method value"));
        }
        let base = selection.receiver.pointee().unwrap_or(selection.receiver);
        let mut steps = Vec::new();
        let mut holder = base;
        for &index in &selection.path {
            let Some(fields) = holder.as_struct() else {
                let (name, base) = (name.name, self.show(base));
                return self
                    .fail(arg.start, format!("invalid argument: field {name} is embedded via a pointer in {base}"));
            };
            steps.push((holder, index as usize));
            holder = fields[index as usize].ty;
        }
        if base.has_variable_size() {
            return Some(Operand::value(call.expr, Type::uintptr()));
        }
        let offset =
            steps.into_iter().try_fold(0u64, |sum, (holder, index)| sum.checked_add(holder.field_offset(index)));
        self.measurement(call.expr, &x?, offset.filter(|&offset| fits_int(offset)))
    }
}

fn exact_size(ty: Type) -> Option<u64> {
    Some(ty.size()).filter(|&size| fits_int(size))
}

fn fits_int(bytes: u64) -> bool {
    i64::try_from(bytes).is_ok()
}
