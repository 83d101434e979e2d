//! The functions that the compiler implements itself. This is the only list of them.
//!
//! A call of one becomes an [`crate::Op::Intrinsic`] with the same arguments and results, whose types give the
//! width. The function keeps its own definition, for func values and for assembly.

macro_rules! intrinsics {
    ($($(#[$doc:meta])* $variant:ident,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Intrinsic { $($(#[$doc])* $variant,)* }

        impl Intrinsic {
            pub const ALL: &[Intrinsic] = &[$(Intrinsic::$variant,)*];
        }
    };
}

intrinsics! {
    CurrentG,
    CallerPc,
    CallerSp,
    /// The closure context of the running function, which must have been called as a func value.
    ClosurePointer,
    /// The code of a function in an `any`.
    FuncPcAbi0,
    FuncPcAbiInternal,
    /// Emits nothing, and moves the pointers in its argument to the heap, those of strings aside.
    EscapeNonString,
    KeepAlive,
    PublicationBarrier,
    /// A hint that emits nothing.
    Prefetch,
    /// `(*byte, len) -> string`
    BytesAsString,
    /// `(string) -> []byte`: the string's own bytes, which nothing will change or keep. No function has its name.
    StringAsBytes,
    /// `(interface) -> uint32`: the `runtime_hash` of the dynamic type. The interface is not nil. No function has its name.
    TypeHash,
    /// `(interface, a value of each case…) -> (int, uintptr)`: the first of these interfaces with methods that the
    /// dynamic type implements, and its itab. With none, the index is of no case. No function has its name.
    FirstInterface,
    /// `(interface, uintptr) -> I`: the same value with such an itab. No function has its name.
    WithTable,

    AtomicLoad,
    /// Loads a pointer, so the result is what the argument points to.
    AtomicLoadPointer,
    AtomicStore,
    /// Stores a pointer without a write barrier.
    AtomicStorePointer,
    AtomicSwap,
    /// Gives the new value.
    AtomicAdd,
    /// Like `AtomicOr`, gives the old value or nothing.
    AtomicAnd,
    AtomicOr,
    AtomicCompareAndSwap,
    /// Stores a pointer without a write barrier.
    AtomicCompareAndSwapPointer,

    Sqrt,
    FloatAbs,
    Copysign,
    /// Between an integer and a float of one size.
    FloatBits,

    LeadingZeros,
    TrailingZeros,
    BitLen,
    OnesCount,
    ReverseBytes,
    RotateLeft,
    /// `(x, y) -> high, low`
    MulWide,
    /// `(x, y) -> product, overflowed`
    MulOverflow,
    AddCarry,
    SubBorrow,

    /// `(v, x, y) -> int`: `x` unless `v` is 0, without a branch.
    ConstantTimeSelect,
    BoolToByte,
}

/// What an intrinsic does with the pointers in one of its arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Leak {
    None,
    Heap,
    /// `Heap` if the argument's type holds a pointer other than a string's, and else `None`.
    HeapUnlessStrings,
    /// The argument flows to the result.
    Result,
    /// What the argument points to flows to the result.
    ContentToResult,
}

impl Intrinsic {
    /// Finds an intrinsic by its link name. The type arguments of an instance are ignored.
    ///
    /// With `races`, the atomic operations of programs are calls, since the race detector must see them.
    pub fn lookup(link_name: &str, races: bool) -> Option<Intrinsic> {
        let (package, name) = link_name.split_once('.')?;
        match package {
            "runtime" => runtime(name),
            "internal/abi" => abi(name.split_once('[').map_or(name, |(generic, _)| generic)),
            "internal/runtime/sys" => sys(name),
            "internal/runtime/atomic" => runtime_atomic(name),
            "internal/runtime/math" => runtime_math(name),
            "sync/atomic" if !races => sync_atomic(name),
            "math" => math(name),
            "math/bits" => bits(name),
            "math/big" => (name == "mulWW").then_some(Intrinsic::MulWide),
            "crypto/internal/constanttime" => constant_time(name),
            _ => None,
        }
    }

    pub fn index(self) -> u8 {
        self as u8
    }

    pub fn from_index(index: u8) -> Option<Intrinsic> {
        Intrinsic::ALL.get(usize::from(index)).copied()
    }

    pub fn leak(self, argument: usize) -> Leak {
        match (self, argument) {
            (Intrinsic::EscapeNonString, _) => Leak::HeapUnlessStrings,
            (Intrinsic::BytesAsString | Intrinsic::WithTable, 0) => Leak::Result,
            (Intrinsic::AtomicLoadPointer, _) => Leak::ContentToResult,
            (Intrinsic::AtomicStorePointer | Intrinsic::AtomicCompareAndSwapPointer, _) => Leak::Heap,
            _ => Leak::None,
        }
    }

    /// Whether a function that uses it must not be inlined.
    pub fn needs_own_frame(self) -> bool {
        matches!(self, Intrinsic::CallerPc | Intrinsic::CallerSp | Intrinsic::ClosurePointer)
    }

    /// Whether the results depend on the arguments alone, so that an unused call can go.
    pub fn is_pure(self) -> bool {
        self.index() >= Intrinsic::Sqrt.index()
            || matches!(self, Intrinsic::BytesAsString | Intrinsic::StringAsBytes | Intrinsic::WithTable)
    }
}

fn runtime(name: &str) -> Option<Intrinsic> {
    Some(match name {
        "getg" => Intrinsic::CurrentG,
        "KeepAlive" => Intrinsic::KeepAlive,
        "publicationBarrier" => Intrinsic::PublicationBarrier,
        "slicebytetostringtmp" => Intrinsic::BytesAsString,
        _ => return None,
    })
}

fn abi(name: &str) -> Option<Intrinsic> {
    Some(match name {
        "FuncPCABI0" => Intrinsic::FuncPcAbi0,
        "FuncPCABIInternal" => Intrinsic::FuncPcAbiInternal,
        "EscapeNonString" => Intrinsic::EscapeNonString,
        _ => return None,
    })
}

fn sys(name: &str) -> Option<Intrinsic> {
    Some(match name {
        "GetCallerPC" => Intrinsic::CallerPc,
        "GetCallerSP" => Intrinsic::CallerSp,
        "GetClosurePtr" => Intrinsic::ClosurePointer,
        "Prefetch" | "PrefetchStreamed" => Intrinsic::Prefetch,
        "Bswap32" | "Bswap64" => Intrinsic::ReverseBytes,
        _ => return bits(name),
    })
}

fn runtime_atomic(name: &str) -> Option<Intrinsic> {
    let (operation, _) = split_suffix(name, &["uintptr", "uint", "int32", "int64", "8", "32", "64"]);
    Some(match operation {
        "Load" | "LoadAcq" => Intrinsic::AtomicLoad,
        "Loadp" => Intrinsic::AtomicLoadPointer,
        "Store" | "StoreRel" => Intrinsic::AtomicStore,
        "StorepNoWB" => Intrinsic::AtomicStorePointer,
        "Xchg" => Intrinsic::AtomicSwap,
        "Xadd" => Intrinsic::AtomicAdd,
        "And" => Intrinsic::AtomicAnd,
        "Or" => Intrinsic::AtomicOr,
        "Cas" | "CasRel" => Intrinsic::AtomicCompareAndSwap,
        "Casp1" => Intrinsic::AtomicCompareAndSwapPointer,
        _ => return None,
    })
}

/// The functions that store pointers are the runtime's, which have write barriers.
fn sync_atomic(name: &str) -> Option<Intrinsic> {
    Some(match split_suffix(name, &["Int32", "Int64", "Uint32", "Uint64", "Uintptr"]) {
        ("LoadPointer", false) => Intrinsic::AtomicLoadPointer,
        ("Load", true) => Intrinsic::AtomicLoad,
        ("Store", true) => Intrinsic::AtomicStore,
        ("Swap", true) => Intrinsic::AtomicSwap,
        ("Add", true) => Intrinsic::AtomicAdd,
        ("And", true) => Intrinsic::AtomicAnd,
        ("Or", true) => Intrinsic::AtomicOr,
        ("CompareAndSwap", true) => Intrinsic::AtomicCompareAndSwap,
        _ => return None,
    })
}

fn runtime_math(name: &str) -> Option<Intrinsic> {
    Some(match name {
        "MulUintptr" => Intrinsic::MulOverflow,
        "Mul64" => Intrinsic::MulWide,
        "Add64" => Intrinsic::AddCarry,
        _ => return None,
    })
}

fn math(name: &str) -> Option<Intrinsic> {
    Some(match name {
        "Sqrt" | "sqrt" => Intrinsic::Sqrt,
        "Abs" => Intrinsic::FloatAbs,
        "Copysign" => Intrinsic::Copysign,
        "Float32bits" | "Float32frombits" | "Float64bits" | "Float64frombits" => Intrinsic::FloatBits,
        _ => return None,
    })
}

fn bits(name: &str) -> Option<Intrinsic> {
    Some(match (split_suffix(name, &["8", "16", "32", "64"]).0, name) {
        ("LeadingZeros", _) => Intrinsic::LeadingZeros,
        ("TrailingZeros", _) => Intrinsic::TrailingZeros,
        ("Len", _) => Intrinsic::BitLen,
        ("OnesCount", _) => Intrinsic::OnesCount,
        ("ReverseBytes", _) => Intrinsic::ReverseBytes,
        ("RotateLeft", _) => Intrinsic::RotateLeft,
        (_, "Mul" | "Mul64") => Intrinsic::MulWide,
        (_, "Add" | "Add64") => Intrinsic::AddCarry,
        (_, "Sub" | "Sub64") => Intrinsic::SubBorrow,
        _ => return None,
    })
}

fn constant_time(name: &str) -> Option<Intrinsic> {
    Some(match name {
        "Select" => Intrinsic::ConstantTimeSelect,
        "boolToUint8" => Intrinsic::BoolToByte,
        _ => return None,
    })
}

/// The name without the first of the suffixes that it has, and whether it had one.
fn split_suffix<'a>(name: &'a str, suffixes: &[&str]) -> (&'a str, bool) {
    suffixes.iter().find_map(|suffix| name.strip_suffix(suffix)).map_or((name, false), |stem| (stem, true))
}

#[cfg(test)]
mod tests {
    use super::Intrinsic;

    #[test]
    fn finds_intrinsics_by_link_name() {
        for (name, expected) in [
            ("runtime.getg", Some(Intrinsic::CurrentG)),
            ("internal/abi.EscapeNonString[example.com/p.T]", Some(Intrinsic::EscapeNonString)),
            ("internal/runtime/atomic.Xaddint64", Some(Intrinsic::AtomicAdd)),
            ("internal/runtime/atomic.LoadAcquintptr", Some(Intrinsic::AtomicLoad)),
            ("internal/runtime/atomic.(*Int32).Load", None),
            ("sync/atomic.CompareAndSwapUint32", Some(Intrinsic::AtomicCompareAndSwap)),
            ("sync/atomic.StorePointer", None),
            ("math/bits.Mul32", None),
            ("math.example/p.Sqrt", None),
        ] {
            assert_eq!(Intrinsic::lookup(name, false), expected, "{name}");
        }
    }

    #[test]
    fn indices_round_trip() {
        assert!(Intrinsic::ALL.iter().all(|&intrinsic| Intrinsic::from_index(intrinsic.index()) == Some(intrinsic)));
    }
}
