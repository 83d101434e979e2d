//! The contents of variables with a `//go:embed` line.

use std::collections::BTreeMap;

use gantry_ssa::Piece;
use gantry_types::{Kind, Type, Var};

use crate::static_data::{Slot, StaticData};

pub struct Embed<'a> {
    /// A string or a byte slice, which has one file, or an `embed.FS`.
    pub var: Var,
    /// Each file's path within the package, and its contents. They may come in any order and more than once.
    pub files: Vec<(&'a str, &'a [u8])>,
}

impl Embed<'_> {
    pub(crate) fn lay_out(&self, data: &mut StaticData, slot: Slot) {
        match self.var.ty().under() {
            Kind::Struct(fields) => self.lay_out_file_system(data, slot, fields[0].ty),
            Kind::Slice(_) => data.put_byte_slice(slot, self.files[0].1),
            _ => data.put(slot, Piece::String(self.files[0].1.into())),
        }
    }

    /// An `embed.FS` points to a slice of structs that start with a name and the contents. It lists directories too,
    /// with a final slash, and is sorted by directory and then by base name.
    fn lay_out_file_system(&self, data: &mut StaticData, slot: Slot, files: Type) {
        let mut entries = BTreeMap::new();
        for &(path, contents) in &self.files {
            entries.insert(split(path), (path, contents));
            for (slash, _) in path.match_indices('/') {
                entries.insert(split(&path[..slash]), (&path[..=slash], &[]));
            }
        }
        let slice = files.pointee().expect("embed.FS points to its files");
        let file = slice.elem().expect("the files are a slice");
        let header = data.put_pointer(slot, slice);
        let array = data.put_slice(header, Type::array(file, entries.len() as u64));
        for (index, (name, contents)) in entries.into_values().enumerate() {
            let entry = array.plus(index as u64 * file.size());
            data.put(entry, Piece::String(name.as_bytes().into()));
            data.put(entry.plus(file.field_offset(1)), Piece::String(contents.into()));
        }
    }
}

fn split(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or((".", path))
}
