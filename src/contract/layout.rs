//! The structs of the runtime that the compiler or a link reads or writes: a module for each, with its `SIZE` and the
//! offsets of its fields. A field that is left out is zero.

use std::borrow::Cow;

use crate::{Release, package};

#[derive(Clone)]
pub struct Layout {
    pub package: &'static str,
    pub name: &'static str,
    pub size: u64,
    /// Each by its name in Go, with its offset.
    pub fields: Cow<'static, [(&'static str, u64)]>,
    /// The offsets of its pointers, if it may lie in a frame of compiled code.
    pub pointers: Option<&'static [u64]>,
}

macro_rules! layouts {
    (@optional) => { None };
    (@optional $pointers:expr) => { Some(&$pointers) };
    ($($(#[$doc:meta])* $module:ident = $package:ident $name:literal, $size:literal $(, pointers [$($pointer:literal),*])? {
        $($constant:ident $field:literal $offset:literal,)*
    })*) => {
        $($(#[$doc])* pub mod $module {
            pub const SIZE: u64 = $size;
            $(pub const $constant: u64 = $offset;)*
            pub const LAYOUT: super::Layout = super::Layout {
                package: super::package::$package,
                name: $name,
                size: $size,
                fields: std::borrow::Cow::Borrowed(&[$(($field, $offset)),*]),
                pointers: layouts!(@optional $([$($pointer),*])?),
            };
        })*

        const FIXED: &[Layout] = &[$($module::LAYOUT),*];
    };
}

layouts! {
    /// The start of every descriptor. Each kind below adds to it.
    descriptor = ABI "Type", 48 {
        BYTES "Size_" 0, POINTER_BYTES "PtrBytes" 8, HASH "Hash" 16, FLAGS "TFlag" 20, ALIGN "Align_" 21,
        FIELD_ALIGN "FieldAlign_" 22, KIND "Kind_" 23, EQUAL "Equal" 24, MASK "GCData" 32, NAME "Str" 40,
        POINTER_TO_THIS "PtrToThis" 44,
    }
    array_type = ABI "ArrayType", 72 {
        ELEM "Elem" 48, SLICE "Slice" 56, LEN "Len" 64,
    }
    chan_type = ABI "ChanType", 64 {
        ELEM "Elem" 48, DIRECTION "Dir" 56,
    }
    func_type = ABI "FuncType", 56 {
        PARAMS "InCount" 48, RESULTS "OutCount" 50,
    }
    interface_type = ABI "InterfaceType", 80 {
        PACKAGE "PkgPath" 48, METHODS "Methods" 56,
    }
    pointer_type = ABI "PtrType", 56 {
        ELEM "Elem" 48,
    }
    slice_type = ABI "SliceType", 56 {
        ELEM "Elem" 48,
    }
    struct_type = ABI "StructType", 80 {
        PACKAGE "PkgPath" 48, FIELDS "Fields" 56,
    }
    struct_field = ABI "StructField", 24 {
        NAME "Name" 0, TYPE "Typ" 8, OFFSET "Offset" 16,
    }
    uncommon = ABI "UncommonType", 16 {
        PACKAGE "PkgPath" 0, METHODS "Mcount" 4, EXPORTED "Xcount" 6, METHODS_AT "Moff" 8,
    }
    method = ABI "Method", 16 {
        NAME "Name" 0, TYPE "Mtyp" 4, FOR_INTERFACE "Ifn" 8, FOR_VALUE "Tfn" 12,
    }
    interface_method = ABI "Imethod", 8 {
        NAME "Name" 0, TYPE "Typ" 4,
    }
    itab = ABI "ITab", 32 {
        INTERFACE "Inter" 0, TYPE "Type" 8, HASH "Hash" 16, METHODS "Fun" 24,
    }
    assertion = ABI "TypeAssert", 24 {
        CACHE "Cache" 0, INTERFACE "Inter" 8, CAN_FAIL "CanFail" 16,
    }
    assert_cache = ABI "TypeAssertCache", 24 {
        MASK "Mask" 0, ENTRIES "Entries" 8,
    }
    assert_entry = ABI "TypeAssertCacheEntry", 16 {
        TYPE "Typ" 0, ITAB "Itab" 8,
    }
    interface_switch = ABI "InterfaceSwitch", 24 {
        CACHE "Cache" 0, COUNT "NCases" 8, CASES "Cases" 16,
    }
    switch_cache = ABI "InterfaceSwitchCache", 32 {
        MASK "Mask" 0, ENTRIES "Entries" 8,
    }
    switch_entry = ABI "InterfaceSwitchCacheEntry", 24 {
        TYPE "Typ" 0, CASE "Case" 8, ITAB "Itab" 16,
    }

    map = MAPS "Map", 48, pointers [16] {
        USED "used" 0, SEED "seed" 8, DIRECTORY "dirPtr" 16, DIRECTORY_LENGTH "dirLen" 24,
    }
    map_table = MAPS "table", 32 {
        INDEX "index" 8, GROUPS "groups" 16,
    }
    map_groups = MAPS "groupsReference", 16 {
        DATA "data" 0, MASK "lengthMask" 8,
    }
    iterator = MAPS "Iter", 96, pointers [0, 8, 16, 24, 72, 80] {
        KEY "key" 0, ELEM "elem" 8,
    }

    select_case = RUNTIME "scase", 16, pointers [0, 8] {
        CHANNEL "c" 0, VALUE "elem" 8,
    }
    init_task = RUNTIME "initTask", 8 {
        STATE "state" 0, FUNCTIONS "nfns" 4,
    }
    pc_header = RUNTIME "pcHeader", 72 {
        MAGIC "magic" 0, QUANTUM "minLC" 6, POINTER_SIZE "ptrSize" 7, FUNCTIONS "nfunc" 8, FILE_COUNT "nfiles" 16,
        NAMES "funcnameOffset" 32, UNITS "cuOffset" 40, FILES "filetabOffset" 48, VALUES "pctabOffset" 56,
        INDEX "pclnOffset" 64,
    }
    function_index = RUNTIME "functab", 8 {
        ENTRY "entryoff" 0, RECORD "funcoff" 4,
    }
    function_bucket = RUNTIME "findfuncbucket", 20 {
        FIRST "idx" 0, PARTS "subbuckets" 4,
    }
    function_record = RUNTIME "_func", 44 {
        ENTRY "entryOff" 0, NAME "nameOff" 4, ARGUMENTS_SIZE "args" 8, PACKED_CALLS "deferreturn" 12,
        FRAME_MAP "pcsp" 16, FILES "pcfile" 20, LINES "pcln" 24, PCDATA_COUNT "npcdata" 28, UNIT "cuOffset" 32,
        START_LINE "startLine" 36, FUNC_ID "funcID" 40, FLAGS "flag" 41, FUNCDATA_COUNT "nfuncdata" 43,
    }
    inlined_call = RUNTIME "inlinedCall", 16 {
        FUNC_ID "funcID" 0, NAME "nameOff" 4, PARENT_PC "parentPc" 8, START_LINE "startLine" 12,
    }
}

