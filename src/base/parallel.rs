//! Spreads independent items over the cores.

use std::sync::atomic::{AtomicUsize, Ordering};

/// Starting a thread costs as much as this many small items.
const FEWEST_ITEMS_PER_THREAD: usize = 8;
const STACK_BYTES: usize = 256 << 20;

/// Maps the items on as many threads as there are cores, the caller's among them. Results keep the items' order.
pub fn parallel_map<T: Sync, R: Send>(items: &[T], map: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let wanted = items.len() / FEWEST_ITEMS_PER_THREAD;
    let threads = if wanted < 2 { 1 } else { std::thread::available_parallelism().map_or(1, usize::from).min(wanted) };
    if threads == 1 {
        return items.iter().map(map).collect();
    }
    let next = AtomicUsize::new(0);
    let work = || {
        let indices = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        indices.map_while(|index| Some((index, map(items.get(index)?)))).collect::<Vec<_>>()
    };
    let mut results = std::thread::scope(|scope| {
        // A thread that cannot start leaves its share to the others.
        let spawn = |_| std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work).ok();
        let helpers: Vec<_> = (1..threads).filter_map(spawn).collect();
        let mut results = work();
        for helper in helpers {
            results.extend(helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
        results
    });
    results.sort_by_key(|&(index, _)| index);
    results.into_iter().map(|(_, result)| result).collect()
}
