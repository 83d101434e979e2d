//! The bodies of functions and function literals.

use std::sync::{LazyLock, Mutex, OnceLock};

use gantry_base::{Map, Position, Set, Symbol, limit};
use gantry_syntax::ast::{self, Block, DeclKind, Expr, FuncDecl, FuncLit, Ident, Param, Pos};
use gantry_syntax::parse_decl;
use gantry_types::{CheckedFunc, Func, Local, LocalId, Object, Signature, Substitution, Type};

use crate::checker::{Checker, Unit};
use crate::declare::{receiver_params, split_receiver};
use crate::imports::FileScope;
use crate::operand::Operand;
use crate::scope::Meaning;
use crate::{Body, Config, Declarations, Function};

/// What a `return` needs to know of the function around it.
pub(crate) struct FunctionContext {
    pub results: &'static [Type],
    pub named_results: Vec<(Ident, LocalId)>,
}

impl<'a> Declarations<'a> {
    /// Checks one of [`Declarations::functions`]. It may run on several threads at once.
    pub fn check_body(&self, function: &Function<'a>) -> Body<'a> {
        let Function { func, decl, source, entry } = *function;
        let index = self.outline.entries[entry].decl;
        let top = self.outline.decls[index];
        let scope = self.outline.scope_of(entry);
        // Functions named `_` and redeclared ones share a name, which their local types must not.
        let is_unique = !decl.name.is_blank() && self.errors.is_empty();
        let name = if is_unique { declaration_name(func) } else { format!("_.{index}").into() };
        let unit = Unit::new(top.syntax.node_count, name, top.first_local_type);
        let mut checker = Checker::new(self.config, self.package, scope, vec![unit], 1);
        let info = limit::at(|| func.position(), || checker.declared_function(func, decl));
        let checked = CheckedFunc { func, decl, source, info, language: scope.language };
        Body { checked, local_types: checker.local_types, errors: checker.errors, entry, findings: checker.findings }
    }
}

/// The checked body of a generic function or method, from the text that the function carries.
///
/// # Panics
///
/// If the function has no generic body, or if its package has errors.
pub fn generic_body(func: Func) -> &'static CheckedFunc<'static> {
    type Cell = &'static OnceLock<CheckedFunc<'static>>;
    static CACHE: LazyLock<Mutex<Map<(Func, Position), Cell>>> = LazyLock::new(Mutex::default);
    let mut cache = CACHE.lock().expect("nothing panics under the lock");
    let cell: Cell = cache.entry((func, func.position())).or_insert_with(|| Box::leak(Box::default()));
    drop(cache);
    cell.get_or_init(|| {
        let body = func.generic_body().unwrap_or_else(|| panic!("{func:?} has no generic body"));
        let parsed = parse_decl(body.text, body.path, body.start, body.release)
            .unwrap_or_else(|error| panic!("parsing {func:?} again: {error}"));
        let (source, top) = &*Box::leak(Box::new(parsed));
        let DeclKind::Func(decl) = &top.kind else { panic!("the text of {func:?} is not a function") };
        let scope = FileScope::with_imports(source, body.language, &body.imports);
        let unit = Unit::new(top.node_count, declaration_name(func), body.first_local_type);
        let config = Config { language: body.language, ..Config::new(func.package().path(), body.release) };
        let mut checker = Checker::new(config, func.package(), &scope, vec![unit], 1);
        let info = checker.declared_function(func, decl);
        if let Some(error) = checker.errors.first() {
            panic!("checking {func:?} again: {error}");
        }
        CheckedFunc { func, decl, source, info, language: body.language }
    })
}

fn declaration_name(func: Func) -> Symbol {
    func.receiver().map_or(func.name(), |receiver| format!("{}.{}", receiver.base.name(), func.name()).into())
}

impl<'a> Checker<'a> {
    fn declared_function(&mut self, func: Func, decl: &'a FuncDecl) -> gantry_types::Info {
        self.units[0].outer_params = func.type_params();
        self.info();
        if let Some(signature) = func.ty().as_signature() {
            self.in_block(|checker| {
                checker.bind_function_type_params(func, decl);
                if let Some(param) = &decl.receiver {
                    let ty = checker.receiver_type(func, param);
                    checker.declare_params(std::slice::from_ref(param), &[ty]);
                }
                checker.function_body(&decl.signature, signature, decl.body.as_deref());
            });
        }
        let mut seen = Set::default();
        let mut references = std::mem::take(&mut self.references[0]);
        let is_local =
            |object: Object| matches!(object, Object::Const(_)) && self.package.lookup(object.name()) != Some(object);
        references.retain(|&object| seen.insert((object, object.position())) && !is_local(object));
        let mut info = self.units[0].info.take().unwrap_or_default();
        info.references = references;
        info
    }

