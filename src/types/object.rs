//! What a package-level or predeclared name stands for.
//!
//! The checker creates an object empty and fills it in later. Each setter takes effect once, and later calls are
//! ignored. An imported object fills itself in from export data when it is first asked.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use gantry_base::{Map, Position, Symbol};
use gantry_contract::Release;

use crate::export::Record;
use crate::fields::LINEAR_SEARCH_LIMIT;
use crate::model::{KindOf, NamedOf, intern, leak};
use crate::{Builtin, Const, Interface, Name, Package, Pragmas, Substitution, Type};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Object {
    Const(NamedConst),
    Var(Var),
    Func(Func),
    TypeName(TypeName),
    Builtin(Builtin),
    Nil,
    /// The name under which a file imports a package.
    PkgName(Package),
}

impl Object {
    pub fn name(self) -> Symbol {
        match self {
            Object::Builtin(builtin) => Symbol::new(builtin.name()),
            Object::Nil => gantry_base::sym!("nil"),
            Object::PkgName(package) => package.name(),
            _ => self.header().expect("every other object is declared").name,
        }
    }

    /// The declaring package. Predeclared constants and types belong to [`Package::universe`].
    pub fn package(self) -> Option<Package> {
        self.header().map(|header| header.package)
    }

    pub fn position(self) -> Position {
        self.header().map(|header| header.position).unwrap_or_default()
    }

    /// The type of the value, or the type that is named. It is invalid while unset, and for what has none.
    pub fn ty(self) -> Type {
        match self {
            Object::Const(constant) => constant.ty(),
            Object::Var(var) => var.ty(),
            Object::Func(func) => func.ty(),
            Object::TypeName(name) => name.ty(),
            Object::Nil => Type::untyped_nil(),
            Object::Builtin(_) | Object::PkgName(_) => Type::invalid(),
        }
    }

    /// Keeps what vet has learnt of a function, a variable or a type. It is part of the declaration for importers.
    pub fn set_note(self, note: Symbol) {
        self.header().expect("only what is declared has a note").note.get_or_init(|| Some(note));
    }

    pub fn note(self) -> Option<Symbol> {
        let decode = match self {
            Object::Var(_) => Record::var_note,
            Object::Func(_) => Record::func_note,
            Object::TypeName(name) if name.local_scope().is_none() => Record::type_note,
            _ => return None,
        };
        let header = self.header()?;
        *header.get(&header.note, decode)?
    }

    pub(crate) fn header(self) -> Option<&'static ObjectHeader> {
        match self {
            Object::Const(constant) => Some(&constant.0.header),
            Object::Var(var) => Some(&var.0.header),
            Object::Func(func) => Some(&func.0.header),
            Object::TypeName(name) => Some(&name.0.header),
            Object::Builtin(_) | Object::Nil | Object::PkgName(_) => None,
        }
    }
}

pub(crate) struct ObjectHeader {
    pub package: Package,
    pub name: Symbol,
    pub position: Position,
    /// Where the rest is, if the object was imported.
    pub record: OnceLock<Record>,
    note: OnceLock<Option<Symbol>>,
}

impl ObjectHeader {
    /// The content of `cell`, decoded first if the object was imported.
    fn get<'a, T>(&self, cell: &'a OnceLock<T>, decode: impl FnOnce(Record) -> T) -> Option<&'a T> {
        cell.get().or_else(|| self.record.get().map(|&record| cell.get_or_init(|| decode(record))))
    }
}

macro_rules! hash_by_name {
    ($($handle:ident),*) => {$(
        impl std::hash::Hash for $handle {
            fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
                (self.package(), self.name()).hash(state);
            }
        }
    )*};
}

hash_by_name!(NamedConst, Var, TypeName);

/// Generated code has thousands of methods of one name.
impl std::hash::Hash for Func {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        (self.package(), self.name(), self.position()).hash(state);
    }
}

