//! Links release builds with lld.
