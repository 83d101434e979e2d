//! Gathers the summaries that a package gives its importers, and their digests.

use gantry_base::Symbol;
use gantry_opt::{Summary, SummaryTable, encode_summaries};
use gantry_ssa::FuncRef;

use crate::digests::{Digests, SummaryDigests};
use crate::facts::Facts;

/// Those of a previous artifact that still hold.
pub enum Kept<'a> {
    /// By name. Their bytes and their digests are the same.
    Whole(&'static SummaryTable, Facts<'static>, Vec<Symbol>),
    /// What they lead to may have changed.
    Bodies(&'static SummaryTable, Vec<FuncRef>, &'a Digests<'a>),
}

#[derive(Default)]
pub struct Summaries<'a> {
    pub built: Vec<(FuncRef, &'static Summary, SummaryDigests)>,
    pub kept: Option<Kept<'a>>,
}

impl Summaries<'_> {
    /// Returns them encoded, and the digests of each by its name.
    pub fn encode(self) -> (Vec<u8>, Vec<(Symbol, SummaryDigests)>) {
        let Summaries { mut built, kept } = self;
        let (mut named, mut unread) = (Vec::new(), None);
        match &kept {
            Some(Kept::Whole(table, facts, names)) => {
                named.extend(names.iter().map(|&name| (name, SummaryDigests::of(&name, |fact| facts.digest(fact)))));
                unread = Some((*table, &names[..]));
            }
            Some(Kept::Bodies(table, funcs, digests)) => {
                let summaries = funcs.iter().filter_map(|&func| Some((func, table.get(func)?)));
                built.extend(summaries.map(|(func, summary)| (func, summary, digests.of_summary(summary))));
            }
            None => {}
        }
        named.extend(built.iter().map(|&(func, _, digests)| (func.source_name(), digests)));
        let listed = Vec::from_iter(built.iter().map(|&(func, summary, _)| (func, summary)));
        (if named.is_empty() { Vec::new() } else { encode_summaries(&listed, unread) }, named)
    }
}
