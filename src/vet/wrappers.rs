//! Finds the functions that pass their arguments on to one that prints, so that calls of them are checked too.
//!
//! What is found for a declaration becomes its note, which importers see.

use std::ptr;

use gantry_base::{Digest, Map, Set, Symbol};
use gantry_check::CheckedPackage;
use gantry_syntax::ast::{self, Block, Expr, ExprKind, FuncDecl, Group, Stmt, StmtKind, UnaryOp};
use gantry_syntax::walk::{self, Visitor};
use gantry_types::{Func, LocalId, Member, Object, Signature, Type, TypeName};

use crate::Inspector;
use crate::view::{Call, Callee, View, exported_method};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Printer {
    Plain,
    Formatted,
    /// Its format may have `%w`.
    Wrapping,
}

const NOTES: [(Printer, &str); 3] =
    [(Printer::Plain, "print"), (Printer::Formatted, "printf"), (Printer::Wrapping, "errorf")];

/// The first language whose interface methods can be wrappers.
const ABSTRACT_WRAPPERS: u32 = 26;

/// What has been found and is not in a note.
#[derive(Default)]
pub struct Known(Map<Callee, Printer>);

/// A function whose last parameter is `...any`.
struct Candidate<'a> {
    name: Callee,
    view: View<'a>,
    /// Its calls that end with that parameter, each with whether the format comes before it.
    forwards: Vec<(Call<'a>, bool)>,
}

impl Printer {
    fn note(self) -> &'static str {
        NOTES[self as usize].1
    }

    fn of_note(note: &str) -> Option<Printer> {
        NOTES.iter().find(|known| known.1 == note).map(|known| known.0)
    }

    fn of_std(callee: Callee) -> Option<Printer> {
        const OF_TESTS: [&str; 4] = ["Error", "Fatal", "Log", "Skip"];
        let (path, receiver, name) = match callee {
            Callee::Func(func) => {
                (func.package().path(), func.receiver().map(|receiver| receiver.base.name()), func.name())
            }
            Callee::Abstract(interface, name) => (interface.package().path(), Some(interface.name()), name),
            _ => return None,
        };
        let stems: &[&str] = match (path.as_str(), receiver.map(Symbol::as_str)) {
            ("fmt", None) if name == "Errorf" => return Some(Printer::Wrapping),
            ("fmt", None) => &["Append", "Fprint", "Print", "Sprint"],
            ("log", None | Some("Logger")) => &["Fatal", "Panic", "Print"],
            ("testing", Some("common" | "TB")) => &OF_TESTS,
            ("runtime/trace", None) => return (name == "Logf").then_some(Printer::Formatted),
            _ => return None,
        };
        match stems.iter().find_map(|stem| name.strip_prefix(stem))? {
            "f" => Some(Printer::Formatted),
            "" | "ln" => Some(Printer::Plain),
            _ => None,
        }
    }
}

impl Known {
    pub fn printer(&self, callee: Callee) -> Option<Printer> {
        let of_member = |owner: Object, name: Symbol| {
            let mut members = owner.note()?.as_str().split(',');
            Printer::of_note(members.find_map(|entry| entry.strip_prefix(name.as_str())?.strip_prefix('='))?)
        };
        let noted = || match callee {
            Callee::Func(func) => Printer::of_note(&Object::Func(func).note()?),
            Callee::Var(var) => Printer::of_note(&Object::Var(var).note()?),
            Callee::Abstract(interface, name) => of_member(Object::TypeName(interface), name),
            Callee::Field(owner, name) => of_member(owner, name),
            Callee::Local(_) | Callee::LocalField(..) => None,
        };
        Printer::of_std(callee).or_else(|| self.0.get(&callee).copied()).or_else(noted)
    }

    /// Goes round until nothing new is found. Returns whether anything was.
    fn settle(&mut self, candidates: &[Candidate]) -> bool {
        let before = self.0.len();
        // The bound only stops two wrappers that would take turns at changing each other's kind.
        for _ in 0..=candidates.len() {
            let mut changed = false;
            for candidate in candidates {
                if let Some((_, printer)) = self.forwards(candidate).filter(|(call, _)| call.spread).last() {
                    changed |= self.0.insert(candidate.name, printer) != Some(printer);
                }
            }
            if !changed {
                break;
            }
        }
        self.0.len() > before
    }

