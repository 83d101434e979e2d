//! Finds fields and methods through embedding, and builds method sets.

use gantry_base::Symbol;
use smallvec::{SmallVec, smallvec};

use crate::{Field, Func, InterfaceMethod, Kind, Name, Type, TypeName};

/// Indices of struct fields, outermost first. A pointer on the way is followed.
pub type FieldPath = SmallVec<[u32; 4]>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Member {
    Field(Field),
    /// A declared method, and the named type or instance that has it.
    Method(Func, Type),
    /// A method of an interface or of a type parameter.
    InterfaceMethod(InterfaceMethod),
}

impl Member {
    /// Whether `//go:nointerface` keeps it from interfaces and from reflection.
    pub fn is_concealed(self) -> bool {
        matches!(self, Member::Method(func, _) if func.pragmas().contains(crate::Pragmas::NOINTERFACE))
    }

    pub fn name(self) -> Name {
        match self {
            Member::Field(field) => field.name,
            Member::Method(func, _) => func.method_name(),
            Member::InterfaceMethod(method) => method.name,
        }
    }

    /// The type of the field, or the signature of the method without its receiver.
    pub fn ty(self) -> Type {
        match self {
            Member::Field(field) => field.ty,
            Member::Method(func, _) => func.instantiate(self.type_args()),
            Member::InterfaceMethod(method) => method.ty,
        }
    }

