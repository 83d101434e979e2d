//! The constants of the runtime that the compiler or a link builds on.

use crate::{Machine, StackLimit, WORD, package};

/// What a package must declare.
pub struct Constant {
    pub package: &'static str,
    pub name: String,
    pub value: u64,
}

macro_rules! constants {
    ($($(#[$doc:meta])* $constant:ident: $ty:ty = $value:expr, $package:ident $name:literal;)*) => {
        $($(#[$doc])* pub const $constant: $ty = $value;)*

        const LISTED: &[(&str, &str, u64)] = &[$((package::$package, $name, $constant as u64)),*];
    };
}

constants! {
    TYPE_UNCOMMON: u8 = 1 << 0, ABI "TFlagUncommon";
    TYPE_EXTRA_STAR: u8 = 1 << 1, ABI "TFlagExtraStar";
    TYPE_NAMED: u8 = 1 << 2, ABI "TFlagNamed";
    TYPE_REGULAR_MEMORY: u8 = 1 << 3, ABI "TFlagRegularMemory";
    TYPE_MASK_ON_DEMAND: u8 = 1 << 4, ABI "TFlagGCMaskOnDemand";
    TYPE_DIRECT_INTERFACE: u8 = 1 << 5, ABI "TFlagDirectIface";
    CHAN_RECEIVES: u64 = 1, ABI "RecvDir";
    CHAN_SENDS: u64 = 2, ABI "SendDir";
    ZEROS_BYTES: u64 = 1024, ABI "ZeroValSize";

    /// A map with no more entries has one group and no tables.
    MAP_GROUP_SLOTS: u64 = 8, ABI "MapGroupSlots";
    /// A larger key or element is stored through a pointer.
    MAP_MAX_KEY_BYTES: u64 = 128, ABI "MapMaxKeyBytes";
    MAP_MAX_ELEM_BYTES: u64 = 128, ABI "MapMaxElemBytes";
    MAP_NEEDS_KEY_UPDATE: u64 = 1 << 0, ABI "MapNeedKeyUpdate";
    MAP_HASH_MIGHT_PANIC: u64 = 1 << 1, ABI "MapHashMightPanic";
    MAP_INDIRECT_KEY: u64 = 1 << 2, ABI "MapIndirectKey";
    MAP_INDIRECT_ELEM: u64 = 1 << 3, ABI "MapIndirectElem";
    MAP_EMPTY_CONTROL_WORD: u64 = 0x8080_8080_8080_8080, MAPS "bitsetEmpty";

    PC_TABLE_MAGIC: u32 = 0xffff_fff1, ABI "Go120PCLnTabMagic";
    PC_BUCKET_BYTES: u32 = 4096, ABI "FuncTabBucketSize";
    PCDATA_INLINE_INDEX: usize = 2, ABI "PCDATA_InlTreeIndex";
    FUNCDATA_INLINE_TREE: usize = 3, ABI "FUNCDATA_InlTree";
    /// `runtime.Callers` reports a mark plus one, and programs pass that to `FuncForPC` as it is.
    INLINE_MARK_BYTES: u32 = 2, RUNTIME "markSize";
    FUNCTION_TOP_FRAME: u8 = 1, ABI "FuncFlagTopFrame";
    FUNCTION_ASSEMBLY: u8 = 4, ABI "FuncFlagAsm";
    FUNC_ID_WRAPPER: u8 = SPECIAL_FUNCTIONS.len() as u8 + 1, ABI "FuncIDWrapper";

    /// The largest object whose pointer bits lie in its span.
    SMALL_OBJECT: u64 = 512, COLLECTOR "MinSizeForMallocHeader";
    /// Other classes would need another [`span_class`].
    SIZE_CLASSES: u64 = 68, COLLECTOR "NumSizeClasses";
    MAX_ALLOCATION: u64 = 1 << 48, RUNTIME "maxAlloc";
    /// The elements in the buffers that the runtime's string functions take.
    STRING_BUFFER: u64 = 32, RUNTIME "tmpStringBufSize";
    /// The stack limit of a goroutine that is asked to stop.
    PREEMPT_LIMIT: u64 = u64::MAX, RUNTIME "stackPreempt";
    /// The format of a `print` is its constant text, with one of the next three for each word, and then this.
    FORMAT_END: u8 = 0, RUNTIME "formatEnd";
    FORMAT_SIGNED: u8 = 1, RUNTIME "formatSigned";
    FORMAT_UNSIGNED: u8 = 2, RUNTIME "formatUnsigned";
    FORMAT_HEX: u8 = 3, RUNTIME "formatHex";
}

/// Beyond this the runtime builds a type's mask when it first needs it, from the full descriptor. A flag tells it so,
/// and it takes a mask of any length.
pub const MAX_MASK_BYTES: u64 = 2048;

// The runtime has no names for the flags of an `abi.Name`, or for the one among a function's count of results.
pub const NAME_EXPORTED: u8 = 1 << 0;
pub const NAME_HAS_TAG: u8 = 1 << 1;
pub const NAME_HAS_PACKAGE: u8 = 1 << 2;
pub const NAME_EMBEDDED: u8 = 1 << 3;
pub const VARIADIC: u16 = 1 << 15;

macro_rules! kinds {
    ($($kind:ident)*) => {
        /// `abi.Kind`.
        #[derive(Clone, Copy)]
        pub enum TypeKind { $($kind,)* }

        const KINDS: &[&str] = &[$(stringify!($kind)),*];
    };
}

kinds! {
    Invalid Bool Int Int8 Int16 Int32 Int64 Uint Uint8 Uint16 Uint32 Uint64 Uintptr Float32 Float64 Complex64 Complex128
    Array Chan Func Interface Map Pointer Slice String Struct UnsafePointer
}

/// The functions of package runtime that have an `abi.FuncID`, from 1 up.
const SPECIAL_FUNCTIONS: [&str; 22] = [
    "abort",
    "asmcgocall",
    "asyncPreempt",
    "cgocallback",
    "corostart",
    "debugCallV2",
    "gcBgMarkWorker",
    "goexit",
    "gogo",
    "gopanic",
    "handleAsyncEvent",
    "mcall",
    "morestack",
    "mstart",
    "panicwrap",
    "rt0_go",
    "main",
    "runFinalizers",
    "runCleanups",
    "sigpanic",
    "systemstack",
    "systemstack_switch",
];

/// 0 for an ordinary function.
pub fn func_id(symbol: &str) -> u8 {
    let Some(name) = symbol.strip_prefix("runtime.") else { return 0 };
    SPECIAL_FUNCTIONS.iter().position(|&special| special == name).map_or(0, |index| index as u8 + 1)
}

/// The class of the spans that hold a small object with pointers.
pub fn span_class(size: u64) -> u32 {
    let sizes = [8, 16, 24].into_iter().chain((32..256).step_by(16)).chain((256..=SMALL_OBJECT).step_by(32));
    2 * (1 + sizes.take_while(|&class| class < size).count() as u32)
}

pub fn all(machine: &Machine) -> Vec<Constant> {
    let constant = |package, name: &str, value| Constant { package, name: name.into(), value };
    let mut all: Vec<Constant> = LISTED.iter().map(|&(package, name, value)| constant(package, name, value)).collect();
    all.extend(KINDS.iter().zip(0..).map(|(name, value)| constant(package::ABI, name, value)));
    for (function, id) in SPECIAL_FUNCTIONS.into_iter().zip(1..) {
        let name = if function == "main" { "runtime_main" } else { function };
        all.push(constant(package::ABI, &format!("FuncID_{name}"), id));
    }
    let of_machine = [
        match machine.thread.stack_limit {
            StackLimit::InThread(offset) => ("limitSlot", (offset - machine.thread.goroutine) as u64 / WORD),
            StackLimit::InGoroutine(offset) => ("limitInGoroutine", offset.into()),
        },
        ("deferFrameSize", machine.defer_frame_bytes()),
        ("stackGuard", machine.stack_check.room.into()),
        ("readsArguments", 1 << machine.callee_saved.len()),
    ];
    all.extend(of_machine.map(|(name, value)| constant(package::RUNTIME, name, value)));
    let Machine { arguments, results, .. } = machine;
    let of_convention = [
        ("IntParamRegisters", arguments.integers.len()),
        ("FloatParamRegisters", arguments.floats),
        ("IntResultRegisters", results.integers.len()),
        ("FloatResultRegisters", results.floats),
    ];
    all.extend(of_convention.map(|(name, count)| constant(package::ABI, name, count as u64)));
    all
}
