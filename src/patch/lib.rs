//! Source patches and alt patches.
