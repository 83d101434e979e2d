//! The in-process linker and the runtime's tables.
