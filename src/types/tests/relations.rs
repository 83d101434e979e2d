//! Identity, type sets, assignability, convertibility and satisfaction.

use gantry_types::{assignable, convertible, satisfies, satisfies_strictly};

use crate::declare::{Scope, declare};

fn scope() -> Scope {
    declare(
        "type Int int
        type Ints []int
        type Pair[T any] = struct{ a, b T }
        type Stringer interface{ String() string }
        type Good struct{}
        func (*Good) String() string
        type Wrong struct{}
        func (Wrong) String() int
        type Lower struct{}
        func (Lower) string() string
        type Number interface{ ~int | float64 }
        func Generic[N Number, S ~[]int, C chan int | <-chan int, B string | []byte, A any, K comparable]()",
    )
    .inside("Generic")
}

#[test]
fn identity_sees_through_spelling() {
    let scope = scope();
    for (a, b, expected) in [
        ("[]byte", "[]uint8", true),
        ("any", "interface{ any; interface{} }", true),
        ("interface{ Stringer; error }", "interface{ Error() string; String() string }", true),
        ("Pair[int]", "struct{ a int; b int }", true),
        ("func(a int)", "func(b int)", true),
        ("interface{ Number; Int | string }", "interface{ Int }", true),
        ("interface{ comparable; int | []int }", "interface{ int }", true),
        ("interface{ int | any }", "any", true),
        ("func(...int)", "func([]int)", false),
        ("struct{ a int }", "struct{ a int `t` }", false),
        ("struct{ Int }", "struct{ Int Int }", false),
    ] {
        assert_eq!(scope.ty(a) == scope.ty(b), expected, "{a} and {b}");
    }
}

#[test]
fn core_types() {
    let scope = scope();
    assert_eq!(scope.ty("S").core(), Some(scope.ty("[]int")));
    assert_eq!(scope.ty("C").core(), Some(scope.ty("(<-chan int)")));
    assert_eq!([scope.ty("N").core(), scope.ty("A").core(), scope.ty("B").core()], [None; 3]);
    assert_eq!(scope.ty("B").core_string(), Some(scope.ty("string")));
}

#[test]
fn assignment_and_conversion() {
    let scope = scope();
    for (value, target, expected) in [
        ("[]int", "Ints", "assign"),
        ("int", "Int", "convert"),
        ("*Good", "Stringer", "assign"),
        ("Good", "Stringer", "neither"),
        ("Stringer", "any", "assign"),
        ("any", "Stringer", "neither"),
        ("chan int", "(<-chan int)", "assign"),
        ("(<-chan int)", "chan int", "neither"),
        ("untyped nil", "S", "assign"),
        ("untyped nil", "A", "neither"),
        ("untyped int", "N", "assign"),
        ("untyped int", "Stringer", "neither"),
        ("[]int", "S", "assign"),
        ("S", "[]int", "assign"),
        ("S", "Ints", "convert"),
        ("A", "any", "assign"),
        ("any", "A", "neither"),
        ("N", "float32", "convert"),
        ("N", "string", "neither"),
        ("B", "string", "convert"),
        ("*int", "*Int", "convert"),
        ("[]struct{ a int }", "[]struct{ a int `t` }", "convert"),
        ("Ints", "[2]int", "convert"),
        ("Ints", "*[2]int", "convert"),
        ("[]rune", "string", "convert"),
        ("Ints", "string", "neither"),
        ("float64", "complex128", "neither"),
        ("*Good", "unsafe.Pointer", "convert"),
        ("unsafe.Pointer", "uintptr", "convert"),
        ("unsafe.Pointer", "int", "neither"),
    ] {
        let (from, to) = (scope.ty(value), scope.ty(target));
        let actual = match (assignable(from, to), convertible(from, to)) {
            (true, _) => "assign",
            (_, true) => "convert",
            _ => "neither",
        };
        assert_eq!(actual, expected, "{value} to {target}");
    }
}

#[test]
fn satisfaction_says_why_it_fails() {
    let scope = scope();
    for (ty, constraint, expected) in [
        ("Int", "Number", ""),
        ("N", "Number", ""),
        ("N", "comparable", ""),
        ("K", "comparable", ""),
        ("struct{ f any }", "comparable", ""),
        ("A", "comparable", "A does not satisfy comparable"),
        ("[1]func()", "comparable", "[1]func() does not satisfy comparable"),
        ("N", "~int", "N does not satisfy ~int"),
        ("bool", "Number", "bool does not satisfy Number (bool missing in ~int | float64)"),
        ("Int", "int | bool", "Int does not satisfy int | bool (possibly missing ~ for int in int | bool)"),
        ("int", "Stringer", "int does not satisfy Stringer (missing method String)"),
        ("Good", "Stringer", "Good does not satisfy Stringer (method String has pointer receiver)"),
        (
            "Wrong",
            "Stringer",
            "Wrong does not satisfy Stringer (wrong type for method String)\n\t\thave String() int\n\t\twant String() string",
        ),
        (
            "Lower",
            "Stringer",
            "Lower does not satisfy Stringer (missing method String)\n\t\thave string() string\n\t\twant String() string",
        ),
        (
            "*Stringer",
            "Stringer",
            "*Stringer does not satisfy Stringer (type *Stringer is pointer to interface, not interface)",
        ),
    ] {
        assert_eq!(satisfies(scope.ty(ty), scope.ty(constraint), scope.package).err().unwrap_or_default(), expected);
    }
    assert!(satisfies_strictly(scope.ty("any"), scope.ty("comparable"), scope.package).is_err());
}
