//! Reads the tokens of one statement: punctuation and constant expressions.

use gantry_base::Symbol;

use crate::Fallible;
use crate::token::Token;

const MAX_NESTING: u32 = 200;

#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    pub rest: &'a [Token],
}

impl Cursor<'_> {
    pub fn advance(&mut self, count: usize) {
        self.rest = &self.rest[count..];
    }

    pub fn at(&self, mark: char) -> bool {
        self.rest.first() == Some(&Token::Mark(mark))
    }

    pub fn eat(&mut self, mark: char) -> bool {
        let found = self.at(mark);
        self.advance(found.into());
        found
    }

    pub fn unexpected<T>(&self, wanted: &str) -> Fallible<T> {
        Err(match self.rest.first() {
            Some(token) => format!("expected {wanted}, found {token}"),
            None => format!("expected {wanted}, found end of line"),
        })
    }

    pub fn expect(&mut self, mark: char) -> Fallible<()> {
        if self.eat(mark) { Ok(()) } else { self.unexpected(&format!("'{mark}'")) }
    }

    pub fn expect_end(&self) -> Fallible<()> {
        if self.rest.is_empty() { Ok(()) } else { self.unexpected("end of line") }
    }

    pub fn name(&mut self) -> Fallible<Symbol> {
        let &[Token::Name(name), ..] = self.rest else { return self.unexpected("identifier") };
        self.advance(1);
        Ok(name)
    }

    /// Reads a float, which may have signs and parentheses but no other operator.
    pub fn float(&mut self) -> Option<f64> {
        let prefix = self.rest.iter().take_while(|token| matches!(token, Token::Mark('(' | '+' | '-'))).count();
        let &Token::Float(value) = self.rest.get(prefix)? else { return None };
        let count = |mark| self.rest[..prefix].iter().filter(|&&token| token == Token::Mark(mark)).count();
        let (end, negative) = (prefix + 1 + count('('), count('-') % 2 == 1);
        self.rest.get(prefix + 1..end)?.iter().all(|&token| token == Token::Mark(')')).then(|| {
            self.advance(end);
            if negative { -value } else { value }
        })
    }

    /// Reads an integer expression. Operators bind nearly as in Go, and wrap at 64 bits.
    pub fn expression(&mut self) -> Fallible<i64> {
        self.sum(0)
    }

    /// Reads an expression that has no binary operator outside parentheses.
    pub fn operand(&mut self) -> Fallible<i64> {
        self.factor(0)
    }

    fn sum(&mut self, nesting: u32) -> Fallible<i64> {
        let mut left = self.product(nesting)?;
        while let &[Token::Mark(operator @ ('+' | '-' | '|' | '^')), ..] = self.rest {
            self.advance(1);
            let right = self.product(nesting)?;
            left = match operator {
                '+' => left.wrapping_add(right),
                '-' => left.wrapping_sub(right),
                '|' => left | right,
                _ => left ^ right,
            };
        }
        Ok(left)
    }

    fn product(&mut self, nesting: u32) -> Fallible<i64> {
        let mut left = self.factor(nesting)? as u64;
        while let &[operator @ (Token::Mark('*' | '/' | '%' | '&') | Token::ShiftLeft | Token::ShiftRight), ..] =
            self.rest
        {
            self.advance(1);
            // Go's assembler takes all the rest of the product for the count of a right shift.
            let right =
                if operator == Token::ShiftRight { self.product(nesting + 1) } else { self.factor(nesting) }? as u64;
            left = match operator {
                Token::Mark('*') => left.wrapping_mul(right),
                Token::Mark('&') => left & right,
                Token::ShiftLeft | Token::ShiftRight if (right as i64) < 0 => return Err("negative shift count".into()),
                Token::ShiftLeft => left.unbounded_shl(right.min(64) as u32),
                _ if (left as i64) < 0 => return Err(format!("operator {operator} on a value with high bit set")),
                Token::ShiftRight => left.unbounded_shr(right.min(64) as u32),
                Token::Mark('/') => left.checked_div(right).ok_or("division by zero")?,
                _ => left.checked_rem(right).ok_or("modulo by zero")?,
            };
        }
        Ok(left as i64)
    }

    fn factor(&mut self, nesting: u32) -> Fallible<i64> {
        if nesting > MAX_NESTING {
            return Err("expression is nested too deeply".into());
        }
        let &[token @ (Token::Integer(_) | Token::Mark('+' | '-' | '~' | '(')), ..] = self.rest else {
            return self.unexpected("integer constant");
        };
        self.advance(1);
        Ok(match token {
            Token::Integer(value) => value,
            Token::Mark('+') => self.factor(nesting + 1)?,
            Token::Mark('-') => self.factor(nesting + 1)?.wrapping_neg(),
            Token::Mark('~') => !self.factor(nesting + 1)?,
            _ => {
                let value = self.sum(nesting + 1)?;
                self.expect(')')?;
                value
            }
        })
    }
}
