//! What callers may know of a function without its code.

use std::sync::OnceLock;

use gantry_ssa::{FuncRef, Function};
use gantry_types::Blob;

use crate::escape::Leak;
use crate::{codec, compact, cost};

pub struct Summary {
    /// Whether deferring it can end a panic.
    pub(crate) may_recover: bool,
    /// Whether tracebacks and `recover` pass over its frame.
    pub(crate) wrapper: bool,
    pub(crate) leaks: OnceLock<Vec<Leak>>,
    pub(crate) inlinable: Option<Inlinable>,
}

pub(crate) struct Inlinable {
    pub cost: u32,
    /// Whether it has a loop that must not be given a preemption poll.
    pub has_unpolled_loop: bool,
    pub body: OnceLock<Function>,
    /// Where an imported body is still encoded.
    pub encoded: Option<(FuncRef, &'static Blob, usize)>,
}

impl Summary {
    /// The body is kept with its allocations unplaced, since each caller places them anew.
    pub(crate) fn before_escape_analysis(function: &Function, may_recover: bool, inline: bool) -> Summary {
        let inlinable = cost::of(function).filter(|_| inline).map(|cost| {
            let body = compact::copy(function);
            let has_unpolled_loop = body.attributes.no_polls && compact::has_loop(&body);
            Inlinable { cost, has_unpolled_loop, body: body.into(), encoded: None }
        });
        Summary { may_recover, wrapper: function.frames[0].wrapper, leaks: OnceLock::new(), inlinable }
    }

    pub fn is_inlinable(&self) -> bool {
        self.inlinable.is_some()
    }

    pub fn inlinable_body(&self) -> Option<&Function> {
        self.inlinable.as_ref().map(Inlinable::body)
    }

    pub fn leaks(&self) -> &[Leak] {
        self.leaks.get().expect("callees are analysed first")
    }

    pub(crate) fn set_leaks(&self, leaks: Vec<Leak>) {
        self.leaks.get_or_init(|| leaks);
    }
}

impl Inlinable {
    pub fn body(&self) -> &Function {
        self.body.get_or_init(|| {
            let (id, blob, offset) = self.encoded.expect("a body is either present or encoded");
            codec::read_function(&mut blob.reader(offset), id)
        })
    }
}
