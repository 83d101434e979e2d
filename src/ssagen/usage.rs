//! How a declaration uses its variables, and what each function in it captures and defers.
//!
//! One walk notes what happens, and in which [`Stretch`] of the code. Whether a stretch can run again is known only
//! afterwards, since any later `goto` may go back to it, so the questions that depend on that wait until the end.

use gantry_base::{Map, Set};
use gantry_syntax::ast::{
    Block, Branch, BranchKind, Expr, ExprKind, For, FuncDecl, Group, NodeId, Param, Pos, Range, Signature, Stmt,
    StmtKind, TypeSwitch, UnaryOp, ValueSpec,
};
use gantry_syntax::walk::{Visitor, walk_block, walk_expr, walk_stmt};
use gantry_types::{Builtin, LocalId, Type};
use smallvec::SmallVec;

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
    capture: Capture,
    held: Held,
    /// The index of the declaring function among the open ones.
    level: usize,
    /// Where each of its instances begins.
    home: Stretch,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Capture {
    #[default]
    None,
    /// It does not change once it is captured.
    Copy,
    Reference,
}

/// The dynamic types of all that is assigned to a variable of an interface type.
#[derive(Clone, Copy, Default, PartialEq)]
enum Held {
    #[default]
    Nothing,
    Only(Type),
    Anything,
}

impl Held {
    fn join(self, other: Held) -> Held {
        match (self, other) {
            (Held::Nothing, held) | (held, Held::Nothing) => held,
            _ if self == other => self,
            _ => Held::Anything,
        }
    }
}

impl Variable {
    /// The one dynamic type that it can have, if the assignments show it.
    pub fn only_dynamic_type(self) -> Option<Type> {
        let Held::Only(ty) = self.held else { return None };
        (!self.is_parameter && !self.is_address_taken).then_some(ty)
    }

    /// Whether the program or a closure holds its address.
    pub fn is_shared(self) -> bool {
        self.is_address_taken || self.capture == Capture::Reference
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
    /// By the id of the selector, the number that it takes among the literals.
    pub generic_method_values: Map<NodeId, u32>,
    /// The `defer` statements that one call may run several times.
    pub repeated_defers: Set<Pos>,
}

impl Usage {
    pub fn of_function<'a>(cx: Context<'a>, decl: &'a FuncDecl, block: &'a Block) -> (Usage, Body) {
        let mut survey = Survey::new(cx);
        let body = survey.function(decl.receiver.as_ref(), &decl.signature, block);
        (survey.conclude(), body)
    }

    /// `literals` counts those of the package's initialisers so far.
    pub fn of_initializer<'a>(cx: Context<'a>, value: &'a Expr, literals: &mut u32) -> Usage {
        let mut survey = Survey::new(cx);
        survey.open.push(OpenBody { literals: *literals, ..OpenBody::default() });
        survey.expr(value);
        *literals = survey.open[0].literals;
        survey.conclude()
    }
}

/// A loop, or the code from a label to the end of the loop or body around it. `None` is a whole body.
type Stretch = Option<u32>;

/// The tree of a declaration's stretches, each after the one around it.
#[derive(Default)]
struct Stretches(SmallVec<[StretchData; 8]>);

struct StretchData {
    outer: Stretch,
    repeats: bool,
}

impl Stretches {
    fn add(&mut self, outer: Stretch, repeats: bool) -> u32 {
        self.0.push(StretchData { outer, repeats });
        self.0.len() as u32 - 1
    }

    /// Gives the function from a stretch to the innermost one that holds it and repeats.
    fn innermost_loops(&self) -> impl Fn(Stretch) -> Stretch {
        let mut loops = SmallVec::<[Stretch; 8]>::new();
        for (index, data) in (0..).zip(&self.0) {
            loops.push(if data.repeats { Some(index) } else { data.outer.and_then(|outer| loops[outer as usize]) });
        }
        move |stretch| loops[stretch? as usize]
    }
}

/// A conclusion that holds only if some stretch repeats.
enum Question {
    /// A variable was assigned before its first capture, in this stretch. Can the assignment come again after it?
    AssignedAgain(LocalId, Stretch),
    DeferredAgain(Pos, Stretch),
}

/// Where the value comes from that a variable is given.
#[derive(Clone, Copy)]
enum Source<'a> {
    Zero,
    Expr(&'a Expr),
    /// No expression of its own gives it.
    Unknown,
}

impl<'a> Source<'a> {
    fn nth(values: &'a [Expr], index: usize, targets: usize) -> Self {
        if values.len() == targets { Source::Expr(&values[index]) } else { Source::Unknown }
    }
}

#[derive(Default)]
struct OpenBody {
    body: Body,
    is_range: bool,
    captured: Set<LocalId>,
    results: Vec<LocalId>,
    /// That of the statement at hand.
    stretch: Stretch,
    literals: u32,
    ranges: u32,
}

