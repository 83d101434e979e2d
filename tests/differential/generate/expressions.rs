//! Expressions. None panics or writes a variable, so the order that the spec leaves open does not matter. Their only
//! effect is to call `Trace`, and the spec fixes the order of calls.

use super::types::{Kind, Type};
use super::{Generator, Variable};

impl Generator {
    /// An expression of exactly this type, which may be a constant.
    pub fn operand(&mut self, ty: &Type, depth: u32) -> String {
        if ty.is_basic() && self.chance(25) { self.constant(ty) } else { self.value(ty, depth) }
    }

    /// An expression that is not a constant, so that the type checker does not judge overflow in it.
    pub fn value(&mut self, ty: &Type, depth: u32) -> String {
        if depth == 0 || self.chance(12) {
            return self.leaf(ty);
        }
        let attempt = if self.chance(30) { self.indirect(ty, depth - 1) } else { self.operation(ty, depth - 1) };
        attempt.unwrap_or_else(|| self.leaf(ty))
    }

    pub fn condition(&mut self) -> String {
        self.value(&self.type_named("bool"), 2)
    }

    pub fn operands(&mut self, types: &[Type], depth: u32) -> String {
        types.iter().map(|ty| self.operand(ty, depth)).collect::<Vec<_>>().join(", ")
    }

    fn value_named(&mut self, name: &str, depth: u32) -> String {
        self.value(&self.type_named(name), depth)
    }

    fn leaf(&mut self, ty: &Type) -> String {
        if self.chance(90)
            && let Some(place) = self.place(|place| place.ty == *ty)
        {
            return place.text;
        }
        if ty.is_basic() && self.chance(40) {
            return format!("{}({})", self.pick(&["Id", "Opaque"]), self.constant(ty));
        }
        let number = self.place(|place| place.ty.is_integer()).map_or("Id(77)".into(), |place| place.text);
        if ty.is_integer() || ty.is_float() {
            format!("{ty}({number})")
        } else if self.chance(12) {
            format!("(*new({ty}))")
        } else {
            format!("Make{}(uint64({number}))", ty.number)
        }
    }

    /// A variable in scope, or a part of one.
    pub fn place(&mut self, accept: impl Fn(&Variable) -> bool) -> Option<Variable> {
        let mut candidates = Vec::new();
        for mut place in self.variables.clone() {
            loop {
                if accept(&place) {
                    candidates.push(place.clone());
                }
                let Some(part) = self.part_of(&place) else { break };
                place = part;
            }
        }
        // The later of two draws favours inner scopes.
        let index = self.random.usize(..candidates.len().max(1)).max(self.random.usize(..candidates.len().max(1)));
        candidates.into_iter().nth(index)
    }

    fn part_of(&mut self, whole: &Variable) -> Option<Variable> {
        let (text, ty) = match &whole.ty.kind {
            Kind::Struct(fields) => {
                let (name, ty) = self.random.choice(fields).filter(|(name, _)| name != "_")?;
                (format!("{}.{name}", whole.text), ty)
            }
            Kind::Array(length @ 1.., element) => {
                let variable = self.random.choice(&self.variables).filter(|variable| variable.ty.is_integer());
                let index = match variable {
                    Some(variable) => format!("uint({})%{length}", variable.text),
                    None => self.random.usize(..*length).to_string(),
                };
                (format!("{}[{index}]", whole.text), element)
            }
            _ => return None,
        };
        Some(Variable { text, ty: ty.clone(), writable: whole.writable })
    }

    /// A value that passes through a call or a container.
    fn indirect(&mut self, ty: &Type, depth: u32) -> Option<String> {
        Some(match self.random.u32(..10) {
            0 | 1 if !self.context.pure => format!("Trace({}, {})", self.fresh_number(), self.operand(ty, depth)),
            0 => format!("Opaque({})", self.operand(ty, depth)),
            2 => {
                let first = self.value_named("bool", depth);
                format!("Pick[{ty}]({first}, {}, {})", self.operand(ty, depth), self.operand(ty, depth))
            }
            3 => format!("func() {ty} {{ return {} }}()", self.operand(ty, depth)),
            4..7 => self.pure_call(ty, depth)?,
            _ => self.element(ty, depth)?,
        })
    }

    fn element(&mut self, ty: &Type, depth: u32) -> Option<String> {
        let in_func_value = self.context.in_func_value;
        let container = self.type_where(|container| match &container.kind {
            Kind::Struct(fields) => fields.iter().any(|(name, field)| field == ty && name != "_"),
            Kind::Array(1.., part) | Kind::Slice(part) | Kind::Map(_, part) | Kind::Pointer(part) => part == ty,
            Kind::Func(_, result) => result == ty && !in_func_value,
            Kind::Interface(dynamic) => dynamic.contains(ty),
            _ => false,
        })?;
        let whole = self.value(&container, depth);
        Some(match &container.kind {
            Kind::Struct(fields) => {
                format!("{whole}.{}", fields.iter().find(|(name, field)| field == ty && name != "_")?.0)
            }
            Kind::Array(length, _) => format!("{whole}[{}%{length}]", self.value_named("uint", depth)),
            Kind::Slice(_) => format!("At({whole}, {})", self.value_named("uint", depth)),
            Kind::Map(key, _) => format!("{whole}[{}]", self.operand(key, depth)),
            Kind::Pointer(_) => format!("Deref({whole})"),
            Kind::Func(parameter, _) => format!("Apply({whole}, {})", self.operand(parameter, depth)),
            _ => format!("As[{ty}]({whole})"),
        })
    }

