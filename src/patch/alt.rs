//! Alt patches: other definitions for functions and variables, whose declared types must not change.
//!
//! They are compiled as further files of the package. A declaration that one replaces stays under a hidden name, so
//! that its type can be compared after checking.

use gantry_base::{Diagnostic, Set, Symbol};
use gantry_syntax::ast::*;

use crate::directives::{Requests, no_match};
use crate::name::{Kind, Name, declared_by, hidden};
use crate::view::Edit;
use crate::{DROPPED, Fingerprint, Patched, Replacement, remove};

pub(crate) fn apply(patched: &mut Patched, patches: Vec<File>) {
    let requests = Requests::read(&patches, &mut patched.diagnostics);
    let renames = requests.renames.values().map(|(_, position)| ("rename", position));
    for (directive, &position) in renames.chain(requests.extensions.values().map(|position| ("extend", position))) {
        let message = format!("an alt patch cannot use //gantry:{directive}: that takes a source patch");
        patched.diagnostics.push(Diagnostic::new(position, message));
    }
    match_requests(patched, &requests);
    patched.assembly.drops_all |= requests.skips_all;
    let undefined = requests.skips.keys().chain(requests.definitions.keys());
    patched.assembly.dropped.extend(undefined.filter(|name| name.receiver.is_none()).map(|name| name.name));

    for file in &mut patched.files {
        let edits = patched.edits.entry(file.source.path).or_default();
        let edit_count = edits.len();
        let skips = |name: Name| requests.skips_all || requests.skips.contains_key(&name);
        // Nothing can refer to `init`, so its declaration need not stay.
        remove::declarations(
            file,
            |name| name.name == "init" && name.is_repeatable() && skips(name),
            edits,
            &mut patched.diagnostics,
        );
        for decl in &mut file.decls {
            match &mut decl.kind {
                DeclKind::Func(func) if requests.definitions.contains_key(&Name::of_func(func)) => {
                    edits.push(Edit::remove(&file.source, decl.span));
                    hide_func(func, &mut decl.node_count);
                }
                DeclKind::Func(func) if skips(Name::of_func(func)) => {
                    edits.extend(func.body.take().map(|body| Edit::note(body.span(), "dropped by an alt patch")));
                    func.pragmas.push(Pragma { pos: func.pos, name: DROPPED.into(), args: "".into() });
                }
                DeclKind::Group(Group::Var(specs)) => {
                    for spec in specs {
                        undefine_variables(spec, &requests, &mut patched.undefined_vars, edits);
                    }
                }
                _ => {}
            }
        }
        if edits.len() > edit_count {
            remove::excuse_imports(file);
        }
        file.linknames.retain(|linkname| !requests.linknames.contains(&linkname.local));
    }
    patched.files.extend(patches);
}

fn hidden_name(name: Symbol) -> Symbol {
    hidden(format_args!("{name}"))
}

/// Pairs each definition with the declaration that it replaces, and reports what an alt patch cannot touch.
fn match_requests(patched: &mut Patched, requests: &Requests) {
    let mut found = Set::default();
    for file in &patched.files {
        for declared in file.decls.iter().flat_map(declared_by) {
            let name = declared.name;
            found.insert(name);
            let skip = requests.skips.get(&name).map(|&position| (declared.kind, position));
            let Some((kind, position)) = requests.definitions.get(&name).copied().or(skip) else { continue };
            let upstream_position = file.source.position(declared.pos);
            if kind != declared.kind || matches!(kind, Kind::Const | Kind::Type) {
                let mut message =
                    format!("an alt patch cannot change the declaration of {name}: that takes a source patch");
                message += &format!("\n\t{upstream_position}: {name} is a {}", declared.kind);
                patched.diagnostics.push(Diagnostic::new(position, message));
            } else if requests.definitions.contains_key(&name) {
                let upstream = Name { name: hidden_name(name.name), ..name };
                patched.replacements.push(Replacement { name, position, upstream, upstream_position });
                // A source patch's declaration is not upstream's, whose text has been noted if there is one.
                if !patched.source_patches.contains(&file.source.path) {
                    patched.fingerprints.push(Fingerprint::of(&file.source, declared));
                }
            }
        }
    }
    for (&name, &position) in requests.skips.iter().filter(|(name, _)| !found.contains(*name)) {
        let error = no_match("skip", name, position, &patched.files);
        match name.receiver {
            None => patched.assembly.undeclared_skips.push((name.name, error)),
            Some(_) => patched.diagnostics.push(error),
        }
    }
}

/// Leaves the body `for {}`, which suits any signature. A method needs some code, as its type's descriptor lists it.
fn hide_func(func: &mut FuncDecl, node_count: &mut u32) {
    let pos = func.name.pos;
    let block = |stmts| Block { lbrace: pos, stmts, rbrace: pos };
    let forever = For { id: NodeId(*node_count), init: None, cond: None, post: None, body: block(Vec::new()) };
    *node_count += 1;
    func.name.name = hidden_name(func.name.name);
    func.pragmas.clear();
    func.body = Some(block(vec![Stmt { start: pos, pos, kind: StmtKind::For(Box::new(forever)) }]).into());
}

fn undefine_variables(spec: &mut ValueSpec, requests: &Requests, undefined: &mut Set<Symbol>, edits: &mut Vec<Edit>) {
    let is_replaced = |ident: &Ident| requests.definitions.contains_key(&Name::plain(ident.name));
    let is_skipped = |ident: &Ident| requests.skips_all || requests.skips.contains_key(&Name::plain(ident.name));
    let goes = |ident: &Ident| is_replaced(ident) || is_skipped(ident);
    if !spec.names.iter().any(goes) {
        return;
    }
    let shares_value = spec.values.len() == 1;
    let all_go = spec.names.iter().all(|ident| goes(ident) || shares_value && ident.is_blank());
    for ident in spec.names.iter_mut().filter(|ident| all_go || goes(ident)) {
        let fate = if is_replaced(ident) { "replaced" } else { "dropped" };
        edits.push(Edit::rename(*ident, &format!("{ident} /* {fate} by an alt patch */")));
        if ident.is_blank() {
            ident.name = hidden(format_args!("{}", undefined.len()));
        } else if is_replaced(ident) {
            ident.name = hidden_name(ident.name);
        }
        // A variable that shares its initialiser with one that stays is still assigned, and needs storage.
        if all_go || !shares_value {
            undefined.insert(ident.name);
        }
    }
    if all_go {
        spec.pragmas.clear();
        if spec.ty.is_some() {
            spec.values.clear();
        }
    }
}
