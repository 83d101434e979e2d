//! The tables that the runtime reads, in Go 1.26's formats. They are built from final addresses, by either linker.
//!
//! A linker places [`Built::bytes`] in read-only memory and copies the other parts into the runtime's variables:
//! [`MODULE_DATA`], [`RUNTIME_INIT_TASKS`], and the address of the first into [`LAST_MODULE_DATA`].

mod build_info;
mod pc;

use std::ops::Range;

pub use build_info::build_info;
pub use pc::{Function, PcTable, Source};

pub const MODULE_DATA: &str = "runtime.firstmoduledata";
pub const LAST_MODULE_DATA: &str = "runtime.lastmoduledatap";
pub const RUNTIME_INIT_TASKS: &str = "runtime.runtime_inittasks";

/// The size of `runtime.moduledata`, and the offsets of the fields that a later link changes.
pub mod module_data {
    pub const SIZE: usize = 592;
    pub const TYPE_LINKS: usize = 360;
    pub const ITAB_LINKS: usize = 384;
    pub const INIT_TASKS: usize = 472;
    pub const NEXT: usize = 584;
}

const WORD: u64 = 8;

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
    /// The `..inittask` of each package that has one, in order.
    pub init_tasks: Vec<u64>,
    /// Those of package runtime and what it imports.
    pub runtime_init_tasks: Vec<u64>,
}

pub struct Built {
    /// Starts with the contents of `.gopclntab`.
    pub bytes: Vec<u8>,
    pub pclntab_length: usize,
    pub module_data: Vec<u8>,
    pub runtime_init_tasks: Vec<u8>,
    /// The descriptors in the order of `typelinks`.
    pub type_links: Vec<u64>,
}

impl Tables<'_> {
    /// `address`, a multiple of 8, is where the bytes will be.
    pub fn build(mut self, address: u64) -> Built {
        let (mut bytes, pc) = self.functions.finish();
        let pclntab_length = bytes.len();
        let mut append = |part: &[u8], count: usize| {
            bytes.resize(bytes.len().next_multiple_of(WORD as usize), 0);
            bytes.extend_from_slice(part);
            [address + (bytes.len() - part.len()) as u64, count as u64, count as u64]
        };
        let Bounds { types, noptrdata, data, bss, noptrbss } = &self.bounds;
        let [data_program, bss_program] = [data, bss].map(|range| append(&gc_program(range, &self.variables), 0)[0]);
        self.type_links.sort_unstable();
        let type_links: Vec<u32> = self.type_links.iter().map(|link| link.1 as u32).collect();
        let type_links = append(bytemuck::cast_slice(&type_links), type_links.len());
        let [itabs, init_tasks, runtime_init_tasks] = [&self.itabs, &self.init_tasks, &self.runtime_init_tasks]
            .map(|addresses| append(bytemuck::cast_slice(addresses), addresses.len()));

        let slice = |part: &Range<usize>, element: usize| {
            let count = (part.len() / element) as u64;
            [address + part.start as u64, count, count]
        };
        let (no_slice, no_string, no_mask) = ([0; 3], [0; 2], [0; 2]);
        let fields: [&[u64]; 27] = [
            &[address],
            &slice(&pc.names, 1),
            &slice(&pc.units, 4),
            &slice(&pc.files, 1),
            &slice(&pc.values, 1),
            &slice(&pc.functions, 1),
            &slice(&pc.index, 8),
            &[address + pc.buckets as u64],
            &[pc.text.start, pc.text.end, pc.text.start, pc.text.end], // minpc, maxpc, text, etext
            &[noptrdata.start, noptrdata.end, data.start, data.end],
            &[bss.start, bss.end, noptrbss.start, noptrbss.end],
            &[noptrbss.end; 3], // covctrs, ecovctrs, end
            &[data_program, bss_program],
            &[types.start, types.end, types.start], // types, etypes, rodata
            &[address + pc.inline_trees as u64, address + pclntab_length as u64], // gofunc, epclntab
            &no_slice,                              // textsectmap
            &type_links,
            &itabs,
            &no_slice,  // ptab
            &no_string, // pluginpath
            &no_slice,  // pkghashes
            &init_tasks,
            &no_string, // modulename
            &no_slice,  // modulehashes
            &[1],       // hasmain
            &[no_mask, no_mask].concat(),
            &[0, 0], // typemap, next
        ];
        Built {
            bytes,
            pclntab_length,
            type_links: self.type_links.iter().map(|link| link.1).collect(),
            module_data: bytemuck::cast_slice(&fields.concat()).to_vec(),
            runtime_init_tasks: bytemuck::cast_slice(&runtime_init_tasks).to_vec(),
        }
    }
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
