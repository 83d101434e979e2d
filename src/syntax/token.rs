//! Tokens and their spelling.

use crate::ast::{BinaryOp, LiteralKind};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Token {
    Eof,
    Name,
    Literal(LiteralKind),
    /// A literal whose fault has been reported.
    BadLiteral,
    /// Written or implied.
    Semicolon,
    Binary(BinaryOp),
    OpAssign(BinaryOp),
    IncDec(BinaryOp),
    Not,
    Tilde,
    Arrow,
    Assign,
    Define,
    LParen,
    LBracket,
    LBrace,
    RParen,
    RBracket,
    RBrace,
    Comma,
    Colon,
    Dot,
    Ellipsis,
    Break,
    Case,
    Chan,
    Const,
    Continue,
    Default,
    Defer,
    Else,
    Fallthrough,
    For,
    Func,
    Go,
    Goto,
    If,
    Import,
    Interface,
    Map,
    Package,
    Range,
    Return,
    Select,
    Struct,
    Switch,
    Type,
    Var,
}

pub(crate) const STAR: Token = Token::Binary(BinaryOp::Mul);
pub(crate) const BAR: Token = Token::Binary(BinaryOp::Or);

impl Token {
    /// A keyword, or else [`Token::Name`].
    pub fn of_word(word: &str) -> Token {
        use Token::*;
        match word {
            "break" => Break,
            "case" => Case,
            "chan" => Chan,
            "const" => Const,
            "continue" => Continue,
            "default" => Default,
            "defer" => Defer,
            "else" => Else,
            "fallthrough" => Fallthrough,
            "for" => For,
            "func" => Func,
            "go" => Go,
            "goto" => Goto,
            "if" => If,
            "import" => Import,
            "interface" => Interface,
            "map" => Map,
            "package" => Package,
            "range" => Range,
            "return" => Return,
            "select" => Select,
            "struct" => Struct,
            "switch" => Switch,
            "type" => Type,
            "var" => Var,
            _ => Name,
        }
    }

    /// Whether a newline after the token stands for a semicolon.
    pub fn ends_statement(self) -> bool {
        use Token::*;
        matches!(self, Name | Literal(_) | BadLiteral | IncDec(_) | RParen | RBracket | RBrace)
            || matches!(self, Break | Continue | Fallthrough | Return)
    }

    /// How a message names punctuation that is missing.
    pub fn wanted(self) -> &'static str {
        match self {
            Token::Comma => "comma",
            Token::Semicolon => "semicolon or newline",
            Token::LParen => "(",
            Token::LBracket => "[",
            Token::LBrace => "{",
            Token::RParen => ")",
            Token::RBracket => "]",
            Token::RBrace => "}",
            Token::Colon => ":",
            Token::Chan => "keyword chan",
            _ => unreachable!("the parser never insists on {self:?}"),
        }
    }
}
