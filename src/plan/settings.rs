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

/// The instructions that a release build may use.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Processor {
    /// From 0, for `GOAMD64=v1`.
    pub level: u8,
    /// All that this machine has.
    pub native: bool,
}
