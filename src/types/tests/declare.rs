//! Builds packages from Go declarations. It knows no errors, and an embedded interface must be declared before use.

use gantry_base::{Position, Symbol};
use gantry_syntax::ast::{self, BinaryOp, DeclKind, Expr, ExprKind, Group, InterfaceElem, UnaryOp};
use gantry_types::*;

pub fn parse(source: &str) -> ast::File {
    let text = format!("package p\n{source}").into_bytes();
    let (file, errors) = gantry_syntax::parse_file("p.go".into(), text, gantry_contract::Release::NEWEST);
    assert_eq!(errors, [], "{source}");
    file
}

pub fn parse_expr(text: &str) -> Expr {
    match parse(&format!("var _ = {text}")).decls.remove(0).kind {
        DeclKind::Group(Group::Var(mut specs)) => specs.remove(0).values.remove(0),
        _ => unreachable!(),
    }
}

#[derive(Clone, Copy)]
pub struct Scope {
    pub package: Package,
    pub params: &'static [Type],
}

fn names(params: &[ast::Param]) -> Vec<Symbol> {
    params.iter().flat_map(|param| param.names.iter().map(|name| name.name)).collect()
}

pub fn declare(source: &str) -> Scope {
    declare_as("example.com/p", &[], source)
}

pub fn declare_as(path: &str, imports: &[Package], source: &str) -> Scope {
    let file = parse(source);
    let package = Package::new(path.into(), path.rsplit('/').next().unwrap().into());
    package.set_imports(imports.to_vec());
    let (mut types, mut funcs) = (Vec::new(), Vec::new());
    for decl in &file.decls {
        let position = file.source.position(decl.span.start);
        match &decl.kind {
            DeclKind::Func(func) => funcs.push((Func::new(package, func.name.name, position), &**func, decl)),
            DeclKind::Group(Group::Type(specs)) => {
                types.extend(specs.iter().map(|spec| (TypeName::new(package, spec.name.name, position), spec)));
            }
            DeclKind::Group(_) => unreachable!(),
        }
    }
    let plain_funcs = funcs.iter().filter(|func| func.1.receiver.is_none()).map(|func| Object::Func(func.0));
    package.set_scope(types.iter().map(|ty| Object::TypeName(ty.0)).chain(plain_funcs));
    for (name, spec) in &types {
        name.declare_type_params(&names(&spec.type_params));
    }
    for &(name, spec) in &types {
        let scope = Scope { package, params: name.type_params() };
        let ty = scope.resolve(&spec.ty);
        if spec.is_alias {
            name.set_alias(ty)
        } else {
            name.set_underlying(ty)
        }
        scope.constrain(&spec.type_params);
        let methods = funcs.iter().filter(|func| func.1.receiver_type_name() == Some(name.name()));
        let attach = |&(func, decl, _): &(Func, &ast::FuncDecl, _)| {
            let pointer = matches!(decl.receiver.as_ref().unwrap().ty.kind, ExprKind::Star(_));
            func.set_receiver(Receiver { base: name, pointer });
            func
        };
        name.set_methods(methods.map(attach).collect());
    }
    for &(func, decl, whole) in &funcs {
        func.declare_type_params(&names(&decl.type_params));
        let scope = Scope { package, params: func.type_params() };
        scope.constrain(&decl.type_params);
        func.set_type(scope.signature(&decl.signature));
        func.set_attributes(FuncAttributes {
            pragmas: Pragmas::of(&decl.pragmas),
            has_body: decl.body.is_some(),
            param_names: names(&decl.signature.params),
            ..FuncAttributes::default()
        });
        if func.is_generic() {
            let text = Symbol::new(file.source.slice(whole.span)).as_str();
            let imports = imports.iter().map(|&package| Import { name: package.name(), package }).collect();
            func.set_generic_body(GenericBody {
                path: "p.go".into(),
                release: gantry_contract::Release::NEWEST,
                text,
                start: func.position(),
                imports,
                language: 26,
                first_local_type: 0,
            });
        }
    }
    Scope { package, params: &[] }
}

impl Scope {
    pub fn ty(self, text: &str) -> Type {
        match Basic::ALL.iter().find(|basic| basic.name() == text) {
            Some(basic) => basic.ty(),
            None => self.resolve(&parse_expr(text)),
        }
    }

    pub fn name(self, text: &str) -> Name {
        Name::new(text.into(), self.package.path())
    }

    pub fn func(self, name: &str) -> Func {
        if let Some(Object::Func(func)) = self.package.lookup(name.into()) { func } else { panic!("no func {name}") }
    }

