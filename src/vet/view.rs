//! Questions about the checked syntax of one declaration, and how messages spell the answers.

use gantry_base::Symbol;
use gantry_syntax::SourceFile;
use gantry_syntax::ast::{Expr, ExprKind, NodeId};
use gantry_types::{
    CheckedFunc, Func, Info, LocalId, Member, Mode, Name, Object, Referent, Selection, Type, TypeName, Var, lookup,
};

use crate::Unit;

#[derive(Clone, Copy)]
pub struct View<'a> {
    pub info: &'a Info,
    pub source: &'a SourceFile,
    /// That of the file.
    pub language: u32,
}

/// What a call names.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Callee {
    Func(Func),
    /// A method of this named interface.
    Abstract(TypeName, Symbol),
    Var(Var),
    Local(LocalId),
    /// A field of this named struct, or of this variable if its struct has no name.
    Field(Object, Symbol),
    LocalField(LocalId, Symbol),
}

#[derive(Clone, Copy)]
pub struct Call<'a> {
    pub expr: &'a Expr,
    pub func: &'a Expr,
    pub args: &'a [Expr],
    pub spread: bool,
    pub callee: Callee,
}

impl Callee {
    /// Whether it is one of these functions of a package. A method counts as `T.M`.
    pub fn is(self, path: &str, names: &[&str]) -> bool {
        let Callee::Func(func) = self else { return false };
        let receiver = func.receiver().map(|receiver| receiver.base.name());
        let is_named = |name: &&str| match name.split_once('.') {
            Some((ty, method)) => receiver.is_some_and(|receiver| receiver == ty) && func.name() == method,
            None => receiver.is_none() && func.name() == *name,
        };
        func.package().path() == path && names.iter().any(is_named)
    }
}

impl<'a> View<'a> {
    pub fn of_function(body: &'a CheckedFunc) -> View<'a> {
        View { info: &body.info, source: body.source, language: body.language }
    }

    pub fn ty(self, expr: &Expr) -> Type {
        self.info.spelled_type(expr.id)
    }

    pub fn is_type(self, expr: &Expr) -> bool {
        self.info.mode(expr.unparen().id) == Mode::Type
    }

    pub fn is_nil(self, expr: &Expr) -> bool {
        self.info.object(expr.unparen().id) == Some(Object::Nil)
    }

    /// The value of a constant string.
    pub fn text_value(self, expr: &Expr) -> Option<&'a [u8]> {
        self.info.constant(expr.id)?.as_bytes()
    }

    pub fn callee(self, func: &Expr) -> Option<Callee> {
        let func = match &func.unparen().kind {
            ExprKind::Index { base, .. } if self.info.type_args(base.unparen().id).is_some() => base.unparen(),
            _ => func.unparen(),
        };
        if let Some(selection) = self.info.selection(func.id) {
            let owner = || Some(owner_of(selection)?.as_named()?.origin);
            return match (selection.member, &func.kind) {
                (Member::Method(method, _), _) => Some(Callee::Func(method)),
                (Member::InterfaceMethod(method), _) => Some(Callee::Abstract(owner()?, method.name.symbol)),
                (_, ExprKind::Selector { base, name }) => match (owner(), self.callee(base)) {
                    (Some(owner), _) => Some(Callee::Field(Object::TypeName(owner), name.name)),
                    (_, Some(Callee::Var(var))) => Some(Callee::Field(Object::Var(var), name.name)),
                    (_, Some(Callee::Local(local))) => Some(Callee::LocalField(local, name.name)),
                    _ => None,
                },
                _ => None,
            };
        }
        self.named(func.id)
    }

    /// What a name declares or uses.
    pub fn named(self, name: NodeId) -> Option<Callee> {
        match self.info.referent(name)? {
            Referent::Object(Object::Func(func)) => Some(Callee::Func(func)),
            Referent::Object(Object::Var(var)) => Some(Callee::Var(var)),
            Referent::Local(local) => Some(Callee::Local(local)),
            _ => None,
        }
    }
}

/// The type that declares what is selected.
pub fn owner_of(selection: &Selection) -> Option<Type> {
    let field = |ty: Type, &index: &u32| Some(ty.pointee().unwrap_or(ty).as_struct()?[index as usize].ty);
    let embedded = &selection.path[..selection.path.len() - usize::from(selection.member.is_field())];
    let ty = embedded.iter().try_fold(selection.receiver, field)?;
    Some(ty.as_type_param().map_or(ty.pointee().unwrap_or(ty), |param| param.constraint()))
}

/// A method that a value of the type has, whether or not it has an address.
pub fn exported_method(ty: Type, name: &str) -> Option<Member> {
    let found = lookup(ty, false, Name { symbol: Symbol::new(name), package: None }).ok()?;
    Some(found.member).filter(|member| !member.is_field())
}

pub fn is_named(ty: Type, path: &str, name: &str) -> bool {
    ty.as_named().is_some_and(|named| named.origin.is(path, name))
}

pub fn points_to(ty: Type, path: &str, name: &str) -> bool {
    ty.as_named().is_none() && ty.pointee().is_some_and(|base| is_named(base, path, name))
}

impl Unit<'_> {
    fn path(&self, package: gantry_types::Package) -> Symbol {
        if package == self.package { self.import_path } else { package.path() }
    }

    /// With the whole paths of packages, and no quotes around them.
    pub fn spell(&self, ty: Type) -> String {
        let own = format!("{:?}.", self.package.path().as_str());
        let mut text = ty.display_with_paths().to_string().replace(&own, &format!("{}.", self.import_path));
        while let Some(close) = text.find("\".") {
            let Some(open) = text[..close].rfind('"') else { break };
            text.remove(close);
            text.remove(open);
        }
        text
    }

    /// A method of a generic type is named by `instance`.
    pub fn full_name(&self, func: Func, instance: Option<Type>) -> String {
        match func.receiver().map(|receiver| receiver.ty()) {
            Some(receiver) => {
                let base =
                    instance.filter(|ty| ty.as_named().is_some()).unwrap_or(receiver.pointee().unwrap_or(receiver));
                format!("({}{}).{}", if receiver.pointee().is_some() { "*" } else { "" }, self.spell(base), func.name())
            }
            None => format!("{}.{}", self.path(func.package()), func.name()),
        }
    }
}
