//! Export data and the codec under it.

use std::sync::Arc;

use gantry_base::{Position, Symbol};
use gantry_types::*;

use crate::constants::value;
use crate::declare::{Scope, declare, declare_as};

const SOURCE: &str = "
type Node struct{ next *Node `tag`; dep.Item; m map[string]chan<- [3]error }
type Ordered[T Ordered[T]] interface{ ~int | ~string; less(T) bool }
type Tree[K Ordered[K], V any] struct{ left *Tree[K, V]; value V }
func (t *Tree[K, V]) Get(key K) V { return t.value }
type Set[K comparable] = map[K]struct{}
//go:noinline
func Map[S ~[]E, E any](s S, f ...func(E)) S { return s }
func external(n *Node)
";

fn resolver(packages: &[Package]) -> Resolver {
    let packages = packages.to_vec();
    Arc::new(move |path| *packages.iter().find(|package| package.path() == path).unwrap())
}

fn reload(package: Package, imports: &[Package]) -> Scope {
    Scope { package: import_package(export_package(package).leak(), resolver(imports)), params: &[] }
}

/// The package as declared, and it and its dependency as imported.
fn packages() -> (Scope, Scope, Package) {
    let dep = declare_as("x/dep", &[], "type Item struct{ n int }\ntype Unused int").package;
    let original = declare_as("x/p", &[dep], SOURCE);
    let dep = reload(dep, &[]).package;
    (original, reload(original.package, &[dep]), dep)
}

#[test]
fn exporting_an_imported_package_gives_the_same_bytes() {
    let (original, loaded, _) = packages();
    assert_eq!(export_package(loaded.package), export_package(original.package));
}

#[test]
fn imported_declarations_work() {
    let (original, loaded, dep) = packages();
    assert_ne!(loaded.ty("Node"), original.ty("Node"));
    assert_eq!(loaded.ty("Node").as_struct().unwrap()[0].ty, loaded.ty("*Node"));
    assert_eq!(loaded.ty("Set[int]"), loaded.ty("map[int]struct{}"));
    assert_eq!(loaded.ty("*Tree[int, bool]").method_set()[0].ty, loaded.ty("func(int) bool"));
    let func = loaded.func("Map");
    assert_eq!(func.display_signature(loaded.package), "[S ~[]E, E any](s S, f ...func(E)) S");
    assert!(func.pragmas().contains(Pragmas::NOINLINE) && func.has_body() && !loaded.func("external").has_body());
    let body = func.generic_body().unwrap();
    assert_eq!((body.start, body.imports[0].package), (original.func("Map").position(), dep));
    assert!(body.text.ends_with("{ return s }"));
}

#[test]
fn a_fingerprint_lists_what_is_mentioned() {
    let (_, loaded, dep) = packages();
    let mentions = Fingerprint::of_declaration(loaded.package.lookup("Node".into()).unwrap()).mentions;
    assert!(mentions.contains(&dep.lookup("Item".into()).unwrap()));
}

#[test]
fn threads_decode_to_the_same_objects() {
    let (_, loaded, _) = packages();
    let decode = || (loaded.ty("Tree[int, Node]").underlying(), loaded.func("Map").ty());
    let results =
        std::thread::scope(|scope| [(); 4].map(|()| scope.spawn(decode)).map(|thread| thread.join().unwrap()));
    assert_eq!(results, [decode(); 4]);
}

#[test]
fn digests_ignore_positions_and_neighbours() {
    let digest = |source: &str| Fingerprint::of_declaration(declare(source).package.lookup("T".into()).unwrap()).digest;
    let base = digest("type T struct{ u U }\ntype U int\nfunc (T) M() {}");
    assert_eq!(base, digest("\n\ntype A []byte\ntype U bool\ntype T struct{ u U }\nfunc (T) M() { println() }"));
    assert_ne!(base, digest("type T struct{ u U }\ntype U int\nfunc (*T) M() {}"));
    assert_ne!(base, digest("type T struct{ u U }\ntype U int\nfunc (T) M(int) {}"));
    assert_ne!(digest("func T[P any]() {}"), digest("func T[P any]() { println() }"));
}

#[test]
fn constants_and_variables_survive() {
    let package = Package::new("p".into(), "p".into());
    let values = ["-5", "1<<100", "1.0/3", "1e100000", "2i", "\"\\xff\"", "1 < 2"].map(value);
    let var = Var::new(package, "v".into(), Position::default());
    var.set_type(Type::error());
    var.set_link_name("other.v".into());
    let name = |index: usize| Symbol::from(format!("c{index}"));
    let constants = values.iter().enumerate().map(|(index, value)| {
        let constant = NamedConst::new(package, name(index), Position::default());
        constant.set(Type::untyped_int(), value.clone());
        Object::Const(constant)
    });
    package.set_scope(constants.chain([Object::Var(var)]));
    let loaded = reload(package, &[]).package;
    for (index, expected) in values.iter().enumerate() {
        assert!(matches!(loaded.lookup(name(index)), Some(Object::Const(constant)) if constant.value() == expected));
    }
    let Some(Object::Var(var)) = loaded.lookup("v".into()) else { panic!("no variable") };
    assert_eq!((var.ty(), var.link_symbol()), (Type::error(), "other.v".into()));
}

#[test]
fn a_local_type_travels_with_its_definition() {
    let (original, loaded, dep) = packages();
    let local = original.local("Map", "link", 0, 1);
    let fields = [("next", Type::pointer(local.ty())), ("item", local.outer_params()[1])];
    local.set_underlying(Type::structure(&fields.map(|(name, ty)| Field::new(original.name(name), ty))));
    let instance =
        |name: TypeName| Substitution::new(name.outer_params(), &[Type::any(), Type::string()]).apply(name.ty());
    let mut writer = Writer::new();
    writer.int(i64::MIN);
    writer.ty(instance(local));
    writer.func(original.type_name("Tree").methods()[0]);

    let mut reader = Blob::new(writer.finish().leak(), resolver(&[loaded.package, dep])).reader(0);
    assert_eq!(reader.int(), i64::MIN);
    let decoded = reader.ty();
    assert_eq!(decoded, instance(loaded.local("Map", "link", 0, 1)));
    let field_types: Vec<Type> = decoded.as_struct().unwrap().iter().map(|field| field.ty).collect();
    assert_eq!(field_types, [Type::pointer(decoded), Type::string()]);
    assert_eq!(reader.func(), loaded.type_name("Tree").methods()[0]);
}
