//! Keeps the executable running on glibc 2.34.

use std::hash::{BuildHasher, RandomState};

/// The static libraries of LLVM and C++ call this, which glibc has only from 2.36.
// SAFETY: it has the signature and the meaning of the C function whose name it takes.
#[unsafe(no_mangle)]
extern "C" fn arc4random() -> u32 {
    // Each state has another key, from the system's randomness.
    RandomState::new().hash_one(()) as u32
}
