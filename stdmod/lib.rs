//! The embedded standard library and the module file system.
