//! The Plan 9 amd64 assembler.
