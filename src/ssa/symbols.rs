//! The symbols of the functions that have no declaration, as gc spells them.

use gantry_contract::symbol::{NO_PACKAGE, link_prefix};
use gantry_types::{Kind, Name, Package, Type};

pub(crate) fn qualified(package: Package, name: &str) -> String {
    link_prefix(&package.path()) + "." + name
}

pub(crate) fn method(receiver: Type, name: Name) -> String {
    let (base, pointer) = split_pointer(receiver);
    let owner = base.as_named().map(|named| named.origin.package());
    let spelling = base.link_string().as_str();
    let prefix = owner.map(|package| qualified(package, "")).filter(|prefix| spelling.starts_with(prefix));
    let (prefix, spelling) = prefix.as_deref().map_or((NO_PACKAGE, spelling), |prefix| spelling.split_at(prefix.len()));
    let foreign = name.package.filter(|&path| owner.is_none_or(|owner| owner.path() != path));
    let qualifier = foreign.map(|path| link_prefix(&path) + ".").unwrap_or_default();
    match pointer {
        true => format!("{prefix}(*{spelling}).{qualifier}{}", name.symbol),
        false => format!("{prefix}{spelling}.{qualifier}{}", name.symbol),
    }
}

/// The `T` of a receiver `T` or `*T`, and whether it is the latter.
pub(crate) fn split_pointer(receiver: Type) -> (Type, bool) {
    if let Kind::Pointer(base) = receiver.kind() { (base, true) } else { (receiver, false) }
}
