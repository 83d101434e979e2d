//! Calls of the predeclared functions.
//!
//! Two tables hold most of the rules: [`Rule::of`] for the form of a call, and [`demand`] for the collections that a
//! function takes.

use std::ops::RangeInclusive;

use gantry_syntax::ast::{ChanDir, Expr};
use gantry_types::{Builtin, Const, Dissent, Mode, Type};

use crate::call::{Call, Operands};
use crate::checker::Checker;
use crate::collection::Collection;
use crate::index::UNBOUNDED;
use crate::operand::Operand;

pub(crate) struct Rule {
    arguments: RangeInclusive<usize>,
    /// The language version that the function came with.
    since: u32,
    /// Whether a call may stand as a statement.
    pub has_effect: bool,
}

impl Rule {
    pub fn of(builtin: Builtin) -> Rule {
        use Builtin::*;
        const MANY: usize = usize::MAX;
        let function = |arguments, since| Rule { arguments, since, has_effect: false };
        let action = |arguments, since| Rule { arguments, since, has_effect: true };
        match builtin {
            Recover => action(0..=0, 0),
            Print | Println => action(0..=MANY, 0),
            Close | Panic => action(1..=1, 0),
            Clear => action(1..=1, 21),
            Copy | Delete => action(2..=2, 0),
            Cap | Len | Imag | Real | New | Alignof | Offsetof | Sizeof => function(1..=1, 0),
            SliceData | StringData => function(1..=1, 20),
            Append | Make => function(1..=MANY, 0),
            Max | Min => function(1..=MANY, 21),
            Complex => function(2..=2, 0),
            Add | Slice => function(2..=2, 17),
            String => function(2..=2, 20),
        }
    }
}

/// If the function takes this collection at this position, the part of it on which a type set must agree.
fn demand(builtin: Builtin, position: usize, collection: Collection) -> Option<Type> {
    use Builtin::{Append, Cap, Clear, Close, Copy, Delete, Len};
    use Collection::*;
    let nothing = Some(Type::void());
    match (collection, builtin) {
        (_, Len) | (Array(..) | ArrayPointer(..) | Slice(_) | Chan(..), Cap) => nothing,
        (Slice(_) | Map(..), Clear) | (Chan(ChanDir::Both | ChanDir::Send, _), Close) => nothing,
        (Slice(elem), Append | Copy) => Some(elem),
        (String, Copy) if position == 1 => Some(Type::byte()),
        (Map(key, _), Delete) => Some(key),
        _ => None,
    }
}

