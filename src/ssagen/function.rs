//! The start and the end of a function, and function literals.

use gantry_base::Symbol;
use gantry_contract::package;
use gantry_ssa::{Attributes, DebugLevel, Exit, FuncKind, FuncRef, Op, Placement, Value, Values};
use gantry_syntax::ast::{Block, Expr, FuncLit, Group, Param, Pos, Signature, Stmt, StmtKind};
use gantry_types::{Builtin, CheckedFunc, Field, LocalId, Name, Pragmas, Substitution, Type};
use smallvec::SmallVec;

use crate::builder::{Builder, Scope, is_runtime_package};
use crate::context::Context;
use crate::emit::{Emitter, Operand};
use crate::order::{Arg, TargetTypes};
use crate::stmt::Jump;
use crate::usage::{Body, Usage};
use crate::variable::Binding;
use crate::{Built, Labelled, Settings};

pub fn declared(id: FuncRef, args: &'static [Type], checked: &CheckedFunc<'_>, settings: Settings) -> Built {
    let CheckedFunc { func, decl, source, ref info, language } = *checked;
    let cx = Context { info, source, substitution: Substitution::new(func.type_params(), args), language };
    let has = |pragma| func.pragmas().contains(pragma);
    let attributes = Attributes {
        no_split: has(Pragmas::NOSPLIT),
        no_inline: has(Pragmas::NOINLINE | Pragmas::CGO_UNSAFE_ARGS),
        no_polls: has(Pragmas::NOSPLIT) || is_runtime_package(func.package()),
        system_stack: has(Pragmas::SYSTEMSTACK),
        contiguous_args: has(Pragmas::CGO_UNSAFE_ARGS),
        is_formula: decl.body.as_ref().is_some_and(|block| is_formula(cx, block)),
        watch: settings.watch(if has(Pragmas::NORACE) { package::RUNTIME } else { func.package().path().as_str() }),
        ..Attributes::default()
    };
    let block = decl.body.as_ref().expect("a function without a body is not built");
    let mut builder =
        Builder::new(cx, func.package(), Emitter::new(id, source.position(decl.pos), attributes, false), settings);
    builder.checks_pointers &= !has(Pragmas::NOCHECKPTR | Pragmas::CGO_UNSAFE_ARGS);
    builder.add_label(decl.name.pos, || Labelled::Function);
    let body;
    (builder.usage, body) = Usage::of_function(cx, decl, block);
    match attributes.contiguous_args {
        true => builder.declare_contiguous(decl.receiver.as_ref(), &decl.signature),
        false => builder.declare_signature(decl.receiver.as_ref(), &decl.signature, &body),
    }
    if decl.name.name == "init" && decl.receiver.is_none() && !is_idle(cx, &block.stmts) {
        builder.count_as_work();
    }
    builder.function_body(&body, block);
    builder.finish()
}

/// Whether nothing is left of the statements without the branches that constants rule out.
fn is_idle(cx: Context, stmts: &[Stmt]) -> bool {
    stmts.iter().all(|stmt| match &stmt.kind {
        StmtKind::Empty | StmtKind::Decl(Group::Const(_) | Group::Type(_)) => true,
        StmtKind::Block(block) => is_idle(cx, &block.stmts),
        StmtKind::If(branch) if branch.init.is_none() => match cx.known_outcome(&branch.cond) {
            Some(true) => is_idle(cx, &branch.then.stmts),
            Some(false) => branch.otherwise.iter().all(|stmt| is_idle(cx, std::slice::from_ref(stmt))),
            None => false,
        },
        _ => false,
    })
}

/// Whether the body only returns one expression, which has no `new` and selects no field.
fn is_formula<'a>(cx: Context<'a>, block: &'a Block) -> bool {
    let [Stmt { kind: StmtKind::Return(values), .. }] = &block.stmts[..] else { return false };
    let [value] = &values[..] else { return false };
    !cx.any_within(value, |expr| cx.builtin_call(expr, Builtin::New).is_some() || cx.field(expr).is_some())
}

