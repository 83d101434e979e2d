//! Type inference.

use gantry_types::{Argument, Inference, Object, infer};

use crate::declare::declare;

const SOURCE: &str = "
type Ints []int
type Cell struct{}
func (*Cell) Set(string)
func (Cell) Get() int
type Getter[T any] interface{ Get() T }
func Same[T any](a, b T)
func Identity[T any](x T) T
func Clone[S ~[]E, E any](s S)
func Apply[A, B any](f func(A) B, a A)
func Parse[T any, P interface{ *T; Set(string) }](t T)
func ByInterface[T any](g Getter[T])
func ByConstraint[G Getter[T], T any](g G)
func Receive[T any](c <-chan T)
func Nested[T any](s [][]T)
func Cyclic[P *Q, Q *P]()
func Swap[X, Y any](x X, y Y)
func Caller[L ~[]bool]()
";

/// Infers for a call in the body of `inside`. An argument is a type, or the name of a generic function.
fn call(inside: &str, callee: &str, explicit: &[&str], args: &[&str], language: u32) -> String {
    let scope = declare(SOURCE).inside(inside);
    let argument = |text: &&str| match scope.package.lookup((*text).into()) {
        Some(Object::Func(func)) => {
            Argument::GenericFunc { type_params: func.type_params(), explicit: vec![], ty: func.ty() }
        }
        _ if scope.ty(text).is_untyped() => Argument::Untyped(scope.ty(text).as_basic().unwrap()),
        _ => Argument::Typed(scope.ty(text)),
    };
    let callee = scope.func(callee);
    let result = infer(&Inference {
        type_params: callee.type_params(),
        explicit: &explicit.iter().map(|text| scope.ty(text)).collect::<Vec<_>>(),
        params: callee.ty().as_signature().unwrap().params,
        args: &args.iter().map(argument).collect::<Vec<_>>(),
        language,
        from: scope.package,
    });
    match result {
        Ok(inferred) => {
            let all = inferred.type_args.iter().chain(inferred.func_args.iter().flatten());
            all.map(|ty| ty.display(scope.package).to_string()).collect::<Vec<_>>().join(", ")
        }
        Err(error) => error.message_with("x"),
    }
}

#[test]
fn arguments_and_constraints_determine_type_arguments() {
    for (callee, args, expected) in [
        ("Same", &["[]int", "Ints"][..], "Ints"),
        ("Same", &["chan int", "(<-chan int)"], "<-chan int"),
        ("Same", &["untyped int", "untyped float"], "float64"),
        ("Same", &["untyped int", "int8"], "int8"),
        (
            "Same",
            &["untyped int", "untyped string"],
            "mismatched types untyped int and untyped string (cannot infer T)",
        ),
        ("Same", &["int", "string"], "type string of x does not match inferred type int for T"),
        ("Same", &["Cell", "Getter[int]"], "type Getter[int] of x does not match inferred type Cell for T"),
        ("Identity", &["untyped nil"], "cannot infer T"),
        ("Clone", &["Ints"], "Ints, int"),
        ("Clone", &["L"], "L, bool"),
        ("Clone", &["int"], "S (type int) does not satisfy ~[]E"),
        ("Apply", &["Identity", "untyped rune"], "rune, rune, rune"),
        ("Same", &["Identity", "func(bool) bool"], "func(bool) bool, bool"),
        ("Parse", &["Cell"], "Cell, *Cell"),
        ("ByInterface", &["Cell"], "int"),
        ("ByConstraint", &["Cell"], "Cell, int"),
        ("Receive", &["chan Cell"], "Cell"),
        ("Nested", &["[]Ints"], "type []Ints of x does not match [][]T (cannot infer T)"),
        ("Cyclic", &[], "cannot infer P"),
    ] {
        assert_eq!(call("Caller", callee, &[], args, 26), expected, "{callee}{args:?}");
    }
}

#[test]
fn explicit_arguments_come_first() {
    assert_eq!(call("Caller", "Swap", &["float32"], &["untyped int", "untyped int"], 26), "float32, int");
    assert_eq!(call("Caller", "Clone", &["Ints"], &["[]int"], 26), "Ints, int");
}

#[test]
fn a_recursive_call_has_its_own_type_parameters() {
    assert_eq!(call("Swap", "Swap", &[], &["Y", "[]X"], 26), "Y, []X");
    assert_eq!(call("Clone", "Clone", &[], &["S"], 26), "S, E");
}

#[test]
fn interfaces_unify_by_their_methods_only_from_go_1_21() {
    let expected = "type Cell of x does not match Getter[T] (cannot infer T)";
    assert_eq!(call("Caller", "ByInterface", &[], &["Cell"], 20), expected);
}
