//! Types: hash-consed handles, for which `==` is Go's type identity.

use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::OnceLock;
use std::sync::atomic::AtomicU64;

use gantry_base::{Symbol, limit};
use parking_lot::Mutex;
use rustc_hash::FxBuildHasher;

use crate::fields::{FieldTable, LINEAR_SEARCH_LIMIT};
use crate::layout::Layout;
use crate::spelling::{Variant, intern_variant};
use crate::{Basic, ChanDir, Method, Substitution, TypeName, TypeParam};

/// A Go type. It remembers its spelling for messages, but `byte == uint8` and `any == interface{}`.
#[derive(Clone, Copy)]
pub struct Type(pub(crate) &'static TypeData);

pub(crate) struct TypeData {
    kind: Kind,
    hash: u64,
    spelled_parts: u32,
    has_params: bool,
    spells_params: bool,
    has_invalid: bool,
    pub(crate) variant: Option<&'static Variant>,
    pointer: OnceLock<Type>,
    underlying: OnceLock<Type>,
    // The rest is used only in the plain form.
    pub(crate) layout: OnceLock<Layout>,
    pub(crate) ptrdata: OnceLock<u64>,
    pub(crate) field_table: OnceLock<Box<FieldTable>>,
    pub(crate) method_set: OnceLock<&'static [Method]>,
    pub(crate) link_string: OnceLock<Symbol>,
    /// These are 0 until they are known.
    pub(crate) value_digest: AtomicU64,
    pub(crate) near_digest: AtomicU64,
}

/// The outermost constructor of a type. The parameter is `'static` except while interning.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum KindOf<'a> {
    Basic(Basic),
    Pointer(Type),
    Slice(Type),
    /// The element and the length.
    Array(Type, u64),
    /// The key and the element.
    Map(Type, Type),
    Chan(ChanDir, Type),
    Struct(&'a [Field]),
    Func(SignatureOf<'a>),
    Interface(InterfaceOf<'a>),
    /// The results of a call. It never has exactly one member.
    Tuple(&'a [Type]),
    Named(NamedOf<'a>),
    TypeParam(TypeParam),
    /// `A | ~B` as written. It occurs only as an element given to [`Type::interface`].
    Union(&'a [Term]),
}

pub type Kind = KindOf<'static>;
pub type Signature = SignatureOf<'static>;
pub type Interface = InterfaceOf<'static>;
pub type Named = NamedOf<'static>;

/// The name of a field or method. Unexported names of different packages differ.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Name {
    pub symbol: Symbol,
    /// The import path, if the name is not exported.
    pub package: Option<Symbol>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Field {
    pub name: Name,
    pub ty: Type,
    pub embedded: bool,
    pub tag: &'static [u8],
}

/// A function type. Receiver, type parameters and names belong to the [`crate::Func`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SignatureOf<'a> {
    /// The last one is a slice if the function is variadic.
    pub params: &'a [Type],
    pub results: &'a [Type],
    pub variadic: bool,
}

/// An interface with its embedded elements flattened: a type set.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct InterfaceOf<'a> {
    /// Sorted by [`Name`], which is the order of an itab.
    pub methods: &'a [InterfaceMethod],
    /// Disjoint terms of which a member must match one. `None` admits every type.
    pub terms: Option<&'a [Term]>,
    /// Whether `comparable` is embedded. With terms, the incomparable ones are already removed.
    pub comparable: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct InterfaceMethod {
    pub name: Name,
    pub ty: Type,
}

/// `T` or `~T`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Term {
    pub tilde: bool,
    pub ty: Type,
}

/// A declared type or an instance of one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct NamedOf<'a> {
    pub origin: TypeName,
    /// Arguments for the type parameters of the enclosing function, if the type is local, then for its own.
    pub args: &'a [Type],
}

pub fn is_exported(name: &str) -> bool {
    name.chars().next().is_some_and(|first| match first.is_ascii() {
        true => first.is_ascii_uppercase(),
        false => gantry_syntax::is_capital(first),
    })
}

impl Name {
    /// The name `symbol` as the package with the import path `package` spells it.
    pub fn new(symbol: Symbol, package: Symbol) -> Name {
        Name { symbol, package: (!is_exported(&symbol)).then_some(package) }
    }

    pub fn is_exported(self) -> bool {
        self.package.is_none()
    }

    pub fn is_blank(self) -> bool {
        self.symbol == "_"
    }
}

/// The runtime's order: exported names first, then by spelling, then by import path.
impl Ord for Name {
    fn cmp(&self, other: &Self) -> std::cmp::Ordering {
        (self.package.is_some(), self.symbol, self.package).cmp(&(other.package.is_some(), other.symbol, other.package))
    }
}

impl PartialOrd for Name {
    fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
        Some(self.cmp(other))
    }
}

impl Field {
    /// A field that is not embedded and has no tag.
    pub fn new(name: Name, ty: Type) -> Field {
        Field { name, ty, embedded: false, tag: &[] }
    }
}

impl Signature {
    pub fn ty(self) -> Type {
        intern(KindOf::Func(self))
    }

    /// The type of a call: the only result, or a tuple.
    pub fn result(self) -> Type {
        Type::tuple(self.results)
    }

    /// The type of the method expression for a method with this signature.
    pub fn with_receiver(self, receiver: Type) -> Type {
        Type::func(&[&[receiver], self.params].concat(), self.results, self.variadic)
    }
}

impl Interface {
    /// Whether every type is a member.
    pub fn is_empty(self) -> bool {
        self.methods.is_empty() && self.is_basic()
    }

    /// Whether methods alone describe it, so that it can be the type of a value.
    pub fn is_basic(self) -> bool {
        self.terms.is_none() && !self.comparable
    }

    pub fn method_index(self, name: Name) -> Option<usize> {
        match self.methods.len() > LINEAR_SEARCH_LIMIT {
            true => self.methods.binary_search_by_key(&name, |method| method.name).ok(),
            false => self.methods.iter().position(|method| method.name == name),
        }
    }
}

impl Named {
    /// The arguments that the program wrote or inferred, without those of an enclosing function.
    pub fn own_args(self) -> &'static [Type] {
        &self.args[self.origin.outer_params().len()..]
    }

    /// Whether this is a generic type that still lacks its arguments.
    pub fn is_generic(self) -> bool {
        self.own_args().is_empty() && !self.origin.type_params().is_empty()
    }

    /// Maps what the declaration and its methods mention to this instance's arguments.
    pub fn substitution(self) -> Substitution<'static> {
        Substitution::new(&self.origin.all_params()[..self.args.len()], self.args)
    }
}

