//! Expressions.

use super::{Parser, name_expr};
use crate::ast::*;
use crate::token::{STAR, Token};

impl Parser<'_> {
    pub(super) fn expr(&mut self) -> Expr {
        self.expr_above(0)
    }

    pub(super) fn expr_list(&mut self) -> Vec<Expr> {
        let first = self.expr();
        self.more_exprs(first)
    }

    pub(super) fn more_exprs(&mut self, first: Expr) -> Vec<Expr> {
        let mut exprs = vec![first];
        while self.eat(Token::Comma) {
            exprs.push(self.expr());
        }
        exprs
    }

    /// Continues an expression whose first operand has been read.
    pub(super) fn expr_from(&mut self, operand: Expr) -> Expr {
        self.chain(|parser| {
            let left = parser.suffixes(operand);
            parser.operators(left, 0)
        })
    }

    /// Takes only operators of a higher precedence.
    fn expr_above(&mut self, precedence: u8) -> Expr {
        self.chain(|parser| {
            let left = parser.unary();
            parser.operators(left, precedence)
        })
    }

    #[inline]
    fn operators(&mut self, mut left: Expr, precedence: u8) -> Expr {
        while let Token::Binary(op) = self.token()
            && op.precedence() > precedence
        {
            let pos = self.bump();
            let right = Box::new(self.expr_above(op.precedence()));
            left = self.suffixed(left, pos, |left| ExprKind::Binary { op, left, right });
            self.add_link();
        }
        left
    }

    /// Makes `first` the first operand of a new expression, which is reported at `pos`.
    pub(super) fn suffixed(&mut self, first: Expr, pos: Pos, kind: impl FnOnce(Box<Expr>) -> ExprKind) -> Expr {
        Expr { id: self.new_id(), start: first.start, pos, kind: kind(Box::new(first)) }
    }

    fn unary(&mut self) -> Expr {
        self.nested(|parser| {
            let op = match parser.token() {
                STAR => None,
                Token::Binary(BinaryOp::Add) => Some(UnaryOp::Plus),
                Token::Binary(BinaryOp::Sub) => Some(UnaryOp::Neg),
                Token::Binary(BinaryOp::Xor) => Some(UnaryOp::Complement),
                Token::Binary(BinaryOp::And) => Some(UnaryOp::Address),
                Token::Not => Some(UnaryOp::Not),
                Token::Tilde => Some(UnaryOp::Tilde),
                Token::Arrow => Some(UnaryOp::Recv),
                _ => {
                    let operand = parser.operand();
                    return parser.suffixes(operand);
                }
            };
            let pos = parser.bump();
            let operand = Box::new(parser.unary());
            match op {
                None => parser.node(pos, ExprKind::Star(operand)),
                Some(UnaryOp::Recv) if matches!(operand.kind, ExprKind::ChanType { .. }) => {
                    parser.receive_only(pos, *operand)
                }
                Some(op) => parser.node(pos, ExprKind::Unary { op, operand }),
            }
        })
    }

    /// Joins an arrow to the channel type after it. In `<-chan<- chan T` each arrow moves to the next `chan`.
    fn receive_only(&mut self, arrow: Pos, mut channel: Expr) -> Expr {
        (channel.start, channel.pos) = (arrow, arrow);
        let mut ty = &mut channel;
        loop {
            if !matches!(ty.kind, ExprKind::ChanType { .. }) {
                self.syntax_error(self.pos(), &format!("unexpected {ty}, expected chan"));
            }
            let ExprKind::ChanType { dir, elem } = &mut ty.kind else { break };
            match std::mem::replace(dir, ChanDir::Recv) {
                ChanDir::Send => ty = elem,
                ChanDir::Both => break,
                ChanDir::Recv => {
                    self.syntax_error(self.pos(), "unexpected <-, expected chan");
                    break;
                }
            }
        }
        channel
    }

    pub(super) fn literal(&mut self, kind: LiteralKind) -> Literal {
        let literal = Literal { kind, text: self.scanner.token_text().into() };
        self.bump();
        literal
    }

    fn operand(&mut self) -> Expr {
        let pos = self.pos();
        let kind = match self.token() {
            Token::Name => return name_expr(self.ident()),
            Token::Literal(kind) => ExprKind::Literal(self.literal(kind)),
            Token::BadLiteral => {
                self.bump();
                ExprKind::Bad
            }
            Token::LParen => {
                self.bump();
                let inner = self.bracketed(Self::expr);
                self.expect(Token::RParen);
                ExprKind::Paren(Box::new(inner))
            }
            Token::Func => self.func_lit_or_type(),
            Token::LBracket | Token::Chan | Token::Map | Token::Struct | Token::Interface => return self.ty(),
            _ => {
                self.expected("expression");
                ExprKind::Bad
            }
        };
        self.node(pos, kind)
    }

    #[inline(never)]
    fn func_lit_or_type(&mut self) -> ExprKind {
        self.bump();
        let signature = self.func_type();
        if self.at(Token::LBrace) {
            ExprKind::FuncLit(Box::new(FuncLit { signature, body: self.func_body() }))
        } else {
            ExprKind::FuncType(Box::new(signature))
        }
    }

    #[inline]
    fn suffixes(&mut self, mut expr: Expr) -> Expr {
        loop {
            expr = match self.token() {
                Token::Dot => self.selector_or_assertion(expr),
                Token::LBracket => self.bracketed(|parser| parser.index_or_slice(expr)),
                Token::LParen => self.bracketed(|parser| parser.call(expr)),
                Token::LBrace if self.can_be_literal_type(expr.unparen()) => {
                    if matches!(expr.kind, ExprKind::Paren(_)) {
                        self.syntax_error(self.pos(), "cannot parenthesize type in composite literal");
                    }
                    self.composite(Some(expr))
                }
                _ => return expr,
            };
            self.add_link();
        }
    }

    /// The spec's `LiteralType`. In a header, a brace after a type's name opens the block.
    fn can_be_literal_type(&self, expr: &Expr) -> bool {
        use ExprKind::*;
        let without_arguments = if let Index { base, .. } = &expr.kind { base } else { expr };
        let is_type_name = matches!(without_arguments.kind, Name(_) | Selector { .. });
        is_type_name && !self.in_header
            || matches!(expr.kind, ArrayType { .. } | SliceType(_) | StructType(_) | MapType { .. })
    }

    fn selector_or_assertion(&mut self, base: Expr) -> Expr {
        let pos = self.bump();
        if self.at(Token::Name) {
            let name = self.ident();
            self.suffixed(base, pos, |base| ExprKind::Selector { base, name })
        } else if self.eat(Token::LParen) {
            let ty = (!self.eat(Token::Type)).then(|| Box::new(self.ty()));
            self.expect(Token::RParen);
            self.suffixed(base, pos, |base| match ty {
                Some(ty) => ExprKind::Assert { base, ty },
                None => ExprKind::TypeGuard(base),
            })
        } else {
            self.expected("name or (");
            base
        }
    }

    fn index_or_slice(&mut self, base: Expr) -> Expr {
        let pos = self.bump();
        let first = self.bound();
        if self.at(Token::Colon) {
            return self.slice(base, pos, first);
        }
        match (&first, self.token()) {
            (None, _) => self.expected("operand"),
            (_, Token::Comma | Token::RBracket) => {}
            _ => self.expected("comma, : or ]"),
        }
        let first = first.unwrap_or_else(|| self.bad_expr());
        let indices = self.more_type_args(first);
        self.expect(Token::RBracket);
        self.suffixed(base, pos, |base| ExprKind::Index { base, indices })
    }

    /// What stands before the next colon or the closing bracket, if anything does.
    fn bound(&mut self) -> Option<Expr> {
        (!matches!(self.token(), Token::Colon | Token::RBracket)).then(|| self.expr())
    }

    /// At the first colon.
    fn slice(&mut self, base: Expr, pos: Pos, low: Option<Expr>) -> Expr {
        // Each further bound, and where it ends.
        let mut bounds = Vec::new();
        while bounds.len() < 2 && self.eat(Token::Colon) {
            bounds.push((self.bound(), self.pos()));
        }
        if bounds.len() == 2 {
            for ((bound, end), which) in bounds.iter_mut().zip(["middle", "final"]).filter(|(it, _)| it.0.is_none()) {
                self.error(*end, format!("{which} index required in 3-index slice"));
                *bound = Some(self.node(*end, ExprKind::Bad));
            }
        }
        self.expect(Token::RBracket);
        let mut bounds = bounds.into_iter().map(|(bound, _)| bound);
        let [low, high, max] = [low, bounds.next().flatten(), bounds.next().flatten()].map(|it| it.map(Box::new));
        self.suffixed(base, pos, |base| ExprKind::Slice { base, low, high, max })
    }

    fn call(&mut self, func: Expr) -> Expr {
        let pos = self.bump();
        let (mut args, mut spread) = (Vec::new(), false);
        self.comma_list("argument list", Token::RParen, |parser| {
            let arg = parser.expr();
            // Most calls have one or two arguments, and a first push would make room for four.
            if args.is_empty() {
                args.reserve_exact(1 + usize::from(parser.at(Token::Comma)));
            }
            args.push(arg);
            spread = parser.eat(Token::Ellipsis);
            !spread
        });
        self.suffixed(func, pos, |func| ExprKind::Call { func, args, spread })
    }

    #[inline(never)]
    fn composite(&mut self, ty: Option<Expr>) -> Expr {
        let pos = self.bump();
        let mut elements = Vec::new();
        let rbrace = self.bracketed(|parser| {
            parser.comma_list("composite literal", Token::RBrace, |parser| {
                let first = parser.element_part();
                elements.push(match parser.eat(Token::Colon) {
                    true => Element { key: Some(first), value: parser.element_part() },
                    false => Element { key: None, value: first },
                });
                true
            })
        });
        let start = ty.as_ref().map_or(pos, |ty| ty.start);
        Expr { id: self.new_id(), start, pos, kind: ExprKind::Composite(Box::new(Composite { ty, elements, rbrace })) }
    }

    fn element_part(&mut self) -> Expr {
        if self.at(Token::LBrace) { self.nested(|parser| parser.composite(None)) } else { self.expr() }
    }
}
