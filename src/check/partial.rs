//! Some functions of a package whose declarations an earlier build has checked and exported.

use gantry_syntax::ast::{DeclKind, File, FuncDecl};
use gantry_types::{Func, Object, Package};

use crate::collect::{Outline, Site, TopDecl};
use crate::declare::split_receiver;
use crate::resolve::Resolved;
use crate::{Config, Declarations, Function, Importer};

/// Each of `chosen` is the index of a file, and that of a function in it that declares no types. `None` if the package
/// does not export one, as for `init`.
pub fn recall_declarations<'a>(
    package: Package,
    files: &'a [File],
    chosen: &[(usize, usize)],
    config: Config,
    importer: Importer,
) -> Option<Declarations<'a>> {
    let (mut errors, mut functions) = (Vec::new(), Vec::new());
    let mut outline = Outline::empty(package, files, config, importer, &mut errors);
    for (entry, &(file, index)) in chosen.iter().enumerate() {
        let syntax = &files[file].decls[index];
        let DeclKind::Func(decl) = &syntax.kind else { return None };
        let func = declared_by(package, decl)?;
        outline.decls.push(TopDecl { file, syntax, first_local_type: 0 });
        outline.add_entry(Object::Func(func), Site::Func(func, decl));
        functions.push(Function { func, decl, source: &files[file].source, entry });
    }
    let (vars, types, resolved) = (Vec::new(), Vec::new(), Resolved::default());
    Some(Declarations { package, functions, vars, types, errors, is_partial: true, config, outline, resolved })
}

fn declared_by(package: Package, decl: &FuncDecl) -> Option<Func> {
    let Some(receiver) = &decl.receiver else {
        return if let Object::Func(func) = package.lookup(decl.name.name)? { Some(func) } else { None };
    };
    let named = package.lookup(split_receiver(&receiver.ty).0.as_name()?)?.ty();
    named.pointee().unwrap_or(named).as_named()?.origin.method(decl.name.name)
}
