//! Decides whether a package must be compiled.
//!
//! An artifact's key covers the package's own files. The artifact lists the facts that it used of other packages, and
//! it is right as long as those are unchanged. That list is looked at only if some fact of some import differs from
//! what the last build saw.

use std::sync::OnceLock;

use gantry_base::{Diagnostic, Digest, Position};
use gantry_compile::{Artifact, Facts, Import, Stage, read_uses};
use gantry_load::PackageId;
use gantry_object::{NameKey, Packed};

use crate::manifest::{Label, Record};
use crate::{Build, Outcome};

pub(crate) type Errors = Vec<Diagnostic>;

/// An artifact in the cache.
#[derive(Clone, Copy)]
pub(crate) struct Parts {
    label: Label,
    declarations: &'static [u8],
    summaries: &'static [u8],
    facts: &'static [u8],
    uses: &'static [u8],
    pub object: &'static [u8],
    pub bitcode: &'static [u8],
    pub meta: &'static [u8],
}

pub(crate) struct Compiled {
    record: Record,
    parts: OnceLock<Result<Parts, Errors>>,
    import: OnceLock<Import>,
    pub listing: String,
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

impl Parts {
    fn share(self, cache: &gantry_cache::Cache, shared_key: impl FnOnce() -> Digest) {
        let Parts { label, declarations, summaries, facts, uses, object, bitcode, meta } = self;
        let label = postcard::to_stdvec(&label).expect("a label can be encoded");
        cache.share(shared_key, [&label, declarations, summaries, facts, uses, object, bitcode, meta]);
    }

    fn of([label, declarations, summaries, facts, uses, object, bitcode, meta]: [&'static [u8]; 8]) -> Option<Parts> {
        Some(Parts {
            label: postcard::from_bytes(label).ok()?,
            declarations,
            summaries,
            facts,
            uses,
            object,
            bitcode,
            meta,
        })
    }
}

pub(crate) fn unplaced(message: String) -> Errors {
    vec![Diagnostic::new(Position::default(), message)]
}

impl Build<'_> {
    pub(crate) fn package(&self, id: PackageId, emit: Option<Stage>) -> Outcome {
        let imports = self.graph[id].imports.iter().map(|import| self.compiled(import.package));
        let Some(imports) = imports.collect::<Option<Vec<_>>>() else { return Outcome::Skipped };
        self.fetch_or_compile(id, &imports, emit)
            .map_or_else(Outcome::Failed, |compiled| Outcome::Compiled(Box::new(compiled)))
    }

    /// Names the package from build to build.
    pub(crate) fn identity_of(&self, id: PackageId) -> Digest {
        let package = &self.graph[id];
        Digest::of(&(
            package.path.as_str(),
            package.for_test.map(|tested| tested.as_str()),
            package.directory.as_os_str(),
        ))
    }

    fn fetch_or_compile(&self, id: PackageId, imports: &[&Compiled], emit: Option<Stage>) -> Result<Compiled, Errors> {
        let package = &self.graph[id];
        let files = self.file_digests(package).map_err(unplaced)?;
        // Several builds share a package of std, each with its own tags or patches, so its key covers its imports too.
        // Elsewhere their names and versions suffice.
        let origins: Vec<Digest> = match package.standard {
            true => imports.iter().map(|compiled| compiled.record.key).collect(),
            false => package.imports.iter().map(|import| self.origin(import.package)).collect(),
        };
        let key = Digest::of(&(self.settings(id), &files, origins));
        let context: Vec<_> =
            imports.iter().map(|compiled| (compiled.record.label.facts, compiled.record.context)).collect();
        let context = Digest::of(&context);
        let digests = files.iter().filter(|_| !package.standard).map(Digest::of).collect();
        let compiled = |label, parts: Option<Parts>, listing| Compiled {
            record: Record { key, context, label, files: digests },
            parts: parts.map(|parts| Ok(parts).into()).unwrap_or_default(),
            import: OnceLock::new(),
            listing,
        };

        // Among machines an artifact goes by the facts of its imports too, so that it is right wherever it is found.
        let shared_key = || Digest::of(&(key, context));
        let is_forced = emit.is_some() || self.options.force;
        let last = self.manifest.get(self.identity_of(id));
        let reason = if is_forced {
            "a flag asks for it".to_string()
        } else if let Some(last) = last.filter(|last| (last.key, last.context) == (key, context)) {
            return Ok(compiled(last.label, None, String::new()));
        } else if let Some(parts) = self.cache.get(key).and_then(Parts::of) {
            match self.changed_fact(id, parts)? {
                None => {
                    if last.is_some() {
                        parts.share(self.cache, shared_key);
                    }
                    return Ok(compiled(parts.label, Some(parts), String::new()));
                }
                Some(fact) => fact,
            }
        } else {
            last.map_or("it is not in the cache".to_string(), |last| changed_files(last, &files))
        };
        if !is_forced && let Some(parts) = self.cache.fetch(shared_key, key).and_then(Parts::of) {
            return Ok(compiled(parts.label, Some(parts), String::new()));
        }
        let (parts, listing) = self.compile_and_store(id, key, emit, &reason)?;
        parts.share(self.cache, shared_key);
        Ok(compiled(parts.label, Some(parts), listing))
    }

