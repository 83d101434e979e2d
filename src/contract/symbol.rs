//! How things are spelled in symbols. The compiler, both links and the runtime must agree, so nothing else spells one.
//!
//! A type is given by its *link string*.

use std::fmt::Display;

use gantry_base::{Digest, Symbol};

/// The slow path of the stack check. LLVM fixes this name, and lld the next.
pub const MORE_STACK: &str = "__morestack";
/// What C's `main` leads to in a program with cgo.
pub const START_FROM_C: &str = "runtime.start";
/// What the system's loader leads to in a program that has shared libraries and no C.
pub const START_FROM_LOADER: &str = "runtime.startFromLoader";
/// What a library's constructor leads to.
pub const START_LIBRARY: &str = "runtime.startLibrary";
pub const MORE_STACK_NON_SPLIT: &str = "__morestack_non_split";
/// What a code generator may call in place of a copy, a clear, or the access of a word that may be misaligned.
pub const C_MEMORY_FUNCTIONS: [&str; 6] = ["__atomic_load", "__atomic_store", "bzero", "memcpy", "memmove", "memset"];
/// Runs a function on a goroutine's further segment, in a frame that [`MORE_STACK`] made on the one before.
pub const CROSSING: &str = "runtime.onSegment";
/// What a goroutine appears to run, in the frame of `systemstack`, while its thread is on the system stack.
pub const SYSTEM_STACK_STAND_IN: &str = "runtime.systemstack_switch";
pub const SIGNAL_HANDLER: &str = "runtime.sigtramp";
pub const MAIN: &str = "main.main";
/// As with gc, a program that does not reach this function cannot read the memory profile, and gathers none.
pub const MEMORY_PROFILE_READER: &str = "runtime.memProfileInternal";
/// Without a call of this, any fault but a nil dereference ends the program.
pub const SET_PANIC_ON_FAULT: &str = "runtime/debug.setPanicOnFault";
/// The atom that holds a package's types for a debugger. Nothing refers to it.
pub const DEBUG_TYPES: &str = "go:debug.types";
/// Looks an assertion up in its cache.
pub const CACHED_ASSERT: &str = "go:cachedTypeAssert";
pub const CACHED_SWITCH: &str = "go:cachedInterfaceSwitch";
/// Where Go's tools look for the inline trees.
pub const FUNCTION_DATA: &str = "go:func.*";
/// Starts the text that lld is given as finished code.
pub const NATIVE_TEXT: &str = "go:native.text";

/// Reflection finds methods only through these. The planner goes by who calls them, so they must not be inlined.
pub const METHOD_BY_INDEX: [&str; 2] = ["reflect.(*rtype).Method", "reflect.Value.Method"];
pub const METHOD_BY_NAME: [&str; 2] = ["reflect.(*rtype).MethodByName", "reflect.Value.MethodByName"];
/// These compare the structure of the unnamed types that start so with the one that they are asked for.
pub const TYPE_MAKERS: [(&str, &str); 2] = [("reflect.FuncOf", "func("), ("reflect.StructOf", "struct {")];
/// Libraries find types by name through these, and then reflect on them.
pub const TYPE_LISTS: [&str; 2] = ["reflect.typelinks", "reflect.typesByString"];
/// Tracebacks and `recover` pass over these, as they do over the wrappers that the compiler makes.
pub const WRAPPERS: [&str; 7] = [
    "runtime.deferreturn",
    "reflect.call",
    "reflect.callInArea",
    "reflect.callMethod",
    "reflect.callReflect",
    "reflect.enterInArea",
    "reflect.enterMadeFunc",
];

/// Stands for the package of a method whose receiver has none.
pub const NO_PACKAGE: &str = "go:";
pub const DESCRIPTOR: &str = "type:";
/// Starts what belongs to descriptors without being one.
pub const DESCRIPTOR_PART: &str = "type:.";
const ITAB: &str = "go:itab.";
const INIT_TASK: &str = "..inittask";

