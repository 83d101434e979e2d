//! The state of building one declaration. Each kind of syntax adds its methods in a file of its own.

use gantry_base::Map;
use gantry_ssa::{Attributes, Block, DebugLevel, FuncRef, Function, Placement, Value, Watch};
use gantry_syntax::ast::{NodeId, Pos};
use gantry_types::{LocalId, Package};

use crate::context::Context;
use crate::emit::Emitter;
use crate::labels::Labels;
use crate::range_func::RangeBody;
use crate::static_data::StaticData;
use crate::usage::Usage;
use crate::variable::Binding;
use crate::{Built, Settings};

pub struct Builder<'a> {
    pub cx: Context<'a>,
    pub usage: Usage,
    /// The innermost function being built, and what its names mean.
    pub code: Emitter,
    pub scope: Scope,
    /// The results of the current statement's calls, until their place in the expression is reached.
    pub early: Map<NodeId, Value>,
    /// Where shared variables, and the bodies of ranges over functions, go.
    pub placement: Placement,
    pub literal_attributes: Attributes,
    pub literals: Vec<Function>,
    pub data: StaticData,
    pub debug: DebugLevel,
    pub checks_pointers: bool,
    pub labels: Option<Labels>,
}

pub struct Scope {
    /// The innermost function of the source, after which literals are named. A range body is none.
    pub owner: FuncRef,
    /// How many `go` and `defer` statements of the owner have needed a wrapper.
    pub wrappers: u32,
    /// The owner's result variables.
    pub results: Vec<LocalId>,
    /// Whether `return` must assign the result variables, because something may read them afterwards.
    pub results_are_visible: bool,
    pub defers: bool,
    /// Inside the body of `for b.Loop()`.
    pub is_timed: bool,
    pub bindings: Map<LocalId, Binding>,
    pub labels: Map<NodeId, Block>,
    /// Where `break` and `continue` go, by the id of their statement.
    pub breaks: Map<NodeId, Block>,
    pub continues: Map<NodeId, Block>,
    pub range_body: Option<RangeBody>,
}

impl Scope {
    pub fn new(owner: FuncRef) -> Scope {
        Scope {
            owner,
            wrappers: 0,
            results: Vec::new(),
            results_are_visible: false,
            defers: false,
            is_timed: false,
            bindings: Map::default(),
            labels: Map::default(),
            breaks: Map::default(),
            continues: Map::default(),
            range_body: None,
        }
    }
}

impl<'a> Builder<'a> {
    pub fn new(cx: Context<'a>, package: Package, code: Emitter, settings: Settings) -> Builder<'a> {
        let id = code.id();
        // gc rejects the runtime if one of its variables escapes. Instances are exempt.
        let never_escapes = package.path() == "runtime" && !id.is_shared();
        Builder {
            cx,
            usage: Usage::default(),
            code,
            scope: Scope::new(id),
            early: Map::default(),
            placement: if never_escapes { Placement::Stack } else { Placement::Open },
            literal_attributes: Attributes {
                no_polls: is_runtime_package(package),
                watch: settings.watch(&package.path()),
                ..Attributes::default()
            },
            literals: Vec::new(),
            data: StaticData::new(id),
            // Their frames must stay small, and some of their code may not touch the stack.
            debug: if is_runtime_package(package) { settings.debug.min(DebugLevel::Variables) } else { settings.debug },
            checks_pointers: settings.pointers && !is_runtime_package(package),
            labels: settings.labels.then(Labels::default),
        }
    }

    pub fn finish(self) -> Built {
        let mut functions = self.literals;
        functions.insert(0, self.code.finish());
        Built { functions, globals: self.data.finish(), labels: self.labels.map(Labels::finish).unwrap_or_default() }
    }

    /// Gives the instructions that follow this line.
    pub fn at(&mut self, pos: Pos) {
        self.code.set_position(self.cx.source.position(pos));
    }
}

impl Settings {
    pub(crate) fn watch(self, path: &str) -> Watch {
        match () {
            _ if !self.races => Watch::Off,
            _ if gantry_contract::package::is_of_runtime(path) => Watch::Nothing,
            _ if gantry_contract::instrumentation::synchronizes(path) => Watch::Frames,
            _ => Watch::Accesses,
        }
    }
}

pub fn is_runtime_package(package: Package) -> bool {
    gantry_contract::package::is_of_runtime(&package.path())
}
