//! Links a compiled program.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::path::{Path, PathBuf};
use std::time::Instant;

use gantry_base::topic::{REASONS, STEPS, timing};
use gantry_base::{Digest, Map, Set, Symbol};
use gantry_compile::Facts;
use gantry_link::{Access, Change, Error, Form, Generated, InitTasks, ObjectId, Objects, Outcome, Relinked};
use gantry_load::PackageId;
use gantry_object::{NameKey, Packed, anchor};
use tracing::info;

use crate::Build;
use crate::artifact::{Part, Parts};
use crate::code::{Counts, Generator, Request};

pub struct Program {
    pub main: PackageId,
    /// Values for string variables, by symbol.
    pub strings: Vec<(Symbol, Vec<u8>)>,
    /// The CPU profile that guides a release build.
    pub profile: Option<PathBuf>,
    /// `-ldflags=-s`.
    pub strip_symbols: bool,
    /// `-ldflags=-w`.
    pub strip_dwarf: bool,
}

/// A program's objects, each opened when the linker asks for it. An amendment follows the object that it amends.
pub(crate) struct Inputs<'a> {
    build: &'a Build<'a>,
    pub ids: Vec<ObjectId>,
    /// For each object, its package and whether it is an amendment.
    pub origins: Vec<(PackageId, bool)>,
    /// The packages that have anchors, by prefix.
    anchored: Map<&'static str, PackageId>,
}

impl<'a> Inputs<'a> {
    pub fn new(build: &'a Build<'a>, order: &[PackageId]) -> Inputs<'a> {
        let (mut ids, mut origins) = (Vec::new(), Vec::new());
        for &id in order {
            let (label, lines) = build.compiled(id).map(|compiled| (compiled.label(), compiled.record.lines)).unzip();
            let package = xxhash_rust::xxh3::xxh3_64(build.graph[id].symbol_prefix().as_bytes());
            let change = match build.graph[id].standard {
                true => Change::Never,
                false if build.is_editable(id) => Change::Edited,
                false => Change::Replaced,
            };
            let (own, amended) = (label.map(|it| it.object).unwrap_or_default(), label.and_then(|it| it.amended));
            for (index, contents) in amended.map(|whole| whole.object).into_iter().chain([own]).enumerate() {
                ids.push(ObjectId { digest: Digest::of(&(contents, own, lines)), contents, package, change });
                origins.push((id, index == 1));
            }
        }
        let anchored = order.iter().filter(|&&id| build.has_records(id, build.options.mode));
        let anchored = anchored.map(|&id| (build.graph[id].symbol_prefix().as_str(), id)).collect();
        Inputs { build, ids, origins, anchored }
    }

    fn parts(&self, object: usize) -> Result<Parts, Error> {
        self.build.parts(self.origins[object].0).map_err(|errors| failure(errors[0].to_string()))
    }

    /// How many packages these objects are of.
    pub fn count_packages(&self, objects: impl Iterator<Item = u32>) -> usize {
        Set::from_iter(objects.map(|object| self.origins[object as usize].0)).len()
    }
}

fn failure(message: String) -> Error {
    Error::Io(std::io::Error::other(message))
}

impl Objects for Inputs<'_> {
    fn list(&self) -> Vec<ObjectId> {
        self.ids.clone()
    }

    fn open(&self, object: usize) -> Result<Packed<'_>, Error> {
        let ((id, is_amendment), parts) = (self.origins[object], self.parts(object)?);
        let packed = Packed::new(if is_amendment { parts.get(Part::Object) } else { parts.whole().get(Part::Object) });
        let packed = packed.filter(|packed| packed.digest() == self.ids[object].contents);
        packed.ok_or_else(|| failure(format!("the object of {} changed during the build", self.build.graph[id].path)))
    }

    fn withdrawn(&self, object: usize) -> Result<&[NameKey], Error> {
        let (_, is_amendment) = self.origins[object];
        Ok(if is_amendment { &[] } else { bytemuck::cast_slice(self.parts(object)?.get(Part::Replaces)) })
    }

    fn anchor_base(&self, name: &str) -> Option<u32> {
        let owner = anchor::package(name).and_then(|prefix| self.anchored.get(prefix));
        owner.and_then(|&id| Facts(self.build.interface(id).ok()?.facts).base_of(name))
    }

    fn generate(&self, outlines: &[(u32, u32)]) -> Result<Generated<'_>, Error> {
        let start = Instant::now();
        let request = |run: &[(u32, u32)]| {
            let index = run[0].0 as usize;
            let (id, is_amendment) = self.origins[index];
            let editable = (self.ids[index].change == Change::Edited)
                .then(|| Digest::of(&(self.build.identity_of(id), is_amendment)));
            let (architecture, outlines) =
                (self.build.context.target.architecture, run.iter().map(|outline| outline.1));
            Ok(Request { object: self.open(index)?, editable, architecture, outlines: outlines.collect() })
        };
        let requests = outlines.chunk_by(|a, b| a.0 == b.0).map(request).collect::<Result<Vec<_>, Error>>()?;
        let backend = self.build.backends.deferring().deferred().expect("the backend that left the outlines");
        let generator = Generator { backend, cache: self.build.cache, anchor_base: &|name| self.anchor_base(name) };
        let (code, Counts { reached, missing, generated }) = generator.generate(&requests).map_err(Error::Generate)?;
        let (cached, reused) = (reached - missing, missing - generated);
        info!(
            target: REASONS,
            "generate {generated} functions: {reused} more have the shape of known code, and {cached} are in the cache"
        );
        timing(start.elapsed(), format_args!("generate {generated} of {reached} functions"));
        Ok(code)
    }
}