impl Type {
    pub fn kind(self) -> Kind {
        self.0.kind
    }

    pub fn pointer(elem: Type) -> Type {
        *elem.0.pointer.get_or_init(|| intern(KindOf::Pointer(elem)))
    }

    pub fn slice(elem: Type) -> Type {
        intern(KindOf::Slice(elem))
    }

    pub fn array(elem: Type, len: u64) -> Type {
        intern(KindOf::Array(elem, len))
    }

    pub fn map(key: Type, elem: Type) -> Type {
        intern(KindOf::Map(key, elem))
    }

    pub fn chan(dir: ChanDir, elem: Type) -> Type {
        intern(KindOf::Chan(dir, elem))
    }

    /// A struct type. Each tag comes from [`Type::tag`] or from another field.
    pub fn structure(fields: &[Field]) -> Type {
        intern(KindOf::Struct(fields))
    }

    /// Keeps a field's tag for the life of the process.
    pub fn tag(bytes: &[u8]) -> &'static [u8] {
        std::str::from_utf8(bytes).map_or_else(|_| leak(bytes), |text| Symbol::new(text).as_str().as_bytes())
    }

    pub fn func(params: &[Type], results: &[Type], variadic: bool) -> Type {
        intern(KindOf::Func(SignatureOf { params, results, variadic }))
    }

    /// A tuple, or the only member itself.
    pub fn tuple(members: &[Type]) -> Type {
        match members {
            [only] => *only,
            _ => intern(KindOf::Tuple(members)),
        }
    }

    pub fn union(terms: &[Term]) -> Type {
        intern(KindOf::Union(terms))
    }

    /// The underlying type. A type parameter is its own; see [`Type::core`] and [`Type::constraint_set`].
    /// A declared type that is not complete yet gives the invalid type.
    pub fn underlying(self) -> Type {
        self.try_underlying().unwrap_or_else(|_| Type::invalid())
    }

    /// The underlying type, or the declaration that the checker has yet to complete.
    pub fn try_underlying(self) -> Result<Type, TypeName> {
        let Kind::Named(named) = self.0.kind else { return Ok(self.unaliased()) };
        let declared = named.origin.underlying().ok_or(named.origin)?;
        Ok(match declared.spells_params() {
            true => *self.0.underlying.get_or_init(|| named.substitution().apply(declared)),
            false => declared,
        })
    }

    /// The kind of the underlying type.
    pub fn under(self) -> Kind {
        self.underlying().kind()
    }

    /// Whether a type parameter occurs in it, so that substitution may change it.
    pub fn has_params(self) -> bool {
        self.0.has_params
    }

    /// Whether a type parameter occurs in it or in its spelling, as in `A[P]` after `type A[_ any] = int`.
    pub(crate) fn spells_params(self) -> bool {
        self.0.spells_params
    }

    /// How many types are named when it is written out, with aliases expanded.
    pub fn spelled_parts(self) -> u32 {
        self.0.spelled_parts
    }

    /// Whether the invalid type occurs in it, outside the declarations of named types.
    pub fn has_invalid(self) -> bool {
        self.0.has_invalid
    }
}

