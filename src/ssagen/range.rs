//! Range loops over integers, arrays, slices, strings, maps and channels.

use gantry_contract::Routine;
use gantry_ssa::{Block, Compare, Op, Value};
use gantry_syntax::ast::{Expr, ExprKind, Pos, Range, Stmt, StmtKind};
use gantry_types::{Builtin, Const, Kind, Type};

use crate::builder::Builder;
use crate::context::{array_len, is_array, is_blank};
use crate::emit::Operand;
use crate::expr::with_ok;
use crate::order::{Arg, Args};

impl<'a> Builder<'a> {
    pub fn range(&mut self, pos: Pos, range: &'a Range) {
        if self.clear_idiom(range).is_some() {
            return;
        }
        let ty = self.cx.ty(&range.subject);
        if range.define && !self.cx.has_per_iteration_variables() {
            let cx = self.cx;
            range.targets.iter().filter_map(|target| cx.local(target)).for_each(|local| self.declare_zero(local));
        }
        let done = self.code.new_block();
        match ty.under() {
            Kind::Func(_) => self.range_func(pos, range),
            Kind::Map(..) => self.range_map(pos, range, done),
            Kind::Chan(..) => self.range_channel(pos, range, done),
            _ if ty.is_string() => self.range_string(pos, range, done),
            Kind::Basic(_) => {
                let count = self.evaluate(&range.subject);
                self.at(pos);
                self.count_up(count, done, |this, index| {
                    this.iteration(pos, range, &[Some(Operand::Value(index))], done)
                });
            }
            _ => self.range_elements(pos, range, done),
        }
        self.code.start(done);
    }

    /// Runs `body` for each integer from 0 up to `count`, and then goes to `done`.
    pub fn count_up(&mut self, count: Value, done: Block, body: impl FnOnce(&mut Self, Value)) {
        let zero = self.code.zero(self.code.ty(count));
        let counter = self.code.new_register(zero);
        let head = self.code.new_block();
        self.code.start(head);
        let index = self.code.read(counter);
        let goes_on = self.code.compare(Compare::Lt, index, count);
        self.code.require(goes_on, done);
        body(self, index);
        let next = self.code.increment(index);
        self.code.write(counter, next);
        self.code.jump(head);
    }

    fn iteration(&mut self, pos: Pos, range: &'a Range, operands: &[Option<Operand>], done: Block) {
        self.assign_iteration(range, operands);
        self.loop_body(range.id, &range.body, done);
        self.at(pos);
    }

    /// An operand may be absent if its target is.
    pub fn assign_iteration(&mut self, range: &'a Range, operands: &[Option<Operand>]) {
        let cx = self.cx;
        let pairs = range.targets.iter().zip(operands).filter(|(target, _)| !is_blank(target));
        let pairs = pairs.map(|(target, operand)| (target, operand.expect("a target has its operand")));
        if range.define {
            for (target, operand) in pairs {
                let local = cx.local(target).expect("the target is a new variable");
                let operand = self.code.coerce_operand(operand, cx.local_type(local));
                match cx.has_per_iteration_variables() {
                    true => self.declare(local, operand),
                    false => self.assign_variable(local, operand),
                }
            }
        } else if matches!(cx.ty(&range.subject).under(), Kind::Func(_)) {
            // In the body of a function, gc assigns one target and only then looks at the next.
            for (target, operand) in pairs {
                self.prepare_target(target);
                let value = self.code.load(operand);
                self.assign_all(std::slice::from_ref(target), &[Arg::Value(value)]);
            }
        } else if pairs.count() > 0 {
            range.targets.iter().for_each(|target| self.prepare_target(target));
            let mut load = |operand: &Option<Operand>| match *operand {
                Some(operand) => Arg::Value(self.code.load(operand)),
                None => Arg::Value(self.code.int(0)),
            };
            let args: Args = operands.iter().map(&mut load).collect();
            self.assign_all(&range.targets, &args);
        }
    }

    fn range_elements(&mut self, pos: Pos, range: &'a Range, done: Block) {
        let ty = self.cx.ty(&range.subject);
        let sequence = match (array_len(ty), wants(range, 1)) {
            (Some(_), false) => {
                // Otherwise the length is constant, and the array is not evaluated.
                let is_generic = self.cx.info.ty(range.subject.id).is_type_param();
                if is_generic || range.targets.len() == 2 || self.cx.has_call_or_receive(&range.subject) {
                    self.prepare(&range.subject);
                    self.operand(&range.subject);
                }
                None
            }
            _ if is_array(ty) => {
                self.prepare(&range.subject);
                let array = self.operand(&range.subject);
                Some(self.code.spill(array))
            }
            _ => Some(self.evaluate(&range.subject)),
        };
        self.at(pos);
        let len = match array_len(ty) {
            Some(len) => self.code.int(len),
            None => self.code.len(sequence.expect("a slice is always evaluated")),
        };
        self.count_up(len, done, |this, index| {
            let element = sequence.filter(|_| wants(range, 1)).map(|sequence| {
                if ty.is_pointer() {
                    this.code.deref(sequence);
                }
                Operand::Memory(this.code.element_address(sequence, index))
            });
            this.iteration(pos, range, &[Some(Operand::Value(index)), element], done);
        });
    }