    /// The type arguments that a declared method has from its receiver.
    pub fn type_args(self) -> &'static [Type] {
        match self {
            Member::Method(_, receiver) => receiver.as_named().map_or(&[], |named| named.args),
            _ => &[],
        }
    }

    /// The declaration, if it is a method with type parameters of its own.
    pub fn generic_method(self) -> Option<Func> {
        match self {
            Member::Method(func, _) if func.has_own_type_params() => Some(func),
            _ => None,
        }
    }

    /// Whether it is of the kind that an interface can ask for.
    pub fn is_plain_method(self) -> bool {
        !self.is_field() && self.generic_method().is_none()
    }

    pub fn is_field(self) -> bool {
        matches!(self, Member::Field(_))
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Found {
    pub member: Member,
    /// The embedded fields that lead to the member, then the member itself if it is a field.
    pub path: FieldPath,
    /// Whether the operand, or an embedded field on the way, is a pointer.
    pub indirect: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum LookupError {
    Missing,
    Ambiguous,
    /// The method has a pointer receiver, and the operand has no address.
    NeedsPointer(Found),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SelectionKind {
    Field,
    /// `x.M`, called or not.
    MethodValue,
    /// `T.M`
    MethodExpr,
}

/// The meaning of a selector `x.f`. If `receiver` has type parameters, substitute it and [`lookup`] again.
#[derive(Clone, Debug)]
pub struct Selection {
    pub kind: SelectionKind,
    /// The type of `x`.
    pub receiver: Type,
    pub member: Member,
    /// As in [`Found`].
    pub path: FieldPath,
    pub indirect: bool,
}

impl Selection {
    pub fn new(kind: SelectionKind, receiver: Type, found: Found) -> Selection {
        Selection { kind, receiver, member: found.member, path: found.path, indirect: found.indirect }
    }
}

/// An entry of a method set.
#[derive(Clone, Debug)]
pub struct Method {
    pub name: Name,
    /// The signature without the receiver.
    pub ty: Type,
    pub member: Member,
    /// As in [`Found`].
    pub path: FieldPath,
    pub indirect: bool,
}

/// Resolves the selector `x.name` for an `x` of type `ty`. It needs no method's signature.
pub fn lookup(ty: Type, addressable: bool, name: Name) -> Result<Found, LookupError> {
    lookup_among(ty, addressable, name, |_| true)
}

/// As [`lookup`], for the running program. As with gc, generic methods do not exist there, and so hide nothing.
pub fn lookup_at_run_time(ty: Type, addressable: bool, name: Name) -> Result<Found, LookupError> {
    lookup_among(ty, addressable, name, |member| member.generic_method().is_none())
}

fn lookup_among(
    ty: Type,
    addressable: bool,
    name: Name,
    counts: impl Fn(Member) -> bool,
) -> Result<Found, LookupError> {
    if name.is_blank() {
        return Err(LookupError::Missing);
    }
    let found = shallowest(ty, |owner| own_member(owner, name).filter(|&(member, _)| counts(member)))?;
    match found.member {
        Member::Method(func, _) if func.has_pointer_receiver() && !found.indirect && !addressable => {
            Err(LookupError::NeedsPointer(found))
        }
        _ => Ok(found),
    }
}

/// Finds what a failed selector may have meant: a member of any package that is spelled alike but for case.
pub fn lookup_ignoring_case(ty: Type, name: Symbol) -> Option<Found> {
    if name == "_" {
        return None;
    }
    let lower = name.to_lowercase();
    let spelled = |matches: &dyn Fn(Symbol) -> bool| {
        shallowest(ty, |owner| own_member(owner, own_names(owner).find(|other| matches(other.symbol))?)).ok()
    };
    spelled(&|symbol| symbol == name).or_else(|| spelled(&|symbol| symbol.to_lowercase() == lower))
}

/// The types that an operand gets its members from: its own, and all that are embedded in it.
///
/// They form a tree that grows on demand, and is stored in the order of depth. A type appears once, at its least depth.
struct Owners(SmallVec<[Owner; 8]>);

#[derive(Clone, Copy)]
struct Owner {
    ty: Type,
    depth: u32,
    /// The index of the owner that embeds it, and of the field there. Both are 0 at the root.
    outer: u32,
    field: u32,
    /// As in [`Found`].
    indirect: bool,
    /// Whether only one path of this depth leads to it.
    is_unique: bool,
}

impl Owners {
    fn of(operand: Type) -> Owners {
        let pointee = operand.pointee();
        let ty = pointee.unwrap_or(operand);
        Owners(smallvec![Owner { ty, depth: 0, outer: 0, field: 0, indirect: pointee.is_some(), is_unique: true }])
    }

    /// Adds the types that one owner embeds. All owners before it must have had their turn.
    fn grow(&mut self, outer: usize) {
        let parent = self.0[outer];
        let depth = parent.depth + 1;
        for (field, embedded) in parent.ty.embedded_fields() {
            let pointee = if let Kind::Pointer(elem) = embedded.ty.kind() { Some(elem) } else { None };
            let ty = pointee.unwrap_or(embedded.ty);
            let indirect = parent.indirect || pointee.is_some();
            match self.0.iter_mut().find(|known| have_same_members(known.ty, ty)) {
                Some(known) => known.is_unique &= known.depth < depth,
                None => self.0.push(Owner { ty, depth, outer: outer as u32, field, indirect, ..parent }),
            }
        }
    }

    fn path_to(&self, mut owner: Owner) -> FieldPath {
        let mut path: FieldPath = smallvec![0; owner.depth as usize];
        for step in path.iter_mut().rev() {
            *step = owner.field;
            owner = self.0[owner.outer as usize];
        }
        path
    }
}

fn origin(ty: Type) -> Option<TypeName> {
    ty.as_named().map(|named| named.origin)
}

/// Only the names count, so one instance of a generic type stands for all.
fn have_same_members(a: Type, b: Type) -> bool {
    origin(a).map_or(a == b, |name| origin(b) == Some(name))
}

/// A member that is not promoted, and its index if it is a field.
type OwnMember = (Member, Option<u32>);

/// Of the members that `pick` finds, the one at the least depth. It must be alone there.
fn shallowest(operand: Type, pick: impl Fn(Type) -> Option<OwnMember>) -> Result<Found, LookupError> {
    let mut owners = Owners::of(operand);
    let mut index = 0;
    let (owner, (member, field)) = loop {
        let owner = *owners.0.get(index).ok_or(LookupError::Missing)?;
        match pick(owner.ty) {
            Some(member) => break (owner, member),
            None => owners.grow(index),
        }
        index += 1;
    };
    let mut peers = owners.0[index + 1..].iter().take_while(|other| other.depth == owner.depth);
    if !owner.is_unique || peers.any(|peer| pick(peer.ty).is_some()) {
        return Err(LookupError::Ambiguous);
    }
    // A defined pointer type has no methods, nor has a pointer to an interface or to a type parameter.
    let hides_methods = operand.pointee().is_some_and(|base| operand.has_name() || base.own_type_set().is_some());
    if !member.is_field() && hides_methods {
        return Err(LookupError::Missing);
    }
    let mut path = owners.path_to(owner);
    path.extend(field);
    Ok(Found { member, path, indirect: owner.indirect })
}

fn own_member(ty: Type, name: Name) -> Option<OwnMember> {
    let declared = origin(ty).and_then(|origin| origin.method(name.symbol));
    match declared {
        Some(func) if name.package.is_none_or(|path| path == func.package().path()) => {
            Some((Member::Method(func, ty), None))
        }
        _ if let Some(fields) = ty.as_struct() => {
            ty.field_index(name).map(|index| (Member::Field(fields[index]), Some(index as u32)))
        }
        _ => {
            let set = ty.own_type_set()?;
            Some((Member::InterfaceMethod(set.methods[set.method_index(name)?]), None))
        }
    }
}

fn own_method_names(ty: Type) -> impl Iterator<Item = Name> {
    let declared = origin(ty).map_or(&[][..], TypeName::methods);
    let listed = ty.own_type_set().map_or(&[][..], |set| set.methods);
    declared.iter().map(|func| func.method_name()).chain(listed.iter().map(|method| method.name))
}

fn own_names(ty: Type) -> impl Iterator<Item = Name> {
    own_method_names(ty).chain(ty.as_struct().unwrap_or_default().iter().map(|field| field.name))
}

impl Type {
    /// The method set at run time, in the runtime's order. The type and its methods must be complete.
    pub fn method_set(self) -> &'static [Method] {
        let ty = self.plain();
        ty.0.method_set.get_or_init(|| {
            let mut names = Vec::new();
            let mut owners = Owners::of(ty);
            let mut index = 0;
            while let Some(owner) = owners.0.get(index) {
                names.extend(own_method_names(owner.ty));
                owners.grow(index);
                index += 1;
            }
            names.sort_unstable();
            names.dedup();
            let resolve = |name| {
                let Found { member, path, indirect } = lookup_at_run_time(ty, false, name).ok()?;
                (!member.is_field()).then(|| Method { name, ty: member.ty(), member, path, indirect })
            };
            names.into_iter().filter_map(resolve).collect::<Vec<_>>().leak()
        })
    }

    /// The entry of the method set with this name.
    pub fn method(self, name: Name) -> Option<&'static Method> {
        let methods = self.method_set();
        methods.binary_search_by_key(&name, |method| method.name).ok().map(|index| &methods[index])
    }
}
