//! Assignability, and the statements that assign: `=`, `:=`, `var` and `return`.

use std::fmt::Display;

use gantry_syntax::ast::{Expr, ExprKind, Pos};
use gantry_types::{Kind, Mode, Type, Unrepresentable, assignable, assignment_cause};
use smallvec::{SmallVec, smallvec};

use crate::call::Operands;
use crate::checker::{Checker, counted};
use crate::operand::{Operand, Special};
use crate::scope::Meaning;

/// For each variable, its type if that is known.
pub(crate) type Targets = SmallVec<[Option<Type>; 4]>;

impl<'a> Checker<'a> {
    /// Checks that `x` can be assigned to a `target`. Without one, an untyped operand takes its default type.
    pub fn assign(&mut self, mut x: Operand<'a>, target: Option<Type>, context: &dyn Display) -> Option<Operand<'a>> {
        let Some(target) = target.or_else(|| (!x.is_nil()).then(|| x.ty.default_type())) else {
            return self.fail(x.start(), format!("use of untyped nil in {context}"));
        };
        if x.ty == target {
            return Some(x);
        }
        self.prepare_value(target)?;
        if let Err(why) = self.try_convert_untyped(&mut x, target) {
            let note = match why {
                Unrepresentable::Mismatch => "",
                Unrepresentable::Truncated => " (truncated)",
                Unrepresentable::Overflows => " (overflows)",
            };
            let target = if target.is_interface() { x.ty.default_type() } else { target };
            return self.fail(
                x.start(),
                format!("cannot use {} as {} value in {context}{note}", self.describe(&x), self.show(target)),
            );
        }
        self.prepare_assignment(x.ty, target);
        if x.ty == target || assignable(x.ty, target) {
            return Some(x);
        }
        let cause = assignment_cause(x.ty, target, self.package);
        let separator = if cause.is_empty() { "" } else { ": " };
        let (described, target) = (self.describe(&x), self.show(target));
        self.fail(x.start(), format!("cannot use {described} as {target} value in {context}{separator}{cause}"))
    }

    /// Makes sure that the methods of `from` are known if `to` asks for any.
    pub fn prepare_assignment(&mut self, from: Type, to: Type) {
        if self.unsettled && to.as_interface().is_some_and(|interface| !interface.is_empty()) {
            self.prepare_members(from, true);
        }
    }

    /// Checks the value of a variable, and returns the variable's type.
    pub fn initial_value(&mut self, value: &'a Expr, declared: Option<Type>, context: &str) -> Option<Type> {
        let x = self.value_for(value, declared)?;
        self.assign(x, declared, &context).map(|x| declared.unwrap_or(x.ty))
    }

    /// Checks the values for `targets`, and returns the type of each variable that gets a fitting one.
    pub fn initial_values(&mut self, targets: &[Option<Type>], values: &'a [Expr]) -> Targets {
        match self.pair_values(targets, values, "assignment", true) {
            Ok(types) => types,
            Err(found) => {
                let (variables, count) = (counted(targets.len(), "variable"), counted(found.len(), "value"));
                let source = match values {
                    [only] if let ExprKind::Call { func, .. } = &only.unparen().kind => {
                        format!("{func} returns {count}")
                    }
                    _ => count,
                };
                self.error(values[0].start, format!("assignment mismatch: {variables} but {source}"));
                smallvec![None; targets.len()]
            }
        }
    }

    /// Assigns the values to the targets, or returns them if their number is wrong.
    fn pair_values(
        &mut self,
        targets: &[Option<Type>],
        values: &'a [Expr],
        context: &str,
        allow_comma_ok: bool,
    ) -> Result<Targets, Box<Operands<'a>>> {
        let failed = || Ok(smallvec![None; targets.len()]);
        let operands: Operands = match values {
            [only] => match self.operand(only).and_then(|x| self.spread_value(x, targets, allow_comma_ok)) {
                Some(operands) => operands,
                None => return failed(),
            },
            _ if values.len() == targets.len() => {
                let pair = |(value, &target): (&'a Expr, &Option<Type>)| self.initial_value(value, target, context);
                return Ok(values.iter().zip(targets).map(pair).collect());
            }
            _ => match values.iter().map(|value| self.operand(value)).collect::<Vec<_>>().into_iter().collect() {
                Some(operands) => operands,
                None => return failed(),
            },
        };
        if operands.len() != targets.len() {
            return Err(Box::new(operands));
        }
        let pair = |(x, &target): (Operand<'a>, &Option<Type>)| {
            self.assign(x, target, &context).map(|x| target.unwrap_or(x.ty))
        };
        Ok(operands.into_iter().zip(targets).map(pair).collect())
    }

    /// The values that the only expression on the right-hand side gives.
    fn spread_value(&mut self, x: Operand<'a>, targets: &[Option<Type>], allow_comma_ok: bool) -> Option<Operands<'a>> {
        if let Kind::Tuple(members @ [_, ..]) = x.ty.kind() {
            return Some(members.iter().map(|&ty| Operand::value(x.expr, ty)).collect());
        }
        let x = self.single_value(x, targets.first().copied().flatten())?;
        if !(allow_comma_ok
            && targets.len() == 2
            && (x.mode == Mode::MapIndex || matches!(x.special, Special::CommaOk)))
        {
            return Some(smallvec![x]);
        }
        let mut expr = x.expr;
        self.info().set_mode(expr.id, Mode::CommaOk);
        while let ExprKind::Paren(inner) = &expr.kind {
            expr = inner;
            self.info().set_mode(expr.id, Mode::CommaOk);
        }
        let ok = Operand::value(x.expr, Type::untyped_bool());
        Some(smallvec![x, ok])
    }

    pub fn assignment(&mut self, targets: &'a [Expr], values: &'a [Expr]) {
        let types: Targets = targets.iter().map(|target| self.assignment_target(target)).collect();

        let assigned = self.initial_values(&types, values);
        // A variable whose assignment is wrong is not reported as unused as well.
        for (target, _) in targets.iter().zip(assigned).filter(|(_, ty)| ty.is_none()) {
            self.peek(target);
        }
    }

    /// The type of the left-hand side of an assignment: none for `_`, and the invalid type after an error.
    pub fn assignment_target(&mut self, target: &'a Expr) -> Option<Type> {
        let name = target.unparen().as_name();
        if name.is_some_and(|name| name == "_") {
            return None;
        }
        // To assign to a variable is not to use it.
        let was_used = name.and_then(|name| self.scopes.find(name)).map(|binding| binding.used);
        let x = self.value(target);
        if let Some((binding, was_used)) = name.and_then(|name| self.scopes.find(name)).zip(was_used) {
            binding.used = was_used;
        }
        Some(x.and_then(|x| self.require_assignable(&x)).unwrap_or_else(Type::invalid))
    }

    pub fn require_assignable(&mut self, x: &Operand<'a>) -> Option<Type> {
        let expr = x.expr;
        match &expr.kind {
            _ if matches!(x.mode, Mode::Variable | Mode::MapIndex) => Some(x.ty),
            ExprKind::Selector { base, .. } if self.info().mode(base.id) == Mode::MapIndex => {
                self.fail(expr.start, format!("cannot assign to struct field {expr} in map"))
            }
            _ => self
                .fail(expr.start, format!("cannot assign to {expr} (neither addressable nor a map index expression)")),
        }
    }

    /// `:=`, whose operator is at `pos`.
    pub fn short_declaration(&mut self, pos: Pos, targets: &'a [Expr], values: &'a [Expr]) {
        let mut types = Targets::new();
        let mut new_names = SmallVec::<[_; 4]>::new();
        let mut is_well_formed = true;
        for (index, target) in targets.iter().enumerate() {
            let problem = match target.as_ident() {
                Some(ident) if ident.is_blank() => None,
                Some(ident) if targets[..index].iter().any(|other| other.as_name() == Some(ident.name)) => {
                    Some(format!("{target} repeated on left side of :="))
                }
                Some(ident) => match self.scopes.find_in_block(ident.name).map(|binding| binding.meaning) {
                    Some(Meaning::Local(_)) => {
                        types.push(self.assignment_target(target));
                        continue;
                    }
                    Some(_) => Some(format!("cannot assign to {target}")),
                    None => {
                        new_names.push((index, ident));
                        None
                    }
                },
                None => {
                    self.discard(target);
                    Some(format!("non-name {target} on left side of :="))
                }
            };
            types.push(problem.is_some().then(Type::invalid));
            if let Some(problem) = problem {
                self.error(target.start, problem);
                is_well_formed = false;
            }
        }
        let types = self.initial_values(&types, values);
        if new_names.is_empty() && is_well_formed {
            self.error(pos, "no new variables on left side of :=");
        }
        for (index, ident) in new_names {
            self.declare_local(ident, types[index]);
        }
    }

    pub fn return_statement(&mut self, pos: Pos, values: &'a [Expr]) {
        let function = self.function.as_ref().expect("statements are in functions");
        let results = function.results;
        if values.is_empty() && function.named_results.len() == results.len() {
            for (ident, local) in function.named_results.clone() {
                let inner = self.scopes.find(ident.name).filter(|binding| binding.meaning != Meaning::Local(local));
                if let Some(inner) = inner.map(|binding| binding.pos) {
                    let (name, inner) = (ident.name, self.position(inner));
                    self.error(
                        pos,
                        format!(
                            "result parameter {name} not in scope at return\n\t{inner}: inner declaration of {name}"
                        ),
                    );
                }
            }
            return;
        }
        let targets: Targets = results.iter().copied().map(Some).collect();
        let Err(found) = self.pair_values(&targets, values, "return statement", false) else { return };
        let (problem, pos) = match found.get(results.len()) {
            Some(extra) => ("too many", extra.start()),
            None => ("not enough", found.last().map_or(pos, Operand::start)),
        };
        let have = self.summarize(found.iter().map(|x| x.ty)).join(", ");
        let want = self.summarize(results.iter().copied()).join(", ");
        self.error(pos, format!("{problem} return values\n\thave ({have})\n\twant ({want})"));
    }
}
