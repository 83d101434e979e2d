//! Statements that declare, assign, observe and panic.

use super::types::{Kind, Type};
use super::{Generator, Variable};

impl Generator {
    pub fn statements(&mut self, count: usize, depth: u32) {
        for _ in 0..count {
            self.cost += self.context.repeats;
            while self.statement(depth).is_none() {}
        }
    }

    /// Writes nothing, and gives `None`, if the kind of statement that it drew does not fit here.
    fn statement(&mut self, depth: u32) -> Option<()> {
        match self.random.u32(..30) {
            0..4 => self.declaration(),
            4..8 => self.assignment()?,
            8..10 => self.update()?,
            10..18 if depth > 0 => self.control(depth - 1)?,
            18 => self.jump()?,
            _ if self.context.pure => return None,
            19..22 => self.call_statement()?,
            22 => {
                let place = self.place(|_| true)?;
                self.see(&place.ty.hash(&place.text));
            }
            23 => self.line("Churn()"),
            24 | 25 => self.container_update()?,
            26 | 27 if self.context.may_panic => self.risk()?,
            28 | 29 if depth > 0 => self.nested_function(depth - 1),
            _ => return None,
        }
        Some(())
    }

    pub fn see(&mut self, hash: &str) {
        let site = self.fresh_number();
        self.line(format!("See({site}, {hash})"));
    }

    /// Declares variables for the results of `value`.
    pub fn define(&mut self, types: &[Type], value: &str) {
        let names: Vec<_> = types.iter().map(|_| self.fresh_name("v")).collect();
        self.line(format!("{} := {value}", names.join(", ")));
        for (text, ty) in names.into_iter().zip(types) {
            self.bind(text, ty, true);
        }
    }

    /// Brings a declared variable into scope, and uses it.
    pub fn bind(&mut self, text: String, ty: &Type, writable: bool) {
        if !self.context.pure && self.chance(50) {
            self.see(&ty.hash(&text));
        } else {
            self.line(format!("_ = {text}"));
        }
        self.variables.push(Variable { text, ty: ty.clone(), writable });
    }

    pub fn declaration(&mut self) {
        let ty = match self.place(|_| true) {
            // A pointer to something in scope makes aliases likely.
            Some(place) if self.chance(30) => self
                .type_where(|ty| matches!(&ty.kind, Kind::Pointer(target) if *target == place.ty))
                .unwrap_or(place.ty),
            _ => self.any_type(),
        };
        if self.chance(12) {
            let name = self.fresh_name("v");
            self.line(format!("var {name} {ty}"));
            return self.bind(name, &ty, true);
        }
        let value = self.operand(&ty, 3);
        self.define(&[ty], &value);
    }

    fn assignment(&mut self) -> Option<()> {
        let count = self.pick(&[1, 1, 1, 2, 3]);
        let places: Vec<_> = (0..count).map(|_| self.place(|place| place.writable)).collect::<Option<_>>()?;
        let (targets, types): (Vec<_>, Vec<_>) = places.into_iter().map(|place| (place.text, place.ty)).unzip();
        if self.chance(15) {
            let other = self.place(|place| place.writable && place.ty == types[0])?.text;
            self.line(format!("{0}, {other} = {other}, {0}", targets[0]));
        } else {
            let values = self.operands(&types, if count == 1 { 3 } else { 1 });
            self.line(format!("{} = {values}", targets.join(", ")));
        }
        Some(())
    }

    fn update_operation(&mut self, ty: &Type) -> String {
        match self.random.u32(..6) {
            0 => self.pick(&["++", "--"]).into(),
            1 if ty.is_integer() => format!(" {}= {}", self.pick(&["<<", ">>"]), self.shift_count(1)),
            2 if ty.is_integer() => format!(" {}= {}", self.pick(&["/", "%"]), self.divisor(ty, 1)),
            3 if ty.is_integer() => format!(" {}= {}", self.pick(&["&", "|", "^", "&^"]), self.operand(ty, 2)),
            _ => format!(" {}= {}", self.pick(&["+", "-", "*"]), self.operand(ty, 2)),
        }
    }

    fn update(&mut self) -> Option<()> {
        let place = self.place(|place| place.writable && (place.ty.is_integer() || place.ty.is_float()))?;
        let operation = self.update_operation(&place.ty);
        self.line(format!("{}{operation}", place.text));
        Some(())
    }

