//! A binary form of types, objects and constants, and of a package's declarations.
//!
//! A blob is a body that its writer lays out, then the entries of four tables, then each table's offsets, then each
//! table's length, then the body's. The body and the entries refer to strings, packages, types and local declarations by their index
//! in these tables, so a reader decodes only what it is asked for. Numbers are LEB128, except where an index needs a
//! fixed width: those are 32 bits, little-endian.
//!
//! Blobs come from our own cache, so a malformed one is a bug, and panics.

mod declarations;
mod fingerprint;
mod imported;
mod reader;
mod writer;

pub use declarations::export_package;
pub use fingerprint::Fingerprint;
pub use imported::import_package;
pub(crate) use imported::{ExportData, Record};
pub use reader::{Blob, Reader, Resolver};
pub use writer::Writer;

#[derive(Clone, Copy)]
enum Table {
    Strings,
    Packages,
    Types,
    Locals,
}

const TABLE_COUNT: usize = 4;

/// Declares an enum whose variants are written as their index.
macro_rules! tags {
    ($name:ident: $($variant:ident)*) => {
        #[derive(Clone, Copy)]
        enum $name { $($variant,)* }

        impl $name {
            fn read(reader: &mut Reader) -> $name {
                [$($name::$variant,)*][reader.uint() as usize]
            }
        }
    };
}

tags!(TypeTag: Basic Pointer Slice Array Map Chan SendChan RecvChan Struct Func Interface Tuple Named TypeParam Union
    Alias Synonym Names Elements);
tags!(ObjectTag: Declared Method Local Builtin Nil PkgName);
tags!(ConstTag: Unknown Bool Str Int BigInt Float Complex);
tags!(DeclarationTag: Const Var Func Type Alias);

/// An entry of a package's sorted index: the name's string and the declaration's offset.
const INDEX_ENTRY_SIZE: usize = 4 + 4;