struct Survey<'a> {
    cx: Context<'a>,
    usage: Usage,
    open: Vec<OpenBody>,
    stretches: Stretches,
    /// The stretch that each label so far begins.
    labels: Map<NodeId, u32>,
    questions: Vec<Question>,
}

impl<'a> Survey<'a> {
    fn new(cx: Context<'a>) -> Self {
        Survey {
            cx,
            usage: Usage::default(),
            open: Vec::new(),
            stretches: Stretches::default(),
            labels: Map::default(),
            questions: Vec::new(),
        }
    }

    fn conclude(self) -> Usage {
        let Survey { mut usage, stretches, questions, .. } = self;
        let loop_around = stretches.innermost_loops();
        for question in questions {
            match question {
                Question::AssignedAgain(local, captured_in) => {
                    let variable = usage.variables.entry(local).or_default();
                    // A loop that also holds the declaration makes a new variable each time.
                    if loop_around(captured_in) != loop_around(variable.home) {
                        variable.capture = Capture::Reference;
                    }
                }
                Question::DeferredAgain(pos, stretch) => {
                    usage.repeated_defers.extend(loop_around(stretch).and(Some(pos)))
                }
            }
        }
        usage
    }

    fn current(&mut self) -> &mut OpenBody {
        self.open.last_mut().expect("a body is open")
    }

    /// The innermost function of the source, followed by the range bodies that are open in it.
    fn owner_and_ranges(&mut self) -> &mut [OpenBody] {
        let owner = self.open.iter().rposition(|open| !open.is_range).expect("a function is open");
        &mut self.open[owner..]
    }

    fn owner(&mut self) -> &mut OpenBody {
        &mut self.owner_and_ranges()[0]
    }

    fn variable(&mut self, local: LocalId) -> &mut Variable {
        self.usage.variables.entry(local).or_default()
    }

    fn begin_stretch(&mut self, repeats: bool) -> u32 {
        let outer = self.current().stretch;
        let stretch = self.stretches.add(outer, repeats);
        self.current().stretch = Some(stretch);
        stretch
    }

    fn in_loop(&mut self, visit: impl FnOnce(&mut Self)) {
        let outer = self.current().stretch;
        self.begin_stretch(true);
        visit(self);
        self.current().stretch = outer;
    }

    fn in_body(&mut self, body: OpenBody, visit: impl FnOnce(&mut Self)) -> Body {
        self.open.push(body);
        visit(self);
        self.open.pop().expect("it was opened above").body
    }

    /// What a variable comes to hold from this source.
    fn held(&self, local: LocalId, source: Source<'a>) -> Held {
        match source {
            Source::Zero => Held::Nothing,
            _ if !self.cx.local_type(local).is_interface() => Held::Nothing,
            Source::Unknown => Held::Anything,
            Source::Expr(value) if self.cx.is_nil(value) => Held::Nothing,
            Source::Expr(value) if !self.cx.ty(value).is_interface() => Held::Only(self.cx.ty(value)),
            Source::Expr(value) => {
                self.cx.conversion(value).map_or(Held::Anything, |operand| self.held(local, Source::Expr(operand)))
            }
        }
    }

    fn declare(&mut self, local: LocalId, source: Source<'a>) -> &mut Variable {
        let held = self.held(local, source);
        let level = self.open.len() - 1;
        let home = self.current().stretch;
        let variable = self.variable(local);
        *variable = Variable { held, level, home, ..Variable::default() };
        variable
    }

    fn write(&mut self, local: LocalId, source: Source<'a>) {
        let held = self.held(local, source);
        let variable = self.variable(local);
        variable.held = variable.held.join(held);
        variable.is_assigned = true;
        if variable.capture == Capture::Copy {
            variable.capture = Capture::Reference;
        }
    }

    fn mention(&mut self, local: LocalId) {
        let variable = self.usage.variables.entry(local).or_default();
        let [declaring, inner @ ..] = &mut self.open[variable.level..] else { unreachable!("its function is open") };
        if !inner.is_empty() && variable.capture == Capture::None {
            // Every `return` sets the results.
            let can_copy = !declaring.results.contains(&local) && self.cx.local_type(local).size() <= MAX_CAPTURED_SIZE;
            variable.capture = if can_copy { Capture::Copy } else { Capture::Reference };
            if variable.is_assigned {
                self.questions.push(Question::AssignedAgain(local, declaring.stretch));
            }
        }
        for open in inner {
            if open.captured.insert(local) {
                open.body.captures.push(local);
            }
        }
    }

    /// The values come first, because a literal among them captures before the assignment happens.
    fn assign(&mut self, targets: &'a [Expr], values: &'a [Expr]) {
        let info = self.cx.info;
        targets.iter().filter(|target| !info.defines(target.id)).chain(values).for_each(|expr| self.expr(expr));
        for (index, target) in targets.iter().enumerate() {
            let source = Source::nth(values, index, targets.len());
            match self.cx.enclosing_variable(target) {
                Some(local) if info.defines(target.id) => _ = self.declare(local, source),
                Some(local) => self.write(local, source),
                None => {}
            }
        }
    }

