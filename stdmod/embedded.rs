//! The standard library inside the executable.

use std::sync::LazyLock;

use crate::archive::{Archive, Encoding};

/// The distribution that was packed. File names in positions start with it, whether or not it still exists.
pub const GOROOT: &str = env!("STD_GOROOT");
/// Such as `go1.26.3`.
pub const GO_VERSION: &str = env!("STD_GO_VERSION");
pub const MODULE: &str = env!("STD_MODULE");
/// That of [`MODULE`].
pub const VERSION: &str = env!("STD_VERSION");
pub const GO_ENV: &str = include_str!(concat!(env!("OUT_DIR"), "/go.env"));
/// Whether packages were left out by the `std-core` feature.
pub const IS_PARTIAL: bool = cfg!(feature = "std-core");

static ZIP: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/std.zip"));
static INDEX: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/std.index"));
pub(crate) static ARCHIVE: LazyLock<Archive> = LazyLock::new(|| Archive::new(INDEX, ZIP, Encoding::Deflated));
