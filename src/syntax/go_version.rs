//! The language version that a `//go:build` line implies.

/// Deeper constraints are refused by the loader, and imply nothing here.
const MAX_DEPTH: u32 = 1000;

/// The `N` of the oldest `go1.N` for which the constraint can hold, whatever other tags are set.
pub(crate) fn oldest_allowed(constraint: &str) -> Option<u32> {
    let mut reader = Reader { rest: constraint, depth: 0 };
    let bounds = reader.disjunction()?;
    bounds.holds.filter(|_| reader.rest.trim().is_empty())
}

/// The oldest versions for which an expression can hold and can fail. `None` is older than any.
#[derive(Clone, Copy)]
struct Bounds {
    holds: Option<u32>,
    fails: Option<u32>,
}

struct Reader<'a> {
    rest: &'a str,
    depth: u32,
}

impl Reader<'_> {
    fn eat(&mut self, token: &str) -> bool {
        self.rest = self.rest.trim_start();
        self.rest.strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    fn disjunction(&mut self) -> Option<Bounds> {
        let mut bounds = self.conjunction()?;
        while self.eat("||") {
            let next = self.conjunction()?;
            bounds = Bounds { holds: bounds.holds.min(next.holds), fails: bounds.fails.max(next.fails) };
        }
        Some(bounds)
    }

    fn conjunction(&mut self) -> Option<Bounds> {
        let mut bounds = self.term()?;
        while self.eat("&&") {
            let next = self.term()?;
            bounds = Bounds { holds: bounds.holds.max(next.holds), fails: bounds.fails.min(next.fails) };
        }
        Some(bounds)
    }

    fn term(&mut self) -> Option<Bounds> {
        let negated = self.eat("!");
        let bounds = if self.eat("(") {
            self.depth = Some(self.depth + 1).filter(|&depth| depth < MAX_DEPTH)?;
            let inner = self.disjunction()?;
            self.depth -= 1;
            self.eat(")").then_some(inner)?
        } else {
            let after = self.rest.trim_start_matches(|next: char| next.is_alphanumeric() || next == '_' || next == '.');
            let tag = Some(&self.rest[..self.rest.len() - after.len()]).filter(|tag| !tag.is_empty())?;
            self.rest = after;
            let holds = if tag == "go1" { Some(0) } else { tag.strip_prefix("go1.").and_then(|n| n.parse().ok()) };
            Bounds { holds, fails: None }
        };
        Some(if negated { Bounds { holds: bounds.fails, fails: bounds.holds } } else { bounds })
    }
}
