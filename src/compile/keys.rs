//! The key of a function: a digest of all that decides how its body is checked and built.
//!
//! It covers the text, and the declaration of every name in it that could be package-level. A local variable that has
//! such a name costs only a needless rebuild. What the function calls matters too, and is recorded apart.

use gantry_base::{Digest, Symbol};
use gantry_check::{Declarations, Function};
use gantry_syntax::ast::ExprKind;
use gantry_syntax::walk::inspect_decl;

use crate::Input;
use crate::facts::{Digests, Fact};

pub struct Keys<'a> {
    digests: &'a Digests<'a>,
    bytes: Vec<u8>,
    /// Each package and name that the functions may refer to, with repeats.
    pub qualified: Vec<(Symbol, Symbol)>,
}

/// Quicker than [`Digest::of_bytes`], for what only tells one version of a function from the next.
pub fn quick_digest(bytes: &[u8]) -> Digest {
    Digest(xxhash_rust::xxh3::xxh3_128(bytes).to_le_bytes())
}

/// Covers all that [`Keys::of`] takes from outside a function's file.
pub fn basis_digest(input: &Input, declarations: &Declarations, digests: &Digests) -> Digest {
    let imports = input
        .imports
        .iter()
        .map(|(spelling, import)| (spelling.as_str(), import.path().as_str(), import.facts_digest()));
    let mut imports = Vec::from_iter(imports);
    imports.sort_unstable();
    let with_local_types = declarations.functions.iter().filter_map(|function| {
        let first = declarations.surroundings(function).first_local_type;
        (first != 0).then(|| (function.source.path.as_str(), first))
    });
    Digest::of(&(digests.scope(), imports, Vec::from_iter(with_local_types)))
}

impl<'a> Keys<'a> {
    pub fn new(digests: &'a Digests<'a>) -> Keys<'a> {
        Keys { digests, bytes: Vec::new(), qualified: Vec::new() }
    }

    pub fn of(&mut self, declarations: &Declarations, function: &Function) -> Digest {
        let (Keys { digests, bytes, qualified }, around) = (self, declarations.surroundings(function));
        let imports = || around.imports.iter().flatten();
        let (file, line) = digests.origin(function.func, function.source.position(around.decl.span.start));
        bytes.clear();
        bytes.extend([around.language, around.first_local_type, line].map(u32::to_le_bytes).as_flattened());
        bytes.extend(
            [file.as_str(), function.source.slice(around.decl.span)]
                .map(|text| quick_digest(text.as_bytes()).0)
                .as_flattened(),
        );
        // It covers the pragmas. Those of a method are in the declaration of its receiver's type.
        bytes.extend(
            digests
                .declaration(function.func.name())
                .filter(|_| function.decl.receiver.is_none())
                .unwrap_or_default()
                .0,
        );
        for import in imports().filter(|import| import.name == ".") {
            bytes.extend(import.package.path().as_bytes());
            bytes.extend(digests.imported(import.package.path(), Fact::Scope).0);
        }
        inspect_decl(around.decl, |expr| {
            match &expr.kind {
                ExprKind::Name(name) => match digests.declaration(*name) {
                    Some(digest) => bytes.extend(digest.0),
                    None => match imports().find(|import| import.name == *name) {
                        Some(import) => bytes.extend(import.package.path().as_bytes()),
                        None => bytes.push(0),
                    },
                },
                ExprKind::Selector { base, name } => {
                    if let Some(import) = base.as_name().and_then(|base| imports().find(|import| import.name == base)) {
                        qualified.push((import.package.path(), name.name));
                        bytes.extend(digests.imported(import.package.path(), Fact::Declaration(&name.name)).0);
                    }
                }
                _ => {}
            }
            true
        });
        quick_digest(bytes)
    }
}
