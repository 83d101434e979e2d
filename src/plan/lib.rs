//! The whole-program planner: from every package's [`Meta`] to one [`Plan`] of what is live.
//!
//! A method of a type is live only if the type can be in an interface, and either a call through an interface or
//! reflection can ask for that method.

mod advice;
mod graph;
mod meta;
mod names;
mod plan;
mod profile;
mod reach;

use gantry_base::Symbol;
pub use meta::{Claim, Definition, Kind, Meta, MetaBuilder, Name, Role, SlotAddress, Strings};
pub use plan::Plan;
pub use profile::Profile;

/// Stands for a method in the slot that holds a descriptor's fields, parameters and pointer type. The slot is live once
/// the type can be in an interface.
pub const STRUCTURE: &str = "(structure)";

pub struct Program<'a> {
    /// Dependencies first.
    pub packages: &'a [Meta<'a>],
    /// What the linker defines. It replaces whatever has the same name.
    pub provided: &'a Meta<'a>,
    /// A root that nothing defines is ignored.
    pub roots: &'a [Symbol],
    /// Every method of a live type is live: `-deadcode=false`.
    pub keep_methods: bool,
    /// The plan gives advice only if there is a profile, which may be empty.
    pub profile: Option<&'a Profile>,
}

#[derive(Debug, PartialEq)]
pub enum Error {
    /// Each live symbol that nothing defines, and one that refers to it.
    Undefined(Vec<(Symbol, Symbol)>),
    Duplicate(Symbol),
}

/// How much of a method slot the program needs. Each includes those before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Need {
    #[default]
    Dead,
    /// Only unsafe code can look at the slot, and finds there what gc leaves of it.
    Outlined,
    /// An assertion may look for the method, and nothing calls it.
    Described,
    /// It is called through an interface.
    Called,
    /// Reflection may find it.
    Reflected,
}

impl Need {
    fn includes(self, role: Role) -> bool {
        self >= match role {
            Role::Outline => Need::Outlined,
            Role::Signature => Need::Described,
            Role::Interface => Need::Called,
            Role::Direct => Need::Reflected,
        }
    }
}

/// The plan has one part for each package, and a last one for what is provided.
pub fn plan<'a>(program: &Program<'a>) -> Result<Plan<'a>, Error> {
    let graph = graph::Graph::new(program.packages, program.provided)?;
    let least = match program.keep_methods {
        true => Need::Reflected,
        false if program.packages.iter().any(|meta| meta.is_unsafe) => Need::Outlined,
        false => Need::Dead,
    };
    let mut reach = reach::Reach::from_roots(graph, program.roots, least)?;
    let advice = program.profile.map(|profile| advice::advise(&mut reach, profile));
    Ok(Plan::new(reach, advice.unwrap_or_default()))
}
