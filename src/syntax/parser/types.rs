//! Type names and type literals.

use gantry_base::sym;

use super::item::Item;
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
            self.more_type_args(first)
        };
        self.expect(Token::RBracket);
        self.suffixed(ty, pos, |base| ExprKind::Index { base, indices })
    }

    pub(super) fn more_type_args(&mut self, first: Expr) -> Vec<Expr> {
        let mut args = vec![first];
        while self.eat(Token::Comma)
            && let Some(arg) = self.bracketed(Self::type_if_any)
        {
            args.push(arg);
        }
        args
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
        let item = match self.token() {
            Token::Name => self.item()?,
            STAR | Token::LParen => Item::Type(self.embedded_type()),
            _ => {
                self.expected("field name or embedded type");
                return None;
            }
        };
        let is_complete =
            matches!(self.token(), Token::Literal(_) | Token::BadLiteral | Token::Semicolon | Token::RBrace);
        let (names, ty, embedded) = match item {
            Item::Declaration(name, ty) => (vec![name], ty, false),
            Item::Name(first) if !is_complete => (self.more_idents(first), self.ty(), false),
            Item::Name(_) | Item::Type(_) => {
                let ty = item.into_type();
                (vec![self.embedded_name(&ty)], ty, true)
            }
        };
        Some(Field { names, embedded, ty, tag: self.tag() })
    }

    /// `[ "*" ] TypeName [ TypeArgs ]`. Parentheses are reported and dropped.
    fn embedded_type(&mut self) -> Expr {
        let pos = self.pos();
        if self.eat(STAR) {
            if self.at(STAR) {
                self.expected("name");
            }
            let base = Box::new(self.nested(Self::embedded_type));
            return self.node(pos, ExprKind::Star(base));
        }
        if !self.at(Token::LParen) {
            let name = self.ident();
            return self.type_name(name);
        }
        self.syntax_error(pos, "cannot parenthesize embedded type");
        self.bump();
        let ty = self.nested(Self::embedded_type);
        self.eat(Token::RParen);
        ty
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
        if !self.at(Token::Name) {
            let first = self.union_term();
            return InterfaceElem::Embedded(self.union_from(first));
        }
        let name = self.ident();
        match self.token() {
            Token::LParen => self.method_elem(name),
            Token::LBracket => self.elem_with_brackets(name),
            _ => {
                let first = self.type_name(name);
                InterfaceElem::Embedded(self.union_from(first))
            }
        }
    }

    fn method_elem(&mut self, name: Ident) -> InterfaceElem {
        let pos = self.pos();
        let signature = Box::new(self.signature());
        InterfaceElem::Method { name, ty: self.node(pos, ExprKind::FuncType(signature)) }
    }

    /// Only an instance may stand here, but brackets that declare names are reported as a method's type parameters.
    fn elem_with_brackets(&mut self, name: Ident) -> InterfaceElem {
        let open = self.bump();
        let (items, close) =
            self.items(Token::RBracket, |parser| Some(parser.item().unwrap_or_else(|| Item::Type(parser.ty()))));
        let first = match items[..] {
            [] if self.at(Token::LParen) => {
                self.error(close, "empty type parameter list");
                return self.method_elem(name);
            }
            [] => {
                self.error(close, "empty type argument list");
                name_expr(name)
            }
            _ if items.iter().any(Item::is_declaration) => {
                self.error(open, "interface method must have no type parameters");
                return self.method_elem(name);
            }
            _ => {
                let indices = items.into_iter().map(Item::into_type).collect();
                self.suffixed(name_expr(name), open, |base| ExprKind::Index { base, indices })
            }
        };
        InterfaceElem::Embedded(self.union_from(first))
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
