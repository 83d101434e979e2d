//! Type names and type literals.

use gantry_base::sym;

use super::{Parser, name_expr};
use crate::ast::*;
use crate::token::{BAR, STAR, Token};

impl Parser<'_> {
    pub(super) fn ty(&mut self) -> Expr {
        self.type_if_any().unwrap_or_else(|| {
            let bad = self.bad_expr();
            self.expected("type");
            bad
        })
    }

    pub(super) fn type_if_any(&mut self) -> Option<Expr> {
        self.nested(Self::unguarded_type)
    }

    fn unguarded_type(&mut self) -> Option<Expr> {
        let pos = self.pos();
        let parse_rest: fn(&mut Self) -> ExprKind = match self.token() {
            Token::Name => {
                let name = self.ident();
                return Some(self.type_name(name));
            }
            Token::LBracket => {
                self.bump();
                return Some(self.array_or_slice_type(pos));
            }
            STAR => |parser| ExprKind::Star(Box::new(parser.ty())),
            Token::LParen => Self::paren_type,
            Token::Func => |parser| ExprKind::FuncType(Box::new(parser.func_type())),
            Token::Map => Self::map_type,
            Token::Struct => Self::struct_type,
            Token::Interface => Self::interface_type,
            Token::Chan => |parser| {
                let dir = if parser.eat(Token::Arrow) { ChanDir::Send } else { ChanDir::Both };
                parser.chan_type(dir)
            },
            Token::Arrow => |parser| {
                parser.expect(Token::Chan);
                parser.chan_type(ChanDir::Recv)
            },
            _ => return None,
        };
        self.bump();
        let kind = parse_rest(self);
        Some(self.node(pos, kind))
    }

    fn paren_type(&mut self) -> ExprKind {
        let inner = self.ty();
        self.expect(Token::RParen);
        ExprKind::Paren(Box::new(inner))
    }

    /// After `func`.
    pub(super) fn func_type(&mut self) -> Signature {
        self.refuse_type_params("function type");
        self.signature()
    }

    fn map_type(&mut self) -> ExprKind {
        self.expect(Token::LBracket);
        let key = Box::new(self.ty());
        self.expect(Token::RBracket);
        ExprKind::MapType { key, value: Box::new(self.ty()) }
    }

    fn chan_type(&mut self, dir: ChanDir) -> ExprKind {
        let elem = self.type_if_any().unwrap_or_else(|| {
            self.syntax_error(self.pos(), "missing channel element type");
            self.bad_expr()
        });
        ExprKind::ChanType { dir, elem: Box::new(elem) }
    }

    /// After the `[` at `bracket`.
    pub(super) fn array_or_slice_type(&mut self, bracket: Pos) -> Expr {
        if self.eat(Token::RBracket) {
            let elem = Box::new(self.ty());
            return self.node(bracket, ExprKind::SliceType(elem));
        }
        let len = (!self.eat(Token::Ellipsis)).then(|| self.bracketed(Self::expr));
        self.array_type(bracket, len)
    }

    /// After the length.
    pub(super) fn array_type(&mut self, bracket: Pos, len: Option<Expr>) -> Expr {
        if self.at(Token::Comma) {
            self.unexpected("; expected ]");
        }
        self.expect(Token::RBracket);
        let elem = Box::new(self.ty());
        self.node(bracket, ExprKind::ArrayType { len: len.map(Box::new), elem })
    }

    /// `first`, `first.Name`, and either with type arguments.
    pub(super) fn type_name(&mut self, first: Ident) -> Expr {
        let mut ty = name_expr(first);
        if self.at(Token::Dot) {
            let pos = self.bump();
            let name = self.ident();
            ty = self.suffixed(ty, pos, |base| ExprKind::Selector { base, name });
        }
        if !self.at(Token::LBracket) {
            return ty;
        }
        let pos = self.bump();
        let indices = if self.at(Token::RBracket) {
            self.expected("type argument list");
            vec![self.bad_expr()]
        } else {
            let first = self.bracketed(Self::ty);
            self.more_type_args(first).0
        };
        self.expect(Token::RBracket);
        self.suffixed(ty, pos, |base| ExprKind::Index { base, indices })
    }

    /// Also tells whether there was a comma, which rules out a length or an index.
    pub(super) fn more_type_args(&mut self, first: Expr) -> (Vec<Expr>, bool) {
        let has_comma = self.at(Token::Comma);
        let mut args = vec![first];
        while self.eat(Token::Comma)
            && let Some(arg) = self.bracketed(Self::type_if_any)
        {
            args.push(arg);
        }
        (args, has_comma)
    }

    /// At the `[` of `name []T`, `name [N]T` or `Name[A, B]`. Gives the name only if it is not part of the type.
    pub(super) fn field_or_instance(&mut self, name: Ident) -> (Option<Ident>, Expr) {
        let bracket = self.bump();
        if matches!(self.token(), Token::RBracket | Token::Ellipsis) {
            return (Some(name), self.array_or_slice_type(bracket));
        }
        let first = self.bracketed(Self::expr);
        let (mut indices, has_comma) = self.more_type_args(first);
        let close = self.expect(Token::RBracket);
        if indices.len() == 1
            && let Some(elem) = self.type_if_any()
        {
            if has_comma {
                self.syntax_error(close, "unexpected comma; expected ]");
            }
            let kind = ExprKind::ArrayType { len: indices.pop().map(Box::new), elem: Box::new(elem) };
            return (Some(name), self.node(bracket, kind));
        }
        (None, self.suffixed(name_expr(name), bracket, |base| ExprKind::Index { base, indices }))
    }

    fn struct_type(&mut self) -> ExprKind {
        let place = " in struct type; possibly missing semicolon or newline or }";
        ExprKind::StructType(self.members(place, Self::field))
    }

    fn members<T>(&mut self, place: &str, member: fn(&mut Self) -> Option<T>) -> Vec<T> {
        let mut members = Vec::new();
        self.expect(Token::LBrace);
        self.sequence(|token| token == Token::RBrace, place, |parser| members.extend(member(parser)));
        self.expect(Token::RBrace);
        members
    }

    fn field(&mut self) -> Option<Field> {
        let (names, ty) = match self.token() {
            Token::Name => {
                let name = self.ident();
                match self.token() {
                    Token::Dot | Token::Literal(_) | Token::BadLiteral | Token::Semicolon | Token::RBrace => {
                        (Vec::new(), self.type_name(name))
                    }
                    Token::LBracket => {
                        let (name, ty) = self.field_or_instance(name);
                        (name.into_iter().collect(), ty)
                    }
                    _ => (self.more_idents(name), self.ty()),
                }
            }
            STAR | Token::LParen => (Vec::new(), self.embedded_type()),
            _ => {
                self.expected("field name or embedded type");
                return None;
            }
        };
        let embedded = names.is_empty();
        let names = if embedded { vec![self.embedded_name(&ty)] } else { names };
        Some(Field { names, embedded, ty, tag: self.tag() })
    }

    fn embedded_type(&mut self) -> Expr {
        if self.at(Token::LParen) {
            self.syntax_error(self.pos(), "cannot parenthesize embedded type");
            self.bump();
            let ty = self.nested(Self::embedded_type);
            self.eat(Token::RParen);
            ty
        } else if self.at(STAR) {
            let pos = self.bump();
            if self.at(STAR) {
                self.expected("name");
            }
            let base = Box::new(self.nested(Self::embedded_type));
            self.node(pos, ExprKind::Star(base))
        } else {
            let name = self.ident();
            self.type_name(name)
        }
    }

    fn embedded_name(&mut self, mut ty: &Expr) -> Ident {
        while let ExprKind::Star(base) | ExprKind::Index { base, .. } = &ty.kind {
            ty = base;
        }
        let (pos, name) = match ty.kind {
            ExprKind::Selector { name, .. } => (name.pos, name.name),
            _ => (ty.pos, ty.as_name().unwrap_or(sym!("_"))),
        };
        Ident { id: self.new_id(), pos, name }
    }

    fn tag(&mut self) -> Option<(Pos, Literal)> {
        match self.token() {
            Token::Literal(LiteralKind::String) => return Some((self.pos(), self.literal(LiteralKind::String))),
            Token::Literal(_) => self.syntax_error(self.pos(), "struct field tag must be a string"),
            Token::BadLiteral => {}
            _ => return None,
        }
        self.bump();
        None
    }

    fn interface_type(&mut self) -> ExprKind {
        let place = " in interface type; possibly missing semicolon or newline or }";
        ExprKind::InterfaceType(self.members(place, |parser| Some(parser.interface_elem())))
    }

    fn interface_elem(&mut self) -> InterfaceElem {
        let first = if self.at(Token::Name) {
            let name = self.ident();
            let ty = match self.token() {
                Token::LParen => None,
                Token::LBracket => self.instance_or_method_type_params(name),
                _ => Some(self.type_name(name)),
            };
            match ty {
                Some(ty) => ty,
                None => {
                    let (pos, signature) = (self.pos(), Box::new(self.signature()));
                    return InterfaceElem::Method { name, ty: self.node(pos, ExprKind::FuncType(signature)) };
                }
            }
        } else {
            self.union_term()
        };
        InterfaceElem::Embedded(self.union_from(first))
    }

    /// At the `[` after a name in an interface. Gives nothing if a method has type parameters, which is an error.
    fn instance_or_method_type_params(&mut self, name: Ident) -> Option<Expr> {
        let bracket = self.bump();
        if self.at(Token::RBracket) {
            let close = self.bump();
            let is_method = self.at(Token::LParen);
            self.error(close, if is_method { "empty type parameter list" } else { "empty type argument list" });
            return (!is_method).then(|| name_expr(name));
        }
        let mut indices = Vec::new();
        let mut first_constrained = None;
        self.comma_list("parameter list", Token::RBracket, |parser| {
            let (name, ty) = parser.bracketed(Self::type_arg_or_type_param);
            first_constrained = first_constrained.or(name);
            indices.push(ty);
            true
        });
        if first_constrained.is_some() {
            self.error(bracket, "interface method must have no type parameters");
            return None;
        }
        if indices.is_empty() {
            indices.push(self.bad_expr());
        }
        Some(self.suffixed(name_expr(name), bracket, |base| ExprKind::Index { base, indices }))
    }

    fn type_arg_or_type_param(&mut self) -> (Option<Ident>, Expr) {
        if !self.at(Token::Name) {
            return (None, self.ty());
        }
        let name = self.ident();
        match self.token() {
            Token::LBracket => self.field_or_instance(name),
            Token::Dot => (None, self.type_name(name)),
            _ => self.type_if_any().map_or((None, name_expr(name)), |constraint| (Some(name), constraint)),
        }
    }

    pub(super) fn union_from(&mut self, mut union: Expr) -> Expr {
        self.chain(|parser| {
            while parser.at(BAR) {
                let pos = parser.bump();
                let right = Box::new(parser.union_term());
                union = parser.suffixed(union, pos, |left| ExprKind::Binary { op: BinaryOp::Or, left, right });
                parser.add_link();
            }
            union
        })
    }

    pub(super) fn union_term(&mut self) -> Expr {
        if self.at(Token::Tilde) {
            let pos = self.bump();
            let operand = Box::new(self.ty());
            return self.node(pos, ExprKind::Unary { op: UnaryOp::Tilde, operand });
        }
        self.type_if_any().unwrap_or_else(|| {
            let bad = self.bad_expr();
            self.expected("~ term or type");
            bad
        })
    }
}
