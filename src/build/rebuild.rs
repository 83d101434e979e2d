//! Decides whether a package must be compiled.
//!
//! An artifact's key covers the package's own files. The artifact lists the facts that it used of other packages, and
//! it is right as long as those are unchanged. That list is looked at only if some fact of some import differs from
//! what the last build saw.

use gantry_base::{Diagnostic, Digest, Position};
use gantry_compile::{Artifact, Facts, Failure, Interface, Listing, read_uses};
use gantry_load::PackageId;

use crate::artifact::{Announcement, Compiled, Part, Parts};
use crate::manifest::{Label, Record};
use crate::package::Job;
use crate::{Build, Mode, Outcome};

pub(crate) type Errors = Vec<Diagnostic>;

pub(crate) fn unplaced(message: String) -> Errors {
    vec![Diagnostic::new(Position::default(), message)]
}

struct Description<'a> {
    key: Digest,
    settings: Digest,
    context: Digest,
    reuses_functions: bool,
    files: Vec<(&'a str, Digest)>,
    is_standard: bool,
}

impl Description<'_> {
    fn is_of(&self, record: &Record) -> bool {
        (record.key, record.context) == (self.key, self.context)
    }

    fn compiled(&self, label: Label, lines: Digest, parts: Option<Parts>, listing: Vec<u8>) -> Compiled {
        let Description { key, settings, context, .. } = *self;
        let files = if self.is_standard { Vec::new() } else { self.files.iter().map(Digest::of).collect() };
        Compiled {
            record: Record { key, settings, context, label, lines, files },
            parts: parts.map(|parts| Ok(parts).into()).unwrap_or_default(),
            listing,
        }
    }
}