impl KindOf<'_> {
    /// Visits the types that this one is spelled with.
    pub fn for_each_part(self, mut visit: impl FnMut(Type)) {
        match self {
            KindOf::Basic(_) | KindOf::TypeParam(_) => {}
            KindOf::Pointer(elem) | KindOf::Slice(elem) | KindOf::Array(elem, _) | KindOf::Chan(_, elem) => visit(elem),
            KindOf::Map(key, elem) => [key, elem].into_iter().for_each(visit),
            KindOf::Struct(fields) => fields.iter().for_each(|field| visit(field.ty)),
            KindOf::Func(signature) => signature.params.iter().chain(signature.results).copied().for_each(visit),
            KindOf::Interface(interface) => {
                interface.methods.iter().for_each(|method| visit(method.ty));
                interface.terms.into_iter().flatten().for_each(|term| visit(term.ty));
            }
            KindOf::Tuple(types) | KindOf::Named(NamedOf { args: types, .. }) => types.iter().copied().for_each(visit),
            KindOf::Union(terms) => terms.iter().for_each(|term| visit(term.ty)),
        }
    }

    /// A lasting copy, with the form of each part that `form` gives.
    pub(crate) fn leak(self, form: fn(Type) -> Type) -> Kind {
        fn leak_with<T: Copy>(items: &[T], map: impl Fn(T) -> T) -> &'static [T] {
            items.iter().copied().map(map).collect::<Vec<_>>().leak()
        }
        let types = |types| leak_with(types, form);
        let leak_terms = |terms| leak_with(terms, |term: Term| Term { ty: form(term.ty), ..term });
        match self {
            KindOf::Basic(basic) => Kind::Basic(basic),
            KindOf::Pointer(elem) => Kind::Pointer(form(elem)),
            KindOf::Slice(elem) => Kind::Slice(form(elem)),
            KindOf::Array(elem, len) => Kind::Array(form(elem), len),
            KindOf::Map(key, elem) => Kind::Map(form(key), form(elem)),
            KindOf::Chan(dir, elem) => Kind::Chan(dir, form(elem)),
            KindOf::Struct(fields) => Kind::Struct(leak_with(fields, |field| Field { ty: form(field.ty), ..field })),
            KindOf::Func(SignatureOf { params, results, variadic }) => {
                Kind::Func(Signature { params: types(params), results: types(results), variadic })
            }
            KindOf::Interface(InterfaceOf { methods, terms, comparable }) => {
                let methods = leak_with(methods, |method| InterfaceMethod { ty: form(method.ty), ..method });
                Kind::Interface(Interface { methods, terms: terms.map(leak_terms), comparable })
            }
            KindOf::Tuple(members) => Kind::Tuple(types(members)),
            KindOf::Named(NamedOf { origin, args }) => Kind::Named(Named { origin, args: types(args) }),
            KindOf::TypeParam(param) => Kind::TypeParam(param),
            KindOf::Union(terms) => Kind::Union(leak_terms(terms)),
        }
    }
}

