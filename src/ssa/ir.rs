//! The reference for the Go SSA IR: functions over Go types, with block parameters.
//!
//! Every type is concrete: generics are already instantiated, and nothing is untyped. Where types of a value and of
//! its use differ, they have one layout, so changing only the type costs no instruction beyond [`Op::Retype`].
//! An instruction panics only if its comment says so; nil and bounds checks are instructions of their own.

use std::sync::Arc;

use cranelift_entity::{PrimaryMap, entity_impl};
use gantry_base::{Frame, Site};
use gantry_types::Type;
use smallvec::SmallVec;

use crate::{FuncRef, Global, Intrinsic, Notes};

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Value(u32);
entity_impl!(Value, "v");

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Block(u32);
entity_impl!(Block, "b");

pub type Values = SmallVec<[Value; 4]>;

#[derive(Clone, Debug)]
pub struct Function {
    pub id: FuncRef,
    /// What a function literal captures: a variable's address, or its value if that never changes.
    pub free_vars: Vec<Type>,
    pub attributes: Attributes,
    /// May hold values that are in no block.
    pub values: PrimaryMap<Value, Inst>,
    /// Block 0 is the entry: its parameters are the function's, receiver first, and nothing jumps to it.
    /// Unreachable blocks are allowed and ignored.
    pub blocks: PrimaryMap<Block, BlockData>,
    pub frames: Vec<Frame>,
    pub debug: Notes,
    /// The types whose sets of methods have decided what code it has. No summary includes them.
    pub searched: Vec<Type>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Attributes {
    /// Other packages may emit the same function: an instance, a wrapper, or a literal inside one.
    pub mergeable: bool,
    pub no_split: bool,
    pub no_inline: bool,
    /// Loops get no preemption poll: code of the runtime's packages, and `nosplit` functions.
    pub no_polls: bool,
    /// `//go:systemstack`
    pub system_stack: bool,
    /// `//go:cgo_unsafe_args`: the parameters and results lie in one block, as in an assembly frame.
    pub contiguous_args: bool,
    /// It only returns an expression of literals and other formulas. gc makes static data of such a call when it
    /// initialises a variable, and of no other.
    pub is_formula: bool,
    pub watch: Watch,
}

/// What the race detector is told of a function.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Watch {
    /// The build has no race detector.
    #[default]
    Off,
    Nothing,
    /// Its entry and its exit, so that reports have its frame.
    Frames,
    /// Those, and what it reads and writes.
    Accesses,
}

#[derive(Clone, Debug, Default)]
pub struct BlockData {
    pub params: Values,
    pub insts: Vec<Value>,
    pub exit: Exit,
    pub exit_site: Site,
}

/// An instruction, which is also its result. Several results are a tuple, and none is the empty tuple.
#[derive(Clone, Debug)]
pub struct Inst {
    pub op: Op,
    pub args: Values,
    pub ty: Type,
    pub site: Site,
}

/// Where the memory that an instruction makes will live.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Placement {
    /// Escape analysis has not decided. Lowered as `Heap`.
    Open,
    /// In the frame, reused each time the instruction runs. What does not fit still goes to the heap.
    Stack,
    Heap,
}

