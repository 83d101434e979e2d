//! Links a compiled program.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::path::Path;
use std::time::Instant;

use gantry_base::{Map, Symbol};
use gantry_load::PackageId;
use gantry_object::{NameKey, Packed};

use crate::Build;

pub struct Program {
    pub main: PackageId,
    /// Values for string variables, by symbol.
    pub strings: Vec<(Symbol, Vec<u8>)>,
}

impl Build<'_> {
    /// Writes the executable of a program that has no [`Build::failures`]. On an error, an earlier one stays.
    pub fn link(&self, program: &Program, output: &Path) -> Result<(), String> {
        let start = Instant::now();
        if self.options.trace {
            eprintln!("link {} -o {}", self.graph[program.main].path, output.display());
        }
        let order = self.graph.closure(&[program.main], true);
        let object = |&id: &PackageId| {
            let packed = self.compiled(id).and_then(|compiled| Packed::new(compiled.object));
            packed.ok_or(format!("the cached object of {} is damaged; run `gantry clean -cache`", self.graph[id].path))
        };
        let objects = order.iter().map(object).collect::<Result<Vec<_>, _>>()?;
        let packages = self.initialisation_order(&order, &objects);
        let of_runtime = self.graph.closure(self.graph[program.main].runtime.as_slice(), false);
        let prefix = |&id: &PackageId| self.graph[id].symbol_prefix();
        let runtime_packages: Vec<Symbol> = packages.iter().filter(|id| of_runtime.contains(id)).map(prefix).collect();
        let packages: Vec<Symbol> = packages.iter().map(prefix).collect();
        let program = gantry_link::Program {
            objects: &objects,
            packages: &packages,
            runtime_packages: &runtime_packages,
            strings: &program.strings,
        };
        gantry_link::link(&program, output).map_err(|cause| cause.to_string())?;
        if self.options.timings {
            eprintln!("{:10.1?}  link {}", start.elapsed(), output.display());
        }
        Ok(())
    }

    /// gc's order: of the packages whose imports are done, the first by the name of its task. A package that has
    /// nothing to do, and imports none that has, is done from the start.
    fn initialisation_order(&self, order: &[PackageId], objects: &[Packed]) -> Vec<PackageId> {
        let (mut waiting, mut importers) = (Map::default(), Map::<PackageId, Vec<PackageId>>::default());
        let (mut ready, mut result) = (BinaryHeap::new(), Vec::new());
        let task =
            |id: PackageId| (self.graph[id].is_program(), format!("{}..inittask", self.graph[id].symbol_prefix()));
        for (&id, object) in order.iter().zip(objects) {
            let imports = self.graph[id].imports.iter().map(|import| import.package);
            let pending: Vec<PackageId> = imports.filter(|import| waiting.contains_key(import)).collect();
            if pending.is_empty() && !self.graph[id].is_program() && !object.keys().contains(&NameKey::of(&task(id).1))
            {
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
