//! Checks package-level declarations, each when it is first needed, and reports those that need themselves.
//!
//! To mention a defined type needs nothing of it. Types are completed first, then come constraints and signatures,
//! then constants and variables. Only an array length can need something ahead of its turn.

use std::sync::Arc;

use gantry_base::{Diagnostic, Symbol, limit};
use gantry_syntax::ast::{DeclKind, File, ValueSpec};
use gantry_types::{Const, Info, Object, Type, Var};

use crate::checker::{Checker, Findings, Place, Unit};
use crate::collect::{Outline, Site};
use crate::{Config, Declarations, Function, Importer, Variable};

pub(crate) struct Resolver<'a> {
    outline: &'a Outline<'a>,
    states: Vec<State>,
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Untouched,
    Active,
    Done,
}

/// What remains of the check of a package's declarations.
#[derive(Default)]
pub(crate) struct Resolved {
    /// By top-level declaration.
    pub infos: Vec<Option<Arc<Info>>>,
    /// By entry.
    pub references: Vec<Vec<Object>>,
    pub findings: Findings,
}

/// Checks everything but the bodies of declared functions.
pub fn check_declarations<'a>(files: &'a [File], config: Config, importer: Importer) -> Declarations<'a> {
    let mut errors = Vec::new();
    let outline = Outline::new(files, config, importer, &mut errors);
    let (mut functions, mut vars, mut types) = (Vec::new(), Vec::new(), Vec::new());
    for (index, entry) in outline.entries.iter().enumerate() {
        let source = outline.scope_of(index).source;
        match entry.site {
            Site::Func(func, decl) => functions.push(Function { func, decl, source, entry: index }),
            Site::Var(var, spec, _) => vars.push(Variable { var, spec, source }),
            Site::Type(name, spec) if !spec.is_alias => types.push(name),
            Site::Type(..) | Site::Const(..) => {}
        }
    }
    let mut resolved = Resolved::default();
    if let Some(file) = outline.scopes.first() {
        let units = outline.decls.iter().enumerate().map(|(index, decl)| {
            let name = format!("decl.{index}");
            Unit::new(decl.syntax.node_count, Symbol::new(&name), decl.first_local_type)
        });
        let mut checker = Checker::new(config, outline.package, file, units.collect(), outline.entries.len());
        checker.resolver = Some(Resolver { outline: &outline, states: vec![State::Untouched; outline.entries.len()] });
        checker.check_entries(&outline);
        checker.check_directives(&outline);
        errors.append(&mut checker.errors);
        types.append(&mut checker.local_types);
        let infos = checker.units.into_iter().map(|unit| unit.info.map(Arc::new)).collect();
        resolved = Resolved { infos, references: checker.references, findings: checker.findings };
    }
    Declarations {
        package: outline.package,
        functions,
        vars,
        types,
        errors,
        is_partial: false,
        config,
        outline,
        resolved,
    }
}

impl<'a> Checker<'a> {
    fn check_entries(&mut self, outline: &'a Outline<'a>) {
        let sites = || outline.entries.iter().map(|entry| entry.site).enumerate();
        self.unsettled = true;
        for (entry, _) in sites().filter(|(_, site)| matches!(site, Site::Type(..))) {
            self.resolve_entry(entry);
        }
        for (entry, site) in sites() {
            if let Site::Type(name, _) = site {
                self.at_entry(entry, |checker| checker.require_finite(name.ty()));
            }
        }
        for (entry, site) in sites() {
            match site {
                Site::Type(name, spec) => self.at_entry(entry, |checker| checker.finish_type(name, spec)),
                Site::Func(..) => self.resolve_entry(entry),
                Site::Const(..) | Site::Var(..) => {}
            }
        }
        self.settle();
        for (entry, site) in sites() {
            self.resolve_entry(entry);
            if let Site::Var(var, spec @ ValueSpec { ty: Some(_), .. }, index) = site {
                self.at_entry(entry, |checker| checker.initialize(entry - index, spec, index, Some(var.ty())));
            }
        }
        for (index, decl) in outline.decls.iter().enumerate() {
            self.place = Place { file: &outline.scopes[decl.file], unit: index, owner: 0, iota: None, blame: None };
            if let DeclKind::Group(group) = &decl.syntax.kind {
                self.check_value_counts(group, true);
            }
        }
        self.run_postponed_bodies();
    }

