//! Signatures, and lists of parameters, results and type parameters.

use gantry_base::sym;

use super::item::Item;
use super::{Parser, name_expr};
use crate::ast::*;
use crate::token::{BAR, Token};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum ParamKind {
    /// Parameters, of which the last may have `...`.
    Variadic,
    /// Results or a receiver.
    Fixed,
    Type,
}

impl ParamKind {
    fn closing_bracket(self) -> Token {
        if self == ParamKind::Type { Token::RBracket } else { Token::RParen }
    }
}

impl Parser<'_> {
    pub(super) fn signature(&mut self) -> Signature {
        self.expect(Token::LParen);
        let params = self.params(ParamKind::Variadic, None);
        let results = if self.eat(Token::LParen) {
            self.params(ParamKind::Fixed, None)
        } else {
            self.type_if_any().map_or_else(Vec::new, |ty| vec![self.param(Vec::new(), ty)])
        };
        Signature { params, results }
    }

    pub(super) fn func_type_params(&mut self) -> Vec<Param> {
        if !self.eat(Token::LBracket) {
            return Vec::new();
        }
        if self.at(Token::RBracket) {
            self.syntax_error(self.pos(), "empty type parameter list");
        }
        self.params(ParamKind::Type, None)
    }

    pub(super) fn refuse_type_params(&mut self, what: &str) -> Vec<Param> {
        if self.at(Token::LBracket) {
            self.syntax_error(self.pos(), &format!("{what} must have no type parameters"));
        }
        self.func_type_params()
    }

    fn param(&mut self, names: Vec<Ident>, ty: Expr) -> Param {
        Param { id: self.new_id(), names, ty }
    }

    /// Parses a list after its opening bracket, and after the first name if the caller has read that.
    pub(super) fn params(&mut self, kind: ParamKind, mut first_name: Option<Ident>) -> Vec<Param> {
        let (items, end) = self.items(kind.closing_bracket(), |parser| parser.param_item(kind, first_name.take()));
        // Either every parameter has a name or none has.
        let mut params = if kind == ParamKind::Type || items.iter().any(Item::is_declaration) {
            if let Some((pos, message)) = omission(&items, kind, end) {
                self.syntax_error(pos, message);
            }
            self.named_params(items, end)
        } else {
            items.into_iter().map(|item| self.param(Vec::new(), item.into_type())).collect()
        };
        self.remove_stray_ellipses(&mut params, kind);
        params
    }

    /// An [`Item`], or one of the forms that only these lists have: `...T`, and unions among type parameters.
    fn param_item(&mut self, kind: ParamKind, first_name: Option<Ident>) -> Option<Item> {
        let takes_unions = kind == ParamKind::Type;
        let read = match first_name {
            Some(name) => Some(self.item_from(name)),
            None => self.item(),
        };
        let (name, ty) = match (read, self.token()) {
            (Some(Item::Declaration(name, ty)), _) => (Some(name), ty),
            (Some(Item::Type(ty)), _) => (None, ty),
            (Some(Item::Name(term)), BAR) if takes_unions => (None, name_expr(term)),
            (read, Token::Tilde) if takes_unions => (read.and_then(Item::into_name), self.union_term()),
            (read, Token::Ellipsis) => (read.and_then(Item::into_name), self.variadic_type()),
            (Some(name), _) => return Some(name),
            (None, _) => {
                self.expected(kind.closing_bracket().wanted());
                return None;
            }
        };
        let ty = if takes_unions { self.union_from(ty) } else { ty };
        Some(match name {
            Some(name) => Item::Declaration(name, ty),
            None => Item::Type(ty),
        })
    }

    fn variadic_type(&mut self) -> Expr {
        let pos = self.bump();
        let elem = self.type_if_any().unwrap_or_else(|| {
            self.syntax_error(self.pos(), "... is missing type");
            self.bad_expr()
        });
        self.node(pos, ExprKind::Variadic(Box::new(elem)))
    }

    /// Each type ends a group of names. A missing name becomes `_`, and a missing type a bad one at `end`.
    fn named_params(&mut self, items: Vec<Item>, end: Pos) -> Vec<Param> {
        let mut params = Vec::with_capacity(items.len());
        let mut names = Vec::new();
        for item in items {
            let (last_name, ty) = match item {
                Item::Name(name) => {
                    names.push(name);
                    continue;
                }
                Item::Type(ty) => (Ident { id: self.new_id(), pos: ty.start, name: sym!("_") }, ty),
                Item::Declaration(name, ty) => (name, ty),
            };
            names.reserve_exact(1);
            names.push(last_name);
            params.push(self.param(std::mem::take(&mut names), ty));
        }
        if !names.is_empty() {
            let ty = self.node(end, ExprKind::Bad);
            params.push(self.param(names, ty));
        }
        params
    }

    /// Turns each `...T` that is out of place into `T`, and reports the first.
    fn remove_stray_ellipses(&mut self, params: &mut [Param], kind: ParamKind) {
        let allows_one = kind == ParamKind::Variadic;
        let message = if allows_one { "can only use ... with final parameter" } else { "invalid use of ..." };
        let fixed = match params {
            [fixed @ .., last] if allows_one && last.names.len() <= 1 => fixed,
            all => all,
        };
        let mut is_first = true;
        for Param { ty, .. } in fixed {
            let ExprKind::Variadic(elem) = &mut ty.kind else { continue };
            if is_first && !matches!(elem.kind, ExprKind::Bad) {
                self.error(ty.pos, message);
            }
            is_first = false;
            *ty = Expr { kind: std::mem::replace(&mut elem.kind, ExprKind::Bad), ..**elem };
        }
    }
}

/// What a list lacks in which every parameter must have a name and a type, and where. The list closes at `end`.
fn omission(items: &[Item], kind: ParamKind, end: Pos) -> Option<(Pos, &'static str)> {
    let nameless = items.iter().find(|item| matches!(item, Item::Type(_)));
    Some(match (nameless.or(items.last())?, kind) {
        (Item::Declaration(..), _) => return None,
        (Item::Type(ty), ParamKind::Type) if items.len() == 1 => {
            (ty.start, "missing type parameter name or invalid array length")
        }
        (Item::Type(ty), ParamKind::Type) => (ty.start, "missing type parameter name"),
        (Item::Type(ty), _) => (ty.start, "missing parameter name"),
        (Item::Name(_), ParamKind::Type) => (end, "missing type constraint"),
        (Item::Name(_), _) => (end, "missing parameter type"),
    })
}
