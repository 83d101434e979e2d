//! Type sets: interfaces, what the types in a constraint have in common, and comparability.

use gantry_base::Set;

use crate::model::{InterfaceOf, KindOf, intern};
use crate::{Basic, ChanDir, Interface, InterfaceMethod, Kind, Term, Type};

/// Why the types of a type set have no common answer to a question.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dissent {
    /// The constraint names no specific type.
    NoTerms,
    /// The first type that has no answer.
    Unfit(Type),
    /// All have one, but those of these two do not go together.
    Conflict(Type, Type),
}

impl Term {
    pub fn includes(self, ty: Type) -> bool {
        self.ty == if self.tilde { ty.underlying() } else { ty }
    }

    /// Whether every type of `other` is one of this term's.
    pub fn covers(self, other: Term) -> bool {
        (self.tilde || !other.tilde) && self.includes(other.ty)
    }

    /// Two terms are disjoint unless one covers the other.
    pub fn overlaps(self, other: Term) -> bool {
        self.covers(other) || other.covers(self)
    }
}

/// Adds `new` to a union of disjoint terms and keeps them disjoint.
pub(crate) fn add_term(terms: &mut Vec<Term>, new: Term) {
    if !terms.iter().any(|term| term.covers(new)) {
        terms.retain(|&term| !new.covers(term));
        terms.push(new);
    }
}

fn intersect(left: &[Term], right: &[Term]) -> Vec<Term> {
    let narrower = |a: Term, b: Term| if a.covers(b) { Some(b) } else { b.covers(a).then_some(a) };
    left.iter().flat_map(|&a| right.iter().filter_map(move |&b| narrower(a, b))).collect()
}

/// The disjoint terms of a union, or `None` if it admits every type. So does a wrong union, to spare further errors.
fn flatten_union(union: &[Term]) -> Option<Vec<Term>> {
    let mut terms = Vec::new();
    for &term in union {
        match term.ty.try_underlying().map(Type::kind) {
            Ok(Kind::Interface(inner)) => inner.terms?.iter().for_each(|&term| add_term(&mut terms, term)),
            Ok(Kind::Basic(Basic::Invalid) | Kind::TypeParam(_)) => return None,
            _ => add_term(&mut terms, term),
        }
    }
    Some(terms)
}

impl Type {
    /// An interface with these methods and embedded elements: interfaces, unions or other types.
    /// The embedded types must be complete. Of several methods with one name, the first counts.
    pub fn interface(methods: &[InterfaceMethod], embedded: &[Type]) -> Type {
        let mut methods = methods.to_vec();
        let mut terms: Option<Vec<Term>> = None;
        let mut comparable = false;
        for &element in embedded {
            let restriction = match element.under() {
                Kind::Interface(inner) => {
                    methods.extend(inner.methods);
                    comparable |= inner.comparable;
                    inner.terms.map(<[Term]>::to_vec)
                }
                Kind::Union(union) => flatten_union(union),
                _ => flatten_union(&[Term { tilde: false, ty: element }]),
            };
            terms = match (terms, restriction) {
                (Some(left), Some(right)) => Some(intersect(&left, &right)),
                (left, right) => left.or(right),
            };
        }
        if let (true, Some(terms)) = (comparable, &mut terms) {
            terms.retain(|term| term.ty.has_params() || term.ty.is_strictly_comparable());
            comparable = terms.iter().any(|term| term.ty.has_params());
        }
        methods.sort_by_key(|method| method.name);
        methods.dedup_by_key(|method| method.name);
        intern(KindOf::Interface(InterfaceOf { methods: &methods, terms: terms.as_deref(), comparable }))
    }

    /// The type set of a constraint as it is written: an interface, a union or a single type.
    pub fn type_set(self) -> Interface {
        self.as_interface().unwrap_or_else(|| Type::interface(&[], &[self]).type_set())
    }

    /// The type set of a type parameter's constraint.
    pub fn constraint_set(self) -> Option<Interface> {
        self.as_type_param().map(|param| param.type_set())
    }

    /// The type set of an interface or of a type parameter.
    pub(crate) fn own_type_set(self) -> Option<Interface> {
        self.as_interface().or_else(|| self.constraint_set())
    }

    /// Tests the type itself or, for a type parameter, each term of its constraint. False if there is no term.
    pub fn all_terms(self, mut test: impl FnMut(Type) -> bool) -> bool {
        match self.constraint_set() {
            None => test(self),
            Some(set) => set.terms.is_some_and(|terms| !terms.is_empty() && terms.iter().all(|term| test(term.ty))),
        }
    }

