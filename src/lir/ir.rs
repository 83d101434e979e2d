//! The reference for the low-level IR: SSA over machine scalars, with block parameters.
//!
//! No instruction traps or has an undefined result unless its comment gives a condition, which lowering
//! must have established.

use cranelift_entity::{PrimaryMap, entity_impl};
use gantry_base::{Frame, Site, Symbol};
pub use gantry_contract::Scalar;
use gantry_object::{Linkage, PointerMask};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Value(u32);
entity_impl!(Value, "v");

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Block(u32);
entity_impl!(Block, "b");

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Slot(u32);
entity_impl!(Slot, "s");

#[derive(Clone, Debug)]
pub struct Function {
    pub name: Symbol,
    pub linkage: Linkage,
    pub attributes: Attributes,
    /// They fit in the machine's registers for results.
    pub results: SmallVec<[Scalar; 4]>,
    pub values: PrimaryMap<Value, Scalar>,
    pub blocks: PrimaryMap<Block, BlockData>,
    /// The reachable blocks, each after the blocks that dominate it. The first is the entry: its parameters are
    /// the function's, and nothing jumps to it.
    pub order: Vec<Block>,
    pub slots: PrimaryMap<Slot, SlotData>,
    pub frames: Vec<Frame>,
    pub debug: crate::Notes,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Attributes {
    /// No stack check in the prologue.
    pub no_split: bool,
    /// Needs a frame of its own.
    pub no_inline: bool,
    /// Nothing counts on the prologue to preempt, so it may go where the stack is known to have room.
    pub may_skip_check: bool,
    /// Worth inlining although it is large.
    pub favours_inlining: bool,
    pub priority: Priority,
}

/// What an optimiser should favour.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Priority {
    #[default]
    Speed,
    Size,
    /// Size, and a path that calls the function seldom runs.
    Cold,
}

/// Memory in the frame. It is not zeroed.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct SlotData {
    pub size: u64,
    pub align: u32,
    pub pointers: PointerMask,
    /// Slots with the same number have the same size and are never in use at once, so they may share memory.
    pub shared: Option<u32>,
    /// If not empty, a traceback prints the slot in this [form](gantry_object::frame_map::shown). One slot at most.
    pub shown: Vec<u8>,
    /// The last word holds nothing. A store to it says that what the rest holds will not be read again.
    pub has_reset_word: bool,
}

#[derive(Clone, Debug, Default)]
pub struct BlockData {
    pub params: SmallVec<[Value; 2]>,
    pub insts: Vec<Inst>,
    pub exit: Exit,
    pub exit_site: Site,
    /// Rarely runs.
    pub cold: bool,
    /// Deals with an error, so it is likely to run seldom.
    pub failing: bool,
}

#[derive(Clone, Debug)]
pub struct Inst {
    pub op: Op,
    pub args: SmallVec<[Value; 4]>,
    pub results: SmallVec<[Value; 4]>,
    pub site: Site,
}

