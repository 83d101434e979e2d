//! The types of a generated program. Each is built from earlier ones, so no value is cyclic.

use std::rc::Rc;

use super::Generator;

pub type Type = Rc<Definition>;

pub struct Definition {
    /// Names the type's `Hash` and `Make` functions.
    pub number: usize,
    pub name: String,
    pub kind: Kind,
    pub has_method: bool,
}

pub enum Kind {
    Bool,
    Integer {
        bits: u32,
        signed: bool,
    },
    Float {
        bits: u32,
    },
    Complex {
        part: Type,
    },
    String,
    Struct(Vec<(String, Type)>),
    Array(usize, Type),
    Slice(Type),
    Map(Type, Type),
    Pointer(Type),
    Func(Type, Type),
    /// With the dynamic types that its values may have.
    Interface(Vec<Type>),
}

impl PartialEq for Definition {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl std::fmt::Display for Definition {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(&self.name)
    }
}

impl Definition {
    /// The type parameter of a generic helper. Its constants must fit every integer type.
    pub fn parameter() -> Type {
        let kind = Kind::Integer { bits: 7, signed: false };
        Rc::new(Definition { number: usize::MAX, name: "P".into(), kind, has_method: false })
    }

    pub fn is_parameter(&self) -> bool {
        self.number == usize::MAX
    }

    pub fn is_integer(&self) -> bool {
        matches!(self.kind, Kind::Integer { .. })
    }

    pub fn is_float(&self) -> bool {
        matches!(self.kind, Kind::Float { .. })
    }

    pub fn is_ordered(&self) -> bool {
        matches!(self.kind, Kind::Integer { .. } | Kind::Float { .. } | Kind::String)
    }

    pub fn is_basic(&self) -> bool {
        self.is_ordered() || matches!(self.kind, Kind::Bool | Kind::Complex { .. })
    }

    pub fn is_comparable(&self) -> bool {
        match &self.kind {
            Kind::Slice(_) | Kind::Map(..) | Kind::Func(..) => false,
            Kind::Struct(fields) => fields.iter().all(|(_, field)| field.is_comparable()),
            Kind::Array(_, element) => element.is_comparable(),
            _ => true,
        }
    }

    /// Whether a function value can be reached from a value of this type.
    pub fn reaches_func(&self) -> bool {
        match &self.kind {
            Kind::Func(..) => true,
            Kind::Struct(parts) => parts.iter().any(|(_, part)| part.reaches_func()),
            Kind::Array(_, part) | Kind::Slice(part) | Kind::Pointer(part) => part.reaches_func(),
            Kind::Map(key, value) => key.reaches_func() || value.reaches_func(),
            _ => false,
        }
    }

    /// Roughly how many scalars a value reaches. It is zero only for a type of size zero.
    pub fn weight(&self) -> usize {
        match &self.kind {
            Kind::Struct(fields) => fields.iter().map(|(_, field)| field.weight()).sum(),
            Kind::Array(length, element) => length * element.weight(),
            Kind::Slice(element) => 1 + 3 * element.weight(),
            Kind::Map(key, value) => 1 + 3 * (key.weight() + value.weight()),
            Kind::Pointer(target) | Kind::Func(_, target) => 1 + target.weight(),
            Kind::Interface(_) => 4,
            _ => 1,
        }
    }

    /// An expression for the `uint64` hash of `value`.
    pub fn hash(&self, value: &str) -> String {
        if self.is_integer() { format!("uint64({value})") } else { format!("Hash{}({value})", self.number) }
    }

    fn hash_body(&self) -> String {
        let unless_nil = |body: String| format!("if v == nil {{ return 7 }}\n{body}");
        let each = |element: &Type| format!("for _, e := range v {{ h = Mix(h, {}) }}\nreturn", element.hash("e"));
        match &self.kind {
            Kind::Bool => "return HashBool(v)".into(),
            Kind::Integer { .. } => "return uint64(v)".into(),
            Kind::Float { .. } => "return HashFloat(float64(v))".into(),
            Kind::Complex { part } => format!("return Mix({}, {})", part.hash("real(v)"), part.hash("imag(v)")),
            Kind::String => "return HashString(string(v))".into(),
            Kind::Struct(fields) => {
                let mix = |(name, ty): &(String, Type)| format!("h = Mix(h, {})\n", ty.hash(&format!("v.{name}")));
                fields.iter().filter(|(name, _)| name != "_").map(mix).collect::<String>() + "return"
            }
            Kind::Array(_, element) => each(element),
            Kind::Slice(element) => unless_nil(each(element)),
            Kind::Map(key, value) => unless_nil(format!(
                "for k, e := range v {{ h += Mix({}, {}) }}\nreturn",
                key.hash("k"),
                value.hash("e")
            )),
            Kind::Pointer(target) => unless_nil(format!("return {}", target.hash("*v"))),
            Kind::Func(parameter, result) => {
                unless_nil(format!("return {}", result.hash(&format!("v(Make{}(3))", parameter.number))))
            }
            Kind::Interface(dynamic) => {
                let case = |ty: &Type| format!("case {ty}: return Mix({}, {})\n", ty.number, ty.hash("v"));
                format!("switch v := v.(type) {{\n{}}}\nreturn", dynamic.iter().map(case).collect::<String>())
            }
        }
    }
}

