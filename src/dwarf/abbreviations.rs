//! The kinds of entries, each with its attributes in the order that they are written. All units share this table.

use gantry_contract::constant::TypeKind;
use gimli::constants::*;

use crate::buffer::Buffer;

const NAME: (DwAt, DwForm) = (DW_AT_name, DW_FORM_string);
const SIZE: (DwAt, DwForm) = (DW_AT_byte_size, DW_FORM_udata);
const LANGUAGE: (DwAt, DwForm) = (DW_AT_language, DW_FORM_data1);
const PRODUCER: (DwAt, DwForm) = (DW_AT_producer, DW_FORM_string);
const EXTERNAL: (DwAt, DwForm) = (DW_AT_external, DW_FORM_flag_present);
const TYPE: (DwAt, DwForm) = (DW_AT_type, DW_FORM_ref_addr);
const ORIGIN: (DwAt, DwForm) = (DW_AT_abstract_origin, DW_FORM_ref4);
const OFFSET: (DwAt, DwForm) = (DW_AT_data_member_location, DW_FORM_udata);
const FRAME_BASE: (DwAt, DwForm) = (DW_AT_frame_base, DW_FORM_exprloc);
const START: (DwAt, DwForm) = (DW_AT_low_pc, DW_FORM_addr);
const LENGTH: (DwAt, DwForm) = (DW_AT_high_pc, DW_FORM_udata);
const RANGES: (DwAt, DwForm) = (DW_AT_ranges, DW_FORM_sec_offset);
const FILE: (DwAt, DwForm) = (DW_AT_decl_file, DW_FORM_udata);
const LINE: (DwAt, DwForm) = (DW_AT_decl_line, DW_FORM_udata);
const CALL_FILE: (DwAt, DwForm) = (DW_AT_call_file, DW_FORM_udata);
const CALL_LINE: (DwAt, DwForm) = (DW_AT_call_line, DW_FORM_udata);
const LOCATIONS: (DwAt, DwForm) = (DW_AT_location, DW_FORM_sec_offset);

// Go's own attributes.
const KIND: (DwAt, DwForm) = (DwAt(0x2900), DW_FORM_data1);
const KEY: (DwAt, DwForm) = (DwAt(0x2901), DW_FORM_ref_addr);
const ELEM: (DwAt, DwForm) = (DwAt(0x2902), DW_FORM_ref_addr);
const EMBEDDED: (DwAt, DwForm) = (DwAt(0x2903), DW_FORM_flag_present);
/// The distance of a type's descriptor from the first. Only in the form of an address does it mean anything.
const DESCRIPTOR: (DwAt, DwForm) = (DwAt(0x2904), DW_FORM_indirect);
const PACKAGE_NAME: (DwAt, DwForm) = (DwAt(0x2905), DW_FORM_string);

/// Bytes that mean nothing. Readers skip an attribute or a tag that they do not know.
const FILLING: (DwAt, DwForm) = (DW_AT_hi_user, DW_FORM_block4);

/// A kind that has children has a second code, this much higher, for an entry that turns out to have none.
const CHILDLESS: u8 = 64;

macro_rules! entries {
    ($($name:ident: $tag:ident, $children:ident, [$($attribute:expr),*];)*) => {
        #[derive(Clone, Copy)]
        pub enum Abbreviation { $($name,)* }

        pub fn write_table(out: &mut Buffer) {
            $(
                let mut write = |code: u8, children: DwChildren| {
                    out.u8(code).unsigned($tag.0).u8(children.0);
                    $(out.unsigned($attribute.0.0).unsigned($attribute.1.0);)*
                    out.u16(0);
                };
                write(Abbreviation::$name.code(), $children);
                if $children == DW_CHILDREN_yes {
                    write(Abbreviation::$name.code() + CHILDLESS, DW_CHILDREN_no);
                }
            )*
            out.u8(0);
        }
    };
}

