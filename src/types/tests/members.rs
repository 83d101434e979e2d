//! Selectors, method sets and cycles of containment.

use gantry_types::{LookupError, lookup};

use crate::declare::declare;

const SOURCE: &str = "
type Base struct{ x, y int }
func (Base) Get() int
func (*Base) Set(int)
func (Base) hidden()
type Left struct{ Base }
type Right struct{ *Base; y string }
type Both struct{ Left; Right }
type Ptr *Base
type Loop struct{ *Loop; error }
type Box[T any] struct{ item T; Base }
func (*Box[T]) Take() T
type Growing[T any] struct{ *Growing[[]T] }
func Generic[T interface{ ~struct{ x int }; M() T }]()
";

#[test]
fn selectors_follow_embedding() {
    let scope = declare(SOURCE).inside("Generic");
    for (ty, name, expected) in [
        ("Left", "y", "int [0, 1] false"),
        ("Right", "x", "int [0, 0] true"),
        ("Both", "y", "string [1, 1] false"),
        ("Both", "x", "ambiguous"),
        ("Both", "Get", "ambiguous"),
        ("Left", "Set", "needs pointer"),
        ("*Left", "Set", "func(int) [0] true"),
        ("Right", "Set", "func(int) [0] true"),
        ("Ptr", "x", "int [0] true"),
        ("Ptr", "Get", "missing"),
        ("**Base", "x", "missing"),
        ("Loop", "Error", "func() string [1] false"),
        ("Loop", "z", "missing"),
        ("*error", "Error", "missing"),
        ("*Box[bool]", "Take", "func() bool [] true"),
        ("Box[bool]", "item", "bool [0] false"),
        ("Growing[int]", "z", "missing"),
        ("T", "M", "func() T [] false"),
        ("T", "x", "missing"),
        ("*T", "M", "missing"),
    ] {
        let actual = match lookup(scope.ty(ty), false, scope.name(name)) {
            Ok(found) => format!("{} {:?} {}", found.member.ty(), found.path, found.indirect),
            Err(LookupError::Missing) => "missing".into(),
            Err(LookupError::Ambiguous) => "ambiguous".into(),
            Err(LookupError::NeedsPointer(_)) => "needs pointer".into(),
        };
        assert_eq!(actual, expected, "{ty}.{name}");
    }
}

#[test]
fn unexported_names_belong_to_their_package() {
    let scope = declare(SOURCE);
    let foreign = gantry_types::Name::new("hidden".into(), "other".into());
    assert_eq!(lookup(scope.ty("Base"), true, foreign), Err(LookupError::Missing));
}

#[test]
fn method_sets_put_exported_names_first() {
    let scope = declare(SOURCE);
    for (ty, expected) in [
        ("Base", "Get hidden"),
        ("*Base", "Get Set hidden"),
        ("Right", "Get Set hidden"),
        ("Both", ""),
        ("Ptr", ""),
        ("*Box[int]", "Get Set Take hidden"),
        ("struct{ Base; Get int }", "hidden"),
        ("interface{ a(); Ü(); error }", "Error Ü a"),
    ] {
        let names: Vec<&str> = scope.ty(ty).method_set().iter().map(|method| method.name.symbol.as_str()).collect();
        assert_eq!(names.join(" "), expected, "{ty}");
    }
}

#[test]
fn containment_cycles_are_found_through_instances() {
    let scope = declare(
        "type Holds[T any] struct{ f [1]T }
        type Points[T any] struct{ f *T }
        type Nested struct{ f Holds[Holds[int]]; g Points[Nested] }
        type A struct{ f Holds[B] }
        type B struct{ f A }
        type Growing[T any] struct{ f Growing[*T] }",
    );
    let cycle = |name| scope.type_name(name).containment_cycle();
    assert_eq!(cycle("Nested"), None);
    assert_eq!(cycle("A"), Some(vec![scope.type_name("A"), scope.type_name("B")]));
    assert_eq!(cycle("Growing"), Some(vec![scope.type_name("Growing")]));
    assert_eq!(scope.ty("Growing[int]").size(), 0);
    scope.type_name("A").invalidate();
    assert_eq!(cycle("B"), None);
}
