//! The checks of vet that `go test` runs, on checked syntax. Their messages and positions are vet's.

mod comments;
mod conversions;
mod format;
mod logging;
mod operands;
mod operators;
mod printing;
mod spelling;
mod test_functions;
mod versions;
mod view;
mod wrappers;

use gantry_base::{Diagnostic, Symbol};
use gantry_check::CheckedPackage;
use gantry_contract::Release;
use gantry_syntax::ast::{BinaryOp, DeclKind, Expr, ExprKind, File, Stmt, StmtKind};
use gantry_syntax::walk::{self, Visitor};
use gantry_types::{Func, Package};
use versions::Additions;
use view::View;
pub use wrappers::{Notes, note_wrappers};

/// What vet needs besides the checked package.
#[derive(Clone, Default)]
pub struct Surroundings {
    /// Messages name a main package by this too.
    pub import_path: Symbol,
    /// The files of the directory that are not compiled as Go, by name.
    pub other_files: Vec<(Symbol, &'static [u8])>,
    /// The list of what each release has added to std, if the release in use checks that.
    pub additions: &'static [u8],
}

#[derive(Default)]
pub struct Findings {
    /// In the order of their positions.
    pub diagnostics: Vec<Diagnostic>,
    /// The functions whose bodies have any. They must be checked again to be reported again.
    pub flawed: Vec<Func>,
    /// The names that were looked for in every import, though no code uses them.
    pub sought: Vec<Symbol>,
}

impl Findings {
    pub fn is_empty(&self) -> bool {
        self.diagnostics.is_empty()
    }
}

/// What holds for all of a package.
struct Unit<'a> {
    package: Package,
    import_path: Symbol,
    release: Release,
    /// That of the module.
    language: u32,
    additions: Additions<'a>,
}

/// `is_assumed` says which bodies were not checked. Those had no findings when they last were.
pub fn check(
    checked: &CheckedPackage,
    (is_assumed, has_new_notes): (&[bool], bool),
    files: &[File],
    (release, language): (Release, u32),
    surroundings: &Surroundings,
) -> Findings {
    let package = checked.declarations.package;
    let additions = Additions::after(language, surroundings.additions);
    let unit = &Unit { package, import_path: surroundings.import_path, release, language, additions };
    let mut findings = Findings::default();
    let functions = checked.declarations.functions.iter().zip(&checked.bodies).zip(is_assumed);
    let functions = Vec::from_iter(functions.filter(|&(_, &is_assumed)| !is_assumed || has_new_notes));
    let found = gantry_base::parallel_map(&functions, |&((function, body), &is_assumed)| {
        let again = is_assumed.then(|| checked.declarations.check_body(function));
        let body = &again.as_ref().unwrap_or(body).checked;
        let mut inspector = Inspector::new(View::of_function(body), unit);
        inspector.method = body.decl.receiver.as_ref().map(|receiver| (body.func, receiver));
        walk::walk_signature(&mut inspector, &body.decl.signature);
        if let Some(block) = &body.decl.body {
            inspector.find_local_wrappers(body.func, body.decl, block);
            walk::walk_block(&mut inspector, block);
            inspector.fuzz_test(body.decl, block);
        }
        (body.func, inspector.found)
    });
    for (func, mut found) in found.into_iter().filter(|(_, found)| !found.is_empty()) {
        findings.flawed.push(func);
        findings.diagnostics.append(&mut found);
    }
    for (group, source, info, language) in checked.declarations.groups() {
        let mut inspector = Inspector::new(View { info, source, language }, unit);
        inspector.find_wrappers_in_group(group);
        walk::walk_group(&mut inspector, group);
        findings.diagnostics.append(&mut inspector.found);
    }
    for file in files {
        comments::check(file.source.path, &file.source.text, &mut findings.diagnostics);
        for decl in file.decls.iter().filter(|_| file.source.path.ends_with("_test.go")) {
            if let DeclKind::Func(func) = &decl.kind {
                test_functions::check_declaration(package, &file.source, decl, func, &mut findings);
            }
        }
    }
    for &(name, text) in &surroundings.other_files {
        comments::check(name, &String::from_utf8_lossy(text), &mut findings.diagnostics);
    }
    findings.diagnostics.sort();
    findings.diagnostics.dedup();
    findings
}

/// Goes through one declaration. Each check adds its methods in a file of its own.
struct Inspector<'a> {
    view: View<'a>,
    unit: &'a Unit<'a>,
    /// The method whose body this is.
    method: Option<(Func, &'a gantry_syntax::ast::Param)>,
    wrappers: wrappers::Known,
    found: Vec<Diagnostic>,
}

impl<'a> Inspector<'a> {
    fn new(view: View<'a>, unit: &'a Unit<'a>) -> Self {
        Inspector { view, unit, method: None, wrappers: Default::default(), found: Vec::new() }
    }

    fn report(&mut self, pos: gantry_syntax::ast::Pos, message: impl Into<String>) {
        self.found.push(self.view.source.diagnostic(pos, message));
    }
}

impl<'a> Visitor<'a> for Inspector<'a> {
    fn expr(&mut self, expr: &'a Expr) {
        match &expr.kind {
            ExprKind::Call { func, args, spread } => {
                self.string_conversion(expr, func, args);
                if let Some(callee) = self.view.callee(func) {
                    let call = view::Call { expr, func, args, spread: *spread, callee };
                    self.printing_call(call);
                    self.logging_call(call);
                    self.errors_as(call);
                }
            }
            ExprKind::Binary { op: op @ (BinaryOp::AndAnd | BinaryOp::OrOr), .. } => {
                return self.conditions(expr, *op).into_iter().for_each(|condition| self.expr(condition));
            }
            ExprKind::Binary { op: op @ (BinaryOp::Eq | BinaryOp::Ne), left, right } => {
                self.comparison_with_nil(expr, *op, left, right);
            }
            ExprKind::Assert { base, ty } => self.assertion(base, ty),
            ExprKind::Name(_) | ExprKind::Selector { .. } | ExprKind::Composite(_) => self.use_of_std(expr),
            _ => {}
        }
        walk::walk_expr(self, expr);
    }

    fn stmt(&mut self, stmt: &'a Stmt) {
        match &stmt.kind {
            StmtKind::Assign { targets, values } => self.atomic_assignment(targets, values),
            StmtKind::Define { targets, values } if targets.len() > 1 => self.atomic_assignment(targets, values),
            StmtKind::TypeSwitch(switch) => {
                let cases = switch.clauses.iter().flat_map(|clause| &clause.cases);
                cases.for_each(|case| self.assertion(&switch.subject, case));
            }
            _ => {}
        }
        walk::walk_stmt(self, stmt);
    }
}
