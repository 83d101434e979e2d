//! The key of a function, which decides how its body is checked, and its meaning, which decides how it is built.
//!
//! The key covers the text, and the declaration of every name in it that could be package-level, with all that this
//! leads to. A local variable that has such a name costs only a needless check. What the function calls matters to its
//! code too, and is recorded apart.

use std::hash::Hash;

use gantry_base::{Digest, Hasher};
use gantry_check::{Declarations, Function};
use gantry_syntax::ast::ExprKind;
use gantry_syntax::walk::inspect_decl;
use gantry_types::{Info, Object};

use crate::Input;
use crate::digests::Digests;
use crate::facts::Fact;
use crate::import::Imports;
use crate::records::Qualified;

pub struct Keys<'a> {
    digests: &'a Digests<'a>,
    /// Each package and name that the functions may refer to, with repeats.
    pub qualified: Vec<Qualified>,
}

/// Covers all that [`Keys::of`] takes from outside a function's file, and all that its code may rest on in other packages.
pub fn basis_digest(of_imports: Digest, declarations: &Declarations, digests: &Digests) -> Digest {
    let with_local_types = declarations.functions.iter().filter_map(|function| {
        let first = declarations.surroundings(function).first_local_type;
        (first != 0).then(|| (function.source.path.as_str(), first))
    });
    Digest::of(&(digests.scope(), of_imports, Vec::from_iter(with_local_types)))
}

pub fn imports_digest(input: &Input, imports: &Imports) -> Digest {
    let mut direct = Vec::from_iter(input.imports.iter().map(|(spelling, it)| (spelling.as_str(), it.path().as_str())));
    direct.sort_unstable();
    Digest::of(&(direct, imports.facts_digest()))
}

/// Of all that the package is compiled from, apart from its settings, its Go and its assembly.
pub fn surroundings(input: &Input, of_imports: Digest) -> Digest {
    let embedded = input.sources.embeds.iter().flat_map(|(pattern, files)| {
        files.iter().map(move |file| (pattern.as_str(), file.name.as_str(), Digest::quick(&file.bytes)))
    });
    let vetted = input.vet.iter().flat_map(|vet| &vet.other_files);
    let mut files =
        Vec::from_iter(embedded.chain(vetted.map(|(name, bytes)| ("", name.as_str(), Digest::quick(bytes)))));
    files.sort_unstable();
    Digest::of(&(of_imports, files, input.sources.assembly.len()))
}

/// Of the function's text, and of where it stands.
fn hash_text(digests: &Digests, declarations: &Declarations, function: &Function, hasher: &mut Hasher) {
    let around = declarations.surroundings(function);
    let (file, line) = digests.origin(function.func, function.source.position(around.decl.span.start));
    let text = Digest::quick(function.source.slice(around.decl.span).as_bytes());
    (around.language, around.first_local_type, file.as_str(), line, text).hash(hasher);
}

pub fn meaning(digests: &Digests, declarations: &Declarations, function: &Function, info: &Info) -> Digest {
    let hasher = &mut Hasher::default();
    hash_text(digests, declarations, function, hasher);
    Object::Func(function.func).hash_near(hasher);
    info.hash_near(hasher);
    hasher.quick_digest()
}

impl<'a> Keys<'a> {
    pub fn new(digests: &'a Digests<'a>) -> Keys<'a> {
        Keys { digests, qualified: Vec::new() }
    }

    pub fn of(&mut self, declarations: &Declarations, function: &Function) -> Digest {
        let (Keys { digests, qualified }, around) = (self, declarations.surroundings(function));
        let (imports, hasher) = (|| around.imports.iter().flatten(), &mut Hasher::default());
        hash_text(digests, declarations, function, hasher);
        // It covers the pragmas. Those of a method are in the declaration of its receiver's type.
        digests.declaration(function.func.name()).filter(|_| function.decl.receiver.is_none()).hash(hasher);
        for path in imports().filter(|import| import.name == ".").map(|import| import.package.path()) {
            (path.as_str(), digests.imported(path, Fact::Scope)).hash(hasher);
        }
        inspect_decl(around.decl, |expr| {
            match &expr.kind {
                ExprKind::Name(name) => match digests.declaration(*name) {
                    Some(digest) => digest.hash(hasher),
                    None => imports().find(|it| it.name == *name).map(|it| it.package.path().as_str()).hash(hasher),
                },
                ExprKind::Selector { base, name } => {
                    if let Some(import) = base.as_name().and_then(|base| imports().find(|import| import.name == base)) {
                        let package = import.package.path();
                        qualified.push(Qualified { package, name: name.name });
                        digests.imported(package, Fact::Declaration(&name.name)).hash(hasher);
                    }
                }
                _ => {}
            }
            true
        });
        hasher.quick_digest()
    }
}
