//! Go's types, objects and constants, everything that is a pure function of them, and export data.
//!
//! Nothing here walks a syntax tree: that is the checker's job, and [`Info`] holds its result.

mod basic;
mod constant;
mod containment;
mod export;
mod fields;
mod generic;
mod infer;
mod info;
mod layout;
mod lookup;
mod meaning;
mod model;
mod object;
mod package;
mod pragmas;
mod predicates;
mod print;
mod relations;
mod spelling;
mod subst;
mod typeset;
mod unify;
mod universe;

pub use basic::Basic;
pub use constant::{Const, MAX_STRING_LEN, Real, Str, Unrepresentable, quote};
pub use export::{Blob, Fingerprint, Reader, Resolver, Writer, export_package, import_package};
pub use gantry_syntax::ast::ChanDir;
pub use generic::GenericSignature;
pub use infer::{Argument, InferError, Inference, Inferred, infer};
pub use info::{CheckedFunc, Info, Local, LocalId, Mode, Referent, VarInit};
pub use layout::{MAX_SYMBOL_BYTES, POINTER_SIZE};
pub use lookup::{
    FieldPath, Found, LookupError, Member, Method, Selection, SelectionKind, lookup, lookup_at_run_time,
    lookup_ignoring_case,
};
pub use meaning::hash_method;
pub use model::{
    Field, Interface, InterfaceMethod, InterfaceOf, Kind, KindOf, Name, Named, NamedOf, Signature, SignatureOf, Term,
    Type, is_exported,
};
pub use object::{
    Func, FuncAttributes, GenericBody, Import, LocalScope, NamedConst, Object, Receiver, TypeName, TypeParam, Var,
};
pub use package::Package;
pub use pragmas::Pragmas;
pub use relations::{
    assertion_impossible, assignable, assignment_cause, conversion_cause, convertible, identical_ignoring_tags,
    implements_at_run_time, missing_method, satisfies, satisfies_strictly, why_not_implements,
};
pub use spelling::NamesOf;
pub use subst::Substitution;
pub use typeset::Dissent;
pub use universe::Builtin;
