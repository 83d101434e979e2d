//! The package clause, imports and declarations.

use gantry_base::{Symbol, sym};

use super::params::ParamKind;
use super::{Parser, name_expr};
use crate::ast::*;
use crate::directive::Subject;
use crate::token::Token;
use crate::{branches, literal};

const DECLARATION_KEYWORDS: [Token; 5] = [Token::Import, Token::Const, Token::Type, Token::Var, Token::Func];

/// What a file begins with.
#[derive(Default)]
pub(crate) struct Preamble {
    pub package_pos: Pos,
    pub package_name: Symbol,
    pub package_name_pos: Pos,
    pub build_constraint: Option<Box<str>>,
    pub imports: Vec<Import>,
}

impl Parser<'_> {
    /// Without a package clause the text is probably not Go, and the rest of it is skipped.
    pub fn preamble(&mut self) -> Preamble {
        let pragmas = self.scanner.directives.claim(0, Subject::Package);
        let build_constraint = pragmas.into_iter().find(|pragma| pragma.name == "go:build").map(|pragma| pragma.args);
        let mut preamble = Preamble { package_pos: self.pos(), build_constraint, ..Preamble::default() };
        if !self.eat(Token::Package) {
            self.syntax_error(self.pos(), "package statement must be first");
            self.scanner.skip_to_end();
            return preamble;
        }
        let (is_named, name) = (self.at(Token::Name), self.ident());
        if !is_named || !self.at(Token::Semicolon) {
            self.expected(Token::Semicolon.wanted());
            self.scanner.skip_to_end();
            return preamble;
        }
        self.bump();
        (preamble.package_name, preamble.package_name_pos) = (name.name, name.pos);
        while self.at(Token::Import) {
            preamble.imports.extend(self.specs(Subject::Other, Self::import_spec));
            self.end_top_level();
        }
        preamble
    }

    /// Parses to the end of the text.
    pub fn top_level_decls(&mut self, imports: &mut Vec<Import>) -> Vec<Decl> {
        let mut decls: Vec<Decl> = Vec::new();
        let mut follows_import = true;
        while !self.at(Token::Eof) {
            self.next_id = 0;
            let start = self.pos();
            let followed_import = std::mem::replace(&mut follows_import, self.at(Token::Import));
            let kind = match self.token() {
                Token::Func => DeclKind::Func(self.func_decl()),
                Token::Const | Token::Var | Token::Type => DeclKind::Group(self.group()),
                Token::Import => {
                    if !followed_import {
                        self.syntax_error(start, "imports must appear before other declarations");
                    }
                    imports.extend(self.specs(Subject::Other, Self::import_spec));
                    self.end_top_level();
                    continue;
                }
                _ => {
                    self.stray_top_level(decls.last());
                    continue;
                }
            };
            decls.push(Decl { span: self.span_from(start), node_count: self.next_id, kind });
            self.end_top_level();
        }
        decls
    }

    fn stray_top_level(&mut self, previous: Option<&Decl>) {
        let lacks_body = matches!(previous, Some(Decl { kind: DeclKind::Func(func), .. }) if func.body.is_none());
        let message = if self.at(Token::LBrace) && lacks_body {
            "unexpected semicolon or newline before {"
        } else {
            "non-declaration statement outside function body"
        };
        self.syntax_error(self.pos(), message);
        self.skip_to(&DECLARATION_KEYWORDS);
    }

    fn end_top_level(&mut self) {
        if !self.at(Token::Eof) && !self.eat(Token::Semicolon) {
            self.unexpected(" after top level declaration");
            self.skip_to(&DECLARATION_KEYWORDS);
        }
    }

    fn span_from(&self, start: Pos) -> Span {
        Span { start, end: self.scanner.previous_end.max(start) }
    }

    pub(super) fn group(&mut self) -> Group {
        match self.token() {
            Token::Const => Group::Const(self.specs(Subject::Other, Self::const_spec)),
            Token::Var => Group::Var(self.specs(Subject::Var, Self::var_spec)),
            _ => Group::Type(self.specs(Subject::Other, Self::type_spec)),
        }
    }

    /// Parses a keyword with one spec or a list of them, and gives each the pragmas before it.
    fn specs<T>(&mut self, subject: Subject, spec: fn(&mut Self, Vec<Pragma>) -> T) -> Vec<T> {
        let before_keyword = self.scanner.previous_end;
        self.bump();
        if !self.eat(Token::LParen) {
            let pragmas = self.scanner.directives.claim(before_keyword, subject);
            return vec![spec(self, pragmas)];
        }
        let mut specs = Vec::new();
        self.list("grouped declaration", Token::Semicolon, Token::RParen, |parser| {
            let pragmas = parser.scanner.directives.claim(parser.scanner.previous_end, subject);
            specs.push(spec(parser, pragmas));
            true
        });
        specs
    }

    fn import_spec(&mut self, _: Vec<Pragma>) -> Import {
        let pos = self.pos();
        let name = match self.token() {
            Token::Name => Some(self.ident().name),
            _ => self.eat(Token::Dot).then(|| sym!(".")),
        };
        let is_malformed = !self.at(Token::Literal(LiteralKind::String));
        let mut import =
            Import { pos, name, path: Symbol::default(), is_malformed, path_pos: self.pos(), may_be_unused: false };
        match self.token() {
            Token::Literal(LiteralKind::String) => {
                import.path = Symbol::new(&String::from_utf8_lossy(&literal::string_value(self.scanner.token_text())));
            }
            Token::Literal(_) => self.syntax_error(self.pos(), "import path must be a string"),
            Token::BadLiteral => {}
            _ => {
                self.syntax_error(self.pos(), "missing import path");
                self.skip_to(&[Token::Semicolon, Token::RParen]);
                return import;
            }
        }
        self.bump();
        import
    }

    /// Accepts `:=` after an error, because it is a common slip.
    fn eat_assign(&mut self) -> bool {
        if self.at(Token::Define) {
            self.expected("=");
        }
        self.eat(Token::Assign) || self.eat(Token::Define)
    }

    fn const_spec(&mut self, pragmas: Vec<Pragma>) -> ValueSpec {
        self.value_spec(pragmas, Self::type_if_any)
    }

    fn var_spec(&mut self, pragmas: Vec<Pragma>) -> ValueSpec {
        self.value_spec(pragmas, |parser| {
            (!matches!(parser.token(), Token::Assign | Token::Define)).then(|| parser.ty())
        })
    }

    fn value_spec(&mut self, pragmas: Vec<Pragma>, ty: fn(&mut Self) -> Option<Expr>) -> ValueSpec {
        let first = self.ident();
        let names = self.more_idents(first);
        let ty = ty(self);
        let values = if self.eat_assign() { self.expr_list() } else { Vec::new() };
        ValueSpec { span: self.span_from(first.pos), pragmas, names, ty, values }
    }

    fn type_spec(&mut self, pragmas: Vec<Pragma>) -> TypeSpec {
        let name = self.ident();
        let (type_params, ty) = if self.at(Token::LBracket) { self.type_params_or_array() } else { (Vec::new(), None) };
        let is_alias = ty.is_none() && self.eat_assign();
        let ty = ty.or_else(|| self.type_if_any()).unwrap_or_else(|| {
            self.unexpected(" in type declaration");
            self.skip_to(&[Token::Semicolon, Token::RParen]);
            self.bad_expr()
        });
        TypeSpec { span: self.span_from(name.pos), pragmas, name, type_params, is_alias, ty }
    }

    /// After `type T`, `[` opens type parameters or an array or slice type. What can be a length is one.
    fn type_params_or_array(&mut self) -> (Vec<Param>, Option<Expr>) {
        let bracket = self.bump();
        if !self.at(Token::Name) {
            return (Vec::new(), Some(self.array_or_slice_type(bracket)));
        }
        let name = self.ident();
        let mut constraint = None;
        if !self.at(Token::LBracket) {
            let length = self.bracketed(|parser| parser.expr_from(name_expr(name)));
            let is_parameter = match length.kind {
                ExprKind::Name(_) => !self.at(Token::RBracket),
                _ => reads_as_type_param(&length, self.at(Token::Comma)),
            };
            if !is_parameter {
                return (Vec::new(), Some(self.array_type(bracket, Some(length))));
            }
            constraint = without_leading_name(length);
        }
        (self.params(ParamKind::Type, Some((name, constraint))), None)
    }

    fn func_decl(&mut self) -> Box<FuncDecl> {
        let pragmas = self.scanner.directives.claim(self.scanner.previous_end, Subject::Func);
        self.bump();
        let pos = self.pos();
        let is_method = self.eat(Token::LParen);
        let receiver = if is_method { self.receiver() } else { None };
        let (name, type_params, signature) = if self.at(Token::Name) {
            let name = self.ident();
            let type_params = if is_method { self.refuse_type_params("method") } else { self.func_type_params() };
            (name, type_params, self.signature())
        } else {
            let blank = Ident { id: self.new_id(), pos: self.pos(), name: sym!("_") };
            self.expected(if is_method { "name" } else { "name or (" });
            self.skip_to(&[Token::LBrace, Token::Semicolon]);
            (blank, Vec::new(), Signature::default())
        };
        let body = self.at(Token::LBrace).then(|| self.func_body());
        Box::new(FuncDecl { pos, pragmas, receiver, name, type_params, signature, body })
    }

    fn receiver(&mut self) -> Option<Param> {
        let params = self.params(ParamKind::Fixed, None);
        match params.iter().map(|param| param.names.len().max(1)).sum() {
            0usize => self.error(self.pos(), "method has no receiver"),
            1 => {}
            _ => self.error(self.pos(), "method has multiple receivers"),
        }
        let mut receiver = params.into_iter().next()?;
        receiver.names.truncate(1);
        Some(receiver)
    }

    pub(super) fn func_body(&mut self) -> Block {
        let other_errors = |parser: &Self| parser.scanner.errors.count() - parser.branch_errors;
        let errors_before = other_errors(self);
        let outer = (self.in_function, self.has_labels);
        (self.in_function, self.has_labels) = (true, false);
        let mut body = self.bracketed(|parser| parser.block("function"));
        // A body with errors may have lost labels or loops. Its branches are resolved, but not blamed.
        let errors_after = other_errors(self);
        let errors = (errors_after == errors_before).then_some(&mut self.scanner.errors);
        branches::resolve(&mut body, self.has_labels, errors);
        self.branch_errors = self.scanner.errors.count() - errors_after;
        (self.in_function, self.has_labels) = outer;
        body
    }
}

