//! One package: its cache key, and its compilation on a miss.

use std::path::Path;
use std::sync::LazyLock;

use gantry_base::{Diagnostic, Digest, Position, Symbol};
use gantry_compile::{Artifact, Goal, Import, Input, Source, Sources, Stage};
use gantry_cranelift::Cranelift;
use gantry_load::{Package, PackageId};
use gantry_stdmod::File;

use crate::progress::Progress;
use crate::{Build, CURRENT, Mode, Outcome};

pub(crate) struct Compiled {
    pub key: Digest,
    pub import: Import,
    pub object: &'static [u8],
    pub listing: String,
}

fn unplaced(message: String) -> Vec<Diagnostic> {
    vec![Diagnostic::new(Position::default(), message)]
}

impl Build<'_> {
    pub(crate) fn package(&self, id: PackageId, emit: Option<Stage>, progress: &Progress) -> Outcome {
        let imports = self.graph[id].imports.iter().map(|import| self.compiled(import.package));
        let Some(imports) = imports.collect::<Option<Vec<_>>>() else { return Outcome::Skipped };
        self.fetch_or_compile(id, &imports, emit, progress).map_or_else(Outcome::Failed, Outcome::Compiled)
    }

    fn fetch_or_compile(
        &self,
        id: PackageId,
        imports: &[&Compiled],
        emit: Option<Stage>,
        progress: &Progress,
    ) -> Result<Compiled, Vec<Diagnostic>> {
        let (package, key) = (&self.graph[id], self.key(id, imports).map_err(unplaced)?);
        let mut listing = String::new();
        let [declarations, summaries, object, _bitcode, _meta] = match self.cache.get(key) {
            Some(parts) if emit.is_none() && !self.options.force => parts,
            _ => {
                let artifact =
                    progress.compiling(package, &self.cache.path(key), || self.compile(id, imports, emit))?;
                let Artifact { declarations, summaries, object, bitcode, meta, .. } = &artifact;
                let parts = self.cache.put(key, [declarations, summaries, object, bitcode, meta]);
                listing = artifact.listing;
                parts.map_err(|cause| {
                    unplaced(format!("writing to the cache {}: {cause}", self.cache.root().display()))
                })?
            }
        };
        let imports = imports.iter().map(|compiled| compiled.import).collect();
        Ok(Compiled {
            key,
            import: Import::new(package.symbol_prefix(), declarations, summaries, imports),
            object,
            listing,
        })
    }

    fn key(&self, id: PackageId, imports: &[&Compiled]) -> Result<Digest, String> {
        let (package, options) = (&self.graph[id], self.options);
        let patches = &package.patches;
        let mut files = Vec::new();
        for group in [&package.go_files, &package.assembly, &patches.source, &patches.alt, &patches.alt_assembly] {
            for &file in group {
                files.push((self.file_name(package, file).as_str(), file.digest()?));
            }
            files.push(Default::default());
        }
        for (name, file) in package.embeds.iter().flat_map(|embed| &embed.files).chain(&package.includes) {
            files.push((name, file.digest()?));
        }
        let imports: Vec<Digest> = imports.iter().map(|compiled| compiled.key).collect();
        let compiler = (gantry_cache::compiler_identity(), &self.context.files.std.name, options.mode);
        let settings = (
            package.symbol_prefix().as_str(),
            package.standard,
            package.language,
            options.without_inlining.contains(&id),
        );
        Ok(Digest::of(&(compiler, settings, files, imports)))
    }

    /// The name of a file in positions.
    fn file_name(&self, package: &Package, file: File) -> Symbol {
        if !self.options.trimpath {
            return file.path();
        }
        let path = package
            .for_test
            .filter(|tested| package.path.strip_suffix("_test") == Some(tested))
            .unwrap_or(package.path);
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

    fn sources(&self, package: &Package) -> Result<Sources, String> {
        let source = |name: Symbol, file: File| Ok(Source { name, bytes: file.contents()?.into() });
        let read = |files: &[File]| -> Result<Vec<Source>, String> {
            files.iter().map(|&file| source(self.file_name(package, file), file)).collect()
        };
        let mut sources = Sources {
            go: read(&package.go_files)?,
            assembly: read(&package.assembly)?,
            source_patches: read(&package.patches.source)?,
            alt_patches: read(&package.patches.alt)?,
            alt_assembly: read(&package.patches.alt_assembly)?,
            ..Sources::default()
        };
        for embed in &package.embeds {
            let files = embed.files.iter().map(|(name, file)| source(Symbol::new(name), *file));
            sources.embeds.insert(embed.pattern.clone(), files.collect::<Result<_, String>>()?);
        }
        Ok(sources)
    }

    fn compile(&self, id: PackageId, imports: &[&Compiled], emit: Option<Stage>) -> Result<Artifact, Vec<Diagnostic>> {
        static CRANELIFT: LazyLock<Cranelift> = LazyLock::new(Cranelift::default);
        let package = &self.graph[id];
        let goal = match (self.options.mode, emit) {
            (Mode::Check, _) => Goal::Check,
            (Mode::Debug, None) => Goal::Code(&*CRANELIFT),
            (Mode::Debug, Some(stage)) => Goal::Listing(&*CRANELIFT, stage),
            (Mode::Release, _) => return Err(unplaced("this gantry was built without LLVM".to_string())),
        };
        CURRENT.set(Some(package.path));
        let outcome = gantry_compile::compile(Input {
            path: package.symbol_prefix(),
            standard: package.standard,
            language: package.language,
            sources: self.sources(package).map_err(unplaced)?,
            header: &|name| Some(self.context.include(package, name)?.contents().ok()?.into()),
            imports: package
                .imports
                .iter()
                .zip(imports)
                .map(|(import, compiled)| (import.spelling, compiled.import))
                .collect(),
            goal,
            inline: !self.options.without_inlining.contains(&id),
        });
        CURRENT.set(None);
        outcome
    }
}
