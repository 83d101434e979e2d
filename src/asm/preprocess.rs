//! Runs directives, expands macros and cuts a file into statements.

use std::ops::Range;
use std::rc::Rc;

use gantry_base::{Diagnostic, Map, Position, Symbol};

use crate::token::{Lexer, Token};
use crate::{Environment, Fallible, SourceFile};

const MAX_DEPTH: u32 = 100;
/// What macros and headers may add to one file. Each can double the next, so depth alone bounds nothing.
const MAX_ADDED_TOKENS: usize = 5_000_000;
/// What opening a header counts as, so that empty ones cannot multiply either.
const HEADER_TOKENS: usize = 1_000;
const NEWLINE: Token = Token::Mark('\n');

/// A file after preprocessing.
#[derive(Default)]
pub struct Expanded {
    tokens: Vec<Token>,
    statements: Vec<(Range<usize>, Position)>,
}

#[derive(Clone, Copy)]
pub struct Statement<'a> {
    pub tokens: &'a [Token],
    /// For the text of a macro, where it was used.
    pub position: Position,
}

impl Expanded {
    pub fn statements(&self) -> impl Iterator<Item = Statement<'_>> {
        self.statements
            .iter()
            .map(|(range, position)| Statement { tokens: &self.tokens[range.clone()], position: *position })
    }

    fn push(&mut self, token: Token, position: Position) {
        if !matches!(token, Token::Mark('\n' | ';')) {
            return self.tokens.push(token);
        }
        let start = self.statements.last().map_or(0, |(range, _)| range.end);
        if start < self.tokens.len() {
            self.statements.push((start..self.tokens.len(), position));
        }
    }
}

/// The tokens that macros and headers have added so far.
#[derive(Default)]
struct Growth(usize);

impl Growth {
    fn add(&mut self, tokens: usize) -> Fallible<()> {
        self.0 += tokens;
        if self.0 > MAX_ADDED_TOKENS {
            return Err(format!("macros and headers expand to more than {MAX_ADDED_TOKENS} tokens"));
        }
        Ok(())
    }
}

struct Macro {
    parameters: Option<Vec<Symbol>>,
    body: Vec<Token>,
}

impl Macro {
    fn of_text(text: &str) -> Rc<Macro> {
        Rc::new(Macro { parameters: None, body: Lexer::new(text).collect() })
    }
}

/// One file, and what remains of the macros that are being expanded in it.
struct Input<'a> {
    lexer: Lexer<'a>,
    /// In reverse order, each with the number of expansions that led to it.
    pending: Vec<(Token, u32)>,
    position: Position,
    /// For each open `#ifdef`, whether its current branch is taken.
    conditions: Vec<bool>,
}

impl Input<'_> {
    fn next(&mut self) -> Option<(Token, u32)> {
        self.pending.pop().or_else(|| {
            let token = self.lexer.next()?;
            self.position.line = self.lexer.line - u32::from(token == NEWLINE);
            Some((token, 0))
        })
    }

    fn next_in_line(&mut self) -> Option<Token> {
        self.next().map(|(token, _)| token).filter(|&token| token != NEWLINE)
    }

    fn name_after(&mut self, what: &str) -> Fallible<Symbol> {
        match self.next_in_line() {
            Some(Token::Name(name)) => Ok(name),
            _ => Err(format!("expected identifier after #{what}")),
        }
    }

    fn enabled(&self) -> bool {
        self.conditions.iter().all(|&taken| taken)
    }

    fn definition(&mut self, name: Symbol) -> Fallible<Macro> {
        let parameters = if self.lexer.touches_parenthesis() {
            self.next();
            let names =
                self.arguments(name)?.into_iter().filter(|tokens| !tokens.is_empty()).map(|tokens| match tokens[..] {
                    [Token::Name(parameter)] => Ok(parameter),
                    _ => Err(format!("bad syntax in definition for macro: {name}")),
                });
            Some(names.collect::<Fallible<_>>()?)
        } else {
            None
        };
        let mut body = Vec::new();
        while let Some(token) = self.next_in_line() {
            body.push(if token == Token::Mark('\\') { self.next().map_or(NEWLINE, |(token, _)| token) } else { token });
        }
        Ok(Macro { parameters, body })
    }

    /// Reads up to the parenthesis that closes the one just read.
    fn arguments(&mut self, name: Symbol) -> Fallible<Vec<Vec<Token>>> {
        let (mut arguments, mut current, mut nesting) = (Vec::new(), Vec::new(), 0);
        loop {
            let token = self.next_in_line().ok_or_else(|| format!("unterminated arg list invoking macro: {name}"))?;
            match token {
                Token::Mark(mark @ (',' | ')')) if nesting == 0 => {
                    arguments.push(std::mem::take(&mut current));
                    if mark == ')' {
                        return Ok(arguments);
                    }
                    continue;
                }
                Token::Mark('(') => nesting += 1,
                Token::Mark(')') => nesting -= 1,
                _ => {}
            }
            current.push(token);
        }
    }

    /// Returns false for a macro with parameters that is given no arguments, whose name then stands for itself.
    fn expand(&mut self, name: Symbol, definition: &Macro, depth: u32, growth: &mut Growth) -> Fallible<bool> {
        if depth > MAX_DEPTH {
            return Err(format!("recursive macro invocation: {name}"));
        }
        let mut arguments = Vec::new();
        if let Some(parameters) = &definition.parameters {
            let following = self.next();
            if !matches!(following, Some((Token::Mark('('), _))) {
                self.pending.extend(following);
                return Ok(false);
            }
            arguments = self.arguments(name)?;
            if arguments.len() != parameters.len() && !(parameters.is_empty() && arguments == [[]]) {
                return Err(format!("wrong arg count for macro {name}"));
            }
        }
        for token in definition.body.iter().rev() {
            let parameter = definition.parameters.iter().flatten().position(|&name| *token == Token::Name(name));
            let tokens = parameter.map_or(std::slice::from_ref(token), |index| &arguments[index]);
            growth.add(tokens.len().max(1))?;
            self.pending.extend(tokens.iter().rev().map(|&token| (token, depth + 1)));
        }
        Ok(true)
    }
}

