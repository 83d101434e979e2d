//! The functions of the runtime that the compiler calls on its own.

use std::sync::LazyLock;

use gantry_base::{Map, Symbol};

use crate::Scalar;

/// What a caller may count on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    Any,
    /// Returns a pointer that is not nil.
    NonNil,
    /// Reaches no safepoint.
    Leaf,
    /// A leaf that only reads what its arguments point to.
    ReadsArguments,
    /// A leaf that reads and writes only there.
    WritesArguments,
    /// What its arguments point to stays in use until the caller returns.
    HoldsArguments,
    /// Like C's `setjmp`.
    ReturnsTwice,
    /// Never returns, and a program may take this path often.
    Panics,
    /// Never returns, and stands at many places that are seldom reached.
    FailsCheck,
    /// Ends the program.
    Crashes,
}

struct Description {
    name: &'static str,
    params: &'static [Scalar],
    results: &'static [Scalar],
    effect: Effect,
}

macro_rules! routines {
    ($($(#[$doc:meta])* $variant:ident = $name:literal($($param:ident),*) -> ($($result:ident),*), $effect:ident;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Routine { $($(#[$doc])* $variant,)* }

        impl Routine {
            pub const ALL: &[Routine] = &[$(Routine::$variant,)*];
        }

        const DESCRIPTIONS: &[Description] = &[$(Description {
            name: $name,
            params: &[$(Scalar::$param),*],
            results: &[$(Scalar::$result),*],
            effect: Effect::$effect,
        },)*];
    };
}

routines! {
    // Memory.
    NewObject = "runtime.newobject"(Ptr) -> (Ptr), NonNil;
    /// `new` for a small object with pointers, given its layout.
    NewScanned = "runtime.newScanned"(Ptr) -> (Ptr), NonNil;
    /// `new` for a small object without pointers, given its size.
    NewUnscanned = "runtime.newUnscanned"(I64) -> (Ptr), NonNil;
    /// Logs the old and the new value of a slot for the collector. The caller then stores.
    WritePointer = "runtime.writePointer"(Ptr, Ptr) -> (), Leaf;
    LogMove = "runtime.wbMove"(Ptr, Ptr, Ptr) -> (), Leaf;
    CheckWriteToC = "runtime.cgoCheckPtrWrite"(Ptr, Ptr) -> (), Any;
    CheckMoveToC = "runtime.cgoCheckMemmove"(Ptr, Ptr, Ptr) -> (), Any;
    LogClear = "runtime.wbZero"(Ptr, Ptr) -> (), Leaf;
    /// C's. It and the next six do short lengths in place, and others through upstream's assembly.
    MoveBytes = "memmove"(Ptr, Ptr, I64) -> (), WritesArguments;
    ClearBytes = "runtime.clearBytes"(Ptr, I64) -> (), WritesArguments;
    EqualBytes = "runtime.equalBytes"(Ptr, Ptr, I64) -> (I8), ReadsArguments;
    CompareBytes = "runtime.compareBytes"(Ptr, I64, Ptr, I64) -> (I64), ReadsArguments;
    CompareSlices = "runtime.compareSlices"(Ptr, I64, I64, Ptr, I64, I64) -> (I64), ReadsArguments;
    IndexInSlice = "runtime.indexInSlice"(Ptr, I64, I64, I8) -> (I64), ReadsArguments;
    IndexInString = "runtime.indexInString"(Ptr, I64, I8) -> (I64), ReadsArguments;
    MoveLong = "runtime.memmove"(Ptr, Ptr, I64) -> (), Leaf;
    ClearLong = "runtime.memclrNoHeapPointers"(Ptr, I64) -> (), Leaf;
    ClearPointers = "runtime.memclrHasPointers"(Ptr, I64) -> (), Any;

    // Slices and strings.
    MakeSlice = "runtime.makeslice"(Ptr, I64, I64) -> (Ptr), NonNil;
    GrowSlice = "runtime.growslice"(Ptr, I64, I64, I64, Ptr) -> (Ptr, I64, I64), Any;
    CopySlice = "runtime.typedslicecopy"(Ptr, Ptr, I64, Ptr, I64) -> (I64), Any;
    ConcatString2 = "runtime.concatstring2"(Ptr, Ptr, I64, Ptr, I64) -> (Ptr, I64), Any;
    ConcatString3 = "runtime.concatstring3"(Ptr, Ptr, I64, Ptr, I64, Ptr, I64) -> (Ptr, I64), Any;
    ConcatString4 = "runtime.concatstring4"(Ptr, Ptr, I64, Ptr, I64, Ptr, I64, Ptr, I64) -> (Ptr, I64), Any;
    ConcatString5 = "runtime.concatstring5"(Ptr, Ptr, I64, Ptr, I64, Ptr, I64, Ptr, I64, Ptr, I64) -> (Ptr, I64), Any;
    ConcatStrings = "runtime.concatstrings"(Ptr, Ptr, I64, I64) -> (Ptr, I64), Any;
    ConcatBytes2 = "runtime.concatbyte2"(Ptr, Ptr, I64, Ptr, I64) -> (Ptr, I64, I64), Any;
    ConcatBytes3 = "runtime.concatbyte3"(Ptr, Ptr, I64, Ptr, I64, Ptr, I64) -> (Ptr, I64, I64), Any;
    ConcatBytes4 = "runtime.concatbyte4"(Ptr, Ptr, I64, Ptr, I64, Ptr, I64, Ptr, I64) -> (Ptr, I64, I64), Any;
    ConcatBytes5 = "runtime.concatbyte5"(Ptr, Ptr, I64, Ptr, I64, Ptr, I64, Ptr, I64, Ptr, I64) -> (Ptr, I64, I64), Any;
    ConcatBytes = "runtime.concatbytes"(Ptr, Ptr, I64, I64) -> (Ptr, I64, I64), Any;
    StringToBytes = "runtime.stringtoslicebyte"(Ptr, Ptr, I64) -> (Ptr, I64, I64), Any;
    StringToRunes = "runtime.stringtoslicerune"(Ptr, Ptr, I64) -> (Ptr, I64, I64), Any;
    RuneToString = "runtime.intstring"(Ptr, I64) -> (Ptr, I64), Any;
    BytesToString = "runtime.slicebytetostring"(Ptr, Ptr, I64) -> (Ptr, I64), Any;
    RunesToString = "runtime.slicerunetostring"(Ptr, Ptr, I64, I64) -> (Ptr, I64), Any;
    DecodeRune = "runtime.decoderune"(Ptr, I64, I64) -> (I32, I64), Any;
    CountRunes = "runtime.countrunes"(Ptr, I64) -> (I64), Any;

    // Arithmetic.
    MinString = "runtime.strmin"(Ptr, I64, Ptr, I64) -> (Ptr, I64), Any;
    MaxString = "runtime.strmax"(Ptr, I64, Ptr, I64) -> (Ptr, I64), Any;
    /// One instruction of amd64, which the first processors lack.
    CountOnes = "runtime.countOnes"(I64) -> (I64), ReadsArguments;
    DivideComplex = "runtime.complex128div"(F64, F64, F64, F64) -> (F64, F64), Any;

    // Maps.
    MakeMap = "runtime.makemap"(Ptr, I64, Ptr) -> (Ptr), NonNil;
    MakeSmallMap = "runtime.makemap_small"() -> (Ptr), NonNil;
    Random = "runtime.rand"() -> (I64), Any;
    Lookup = "runtime.mapaccess2"(Ptr, Ptr, Ptr) -> (Ptr, I8), Any;
    Lookup32 = "internal/runtime/maps.Lookup32"(Ptr, Ptr, I32) -> (Ptr, I8), Any;
    Lookup64 = "internal/runtime/maps.Lookup64"(Ptr, Ptr, I64) -> (Ptr, I8), Any;
    LookupString = "internal/runtime/maps.LookupString"(Ptr, Ptr, Ptr, I64) -> (Ptr, I8), Any;
    LookupRecord = "internal/runtime/maps.LookupRecord"(Ptr, Ptr, Ptr) -> (Ptr, I8), Any;
    LookupBoxed = "runtime.mapLookupBoxed"(Ptr, Ptr, Ptr) -> (Ptr, I8), Any;
    Assign = "runtime.mapassign"(Ptr, Ptr, Ptr) -> (Ptr), NonNil;
    Assign32 = "runtime.mapAssign32"(Ptr, Ptr, I32) -> (Ptr), NonNil;
    Assign64 = "runtime.mapAssign64"(Ptr, Ptr, I64) -> (Ptr), NonNil;
    AssignPointer = "runtime.mapAssignPointer"(Ptr, Ptr, Ptr) -> (Ptr), NonNil;
    AssignString = "runtime.mapAssignString"(Ptr, Ptr, Ptr, I64) -> (Ptr), NonNil;
    AssignRecord = "runtime.mapAssignRecord"(Ptr, Ptr, Ptr) -> (Ptr), NonNil;
    AssignBoxed = "runtime.mapAssignBoxed"(Ptr, Ptr, Ptr) -> (Ptr), NonNil;
    Delete = "runtime.mapdelete"(Ptr, Ptr, Ptr) -> (), Any;
    Delete32 = "internal/runtime/maps.Delete32"(Ptr, Ptr, I32) -> (), Any;
    Delete64 = "internal/runtime/maps.Delete64"(Ptr, Ptr, I64) -> (), Any;
    DeleteString = "internal/runtime/maps.DeleteString"(Ptr, Ptr, Ptr, I64) -> (), Any;
    ClearMap = "runtime.mapclear"(Ptr, Ptr) -> (), Any;
    StartIterator = "internal/runtime/maps.(*Iter).Init"(Ptr, Ptr, Ptr) -> (), Any;
    AdvanceIterator = "internal/runtime/maps.(*Iter).Next"(Ptr) -> (), Any;

    // Hashes and equality.
    HashMemory = "internal/runtime/maps.HashOfBytes"(Ptr, I64, I64) -> (I64), Any;
    Hash32 = "runtime.memhash32"(Ptr, I64) -> (I64), Any;
    Hash64 = "runtime.memhash64"(Ptr, I64) -> (I64), Any;
    HashString = "runtime.strhash"(Ptr, I64) -> (I64), Any;
    HashFloat32 = "runtime.f32hash"(Ptr, I64) -> (I64), Any;
    HashFloat64 = "runtime.f64hash"(Ptr, I64) -> (I64), Any;
    HashComplex64 = "runtime.c64hash"(Ptr, I64) -> (I64), Any;
    HashComplex128 = "runtime.c128hash"(Ptr, I64) -> (I64), Any;
    HashInterface = "runtime.interhash"(Ptr, I64) -> (I64), Any;
    HashAny = "runtime.nilinterhash"(Ptr, I64) -> (I64), Any;
    Equal0 = "runtime.memequal0"(Ptr, Ptr) -> (I8), Any;
    Equal8 = "runtime.memequal8"(Ptr, Ptr) -> (I8), Any;
    Equal16 = "runtime.memequal16"(Ptr, Ptr) -> (I8), Any;
    Equal32 = "runtime.memequal32"(Ptr, Ptr) -> (I8), Any;
    Equal64 = "runtime.memequal64"(Ptr, Ptr) -> (I8), Any;
    Equal128 = "runtime.memequal128"(Ptr, Ptr) -> (I8), Any;
    EqualFloat32 = "runtime.f32equal"(Ptr, Ptr) -> (I8), Any;
    EqualFloat64 = "runtime.f64equal"(Ptr, Ptr) -> (I8), Any;
    EqualString = "runtime.strequal"(Ptr, Ptr) -> (I8), Any;
    EqualInterface = "runtime.interequal"(Ptr, Ptr) -> (I8), Any;
    EqualAny = "runtime.nilinterequal"(Ptr, Ptr) -> (I8), Any;
    EqualUnderItab = "runtime.ifaceeq"(Ptr, Ptr, Ptr) -> (I8), Any;
    EqualUnderType = "runtime.efaceeq"(Ptr, Ptr, Ptr) -> (I8), Any;

    // Interfaces.
    Box = "runtime.convT"(Ptr, Ptr) -> (Ptr), NonNil;
    BoxUnscanned = "runtime.convTnoptr"(Ptr, Ptr) -> (Ptr), NonNil;
    Box16 = "runtime.convT16"(I16) -> (Ptr), NonNil;
    Box32 = "runtime.convT32"(I32) -> (Ptr), NonNil;
    Box64 = "runtime.convT64"(I64) -> (Ptr), NonNil;
    BoxString = "runtime.convTstring"(Ptr, I64) -> (Ptr), NonNil;
    BoxSlice = "runtime.convTslice"(Ptr, I64, I64) -> (Ptr), NonNil;
    TypeAssert = "runtime.typeAssert"(Ptr, Ptr) -> (Ptr), Any;
    InterfaceSwitch = "runtime.interfaceSwitch"(Ptr, Ptr) -> (I64, Ptr), Any;

    // Goroutines and channels.
    Go = "runtime.newproc"(Ptr) -> (), Any;
    /// A loop's back edge found the stack limit at -1.
    PreemptPoll = "runtime.preemptPoll"() -> (), Any;
    MakeChan = "runtime.makechan"(Ptr, I64) -> (Ptr), NonNil;
    ChanLen = "runtime.chanlen"(Ptr) -> (I64), Any;
    ChanCap = "runtime.chancap"(Ptr) -> (I64), Any;
    Close = "runtime.closechan"(Ptr) -> (), Any;
    Send = "runtime.chansend1"(Ptr, Ptr) -> (), Any;
    Receive = "runtime.chanrecv1"(Ptr, Ptr) -> (), Any;
    ReceiveOk = "runtime.chanrecv2"(Ptr, Ptr) -> (I8), Any;
    TrySend = "runtime.selectnbsend"(Ptr, Ptr) -> (I8), Any;
    TryReceive = "runtime.selectnbrecv"(Ptr, Ptr) -> (I8, I8), Any;
    Select = "runtime.selectgo"(Ptr, Ptr, Ptr, I64, I64, I8) -> (I64, I8), Any;
    Block = "runtime.block"() -> (), Any;

    // Deferred calls. Most take the `deferFrame` of the function that defers.
    /// False at first, and true after a deferred call has recovered.
    DeferMark = "runtime.deferMark"(Ptr) -> (I8), ReturnsTwice;
    /// Defers with a record in the caller's frame.
    DeferStack = "runtime.deferStack"(Ptr, Ptr, Ptr) -> (), HoldsArguments;
    /// Defers from a loop.
    DeferHeap = "runtime.deferHeap"(Ptr, Ptr) -> (), Any;
    /// It and the next defer from the body of a range over a function.
    DeferToken = "runtime.deferToken"(Ptr) -> (Ptr, Ptr), Any;
    DeferAt = "runtime.deferprocat"(Ptr, Ptr, Ptr) -> (), Any;
    /// Unlinks a record whose function the caller then calls directly.
    DeferPop = "runtime.deferPop"() -> (), Any;
    RunDefers = "runtime.deferreturn"(Ptr) -> (), Any;
    Recover = "runtime.gorecover"() -> (Ptr, Ptr), Any;
    /// It and the next take the frame pointer.
    CallerPc = "runtime.callerPC"(I64) -> (I64), Leaf;
    CallerSp = "runtime.callerSP"(I64) -> (I64), Leaf;

    // Panics.
    Panic = "runtime.gopanic"(Ptr, Ptr) -> (), Panics;
    Throw = "runtime.throw"(Ptr, I64) -> (), Crashes;
    Fatal = "runtime.fatal"(Ptr, I64) -> (), Crashes;
    FatalInMap = "internal/runtime/maps.fatal"(Ptr, I64) -> (), Crashes;
    PanicNil = "runtime.sigpanic"() -> (), FailsCheck;
    PanicDivide = "runtime.panicdivide"() -> (), FailsCheck;
    PanicShift = "runtime.panicshift"() -> (), FailsCheck;
    PanicNilReceiver = "runtime.panicwrap"() -> (), FailsCheck;
    PanicRangeState = "runtime.panicrangestate"(I64) -> (), FailsCheck;
    PanicMakeLen = "runtime.panicmakeslicelen"() -> (), FailsCheck;
    PanicMakeCap = "runtime.panicmakeslicecap"() -> (), FailsCheck;
    PanicUnsafeSliceLen = "runtime.panicunsafeslicelen"() -> (), FailsCheck;
    PanicUnsafeSliceNil = "runtime.panicunsafeslicenilptr"() -> (), FailsCheck;
    PanicUnsafeStringLen = "runtime.panicunsafestringlen"() -> (), FailsCheck;
    PanicUnsafeStringNil = "runtime.panicunsafestringnilptr"() -> (), FailsCheck;
    PanicAssertNil = "runtime.panicnildottype"(Ptr) -> (), FailsCheck;
    PanicAssertAny = "runtime.panicdottypeE"(Ptr, Ptr, Ptr) -> (), FailsCheck;
    PanicAssertInterface = "runtime.panicdottypeI"(Ptr, Ptr, Ptr) -> (), FailsCheck;
    PanicToArray = "runtime.goPanicSliceConvert"(I64, I64) -> (), FailsCheck;
    PanicIndex = "runtime.goPanicIndex"(I64, I64) -> (), FailsCheck;
    PanicIndexUnsigned = "runtime.goPanicIndexU"(I64, I64) -> (), FailsCheck;
    PanicHighLen = "runtime.goPanicSliceAlen"(I64, I64) -> (), FailsCheck;
    PanicHighLenUnsigned = "runtime.goPanicSliceAlenU"(I64, I64) -> (), FailsCheck;
    PanicHighCap = "runtime.goPanicSliceAcap"(I64, I64) -> (), FailsCheck;
    PanicHighCapUnsigned = "runtime.goPanicSliceAcapU"(I64, I64) -> (), FailsCheck;
    PanicLow = "runtime.goPanicSliceB"(I64, I64) -> (), FailsCheck;
    PanicLowUnsigned = "runtime.goPanicSliceBU"(I64, I64) -> (), FailsCheck;
    PanicMaxLen = "runtime.goPanicSlice3Alen"(I64, I64) -> (), FailsCheck;
    PanicMaxLenUnsigned = "runtime.goPanicSlice3AlenU"(I64, I64) -> (), FailsCheck;
    PanicMaxCap = "runtime.goPanicSlice3Acap"(I64, I64) -> (), FailsCheck;
    PanicMaxCapUnsigned = "runtime.goPanicSlice3AcapU"(I64, I64) -> (), FailsCheck;
    PanicHigh3 = "runtime.goPanicSlice3B"(I64, I64) -> (), FailsCheck;
    PanicHigh3Unsigned = "runtime.goPanicSlice3BU"(I64, I64) -> (), FailsCheck;
    PanicLow3 = "runtime.goPanicSlice3C"(I64, I64) -> (), FailsCheck;
    PanicLow3Unsigned = "runtime.goPanicSlice3CU"(I64, I64) -> (), FailsCheck;

    // `print` and `println`.
    PrintLock = "runtime.printlock"() -> (), Any;
    PrintUnlock = "runtime.printunlock"() -> (), Any;
    /// It and the next two take a [format](crate::constant::FORMAT_END), and the lock.
    PrintText = "runtime.printText"(Ptr) -> (), Any;
    PrintTwoWords = "runtime.printTwoWords"(Ptr, I64, I64) -> (), Any;
    PrintFiveWords = "runtime.printFiveWords"(Ptr, I64, I64, I64, I64, I64) -> (), Any;
    PrintBool = "runtime.printbool"(I8) -> (), Any;
    PrintFloat32 = "runtime.printfloat32"(F32) -> (), Any;
    PrintFloat64 = "runtime.printfloat64"(F64) -> (), Any;
    PrintComplex64 = "runtime.printcomplex64"(F32, F32) -> (), Any;
    PrintComplex128 = "runtime.printcomplex128"(F64, F64) -> (), Any;
    PrintString = "runtime.printstring"(Ptr, I64) -> (), Any;
    PrintQuoted = "runtime.printquoted"(Ptr, I64) -> (), Any;
    PrintSlice = "runtime.printslice"(Ptr, I64, I64) -> (), Any;
    PrintAny = "runtime.printeface"(Ptr, Ptr) -> (), Any;
    PrintInterface = "runtime.printiface"(Ptr, Ptr) -> (), Any;

    // Under `-race`, upstream's entries take the place of our quick paths, since they report what they touch.
    WatchedLookup32 = "runtime.mapaccess2_fast32"(Ptr, Ptr, I32) -> (Ptr, I8), Any;
    WatchedLookup64 = "runtime.mapaccess2_fast64"(Ptr, Ptr, I64) -> (Ptr, I8), Any;
    WatchedLookupString = "runtime.mapaccess2_faststr"(Ptr, Ptr, Ptr, I64) -> (Ptr, I8), Any;
    WatchedAssign32 = "runtime.mapassign_fast32"(Ptr, Ptr, I32) -> (Ptr), NonNil;
    WatchedAssign64 = "runtime.mapassign_fast64"(Ptr, Ptr, I64) -> (Ptr), NonNil;
    WatchedAssignPointer = "runtime.mapassign_fast64ptr"(Ptr, Ptr, Ptr) -> (Ptr), NonNil;
    WatchedAssignString = "runtime.mapassign_faststr"(Ptr, Ptr, Ptr, I64) -> (Ptr), NonNil;
    WatchedDelete32 = "runtime.mapdelete_fast32"(Ptr, Ptr, I32) -> (), Any;
    WatchedDelete64 = "runtime.mapdelete_fast64"(Ptr, Ptr, I64) -> (), Any;
    WatchedDeleteString = "runtime.mapdelete_faststr"(Ptr, Ptr, Ptr, I64) -> (), Any;
    WatchedAdvanceIterator = "runtime.mapIterNext"(Ptr) -> (), Any;
    /// Stores its return address, as the place of a case.
    NoteSelectCase = "runtime.selectsetpc"(Ptr) -> (), Any;
    CheckPointerCast = "runtime.checkptrAlignment"(Ptr, Ptr, I64) -> (), Any;
    CheckPointerArithmetic = "runtime.checkptrArithmetic"(Ptr, Ptr, I64, I64) -> (), Any;
    CheckUnsafeSlice = "runtime.unsafeslicecheckptr"(Ptr, Ptr, I64) -> (), Any;
    CheckUnsafeString = "runtime.unsafestringcheckptr"(Ptr, I64) -> (), Any;

    // These exist only under `-race`. Each finds the place of the event by its return address or frame pointer.
    RaceEnter = "runtime.raceEnter"() -> (), Leaf;
    RaceExit = "runtime.racefuncexit"() -> (), Leaf;
    RaceRead = "runtime.raceread"(I64) -> (), Leaf;
    RaceWrite = "runtime.racewrite"(I64) -> (), Leaf;
    RaceReadRange = "runtime.racereadrange"(I64, I64) -> (), Leaf;
    RaceWriteRange = "runtime.racewriterange"(I64, I64) -> (), Leaf;

    // What a plan puts in the place of dead code.
    UnreachableMethod = "runtime.unreachableMethod"() -> (), Any;
    DoNothing = "runtime.doNothing"() -> (), Any;
}

/// Functions of upstream's, and the quicker routines that compiled code calls in their place.
const SUBSTITUTES: [(&str, Routine); 7] = [
    (Routine::MoveLong.name(), Routine::MoveBytes),
    (Routine::ClearLong.name(), Routine::ClearBytes),
    ("runtime.memequal", Routine::EqualBytes),
    ("runtime.cmpstring", Routine::CompareBytes),
    ("internal/bytealg.Compare", Routine::CompareSlices),
    ("internal/bytealg.IndexByte", Routine::IndexInSlice),
    ("internal/bytealg.IndexByteString", Routine::IndexInString),
];

static SYMBOLS: LazyLock<Vec<Symbol>> = LazyLock::new(|| DESCRIPTIONS.iter().map(|it| it.name.into()).collect());

impl Routine {
    pub const fn name(self) -> &'static str {
        DESCRIPTIONS[self as usize].name
    }

    pub fn symbol(self) -> Symbol {
        SYMBOLS[self as usize]
    }

    pub fn params(self) -> &'static [Scalar] {
        DESCRIPTIONS[self as usize].params
    }

    pub fn results(self) -> &'static [Scalar] {
        DESCRIPTIONS[self as usize].results
    }

    pub fn effect(self) -> Effect {
        DESCRIPTIONS[self as usize].effect
    }

    pub fn may_allocate(self) -> bool {
        self.results().first() == Some(&Scalar::Ptr)
    }

    pub fn needs_race_detector(self) -> bool {
        (Routine::RaceEnter as usize..=Routine::RaceWriteRange as usize).contains(&(self as usize))
    }

    /// The package that declares it, unless it has a name of C's.
    pub fn package(self) -> Option<&'static str> {
        Some(self.name().split_once('.')?.0)
    }

    pub fn with_symbol(symbol: Symbol) -> Option<Routine> {
        static BY_SYMBOL: LazyLock<Map<Symbol, Routine>> =
            LazyLock::new(|| Routine::ALL.iter().map(|&routine| (routine.symbol(), routine)).collect());
        BY_SYMBOL.get(&symbol).copied()
    }

    pub fn substitute_for(callee: Symbol) -> Option<Routine> {
        static BY_CALLEE: LazyLock<[(Symbol, Routine); SUBSTITUTES.len()]> =
            LazyLock::new(|| SUBSTITUTES.map(|(name, routine)| (name.into(), routine)));
        BY_CALLEE.iter().find(|&&(name, _)| name == callee).map(|&(_, routine)| routine)
    }

    /// Another entry, which keeps all integer registers but a scratch one. Only what is called seldom has one.
    pub fn keeping_entry(self) -> Option<&'static str> {
        match self {
            Routine::WritePointer => Some("runtime.writePointerKeeping"),
            Routine::PreemptPoll => Some("runtime.preemptPollKeeping"),
            _ => None,
        }
    }
}

impl Effect {
    /// Of any function.
    pub fn of(callee: Symbol) -> Effect {
        Routine::with_symbol(callee).map_or(Effect::Any, Routine::effect)
    }

    pub fn is_leaf(self) -> bool {
        matches!(self, Effect::Leaf | Effect::ReadsArguments | Effect::WritesArguments)
    }
}
