//! The spellings of types and functions.

use gantry_types::{Substitution, Type, Writer};

use crate::declare::{Scope, declare_as};

fn scope() -> Scope {
    let ast = declare_as("go/ast", &[], "type File struct{}").package;
    let source = "type L[T any] struct{}\nfunc (*L[T]) M()\ntype e struct{}\ntype E struct{}\ntype A = E
        func G[T any](a T, b ...int) error\nfunc main()";
    declare_as("main", &[ast], source)
}

#[test]
fn reflection_spells_types_and_type_arguments_differently() {
    let scope = scope();
    for (text, plain, as_argument) in [
        ("any", "interface {}", "interface {}"),
        ("map[error][]byte", "map[error][]uint8", "map[error][]uint8"),
        ("chan (<-chan ast.File)", "chan (<-chan ast.File)", "chan (<-chan go/ast.File)"),
        (
            r#"struct{ a int "x\"é\x00"; e; *E; A; L[int]; byte }"#,
            r#"struct { a int "x\"é\x00"; main.e; *main.E; main.E; main.L[int]; uint8 }"#,
            r#"struct { main.a int "x\"é\x00"; main.e; *main.E; A = main.E; L = main.L[int]; main.byte = uint8 }"#,
        ),
        (
            "interface{ m(); M(int, ...string) (int, error) }",
            "interface { M(int, ...string) (int, error); main.m() }",
            "interface { M(int, ...string) (int, error); main.m() }",
        ),
    ] {
        assert_eq!(scope.ty(text).reflect_string(), plain);
        assert_eq!(scope.ty(&format!("L[{text}]")).reflect_string(), format!("main.L[{as_argument}]"));
    }
}

#[test]
fn local_types_differ_by_instance_and_by_place() {
    let scope = scope();
    let outer = scope.local("main", "T", 0, 3).ty();
    let inner = scope.local("G", "V", 1, 2);
    inner.declare_type_params(&["X".into()]);
    let instance =
        Substitution::new(scope.func("G").type_params(), &[outer]).apply(inner.instantiate(&[Type::string()]));
    assert_eq!(outer.reflect_string(), "main.T");
    assert_eq!(instance.reflect_string(), "main.V[main.T·3;string]");
    assert_eq!(scope.type_name("L").instantiate(&[instance]).reflect_string(), "main.L[main.V[main.T·3;string]·2]");
    assert_eq!(instance.display(scope.package).to_string(), "V[string]");
    assert_eq!(scope.local("main", "T", 0, 3).ty(), outer);
    assert_ne!(scope.local("main", "T", 1, 4).ty().link_string(), outer.link_string());
}

#[test]
fn functions() {
    let scope = scope();
    assert_eq!(scope.func("G").display_signature(scope.package), "[T any](a T, b ...int) error");
    assert_eq!(scope.func("G").link_symbol(&[scope.ty("*ast.File")]), "main.G[*go/ast.File]");
    assert_eq!(scope.type_name("L").methods()[0].link_symbol(&[Type::int()]), "main.(*L[int]).M");
    assert_eq!(gantry_contract::symbol::link_prefix("gopkg.in/yaml.v3"), "gopkg.in/yaml%2ev3");
}

#[test]
fn only_messages_show_a_spelling() {
    let scope = scope();
    let spelled = Type::map(scope.ty("E").with_alias(scope.type_name("A")), Type::slice(Type::byte()));
    let plain = Type::map(scope.ty("E"), Type::slice(Type::uint8()));
    assert_eq!(spelled.display(scope.package).to_string(), "map[A][]byte");
    assert_eq!(plain.display(scope.package).to_string(), "map[E][]uint8");
    assert_eq!(spelled, plain);
    let all_else = |ty: Type| {
        let mut writer = Writer::new();
        writer.ty(ty);
        (ty.link_string(), ty.reflect_string(), ty.to_string(), writer.finish())
    };
    assert_eq!(all_else(spelled), all_else(plain));
}

#[test]
fn a_spelling_that_outgrows_its_type_is_forgotten() {
    let reader = scope().ty("interface{ Read() }");
    let doubled = (0..100).fold(reader, |ty, _| reader.with_elements(&[], &[ty, ty]));
    assert_eq!(doubled, reader);
    assert!(doubled.display(scope().package).to_string().len() < 1 << 23);
}
