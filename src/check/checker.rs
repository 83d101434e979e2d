//! The state of a run of the checker, its error reports, and the work that it puts off.

use std::cell::Cell;
use std::fmt::Display;

use gantry_base::{Diagnostic, Position, Set, Symbol};
use gantry_contract::Release;
use gantry_syntax::ast::{NodeId, Pos};
use gantry_types::{Info, Name, Object, Package, Type, TypeName};

use crate::Config;
use crate::body::FunctionContext;
use crate::complete::Containment;
use crate::imports::FileScope;
use crate::instance::Instantiation;
use crate::resolve::Resolver;
use crate::scope::Scopes;

/// Checks either all declarations of a package or the body of one function.
pub(crate) struct Checker<'a> {
    pub config: Config,
    pub package: Package,
    pub place: Place<'a>,
    pub scopes: Scopes,
    pub function: Option<FunctionContext>,
    pub units: Vec<Unit>,
    /// The package-level objects that each owner mentions.
    pub references: Vec<Vec<Object>>,
    /// Absent in a function body, where all package-level objects are complete.
    pub resolver: Option<Resolver<'a>>,
    /// The objects whose declarations are being checked, outermost first.
    pub active: Vec<Object>,
    pub containment: Containment,
    /// Whether some declared types may lack their underlying type, constraints or method signatures.
    pub unsettled: bool,
    /// Checks that wait until all types are complete.
    pub postponed: Vec<Postponed<'a>>,
    /// Bodies of function literals that wait until everything they may mention has its type.
    pub postponed_bodies: Vec<Postponed<'a>>,
    /// Counts the calls and receives seen so far. `len(a)` is constant only if `a` holds none.
    pub effects: u32,
    /// The loops, switches and selects that a `break` leaves.
    pub broken: Set<NodeId>,
    pub local_types: Vec<TypeName>,
    pub errors: Vec<Diagnostic>,
    pub findings: Findings,
    /// Whether the message that is being worded names a type with an invalid part.
    is_echo: Cell<bool>,
}

/// Where the syntax at hand stands.
#[derive(Clone, Copy)]
pub(crate) struct Place<'a> {
    pub file: &'a FileScope<'a>,
    /// Indexes [`Checker::units`].
    pub unit: usize,
    /// Indexes [`Checker::references`].
    pub owner: usize,
    pub iota: Option<i64>,
    /// A constant that repeats an earlier expression takes the blame for the errors in it.
    pub blame: Option<Pos>,
}

/// What belongs to one top-level declaration.
pub(crate) struct Unit {
    /// Made when the first expression is met.
    pub info: Option<Info>,
    pub node_count: u32,
    /// Identifies its local types.
    pub name: Symbol,
    pub next_ordinal: u32,
    pub next_number: u32,
    pub outer_params: &'static [Type],
}

impl Unit {
    pub fn new(node_count: u32, name: Symbol, first_number: u32) -> Unit {
        Unit { info: None, node_count, name, next_ordinal: 0, next_number: first_number, outer_params: &[] }
    }
}

/// What the last step needs to know of a run.
#[derive(Default)]
pub(crate) struct Findings {
    /// Indices of a file and of an import in it.
    pub used_imports: Set<(usize, usize)>,
    /// What qualified names stand for, with repeats.
    pub qualified: Vec<Object>,
    pub instantiations: Vec<Instantiation>,
    /// Breaches of the compiler's own rules. Like gc, we report them only for a package that is well typed.
    pub late_errors: Vec<Diagnostic>,
    /// Those of the errors that only follow from one that made a type invalid.
    pub echoes: Vec<Diagnostic>,
}

pub(crate) type Postponed<'a> = (Place<'a>, Box<dyn FnOnce(&mut Checker<'a>) + 'a>);

