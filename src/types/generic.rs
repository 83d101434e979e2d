//! What is left to instantiate of a generic function, or of a generic method once its receiver is known.

use std::sync::LazyLock;

use gantry_base::{Map, Position, Symbol};
use parking_lot::Mutex;

use crate::{Func, Package, Substitution, Type, TypeParam};

#[derive(Clone, Copy, Debug)]
pub struct GenericSignature {
    pub type_params: &'static [Type],
    pub ty: Type,
}

impl GenericSignature {
    /// The method must have its type.
    ///
    /// The receiver's arguments go into the constraints too, and may mention the method's own type parameters. So
    /// those are replaced by copies, which no instance mentions.
    pub fn of_method(method: Func, receiver_args: &[Type]) -> GenericSignature {
        type Known = Map<(Func, Vec<usize>), GenericSignature>;
        static KNOWN: LazyLock<Mutex<Known>> = LazyLock::new(Mutex::default);
        if receiver_args.is_empty() {
            return GenericSignature { type_params: method.own_type_params(), ty: method.ty() };
        }
        let key = (method, receiver_args.iter().map(|arg| arg.address()).collect());
        let mut known = KNOWN.lock();
        // A type parameter hashes by its owner's position, and a method may have thousands of receivers.
        let position = Position { line: known.len() as u32, ..Position::default() };
        *known.entry(key).or_insert_with(|| {
            let receiver = Substitution::new(method.receiver_type_params(), receiver_args);
            let type_params = copy_type_params(method.own_type_params(), receiver, position);
            GenericSignature { type_params, ty: method.instantiate(&[receiver_args, type_params].concat()) }
        })
    }
}

pub(crate) fn as_param(ty: Type) -> TypeParam {
    ty.as_type_param().expect("a list of type parameters holds nothing else")
}

/// New type parameters of the same names, with `outer` applied to their constraints.
pub(crate) fn copy_type_params(params: &[Type], outer: Substitution, position: Position) -> &'static [Type] {
    let owner = as_param(params[0]).owner().name();
    let names: Vec<Symbol> = params.iter().map(|&param| as_param(param).name()).collect();
    let fresh = Func::new(Package::universe(), owner, position).declare_type_params(&names);
    let (from, to) = ([outer.params, params].concat(), [outer.args, fresh].concat());
    for (&old, &new) in params.iter().zip(fresh) {
        as_param(new).set_constraint(Substitution::new(&from, &to).apply(as_param(old).constraint()));
    }
    fresh
}
