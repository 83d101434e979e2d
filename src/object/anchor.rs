//! Lines that count from the start of a declaration, so that code stays as it is when the lines above it change.
//!
//! An *anchor* takes the place of a file's name: the file, the package's prefix and the declaration, parted by NULs. Its
//! line 1 is that of the keyword. A link adds the anchor's *base*: the number of lines before that one.

use gantry_base::{Position, Symbol};

use crate::pcdata::{FunctionTables, write_runs};

pub fn name(file: &str, package: &str, function: &str) -> Symbol {
    [file, package, function].join("\0").into()
}

/// The file of an anchor. Any other name is returned whole.
pub fn file(name: &[u8]) -> &[u8] {
    &name[..name.iter().position(|&byte| byte == 0).unwrap_or(name.len())]
}

/// The position in its file of one in an anchor.
pub fn resolve(position: Position, base: u32) -> Position {
    let file = Symbol::new(&position.file[..file(position.file.as_bytes()).len()]);
    Position { file, line: position.line + base, ..position }
}

/// The prefix of the package that declares the function, if the name is an anchor.
pub fn package(name: &str) -> Option<&str> {
    Some(name.split_once('\0')?.1.split_once('\0')?.0)
}

impl FunctionTables<'_> {
    /// The base of each frame's first row, given that of each file of the object. An object without anchors has no bases.
    pub fn frame_bases(&self, bases: &[u32]) -> Vec<u32> {
        let mut frames = vec![None; self.inlined_calls.len() + 1];
        if !bases.is_empty() {
            self.rows().for_each(|(_, file, _, frame)| _ = frames[frame as usize].get_or_insert(bases[file as usize]));
        }
        frames.into_iter().map(Option::unwrap_or_default).collect()
    }

    /// Appends the table of lines with the bases added. `size` includes the marks.
    pub fn write_absolute_lines(&self, bases: &[u32], size: u32, out: &mut Vec<u8>) {
        let line = |file: u32, line: u32| line.saturating_add(bases[file as usize]).min(i32::MAX as u32 - 1) as i32;
        let mut rows = self.rows().map(|(offset, file, relative, _)| (offset, line(file, relative))).peekable();
        let runs = std::iter::from_fn(|| Some((rows.next()?.1, rows.peek().map_or(size.max(1), |row| row.0))));
        write_runs(runs, out);
    }
}