    fn range_string(&mut self, pos: Pos, range: &'a Range, done: Block) {
        let text = self.evaluate_as(&range.subject, Type::string());
        self.at(pos);
        let (start, len) = (self.code.int(0), self.code.len(text));
        let offset = self.code.new_register(start);
        let head = self.code.new_block();
        self.code.start(head);
        let index = self.code.read(offset);
        let goes_on = self.code.compare(Compare::Lt, index, len);
        self.code.require(goes_on, done);
        let address = self.code.element_address(text, index);
        let byte = self.code.load(Operand::Memory(address));
        let (ascii, next) = (self.code.convert(byte, Type::rune()), self.code.increment(index));
        let rune = self.code.new_register(ascii);
        self.code.write(offset, next);
        let is_multibyte = self.code.compare_with(Compare::Ge, byte, 0x80);
        self.code.when(is_multibyte, |code| {
            let results = Type::tuple(&[Type::rune(), Type::int()]);
            let decoded = code.emit(Op::CallRuntime(Routine::DecodeRune), &[text, index], results);
            let decoded = code.members(decoded);
            code.write(rune, decoded[0]);
            code.write(offset, decoded[1]);
        });
        let rune = wants(range, 1).then(|| Operand::Value(self.code.read(rune)));
        self.iteration(pos, range, &[Some(Operand::Value(index)), rune], done);
        self.code.jump(head);
    }

    fn range_map(&mut self, pos: Pos, range: &'a Range, done: Block) {
        let map = self.evaluate(&range.subject);
        self.at(pos);
        let iterator = self.code.emit(Op::MapIterate, &[map], Type::unsafe_pointer());
        let head = self.code.new_block();
        self.code.start(head);
        let step = [Type::bool(), Type::pointer(self.code.key_type(map)), Type::pointer(self.code.elem(map))];
        let step = self.code.emit(Op::MapNext, &[iterator, map], Type::tuple(&step));
        let goes_on = self.code.part(step, 0);
        self.code.require(goes_on, done);
        let entry = [0, 1].map(|index| {
            wants(range, index).then(|| {
                let address = self.code.part(step, index as u32 + 1);
                self.code.load_if_flat(Operand::Memory(address))
            })
        });
        self.iteration(pos, range, &entry, done);
        self.code.jump(head);
    }

    fn range_channel(&mut self, pos: Pos, range: &'a Range, done: Block) {
        let channel = self.evaluate(&range.subject);
        self.at(pos);
        let head = self.code.new_block();
        self.code.start(head);
        let ty = with_ok(self.code.elem(channel), true);
        let received = self.code.emit(Op::Receive { comma_ok: true }, &[channel], ty);
        let is_open = self.code.part(received, 1);
        self.code.require(is_open, done);
        let value = self.code.part(received, 0);
        self.iteration(pos, range, &[Some(Operand::Value(value))], done);
        self.code.jump(head);
    }

    /// Builds `for k := range m { delete(m, k) }` and `for i := range s { s[i] = zero }` as `clear`.
    fn clear_idiom(&mut self, range: &'a Range) -> Option<()> {
        let ([key], [Stmt { kind, .. }], true) = (&range.targets[..], &range.body.stmts[..], range.define) else {
            return None;
        };
        let key = self.cx.local(key)?;
        let is_entry =
            |base, index| self.cx.local(index) == Some(key) && self.cx.is_same_variable(base, &range.subject);
        let op = match (kind, self.cx.ty(&range.subject).under()) {
            (StmtKind::Expr(call), Kind::Map(key_type, _)) => {
                let [map, index] = self.cx.builtin_call(call, Builtin::Delete)? else { return None };
                (is_entry(map, index) && equals_itself(key_type)).then_some(Op::MapClear)?
            }
            (StmtKind::Assign { targets, values }, Kind::Slice(elem) | Kind::Array(elem, 1..)) => {
                let ([Expr { kind: ExprKind::Index { base, indices }, .. }], [value]) = (&targets[..], &values[..])
                else {
                    return None;
                };
                (is_entry(base, &indices[0]) && self.is_zero_value(value, elem)).then_some(Op::ClearSlice)?
            }
            _ => return None,
        };
        if is_array(self.cx.ty(&range.subject)) {
            let address = self.address(&range.subject);
            self.code.effect(Op::Clear, &[address]);
        } else {
            let subject = self.value(&range.subject);
            self.code.effect(op, &[subject]);
        }
        Some(())
    }

    fn is_zero_value(&self, expr: &'a Expr, ty: Type) -> bool {
        self.cx.is_nil(expr)
            || !ty.is_interface()
                && match (self.cx.constant(expr), &expr.unparen().kind) {
                    (Some(Const::Bool(truth)), _) => !truth,
                    (Some(constant), _) => constant.string_len().map_or_else(|| constant.is_zero(), |len| len == 0),
                    (None, ExprKind::Composite(literal)) => {
                        literal.elements.is_empty() && matches!(ty.under(), Kind::Struct(_) | Kind::Array(..))
                    }
                    _ => false,
                }
    }
}

fn wants(range: &Range, index: usize) -> bool {
    range.targets.get(index).is_some_and(|target| !is_blank(target))
}

/// Whether no value of the type is or holds a NaN, which `delete` cannot remove.
fn equals_itself(ty: Type) -> bool {
    match ty.under() {
        Kind::Basic(basic) => !basic.is_float() && !basic.is_complex(),
        Kind::Array(elem, _) => equals_itself(elem),
        Kind::Struct(fields) => fields.iter().all(|field| equals_itself(field.ty)),
        kind => !matches!(kind, Kind::Interface(_)),
    }
}
