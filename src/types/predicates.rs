//! Short questions about a type. Only those about names, and `is_untyped`, do not look at the underlying type,
//! and none looks into the constraint of a type parameter: for that see [`Type::all_basic`] and [`Type::core`].

use crate::{Basic, Field, Interface, Kind, Named, Package, Signature, Type, TypeName, TypeParam};

macro_rules! forward_to_basic {
    ($($predicate:ident)*) => {
        $(pub fn $predicate(self) -> bool { self.as_basic().is_some_and(Basic::$predicate) })*
    };
}

impl Type {
    forward_to_basic!(is_boolean is_integer is_unsigned is_float is_complex is_string is_numeric is_ordered);

    pub fn as_basic(self) -> Option<Basic> {
        if let Kind::Basic(basic) = self.under() { Some(basic) } else { None }
    }

    pub fn as_named(self) -> Option<Named> {
        if let Kind::Named(named) = self.kind() { Some(named) } else { None }
    }

    /// The declaration of `T`, if the type is `T` or `*T`.
    pub fn declaration(self) -> Option<TypeName> {
        let base = if let Kind::Pointer(elem) = self.kind() { elem } else { self };
        base.as_named().map(|named| named.origin)
    }

    /// The one package that describes the type, to the runtime and to a debugger, whether or not any code uses it.
    pub fn home(self) -> Option<Package> {
        let name = self.declaration().filter(|name| name.type_params().is_empty() && name.local_scope().is_none())?;
        Some(name.package()).filter(|&package| package != Package::universe())
    }

    /// The type inside any number of structs of one field and arrays of one element.
    pub fn innermost(mut self) -> Type {
        while let Kind::Struct(&[crate::Field { ty: only, .. }]) | Kind::Array(only, 1) = self.under() {
            self = only;
        }
        self
    }

    pub fn as_type_param(self) -> Option<TypeParam> {
        if let Kind::TypeParam(param) = self.kind() { Some(param) } else { None }
    }

    pub fn as_signature(self) -> Option<Signature> {
        if let Kind::Func(signature) = self.under() { Some(signature) } else { None }
    }

    pub fn as_interface(self) -> Option<Interface> {
        if let Kind::Interface(interface) = self.under() { Some(interface) } else { None }
    }

    pub fn as_struct(self) -> Option<&'static [Field]> {
        if let Kind::Struct(fields) = self.under() { Some(fields) } else { None }
    }

    /// What a pointer points to.
    pub fn pointee(self) -> Option<Type> {
        if let Kind::Pointer(elem) = self.under() { Some(elem) } else { None }
    }

    /// The element of a pointer, slice, array, map or channel.
    pub fn elem(self) -> Option<Type> {
        match self.under() {
            Kind::Pointer(elem) | Kind::Slice(elem) | Kind::Array(elem, _) => Some(elem),
            Kind::Map(_, elem) | Kind::Chan(_, elem) => Some(elem),
            _ => None,
        }
    }

    /// The members of a tuple, or else the type alone.
    pub fn members(&self) -> &[Type] {
        if let Kind::Tuple(members) = self.kind() { members } else { std::slice::from_ref(self) }
    }

    pub fn is_invalid(self) -> bool {
        self.as_basic() == Some(Basic::Invalid)
    }

    pub fn is_untyped(self) -> bool {
        matches!(self.kind(), Kind::Basic(basic) if basic.is_untyped())
    }

    pub fn is_unsafe_pointer(self) -> bool {
        self.as_basic() == Some(Basic::UnsafePointer)
    }

    pub fn is_pointer(self) -> bool {
        self.pointee().is_some()
    }

    /// False for a type parameter.
    pub fn is_interface(self) -> bool {
        self.as_interface().is_some()
    }

    pub fn is_type_param(self) -> bool {
        self.as_type_param().is_some()
    }

    /// Whether the spec calls it a named type: predeclared, defined, or a type parameter.
    pub fn has_name(self) -> bool {
        matches!(self.kind(), Kind::Basic(_) | Kind::Named(_) | Kind::TypeParam(_))
    }

    /// The type itself, unless it is untyped.
    pub fn default_type(self) -> Type {
        match self.kind() {
            Kind::Basic(Basic::UntypedRune) => Type::rune(),
            Kind::Basic(basic) if basic.is_untyped() => basic.default_type().ty(),
            _ => self,
        }
    }

    /// Whether `nil` is one of its values. For a type parameter, of every type in its set.
    pub fn has_nil(self) -> bool {
        self.all_underlying(|ty| match ty.kind() {
            Kind::Basic(basic) => basic == Basic::UnsafePointer,
            Kind::Pointer(_) | Kind::Slice(_) | Kind::Map(..) | Kind::Chan(..) => true,
            Kind::Func(_) | Kind::Interface(_) => true,
            _ => false,
        })
    }
}