    pub fn type_name(self, name: &str) -> TypeName {
        self.find(&parse_expr(name))
    }

    /// The scope of a generic function's body.
    pub fn inside(self, func: &str) -> Scope {
        Scope { params: self.func(func).type_params(), ..self }
    }

    /// Declares a type in the function `func`.
    pub fn local(self, func: &str, name: &str, ordinal: u32, number: u32) -> TypeName {
        let outer_params = self.func(func).type_params();
        let scope = LocalScope { declaration: func.into(), ordinal, number, outer_params };
        TypeName::local(self.package, name.into(), Position::default(), scope)
    }

    fn constrain(self, params: &[ast::Param]) {
        for (param, constraint) in self.params.iter().zip(self.param_types(params)) {
            param.as_type_param().unwrap().set_constraint(constraint);
        }
    }

    fn param_types(self, params: &[ast::Param]) -> Vec<Type> {
        params.iter().flat_map(|param| vec![self.resolve(&param.ty); param.names.len().max(1)]).collect()
    }

    fn signature(self, signature: &ast::Signature) -> Type {
        let variadic = signature.params.iter().any(|param| matches!(param.ty.kind, ExprKind::Variadic(_)));
        Type::func(&self.param_types(&signature.params), &self.param_types(&signature.results), variadic)
    }

    fn find(self, expr: &Expr) -> TypeName {
        let object = match &expr.kind {
            ExprKind::Selector { base, name } => {
                let import = self.package.imports().iter().find(|import| Some(import.name()) == base.as_name());
                import.unwrap().lookup(name.name)
            }
            _ => expr.as_name().and_then(|name| self.package.lookup(name).or(Package::universe().lookup(name))),
        };
        if let Some(Object::TypeName(name)) = object { name } else { panic!("no type {expr}") }
    }

    fn terms(self, expr: &Expr) -> Vec<Term> {
        match &expr.kind {
            ExprKind::Binary { op: BinaryOp::Or, left, right } => [self.terms(left), self.terms(right)].concat(),
            ExprKind::Unary { op: UnaryOp::Tilde, operand } => vec![Term { tilde: true, ty: self.resolve(operand) }],
            _ => vec![Term { tilde: false, ty: self.resolve(expr) }],
        }
    }

    fn fields(self, group: &ast::Field) -> Vec<Field> {
        let tag = group.tag.as_ref().map_or(&[][..], |tag| Type::tag(&tag.1.string_value()));
        let (ty, embedded) = (self.resolve(&group.ty), group.embedded);
        group.names.iter().map(|name| Field { name: self.name(&name.name), ty, embedded, tag }).collect()
    }

    fn resolve(self, expr: &Expr) -> Type {
        match &expr.kind {
            ExprKind::Name(name) if let Some(param) = self.params.iter().find(|param| *name == &*param.to_string()) => {
                *param
            }
            ExprKind::Index { base, indices } => {
                self.find(base).instantiate(&indices.iter().map(|index| self.resolve(index)).collect::<Vec<_>>())
            }
            ExprKind::Paren(inner) => self.resolve(inner),
            ExprKind::Star(elem) => Type::pointer(self.resolve(elem)),
            ExprKind::SliceType(elem) | ExprKind::Variadic(elem) => Type::slice(self.resolve(elem)),
            ExprKind::ArrayType { len: Some(len), elem } => {
                Type::array(self.resolve(elem), crate::constants::evaluate(len).0.as_u64().unwrap())
            }
            ExprKind::MapType { key, value } => Type::map(self.resolve(key), self.resolve(value)),
            ExprKind::ChanType { dir, elem } => Type::chan(*dir, self.resolve(elem)),
            ExprKind::FuncType(signature) => self.signature(signature),
            ExprKind::StructType(groups) => {
                Type::structure(&groups.iter().flat_map(|group| self.fields(group)).collect::<Vec<_>>())
            }
            ExprKind::InterfaceType(elements) => {
                let (mut methods, mut embedded) = (Vec::new(), Vec::new());
                for element in elements {
                    match element {
                        InterfaceElem::Method { name, ty } => {
                            methods.push(InterfaceMethod { name: self.name(&name.name), ty: self.resolve(ty) });
                        }
                        InterfaceElem::Embedded(ty) => embedded.push(self.resolve(ty)),
                    }
                }
                Type::interface(&methods, &embedded)
            }
            ExprKind::Binary { .. } | ExprKind::Unary { .. } => Type::union(&self.terms(expr)),
            _ => self.find(expr).ty(),
        }
    }
}
