//! Builds Go SSA from checked syntax.
