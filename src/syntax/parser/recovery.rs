//! What the parser does at a token that no production accepts.
//!
//! It reports the token and *halts*: from then on it seems to stand at the end of the text, so every open production
//! returns what it has, and reports nothing. No production needs to know what may follow it.
//!
//! Go's grammar repeats declarations, specs, statements, fields and methods in one way, each ended by a semicolon. The
//! innermost such [sequence](Parser::sequence) resumes, where the broken item's brackets are closed and its line ends.

use super::Parser;
use crate::ast::Pos;
use crate::token::Token;

/// The brackets that have been passed and not yet closed, each as the token that closes it.
#[derive(Default)]
pub(super) struct OpenBrackets(Vec<Token>);

impl OpenBrackets {
    pub fn depth(&self) -> usize {
        self.0.len()
    }

    #[inline]
    pub fn pass(&mut self, token: Token) {
        match token {
            Token::LParen => self.0.push(Token::RParen),
            Token::LBracket => self.0.push(Token::RBracket),
            Token::LBrace => self.0.push(Token::RBrace),
            Token::RParen | Token::RBracket | Token::RBrace => self.0.truncate(self.depth_after(token)),
            _ => {}
        }
    }

    /// A brace also closes the round and square brackets that were left open in it. Those close only their partner.
    fn depth_after(&self, token: Token) -> usize {
        let reach = if token == Token::RBrace { self.depth() } else { 1 };
        let partner = self.0.iter().rev().take(reach).position(|&wanted| wanted == token);
        self.depth() - partner.map_or(0, |skipped| skipped + 1)
    }
}

impl Parser<'_> {
    /// Reports an error at the current token, from which the production cannot go on.
    #[cold]
    pub(super) fn halt(&mut self, message: &str) {
        self.halt_with_error_at(self.pos(), message);
    }

    #[cold]
    pub(super) fn halt_with_error_at(&mut self, pos: Pos, message: &str) {
        self.syntax_error(pos, message);
        self.stop();
    }

    fn stop(&mut self) {
        self.obstacle.get_or_insert(std::mem::replace(&mut self.scanner.token, Token::Eof));
    }

    /// Reports an error after which nothing more is read.
    #[cold]
    pub(super) fn give_up(&mut self, message: &str) {
        self.syntax_error(self.pos(), message);
        self.obstacle = None;
        self.scanner.skip_to_end();
    }

    /// Parses `{ item ";" }` until a token for which `is_last` holds. Before a closing bracket the semicolon may be left
    /// out. `place` ends the message for any other token after an item.
    pub(super) fn sequence(&mut self, is_last: impl Fn(Token) -> bool, place: &str, mut item: impl FnMut(&mut Self)) {
        let depth = self.brackets.depth();
        while !self.at(Token::Eof) && !is_last(self.token()) {
            item(self);
            if !self.eat(Token::Semicolon) && !self.closes(depth) {
                self.unexpected(place);
                self.resume(depth, &is_last);
            }
        }
    }

    /// Whether the token closes the bracket at this depth, or at depth 0 is the end of the text.
    fn closes(&self, depth: usize) -> bool {
        match depth.checked_sub(1) {
            Some(index) => self.brackets.0.get(index).is_some_and(|&wanted| self.at(wanted)),
            None => self.at(Token::Eof) && self.obstacle.is_none(),
        }
    }

    /// After a halt, skips what is left of an item that began within `depth` brackets.
    #[cold]
    pub(super) fn resume(&mut self, depth: usize, is_last: impl Fn(Token) -> bool) {
        let Some(obstacle) = self.obstacle.take() else { return };
        self.scanner.token = obstacle;
        while !self.at(Token::Eof) {
            if depth == 0 && self.begins_line_with_declaration() {
                return self.brackets.0.clear();
            }
            if self.brackets.depth() > depth && self.at(Token::Func) && self.begins_line_with_declaration() {
                return self.stop();
            }
            if self.brackets.depth_after(self.token()) < depth {
                self.brackets.0.truncate(depth);
                // If the bracket of this sequence was left open, one around it has to resume.
                if !self.closes(depth) {
                    self.stop();
                }
                return;
            }
            if matches!(self.token(), Token::Case | Token::Default) {
                // A clause can only stand directly within braces.
                while self.brackets.depth() > depth && self.brackets.0.pop_if(|it| *it != Token::RBrace).is_some() {}
            }
            // Lines at the top that begin no declaration are more likely the rest of this one than further mistakes.
            let is_between_items = depth > 0 && self.brackets.depth() == depth;
            if is_between_items && is_last(self.token()) {
                return;
            }
            let ends_item = is_between_items && self.at_newline();
            self.bump();
            if ends_item {
                return;
            }
        }
    }

    /// Counts where brackets are open too, since one that was never closed would hide the rest of the file.
    fn begins_line_with_declaration(&self) -> bool {
        let is_keyword = matches!(self.token(), Token::Import | Token::Const | Token::Type | Token::Var | Token::Func);
        let before = &self.scanner.text[..self.pos() as usize];
        let before = if self.brackets.depth() == 0 { before.trim_end_matches([' ', '\t']) } else { before };
        is_keyword && before.ends_with('\n')
    }
}