/// Declares a handle that compares by address.
macro_rules! handle {
    ($(#[$doc:meta])* $handle:ident($data:ident { $($field:ident: $ty:ty,)* })) => {
        $(#[$doc])*
        #[derive(Clone, Copy)]
        pub struct $handle(&'static $data);

        struct $data {
            header: ObjectHeader,
            $($field: $ty,)*
        }

        impl $handle {
            pub fn new(package: Package, name: Symbol, position: Position) -> $handle {
                let header = ObjectHeader { package, name, position, record: OnceLock::new(), note: OnceLock::new() };
                $handle(Box::leak(Box::new($data { header, $($field: Default::default(),)* })))
            }

            pub fn name(self) -> Symbol {
                self.0.header.name
            }

            pub fn package(self) -> Package {
                self.0.header.package
            }

            pub fn position(self) -> Position {
                self.0.header.position
            }
        }

        impl PartialEq for $handle {
            fn eq(&self, other: &Self) -> bool {
                std::ptr::eq(self.0, other.0)
            }
        }

        impl Eq for $handle {}

        impl std::fmt::Debug for $handle {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                write!(f, "{}.{}", self.package().path(), self.name())
            }
        }
    };
}

handle! {
    /// A declared constant, at package level or in a function.
    NamedConst(ConstData { content: OnceLock<(Type, Const)>, })
}

impl NamedConst {
    pub fn set(self, ty: Type, value: Const) {
        self.0.content.get_or_init(|| (ty, value));
    }

    pub fn get(self) -> Option<&'static (Type, Const)> {
        self.0.header.get(&self.0.content, Record::constant)
    }

    pub fn ty(self) -> Type {
        self.get().map_or_else(Type::invalid, |content| content.0)
    }

    pub fn value(self) -> &'static Const {
        self.get().map_or(&Const::Unknown, |content| &content.1)
    }
}

handle! {
    /// A package-level variable.
    Var(VarData { ty: OnceLock<Type>, link_name: OnceLock<Option<Symbol>>, })
}

impl Var {
    pub fn set_type(self, ty: Type) {
        self.0.ty.get_or_init(|| ty);
    }

    pub fn try_type(self) -> Option<Type> {
        self.0.header.get(&self.0.ty, Record::ty).copied()
    }

    pub fn ty(self) -> Type {
        self.try_type().unwrap_or_else(Type::invalid)
    }

    pub fn set_link_name(self, link_name: Symbol) {
        self.0.link_name.get_or_init(|| Some(link_name));
    }

    /// The symbol that `//go:linkname` gives it.
    pub fn link_name(self) -> Option<Symbol> {
        *self.0.header.get(&self.0.link_name, Record::var_link_name)?
    }
}

