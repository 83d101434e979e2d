//! Expressions: names, selectors and operators. All have been prepared (see [`crate::order`]) unless a method says so.

use gantry_ssa::{Binary, Block, Op, Placement, Unary, Value, Values};
use gantry_syntax::ast::{BinaryOp, Expr, ExprKind, UnaryOp};
use gantry_types::{Const, Type};

use crate::builder::Builder;
use crate::context::{is_array, is_byte_slice};
use crate::emit::{Emitter, Operand, integer_bits};

impl<'a> Builder<'a> {
    pub fn value(&mut self, expr: &'a Expr) -> Value {
        let operand = self.operand(expr);
        self.code.load(operand)
    }

    pub fn value_as(&mut self, expr: &'a Expr, ty: Type) -> Value {
        let operand = self.operand_as(expr, ty);
        self.code.load(operand)
    }

    /// The expression as it is assigned to a variable of the type.
    pub fn operand_as(&mut self, expr: &'a Expr, ty: Type) -> Operand {
        if self.cx.is_nil(expr) {
            return Operand::Value(self.code.zero(ty));
        }
        if let Some(constant) = self.cx.constant(expr)
            && !ty.is_interface()
        {
            return Operand::Value(self.code.constant(constant, ty));
        }
        let operand = self.operand(expr);
        let first = self.code.count();
        let coerced = self.code.coerce_operand(operand, ty);
        self.label_boxes(first, expr);
        coerced
    }

    /// The address of an addressable expression.
    pub fn address(&mut self, expr: &'a Expr) -> Value {
        let operand = match &expr.unparen().kind {
            ExprKind::Index { base, indices } => self.element(expr.unparen(), base, &indices[0], false),
            _ => self.operand(expr),
        };
        let Operand::Memory(address) = operand else { unreachable!("what is addressed is in memory") };
        address
    }

    pub fn operand(&mut self, expr: &'a Expr) -> Operand {
        self.labelling(expr, |this| this.unlabelled_operand(expr))
    }

    fn unlabelled_operand(&mut self, expr: &'a Expr) -> Operand {
        if let Some(constant) = self.cx.constant(expr) {
            return Operand::Value(self.code.constant(constant, self.cx.ty(expr)));
        }
        if !self.early.is_empty()
            && let Some(value) = self.early.remove(&expr.id)
        {
            return Operand::Value(value);
        }
        Operand::Value(match &expr.kind {
            ExprKind::Paren(inner) => return self.operand(inner),
            ExprKind::Name(_) | ExprKind::Selector { .. } => return self.name_or_selector(expr),
            ExprKind::Index { base, .. } if self.cx.is_instance(base) => return self.operand(base),
            ExprKind::Index { base, indices } => return self.index(expr, base, &indices[0]),
            ExprKind::Star(pointer) => {
                let pointer = self.value(pointer);
                self.at(expr.pos);
                return self.code.deref(pointer);
            }
            ExprKind::Composite(_) => return self.composite(expr),
            ExprKind::Call { .. } => match self.cx.conversion(expr) {
                Some(operand) => return self.conversion(expr, operand),
                None => self.call(expr),
            },
            ExprKind::FuncLit(literal) => self.func_literal(expr, literal),
            ExprKind::Slice { base, low, high, max } => self.slice(expr, base, [low, high, max].map(Option::as_deref)),
            ExprKind::Assert { base, .. } => self.type_assertion(expr, base, false),
            ExprKind::Unary { op, operand } => self.unary(expr, *op, operand),
            ExprKind::Binary { op, left, right } => self.binary(expr, *op, left, right),
            _ => unreachable!("{expr} is no value"),
        })
    }

    fn name_or_selector(&mut self, expr: &'a Expr) -> Operand {
        if let Some(local) = self.cx.local(expr) {
            self.variable(local)
        } else if let Some((base, path)) = self.cx.field(expr) {
            let base = self.operand(base);
            self.at(expr.pos);
            self.code.select(base, path)
        } else if let Some(selection) = self.cx.generic_method(expr) {
            Operand::Value(self.generic_method_value(expr, selection))
        } else if let Some((base, method)) = self.cx.method(expr) {
            let binds_whole = self.cx.info.ty(base.id).is_type_param() && !self.cx.ty(base).is_interface();
            let base = self.operand(base);
            self.at(expr.pos);
            // As in gc, the value of a type parameter is saved as it is, and each call finds the receiver in it.
            Operand::Value(if binds_whole {
                let whole = self.code.load(base);
                self.code.bind_method(whole, &method)
            } else {
                self.code.method_value(base, &method)
            })
        } else if let Some(global) = self.cx.global(expr) {
            Operand::Memory(self.code.global(global))
        } else {
            Operand::Value(self.func_value(expr).unwrap_or_else(|| self.code.zero(self.cx.ty(expr))))
        }
    }

