//! Scanner, parser and syntax tree.
//!
//! Parsing recurses as deep as the source nests, up to a limit that a stack of 256 MB holds with room to spare.

pub mod ast;
mod body;
mod branches;
mod directive;
mod encoding;
mod errors;
mod literal;
mod number;
mod operator;
mod parser;
mod print;
mod scanner;
mod source;
mod token;
mod unicode;
pub mod walk;

use std::sync::Arc;

use gantry_base::{Diagnostic, Position, Symbol};
use gantry_contract::Release;
use gantry_header::constraint::Constraint;

pub use body::{KnownBody, known_bodies};
use directive::Directives;
use errors::Errors;
use parser::Parser;
use scanner::Scanner;
pub use scanner::is_identifier;
use source::LineDirective;
pub use source::SourceFile;
pub use unicode::is_capital;

/// Parses a whole file. Errors come in source order.
pub fn parse_file(path: Symbol, bytes: Vec<u8>, release: Release) -> (ast::File, Vec<Diagnostic>) {
    parse_again(path, bytes, release, &[])
}

/// As [`parse_file`], given the [`known_bodies`] of the same text.
pub fn parse_again(
    path: Symbol,
    bytes: Vec<u8>,
    release: Release,
    known: &[KnownBody],
) -> (ast::File, Vec<Diagnostic>) {
    let mut errors = Errors::default();
    let text = Arc::new(encoding::decode(bytes, &mut errors));
    let scanned = text.len() - known.iter().map(|body| (body.end - body.start) as usize).sum::<usize>();
    let mut parser = Parser::new(Scanner::new(&text, scanned, errors, Directives::new(path, release)));
    parser.known = Some((known, &text));
    let mut preamble = parser.preamble();
    let decls = parser.top_level_decls(&mut preamble.imports);
    let Scanner { errors, mut directives, .. } = parser.scanner;
    let misplaced_pragmas = directives.take_misplaced();
    let source = SourceFile::new(path, text.clone(), directives.lines);
    let errors = errors.into_diagnostics(&source);
    let file = ast::File {
        misplaced_pragmas,
        source,
        syntax_error: errors.first_syntax_error,
        package_pos: preamble.package_pos,
        package_name: preamble.package_name,
        package_name_pos: preamble.package_name_pos,
        imports: preamble.imports,
        decls,
        go_version: preamble.build_constraint.as_deref().and_then(|line| Constraint::parse(line).ok()?.oldest_go()),
        build_constraint: preamble.build_constraint,
        linknames: directives.linknames,
        file_pragmas: directives.file_pragmas,
        directives: directives.gantry,
    };
    (file, errors.all)
}

/// Parses the text of one declaration's [`span`](ast::Decl::span), which began at `start` in the file `path`. The
/// nodes get the ids and positions that they had there. The pragmas before the declaration are not part of the text.
pub fn parse_decl(
    text: &str,
    path: Symbol,
    start: Position,
    release: Release,
) -> Result<(SourceFile, ast::Decl), Diagnostic> {
    let mut directives = Directives::new(path, release);
    directives.lines.push(LineDirective { offset: 0, position: start });
    let mut parser = Parser::new(Scanner::new(text, text.len(), Errors::default(), directives));
    let decls = parser.top_level_decls(&mut Vec::new());
    let source = SourceFile::new(start.file, Arc::new(text.into()), parser.scanner.directives.lines);
    if let Some(error) = parser.scanner.errors.into_diagnostics(&source).all.into_iter().next() {
        return Err(error);
    }
    let [decl] = decls.try_into().map_err(|_| Diagnostic::new(start, "syntax error: expected one declaration"))?;
    Ok((source, decl))
}