    /// As [`Type::all_terms`], on the underlying types.
    pub fn all_underlying(self, mut test: impl FnMut(Type) -> bool) -> bool {
        self.all_terms(|ty| test(ty.underlying()))
    }

    pub fn all_basic(self, test: impl Fn(Basic) -> bool) -> bool {
        self.all_terms(|ty| ty.as_basic().is_some_and(&test))
    }

    /// Asks the type itself or, for a type parameter, each term of its constraint, and joins the answers.
    #[inline]
    pub fn agreed<T: Copy + PartialEq>(
        self,
        ask: impl Fn(Type) -> Option<T>,
        join: impl Fn(T, T) -> Option<T>,
    ) -> Result<T, Dissent> {
        let answer = |ty| ask(ty).ok_or(Dissent::Unfit(ty));
        let Some(set) = self.constraint_set() else { return answer(self) };
        let (first, rest) = set.terms.and_then(<[Term]>::split_first).ok_or(Dissent::NoTerms)?;
        // The answer so far, and the term that last changed it.
        let mut outcome = Ok((answer(first.ty)?, first.ty));
        for term in rest {
            let next = answer(term.ty)?;
            outcome = outcome.and_then(|(known, source)| {
                let joined = join(known, next).ok_or(Dissent::Conflict(source, term.ty))?;
                Ok((joined, if joined == known { source } else { term.ty }))
            });
        }
        outcome.map(|(joined, _)| joined)
    }

    /// As [`Type::agreed`], where all answers must be equal.
    #[inline]
    pub fn common<T: Copy + PartialEq>(self, ask: impl Fn(Type) -> Option<T>) -> Result<T, Dissent> {
        self.agreed(ask, |known, next| (known == next).then_some(known))
    }

    /// The underlying type that all types in its set share. Channels may differ in direction if none conflict.
    pub fn try_core(self) -> Result<Type, Dissent> {
        self.agreed(|ty| Some(ty.underlying()), merge)
    }

    pub fn core(self) -> Option<Type> {
        self.try_core().ok()
    }

    /// As [`Type::core`], but a mix of strings and byte slices gives `string`.
    pub fn core_string(self) -> Option<Type> {
        let is_text = |ty: Type| ty == Type::string() || ty.kind() == Kind::Slice(Type::byte());
        self.core().or_else(|| self.all_underlying(is_text).then(Type::string))
    }

    /// Whether `==` is defined on it, though it may panic.
    pub fn is_comparable(self) -> bool {
        comparable(self, false, &mut Set::default())
    }

    /// Whether `==` is defined on it and cannot panic.
    pub fn is_strictly_comparable(self) -> bool {
        comparable(self, true, &mut Set::default())
    }
}

fn merge(left: Type, right: Type) -> Option<Type> {
    match (left.kind(), right.kind()) {
        _ if left == right => Some(left),
        (Kind::Chan(ChanDir::Both, a), Kind::Chan(_, b)) if a == b => Some(right),
        (Kind::Chan(_, a), Kind::Chan(ChanDir::Both, b)) if a == b => Some(left),
        _ => None,
    }
}

fn comparable(ty: Type, strictly: bool, seen: &mut Set<Type>) -> bool {
    let set_is_comparable = |set: Interface, seen: &mut Set<Type>| match set.terms {
        Some(terms) if !set.comparable => !terms.is_empty() && terms.iter().all(|term| comparable(term.ty, true, seen)),
        _ => set.comparable,
    };
    match ty.under() {
        Kind::Basic(basic) => basic != Basic::UntypedNil,
        Kind::Pointer(_) | Kind::Chan(..) => true,
        Kind::Interface(_) if !strictly => true,
        Kind::Slice(_) | Kind::Map(..) | Kind::Func(_) | Kind::Tuple(_) | Kind::Union(_) | Kind::Named(_) => false,
        // Had the first visit failed, the walk would have ended.
        _ if ty.contains_itself() || !seen.insert(ty) => true,
        Kind::Struct(fields) => fields.iter().all(|field| comparable(field.ty, strictly, seen)),
        Kind::Array(elem, _) => comparable(elem, strictly, seen),
        Kind::Interface(set) => set_is_comparable(set, seen),
        Kind::TypeParam(param) => set_is_comparable(param.type_set(), seen),
    }
}
