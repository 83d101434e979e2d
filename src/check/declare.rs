//! Declarations of constants, variables, types and functions, at package level and in blocks.

use gantry_base::{Diagnostic, Set};
use gantry_contract::Release;
use gantry_syntax::ast::{Expr, ExprKind, FuncDecl, Group, Ident, Param, TypeSpec, ValueSpec};
use gantry_types::{Const, Func, Kind, LocalScope, NamedConst, Object, Referent, Type, TypeName};

use smallvec::smallvec;

use crate::assign::Targets;
use crate::checker::{Checker, counted};
use crate::collect::{param_names, prepare_type_name};
use crate::scope::Meaning;

/// A constant spec, with the type and values that it may repeat from an earlier one.
#[derive(Clone, Copy)]
pub(crate) struct ConstSpec<'a> {
    pub names: &'a [Ident],
    ty: Option<&'a Expr>,
    values: &'a [Expr],
    repeats: bool,
    iota: i64,
}

pub(crate) fn const_specs(specs: &[ValueSpec]) -> impl Iterator<Item = ConstSpec<'_>> {
    let mut written: (Option<&Expr>, &[Expr]) = (None, &[]);
    specs.iter().zip(0..).map(move |(spec, iota)| {
        let repeats = spec.ty.is_none() && spec.values.is_empty();
        if !repeats {
            written = (spec.ty.as_ref(), &spec.values);
        }
        ConstSpec { names: &spec.names, ty: written.0, values: written.1, repeats, iota }
    })
}

/// Takes `*T[A, B]` apart into `T` and its type parameters.
pub(crate) fn split_receiver(ty: &Expr) -> (&Expr, &[Expr]) {
    let base = match &ty.unparen().kind {
        ExprKind::Star(base) => base.unparen(),
        _ => ty.unparen(),
    };
    match &base.kind {
        ExprKind::Index { base, indices } => (base, indices),
        _ => (base, &[]),
    }
}

/// The type parameters of a method's receiver, under the names that the method gives them.
pub(crate) fn receiver_params(method: Func, receiver: &Param) -> Vec<Type> {
    let names = split_receiver(&receiver.ty).1;
    let rename = |(index, &param): (usize, &Type)| match names.get(index).and_then(Expr::as_name) {
        Some(name) if param.as_type_param().is_some_and(|param| param.name() != name) => param.with_synonym(name),
        _ => param,
    };
    method.receiver_type_params().iter().enumerate().map(rename).collect()
}

impl<'a> Checker<'a> {
    pub fn local_declaration(&mut self, group: &'a Group) {
        self.check_value_counts(group, false);
        match group {
            Group::Const(specs) => const_specs(specs).for_each(|spec| self.local_constants(spec)),
            Group::Var(specs) => specs.iter().for_each(|spec| self.local_variables(spec)),
            Group::Type(specs) => specs.iter().for_each(|spec| self.local_type(spec)),
        }
    }

    /// Reports names without a value and values without a name.
    pub fn check_value_counts(&mut self, group: &'a Group, at_package_level: bool) {
        match group {
            Group::Const(specs) => {
                for ConstSpec { names, values, repeats, .. } in const_specs(specs) {
                    match (values.get(names.len()), names.get(values.len())) {
                        (Some(extra), _) if repeats => {
                            self.error(names[0].pos, format!("extra init expr at {}", self.position(extra.start)));
                        }
                        (Some(extra), _) => self.error(extra.start, format!("extra init expr {extra}")),
                        (_, Some(name)) => self.error(name.pos, format!("missing init expr for {}", name.name)),
                        (None, None) => {}
                    }
                }
            }
            Group::Var(specs) => {
                for ValueSpec { names, values, .. } in specs.iter().filter(|spec| !spec.values.is_empty()) {
                    match (values.get(names.len()), names.get(values.len())) {
                        (Some(extra), _) => self.error(extra.start, format!("extra init expr {extra}")),
                        (_, Some(name)) if values.len() > 1 && at_package_level => {
                            self.error(name.pos, format!("missing init expr for {}", name.name));
                        }
                        _ => {}
                    }
                }
            }
            Group::Type(_) => {}
        }
    }