    fn func_value(&mut self, expr: &'a Expr) -> Option<Value> {
        self.cx.func(expr).map(|func| self.closure(func, &[], Placement::Open))
    }

    fn unary(&mut self, expr: &'a Expr, op: UnaryOp, operand: &'a Expr) -> Value {
        let op = match op {
            UnaryOp::Address if matches!(operand.unparen().kind, ExprKind::Composite(_)) => {
                return self.new_composite(operand.unparen(), self.cx.ty(operand));
            }
            UnaryOp::Address => {
                let address = self.address(operand);
                return self.code.retype(address, self.cx.ty(expr));
            }
            UnaryOp::Recv => return self.receive(expr, operand, false),
            UnaryOp::Plus | UnaryOp::Tilde => return self.value(operand),
            UnaryOp::Neg => Unary::Neg,
            UnaryOp::Not => Unary::Not,
            UnaryOp::Complement => Unary::Complement,
        };
        let ty = self.cx.ty(expr);
        let x = self.value_as(operand, ty);
        self.code.emit(Op::Unary(op), &[x], ty)
    }

    pub fn receive(&mut self, expr: &'a Expr, channel: &'a Expr, comma_ok: bool) -> Value {
        let channel = self.value(channel);
        self.at(expr.pos);
        self.code.emit(Op::Receive { comma_ok }, &[channel], with_ok(self.code.elem(channel), comma_ok))
    }

    pub fn type_assertion(&mut self, expr: &'a Expr, base: &'a Expr, comma_ok: bool) -> Value {
        let ExprKind::Assert { ty, .. } = &expr.kind else { unreachable!("it is an assertion") };
        let value = self.value(base);
        self.at(expr.pos);
        self.code.assert_type(value, self.cx.ty(ty), comma_ok)
    }

    fn binary(&mut self, expr: &'a Expr, op: BinaryOp, left: &'a Expr, right: &'a Expr) -> Value {
        let ty = self.cx.ty(expr);
        if op.is_comparison() {
            let outcome = self.comparison(expr.pos, op, left, right);
            return self.code.retype(outcome, ty);
        }
        match op {
            BinaryOp::AndAnd | BinaryOp::OrOr => self.logical(expr),
            BinaryOp::Add if ty.is_string() => self.concatenation(expr),
            _ => {
                let x = self.value_as(left, ty);
                let y = self.right_operand(op, right, ty);
                self.at(expr.pos);
                self.code.arithmetic(op, x, y)
            }
        }
    }

    /// The `y` of `x op y`, where `x` has the type.
    pub fn right_operand(&mut self, op: BinaryOp, right: &'a Expr, ty: Type) -> Value {
        match self.cx.constant(right) {
            Some(count) if op.is_shift() => self.code.integer(integer_bits(count), Type::uint64()),
            None if op.is_shift() => self.value(right),
            _ => self.value_as(right, ty),
        }
    }

    fn logical(&mut self, expr: &'a Expr) -> Value {
        let ty = self.cx.ty(expr);
        let [yes, done] = self.code.new_blocks();
        let untrue = self.code.zero(ty);
        let outcome = self.code.new_register(untrue);
        self.condition(expr, yes, done);
        self.code.start(yes);
        let truth = self.code.integer(1, ty);
        self.code.write(outcome, truth);
        self.code.start(done);
        self.code.read(outcome)
    }

