//! The package clause, imports and declarations.

use gantry_base::{Symbol, sym};
use gantry_contract::Release;

use super::params::ParamKind;
use super::{Parser, name_expr};
use crate::ast::*;
use crate::directive::{Directives, Subject};
use crate::errors::Errors;
use crate::scanner::Scanner;
use crate::token::{BAR, STAR, Token};
use crate::{branches, literal};

const AFTER_DECLARATION: &str = " after top level declaration";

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
            self.give_up("package statement must be first");
            return preamble;
        }
        let name = self.ident();
        self.expect(Token::Semicolon);
        if self.obstacle.take().is_some() {
            self.scanner.skip_to_end();
            return preamble;
        }
        (preamble.package_name, preamble.package_name_pos) = (name.name, name.pos);
        self.sequence(
            |token| token != Token::Import,
            AFTER_DECLARATION,
            |parser| {
                preamble.imports.extend(parser.specs(Subject::Other, Self::import_spec));
            },
        );
        preamble
    }

    /// Parses to the end of the text.
    pub fn top_level_decls(&mut self, imports: &mut Vec<Import>) -> Vec<Decl> {
        let mut decls: Vec<Decl> = Vec::new();
        let mut follows_import = true;
        self.sequence(
            |_| false,
            AFTER_DECLARATION,
            |parser| {
                parser.next_id = 0;
                let start = parser.pos();
                let followed_import = std::mem::replace(&mut follows_import, parser.at(Token::Import));
                let kind = match parser.token() {
                    Token::Func => DeclKind::Func(parser.func_decl()),
                    Token::Const | Token::Var | Token::Type => DeclKind::Group(parser.group()),
                    Token::Import => {
                        if !followed_import {
                            parser.syntax_error(start, "imports must appear before other declarations");
                        }
                        return imports.extend(parser.specs(Subject::Other, Self::import_spec));
                    }
                    Token::LBrace if decls.last().is_some_and(lacks_body) => {
                        return parser.halt("unexpected semicolon or newline before {");
                    }
                    _ => return parser.halt("non-declaration statement outside function body"),
                };
                decls.push(Decl { span: parser.span_from(start), node_count: parser.next_id, kind });
            },
        );
        decls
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
        let place = " in grouped declaration; possibly missing semicolon or newline or )";
        self.sequence(
            |token| token == Token::RParen,
            place,
            |parser| {
                let pragmas = parser.scanner.directives.claim(parser.scanner.previous_end, subject);
                specs.push(spec(parser, pragmas));
            },
        );
        self.expect(Token::RParen);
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
                self.halt("missing import path");
                return import;
            }
        }
        self.bump();
        import
    }

    fn eat_assign(&mut self) -> bool {
        if self.at(Token::Define) {
            self.expected("=");
        }
        self.eat(Token::Assign)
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
            self.bad_expr()
        });
        TypeSpec { span: self.span_from(name.pos), pragmas, name, type_params, is_alias, ty }
    }

    /// After `type T`, `[` opens type parameters or an array or slice type.
    fn type_params_or_array(&mut self) -> (Vec<Param>, Option<Expr>) {
        let bracket = self.bump();
        if !self.at(Token::Name) {
            return (Vec::new(), Some(self.array_or_slice_type(bracket)));
        }
        let name = self.ident();
        if self.follows_type_param() {
            return (self.params(ParamKind::Type, Some(name)), None);
        }
        let length = self.bracketed(|parser| parser.expr_from(name_expr(name)));
        (Vec::new(), Some(self.array_type(bracket, Some(length))))
    }

    /// After `type T[P`. The spec reads the brackets as an array's length whenever they hold a valid expression.
    fn follows_type_param(&self) -> bool {
        match self.token() {
            STAR | Token::LParen => self.is_at_constraint_only(),
            Token::RBracket | Token::Dot | Token::LBrace | Token::Binary(_) => false,
            _ => true,
        }
    }

    /// Both a constraint and the rest of an expression can begin so. A second parser tries the first reading.
    fn is_at_constraint_only(&self) -> bool {
        // Trials within trials would take exponential time. They need a type declared within a constraint.
        if self.is_trial {
            return false;
        }
        let rest = &self.scanner.text[self.pos() as usize..];
        let directives = Directives::new(Symbol::default(), self.scanner.release());
        let scanner = Scanner::new(rest, 0, Errors::default(), directives);
        let mut trial = Parser { is_trial: true, depth: self.depth, ..Parser::new(scanner) };
        let mut has_literal = false;
        loop {
            has_literal |= !is_built_from_a_name(&trial.union_term());
            if !trial.eat(BAR) {
                return trial.at(Token::Comma) || trial.at(Token::RBracket) && has_literal;
            }
        }
    }

    fn func_decl(&mut self) -> Box<FuncDecl> {
        let pragmas = self.scanner.directives.claim(self.scanner.previous_end, Subject::Func);
        self.bump();
        let pos = self.pos();
        let is_method = self.eat(Token::LParen);
        let receiver = if is_method { self.receiver() } else { None };
        let (name, type_params, signature) = if self.at(Token::Name) {
            let name = self.ident();
            let may_be_generic = !is_method || self.scanner.release() >= Release::Go127;
            let type_params = if may_be_generic { self.func_type_params() } else { self.refuse_type_params("method") };
            (name, type_params, self.signature())
        } else {
            let blank = Ident { id: self.new_id(), pos: self.pos(), name: sym!("_") };
            self.expected(if is_method { "name" } else { "name or (" });
            (blank, Vec::new(), Signature::default())
        };
        let body = self.at(Token::LBrace).then(|| self.pass_known_body().unwrap_or_else(|| self.func_body().into()));
        Box::new(FuncDecl { pos, pragmas, receiver, name, type_params, signature, body })
    }

    fn pass_known_body(&mut self) -> Option<Body> {
        let (ahead, text) = self.known.as_mut()?;
        let (&known, rest) = ahead.split_first().filter(|(known, _)| known.start == self.scanner.start)?;
        *ahead = rest;
        let first_id = std::mem::replace(&mut self.next_id, known.node_count);
        let body = Body::waiting(known, (*text).clone(), first_id, self.scanner.release());
        (self.scanner.token, self.scanner.end) = (Token::RBrace, known.end);
        self.scanner.advance();
        Some(body)
    }

    pub fn body_alone(&mut self, first_id: u32) -> Block {
        self.next_id = first_id;
        self.func_body()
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

fn lacks_body(decl: &Decl) -> bool {
    matches!(&decl.kind, DeclKind::Func(func) if func.body.is_none())
}

/// Such a type is spelled like an expression too.
fn is_built_from_a_name(mut ty: &Expr) -> bool {
    while let ExprKind::Star(inner) | ExprKind::Paren(inner) = &ty.kind {
        ty = inner;
    }
    matches!(ty.kind, ExprKind::Name(_) | ExprKind::Selector { .. } | ExprKind::Index { .. })
}
