//! The graph of locations, and the search for what outlives its frame or its iteration.

use gantry_ssa::{Block, Placement, Value};
use smallvec::SmallVec;

use super::{Leak, Outcome, Sink};
use crate::loops::Loops;

/// The first locations are the function's values, by number.
pub type Location = u32;

/// Following a pointer further than this makes no difference to any caller.
const MAX_DEREFS: i8 = 8;
const UNREACHED: i8 = i8::MAX;

#[derive(Default)]
pub struct Graph {
    /// For each location, the locations that it receives from, and through how many pointers: -1 is an address.
    sources: Vec<SmallVec<[(Location, i8); 2]>>,
    roles: Vec<Role>,
    pub sinks: Vec<(Sink, Location)>,
    pub loops: Loops,
    pub heap: Location,
    /// Receives each pointer that something may be stored through.
    pub written: Location,
    /// The conversions of strings to bytes, each with its memory.
    pub string_copies: Vec<(Value, Location)>,
}

#[derive(Clone, Copy, Default)]
pub enum Role {
    #[default]
    Plain,
    Input(u32),
    /// A parameter of this loop header.
    Carried(Block),
    /// The memory that an instruction allocates. It is `pinned` if it must stay in the frame.
    Memory {
        by: Value,
        block: Block,
        pinned: bool,
    },
}

impl Graph {
    pub fn new(values: usize, loops: Loops) -> Graph {
        let mut graph = Graph {
            sources: vec![SmallVec::new(); values],
            roles: vec![Role::Plain; values],
            loops,
            ..Graph::default()
        };
        (graph.heap, graph.written) = (graph.add(Role::Plain), graph.add(Role::Plain));
        graph
    }

    pub fn add(&mut self, role: Role) -> Location {
        self.sources.push(SmallVec::new());
        self.roles.push(role);
        self.roles.len() as Location - 1
    }

    pub fn set_role(&mut self, location: Location, role: Role) {
        self.roles[location as usize] = role;
    }

    pub fn flow(&mut self, to: Location, from: Location, derefs: i8) {
        self.sources[to as usize].push((from, derefs));
    }

    /// Follows all that `start` receives: through how few pointers, and whether it gets the location's address.
    fn spread(&self, start: Location, fewest: &mut [i8], is_addressed: &mut [bool]) {
        let mut work = vec![(start, 0)];
        while let Some((location, derefs)) = work.pop() {
            let at = location as usize;
            is_addressed[at] |= derefs < 0;
            let derefs = derefs.clamp(0, MAX_DEREFS);
            if derefs < fewest[at] {
                fewest[at] = derefs;
                work.extend(self.sources[at].iter().map(|&(source, step)| (source, derefs + step)));
            }
        }
    }

    pub fn solve(self) -> Outcome {
        let mut solver = Solver {
            graph: &self,
            from_heap: vec![UNREACHED; self.roles.len()],
            escapes: vec![false; self.roles.len()],
            scratch: vec![UNREACHED; self.roles.len()],
            leaks: Vec::new(),
        };
        solver.spread_from_heap(self.heap);
        for &(sink, location) in &self.sinks {
            solver.search(location, Some(sink), &|_| true);
        }
        solver.check_loops();
        let is_written = solver.find_written();
        let is_borrowed = |memory: Location| !is_written[memory as usize] && !solver.escapes[memory as usize];
        let borrowed = self.string_copies.iter().filter(|copy| is_borrowed(copy.1)).map(|copy| copy.0).collect();

        let mut placements = Vec::new();
        let Solver { mut leaks, from_heap, escapes, .. } = solver;
        for (location, role) in self.roles.iter().enumerate() {
            match *role {
                Role::Input(input) if from_heap[location] != UNREACHED => {
                    leaks.push(Leak { input, sink: Sink::Heap, derefs: from_heap[location] as u8 });
                }
                Role::Memory { by, .. } => {
                    placements.push((by, if escapes[location] { Placement::Heap } else { Placement::Stack }));
                }
                _ => {}
            }
        }
        leaks.sort_unstable();
        // A leak to the heap covers every deeper one.
        let covered = |leak: &Leak, all: &[Leak]| {
            leak.sink != Sink::Heap
                && all
                    .iter()
                    .any(|other| other.input == leak.input && other.sink == Sink::Heap && other.derefs <= leak.derefs)
        };
        let leaks = leaks.iter().copied().filter(|leak| !covered(leak, &leaks)).collect();
        Outcome { leaks, placements, borrowed }
    }
}

struct Solver<'a> {
    graph: &'a Graph,
    /// The fewest pointers to follow from each location to get something that the heap holds.
    from_heap: Vec<i8>,
    escapes: Vec<bool>,
    scratch: Vec<i8>,
    leaks: Vec<Leak>,
}

impl Solver<'_> {
    /// Records that the heap holds what `start` holds.
    fn spread_from_heap(&mut self, start: Location) {
        self.graph.spread(start, &mut self.from_heap, &mut self.escapes);
    }

    /// Follows what `root` receives. Memory whose address it gets escapes if `outlives` holds for its block.
    fn search(&mut self, root: Location, sink: Option<Sink>, outlives: &dyn Fn(Block) -> bool) {
        let mut reached = Vec::new();
        let mut work = vec![(root, 0)];
        while let Some((location, derefs)) = work.pop() {
            let at = location as usize;
            if let Role::Memory { block, pinned: false, .. } = self.graph.roles[at]
                && derefs < 0
                && outlives(block)
            {
                self.escapes[at] = true;
                self.spread_from_heap(location);
            }
            let derefs = derefs.clamp(0, MAX_DEREFS);
            if derefs < self.scratch[at].min(self.from_heap[at]) {
                self.scratch[at] = derefs;
                reached.push(at);
                work.extend(self.graph.sources[at].iter().map(|&(source, step)| (source, derefs + step)));
            }
        }
        for at in reached {
            let derefs = std::mem::replace(&mut self.scratch[at], UNREACHED);
            if let (Role::Input(input), Some(sink), true) = (self.graph.roles[at], sink, derefs != UNREACHED) {
                self.leaks.push(Leak { input, sink, derefs: derefs as u8 });
            }
        }
    }

    /// Says of each location whether it is memory that may be written, and records the inputs that lead to such.
    fn find_written(&mut self) -> Vec<bool> {
        let mut is_written = vec![false; self.escapes.len()];
        // What the heap holds needs no second visit.
        let mut fewest = self.from_heap.clone();
        self.graph.spread(self.graph.written, &mut fewest, &mut is_written);
        for (at, role) in self.graph.roles.iter().enumerate() {
            if let (&Role::Input(input), true) = (role, fewest[at] < self.from_heap[at]) {
                self.leaks.push(Leak { input, sink: Sink::Written, derefs: fewest[at] as u8 });
            }
        }
        is_written
    }

    /// Memory in the frame is reused each time that its instruction runs, so nothing may still point to it then.
    fn check_loops(&mut self) {
        let graph = self.graph;
        let loops = &graph.loops;
        let any_repeats = graph.roles.iter().zip(&self.escapes).any(|(role, &escapes)| {
            !escapes && matches!(*role, Role::Memory { block, pinned: false, .. } if loops.may_repeat(block))
        });
        for (at, role) in (0..).zip(&graph.roles).filter(|_| any_repeats) {
            match *role {
                Role::Carried(header) => self.search(at, None, &|block| loops.carries_past(header, block)),
                Role::Memory { block: holder, .. } => self.search(at, None, &|block| loops.holds_past(holder, block)),
                _ => {}
            }
        }
    }
}