impl Generator {
    pub fn type_named(&self, name: &str) -> Type {
        self.types.iter().find(|ty| ty.name == name).expect("a predeclared type").clone()
    }

    pub fn type_where(&mut self, accept: impl Fn(&Type) -> bool) -> Option<Type> {
        let candidates: Vec<_> = self.types.iter().filter(|ty| accept(ty)).collect();
        self.random.choice(candidates).cloned()
    }

    pub fn integer_type(&mut self) -> Type {
        self.type_where(|ty| ty.is_integer()).expect("integers are predeclared")
    }

    pub fn any_type(&mut self) -> Type {
        let basic = self.chance(45);
        self.type_where(|ty| ty.is_basic() == basic).unwrap_or_else(|| self.integer_type())
    }

    fn part_type(&mut self, weight: usize, accept: impl Fn(&Type) -> bool) -> Type {
        let basic = self.chance(50);
        self.type_where(|ty| ty.is_basic() == basic && ty.weight() <= weight && accept(ty))
            .unwrap_or_else(|| self.integer_type())
    }

    /// Adds a type, with a function that hashes its values and one that makes a value from a number.
    fn add_type(&mut self, name: String, kind: Kind, has_method: bool) {
        if self.types.iter().any(|ty| ty.name == name) {
            return;
        }
        let number = self.types.len();
        let ty = Rc::new(Definition { number, name, kind, has_method });
        self.line(format!("func Hash{number}(v {ty}) (h uint64) {{\n{}\n}}", ty.hash_body()));
        let value = self.made_value(&ty);
        self.line(format!("func Make{number}(n uint64) {ty} {{ return {value} }}"));
        self.types.push(ty);
    }

    fn made_value(&mut self, ty: &Type) -> String {
        let make = |ty: &Type, salt: usize| format!("Make{}(Mix(n, {salt}))", ty.number);
        let list = |ty: &Type, count: usize| (0..count).map(|salt| make(ty, salt)).collect::<Vec<_>>().join(", ");
        match &ty.kind {
            Kind::Bool => "n&4 == 0".into(),
            Kind::Integer { .. } => format!("{ty}(int64(n) >> (n & 63))"),
            Kind::Float { .. } => format!("{ty}(int16(n)) / 8"),
            Kind::Complex { part } => format!("complex({})", list(part, 2)),
            Kind::String => format!("{ty}(\"aé世\\xffz😀 gopher\"[n%8:][:n>>8%10])"),
            Kind::Struct(fields) => {
                let named = fields.iter().enumerate().filter(|(_, (name, _))| name != "_");
                let values: Vec<_> = named.map(|(salt, (name, ty))| format!("{name}: {}", make(ty, salt))).collect();
                format!("{ty}{{{}}}", values.join(", "))
            }
            Kind::Array(length, element) => format!("{ty}{{{}}}", list(element, (*length).min(5))),
            Kind::Slice(element) => format!("{ty}{{{}}}[n&1:]", list(element, 3)),
            Kind::Map(key, value) => format!("{ty}{{{}: {}}}", make(key, 0), make(value, 1)),
            Kind::Pointer(target) => format!("Ref({})", make(target, 0)),
            Kind::Func(_, result) => format!("{ty} {{ return {} }}", make(result, 0)),
            Kind::Interface(dynamic) => format!("Pick[{ty}](n&2 == 0, {}, {})", make(&dynamic[0], 0), {
                make(&dynamic[self.random.usize(..dynamic.len())], 1)
            }),
        }
    }

    fn add_named_type(&mut self, underlying: &str, kind: Kind) {
        let (name, number) = (format!("T{}", self.types.len()), self.types.len());
        self.line(format!("type {name} {underlying}"));
        self.add_type(name.clone(), kind, true);
        let promotes = underlying.contains("\nT");
        if !promotes {
            self.line(format!("func (v {name}) Weigh(k uint8) uint64 {{ return Hash{number}(v) + uint64(k) }}"));
        }
    }

