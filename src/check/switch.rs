//! Expression switches, type switches and `select`.

use gantry_base::Map;
use gantry_syntax::ast::{BinaryOp, Expr, ExprKind, Pos, Select, Stmt, StmtKind, Switch, TypeSwitch, UnaryOp};
use gantry_types::{Const, Local, Object, Type, assertion_impossible};

use crate::checker::Checker;
use crate::operand::Operand;
use crate::scope::Meaning;

impl<'a> Checker<'a> {
    /// Reports all `default` clauses after the first, and returns whether there is one.
    fn check_defaults(&mut self, mut defaults: impl Iterator<Item = Pos>) -> bool {
        let Some(first) = defaults.next() else { return false };
        defaults.for_each(|pos| self.error(pos, format!("multiple defaults (first at {})", self.position(first))));
        true
    }

    pub fn switch_statement(&mut self, stmt: &'a Switch) -> bool {
        self.optional_statement(&stmt.init);
        let tag = stmt.tag.as_ref().map(|tag| self.switch_tag(tag));
        let mut terminates =
            self.check_defaults(stmt.clauses.iter().filter(|clause| clause.cases.is_empty()).map(|clause| clause.pos));
        let mut seen = Map::default();
        for clause in &stmt.clauses {
            for case in &clause.cases {
                match (&tag, self.value(case)) {
                    (None, Some(x)) => _ = self.case_value(None, x, &mut seen),
                    (Some(Some(tag)), Some(x)) => _ = self.case_value(Some(tag), x, &mut seen),
                    _ => {}
                }
            }
            terminates &= self.in_block(|checker| checker.statements(&clause.body));
        }
        terminates && !self.broken.contains(&stmt.id)
    }

