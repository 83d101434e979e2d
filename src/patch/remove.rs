//! Takes declarations out of a file without disturbing their neighbours.

use gantry_base::{Diagnostic, sym};
use gantry_syntax::SourceFile;
use gantry_syntax::ast::*;

use crate::name::{Name, declared_by};
use crate::view::Edit;

pub(crate) fn declarations(
    file: &mut File,
    is_removed: impl Fn(Name) -> bool,
    edits: &mut Vec<Edit>,
    errors: &mut Vec<Diagnostic>,
) {
    let source = &file.source;
    let goes = |ident: &Ident| is_removed(Name::plain(ident.name));
    let mut is_touched = false;
    file.decls.retain_mut(|decl| {
        let declared = declared_by(decl);
        if !declared.iter().any(|declared| is_removed(declared.name)) {
            return true;
        }
        is_touched = true;
        let stays = match &mut decl.kind {
            DeclKind::Func(_) => false,
            DeclKind::Group(Group::Type(specs)) => {
                edits.extend(specs.extract_if(.., |spec| goes(&spec.name)).map(|spec| Edit::remove(source, spec.span)));
                !specs.is_empty()
            }
            DeclKind::Group(Group::Var(specs)) => {
                specs.retain_mut(|spec| variables(spec, source, goes, edits, errors));
                !specs.is_empty()
            }
            DeclKind::Group(Group::Const(specs)) => {
                constants(specs, &mut decl.node_count, goes, edits);
                !declared.iter().all(|declared| is_removed(declared.name))
            }
        };
        edits.extend((!stays).then(|| Edit::remove(source, decl.span)));
        stays
    });
    if is_touched {
        excuse_imports(file);
    }
}

/// Which package an import names is not known before checking, so every import of the file is excused.
pub(crate) fn excuse_imports(file: &mut File) {
    file.imports.iter_mut().for_each(|import| import.may_be_unused = true);
}

/// Removes the names that go, each with its value if it has one of its own.
fn remove_pairs(spec: &mut ValueSpec, goes: impl Fn(&Ident) -> bool) {
    let mut names = spec.names.iter();
    spec.values.retain(|_| !names.next().is_some_and(&goes));
    spec.names.retain(|name| !goes(name));
}

/// Tells whether anything is left of the spec.
fn variables(
    spec: &mut ValueSpec,
    source: &SourceFile,
    goes: impl Fn(&Ident) -> bool,
    edits: &mut Vec<Edit>,
    errors: &mut Vec<Diagnostic>,
) -> bool {
    let Some(&removed) = spec.names.iter().find(|name| goes(name)) else { return true };
    let shares_value = !spec.values.is_empty() && spec.values.len() != spec.names.len();
    match spec.names.iter().find(|name| !(goes(name) || shares_value && name.is_blank())) {
        Some(kept) if shares_value => {
            let message = format!("{removed} and {kept} get their values from one expression: both must be replaced");
            errors.push(source.diagnostic(removed.pos, message));
            false
        }
        Some(_) => {
            edits.extend(Edit::remove_variables(source, spec, &goes));
            remove_pairs(spec, goes);
            true
        }
        None => {
            edits.push(Edit::remove(source, spec.span));
            false
        }
    }
}

/// Spells out the implied expressions, and keeps every spec so that `iota` keeps its values.
fn constants(specs: &mut [ValueSpec], node_count: &mut u32, goes: impl Fn(&Ident) -> bool, edits: &mut Vec<Edit>) {
    for index in 1..specs.len() {
        if specs[index].ty.is_none() && specs[index].values.is_empty() {
            (specs[index].ty, specs[index].values) = (specs[index - 1].ty.clone(), specs[index - 1].values.clone());
        }
    }
    for spec in specs {
        edits.extend(spec.names.iter().filter(|name| goes(name)).map(|name| Edit::rename(*name, "_")));
        let first = spec.names[0];
        remove_pairs(spec, &goes);
        if spec.names.is_empty() {
            let zero = ExprKind::Literal(Literal { kind: LiteralKind::Int, text: "0".into() });
            spec.names = vec![Ident { name: sym!("_"), ..first }];
            spec.ty = None;
            spec.values = vec![Expr { id: NodeId(*node_count), start: first.pos, pos: first.pos, kind: zero }];
            *node_count += 1;
        }
    }
}
