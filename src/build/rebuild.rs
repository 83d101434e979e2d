//! Decides whether a package must be compiled.
//!
//! An artifact's key covers the package's own files. The artifact lists the facts that it used of other packages, and
//! it is right as long as those are unchanged. That list is looked at only if some fact of some import differs from
//! what the last build saw.

use gantry_base::{Diagnostic, Digest, Position};
use gantry_compile::{Artifact, Facts, Failure, Interface, Listing, read_uses};
use gantry_load::PackageId;

use crate::artifact::{Announcement, Compiled, Parts};
use crate::manifest::Record;
use crate::package::Job;
use crate::{Build, Outcome};

pub(crate) type Errors = Vec<Diagnostic>;

pub(crate) fn unplaced(message: String) -> Errors {
    vec![Diagnostic::new(Position::default(), message)]
}

impl Build<'_> {
    /// Calls `free_importers` if they can start before it returns.
    pub(crate) fn package(&self, id: PackageId, emit: Option<Listing>, free_importers: &dyn Fn()) -> Outcome {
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

    fn fetch_or_compile(
        &self,
        id: PackageId,
        imports: &[&Announcement],
        emit: Option<Listing>,
        free_importers: &dyn Fn(),
    ) -> Result<Compiled, Errors> {
        self.check_translation(id)?;
        let package = &self.graph[id];
        let files = self.file_digests(id).map_err(unplaced)?;
        // Several builds share a package of std, each with its own tags or patches, so its key covers its imports too.
        // Elsewhere their names and versions suffice.
        let origins: Vec<Digest> = match package.standard {
            true => imports.iter().map(|import| import.key).collect(),
            false => package.imports.iter().map(|import| self.origin(import.package)).collect(),
        };
        // An artifact that takes functions from an earlier one has them in another order, and may inline otherwise.
        let reuses_functions = self.has_records(id) && !self.options.reproducible;
        let settings = Digest::of(&self.settings(id));
        let key = Digest::of(&(settings, reuses_functions, &files, origins));
        let context = Digest::of(&imports.iter().map(|import| (import.facts, import.context)).collect::<Vec<_>>());
        let digests = if package.standard { Vec::new() } else { files.iter().map(Digest::of).collect() };
        let compiled = |label, lines, parts: Option<Parts>, listing| Compiled {
            record: Record { key, settings, context, label, lines, files: digests },
            parts: parts.map(|parts| Ok(parts).into()).unwrap_or_default(),
            listing,
        };

        // Among machines an artifact goes by the facts of its imports too, so that it is right wherever it is found.
        let shared_key = || Digest::of(&(key, context));
        let is_forced = emit.is_some() || self.options.force;
        let last = self.manifest.get(self.identity_of(id));
        let (reason, previous) = if is_forced {
            ("a flag asks for it".to_string(), None)
        } else if let Some(last) = last.filter(|last| (last.key, last.context) == (key, context)) {
            return Ok(compiled(last.label, last.lines, None, Vec::new()));
        } else if let Some(parts) = self.cache.get(key).and_then(Parts::of) {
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
            let previous = lender.and_then(|last| Parts::of(self.cache.get(last.key)?));
            (last.map_or("it is not in the cache".to_string(), |last| changed_files(last, &files)), previous)
        };
        if !is_forced
            && let Some(parts) = self.cache.fetch(shared_key, key).and_then(Parts::of)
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
        let job = Job { emit, previous: previous.map(Parts::as_previous), announce };
        let (parts, listing) = self.compile_and_store(id, key, job, &reason)?;
        parts.share(self.cache, shared_key);
        let lines: Vec<Digest> = read_uses(parts.uses).iter().flatten().map(|uses| uses.lines).collect();
        Ok(compiled(parts.label, Digest::of(&(parts.label.lines, lines)), Some(parts), listing))
    }

    /// Describes the first fact that the artifact used and that is different now, or else gives its [`Record::lines`].
    fn review(&self, id: PackageId, parts: Parts) -> Result<Result<Digest, String>, Errors> {
        let Some(all_uses) = read_uses(parts.uses) else { return Ok(Err("its artifact is damaged".to_string())) };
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
        let artifact = self.progress.compiling(&self.graph[id], &self.cache.path(key), reason, compile)?;
        Ok((Parts::store(self.cache, key, &artifact), artifact.listing))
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