impl Build<'_> {
    /// Writes the file of the program's [`Build::form`].
    pub(crate) fn link_go(&self, program: &Program, output: &Path) -> Result<(), String> {
        let start = Instant::now();
        let trace = || info!(target: STEPS, "link {} -o {}", self.graph[program.main].path, output.display());
        if self.options.mode == crate::Mode::Release {
            trace();
            return self.link_release(program, output);
        }
        let order = self.graph.closure(&[program.main], true);
        let init_tasks = &self.init_tasks(program.main, &order);

        let absolute = self.context.working_directory.join(output);
        let name = Digest::of(&(gantry_cache::compiler_identity(), gantry_cache::boot_identity(), &absolute));
        let state = self.cache.root().join(gantry_cache::PROGRAMS).join(name.to_string());
        let access = if output.starts_with(self.cache.root()) { Access::OnlyGantry } else { Access::Anyone };
        let form = self.form(program.main)?;
        // An object lasts only until the system's linker has read it.
        let state = (!matches!(form, Form::Object(_))).then_some(state.as_path());
        let (Relinked { outcome, stored }, inputs) = loop {
            let inputs = Inputs::new(self, &order);
            let outcome =
                gantry_link::relink(&self.for_linker(program, &inputs, init_tasks, form), output, access, state);
            // An artifact that the cache had lost may have come back different.
            if Inputs::new(self, &order).ids == inputs.ids {
                break (outcome.map_err(|cause| cause.to_string())?, inputs);
            }
            self.save_manifest();
        };
        if !matches!(outcome, Outcome::Unchanged) {
            trace();
        }
        if let Some(state) = state.filter(|_| stored != 0) {
            self.cache.account_for(state, &absolute, stored);
        }
        let output = output.display();
        match outcome {
            Outcome::Unchanged => info!(target: REASONS, "keep {output}: no package's code changed"),
            Outcome::Overlay(objects) => {
                let count = inputs.count_packages(objects.into_iter());
                info!(target: REASONS, "update {output}: {count} of {} packages are placed anew", order.len());
            }
            Outcome::Full(reason) => info!(target: REASONS, "link {output}: {reason}"),
        }
        timing(start.elapsed(), format_args!("link {output}, with code generation"));
        Ok(())
    }

    pub(crate) fn for_linker<'l>(
        &self,
        program: &'l Program,
        objects: &'l Inputs,
        init_tasks: &'l InitTasks<Symbol>,
        form: Form<'l>,
    ) -> gantry_link::Program<'l> {
        gantry_link::Program {
            target: self.context.target,
            release: self.context.release,
            objects,
            init_tasks,
            strings: &program.strings,
            form,
            strip_dwarf: program.strip_dwarf,
            strip_symbols: program.strip_symbols,
            compiler: gantry_cache::compiler_identity(),
            reproducible: self.options.reproducible || form.moves(),
            folds: self.options.unoptimized.is_empty(),
        }
    }

    pub(crate) fn init_tasks(&self, main: PackageId, order: &[PackageId]) -> InitTasks<Symbol> {
        let mut packages = self.initialisation_order(order);
        packages.retain(|&id| self.has_init_task(id));
        let of_runtime = self.graph.closure(self.graph[main].runtime.as_slice(), false);
        let task = |&id: &PackageId| gantry_contract::symbol::init_task(&self.graph[id].symbol_prefix());
        InitTasks {
            all: packages.iter().map(task).collect(),
            runtime: packages.iter().filter(|id| of_runtime.contains(id)).map(task).collect(),
        }
    }

    fn has_init_task(&self, id: PackageId) -> bool {
        self.compiled(id).is_some_and(|compiled| compiled.label().has_init_task)
    }

    /// gc's order: of the packages whose imports are done, the first by the name of its task. A package that has
    /// nothing to do, and imports none that has, is done from the start.
    pub(crate) fn initialisation_order(&self, order: &[PackageId]) -> Vec<PackageId> {
        let (mut waiting, mut importers) = (Map::default(), Map::<PackageId, Vec<PackageId>>::default());
        let (mut ready, mut result) = (BinaryHeap::new(), Vec::new());
        let task = |id: PackageId| {
            (self.graph[id].is_program(), gantry_contract::symbol::init_task(&self.graph[id].symbol_prefix()).as_str())
        };
        for &id in order {
            let imports = self.graph[id].imports.iter().map(|import| import.package);
            let pending: Vec<PackageId> = imports.filter(|import| waiting.contains_key(import)).collect();
            if pending.is_empty() && !self.graph[id].is_program() && !self.has_init_task(id) {
                result.push(id);
                continue;
            }
            pending.iter().for_each(|&import| importers.entry(import).or_default().push(id));
            waiting.insert(id, pending.len());
            ready.extend(pending.is_empty().then(|| Reverse((task(id), id))));
        }
        while let Some(Reverse((_, id))) = ready.pop() {
            result.push(id);
            for importer in importers.remove(&id).unwrap_or_default() {
                let count = waiting.entry(importer).or_default();
                *count -= 1;
                ready.extend((*count == 0).then(|| Reverse((task(importer), importer))));
            }
        }
        result
    }
}