/// Each comment gives `(arguments) -> results`. A result's type is its value's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Op {
    /// `() -> x`: these bits, zero-extended to 64, as any scalar.
    Const(u64),
    /// `() -> ptr`
    Address(Symbol),
    /// `() -> ptr`
    SlotAddress(Slot),
    /// `(ptr, i64) -> ptr`
    PtrAdd,
    /// `(x) -> x`
    Unary(Unary),
    /// `(x, x) -> x`
    Binary(Binary),
    /// `(x, x) -> condition`
    Compare(Compare),
    /// `(x) -> y`
    Convert(Convert),
    /// `(condition, x, x) -> x`
    Select,
    /// `(x, x, x) -> x`: the product of two floats plus the third, rounded once. Only where gc fuses them.
    MulAdd,
    /// `(i64, i64) -> low, high`: the unsigned product.
    MulWide,
    /// `(i64, i64, carry i64) -> sum, carry i64`: carries are 0 or 1.
    AddCarry,
    /// `(i64, i64, borrow i64) -> difference, borrow i64`
    SubBorrow,
    /// `(ptr) -> x`. The address need not be aligned.
    Load { offset: i32, access: Access },
    /// `(ptr, x)`
    Store { offset: i32, access: Access },
    /// `(to, from)`. The two may overlap. With `pointers`, each aligned word is copied whole.
    Copy { size: u64, pointers: bool },
    /// `(ptr)`. With `pointers`, each aligned word is cleared whole.
    Clear { size: u64, pointers: bool },
    /// Sequentially consistent, on integers and pointers.
    Atomic(Atomic),
    /// `()`: no memory access is moved across it, and other processors see the stores before it first.
    StoreFence,
    /// `()`: the function's note of this index holds from here on. Emits no code.
    Note(u32),
    /// `(arguments…) -> results…`, by the machine's C convention. The callee may take fewer arguments than it is
    /// given, and may declare as `I64` what is passed as `Ptr`, or the reverse. The upper bits of a narrow
    /// argument or result are undefined.
    Call(Symbol, CallKind),
    /// `(code ptr, arguments…) -> results…`. The symbol is the planner's name for a method of an interface.
    CallIndirect(Option<Symbol>),
    /// `(ptr)`: the object stays reachable from this frame up to here.
    KeepAlive,
    /// `(ptr)`: the memory will soon be read. The address may be invalid.
    Prefetch,
    /// `() -> ptr`: the current goroutine, from its register or its thread slot.
    CurrentG,
    /// `() -> i64`: the word at this offset from the thread pointer, which is itself at 0. Read anew each time.
    /// Only on a machine whose stack limit is such a word.
    ThreadWord(i32),
    /// `() -> i64`: the frame pointer.
    FramePointer,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum CallKind {
    Normal,
    /// Never returns; the block ends in `Exit::Unreachable`.
    NoReturn,
    /// Reaches no safepoint, so nothing need be kept visible to the collector across it.
    Leaf,
    /// Like C's `setjmp`. The path taken after the second return uses no value defined before the call.
    ReturnsTwice,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Access {
    Normal,
    /// Never removed, merged or moved across a call.
    Volatile,
    /// A load from static data that never changes, such as an itab's method.
    Constant,
    /// A load from the header of a slice or a string, which no store of a float changes.
    Header,
    /// As `Header`, and the value is not negative.
    Length,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Unary {
    Neg,
    Not,
    /// The width for 0.
    LeadingZeros,
    /// The width for 0.
    TrailingZeros,
    PopCount,
    ByteSwap,
    FloatNeg,
    FloatAbs,
    Sqrt,
}

/// Integer operations wrap. Float operations are never fused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Binary {
    Add,
    Sub,
    Mul,
    /// For the four divisions the divisor is not 0, and for the signed ones the quotient fits.
    SignedDiv,
    SignedRem,
    UnsignedDiv,
    UnsignedRem,
    And,
    Or,
    Xor,
    /// Shifts and the rotation take the count modulo the width.
    ShiftLeft,
    SignedShiftRight,
    UnsignedShiftRight,
    RotateLeft,
    FloatAdd,
    FloatSub,
    FloatMul,
    FloatDiv,
}

/// The unsigned comparisons also take pointers. With a NaN only `FloatNe` holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Compare {
    Eq,
    Ne,
    SignedLt,
    SignedLe,
    UnsignedLt,
    UnsignedLe,
    FloatEq,
    FloatNe,
    FloatLt,
    FloatLe,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Convert {
    Truncate,
    SignExtend,
    ZeroExtend,
    /// Between an integer and a float of one size, or between `I64` and `Ptr`.
    Bitcast,
    /// From `I32` or `I64`.
    SignedToFloat,
    /// To `I32` or `I64`. A NaN or a value out of range gives the least integer, unless the machine saturates.
    FloatToSigned,
    /// To `I64`, on a machine that saturates.
    FloatToUnsigned,
    /// Between floats. To the same size, it keeps a product from being fused.
    FloatResize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Atomic {
    /// `(ptr) -> x`
    Load,
    /// `(ptr, x)`
    Store,
    /// `(ptr, x) -> old`, as are `Add`, `And` and `Or`.
    Swap,
    Add,
    And,
    Or,
    /// `(ptr, expected, new) -> condition`
    CompareAndSwap,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Edge {
    pub to: Block,
    pub args: SmallVec<[Value; 4]>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub enum Exit {
    Jump(Edge),
    /// Takes the first edge when the condition is 1.
    Branch(Value, Edge, Edge),
    /// Keys are distinct and zero-extended. The blocks have no parameters.
    Switch {
        value: Value,
        cases: Vec<(u64, Block)>,
        default: Block,
    },
    Return(SmallVec<[Value; 4]>),
    /// Emits a trap, so that the return address of a call before it stays inside the function.
    #[default]
    Unreachable,
}

impl Exit {
    /// The edges that can carry arguments. A switch has none.
    pub fn edges(&self) -> impl Iterator<Item = &Edge> {
        let edges = match self {
            Exit::Jump(edge) => [Some(edge), None],
            Exit::Branch(_, taken, other) => [Some(taken), Some(other)],
            Exit::Switch { .. } | Exit::Return(_) | Exit::Unreachable => [None, None],
        };
        edges.into_iter().flatten()
    }

    /// Where each edge or case leads, with its arguments. A block may repeat.
    pub fn targets(&self) -> impl Iterator<Item = (Block, &[Value])> {
        let (cases, default) = match self {
            Exit::Switch { cases, default, .. } => (&cases[..], Some(*default)),
            _ => (&[][..], None),
        };
        let of_switch = cases.iter().map(|case| case.1).chain(default).map(|to| (to, &[][..]));
        self.edges().map(|edge| (edge.to, &edge.args[..])).chain(of_switch)
    }

    pub fn successors(&self) -> impl Iterator<Item = Block> {
        self.targets().map(|(to, _)| to)
    }
}

impl Function {
    /// Those of the reachable blocks, in order.
    pub fn insts(&self) -> impl Iterator<Item = &Inst> + Clone {
        self.order.iter().flat_map(|&block| &self.blocks[block].insts)
    }

    pub fn params(&self) -> &[Value] {
        &self.blocks[self.order[0]].params
    }

    pub fn position(&self) -> gantry_base::Position {
        self.frames.first().map(Frame::position).unwrap_or_default()
    }
}
