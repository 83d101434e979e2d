//! Type inference for a call, or for the assignment of a generic function.
//!
//! It solves for the type parameters of the callee and of all generic function arguments together, from typed
//! arguments, then from constraints, then from untyped constants. It does not verify the constraints.

use std::sync::LazyLock;

use gantry_base::{Map, Position};
use parking_lot::Mutex;

use crate::generic::{as_param, copy_type_params};
use crate::relations::method_cause;
use crate::unify::{Matching, Unifier};
use crate::{Basic, Package, Substitution, Type};

#[derive(Clone, Debug)]
pub enum Argument {
    Typed(Type),
    Untyped(Basic),
    /// A generic function with too few type arguments. `ty` is its signature before any substitution.
    GenericFunc {
        type_params: &'static [Type],
        explicit: Vec<Type>,
        ty: Type,
    },
}

#[derive(Clone, Copy, Debug)]
pub struct Inference<'a> {
    /// Those of the callee. There are none if only arguments are generic.
    pub type_params: &'static [Type],
    /// The leading type arguments, which the program wrote.
    pub explicit: &'a [Type],
    /// The parameter type for each argument.
    pub params: &'a [Type],
    pub args: &'a [Argument],
    /// The minor language version.
    pub language: u32,
    /// The package whose names are unqualified in messages.
    pub from: Package,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Inferred {
    pub type_args: Vec<Type>,
    /// For each argument, its type arguments if it is a generic function.
    pub func_args: Vec<Vec<Type>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct InferError {
    /// The index of the argument at fault.
    pub argument: Option<usize>,
    pub message: String,
    /// Where in the message the text of that argument belongs, if anywhere.
    gap: Option<usize>,
    /// The constraint that is not satisfied, if that is the fault.
    pub constraint: Option<Type>,
}

impl InferError {
    fn new(argument: Option<usize>, message: String) -> InferError {
        InferError { argument, message, gap: None, constraint: None }
    }

    /// The message, with the text of the argument at fault.
    pub fn message_with(&self, argument: &str) -> String {
        let mut message = self.message.clone();
        if let Some(gap) = self.gap {
            message.insert_str(gap, argument);
        }
        message
    }
}

pub fn infer(call: &Inference) -> Result<Inferred, InferError> {
    // Each generic function gets type parameters that nothing else in the call mentions.
    let mut bound: Vec<Type> = Vec::new();
    let mut bind = |declared: &'static [Type], explicit: &[Type], types: &[Type]| {
        let is_shared = declared.first().is_some_and(|first| bound.contains(first)) || is_mentioned(declared, call);
        let own = if is_shared { renamed(declared, bound.len()) } else { declared };
        bound.extend(own);
        let args: Vec<Type> = explicit.iter().chain(own.iter().skip(explicit.len())).copied().collect();
        (own, Substitution::new(declared, &args).apply_all(types))
    };
    let (callee_params, params) = bind(call.type_params, call.explicit, call.params);
    let mut known: Vec<(&Type, &Type)> = callee_params.iter().zip(call.explicit).collect();
    let mut arg_params = vec![&[][..]; call.args.len()];
    let mut args = Vec::with_capacity(call.args.len());
    for (arg, own_params) in call.args.iter().zip(&mut arg_params) {
        args.push(match arg {
            Argument::Typed(ty) => *ty,
            Argument::Untyped(basic) => basic.ty(),
            Argument::GenericFunc { type_params, explicit, ty } => {
                let (own, ty) = bind(type_params, explicit, &[*ty]);
                known.extend(own.iter().zip(explicit));
                *own_params = own;
                ty[0]
            }
        });
    }

    let mut solver = Solver { unifier: Unifier::new(bound, call.language >= 21), from: call.from };
    known.into_iter().for_each(|(&param, &arg)| solver.unifier.solve(param, arg));
    let is_wrong = params.iter().chain(&args).chain(call.explicit).any(|ty| ty.has_invalid());
    if !is_wrong {
        solver.use_typed_arguments(&params, &args)?;
        solver.use_constraints()?;
        solver.use_untyped_arguments(&params, &args)?;
    }
    let resolve_all = |params: &[Type]| -> Result<Vec<Type>, InferError> {
        params.iter().map(|&param| if is_wrong { Ok(Type::invalid()) } else { solver.result(param) }).collect()
    };
    let type_args = resolve_all(callee_params)?;
    Ok(Inferred { type_args, func_args: arg_params.into_iter().map(resolve_all).collect::<Result<_, _>>()? })
}

/// Whether the call is inside the function that declares `params`, and passes them on.
fn is_mentioned(params: &[Type], call: &Inference) -> bool {
    let any_mentions = |types: &[Type]| types.iter().any(|ty| ty.mentions(params));
    any_mentions(call.explicit)
        || params != call.type_params && any_mentions(call.params)
        || call.args.iter().any(|arg| match arg {
            Argument::Typed(ty) => ty.mentions(params),
            Argument::Untyped(_) => false,
            Argument::GenericFunc { explicit, .. } => any_mentions(explicit),
        })
}

