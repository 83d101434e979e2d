//! Ties values to the source that they come from, so that `-gcflags=-m` can say what became of each.

use gantry_base::{Position, Set, Symbol};
use gantry_ssa::{FuncRef, Op, Placement, Value};
use gantry_syntax::ast::{Expr, ExprKind, Pos, UnaryOp};
use gantry_types::{Builtin, LocalId};

use crate::builder::Builder;

#[derive(Debug)]
pub struct Label {
    pub function: FuncRef,
    pub position: Position,
    pub what: Labelled,
}

#[derive(Debug)]
pub enum Labelled {
    Function,
    /// One that holds pointers, with its index.
    Parameter(u32, Symbol),
    Variable(Value, Symbol),
    /// Memory that an expression makes, with the expression's text.
    Allocation(Value, String),
    /// With the callee, if that is known.
    Call(Value, Option<FuncRef>),
}

#[derive(Default)]
pub struct Labels {
    list: Vec<Label>,
    /// The innermost expression has the first claim to a value.
    claimed: Set<(FuncRef, Value)>,
}

impl Labels {
    pub fn finish(self) -> Vec<Label> {
        self.list
    }
}

fn text_of(expr: &Expr) -> String {
    expr.unparen().to_string().replace('…', "...")
}

impl<'a> Builder<'a> {
    pub fn add_label(&mut self, pos: Pos, what: impl FnOnce() -> Labelled) {
        if let Some(labels) = &mut self.labels {
            labels.list.push(Label { function: self.code.id(), position: self.cx.source.position(pos), what: what() });
        }
    }

    pub fn label_parameter(&mut self, local: LocalId, index: u32) {
        let declared = self.cx.info.local(local);
        if self.labels.is_some()
            && !matches!(declared.name.as_str(), "" | "_")
            && self.cx.local_type(local).has_pointers()
        {
            self.add_label(declared.pos, || Labelled::Parameter(index, declared.name));
        }
    }

    pub fn label_variable(&mut self, local: LocalId, address: Value) {
        let declared = self.cx.info.local(local);
        if self.claim(address) {
            self.add_label(declared.pos, || Labelled::Variable(address, declared.name));
        }
    }

    /// Labels the copies that an interface takes of `expr`, among the values from `first` on.
    pub fn label_boxes(&mut self, first: u32, expr: &Expr) {
        for value in (first..self.code.count()).map(Value::from_u32) {
            let inst = self.code.inst(value);
            if matches!(inst.op, Op::MakeInterface(_))
                && !self.code.ty(inst.args[0]).is_direct_interface()
                && self.claim(value)
            {
                self.add_label(expr.pos, || Labelled::Allocation(value, text_of(expr)));
            }
        }
    }

    fn claim(&mut self, value: Value) -> bool {
        self.labels.as_mut().is_some_and(|labels| labels.claimed.insert((self.code.id(), value)))
    }

    /// Labels what `build` makes of the expression itself.
    pub fn labelling<T>(&mut self, expr: &'a Expr, build: impl FnOnce(&mut Self) -> T) -> T {
        let first = self.code.count();
        let built = build(self);
        if self.labels.is_none() {
            return built;
        }
        if let Some(operand) = self.cx.conversion(expr) {
            self.label_boxes(first, operand);
        }
        for value in (first..self.code.count()).map(Value::from_u32) {
            if let Some(what) = self.describe(expr, value)
                && self.claim(value)
            {
                self.add_label(expr.pos, || what);
            }
        }
        built
    }

    fn describe(&self, expr: &'a Expr, value: Value) -> Option<Labelled> {
        let is_call = matches!(expr.kind, ExprKind::Call { .. });
        let text = match (&self.code.inst(value).op, &expr.kind) {
            (&Op::Call(callee), _) if is_call => return Some(Labelled::Call(value, Some(callee))),
            (Op::CallValue | Op::CallMethod(_), _) if is_call => return Some(Labelled::Call(value, None)),
            (Op::Alloc(Placement::Open), _) if is_call && self.cx.builtin_call(expr, Builtin::New).is_none() => {
                "... argument".to_string()
            }
            (Op::Closure(..), ExprKind::FuncLit(_)) => "func literal".to_string(),
            (Op::Append(_), _) if is_call => "append".to_string(),
            (Op::Alloc(Placement::Open), ExprKind::Unary { op: UnaryOp::Address, .. })
            | (
                Op::Alloc(Placement::Open) | Op::MakeSlice(_) | Op::MakeMap(_),
                ExprKind::Composite(_) | ExprKind::Call { .. },
            )
            | (Op::Concat(_), ExprKind::Binary { .. })
            | (Op::ConvertString(_), ExprKind::Call { .. }) => text_of(expr),
            _ => return None,
        };
        Some(Labelled::Allocation(value, text))
    }
}
