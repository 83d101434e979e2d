//! The kinds of entries, each with its attributes in the order that they are written. All units share this table.

use gimli::constants::*;

use crate::buffer::Buffer;

const NAME: (DwAt, DwForm) = (DW_AT_name, DW_FORM_string);
const SIZE: (DwAt, DwForm) = (DW_AT_byte_size, DW_FORM_udata);
const LANGUAGE: (DwAt, DwForm) = (DW_AT_language, DW_FORM_data1);
const PRODUCER: (DwAt, DwForm) = (DW_AT_producer, DW_FORM_string);
const EXTERNAL: (DwAt, DwForm) = (DW_AT_external, DW_FORM_flag_present);
/// A type in the same unit, and one in another.
const NEAR_TYPE: (DwAt, DwForm) = (DW_AT_type, DW_FORM_ref4);
const FAR_TYPE: (DwAt, DwForm) = (DW_AT_type, DW_FORM_ref_addr);
const START: (DwAt, DwForm) = (DW_AT_low_pc, DW_FORM_addr);
const LENGTH: (DwAt, DwForm) = (DW_AT_high_pc, DW_FORM_udata);
const RANGES: (DwAt, DwForm) = (DW_AT_ranges, DW_FORM_sec_offset);
const FILE: (DwAt, DwForm) = (DW_AT_decl_file, DW_FORM_udata);
const LINE: (DwAt, DwForm) = (DW_AT_decl_line, DW_FORM_udata);
const CALL_FILE: (DwAt, DwForm) = (DW_AT_call_file, DW_FORM_udata);
const CALL_LINE: (DwAt, DwForm) = (DW_AT_call_line, DW_FORM_udata);
const LOCATIONS: (DwAt, DwForm) = (DW_AT_location, DW_FORM_sec_offset);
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
    DataUnit: DW_TAG_compile_unit, DW_CHILDREN_yes, [LANGUAGE, PRODUCER, NAME];
    Function: DW_TAG_subprogram, DW_CHILDREN_yes,
        [NAME, EXTERNAL, START, LENGTH, FILE, LINE, (DW_AT_frame_base, DW_FORM_exprloc)];
    Inlined: DW_TAG_inlined_subroutine, DW_CHILDREN_yes, [NAME, CALL_FILE, CALL_LINE, START, LENGTH];
    ScatteredInlined: DW_TAG_inlined_subroutine, DW_CHILDREN_yes, [NAME, CALL_FILE, CALL_LINE, RANGES];
    Block: DW_TAG_lexical_block, DW_CHILDREN_yes, [START, LENGTH];
    ScatteredBlock: DW_TAG_lexical_block, DW_CHILDREN_yes, [RANGES];
    Parameter: DW_TAG_formal_parameter, DW_CHILDREN_no, [NAME, LINE, FAR_TYPE, LOCATIONS];
    Local: DW_TAG_variable, DW_CHILDREN_no, [NAME, LINE, FAR_TYPE, LOCATIONS];
    Global: DW_TAG_variable, DW_CHILDREN_no, [NAME, EXTERNAL, NEAR_TYPE, (DW_AT_location, DW_FORM_exprloc)];
    Basic: DW_TAG_base_type, DW_CHILDREN_no, [NAME, SIZE, (DW_AT_encoding, DW_FORM_data1)];
    Pointer: DW_TAG_pointer_type, DW_CHILDREN_no, [NEAR_TYPE];
    OpaquePointer: DW_TAG_pointer_type, DW_CHILDREN_no, [];
    Named: DW_TAG_typedef, DW_CHILDREN_no, [NAME, NEAR_TYPE];
    Array: DW_TAG_array_type, DW_CHILDREN_yes, [NEAR_TYPE];
    Bounds: DW_TAG_subrange_type, DW_CHILDREN_no, [(DW_AT_count, DW_FORM_udata)];
    Struct: DW_TAG_structure_type, DW_CHILDREN_yes, [NAME, SIZE];
    DeclaredStruct: DW_TAG_structure_type, DW_CHILDREN_no, [NAME, (DW_AT_declaration, DW_FORM_flag_present)];
    Field: DW_TAG_member, DW_CHILDREN_no, [NAME, (DW_AT_data_member_location, DW_FORM_udata), NEAR_TYPE];
    BlankUnit: DW_TAG_compile_unit, DW_CHILDREN_no, [LANGUAGE, PRODUCER, NAME, FILLING];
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

    /// Starts a unit, up to its name. Gives the place of its length.
    pub fn begin_unit(&mut self, entry: Abbreviation) -> usize {
        let length = self.begin_length();
        self.u16(VERSION).u32(0).u8(crate::frames::ADDRESS_SIZE);
        self.entry(entry).u8(DW_LANG_Go.0 as u8).string("gantry");
        length
    }
}

pub const VERSION: u16 = 4;
