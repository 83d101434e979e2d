//! Expression switches, type switches and `select`.
//!
//! [`Clauses`] keeps what the three have in common: one default at most, no case twice, and whether they terminate.

use gantry_base::Map;
use gantry_syntax::ast::{BinaryOp, Expr, ExprKind, NodeId, Pos, Select, Stmt, StmtKind, Switch, TypeSwitch, UnaryOp};
use gantry_types::{Const, Kind, Local, Object, Type, assertion_impossible};

use crate::checker::Checker;
use crate::operand::Operand;
use crate::operator::Operation;
use crate::scope::Meaning;

/// A case that may occur only once.
#[derive(PartialEq, Eq, Hash)]
enum Case {
    Constant((Type, Const)),
    Type(Type),
    Nil,
}

/// What the clauses of one statement have shown so far.
#[derive(Default)]
struct Clauses {
    default: Option<Pos>,
    cases: Map<Case, Pos>,
    /// Whether control can reach the end of one.
    falls_out: bool,
}

impl Clauses {
    /// Notes a case, and gives the position of an earlier one that is the same.
    fn earlier(&mut self, case: Case, pos: Pos) -> Option<Pos> {
        let first = *self.cases.entry(case).or_insert(pos);
        (first != pos).then_some(first)
    }
}

/// What the cases of an expression switch are compared with.
enum Tag<'a> {
    True,
    Written(Operand<'a>),
    Wrong,
}

impl<'a> Checker<'a> {
    /// Runs `check` in the block of a clause. It tells whether the clause terminates.
    fn clause(&mut self, all: &mut Clauses, default: Option<Pos>, check: impl FnOnce(&mut Self, &mut Clauses) -> bool) {
        match (all.default, default) {
            (Some(first), Some(pos)) => {
                self.error(pos, format!("multiple defaults (first at {})", self.position(first)))
            }
            (first, _) => all.default = first.or(default),
        }
        all.falls_out |= !self.in_block(|checker| check(checker, all));
    }

    /// Whether control never leaves the statement through one of its clauses.
    fn holds_control(&self, statement: NodeId, all: &Clauses) -> bool {
        !all.falls_out && !self.broken.contains(&statement)
    }

    pub fn switch_statement(&mut self, stmt: &'a Switch) -> bool {
        self.optional_statement(&stmt.init);
        let tag = stmt.tag.as_ref().map_or(Tag::True, |tag| self.switch_tag(tag).map_or(Tag::Wrong, Tag::Written));
        let mut all = Clauses::default();
        for clause in &stmt.clauses {
            self.clause(&mut all, clause.cases.is_empty().then_some(clause.pos), |checker, all| {
                clause.cases.iter().for_each(|case| _ = checker.value_case(&tag, case, all));
                checker.statements(&clause.body)
            });
        }
        all.default.is_some() && self.holds_control(stmt.id, &all)
    }

