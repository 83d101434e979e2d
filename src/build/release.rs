//! Release builds: which backend compiles each package, and the link through lld.

use std::path::Path;

pub use gantry_lir::link_time::{Level, Lto, Settings};
use gantry_load::PackageId;
use gantry_release::Package;

use crate::artifact::{Part, Slice};
use crate::{Build, Program};

#[derive(Clone, Debug, Default, Hash)]
pub struct ReleaseOptions {
    pub optimized: Optimized,
    pub settings: Settings,
    /// `-deadcode=false`.
    pub keep_methods: bool,
    /// Printed in place of linking.
    pub question: Option<Question>,
}

/// The packages that LLVM compiles, apart from `-bisect`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Optimized {
    #[default]
    All,
    /// `-opt-deps`.
    Dependencies,
    None,
}

#[derive(Clone, Debug, Hash)]
pub enum Question {
    /// `-emit=plan`.
    Plan,
    /// `-why`.
    Why(String),
}

impl Build<'_> {
    pub(crate) fn is_optimized(&self, id: PackageId) -> bool {
        let (package, options) = (&self.graph[id], &self.options.release);
        let is_dependency = package.standard || package.module.as_ref().is_some_and(|module| !module.is_main);
        let by_default =
            options.optimized == Optimized::All || options.optimized == Optimized::Dependencies && is_dependency;
        self.options.mode == crate::Mode::Release && by_default != self.options.bisected.contains(&id)
    }

    pub(crate) fn link_release(&self, program: &Program, output: &Path) -> Result<(), String> {
        self.with_release(program, |program, options| gantry_release::link(program, options, self.cache, output))
    }

    /// What `-emit=plan` or `-why` prints for a program that has no [`Build::failures`].
    pub fn answer(&self, program: &Program, question: &Question) -> Result<String, String> {
        let why = if let Question::Why(symbol) = question { Some(symbol.as_str()) } else { None };
        self.with_release(program, |program, options| gantry_release::describe_plan(program, options, why))
    }

    fn with_release<T>(
        &self,
        program: &Program,
        step: impl FnOnce(&gantry_release::Program, &gantry_release::Options) -> Result<T, gantry_link::Error>,
    ) -> Result<T, String> {
        let order = self.graph.closure(&[program.main], true);
        let empty = gantry_object::pack(&[]);
        let empty = gantry_object::Packed::new(&empty).expect("what was just packed can be read");
        let input = |&id: &PackageId| {
            let (parts, path) = (self.parts(id).map_err(|errors| errors[0].to_string())?, self.graph[id].path);
            let object = gantry_object::Packed::new(parts.get(Part::Object))
                .ok_or(format!("the object of {path} is damaged"))?;
            let digest = self.compiled(id).map(|compiled| compiled.label().code).unwrap_or_default();
            let slices = (1..).zip(parts.slices()).map(|(number, Slice { digest, bitcode, meta })| Package {
                path: format!("{path}, slice {number}").into(),
                digest,
                object: empty,
                bitcode,
                meta,
            });
            Ok(slices
                .chain([Package {
                    path,
                    digest,
                    object,
                    bitcode: parts.get(Part::Bitcode),
                    meta: parts.get(Part::Meta),
                }])
                .collect())
        };
        let inputs = &order.iter().map(input).collect::<Result<Vec<Vec<_>>, String>>()?.concat();
        let init_tasks = &self.init_tasks(program.main, &order);
        let options = gantry_release::Options {
            target: self.context.target,
            release: self.context.release,
            backend: self.backends.optimizing()?.link_time().expect("the optimising backend leaves bitcode"),
            settings: self.options.release.settings,
            keep_methods: self.options.release.keep_methods,
            strip_symbols: program.strip_symbols,
            strip_dwarf: program.strip_dwarf,
            distributor: self.options.distributor.as_deref(),
        };
        let (strings, profile) = (&program.strings, program.profile.as_deref());
        let form = self.form(program.main)?;
        step(&gantry_release::Program { inputs, init_tasks, strings, form, profile }, &options)
            .map_err(|error| error.to_string())
    }
}
