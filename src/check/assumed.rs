//! Bodies that an earlier build has checked, and that a rebuild need not check again.

use gantry_syntax::SourceFile;
use gantry_syntax::ast::{Decl, DeclKind, File, Group};
use gantry_types::{CheckedFunc, Import, Info, Object};

use crate::checker::Findings;
use crate::{Body, Declarations, Function};

/// All that the rest of the package learns from the body of a function that is not generic.
#[derive(Default)]
pub struct Mentions {
    /// The package's own constants, variables, functions and methods.
    pub objects: Vec<Object>,
    /// The imports of its file that it uses.
    pub imports: Vec<Import>,
}

/// Where a function stands, and what that decides for its body.
pub struct Surroundings<'a> {
    pub file: &'a File,
    pub imports: &'a [Option<Import>],
    pub decl: &'a Decl,
    pub language: u32,
    /// The number of the first defined type that it declares, or 0.
    pub first_local_type: u32,
}

impl<'a> Declarations<'a> {
    pub fn surroundings(&self, function: &Function<'a>) -> Surroundings<'_> {
        let top = self.outline.decls[self.outline.entries[function.entry].decl];
        let scope = self.outline.scope_of(function.entry);
        Surroundings {
            file: &self.outline.files[top.file],
            imports: &scope.imports,
            decl: top.syntax,
            language: scope.language,
            first_local_type: top.first_local_type,
        }
    }

    /// Each `const`, `var` and `type` at package level, with its file, its tables and its language version.
    pub fn groups(&self) -> impl Iterator<Item = (&'a Group, &'a SourceFile, &Info, u32)> {
        self.outline.decls.iter().zip(&self.resolved.infos).filter_map(|(top, info)| {
            let DeclKind::Group(group) = &top.syntax.kind else { return None };
            let scope = &self.outline.scopes[top.file];
            Some((group, scope.source, info.as_deref()?, scope.language))
        })
    }

    pub fn mentions(&self, body: &Body) -> Mentions {
        let scope = self.outline.scope_of(body.entry);
        let mut used: Vec<usize> = body.findings.used_imports.iter().map(|&(_, index)| index).collect();
        used.sort_unstable();
        let objects = body.checked.info.references.iter().copied();
        Mentions {
            objects: objects.filter(|&object| self.is_partial || self.outline.entry_of(object).is_some()).collect(),
            imports: used.into_iter().filter_map(|index| scope.imports[index]).collect(),
        }
    }

    /// Stands in for [`Declarations::check_body`] before [`Declarations::finish`]. It knows no expression's type.
    pub fn assume_body(&self, function: &Function<'a>, mentions: Mentions) -> Body<'a> {
        let Function { func, decl, source, entry } = *function;
        let scope = self.outline.scope_of(entry);
        let is_used = |&index: &usize| scope.imports[index].is_some_and(|import| mentions.imports.contains(&import));
        let used_imports = (0..scope.imports.len()).filter(is_used).map(|index| (scope.index, index)).collect();
        let mut info = Info::default();
        info.references = mentions.objects;
        Body {
            checked: CheckedFunc { func, decl, source, info, language: scope.language },
            local_types: Vec::new(),
            errors: Vec::new(),
            entry,
            findings: Findings { used_imports, ..Findings::default() },
        }
    }
}