impl<'a> Builder<'a> {
    fn declare_signature(&mut self, receiver: Option<&'a Param>, signature: &'a Signature, body: &Body) {
        let (cx, values) = (self.cx, self.code.params());
        let params = || cx.parameters(receiver.into_iter().chain(&signature.params)).zip(values.iter().copied());
        params().for_each(|(local, value)| self.note_parameter(local, value));
        for (index, (local, value)) in (0..).zip(params()) {
            self.label_parameter(local, index);
            if !matches!(self.cx.info.local(local).name.as_str(), "" | "_") {
                self.declare(local, Operand::Value(value));
            }
        }
        let results: Vec<LocalId> = self.cx.parameters(&signature.results).collect();
        self.describe_results(&results);
        let are_visible = body.defers
            || self.debug == DebugLevel::Unoptimized
            || results.iter().any(|result| self.usage.variables[result].is_shared());
        if are_visible || signature.results.iter().any(|result| !result.names.is_empty()) {
            for &result in &results {
                if body.defers {
                    self.declare_in_memory(result);
                } else {
                    self.usage.variables.entry(result).or_default().is_assigned |= are_visible;
                    self.declare_zero(result);
                }
            }
        }
        (self.scope.results, self.scope.results_are_visible) = (results, are_visible);
    }

    /// Puts the parameters and results in one struct, so that the address of the first leads to the others.
    fn declare_contiguous(&mut self, receiver: Option<&'a Param>, signature: &'a Signature) {
        let params = self.cx.parameters(receiver.into_iter().chain(&signature.params));
        self.scope.results = self.cx.parameters(&signature.results).collect();
        self.scope.results_are_visible = true;
        let locals: Vec<LocalId> = params.chain(self.scope.results.iter().copied()).collect();
        let blank = Name::new(Symbol::new("_"), Symbol::default());
        let mut fields: Vec<Field> = locals.iter().map(|&local| Field::new(blank, self.cx.local_type(local))).collect();
        // As in gc's frames, the results start at a whole word.
        let first_result = locals.len() - self.scope.results.len();
        fields.insert(first_result, Field::new(blank, Type::array(Type::uintptr(), 0)));
        let frame = self.code.alloc(Type::structure(&fields), self.placement);
        let mut values = self.code.params().into_iter();
        for (index, local) in locals.into_iter().enumerate() {
            let address = self.code.field_address(frame, (index + usize::from(index >= first_result)) as u32);
            values.next().into_iter().for_each(|value| self.code.store(address, Operand::Value(value)));
            self.bind(local, Binding::Memory(address));
        }
    }

    fn function_body(&mut self, body: &Body, block: &'a Block) {
        self.mark_body();
        self.scope.defers = body.defers;
        if body.defers {
            let results: Values = self.scope.results.iter().map(|&result| self.variable_address(result)).collect();
            self.code.effect(Op::DeferFrame { may_recover: body.may_be_recovered }, &results);
        }
        self.statements_without_scope(&block.stmts);
        self.at(block.rbrace);
        match self.scope.results.is_empty() {
            true => self.leave(),
            false => self.code.exit(Exit::Unreachable),
        }
    }

