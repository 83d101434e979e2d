//! Digests of what code can learn of a declaration from close by.
//!
//! A [fingerprint](crate::Fingerprint) leads on to every declaration that it names, and in a large package most types
//! name each other. These stop at the pointers, slices, maps and channels in a struct's fields, since code that follows
//! one has an expression of that type. They leave out methods, and what has type parameters.

use std::hash::Hash;
use std::sync::atomic::{AtomicU64, Ordering};

use gantry_base::{Hasher, Set};

use crate::{Kind, Member, Name, Object, Selection, SelectionKind, Type, lookup_at_run_time};

fn remembered(cell: &AtomicU64, fill: impl FnOnce(&mut Hasher)) -> u64 {
    if cell.load(Ordering::Relaxed) == 0 {
        let mut hasher = Hasher::default();
        fill(&mut hasher);
        cell.store(u128::from_le_bytes(hasher.quick_digest().0) as u64 | 1, Ordering::Relaxed);
    }
    cell.load(Ordering::Relaxed)
}

impl Type {
    /// Of its name, and of all that a value of it holds in place.
    fn value_digest(self) -> u64 {
        remembered(&self.plain().0.value_digest, |hasher| match self.kind() {
            _ if self.has_params() => {}
            Kind::Basic(basic) => basic.hash(hasher),
            Kind::Interface(interface) if !interface.is_basic() => {}
            Kind::Tuple(_) | Kind::Union(_) => {}
            kind => {
                self.link_string().as_str().hash(hasher);
                match kind {
                    Kind::Named(_) => self.underlying().value_digest().hash(hasher),
                    Kind::Struct(fields) => fields.iter().for_each(|field| field.ty.value_digest().hash(hasher)),
                    Kind::Array(elem, _) => elem.value_digest().hash(hasher),
                    // It may lead outside the heap.
                    Kind::Pointer(_) | Kind::Slice(_) => self.has_pointers().hash(hasher),
                    _ => {}
                }
            }
        })
    }

    /// Also of the types that an operation on it may handle without naming them, such as the elements that `copy` moves.
    pub fn near_digest(self) -> u64 {
        remembered(&self.plain().0.near_digest, |hasher| {
            let (mut pending, mut seen) = (vec![self.plain()], Set::default());
            while let Some(ty) = pending.pop() {
                if ty.has_params() || !seen.insert(ty) {
                    continue;
                }
                ty.value_digest().hash(hasher);
                match ty.under() {
                    Kind::Struct(_) | Kind::Interface(_) => {}
                    kind => kind.for_each_part(|part| pending.push(part)),
                }
            }
        })
    }
}

/// Of the way from a receiver to one of its methods.
pub fn hash_method(receiver: Type, name: Name, hasher: &mut Hasher) {
    if let Ok(found) = lookup_at_run_time(receiver, true, name) {
        found.member.ty().near_digest().hash(hasher);
        Selection::new(SelectionKind::MethodValue, receiver, found).hash_near(hasher);
    }
}

impl Object {
    pub fn hash_near(self, hasher: &mut Hasher) {
        (self.name().as_str(), self.package().map(|package| package.path().as_str())).hash(hasher);
        match self {
            Object::Const(constant) => (0u8, constant.ty().near_digest(), constant.value()).hash(hasher),
            Object::Var(var) => (1u8, var.ty().near_digest(), var.link_name().map(|it| it.as_str())).hash(hasher),
            Object::Func(func) => {
                let receiver = func.receiver().map(|receiver| (receiver.base.name().as_str(), receiver.pointer));
                (2u8, func.ty().near_digest(), receiver, func.pragmas().0, func.has_body()).hash(hasher);
                func.link_name().map(|it| it.as_str()).hash(hasher);
            }
            Object::TypeName(name) if name.type_params().is_empty() => (3u8, name.ty().near_digest()).hash(hasher),
            Object::TypeName(_) | Object::Builtin(_) | Object::Nil | Object::PkgName(_) => 4u8.hash(hasher),
        }
    }
}

impl Selection {
    pub(crate) fn hash_near(&self, hasher: &mut Hasher) {
        (self.kind as u8, &self.path[..], self.indirect).hash(hasher);
        let mut ty = self.receiver;
        for &index in &self.path {
            ty.near_digest().hash(hasher);
            ty = ty.pointee().unwrap_or(ty).as_struct().expect("a path leads through structs")[index as usize].ty;
        }
        ty.near_digest().hash(hasher);
        if let Member::Method(func, _) = self.member {
            Object::Func(func).hash_near(hasher);
        }
    }
}
