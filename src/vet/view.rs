//! Questions about the checked syntax of one declaration, and how messages spell the answers.

use gantry_base::Symbol;
use gantry_syntax::SourceFile;
use gantry_syntax::ast::{Expr, ExprKind};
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
            return match selection.member {
                Member::Method(method, _) => Some(Callee::Func(method)),
                Member::InterfaceMethod(method) => Some(Callee::Abstract(interface_of(selection)?, method.name.symbol)),
                Member::Field(_) => None,
            };
        }
        match self.info.referent(func.id)? {
            Referent::Object(Object::Func(func)) => Some(Callee::Func(func)),
            Referent::Object(Object::Var(var)) => Some(Callee::Var(var)),
            Referent::Local(local) => Some(Callee::Local(local)),
            _ => None,
        }
    }

    /// An argument of a call, as it is written.
    pub fn spelling(self, argument: &Expr) -> String {
        let short = argument.to_string();
        if !short.contains('…') {
            return short;
        }
        let text = &self.source.text[argument.start as usize..];
        text[..argument_length(text.as_bytes())].trim_end().to_string()
    }
}

/// How far it is to the comma or the parenthesis that ends an argument.
fn argument_length(text: &[u8]) -> usize {
    let (mut at, mut depth) = (0, 0);
    while let Some(&byte) = text.get(at) {
        match byte {
            b',' | b')' if depth == 0 => break,
            b'(' | b'[' | b'{' => depth += 1,
            b')' | b']' | b'}' => depth -= 1,
            b'"' | b'\'' | b'`' => at += gantry_header::lexical::literal(&text[at..]).length - 1,
            b'/' => at += gantry_header::lexical::comment(&text[at..]).map_or(0, |comment| comment.length - 1),
            _ => {}
        }
        at += 1;
    }
    at
}

fn interface_of(selection: &Selection) -> Option<TypeName> {
    let field = |ty: Type, &index: &u32| Some(ty.pointee().unwrap_or(ty).as_struct()?[index as usize].ty);
    let ty = selection.path.iter().try_fold(selection.receiver, field)?;
    let ty = ty.as_type_param().map_or(ty, |param| param.constraint());
    Some(ty.as_named()?.origin)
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

    pub fn full_name(&self, func: Func) -> String {
        match func.receiver() {
            Some(receiver) => format!("({}).{}", self.spell(receiver.ty()), func.name()),
            None => format!("{}.{}", self.path(func.package()), func.name()),
        }
    }
}