    /// Describes the first fact that the artifact used and that is different now.
    fn changed_fact(&self, id: PackageId, parts: Parts) -> Result<Option<String>, Errors> {
        let Some(all_uses) = read_uses(parts.uses) else { return Ok(Some("its artifact is damaged".to_string())) };
        for uses in all_uses {
            let Some(owner) = self.dependency(id, uses.package) else {
                return Ok(Some(format!("it no longer depends on {}", uses.package)));
            };
            let facts = Facts(self.parts(owner)?.facts);
            if let Some((fact, _)) = uses.facts.iter().find(|&&(fact, digest)| facts.digest(fact) != digest) {
                return Ok(Some(format!("{fact} changed in {}", uses.package)));
            }
        }
        Ok(None)
    }

    /// The finished package that `id` knows by this prefix. A test's own copy hides the plain one.
    fn dependency(&self, id: PackageId, prefix: &str) -> Option<PackageId> {
        let candidates = self.by_prefix.get(prefix)?.iter().copied();
        let with = |for_test| candidates.clone().find(|&other| other != id && self.graph[other].for_test == for_test);
        let mut direct = self.graph[id].imports.iter().map(|import| import.package);
        let found = direct.find(|&import| self.graph[import].symbol_prefix() == prefix);
        found
            .or_else(|| with(self.graph[id].for_test))
            .or_else(|| with(None))
            .filter(|&other| self.compiled(other).is_some())
    }

    fn finished(&self, id: PackageId) -> &Compiled {
        self.compiled(id).expect("only a compiled package is imported or linked")
    }

    /// Opens the artifact of a compiled package. It is made again if the cache has lost or replaced it.
    pub(crate) fn parts(&self, id: PackageId) -> Result<Parts, Errors> {
        let Compiled { record, parts, .. } = self.finished(id);
        let open = || match self.cache.get(record.key).and_then(Parts::of).filter(|parts| parts.label == record.label) {
            Some(parts) => Ok(parts),
            None => Ok(self.compile_and_store(id, record.key, None, "it is no longer in the cache")?.0),
        };
        parts.get_or_init(open).clone()
    }

    pub(crate) fn import(&self, id: PackageId) -> Result<Import, Errors> {
        let cell = &self.finished(id).import;
        if let Some(&import) = cell.get() {
            return Ok(import);
        }
        let imports =
            self.graph[id].imports.iter().map(|import| self.import(import.package)).collect::<Result<_, _>>()?;
        let Parts { declarations, summaries, facts, .. } = self.parts(id)?;
        Ok(*cell.get_or_init(|| Import::new(self.graph[id].symbol_prefix(), declarations, summaries, facts, imports)))
    }

    fn compile_and_store(
        &self,
        id: PackageId,
        key: Digest,
        emit: Option<Stage>,
        reason: &str,
    ) -> Result<(Parts, String), Errors> {
        let package = &self.graph[id];
        let artifact = self.progress.compiling(package, &self.cache.path(key), reason, || self.compile(id, emit))?;
        let Artifact { declarations, summaries, facts, uses, object, bitcode, meta, .. } = &artifact;
        let (packed, init_task) = (Packed::new(object), NameKey::of(&format!("{}..inittask", package.symbol_prefix())));
        let object_digest = packed.map(|packed| packed.digest()).unwrap_or_default();
        let label = Label {
            facts: Digest::of_bytes(facts),
            object: object_digest,
            code: Digest::of(&[object_digest, Digest::of_bytes(bitcode), Digest::of_bytes(meta)]),
            has_init_task: packed.is_some_and(|packed| packed.keys().contains(&init_task)),
        };
        let label = postcard::to_stdvec(&label).expect("a label can be encoded");
        let stored = self.cache.put_or_keep(key, [&label, declarations, summaries, facts, uses, object, bitcode, meta]);
        Ok((Parts::of(stored).expect("what was just stored can be read"), artifact.listing))
    }
}

fn changed_files(last: &Record, files: &[(&str, Digest)]) -> String {
    let changed = files.iter().filter(|file| !file.0.is_empty() && !last.files.contains(&Digest::of(file)));
    let names: Vec<&str> = changed.filter_map(|file| file.0.rsplit('/').next()).collect();
    match names[..] {
        _ if last.files.is_empty() => "it is not in the cache with these files, flags and imports".to_string(),
        [] if files.len() < last.files.len() => "a file was removed".to_string(),
        [] => "its flags or the versions of its imports changed".to_string(),
        _ => format!("{} changed", names.join(", ")),
    }
}