impl<'a> Checker<'a> {
    pub fn new(config: Config, package: Package, file: &'a FileScope<'a>, units: Vec<Unit>, owners: usize) -> Self {
        Checker {
            config,
            package,
            place: Place { file, unit: 0, owner: 0, iota: None, blame: None },
            scopes: Scopes::default(),
            function: None,
            units,
            references: vec![Vec::new(); owners],
            resolver: None,
            active: Vec::new(),
            containment: Containment::default(),
            unsettled: false,
            postponed: Vec::new(),
            postponed_bodies: Vec::new(),
            effects: 0,
            broken: Set::default(),
            local_types: Vec::new(),
            errors: Vec::new(),
            findings: Findings::default(),
            is_echo: Cell::new(false),
        }
    }

    pub fn info(&mut self) -> &mut Info {
        let unit = &mut self.units[self.place.unit];
        unit.info.get_or_insert_with(|| Info::new(unit.node_count))
    }

    pub fn position(&self, pos: Pos) -> Position {
        self.place.file.source.position(pos)
    }

    /// A field or method name as this package spells it.
    pub fn member_name(&self, symbol: Symbol) -> Name {
        Name::new(symbol, self.package.path())
    }

    /// Notes that the next error is about this type.
    pub fn concerns(&self, ty: Type) {
        self.is_echo.set(self.is_echo.get() || ty.has_invalid());
    }

    /// Spells a type for the next error. Call it only if that error is sure to be reported.
    pub fn show(&self, ty: Type) -> String {
        self.concerns(ty);
        ty.display(self.package).to_string()
    }

    #[cold]
    pub fn error(&mut self, pos: Pos, message: impl Into<String>) {
        let error = Diagnostic::new(self.position(self.place.blame.unwrap_or(pos)), message);
        if self.is_echo.take() {
            self.findings.echoes.push(error.clone());
        }
        self.errors.push(error);
    }

    /// Reports an error and gives up on the construct at hand. `None` always means that an error has been reported.
    #[cold]
    pub fn fail<T>(&mut self, pos: Pos, message: impl Into<String>) -> Option<T> {
        self.error(pos, message);
        None
    }

    /// Reports a name that clashes with the one at `other`.
    pub fn clash(&mut self, pos: Pos, message: String, name: Symbol, other: Pos) {
        self.error(pos, format!("{message}\n\t{}: other declaration of {name}", self.position(other)));
    }

    pub fn late_error(&mut self, pos: Pos, message: impl Into<String>) {
        self.is_echo.set(false);
        self.findings.late_errors.push(Diagnostic::new(self.position(pos), message));
    }

    pub fn language(&self) -> u32 {
        self.place.file.language
    }

    /// Whether the rules and messages that came with this release apply.
    pub fn is_since(&self, release: Release) -> bool {
        self.config.release >= release
    }

    /// Reports the use of a feature that is newer than the file's language version.
    pub fn require_version(&mut self, pos: Pos, version: u32, feature: impl Display) -> bool {
        let allowed = self.language() >= version;
        if !allowed {
            self.error(pos, format!("{feature} {}", self.place.file.requirement(version)));
        }
        allowed
    }

    /// Runs `check` as soon as all declared types are complete.
    pub fn once_settled(&mut self, check: impl FnOnce(&mut Checker<'a>) + 'a) {
        if self.unsettled { self.postponed.push((self.place, Box::new(check))) } else { check(self) }
    }

    pub fn settle(&mut self) {
        self.unsettled = false;
        let checks = std::mem::take(&mut self.postponed);
        self.run_postponed(checks);
    }

    pub fn run_postponed_bodies(&mut self) {
        let bodies = std::mem::take(&mut self.postponed_bodies);
        self.run_postponed(bodies);
    }

    fn run_postponed(&mut self, work: Vec<Postponed<'a>>) {
        let here = self.place;
        for (place, check) in work {
            self.place = place;
            check(self);
        }
        self.place = here;
    }
}

/// `1 value` or `2 values`.
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