    fn resolver(&mut self) -> &mut Resolver<'a> {
        self.resolver.as_mut().expect("declarations are being checked")
    }

    /// Runs `check` at the declaration of an entry, outside any block.
    pub fn at_entry<T>(&mut self, entry: usize, check: impl FnOnce(&mut Self) -> T) -> T {
        let outline = self.resolver().outline;
        let unit = outline.entries[entry].decl;
        let place = Place { file: outline.scope_of(entry), unit, owner: entry, iota: None, blame: None };
        let outer = (
            std::mem::replace(&mut self.place, place),
            std::mem::take(&mut self.scopes),
            self.function.take(),
            self.effects,
        );
        let result = limit::at(|| outline.entries[entry].object.position(), || check(self));
        (self.place, self.scopes, self.function, self.effects) = outer;
        result
    }

    /// Makes sure that an object has its type, value or definition. That fails if it is needed to find that out.
    pub fn resolve(&mut self, object: Object) -> Option<()> {
        let is_known = match object {
            _ if self.resolver.is_none() && self.active.is_empty() => true,
            Object::Const(constant) => constant.get().is_some(),
            Object::Var(var) => var.try_type().is_some(),
            Object::Func(func) => func.try_type().is_some(),
            Object::TypeName(name) => name.underlying().is_some(),
            Object::Builtin(_) | Object::Nil | Object::PkgName(_) => true,
        };
        if is_known {
            return Some(());
        }
        let entry = self.resolver.as_ref().and_then(|resolver| resolver.outline.entry_of(object));
        if let Some(entry) = entry.filter(|&entry| self.resolver().states[entry] != State::Active) {
            self.resolve_entry(entry);
            return Some(());
        }
        let start = self.active.iter().rposition(|&active| active == object).unwrap_or(self.active.len());
        let mut cycle = self.active[start..].to_vec();
        if cycle.is_empty() {
            cycle.push(object);
        }
        self.report_cycle(cycle);
        None
    }

    fn resolve_entry(&mut self, entry: usize) {
        let resolver = self.resolver();
        if resolver.states[entry] != State::Untouched {
            return;
        }
        let outline = resolver.outline;
        let site = outline.entries[entry].site;
        // The variables of `var a, b = f()` get their types together.
        let group = match site {
            Site::Var(_, spec, index) if spec.ty.is_none() && spec.values.len() == 1 => {
                entry - index..entry - index + spec.names.len()
            }
            _ => entry..entry + 1,
        };
        resolver.states[group.clone()].fill(State::Active);
        self.active.push(outline.entries[entry].object);
        self.at_entry(group.start, |checker| match site {
            Site::Const(constant, spec, index) => {
                let (ty, value) = checker.constant(spec, index).unwrap_or((Type::invalid(), Const::Unknown));
                constant.set(ty, value);
            }
            Site::Var(var, ValueSpec { ty: Some(ty), .. }, _) => var.set_type(checker.value_type(ty)),
            Site::Var(_, spec, index) => checker.initialize(entry - index, spec, index, None),
            Site::Type(name, spec) => checker.define_type(name, spec),
            Site::Func(func, decl) => checker.declare_function(func, decl),
        });
        self.active.pop();
        self.resolver().states[group].fill(State::Done);
    }

    /// Checks the initialiser of one variable of a spec whose first entry is `first`.
    fn initialize(&mut self, first: usize, spec: &'a ValueSpec, index: usize, declared: Option<Type>) {
        let outline = self.resolver().outline;
        let var = |index: usize| match outline.entries[first + index].site {
            Site::Var(var, ..) => var,
            _ => unreachable!("the entries of a spec are adjacent"),
        };
        self.info();
        let set = |var: Var, ty: Option<Type>| var.set_type(ty.unwrap_or_else(Type::invalid));
        if spec.values.len() != 1 || spec.names.len() == 1 {
            let ty =
                spec.values.get(index).and_then(|value| self.initial_value(value, declared, "variable declaration"));
            set(var(index), ty);
        } else if index == 0 || declared.is_none() {
            let targets = vec![declared; spec.names.len()];
            let types = self.initial_values(&targets, &spec.values);
            types.into_iter().enumerate().for_each(|(index, ty)| set(var(index), ty));
        }
    }

    /// Reports a cycle at the object that is declared first. Each object refers to the next.
    pub fn report_cycle(&mut self, mut cycle: Vec<Object>) {
        let outline = self.resolver.as_ref().map(|resolver| resolver.outline);
        let order = |object: Object| (outline.and_then(|outline| outline.entry_of(object)), object.position());
        let is_foreign = |object: Object| object.package() != Some(self.package);
        let first = (0..cycle.len()).min_by_key(|&index| (is_foreign(cycle[index]), order(cycle[index])));
        cycle.rotate_left(first.unwrap_or(0));
        let name = cycle[0].name();
        let only_values = cycle.iter().all(|object| matches!(object, Object::Const(_) | Object::Var(_)));
        let mut error = match (cycle[0], cycle.len()) {
            _ if only_values => initialization_cycle(&cycle),
            (Object::TypeName(_), 1) => described(format!("invalid recursive type: {name} refers to itself"), &cycle),
            (Object::TypeName(_), _) => described(format!("invalid recursive type {name}"), &cycle),
            (_, 1) => described(format!("invalid cycle in declaration: {name} refers to itself"), &cycle),
            _ => described(format!("invalid cycle in declaration of {name}"), &cycle),
        };
        if let [Object::TypeName(name)] = cycle[..] {
            error.position = self.containment.self_instances.get(&name).copied().unwrap_or(error.position);
        }
        self.errors.push(error);
        // To cut the cycle at one type is enough, and leaves the errors in the others to be found.
        let cut = cycle.iter().position(|object| matches!(object, Object::TypeName(name) if !name.is_alias()));
        for (index, object) in
            cycle.into_iter().enumerate().filter(|(_, object)| object.package() == Some(self.package))
        {
            match object {
                Object::TypeName(name) if name.is_alias() || cut == Some(index) => name.invalidate(),
                Object::Const(constant) => constant.set(Type::invalid(), Const::Unknown),
                Object::Var(var) => var.set_type(Type::invalid()),
                Object::Func(func) => func.set_type(Type::invalid()),
                Object::TypeName(_) | Object::Builtin(_) | Object::Nil | Object::PkgName(_) => {}
            }
        }
    }
}

pub(crate) fn initialization_cycle(cycle: &[Object]) -> Diagnostic {
    let name = cycle[0].name();
    match cycle.len() {
        1 => described(format!("initialization cycle: {name} refers to itself"), cycle),
        _ => described(format!("initialization cycle for {name}"), cycle),
    }
}

/// An error at the first object of a cycle, with a line for each step if there are several.
fn described(mut message: String, cycle: &[Object]) -> Diagnostic {
    if cycle.len() > 1 {
        for (object, next) in cycle.iter().zip(cycle.iter().cycle().skip(1)) {
            message += &format!("\n\t{}: {} refers to {}", object.position(), object.name(), next.name());
        }
    }
    Diagnostic::new(cycle[0].position(), message)
}