    fn var_spec(&mut self, spec: &'a ValueSpec) {
        let ValueSpec { names, values, .. } = spec;
        values.iter().for_each(|value| self.expr(value));
        for (index, name) in names.iter().enumerate() {
            let source = if values.is_empty() { Source::Zero } else { Source::nth(values, index, names.len()) };
            if let Some(local) = self.cx.info.local_id(name.id) {
                self.declare(local, source);
            }
        }
    }

    fn take_address(&mut self, expr: &'a Expr) {
        if let Some(local) = self.cx.enclosing_variable(expr) {
            self.variable(local).is_address_taken = true;
        }
    }

    fn function(&mut self, receiver: Option<&'a Param>, signature: &'a Signature, block: &'a Block) -> Body {
        let results = self.cx.parameters(&signature.results).collect();
        self.in_body(OpenBody { results, ..OpenBody::default() }, |this| {
            for local in this.cx.parameters(receiver.into_iter().chain(&signature.params).chain(&signature.results)) {
                this.declare(local, Source::Zero).is_parameter = true;
            }
            walk_block(this, block);
        })
    }

    fn for_loop(&mut self, for_loop: &'a For) {
        for_loop.init.iter().for_each(|init| self.stmt(init));
        self.in_loop(|this| {
            for local in iteration_variables(this.cx, for_loop) {
                this.variable(local).home = this.current().stretch;
            }
            // An iteration's variables see the post statement before the body.
            for_loop.post.iter().for_each(|post| this.stmt(post));
            for_loop.cond.iter().for_each(|cond| this.expr(cond));
            walk_block(this, &for_loop.body);
        });
    }

    fn range(&mut self, range: &'a Range) {
        self.expr(&range.subject);
        let iterations_share = range.define && !self.cx.has_per_iteration_variables();
        if iterations_share {
            self.assign(&range.targets, &[]);
        }
        let iteration = |this: &mut Self| {
            if iterations_share {
                for local in range.targets.iter().filter_map(|target| this.cx.info.local_id(target.id)) {
                    this.mention(local);
                    this.write(local, Source::Unknown);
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
        let number = self.owner().ranges;
        let body = self.in_body(OpenBody { is_range: true, ..OpenBody::default() }, iteration);
        self.usage.bodies.insert(range.id, Body { number, ..body });
    }

    fn type_switch(&mut self, switch: &'a TypeSwitch) {
        switch.init.iter().for_each(|init| self.stmt(init));
        self.expr(&switch.subject);
        for clause in &switch.clauses {
            if let Some(local) = self.cx.info.local_id(clause.id) {
                self.declare(local, Source::Unknown);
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
        if let stretch @ Some(_) = self.current().stretch {
            self.questions.push(Question::DeferredAgain(stmt.start, stretch));
        }
    }

    fn selector(&mut self, expr: &'a Expr) {
        if let Some((base, method)) = self.cx.method(expr)
            && method.has_pointer_receiver()
            && inline_field(self.cx.ty(base), &method.fields).is_some_and(|ty| !ty.is_pointer())
        {
            self.take_address(base);
        }
        walk_expr(self, expr);
    }
}

impl<'a> Visitor<'a> for Survey<'a> {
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
            ExprKind::Index { base, .. } if self.cx.is_instance(base) => return self.expr(base),
            ExprKind::Index { base, .. } if is_array(self.cx.ty(base)) => {
                self.cx.enclosing_variable(base).into_iter().for_each(|local| self.variable(local).is_indexed = true);
            }
            ExprKind::Selector { .. } => {
                self.selector(expr);
                if self.cx.generic_method(expr).is_some() {
                    self.owner().literals += 1;
                    let number = self.owner().literals;
                    self.usage.generic_method_values.insert(expr.id, number);
                }
                return;
            }
            ExprKind::Call { func, args, .. } if self.cx.method(func).is_some() => {
                self.selector(self.cx.without_type_args(func));
                return args.iter().for_each(|arg| self.expr(arg));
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
            StmtKind::Decl(Group::Var(specs)) => specs.iter().for_each(|spec| self.var_spec(spec)),
            StmtKind::Decl(_) => {}
            StmtKind::Labeled { label, stmt } => {
                let stretch = self.begin_stretch(false);
                self.labels.insert(label.id, stretch);
                self.current().body.labels.insert(label.id);
                self.stmt(stmt);
            }
            StmtKind::Branch(Branch { kind: BranchKind::Goto, target: Some(label), .. }) => {
                if let Some(&earlier) = self.labels.get(label) {
                    self.stretches.0[earlier as usize].repeats = true;
                }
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
                if outcome != Some(true) {
                    branch.otherwise.iter().for_each(|otherwise| self.stmt(otherwise));
                }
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
