//! Implementation, satisfaction, assignability and convertibility, with the reasons why they fail.
//!
//! A type with an invalid part stands in every relation, so that one mistake gives one error. In each reason, the
//! names of the package `from` are unqualified.

use gantry_contract::Release;

use crate::print::{display_member, display_method, display_terms};
use crate::{
    Basic, ChanDir, Field, Interface, InterfaceMethod, Kind, LookupError, Member, Package, Term, Type, lookup,
    lookup_at_run_time, lookup_ignoring_case,
};

fn is_wrong(ty: Type) -> bool {
    ty.has_invalid() || ty.is_invalid()
}

/// Whether an embedded field has a wrong type, which might have brought any method.
fn embeds_wrong_type(ty: Type) -> bool {
    let base = ty.pointee().unwrap_or(ty);
    let is_wrong_embedded = |field: &Field| field.embedded && is_wrong(field.ty.pointee().unwrap_or(field.ty));
    is_wrong(base) || base.as_struct().is_some_and(|fields| fields.iter().any(is_wrong_embedded))
}

fn has_method(ty: Type, wanted: &InterfaceMethod) -> bool {
    match lookup(ty, false, wanted.name) {
        Ok(found) if found.member.is_plain_method() && !found.member.is_concealed() => {
            let actual = found.member.ty();
            actual == wanted.ty || actual.has_invalid() || wanted.ty.has_invalid()
        }
        _ => embeds_wrong_type(ty),
    }
}

fn is_pointer_to_interface(ty: Type) -> bool {
    ty.pointee().is_some_and(|base| base.is_interface() || base.is_type_param())
}

fn pointer_to_interface_cause(ty: Type, from: Package) -> String {
    let what = if ty.pointee().is_some_and(Type::is_type_param) { "type parameter" } else { "interface" };
    format!("(type {} is pointer to {what}, not {what})", ty.display(from))
}

/// Says in parentheses why `ty` lacks the method `wanted`.
pub(crate) fn method_cause(ty: Type, wanted: &InterfaceMethod, from: Package) -> String {
    let name = wanted.name.symbol;
    let have_and_want = |have: Member| {
        let show = |from| (display_member(have, from), display_method(name, wanted.ty, from));
        let (have, want) = Some(show(Some(from))).filter(|(have, want)| have != want).unwrap_or_else(|| show(None));
        format!("\n\t\thave {have}\n\t\twant {want}")
    };
    match lookup(ty, false, wanted.name) {
        Ok(found) if found.member.is_field() => format!("({}.{name} is a field, not a method)", ty.display(from)),
        Ok(found) if found.member.is_concealed() => format!("({name} method is marked 'nointerface')"),
        Ok(found) => format!("(wrong type for method {name}){}", have_and_want(found.member)),
        Err(LookupError::Ambiguous) => format!("(ambiguous selector {}.{name})", ty.display(from)),
        Err(LookupError::NeedsPointer(_)) => format!("(method {name} has pointer receiver)"),
        Err(LookupError::Missing) if is_pointer_to_interface(ty) => pointer_to_interface_cause(ty, from),
        Err(LookupError::Missing) => match lookup_ignoring_case(ty, name).map(|found| found.member) {
            Some(alike) if !alike.is_field() && alike.name().symbol == name => format!("(unexported method {name})"),
            Some(alike) if !alike.is_field() && !alike.ty().has_invalid() && !wanted.ty.has_invalid() => {
                format!("(missing method {name}){}", have_and_want(alike))
            }
            _ => format!("(missing method {name})"),
        },
    }
}

/// Says in parentheses which method of `interface` the type lacks, and why.
pub fn missing_method(ty: Type, interface: Type, from: Package) -> Option<String> {
    let wanted = interface.as_interface()?.methods.iter().find(|wanted| !has_method(ty, wanted))?;
    Some(method_cause(ty, wanted, from))
}

