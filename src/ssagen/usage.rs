//! How a declaration uses its variables, and what each function in it captures and defers.

use gantry_base::{Map, Set};
use gantry_syntax::ast::{
    Block, BranchKind, Expr, ExprKind, For, FuncDecl, Group, NodeId, Param, Pos, Range, Signature, Stmt, StmtKind,
    TypeSwitch, UnaryOp,
};
use gantry_syntax::walk::{Visitor, walk_block, walk_expr, walk_stmt};
use gantry_types::{Builtin, LocalId, Type};

use crate::context::{Context, inline_field, is_array};

/// A larger variable is captured by reference even if it never changes.
const MAX_CAPTURED_SIZE: u64 = 128;

#[derive(Clone, Copy, Default)]
pub struct Variable {
    /// All or part of it is assigned after its declaration.
    pub is_assigned: bool,
    /// An array in it is indexed.
    pub is_indexed: bool,
    pub is_parameter: bool,
    is_address_taken: bool,
    is_captured: bool,
    /// A copy made at the first capture could go stale.
    changes_after_capture: bool,
    /// The index of the declaring function among the open ones.
    level: usize,
    loop_depth: u32,
    held: Held,
}

/// The dynamic types of all that is assigned to a variable of an interface type.
#[derive(Clone, Copy, Default, PartialEq)]
enum Held {
    #[default]
    Nothing,
    Only(Type),
    Anything,
}

impl Variable {
    /// The one dynamic type that it can have, if the assignments show it.
    pub fn only_dynamic_type(self) -> Option<Type> {
        let Held::Only(ty) = self.held else { return None };
        (!self.is_parameter && !self.is_address_taken).then_some(ty)
    }

    /// Whether the program or a closure holds its address.
    pub fn is_shared(self) -> bool {
        self.is_address_taken || self.is_captured && self.changes_after_capture
    }
}

/// A declared function, a literal, or the body of a range over a function.
#[derive(Clone, Default)]
pub struct Body {
    /// The number in the name of a literal or a range body.
    pub number: u32,
    pub captures: Vec<LocalId>,
    /// It defers, perhaps from a range body inside it.
    pub defers: bool,
    /// What it defers may call `recover`.
    pub may_be_recovered: bool,
    calls_recover: bool,
    pub labels: Set<NodeId>,
}

#[derive(Default)]
pub struct Usage {
    pub variables: Map<LocalId, Variable>,
    /// By the id of the literal or the range statement.
    pub bodies: Map<NodeId, Body>,
    /// The `defer` statements that one call may run several times.
    pub repeated_defers: Set<Pos>,
}

impl Usage {
    pub fn of_function<'a>(cx: Context<'a>, decl: &'a FuncDecl, block: &'a Block) -> (Usage, Body) {
        let mut analysis = Analysis { cx, usage: Usage::default(), open: Vec::new() };
        let body = analysis.function(decl.receiver.as_ref(), &decl.signature, block);
        (analysis.usage, body)
    }

    /// `literals` counts those of the package's initialisers so far.
    pub fn of_initializer<'a>(cx: Context<'a>, value: &'a Expr, literals: &mut u32) -> Usage {
        let open = vec![OpenBody { literals: *literals, ..OpenBody::default() }];
        let mut analysis = Analysis { cx, usage: Usage::default(), open };
        analysis.expr(value);
        *literals = analysis.open[0].literals;
        analysis.usage
    }
}

#[derive(Default)]
struct OpenBody<'a> {
    body: Body,
    block: Option<&'a Block>,
    is_range: bool,
    captured: Set<LocalId>,
    results: Vec<LocalId>,
    /// Counts the loops around the current statement, and the labels before it that a `goto` goes back to.
    loop_depth: u32,
    looping_labels: Option<Set<NodeId>>,
    literals: u32,
    ranges: u32,
}

struct Analysis<'a> {
    cx: Context<'a>,
    usage: Usage,
    open: Vec<OpenBody<'a>>,
}

