//! Itabs, and the code that method tables point to. Every conversion to an interface and every method slot passes
//! through here.

use gantry_base::Symbol;
use gantry_contract::layout::itab;
use gantry_contract::symbol;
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
        let name = symbol::itab(&concrete.link_string(), &interface.link_string());
        let mut data = Data::default();
        data.at(itab::INTERFACE).push_pointer(self.descriptor(interface));
        data.at(itab::TYPE).push_pointer(self.descriptor(concrete));
        data.at(itab::HASH).push(&concrete.runtime_hash().to_le_bytes());
        data.at(itab::METHODS);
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
        let results = result_scalars(self.machine, signature.results);
        self.helper(symbol::boxed_entry(&callee), results.as_deref().unwrap_or_default(), |_, b: &mut Builder| {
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
            let returned = b.call_symbol(callee, &args, results.as_deref().unwrap_or_default());
            b.ret(&returned);
        })
    }
}
