//! What fields, parameters, type parameters and type arguments have in common: a name, a type, or both.
//!
//! One token cannot tell these apart, so they are all read alike, and each kind of list then decides what it has got.

use super::{Parser, name_expr};
use crate::ast::*;
use crate::token::Token;

pub(super) enum Item {
    /// Either a type, or a name whose type comes later.
    Name(Ident),
    Type(Expr),
    Declaration(Ident, Expr),
}

impl Item {
    pub fn is_declaration(&self) -> bool {
        matches!(self, Item::Declaration(..))
    }

    pub fn into_name(self) -> Option<Ident> {
        if let Item::Name(name) = self { Some(name) } else { None }
    }

    /// Reads a lone name as a type.
    pub fn into_type(self) -> Expr {
        match self {
            Item::Name(name) => name_expr(name),
            Item::Type(ty) | Item::Declaration(_, ty) => ty,
        }
    }
}

impl Parser<'_> {
    /// Parses a list after its opening bracket, and also gives the position of `close`.
    pub(super) fn items(&mut self, close: Token, mut item: impl FnMut(&mut Self) -> Option<Item>) -> (Vec<Item>, Pos) {
        let mut items = Vec::new();
        let end = self.bracketed(|parser| {
            parser.comma_list("parameter list", close, |parser| {
                items.extend(item(parser));
                true
            })
        });
        (items, end)
    }

    /// Reads nothing unless a name or a type begins here.
    pub(super) fn item(&mut self) -> Option<Item> {
        if !self.at(Token::Name) {
            return self.type_if_any().map(Item::Type);
        }
        let name = self.ident();
        Some(self.item_from(name))
    }

    pub(super) fn item_from(&mut self, name: Ident) -> Item {
        match self.token() {
            Token::Dot => Item::Type(self.type_name(name)),
            Token::LBracket => self.item_with_brackets(name),
            _ => self.type_if_any().map_or(Item::Name(name), |ty| Item::Declaration(name, ty)),
        }
    }

    /// `name []T` and `name [N]T` declare, and `Name[A]` is a type. Only a type after the brackets shows which it is.
    fn item_with_brackets(&mut self, name: Ident) -> Item {
        let open = self.bump();
        if matches!(self.token(), Token::RBracket | Token::Ellipsis) {
            return Item::Declaration(name, self.array_or_slice_type(open));
        }
        let first = self.bracketed(Self::expr);
        let has_comma = self.at(Token::Comma);
        let mut indices = self.more_type_args(first);
        let close = self.expect(Token::RBracket);
        let elem = if indices.len() == 1 { self.type_if_any() } else { None };
        let Some(elem) = elem else {
            return Item::Type(self.suffixed(name_expr(name), open, |base| ExprKind::Index { base, indices }));
        };
        if has_comma {
            self.syntax_error(close, "unexpected comma; expected ]");
        }
        let array = ExprKind::ArrayType { len: indices.pop().map(Box::new), elem: Box::new(elem) };
        Item::Declaration(name, self.node(open, array))
    }
}