    /// The type and value of one name of a spec.
    pub fn constant(&mut self, spec: ConstSpec<'a>, index: usize) -> Option<(Type, Const)> {
        let outer = self.place;
        self.place.iota = Some(spec.iota);
        self.place.blame = spec.repeats.then_some(spec.names[index].pos);
        let constant = self.constant_value(spec.ty, spec.values.get(index));
        self.place = outer;
        constant
    }

    fn constant_value(&mut self, ty: Option<&'a Expr>, value: Option<&'a Expr>) -> Option<(Type, Const)> {
        let mut declared = None;
        if let Some(expr) = ty {
            let ty = self.type_expr(expr);
            self.complete(ty)?;
            if !ty.as_basic().is_some_and(|basic| basic.is_constant()) {
                return self.fail(expr.start, format!("invalid constant type {}", self.show(ty)));
            }
            declared = Some(ty);
        }
        let mut x = self.value(value?)?;
        if !x.is_constant() {
            return self.fail(x.start(), format!("{} is not constant", self.describe(&x)));
        }
        if declared.is_some() {
            x = self.assign(x, declared, &"constant declaration")?;
        }
        Some((x.ty, x.value))
    }

    fn local_constants(&mut self, spec: ConstSpec<'a>) {
        let values: Vec<_> = (0..spec.names.len()).map(|index| self.constant(spec, index)).collect();
        for (&name, value) in spec.names.iter().zip(values) {
            let constant = NamedConst::new(self.package, name.name, self.position(name.pos));
            let (ty, value) = value.unwrap_or((Type::invalid(), Const::Unknown));
            constant.set(ty, value);
            self.bind(name, Meaning::Object(Object::Const(constant)), true);
        }
    }

    fn local_variables(&mut self, spec: &'a ValueSpec) {
        for pragma in spec.pragmas.iter().filter(|pragma| pragma.name == "go:embed") {
            self.late_error(pragma.pos, "go:embed cannot apply to var inside func");
        }
        let declared = spec.ty.as_ref().map(|ty| self.value_type(ty));
        let (names, values) = (&spec.names, &spec.values);
        let types: Targets = match values.len() {
            0 => smallvec![declared; names.len()],
            count if count < names.len() => self.initial_values(&vec![declared; names.len()], values),
            _ => values[..names.len()]
                .iter()
                .map(|value| self.initial_value(value, declared, "variable declaration"))
                .collect(),
        };
        for (&name, ty) in names.iter().zip(types) {
            self.declare_local(name, ty.or(declared));
        }
    }

    fn local_type(&mut self, spec: &'a TypeSpec) {
        let unit = &mut self.units[self.place.unit];
        let scope = LocalScope {
            declaration: unit.name,
            ordinal: unit.next_ordinal,
            number: unit.next_number,
            outer_params: unit.outer_params,
        };
        unit.next_ordinal += 1;
        unit.next_number += u32::from(!spec.is_alias);
        let name = TypeName::local(self.package, spec.name.name, self.position(spec.name.pos), scope);
        prepare_type_name(name, spec);
        self.info().set_definition(spec.name.id, Referent::Object(Object::TypeName(name)));
        self.bind(spec.name, Meaning::Object(Object::TypeName(name)), true);
        if !spec.is_alias {
            self.local_types.push(name);
        }

        let was_unsettled = std::mem::replace(&mut self.unsettled, true);
        self.active.push(Object::TypeName(name));
        self.define_type(name, spec);
        self.active.pop();
        self.require_finite(name.ty());
        self.finish_type(name, spec);
        if !was_unsettled {
            self.settle();
            self.run_postponed_bodies();
        }
    }

