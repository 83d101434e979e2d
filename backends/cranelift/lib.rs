//! The debug backend.
