//! Calls of the predeclared functions.

use gantry_syntax::ast::{BinaryOp, ChanDir, Expr};
use gantry_types::{Basic, Builtin, Const, Kind, Mode, Type};

use crate::call::{Call, Operands};
use crate::checker::Checker;
use crate::operand::Operand;

/// The least number of arguments, and whether there may be more.
fn arity(builtin: Builtin) -> (usize, bool) {
    match builtin {
        Builtin::Recover => (0, false),
        Builtin::Print | Builtin::Println => (0, true),
        Builtin::Append | Builtin::Make | Builtin::Max | Builtin::Min => (1, true),
        Builtin::Complex | Builtin::Copy | Builtin::Delete | Builtin::Add | Builtin::Slice | Builtin::String => {
            (2, false)
        }
        _ => (1, false),
    }
}

/// The language version that a function came with.
fn since(builtin: Builtin) -> u32 {
    match builtin {
        Builtin::Add | Builtin::Slice => 17,
        Builtin::SliceData | Builtin::String | Builtin::StringData => 20,
        Builtin::Clear | Builtin::Max | Builtin::Min => 21,
        _ => 0,
    }
}

/// Whether a call may stand as a statement.
pub(crate) fn has_effect(builtin: Builtin) -> bool {
    use Builtin::*;
    matches!(builtin, Clear | Close | Copy | Delete | Panic | Print | Println | Recover)
}

impl<'a> Checker<'a> {
    pub fn builtin(&mut self, builtin: Builtin, call: Call<'a>) -> Option<Operand<'a>> {
        let name = builtin.name();
        if call.spread && builtin != Builtin::Append {
            self.error(call.expr.start, format!("invalid operation: invalid use of ... with built-in {name}"));
            return self.discard_all(call.args);
        }
        let prefix = match builtin {
            Builtin::Max | Builtin::Min => "built-in ",
            _ if builtin.is_unsafe() => "unsafe.",
            _ => "",
        };
        self.require_version(call.func.start, since(builtin), format_args!("{prefix}{name}"));
        let effects_before = self.effects;
        let (least, variadic) = arity(builtin);
        let result = if matches!(builtin, Builtin::Make | Builtin::New | Builtin::Offsetof) {
            self.require_argument_count(call, call.args.len(), least, variadic)
                .or_else(|| self.discard_all(call.args))?;
            match builtin {
                Builtin::Make => self.make(call)?,
                Builtin::New => self.new_variable(call)?,
                _ => self.offsetof(call)?,
            }
        } else {
            let args = self.arguments(call.args)?.into_iter().map(|arg| self.single_value(arg, None));
            let args = args.collect::<Option<Operands>>()?;
            self.require_argument_count(call, args.len(), least, variadic)?;
            self.apply_builtin(builtin, call, args, self.effects != effects_before)?
        };
        self.effects += u32::from(!result.is_constant());
        Some(result)
    }

    pub fn require_argument_count(&mut self, call: Call<'a>, found: usize, least: usize, variadic: bool) -> Option<()> {
        let problem = match found {
            _ if found < least => "not enough",
            _ if found > least && !variadic => "too many",
            _ => return Some(()),
        };
        let message =
            format!("invalid operation: {problem} arguments for {} (expected {least}, found {found})", call.expr);
        self.fail(call.expr.start, message)
    }

    fn apply_builtin(
        &mut self,
        builtin: Builtin,
        call: Call<'a>,
        args: Operands<'a>,
        has_effects: bool,
    ) -> Option<Operand<'a>> {
        let expr = call.expr;
        match builtin {
            Builtin::Append => return self.append(call, args),
            Builtin::Max | Builtin::Min => return self.extremum(expr, builtin, args),
            Builtin::Recover => return Some(Operand::value(expr, Type::any())),
            Builtin::Print | Builtin::Println => {
                for arg in args {
                    self.assign(arg, None, &format_args!("argument to built-in {}", builtin.name()))?;
                }
                return Some(Operand::void(expr));
            }
            _ => {}
        }
        let mut args = args.into_iter();
        let x = args.next()?;
        match builtin {
            Builtin::Cap | Builtin::Len => self.length(expr, builtin, x, has_effects),
            Builtin::Clear if x.ty.all_underlying(|ty| matches!(ty.kind(), Kind::Map(..) | Kind::Slice(_))) => {
                Some(Operand::void(expr))
            }
            Builtin::Clear => {
                self.bad_argument(&x, "cannot clear ", ": argument must be (or constrained by) map or slice")
            }
            Builtin::Close => self.close(&x).map(|()| Operand::void(expr)),
            Builtin::Complex => self.complex(expr, x, args.next()?),
            Builtin::Copy => self.copy(x, args.next()?).map(|()| Operand::value(expr, Type::int())),
            Builtin::Delete => self.delete(&x, args.next()?).map(|()| Operand::void(expr)),
            Builtin::Imag | Builtin::Real => self.complex_part(expr, builtin, x),
            Builtin::Panic => self.assign(x, Some(Type::any()), &"argument to panic").map(|_| Operand::void(expr)),
            _ => self.unsafe_builtin(expr, builtin, x, args.next()),
        }
    }

