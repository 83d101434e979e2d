//! Type unification, by the rules in the appendix of the Go spec.

use crate::{ChanDir, Interface, InterfaceMethod, Kind, Type, lookup};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Matching {
    Exact,
    /// Loose at the top and exact for element types, as in an assignment.
    Assign,
    /// Loose at every level, as against the core type of a constraint.
    Loose,
}

/// Constraints that mention each other can make the equations grow without end.
const MAX_DEPTH: u32 = 64;

pub(crate) struct Unifier {
    /// The type parameters to solve for. Any other stands for itself.
    pub params: Vec<Type>,
    /// For each parameter, its slot in `solutions`. Joined parameters share one.
    slots: Vec<usize>,
    solutions: Vec<Option<Type>>,
    /// Whether interfaces unify by their methods, as they do from go1.21 on.
    uses_methods: bool,
    depth: u32,
}

impl Unifier {
    pub fn new(params: Vec<Type>, uses_methods: bool) -> Unifier {
        let count = params.len();
        Unifier { params, slots: (0..count).collect(), solutions: vec![None; count], uses_methods, depth: 0 }
    }

    fn slot(&self, ty: Type) -> Option<usize> {
        self.params.iter().position(|&param| param == ty).map(|index| self.slots[index])
    }

    pub fn solution(&self, param: Type) -> Option<Type> {
        self.solutions[self.slot(param)?]
    }

    pub fn solve(&mut self, param: Type, solution: Type) {
        let slot = self.slot(param).expect("only bound type parameters are solved");
        self.solutions[slot] = Some(solution);
    }

    pub fn unsolved_count(&self) -> usize {
        self.slots.iter().filter(|&&slot| self.solutions[slot].is_none()).count()
    }

    pub fn unify(&mut self, x: Type, y: Type, matching: Matching) -> bool {
        if x == y {
            return true;
        }
        self.depth += 1;
        let unified = self.depth < MAX_DEPTH
            && match (self.slot(x), self.slot(y)) {
                (Some(x), Some(y)) => self.join(x, y, matching),
                (Some(slot), None) => self.bind(slot, y, matching),
                (None, Some(slot)) => self.bind(slot, x, matching),
                (None, None) => self.unify_unbound(x, y, matching),
            };
        self.depth -= 1;
        unified
    }

    fn join(&mut self, x: usize, y: usize, matching: Matching) -> bool {
        let (kept, dropped) = match (self.solutions[x], self.solutions[y]) {
            (Some(x), Some(y)) => return self.unify(x, y, matching),
            (Some(_), None) => (x, y),
            (None, _) => (y, x),
        };
        self.slots.iter_mut().filter(|slot| **slot == dropped).for_each(|slot| *slot = kept);
        true
    }

    fn bind(&mut self, slot: usize, ty: Type, matching: Matching) -> bool {
        let known = *self.solutions[slot].get_or_insert(ty);
        let fits = self.unify(known, ty, matching) && can_stand_for_each_other(known, ty);
        if fits && matching != Matching::Exact && Strictness::of(ty) > Strictness::of(known) {
            self.solutions[slot] = Some(ty);
        }
        fits
    }

    fn unify_unbound(&mut self, x: Type, y: Type, matching: Matching) -> bool {
        if matching == Matching::Exact {
            return self.unify_structure(x, y, matching);
        }
        if self.uses_methods {
            match (x.as_interface(), y.as_interface()) {
                (Some(a), Some(b)) => {
                    let (fewer, other) = if a.methods.len() <= b.methods.len() { (a, y) } else { (b, x) };
                    return same_restrictions(a, b) && self.first_unmatched_method(fewer, other).is_none();
                }
                (Some(set), None) => return self.first_unmatched_method(set, y).is_none(),
                (None, Some(set)) => return self.first_unmatched_method(set, x).is_none(),
                (None, None) => {}
            }
        }
        let is_literal = |ty: Type| !matches!(ty.kind(), Kind::Named(_) | Kind::TypeParam(_));
        match is_literal(x) || is_literal(y) {
            true => self.unify_structure(x.underlying(), y.underlying(), matching),
            false => self.unify_structure(x, y, matching),
        }
    }

