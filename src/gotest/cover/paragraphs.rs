//! Since Go 1.27 a profile has only lines with code: blank lines, comments and lone braces belong to no block.

use gantry_syntax::ast::Pos;

use super::blocks::Counted;
use super::layout::Layout;

/// Cuts a block between statements that such lines part, and trims each piece. Gives each with its counter's place.
pub(super) fn split(layout: &Layout, counter: Pos, block: Counted) -> Vec<(Pos, Counted)> {
    let Counted { source, mut statements } = block;
    // The label or the opening brace at which a block stops is outside it.
    statements.retain(|start| source.contains(start));
    if statements.is_empty() {
        return vec![(counter, Counted { source: source.start..source.start, statements })];
    }
    let lines_after_code = |limit: Pos| layout.line_starts(layout.end_before(limit, &['{', '}'])..limit);
    let paragraphs = statements.chunk_by(|_, &next| lines_after_code(next).count() < 2);
    let mut pieces = Vec::new();
    let mut passed = 0;
    for paragraph in paragraphs {
        let (start, is_first) = (paragraph[0], passed == 0);
        passed += paragraph.len();
        let limit = statements.get(passed).copied().unwrap_or(source.end);
        let end = lines_after_code(limit).next().unwrap_or(limit);
        let piece = Counted { source: start..end, statements: paragraph.to_vec() };
        pieces.push((if is_first { counter } else { start }, piece));
    }
    pieces
}