    pub fn bad_argument<T>(&mut self, x: &Operand, before: &str, after: &str) -> Option<T> {
        self.fail(x.start(), format!("invalid argument: {before}{}{after}", self.describe(x)))
    }

    /// The element type that all members of the type set of `x` have, which must be slices or, if allowed, strings.
    fn slice_element(&mut self, x: &Operand, function: &str, allow_strings: bool) -> Option<Type> {
        let element = |ty: Type| match ty.kind() {
            Kind::Slice(elem) => Some(elem),
            _ => (allow_strings && ty.is_string()).then(Type::byte),
        };
        let mut elements = Vec::new();
        let cause = if !x.ty.all_underlying(|ty| element(ty).map(|elem| elements.push(elem)).is_some()) {
            format!("argument must be a slice; have {}{}", if x.is_nil() { "untyped " } else { "" }, self.describe(x))
        } else if let Some(&other) = elements.iter().find(|&&other| other != elements[0]) {
            let (first, other) = (self.show(elements[0]), self.show(other));
            format!("mismatched slice element types {first} and {other} in {}", self.describe(x))
        } else {
            return elements.pop();
        };
        self.fail(x.start(), format!("invalid {function}: {cause}"))
    }

    fn append(&mut self, call: Call<'a>, args: Operands<'a>) -> Option<Operand<'a>> {
        let ty = args[0].ty;
        let elem = self.slice_element(&args[0], "append", false)?;
        let signature = Type::func(&[ty, Type::slice(elem)], &[], true).as_signature()?;
        if self.check_argument_count(call, signature, &args).is_some() {
            for arg in args.into_iter().skip(1) {
                let is_text = |ty: Type| ty.is_string() || ty == Type::slice(Type::byte());
                let target = match call.spread {
                    true if elem == Type::byte() && arg.ty.all_underlying(is_text) => None,
                    true => Some(Type::slice(elem)),
                    false => Some(elem),
                };
                self.assign(arg, target, &"argument to append");
            }
        }
        Some(Operand::value(call.expr, ty))
    }

    fn copy(&mut self, target: Operand<'a>, source: Operand<'a>) -> Option<()> {
        let (to, from) = (self.slice_element(&target, "copy", false)?, self.slice_element(&source, "copy", true)?);
        if to != from {
            let (x, y, to, from) = (self.describe(&target), self.describe(&source), self.show(to), self.show(from));
            let message = format!("invalid copy: arguments {x} and {y} have different element types {to} and {from}");
            return self.fail(target.start(), message);
        }
        self.assign(source, None, &"argument to copy").map(drop)
    }

    fn length(&mut self, expr: &'a Expr, builtin: Builtin, x: Operand<'a>, has_effects: bool) -> Option<Operand<'a>> {
        let is_len = builtin == Builtin::Len;
        let constant = |len: u64| Some(Operand::constant(expr, Type::int(), Const::from_u64(len)));
        if let Kind::Array(_, len) = self.through_pointer(x.ty)?.under()
            && !has_effects
        {
            return constant(len);
        }
        if let Some(len) = x.value.string_len().filter(|_| is_len) {
            return constant(len as u64);
        }
        let applies = x.ty.all_underlying(|ty| match ty.kind() {
            Kind::Array(..) | Kind::Slice(_) | Kind::Chan(..) => true,
            Kind::Pointer(array) => matches!(array.under(), Kind::Array(..)),
            Kind::Map(..) => is_len,
            _ => is_len && ty.is_string(),
        });
        if !applies {
            return self.bad_argument(&x, "", &format!(" for built-in {}", builtin.name()));
        }
        Some(Operand::value(expr, Type::int()))
    }

    fn close(&mut self, x: &Operand) -> Option<()> {
        let what = if !x.ty.all_underlying(|ty| matches!(ty.kind(), Kind::Chan(..))) {
            "non-channel"
        } else if !x.ty.all_underlying(|ty| !matches!(ty.kind(), Kind::Chan(ChanDir::Recv, _))) {
            "receive-only channel"
        } else {
            return Some(());
        };
        self.fail(x.start(), format!("invalid operation: cannot close {what} {}", self.describe(x)))
    }

    fn delete(&mut self, map: &Operand, key: Operand<'a>) -> Option<()> {
        let mut keys = Vec::new();
        let key_of = |ty: Type| if let Kind::Map(key, _) = ty.kind() { Some(key) } else { None };
        if !map.ty.all_underlying(|ty| key_of(ty).map(|key| keys.push(key)).is_some()) {
            return self.bad_argument(map, "", " is not a map");
        }
        if keys.iter().any(|&other| other != keys[0]) {
            return self.bad_argument(map, "maps of ", " must have identical key types");
        }
        self.assign(key, keys.pop(), &"argument to delete").map(drop)
    }

    fn reject_type_param(&mut self, x: &Operand, builtin: Builtin) -> Option<()> {
        if !x.ty.is_type_param() {
            return Some(());
        }
        let (described, name) = (self.describe(x), builtin.name());
        self.fail(
            x.start(),
            format!("{described} not supported as argument to built-in {name} for go1.18 (see go.dev/issue/50937)"),
        )
    }

    fn complex(&mut self, expr: &'a Expr, mut x: Operand<'a>, mut y: Operand<'a>) -> Option<Operand<'a>> {
        let are_constant = x.is_constant() && y.is_constant();
        match (x.ty.is_untyped(), y.ty.is_untyped()) {
            (true, true) if are_constant => {
                for part in [&mut x, &mut y].into_iter().filter(|part| part.ty.is_numeric()) {
                    if let Some(value) = part.value.to_float() {
                        (part.ty, part.value) = (Type::untyped_float(), value);
                    }
                }
            }
            (true, true) => {
                let converted = (self.convert_untyped(x, Type::float64()), self.convert_untyped(y, Type::float64()));
                (x, y) = (converted.0?, converted.1?);
            }
            (true, false) => x = self.convert_untyped(x, y.ty)?,
            (false, _) => y = self.convert_untyped(y, x.ty)?,
        }
        if x.ty != y.ty {
            let (left, right) = (self.show(x.ty), self.show(y.ty));
            return self.fail(x.start(), format!("invalid operation: {expr} (mismatched types {left} and {right})"));
        }
        self.reject_type_param(&x, Builtin::Complex)?;
        let ty = match x.ty.as_basic() {
            Some(Basic::Float32) => Type::complex64(),
            Some(Basic::Float64) => Type::complex128(),
            Some(Basic::UntypedFloat) => Type::untyped_complex(),
            _ => {
                let message =
                    format!("invalid argument: arguments have type {}, expected floating-point", self.show(x.ty));
                return self.fail(x.start(), message);
            }
        };
        Some(if are_constant {
            Operand::constant(expr, ty, Const::complex(&x.value, &y.value))
        } else {
            Operand::value(expr, ty)
        })
    }

    fn complex_part(&mut self, expr: &'a Expr, builtin: Builtin, x: Operand<'a>) -> Option<Operand<'a>> {
        let x = if x.is_constant() { x } else { self.convert_untyped(x, Type::complex128())? };
        self.reject_type_param(&x, builtin)?;
        let ty = match x.ty.as_basic() {
            Some(Basic::Complex64) => Type::float32(),
            Some(Basic::Complex128) => Type::float64(),
            Some(basic) if basic.is_untyped() && basic.is_numeric() => Type::untyped_float(),
            _ => {
                let message = format!("invalid argument: argument has type {}, expected complex type", self.show(x.ty));
                return self.fail(x.start(), message);
            }
        };
        if !x.is_constant() {
            return Some(Operand::value(expr, ty));
        }
        let part = if builtin == Builtin::Real { x.value.real() } else { x.value.imag() };
        self.check_overflow(Operand::constant(expr, ty, part), expr.start)
    }

    fn extremum(&mut self, expr: &'a Expr, builtin: Builtin, args: Operands<'a>) -> Option<Operand<'a>> {
        if let Some(unordered) = args.iter().find(|arg| !arg.ty.all_basic(Basic::is_ordered)) {
            return self.bad_argument(unordered, "", " cannot be ordered");
        }
        let beats = if builtin == Builtin::Max { BinaryOp::Gt } else { BinaryOp::Lt };
        let mut best = args[0].clone();
        for arg in &args[1..] {
            let (x, y) = self.match_untyped(best, arg.clone())?;
            if x.ty != y.ty {
                let (left, right) = (self.show(x.ty), self.show(y.ty));
                let message = format!(
                    "invalid argument: mismatched types {left} (previous argument) and {right} (type of {})",
                    y.expr
                );
                return self.fail(y.start(), message);
            }
            let takes_over = x.is_constant() && (!y.is_constant() || Const::compare(beats, &y.value, &x.value));
            best = if takes_over { y } else { x };
        }
        if best.is_constant() {
            return Some(Operand::constant(expr, best.ty, best.value));
        }
        let ty = best.ty.default_type();
        args.iter().for_each(|arg| self.finalize(arg.expr, ty, None));
        Some(Operand::value(expr, ty))
    }

    fn make(&mut self, call: Call<'a>) -> Option<Operand<'a>> {
        let (written, sizes) = call.args.split_first()?;
        let ty = self.complete_type(written).or_else(|| self.discard_all(sizes))?;
        let least = match ty.core().map(Type::kind) {
            Some(Kind::Slice(_)) => 2,
            Some(Kind::Map(..) | Kind::Chan(..)) => 1,
            other => {
                let cause =
                    other.map_or_else(|| self.why_no_core(ty), |_| "type must be slice, map, or channel".to_string());
                self.error(written.start, format!("invalid argument: cannot make {written}: {cause}"));
                return self.discard_all(sizes);
            }
        };
        let (found, most) = (call.args.len(), least + 1);
        if !(least..=most).contains(&found) {
            let message =
                format!("invalid operation: {} expects {least} or {most} arguments; found {found}", call.expr);
            self.error(call.expr.start, message);
            return self.discard_all(sizes);
        }
        let constants: Vec<_> = sizes.iter().map(|size| self.index_value(size, None).flatten()).collect();
        if matches!(constants[..], [Some(len), Some(cap)] if len > cap) {
            self.error(sizes[0].start, "invalid argument: length and capacity swapped");
        }
        Some(Operand::value(call.expr, ty))
    }

    /// `new(T)` or `new(value)`.
    fn new_variable(&mut self, call: Call<'a>) -> Option<Operand<'a>> {
        let arg = &call.args[0];
        let mut x = self.operand(arg)?;
        if x.mode == Mode::Type {
            self.reject_constraint(arg.start, x.ty);
        } else {
            x = self.single_value(x, None)?;
            x = self.assign(x, None, &"argument to new")?;
            self.require_version(call.func.start, 26, format_args!("new({arg})"));
        }
        Some(Operand::value(call.expr, Type::pointer(x.ty)))
    }
}
