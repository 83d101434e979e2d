//! Finds modules, packages and their files.
