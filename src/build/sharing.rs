//! Links the test binaries of one command over a base that holds what they have in common.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Instant;

use gantry_base::topic::{REASONS, STEPS, timing};
use gantry_base::{Digest, Map, Set, Symbol};
use gantry_link::{Borrowed, Form, InitTasks, Objects, Reason, SharedBase};
use gantry_load::PackageId;
use tracing::info;

use crate::link::Inputs;
use crate::{Build, Mode, Program};

pub struct Sharing<'a> {
    build: &'a Build<'a>,
    directory: PathBuf,
    spares: PathBuf,
    /// What the programs import as it is in any build, dependencies first, and the digests of their objects.
    common: Vec<PackageId>,
    digests: Map<PackageId, Vec<Digest>>,
    /// Their other packages.
    own: Vec<PackageId>,
    current: Mutex<Current>,
}

#[derive(Default)]
struct Current {
    base: Option<Arc<SharedBase>>,
    /// The bytes of code that overlays have placed because the base is out of date.
    repeated: u64,
    /// Whether this command has made it, or tried to.
    is_new: bool,
}

/// An executable over a shared base.
pub struct Loan {
    base: Arc<SharedBase>,
    borrowed: Borrowed,
}

impl Loan {
    pub fn give_back(self, executable: &Path) {
        self.base.take_back(self.borrowed, executable);
    }
}

impl<'a> Sharing<'a> {
    /// For programs that have no [`Build::failures`]. `None` if their links take no overlays. Executables that
    /// have been run wait in the directory `spares`.
    pub fn new(build: &'a Build<'a>, mains: &[PackageId], directory: PathBuf, spares: PathBuf) -> Option<Sharing<'a>> {
        if build.options.mode != Mode::Debug || build.options.reproducible {
            return None;
        }
        let mains = Vec::from_iter(mains.iter().copied().filter(|&main| matches!(build.form(main), Ok(Form::Static))));
        let is_common = |&id: &PackageId| build.graph[id].for_test.is_none() && !mains.contains(&id);
        let (common, own): (Vec<_>, _) = build.graph.closure(&mains, true).into_iter().partition(is_common);
        let (inputs, mut digests) = (Inputs::new(build, &common), Map::<_, Vec<_>>::default());
        for (&(id, _), object) in inputs.origins.iter().zip(&inputs.ids) {
            digests.entry(id).or_default().push(object.digest);
        }
        Some(Sharing { build, directory, spares, common, digests, own, current: Mutex::default() })
    }

    /// As under go, a test binary that is only run has no DWARF.
    fn for_linker<'l>(
        &self,
        program: &'l Program,
        inputs: &'l Inputs,
        init_tasks: &'l InitTasks<Symbol>,
    ) -> gantry_link::Program<'l> {
        gantry_link::Program { strip_dwarf: true, ..self.build.for_linker(program, inputs, init_tasks, Form::Static) }
    }

    /// `None` if the program needs a link of its own.
    pub fn link(&self, program: &Program, output: &Path) -> Option<Loan> {
        let (build, start) = (self.build, Instant::now());
        build.form(program.main).ok().filter(|form| matches!(form, Form::Static))?;
        let order = build.graph.closure(&[program.main], true);
        let (inputs, init_tasks) = (Inputs::new(build, &order), build.init_tasks(program.main, &order));
        let (linked, bystanders) = (self.for_linker(program, &inputs, &init_tasks), self.bystanders(&order));
        let mut base = self.base(program, None)?;
        let borrowed = loop {
            match base.link(&linked, &bystanders, output) {
                Ok(borrowed) => break borrowed,
                Err(reason) => {
                    info!(target: REASONS, "share nothing with {}: {reason}", output.display());
                    let newer = self.base(program, Some(&base)).filter(|_| !matches!(reason, Reason::SymbolIsGone));
                    base = newer.filter(|newer| !Arc::ptr_eq(newer, &base))?;
                }
            }
        };
        // An artifact that the cache had lost may have come back different.
        (Inputs::new(build, &order).ids == inputs.ids).then_some(())?;
        let of_common =
            borrowed.added.iter().filter(|(object, _)| self.digests.contains_key(&inputs.origins[*object as usize].0));
        self.current.lock().expect("no holder panics").repeated += of_common.map(|&(_, bytes)| bytes).sum::<u64>();
        info!(target: STEPS, "link {} -o {}", build.graph[program.main].path, output.display());
        let (added, all) = (inputs.count_packages(borrowed.added.iter().map(|&(object, _)| object)), order.len());
        info!(target: REASONS, "share {}: {added} of {all} packages are placed anew", output.display());
        timing(start.elapsed(), format_args!("link {}, with code generation", output.display()));
        Some(Loan { base, borrowed })
    }

    /// The base to link over. It is made anew, once at most, if it is `unfit` or has cost as much as that would.
    fn base(&self, program: &Program, unfit: Option<&Arc<SharedBase>>) -> Option<Arc<SharedBase>> {
        let current = &mut *self.current.lock().expect("no holder panics");
        let open = || SharedBase::open(&self.directory, &self.spares).map(Arc::new);
        current.base = current.base.take().or_else(open);
        let serves = |base: &Arc<SharedBase>| unfit.is_none() && current.repeated < base.code_size;
        if !current.is_new && !current.base.as_ref().is_some_and(serves) {
            current.is_new = true;
            current.base = self
                .make(program)
                .inspect_err(|cause| info!(target: REASONS, "share nothing: {cause}"))
                .ok()
                .and_then(|()| open());
        }
        current.base.clone()
    }

    /// `program` gives the settings.
    fn make(&self, program: &Program) -> Result<(), gantry_link::Error> {
        let (build, start) = (self.build, Instant::now());
        let (inputs, own) = (Inputs::new(build, &self.common), Inputs::new(build, &self.own));
        let users = (0..own.ids.len()).map(|object| own.open(object)).collect::<Result<Vec<_>, _>>()?;
        let init_tasks = build.init_tasks(program.main, &self.common);
        let linked = self.for_linker(program, &inputs, &init_tasks);
        let stored = SharedBase::make(&linked, &users, &self.directory)?;
        build.cache.account_for(&self.directory, &build.context.working_directory, stored);
        info!(target: REASONS, "link the {} packages that the tests share", self.common.len());
        timing(start.elapsed(), "link what the tests share, with code generation");
        Ok(())
    }

    /// The common objects that depend on no package of which the program has its own variant.
    fn bystanders(&self, order: &[PackageId]) -> Set<Digest> {
        let graph = self.build.graph;
        let varied: Set<_> =
            order.iter().filter(|id| !self.digests.contains_key(id)).map(|&id| graph[id].path).collect();
        let mut affected = Set::default();
        for &id in &self.common {
            if varied.contains(&graph[id].path) || graph[id].imports.iter().any(|it| affected.contains(&it.package)) {
                affected.insert(id);
            }
        }
        self.common.iter().filter(|id| !affected.contains(id)).flat_map(|id| &self.digests[id]).copied().collect()
    }
}
