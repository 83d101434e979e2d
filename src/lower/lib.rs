//! Lowers Go SSA to the low-level IR.
