//! The release backend.
