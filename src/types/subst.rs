//! Replaces type parameters by type arguments.

use smallvec::SmallVec;

use crate::model::{InterfaceOf, KindOf, intern};
use crate::spelling::Spelling;
use crate::typeset::add_term;
use crate::{Field, InterfaceMethod, Kind, Term, Type};

/// Maps each of `params` to the argument at the same index, all at once. Other type parameters stay.
#[derive(Clone, Copy, Debug, Default)]
pub struct Substitution<'a> {
    pub params: &'a [Type],
    pub args: &'a [Type],
}

impl<'a> Substitution<'a> {
    pub fn new(params: &'a [Type], args: &'a [Type]) -> Substitution<'a> {
        Substitution { params, args }
    }

    pub fn is_empty(self) -> bool {
        self.args.is_empty()
    }

    #[inline]
    pub fn apply(self, ty: Type) -> Type {
        if ty.spells_params() && !self.is_empty() { self.rebuild(ty) } else { ty }
    }

    pub fn apply_all(self, types: &[Type]) -> Vec<Type> {
        types.iter().map(|&ty| self.apply(ty)).collect()
    }

    fn rebuild(self, ty: Type) -> Type {
        match ty.spelling() {
            // An argument replaces a type parameter under any name.
            None | Some((Spelling::Synonym(_), _)) => self.rebuild_parts(ty),
            Some((spelling, inner)) => {
                let types = spelling.map_types(|ty| self.apply(ty));
                self.apply(inner).with_spelling(spelling.with_types(&types))
            }
        }
    }

    fn rebuild_parts(self, ty: Type) -> Type {
        let list = |types: &[Type]| types.iter().map(|&ty| self.apply(ty)).collect::<SmallVec<[Type; 8]>>();
        let term = |term: &Term| Term { ty: self.apply(term.ty), ..*term };
        match ty.kind() {
            Kind::Basic(_) => ty,
            Kind::TypeParam(_) => {
                self.params.iter().zip(self.args).find(|pair| *pair.0 == ty).map_or(ty, |pair| *pair.1)
            }
            Kind::Pointer(elem) => Type::pointer(self.apply(elem)),
            Kind::Slice(elem) => Type::slice(self.apply(elem)),
            Kind::Array(elem, len) => Type::array(self.apply(elem), len),
            Kind::Map(key, elem) => Type::map(self.apply(key), self.apply(elem)),
            Kind::Chan(dir, elem) => Type::chan(dir, self.apply(elem)),
            Kind::Struct(fields) => {
                let fields = fields.iter().map(|field| Field { ty: self.apply(field.ty), ..*field });
                Type::structure(&fields.collect::<Vec<_>>())
            }
            Kind::Func(signature) => Type::func(&list(signature.params), &list(signature.results), signature.variadic),
            Kind::Tuple(members) => Type::tuple(&list(members)),
            Kind::Named(named) => named.origin.with_args(&list(named.args)),
            Kind::Union(terms) => Type::union(&terms.iter().map(term).collect::<Vec<_>>()),
            Kind::Interface(interface) => {
                let method = |method: &InterfaceMethod| InterfaceMethod { ty: self.apply(method.ty), ..*method };
                let methods: Vec<_> = interface.methods.iter().map(method).collect();
                let terms = interface.terms.map(|terms| {
                    let mut disjoint = Vec::new();
                    terms.iter().for_each(|old| add_term(&mut disjoint, term(old)));
                    disjoint
                });
                intern(KindOf::Interface(InterfaceOf { methods: &methods, terms: terms.as_deref(), ..interface }))
            }
        }
    }
}

impl Type {
    /// Whether any of the type parameters `params` occurs in it.
    pub fn mentions(self, params: &[Type]) -> bool {
        if !self.has_params() {
            return false;
        }
        let mut found = params.contains(&self);
        self.kind().for_each_part(|part| found = found || part.mentions(params));
        found
    }
}