    /// The type of a method's receiver, spelled as `param` has it.
    fn receiver_type(&self, method: Func, param: &Param) -> Type {
        let Some(receiver) = method.receiver() else { return Type::invalid() };
        let (base, _) = split_receiver(&param.ty);
        let alias = match base.as_name().and_then(|name| self.package.lookup(name)) {
            Some(Object::TypeName(name)) if name.is_alias() => name.ty(),
            _ => {
                let params = receiver_params(method, param);
                return Substitution::new(method.receiver_type_params(), &params).apply(receiver.ty());
            }
        };
        [alias, Type::pointer(alias)].into_iter().find(|&ty| ty == receiver.ty()).unwrap_or(receiver.ty())
    }

    pub fn function_literal(&mut self, expr: &'a Expr, literal: &'a FuncLit) -> Option<Operand<'a>> {
        let ty = self.signature(None, &literal.signature);
        let signature = ty.as_signature()?;
        let check = move |checker: &mut Self| {
            let effects = checker.effects;
            checker.in_block(|checker| checker.function_body(&literal.signature, signature, Some(&literal.body)));
            checker.effects = effects;
        };
        if self.function.is_some() && !self.unsettled {
            check(self);
        } else {
            let mut scopes = self.scopes.clone();
            let check_later = move |checker: &mut Self| {
                std::mem::swap(&mut checker.scopes, &mut scopes);
                check(checker);
                std::mem::swap(&mut checker.scopes, &mut scopes);
                checker.scopes.merge_uses(&scopes);
            };
            self.postponed_bodies.push((self.place, Box::new(check_later)));
        }
        Some(Operand::value(expr, ty))
    }

    /// Declares the parameters and results in the block at hand, which is also that of the body.
    fn function_body(&mut self, syntax: &'a ast::Signature, signature: Signature, body: Option<&'a Block>) {
        self.declare_params(&syntax.params, signature.params);
        let named_results = self.declare_params(&syntax.results, signature.results);
        let Some(body) = body else { return };
        let outer_function = self.function.replace(FunctionContext { results: signature.results, named_results });
        let outer_broken = std::mem::take(&mut self.broken);
        if !self.statements(&body.stmts) && !signature.results.is_empty() {
            self.error(body.rbrace, "missing return");
        }
        (self.function, self.broken) = (outer_function, outer_broken);
    }

    /// Returns those that have names.
    fn declare_params(&mut self, params: &'a [Param], types: &[Type]) -> Vec<(Ident, LocalId)> {
        let mut named = Vec::new();
        let mut types = types.iter().copied();
        let mut next = |name: Symbol, pos: Pos| Local { name, ty: types.next().unwrap_or_else(Type::invalid), pos };
        for param in params {
            if param.names.is_empty() {
                self.new_local(param.id, next(Symbol::default(), param.ty.start));
            }
            for &name in &param.names {
                let local = self.new_local(name.id, next(name.name, name.pos));
                self.bind(name, Meaning::Local(local), true);
                named.push((name, local));
            }
        }
        named
    }
}