impl Build<'_> {
    /// Calls `free_importers` if they can start before it returns.
    pub(crate) fn package(&self, id: PackageId, emit: Option<Listing>, free_importers: &(dyn Fn() + Sync)) -> Outcome {
        let imports = self.graph[id].imports.iter().map(|import| self.announcements[import.package.index()].get());
        let Some(imports) = imports.collect::<Option<Vec<_>>>() else { return Outcome::Skipped };
        self.fetch_or_compile(id, &imports, emit, free_importers)
            .map_or_else(Outcome::Failed, |compiled| Outcome::Compiled(Box::new(compiled)))
    }

    /// Names the package from build to build.
    pub(crate) fn identity_of(&self, id: PackageId) -> Digest {
        let package = &self.graph[id];
        Digest::of(&(
            package.path.as_str(),
            package.for_test.map(|tested| tested.as_str()),
            package.directory.as_os_str(),
            self.context.target.architecture,
        ))
    }

    /// What the package's artifact is known by in this mode, and the names and digests of its files.
    fn describe(&self, id: PackageId, imports: &[&Announcement], mode: Mode) -> Result<Description<'_>, Errors> {
        let package = &self.graph[id];
        let files = self.file_digests(id, mode).map_err(unplaced)?;
        // Several builds share a package of std, each with its own tags or patches, so its key covers its imports too.
        // Elsewhere their names and versions suffice.
        let origins: Vec<Digest> = match package.standard {
            true => imports.iter().map(|import| import.key).collect(),
            false => package.imports.iter().map(|import| self.origin(import.package)).collect(),
        };
        // An artifact that takes functions from an earlier one has them in another order, and may inline otherwise.
        let reuses_functions = self.has_records(id, mode) && !self.options.reproducible;
        let settings = Digest::of(&self.settings(id, mode));
        let key = Digest::of(&(settings, reuses_functions, digest_of_files(&files), origins));
        let context = Digest::of(&imports.iter().map(|import| (import.facts, import.context)).collect::<Vec<_>>());
        Ok(Description { key, settings, context, reuses_functions, files, is_standard: package.standard })
    }

    /// For `check`: the artifact of a debug build, if it still holds.
    fn already_built(&self, id: PackageId, imports: &[&Announcement]) -> Result<Option<Compiled>, Errors> {
        let built = self.describe(id, imports, Mode::Debug)?;
        if let Some(last) = self.manifest.get(self.identity_of(id)).filter(|last| built.is_of(last)) {
            return Ok(Some(built.compiled(last.label, last.lines, None, Vec::new())));
        }
        let Some(parts) = self.stored(built.key) else { return Ok(None) };
        Ok(self.review(id, parts)?.ok().map(|lines| built.compiled(parts.label, lines, Some(parts), Vec::new())))
    }

    fn fetch_or_compile(
        &self,
        id: PackageId,
        imports: &[&Announcement],
        emit: Option<Listing>,
        free_importers: &(dyn Fn() + Sync),
    ) -> Result<Compiled, Errors> {
        self.check_translation(id)?;
        let is_forced = emit.is_some() || self.options.force;
        if self.options.mode == Mode::Check
            && !is_forced
            && let Some(built) = self.already_built(id, imports)?
        {
            return Ok(built);
        }
        let wanted = self.describe(id, imports, self.options.mode)?;
        let Description { key, settings, context, reuses_functions, ref files, .. } = wanted;
        let compiled = |label, lines, parts, listing| wanted.compiled(label, lines, parts, listing);

        // Among machines an artifact goes by the facts of its imports too, so that it is right wherever it is found.
        let shared_key = || Digest::of(&(key, context));
        let last = self.manifest.get(self.identity_of(id));
        let (reason, previous) = if is_forced {
            ("a flag asks for it".to_string(), None)
        } else if let Some(last) = last.filter(|last| wanted.is_of(last)) {
            return Ok(compiled(last.label, last.lines, None, Vec::new()));
        } else if let Some(parts) = self.stored(key) {
            match self.review(id, parts)? {
                Ok(lines) => {
                    if last.is_some() {
                        parts.share(self.cache, shared_key);
                    }
                    return Ok(compiled(parts.label, lines, Some(parts), Vec::new()));
                }
                Err(change) => (change, reuses_functions.then_some(parts)),
            }
        } else {
            let lender = last.filter(|last| reuses_functions && last.settings == settings);
            let previous = lender.and_then(|last| self.stored(last.key));
            (last.map_or("it is not in the cache".to_string(), |last| changed_files(last, files)), previous)
        };
        if !is_forced
            && let Some(parts) = self.cache.fetch(shared_key, key).and_then(|entry| Parts::of(key, entry, |_| None))
            && let Ok(lines) = self.review(id, parts)?
        {
            return Ok(compiled(parts.label, lines, Some(parts), Vec::new()));
        }
        let announce = &|Interface { declarations, summaries, facts }: Interface| {
            self.announcements[id.index()].get_or_init(|| {
                let [declarations, summaries, facts] =
                    [declarations, summaries, facts].map(|part| &*part.to_vec().leak());
                Announcement::new(
                    key,
                    context,
                    Digest::of_bytes(facts),
                    Some(Interface { declarations, summaries, facts }),
                )
            });
            free_importers();
        };
        let job = Job { emit, previous: previous.map(Parts::whole), announce };
        let (parts, listing) = self.compile_and_store(id, key, job, &reason)?;
        parts.share(self.cache, shared_key);
        let lines: Vec<Digest> = read_uses(parts.get(Part::Uses)).iter().flatten().map(|uses| uses.lines).collect();
        Ok(compiled(parts.label, Digest::of(&(parts.label.lines, lines)), Some(parts), listing))
    }

    /// Describes the first fact that the artifact used and that is different now, or else gives its [`Record::lines`].
    fn review(&self, id: PackageId, parts: Parts) -> Result<Result<Digest, String>, Errors> {
        let Some(all_uses) = read_uses(parts.get(Part::Uses)) else {
            return Ok(Err("its artifact is damaged".to_string()));
        };
        let mut lines = Vec::with_capacity(all_uses.len());
        for uses in all_uses {
            let Some((owner, announcement)) = self.dependency(id, uses.package) else {
                return Ok(Err(format!("it no longer depends on {}", uses.package)));
            };
            if announcement.facts == uses.all {
                lines.push(uses.lines);
                continue;
            }
            match uses.compare(Facts(self.interface(owner)?.facts)) {
                Ok(digest) => lines.push(digest),
                Err(fact) => return Ok(Err(format!("{fact} changed in {}", uses.package))),
            }
        }
        Ok(Ok(Digest::of(&(parts.label.lines, lines))))
    }

    /// The announced package that `id` knows by this prefix. A test's own copy hides the plain one.
    fn dependency(&self, id: PackageId, prefix: &str) -> Option<(PackageId, &Announcement)> {
        let candidates = self.by_prefix.get(prefix)?.iter().copied();
        let with = |for_test| candidates.clone().find(|&other| other != id && self.graph[other].for_test == for_test);
        let mut direct = self.graph[id].imports.iter().map(|import| import.package);
        let found = direct.find(|&import| self.graph[import].symbol_prefix() == prefix);
        found
            .or_else(|| with(self.graph[id].for_test))
            .or_else(|| with(None))
            .and_then(|other| Some((other, self.announcements[other.index()].get()?)))
    }

    pub(crate) fn compile_again(&self, id: PackageId, key: Digest) -> Result<Parts, Errors> {
        let job = Job { emit: None, previous: None, announce: &|_| {} };
        // The key may be that of a debug build, which must not find an artifact without code.
        let key = if self.options.mode == Mode::Check { Digest::of(&("checked again", key)) } else { key };
        Ok(self.compile_and_store(id, key, job, "it is no longer in the cache")?.0)
    }

    fn compile_and_store(
        &self,
        id: PackageId,
        key: Digest,
        job: Job,
        reason: &str,
    ) -> Result<(Parts, Vec<u8>), Errors> {
        let compile = || self.compile_with_all_imports(id, job);
        let mut artifact = self.progress.compiling(&self.graph[id], &self.cache.path(key), reason, compile)?;
        let listing = std::mem::take(&mut artifact.listing);
        Ok((Parts::store(self.cache, key, artifact, job.previous), listing))
    }

    fn compile_with_all_imports(&self, id: PackageId, job: Job) -> Result<Artifact, Errors> {
        let mut outcome = self.compile(id, job);
        if let Err(Failure::LostImport) = outcome {
            let mut dependencies = self.graph.closure(&[id], false).into_iter().filter(|&other| other != id);
            dependencies.try_for_each(|other| self.interface(other).map(drop))?;
            outcome = self.compile(id, job);
        }
        outcome.map_err(|failure| match failure {
            Failure::Errors(errors) => errors,
            Failure::NeedsGc(why) => self.leave_to_go(id, why),
            Failure::LostImport => unplaced("the cache has lost an imported package".to_string()),
        })
    }
}

/// Names are shortened first: those of std would be most of what a small rebuild hashes.
fn digest_of_files(files: &[(&str, Digest)]) -> Digest {
    let pairs = Vec::from_iter(files.iter().map(|(name, digest)| [Digest::quick(name.as_bytes()).0, digest.0]));
    Digest::of_bytes(pairs.as_flattened().as_flattened())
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
