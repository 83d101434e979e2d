//! The predeclared names, and package `unsafe`.

use std::sync::LazyLock;

use gantry_base::{Position, Symbol, sym};

use crate::model::{InterfaceOf, KindOf, intern};
use crate::{Basic, Const, InterfaceMethod, Name, NamedConst, Object, Package, Type, TypeName};

macro_rules! builtins {
    ($($variant:ident $name:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum Builtin { $($variant,)* }

        impl Builtin {
            pub const ALL: &[Builtin] = &[$(Builtin::$variant,)*];

            /// The name, without `unsafe.`.
            pub fn name(self) -> &'static str {
                match self { $(Builtin::$variant => $name,)* }
            }
        }
    };
}

builtins! {
    Append "append", Cap "cap", Clear "clear", Close "close", Complex "complex", Copy "copy", Delete "delete",
    Imag "imag", Len "len", Make "make", Max "max", Min "min", New "new", Panic "panic", Print "print",
    Println "println", Real "real", Recover "recover",
    Add "Add", Alignof "Alignof", Offsetof "Offsetof", Sizeof "Sizeof", Slice "Slice", SliceData "SliceData",
    String "String", StringData "StringData",
}

impl Builtin {
    /// Whether package `unsafe` declares it.
    pub fn is_unsafe(self) -> bool {
        self >= Builtin::Add
    }
}

struct Universe {
    package: Package,
    unsafe_package: Package,
    any: Type,
    byte: Type,
    rune: Type,
    error: Type,
    comparable: Type,
    void: Type,
    iota: NamedConst,
}

static UNIVERSE: LazyLock<Universe> = LazyLock::new(|| {
    let package = Package::new(sym!(""), sym!(""));
    let unsafe_package = Package::new(sym!("unsafe"), sym!("unsafe"));
    let alias = |package, name: &str, target| {
        let alias = TypeName::new(package, Symbol::new(name), Position::default());
        alias.set_alias(target);
        Object::TypeName(alias)
    };
    let interface = |methods, comparable| intern(KindOf::Interface(InterfaceOf { methods, terms: None, comparable }));
    let defined = |name, underlying| {
        let defined = TypeName::new(package, Symbol::new(name), Position::default());
        defined.set_underlying(underlying);
        defined
    };
    let constant = |name, ty, value| {
        let constant = NamedConst::new(package, Symbol::new(name), Position::default());
        constant.set(ty, value);
        constant
    };
    let builtins = |is_unsafe| {
        Builtin::ALL.iter().copied().filter(move |builtin| builtin.is_unsafe() == is_unsafe).map(Object::Builtin)
    };

    let any_name = TypeName::new(package, sym!("any"), Position::default());
    let any = interface(&[], false).with_alias(any_name);
    any_name.set_alias(any);
    let byte = Type::uint8().with_synonym(sym!("byte"));
    let rune = Type::int32().with_synonym(sym!("rune"));
    let error_name = Name { symbol: sym!("Error"), package: None };
    let error_methods = [InterfaceMethod { name: error_name, ty: Type::func(&[], &[Type::string()], false) }];
    let error = defined("error", interface(&error_methods, false));
    let comparable = defined("comparable", interface(&[], true));
    let iota = constant("iota", Type::untyped_int(), Const::Int(0));
    let basics = Basic::ALL.iter().filter(|basic| (Basic::Bool..=Basic::String).contains(basic));
    package.set_scope(basics.map(|basic| alias(package, basic.name(), basic.ty())).chain(builtins(false)).chain([
        alias(package, "byte", byte),
        alias(package, "rune", rune),
        Object::TypeName(any_name),
        Object::TypeName(error),
        Object::TypeName(comparable),
        Object::Const(constant("true", Type::untyped_bool(), Const::Bool(true))),
        Object::Const(constant("false", Type::untyped_bool(), Const::Bool(false))),
        Object::Const(iota),
        Object::Nil,
    ]));
    unsafe_package.set_scope(builtins(true).chain([alias(unsafe_package, "Pointer", Type::unsafe_pointer())]));
    let void = Type::tuple(&[]);
    Universe { package, unsafe_package, any, byte, rune, error: error.ty(), comparable: comparable.ty(), void, iota }
});

impl Package {
    /// The scope of the predeclared names. Its path is empty, and the basic types are aliases in it.
    pub fn universe() -> Package {
        UNIVERSE.package
    }

    pub fn unsafe_package() -> Package {
        UNIVERSE.unsafe_package
    }
}

impl NamedConst {
    /// The predeclared `iota`, whose value the checker supplies.
    pub fn iota() -> NamedConst {
        UNIVERSE.iota
    }
}

impl Type {
    pub fn any() -> Type {
        UNIVERSE.any
    }

    pub fn error() -> Type {
        UNIVERSE.error
    }

    pub fn comparable() -> Type {
        UNIVERSE.comparable
    }

    /// The empty tuple: the type of a call without results.
    pub fn void() -> Type {
        UNIVERSE.void
    }

    pub fn byte() -> Type {
        UNIVERSE.byte
    }

    pub fn rune() -> Type {
        UNIVERSE.rune
    }
}