handle! {
    /// A declared function or method. The checker names the `init` functions `init.0`, `init.1` and so on.
    Func(FuncData {
        receiver: OnceLock<Receiver>,
        own_params: OnceLock<&'static [Type]>,
        all_params: OnceLock<&'static [Type]>,
        ty: OnceLock<Type>,
        attributes: OnceLock<FuncAttributes>,
        generic_body: OnceLock<Option<GenericBody>>,
    })
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Receiver {
    pub base: TypeName,
    pub pointer: bool,
}

impl Receiver {
    /// `T`, `*T`, `T[P]` or `*T[P]`, where `P` is the type's own parameter.
    pub fn ty(self) -> Type {
        let base = self.base.instantiate(self.base.type_params());
        if self.pointer { Type::pointer(base) } else { base }
    }
}

#[derive(Clone, Debug, Default)]
pub struct FuncAttributes {
    pub pragmas: Pragmas,
    /// The symbol that `//go:linkname` gives it.
    pub link_name: Option<Symbol>,
    pub has_body: bool,
    /// One for each parameter, without the receiver. It is empty for a parameter without a name.
    pub param_names: Vec<Symbol>,
    pub result_names: Vec<Symbol>,
}

/// What an importer needs to parse and check a generic function or method once more.
#[derive(Clone, Debug)]
pub struct GenericBody {
    /// The whole declaration, from `func` to the closing brace.
    pub text: &'static str,
    /// The file that holds it, whatever `//line` directives say.
    pub path: Symbol,
    pub start: Position,
    /// The imports of its file. Leaving out those that it does not use saves rebuilds.
    pub imports: Vec<Import>,
    pub release: Release,
    /// The minor language version: 26 for go1.26.
    pub language: u32,
    /// [`LocalScope::number`] of the first type that it declares, or 0 if it declares none.
    pub first_local_type: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Import {
    /// The name in the file's scope, or `.`.
    pub name: Symbol,
    pub package: Package,
}

impl Func {
    pub fn set_receiver(self, receiver: Receiver) {
        self.0.receiver.get_or_init(|| receiver);
    }

    pub fn receiver(self) -> Option<Receiver> {
        self.0.receiver.get().copied()
    }

    pub fn has_pointer_receiver(self) -> bool {
        self.receiver().is_some_and(|receiver| receiver.pointer)
    }

    /// Its name in a method set.
    pub fn method_name(self) -> Name {
        Name::new(self.name(), self.package().path())
    }

    /// Creates the type parameters that a function or method lists after its name, or returns those that it has.
    pub fn declare_type_params(self, names: &[Symbol]) -> &'static [Type] {
        self.0.own_params.get_or_init(|| TypeParam::declare(Object::Func(self), names))
    }

    /// Those that it lists after its name.
    pub fn own_type_params(self) -> &'static [Type] {
        self.0.own_params.get().copied().unwrap_or_default()
    }

    /// A method shares the type parameters of its receiver's type, whatever names it gives them.
    pub fn receiver_type_params(self) -> &'static [Type] {
        self.receiver().map_or(&[], |receiver| receiver.base.type_params())
    }

    /// All for which an instance has arguments: those of the receiver, then its own.
    pub fn type_params(self) -> &'static [Type] {
        match (self.receiver_type_params(), self.own_type_params()) {
            ([], only) | (only, []) => only,
            (shared, own) => self.0.all_params.get_or_init(|| leak(&[shared, own].concat())),
        }
    }

    /// Divides the type arguments of an instance into those of the receiver and its own.
    pub fn split_type_args(self, args: &[Type]) -> (&[Type], &[Type]) {
        args.split_at(self.receiver_type_params().len().min(args.len()))
    }

    pub fn has_own_type_params(self) -> bool {
        !self.own_type_params().is_empty()
    }

    pub fn is_generic(self) -> bool {
        !self.type_params().is_empty()
    }

    pub fn set_type(self, ty: Type) {
        self.0.ty.get_or_init(|| ty);
    }

    pub fn try_type(self) -> Option<Type> {
        self.0.header.get(&self.0.ty, Record::ty).copied()
    }

    /// The signature without the receiver, in terms of [`Func::type_params`].
    pub fn ty(self) -> Type {
        self.try_type().unwrap_or_else(Type::invalid)
    }

    /// The signature of an instance, without the receiver.
    pub fn instantiate(self, args: &[Type]) -> Type {
        Substitution::new(self.type_params(), args).apply(self.ty())
    }

    pub fn set_attributes(self, attributes: FuncAttributes) {
        self.0.attributes.get_or_init(|| attributes);
    }

    pub fn attributes(self) -> &'static FuncAttributes {
        static UNSET: OnceLock<FuncAttributes> = OnceLock::new();
        let attributes = self.0.header.get(&self.0.attributes, Record::func_attributes);
        attributes.unwrap_or_else(|| UNSET.get_or_init(FuncAttributes::default))
    }

    pub fn pragmas(self) -> Pragmas {
        self.attributes().pragmas
    }

    pub fn link_name(self) -> Option<Symbol> {
        self.attributes().link_name
    }

    pub fn has_body(self) -> bool {
        self.attributes().has_body
    }

    pub fn set_generic_body(self, body: GenericBody) {
        self.0.generic_body.get_or_init(|| Some(body));
    }

    pub fn generic_body(self) -> Option<&'static GenericBody> {
        self.0.header.get(&self.0.generic_body, Record::generic_body)?.as_ref()
    }
}

