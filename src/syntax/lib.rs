//! Scanner, parser and syntax tree.
