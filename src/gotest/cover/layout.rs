//! What lies between the tokens of a source text.

use std::ops::Range;

use gantry_syntax::ast::Pos;

use crate::comments;

pub(super) struct Layout<'a> {
    text: &'a str,
    comments: Vec<Range<usize>>,
}

impl<'a> Layout<'a> {
    pub fn of(text: &'a str) -> Self {
        Layout { text, comments: comments::find(text) }
    }

    /// Where the last token before `limit` ends, the `ignored` ones aside.
    pub fn end_before(&self, limit: Pos, ignored: &[char]) -> Pos {
        let is_passed = |c: char| c.is_ascii_whitespace() || ignored.contains(&c);
        let mut end = limit as usize;
        loop {
            let before = self.comments.partition_point(|comment| comment.start < end).checked_sub(1);
            let comment = before.map_or(0..0, |index| self.comments[index].clone());
            let code = self.text[comment.end.min(end)..end].trim_end_matches(is_passed);
            if !code.is_empty() || before.is_none() {
                return (comment.end + code.len()) as Pos;
            }
            end = comment.start;
        }
    }

    /// Where each line starts that follows a line break within `range`.
    pub fn line_starts(&self, range: Range<Pos>) -> impl Iterator<Item = Pos> {
        let breaks = self.text[range.start as usize..range.end as usize].match_indices('\n');
        breaks.map(move |(offset, _)| range.start + offset as Pos + 1)
    }
}
