//! The body of a declared function. One that was parsed before, in the same text, waits until something reads it.

use std::ops::Deref;
use std::sync::{Arc, OnceLock};

use gantry_contract::Release;
use serde::{Deserialize, Serialize};

use crate::ast::{Block, DeclKind, File, Pos, Span};
use crate::directive::Directives;
use crate::errors::Errors;
use crate::parser::Parser;
use crate::scanner::Scanner;
use crate::walk::count_local_types;

/// What it takes to pass over a body.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct KnownBody {
    pub(crate) start: Pos,
    pub(crate) end: Pos,
    /// Of the whole declaration.
    pub(crate) node_count: u32,
}

impl KnownBody {
    pub fn span(self) -> Span {
        Span { start: self.start, end: self.end }
    }
}

#[derive(Clone, Debug)]
pub struct Body {
    span: Span,
    block: OnceLock<Block>,
    /// The file's text, and the id of the body's first node.
    waiting: Option<(Arc<String>, u32, Release)>,
}

impl Body {
    pub(crate) fn waiting(known: KnownBody, text: Arc<String>, first_id: u32, release: Release) -> Body {
        Body { span: known.span(), block: OnceLock::new(), waiting: Some((text, first_id, release)) }
    }

    /// Whether it was among the [`known_bodies`].
    pub(crate) fn is_known(&self) -> bool {
        self.waiting.is_some()
    }

    pub fn span(&self) -> Span {
        self.span
    }
}

impl From<Block> for Body {
    fn from(block: Block) -> Body {
        Body { span: block.span(), block: block.into(), waiting: None }
    }
}

impl Deref for Body {
    type Target = Block;

    fn deref(&self) -> &Block {
        self.block.get_or_init(|| {
            let (text, first_id, release) = self.waiting.as_ref().expect("a body is either parsed or waiting");
            let (Span { start, end }, directives) = (self.span, Directives::new(Default::default(), *release));
            let mut scanner =
                Scanner::new(&text[..end as usize], (end - start) as usize, Errors::default(), directives);
            scanner.end = start;
            Parser::new(scanner).body_alone(*first_id)
        })
    }
}

/// The bodies that a later parse of the same text may pass over, in order: those without directives and types.
/// The file has no errors.
pub fn known_bodies(file: &File) -> Vec<KnownBody> {
    let directives = ["//go:", "//gantry:", "//line ", "/*line "].map(memchr::memmem::Finder::new);
    let known = file.decls.iter().filter_map(|decl| {
        let DeclKind::Func(func) = &decl.kind else { return None };
        let Body { span, waiting, .. } = func.body.as_ref()?;
        let text = file.source.slice(*span).as_bytes();
        let is_plain = waiting.is_some()
            || directives.iter().all(|directive| directive.find(text).is_none())
                && count_local_types(decl, &file.source) == 0;
        is_plain.then_some(KnownBody { start: span.start, end: span.end, node_count: decl.node_count })
    });
    known.collect()
}