entries! {
    CodeUnit: DW_TAG_compile_unit, DW_CHILDREN_yes,
        [LANGUAGE, PRODUCER, NAME, (DW_AT_stmt_list, DW_FORM_sec_offset), START, RANGES];
    DataUnit: DW_TAG_compile_unit, DW_CHILDREN_yes, [LANGUAGE, PRODUCER, NAME, PACKAGE_NAME];

    Function: DW_TAG_subprogram, DW_CHILDREN_yes, [NAME, EXTERNAL, START, LENGTH, FILE, LINE, FRAME_BASE];
    Wrapper: DW_TAG_subprogram, DW_CHILDREN_yes,
        [NAME, EXTERNAL, START, LENGTH, FILE, LINE, FRAME_BASE, (DW_AT_trampoline, DW_FORM_flag_present)];
    DisguisedFunction: DW_TAG_subprogram, DW_CHILDREN_yes,
        [NAME, (DW_AT_linkage_name, DW_FORM_string), EXTERNAL, START, LENGTH, FILE, LINE, FRAME_BASE];
    Callee: DW_TAG_subprogram, DW_CHILDREN_no, [NAME, (DW_AT_inline, DW_FORM_data1)];
    Inlined: DW_TAG_inlined_subroutine, DW_CHILDREN_yes, [ORIGIN, CALL_FILE, CALL_LINE, START, LENGTH];
    ScatteredInlined: DW_TAG_inlined_subroutine, DW_CHILDREN_yes, [ORIGIN, CALL_FILE, CALL_LINE, RANGES];
    Block: DW_TAG_lexical_block, DW_CHILDREN_yes, [START, LENGTH];
    ScatteredBlock: DW_TAG_lexical_block, DW_CHILDREN_yes, [RANGES];

    Parameter: DW_TAG_formal_parameter, DW_CHILDREN_no, [NAME, LINE, TYPE, LOCATIONS];
    Result: DW_TAG_formal_parameter, DW_CHILDREN_no,
        [NAME, LINE, TYPE, LOCATIONS, (DW_AT_variable_parameter, DW_FORM_flag_present)];
    Local: DW_TAG_variable, DW_CHILDREN_no, [NAME, LINE, TYPE, LOCATIONS];
    Global: DW_TAG_variable, DW_CHILDREN_no, [NAME, EXTERNAL, TYPE, (DW_AT_location, DW_FORM_exprloc)];
    Constant: DW_TAG_constant, DW_CHILDREN_no, [NAME, (DW_AT_const_value, DW_FORM_sdata), TYPE];

    Basic: DW_TAG_base_type, DW_CHILDREN_no, [DESCRIPTOR, NAME, KIND, SIZE, (DW_AT_encoding, DW_FORM_data1)];
    Pointer: DW_TAG_pointer_type, DW_CHILDREN_no, [DESCRIPTOR, NAME, KIND, TYPE];
    OpaquePointer: DW_TAG_pointer_type, DW_CHILDREN_no, [DESCRIPTOR, NAME, KIND];
    Named: DW_TAG_typedef, DW_CHILDREN_no, [DESCRIPTOR, NAME, KIND, TYPE];
    Chan: DW_TAG_typedef, DW_CHILDREN_no, [DESCRIPTOR, NAME, KIND, ELEM, TYPE];
    Map: DW_TAG_typedef, DW_CHILDREN_no, [DESCRIPTOR, NAME, KIND, KEY, ELEM, TYPE];
    FuncType: DW_TAG_subroutine_type, DW_CHILDREN_no, [DESCRIPTOR, NAME, KIND, SIZE];
    Array: DW_TAG_array_type, DW_CHILDREN_yes, [DESCRIPTOR, NAME, KIND, SIZE, TYPE];
    Slice: DW_TAG_structure_type, DW_CHILDREN_yes, [DESCRIPTOR, NAME, KIND, SIZE, ELEM];
    Struct: DW_TAG_structure_type, DW_CHILDREN_yes, [DESCRIPTOR, NAME, KIND, SIZE];
    NamedStruct: DW_TAG_structure_type, DW_CHILDREN_yes, [NAME, SIZE];
    BarePointer: DW_TAG_pointer_type, DW_CHILDREN_no, [TYPE];
    BareArray: DW_TAG_array_type, DW_CHILDREN_yes, [SIZE, TYPE];
    BareStruct: DW_TAG_structure_type, DW_CHILDREN_yes, [SIZE];
    Bounds: DW_TAG_subrange_type, DW_CHILDREN_no, [(DW_AT_count, DW_FORM_udata)];
    Field: DW_TAG_member, DW_CHILDREN_no, [NAME, OFFSET, TYPE];
    EmbeddedField: DW_TAG_member, DW_CHILDREN_no, [NAME, OFFSET, TYPE, EMBEDDED];

    BlankUnit: DW_TAG_compile_unit, DW_CHILDREN_no, [LANGUAGE, NAME, FILLING];
    Blank: DW_TAG_hi_user, DW_CHILDREN_no, [FILLING];
}

impl Abbreviation {
    fn code(self) -> u8 {
        self as u8 + 1
    }
}

impl Buffer {
    pub fn entry(&mut self, entry: Abbreviation) -> &mut Self {
        self.u8(entry.code())
    }

    /// Ends the entry that starts at `entry`, whose children, if it has any, start at `children`.
    pub fn end_parent(&mut self, entry: usize, children: usize) {
        if self.len() == children {
            self.add_to_u8(entry, CHILDLESS);
        } else {
            self.end_children();
        }
    }

    pub fn end_children(&mut self) -> &mut Self {
        self.u8(0)
    }

    /// Starts the entry of a Go type, as yet without a descriptor.
    pub fn begin_type(&mut self, entry: Abbreviation, name: &[u8], kind: TypeKind) -> &mut Self {
        self.entry(entry).u8(DW_FORM_data8.0 as u8).u64(0).string(name).u8(kind as u8)
    }

    pub fn set_descriptor(&mut self, entry: usize, distance: u64) {
        self.overwrite(entry + 1, &[DW_FORM_addr.0 as u8]);
        self.overwrite(entry + 2, &distance.to_le_bytes());
    }

    /// Starts a unit, up to its producer. Gives the place of its length.
    pub fn begin_unit(&mut self, entry: Abbreviation) -> usize {
        let length = self.begin_length();
        self.u16(VERSION).u32(0).u8(crate::frames::ADDRESS_SIZE);
        self.entry(entry).u8(DW_LANG_Go.0 as u8);
        length
    }
}

pub const VERSION: u16 = 4;
