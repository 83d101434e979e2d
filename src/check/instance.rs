//! Instantiation of generic types and functions, and the search for instantiation without end.

use gantry_base::{Diagnostic, Map, Position};
use gantry_contract::Release;
use gantry_syntax::ast::{Expr, ExprKind, Pos};
use gantry_types::{
    Argument, Func, GenericSignature, Inference, Kind, Mode, Object, Substitution, Type, TypeName, infer, satisfies,
    satisfies_strictly,
};

use crate::checker::Checker;
use crate::operand::Operand;
use crate::scope::Meaning;
use gantry_base::graph::components;

/// A generic function or method that still lacks some of its type arguments.
#[derive(Clone)]
pub(crate) struct Generic<'a> {
    func: Func,
    receiver_args: &'static [Type],
    /// That of a method expression has the receiver as its first parameter.
    pub signature: GenericSignature,
    pub explicit: Vec<Type>,
    pub written: &'a [Expr],
}

impl Generic<'_> {
    pub fn new(func: Func, receiver_args: &'static [Type], signature: GenericSignature) -> Self {
        Generic { func, receiver_args, signature, explicit: Vec::new(), written: &[] }
    }

    pub fn as_argument(&self) -> Argument {
        let GenericSignature { type_params, ty } = self.signature;
        Argument::GenericFunc { type_params, explicit: self.explicit.clone(), ty }
    }
}

/// A type parameter of this package that is given an argument with type parameters in it.
#[derive(Clone, Copy)]
pub(crate) struct Instantiation {
    param: Type,
    arg: Type,
    position: Position,
}

impl<'a> Checker<'a> {
    /// The generic type or alias that `expr` names, if it names one.
    pub fn generic_type_name(&mut self, expr: &'a Expr) -> Option<TypeName> {
        match self.peek(expr)? {
            _ if matches!(expr.kind, ExprKind::Paren(_)) => None,
            Meaning::Object(Object::TypeName(name)) if !name.type_params().is_empty() => {
                if let ExprKind::Selector { base, name } = &expr.kind {
                    self.qualified(base, *name);
                }
                Some(name)
            }
            _ => None,
        }
    }

    /// `List[T any]`
    pub fn show_generic(&self, name: TypeName) -> String {
        let params = name.type_params().iter().filter_map(|param| param.as_type_param());
        let params: Vec<_> =
            params.map(|param| format!("{} {}", param.name(), self.show(param.constraint()))).collect();
        let qualifier =
            if name.package() == self.package { String::new() } else { format!("{}.", name.package().name()) };
        format!("{qualifier}{}[{}]", name.name(), params.join(", "))
    }

    pub fn type_instance(&mut self, base: &'a Expr, written: &'a [Expr]) -> Option<Type> {
        self.require_version(base.start, 18, "type instantiation");
        let Some(name) = self.generic_type_name(base) else {
            let ty = self.type_expr(base);
            written.iter().for_each(|arg| self.discard(arg));
            (ty != Type::invalid()).then_some(())?;
            let args: Vec<_> = written.iter().map(Expr::to_string).collect();
            let message =
                format!("invalid operation: {base}[{}] ({} is not a generic type)", args.join(", "), self.show(ty));
            return self.fail(base.start, message);
        };
        self.mention_type(name)?;
        let args = self.type_arguments(written)?;
        let (have, want) = (args.len(), name.type_params().len());
        if have != want {
            let problem = if have < want { "not enough" } else { "too many" };
            let message = format!("{problem} type arguments for type {}: have {have}, want {want}", name.name());
            return self.fail(base.start, message);
        }
        let ty = name.instantiate(&args);
        if self.active.last() == Some(&Object::TypeName(name)) {
            let position = self.position(base.start);
            self.containment.self_instances.entry(name).or_insert(position);
        }
        self.verify_arguments(name.type_params(), args, 0, written, base.start);
        Some(ty)
    }

    fn type_arguments(&mut self, written: &'a [Expr]) -> Option<Vec<Type>> {
        let args: Vec<_> = written.iter().map(|arg| self.value_type(arg)).collect();
        (!args.contains(&Type::invalid())).then_some(args)
    }

    /// Checks type arguments against their constraints, apart from the first `known`, which a receiver has brought.
    /// An error in one that is not `written` is reported at `pos`.
    fn verify_arguments(
        &mut self,
        params: &'static [Type],
        args: Vec<Type>,
        known: usize,
        written: &'a [Expr],
        pos: Pos,
    ) {
        self.once_settled(move |checker| {
            let substitution = Substitution::new(params, &args);
            let check = if checker.language() >= 20 { satisfies } else { satisfies_strictly };
            for (index, (&param, &arg)) in params.iter().zip(&args).skip(known).enumerate() {
                let declared = param.as_type_param().expect("it is a type parameter");
                let pos = written.get(index).map_or(pos, |arg| arg.start);
                let constraint = substitution.apply(declared.constraint());
                if !arg.is_invalid()
                    && !constraint.is_invalid()
                    && let Err(message) = check(arg, constraint, checker.package)
                {
                    checker.concerns(constraint);
                    return checker.error(pos, message);
                }
                if arg.has_params() && declared.owner().package() == Some(checker.package) {
                    checker.findings.instantiations.push(Instantiation { param, arg, position: checker.position(pos) });
                }
                let shown = arg.display(checker.package);
                let message = format_args!("cannot use incomplete (or unallocatable) type as a type argument: {shown}");
                checker.require_allocatable(pos, arg, message);
            }
        });
    }

