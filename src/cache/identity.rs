//! Tells one build of gantry from another, and one boot of the machine from the next.

use std::sync::LazyLock;

use gantry_base::Digest;
use object::Endianness;
use object::elf::{FileHeader64, NT_GNU_BUILD_ID};
use object::read::elf::{FileHeader, ProgramHeader};

/// Covers the code, the embedded std and the embedded patches. It costs one page, if the linker left a build id.
pub fn compiler_identity() -> Digest {
    static IDENTITY: LazyLock<Digest> = LazyLock::new(|| {
        let file = std::fs::File::open("/proc/self/exe").or_else(|_| std::fs::File::open(std::env::current_exe()?));
        let executable = file.and_then(|file| crate::map(&file)).expect("gantry can read its own executable");
        // What was made without the verifiers must not stand in for a build with them.
        let is_verifying = std::env::var_os("GANTRY_VERIFY").is_some();
        Digest::of(&(build_id(executable).unwrap_or(executable), is_verifying))
    });
    *IDENTITY
}

/// Changes when the machine starts again, which may have lost writes.
pub fn boot_identity() -> &'static [u8] {
    static BOOT: LazyLock<Vec<u8>> =
        LazyLock::new(|| std::fs::read("/proc/sys/kernel/random/boot_id").unwrap_or_default());
    &BOOT
}

fn build_id(executable: &[u8]) -> Option<&[u8]> {
    let header = FileHeader64::<Endianness>::parse(executable).ok()?;
    let endian = header.endian().ok()?;
    let segments = header.program_headers(endian, executable).ok()?.iter();
    let mut notes = segments.filter_map(|segment| segment.notes(endian, executable).ok()?).flatten().flatten();
    notes.find(|note| note.name() == b"GNU" && note.n_type(endian) == NT_GNU_BUILD_ID).map(|note| note.desc())
}