    /// Gives a type its underlying type, or an alias its target.
    pub fn define_type(&mut self, name: TypeName, spec: &'a TypeSpec) {
        let mut ty = self.in_block(|checker| {
            checker.bind_type_params(param_names(&spec.type_params), name.type_params());
            checker.type_expr(&spec.ty)
        });
        if spec.is_alias {
            self.require_version(spec.name.pos, 9, "type alias");
            if let Some(first) = param_names(&spec.type_params).next() {
                self.require_version(first.pos, 23, "generic type alias");
            }
            if name.type_params().contains(&ty) {
                self.error(spec.ty.start, "cannot use type parameter declared in alias declaration as RHS");
                ty = Type::invalid();
            }
            return name.set_alias(ty.with_alias(name));
        }
        if ty.is_type_param() {
            self.error(spec.ty.start, "cannot use a type parameter as RHS in type declaration");
            ty = Type::invalid();
        }
        if self.complete(ty).is_some() && ty.as_named().is_some() {
            self.containment.written.insert(name, ty);
        }
        name.set_underlying(ty);
    }

    /// Checks the rest of a type declaration, which may depend on the underlying type.
    pub fn finish_type(&mut self, name: TypeName, spec: &'a TypeSpec) {
        if !spec.type_params.is_empty() {
            self.in_block(|checker| {
                // `define_type` has reported any name that is repeated.
                let mut seen = Set::default();
                let params = param_names(&spec.type_params).zip(name.type_params());
                for (ident, &param) in params.filter(|(ident, _)| seen.insert(ident.name)) {
                    checker.bind(ident, Meaning::TypeParam(param), true);
                }
                checker.constraints(&spec.type_params, name.type_params());
            });
        }
        let ty = name.ty();
        if let Some(Meaning::Object(Object::TypeName(other))) = self.peek(&spec.ty)
            && other.package() != self.package
            && ty.as_interface().is_some_and(|interface| !interface.is_basic())
        {
            self.require_version(spec.ty.start, 18, format_args!("using type constraint {}", spec.ty));
        }
        if spec.is_alias || name.methods().is_empty() {
            return;
        }
        let fields: Set<_> = ty.as_struct().into_iter().flatten().map(|field| field.name).collect();
        for method in name.methods().iter().filter(|method| fields.contains(&method.method_name())) {
            let mut message = format!("field and method with the same name {}", method.name());
            if let ExprKind::StructType(fields) = &spec.ty.kind
                && let Some(field) = fields.iter().flat_map(|field| &field.names).find(|it| it.name == method.name())
            {
                message += &format!("\n\t{}: other declaration of {}", self.position(field.pos), field.name);
            }
            self.errors.push(Diagnostic::new(method.position(), message));
        }
    }

    fn constraints(&mut self, groups: &'a [Param], params: &[Type]) {
        if let Some(first) = param_names(groups).next() {
            self.require_version(first.pos, 18, "type parameter");
        }
        let mut params = params.iter().filter_map(|param| param.as_type_param());
        for group in groups {
            let mut constraint = self.type_element(&group.ty);
            if constraint.is_type_param() {
                self.error(group.ty.start, "cannot use a type parameter as constraint");
                constraint = Type::invalid();
            }
            params.by_ref().take(group.names.len()).for_each(|param| param.set_constraint(constraint));
        }
    }

