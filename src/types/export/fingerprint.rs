//! Digests of single declarations and summaries, from which a build tells what an importer would see changed.

use gantry_base::Digest;

use super::Writer;
use crate::Object;

pub struct Fingerprint {
    /// Other declarations count by their names alone. Where a declaration stands does not count.
    pub digest: Digest,
    /// The package-level objects and the methods that it names, apart from those in the text of a generic body.
    pub mentions: Vec<Object>,
}

impl Fingerprint {
    pub fn of(write: impl FnOnce(&mut Writer)) -> Fingerprint {
        let mut writer = Writer::new();
        writer.mentions = Some(Vec::new());
        write(&mut writer);
        writer.write_locals();
        let mentions = writer.mentions.take().unwrap_or_default();
        Fingerprint { digest: Digest::quick(&writer.finish()), mentions }
    }

    /// A type's covers its methods, with their bodies if they are generic.
    pub fn of_declaration(object: Object) -> Fingerprint {
        Fingerprint::of(|writer| _ = writer.declaration(object))
    }
}