impl<'a> Analysis<'a> {
    fn current(&mut self) -> &mut OpenBody<'a> {
        self.open.last_mut().expect("a body is open")
    }

    /// The innermost function of the source, followed by the range bodies that are open in it.
    fn owner_and_ranges(&mut self) -> &mut [OpenBody<'a>] {
        let owner = self.open.iter().rposition(|open| !open.is_range).expect("a function is open");
        &mut self.open[owner..]
    }

    fn owner(&mut self) -> &mut OpenBody<'a> {
        &mut self.owner_and_ranges()[0]
    }

    fn variable(&mut self, local: LocalId) -> &mut Variable {
        self.usage.variables.entry(local).or_default()
    }

    fn declare(&mut self, local: LocalId) {
        let (level, loop_depth) = (self.open.len() - 1, self.current().loop_depth);
        self.usage.variables.insert(local, Variable { level, loop_depth, ..Variable::default() });
    }

    fn mention(&mut self, local: LocalId) {
        let variable = self.usage.variables.entry(local).or_default();
        if variable.level + 1 == self.open.len() {
            return;
        }
        let declaring = &self.open[variable.level];
        if !std::mem::replace(&mut variable.is_captured, true) {
            // Outside a loop, the assignments so far cannot run again after the capture.
            variable.changes_after_capture &= declaring.loop_depth != variable.loop_depth;
            variable.changes_after_capture |=
                declaring.results.contains(&local) || self.cx.local_type(local).size() > MAX_CAPTURED_SIZE;
        }
        for open in &mut self.open[variable.level + 1..] {
            if open.captured.insert(local) {
                open.body.captures.push(local);
            }
        }
    }

    fn change(&mut self, local: LocalId) {
        let variable = self.variable(local);
        (variable.is_assigned, variable.changes_after_capture) = (true, true);
    }

    /// The values come first, because a literal among them captures before the assignment happens.
    fn assign(&mut self, targets: &'a [Expr], values: &'a [Expr]) {
        let info = self.cx.info;
        targets.iter().filter(|target| !info.defines(target.id)).chain(values).for_each(|expr| self.expr(expr));
        for (index, target) in targets.iter().enumerate() {
            let Some(local) = self.cx.enclosing_variable(target) else { continue };
            if info.defines(target.id) {
                self.declare(local)
            } else {
                self.change(local)
            }
            self.hold(local, if values.len() == targets.len() { Some(&values[index]) } else { None });
        }
    }

    /// `value` is `None` if no expression of its own gives it.
    fn hold(&mut self, local: LocalId, value: Option<&'a Expr>) {
        if !self.cx.local_type(local).is_interface() || value.is_some_and(|value| self.cx.is_nil(value)) {
            return;
        }
        let concrete = value.map(|value| self.cx.ty(self.cx.conversion(value).unwrap_or(value)));
        let new = concrete.filter(|ty| !ty.is_interface()).map_or(Held::Anything, Held::Only);
        let held = &mut self.variable(local).held;
        *held = if [Held::Nothing, new].contains(held) { new } else { Held::Anything };
    }

    fn take_address(&mut self, expr: &'a Expr) {
        if let Some(local) = self.cx.enclosing_variable(expr) {
            self.variable(local).is_address_taken = true;
        }
    }

    fn function(&mut self, receiver: Option<&'a Param>, signature: &'a Signature, block: &'a Block) -> Body {
        let results: Vec<LocalId> = self.cx.parameters(&signature.results).collect();
        self.open.push(OpenBody { block: Some(block), results: results.clone(), ..OpenBody::default() });
        let params = self.cx.parameters(receiver.into_iter().chain(&signature.params));
        for local in params.chain(results) {
            self.declare(local);
            self.variable(local).is_parameter = true;
        }
        walk_block(self, block);
        self.open.pop().expect("it was opened above").body
    }

    fn in_loop(&mut self, visit: impl FnOnce(&mut Self)) {
        let depth = self.current().loop_depth;
        self.current().loop_depth += 1;
        visit(self);
        self.current().loop_depth = depth;
    }

    fn for_loop(&mut self, for_loop: &'a For) {
        for_loop.init.iter().for_each(|init| self.stmt(init));
        self.in_loop(|this| {
            for local in iteration_variables(this.cx, for_loop) {
                this.variable(local).loop_depth = this.current().loop_depth;
            }
            // An iteration's variables see the post statement before the body.
            for_loop.post.iter().for_each(|post| this.stmt(post));
            for_loop.cond.iter().for_each(|cond| this.expr(cond));
            walk_block(this, &for_loop.body);
        });
    }

    fn range(&mut self, range: &'a Range) {
        self.expr(&range.subject);
        if range.define && !self.cx.has_per_iteration_variables() {
            self.assign(&range.targets, &[]);
        }
        let iteration = |this: &mut Self| {
            if range.define && !this.cx.has_per_iteration_variables() {
                for local in range.targets.iter().filter_map(|target| this.cx.info.local_id(target.id)) {
                    this.mention(local);
                    this.change(local);
                }
            } else {
                this.assign(&range.targets, &[]);
            }
            walk_block(this, &range.body);
        };
        if self.cx.ty(&range.subject).as_signature().is_none() {
            return self.in_loop(iteration);
        }
        self.owner().ranges += 1;
        let body = Body { number: self.owner().ranges, ..Body::default() };
        self.open.push(OpenBody { body, block: Some(&range.body), is_range: true, ..OpenBody::default() });
        iteration(self);
        self.usage.bodies.insert(range.id, self.open.pop().expect("it was opened above").body);
    }

    fn type_switch(&mut self, switch: &'a TypeSwitch) {
        switch.init.iter().for_each(|init| self.stmt(init));
        self.expr(&switch.subject);
        for clause in &switch.clauses {
            if let Some(local) = self.cx.info.local_id(clause.id) {
                self.declare(local);
                self.hold(local, None);
            }
            clause.body.iter().for_each(|stmt| self.stmt(stmt));
        }
    }

    fn defer(&mut self, stmt: &'a Stmt, call: &'a Expr) {
        self.expr(call);
        let ExprKind::Call { func, .. } = &call.unparen().kind else { unreachable!("only calls are deferred") };
        let may_recover = match self.usage.bodies.get(&func.unparen().id) {
            Some(literal) => literal.calls_recover,
            None => self.cx.builtin(func).is_none(),
        };
        self.owner().body.may_be_recovered |= may_recover;
        self.owner_and_ranges().iter_mut().for_each(|open| open.body.defers = true);
        if self.current().loop_depth > 0 {
            self.usage.repeated_defers.insert(stmt.start);
        }
    }

    fn label(&mut self, label: NodeId) {
        let current = self.current();
        current.body.labels.insert(label);
        let block = current.block.expect("a label is in a block");
        if current.looping_labels.get_or_insert_with(|| looping_labels(block)).contains(&label) {
            current.loop_depth += 1;
        }
    }
}

