//! Inlining and escape analysis on the Go SSA IR, callees first and across packages.
//!
//! Functions are built on demand. Each cycle of the call graph is finished at once: its functions inline what they
//! can, their escape facts are iterated to a fixed point, and each leaves a [`Summary`] for its callers.

mod codec;
mod compact;
mod cost;
mod defers;
mod escape;
mod expand;
mod inline;
mod loops;
mod pass;
mod promote;
mod recover;
mod recursion;
mod simplify;
mod static_init;
mod summary;

use std::collections::VecDeque;

pub use codec::{SummaryTable, encode_summaries, read_func_ref, write_func_ref};
pub use escape::{Leak, Sink};
use gantry_base::{Map, Set, Symbol, blame, limit};
use gantry_ssa::{FuncRef, Function, GlobalDef, Op};
use gantry_types::Type;
pub use pass::Pass;
pub use recursion::unroll_recursion;
pub use static_init::does_nothing;
pub use summary::Summary;

/// Where the functions of a package, and the summaries of its imports, come from.
pub trait Host {
    /// Builds a function that is no literal, followed by its literals. Gives nothing if it has no body here.
    fn build(&mut self, func: FuncRef) -> Vec<Function>;

    /// The summary of a function that another package compiled.
    fn imported(&mut self, func: FuncRef) -> Option<&'static Summary>;

    /// Says that the code of `caller` may depend on the summary of `callee`.
    fn depends(&mut self, _caller: FuncRef, _callee: FuncRef) {}

    /// Says that the code of `func` depends on which methods these types have.
    fn searches(&mut self, _func: FuncRef, _types: Vec<Type>) {}

    /// Shows a function after each run of a pass.
    fn observe(&mut self, _pass: Pass, _function: &Function) {}
}

pub struct Optimizer<H> {
    pub host: H,
    inline: bool,
    nodes: Map<FuncRef, Node>,
    /// The functions whose cycle of the call graph is still being explored.
    open: Vec<FuncRef>,
}

#[derive(Default)]
struct Node {
    function: Option<Function>,
    summary: Option<&'static Summary>,
    state: State,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum State {
    #[default]
    Built,
    /// At this index of `open`.
    Open(usize),
    Finished,
}

impl<H: Host> Optimizer<H> {
    pub fn new(host: H, inline: bool) -> Self {
        Optimizer { host, inline, nodes: Map::default(), open: Vec::new() }
    }

    /// Adds functions that the host does not build.
    pub fn add(&mut self, functions: Vec<Function>) {
        for function in functions {
            self.nodes.insert(function.id, Node { function: Some(function), ..Node::default() });
        }
    }

    /// The optimised function and its summary, the first time that it is asked for and if it has a body here.
    pub fn take(&mut self, func: FuncRef) -> Option<(Function, &'static Summary)> {
        self.visit(func);
        let node = self.nodes.get_mut(&func)?;
        Some((node.function.take()?, node.summary?))
    }

    /// Builds the function if that has not been done.
    pub fn summarize(&mut self, func: FuncRef) -> Option<&'static Summary> {
        self.visit(func);
        self.summary(func)
    }