    pub fn return_values(&mut self, pos: Pos, values: &'a [Expr]) {
        let results = self.scope.results.clone();
        if !values.is_empty() {
            let types: TargetTypes = results.iter().map(|&result| Some(self.cx.local_type(result))).collect();
            let args = self.prepare_list(values, &types);
            let mut pairs: SmallVec<[_; 4]> = args.into_iter().zip(&results).collect();
            if self.scope.results_are_visible {
                // A result that is returned as itself is not written: another goroutine may be reading it.
                pairs.retain(
                    |(arg, result)| !matches!(arg, Arg::Expr(expr) if self.cx.local(expr.unparen()) == Some(**result)),
                );
            }
            if let ([(arg, result)], true) = (&pairs[..], self.scope.results_are_visible) {
                let operand = self.arg_operand(*arg, self.cx.local_type(**result));
                self.assign_variable(**result, operand);
            } else {
                let values: Values =
                    pairs.iter().map(|&(arg, &result)| self.arg_as(arg, self.cx.local_type(result))).collect();
                self.at(pos);
                if !self.scope.results_are_visible {
                    return self.code.exit(Exit::Return(values));
                }
                pairs
                    .iter()
                    .zip(values)
                    .for_each(|(&(_, &result), value)| self.assign_variable(result, Operand::Value(value)));
            }
        }
        self.at(pos);
        self.jump(Jump::Return);
    }

    /// Returns what the result variables hold, after the deferred calls.
    pub fn leave(&mut self) {
        if self.scope.defers {
            self.code.effect(Op::RunDefers, &[]);
        }
        let results = self.scope.results.clone();
        let read = |result| {
            let operand = self.variable(result);
            self.code.load(operand)
        };
        let values = results.into_iter().map(read).collect();
        self.code.exit(Exit::Return(values));
    }

    pub fn literal_id(&self, kind: &str, number: u32, ty: Type) -> FuncRef {
        let suffix = Symbol::new(&format!("{kind}{number}"));
        FuncRef::new(FuncKind::Literal { parent: self.scope.owner, suffix, ty: ty.underlying() })
    }

    /// `.func1`, or `.1` inside another literal.
    pub fn numbered_literal(&self, number: u32, ty: Type) -> FuncRef {
        let kind = if matches!(self.scope.owner.kind(), FuncKind::Literal { .. }) { "." } else { ".func" };
        self.literal_id(kind, number, ty)
    }

    pub fn func_literal(&mut self, expr: &'a Expr, literal: &'a FuncLit) -> Value {
        let (id, captured) = self.build_literal(expr, literal);
        self.at(expr.pos);
        self.code.emit(Op::Closure(id, Placement::Open), &captured, self.cx.ty(expr))
    }

    /// Gives the function, and the values of its free variables.
    pub fn build_literal(&mut self, expr: &'a Expr, literal: &'a FuncLit) -> (FuncRef, Values) {
        let body = self.usage.bodies[&expr.id].clone();
        let id = self.numbered_literal(body.number, self.cx.ty(expr));
        let (captured, _) = self.nested(id, expr.pos, &body, Scope::new(id), |this| {
            this.add_label(expr.pos, || Labelled::Function);
            this.declare_signature(None, &literal.signature, &body);
            this.function_body(&body, &literal.body);
        });
        (id, captured)
    }

    /// Builds a function inside the current one. Gives what it captures, and its scope as `build` left it.
    pub fn nested(
        &mut self,
        id: FuncRef,
        pos: Pos,
        body: &Body,
        scope: Scope,
        build: impl FnOnce(&mut Self),
    ) -> (Values, Scope) {
        let held: Values = body.captures.iter().map(|&local| self.capture(local)).collect();
        let code = Emitter::new(id, self.cx.source.position(pos), self.literal_attributes, false);
        let outer_code = std::mem::replace(&mut self.code, code);
        let outer_scope = std::mem::replace(&mut self.scope, scope);
        let mut captured = Values::new();
        for (&local, value) in body.captures.iter().zip(held) {
            let inner = self.code.carry(&outer_code, value, &mut captured);
            self.bind_captured(local, inner);
        }
        let place = self.literals.len();
        build(self);
        self.literals.insert(place, std::mem::replace(&mut self.code, outer_code).finish());
        (captured, std::mem::replace(&mut self.scope, outer_scope))
    }

    pub fn closure(&mut self, id: FuncRef, captured: &[Value], placement: Placement) -> Value {
        self.code.emit(Op::Closure(id, placement), captured, id.ty())
    }
}
