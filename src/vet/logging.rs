//! Calls of `log/slog`: whether keys and values alternate.

use gantry_types::{Object, Type, assignable, quote};

use crate::Inspector;
use crate::view::{Call, Callee, is_named};

const SLOG: &str = "log/slog";

/// What the next argument is.
#[derive(Clone, Copy, PartialEq)]
enum Expecting {
    Key,
    Value,
    /// An `any` has come, which may have been a key or a whole attribute.
    Either,
}

impl<'a> Inspector<'a> {
    pub fn logging_call(&mut self, call: Call<'a>) {
        let Callee::Func(func) = call.callee else { return };
        let signature = self.view.ty(call.func).as_signature().filter(|&it| crate::wrappers::takes_any_arguments(it));
        let Some(signature) = signature.filter(|_| func.package().path() == SLOG && !call.spread) else { return };
        let Some(attribute) = func.package().lookup("Attr".into()).map(Object::ty) else { return };
        let receiver = func.receiver().map(|receiver| format!("{}.", receiver.base.name())).unwrap_or_default();
        let name = format!("slog.{receiver}{}", func.name());

        let (mut expecting, mut doubtful) = (Expecting::Key, None);
        for argument in call.args.iter().skip(signature.params.len() - 1) {
            let ty = if self.view.is_nil(argument) { Type::untyped_nil() } else { self.view.ty(argument) };
            let is_attribute = is_named(ty, SLOG, "Attr");
            expecting = match expecting {
                Expecting::Value => Expecting::Key,
                Expecting::Either => {
                    doubtful = Some(argument);
                    if ty == Type::string() || is_attribute || ty.is_interface() {
                        Expecting::Either
                    } else {
                        Expecting::Key
                    }
                }
                Expecting::Key if ty == Type::string() => Expecting::Value,
                Expecting::Key if ty.as_interface().is_some_and(|interface| interface.is_empty()) => Expecting::Either,
                Expecting::Key if is_attribute || ty.is_interface() && assignable(attribute, ty) => Expecting::Key,
                Expecting::Key => {
                    let quoted = |expr| quote(self.view.spelling(expr).as_bytes());
                    let verdict = match doubtful.map(quoted) {
                        None => "should be a string or a slog.Attr (possible missing key or value)".to_string(),
                        Some(earlier) => format!(
                            "should probably be a string or a slog.Attr (previous arg {earlier} cannot be a key)"
                        ),
                    };
                    return self.report(argument.start, format!("{name} arg {} {verdict}", quoted(argument)));
                }
            };
        }
        if expecting == Expecting::Value {
            let verdict = if doubtful.is_none() { "missing a final value" } else { "has a missing or misplaced value" };
            self.report(call.expr.start, format!("call to {name} {verdict}"));
        }
    }
}
