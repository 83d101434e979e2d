//! Calls of functions, with the inference of type arguments.

use gantry_syntax::ast::{Expr, ExprKind};
use gantry_types::{Argument, Const, Inference, Kind, Mode, NamesOf, Signature, Type, infer};
use smallvec::SmallVec;

use crate::checker::Checker;
use crate::instance::Generic;
use crate::operand::{Operand, Special};

pub(crate) type Operands<'a> = SmallVec<[Operand<'a>; 4]>;

/// The syntax of a call.
#[derive(Clone, Copy)]
pub(crate) struct Call<'a> {
    pub expr: &'a Expr,
    pub func: &'a Expr,
    pub args: &'a [Expr],
    pub spread: bool,
}

impl<'a> Checker<'a> {
    pub fn call(&mut self, expr: &'a Expr, func: &'a Expr, args: &'a [Expr], spread: bool) -> Option<Operand<'a>> {
        let call = Call { expr, func, args, spread };
        if self.is_assertion(func) {
            return self.assertion(call);
        }
        let Some(callee) = self.operand(func) else { return self.discard_all(args) };
        let callee = match callee.special {
            Special::Builtin(builtin) => return self.builtin(builtin, call),
            Special::Generic(_) => callee,
            _ if callee.mode == Mode::Type => return self.conversion(expr, callee.ty, args, spread),
            _ => self.single_value(callee, None).or_else(|| self.discard_all(args))?,
        };
        let Some(mut signature) = callee.ty.core().and_then(Type::as_signature) else {
            let cause = match callee.ty.core() {
                Some(_) => format!("{} is not a function", self.show(callee.ty)),
                None => self.why_no_core(callee.ty),
            };
            self.error(func.start, format!("invalid operation: cannot call {}: {cause}", self.describe(&callee)));
            return self.discard_all(args);
        };
        self.effects += 1;
        let generic = callee.as_generic();
        // A function that is not generic has its results even if the arguments are wrong.
        match self.pass_arguments(call, signature, generic) {
            Some(instance) => signature = instance,
            None if generic.is_some() && signature.result().has_params() => return None,
            None => {}
        }
        Some(match signature.results {
            [] => Operand::void(expr),
            &[only] => Operand::value(expr, only),
            _ => {
                let names = NamesOf { results: callee.ty.names().results, ..NamesOf::default() };
                Operand::value(expr, signature.result().with_names(names))
            }
        })
    }

    /// The values of a list of arguments, or of its only member. Generic functions are left as they are.
    pub fn arguments(&mut self, args: &'a [Expr]) -> Option<Operands<'a>> {
        let mut operands = Operands::new();
        let mut is_valid = true;
        for arg in args {
            let x = match self.operand(arg) {
                Some(x) if x.as_generic().is_some() => Some(x),
                Some(x) if let (Kind::Tuple(members @ [_, ..]), 1) = (x.ty.kind(), args.len()) => {
                    return Some(members.iter().map(|&ty| Operand::value(arg, ty)).collect());
                }
                x => x.and_then(|x| self.single_value(x, None)),
            };
            is_valid &= x.is_some();
            operands.extend(x);
        }
        is_valid.then_some(operands)
    }

    /// Returns the signature after instantiation.
    fn pass_arguments(
        &mut self,
        call: Call<'a>,
        mut signature: Signature,
        generic: Option<&Generic<'a>>,
    ) -> Option<Signature> {
        let mut args = self.arguments(call.args)?;
        self.check_argument_count(call, signature, &args)?;
        if generic.is_some() || args.iter().any(|arg| arg.as_generic().is_some()) {
            signature = self.infer_call(call, signature, generic, &mut args)?;
        }
        for (index, arg) in args.into_iter().enumerate() {
            self.assign(arg, Some(param_type(call, signature, index)), &format_args!("argument to {}", call.func));
        }
        Some(signature)
    }

    pub fn check_argument_count(&mut self, call: Call<'a>, signature: Signature, args: &[Operand]) -> Option<()> {
        let Call { expr, func, spread, .. } = call;
        if spread && !signature.variadic {
            return self.fail(expr.start, format!("cannot use ... in call to non-variadic {func}"));
        }
        if spread && args.len() > call.args.len() {
            return self.fail(expr.start, format!("cannot use ... with {}-valued {}", args.len(), call.args[0]));
        }
        let wanted = signature.params.len();
        if args.len() == wanted || signature.variadic && !spread && args.len() + 1 >= wanted {
            return Some(());
        }
        let (problem, pos) = match args.get(wanted) {
            Some(extra) => ("too many", extra.start()),
            None => ("not enough", args.last().map_or(expr.start, Operand::start)),
        };
        let have = self.summarize(args.iter().map(|arg| arg.ty)).join(", ") + if spread { "..." } else { "" };
        let mut want = self.summarize(signature.params.iter().copied());
        if signature.variadic
            && let Some(last) = want.last_mut()
        {
            *last = last.replacen("[]", "...", 1);
        }
        self.fail(pos, format!("{problem} arguments in call to {func}\n\thave ({have})\n\twant ({})", want.join(", ")))
    }

    /// Instantiates the callee if it is generic, and the generic functions among the arguments.
    fn infer_call(
        &mut self,
        call: Call<'a>,
        signature: Signature,
        generic: Option<&Generic<'a>>,
        args: &mut [Operand<'a>],
    ) -> Option<Signature> {
        let language = self.language();
        if generic.is_some_and(|generic| generic.written.is_empty()) {
            self.require_version(call.expr.pos, 18, "implicit function instantiation");
        }
        for arg in args.iter_mut() {
            match arg.as_generic() {
                _ if language >= 21 => {}
                Some(generic) if !generic.explicit.is_empty() => {
                    *arg = self.infer_function_value(arg.expr, generic, None)?
                }
                Some(_) => _ = self.require_version(arg.start(), 21, "implicitly instantiated function as argument"),
                None => {}
            }
        }
        let params: Vec<_> = (0..args.len()).map(|index| param_type(call, signature, index)).collect();
        let described = args.iter().map(|arg| match (arg.as_generic(), arg.ty.kind()) {
            (Some(generic), _) => generic.as_argument(),
            (None, Kind::Basic(basic)) if basic.is_untyped() => Argument::Untyped(basic),
            (None, _) => Argument::Typed(arg.ty),
        });
        let described: Vec<_> = described.collect();
        args.iter().for_each(|arg| self.prepare_members(arg.ty, true));
        let inferred = infer(&Inference {
            type_params: generic.map_or(&[], |generic| generic.signature.type_params),
            explicit: generic.map_or(&[], |generic| &generic.explicit),
            params: &params,
            args: &described,
            language,
            from: self.package,
        });
        let inferred = match inferred {
            Ok(inferred) => inferred,
            Err(error) => {
                error.constraint.into_iter().for_each(|constraint| self.concerns(constraint));
                let (pos, message) = match error.argument.map(|index| args[index].expr) {
                    Some(arg) => (arg.start, error.message_with(&arg.to_string())),
                    None => (call.expr.pos, error.message),
                };
                let name = if let ExprKind::Index { base, .. } = &call.func.kind { base } else { call.func };
                return self.fail(pos, format!("in call to {name}, {message}"));
            }
        };
        for (arg, type_args) in args.iter_mut().zip(inferred.func_args) {
            if let Some(generic) = arg.as_generic() {
                *arg = Operand::value(arg.expr, self.instantiate(arg.expr, generic, type_args, arg.start()));
            }
        }
        match generic {
            Some(generic) => self.instantiate(call.func, generic, inferred.type_args, call.expr.pos).as_signature(),
            None => Some(signature),
        }
    }

    pub fn is_assertion(&mut self, func: &Expr) -> bool {
        self.config.predeclare_assert
            && func.as_name().is_some_and(|name| name == "assert" && self.lookup(name).is_none())
    }

    /// See [`crate::Config::predeclare_assert`].
    fn assertion(&mut self, call: Call<'a>) -> Option<Operand<'a>> {
        self.require_argument_count(call, call.args.len(), 1..=1)?;
        let x = self.value(&call.args[0])?;
        match x.value {
            Const::Bool(true) => Some(Operand { expr: call.expr, ..x }),
            Const::Bool(false) => self.fail(call.expr.start, format!("{} failed", call.expr)),
            _ => self.fail(x.start(), format!("invalid argument: {} is not a boolean constant", self.describe(&x))),
        }
    }
}

/// The type that the argument with this index is assigned to.
fn param_type(call: Call, signature: Signature, index: usize) -> Type {
    match signature.params.split_last() {
        Some((last, fixed)) if signature.variadic && !call.spread && index >= fixed.len() => {
            last.elem().unwrap_or_else(Type::invalid)
        }
        _ => signature.params[index],
    }
}
