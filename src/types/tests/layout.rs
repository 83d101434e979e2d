//! Sizes, offsets and pointer positions.

use crate::declare::{declare, declare_as};

#[test]
fn sizes_alignments_and_pointers() {
    let sys = declare_as("internal/runtime/sys", &[], "type nih struct{}\ntype NotInHeap struct{ _ nih }").package;
    let atomic =
        declare_as("sync/atomic", &[], "type align64 struct{}\ntype Marked struct{ _ align64; b bool }").package;
    let scope = declare_as(
        "p",
        &[sys, atomic],
        "type Span struct{ _ sys.NotInHeap; next *Span }\ntype List struct{ next *List }",
    );
    for (text, size, align, pointers) in [
        ("complex64", 8, 4, &[][..]),
        ("string", 16, 8, &[0]),
        ("any", 16, 8, &[8]),
        ("struct{ a bool; b int32; c bool }", 12, 4, &[]),
        ("struct{ a int32; b struct{} }", 8, 4, &[]),
        ("struct{ a, b [0]*int }", 0, 8, &[]),
        ("[2]struct{ n int; s []int }", 64, 8, &[8, 40]),
        ("List", 8, 8, &[0]),
        ("atomic.Marked", 8, 8, &[]),
        ("struct{ a *Span; b []Span; c []*Span }", 56, 8, &[32]),
    ] {
        let ty = scope.ty(text);
        let mut actual = Vec::new();
        ty.for_each_pointer(|offset| actual.push(offset));
        assert_eq!((ty.size(), ty.align(), &actual[..]), (size, align, pointers), "{text}");
        assert_eq!(ty.ptrdata(), pointers.last().map_or(0, |last| last + 8), "{text}");
    }
    for (text, expected) in
        [("List", true), ("struct{ _ struct{}; f [1]func() }", true), ("*Span", false), ("int", false)]
    {
        assert_eq!(scope.ty(text).is_direct_interface(), expected, "{text}");
    }
}

#[test]
fn oversized_types_do_not_wrap_around() {
    let scope = declare("");
    assert!(!scope.ty("[1<<46]int").is_too_large());
    for text in ["[1<<47]int", "[1<<62][1<<62]int", "[0][1<<50]byte", "struct{ a, b, c [1<<62]int16; d int }"] {
        assert!(scope.ty(text).is_too_large(), "{text}");
    }
}

#[test]
fn only_type_parameters_held_by_value_make_a_size_vary() {
    let scope = declare("type Box[T any] struct{ f T }\nfunc F[T any]()").inside("F");
    assert!(scope.ty("[2]Box[T]").has_variable_size());
    assert!(!scope.ty("Box[[]T]").has_variable_size());
    assert_eq!(scope.ty("Box[[]T]").size(), 24);
}