    fn switch_tag(&mut self, expr: &'a Expr) -> Option<Operand<'a>> {
        let x = self.value(expr)?;
        let x = self.assign(x, None, &"switch expression")?;
        if x.ty.has_nil() || x.ty.is_comparable() {
            return Some(x);
        }
        let cause = format!("{} is not comparable", self.show(x.ty));
        self.fail(expr.start, format!("cannot switch on {} ({cause})", self.describe(&x)))
    }

    /// A case is valid if `case == tag` is.
    fn value_case(&mut self, tag: &Tag<'a>, case: &'a Expr, all: &mut Clauses) -> Option<()> {
        let x = self.value(case)?;
        let y = match tag {
            Tag::True => Operand::value(case, Type::bool()),
            Tag::Written(tag) => Operand::value(tag.expr, tag.ty),
            Tag::Wrong => return None,
        };
        let mut test = Operation { op: BinaryOp::Eq, x, y };
        self.align(&mut test)?;
        if let Err(breach) = test.evaluate() {
            let on = if let Tag::Written(tag) = tag { format!(" on {}", tag.expr) } else { String::new() };
            let cause = self.describe_breach(&test, breach);
            return self.fail(case.start, format!("invalid case {case} in switch{on} ({cause})"));
        }
        let x = test.x;
        // gc lets boolean and complex constants repeat.
        let must_be_unique = x.is_constant() && !x.ty.is_boolean() && !x.ty.is_complex();
        if must_be_unique && let Some(first) = all.earlier(Case::Constant(x.identity()), case.start) {
            self.duplicate_case(case, &self.describe(&x), "expression", first);
        }
        Some(())
    }

    #[cold]
    fn duplicate_case(&mut self, case: &Expr, what: &str, kind: &str, first: Pos) {
        let first = self.position(first);
        self.error(case.start, format!("duplicate case {what} in {kind} switch\n\t{first}: previous case"));
    }

    pub fn type_switch_statement(&mut self, stmt: &'a TypeSwitch) -> bool {
        self.optional_statement(&stmt.init);
        let subject = self.type_switch_subject(&stmt.subject);
        let subject_type = subject.as_ref().map_or_else(Type::invalid, |subject| subject.ty);
        let variable = stmt.binding.filter(|ident| !ident.is_blank());
        let mut is_used = false;
        let mut all = Clauses::default();
        for clause in &stmt.clauses {
            self.clause(&mut all, clause.cases.is_empty().then_some(clause.pos), |checker, all| {
                let mut ty = subject_type;
                for case in &clause.cases {
                    if let (Some(named), 1) = (checker.type_case(subject.as_ref(), case, all), clause.cases.len()) {
                        ty = named;
                    }
                }
                let Some(ident) = variable else { return checker.statements(&clause.body) };
                let local = checker.new_local(clause.id, Local { name: ident.name, ty, pos: ident.pos });
                checker.bind(ident, Meaning::Local(local), false);
                let terminates = checker.statements(&clause.body);
                // It is enough that one clause uses its variable.
                let binding = checker.scopes.find(ident.name).expect("it has just been bound");
                is_used |= std::mem::replace(&mut binding.used, true);
                terminates
            });
        }
        match stmt.binding {
            Some(ident) if ident.is_blank() => self.error(ident.pos, "no new variable on left side of :="),
            Some(ident) if !is_used => self.error(ident.pos, format!("{} declared and not used", ident.name)),
            _ => {}
        }
        all.default.is_some() && self.holds_control(stmt.id, &all)
    }

    fn type_switch_subject(&mut self, expr: &'a Expr) -> Option<Operand<'a>> {
        let x = self.value(expr)?;
        let message = match x.ty.under() {
            Kind::Interface(_) => return Some(x),
            Kind::TypeParam(_) => format!("cannot use type switch on type parameter value {}", self.describe(&x)),
            _ => format!("{} is not an interface", self.describe(&x)),
        };
        self.fail(expr.start, message)
    }

    /// The type that a case names, or none for `nil`.
    fn type_case(&mut self, subject: Option<&Operand>, case: &'a Expr, all: &mut Clauses) -> Option<Type> {
        if self.peek(case) == Some(Meaning::Object(Object::Nil)) {
            self.value(case);
            if let Some(first) = all.earlier(Case::Nil, case.start) {
                self.duplicate_case(case, "nil", "type", first);
            }
            return None;
        }
        let ty = self.value_type(case);
        match (all.earlier(Case::Type(ty), case.start), subject) {
            _ if ty.is_invalid() => {}
            (Some(first), _) => self.duplicate_case(case, &self.show(ty), "type", first),
            (None, Some(x)) if let Some(cause) = assertion_impossible(x.ty, ty, self.package) => {
                let why = format!("{} cannot have dynamic type {} {cause}", self.describe(x), self.show(ty));
                self.error(case.start, format!("impossible type switch case: {case}\n\t{why}"));
            }
            (None, _) => {}
        }
        Some(ty)
    }

    pub fn select_statement(&mut self, stmt: &'a Select) -> bool {
        let mut all = Clauses::default();
        for clause in &stmt.clauses {
            match &clause.comm {
                Some(comm) if !communicates(comm) => {
                    self.error(comm.start, "select case must be send or receive (possibly with assignment)");
                }
                comm => self.clause(&mut all, comm.is_none().then_some(clause.pos), |checker, _| {
                    checker.optional_statement(comm);
                    checker.statements(&clause.body)
                }),
            }
        }
        self.holds_control(stmt.id, &all)
    }
}

fn communicates(stmt: &Stmt) -> bool {
    let received = match &stmt.kind {
        StmtKind::Send { .. } => return true,
        StmtKind::Expr(expr) => std::slice::from_ref(expr),
        StmtKind::Assign { values, .. } | StmtKind::Define { values, .. } => values,
        _ => return false,
    };
    matches!(received, [only] if matches!(only.unparen().kind, ExprKind::Unary { op: UnaryOp::Recv, .. }))
}
