//! The `//go:` directives of a function.

use gantry_syntax::ast::Pragma;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Pragmas(pub u32);

macro_rules! pragmas {
    ($($bit:literal $constant:ident $name:literal,)*) => {
        impl Pragmas {
            $(pub const $constant: Pragmas = Pragmas(1 << $bit);)*

            /// Takes the name with its prefix: `go:noinline`.
            pub fn from_name(name: &str) -> Option<Pragmas> {
                match name {
                    $($name => Some(Pragmas::$constant),)*
                    _ => None,
                }
            }
        }
    };
}

pragmas! {
    0 NOINLINE "go:noinline",
    1 NOSPLIT "go:nosplit",
    2 NOESCAPE "go:noescape",
    3 NORACE "go:norace",
    4 NOCHECKPTR "go:nocheckptr",
    5 NOINTERFACE "go:nointerface",
    6 SYSTEMSTACK "go:systemstack",
    7 NOWRITEBARRIER "go:nowritebarrier",
    8 NOWRITEBARRIERREC "go:nowritebarrierrec",
    9 YESWRITEBARRIERREC "go:yeswritebarrierrec",
    10 CGO_UNSAFE_ARGS "go:cgo_unsafe_args",
    11 UINTPTRKEEPALIVE "go:uintptrkeepalive",
    12 UINTPTRESCAPES "go:uintptrescapes",
    13 REGISTERPARAMS "go:registerparams",
}

impl Pragmas {
    /// Those among `pragmas` that apply to functions.
    pub fn of(pragmas: &[Pragma]) -> Pragmas {
        pragmas.iter().filter_map(|pragma| Pragmas::from_name(&pragma.name)).fold(Pragmas(0), |all, one| all | one)
    }

    pub fn without(self, other: Pragmas) -> Pragmas {
        Pragmas(self.0 & !other.0)
    }

    /// Whether any of `other` is set.
    pub fn contains(self, other: Pragmas) -> bool {
        self.0 & other.0 != 0
    }
}

impl std::ops::BitOr for Pragmas {
    type Output = Pragmas;

    fn bitor(self, other: Pragmas) -> Pragmas {
        Pragmas(self.0 | other.0)
    }
}
