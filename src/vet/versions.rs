//! Uses of std that the file's language version does not have yet.

use gantry_base::{Map, Symbol};
use gantry_syntax::ast::{Expr, ExprKind, Pos};
use gantry_types::{Member, Object, Referent, Type, TypeName};

use crate::Inspector;

/// Before this language, the version in `go.mod` was no promise about std.
const FIRST_PROMISE: u32 = 21;

/// For each package and name, the release that added it. A field or a method is `T.Name`.
#[derive(Default)]
pub struct Additions<'a>(Map<(&'a str, &'a str), u32>);

impl<'a> Additions<'a> {
    /// Each line of `list` is a release, a package and a name.
    pub fn after(language: u32, list: &'a [u8]) -> Self {
        let entry = |line: &'a str| {
            let mut words = line.split(' ');
            let release = words.next()?.parse::<u32>().ok()?;
            Some(((words.next()?, words.next()?), release))
        };
        let lines = std::str::from_utf8(list).unwrap_or_default().lines();
        if language < FIRST_PROMISE { Self::default() } else { Additions(lines.filter_map(entry).collect()) }
    }

    fn release(&self, package: Symbol, name: &str) -> u32 {
        self.0.get(&(package.as_str(), name)).copied().unwrap_or(0)
    }
}

fn declaration_of(ty: Type) -> Option<TypeName> {
    Some(ty.pointee().unwrap_or(ty).as_named()?.origin)
}

impl<'a> Inspector<'a> {
    pub fn use_of_std(&mut self, expr: &Expr) {
        if self.unit.additions.0.is_empty() {
            return;
        }
        let info = self.view.info;
        match (&expr.kind, info.selection(expr.id)) {
            (ExprKind::Selector { name, .. }, Some(selection)) => {
                let embedded = &selection.path[..selection.path.len() - usize::from(selection.member.is_field())];
                let field = |ty: Type, &index: &u32| Some(ty.pointee().unwrap_or(ty).as_struct()?[index as usize].ty);
                let owner = match selection.member {
                    Member::Method(func, _) => func.receiver().map(|receiver| receiver.base),
                    _ => embedded.iter().try_fold(selection.receiver, field).and_then(declaration_of),
                };
                owner.into_iter().for_each(|owner| self.use_of_member(owner, name.name, name.pos));
            }
            (ExprKind::Selector { name, .. }, None) => self.use_of_object(info.object(expr.id), name.pos),
            (ExprKind::Composite(literal), _) => {
                let keys = literal.elements.iter().filter_map(|element| element.key.as_ref()?.as_ident());
                for key in keys.filter(|key| matches!(info.referent(key.id), Some(Referent::Field(_)))) {
                    declaration_of(self.view.ty(expr))
                        .into_iter()
                        .for_each(|owner| self.use_of_member(owner, key.name, key.pos));
                }
            }
            _ => self.use_of_object(info.object(expr.id), expr.start),
        }
    }

    fn use_of_object(&mut self, object: Option<Object>, pos: Pos) {
        if let Some((object, package)) = object.and_then(|object| Some((object, object.package()?))) {
            self.require(
                self.unit.additions.release(package.path(), &object.name()),
                package.name(),
                object.name(),
                pos,
            );
        }
    }

    /// A member of a type that is too new itself can be reached only through an older declaration, which allows it.
    fn use_of_member(&mut self, owner: TypeName, name: Symbol, pos: Pos) {
        let (package, additions) = (owner.package(), &self.unit.additions);
        if additions.release(package.path(), &owner.name()) <= self.view.language {
            self.require(
                additions.release(package.path(), &format!("{}.{name}", owner.name())),
                package.name(),
                name,
                pos,
            );
        }
    }

    fn require(&mut self, release: u32, package: Symbol, name: Symbol, pos: Pos) {
        let language = self.view.language;
        if release <= language || is_generated(&self.view.source.text) {
            return;
        }
        let noun = if language == self.unit.language { "module" } else { "file" };
        self.report(pos, format!("{package}.{name} requires go1.{release} or later ({noun} is go1.{language})"));
    }
}

fn is_generated(text: &str) -> bool {
    let mut header = text.lines().take_while(|line| !line.starts_with("package "));
    header.any(|line| line.starts_with("// Code generated ") && line.ends_with(" DO NOT EDIT."))
}
