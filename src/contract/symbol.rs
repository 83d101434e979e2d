//! How a package is spelled in symbols. The compiler and both links must agree, so nothing else spells one.

use gantry_base::Symbol;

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

/// The list of the functions that initialise the package of this path.
pub fn init_task(path: &str) -> Symbol {
    format!("{}..inittask", link_prefix(path)).into()
}
