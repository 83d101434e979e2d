//! How the source wrote a type, which only messages show.
//!
//! Each type has one plain form, and any number of variants that are equal to it and hash alike. A variant either has
//! a [`Spelling`] around another form of the same type, or has variants among its parts. So whatever takes types apart
//! and builds new ones keeps their spelling without knowing of it.

use std::hash::BuildHasher;

use gantry_base::{Symbol, limit};
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use crate::model::{KindOf, MAX_SPELLED_PARTS, TYPE_COST, TypeData, TypeTable, leak};
use crate::{Name, Type, TypeName};

/// The parameter is `'static` except while interning.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum SpellingOf<'a> {
    /// With its type arguments.
    Alias(AliasName, &'a [Type]),
    /// `byte`, `rune`, or a method's own name for a type parameter of its receiver.
    Synonym(Symbol),
    /// Of a function type, or of the tuple of its results.
    Names(NamesOf<'a>),
    /// An interface that embeds something: its own methods, and then the other elements.
    Elements(&'a [Name], &'a [Type]),
}

pub(crate) type Spelling = SpellingOf<'static>;

/// Names only, so that to show an alias never needs its package.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct AliasName {
    pub path: Symbol,
    pub package: Symbol,
    pub name: Symbol,
}

/// The names in a signature. A list is empty if its variables have none.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct NamesOf<'a> {
    pub receiver: Symbol,
    pub params: &'a [Symbol],
    pub results: &'a [Symbol],
}

pub(crate) struct Variant {
    pub plain: Type,
    around: Option<(Spelling, Type)>,
    /// Unlike the type's own hash, it tells variants apart.
    hash: u64,
    /// As [`Type::spelled_parts`], with those that only the spelling has.
    parts: u32,
}

impl<'a> SpellingOf<'a> {
    fn types(self) -> &'a [Type] {
        match self {
            SpellingOf::Alias(_, types) | SpellingOf::Elements(_, types) => types,
            SpellingOf::Synonym(_) | SpellingOf::Names(_) => &[],
        }
    }

    pub fn with_types<'b>(self, types: &'b [Type]) -> SpellingOf<'b>
    where
        'a: 'b,
    {
        match self {
            SpellingOf::Alias(name, _) => SpellingOf::Alias(name, types),
            SpellingOf::Elements(methods, _) => SpellingOf::Elements(methods, types),
            SpellingOf::Synonym(_) | SpellingOf::Names(_) => self,
        }
    }

    pub fn map_types(self, map: impl FnMut(Type) -> Type) -> SmallVec<[Type; 8]> {
        self.types().iter().copied().map(map).collect()
    }

    fn leak(self) -> Spelling {
        match self {
            SpellingOf::Alias(name, args) => Spelling::Alias(name, leak(args)),
            SpellingOf::Synonym(name) => Spelling::Synonym(name),
            SpellingOf::Names(NamesOf { receiver, params, results }) => {
                Spelling::Names(NamesOf { receiver, params: leak(params), results: leak(results) })
            }
            SpellingOf::Elements(methods, embedded) => Spelling::Elements(leak(methods), leak(embedded)),
        }
    }
}

impl Type {
    /// The same type without any spelling.
    #[inline]
    pub fn plain(self) -> Type {
        self.0.variant.map_or(self, |variant| variant.plain)
    }

    /// What tells the forms of one type apart.
    pub(crate) fn address(self) -> usize {
        std::ptr::from_ref(self.0).addr()
    }

    /// The outermost spelling, and the form that it is around.
    pub(crate) fn spelling(self) -> Option<(Spelling, Type)> {
        self.0.variant?.around
    }

    pub fn is_alias(self) -> bool {
        matches!(self.spelling(), Some((Spelling::Alias(..), _)))
    }

    /// What an alias stands for. Any other type stands for itself.
    #[inline]
    pub fn unaliased(self) -> Type {
        match self.0.variant {
            Some(&Variant { around: Some((Spelling::Alias(..), target)), .. }) => target,
            _ => self,
        }
    }

    /// This type as the target of `alias`, whose type parameters it may mention.
    pub fn with_alias(self, alias: TypeName) -> Type {
        let package = alias.package();
        let name = AliasName { path: package.path(), package: package.name(), name: alias.name() };
        self.with_spelling(SpellingOf::Alias(name, alias.type_params()))
    }

    /// A basic type or a type parameter under another name.
    pub fn with_synonym(self, name: Symbol) -> Type {
        self.with_spelling(SpellingOf::Synonym(name))
    }

    /// A function type with the names of its variables.
    pub fn with_names(self, names: NamesOf) -> Type {
        let has_names = !names.params.is_empty() || !names.results.is_empty();
        if has_names { self.with_spelling(SpellingOf::Names(names)) } else { self }
    }

    /// The names of a function type's variables.
    pub fn names(self) -> NamesOf<'static> {
        match self.underlying().spelling() {
            Some((Spelling::Names(names), _)) => names,
            _ => NamesOf::default(),
        }
    }

    /// An interface as written, before [`Type::interface`] flattened it.
    pub fn with_elements(self, methods: &[Name], embedded: &[Type]) -> Type {
        if embedded.is_empty() { self } else { self.with_spelling(SpellingOf::Elements(methods, embedded)) }
    }

    pub(crate) fn with_spelling(self, spelling: SpellingOf) -> Type {
        // No alias may hide the invalid type, which marks an error as the echo of another.
        if self.has_invalid() {
            return self;
        }
        intern_variant(self.plain(), self.kind(), Some((spelling, self.unaliased())))
    }
}

/// The types whose forms decide a variant.
fn ingredients(kind: KindOf, around: Option<(SpellingOf, Type)>) -> SmallVec<[Type; 8]> {
    let mut types = SmallVec::new();
    match around {
        Some((spelling, inner)) => types.extend(spelling.types().iter().copied().chain([inner])),
        None => kind.for_each_part(|part| types.push(part)),
    }
    types
}

static VARIANTS: TypeTable = TypeTable::new();

pub(crate) fn intern_variant(plain: Type, kind: KindOf, around: Option<(SpellingOf, Type)>) -> Type {
    let types = ingredients(kind, around);
    let size = |ty: &Type| ty.0.variant.map_or(ty.spelled_parts(), |variant| variant.parts);
    let parts = types.iter().map(size).fold(1, u32::saturating_add);
    // A spelling can grow where its type does not, and no program may fail for that.
    if parts > MAX_SPELLED_PARTS {
        return plain;
    }
    let addresses = |types: &[Type]| types.iter().map(|ty| ty.address()).collect::<SmallVec<[usize; 8]>>();
    let wanted = addresses(&types);
    let hash = FxBuildHasher.hash_one((plain, around, &wanted));
    let variant = |ty: &Type| ty.0.variant.expect("the table holds only variants");
    let is_same = |known: &Type| {
        let known_around = variant(known).around;
        *known == plain && known_around == around && addresses(&ingredients(known.kind(), known_around)) == wanted
    };
    VARIANTS.find_or_add(
        hash,
        is_same,
        |known| variant(known).hash,
        || {
            limit::spend(TYPE_COST);
            let around = around.map(|(spelling, inner)| (spelling.leak(), inner));
            let kind = around.map_or_else(|| kind.leak(|part| part), |(_, inner)| inner.kind());
            let spells_params = types.iter().any(|ty| ty.spells_params());
            TypeData::variant_of(kind, spells_params, Variant { plain, around, hash, parts })
        },
    )
}
