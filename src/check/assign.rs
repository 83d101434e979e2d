//! Assignability, and the statements that assign: `=`, `:=`, `var` and `return`.
//!
//! Each statement works out the types of its targets. [`Checker::distribute`] then does the same for all: it lists the
//! values that the right-hand side supplies, counts them, and assigns each.

use std::fmt::Display;

use gantry_contract::Release;
use gantry_syntax::ast::{Expr, ExprKind, Ident, Pos};
use gantry_types::{Kind, Mode, Type, Unrepresentable, assignable, assignment_cause};
use smallvec::{SmallVec, smallvec};

use crate::checker::{Checker, counted};
use crate::operand::{Operand, Special};
use crate::scope::{Binding, Meaning};
use crate::untyped::implicit_type;

/// For each variable, its type if that is known.
pub(crate) type Targets = SmallVec<[Option<Type>; 4]>;

/// The values of a right-hand side. One with an error is `None`.
type Supply<'a> = SmallVec<[Option<Operand<'a>>; 4]>;

#[derive(Clone, Copy)]
enum Purpose {
    Declaration,
    Assignment,
    /// With the position of the keyword.
    Return(Pos),
}

/// What a target of `:=` is.
#[derive(Clone, Copy, PartialEq)]
enum Declared {
    Blank,
    New,
    /// A variable of the same block.
    Reused,
    NoVariable,
    Repeated,
    NoName,
}

impl<'a> Checker<'a> {
    /// Checks that `x` can be assigned to a `target`. Without one, an untyped operand takes its default type.
    pub fn assign(&mut self, mut x: Operand<'a>, target: Option<Type>, context: &dyn Display) -> Option<Operand<'a>> {
        let target = match target {
            Some(target) => target,
            None if x.is_nil() => return self.fail(x.start(), format!("use of untyped nil in {context}")),
            None => x.ty.default_type(),
        };
        if x.ty == target {
            return Some(x);
        }
        self.prepare_value(target)?;
        let conversion = self.try_convert_untyped(&mut x, target);
        self.prepare_assignment(x.ty, target);
        if conversion.is_ok() && assignable(x.ty, target) {
            return Some(x);
        }
        self.refuse_assignment(&x, target, conversion, context)
    }

    #[cold]
    fn refuse_assignment<T>(
        &mut self,
        x: &Operand,
        target: Type,
        conversion: Result<(), Unrepresentable>,
        context: &dyn Display,
    ) -> Option<T> {
        let note = match conversion {
            Err(Unrepresentable::Mismatch) => String::new(),
            Err(Unrepresentable::Truncated) => " (truncated)".to_string(),
            Err(Unrepresentable::Overflows) => " (overflows)".to_string(),
            Ok(()) => match assignment_cause(x.ty, target, self.package, self.config.release) {
                cause if cause.is_empty() => cause,
                cause => format!(": {cause}"),
            },
        };
        let wanted = self.show(if conversion.is_ok() { target } else { implicit_type(x, target) });
        self.fail(x.start(), format!("cannot use {} as {wanted} value in {context}{note}", self.describe(x)))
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
        self.distribute(targets, values, Purpose::Declaration)
    }

    fn distribute(&mut self, targets: &[Option<Type>], values: &'a [Expr], purpose: Purpose) -> Targets {
        let mut supply = Supply::new();
        self.supply(targets, values, purpose, &mut supply);
        let context = match purpose {
            Purpose::Return(_) => "return statement",
            Purpose::Declaration | Purpose::Assignment => {
                if let ([Some(x)], [_, _]) = (&supply[..], targets) {
                    supply.extend(self.second_value(x).map(Some));
                }
                if targets.len() > 1 && self.is_since(Release::Go127) { "multiple assignment" } else { "assignment" }
            }
        };
        if supply.len() != targets.len() {
            self.report_miscount(targets, values, &supply, purpose);
            return smallvec![None; targets.len()];
        }
        let assign = |(x, &target): (&mut Option<Operand<'a>>, &Option<Type>)| {
            self.assign(x.take()?, target, &context).map(|x| target.unwrap_or(x.ty))
        };
        supply.iter_mut().zip(targets).map(assign).collect()
    }

    fn supply(&mut self, targets: &[Option<Type>], values: &'a [Expr], purpose: Purpose, supply: &mut Supply<'a>) {
        let is_alone = values.len() == 1;
        // In a list of the wrong length, only that is reported.
        let must_be_values = is_alone || values.len() == targets.len();
        for (index, value) in values.iter().enumerate() {
            match self.operand(value) {
                Some(x) if is_alone && let Kind::Tuple(members @ [_, ..]) = x.ty.kind() => {
                    let result = |(index, &ty)| Some(self.one_of_several(value, ty, Special::Result(index)));
                    supply.extend(members.iter().enumerate().map(result));
                }
                Some(x) if must_be_values => {
                    let mut target = targets.get(index).copied().flatten();
                    // For `=` alone, gc does not infer a generic function from the core of a type parameter.
                    if matches!(purpose, Purpose::Assignment) && target.is_some_and(Type::is_type_param) {
                        target = None;
                    }
                    supply.push(self.single_value(x, target));
                }
                x => supply.push(x),
            }
        }
    }

    /// Since Go 1.27, messages name such a value by its role.
    fn one_of_several(&self, expr: &'a Expr, ty: Type, role: Special<'a>) -> Operand<'a> {
        let special = if self.is_since(Release::Go127) { role } else { Special::None };
        Operand { special, ..Operand::value(expr, ty) }
    }

