//! A compiled package: its entry in the cache, and what importers and links take from that.

use std::sync::{Arc, OnceLock};

use gantry_base::Digest;
use gantry_compile::{Artifact, Import, Interface, Previous};
use gantry_load::PackageId;
use gantry_object::{Linkage, Packed};
use gantry_release::Meta;
use serde::{Deserialize, Serialize};

use crate::Build;
use crate::manifest::{Amended, Label, Record};
use crate::rebuild::Errors;

/// The parts of an entry, in order. [`Artifact`] describes them.
#[derive(Clone, Copy)]
pub(crate) enum Part {
    Label,
    Declarations,
    Summaries,
    Facts,
    Uses,
    Records,
    Files,
    Object,
    Bitcode,
    Meta,
    Slices,
    Remarks,
    Replaces,
}

type Entry = [&'static [u8]; Part::Replaces as usize + 1];

/// After an edit, the link does not wait for an object of so many bytes to be written.
const SLOW_TO_WRITE: usize = 1 << 20;

/// A further module of a large package.
#[derive(Serialize, Deserialize)]
pub(crate) struct Slice<'a> {
    pub digest: Digest,
    #[serde(serialize_with = "as_bytes")]
    pub bitcode: &'a [u8],
    #[serde(serialize_with = "as_bytes")]
    pub meta: &'a [u8],
}

impl<'a> Slice<'a> {
    fn new(bitcode: &'a [u8], meta: &'a [u8]) -> Slice<'a> {
        Slice { digest: Digest::of(&[bitcode, meta].map(Digest::of_bytes)), bitcode, meta }
    }
}

fn as_bytes<S: serde::Serializer>(bytes: &[u8], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_bytes(bytes)
}

/// An artifact in the cache.
#[derive(Clone, Copy)]
pub(crate) struct Parts {
    key: Digest,
    pub label: Label,
    /// For an amendment, the artifact that has all else.
    amended: Option<&'static Parts>,
    entry: Entry,
}

impl Parts {
    pub fn load(get: impl Fn(Digest) -> Option<Entry>, key: Digest) -> Option<Parts> {
        Parts::of(key, get(key)?, |key| Parts::of(key, get(key)?, |_| None))
    }

    /// `load` gives the artifact that an amendment belongs to.
    pub fn of(key: Digest, entry: Entry, load: impl FnOnce(Digest) -> Option<Parts>) -> Option<Parts> {
        let parts = Parts { key, label: postcard::from_bytes(entry[Part::Label as usize]).ok()?, amended: None, entry };
        let Some(wanted) = parts.label.amended else { return Some(parts) };
        let whole = load(wanted.key).filter(|whole| whole.as_amended() == wanted)?;
        Some(Parts { amended: Some(Box::leak(Box::new(whole))), ..parts })
    }

    /// `previous` is the one that it was compiled from.
    pub fn store(cache: &gantry_cache::Cache, key: Digest, artifact: Artifact, previous: Option<Parts>) -> Parts {
        let whole = previous.filter(|_| artifact.replaces.is_some());
        let slices = Vec::from_iter(artifact.slices.iter().map(|[bitcode, meta]| Slice::new(bitcode, meta)));
        let label = postcard::to_stdvec(&label_of(&artifact, &slices, whole)).expect("a label can be encoded");
        // An archive has a member for each part that is not empty.
        let slices = if slices.is_empty() { Ok(Vec::new()) } else { postcard::to_stdvec(&slices) };
        let remarks = postcard::to_stdvec(&artifact.remarks).expect("remarks can be encoded");
        let would_delay_link = artifact.rebuilt.is_some() && artifact.object.len() >= SLOW_TO_WRITE;
        let parts = [
            label,
            artifact.declarations,
            artifact.summaries,
            artifact.facts,
            artifact.uses,
            artifact.records,
            artifact.files,
            artifact.object,
            artifact.bitcode,
            artifact.meta,
            slices.expect("slices can be encoded"),
            remarks,
            bytemuck::cast_slice(&artifact.replaces.unwrap_or_default()).to_vec(),
        ];
        let entry = if would_delay_link {
            let entry = parts.map(|part| &*part.leak());
            cache.put_meanwhile(key, entry);
            entry
        } else {
            cache.put_or_keep(key, parts.each_ref().map(Vec::as_slice))
        };
        Parts::of(key, entry, |_| whole).expect("what was just stored can be read")
    }

    /// Another machine may lack what an amendment amends.
    pub fn share(self, cache: &gantry_cache::Cache, shared_key: impl FnOnce() -> Digest) {
        if self.amended.is_none() {
            cache.share(shared_key, self.entry);
        }
    }

    pub fn get(self, part: Part) -> &'static [u8] {
        self.entry[part as usize]
    }

    /// The artifact that the next compilation starts from.
    pub fn whole(self) -> Parts {
        self.amended.copied().unwrap_or(self)
    }

    pub fn interface(self) -> Interface<'static> {
        let [declarations, summaries] = [Part::Declarations, Part::Summaries].map(|part| self.whole().get(part));
        Interface { declarations, summaries, facts: self.get(Part::Facts) }
    }

    pub fn slices(self) -> Vec<Slice<'static>> {
        postcard::from_bytes(self.get(Part::Slices)).unwrap_or_default()
    }

    pub fn as_previous(self) -> Previous {
        let Interface { declarations, summaries, facts } = self.interface();
        let [uses, records, files, object] =
            [Part::Uses, Part::Records, Part::Files, Part::Object].map(|part| self.get(part));
        Previous { declarations, summaries, facts, uses, records, files, object, has_findings: self.label.has_findings }
    }

    fn as_amended(self) -> Amended {
        Amended { key: self.key, facts: self.label.facts, object: self.label.object }
    }
}