    fn forwards<'a>(&self, candidate: &Candidate<'a>) -> impl Iterator<Item = (Call<'a>, Printer)> {
        candidate.forwards.iter().filter_map(|&(call, has_format)| {
            let printer = self.printer(call.callee)?;
            (has_format || printer == Printer::Plain).then_some((call, printer))
        })
    }
}

pub fn takes_any_arguments(signature: Signature) -> bool {
    let last = signature.params.last().and_then(|last| last.elem());
    signature.variadic && last.is_some_and(|elem| elem.as_interface().is_some_and(|interface| interface.is_empty()))
}

fn may_wrap(ty: Type) -> bool {
    ty.as_signature().is_some_and(takes_any_arguments)
}

/// Collects the calls that pass the arguments on, as far as the first statement that may change them.
struct Forwards<'a> {
    view: View<'a>,
    arguments: LocalId,
    format: Option<LocalId>,
    calls: Vec<(Call<'a>, bool)>,
    is_changed: bool,
}

impl Forwards<'_> {
    fn local(&self, expr: &Expr) -> Option<LocalId> {
        expr.as_name().and_then(|_| self.view.info.local_id(expr.id))
    }

    fn is_own(&self, expr: &Expr) -> bool {
        self.local(expr).is_some_and(|local| local == self.arguments || Some(local) == self.format)
    }
}

impl<'a> Visitor<'a> for Forwards<'a> {
    fn expr(&mut self, expr: &'a Expr) {
        match &expr.kind {
            ExprKind::Unary { op: UnaryOp::Address, operand } => self.is_changed |= self.is_own(operand),
            ExprKind::Call { func, args, spread } if !self.is_changed => {
                let mut last = args.iter().rev().map(|arg| self.local(arg));
                if last.next() == Some(Some(self.arguments))
                    && let Some(callee) = self.view.callee(func)
                {
                    let has_format = self.format.is_some() && last.next() == Some(self.format);
                    self.calls.push((Call { expr, func, args, spread: *spread, callee }, has_format));
                }
            }
            _ => {}
        }
        walk::walk_expr(self, expr);
    }

    fn stmt(&mut self, stmt: &'a Stmt) {
        self.is_changed |= match &stmt.kind {
            StmtKind::Assign { targets, .. } | StmtKind::Define { targets, .. } => {
                targets.iter().any(|it| self.is_own(it))
            }
            StmtKind::OpAssign { target, .. } => self.is_own(target),
            _ => false,
        };
        walk::walk_stmt(self, stmt);
    }
}

fn candidate<'a>(name: Callee, view: View<'a>, signature: &ast::Signature, body: &'a Block) -> Option<Candidate<'a>> {
    let mut params =
        signature.params.iter().flat_map(|param| &param.names).rev().map(|name| view.info.local_id(name.id));
    let arguments = params.next()??;
    let format = params.next().flatten().filter(|&format| view.info.local(format).ty == Type::string());
    let mut forwards = Forwards { view, arguments, format, calls: Vec::new(), is_changed: false };
    walk::walk_block(&mut forwards, body);
    Some(Candidate { name, view, forwards: forwards.calls })
}

/// Finds the function literals that are given to variables, and the values that become interfaces.
struct Assignments<'a> {
    view: View<'a>,
    literals: Vec<Candidate<'a>>,
    /// Each interface with a type that it is given.
    conversions: Vec<(Type, Type)>,
    results: &'static [Type],
}

impl<'a> Assignments<'a> {
    fn new(view: View<'a>) -> Self {
        Assignments { view, literals: Vec::new(), conversions: Vec::new(), results: &[] }
    }

    fn flow(&mut self, target: Type, value: &Expr) {
        if target.as_named().is_some() && target.is_interface() {
            self.conversions.push((target, self.view.ty(value)));
        }
    }

    fn assign(&mut self, target: Option<Callee>, ty: Type, value: &'a Expr) {
        self.flow(ty, value);
        if let (Some(name), ExprKind::FuncLit(literal)) = (target, &value.kind)
            && may_wrap(self.view.ty(value))
        {
            self.literals.extend(candidate(name, self.view, &literal.signature, &literal.body));
        }
    }

    fn group(&mut self, group: &'a Group) {
        let Group::Var(specs) = group else { return };
        for spec in specs.iter().filter(|spec| spec.names.len() == spec.values.len()) {
            let ty = spec.ty.as_ref().map_or_else(Type::invalid, |ty| self.view.ty(ty));
            spec.names
                .iter()
                .zip(&spec.values)
                .for_each(|(name, value)| self.assign(self.view.named(name.id), ty, value));
        }
    }
}

