//! Inlining and escape analysis.