/// An import path as it appears in symbols. Dots after the last slash are escaped, so that the next dot ends it.
pub fn link_prefix(path: &str) -> String {
    let last_element = path.rfind('/').map_or(0, |slash| slash + 1);
    let mut prefix = String::with_capacity(path.len());
    for (index, byte) in path.bytes().enumerate() {
        match !byte.is_ascii_graphic() || byte == b'%' || byte == b'"' || byte == b'.' && index >= last_element {
            true => prefix.push_str(&format!("%{byte:02x}")),
            false => prefix.push(byte as char),
        }
    }
    prefix
}

fn joined(pieces: &[&str]) -> Symbol {
    pieces.concat().into()
}

/// The list of the functions that initialise the package of this path.
pub fn init_task(path: &str) -> Symbol {
    joined(&[&link_prefix(path), INIT_TASK])
}

pub fn is_init_task(symbol: &[u8]) -> bool {
    symbol.ends_with(INIT_TASK.as_bytes())
}

pub fn descriptor(ty: &str) -> Symbol {
    joined(&[DESCRIPTOR, ty])
}

/// What belongs to descriptors without being one, such as a name, has a dot after the prefix.
pub fn is_descriptor(symbol: &str) -> bool {
    symbol.strip_prefix(DESCRIPTOR).is_some_and(|rest| !rest.starts_with('.'))
}

pub fn itab(concrete: &str, interface: &str) -> Symbol {
    joined(&[ITAB, concrete, ",", interface])
}

/// What follows the prefix of a descriptor, a part of one, or an itab.
pub fn described(symbol: &str) -> Option<&str> {
    symbol.strip_prefix(DESCRIPTOR).or_else(|| symbol.strip_prefix(ITAB))
}

/// The closure of a function that captures nothing.
pub fn func_value(code: &str) -> Symbol {
    joined(&[code, "·f"])
}

/// The entry of a method that takes a pointer to its receiver, which is a pointer to memory outside the heap.
pub fn boxed_entry(method: &str) -> Symbol {
    joined(&[method, "-boxed"])
}

/// A function that calls another and preserves every register.
pub fn preserving_entry(callee: &str) -> Symbol {
    joined(&[callee, ".preserving"])
}

/// The entry of a function that takes its arguments on the stack, as gc's `ABI0` does.
pub fn stack_entry(function: &str) -> Symbol {
    joined(&[function, ".abi0"])
}

/// The entry of a function that has gc's `ABIInternal`.
pub fn internal_entry(function: &str) -> Symbol {
    joined(&[function, ".abiinternal"])
}

/// The bytes that a link gives to a string variable.
pub fn string_value(variable: &str) -> Symbol {
    joined(&[variable, ".str"])
}

/// The marks of a section's start and end.
pub fn section_bounds(section: &str) -> [String; 2] {
    ["runtime.", "runtime.e"].map(|start| [start, section].concat())
}

/// Something that any package may emit. Its name is its kind and a key, from which its content follows.
#[derive(Clone, Copy)]
pub enum Shared {
    Equality,
    Hash,
    Assertion { can_fail: bool },
    Switch,
    Layout,
    Mask,
    MaskOnDemand,
    Name { is_exported: bool },
    String,
    Zeros,
    Constant,
}

impl Shared {
    pub fn named(self, key: impl Display) -> Symbol {
        let prefix = match self {
            Shared::Equality => "type:.eq.",
            Shared::Hash => "type:.hash.",
            Shared::Assertion { can_fail: true } => "go:assertok.",
            Shared::Assertion { can_fail: false } => "go:assert.",
            Shared::Switch => "go:switch.",
            Shared::Layout => "type:.layout.",
            Shared::Mask => "type:.gcbits.",
            Shared::MaskOnDemand => "type:.gcmask.",
            Shared::Name { is_exported: true } => "type:.Name.",
            Shared::Name { is_exported: false } => "type:.name.",
            Shared::String => "go:string.",
            Shared::Zeros => "go:zero.",
            Shared::Constant => "go:constant.",
        };
        joined(&[prefix, &key.to_string()])
    }

    /// The key is the bytes themselves if they are short and plain, and else their digest.
    pub fn named_by_content(self, bytes: &[u8]) -> Symbol {
        let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b" _.,:*/%-[]()".contains(byte);
        if bytes.len() <= 32 && bytes.iter().all(is_plain) {
            self.named(format_args!("'{}'", String::from_utf8_lossy(bytes)))
        } else {
            self.named(Digest::of_bytes(bytes))
        }
    }
}