impl<'a> Visitor<'a> for Assignments<'a> {
    fn expr(&mut self, expr: &'a Expr) {
        let (ty, outer_results) = (self.view.ty(expr), self.results);
        match &expr.kind {
            ExprKind::FuncLit(_) => self.results = ty.as_signature().map_or(&[], |signature| signature.results),
            ExprKind::Call { func, args, .. } if self.view.is_type(func) => {
                args.iter().for_each(|arg| self.flow(ty, arg))
            }
            ExprKind::Call { func, args, .. } => {
                let params = self.view.ty(func).as_signature().map_or(&[][..], |signature| signature.params);
                params.iter().zip(args).for_each(|(&param, arg)| self.flow(param, arg));
            }
            ExprKind::Composite(literal) => {
                for (index, element) in literal.elements.iter().enumerate() {
                    let field = match element.key.as_ref().map(|key| self.view.info.referent(key.id)) {
                        Some(Some(gantry_types::Referent::Field(field))) => field as usize,
                        _ => index,
                    };
                    let target = ty.as_struct().map_or(ty.elem(), |fields| fields.get(field).map(|field| field.ty));
                    target.into_iter().for_each(|target| self.flow(target, &element.value));
                }
            }
            _ => {}
        }
        walk::walk_expr(self, expr);
        self.results = outer_results;
    }

    fn stmt(&mut self, stmt: &'a Stmt) {
        match &stmt.kind {
            StmtKind::Assign { targets, values } | StmtKind::Define { targets, values }
                if targets.len() == values.len() =>
            {
                targets
                    .iter()
                    .zip(values)
                    .for_each(|(target, value)| self.assign(self.view.callee(target), self.view.ty(target), value));
            }
            StmtKind::Decl(group) => self.group(group),
            StmtKind::Return(values) => self.results.iter().zip(values).for_each(|(&ty, value)| self.flow(ty, value)),
            _ => {}
        }
        walk::walk_stmt(self, stmt);
    }
}

/// Asks only the syntax, so that most bodies need not be checked.
fn assigns_variadic_literal(body: &Block) -> bool {
    struct Search(bool);
    impl<'a> Visitor<'a> for Search {
        fn stmt(&mut self, stmt: &'a Stmt) {
            let is_variadic = |param: &ast::Param| matches!(param.ty.kind, ExprKind::Variadic(_));
            if let StmtKind::Assign { values, .. } = &stmt.kind {
                self.0 |= values.iter().any(
                    |value| matches!(&value.kind, ExprKind::FuncLit(it) if it.signature.params.iter().any(is_variadic)),
                );
            }
            walk::walk_stmt(self, stmt);
        }
    }
    let mut search = Search(false);
    walk::walk_block(&mut search, body);
    search.0
}

/// What [`note_wrappers`] has found.
#[derive(Default)]
pub struct Notes {
    /// Of all the notes.
    pub digest: Digest,
    /// The functions whose bodies had a part in them.
    pub informants: Vec<Func>,
    /// Whether the package has an interface whose methods may be wrappers.
    pub has_interfaces: bool,
}

