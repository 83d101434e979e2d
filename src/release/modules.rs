//! The packages as lld reads them: each rewritten by its part of the plan, and cached under that part.

use std::borrow::Cow;
use std::cmp::Reverse;

use gantry_base::parallel::{on_large_stack, parallel_map_large};
use gantry_base::{Digest, topic};
use gantry_cache::Cache;
use gantry_contract::package::RUNTIME;
use gantry_link::Error;
use gantry_lir::Priority;
use gantry_lir::link_time::{Lto, Part, Piece};

use crate::{Options, Package, Planned, generated};

pub struct Module {
    pub key: Digest,
    pub bytes: &'static [u8],
    /// The name of its source file, by which its generated code is known.
    pub label: String,
}

#[derive(Default)]
pub struct Modules {
    /// One for each package that is live.
    pub planned: Vec<Module>,
    /// Objects that are the same for all programs.
    pub common: Vec<&'static [u8]>,
}

/// What lld gets of one package.
fn parts<'p>(index: usize, planned: &'p Planned, options: &Options) -> Vec<Cow<'p, Part>> {
    let (package, part) = (&planned.program.inputs[index], &planned.plan.parts[index]);
    match options.settings.lto {
        _ if package.bitcode.is_empty() || part.live.is_empty() => Vec::new(),
        // Without the planner and LTO a package is optimised once for all programs, and lld drops what is dead.
        Lto::Off if options.keep_methods => vec![Cow::Owned(planned.plan.whole_part(index))],
        // Every program uses most of the runtime. Of another package, compiling all would cost more than it saves.
        // Optimised with the program, the runtime is smaller, which counts for more at the levels for size.
        Lto::Thin if package.path == RUNTIME && !planned.is_profiled && !options.settings.level.is_for_size() => {
            let common = |priority| Part { piece: Piece::Common(priority), ..Part::default() };
            let rest = Part { piece: Piece::Rest, lent: part.live.clone(), ..part.clone() };
            [Priority::Speed, Priority::Size, Priority::Cold]
                .map(common)
                .into_iter()
                .chain([rest])
                .map(Cow::Owned)
                .collect()
        }
        _ => vec![Cow::Borrowed(part)],
    }
}

pub fn prepare_all(planned: &Planned, options: &Options, cache: &Cache) -> Result<Modules, Error> {
    let packages = planned.program.inputs.iter().enumerate();
    let inputs =
        packages.flat_map(|(index, it)| parts(index, planned, options).into_iter().map(move |part| (it, part)));
    let inputs = Vec::from_iter(inputs);
    let is_common = |index: usize| matches!(inputs[index].1.piece, Piece::Common(_));
    let mut slowest_first: Vec<usize> = (0..inputs.len()).collect();
    slowest_first.sort_by_key(|&index| Reverse((is_common(index), inputs[index].0.bitcode.len())));
    let work = |&index: &usize| (index, prepare(inputs[index].0, &inputs[index].1, options, cache));
    let mut prepared = on_large_stack(|| parallel_map_large(&slowest_first, work));
    prepared.sort_by_key(|&(index, _)| index);
    let mut modules = Modules::default();
    for (index, module) in prepared {
        if is_common(index) { modules.common.push(module?.bytes) } else { modules.planned.push(module?) }
    }
    Ok(modules)
}

/// The key covers only the package's own part of the plan, so a change elsewhere leaves the result in use.
fn prepare(package: &Package, part: &Part, options: &Options, cache: &Cache) -> Result<Module, Error> {
    let settings = options.backend.identity(&options.settings);
    let key = Digest::of(&("module", gantry_cache::compiler_identity(), package.digest, part.digest(), settings));
    let label = generated::label_of_package(package.path);
    if let Some([bytes]) = cache.get(key).or_else(|| cache.fetch(|| key, key)) {
        return Ok(Module { key, bytes, label });
    }
    tracing::info!(target: topic::REASONS, "rewrite {}: it is not in the cache with this part of the plan", package.path);
    let prepare = || options.backend.prepare(package.bitcode, &label, part, &options.settings);
    let module = gantry_base::blame::within(package.path, Default::default(), prepare)
        .map_err(|fault| Error::Generate(format!("{}: {fault}", package.path)))?;
    cache.share(|| key, [&module]);
    Ok(Module { key, bytes: cache.put_or_keep(key, [&module])[0], label })
}