/// Whether the expression is `P *C` or `P (C)`, perhaps with `| D`, and cannot be an array length.
fn reads_as_type_param(mut expr: &Expr, mut certain: bool) -> bool {
    loop {
        let (name, constraint) = match &expr.kind {
            ExprKind::Binary { op: BinaryOp::Or, left, right } => {
                certain |= is_certainly_type(right);
                expr = left;
                continue;
            }
            ExprKind::Binary { op: BinaryOp::Mul, left, right } => (left, &**right),
            ExprKind::Call { func, args, spread: false } if args.len() == 1 => (func, &args[0]),
            _ => return false,
        };
        return name.as_name().is_some() && (certain || is_certainly_type(constraint));
    }
}

fn is_certainly_type(expr: &Expr) -> bool {
    use ExprKind::*;
    match &expr.kind {
        ArrayType { .. } | SliceType(_) | StructType(_) | InterfaceType(_) => true,
        FuncType(_) | MapType { .. } | ChanType { .. } | Unary { op: UnaryOp::Tilde, .. } => true,
        Paren(inner) | Star(inner) | Unary { operand: inner, .. } => is_certainly_type(inner),
        Binary { left, right, .. } => is_certainly_type(left) || is_certainly_type(right),
        _ => false,
    }
}

/// The constraint in an expression for which [`reads_as_type_param`] holds.
fn without_leading_name(expr: Expr) -> Option<Expr> {
    let Expr { id, pos, kind, .. } = expr;
    let (start, kind) = match kind {
        ExprKind::Binary { op: BinaryOp::Or, left, right } => {
            let left = Box::new(without_leading_name(*left)?);
            (left.start, ExprKind::Binary { op: BinaryOp::Or, left, right })
        }
        ExprKind::Binary { right, .. } => (pos, ExprKind::Star(right)),
        ExprKind::Call { mut args, .. } => (pos, ExprKind::Paren(Box::new(args.pop()?))),
        _ => return None,
    };
    Some(Expr { id, start, pos, kind })
}
