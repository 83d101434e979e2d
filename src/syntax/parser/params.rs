//! Signatures, and lists of parameters, results and type parameters.

use gantry_base::sym;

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

/// What stands between two commas. Only the whole list tells whether a lone identifier is a name or a type.
enum Entry {
    Lone(Ident),
    Type(Expr),
    Named(Ident, Expr),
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
        let close = if kind == ParamKind::Type { Token::RBracket } else { Token::RParen };
        let mut entries = Vec::new();
        let end = self.bracketed(|parser| {
            parser.comma_list("parameter list", close, |parser| {
                entries.extend(parser.entry(kind, close, first_name.take()));
                true
            })
        });
        let mut params = self.group_entries(entries, kind, end);
        self.check_ellipses(&mut params, kind);
        params
    }

    fn entry(&mut self, kind: ParamKind, close: Token, name: Option<Ident>) -> Option<Entry> {
        let name = name.or_else(|| self.at(Token::Name).then(|| self.ident()));
        let allows_union = kind == ParamKind::Type;
        let (name, ty) = match (name, self.token()) {
            (Some(name), Token::LBracket) => self.field_or_instance(name),
            (Some(name), Token::Dot) => (None, self.type_name(name)),
            (Some(name), BAR) if allows_union => (None, name_expr(name)),
            (_, Token::Tilde) if allows_union => (name, self.union_term()),
            (_, Token::Ellipsis) => (name, self.variadic_type()),
            _ => match self.type_if_any() {
                Some(ty) => (name, ty),
                None if name.is_some() => return name.map(Entry::Lone),
                None => {
                    self.expected(close.wanted());
                    return None;
                }
            },
        };
        let ty = if allows_union { self.union_from(ty) } else { ty };
        Some(match name {
            Some(name) => Entry::Named(name, ty),
            None => Entry::Type(ty),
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

    fn group_entries(&mut self, entries: Vec<Entry>, kind: ParamKind, end: Pos) -> Vec<Param> {
        let has_names = kind == ParamKind::Type || entries.iter().any(|entry| matches!(entry, Entry::Named(..)));
        let count = entries.len();
        let mut params = Vec::with_capacity(count);
        let mut names = Vec::new();
        let mut first_unnamed = None;
        for entry in entries {
            let ty = match entry {
                Entry::Lone(name) if has_names => {
                    names.push(name);
                    continue;
                }
                Entry::Lone(name) => name_expr(name),
                Entry::Type(ty) if has_names => {
                    first_unnamed.get_or_insert(ty.start);
                    names.push(Ident { id: self.new_id(), pos: ty.start, name: sym!("_") });
                    ty
                }
                Entry::Type(ty) => ty,
                Entry::Named(name, ty) => {
                    names.reserve_exact(1);
                    names.push(name);
                    ty
                }
            };
            params.push(self.param(std::mem::take(&mut names), ty));
        }
        let fault = match (first_unnamed, kind) {
            (Some(pos), ParamKind::Type) if count == 1 => Some((pos, "type parameter name or invalid array length")),
            (Some(pos), ParamKind::Type) => Some((pos, "type parameter name")),
            (Some(pos), _) => Some((pos, "parameter name")),
            (None, _) if names.is_empty() => None,
            (None, ParamKind::Type) => Some((end, "type constraint")),
            (None, _) => Some((end, "parameter type")),
        };
        if let Some((pos, missing)) = fault {
            self.syntax_error(pos, &format!("missing {missing}"));
        }
        if !names.is_empty() {
            let ty = self.node(end, ExprKind::Bad);
            params.push(self.param(names, ty));
        }
        params
    }

    /// Reports the first `...` that is out of place, and turns each such `...T` into `T`.
    fn check_ellipses(&mut self, params: &mut [Param], kind: ParamKind) {
        let count = params.len();
        let mut message = Some(match kind {
            ParamKind::Variadic => "can only use ... with final parameter",
            _ => "invalid use of ...",
        });
        for (index, Param { names, ty, .. }) in params.iter_mut().enumerate() {
            if let ExprKind::Variadic(elem) = &mut ty.kind
                && (kind != ParamKind::Variadic || index + 1 < count || names.len() > 1)
            {
                if let Some(message) = message.take().filter(|_| !matches!(elem.kind, ExprKind::Bad)) {
                    self.error(ty.pos, message);
                }
                *ty = Expr { kind: std::mem::replace(&mut elem.kind, ExprKind::Bad), ..**elem };
            }
        }
    }
}