    /// The first method of `set` that `ty` lacks, or has with a signature that does not unify.
    pub fn first_unmatched_method(&mut self, set: Interface, ty: Type) -> Option<&'static InterfaceMethod> {
        set.methods.iter().find(|wanted| {
            let method = lookup(ty, false, wanted.name).ok().filter(|found| found.member.is_plain_method());
            !method.is_some_and(|found| self.unify(wanted.ty, found.member.ty(), Matching::Exact))
        })
    }

    fn unify_all(&mut self, xs: &[Type], ys: &[Type], matching: Matching) -> bool {
        xs.len() == ys.len() && xs.iter().zip(ys).all(|(&x, &y)| self.unify(x, y, matching))
    }

    fn unify_structure(&mut self, x: Type, y: Type, matching: Matching) -> bool {
        let inner = if matching == Matching::Loose { Matching::Loose } else { Matching::Exact };
        match (x.kind(), y.kind()) {
            _ if x == y => true,
            (Kind::TypeParam(_), _) => x.core().is_some_and(|core| self.unify(core, y, Matching::Assign)),
            (_, Kind::TypeParam(_)) => y.core().is_some_and(|core| self.unify(core, x, Matching::Assign)),
            (Kind::Pointer(x), Kind::Pointer(y)) | (Kind::Slice(x), Kind::Slice(y)) => self.unify(x, y, inner),
            (Kind::Array(x, x_len), Kind::Array(y, y_len)) => x_len == y_len && self.unify(x, y, inner),
            (Kind::Map(x_key, x), Kind::Map(y_key, y)) => self.unify_all(&[x_key, x], &[y_key, y], inner),
            (Kind::Chan(x_dir, x), Kind::Chan(y_dir, y)) => {
                (matching != Matching::Exact || x_dir == y_dir) && self.unify(x, y, inner)
            }
            (Kind::Struct(xs), Kind::Struct(ys)) => {
                xs.len() == ys.len()
                    && xs.iter().zip(ys).all(|(x, y)| {
                        (x.name, x.embedded, x.tag) == (y.name, y.embedded, y.tag) && self.unify(x.ty, y.ty, inner)
                    })
            }
            (Kind::Func(x), Kind::Func(y)) => {
                x.variadic == y.variadic
                    && self.unify_all(x.params, y.params, inner)
                    && self.unify_all(x.results, y.results, inner)
            }
            (Kind::Interface(a), Kind::Interface(b)) => {
                a.methods.len() == b.methods.len()
                    && same_restrictions(a, b)
                    && self.first_unmatched_method(a, y).is_none()
            }
            // gc's message for different generic types has the parameters that their arguments solve filled in.
            (Kind::Named(x), Kind::Named(y)) => self.unify_all(x.args, y.args, matching) && x.origin == y.origin,
            _ => false,
        }
    }
}

/// Among types that unify loosely, a value of a laxer one can be assigned to a stricter one. So the strictest candidate
/// serves for all, in whichever order they come.
#[derive(PartialEq, PartialOrd)]
enum Strictness {
    Literal,
    OneWayChannel,
    Defined,
}

impl Strictness {
    fn of(ty: Type) -> Strictness {
        match ty.kind() {
            Kind::Named(_) => Strictness::Defined,
            Kind::Chan(ChanDir::Send | ChanDir::Recv, _) => Strictness::OneWayChannel,
            _ => Strictness::Literal,
        }
    }
}

/// An interface unifies loosely with whatever has its methods, but a type argument has to be one type.
fn can_stand_for_each_other(x: Type, y: Type) -> bool {
    let method_count = |ty: Type| ty.as_interface().map(|set| set.methods.len());
    let are_defined_interfaces = [x, y].iter().all(|ty| ty.as_named().is_some() && ty.as_interface().is_some());
    x == y || method_count(x) == method_count(y) && !are_defined_interfaces
}

fn same_restrictions(a: Interface, b: Interface) -> bool {
    a.comparable == b.comparable
        && match (a.terms, b.terms) {
            (Some(a), Some(b)) => a.len() == b.len() && a.iter().all(|term| b.contains(term)),
            (a, b) => a == b,
        }
}
