//! Runs each task once those that it needs allow it.

use std::collections::BinaryHeap;
use std::sync::atomic::{AtomicUsize, Ordering};

use parking_lot::Mutex;

pub struct Task {
    /// The indices of earlier tasks.
    pub needs: Vec<usize>,
    /// A guess at its time, in any unit.
    pub cost: usize,
}

enum Signal {
    OneIsReady,
    AllAreDone,
}

/// Calls `run` with the index of each task, and a function that lets the tasks which need it start before it ends.
/// Of the ready tasks, the one that holds up the costliest chain goes first.
pub fn run_tasks(tasks: &[Task], run: impl Fn(usize, &(dyn Fn() + Sync)) + Sync) {
    let mut dependents = vec![Vec::new(); tasks.len()];
    let mut chain = vec![0; tasks.len()];
    for (index, task) in tasks.iter().enumerate().rev() {
        chain[index] += task.cost;
        for &needed in &task.needs {
            dependents[needed].push(index);
            chain[needed] = chain[needed].max(chain[index]);
        }
    }
    let unmet: Vec<AtomicUsize> = tasks.iter().map(|task| task.needs.len().into()).collect();
    let remaining = AtomicUsize::new(tasks.len());
    let workers = super::limit().min(tasks.len());

    let ready = Mutex::new(BinaryHeap::new());
    let (sender, signals) = crossbeam::channel::unbounded();
    let signal = |signal| sender.send(signal).expect("the receiver outlives the workers");
    let offer = |index: usize| {
        ready.lock().push((chain[index], index));
        signal(Signal::OneIsReady);
    };
    (0..tasks.len()).filter(|&index| tasks[index].needs.is_empty()).for_each(offer);
    super::on_threads(workers, || {
        while let Ok(Signal::OneIsReady) = signals.recv() {
            let (_, index) = ready.lock().pop().expect("each signal has its task");
            let held = Mutex::new(&dependents[index][..]);
            let free_dependents = || {
                for &dependent in std::mem::take(&mut *held.lock()) {
                    if unmet[dependent].fetch_sub(1, Ordering::AcqRel) == 1 {
                        offer(dependent);
                    }
                }
            };
            super::as_job(|| run(index, &free_dependents));
            free_dependents();
            if remaining.fetch_sub(1, Ordering::AcqRel) == 1 {
                (0..workers).for_each(|_| signal(Signal::AllAreDone));
            }
        }
    });
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_task_runs_once_after_those_that_it_needs() {
        super::super::limit_threads(3);
        let divisors = |number: usize| (1..number).filter(|divisor| number.is_multiple_of(*divisor)).collect();
        let tasks: Vec<Task> = (0..60).map(|index| Task { needs: divisors(index), cost: index % 7 }).collect();
        let done = Mutex::new(Vec::new());
        run_tasks(&tasks, |index, _| {
            assert!(tasks[index].needs.iter().all(|needed| done.lock().contains(needed)));
            done.lock().push(index);
        });
        let mut done = done.into_inner();
        done.sort_unstable();
        assert_eq!(done, Vec::from_iter(0..60));
    }
}
