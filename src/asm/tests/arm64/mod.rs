mod bodies;
pub mod listing;
pub mod program;
