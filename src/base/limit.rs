//! Limits on what a small program can multiply: the size of types, the number of instances, the depth of searches.
//!
//! They are met far from any source position, in code that has no other way to fail. So [`exceed`] unwinds, the
//! nearest [`at`] adds a position, and [`catch`] gives the diagnostic. This is no panic, and runs no panic hook.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use crate::{Diagnostic, Position};

/// How many declarations may be in progress, each waiting for the next.
const MAX_DEPTH: u32 = 50_000;
/// Half the stack of a compiling thread. The other half is for the deepest syntax tree.
const MAX_STACK_BYTES: usize = 128 << 20;
/// Roughly the bytes of the new types and instances of one declaration, or of one package's code.
const BUDGET: u64 = 64 << 20;

thread_local! {
    static DEPTH: Cell<u32> = const { Cell::new(0) };
    static STACK_BASE: Cell<usize> = const { Cell::new(0) };
    static SPENT: Cell<u64> = const { Cell::new(0) };
}

/// Gives up on the package.
#[cold]
pub fn exceed(message: impl Into<String>) -> ! {
    resume_unwind(Box::new(Diagnostic::new(Position::default(), message)))
}

/// Does the work for one declaration, and blames it for a limit that is exceeded. The outermost call has the budget.
pub fn at<T>(position: impl FnOnce() -> Position, work: impl FnOnce() -> T) -> T {
    let depth = DEPTH.get();
    let stack = &raw const depth as usize;
    if depth == 0 {
        STACK_BASE.set(stack);
        SPENT.set(0);
    }
    DEPTH.set(depth + 1);
    let outcome = catch_unwind(AssertUnwindSafe(|| {
        if depth > MAX_DEPTH || STACK_BASE.get().abs_diff(stack) > MAX_STACK_BYTES {
            exceed("chain of declarations that need each other is too long");
        }
        work()
    }));
    DEPTH.set(depth);
    outcome.unwrap_or_else(|mut cause| {
        if let Some(error) = cause.downcast_mut::<Diagnostic>()
            && error.position.line == 0
        {
            error.position = position();
        }
        resume_unwind(cause)
    })
}

/// Accounts for a new type or instance.
pub fn spend(amount: u64) {
    SPENT.set(SPENT.get() + amount);
    if SPENT.get() > BUDGET && DEPTH.get() > 0 {
        exceed("too many or too large instances of generic code");
    }
}

pub fn catch<T>(work: impl FnOnce() -> T) -> Result<T, Diagnostic> {
    catch_cause(work)
}

/// As [`catch`], for what unwinds with a cause of another type.
pub fn catch_cause<T, Cause: 'static>(work: impl FnOnce() -> T) -> Result<T, Cause> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|cause| *cause.downcast().unwrap_or_else(|other| resume_unwind(other)))
}