    /// Branches on a boolean expression that has not been prepared.
    pub fn condition(&mut self, cond: &'a Expr, yes: Block, no: Block) {
        if let Some(truth) = self.cx.constant(cond).and_then(Const::as_bool) {
            return self.code.jump(if truth { yes } else { no });
        }
        match &cond.kind {
            ExprKind::Paren(inner) => self.condition(inner, yes, no),
            ExprKind::Unary { op: UnaryOp::Not, operand } => self.condition(operand, no, yes),
            ExprKind::Binary { op: op @ (BinaryOp::AndAnd | BinaryOp::OrOr), left, right } => {
                let undecided = self.code.new_block();
                match op {
                    BinaryOp::AndAnd => self.condition(left, undecided, no),
                    _ => self.condition(left, yes, undecided),
                }
                self.code.start(undecided);
                if self.code.is_reachable() {
                    self.condition(right, yes, no);
                }
            }
            _ => {
                let value = self.evaluate(cond);
                self.code.branch(value, yes, no);
            }
        }
    }

    fn concatenation(&mut self, expr: &'a Expr) -> Value {
        let terms = self.terms(expr);
        let values = self.string_terms(&terms, self.cx.ty(expr));
        self.at(expr.pos);
        self.code.emit(Op::Concat(Placement::Open), &values, self.cx.ty(expr))
    }

    /// The operands of a sum of strings, in order.
    pub fn terms(&self, sum: &'a Expr) -> Vec<&'a Expr> {
        let (mut terms, mut pending) = (Vec::new(), vec![sum]);
        while let Some(expr) = pending.pop() {
            match &expr.unparen().kind {
                ExprKind::Binary { left, right, .. } if self.cx.constant(expr).is_none() => {
                    pending.extend([&**right, left])
                }
                _ => terms.push(expr),
            }
        }
        terms
    }

    pub fn string_terms(&mut self, terms: &[&'a Expr], ty: Type) -> Values {
        // With a term that is not empty, the result is a copy of any other term that it contains.
        let is_copied = terms.iter().any(|term| self.cx.constant(term).is_some_and(|text| text.string_len() > Some(0)));
        terms.iter().map(|term| if is_copied { self.transient_as(term, ty) } else { self.value_as(term, ty) }).collect()
    }

    /// Like [`Builder::value_as`], for a value that is only read at once. So `string(bytes)` need not copy.
    pub fn transient_as(&mut self, expr: &'a Expr, ty: Type) -> Value {
        match self.cx.conversion(expr) {
            Some(bytes) if ty.is_string() && is_byte_slice(self.cx.ty(bytes)) && !self.is_early(expr) => {
                let bytes = self.value(bytes);
                let header = [self.code.data(bytes), self.code.len(bytes)];
                self.code.emit(Op::Header, &header, ty)
            }
            _ => self.value_as(expr, ty),
        }
    }

    fn is_early(&self, expr: &Expr) -> bool {
        self.early.contains_key(&expr.id) || self.early.contains_key(&expr.unparen().id)
    }

    /// What is indexed or sliced: a string, a slice, or a pointer to an array.
    pub fn sequence(&mut self, base: &'a Expr) -> Value {
        let ty = self.cx.ty(base);
        match self.operand(base) {
            Operand::Memory(address) if is_array(ty) => address,
            operand if is_array(ty) => self.code.spill(operand),
            operand => self.code.load(operand),
        }
    }
}

impl Emitter {
    pub fn arithmetic(&mut self, op: BinaryOp, x: Value, y: Value) -> Value {
        let op = match op {
            BinaryOp::Add => Binary::Add,
            BinaryOp::Sub => Binary::Sub,
            BinaryOp::Mul => Binary::Mul,
            BinaryOp::Div => Binary::Div,
            BinaryOp::Rem => Binary::Rem,
            BinaryOp::And => Binary::And,
            BinaryOp::Or => Binary::Or,
            BinaryOp::Xor => Binary::Xor,
            BinaryOp::AndNot => Binary::AndNot,
            BinaryOp::Shl => Binary::Shl,
            BinaryOp::Shr => Binary::Shr,
            _ => unreachable!("{op} is no arithmetic"),
        };
        self.binary(op, x, y)
    }

    pub fn assert_type(&mut self, value: Value, ty: Type, comma_ok: bool) -> Value {
        self.emit(Op::TypeAssert { comma_ok }, &[value], with_ok(ty, comma_ok))
    }
}

pub fn with_ok(ty: Type, comma_ok: bool) -> Type {
    if comma_ok { Type::tuple(&[ty, Type::bool()]) } else { ty }
}