impl<'a> Visitor<'a> for Analysis<'a> {
    fn expr(&mut self, expr: &'a Expr) {
        if self.cx.constant(expr).is_some() {
            return;
        }
        match &expr.kind {
            ExprKind::Name(_) => self.cx.local(expr).into_iter().for_each(|local| self.mention(local)),
            ExprKind::FuncLit(literal) => {
                self.owner().literals += 1;
                let number = self.owner().literals;
                let body = self.function(None, &literal.signature, &literal.body);
                self.usage.bodies.insert(expr.id, Body { number, ..body });
                return;
            }
            ExprKind::Unary { op: UnaryOp::Address, operand } => self.take_address(operand),
            ExprKind::Slice { base, .. } if is_array(self.cx.ty(base)) => self.take_address(base),
            ExprKind::Index { base, .. } if self.cx.info.type_args(base.unparen().id).is_some() => return,
            ExprKind::Index { base, .. } if is_array(self.cx.ty(base)) => {
                self.cx.enclosing_variable(base).into_iter().for_each(|local| self.variable(local).is_indexed = true);
            }
            ExprKind::Selector { .. } => {
                if let Some((base, method)) = self.cx.method(expr)
                    && method.has_pointer_receiver()
                    && inline_field(self.cx.ty(base), &method.fields).is_some_and(|ty| !ty.is_pointer())
                {
                    self.take_address(base);
                }
            }
            ExprKind::Call { func, .. } if self.cx.builtin(func) == Some(Builtin::Recover) => {
                self.owner().body.calls_recover = true;
            }
            _ => {}
        }
        walk_expr(self, expr);
    }

    fn stmt(&mut self, stmt: &'a Stmt) {
        match &stmt.kind {
            StmtKind::Decl(Group::Var(specs)) => {
                for spec in specs {
                    spec.values.iter().for_each(|value| self.expr(value));
                    let info = self.cx.info;
                    for (index, name) in spec.names.iter().enumerate() {
                        let Some(local) = info.local_id(name.id) else { continue };
                        self.declare(local);
                        match spec.values.len() {
                            0 => {}
                            count if count == spec.names.len() => self.hold(local, Some(&spec.values[index])),
                            _ => self.hold(local, None),
                        }
                    }
                }
            }
            StmtKind::Decl(_) => {}
            StmtKind::Labeled { label, stmt } => {
                self.label(label.id);
                self.stmt(stmt);
            }
            StmtKind::Assign { targets, values } | StmtKind::Define { targets, values } => self.assign(targets, values),
            StmtKind::IncDec { target, .. } => self.assign(std::slice::from_ref(target), &[]),
            StmtKind::OpAssign { target, value, .. } => {
                self.assign(std::slice::from_ref(target), std::slice::from_ref(value));
            }
            StmtKind::Defer(call) => self.defer(stmt, call),
            StmtKind::Return(values) if !values.is_empty() => {
                values.iter().for_each(|value| self.expr(value));
                if self.current().is_range {
                    self.owner().results.clone().into_iter().for_each(|result| self.mention(result));
                }
            }
            StmtKind::If(branch) => {
                branch.init.iter().for_each(|init| self.stmt(init));
                self.expr(&branch.cond);
                let outcome = self.cx.known_outcome(&branch.cond);
                if outcome != Some(false) {
                    walk_block(self, &branch.then);
                }
                branch.otherwise.iter().filter(|_| outcome != Some(true)).for_each(|otherwise| self.stmt(otherwise));
            }
            StmtKind::For(for_loop) => self.for_loop(for_loop),
            StmtKind::Range(range) => self.range(range),
            StmtKind::TypeSwitch(switch) => self.type_switch(switch),
            _ => walk_stmt(self, stmt),
        }
    }
}