/// A copy of `params` for each `position` in a call. No copy outlives an inference, so all calls can share them.
fn renamed(params: &'static [Type], position: usize) -> &'static [Type] {
    type Copies = Map<(&'static [Type], usize), &'static [Type]>;
    static COPIES: LazyLock<Mutex<Copies>> = LazyLock::new(Mutex::default);
    let copy = || copy_type_params(params, Substitution::default(), Position::default());
    COPIES.lock().entry((params, position)).or_insert_with(copy)
}

struct Solver {
    unifier: Unifier,
    from: Package,
}

impl Solver {
    fn use_typed_arguments(&mut self, params: &[Type], args: &[Type]) -> Result<(), InferError> {
        for (index, (&param, &arg)) in params.iter().zip(args).enumerate() {
            let is_equation = param.mentions(&self.unifier.params) || arg.mentions(&self.unifier.params);
            if is_equation && !arg.is_untyped() && !self.unifier.unify(param, arg, Matching::Assign) {
                let before = format!("type {} of ", arg.display(self.from));
                let message = format!("{before} does not match {}", self.describe_parameter(param));
                return Err(InferError { gap: Some(before.len()), ..InferError::new(Some(index), message) });
            }
        }
        Ok(())
    }

    /// Replaces the type parameters that are solved so far.
    fn partly_solved(&self, ty: Type) -> Type {
        let params = &self.unifier.params;
        let solutions: Vec<Type> = params.iter().map(|&param| self.unifier.solution(param).unwrap_or(param)).collect();
        Substitution::new(params, &solutions).apply(ty)
    }

    fn describe_parameter(&self, param: Type) -> String {
        let shown = param.display(self.from);
        let inferred = self.partly_solved(param);
        if self.unifier.unsolved_count() == self.unifier.params.len() {
            let names: Vec<&str> = self.unifier.params.iter().map(|&param| as_param(param).name().as_str()).collect();
            let names = match names.as_slice() {
                [first, second] => format!("{first} and {second}"),
                [most @ .., last] if !most.is_empty() => format!("{}, and {last}", most.join(", ")),
                _ => names.concat(),
            };
            format!("{shown} (cannot infer {names})")
        } else if inferred != param {
            format!("inferred type {} for {shown}", inferred.display(self.from))
        } else {
            shown.to_string()
        }
    }

    fn use_constraints(&mut self) -> Result<(), InferError> {
        loop {
            let unsolved = self.unifier.unsolved_count();
            for index in 0..self.unifier.params.len() {
                self.use_constraint(self.unifier.params[index])?;
            }
            if self.unifier.unsolved_count() == unsolved {
                return Ok(());
            }
        }
    }

    fn use_constraint(&mut self, param: Type) -> Result<(), InferError> {
        let set = as_param(param).type_set();
        let Some(solution) = self.unifier.solution(param) else {
            if let Some([only]) = set.terms
                && !only.tilde
            {
                self.unifier.solve(param, only.ty);
            }
            return Ok(());
        };
        let core = if let Some([only]) = set.terms { Some(only.ty) } else { param.core() };
        let cause = if core.is_some_and(|core| !self.unifier.unify(solution, core, Matching::Loose)) {
            String::new()
        } else if solution.mentions(&self.unifier.params) {
            // The methods of such a type, say `*T`, are not known until it is substituted.
            return Ok(());
        } else if let Some(method) = self.unifier.first_unmatched_method(set, solution) {
            format!(" {}", method_cause(solution, method, self.from))
        } else {
            return Ok(());
        };
        let constraint = as_param(param).constraint();
        let [param, solution, wanted] = [param, solution, constraint].map(|ty| ty.display(self.from));
        let message = format!("{param} (type {solution}) does not satisfy {wanted}{cause}");
        Err(InferError { constraint: Some(constraint), ..InferError::new(None, message) })
    }

    fn use_untyped_arguments(&mut self, params: &[Type], args: &[Type]) -> Result<(), InferError> {
        let mut widest: Vec<(Type, Basic)> = Vec::new();
        for (index, (&param, arg)) in params.iter().zip(args).enumerate() {
            let Some(kind) = arg.as_basic().filter(|&kind| kind.is_untyped() && kind != Basic::UntypedNil) else {
                continue;
            };
            if !self.unifier.params.contains(&param) || self.unifier.solution(param).is_some() {
                continue;
            }
            match widest.iter_mut().find(|(other, _)| *other == param) {
                None => widest.push((param, kind)),
                Some((_, known)) => {
                    *known = known.wider_untyped(kind).ok_or_else(|| {
                        let message = format!("mismatched types {} and {arg} (cannot infer {param})", known.name());
                        InferError::new(Some(index), message)
                    })?;
                }
            }
        }
        widest.into_iter().for_each(|(param, kind)| self.unifier.solve(param, kind.ty().default_type()));
        Ok(())
    }

    fn result(&self, param: Type) -> Result<Type, InferError> {
        let error = || InferError::new(None, format!("cannot infer {param}"));
        self.expand(param, &mut Vec::new()).ok_or_else(error)
    }

    /// The solution of `param`, free of bound type parameters. There is none if it depends on itself.
    fn expand(&self, param: Type, in_progress: &mut Vec<Type>) -> Option<Type> {
        if in_progress.contains(&param) {
            return None;
        }
        let solution = self.unifier.solution(param)?;
        let needed: Vec<Type> =
            self.unifier.params.iter().copied().filter(|&other| solution.mentions(&[other])).collect();
        in_progress.push(param);
        let args: Vec<Type> = needed.iter().map(|&other| self.expand(other, in_progress)).collect::<Option<_>>()?;
        in_progress.pop();
        Some(Substitution::new(&needed, &args).apply(solution))
    }
}
