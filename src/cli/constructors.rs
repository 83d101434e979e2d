//! LLVM's static constructors take as long as a small rebuild, so only a command that needs LLVM runs them.

use std::sync::Once;

type Constructor = extern "C" fn();

// `constructors.ld` defines these.
unsafe extern "C" {
    static llvm_constructors_start: [Constructor; 0];
    static llvm_constructors_end: [Constructor; 0];
}

/// Must precede any call of LLVM.
pub fn run() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        let start = (&raw const llvm_constructors_start).expose_provenance();
        let length = ((&raw const llvm_constructors_end).addr() - start) / size_of::<Constructor>();
        // SAFETY: the linker has put an array of constructors between the two symbols, and nothing writes to it.
        let constructors =
            unsafe { std::slice::from_raw_parts(std::ptr::with_exposed_provenance::<Constructor>(start), length) };
        constructors.iter().for_each(|constructor| constructor());
    });
}