pub(crate) fn leak<T: Copy>(items: &[T]) -> &'static [T] {
    items.to_vec().leak()
}

/// Aliases and type arguments can double a type's spelling at each step, and its name and every walk over it too.
pub(crate) const MAX_SPELLED_PARTS: u32 = 250_000;
/// What a type costs apart from its name, in the units of [`limit::spend`].
pub(crate) const TYPE_COST: u64 = 128;

const SHARDS: usize = 64;

/// A set of types that threads share.
pub(crate) struct TypeTable([Mutex<hashbrown::HashTable<Type>>; SHARDS]);

impl TypeTable {
    pub const fn new() -> TypeTable {
        TypeTable([const { Mutex::new(hashbrown::HashTable::new()) }; SHARDS])
    }

    pub fn find_or_add(
        &self,
        hash: u64,
        is_same: impl Fn(&Type) -> bool,
        hash_of: impl Fn(&Type) -> u64,
        create: impl FnOnce() -> TypeData,
    ) -> Type {
        let mut shard = self.0[(hash >> 32) as usize % SHARDS].lock();
        *shard.entry(hash, is_same, hash_of).or_insert_with(|| Type(Box::leak(Box::new(create())))).get()
    }
}

static PLAIN_TYPES: TypeTable = TypeTable::new();

pub(crate) fn intern(kind: KindOf<'_>) -> Type {
    let hash = FxBuildHasher.hash_one(kind);
    let is_same = |known: &Type| known.0.hash == hash && known.0.kind == kind;
    let plain =
        PLAIN_TYPES.find_or_add(hash, is_same, |known| known.0.hash, || plain_data(kind.leak(Type::plain), hash));
    let mut has_spelling = false;
    kind.for_each_part(|part| has_spelling |= part.0.variant.is_some());
    if has_spelling { intern_variant(plain, kind, None) } else { plain }
}

fn plain_data(kind: Kind, hash: u64) -> TypeData {
    let mut has_params = matches!(kind, Kind::TypeParam(_));
    let mut has_invalid = matches!(kind, Kind::Basic(Basic::Invalid));
    let mut spelled_parts = 1u32;
    kind.for_each_part(|part| {
        spelled_parts = spelled_parts.saturating_add(part.0.spelled_parts);
        has_params |= part.0.has_params;
        has_invalid |= part.0.has_invalid;
    });
    if spelled_parts > MAX_SPELLED_PARTS {
        limit::exceed(format!("type is too complex: written out, it has more than {MAX_SPELLED_PARTS} parts"));
    }
    limit::spend(TYPE_COST + u64::from(spelled_parts));
    TypeData { spelled_parts, has_params, spells_params: has_params, has_invalid, ..TypeData::new(kind, hash) }
}

impl TypeData {
    fn new(kind: Kind, hash: u64) -> TypeData {
        TypeData {
            kind,
            hash,
            spelled_parts: 1,
            has_params: false,
            spells_params: false,
            has_invalid: false,
            variant: None,
            pointer: OnceLock::new(),
            underlying: OnceLock::new(),
            layout: OnceLock::new(),
            ptrdata: OnceLock::new(),
            field_table: OnceLock::new(),
            method_set: OnceLock::new(),
            link_string: OnceLock::new(),
            value_digest: AtomicU64::new(0),
            near_digest: AtomicU64::new(0),
        }
    }

    pub(crate) fn variant_of(kind: Kind, spells_params: bool, variant: Variant) -> TypeData {
        let &TypeData { hash, spelled_parts, has_params, has_invalid, .. } = variant.plain.0;
        let variant = Some(&*Box::leak(Box::new(variant)));
        TypeData { spelled_parts, has_params, spells_params, has_invalid, variant, ..TypeData::new(kind, hash) }
    }
}

impl PartialEq for Type {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.0, other.0) || self.0.hash == other.0.hash && std::ptr::eq(self.plain().0, other.plain().0)
    }
}

impl Eq for Type {}

/// The hash follows the structure, not the address, so it is the same in every process.
impl Hash for Type {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.0.hash);
    }
}
