//! A recursive-descent parser. This file holds what all productions share: tokens, errors and depth.

mod decl;
mod expr;
mod item;
mod params;
mod recovery;
mod stmt;
mod types;

use std::sync::Arc;

use gantry_base::sym;

use self::recovery::OpenBrackets;
use crate::ast::{Expr, ExprKind, Ident, NodeId, Pos};
use crate::body::KnownBody;
use crate::scanner::Scanner;
use crate::token::Token;

/// Bounds the height of the tree, so that every later stage may recurse over it.
const MAX_HEIGHT: u32 = 50_000;
/// What a nested construct adds to the height. A link in a chain such as `a + b + c` adds 1, as it takes less stack.
const NESTING_HEIGHT: u32 = 5;

pub(crate) struct Parser<'a> {
    pub scanner: Scanner<'a>,
    /// The bodies ahead that need no parsing yet, and the text that they will need.
    pub known: Option<(&'a [KnownBody], &'a Arc<String>)>,
    next_id: u32,
    brackets: OpenBrackets,
    /// The token at which the parser has halted.
    obstacle: Option<Token>,
    /// Whether this parser only tries a reading of the text for another.
    is_trial: bool,
    /// Set in the header of an `if`, `for` or `switch`, where `T {` is not a composite literal.
    in_header: bool,
    in_function: bool,
    /// Whether the innermost function has declared a label so far.
    has_labels: bool,
    /// How many of the errors are about branches and labels.
    branch_errors: usize,
    /// The height above the current node.
    depth: u32,
    /// The greatest height within the innermost chain.
    peak: u32,
}

impl<'a> Parser<'a> {
    pub fn new(mut scanner: Scanner<'a>) -> Self {
        scanner.advance();
        Parser {
            scanner,
            known: None,
            next_id: 0,
            brackets: OpenBrackets::default(),
            obstacle: None,
            is_trial: false,
            in_header: false,
            in_function: false,
            has_labels: false,
            branch_errors: 0,
            depth: 0,
            peak: 0,
        }
    }

    fn token(&self) -> Token {
        self.scanner.token
    }

    fn at(&self, token: Token) -> bool {
        self.scanner.token == token
    }

    fn at_newline(&self) -> bool {
        self.at(Token::Semicolon) && self.scanner.token_text().is_empty()
    }

    fn pos(&self) -> Pos {
        self.scanner.start
    }

    /// Moves on, and gives the position of the token that was passed.
    fn bump(&mut self) -> Pos {
        let pos = self.pos();
        if self.obstacle.is_none() {
            self.brackets.pass(self.token());
            self.scanner.advance();
        }
        pos
    }

    fn eat(&mut self, token: Token) -> bool {
        let found = self.at(token);
        if found {
            self.bump();
        }
        found
    }

    fn expect(&mut self, token: Token) -> Pos {
        if !self.at(token) {
            self.expected(token.wanted());
        }
        self.bump()
    }

    fn new_id(&mut self) -> NodeId {
        self.next_id += 1;
        NodeId(self.next_id - 1)
    }

    /// An expression that is reported at its first token.
    fn node(&mut self, pos: Pos, kind: ExprKind) -> Expr {
        Expr { id: self.new_id(), start: pos, pos, kind }
    }

    fn bad_expr(&mut self) -> Expr {
        self.node(self.pos(), ExprKind::Bad)
    }

    fn ident(&mut self) -> Ident {
        let (id, pos) = (self.new_id(), self.pos());
        let name = if self.at(Token::Name) {
            self.scanner.name
        } else {
            self.expected("name");
            sym!("_")
        };
        self.bump();
        Ident { id, pos, name }
    }

    fn more_idents(&mut self, first: Ident) -> Vec<Ident> {
        let mut names = vec![first];
        while self.eat(Token::Comma) {
            names.push(self.ident());
        }
        names
    }

    /// Parses `[ item { "," item } [ "," ] ]`, then `close`, whose position it gives. `item` says whether more may come.
    fn comma_list(&mut self, what: &str, close: Token, mut item: impl FnMut(&mut Self) -> bool) -> Pos {
        while !self.at(close) && !self.at(Token::Eof) {
            let is_last = !item(self);
            if !self.at(close) && !self.eat(Token::Comma) {
                self.unexpected(&format!(" in {what}; possibly missing comma or {}", close.wanted()));
            }
            if is_last {
                break;
            }
        }
        self.expect(close)
    }

    /// Parses something between brackets, where a composite literal is never ambiguous.
    fn bracketed<T>(&mut self, parse: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.in_header, false);
        let parsed = parse(self);
        self.in_header = outer;
        parsed
    }

    /// Every cycle of productions passes through here.
    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> T) -> T {
        self.depth += NESTING_HEIGHT;
        self.reach(self.depth);
        let parsed = parse(self);
        self.depth -= NESTING_HEIGHT;
        parsed
    }

    /// Parses a chain, which grows at its root: `parse` calls [`Self::add_link`] for each new root.
    fn chain(&mut self, parse: impl FnOnce(&mut Self) -> Expr) -> Expr {
        let outer = std::mem::replace(&mut self.peak, self.depth);
        let parsed = parse(self);
        self.peak = self.peak.max(outer);
        parsed
    }

    fn add_link(&mut self) {
        self.reach(self.peak + 1);
    }

    fn reach(&mut self, height: u32) {
        self.peak = self.peak.max(height);
        if height > MAX_HEIGHT {
            self.give_up("exceeded max nesting depth");
        }
    }

    /// An error after which the tree is still worth checking.
    fn error(&mut self, pos: Pos, message: impl Into<String>) {
        if self.obstacle.is_none() {
            self.scanner.errors.report(pos, message);
        }
    }

    #[cold]
    fn syntax_error(&mut self, pos: Pos, message: &str) {
        // At a halt, or where skipping ran into the end of the file, every open construct is unfinished.
        if !self.at(Token::Eof) || self.scanner.errors.count() == 0 {
            self.scanner.errors.report_syntax(pos, message);
        }
    }

    #[cold]
    fn unexpected(&mut self, context: &str) {
        self.halt(&format!("unexpected {}{context}", self.describe_token()));
    }

    #[cold]
    fn expected(&mut self, what: &str) {
        self.unexpected(&format!(", expected {what}"));
    }

    fn describe_token(&self) -> String {
        let text = self.scanner.token_text();
        match self.token() {
            Token::Name => format!("name {text}"),
            Token::Literal(_) | Token::BadLiteral => format!("literal {text}"),
            Token::Comma => "comma".into(),
            Token::Semicolon if text == ";" => "semicolon".into(),
            _ if self.pos() as usize == self.scanner.text.len() => "EOF".into(),
            Token::Semicolon => "newline".into(),
            _ if Token::of_word(text) != Token::Name => format!("keyword {text}"),
            _ => text.into(),
        }
    }
}

fn name_expr(ident: Ident) -> Expr {
    Expr { id: ident.id, start: ident.pos, pos: ident.pos, kind: ExprKind::Name(ident.name) }
}
