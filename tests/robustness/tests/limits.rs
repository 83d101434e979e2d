//! Past a limit the answer is an error with a position. Below, a program that multiplies its own size still compiles.

use gantry_robustness::shapes::{SHAPES, lines};
use gantry_robustness::targets::{compile, on_compiler_stack};

fn outcome(declarations: &str) -> Result<(), String> {
    let program = format!("package p\n{declarations}\n");
    on_compiler_stack(|| compile(program.as_bytes())).map_err(|errors| {
        assert!(errors[0].position.line > 0, "no position: {}", errors[0]);
        errors[0].message.clone()
    })
}

#[track_caller]
fn refused(declarations: &str, cause: &str) {
    let message = outcome(declarations).expect_err("it is past a limit");
    assert!(message.contains(cause), "{message:.300}");
}

#[test]
fn nesting() {
    for opening in ["(", "[]", "*", "-", "func() {", "T{", "struct{ a "] {
        refused(&format!("var x = {}", format!("{opening} ").repeat(2_000_000)), "exceeded max nesting depth");
    }
    refused(&format!("var x = 1{}", "+1".repeat(2_000_000)), "exceeded max nesting depth");
}

#[test]
fn chains_of_declarations() {
    refused(&(lines(60_000, "const c# = c@") + "const c60000 = 0"), "chain of declarations");
    refused(&(lines(60_000, "func f#() { f@() }") + "func f60000() {}"), "chain of declarations");
}

#[test]
fn constants() {
    refused(&(lines(40, "const c# = c@ * c@") + "const c40 = 3"), "overflow");
    refused(&(lines(40, "const c# = c@ * c@") + "const c40 = 1.1"), "not representable");
    refused(&(lines(40, "const c# = c@ + c@") + "const c40 = `ab`"), "constant string too long");
    refused(&format!("const c = {}", "1".repeat(20_000)), "excessively long constant");
}

#[test]
fn instances() {
    const TOO_MANY: &str = "too many or too large instances";
    let functions = |count: usize, body| {
        lines(count, &format!("func f#[T any]() {{ {body} }}"))
            + &format!("func f{count}[T any]() {{}}; var _, V = 0, f0[int]")
    };
    refused("func f[T any]() { f[*T]() }", "instantiation cycle");
    refused(&functions(40, "f@[[1]T](); f@[*T]()"), TOO_MANY);
    refused(&functions(20_000, "f@[*T]()"), TOO_MANY);
    refused(&functions(40, "f@[func(T, T)]()"), "type is too complex");
    for fields in ["a *T@[[1]P]; b *T@[*P]", "a T@[[1]P]; b T@[*P]"] {
        let types = lines(40, &format!("type T#[P any] struct {{ {fields} }}"));
        refused(&(types + "type T40[P any] struct{}; var V any = T0[int]{}"), TOO_MANY);
    }
}

#[test]
fn types() {
    refused(&(lines(40, "type A# = func(A@, A@)") + "type A40 = int"), "type is too complex");
    let doubled =
        format!("func d[T any](T) func(T, T) {{ return nil }}; var V = {}1{}", "d(".repeat(40), ")".repeat(40));
    refused(&doubled, "type is too complex");
    refused(&(lines(60, "type T# struct{ a, b T@ }") + "type T60 int"), "larger than address space");
    refused(&(lines(36, "type T# struct{ a, b T@ }") + "type T36 string"), "more than 100000 fields");
}

#[test]
fn values() {
    refused("var V [1 << 40]*int", "symbol too large");
    refused("var V = []int{1 << 36: 1}", "symbol too large");
    refused("var p *[1 << 36]*int; func g([1 << 36]*int) { g(*p) }", "stack frame too large");
}

#[test]
fn print_takes_no_aggregates_in_live_code() {
    refused("func F() { println(1, struct{}{}) }", "illegal types for operand: print");
    refused("func g[T any](x T) { defer print(x) }; func F() { g([2]int{}) }", "illegal types for operand: print");
    assert_eq!(outcome("func F() { if false { println(struct{}{}) } }"), Ok(()));
}

#[test]
fn doubling_that_need_not_cost() {
    for program in [
        lines(60, "func f#() { f@(); f@() }") + "func f60() {}",
        lines(60, "type T# struct{ a, b T@ }") + "type T60 struct{}; func F(x, y T0) any { return x == y }",
        lines(40, "type I# interface{ I@; J# }; type J# interface{ I@ }") + "type I40 interface{ m() }",
        lines(40, "type T# struct{ A#; B# }; type A# struct{ *T@ }; type B# struct{ *T@ }") + "type T40 int",
    ] {
        assert_eq!(outcome(&program), Ok(()));
    }
}

#[test]
fn every_shape_compiles() {
    for shape in SHAPES {
        assert_eq!(on_compiler_stack(|| compile(shape.program(shape.size / 10).as_bytes())), Ok(()), "{}", shape.name);
    }
}