fn label_of(artifact: &Artifact, slices: &[Slice], whole: Option<Parts>) -> Label {
    let Artifact { object, bitcode, meta, .. } = artifact;
    let object_digest = Packed::new(object).map(|packed| packed.digest()).unwrap_or_default();
    let mut code = vec![object_digest, Digest::of_bytes(bitcode), Digest::of_bytes(meta)];
    code.extend(slices.iter().map(|slice| slice.digest).chain(whole.map(|whole| whole.label.code)));
    Label {
        facts: Digest::of_bytes(&artifact.facts),
        object: object_digest,
        lines: artifact.lines,
        amended: whole.map(Parts::as_amended),
        code: Digest::of(&code),
        has_findings: !artifact.remarks.findings.is_empty(),
        has_init_task: whole.map_or_else(|| defines_init_task(object, meta), |whole| whole.label.has_init_task),
    }
}

/// It goes by the end of the name alone. So if a link ever spells the rest otherwise, it finds the task missing.
fn defines_init_task(object: &[u8], meta: &[u8]) -> bool {
    let is_task =
        |name: &[u8], linkage: Linkage| linkage == Linkage::Unique && gantry_contract::symbol::is_init_task(name);
    // Only a release build has a Meta, and that also covers what is in bitcode.
    if let Some(meta) = Meta::decode(meta) {
        return meta.definitions.iter().any(|defined| is_task(meta.text(defined.name).as_bytes(), defined.linkage));
    }
    Packed::new(object).is_some_and(|object| {
        object.atoms().iter().zip(0..).any(|(atom, index)| is_task(object.name_bytes(index), atom.linkage()))
    })
}

pub(crate) struct Compiled {
    pub record: Record,
    pub parts: OnceLock<Result<Parts, Errors>>,
    pub listing: Vec<u8>,
}

impl Compiled {
    /// An artifact that had to be made again may differ from the one that the manifest described.
    pub fn label(&self) -> Label {
        self.parts.get().and_then(|parts| parts.as_ref().ok()).map_or(self.record.label, |parts| parts.label)
    }

    pub fn record(&self) -> Record {
        Record { label: self.label(), ..self.record.clone() }
    }
}

/// What importers wait for. It is known before the package's code is.
pub(crate) struct Announcement {
    pub key: Digest,
    pub context: Digest,
    pub facts: Digest,
    /// Stays empty until something reads it.
    interface: Arc<OnceLock<Interface<'static>>>,
    import: OnceLock<Import>,
}

impl Announcement {
    pub fn new(key: Digest, context: Digest, facts: Digest, interface: Option<Interface<'static>>) -> Announcement {
        let interface = Arc::new(interface.map(OnceLock::from).unwrap_or_default());
        Announcement { key, context, facts, interface, import: OnceLock::new() }
    }
}

impl Build<'_> {
    pub(crate) fn stored(&self, key: Digest) -> Option<Parts> {
        Parts::load(|key| self.cache.get(key), key)
    }

    /// Announces a package that has its outcome, unless compiling it has done so.
    pub(crate) fn announce(&self, id: PackageId) {
        if let Some(Compiled { record: Record { key, context, label, .. }, .. }) = self.compiled(id) {
            self.announcements[id.index()].get_or_init(|| Announcement::new(*key, *context, label.facts, None));
        }
    }

    fn announcement(&self, id: PackageId) -> &Announcement {
        self.announcements[id.index()].get().expect("only an announced package is imported")
    }

    /// Opens the artifact of a compiled package. It is made again if the cache has lost or replaced it.
    pub(crate) fn parts(&self, id: PackageId) -> Result<Parts, Errors> {
        let Compiled { record, parts, .. } = self.compiled(id).expect("only a compiled package is opened");
        let open = || match self.stored(record.key).filter(|parts| parts.label == record.label) {
            Some(parts) => Ok(parts),
            None => self.compile_again(id, record.key),
        };
        parts.get_or_init(open).clone()
    }

    pub(crate) fn interface(&self, id: PackageId) -> Result<Interface<'static>, Errors> {
        let cell = &self.announcement(id).interface;
        if let Some(&interface) = cell.get() {
            return Ok(interface);
        }
        let interface = self.parts(id)?.interface();
        Ok(*cell.get_or_init(|| interface))
    }

    /// Opens nothing. If the artifact turns out to be lost, a call of [`Build::interface`] brings it back.
    pub(crate) fn import(&self, id: PackageId) -> Import {
        let (package, Announcement { key, facts, interface, import, .. }) = (&self.graph[id], self.announcement(id));
        *import.get_or_init(|| {
            let (get, key, facts, cell) = (self.cache.getter(), *key, *facts, interface.clone());
            let read = move || Some(Parts::load(&get, key).filter(|parts| parts.label.facts == facts)?.interface());
            let open = move || cell.get().copied().or_else(|| read().map(|interface| *cell.get_or_init(|| interface)));
            let imports = package.imports.iter().map(|import| self.import(import.package)).collect();
            Import::new(package.symbol_prefix(), package.standard, facts, open, imports)
        })
    }
}