    fn operation(&mut self, ty: &Type, depth: u32) -> Option<String> {
        match &ty.kind {
            Kind::Bool => self.boolean(ty, depth),
            Kind::Integer { .. } => self.integer(ty, depth),
            Kind::Float { .. } => self.float(ty, depth),
            Kind::Complex { part } if self.chance(40) => {
                Some(format!("complex({}, {})", self.value(part, depth), self.operand(part, depth)))
            }
            Kind::Complex { .. } => Some(self.binary(ty, &["+", "-", "*"], depth)),
            Kind::String => Some(self.string(ty, depth)),
            _ => self.composite(ty, depth),
        }
    }

    fn binary(&mut self, ty: &Type, operators: &[&str], depth: u32) -> String {
        let (mut left, mut right) = (self.value(ty, depth), self.operand(ty, depth));
        match self.random.u32(..20) {
            0 => right = left.clone(),
            1..6 => std::mem::swap(&mut left, &mut right),
            _ => {}
        }
        format!("({left} {} {right})", self.pick(operators))
    }

    fn extreme(&mut self, ty: &Type, depth: u32) -> String {
        format!("{}({}, {})", self.pick(&["min", "max"]), self.value(ty, depth), self.operand(ty, depth))
    }

    fn boolean(&mut self, ty: &Type, depth: u32) -> Option<String> {
        Some(match self.random.u32(..10) {
            0 => format!("(!{})", self.value(ty, depth)),
            1 | 2 => self.binary(ty, &["&&", "||"], depth),
            3 | 4 => {
                let compared = self.type_where(|ty| ty.is_comparable())?;
                self.binary(&compared, &["==", "!="], depth)
            }
            5 => {
                let nilable = |ty: &Type| !ty.is_basic() && !matches!(ty.kind, Kind::Struct(_) | Kind::Array(..));
                let compared = self.type_where(nilable)?;
                format!("({} != nil)", self.value(&compared, depth))
            }
            _ => {
                let compared = self.type_where(|ty| ty.is_ordered())?;
                self.binary(&compared, &["<", "<=", ">", ">=", "==", "!="], depth)
            }
        })
    }

    fn integer(&mut self, ty: &Type, depth: u32) -> Option<String> {
        Some(match self.random.u32(..22) {
            0..7 => self.binary(ty, &["+", "-", "*", "&", "|", "^", "&^"], depth),
            7..10 => format!("({} {} {})", self.value(ty, depth), self.pick(&["/", "%"]), self.divisor(ty, depth)),
            10..13 => format!("({} {} {})", self.value(ty, depth), self.pick(&["<<", ">>"]), self.shift_count(depth)),
            13 => format!("({}{})", self.pick(&["-", "^"]), self.value(ty, depth)),
            14 => self.extreme(ty, depth),
            15..18 => {
                let source = self.integer_type();
                format!("{ty}({})", self.value(&source, depth))
            }
            18 => {
                let source = self.type_where(|ty| ty.is_float())?;
                format!("Truncate[{ty}]({})", self.value(&source, depth))
            }
            19 => {
                let source = self.type_where(|ty| matches!(ty.kind, Kind::Slice(_) | Kind::Map(..) | Kind::String))?;
                format!("{ty}(len({}))", self.value(&source, depth))
            }
            20 => format!("{ty}(Weigh({}, {}))", self.value_named("Shape", depth), self.value_named("uint8", depth)),
            _ => {
                let bits = self.pick(&[8, 16, 32, 64]);
                let operand = self.value_named(&format!("uint{bits}"), depth);
                match self.pick(&["LeadingZeros", "TrailingZeros", "OnesCount", "Len", "Reverse", "RotateLeft"]) {
                    "RotateLeft" => format!("{ty}(bits.RotateLeft{bits}({operand}, {}))", self.value_named("int", 0)),
                    function => format!("{ty}(bits.{function}{bits}({operand}))"),
                }
            }
        })
    }

    fn float(&mut self, ty: &Type, depth: u32) -> Option<String> {
        Some(match self.random.u32(..12) {
            0..5 => self.binary(ty, &["+", "-", "*", "/"], depth),
            5 => format!("(-{})", self.value(ty, depth)),
            6 => self.extreme(ty, depth),
            7 => {
                let function = self.pick(&["Sqrt", "Abs", "Floor", "Ceil", "Trunc", "RoundToEven"]);
                format!("{ty}(math.{function}({}))", self.value_named("float64", depth))
            }
            8 => {
                let source = self.pick(&["complex64", "complex128"]);
                format!("{ty}({}({}))", self.pick(&["real", "imag"]), self.value_named(source, depth))
            }
            _ => {
                let source = self.type_where(|ty| ty.is_integer() || ty.is_float())?;
                format!("{ty}({})", self.value(&source, depth))
            }
        })
    }

