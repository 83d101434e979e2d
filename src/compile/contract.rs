//! Checks the runtime against the contract, so that a Go which differs fails the build with the name of what does.

use gantry_base::{Diagnostic, Map, Position, Symbol};
use gantry_check::Declarations;
use gantry_contract::constant::{self, Constant};
use gantry_contract::layout::{self, DEFER_RECORD, DEFER_RECORD_ROOM, Layout};
use gantry_contract::{Release, Routine, Scalar, Variable, hot, package};
use gantry_ssa::FuncRef;
use gantry_types::{Func, Object, Package, Type};

use crate::Input;

struct Checker {
    package: Package,
    breaches: Vec<Diagnostic>,
}

/// Takes declarations that have no errors.
pub fn breaches(input: &Input, declarations: &Declarations) -> Vec<Diagnostic> {
    let path = input.path.as_str();
    if !input.standard || !package::ALL.contains(&path) {
        return Vec::new();
    }
    let mut checker = Checker { package: declarations.package, breaches: Vec::new() };
    layout::all(input.release).iter().filter(|layout| layout.package == path).for_each(|layout| checker.layout(layout));
    let constants = constant::all(input.target.machine());
    constants.iter().filter(|constant| constant.package == path).for_each(|constant| checker.constant(constant));

    let funcs = declarations.functions.iter().map(|function| function.func);
    let funcs = funcs.filter(|func| !func.is_generic() && func.name() != "_");
    let by_symbol: Map<Symbol, Func> = funcs.map(|func| (FuncRef::declared(func, &[]).source_name(), func)).collect();
    let exists = |routine: &&Routine| input.instrumentation.races || !routine.needs_race_detector();
    for &routine in Routine::ALL.iter().filter(|routine| routine.package() == Some(path)).filter(exists) {
        checker.routine(routine, by_symbol.get(&routine.symbol()).copied());
    }
    if path == package::RUNTIME {
        Variable::ALL.iter().for_each(|&variable| checker.variable(variable, input.release));
        checker.defer_record();
        checker.busy_files(input);
    }
    checker.breaches
}

impl Checker {
    fn report(&mut self, position: Position, name: &str, problem: String) {
        self.breaches.push(Diagnostic::new(position, format!("gantry cannot use this runtime: {name} {problem}")));
    }

    fn expect<T: PartialEq + std::fmt::Debug>(&mut self, object: Object, what: &str, found: T, expected: T) {
        if found != expected {
            let name = format!("{}.{}", self.package.path(), object.name());
            self.report(object.position(), &name, format!("has {found:?} for {what}, not {expected:?}"));
        }
    }

    fn lookup(&mut self, name: &str) -> Option<Object> {
        let found = self.package.lookup(name.into());
        if found.is_none() {
            self.report(Position::default(), &format!("{}.{name}", self.package.path()), "is not declared".into());
        }
        found
    }

    fn layout(&mut self, layout: &Layout) {
        let Some(object) = self.lookup(layout.name) else { return };
        let ty = object.ty();
        self.expect(object, "its size", ty.size(), layout.size);
        for &(name, offset) in layout.fields.iter() {
            let index = ty.as_struct().and_then(|fields| fields.iter().position(|field| field.name.symbol == name));
            match index {
                Some(index) => self.expect(object, &format!("the offset of {name}"), ty.field_offset(index), offset),
                None => self.report(object.position(), &ty.link_string(), format!("has no field {name}")),
            }
        }
        if let Some(expected) = layout.pointers {
            let mut pointers = Vec::new();
            ty.for_each_pointer(|offset| pointers.push(offset));
            self.expect(object, "the offsets of its pointers", &pointers[..], expected);
        }
    }

    fn constant(&mut self, constant: &Constant) {
        let Some(object) = self.lookup(&constant.name) else { return };
        let value = if let Object::Const(declared) = object { declared.value().as_u64() } else { None };
        match value {
            Some(value) => self.expect(object, "its value", value, constant.value),
            None => self.report(object.position(), &constant.name, "is no constant of 64 bits".into()),
        }
    }

    fn routine(&mut self, routine: Routine, func: Option<Func>) {
        let Some(func) = func else {
            return self.report(Position::default(), routine.name(), "is not declared".into());
        };
        let signature = FuncRef::declared(func, &[]).signature();
        let agrees =
            |types: &[Type], expected: &[Scalar]| gantry_lower::scalars_of(types).is_some_and(|it| *it == *expected);
        if !agrees(signature.params, routine.params()) || !agrees(signature.results, routine.results()) {
            let (params, results) = (routine.params(), routine.results());
            let problem = format!("is a {}, which does not take {params:?} and give {results:?}", func.ty());
            self.report(func.position(), routine.name(), problem);
        }
    }

    fn variable(&mut self, variable: Variable, release: Release) {
        let Some(object) = self.lookup(&variable.name()[package::RUNTIME.len() + 1..]) else { return };
        self.expect(object, "its size", object.ty().size(), variable.size(release));
    }

    fn defer_record(&mut self) {
        if let Some(object) = self.lookup(DEFER_RECORD)
            && object.ty().size() > DEFER_RECORD_ROOM
        {
            self.report(object.position(), &object.ty().link_string(), format!("exceeds {DEFER_RECORD_ROOM} bytes"));
        }
    }

    fn busy_files(&mut self, input: &Input) {
        let sources = [&input.sources.go, &input.sources.source_patches, &input.sources.alt_patches];
        let names: Vec<&str> =
            sources.into_iter().flatten().filter_map(|file| file.name.as_str().rsplit('/').next()).collect();
        for file in hot::BUSY_FILES.into_iter().filter(|file| !names.contains(file)) {
            self.report(Position::default(), package::RUNTIME, format!("has no file {file}"));
        }
    }
}
