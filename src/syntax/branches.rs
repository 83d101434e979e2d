//! Finds the target of each `break`, `continue` and `goto` in a function body, and checks labels and `fallthrough`.

use gantry_base::{Map, Symbol};

use crate::ast::*;
use crate::errors::Errors;

/// Function literals in the body are not entered: each has labels of its own.
pub(crate) fn resolve(body: &mut Block, has_labels: bool, errors: Option<&mut Errors>) {
    let mut ignored = Errors::default();
    let mut resolver =
        Resolver { labels: Map::default(), enclosing: Vec::new(), errors: errors.unwrap_or(&mut ignored) };
    let span = body.span();
    if has_labels {
        resolver.declare_labels(&mut body.stmts, span);
    }
    resolver.resolve_list(&mut body.stmts, Ending::Other);
    let mut unused: Vec<Ident> =
        resolver.labels.values().filter(|label| !label.used).map(|label| label.ident).collect();
    unused.sort_by_key(|label| label.pos);
    for label in unused {
        resolver.errors.report(label.pos, format!("label {} defined and not used", label.name));
    }
}

struct Resolver<'a> {
    labels: Map<Symbol, Label>,
    /// The statements that a `break` here could leave, the innermost last.
    enclosing: Vec<Breakable>,
    errors: &'a mut Errors,
}

struct Label {
    ident: Ident,
    block: Span,
    /// The last variable that the label's block declares before it.
    previous_variable: Option<Ident>,
    used: bool,
}

struct Breakable {
    id: NodeId,
    label: Option<Symbol>,
    is_loop: bool,
}

/// What a `fallthrough` at the end of a statement list would fall out of.
#[derive(Clone, Copy)]
enum Ending {
    Case,
    FinalCase,
    TypeCase,
    Other,
}

impl Resolver<'_> {
    fn declare_labels(&mut self, stmts: &mut [Stmt], block: Span) {
        let mut previous_variable = None;
        for stmt in stmts {
            self.declare_labels_in(stmt, block, &mut previous_variable);
        }
    }

    fn declare_labels_in(&mut self, stmt: &mut Stmt, block: Span, previous_variable: &mut Option<Ident>) {
        if let StmtKind::Labeled { label, stmt } = &mut stmt.kind {
            self.declare(Label { ident: *label, block, previous_variable: *previous_variable, used: false });
            return self.declare_labels_in(stmt, block, previous_variable);
        }
        *previous_variable = declared_variable(stmt).or(*previous_variable);
        for_each_list(stmt, |stmts, span, _| self.declare_labels(stmts, span));
    }

    fn declare(&mut self, label: Label) {
        let Ident { name, pos, .. } = label.ident;
        if let Some(first) = self.labels.get(&name) {
            self.errors.report_with_place(pos, format!("label {name} already defined at"), first.ident.pos);
        } else if name != "_" {
            self.labels.insert(name, label);
        }
    }

    fn resolve_list(&mut self, stmts: &mut [Stmt], ending: Ending) {
        let count = stmts.len();
        for (index, stmt) in stmts.iter_mut().enumerate() {
            self.resolve_stmt(stmt, None, if index + 1 == count { ending } else { Ending::Other });
        }
    }

    fn resolve_stmt(&mut self, stmt: &mut Stmt, label: Option<Symbol>, ending: Ending) {
        let (id, is_loop) = match &mut stmt.kind {
            StmtKind::Labeled { label, stmt } => return self.resolve_stmt(stmt, Some(label.name), ending),
            StmtKind::Branch(branch) => {
                branch.target = self.target(branch, stmt.pos, ending);
                return;
            }
            StmtKind::For(stmt) => (Some(stmt.id), true),
            StmtKind::Range(stmt) => (Some(stmt.id), true),
            StmtKind::Switch(stmt) => (Some(stmt.id), false),
            StmtKind::TypeSwitch(stmt) => (Some(stmt.id), false),
            StmtKind::Select(stmt) => (Some(stmt.id), false),
            StmtKind::Block(_) | StmtKind::If(_) => (None, false),
            _ => return,
        };
        let depth = self.enclosing.len();
        self.enclosing.extend(id.map(|id| Breakable { id, label, is_loop }));
        for_each_list(stmt, |stmts, _, ending| self.resolve_list(stmts, ending));
        self.enclosing.truncate(depth);
    }

    fn target(&mut self, branch: &Branch, pos: Pos, ending: Ending) -> Option<NodeId> {
        let fits = |outer: &&Breakable| outer.is_loop || branch.kind == BranchKind::Break;
        let innermost = self.enclosing.iter().rfind(fits).map(|outer| outer.id);
        let message = match (branch.kind, branch.label, ending) {
            (BranchKind::Fallthrough, _, Ending::Case) => return None,
            (BranchKind::Fallthrough, _, Ending::FinalCase) => "cannot fallthrough final case in switch",
            (BranchKind::Fallthrough, _, Ending::TypeCase) => "cannot fallthrough in type switch",
            (BranchKind::Fallthrough, _, Ending::Other) => "fallthrough statement out of place",
            (BranchKind::Goto, label, _) => return self.goto_target(label?),
            (kind, Some(label), _) => return self.labeled_target(kind, label),
            _ if innermost.is_some() => return innermost,
            (BranchKind::Break, ..) => "break is not in a loop, switch, or select",
            (BranchKind::Continue, ..) => "continue is not in a loop",
        };
        self.errors.report(pos, message);
        None
    }

    fn labeled_target(&mut self, kind: BranchKind, Ident { name, pos, .. }: Ident) -> Option<NodeId> {
        let keyword = if kind == BranchKind::Break { "break" } else { "continue" };
        let Some(label) = self.labels.get_mut(&name).filter(|label| label.ident.pos < pos) else {
            self.errors.report(pos, format!("{keyword} label not defined: {name}"));
            return None;
        };
        label.used = true;
        let outer = self.enclosing.iter().rfind(|outer| outer.label == Some(name));
        let target = outer.filter(|outer| outer.is_loop || kind == BranchKind::Break).map(|outer| outer.id);
        if target.is_none() {
            self.errors.report(pos, format!("invalid {keyword} label {name}"));
        }
        target
    }

    fn goto_target(&mut self, Ident { name, pos, .. }: Ident) -> Option<NodeId> {
        let Some(label) = self.labels.get_mut(&name) else {
            self.errors.report(pos, format!("label {name} not defined"));
            return None;
        };
        label.used = true;
        let (message, place) = match label.previous_variable {
            _ if !(label.block.start..label.block.end).contains(&pos) => {
                (format!("goto {name} jumps into block starting at"), label.block.start)
            }
            Some(variable) if pos < variable.pos => {
                (format!("goto {name} jumps over declaration of {} at", variable.name), variable.pos)
            }
            _ => return Some(label.ident.id),
        };
        self.errors.report_with_place(pos, message, place);
        None
    }
}

