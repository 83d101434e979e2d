//! The start of a file, which is all that a loader reads.

use std::borrow::Cow;

use gantry_base::{Diagnostic, Position, Symbol};

use crate::ast::Pragma;
use crate::directive::Directives;
use crate::errors::Errors;
use crate::parser::Parser;
use crate::scanner::Scanner;
use crate::token::Token;
use crate::{SourceFile, encoding};

const TYPICAL_HEADER_BYTES: usize = 256;

/// What a loader needs to know of a file.
#[derive(Clone, Debug, Default)]
pub struct Header {
    pub package_name: Symbol,
    pub package_position: Position,
    pub imports: Vec<(Symbol, Position)>,
    /// The patterns of all `//go:embed` lines, if the file imports `embed`.
    pub embed_patterns: Vec<(String, Position)>,
    /// The expression of the `//go:build` line.
    pub build_constraint: Option<Box<str>>,
    /// The arguments of the `//go:debug` lines before the package clause.
    pub debug_settings: Vec<(String, Position)>,
}

/// Parses the package clause and the imports, and reports only their errors.
pub fn parse_header(path: Symbol, bytes: &[u8]) -> (Header, Vec<Diagnostic>) {
    let mut errors = Errors::default();
    let text = encoding::as_clean_text(bytes).map_or_else(|| encoding::repair(bytes, &mut errors).into(), Cow::from);
    let mut parser = Parser::new(Scanner::new(&text, TYPICAL_HEADER_BYTES, errors, Directives::new(path)));
    let preamble = parser.preamble();
    let mut scanner = parser.scanner;
    let errors = std::mem::take(&mut scanner.errors);
    let header_end = scanner.end as usize;
    let embeds = preamble.imports.iter().any(|import| import.path == "embed");
    while embeds && scanner.token != Token::Eof {
        scanner.advance();
    }

    let mut directives = scanner.directives;
    let mut source = SourceFile::new(path, text[..scanner.end as usize].into(), std::mem::take(&mut directives.lines));
    let patterns = |pragma: &Pragma| {
        let position = source.position(pragma.pos);
        pragma.embed_patterns().into_iter().flatten().map(move |pattern| (pattern, position))
    };
    let is_embed = |pragma: &&Pragma| embeds && pragma.name == "go:embed";
    let is_debug = |pragma: &&Pragma| pragma.name == "go:debug" && pragma.pos < preamble.package_pos;
    let imports = preamble.imports.iter().filter(|import| !import.is_malformed);
    let header = Header {
        package_name: preamble.package_name,
        package_position: source.position(preamble.package_pos),
        imports: imports.map(|import| (import.path, source.position(import.pos))).collect(),
        embed_patterns: directives.unclaimed().iter().filter(is_embed).flat_map(patterns).collect(),
        build_constraint: preamble.build_constraint,
        debug_settings: (directives.file_pragmas.iter().filter(is_debug))
            .map(|pragma| (pragma.args.to_string(), source.position(pragma.pos)))
            .collect(),
    };
    source.text.truncate(header_end);
    (header, errors.into_diagnostics(&source))
}
