//! The type checker.
//!
//! A package is checked in three steps. [`check_declarations`] gives every package-level name its type, which is all
//! that importers need. [`Declarations::check_body`] checks one function, on any thread. [`Declarations::finish`]
//! does what needs all bodies: unused imports, instantiation cycles and the order of initialisation.

mod assign;
mod assumed;
mod body;
mod builtin;
mod call;
mod checker;
mod collect;
mod collection;
mod complete;
mod composite;
mod conversion;
mod declare;
mod expr;
mod finish;
mod imports;
mod index;
mod init_order;
mod instance;
mod interface;
mod numeric_builtin;
mod operand;
mod operator;
mod partial;
mod pragma;
mod range;
mod resolve;
mod scope;
mod selector;
mod stmt;
mod struct_key;
mod switch;
mod type_expr;
mod unsafe_builtin;
mod untyped;

use gantry_base::{Diagnostic, Symbol};
use gantry_contract::Release;
use gantry_syntax::SourceFile;
use gantry_syntax::ast::{File, FuncDecl, ValueSpec};
use gantry_types::{CheckedFunc, Func, Package, TypeName, Var, VarInit};

pub use assumed::{Mentions, Surroundings};
pub use body::generic_body;
pub use init_order::InitOrder;
pub use partial::recall_declarations;
pub use resolve::check_declarations;

/// Finds a package by the path in an import declaration, or says why it cannot. It is never asked for `unsafe`.
pub type Importer<'i> = &'i dyn Fn(Symbol) -> Result<Package, String>;

#[derive(Clone, Copy, Debug)]
pub struct Config {
    /// The prefix of the package's symbols: `main` for a command.
    pub path: Symbol,
    /// The gc whose rules and messages apply. Some of those are the same for every language version.
    pub release: Release,
    /// The minor language version of the module: 26 for go1.26.
    pub language: u32,
    /// Whether the package belongs to the standard library, which may use the runtime's pragmas.
    pub standard: bool,
    /// Whether functions may be declared without a body, as they may next to assembly files.
    pub allow_missing_bodies: bool,
    /// Whether `//go:nointerface` counts, as it does under `GOEXPERIMENT=fieldtrack`.
    pub conceals_methods: bool,
    /// Leaves out the rules that are the compiler's rather than the language's: pragmas and size limits.
    pub language_only: bool,
    /// Predeclares `assert(c)`, which is an error unless `c` is the constant `true`. It serves to test constants.
    pub predeclare_assert: bool,
}

impl Config {
    /// For the newest language of the release.
    pub fn new(path: Symbol, release: Release) -> Config {
        Config {
            path,
            release,
            language: release.minor(),
            standard: false,
            allow_missing_bodies: false,
            conceals_methods: false,
            language_only: false,
            predeclare_assert: false,
        }
    }
}

/// A package whose declarations and variable initialisers have been checked.
pub struct Declarations<'a> {
    pub package: Package,
    /// Every function and method in source order, also those without a body and those named `_`.
    pub functions: Vec<Function<'a>>,
    /// Every package-level variable in source order, also those named `_`.
    pub vars: Vec<Variable<'a>>,
    /// The defined types, with those of function literals in initialisers.
    pub types: Vec<TypeName>,
    /// If there are any, the package must not be exported. [`Declarations::finish`] reports them again.
    pub errors: Vec<Diagnostic>,
    /// It lists only some functions, of a package that was [checked before](recall_declarations).
    pub is_partial: bool,
    config: Config,
    outline: collect::Outline<'a>,
    resolved: resolve::Resolved,
}

#[derive(Clone, Copy, Debug)]
pub struct Function<'a> {
    pub func: Func,
    pub decl: &'a FuncDecl,
    pub source: &'a SourceFile,
    entry: usize,
}

#[derive(Clone, Copy, Debug)]
pub struct Variable<'a> {
    pub var: Var,
    /// Carries the `//go:embed` lines.
    pub spec: &'a ValueSpec,
    pub source: &'a SourceFile,
}

/// The result of checking one function.
pub struct Body<'a> {
    /// Complete only if the package has no errors.
    pub checked: CheckedFunc<'a>,
    /// The defined types that it declares.
    pub local_types: Vec<TypeName>,
    pub errors: Vec<Diagnostic>,
    entry: usize,
    findings: checker::Findings,
}

/// A package without errors.
pub struct CheckedPackage<'a> {
    pub declarations: Declarations<'a>,
    /// One for each of `declarations.functions`.
    pub bodies: Vec<Body<'a>>,
    /// In the order to run them.
    pub initializers: Vec<VarInit<'a>>,
    /// As [`InitOrder::rests_on_function`].
    pub orders_variables: Vec<bool>,
}

impl<'a> CheckedPackage<'a> {
    pub fn new(declarations: Declarations<'a>, bodies: Vec<Body<'a>>, order: InitOrder<'a>) -> Self {
        let InitOrder { initializers, rests_on_function: orders_variables } = order;
        CheckedPackage { declarations, bodies, initializers, orders_variables }
    }
}

/// Takes all three steps on the calling thread.
pub fn check_package<'a>(
    files: &'a [File],
    config: Config,
    importer: Importer,
) -> Result<CheckedPackage<'a>, Vec<Diagnostic>> {
    let declarations = check_declarations(files, config, importer);
    let bodies: Vec<_> = declarations.functions.iter().map(|function| declarations.check_body(function)).collect();
    let order = declarations.finish(&bodies)?;
    Ok(CheckedPackage::new(declarations, bodies, order))
}
