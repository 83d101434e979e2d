//! Gives each cycle of calls in assembly a stack check.
//!
//! Only adapters check the stack, for all that the body may call. So a call that closes a cycle leaves assembly and
//! comes back through the callee's adapter. gc checks there too, unless the callee is `NOSPLIT`.

use std::collections::BTreeSet;

use gantry_base::{Map, Symbol, graph};

use crate::body::Body;
use crate::declaration::Flags;
use crate::processor::Processor;

pub fn checked_entry(entry: Symbol) -> Symbol {
    format!("{entry}.checked").into()
}

/// Redirects those calls, and returns the index of each body that then needs its [`checked_entry`].
pub fn redirect(bodies: &mut [Body], processor: &dyn Processor) -> BTreeSet<usize> {
    let indices: Map<Symbol, usize> = bodies.iter().enumerate().map(|(index, body)| (body.atom.name, index)).collect();
    let callees = |body: &Body| body.effects.callees.iter().filter_map(|name| indices.get(name).copied()).collect();
    let calls: Vec<Vec<usize>> = bodies.iter().map(callees).collect();
    let cycles = graph::components(&calls);
    let is_checked: Vec<bool> = bodies.iter().map(|body| !body.flags.has(Flags::NOSPLIT)).collect();
    let mut redirected = BTreeSet::new();
    for (caller, Body { atom, .. }) in bodies.iter_mut().enumerate() {
        for reloc in &mut atom.relocs {
            let Some(&callee) = indices.get(&reloc.target) else { continue };
            let is_call = processor.is_call(&atom.bytes, reloc.offset as usize);
            if is_call && is_checked[callee] && cycles[callee] == cycles[caller] {
                reloc.target = checked_entry(reloc.target);
                redirected.insert(callee);
            }
        }
    }
    redirected
}
