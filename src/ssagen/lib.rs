//! Builds Go SSA from checked syntax, with generics instantiated.
//!
//! A declaration is built in three steps:
//!
//! 1. [`usage`] finds which variables change, have their address taken or are captured.
//! 2. The [`builder::Builder`] walks the statements. It evaluates each one's calls first and its other operands
//!    afterwards, as gc does ([`order`]), and writes through an [`emit::Emitter`], which knows no syntax.
//! 3. [`registers`] turns the variables that change but need no memory into block parameters.

mod assign;
mod benchmark;
mod builder;
mod builtin;
mod call;
mod compare;
mod composite;
mod context;
mod convert;
mod defer;
mod early_reads;
mod embed;
mod emit;
mod expr;
mod function;
mod generic_method;
mod index;
mod labels;
mod loops;
mod method;
mod notes;
mod order;
mod package_init;
mod pointer_checks;
mod print;
mod range;
mod range_func;
mod select;
mod static_data;
mod stmt;
mod switch;
mod type_switch;
mod usage;
mod variable;
mod wrapper;

use gantry_ssa::{DebugLevel, FuncKind, FuncRef, Function, GlobalDef, Intrinsic};
use gantry_types::CheckedFunc;

pub use embed::Embed;
pub use labels::{Label, Labelled};
pub use package_init::{Initialization, PackageInit, build_package_init};

#[derive(Clone, Copy, Default)]
pub struct Settings {
    pub debug: DebugLevel,
    /// Whether the build has the race detector.
    pub races: bool,
    /// Whether uses of `unsafe` are checked as they run.
    pub pointers: bool,
    /// Whether to fill [`Built::labels`].
    pub labels: bool,
}

#[derive(Debug, Default)]
pub struct Built {
    /// The function first, then the literals inside it.
    pub functions: Vec<Function>,
    /// The data that they refer to and that has no declaration.
    pub globals: Vec<GlobalDef>,
    pub labels: Vec<Label>,
}

/// Builds a declared function, an instance or a wrapper.
///
/// `body` is the declaration of [`FuncRef::func`]. Wrappers and intrinsics need none.
pub fn build(func: FuncRef, body: Option<&CheckedFunc<'_>>, settings: Settings) -> Built {
    let function = match func.kind() {
        FuncKind::Declared { .. } if Intrinsic::lookup(&func.symbol(), settings.races).is_some() => {
            wrapper::intrinsic(func, settings)
        }
        FuncKind::Declared { args, .. } => {
            return function::declared(func, args, body.expect("a declared function comes with its body"), settings);
        }
        FuncKind::Method { receiver, name } => wrapper::method(func, receiver, name, settings),
        FuncKind::Bound { receiver, name } => wrapper::bound(func, receiver, name, settings),
        FuncKind::Init(_) | FuncKind::Literal { .. } => panic!("{func:?} is not built on its own"),
    };
    Built { functions: vec![function], ..Built::default() }
}
