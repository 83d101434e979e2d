//! Digests of declarations, which ignore positions.
//!
//! A named type that a declaration mentions counts by its name alone. Whoever looks into that type looks its name
//! up, and so depends on its digest too.

use std::hash::Hash;

use gantry_base::{Digest, Hasher, Symbol};

use crate::{Func, Object, Package, Type};

pub(super) fn declaration_digest(object: Object) -> Digest {
    let mut hasher = Hasher::default();
    (std::mem::discriminant(&object), object.name().as_str()).hash(&mut hasher);
    match object {
        Object::Const(constant) => (spelling(constant.ty()), constant.value()).hash(&mut hasher),
        Object::Var(var) => (spelling(var.ty()), var.link_name().map(Symbol::as_str)).hash(&mut hasher),
        Object::Func(func) => {
            hash_params(func.type_params(), &mut hasher);
            hash_func(func, &mut hasher);
        }
        Object::TypeName(name) => {
            hash_params(name.type_params(), &mut hasher);
            (name.is_alias(), name.underlying().map(spelling)).hash(&mut hasher);
            let mut methods = name.methods().to_vec();
            methods.sort_by_key(|method| method.name());
            for method in methods {
                (method.name().as_str(), method.has_pointer_receiver()).hash(&mut hasher);
                hash_func(method, &mut hasher);
            }
        }
        Object::Builtin(_) | Object::Nil | Object::PkgName(_) => {}
    }
    hasher.digest()
}

/// Takes the digests of all declarations, sorted by name.
pub(super) fn package_digest(package: Package, declarations: &[Digest]) -> Digest {
    Digest::of(&(package.path().as_str(), package.name().as_str(), declarations))
}

fn spelling(ty: Type) -> &'static str {
    ty.link_string().as_str()
}

fn hash_params(params: &[Type], hasher: &mut Hasher) {
    params.len().hash(hasher);
    for param in params.iter().filter_map(|param| param.as_type_param()) {
        (param.name().as_str(), spelling(param.constraint())).hash(hasher);
    }
}

fn hash_func(func: Func, hasher: &mut Hasher) {
    let attributes = func.attributes();
    (spelling(func.ty()), attributes.pragmas, attributes.link_name.map(Symbol::as_str), attributes.has_body)
        .hash(hasher);
    attributes.param_names.iter().chain(&attributes.result_names).for_each(|name| name.as_str().hash(hasher));
    let body = func.generic_body();
    body.map(|body| (body.text, body.language, body.first_local_type, body.imports.len())).hash(hasher);
    for import in body.iter().flat_map(|body| &body.imports) {
        (import.name.as_str(), import.package.path().as_str()).hash(hasher);
    }
}
