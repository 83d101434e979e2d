//! Delve steps into every call but those of the runtime's unexported functions. So whatever else the compiler calls on
//! its own goes by such a name.

use gantry_contract::symbol::{CACHED_ASSERT, DESCRIPTOR_PART, MORE_STACK};
use gantry_contract::{Routine, package};

/// The name of a function for a debugger, if that is not its symbol.
pub fn disguise(symbol: &[u8]) -> Option<Vec<u8>> {
    let is_map_routine = symbol.starts_with(package::MAPS.as_bytes())
        && Routine::ALL.iter().any(|routine| routine.name().as_bytes() == symbol);
    let is_helper =
        [MORE_STACK, CACHED_ASSERT, DESCRIPTOR_PART].iter().any(|start| symbol.starts_with(start.as_bytes()));
    (is_map_routine || is_helper).then(|| [package::RUNTIME.as_bytes(), b".", symbol].concat())
}