/// A size or an offset, for each release.
#[derive(Clone, Copy)]
pub struct ByRelease([u64; Release::ALL.len()]);

const ABSENT: u64 = u64::MAX;

impl ByRelease {
    /// `None` if the release has no such field.
    pub const fn get(self, release: Release) -> Option<u64> {
        if self.0[release as usize] == ABSENT { None } else { Some(self.0[release as usize]) }
    }

    pub const fn of(self, release: Release) -> u64 {
        self.get(release).expect("every release has it")
    }
}

macro_rules! varying_layouts {
    ($($module:ident = $package:ident $name:literal, $sizes:tt { $($constant:ident $field:literal $offsets:tt,)* })*) => {
        $(pub mod $module {
            use super::*;

            pub const SIZE: ByRelease = ByRelease($sizes);
            $(pub const $constant: ByRelease = ByRelease($offsets);)*

            pub(super) fn layout(release: Release) -> Layout {
                let fields = [$(($field, $constant)),*].into_iter();
                let fields = fields.filter_map(|(name, offset)| Some((name, offset.get(release)?))).collect();
                Layout { package: package::$package, name: $name, size: SIZE.of(release), fields, pointers: None }
            }
        })*

        pub fn all(release: Release) -> Vec<Layout> {
            [FIXED, &[$($module::layout(release)),*]].concat()
        }
    };
}

varying_layouts! {
    map_type = ABI "MapType", [112, 136] {
        KEY "Key" [48, 48], ELEM "Elem" [56, 56], GROUP "Group" [64, 64], HASHER "Hasher" [72, 72],
        GROUP_SIZE "GroupSize" [80, 80], SLOT_SIZE "SlotSize" [88, ABSENT], KEYS "KeysOff" [ABSENT, 88],
        KEY_STRIDE "KeyStride" [ABSENT, 96], ELEMS "ElemsOff" [ABSENT, 104], ELEM_STRIDE "ElemStride" [ABSENT, 112],
        ELEM_OFFSET "ElemOff" [96, 120], FLAGS "Flags" [104, 128],
    }
    module = RUNTIME "moduledata", [592, 616] {
        HEADER "pcHeader" [0, 0], NAMES "funcnametab" [8, 8], UNITS "cutab" [32, 32], FILES "filetab" [56, 56],
        VALUES "pctab" [80, 80], RECORDS "pclntable" [104, 104], INDEX "ftab" [128, 128],
        BUCKETS "findfunctab" [152, 152], MIN_PC "minpc" [160, 160], MAX_PC "maxpc" [168, 168], TEXT "text" [176, 176],
        TEXT_END "etext" [184, 184], NOPTRDATA "noptrdata" [192, 192], NOPTRDATA_END "enoptrdata" [200, 200],
        DATA "data" [208, 208], DATA_END "edata" [216, 216], BSS "bss" [224, 224], BSS_END "ebss" [232, 232],
        NOPTRBSS "noptrbss" [240, 240], NOPTRBSS_END "enoptrbss" [248, 248], COVCTRS "covctrs" [256, 256],
        COVCTRS_END "ecovctrs" [264, 264], END "end" [272, 272], DATA_PROGRAM "gcdata" [280, 280],
        BSS_PROGRAM "gcbss" [288, 288], TYPES "types" [296, 296], TYPES_END "etypes" [304, 312],
        RODATA "rodata" [312, 336], FUNCTION_DATA "gofunc" [320, 344], PC_TABLE_END "epclntab" [328, 352],
        TYPE_LINKS "typelinks" [360, 568], ITABS "itablinks" [384, 592], INIT_TASKS "inittasks" [472, 448],
        HAS_MAIN "hasmain" [536, 512],
    }
}

/// The room that a frame gives to a [`DEFER_RECORD`], of which compiled code knows nothing else.
pub const DEFER_RECORD_ROOM: u64 = 64;
pub const DEFER_RECORD: &str = "_defer";

/// Fails the build of gantry unless a Rust struct has the size of a layout, and these fields at these offsets.
#[macro_export]
macro_rules! assert_layout {
    ($ty:ty, $module:ident { $($field:ident: $offset:ident),* $(,)? }) => {
        const _: () = {
            assert!(size_of::<$ty>() as u64 == $crate::layout::$module::SIZE);
            $(assert!(std::mem::offset_of!($ty, $field) as u64 == $crate::layout::$module::$offset);)*
        };
    };
}
