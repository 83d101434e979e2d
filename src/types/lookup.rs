//! Finds fields and methods through embedding, and builds method sets.

use gantry_base::{Set, Symbol};
use smallvec::SmallVec;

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

    /// The type arguments of a declared method, which are those of its receiver.
    pub fn type_args(self) -> &'static [Type] {
        match self {
            Member::Method(_, receiver) => receiver.as_named().map_or(&[], |named| named.args),
            _ => &[],
        }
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
    if name.is_blank() {
        return Err(LookupError::Missing);
    }
    let found = search(ty, |owner| own_member(owner, name))?;
    match found.member {
        Member::Method(func, _) if func.has_pointer_receiver() && !found.indirect && !addressable => {
            Err(LookupError::NeedsPointer(found))
        }
        _ => Ok(found),
    }
}

/// Finds what a failed selector may have meant: a member of any package that is spelled alike but for case.
pub fn lookup_ignoring_case(ty: Type, name: Symbol) -> Option<Found> {
    let lower = name.to_lowercase();
    let spelled = |matches: &dyn Fn(Symbol) -> bool| {
        search(ty, |owner| own_member(owner, own_names(owner).find(|other| matches(other.symbol))?))
    };
    let found = spelled(&|symbol| symbol == name).or_else(|_| spelled(&|symbol| symbol.to_lowercase() == lower));
    found.ok().filter(|_| name != "_")
}

/// A type whose members are promoted to the operand.
struct Embedded {
    ty: Type,
    path: FieldPath,
    indirect: bool,
    /// Whether several paths of this length lead to it.
    repeated: bool,
}

/// Instances of one generic type have the same member names, so one stands for all.
fn origin(ty: Type) -> Option<TypeName> {
    ty.as_named().map(|named| named.origin)
}

fn strip_pointer(ty: Type) -> (Type, bool) {
    if let Kind::Pointer(elem) = ty.kind() { (elem, true) } else { (ty, false) }
}

/// Finds the shallowest of the members that `own` picks from each embedded type.
fn search(ty: Type, own: impl Fn(Type) -> Option<(Member, Option<u32>)>) -> Result<Found, LookupError> {
    let base = ty.pointee().unwrap_or(ty);
    let indirect = ty.is_pointer();
    if indirect && (base.is_interface() || base.is_type_param()) {
        return Err(LookupError::Missing);
    }
    let mut level: SmallVec<[Embedded; 2]> = SmallVec::new();
    level.push(Embedded { ty: base, path: FieldPath::new(), indirect, repeated: false });
    let mut seen = SmallVec::<[TypeName; 8]>::new();
    while !level.is_empty() {
        let mut found = None;
        for embedded in &level {
            let Some((member, index)) = own(embedded.ty) else { continue };
            if embedded.repeated || found.is_some() {
                return Err(LookupError::Ambiguous);
            }
            let path = embedded.path.iter().copied().chain(index).collect();
            found = Some(Found { member, path, indirect: embedded.indirect });
        }
        if let Some(found) = found {
            // A defined pointer type has the fields of its base, but no methods.
            let is_hidden = indirect && ty.has_name() && !found.member.is_field();
            return if is_hidden { Err(LookupError::Missing) } else { Ok(found) };
        }
        seen.extend(level.iter().filter_map(|embedded| origin(embedded.ty)));
        level = next_level(&level, &seen);
    }
    Err(LookupError::Missing)
}

/// A member that is not promoted, and its index if it is a field.
fn own_member(ty: Type, name: Name) -> Option<(Member, Option<u32>)> {
    let declared = origin(ty).and_then(|origin| origin.method(name.symbol));
    if let Some(func) = declared.filter(|func| name.package.is_none_or(|path| path == func.package().path())) {
        return Some((Member::Method(func, ty), None));
    }
    if let Some(fields) = ty.as_struct() {
        let index = ty.field_index(name)?;
        return Some((Member::Field(fields[index]), Some(index as u32)));
    }
    let set = ty.as_interface().or_else(|| ty.constraint_set())?;
    Some((Member::InterfaceMethod(set.methods[set.method_index(name)?]), None))
}

fn own_names(ty: Type) -> impl Iterator<Item = Name> {
    let declared = origin(ty).map_or(&[][..], TypeName::methods).iter().map(|func| func.method_name());
    let fields = ty.as_struct().unwrap_or_default().iter().map(|field| field.name);
    declared.chain(fields).chain(interface_methods(ty).iter().map(|method| method.name))
}

fn interface_methods(ty: Type) -> &'static [InterfaceMethod] {
    ty.as_interface().or_else(|| ty.constraint_set()).map_or(&[], |set| set.methods)
}

fn next_level(level: &[Embedded], seen: &[TypeName]) -> SmallVec<[Embedded; 2]> {
    let mut next: SmallVec<[Embedded; 2]> = SmallVec::new();
    for outer in level {
        for (index, field) in outer.ty.embedded_fields() {
            let (ty, is_pointer) = strip_pointer(field.ty);
            let name = origin(ty);
            if name.is_some_and(|name| seen.contains(&name)) {
                continue;
            }
            match next.iter_mut().find(|other| other.ty == ty || name.is_some() && origin(other.ty) == name) {
                Some(other) => other.repeated = true,
                None => next.push(Embedded {
                    ty,
                    path: outer.path.iter().copied().chain([index]).collect(),
                    indirect: outer.indirect || is_pointer,
                    repeated: outer.repeated,
                }),
            }
        }
    }
    next
}

fn collect_method_names(ty: Type, seen: &mut Set<TypeName>, names: &mut Vec<Name>) {
    let (ty, _) = strip_pointer(ty);
    if let Some(origin) = origin(ty) {
        if !seen.insert(origin) {
            return;
        }
        names.extend(origin.methods().iter().map(|func| func.method_name()));
    }
    names.extend(interface_methods(ty).iter().map(|method| method.name));
    for (_, field) in ty.embedded_fields() {
        collect_method_names(field.ty, seen, names);
    }
}

impl Type {
    /// The method set, in the runtime's order. The type and its methods must be complete.
    pub fn method_set(self) -> &'static [Method] {
        let ty = self.plain();
        ty.0.method_set.get_or_init(|| {
            let mut names = Vec::new();
            collect_method_names(ty, &mut Set::default(), &mut names);
            names.sort_unstable();
            names.dedup();
            let resolve = |name| {
                let Found { member, path, indirect } = lookup(ty, false, name).ok()?;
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
