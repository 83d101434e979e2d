//! `for` statements with a range clause.

use gantry_contract::Release;
use gantry_syntax::ast::{ChanDir, Expr, Range};
use gantry_types::{Kind, Signature, Type};
use smallvec::{SmallVec, smallvec};

use crate::checker::Checker;
use crate::operand::Operand;

/// The types of the values that one iteration produces.
type Produced = SmallVec<[Type; 2]>;

impl<'a> Checker<'a> {
    pub fn range_statement(&mut self, stmt: &'a Range) {
        let subject = self.value(&stmt.subject);
        let produced = subject.as_ref().and_then(|subject| self.produced_by(subject));
        if let Some((subject, produced)) = subject.as_ref().zip(produced.as_ref())
            && let Some(extra) = stmt.targets.get(produced.len())
        {
            let message = match produced.len() {
                0 => format!("range over {} permits no iteration variables", self.describe(subject)),
                1 => format!("range over {} permits only one iteration variable", self.describe(subject)),
                _ => "range clause permits at most two iteration variables".to_string(),
            };
            self.error(extra.start, message);
        }
        let mut types: SmallVec<[_; 2]> =
            stmt.targets.iter().map(|target| if stmt.define { None } else { self.assignment_target(target) }).collect();
        let mut produced = produced.unwrap_or_default();
        if let Some(subject) = subject.filter(|subject| subject.ty.is_untyped() && !produced.is_empty()) {
            self.type_constant_subject(
                subject,
                stmt.targets.first().zip(types.first().copied().flatten()),
                &mut produced,
            );
        }
        for (index, (target, ty)) in stmt.targets.iter().zip(&mut types).enumerate() {
            match (produced.get(index), *ty) {
                (Some(&value), Some(_)) => _ = self.assign(Operand::value(target, value), *ty, &"assignment"),
                (value, _) => *ty = value.copied(),
            }
        }
        if stmt.define {
            self.declare_iteration_variables(stmt, &types);
        }
        self.block(&stmt.body);
    }

    /// An untyped integer takes the type of the variable that it is assigned to, if there is one.
    fn type_constant_subject(
        &mut self,
        subject: Operand<'a>,
        target: Option<(&'a Expr, Type)>,
        produced: &mut Produced,
    ) {
        if subject.ty.is_string() {
            return self.finalize(subject.expr, Type::string());
        }
        let ty = self.assign(subject, target.map(|(_, ty)| ty), &"range clause").map(|subject| subject.ty);
        match (ty, target) {
            (Some(ty), Some((target, _))) if !ty.core().is_some_and(Type::is_integer) => {
                self.error(target.start, format!("cannot use iteration variable of type {}", self.show(ty)));
                produced.clear();
            }
            (Some(ty), _) => produced[0] = ty,
            (None, _) => produced.clear(),
        }
    }

    fn declare_iteration_variables(&mut self, stmt: &'a Range, types: &[Option<Type>]) {
        for (target, &ty) in stmt.targets.iter().zip(types) {
            match target.as_ident() {
                Some(ident) => {
                    self.declare_local(ident, ty);
                    // As with gc, one that the range cannot set need not be used.
                    if let (None, Some(binding)) = (ty, self.scopes.find_in_block(ident.name)) {
                        binding.used = true;
                    }
                }
                None => self.error(target.start, format!("cannot declare {target}")),
            }
        }
        if stmt.targets.iter().all(|target| target.as_name().is_some_and(|name| name == "_")) {
            self.error(stmt.pos, "no new variables on left side of :=");
        }
    }

    fn produced_by(&mut self, x: &Operand<'a>) -> Option<Produced> {
        let newer = |checker: &Self, version| checker.place.file.requirement(version);
        let cause = match x.ty.core().map(Type::kind) {
            None => self.why_no_core(x.ty),
            Some(Kind::Basic(basic)) if basic.is_string() => return Some(smallvec![Type::int(), Type::rune()]),
            Some(Kind::Basic(basic)) if basic.is_integer() && self.language() < 22 => newer(self, 22),
            Some(Kind::Basic(basic)) if basic.is_integer() => return Some(smallvec![x.ty]),
            Some(Kind::Array(elem, _) | Kind::Slice(elem)) => return Some(smallvec![Type::int(), elem]),
            Some(Kind::Pointer(array)) if let Kind::Array(elem, _) = array.under() => {
                return Some(smallvec![Type::int(), elem]);
            }
            Some(Kind::Map(key, elem)) => return Some(smallvec![key, elem]),
            Some(Kind::Chan(ChanDir::Send, _)) => format!("receive from send-only channel {}", self.show(x.ty)),
            Some(Kind::Chan(_, elem)) => return Some(smallvec![elem]),
            Some(Kind::Func(_)) if self.language() < 23 => newer(self, 23),
            Some(Kind::Func(iterator)) => match self.yielded_by(iterator) {
                Ok(produced) => return Some(produced),
                Err(cause) => cause,
            },
            Some(_) => return self.fail(x.start(), format!("cannot range over {}", self.describe(x))),
        };
        self.fail(x.start(), format!("cannot range over {}: {cause}", self.describe(x)))
    }

    fn yielded_by(&self, iterator: Signature) -> Result<Produced, String> {
        let misshapen = |problem: &str| format!("func must be func(yield func(...) bool): {problem}");
        let &[callback] = iterator.params else { return Err(misshapen("wrong argument count")) };
        if !iterator.results.is_empty() {
            return Err(misshapen("unexpected results"));
        }
        let core =
            callback.core().ok_or_else(|| misshapen(&format!("in yield type, {}", self.why_no_core(callback))))?;
        let problem = match core.as_signature() {
            None => "argument is not func",
            Some(callback) if callback.params.len() > 2 => "yield func has too many parameters",
            Some(callback) => match callback.results {
                [only] if *only == Type::bool() && callback.variadic && self.is_since(Release::Go127) => {
                    return Err(format!("yield func of type {} cannot be variadic", self.show(core)));
                }
                [only] if *only == Type::bool() => return Ok(callback.params.into()),
                [only] if only.is_boolean() => "yield func returns user-defined boolean, not bool",
                _ => "yield func does not return bool",
            },
        };
        Err(misshapen(problem))
    }
}