fn declared_variable(stmt: &Stmt) -> Option<Ident> {
    match &stmt.kind {
        StmtKind::Decl(Group::Var(specs)) => specs.first()?.names.first().copied(),
        StmtKind::Define { targets, .. } => {
            targets.iter().find_map(Expr::as_ident).map(|name| Ident { pos: stmt.pos, ..name })
        }
        _ => None,
    }
}

/// Visits the statement lists directly inside a statement, each with the extent of its block.
fn for_each_list(stmt: &mut Stmt, mut visit: impl FnMut(&mut [Stmt], Span, Ending)) {
    let mut visit_block = |block: &mut Block| {
        let span = block.span();
        visit(&mut block.stmts, span, Ending::Other);
    };
    let (clauses, rbrace, endings) = match &mut stmt.kind {
        StmtKind::Block(block) => return visit_block(block),
        StmtKind::For(stmt) => return visit_block(&mut stmt.body),
        StmtKind::Range(stmt) => return visit_block(&mut stmt.body),
        StmtKind::If(stmt) => {
            visit_block(&mut stmt.then);
            // What follows `else` is a block or an `if`, so this list holds no label.
            return visit(stmt.otherwise.as_mut_slice(), Span::default(), Ending::Other);
        }
        StmtKind::Select(stmt) => {
            for index in 0..stmt.clauses.len() {
                let end = stmt.clauses.get(index + 1).map_or(stmt.rbrace, |next| next.pos);
                let clause = &mut stmt.clauses[index];
                visit(&mut clause.body, Span { start: clause.pos, end }, Ending::Other);
            }
            return;
        }
        StmtKind::Switch(stmt) => (&mut stmt.clauses, stmt.rbrace, (Ending::Case, Ending::FinalCase)),
        StmtKind::TypeSwitch(stmt) => (&mut stmt.clauses, stmt.rbrace, (Ending::TypeCase, Ending::TypeCase)),
        _ => return,
    };
    for index in 0..clauses.len() {
        let (end, ending) = clauses.get(index + 1).map_or((rbrace, endings.1), |next| (next.pos, endings.0));
        let clause = &mut clauses[index];
        visit(&mut clause.body, Span { start: clause.pos, end }, ending);
    }
}
