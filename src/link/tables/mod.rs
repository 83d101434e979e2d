//! The tables that the runtime reads. They are built from final addresses, by either linker.

mod build_info;
mod erase;
mod inlined;
mod pc;
mod placed;

use std::ops::{Index, IndexMut, Range};

use bytemuck::cast_slice;
use gantry_base::Symbol;
use gantry_contract::WORD;
use gantry_contract::layout::pc_header;
use gantry_object::Class;
pub use pc::{LinkedFunction, PcTable, Source};
pub(crate) use placed::{Placed, Written};

use crate::InitTasks;

/// Where the parts of the image lie. The collector scans only `data` and `bss`, which are aligned to words.
#[derive(Clone, Debug, Default)]
pub struct Bounds {
    /// Holds every type descriptor, and what descriptors point to.
    pub types: Range<u64>,
    pub noptrdata: Range<u64>,
    pub data: Range<u64>,
    pub bss: Range<u64>,
    pub noptrbss: Range<u64>,
}

#[derive(Default)]
pub struct Tables<'a> {
    pub functions: PcTable,
    pub bounds: Bounds,
    /// The address and the pointer mask of each variable in `data` or `bss`.
    pub variables: Vec<(u64, &'a [u8])>,
    /// The string and the address of each descriptor that `reflect` must find, in any order.
    pub type_links: Vec<(&'a [u8], u64)>,
    pub itabs: Vec<u64>,
    pub init_tasks: InitTasks<u64>,
    /// As in [`crate::Program`].
    pub strings: &'a [(Symbol, Vec<u8>)],
}

/// In the order of their addresses. The pc table ends with the buckets.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Part {
    Header,
    Names,
    Units,
    Files,
    Values,
    Index,
    Records,
    InlineTrees,
    Buckets,
    DataProgram,
    BssProgram,
    TypeLinks,
    Itabs,
    InitTasks,
    RuntimeInitTasks,
    BuildInfo,
}

const PARTS: usize = Part::BuildInfo as usize + 1;

/// The tables, before they have addresses. Of names, values, records and inline trees it has only the new ones.
#[derive(Default)]
pub(crate) struct Encoded {
    parts: [Vec<u8>; PARTS],
    bounds: Bounds,
    text: Range<u64>,
    first_pc: u64,
    /// How many the pc table names.
    files: u64,
}

impl Index<Part> for Encoded {
    type Output = Vec<u8>;

    fn index(&self, part: Part) -> &Vec<u8> {
        &self.parts[part as usize]
    }
}

impl IndexMut<Part> for Encoded {
    fn index_mut(&mut self, part: Part) -> &mut Vec<u8> {
        &mut self.parts[part as usize]
    }
}

impl Encoded {
    pub fn parts(&self) -> &[Vec<u8>] {
        &self.parts
    }
}

impl<'a> Tables<'a> {
    /// Adds an atom that is no function to the list that its class has, if any.
    pub(crate) fn list(&mut self, class: Class, address: u64, detail: &'a [u8]) {
        match class {
            Class::TypeLink => self.type_links.push((detail, address)),
            Class::Itab => self.itabs.push(address),
            Class::Variable => self.variables.push((address, detail)),
            Class::Code | Class::Outline | Class::Constant => {}
        }
    }

    pub(crate) fn encode(mut self) -> Encoded {
        let mut out = Encoded::default();
        out[Part::Header] = vec![0; pc_header::SIZE as usize];
        self.functions.encode(&mut out);
        out[Part::DataProgram] = gc_program(&self.bounds.data, &self.variables);
        out[Part::BssProgram] = gc_program(&self.bounds.bss, &self.variables);
        // The stable sort gains from an overlay's list, most of which is in order.
        self.type_links.sort();
        out[Part::TypeLinks] = self.type_links.iter().flat_map(|link| (link.1 as u32).to_le_bytes()).collect();
        out[Part::Itabs] = cast_slice(&self.itabs).to_vec();
        out[Part::InitTasks] = cast_slice(&self.init_tasks.all).to_vec();
        out[Part::RuntimeInitTasks] = cast_slice(&self.init_tasks.runtime).to_vec();
        out[Part::BuildInfo] = build_info::build_info(self.strings);
        Encoded { bounds: self.bounds, ..out }
    }
}

/// Appends a string and its NUL, and returns its offset.
pub(crate) fn append_string(table: &mut Vec<u8>, text: &[u8]) -> u32 {
    table.extend_from_slice(text);
    table.push(0);
    (table.len() - text.len() - 1) as u32
}

/// The pointer mask of a range as a program for `runtime.runGCProg`: literal bits, and repeats for long gaps.
fn gc_program(range: &Range<u64>, variables: &[(u64, &[u8])]) -> Vec<u8> {
    const LONGEST_LITERAL: usize = 120;
    const REPEAT: u8 = 0x80;
    let words = ((range.end - range.start) / WORD) as usize;
    let mut mask = vec![0u8; words.div_ceil(8)];
    for (address, pointers) in variables.iter().filter(|(address, _)| range.contains(address)) {
        let first = ((address - range.start) / WORD) as usize;
        for (index, &byte) in pointers.iter().enumerate().filter(|&(_, &byte)| byte != 0) {
            let [low, high] = (u16::from(byte) << (first % 8)).to_le_bytes();
            mask[first / 8 + index] |= low;
            if high != 0 {
                mask[first / 8 + index + 1] |= high;
            }
        }
    }
    let mut program = Vec::new();
    let mut done = 0;
    while done < words {
        let bits = LONGEST_LITERAL.min(words - done);
        let literal = &mask[done / 8..(done + bits).div_ceil(8)];
        program.push(bits as u8);
        program.extend_from_slice(literal);
        done += bits;
        let last = literal[literal.len() - 1];
        let repeats =
            mask.get(done / 8..words / 8).unwrap_or_default().iter().take_while(|&&byte| byte == last).count();
        if repeats * 8 > LONGEST_LITERAL {
            program.push(REPEAT | 8);
            gantry_object::pcdata::write_varint(repeats as u32, &mut program);
            done += repeats * 8;
        }
    }
    program.push(0);
    program
}
