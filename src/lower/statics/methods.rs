//! Itabs, and the code that method tables point to. Every conversion to an interface and every method slot passes
//! through here.

use gantry_base::Symbol;
use gantry_lir::Scalar;
use gantry_object::{AtomKind, Linkage};
use gantry_plan::Role;
use gantry_ssa::FuncRef;
use gantry_types::{Name, Type};

use super::{Data, Statics};
use crate::abi::{WORD, flatten, result_scalars};
use crate::emit::Builder;
use crate::meta::note_slot;

impl Statics {
    /// The first word of an `interface` that holds a `concrete`.
    pub fn interface_tab(&mut self, concrete: Type, interface: Type) -> Symbol {
        let methods = interface.as_interface().expect("an interface type").methods;
        if methods.is_empty() {
            return self.descriptor(concrete);
        }
        if let Some(&known) = self.itabs.get(&(concrete, interface)) {
            return known;
        }
        let name = ["go:itab.", &concrete.link_string(), ",", &interface.link_string()].concat().into();
        let mut data = Data::default();
        data.push_pointer(self.descriptor(interface));
        data.push_pointer(self.descriptor(concrete));
        data.push_word(concrete.runtime_hash().into());
        for method in methods {
            data.push_pointer(self.method_for_interface(concrete, method.name));
            if let Some(meta) = &mut self.meta {
                note_slot(meta, (name, &data.relocs), concrete, (method.name, method.ty), &[Role::Interface]);
            }
        }
        self.define(name, Linkage::Mergeable, AtomKind::Itab, data.len(), WORD, data);
        self.itabs.insert((concrete, interface), name);
        name
    }

    /// The code that takes a `receiver` itself.
    pub(super) fn method_for_value(&mut self, receiver: Type, name: Name) -> Symbol {
        self.function(FuncRef::method(receiver, name))
    }

    /// The code that takes the data word of an interface that holds a `receiver`.
    pub(super) fn method_for_interface(&mut self, receiver: Type, name: Name) -> Symbol {
        if receiver.is_direct_interface() {
            self.method_for_value(receiver, name)
        } else if receiver.is_pointer() {
            self.method_through_pointer(FuncRef::method(receiver, name))
        } else {
            self.method_for_value(Type::pointer(receiver), name)
        }
    }

    /// A pointer to memory outside the heap is boxed like an integer, and `**T` has no methods to serve for it.
    fn method_through_pointer(&mut self, method: FuncRef) -> Symbol {
        let callee = self.function(method);
        let signature = method.signature();
        let results = result_scalars(signature.results);
        self.helper(
            [&callee, "-boxed"].concat().into(),
            results.as_deref().unwrap_or_default(),
            |_, b: &mut Builder| {
                let entry = b.current();
                let mut args = Vec::from_iter(results.is_none().then(|| b.param(entry, Scalar::Ptr)));
                let boxed = b.param(entry, Scalar::Ptr);
                args.push(b.load(Scalar::I64, boxed, 0));
                for &param in &signature.params[1..] {
                    match flatten(param) {
                        Some(parts) => args.extend(parts.iter().map(|part| b.param(entry, part.scalar))),
                        None => args.push(b.param(entry, Scalar::Ptr)),
                    }
                }
                let returned = b.call(callee, &args, results.as_deref().unwrap_or_default());
                b.ret(&returned);
            },
        )
    }
}
