//! The predeclared types that have no structure, and the types of untyped constants.

use std::sync::LazyLock;

use crate::model::{Kind, Type, intern};

macro_rules! basics {
    ($($variant:ident $constructor:ident $name:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum Basic { $($variant,)* }

        impl Basic {
            pub const ALL: &[Basic] = &[$(Basic::$variant,)*];

            pub fn name(self) -> &'static str {
                match self { $(Basic::$variant => $name,)* }
            }
        }

        impl Type {
            $(pub fn $constructor() -> Type { Basic::$variant.ty() })*
        }
    };
}

basics! {
    Invalid invalid "invalid type",
    Bool bool "bool",
    Int int "int",
    Int8 int8 "int8",
    Int16 int16 "int16",
    Int32 int32 "int32",
    Int64 int64 "int64",
    Uint uint "uint",
    Uint8 uint8 "uint8",
    Uint16 uint16 "uint16",
    Uint32 uint32 "uint32",
    Uint64 uint64 "uint64",
    Uintptr uintptr "uintptr",
    Float32 float32 "float32",
    Float64 float64 "float64",
    Complex64 complex64 "complex64",
    Complex128 complex128 "complex128",
    String string "string",
    UnsafePointer unsafe_pointer "unsafe.Pointer",
    UntypedBool untyped_bool "untyped bool",
    UntypedInt untyped_int "untyped int",
    UntypedRune untyped_rune "untyped rune",
    UntypedFloat untyped_float "untyped float",
    UntypedComplex untyped_complex "untyped complex",
    UntypedString untyped_string "untyped string",
    UntypedNil untyped_nil "untyped nil",
}

impl Basic {
    pub fn ty(self) -> Type {
        static TYPES: LazyLock<Vec<Type>> =
            LazyLock::new(|| Basic::ALL.iter().map(|&basic| intern(Kind::Basic(basic))).collect());
        TYPES[self as usize]
    }

    pub fn is_untyped(self) -> bool {
        self >= Basic::UntypedBool
    }

    pub fn is_boolean(self) -> bool {
        matches!(self, Basic::Bool | Basic::UntypedBool)
    }

    pub fn is_integer(self) -> bool {
        (Basic::Int..=Basic::Uintptr).contains(&self) || matches!(self, Basic::UntypedInt | Basic::UntypedRune)
    }

    pub fn is_unsigned(self) -> bool {
        (Basic::Uint..=Basic::Uintptr).contains(&self)
    }

    pub fn is_float(self) -> bool {
        matches!(self, Basic::Float32 | Basic::Float64 | Basic::UntypedFloat)
    }

    pub fn is_complex(self) -> bool {
        matches!(self, Basic::Complex64 | Basic::Complex128 | Basic::UntypedComplex)
    }

    pub fn is_string(self) -> bool {
        matches!(self, Basic::String | Basic::UntypedString)
    }

    pub fn is_numeric(self) -> bool {
        self.is_integer() || self.is_float() || self.is_complex()
    }

    pub fn is_ordered(self) -> bool {
        self.is_integer() || self.is_float() || self.is_string()
    }

    /// Whether a constant can have this type.
    pub fn is_constant(self) -> bool {
        self.is_boolean() || self.is_numeric() || self.is_string()
    }

    /// The type that an untyped constant takes where the context gives none.
    pub fn default_type(self) -> Basic {
        match self {
            Basic::UntypedBool => Basic::Bool,
            Basic::UntypedInt => Basic::Int,
            Basic::UntypedRune => Basic::Int32,
            Basic::UntypedFloat => Basic::Float64,
            Basic::UntypedComplex => Basic::Complex128,
            Basic::UntypedString => Basic::String,
            typed => typed,
        }
    }

    /// The kind of an operation on untyped operands of these two kinds, if they mix.
    pub fn wider_untyped(self, other: Basic) -> Option<Basic> {
        (self == other || self.is_numeric() && other.is_numeric()).then(|| self.max(other))
    }
}
