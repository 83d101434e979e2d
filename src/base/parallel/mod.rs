//! The scheduler, which starts every thread that computes. Between them they keep to the limit that `-p` sets.
//!
//! Packages are [tasks](run_tasks), and a task's lists get helpers for the cores that no task is using.

mod tasks;

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use crossbeam::thread::{Scope, ScopedJoinHandle};
pub use tasks::{Task, run_tasks};

/// The parser, the checker and LLVM recurse as deep as the source nests.
const STACK_BYTES: usize = 256 << 20;
/// Starting a thread costs as much as this many small items.
const SMALL_ITEMS_PER_THREAD: usize = 8;

static LIMIT: OnceLock<usize> = OnceLock::new();
/// The threads that are running a task.
static TASKS: AtomicUsize = AtomicUsize::new(0);
/// The threads that help with some other thread's list.
static HELPERS: AtomicUsize = AtomicUsize::new(0);

/// Threads that were added to a count. They leave it also when the work unwinds.
struct Counted(&'static AtomicUsize, usize);

impl Drop for Counted {
    fn drop(&mut self) {
        self.0.fetch_sub(self.1, Ordering::Relaxed);
    }
}

/// Only the first call counts. Until then the limit is the number of cores.
pub fn limit_threads(count: usize) {
    let _ = LIMIT.set(count);
}

pub fn limit() -> usize {
    LIMIT.get().copied().unwrap_or_else(|| std::thread::available_parallelism().map_or(1, usize::from))
}

/// Marks one of several things that run side by side, so that lists get helpers only for the cores that are left.
pub fn as_job<T>(work: impl FnOnce() -> T) -> T {
    TASKS.fetch_add(1, Ordering::Relaxed);
    let _counted = Counted(&TASKS, 1);
    work()
}

/// Runs `work` on so many new threads with large stacks, and waits for them.
pub fn on_threads<T: Send>(count: usize, work: impl Fn() -> T + Sync) -> Vec<T> {
    scoped(|scope| {
        let threads: Vec<_> = (0..count).map(|_| spawn(scope, &work).expect("a thread can be started")).collect();
        join(threads)
    })
}

pub fn on_large_stack<T: Send>(work: impl Fn() -> T + Sync) -> T {
    on_threads(1, work).remove(0)
}

/// Maps small items on the caller's thread and on any that are free. Results keep the items' order.
pub fn parallel_map<T: Sync, R: Send>(items: &[T], map: impl Fn(&T) -> R + Sync) -> Vec<R> {
    map_on(items.len() / SMALL_ITEMS_PER_THREAD, items, map)
}

/// As [`parallel_map`], for items that are each worth a thread. They start in their order.
pub fn parallel_map_large<T: Sync, R: Send>(items: &[T], map: impl Fn(&T) -> R + Sync) -> Vec<R> {
    map_on(items.len(), items, map)
}

/// Runs `first` on the caller's thread. `second` runs beside it if it is worth a thread and one is free, or else before.
pub fn both<A, B: Send>(is_large: bool, first: impl FnOnce() -> A, second: impl FnOnce() -> B + Send) -> (A, B) {
    let counted = Counted(&HELPERS, if is_large { hire(1) } else { 0 });
    if counted.1 == 0 {
        let second = second();
        return (first(), second);
    }
    scoped(|scope| {
        let helper = scope.builder().stack_size(STACK_BYTES).spawn(move |_| {
            let _counted = counted;
            second()
        });
        let (helper, first) = (helper.expect("a thread can be started"), catch_unwind(AssertUnwindSafe(first)));
        let second = join(vec![helper]).remove(0);
        (first.unwrap_or_else(|cause| resume_unwind(cause)), second)
    })
}

fn map_on<T: Sync, R: Send>(most_threads: usize, items: &[T], map: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let helpers = if most_threads < 2 { 0 } else { hire(most_threads - 1) };
    if helpers == 0 {
        return items.iter().map(map).collect();
    }
    let _counted = Counted(&HELPERS, helpers);
    let next = AtomicUsize::new(0);
    let work = || {
        let indices = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        indices.map_while(|index| Some((index, map(items.get(index)?)))).collect::<Vec<_>>()
    };
    let mut results = scoped(|scope| {
        // A thread that cannot start leaves its share to the others.
        let threads: Vec<_> = (0..helpers).filter_map(|_| spawn(scope, &work).ok()).collect();
        let mut results = work();
        results.extend(join(threads).into_iter().flatten());
        results
    });
    results.sort_by_key(|&(index, _)| index);
    results.into_iter().map(|(_, result)| result).collect()
}

/// Takes as many of the wanted helpers as the limit allows. The caller counts, also where it is no job.
fn hire(wanted: usize) -> usize {
    let free = limit().saturating_sub(TASKS.load(Ordering::Relaxed).max(1));
    let granted = |hired: usize| wanted.min(free.saturating_sub(hired));
    let (Ok(hired) | Err(hired)) =
        HELPERS.fetch_update(Ordering::Relaxed, Ordering::Relaxed, |hired| Some(hired + granted(hired)));
    granted(hired)
}

fn scoped<'env, T>(work: impl FnOnce(&Scope<'env>) -> T) -> T {
    crossbeam::scope(work).expect("every thread was joined")
}

fn spawn<'scope, 'env, T: Send + 'env>(
    scope: &'scope Scope<'env>,
    work: &'env (impl Fn() -> T + Sync),
) -> std::io::Result<ScopedJoinHandle<'scope, T>> {
    scope.builder().stack_size(STACK_BYTES).spawn(move |_| work())
}

/// Waits for all, and then passes on the first that unwound.
fn join<T>(threads: Vec<ScopedJoinHandle<'_, T>>) -> Vec<T> {
    let outcomes: Vec<_> = threads.into_iter().map(ScopedJoinHandle::join).collect();
    outcomes.into_iter().collect::<Result<_, _>>().unwrap_or_else(|cause| resume_unwind(cause))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nested_lists_share_the_limit() {
        limit_threads(3);
        let (running, most) = (AtomicUsize::new(0), AtomicUsize::new(0));
        let square = |number: &usize| {
            most.fetch_max(running.fetch_add(1, Ordering::SeqCst) + 1, Ordering::SeqCst);
            std::thread::sleep(std::time::Duration::from_millis(1));
            running.fetch_sub(1, Ordering::SeqCst);
            number * number
        };
        let numbers = [0, 1, 2, 3, 4, 5];
        let squares = parallel_map_large(&numbers, |_| parallel_map_large(&numbers, square));
        assert_eq!(squares, [[0, 1, 4, 9, 16, 25]; 6]);
        assert!(most.into_inner() <= 3);
    }
}
