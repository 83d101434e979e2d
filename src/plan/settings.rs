//! The choices that a release link applies to every module, together with the plan.

/// `-O`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Level {
    #[default]
    O2,
    O3,
    /// `s`
    Small,
    /// `z`
    Smallest,
}

/// `-lto`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Lto {
    #[default]
    Thin,
    Full,
    Off,
}