    fn add_struct(&mut self) {
        let count = self.pick(&[0, 1, 1, 2, 2, 3, 3, 4, 5, 8, 9, 14]);
        let (mut fields, mut text) = (Vec::new(), String::from("struct {\n"));
        let embeds_at = self.random.usize(..if self.is_go127 { count + 1 } else { count * 3 + 1 });
        for index in 0..count {
            if index == embeds_at
                && let Some(embedded) = self.type_where(|ty| ty.has_method && ty.weight() < 20)
            {
                text += &format!("{embedded}\n");
                fields.push((embedded.name.clone(), embedded));
                continue;
            }
            let name = if self.chance(6) { "_".into() } else { format!("F{index}") };
            let ty = self.part_type(60 / count, |_| true);
            text += &format!("{name} {ty}\n");
            fields.push((name, ty));
        }
        self.add_named_type(&(text + "}"), Kind::Struct(fields));
    }

    fn add_interface(&mut self, name: &str, accept: impl Fn(&Type) -> bool) {
        // Comparable dynamic types keep `==` and map keys from panicking.
        let fits = |ty: &&Type| ty.is_comparable() && !ty.reaches_func() && ty.weight() < 30 && accept(ty);
        let concrete = self.types.iter().filter(fits).filter(|ty| !matches!(ty.kind, Kind::Interface(_)));
        let dynamic = concrete.cloned().collect();
        self.add_type(name.into(), Kind::Interface(dynamic), false);
    }

    fn add_composite(&mut self) {
        let (name, kind) = match self.random.u32(..12) {
            0..4 => return self.add_struct(),
            4 | 5 => {
                let length = self.pick(&[0, 1, 1, 2, 3, 4, 7, 16, 33, 140]);
                let element = self.part_type(140 / length.max(3), |_| true);
                (format!("[{length}]{element}"), Kind::Array(length, element))
            }
            6 => {
                let element = self.part_type(20, |_| true);
                (format!("[]{element}"), Kind::Slice(element))
            }
            7 => {
                let (key, value) = (self.part_type(20, |ty| ty.is_comparable()), self.part_type(35, |_| true));
                (format!("map[{key}]{value}"), Kind::Map(key, value))
            }
            8 | 9 => {
                // Pointers to values of size zero may or may not be equal.
                let target = self.part_type(140, |ty| ty.weight() > 0);
                (format!("*{target}"), Kind::Pointer(target))
            }
            10 => {
                let [parameter, result] = [(); 2].map(|()| self.part_type(20, |ty| !ty.reaches_func()));
                (format!("func({parameter}) {result}"), Kind::Func(parameter, result))
            }
            _ => {
                let [first, second] = [(); 2].map(|()| self.part_type(20, |_| true));
                let name = format!("Pair[{first}, {second}]");
                (name, Kind::Struct(vec![("First".into(), first), ("Second".into(), second)]))
            }
        };
        self.add_type(name, kind, false);
    }

    pub fn declare_types(&mut self) {
        for (suffix, bits) in [("8", 8), ("16", 16), ("32", 32), ("64", 64), ("", 64)] {
            self.add_type(format!("int{suffix}"), Kind::Integer { bits, signed: true }, false);
            self.add_type(format!("uint{suffix}"), Kind::Integer { bits, signed: false }, false);
        }
        self.add_type("uintptr".into(), Kind::Integer { bits: 64, signed: false }, false);
        self.add_type("bool".into(), Kind::Bool, false);
        self.add_type("string".into(), Kind::String, false);
        for bits in [32, 64] {
            self.add_type(format!("float{bits}"), Kind::Float { bits }, false);
            let part = self.type_named(&format!("float{bits}"));
            self.add_type(format!("complex{}", 2 * bits), Kind::Complex { part }, false);
        }
        let bits = self.pick(&[8, 16, 32, 64]);
        self.add_named_type(&format!("int{bits}"), Kind::Integer { bits, signed: true });
        self.add_named_type("float32", Kind::Float { bits: 32 });
        self.add_named_type("string", Kind::String);
        for name in ["uint8", "int32"] {
            self.add_type(format!("[]{name}"), Kind::Slice(self.type_named(name)), false);
        }
        let int = self.type_named("int");
        self.add_type("*int".into(), Kind::Pointer(int.clone()), false);
        self.add_type("func(int) int".into(), Kind::Func(int.clone(), int), false);
        for round in 0..36 {
            self.add_composite();
            if round == 16 {
                self.add_interface("Shape", |ty| ty.has_method);
                // Such a pointer would be a `Shape` too, whose method panics on nil.
                self.add_interface("any", |ty| !matches!(&ty.kind, Kind::Pointer(target) if target.has_method));
            }
        }
    }
}