struct Preprocessor<'a> {
    environment: &'a dyn Environment,
    /// `None` records that a name is known to be no macro.
    macros: Map<Symbol, Option<Rc<Macro>>>,
    sees_go: bool,
    growth: Growth,
    output: Expanded,
}

pub fn preprocess(
    file: &SourceFile,
    predefined: &[Symbol],
    environment: &dyn Environment,
) -> Result<Expanded, Diagnostic> {
    let macros = predefined.iter().map(|&name| (name, Some(Macro::of_text("1")))).collect();
    let mut preprocessor =
        Preprocessor { environment, macros, sees_go: false, growth: Growth::default(), output: Expanded::default() };
    preprocessor.file(file.name, file.text, 0)?;
    Ok(preprocessor.output)
}

impl Preprocessor<'_> {
    fn lookup(&mut self, name: Symbol) -> Option<Rc<Macro>> {
        if let Some(known) = self.macros.get(&name) {
            return known.clone();
        }
        if !self.sees_go || !name.contains('_') || name.contains('·') {
            return None;
        }
        let found = self.environment.go_macro(&name).map(|text| Macro::of_text(&text));
        self.macros.insert(name, found.clone());
        found
    }

    fn file(&mut self, name: Symbol, text: &str, nesting: u32) -> Result<(), Diagnostic> {
        let position = Position { file: name, line: 1, column: 0 };
        let mut input = Input { lexer: Lexer::new(text), pending: Vec::new(), position, conditions: Vec::new() };
        while let Some((token, depth)) = input.next() {
            let position = input.position;
            let fail = |message| Diagnostic::new(position, message);
            match token {
                Token::Mark('#') => {
                    let Some(header) = self.directive(&mut input).map_err(fail)? else { continue };
                    if nesting > MAX_DEPTH {
                        return Err(fail(format!("#include: {header} includes itself")));
                    }
                    let text = self.environment.include(name, &header);
                    let text =
                        text.ok_or_else(|| fail(format!("#include: open {header}: no such file or directory")))?;
                    self.growth.add(HEADER_TOKENS + Lexer::new(&text).count()).map_err(fail)?;
                    let directory = name.rfind('/').map_or("", |slash| &name[..=slash]);
                    self.file(format!("{directory}{header}").into(), &text, nesting + 1)?;
                }
                _ if !input.enabled() => {}
                Token::Name(name)
                    if let Some(definition) = self.lookup(name)
                        && input.expand(name, &definition, depth, &mut self.growth).map_err(fail)? => {}
                _ => self.output.push(token, position),
            }
        }
        self.output.push(NEWLINE, input.position);
        if input.conditions.is_empty() {
            Ok(())
        } else {
            Err(Diagnostic::new(input.position, "unclosed #ifdef or #ifndef"))
        }
    }

    /// Returns the name of a file to include.
    fn directive(&mut self, input: &mut Input) -> Fallible<Option<Symbol>> {
        let directive = input.name_after("")?;
        match directive.as_str() {
            "ifdef" | "ifndef" => {
                let defined = self.lookup(input.name_after(&directive)?).is_some();
                input.conditions.push(defined == (directive == "ifdef"));
            }
            "else" => *input.conditions.last_mut().ok_or("unmatched #else")? ^= true,
            "endif" => _ = input.conditions.pop().ok_or("unmatched #endif")?,
            _ if !input.enabled() => {}
            "define" => {
                let name = input.name_after("define")?;
                if let Some(Some(_)) = self.macros.insert(name, Some(Rc::new(input.definition(name)?))) {
                    return Err(format!("redefinition of macro: {name}"));
                }
            }
            "undef" => {
                let name = input.name_after("undef")?;
                self.lookup(name).ok_or_else(|| format!("#undef for undefined macro: {name}"))?;
                self.macros.insert(name, None);
            }
            "include" => match input.next_in_line() {
                Some(Token::String(name)) if name == "go_asm.h" => self.sees_go = true,
                Some(Token::String(name)) => return Ok(Some(name)),
                _ => return Err("expected string after #include".into()),
            },
            "line" => match (input.next_in_line(), input.next_in_line(), input.next_in_line()) {
                (Some(Token::Integer(line @ 1..=0x3fff_ffff)), Some(Token::String(file)), None) => {
                    input.lexer.line = line as u32;
                    input.position.file = file;
                }
                _ => return Err("expected line number and file name after #line".into()),
            },
            "pragma" => while input.next_in_line().is_some() {},
            _ => return Err(format!("unexpected token after '#': {directive}")),
        }
        Ok(None)
    }
}
