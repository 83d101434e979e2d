//! One package's inputs: what its key covers, and what the compiler is given.

use std::path::Path;

use gantry_base::{Digest, Symbol};
use gantry_compile::{
    Artifact, DebugLevel, Failure, Goal, Input, Interface, Listing, Source, Sources, Stage, VetSurroundings,
};
use gantry_contract::instrumentation::counts_edges;
use gantry_contract::{Instrumentation, Release, Target};
use gantry_load::{Package, PackageId};
use gantry_stdmod::File;

use crate::artifact::Parts;
use crate::rebuild::unplaced;
use crate::{Build, Mode, Options};

/// How to compile a package, beyond what its key says.
#[derive(Clone, Copy)]
pub(crate) struct Job<'a> {
    pub emit: Option<Listing>,
    pub previous: Option<Parts>,
    pub announce: &'a (dyn Fn(Interface<'_>) + Sync),
}

impl Build<'_> {
    /// The name and the digest of every file that the package is made of. An empty name ends each kind of file.
    pub(crate) fn file_digests(&self, id: PackageId, mode: Mode) -> Result<Vec<(&str, Digest)>, String> {
        let package = &self.graph[id];
        let patches = &package.patches;
        let mut files = Vec::new();
        for group in [
            &package.go_files[..],
            package.leaves.as_slice(),
            &package.assembly,
            &package.objects,
            &patches.source,
            &patches.alt,
            &patches.alt_assembly,
        ] {
            for &file in group {
                files.push((self.file_name(id, file).as_str(), file.digest()?));
            }
            files.push(Default::default());
        }
        for &file in package.excluded.iter().filter(|_| self.is_vetted(id, mode)) {
            files.push((file.path().as_str(), file.digest()?));
        }
        for (name, file) in package.embeds.iter().flat_map(|embed| &embed.files).chain(&package.includes) {
            files.push((name, file.digest()?));
        }
        Ok(files)
    }

    /// All else that decides the artifact, apart from the imports.
    pub(crate) fn settings(&self, id: PackageId, mode: Mode) -> impl std::hash::Hash {
        let (package, options) = (&self.graph[id], self.options);
        let compiler =
            (gantry_cache::compiler_identity(), self.context.files.std.identity, mode, self.is_optimized(id));
        let inline = !options.without_inlining.contains(&id);
        let code = (inline, self.debug_level(id, mode), self.has_records(id, mode), self.instrumentation(id));
        let remarks = (options.explained.contains(&id), self.is_vetted(id, mode));
        // Beyond the choice of its files, the level of the processor reaches only a package's assembly, and the link.
        let has_assembly = !package.assembly.is_empty() || !package.patches.alt_assembly.is_empty();
        let target = self.context.target;
        let target = if has_assembly { target } else { Target { level: 0, options: 0, ..target } };
        let platform = (target, self.context.release, self.context.tags.experiments);
        (compiler, platform, package.symbol_prefix().as_str(), package.standard, package.language, code, remarks)
    }

    /// Whether the package is outside the standard library and the module cache.
    pub(crate) fn is_editable(&self, id: PackageId) -> bool {
        let package = &self.graph[id];
        !package.standard && package.module.as_ref().is_none_or(|module| module.sum.is_empty())
    }

    /// Whether it is rebuilt function by function. A listing is to show plain files and lines, and what is said
    /// for `-gcflags=-m` or the fuzzer is of all functions.
    pub(crate) fn has_records(&self, id: PackageId, mode: Mode) -> bool {
        let options = self.options;
        let needs_all = options.emit.is_some() || options.explained.contains(&id) || options.fuzzes;
        mode == Mode::Debug && !needs_all && self.is_editable(id)
    }

    fn is_vetted(&self, id: PackageId, mode: Mode) -> bool {
        mode != Mode::Check && (self.is_editable(id) || self.options.vetted.contains(&id))
    }

    fn instrumentation(&self, id: PackageId) -> Instrumentation {
        let Options { races, fuzzes, ref with_trusted_pointers, .. } = *self.options;
        let pointers = races && !with_trusted_pointers.contains(&id);
        Instrumentation { races, pointers, edges: fuzzes && counts_edges(&self.graph[id].path) }
    }

    fn debug_level(&self, id: PackageId, mode: Mode) -> DebugLevel {
        match mode != Mode::Check && !self.is_optimized(id) {
            true if self.options.unoptimized.contains(&id) => DebugLevel::Unoptimized,
            true if !self.graph[id].standard => DebugLevel::Variables,
            _ => DebugLevel::Lines,
        }
    }

    /// Tells apart the packages that one import declaration may lead to.
    pub(crate) fn origin(&self, id: PackageId) -> Digest {
        let package = &self.graph[id];
        let version = package.module.as_ref().map(|module| &module.version);
        Digest::of(&(package.symbol_prefix().as_str(), package.for_test.map(|tested| tested.as_str()), version))
    }

    /// The name of a file in positions.
    fn file_name(&self, id: PackageId, file: File) -> Symbol {
        let (package, options) = (&self.graph[id], self.options);
        if !options.trimpath {
            let rewrites = if file.path().ends_with(".s") { &options.assembly_rewrites } else { &options.go_rewrites };
            return rewrites.get(&id).and_then(|rewrites| rewrite(&file.path(), rewrites)).unwrap_or(file.path());
        }
        let path = package.path_of_directory();
        let is_patch = |root: &Path| Path::new(file.path().as_str()).parent() == Some(&root.join(path.as_str()));
        let directory = match &package.module {
            _ if self.context.trees.source.iter().any(|tree| is_patch(&tree.root)) => format!("patches/{path}"),
            _ if is_patch(&self.context.trees.alt.root) => format!("gantry/runtime/{path}"),
            _ if path == "command-line-arguments" => ".".to_string(),
            Some(module) if !module.version.is_empty() => {
                path.replacen(&module.path, &format!("{}@{}", module.path, module.version), 1)
            }
            _ => path.to_string(),
        };
        format!("{directory}/{}", file.name()).into()
    }

    fn sources(&self, id: PackageId) -> Result<Sources, String> {
        let package = &self.graph[id];
        let source = |name: Symbol, file: File| Ok(Source { name, bytes: file.contents()?.into() });
        let read = |files: &[File]| -> Result<Vec<Source>, String> {
            files.iter().map(|&file| source(self.file_name(id, file), file)).collect()
        };
        let mut sources = Sources {
            go: read(&package.go_files)?,
            assembly: read(&package.assembly)?,
            objects: read(&package.objects)?,
            leaves: package.leaves.map(|file| file.contents()).transpose()?.map(Into::into),
            source_patches: read(&package.patches.source)?,
            alt_patches: read(&package.patches.alt)?,
            alt_assembly: read(&package.patches.alt_assembly)?,
            shipped_record: self.shipped_record(package).map(|file| file.contents()).transpose()?.map(Into::into),
            ..Sources::default()
        };
        for embed in &package.embeds {
            let files = embed.files.iter().map(|(name, file)| source(Symbol::new(name), *file));
            sources.embeds.insert(embed.pattern.clone(), files.collect::<Result<_, String>>()?);
        }
        Ok(sources)
    }

    fn vet_surroundings(&self, package: &Package) -> Result<VetSurroundings, String> {
        let others = package.excluded.iter().chain(&package.assembly);
        let other_files = others.map(|file| Ok((file.path(), file.contents()?))).collect::<Result<_, String>>()?;
        let std = &self.context.files.std;
        let checks_versions = self.context.release >= Release::Go127 && package.language < self.context.release.minor();
        let additions =
            self.context.files.file(&std.root.join(gantry_stdmod::pack::ADDITIONS)).filter(|_| checks_versions);
        let additions = additions.map(|file| file.contents()).transpose()?.unwrap_or_default();
        Ok(VetSurroundings { import_path: package.path, other_files, additions })
    }

    fn shipped_record(&self, package: &Package) -> Option<File> {
        let own = &self.context.trees.source[0];
        let is_shipped = !package.standard && package.patches.source.iter().any(|&file| own.holds(file));
        is_shipped.then(|| own.record(&self.context.files)).flatten()
    }

    pub(crate) fn compile(&self, id: PackageId, Job { emit, previous, announce }: Job) -> Result<Artifact, Failure> {
        let package = &self.graph[id];
        let backend = || match (self.options.mode, emit) {
            (_, Some(Listing { stage: Stage::Object, .. })) => Ok(self.backends.quick()),
            (Mode::Release, _) if self.is_optimized(id) => self.backends.optimizing().map_err(unplaced),
            // lld cannot ask for code.
            (Mode::Release, _) => Ok(self.backends.quick()),
            _ => Ok(self.backends.deferring()),
        };
        let goal = match emit {
            _ if self.options.mode == Mode::Check => Goal::Check,
            None => Goal::Code(backend()?),
            Some(listing) => Goal::Listing(backend()?, listing),
        };
        let imports = package.imports.iter().map(|import| (import.spelling, self.import(import.package))).collect();
        gantry_compile::compile(Input {
            path: package.symbol_prefix(),
            target: self.context.target,
            release: self.context.release,
            experiments: self.context.tags.experiments,
            standard: package.standard,
            language: package.language,
            sources: self.sources(id).map_err(unplaced)?,
            header: &|name| Some(self.context.include(package, name)?.contents().ok()?.into()),
            imports,
            goal,
            inline: !self.options.without_inlining.contains(&id),
            debug: self.debug_level(id, self.options.mode),
            instrumentation: self.instrumentation(id),
            explains: self.options.explained.contains(&id),
            vet: self
                .is_vetted(id, self.options.mode)
                .then(|| self.vet_surroundings(package))
                .transpose()
                .map_err(unplaced)?,
            meta: self.options.mode == Mode::Release,
            editable: self.has_records(id, self.options.mode),
            previous: previous.map(Parts::as_previous),
            announce,
        })
    }
}

/// Applies the first of `prefix` or `prefix=>replacement`, separated by semicolons, that suits a file's name.
fn rewrite(name: &str, rewrites: &str) -> Option<Symbol> {
    rewrites.split(';').find_map(|rewrite| {
        let (prefix, replacement) = rewrite.rsplit_once("=>").unwrap_or((rewrite, ""));
        let rest = name.strip_prefix(prefix)?.strip_prefix('/')?;
        match (prefix, replacement) {
            ("", _) => None,
            (_, "") => Some(Symbol::new(rest)),
            _ => Some(format!("{replacement}/{rest}").into()),
        }
    })
}