    /// `f[A, B]`, which may leave further arguments to inference.
    pub fn function_instance(
        &mut self,
        expr: &'a Expr,
        generic: Generic<'a>,
        written: &'a [Expr],
    ) -> Option<Operand<'a>> {
        self.require_version(expr.pos, 18, "function instantiation");
        let explicit = self.type_arguments(written)?;
        let (have, want) = (explicit.len(), generic.signature.type_params.len());
        if have > want {
            return self.fail(written[want].start, format!("got {have} type arguments but want {want}"));
        }
        let generic = Generic { explicit, written, ..generic };
        if have < want {
            return Some(Operand::generic(expr, generic));
        }
        Some(Operand::value(expr, self.instantiate(expr, &generic, generic.explicit.clone(), expr.start)))
    }

    /// Gives the generic function that `expr` denotes all its type arguments, and returns its type.
    pub fn instantiate(&mut self, mut expr: &'a Expr, generic: &Generic<'a>, mut args: Vec<Type>, pos: Pos) -> Type {
        let ty = Substitution::new(generic.signature.type_params, &args).apply(generic.signature.ty);
        loop {
            self.info().set_expr(expr.id, Mode::Value, ty);
            match &expr.kind {
                ExprKind::Paren(base) | ExprKind::Index { base, .. } => expr = base,
                _ => break,
            }
        }
        self.info().set_type_args(expr.id, &args);
        args.splice(..0, generic.receiver_args.iter().copied());
        self.verify_arguments(generic.func.type_params(), args, generic.receiver_args.len(), generic.written, pos);
        ty
    }

    /// Whether `x` is a generic function that is inferred as an element or a key of a literal, the index of a map or
    /// the value of a send. gc does not do that for one that has some of its type arguments.
    pub fn is_inferred_as_element(&self, x: &Operand) -> bool {
        x.as_generic().is_some_and(|generic| generic.explicit.is_empty() && self.is_since(Release::Go127))
    }

    /// Like [`Checker::value_for`], in one of those places.
    pub fn element_value(&mut self, expr: &'a Expr, ty: Type) -> Option<Operand<'a>> {
        let x = self.operand(expr)?;
        let target = self.is_inferred_as_element(&x).then_some(ty);
        self.single_value(x, target)
    }

    /// Instantiates a generic function that is used as a value, from the type that it is assigned to if there is one.
    pub fn infer_function_value(
        &mut self,
        expr: &'a Expr,
        generic: &Generic<'a>,
        target: Option<Type>,
    ) -> Option<Operand<'a>> {
        if target.is_some_and(Type::is_invalid) {
            return None;
        }
        let structure = |ty: Type| if self.is_since(Release::Go127) { ty.core() } else { Some(ty.underlying()) };
        let target = target.and_then(structure).filter(|ty| matches!(ty.kind(), Kind::Func(_)));
        let (language, from) = (self.language(), self.package);
        let inferred = if let Some(target) = target {
            let how = if generic.explicit.is_empty() { "implicitly" } else { "partially" };
            self.require_version(expr.start, 21, format_args!("{how} instantiated function in assignment"));
            let args = &[generic.as_argument()];
            infer(&Inference { type_params: &[], explicit: &[], params: &[target], args, language, from })
                .map(|mut inferred| inferred.func_args.remove(0))
        } else if generic.explicit.is_empty() {
            return self.fail(expr.start, format!("cannot use generic function {expr} without instantiation"));
        } else {
            let (type_params, explicit) = (generic.signature.type_params, &generic.explicit);
            infer(&Inference { type_params, explicit, params: &[], args: &[], language, from })
                .map(|inferred| inferred.type_args)
        };
        match inferred {
            Ok(args) => Some(Operand::value(expr, self.instantiate(expr, generic, args, expr.start))),
            Err(error) => {
                error.constraint.into_iter().for_each(|constraint| self.concerns(constraint));
                self.fail(expr.start, error.message_with(&expr.to_string()))
            }
        }
    }
}

/// Finds a type parameter that is, through any number of instantiations, given a type that strictly contains it.
pub(crate) fn instantiation_cycle(instantiations: &[Instantiation]) -> Option<Diagnostic> {
    let mut nodes: Map<Type, usize> = Map::default();
    let mut node = |param| {
        let next = nodes.len();
        *nodes.entry(param).or_insert(next)
    };
    let mut edges = Vec::new();
    for instantiation in instantiations {
        let mut pending = vec![instantiation.arg];
        while let Some(part) = pending.pop() {
            if part.is_type_param() {
                edges.push((node(part), node(instantiation.param), instantiation));
            } else if part.has_params() {
                part.kind().for_each_part(|part| pending.push(part));
            }
        }
    }
    let mut successors = vec![Vec::new(); nodes.len()];
    edges.iter().for_each(|&(from, to, _)| successors[from].push(to));
    let component = components(&successors);
    let grows = |&&(from, to, step): &&(usize, usize, &Instantiation)| {
        component[from] == component[to] && !step.arg.is_type_param()
    };
    let Instantiation { param, arg, position } = *edges.iter().find(grows)?.2;
    let owner = param.as_type_param()?.owner();
    let arg = arg.display(owner.package()?);
    Some(Diagnostic::new(owner.position(), format!("instantiation cycle\n\t{position}: {param} instantiated as {arg}")))
}
