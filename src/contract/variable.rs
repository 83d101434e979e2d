//! The variables of the runtime that compiled code reads, or that a link fills.

use gantry_base::Symbol;

use crate::{Release, WORD, constant, layout};

macro_rules! variables {
    ($release:ident; $($(#[$doc:meta])* $variant:ident = $name:literal, $size:expr;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Variable { $($(#[$doc])* $variant,)* }

        impl Variable {
            pub const ALL: &[Variable] = &[$(Variable::$variant,)*];

            pub const fn name(self) -> &'static str {
                match self { $(Variable::$variant => concat!("runtime.", $name),)* }
            }

            pub fn symbol(self) -> Symbol {
                match self { $(Variable::$variant => gantry_base::sym!(Variable::$variant.name()),)* }
            }

            pub const fn size(self, $release: Release) -> u64 {
                match self { $(Variable::$variant => $size,)* }
            }
        }
    };
}

variables! {
    release;
    /// As with gc, every variable of size zero has its address.
    ZeroBase = "zerobase", WORD;
    Zeros = "zeroVal", constant::ZEROS_BYTES;
    /// The first 256 integers, a word each.
    SmallIntegers = "staticuint64s", 256 * WORD;
    /// Its first four bytes are not zero while the collector marks.
    WriteBarrier = "writeBarrier", 2 * WORD;
    EmptyAssertCache = "emptyTypeAssertCache", layout::assert_cache::SIZE;
    EmptySwitchCache = "emptyInterfaceSwitchCache", layout::switch_cache::SIZE;
    HasPopCount = "x86HasPOPCNT", 1;
    FirstModule = "firstmoduledata", layout::module::SIZE.of(release);
    LastModule = "lastmoduledatap", WORD;
    RuntimeInitTasks = "runtime_inittasks", 3 * WORD;
    NoMemoryProfile = "disableMemoryProfiling", 1;
    /// What a program that has been moved needs to know of its link.
    LinkedAt = "linkedAt", 5 * WORD;
    /// What [movable](crate::Target::movable) code adds to the offsets of the words below the thread pointer.
    ThreadWordsShift = "threadWordsShift", WORD;
    BuildVersion = "buildVersion", 2 * WORD;
    ModuleInfo = "modinfo", 2 * WORD;
    DefaultGodebug = "godebugDefault", 2 * WORD;
    DefaultGoroot = "defaultGOROOT", 2 * WORD;
    /// A string that is not empty if some package is compiled with `-N`.
    ForDebugger = "builtForDebugger", 2 * WORD;
}