impl<'a> Checker<'a> {
    pub fn builtin(&mut self, builtin: Builtin, call: Call<'a>) -> Option<Operand<'a>> {
        let name = builtin.name();
        if call.spread && builtin != Builtin::Append {
            self.error(call.expr.start, format!("invalid operation: invalid use of ... with built-in {name}"));
            return self.discard_all(call.args);
        }
        let Rule { arguments, since, .. } = Rule::of(builtin);
        let prefix = match builtin {
            Builtin::Max | Builtin::Min => "built-in ",
            _ if builtin.is_unsafe() => "unsafe.",
            _ => "",
        };
        self.require_version(call.func.start, since, format_args!("{prefix}{name}"));
        // These look at the syntax of their arguments.
        let special_form: Option<fn(&mut Self, Call<'a>) -> Option<Operand<'a>>> = match builtin {
            Builtin::Make => Some(Self::make),
            Builtin::New => Some(Self::new_variable),
            Builtin::Offsetof => Some(Self::offsetof),
            _ => None,
        };
        let result = if let Some(check) = special_form {
            self.require_argument_count(call, call.args.len(), arguments).or_else(|| self.discard_all(call.args))?;
            check(self, call)?
        } else {
            let effects_before = self.effects;
            let args = self.arguments(call.args)?.into_iter().map(|arg| self.single_value(arg, None));
            let mut args = args.collect::<Option<Operands>>()?;
            self.require_argument_count(call, args.len(), arguments)?;
            self.apply_builtin(builtin, call, &mut args, self.effects != effects_before)?
        };
        self.effects += u32::from(!result.is_constant());
        Some(result)
    }

    pub fn require_argument_count(
        &mut self,
        call: Call<'a>,
        found: usize,
        allowed: RangeInclusive<usize>,
    ) -> Option<()> {
        if allowed.contains(&found) {
            return Some(());
        }
        let least = *allowed.start();
        let problem = if found < least { "not enough" } else { "too many" };
        let message =
            format!("invalid operation: {problem} arguments for {} (expected {least}, found {found})", call.expr);
        self.fail(call.expr.start, message)
    }

    fn apply_builtin(
        &mut self,
        builtin: Builtin,
        call: Call<'a>,
        args: &mut [Operand<'a>],
        args_have_effects: bool,
    ) -> Option<Operand<'a>> {
        let expr = call.expr;
        match (builtin, args) {
            (Builtin::Cap | Builtin::Len, [x]) => return self.length(expr, builtin, x, args_have_effects),
            (Builtin::Append, args) => return self.append(call, args),
            (Builtin::Copy, [target, source]) => return self.copy(expr, target, source),
            (Builtin::Complex, [real, imag]) => return self.complex(expr, real, imag),
            (Builtin::Imag | Builtin::Real, [x]) => return self.complex_part(expr, builtin, x),
            (Builtin::Max | Builtin::Min, args) => return self.extremum(expr, builtin, args),
            (Builtin::Recover, _) => return Some(Operand::value(expr, Type::any())),
            (Builtin::Clear | Builtin::Close, [x]) => _ = self.collection_argument(builtin, 0, x)?,
            (Builtin::Delete, [map, key]) => {
                let key_type = self.collection_argument(builtin, 0, map)?;
                self.assign(key.clone(), Some(key_type), &"argument to delete")?;
            }
            (Builtin::Panic, [x]) => _ = self.assign(x.clone(), Some(Type::any()), &"argument to panic")?,
            (Builtin::Print | Builtin::Println, args) => {
                for arg in args {
                    self.assign(arg.clone(), None, &format_args!("argument to built-in {}", builtin.name()))?;
                }
            }
            (_, args) => return self.unsafe_builtin(expr, builtin, args[0].clone(), args.get(1).cloned()),
        }
        Some(Operand::void(expr))
    }

    pub fn bad_argument<T>(&mut self, x: &Operand, before: &str, after: &str) -> Option<T> {
        self.fail(x.start(), format!("invalid argument: {before}{}{after}", self.describe(x)))
    }

    /// Holds every type in the set of `x` to [`demand`].
    fn collection_argument(&mut self, builtin: Builtin, position: usize, x: &Operand) -> Option<Type> {
        let part = x.ty.common(|ty| demand(builtin, position, Collection::of(ty)?));
        part.map_or_else(|dissent| self.fail(x.start(), self.why_refused(builtin, x, dissent)), Some)
    }

    #[cold]
    fn why_refused(&self, builtin: Builtin, x: &Operand, dissent: Dissent) -> String {
        let name = builtin.name();
        let described = self.describe(x);
        match (builtin, dissent) {
            (Builtin::Append | Builtin::Copy, Dissent::Conflict(a, b)) => {
                let [a, b] = [a, b].map(|ty| self.show(Collection::of(ty).map_or(ty, Collection::elem)));
                format!("invalid {name}: mismatched slice element types {a} and {b} in {described}")
            }
            (Builtin::Append | Builtin::Copy, _) => {
                let untyped = if x.is_nil() { "untyped " } else { "" };
                format!("invalid {name}: argument must be a slice; have {untyped}{described}")
            }
            (Builtin::Clear, _) => {
                format!("invalid argument: cannot clear {described}: argument must be (or constrained by) map or slice")
            }
            (Builtin::Close, _) => {
                let is_channel = x.ty.all_terms(|ty| matches!(Collection::of(ty), Some(Collection::Chan(..))));
                let what = if is_channel { "receive-only channel" } else { "non-channel" };
                format!("invalid operation: cannot close {what} {described}")
            }
            (Builtin::Delete, Dissent::Conflict(..)) => {
                format!("invalid argument: maps of {described} must have identical key types")
            }
            (Builtin::Delete, _) => format!("invalid argument: {described} is not a map"),
            _ => format!("invalid argument: {described} for built-in {name}"),
        }
    }

    fn length(&mut self, expr: &'a Expr, builtin: Builtin, x: &Operand, has_effects: bool) -> Option<Operand<'a>> {
        self.through_pointer(x.ty)?;
        self.collection_argument(builtin, 0, x)?;
        let constant = match Collection::of(x.ty) {
            Some(Collection::String) => x.value.string_len().map(|len| len as u64),
            Some(collection) if !has_effects => collection.fixed_len(),
            _ => None,
        };
        Some(match constant {
            Some(len) => Operand::constant(expr, Type::int(), Const::from_u64(len)),
            None => Operand::value(expr, Type::int()),
        })
    }

    fn append(&mut self, call: Call<'a>, args: &[Operand<'a>]) -> Option<Operand<'a>> {
        let (slice, added) = args.split_first()?;
        let elem = self.collection_argument(Builtin::Append, 0, slice)?;
        let result = Some(Operand::value(call.expr, slice.ty));
        let mut target = Some(elem);
        if call.spread {
            let signature = Type::func(&[slice.ty, Type::slice(elem)], &[], true).as_signature()?;
            if self.check_argument_count(call, signature, args).is_none() {
                return result;
            }
            let is_text = |ty: Type| ty.is_string() || ty == Type::slice(Type::byte());
            let appends_text = elem == Type::byte() && added[0].ty.all_underlying(is_text);
            target = if appends_text { None } else { Some(Type::slice(elem)) };
        }
        for arg in added {
            self.assign(arg.clone(), target, &"argument to append");
        }
        result
    }

    fn copy(&mut self, expr: &'a Expr, target: &Operand<'a>, source: &Operand<'a>) -> Option<Operand<'a>> {
        let to = self.collection_argument(Builtin::Copy, 0, target)?;
        let from = self.collection_argument(Builtin::Copy, 1, source)?;
        if to != from {
            let both = format!("{} and {}", self.describe(target), self.describe(source));
            let types = format!("{} and {}", self.show(to), self.show(from));
            return self
                .fail(target.start(), format!("invalid copy: arguments {both} have different element types {types}"));
        }
        self.finalize(source.expr, source.ty.default_type());
        Some(Operand::value(expr, Type::int()))
    }

    fn make(&mut self, call: Call<'a>) -> Option<Operand<'a>> {
        let sizes = &call.args[1..];
        let ty = self.made_type(call).or_else(|| self.discard_all(sizes))?;
        let mut constants = [None; 2];
        for (constant, size) in constants.iter_mut().zip(sizes) {
            *constant = self.subscript(size, UNBOUNDED).constant();
        }
        if matches!(constants, [Some(len), Some(cap)] if len > cap) {
            self.error(sizes[0].start, "invalid argument: length and capacity swapped");
        }
        Some(Operand::value(call.expr, ty))
    }

    /// The first argument of `make`, if that many sizes can follow it.
    fn made_type(&mut self, call: Call<'a>) -> Option<Type> {
        let written = &call.args[0];
        let ty = self.complete_type(written)?;
        let found = call.args.len();
        let wrong_count =
            |counts| format!("invalid operation: {} expects {counts} arguments; found {found}", call.expr);
        let wrong_type = |cause: &str| format!("invalid argument: cannot make {written}: {cause}");
        let (pos, message) = match (ty.core().map(Collection::of), found) {
            (Some(Some(Collection::Slice(_))), 2..=3) => return Some(ty),
            (Some(Some(Collection::Map(..) | Collection::Chan(..))), 1..=2) => return Some(ty),
            (Some(Some(Collection::Slice(_))), _) => (call.expr.start, wrong_count("2 or 3")),
            (Some(Some(Collection::Map(..) | Collection::Chan(..))), _) => (call.expr.start, wrong_count("1 or 2")),
            (Some(_), _) => (written.start, wrong_type("type must be slice, map, or channel")),
            (None, _) => (written.start, wrong_type(&self.why_no_core(ty))),
        };
        self.fail(pos, message)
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