    /// The `ok` of a map index, a receive or a type assertion.
    fn second_value(&mut self, x: &Operand<'a>) -> Option<Operand<'a>> {
        if x.mode != Mode::MapIndex && !matches!(x.special, Special::CommaOk) {
            return None;
        }
        x.expr.paren_layers().for_each(|layer| self.info().set_mode(layer.id, Mode::CommaOk));
        Some(self.one_of_several(x.expr, Type::untyped_bool(), Special::Ok))
    }

    #[cold]
    fn report_miscount(&mut self, targets: &[Option<Type>], values: &[Expr], supply: &Supply, purpose: Purpose) {
        // An expression with an error might have had any number of values.
        let Some(found) = supply.iter().map(Option::as_ref).collect::<Option<Vec<_>>>() else { return };
        match purpose {
            Purpose::Declaration | Purpose::Assignment => {
                let variables = counted(targets.len(), "variable");
                let source = match values {
                    [only] if let ExprKind::Call { func, .. } = &only.unparen().kind => format!("{func} returns "),
                    _ => String::new(),
                };
                let count = counted(found.len(), "value");
                self.error(values[0].start, format!("assignment mismatch: {variables} but {source}{count}"));
            }
            Purpose::Return(keyword) => {
                let problem = if found.len() > targets.len() { "too many" } else { "not enough" };
                let pos = found.get(targets.len()).or(found.last()).map_or(keyword, |x| x.start());
                let have = self.summarize(found.iter().map(|x| x.ty)).join(", ");
                let want = self.summarize(targets.iter().copied().flatten()).join(", ");
                self.error(pos, format!("{problem} return values\n\thave ({have})\n\twant ({want})"));
            }
        }
    }

    pub fn assignment(&mut self, targets: &'a [Expr], values: &'a [Expr]) {
        let types: Targets = targets.iter().map(|target| self.assignment_target(target)).collect();
        let assigned = self.distribute(&types, values, Purpose::Assignment);
        // A variable whose assignment is wrong is not reported as unused as well.
        for (target, _) in targets.iter().zip(assigned).filter(|(_, ty)| ty.is_none()) {
            self.peek(target);
        }
    }

    /// The type of the left-hand side of an assignment: none for `_`, and the invalid type after an error.
    pub fn assignment_target(&mut self, target: &'a Expr) -> Option<Type> {
        let inner = target.unparen();
        let x = match inner.as_name() {
            Some(name) if name == "_" => return None,
            // To assign to a variable is not to use it, so its name bypasses `lookup`.
            Some(name)
                if let Some(&mut Binding { meaning: local @ Meaning::Local(_), .. }) = self.scopes.find(name) =>
            {
                let variable = self.name_operand(inner, local);
                variable.and_then(|x| target.paren_layers().try_fold(x, |x, expr| self.record(Operand { expr, ..x })))
            }
            _ => self.value(target),
        };
        Some(x.and_then(|x| self.require_assignable(&x)).unwrap_or_else(Type::invalid))
    }

    pub fn require_assignable(&mut self, x: &Operand<'a>) -> Option<Type> {
        let expr = x.expr;
        let what = match &expr.kind {
            _ if matches!(x.mode, Mode::Variable | Mode::MapIndex) => return Some(x.ty),
            ExprKind::Selector { base, .. } if self.info().mode(base.id) == Mode::MapIndex => {
                format!("struct field {expr} in map")
            }
            _ => format!("{expr} (neither addressable nor a map index expression)"),
        };
        self.fail(expr.start, format!("cannot assign to {what}"))
    }

    /// `:=`, whose operator is at `pos`.
    pub fn short_declaration(&mut self, pos: Pos, targets: &'a [Expr], values: &'a [Expr]) {
        let classify = |(index, target): (usize, &Expr)| self.classify_declared(target.as_ident(), &targets[..index]);
        let kinds: SmallVec<[Declared; 4]> = targets.iter().enumerate().map(classify).collect();
        if kinds.iter().all(|kind| matches!(kind, Declared::Blank | Declared::Reused)) {
            self.error(pos, "no new variables on left side of :=");
        }
        let wanted: Targets =
            targets.iter().zip(&kinds).map(|(target, &kind)| self.declared_type(target, kind)).collect();
        let types = self.initial_values(&wanted, values);
        for (index, target) in targets.iter().enumerate() {
            if let (Declared::New, Some(ident)) = (kinds[index], target.as_ident()) {
                self.declare_local(ident, types[index]);
            }
        }
    }

    fn classify_declared(&mut self, target: Option<Ident>, earlier: &[Expr]) -> Declared {
        let Some(ident) = target else { return Declared::NoName };
        match self.scopes.find_in_block(ident.name).map(|binding| binding.meaning) {
            _ if ident.is_blank() => Declared::Blank,
            _ if earlier.iter().any(|other| other.as_name() == Some(ident.name)) => Declared::Repeated,
            None => Declared::New,
            Some(Meaning::Local(_)) => Declared::Reused,
            Some(_) => Declared::NoVariable,
        }
    }

    /// As [`Checker::assignment_target`], for `:=`.
    fn declared_type(&mut self, target: &'a Expr, kind: Declared) -> Option<Type> {
        let message = match kind {
            Declared::Blank | Declared::New => return None,
            Declared::Reused => return self.assignment_target(target),
            Declared::NoVariable => format!("cannot assign to {target}"),
            Declared::Repeated => format!("{target} repeated on left side of :="),
            Declared::NoName => {
                self.discard(target);
                format!("non-name {target} on left side of :=")
            }
        };
        self.error(target.start, message);
        Some(Type::invalid())
    }

    pub fn return_statement(&mut self, pos: Pos, values: &'a [Expr]) {
        let function = self.function.as_ref().expect("statements are in functions");
        if !values.is_empty() || function.named_results.len() != function.results.len() {
            let targets: Targets = function.results.iter().copied().map(Some).collect();
            self.distribute(&targets, values, Purpose::Return(pos));
            return;
        }
        let shadowing = function.named_results.iter().filter_map(|&(Ident { name, .. }, result)| {
            let visible = self.scopes.find(name)?;
            (visible.meaning != Meaning::Local(result)).then_some((name, visible.pos))
        });
        for (name, inner) in shadowing.collect::<Vec<_>>() {
            let note = format!("{}: inner declaration of {name}", self.position(inner));
            self.error(pos, format!("result parameter {name} not in scope at return\n\t{note}"));
        }
    }
}