    fn switch_tag(&mut self, expr: &'a Expr) -> Option<Operand<'a>> {
        let x = self.value(expr)?;
        let x = self.assign(x, None, &"switch expression")?;
        if !x.ty.is_comparable() && !x.ty.has_nil() {
            return self.fail(
                expr.start,
                format!("cannot switch on {} ({} is not comparable)", self.describe(&x), self.show(x.ty)),
            );
        }
        Some(x)
    }

    fn case_value(
        &mut self,
        tag: Option<&Operand<'a>>,
        x: Operand<'a>,
        seen: &mut Map<(Type, Const), Pos>,
    ) -> Option<()> {
        let expr = x.expr;
        let (x, subject) = self.match_untyped(x, Operand::value(expr, tag.map_or_else(Type::bool, |tag| tag.ty)))?;
        if let Err(problem) = self.compare(expr, BinaryOp::Eq, &x, &subject) {
            let on = tag.map(|tag| format!(" on {}", tag.expr)).unwrap_or_default();
            return self.fail(expr.start, format!("invalid case {expr} in switch{on} ({})", problem.cause));
        }
        // gc lets boolean and complex constants repeat.
        if x.is_constant() && !x.ty.is_boolean() && !x.ty.is_complex() {
            let first = *seen.entry(x.identity()).or_insert(expr.start);
            if first != expr.start {
                let (x, first) = (self.describe(&x), self.position(first));
                self.error(expr.start, format!("duplicate case {x} in expression switch\n\t{first}: previous case"));
            }
        }
        Some(())
    }

    pub fn type_switch_statement(&mut self, stmt: &'a TypeSwitch) -> bool {
        self.optional_statement(&stmt.init);
        if let Some(blank) = stmt.binding.filter(|binding| binding.is_blank()) {
            self.error(blank.pos, "no new variable on left side of :=");
        }
        let binding = stmt.binding.filter(|binding| !binding.is_blank());
        let subject = self.type_switch_subject(&stmt.subject);
        let mut terminates =
            self.check_defaults(stmt.clauses.iter().filter(|clause| clause.cases.is_empty()).map(|clause| clause.pos));
        let mut seen = Map::default();
        let mut is_used = false;
        for clause in &stmt.clauses {
            let types: Vec<_> =
                clause.cases.iter().map(|case| self.case_type(subject.as_ref(), case, &mut seen)).collect();
            let ty = match types[..] {
                [Some(only)] => only,
                _ => subject.as_ref().map_or_else(Type::invalid, |subject| subject.ty),
            };
            terminates &= self.in_block(|checker| {
                let Some(ident) = binding else { return checker.statements(&clause.body) };
                let local = checker.new_local(clause.id, Local { name: ident.name, ty, pos: ident.pos });
                checker.bind(ident, Meaning::Local(local), false);
                let terminates = checker.statements(&clause.body);
                // It is enough that one clause uses its variable.
                let declared = checker.scopes.find(ident.name).expect("it has just been bound");
                is_used |= std::mem::replace(&mut declared.used, true);
                terminates
            });
        }
        if let Some(ident) = binding.filter(|_| !is_used) {
            self.error(ident.pos, format!("{} declared and not used", ident.name));
        }
        terminates && !self.broken.contains(&stmt.id)
    }

    fn type_switch_subject(&mut self, expr: &'a Expr) -> Option<Operand<'a>> {
        let x = self.value(expr)?;
        if x.ty.is_type_param() {
            return self
                .fail(expr.start, format!("cannot use type switch on type parameter value {}", self.describe(&x)));
        }
        if !x.ty.is_interface() {
            return self.fail(expr.start, format!("{} is not an interface", self.describe(&x)));
        }
        Some(x)
    }

    /// The type that a case names, or none for `nil`.
    fn case_type(
        &mut self,
        subject: Option<&Operand>,
        case: &'a Expr,
        seen: &mut Map<Option<Type>, Pos>,
    ) -> Option<Type> {
        let is_nil = self.peek(case) == Some(Meaning::Object(Object::Nil));
        let ty = if is_nil { self.value(case).and(None) } else { Some(self.value_type(case)) };
        if ty.is_some_and(Type::is_invalid) {
            return ty;
        }
        let first = *seen.entry(ty).or_insert(case.start);
        if first != case.start {
            let (shown, first) = (ty.map_or_else(|| "nil".to_string(), |ty| self.show(ty)), self.position(first));
            self.error(case.start, format!("duplicate case {shown} in type switch\n\t{first}: previous case"));
        } else if let Some((subject, ty)) = subject.zip(ty)
            && let Some(cause) = assertion_impossible(subject.ty, ty, self.package)
        {
            let (subject, ty) = (self.describe(subject), self.show(ty));
            self.error(
                case.start,
                format!("impossible type switch case: {case}\n\t{subject} cannot have dynamic type {ty} {cause}"),
            );
        }
        ty
    }

    pub fn select_statement(&mut self, stmt: &'a Select) -> bool {
        self.check_defaults(stmt.clauses.iter().filter(|clause| clause.comm.is_none()).map(|clause| clause.pos));
        let mut terminates = true;
        for clause in &stmt.clauses {
            if let Some(comm) = clause.comm.as_ref().filter(|comm| !communicates(comm)) {
                self.error(comm.start, "select case must be send or receive (possibly with assignment)");
                continue;
            }
            terminates &= self.in_block(|checker| {
                checker.optional_statement(&clause.comm);
                checker.statements(&clause.body)
            });
        }
        terminates && !self.broken.contains(&stmt.id)
    }
}

fn communicates(stmt: &Stmt) -> bool {
    let is_receive = |expr: &Expr| matches!(expr.unparen().kind, ExprKind::Unary { op: UnaryOp::Recv, .. });
    match &stmt.kind {
        StmtKind::Send { .. } => true,
        StmtKind::Expr(expr) => is_receive(expr),
        StmtKind::Assign { values, .. } | StmtKind::Define { values, .. } => {
            matches!(&values[..], [only] if is_receive(only))
        }
        _ => false,
    }
}