/// Says why no value of the type `interface` can have the dynamic type `ty`.
pub fn assertion_impossible(interface: Type, ty: Type, from: Package) -> Option<String> {
    if ty.is_interface() || ty.is_type_param() { None } else { missing_method(ty, interface, from) }
}

/// One of the things that an interface asks of the types in its set.
#[derive(Clone, Copy)]
enum Requirement {
    /// No type meets this one, which an empty set has.
    Impossible,
    Method(&'static InterfaceMethod),
    OneOf(&'static [Term]),
    StrictlyComparable,
}

impl Requirement {
    /// Comparability comes last, so that if it is the first to be unmet, it is the only one.
    fn all_of(set: Interface) -> impl Iterator<Item = Requirement> {
        let impossible = matches!(set.terms, Some([])).then_some(Requirement::Impossible);
        let methods = set.methods.iter().map(Requirement::Method);
        let terms = set.terms.map(Requirement::OneOf);
        let comparable = set.comparable.then_some(Requirement::StrictlyComparable);
        impossible.into_iter().chain(methods).chain(terms).chain(comparable)
    }

    /// An interface or a type parameter meets it if all the types in its own set do.
    fn is_met_by(self, ty: Type) -> bool {
        match self {
            Requirement::Impossible => false,
            Requirement::Method(wanted) => has_method(ty, wanted),
            Requirement::StrictlyComparable => ty.is_strictly_comparable(),
            Requirement::OneOf(allowed) => {
                let is_allowed = |own: &Term| allowed.iter().any(|term| term.covers(*own) || term.ty.has_invalid());
                match ty.own_type_set() {
                    Some(set) => set.terms.is_some_and(|own| own.iter().all(is_allowed)),
                    None => is_allowed(&Term { tilde: false, ty }),
                }
            }
        }
    }

    fn explain(self, ty: Type, verb: &str, constraint: Type, from: Package) -> String {
        let shown = ty.display(from);
        let wanted = constraint.display(from);
        let cause = match self {
            Requirement::Impossible => return format!("cannot {verb} {wanted} (empty type set)"),
            Requirement::StrictlyComparable => return format!("{shown} does not {verb} comparable"),
            Requirement::Method(method) => format!(" {}", method_cause(ty, method, from)),
            Requirement::OneOf(_) if ty.own_type_set().is_some() => String::new(),
            Requirement::OneOf(terms) => match terms.iter().find(|term| term.ty == ty.underlying()) {
                Some(near) => format!(" (possibly missing ~ for {} in {wanted})", near.ty.display(from)),
                None => format!(" ({shown} missing in {})", display_terms(terms, from)),
            },
        };
        format!("{shown} does not {verb} {wanted}{cause}")
    }
}

fn first_unmet(ty: Type, set: Interface) -> Option<Requirement> {
    let unmet = Requirement::all_of(set).find(|requirement| !requirement.is_met_by(ty))?;
    // An empty set holds no type that could fail.
    let is_excused = is_wrong(ty) || ty.own_type_set().is_some_and(|own| matches!(own.terms, Some([])));
    (!is_excused).then_some(unmet)
}

fn implements(ty: Type, interface: Type) -> bool {
    match interface.as_interface() {
        Some(set) => first_unmet(ty, set).is_none(),
        None => is_wrong(interface),
    }
}

/// Whether an assertion to `interface` holds for a value of `ty`. See [`lookup_at_run_time`] for how that can differ.
pub fn implements_at_run_time(ty: Type, interface: Type) -> bool {
    let has = |wanted: &InterfaceMethod| {
        let found = lookup_at_run_time(ty, false, wanted.name);
        found.is_ok_and(|found| {
            !found.member.is_field() && !found.member.is_concealed() && found.member.ty() == wanted.ty
        })
    };
    interface.as_interface().is_some_and(|interface| interface.methods.iter().all(has))
}

/// "T does not implement I (missing method M)"
pub fn why_not_implements(ty: Type, interface: Type, from: Package) -> Option<String> {
    let cause = match interface.as_interface() {
        Some(set) => return Some(first_unmet(ty, set)?.explain(ty, "implement", interface, from)),
        None if is_wrong(interface) => return None,
        None if is_pointer_to_interface(interface) => pointer_to_interface_cause(interface, from),
        None => format!("({} is not an interface)", interface.display(from)),
    };
    Some(format!("{} does not implement {} {cause}", ty.display(from), interface.display(from)))
}

/// Whether `ty` may be the argument of a type parameter with this constraint, which is already substituted.
/// It must implement the constraint, except that it need not be strictly comparable.
pub fn satisfies(ty: Type, constraint: Type, from: Package) -> Result<(), String> {
    match first_unmet(ty, constraint.type_set()) {
        None => Ok(()),
        Some(Requirement::StrictlyComparable) if ty.is_comparable() => Ok(()),
        Some(unmet) => Err(unmet.explain(ty, "satisfy", constraint, from)),
    }
}

/// As [`satisfies`] before go1.20, when there was no exception.
pub fn satisfies_strictly(ty: Type, constraint: Type, from: Package) -> Result<(), String> {
    if first_unmet(ty, constraint.type_set()).is_none() {
        return Ok(());
    }
    satisfies(ty, constraint, from)?;
    Err(format!("{} to satisfy comparable requires go1.20 or later", ty.display(from)))
}

/// Whether a value of the type `value` may be assigned to a `target`.
/// An untyped value is judged by its kind: the caller checks that a constant fits.
pub fn assignable(value: Type, target: Type) -> bool {
    if value == target || is_wrong(value) || is_wrong(target) {
        return true;
    }
    if let Kind::Basic(untyped) = value.kind()
        && untyped.is_untyped()
    {
        return target.all_terms(|target| untyped_assignable(untyped, target));
    }
    if target.is_interface() && implements(value, target) {
        return true;
    }
    if value.has_name() && target.has_name() {
        return false;
    }
    match (value.under(), target.under()) {
        (Kind::TypeParam(_), _) => value.all_terms(|value| assignable(value, target)),
        (_, Kind::TypeParam(_)) => target.all_terms(|target| assignable(value, target)),
        (Kind::Chan(ChanDir::Both, sent), Kind::Chan(_, received)) => sent == received,
        _ => value.underlying() == target.underlying(),
    }
}

fn untyped_assignable(value: Basic, target: Type) -> bool {
    match target.under() {
        _ if value == Basic::UntypedNil => target.has_nil(),
        Kind::Interface(set) => set.methods.is_empty(),
        Kind::Basic(basic) if value.is_numeric() => basic.is_numeric(),
        Kind::Basic(basic) => basic.default_type() == value.default_type(),
        _ => false,
    }
}

/// What to add to the message when [`assignable`] fails. It may be empty.
pub fn assignment_cause(value: Type, target: Type, from: Package, release: Release) -> String {
    let is_like_interface = |base: Type| base.is_interface() || base.is_type_param() && release >= Release::Go127;
    if target.is_interface() || target.pointee().is_some_and(is_like_interface) {
        return why_not_implements(value.default_type().unaliased(), target.unaliased(), from).unwrap_or_default();
    }
    if value.is_interface() && implements(target, value) {
        return "need type assertion".into();
    }
    match failing_pair(value, target, assignable) {
        Some(pair) if !value.has_name() || !target.has_name() => {
            format!("cannot assign {} to {}", display_term(pair.0, value, from), display_term(pair.1, target, from))
        }
        _ => String::new(),
    }
}

/// The first terms that are not related, if either type is a type parameter.
fn failing_pair(value: Type, target: Type, related: fn(Type, Type) -> bool) -> Option<(Type, Type)> {
    let mut last = None;
    let holds = value.all_terms(|value| {
        target.all_terms(|target| {
            last = Some((value, target));
            related(value, target)
        })
    });
    let has_terms = value.is_type_param() || target.is_type_param();
    if has_terms && !holds { last } else { None }
}

fn display_term(term: Type, whole: Type, from: Package) -> String {
    match term == whole {
        true => term.display(from).to_string(),
        false => format!("{} (in {})", term.display(from), whole.display(from)),
    }
}

/// Whether a value that is not constant may be converted to `target`.
pub fn convertible(value: Type, target: Type) -> bool {
    if assignable(value, target) {
        return true;
    }
    if let (Kind::Pointer(from), Kind::Pointer(to)) = (value.kind(), target.kind())
        && identical_ignoring_tags(from.underlying(), to.underlying())
    {
        return true;
    }
    if value.is_type_param() || target.is_type_param() {
        return value.all_terms(|value| target.all_terms(|target| convertible(value, target)));
    }
    let is_text_unit = |elem: Type| matches!(elem.as_basic(), Some(Basic::Uint8 | Basic::Int32));
    let is_real = |basic: Basic| basic.is_integer() || basic.is_float();
    match (value.under(), target.under()) {
        _ if identical_ignoring_tags(value.underlying(), target.underlying()) => true,
        (Kind::Basic(Basic::UnsafePointer), other) | (other, Kind::Basic(Basic::UnsafePointer)) => {
            matches!(other, Kind::Pointer(_) | Kind::Basic(Basic::Uintptr))
        }
        (Kind::Basic(from), Kind::Basic(to)) => {
            is_real(from) && is_real(to) || from.is_complex() && to.is_complex() || from.is_integer() && to.is_string()
        }
        (Kind::Slice(elem), Kind::Basic(text)) | (Kind::Basic(text), Kind::Slice(elem)) => {
            text.is_string() && is_text_unit(elem)
        }
        (Kind::Slice(from), Kind::Array(to, _)) => from == to,
        (Kind::Slice(from), Kind::Pointer(array)) => matches!(array.under(), Kind::Array(to, _) if from == to),
        _ => false,
    }
}

/// What to add to the message when [`convertible`] fails. It may be empty.
pub fn conversion_cause(value: Type, target: Type, from: Package, release: Release) -> String {
    match failing_pair(value, target, convertible) {
        Some(pair) => {
            format!(
                "cannot convert {} to type {}",
                display_term(pair.0, value, from),
                display_term(pair.1, target, from)
            )
        }
        None => assignment_cause(value, target, from, release),
    }
}

pub fn identical_ignoring_tags(a: Type, b: Type) -> bool {
    let same = identical_ignoring_tags;
    let all_same = |a: &[Type], b: &[Type]| a.len() == b.len() && a.iter().zip(b).all(|(&a, &b)| same(a, b));
    match (a.kind(), b.kind()) {
        _ if a == b => true,
        (Kind::Pointer(a), Kind::Pointer(b)) | (Kind::Slice(a), Kind::Slice(b)) => same(a, b),
        (Kind::Array(a, a_len), Kind::Array(b, b_len)) => a_len == b_len && same(a, b),
        (Kind::Chan(a_dir, a), Kind::Chan(b_dir, b)) => a_dir == b_dir && same(a, b),
        (Kind::Map(a_key, a), Kind::Map(b_key, b)) => same(a_key, b_key) && same(a, b),
        (Kind::Struct(a), Kind::Struct(b)) => {
            a.len() == b.len()
                && a.iter().zip(b).all(|(a, b)| a.name == b.name && a.embedded == b.embedded && same(a.ty, b.ty))
        }
        (Kind::Func(a), Kind::Func(b)) => {
            a.variadic == b.variadic && all_same(a.params, b.params) && all_same(a.results, b.results)
        }
        (Kind::Interface(a), Kind::Interface(b)) => {
            (a.terms, a.comparable, a.methods.len()) == (b.terms, b.comparable, b.methods.len())
                && a.methods.iter().zip(b.methods).all(|(a, b)| a.name == b.name && same(a.ty, b.ty))
        }
        _ => false,
    }
}