/// The variables of a three-clause loop that each iteration has its own copy of.
pub fn iteration_variables<'a>(cx: Context<'a>, for_loop: &'a For) -> impl Iterator<Item = LocalId> {
    let targets = match &for_loop.init {
        Some(Stmt { kind: StmtKind::Define { targets, .. }, .. }) if cx.has_per_iteration_variables() => &targets[..],
        _ => &[],
    };
    targets.iter().filter_map(move |target| cx.local(target))
}

/// The labels that a later `goto` goes back to.
fn looping_labels(block: &Block) -> Set<NodeId> {
    #[derive(Default)]
    struct Labels {
        seen: Set<NodeId>,
        looping: Set<NodeId>,
    }
    impl<'a> Visitor<'a> for Labels {
        fn expr(&mut self, _: &'a Expr) {}

        fn stmt(&mut self, stmt: &'a Stmt) {
            match &stmt.kind {
                StmtKind::Labeled { label, .. } => self.seen.extend([label.id]),
                StmtKind::Branch(branch) if branch.kind == BranchKind::Goto => {
                    self.looping.extend(branch.target.filter(|label| self.seen.contains(label)));
                }
                _ => {}
            }
            walk_stmt(self, stmt);
        }
    }
    let mut labels = Labels::default();
    walk_block(&mut labels, block);
    labels.looping
}
