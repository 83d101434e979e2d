//! The whole-program planner.
