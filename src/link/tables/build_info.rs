//! The contents of `.go.buildinfo`, which `go version -m` and `debug/buildinfo` read.

use gantry_base::Symbol;
use gantry_contract::{Variable, WORD};
use gantry_object::pcdata::write_varint;

const MAGIC: &[u8] = b"\xff Go buildinf:";
const POINTER_SIZE: u8 = WORD as u8;
const STRINGS_FOLLOW: u8 = 2;
const HEADER_SIZE: usize = 32;

/// Takes the values of the program's string variables. The section is aligned to 16 bytes.
pub fn build_info(strings: &[(Symbol, Vec<u8>)]) -> Vec<u8> {
    let mut bytes = [MAGIC, &[POINTER_SIZE, STRINGS_FOLLOW]].concat();
    bytes.resize(HEADER_SIZE, 0);
    for name in [Variable::BuildVersion, Variable::ModuleInfo].map(Variable::symbol) {
        let value = strings.iter().rfind(|(variable, _)| *variable == name).map_or(&[][..], |(_, value)| value);
        write_varint(value.len() as u32, &mut bytes);
        bytes.extend_from_slice(value);
    }
    bytes.resize(bytes.len().next_multiple_of(16), 0);
    bytes
}