    fn string(&mut self, ty: &Type, depth: u32) -> String {
        match self.random.u32(..6) {
            0 | 1 => format!("Cut({}, {})", self.binary(ty, &["+"], depth), self.pick(&[3, 16, 40])),
            2 => {
                let rest: Vec<_> = (0..self.random.u32(2..7)).map(|_| self.operand(ty, 0)).collect();
                format!("Cut({} + {}, 40)", self.value(ty, depth), rest.join(" + "))
            }
            3 => self.extreme(ty, depth),
            _ => {
                let source = self.pick(&["[]uint8", "[]int32", "int32", "string"]);
                format!("{ty}({})", self.value_named(source, depth))
            }
        }
    }

    fn composite(&mut self, ty: &Type, depth: u32) -> Option<String> {
        Some(match &ty.kind {
            Kind::Struct(fields) => {
                let mut chosen = self.keys(fields, &[]);
                self.random.shuffle(&mut chosen);
                let depth = if chosen.len() > 3 { 0 } else { depth };
                let values: Vec<_> =
                    chosen.iter().map(|(name, ty)| format!("{name}: {}", self.operand(ty, depth))).collect();
                format!("({ty}{{{}}})", values.join(", "))
            }
            Kind::Array(length, element) => {
                let count = self.random.usize(..=(*length).min(4));
                let start = if count > 0 { format!("{}: ", self.random.usize(..=length - count)) } else { "".into() };
                format!("({ty}{{{start}{}}})", self.operands(&vec![element.clone(); count], depth))
            }
            Kind::Slice(element) => self.slice(ty, element, depth)?,
            Kind::Map(..) if self.chance(30) => format!("make({ty}, {})", self.pick(&[0, 4, 20])),
            Kind::Map(key, value) => format!("({ty}{{{}: {}}})", self.operand(key, depth), self.operand(value, depth)),
            Kind::Pointer(target) => match self.place(|place| place.writable && place.ty == *target) {
                Some(place) if self.chance(75) => format!("(&{})", place.text),
                _ => format!("{}({})", self.pick(&["new", "Ref"]), self.operand(target, depth)),
            },
            Kind::Func(parameter, result) if self.is_go127 && parameter == result && self.chance(40) => {
                self.pick(&["(@)(Id)", "([]@{Id})[0]", "(struct{ F @ }{F: Id}).F"]).replace('@', &ty.name)
            }
            Kind::Func(parameter, result) => {
                let (outer, scope) = (self.context.clone(), self.variables.len());
                (self.context.pure, self.context.in_func_value) = (true, true);
                let name = self.fresh_name("a");
                self.variables.push(Variable { text: name.clone(), ty: parameter.clone(), writable: false });
                let body = self.operand(result, depth + 1);
                self.variables.truncate(scope);
                self.context = outer;
                format!("(func({name} {parameter}) {result} {{ return {body} }})")
            }
            Kind::Interface(dynamic) => {
                let concrete = self.pick(dynamic);
                format!("{ty}({})", self.operand(&concrete, depth))
            }
            _ => return None,
        })
    }

    /// Some of the fields for a literal, with promoted ones in place of an embedded struct. `outer` fields hide theirs.
    fn keys<'a>(&mut self, fields: &'a [(String, Type)], outer: &[&str]) -> Vec<&'a (String, Type)> {
        let mut keys = Vec::new();
        for field @ (name, ty) in fields {
            if name == "_" || outer.contains(&name.as_str()) || !self.chance(75) {
                continue;
            }
            match &ty.kind {
                Kind::Struct(inner) if self.is_go127 && *name == ty.name && self.chance(75) => {
                    let hiding: Vec<_> = fields.iter().map(|(name, _)| &**name).chain(outer.iter().copied()).collect();
                    keys.extend(self.keys(inner, &hiding));
                }
                _ => keys.push(field),
            }
        }
        keys
    }

    fn slice(&mut self, ty: &Type, element: &Type, depth: u32) -> Option<String> {
        let elements = vec![element.clone(); self.random.usize(1..4)];
        Some(match self.random.u32(..7) {
            0 | 1 => format!("({ty}{{{}}})", self.operands(&elements, depth)),
            2 => format!("make({ty}, {}&3, 4)", self.value_named("int", depth)),
            3 => format!("Short(append(Full({}), {}))", self.value(ty, depth), self.operands(&elements, depth)),
            4 => format!("Short(append(Full({}), {}...))", self.value(ty, depth), self.value(ty, depth)),
            5 if ["uint8", "int32"].contains(&&*element.name) => format!("{ty}({})", self.value_named("string", depth)),
            _ => {
                let holds = |ty: &Type| matches!(&ty.kind, Kind::Array(_, held) if held == element);
                format!("Short({}[:])", self.place(|place| place.writable && holds(&place.ty))?.text)
            }
        })
    }
}