/// Gives each wrapper that the package declares its note. Of the bodies that were assumed, it reads only those that
/// `was_informant` names. Partial declarations do not show whether the package `had_interfaces`.
pub fn note_wrappers(
    checked: &CheckedPackage,
    is_assumed: &[bool],
    was_informant: &dyn Fn(Func) -> bool,
    files: &[ast::File],
    had_interfaces: bool,
) -> Notes {
    let declarations = &checked.declarations;
    let has_printing_method = |name: &&TypeName| {
        name.ty().as_interface().is_some_and(|interface| interface.methods.iter().any(|method| may_wrap(method.ty)))
    };
    // Any body may give such an interface its value, so then all are read.
    let has_interfaces = had_interfaces
        || declarations.types.iter().any(|name| has_printing_method(&name))
            && declarations
                .functions
                .iter()
                .any(|function| declarations.surroundings(function).language >= ABSTRACT_WRAPPERS);
    let functions = || declarations.functions.iter().zip(&checked.bodies).zip(is_assumed);
    let again = functions().filter(|&((function, _), &is_assumed)| is_assumed && was_informant(function.func));
    let again: Vec<_> = again.map(|((function, _), _)| declarations.check_body(function)).collect();
    let mut again = again.iter();
    let bodies = functions().filter_map(|((function, body), &is_assumed)| match is_assumed {
        true => was_informant(function.func).then(|| again.next()).flatten(),
        false => (has_interfaces
            || may_wrap(function.func.ty())
            || function.decl.body.as_deref().is_some_and(assigns_variadic_literal))
        .then_some(body),
    });
    let is_of_interest = |(interface, _): &(Type, Type)| {
        let origin = interface.as_named().map(|it| it.origin);
        let prints = || interface.as_interface().is_some_and(|it| it.methods.iter().any(|method| may_wrap(method.ty)));
        has_interfaces && origin.is_some_and(|origin| origin.package() == declarations.package) && prints()
    };

    let is_declared_here = |literal: &Candidate| match literal.name {
        Callee::Var(var) | Callee::Field(Object::Var(var), _) => var.package() == declarations.package,
        Callee::Field(Object::TypeName(name), _) => {
            name.package() == declarations.package && name.local_scope().is_none() || declarations.types.contains(&name)
        }
        _ => false,
    };
    let (mut candidates, mut conversions, mut informants) = (Vec::new(), Vec::new(), Vec::new());
    let found = gantry_base::parallel_map(&Vec::from_iter(bodies), |&body| {
        let body = &body.checked;
        let (view, block) = (View::of_function(body), body.decl.body.as_ref()?);
        let own =
            may_wrap(body.func.ty()).then(|| candidate(Callee::Func(body.func), view, &body.decl.signature, block));
        let results = body.func.ty().as_signature().map_or(&[][..], |signature| signature.results);
        let mut assignments = Assignments { results, ..Assignments::new(view) };
        walk::walk_block(&mut assignments, block);
        let candidates = own.flatten().into_iter().chain(assignments.literals.into_iter().filter(is_declared_here));
        let conversions = assignments.conversions.into_iter().filter(is_of_interest);
        Some((body.func, Vec::from_iter(candidates), Vec::from_iter(conversions)))
    });
    for (func, own_candidates, own_conversions) in found.into_iter().flatten() {
        informants.extend((!own_candidates.is_empty() || !own_conversions.is_empty()).then_some(func));
        candidates.extend(own_candidates);
        conversions.extend(own_conversions);
    }
    let of_specs = declarations.vars.chunk_by(|a, b| ptr::eq(a.spec, b.spec));
    let variables: Map<_, _> = of_specs.map(|vars| (ptr::from_ref(vars[0].spec), vars)).collect();
    for (group, source, info, language) in declarations.groups() {
        let Group::Var(specs) = group else { continue };
        let mut assignments = Assignments::new(View { info, source, language });
        for spec in specs.iter().filter(|spec| spec.names.len() == spec.values.len()) {
            for (variable, value) in variables[&ptr::from_ref(spec)].iter().zip(&spec.values) {
                assignments.assign(Some(Callee::Var(variable.var)), variable.var.ty(), value);
            }
        }
        if has_interfaces {
            walk::walk_group(&mut assignments, group);
            conversions.extend(assignments.conversions.drain(..).filter(is_of_interest));
        }
        candidates.extend(assignments.literals.into_iter().filter(is_declared_here));
    }

    let mut known = Known::default();
    let own = if conversions.is_empty() { Set::default() } else { own_methods(files) };
    known.settle(&candidates);
    while inherit(&mut known, &conversions, &own) && known.settle(&candidates) {}
    Notes { digest: write_notes(known), informants, has_interfaces }
}

/// Each interface with the methods that this package declares. It has no say about those that come from another.
fn own_methods(files: &[ast::File]) -> Set<(Symbol, Symbol)> {
    let (mut own, mut parts) = (Set::default(), Vec::new());
    for decl in files.iter().flat_map(|file| &file.decls) {
        let ast::DeclKind::Group(Group::Type(specs)) = &decl.kind else { continue };
        for ast::TypeSpec { name, ty, .. } in specs {
            let ExprKind::InterfaceType(elements) = &ty.kind else {
                parts.extend(ty.as_name().map(|part| (name.name, part)));
                continue;
            };
            for element in elements {
                match element {
                    ast::InterfaceElem::Method { name: method, .. } => _ = own.insert((name.name, method.name)),
                    ast::InterfaceElem::Embedded(ty) => parts.extend(ty.as_name().map(|part| (name.name, part))),
                }
            }
        }
    }
    loop {
        let before = own.len();
        for &(whole, part) in &parts {
            own.extend(Vec::from_iter(own.iter().filter(|entry| entry.0 == part).map(|entry| (whole, entry.1))));
        }
        if own.len() == before {
            return own;
        }
    }
}

