//! Source patches: replacing, skipping and renaming declarations before the package is checked.

use gantry_base::{Diagnostic, Set, Symbol};
use gantry_syntax::ast::{DeclKind, File, Group, Ident};

use crate::directives::{Requests, no_match};
use crate::name::{Name, declared_by};
use crate::view::Edit;
use crate::{Fingerprint, Patched, extend, remove};

pub(crate) fn apply(patched: &mut Patched, mut patches: Vec<File>) {
    let requests = Requests::read(&patches, &mut patched.diagnostics);
    match_requests(patched, &requests);
    if requests.skips_all {
        patched.files.retain(|file| file.source.path.ends_with("_test.go"));
        patched.assembly.drops_all = true;
    }
    drop_assembly(patched, &requests, &patches);
    extend::apply(patched, &mut patches);
    // A bodiless function is defined by a linkname or in assembly, and that definition follows it to its new name.
    let bodiless: Set<Name> = bodiless_funcs(&patched.files).collect();
    let renames = requests.renames.iter().filter(|(old, _)| old.receiver.is_none() && bodiless.contains(old));
    let moved: Vec<(Symbol, Symbol)> = renames.map(|(old, (new, _))| (old.name, *new)).collect();
    for file in &mut patched.files {
        let edits = patched.edits.entry(file.source.path).or_default();
        remove::declarations(file, |name| is_removed(&requests, name), edits, &mut patched.diagnostics);
        rename_declarations(file, &requests, edits);
        update_linknames(file, &requests, &moved, edits);
    }
    patched.assembly.dropped.retain(|name| moved.iter().all(|(old, _)| old != name));
    patched.assembly.renamed = moved;
    patched.source_patches = patches.iter().map(|file| file.source.path).collect();
    patched.files.extend(patches);
}

/// Reports directives without a subject, and notes the text of every declaration that a patch stands in for.
fn match_requests(patched: &mut Patched, requests: &Requests) {
    let mut found = Set::default();
    for file in &patched.files {
        for declared in file.decls.iter().flat_map(declared_by) {
            let name = declared.name;
            found.insert(name);
            if requests.definitions.contains_key(&name)
                || requests.renames.contains_key(&name)
                || requests.extensions.contains_key(&name)
            {
                patched.fingerprints.push(Fingerprint::of(&file.source, declared));
            }
        }
    }
    let skips = requests.skips.iter().map(|(name, position)| ("skip", name, position));
    let renames = requests.renames.iter().map(|(name, (_, position))| ("rename", name, position));
    let extensions = requests.extensions.iter().map(|(name, position)| ("extend", name, position));
    for (directive, &name, &position) in skips.chain(renames).chain(extensions) {
        if !found.contains(&name) {
            patched.diagnostics.push(no_match(directive, name, position, &patched.files));
        } else if requests.skips_all && directive != "skip" {
            let message = format!("cannot {directive} {name}, which //gantry:skipall removes");
            patched.diagnostics.push(Diagnostic::new(position, message));
        }
    }
}

/// The methods of a type go with it, unless a patch declares the type anew.
fn is_removed(requests: &Requests, name: Name) -> bool {
    let is_gone = |ty: Name| requests.skips.contains_key(&ty) && !requests.definitions.contains_key(&ty);
    requests.skips.contains_key(&name)
        || requests.definitions.contains_key(&name) && !requests.renames.contains_key(&name)
        || name.receiver.map(Name::plain).is_some_and(is_gone)
}

fn bodiless_funcs(files: &[File]) -> impl Iterator<Item = Name> {
    files.iter().flat_map(|file| &file.decls).filter_map(|decl| match &decl.kind {
        DeclKind::Func(func) if func.body.is_none() => Some(Name::of_func(func)),
        _ => None,
    })
}

/// Upstream's assembly goes on defining a function without body or linkname, and a variable without a value.
fn drop_assembly(patched: &mut Patched, requests: &Requests, patches: &[File]) {
    let dropped = &mut patched.assembly.dropped;
    dropped.extend(requests.skips.keys().filter(|name| name.receiver.is_none()).map(|name| name.name));
    for decl in patches.iter().flat_map(|file| &file.decls) {
        match &decl.kind {
            DeclKind::Func(func) if func.receiver.is_none() => {
                let name = func.name.name;
                dropped.extend((func.body.is_some() || requests.linknames.contains(&name)).then_some(name));
            }
            DeclKind::Group(Group::Var(specs)) => {
                let defined = specs.iter().filter(|spec| !spec.values.is_empty()).flat_map(|spec| &spec.names);
                dropped.extend(defined.map(|ident| ident.name));
            }
            _ => {}
        }
    }
}

fn rename_declarations(file: &mut File, requests: &Requests, edits: &mut Vec<Edit>) {
    let mut rename = |name: Name, ident: &mut Ident| {
        if let Some(&(new, _)) = requests.renames.get(&name) {
            edits.push(Edit::rename(*ident, &new));
            ident.name = new;
        }
    };
    for decl in &mut file.decls {
        match &mut decl.kind {
            DeclKind::Func(func) => rename(Name::of_func(func), &mut func.name),
            DeclKind::Group(Group::Type(specs)) => {
                specs.iter_mut().for_each(|spec| rename(Name::plain(spec.name.name), &mut spec.name));
            }
            DeclKind::Group(Group::Const(specs) | Group::Var(specs)) => {
                specs
                    .iter_mut()
                    .flat_map(|spec| &mut spec.names)
                    .for_each(|ident| rename(Name::plain(ident.name), ident));
            }
        }
    }
}

/// Upstream's linkname goes on to the patch's declaration of that name, unless the patch has one of its own.
fn update_linknames(file: &mut File, requests: &Requests, moved: &[(Symbol, Symbol)], edits: &mut Vec<Edit>) {
    file.linknames.retain_mut(|linkname| {
        let name = Name::plain(linkname.local);
        let is_defined = requests.definitions.contains_key(&name);
        if let Some(&(new, _)) = requests.renames.get(&name)
            && (!is_defined || moved.contains(&(name.name, new)) && linkname.target.is_some())
        {
            linkname.local = new;
            let line = format!("//{} {new} {}", linkname.directive, linkname.target.unwrap_or_default());
            edits.push(Edit::directive(&file.source, linkname.pos, line.trim_end()));
            return true;
        }
        let stays = !requests.linknames.contains(&name.name) && (is_defined || !requests.skips.contains_key(&name));
        edits.extend((!stays).then(|| Edit::directive(&file.source, linkname.pos, "")));
        stays
    });
}