    /// Gives a function or method its signature.
    pub fn declare_function(&mut self, func: Func, decl: &'a FuncDecl) {
        let was_unsettled = std::mem::replace(&mut self.unsettled, true);
        let ty = self.in_block(|checker| {
            if let Some(receiver) = &decl.receiver {
                checker.check_receiver(func, &receiver.ty);
            }
            checker.bind_function_type_params(func, decl);
            checker.constraints(&decl.type_params, func.own_type_params());
            checker.signature(decl.receiver.as_ref(), &decl.signature)
        });
        func.set_type(ty);
        if !was_unsettled {
            self.settle();
        }

        // The parser of an older release has refused them.
        if let Some(first) = param_names(&decl.type_params).next()
            && decl.receiver.is_some()
            && self.is_since(Release::Go127)
        {
            self.require_version(first.pos, 27, "generic method");
        }
        let Ident { name, pos, .. } = decl.name;
        if decl.receiver.is_none() && (name == "init" || name == "main" && self.package.name() == "main") {
            if let Some(first) = param_names(&decl.type_params).next() {
                self.error(first.pos, format!("func {name} must have no type parameters"));
            }
            if !decl.signature.params.is_empty() || !decl.signature.results.is_empty() {
                self.error(pos, format!("func {name} must have no arguments and no return values"));
            }
            if name == "init" && decl.body.is_none() {
                self.error(pos, "func init must have a body");
            }
        }
        if decl.body.is_none() && !decl.type_params.is_empty() && !decl.has_pragma("gantry:dropped") {
            self.error(decl.pos, "generic function is missing function body");
        }
    }

    /// Declares the names that a method gives to the type parameters of its receiver, and then the function's own.
    pub fn bind_function_type_params(&mut self, func: Func, decl: &FuncDecl) {
        if let Some(receiver) = &decl.receiver {
            self.bind_receiver_type_params(func, receiver);
        }
        self.bind_type_params(param_names(&decl.type_params), func.own_type_params());
    }

    fn bind_receiver_type_params(&mut self, func: Func, receiver: &Param) {
        let params = receiver_params(func, receiver).into_iter().chain(std::iter::repeat(Type::invalid()));
        for (name, param) in split_receiver(&receiver.ty).1.iter().zip(params) {
            match name.as_ident() {
                Some(name) => self.bind(name, Meaning::TypeParam(param), true),
                None => self.error(name.start, format!("receiver type parameter {name} must be an identifier")),
            }
        }
    }

    fn check_receiver(&mut self, func: Func, expr: &'a Expr) -> Option<()> {
        let (base, params) = split_receiver(expr);
        let ty = if params.is_empty() { self.type_expr(expr) } else { self.generic_receiver(base, params)? };
        let ty = if let Kind::Pointer(elem) = ty.kind() { elem } else { ty };
        self.complete(ty)?;
        let shown = || self.show(ty);
        let message = match (ty.kind(), ty.under()) {
            (Kind::Named(named), _)
                if named.origin.package() != self.package || named.origin.name().starts_with("_Ctype_") =>
            {
                format!("cannot define new methods on non-local type {}", shown())
            }
            (Kind::Named(named), _) if params.is_empty() && !named.args.is_empty() => {
                format!("cannot define new methods on instantiated type {}", self.show(ty.unaliased()))
            }
            (Kind::Named(_), Kind::Pointer(_) | Kind::Interface(_)) => {
                format!("invalid receiver type {} (pointer or interface type)", shown())
            }
            (Kind::Named(_), _) if ty.is_unsafe_pointer() => {
                format!("invalid receiver type {} (unsafe.Pointer)", shown())
            }
            (Kind::Named(_), _) if func.receiver().is_some() => return Some(()),
            (Kind::Basic(_), _) => format!("cannot define new methods on non-local type {}", shown()),
            _ => format!("invalid receiver type {}", shown()),
        };
        self.fail(base.start, message)
    }

    fn generic_receiver(&mut self, base: &'a Expr, params: &'a [Expr]) -> Option<Type> {
        self.require_version(base.start, 18, "type instantiation");
        let Some(name) = self.generic_type_name(base) else {
            let ty = self.type_expr(base);
            self.complete(ty)?;
            return self.fail(base.start, format!("{} is not a generic type", self.show(ty)));
        };
        if name.is_alias() {
            let message = format!("cannot define new methods on generic alias type {}", self.show_generic(name));
            return self.fail(base.start, message);
        }
        let (declared, expected) = (params.len(), name.type_params().len());
        if declared != expected {
            let declared = counted(declared, "type parameter");
            return self
                .fail(base.start, format!("receiver declares {declared}, but receiver base type declares {expected}"));
        }
        Some(name.instantiate(name.type_params()))
    }
}
