//! What each thread is compiling, so that an internal error can say where in the program it arose.

use std::cell::Cell;
use std::fmt;

use crate::{Position, Symbol};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Subject {
    /// A function or a package.
    pub name: Symbol,
    pub position: Position,
}

thread_local! {
    static CURRENT: Cell<Option<Subject>> = const { Cell::new(None) };
}

/// Restores the outer subject, also when a [limit](crate::limit) unwinds.
struct Outer(Option<Subject>);

impl Drop for Outer {
    fn drop(&mut self) {
        CURRENT.set(self.0);
    }
}

/// An outer call for the same name keeps its position, which is nearer to the source.
pub fn within<T>(name: Symbol, position: Position, work: impl FnOnce() -> T) -> T {
    let outer = Outer(CURRENT.get());
    if outer.0.is_none_or(|outer| outer.name != name) {
        CURRENT.set(Some(Subject { name, position }));
    }
    work()
}

pub fn current() -> Option<Subject> {
    CURRENT.get()
}

impl fmt::Display for Subject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // A NUL marks an anchor, whose lines do not count from the start of the file.
        match self.position.file.split_once('\0') {
            Some((file, _)) => write!(f, "{} in {file}", self.name),
            None if self.position.file.is_empty() => write!(f, "{}", self.name),
            None => write!(f, "{} at {}", self.name, self.position),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_the_innermost_subject() {
        let at = |file: &str, line| Position { file: file.into(), line, column: 0 };
        let shown = || current().map(|subject| subject.to_string());
        within("main.f".into(), at("a.go", 7), || {
            assert_eq!(within("main.g".into(), at("b.go\0main\0g", 1), shown).unwrap(), "main.g in b.go");
            assert_eq!(within("main.f".into(), at("a.go\0main\0f", 1), shown).unwrap(), "main.f at a.go:7");
        });
        assert_eq!(shown(), None);
    }
}