/// Each comment gives `(arguments) -> result`. Indices, lengths and capacities are 64 bits wide.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// A block's parameter. Not among its `insts`.
    Param,
    /// `() -> T`: the function's free variable of this index. Only in the entry block.
    FreeVar(u32),
    /// `() -> T`: an integer, extended to 64 bits by its own signedness, or a boolean.
    Int(u64),
    /// `() -> T`: the bits of an `f64` that `T` holds exactly.
    Float(u64),
    /// `() -> T`
    String(Arc<[u8]>),
    /// `() -> T`: the zero value of any type.
    Zero,
    /// `() -> *T`
    Global(Global),
    /// `() -> *abi.Type`, typed as `unsafe.Pointer`.
    TypeDescriptor(Type),

    /// `(x) -> T`
    Unary(Unary),
    /// `(x, y) -> T`, on integers, floats and complex numbers; `Min` and `Max` also on strings, and `And`, `Or` and
    /// `Xor` on booleans. Integer division panics on 0. A shift's count has any integer type, and panics if negative.
    Binary(Binary),
    /// `(x, y) -> bool`, both of one type. Slices, maps and functions compare only with `Zero`. Panics where
    /// interfaces hold equal types that cannot be compared.
    Compare(Compare),
    /// `(x) -> T`: between numeric types, and between `uintptr` and `unsafe.Pointer`.
    Convert,
    /// `(x) -> T`: the same bits under another type.
    Retype,

    /// `(fields…) -> T`: a struct, a tuple, an array of one element, or a complex number from its two parts.
    Compose,
    /// `(x) -> F`: a part of what `Compose` makes.
    Field(u32),
    /// `(x, field) -> T`: the struct with one field replaced.
    WithField(u32),

    /// `() -> *T`: a new zeroed variable.
    Alloc(Placement),
    /// `(*T) -> T`
    Load,
    /// `(*T, T)`
    Store,
    /// `(to *T, from *T)`. The two may overlap.
    Copy,
    /// `(*T)`: stores the zero value.
    Clear,
    /// `(*S) -> *F`
    FieldAddr(u32),
    /// `(*[N]E, index) -> *E`, `([]E, index) -> *E` or `(string, index) -> *byte`
    IndexAddr,
    /// `(pointer, offset) -> pointer`: `unsafe.Add`.
    PtrAdd,
    /// `(pointer, func or interface)`: panics if nil.
    NilCheck,
    /// `(x, y)`: panics unless the bound holds, compared as unsigned. `x`'s type says how the message prints it.
    BoundsCheck(Bound),

    /// `(string, slice, map or channel) -> int`
    Len,
    /// `(slice or channel) -> int`
    Cap,
    /// `(string or slice) -> *E`
    Data,
    /// `(*E, len) -> string` or `(pointer, len, cap) -> []E`
    Header,
    /// `(string, low, high) -> string` or `([]E, low, high, max) -> []E`. Never points past the end.
    Slice,
    /// `(len, cap) -> []E`. Panics if either is out of range.
    MakeSlice(Placement),
    /// `([]E, elements…) -> []E`. With `Stack`, the first array may be in the frame, once for each call of the function.
    Append(Placement),
    /// `([]E, []E or string) -> []E`
    AppendSlice,
    /// `([]E, []E or string) -> int`
    CopySlice,
    /// `([]E)`
    ClearSlice,
    /// `(strings…) -> string or []byte`
    Concat(Placement),
    /// `(x) -> T`: a string to bytes or runes, or bytes, runes or an `int64` to a string.
    ConvertString(Placement),

    /// `(x) -> I`: `x`'s type, which is no interface, is the dynamic type. The placement is that of the copy.
    MakeInterface(Placement),
    /// `(J) -> I`, where `J` implements `I`.
    ChangeInterface,
    /// `(I) -> T`, which panics, or with `comma_ok`, `(I) -> (T, bool)`. `T` may be an interface.
    TypeAssert { comma_ok: bool },

    /// `(size hint) -> map`
    MakeMap(Placement),
    /// `(map, key) -> V` or `(map, key) -> (V, bool)`. Like the next two, panics on a key that cannot be hashed.
    MapLookup { comma_ok: bool },
    /// `(map, key) -> *V`: finds or adds the entry; the pointer serves until the next call. Panics on a nil map.
    MapEntry,
    /// `(map, key)`
    MapDelete,
    /// `(map)`
    MapClear,
    /// `(map) -> unsafe.Pointer`: an iterator in the frame, before its first entry.
    MapIterate,
    /// `(iterator, map) -> (bool, *K, *V)`: steps to the next entry. The pointers serve until the next call.
    MapNext,

    /// `(size) -> chan`
    MakeChan,
    /// `(chan, x)`
    Send,
    /// `(chan) -> T` or `(chan) -> (T, bool)`
    Receive { comma_ok: bool },
    /// `(chan)`
    Close,
    /// `(for each case its channel, then for a send its value) -> (int, bool, each receive's value…)`: the index of
    /// the chosen case, or -1 if none was ready and it is not `blocking`, and whether a receive got a sent value.
    Select { sends: Arc<[bool]>, blocking: bool },

    /// `(free variables…) -> func`. With none it is static, and the function need not be a literal.
    Closure(FuncRef, Placement),
    /// `(arguments…) -> results`. One result is itself, not a tuple. Variadic arguments are already a slice.
    Call(FuncRef),
    /// `(func, arguments…) -> results`. Panics if the function is nil.
    CallValue,
    /// `(interface, arguments…) -> results`: the method of this index in the interface's sorted method set.
    /// Panics if the interface is nil.
    CallMethod(u32),
    /// `(arguments…) -> results`: a routine that keeps no argument and returns no pointer into one, such as those
    /// that print or panic.
    CallRuntime(gantry_contract::Routine),
    /// `(arguments…) -> results`: a function that the compiler implements itself.
    Intrinsic(Intrinsic),
    /// `(x)`: what `x` points to stays alive up to here.
    KeepAlive,
    /// `(x)`: what `x` points to must live on the heap. Emits nothing.
    Escape,
    /// `()`: the function's [`Note`](crate::Note) of this index holds from here on. Emits nothing.
    Note(u32),

    /// `(func())`
    Go,
    /// `(for each result its *T…)`: once, in the entry block of a function that defers. When a deferred call
    /// recovers, the function runs its other deferred calls and returns what these variables hold.
    DeferFrame { may_recover: bool },
    /// `(func())`. The placement is that of the record: `Stack` unless the instruction is in a loop.
    Defer(Placement),
    /// `() -> any`: lets the body of a range over a function defer into this function's frame.
    DeferToken,
    /// `(func(), token)`
    DeferAt,
    /// `()`: before each return of a function that defers.
    RunDefers,
    /// `() -> any`
    Recover,
}

