//! The comments of a source text, which the syntax tree leaves out.

use std::ops::Range;

pub(crate) fn find(text: &str) -> Vec<Range<usize>> {
    gantry_header::lexical::comments(text.as_bytes()).collect()
}

/// The text of the last run of adjacent comments, without their markers and surplus blank lines.
pub(crate) fn last_group(text: &str) -> Option<String> {
    let comments = find(text);
    let mut start = 0;
    let mut trails_code = false;
    for (index, comment) in comments.iter().enumerate() {
        let gap = &text[index.checked_sub(1).map_or(0, |previous| comments[previous].end)..comment.start];
        // A comment after code on its line is not joined by those below.
        if index == 0 || !gap.trim().is_empty() || gap.matches('\n').count() > usize::from(!trails_code) {
            start = index;
            trails_code = !gap.rsplit('\n').next().unwrap_or_default().trim().is_empty();
        }
    }
    let mut lines: Vec<&str> = Vec::new();
    for comment in comments.get(start..).filter(|group| !group.is_empty())?.iter().map(|range| &text[range.clone()]) {
        let body = match comment.strip_prefix("//") {
            Some(body) if is_directive(body) => continue,
            Some(body) => body.strip_prefix(' ').unwrap_or(body),
            None => comment[2..].strip_suffix("*/")?,
        };
        lines.extend(body.split('\n').map(|line| line.trim_end_matches([' ', '\t', '\r'])));
    }
    lines.dedup_by(|line, previous| line.is_empty() && previous.is_empty());
    Some(lines.join("\n").trim_matches('\n').to_string() + "\n")
}

fn is_directive(body: &str) -> bool {
    let is_plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit();
    let is_named =
        |(tool, rest): (&str, &str)| !tool.is_empty() && tool.chars().all(is_plain) && rest.starts_with(is_plain);
    ["line ", "extern ", "export "].iter().any(|word| body.starts_with(word))
        || body.split_once(':').is_some_and(is_named)
}

#[cfg(test)]
mod tests {
    use super::last_group;

    #[test]
    fn the_last_group() {
        for (body, expected) in [
            ("{\n\tf(\"//\") // aside\n\t// Output:\n\t//  a \n\t//\n\t//\n\t// b\n}", Some("Output:\n a\n\nb\n")),
            ("{\n\t// Output: a\n\n\t// later\n}", Some("later\n")),
            ("{ /* Output:\nx\n*/ }", Some(" Output:\nx\n")),
            ("{ f(`/* no */`, 1/2, '\"') }", None),
        ] {
            assert_eq!(last_group(body).as_deref(), expected, "{body}");
        }
    }
}
