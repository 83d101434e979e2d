pub mod listing;
pub mod program;