impl Op {
    /// Where it allocates, if it does.
    pub fn placement(&self) -> Option<Placement> {
        match *self {
            Op::Alloc(placement)
            | Op::MakeSlice(placement)
            | Op::Append(placement)
            | Op::Concat(placement)
            | Op::ConvertString(placement)
            | Op::MakeInterface(placement)
            | Op::MakeMap(placement)
            | Op::Closure(_, placement) => Some(placement),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Unary {
    Neg,
    /// `^x`
    Complement,
    /// `!x`
    Not,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Binary {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    And,
    Or,
    Xor,
    AndNot,
    Shl,
    Shr,
    Min,
    Max,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Compare {
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
}

/// Which check failed, numbered as the runtime's `boundsError` numbers them. `Index` needs `x < y`, the rest `x <= y`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Bound {
    /// `s[x]`, length `y`
    Index,
    /// `s[:x]`, length `y` of a string or an array
    HighLen,
    /// `s[:x]`, capacity `y`
    HighCap,
    /// `s[x:y]`
    Low,
    /// `s[::x]`, length `y`
    MaxLen,
    /// `s[::x]`, capacity `y`
    MaxCap,
    /// `s[:x:y]`
    High3,
    /// `s[x:y:]`
    Low3,
    /// `[x]T(s)`, length `y`
    ToArray,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edge {
    pub to: Block,
    pub args: Values,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Exit {
    Jump(Edge),
    /// Takes the first edge when the boolean is true.
    Branch(Value, Edge, Edge),
    /// On an integer; keys are distinct and extended as in [`Op::Int`]. The blocks have no parameters.
    Switch {
        value: Value,
        cases: Vec<(u64, Block)>,
        default: Block,
    },
    Return(Values),
    /// `panic(x)`, where `x` is an `any`.
    Panic(Value),
    #[default]
    Unreachable,
}
