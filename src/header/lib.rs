//! What the start of a source file says about how to build it: its constraint, package name and imports.
//!
//! This crate also runs when std is packed, so it depends on no other part of the compiler. It reports no syntax
//! errors: a malformed file yields what could be read, and the parser complains later. The parser shares
//! its [`lexical`] layer and its [`constraint`] expressions.

pub mod constraint;
pub mod lexical;
mod scan;

use std::borrow::Cow;

pub use constraint::Tags;
pub use lexical::{literal_length, unquote};
pub use scan::scan;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Header<'a> {
    /// The expression of each `//go:build` line or, without one, of all `// +build` lines. More than one is an error.
    #[serde(borrow)]
    pub constraints: Vec<Cow<'a, str>>,
    /// Empty if the file has no package clause.
    #[serde(borrow)]
    pub package: Cow<'a, str>,
    #[serde(borrow)]
    pub imports: Vec<Located<'a>>,
    /// The patterns of `//go:embed` lines, if the file imports `embed`.
    #[serde(borrow)]
    pub embeds: Vec<Located<'a>>,
    /// What follows each `//go:debug` above the package clause.
    #[serde(borrow)]
    pub godebug: Vec<Located<'a>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Located<'a> {
    #[serde(borrow)]
    pub text: Cow<'a, str>,
    pub line: u32,
    pub column: u32,
}

impl Header<'_> {
    /// Whether the file's build constraint holds.
    pub fn is_active(&self, tags: &Tags) -> Result<bool, String> {
        match self.constraints.as_slice() {
            [] => Ok(true),
            [expression] => {
                constraint::evaluate(expression, tags).map_err(|cause| format!("parsing //go:build line: {cause}"))
            }
            _ => Err("multiple //go:build comments".to_string()),
        }
    }

    pub fn imports_package(&self, path: &str) -> bool {
        self.imports.iter().any(|import| import.text == path)
    }
}
