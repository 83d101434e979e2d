//! The Go SSA IR.
