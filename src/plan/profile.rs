//! What a CPU profile says about where a program spends its time.

use gantry_base::{Map, Symbol};

/// A function or a call is hot if it has one sample in this many.
const HOT_ONE_IN: u64 = 1000;
/// How many frames of a sample count. The cost of a call matters only if the time is spent just below it.
const FRAMES: usize = 4;

/// Functions go by a name that is the same in gc's profiles and ours, and the same for a method and its wrappers.
#[derive(Debug, Default)]
pub struct Profile {
    total: u64,
    functions: Map<Symbol, u64>,
    /// The caller may be a few frames up, since what lies between may be inlined into it.
    calls: Map<(Symbol, Symbol), u64>,
}

/// Drops type arguments and the punctuation of a pointer receiver.
pub(crate) fn plain_name(symbol: &str) -> Symbol {
    let mut depth = 0;
    let is_kept = |&character: &char| {
        depth += i32::from(character == '[') - i32::from(character == ']');
        depth == 0 && !"(*)]".contains(character)
    };
    symbol.chars().filter(is_kept).collect::<String>().into()
}

impl Profile {
    /// The stack starts with the function that ran.
    pub fn add<'a>(&mut self, stack: impl Iterator<Item = &'a str>, samples: u64) {
        let mut stack: Vec<Symbol> = stack.take(FRAMES).map(plain_name).collect();
        stack.dedup();
        let add = |count: &mut u64| *count = count.saturating_add(samples);
        add(&mut self.total);
        for (index, &callee) in stack.iter().enumerate() {
            add(self.functions.entry(callee).or_default());
            stack[index + 1..].iter().for_each(|&caller| add(self.calls.entry((caller, callee)).or_default()));
        }
    }

    pub fn is_empty(&self) -> bool {
        self.total == 0
    }

    fn if_hot(&self, samples: Option<&u64>) -> Option<u64> {
        samples.copied().filter(|&samples| samples > self.total / HOT_ONE_IN)
    }

    pub(crate) fn is_hot(&self, function: Symbol) -> bool {
        self.if_hot(self.functions.get(&function)).is_some()
    }

    /// The samples of a call, if it is hot.
    pub(crate) fn hot_call(&self, caller: Symbol, callee: Symbol) -> Option<u64> {
        self.if_hot(self.calls.get(&(caller, callee)))
    }
}