handle! {
    /// The declaration of a defined type or, after [`TypeName::set_alias`], of an alias.
    TypeName(TypeNameData {
        local: OnceLock<LocalScope>,
        is_alias: AtomicBool,
        is_broken: AtomicBool,
        type_params: OnceLock<&'static [Type]>,
        all_params: OnceLock<&'static [Type]>,
        named: OnceLock<Type>,
        definition: OnceLock<Type>,
        methods: OnceLock<Vec<Func>>,
        methods_by_name: OnceLock<Map<Symbol, Func>>,
        contained_params: OnceLock<Vec<bool>>,
    })
}

/// What tells a type that is declared in a function from the other types of its package.
#[derive(Clone, Copy, Debug)]
pub struct LocalScope {
    /// Names the enclosing top-level declaration, uniquely in the package: `F`, `T.M`, `init.0`.
    pub declaration: Symbol,
    /// Counts the local types within that declaration.
    pub ordinal: u32,
    /// Counts the local defined types of the whole package in source order, from 1. Reflection shows it as `T·1`
    /// in type arguments. It is no part of the identity.
    pub number: u32,
    /// The type parameters of the enclosing function, which are implicit arguments of the type.
    pub outer_params: &'static [Type],
}

impl TypeName {
    /// A type declared in a function. Checking the function again gives the same handle, already complete.
    pub fn local(package: Package, name: Symbol, position: Position, scope: LocalScope) -> TypeName {
        package.local_type(scope, || {
            let created = TypeName::new(package, name, position);
            created.0.local.get_or_init(|| scope);
            created
        })
    }

    pub fn local_scope(self) -> Option<LocalScope> {
        self.0.local.get().copied()
    }