    pub fn summary(&self, func: FuncRef) -> Option<&'static Summary> {
        self.nodes.get(&func)?.summary
    }

    /// Optimises the function that initialises these variables, and moves its constant stores into them. Returns
    /// whether gc would have moved as much.
    pub fn fold_initializer(&mut self, func: FuncRef, globals: &mut Vec<GlobalDef>, copyable: &Set<Symbol>) -> bool {
        let calls = self.nodes.get(&func).and_then(|node| node.function.as_ref()).map(static_init::calls);
        self.visit(func);
        let is_formula = |callee| {
            let summary = self.nodes.get(&callee).and_then(|node| node.summary);
            summary.and_then(|summary| summary.inlinable.as_ref()).is_some_and(|it| it.body().attributes.is_formula)
        };
        let dynamic = calls.into_iter().flatten().filter(|call| !call.is_plain || !is_formula(call.callee));
        let dynamic: Vec<_> = dynamic.collect();
        if let Some(function) = self.nodes.get_mut(&func).and_then(|node| node.function.as_mut()) {
            static_init::fold(function, globals, copyable, &dynamic);
        }
        dynamic.is_empty()
    }

    /// Finishes `func`, unless it is in a cycle with an open function. Returns the lowest index of one it reaches.
    fn visit(&mut self, func: FuncRef) -> usize {
        if !self.nodes.contains_key(&func) {
            self.load(func);
        }
        let node = self.nodes.get_mut(&func).expect("just loaded");
        match node.state {
            State::Finished => return usize::MAX,
            State::Open(index) => return index,
            State::Built => {}
        }
        let index = self.open.len();
        node.state = State::Open(index);
        let function = node.function.take().expect("a built function has a body");
        self.open.push(func);
        let position = function.frames[0].position();
        blame::within(func.symbol(), position, || limit::at(|| position, || self.explore(function, index)))
    }

    /// Optimises the function that is open at `index`, and visits its callees.
    fn explore(&mut self, mut function: Function, index: usize) -> usize {
        let func = function.id;
        let mut lowest = index;
        let inline = self.inline;
        let mut surroundings = Visit { optimizer: self, caller: func, lowest };
        inline::optimize(&mut function, inline, &mut surroundings);
        lowest = surroundings.lowest;
        self.host.searches(func, std::mem::take(&mut function.searched));
        for callee in referenced_functions(&function).collect::<Vec<_>>() {
            self.host.depends(func, callee);
            lowest = lowest.min(self.visit(callee));
        }
        let may_recover = recover::refine(&mut function, &|callee| self.nodes[&callee].summary);
        self.host.observe(Pass::Recover, &function);
        let summary = Summary::before_escape_analysis(&function, may_recover, inline);
        let node = self.nodes.get_mut(&func).expect("inserted above");
        (node.function, node.summary) = (Some(function), Some(&*Box::leak(Box::new(summary))));

        if lowest < index {
            return lowest;
        }
        let cycle = self.open.split_off(index);
        self.place_allocations(&cycle);
        usize::MAX
    }

    fn load(&mut self, func: FuncRef) {
        let outermost = func.outermost();
        if !self.nodes.contains_key(&outermost) {
            let functions = self.host.build(outermost);
            self.add(functions);
        }
        if !self.nodes.contains_key(&func) {
            let summary = self.host.imported(func);
            self.nodes.insert(func, Node { function: None, summary, state: State::Finished });
        }
    }

    /// Runs escape analysis on one cycle of the call graph, starting from "nothing leaks".
    fn place_allocations(&mut self, cycle: &[FuncRef]) {
        let position: Map<FuncRef, usize> = cycle.iter().enumerate().map(|(index, &func)| (func, index)).collect();
        let body = |index: usize| self.nodes[&cycle[index]].function.as_ref().expect("an open function has a body");
        let mut callers = vec![Vec::new(); cycle.len()];
        for caller in 0..cycle.len() {
            for callee in referenced_functions(body(caller)).filter_map(|callee| position.get(&callee)) {
                callers[*callee].push(caller);
            }
        }

        let mut outcomes = vec![escape::Outcome::default(); cycle.len()];
        let mut queued = vec![true; cycle.len()];
        let mut queue: VecDeque<usize> = (0..cycle.len()).rev().collect();
        while let Some(index) = queue.pop_front() {
            queued[index] = false;
            let outcome = escape::analyze(body(index), &|callee| match position.get(&callee) {
                Some(&callee) => Some(outcomes[callee].leaks.as_slice()),
                None => self.nodes[&callee].summary.map(Summary::leaks),
            });
            if outcome.leaks != outcomes[index].leaks {
                queue.extend(callers[index].iter().filter(|&&caller| !std::mem::replace(&mut queued[caller], true)));
            }
            outcomes[index] = outcome;
        }

        for (func, outcome) in cycle.iter().zip(outcomes) {
            let node = self.nodes.get_mut(func).expect("an open function has a node");
            let function = node.function.as_mut().expect("an open function has a body");
            outcome.apply(function);
            self.host.observe(Pass::Escape, function);
            node.summary.expect("an open function has a summary").set_leaks(outcome.leaks);
            node.state = State::Finished;
        }
    }
}

/// The optimiser, as the inliner of one function sees it.
struct Visit<'a, H> {
    optimizer: &'a mut Optimizer<H>,
    caller: FuncRef,
    /// The lowest index of an open function that the callees reach.
    lowest: usize,
}

impl<H: Host> inline::Surroundings for Visit<'_, H> {
    fn summary(&mut self, callee: FuncRef) -> Option<&'static Summary> {
        self.optimizer.host.depends(self.caller, callee);
        self.lowest = self.lowest.min(self.optimizer.visit(callee));
        self.optimizer.nodes[&callee].summary
    }

    fn observe(&mut self, pass: Pass, function: &Function) {
        self.optimizer.host.observe(pass, function);
    }
}

/// The functions that `function` calls by name or makes values of, with repeats.
pub fn referenced_functions(function: &Function) -> impl Iterator<Item = FuncRef> {
    let insts = function.blocks.values().flat_map(|block| &block.insts);
    insts.filter_map(|&value| match function.values[value].op {
        Op::Call(callee) | Op::Closure(callee, _) => Some(callee),
        _ => None,
    })
}
