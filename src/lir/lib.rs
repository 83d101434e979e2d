//! The low-level IR and the Backend trait.