    /// Creates the type parameters of a generic type or alias, or returns those that it has.
    pub fn declare_type_params(self, names: &[Symbol]) -> &'static [Type] {
        self.0.type_params.get_or_init(|| TypeParam::declare(Object::TypeName(self), names))
    }

    pub fn type_params(self) -> &'static [Type] {
        self.0.type_params.get().copied().unwrap_or_default()
    }

    pub fn outer_params(self) -> &'static [Type] {
        self.0.local.get().map_or(&[], |scope| scope.outer_params)
    }

    pub(crate) fn all_params(self) -> &'static [Type] {
        match (self.outer_params(), self.type_params()) {
            ([], only) | (only, []) => only,
            (outer, own) => self.0.all_params.get_or_init(|| leak(&[outer, own].concat())),
        }
    }

    /// Makes this an alias whose target is not known yet.
    pub fn mark_alias(self) {
        self.0.is_alias.store(true, Ordering::Relaxed);
    }

    pub fn set_alias(self, target: Type) {
        self.mark_alias();
        self.0.definition.get_or_init(|| target);
    }

    pub fn is_alias(self) -> bool {
        self.0.is_alias.load(Ordering::Relaxed)
    }

    /// Completes a defined type with the underlying type of `ty`, which must be complete itself.
    pub fn set_underlying(self, ty: Type) {
        let underlying = ty.underlying();
        self.0.definition.get_or_init(|| underlying);
    }

    /// Makes the underlying type invalid even if it is set, to cut an illegal cycle.
    pub fn invalidate(self) {
        self.0.is_broken.store(true, Ordering::Relaxed);
    }

    /// The underlying type, or the target of an alias, in terms of the type parameters. `None` until it is set.
    pub fn underlying(self) -> Option<Type> {
        if self.0.is_broken.load(Ordering::Relaxed) {
            return Some(Type::invalid());
        }
        self.0.header.get(&self.0.definition, Record::ty).copied()
    }

    /// The type that the name denotes. A defined type need not be complete.
    pub fn ty(self) -> Type {
        if self.is_alias() {
            return self.underlying().unwrap_or_else(Type::invalid);
        }
        *self.0.named.get_or_init(|| self.with_args(self.outer_params()))
    }

    /// The instance of a generic type or alias. It does not check constraints.
    pub fn instantiate(self, args: &[Type]) -> Type {
        match self.outer_params() {
            _ if args.is_empty() => self.ty(),
            _ if self.is_alias() => Substitution::new(self.type_params(), args).apply(self.ty()),
            [] => self.with_args(args),
            outer => self.with_args(&[outer, args].concat()),
        }
    }

    pub(crate) fn with_args(self, args: &[Type]) -> Type {
        intern(KindOf::Named(NamedOf { origin: self, args }))
    }

    /// Each method needs its receiver by now, but not its type.
    pub fn set_methods(self, methods: Vec<Func>) {
        self.0.methods.get_or_init(|| methods);
    }

    /// The declared methods, in source order.
    pub fn methods(self) -> &'static [Func] {
        self.0.header.get(&self.0.methods, |record| record.methods(self)).map_or(&[], Vec::as_slice)
    }

    pub fn method(self, name: Symbol) -> Option<Func> {
        let mut methods = self.methods().iter().copied();
        if methods.len() <= LINEAR_SEARCH_LIMIT {
            return methods.find(|method| method.name() == name);
        }
        let table = || methods.rev().map(|method| (method.name(), method)).collect();
        self.0.methods_by_name.get_or_init(table).get(&name).copied()
    }

    pub(crate) fn contained_params(self) -> &'static OnceLock<Vec<bool>> {
        &self.0.contained_params
    }

    /// Whether this is the package-level type `path.name`.
    pub fn is(self, path: &str, name: &str) -> bool {
        self.name() == name && self.package().path() == path && self.local_scope().is_none()
    }
}

/// A type parameter of a function, type or alias.
#[derive(Clone, Copy)]
pub struct TypeParam(&'static TypeParamData);

struct TypeParamData {
    name: Symbol,
    index: usize,
    owner: Object,
    constraint: OnceLock<Type>,
}

impl TypeParam {
    fn declare(owner: Object, names: &[Symbol]) -> &'static [Type] {
        let declare = |(index, &name)| {
            let data = TypeParamData { name, index, owner, constraint: OnceLock::new() };
            intern(KindOf::TypeParam(TypeParam(Box::leak(Box::new(data)))))
        };
        names.iter().enumerate().map(declare).collect::<Vec<_>>().leak()
    }

    pub fn name(self) -> Symbol {
        self.0.name
    }

    pub fn index(self) -> usize {
        self.0.index
    }

    /// The `Func` or `TypeName` that declares it.
    pub fn owner(self) -> Object {
        self.0.owner
    }

    /// Takes the constraint as written: an interface, a union or any other type. It need not be complete yet.
    pub fn set_constraint(self, constraint: Type) {
        self.0.constraint.get_or_init(|| constraint);
    }

    /// The constraint as written, or `any` while it is unset.
    pub fn constraint(self) -> Type {
        let header = self.0.owner.header().expect("the owner is declared");
        header.get(&self.0.constraint, |record| record.constraint(self)).copied().unwrap_or_else(Type::any)
    }

    /// The type set of the constraint.
    pub fn type_set(self) -> Interface {
        self.constraint().type_set()
    }
}

impl PartialEq for TypeParam {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl Eq for TypeParam {}

impl std::hash::Hash for TypeParam {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        (self.0.owner, self.0.index).hash(state);
    }
}

impl std::fmt::Debug for TypeParam {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0.name)
    }
}
