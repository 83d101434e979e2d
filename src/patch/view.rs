//! The patched package as text, for people to read.

use std::cmp::Reverse;

use gantry_base::Symbol;
use gantry_syntax::SourceFile;
use gantry_syntax::ast::{Field, Ident, Pos, Span, ValueSpec};

use crate::Patched;

/// Mirrors a change of the tree in the text.
#[derive(Debug)]
pub(crate) struct Edit {
    span: Span,
    text: String,
}

impl Edit {
    fn new(start: Pos, end: Pos, text: impl Into<String>) -> Edit {
        Edit { span: Span { start, end }, text: text.into() }
    }

    pub fn rename(ident: Ident, new: &str) -> Edit {
        Edit::new(ident.pos, ident.pos + ident.name.len() as Pos, new)
    }

    /// Replaces the comment whose text begins at `pos`.
    pub fn directive(source: &SourceFile, pos: Pos, new: &str) -> Edit {
        let length = source.text[pos as usize..].lines().next().map_or(0, str::len);
        Edit::new(pos - "//".len() as Pos, pos + length as Pos, new)
    }

    pub fn note(span: Span, note: &str) -> Edit {
        Edit::new(span.start, span.end, format!("/* {note} */"))
    }

    /// If the span has its lines to itself, removes those, with the comments above and beside it.
    pub fn remove(source: &SourceFile, span: Span) -> Edit {
        let (before, after) = (&source.text[..span.start as usize], &source.text[span.end as usize..]);
        let rest_of_line = after.split_inclusive('\n').next().unwrap_or("");
        let above = before.trim_end_matches([' ', '\t']);
        if !above.ends_with('\n') || !(rest_of_line.trim().is_empty() || is_comment(rest_of_line)) {
            return Edit::new(span.start, span.end + Pos::from(after.starts_with(';')), "");
        }
        // A linkname outlives the declaration that it stands on.
        let is_doc =
            |line: &&str| is_comment(line) && !line.starts_with("//go:linkname") && !line.starts_with("//gantry:");
        let doc: usize = above.split_inclusive('\n').rev().take_while(is_doc).map(str::len).sum();
        let start = above.len() - doc;
        let leaves_two_blank_lines = above[..start].ends_with("\n\n") && after[rest_of_line.len()..].starts_with('\n');
        Edit::new(start as Pos, span.end + rest_of_line.len() as Pos + Pos::from(leaves_two_blank_lines), "")
    }

    /// Removes some, but not all, of the names of a spec, with their values.
    pub fn remove_variables(source: &SourceFile, spec: &ValueSpec, goes: impl Fn(&Ident) -> bool) -> Vec<Edit> {
        let is_kept: Vec<bool> = spec.names.iter().map(|name| !goes(name)).collect();
        let last_kept = is_kept.iter().rposition(|&kept| kept).unwrap_or(0);
        let last = spec.names[spec.names.len() - 1];
        let names = (spec.names.iter().map(|name| name.pos).collect::<Vec<_>>(), last.pos + last.name.len() as Pos);
        let values = (spec.values.iter().map(|value| value.start).collect(), spec.span.end);
        let mut edits = Vec::new();
        for (starts, end) in [names, values].into_iter().filter(|(starts, _)| !starts.is_empty()) {
            let removed = (0..last_kept).filter(|&index| !is_kept[index]);
            edits.extend(removed.map(|index| Edit::new(starts[index], starts[index + 1], "")));
            let comma = starts.get(last_kept + 1).and_then(|&start| source.text[..start as usize].rfind(','));
            edits.extend(comma.map(|comma| Edit::new(comma as Pos, end, "")));
        }
        edits
    }

    /// `spec` ends with the struct's closing brace.
    pub fn add_fields(source: &SourceFile, spec: Span, fields: &[Field], patch: Symbol) -> Edit {
        let brace = spec.end - 1;
        let separator = if source.text[..brace as usize].ends_with('\n') { "" } else { "\n" };
        let lines: String = fields.iter().map(|field| format!("\t{field} // from {patch}\n")).collect();
        Edit::new(brace, brace, format!("{separator}{lines}"))
    }
}

fn is_comment(line: &str) -> bool {
    line.trim_start().starts_with("//")
}

impl Patched {
    /// Every file with its changes made, each under a comment that names it.
    pub fn view(&self) -> String {
        let mut view = String::new();
        for source in self.files.iter().map(|file| &file.source) {
            view += &format!("// ---- {} ----\n\n", source.path);
            let mut edits: Vec<&Edit> = self.edits.get(&source.path).into_iter().flatten().collect();
            edits.sort_by_key(|edit| (edit.span.start, Reverse(edit.span.end)));
            let mut done = 0;
            for edit in edits {
                let (start, end) = (edit.span.start as usize, edit.span.end as usize);
                // An edit inside text that has been removed has nothing to change.
                if start >= done {
                    view.extend([&source.text[done..start], &edit.text]);
                }
                done = done.max(end);
            }
            view += &source.text[done..];
            view.truncate(view.trim_end().len());
            view += "\n\n";
        }
        view.pop();
        view
    }
}