/// Makes a method of an interface a wrapper if that of a type which it is given is one. Returns whether any became one.
fn inherit(known: &mut Known, conversions: &[(Type, Type)], own: &Set<(Symbol, Symbol)>) -> bool {
    let before = known.0.len();
    for &(interface, concrete) in conversions {
        let (Some(named), Some(set)) = (interface.as_named(), interface.as_interface()) else { continue };
        let is_own = |name: Symbol| named.origin.local_scope().is_some() || own.contains(&(named.origin.name(), name));
        for method in set.methods.iter().filter(|method| may_wrap(method.ty) && is_own(method.name.symbol)) {
            let implementation = match method.name.is_exported() {
                true => exported_method(concrete, &method.name.symbol),
                false => gantry_types::lookup(concrete, false, method.name).ok().map(|found| found.member),
            };
            if let Some(Member::Method(func, _)) = implementation
                && let Some(printer) = known.printer(Callee::Func(func))
            {
                known.0.entry(Callee::Abstract(named.origin, method.name.symbol)).or_insert(printer);
            }
        }
    }
    known.0.len() > before
}

/// Returns a digest of them.
fn write_notes(known: Known) -> Digest {
    let (mut notes, mut members) = (Vec::new(), Map::<Object, Vec<String>>::default());
    for (callee, printer) in known.0 {
        let mut add = |owner, name| members.entry(owner).or_default().push(format!("{name}={}", printer.note()));
        match callee {
            Callee::Func(func) => notes.push((Object::Func(func), printer.note().to_string())),
            Callee::Var(var) => notes.push((Object::Var(var), printer.note().to_string())),
            Callee::Abstract(interface, name) => add(Object::TypeName(interface), name),
            Callee::Field(owner, name) => add(owner, name),
            Callee::Local(_) | Callee::LocalField(..) => {}
        }
    }
    for (owner, mut entries) in members {
        entries.sort_unstable();
        notes.push((owner, entries.join(",")));
    }
    notes.iter().for_each(|(owner, note)| owner.set_note(note.as_str().into()));
    let name = |owner: Object| match owner {
        Object::Func(func) => func.qualified_name(&[]).to_string(),
        _ => owner.name().to_string(),
    };
    let mut named: Vec<_> = notes.into_iter().map(|(owner, note)| (name(owner), note)).collect();
    named.sort_unstable();
    Digest::of(&named)
}

impl<'a> Inspector<'a> {
    /// Finds the wrappers among the variables of a function, and reports what it and they forward wrongly.
    pub fn find_local_wrappers(&mut self, func: Func, decl: &'a FuncDecl, block: &'a Block) {
        let mut candidates = Vec::new();
        if self.view.info.locals.iter().any(|local| may_wrap(local.ty)) || assigns_variadic_literal(block) {
            let mut assignments = Assignments::new(self.view);
            walk::walk_block(&mut assignments, block);
            candidates = assignments.literals;
        }
        if may_wrap(func.ty()) {
            candidates.extend(candidate(Callee::Func(func), self.view, &decl.signature, block));
        }
        self.settle_and_report(&candidates);
    }

    pub fn find_wrappers_in_group(&mut self, group: &'a Group) {
        let mut assignments = Assignments::new(self.view);
        assignments.group(group);
        if self.view.info.locals.iter().any(|local| may_wrap(local.ty)) {
            walk::walk_group(&mut assignments, group);
        }
        self.settle_and_report(&assignments.literals);
    }

    fn settle_and_report(&mut self, candidates: &[Candidate<'a>]) {
        self.wrappers.settle(candidates);
        for candidate in candidates {
            let unspread: Vec<_> = self.wrappers.forwards(candidate).filter(|(call, _)| !call.spread).collect();
            for (call, printer) in unspread {
                // With more arguments before it, the slice is meant to be printed as one.
                let params = candidate.view.ty(call.func).as_signature().map_or(0, |signature| signature.params.len());
                if call.args.len() <= params {
                    let like = if printer == Printer::Plain { "print" } else { "printf" };
                    self.report(call.expr.start, format!("missing ... in args forwarded to {like}-like function"));
                }
            }
        }
    }
}
