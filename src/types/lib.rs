//! Types, objects and constants.
