//! The passes, by the names that `-emit` takes.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pass {
    /// Not a pass: the function as it comes from the syntax.
    Build,
    Simplify,
    /// Calls a deferred function directly where the function returns.
    Defers,
    Inline,
    /// Turns variables into values.
    Promote,
    /// Finds out which deferred calls may recover.
    Recover,
    Escape,
}

impl Pass {
    pub const ALL: [(&str, Pass); 7] = [
        ("build", Pass::Build),
        ("simplify", Pass::Simplify),
        ("defers", Pass::Defers),
        ("inline", Pass::Inline),
        ("promote", Pass::Promote),
        ("recover", Pass::Recover),
        ("escape", Pass::Escape),
    ];
}