    fn container_update(&mut self) -> Option<()> {
        let Variable { text, ty, .. } =
            self.place(|place| place.writable && matches!(place.ty.kind, Kind::Map(..) | Kind::Slice(_)))?;
        let statement = match (&ty.kind, self.random.u32(..8)) {
            (_, 0) => format!("clear({text})"),
            (Kind::Map(key, _), 1) => format!("delete({text}, {})", self.operand(key, 1)),
            (Kind::Map(key, value), 2) => {
                let lookup = format!("{text}[{}]", self.operand(key, 1));
                self.define(&[value.clone(), self.type_named("bool")], &lookup);
                return Some(());
            }
            (Kind::Map(key, value), _) => {
                let operation = match value.is_integer() {
                    true => self.update_operation(value),
                    false => format!(" = {}", self.operand(value, 2)),
                };
                format!("if {text} != nil {{ {text}[{}]{operation} }}", self.operand(key, 1))
            }
            (_, 1 | 2) => format!("copy({text}, {})", self.value(&ty, 2)),
            (_, 3) => format!("if s := {text}; len(s) > 1 {{ copy(s[1:], s) }}"),
            (Kind::Slice(element), 4 | 5) => {
                format!("if s := {text}; len(s) > 1 {{ {text} = append(s[:1], {}) }}", self.operand(element, 2))
            }
            (Kind::Slice(element), _) => {
                let (count, value) = (self.pick(&[1, 3, 9]), self.operand(element, 1));
                self.cost += count * self.context.repeats;
                format!("{{ var s {ty}; for range {count} {{ s = append(s, {value}) }}; {text} = Short(s) }}")
            }
            _ => return None,
        };
        self.line(statement);
        Some(())
    }

    /// One operation that may panic. Its operands are computed first, since a panic is not ordered against calls.
    fn risk(&mut self) -> Option<()> {
        let ty = self.any_type();
        let integer = self.integer_type();
        let [x, i, j] = ["x", "i", "j"].map(|prefix| self.fresh_name(prefix));
        let (operation, result) = match &ty.kind {
            Kind::Integer { .. } if self.chance(50) => (format!("{x} / {ty}({i})"), ty.clone()),
            Kind::Integer { .. } => (format!("{x} << {i}"), ty.clone()),
            Kind::String if self.chance(50) => (format!("{x}[{i}]"), self.type_named("uint8")),
            Kind::String => (format!("{x}[{i}:{j}]"), ty.clone()),
            Kind::Array(_, element) => (format!("{x}[{i}]"), element.clone()),
            Kind::Slice(element) => match self.random.u32(..5) {
                0 => (format!("{x}[{i}]"), element.clone()),
                1 => (format!("Full({x})[{i}:{j}]"), ty.clone()),
                2 => (format!("Full({x})[1:{i}:{j}]"), ty.clone()),
                3 => (format!("make({ty}, int8({i}), int8({j}))"), ty.clone()),
                _ => (format!("[3]{element}({x})[2]"), element.clone()),
            },
            Kind::Pointer(target) => (format!("*{x}"), target.clone()),
            Kind::Func(parameter, result) => (format!("{x}(Make{}(1))", parameter.number), result.clone()),
            Kind::Interface(dynamic) => {
                let concrete = self.pick(dynamic);
                (format!("{x}.({concrete})"), concrete)
            }
            _ => {
                let (condition, value) = (self.condition(), self.operand(&ty, 1));
                self.line(format!("if {condition} {{ panic({}) }}", ty.hash(&value)));
                return Some(());
            }
        };
        let whole = self.value(&ty, 1);
        let [low, high] = [(); 2].map(|()| format!("{} % {}", self.value(&integer, 1), self.pick(&[2, 3, 5, 9])));
        self.line(format!("{x}, {i}, {j} := {whole}, {low}, {high}"));
        self.line(format!("_, _, _ = {x}, {i}, {j}"));
        self.define(&[result], &operation);
        Some(())
    }

    fn nested_function(&mut self, depth: u32) {
        let may_panic = self.context.may_panic;
        match self.random.u32(..9) {
            0..3 => self.declare_closure(depth),
            3 => self.literal("", "()", may_panic, |this| this.statements(3, depth)),
            4 => self.literal("defer ", "()", false, |this| this.statements(2, depth)),
            5 => {
                let done = self.fresh_name("done");
                self.line(format!("{done} := make(chan struct{{}})"));
                self.literal("go ", "()", false, |this| {
                    this.line(format!("defer close({done})"));
                    this.statements(2, depth);
                });
                self.line(format!("<-{done}"));
            }
            _ => self.literal("", "()", false, |this| {
                this.defer_recovery(depth);
                if this.chance(30) {
                    this.literal("defer ", "()", true, |this| this.statements(2, 0));
                }
                this.statements(2, depth);
                this.risk();
                this.statements(1, depth);
            }),
        }
    }
}
