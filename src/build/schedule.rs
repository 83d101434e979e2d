//! Runs one task for each package, once those of its imports allow it.

use std::cell::Cell;
use std::collections::BinaryHeap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use gantry_base::parallel;
use gantry_load::{Graph, PackageId};

/// Takes a package, and a function that lets its importers start before the task ends.
type Task<'a> = dyn Fn(PackageId, &dyn Fn()) + Sync + 'a;

/// `order` has dependencies first. Of the ready packages, the one under the longest chain of importers goes first.
pub(crate) fn run(graph: &Graph, order: &[PackageId], jobs: usize, task: &Task) {
    let mut importers = vec![Vec::new(); graph.bound()];
    let mut chain = vec![0; graph.bound()];
    let mut waiting: Vec<AtomicUsize> = (0..graph.bound()).map(|_| AtomicUsize::new(0)).collect();
    for &id in order.iter().rev() {
        chain[id.index()] += graph[id].go_files.len() + 1;
        *waiting[id.index()].get_mut() = graph[id].imports.len();
        for import in &graph[id].imports {
            importers[import.package.index()].push(id);
            chain[import.package.index()] = chain[import.package.index()].max(chain[id.index()]);
        }
    }
    // The channel carries one `true` for each package in `ready`, and at the end one `false` for each worker.
    let (ready, (signal, signals)) = (Mutex::new(BinaryHeap::new()), crossbeam::channel::unbounded());
    let (workers, remaining) = (jobs.max(1).min(order.len()), AtomicUsize::new(order.len()));
    let offer = |id: PackageId| {
        ready.lock().expect("no task runs under the lock").push((chain[id.index()], id));
        signal.send(true).expect("the receiver outlives the workers");
    };
    let work = || {
        while signals.recv() == Ok(true) {
            let (_, id) = ready.lock().ok().and_then(|mut ready| ready.pop()).expect("each signal has its package");
            let held = Cell::new(&importers[id.index()][..]);
            let free_importers = || {
                let freed = held.take().iter().filter(|id| waiting[id.index()].fetch_sub(1, Ordering::AcqRel) == 1);
                freed.copied().for_each(offer);
            };
            parallel::as_job(|| task(id, &free_importers));
            free_importers();
            if remaining.fetch_sub(1, Ordering::AcqRel) == 1 {
                (0..workers).for_each(|_| signal.send(false).expect("the receiver outlives the workers"));
            }
        }
    };
    order.iter().copied().filter(|&id| graph[id].imports.is_empty()).for_each(offer);
    parallel::on_threads(workers, work);
}
