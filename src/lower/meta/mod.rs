//! The package's Meta, for the planner of release builds.

mod strings;

use gantry_base::Symbol;
use gantry_contract::package::RUNTIME;
use gantry_lir::Module;
use gantry_object::Reloc;
use gantry_plan::{Claim, Kind, MetaBuilder, Name, Role, SlotAddress};
use gantry_ssa::{Function, GlobalDef, Op, Piece};
use gantry_types::Type;

const SHORT_INSTRUCTIONS: usize = 60;

pub fn descriptor_symbol(ty: Type) -> Symbol {
    gantry_contract::symbol::descriptor(&ty.link_string())
}

/// Two methods are the same if their names, signatures and, when unexported, packages are.
fn method_symbol(name: gantry_types::Name, signature: Type) -> Symbol {
    match name.package {
        Some(package) => format!("{package}.{} {}", name.symbol, signature.link_string()).into(),
        None => format!("{} {}", name.symbol, signature.link_string()).into(),
    }
}

fn methods_of(interface: Type) -> &'static [gantry_types::InterfaceMethod] {
    interface.as_interface().expect("an interface type").methods
}

fn called_method(function: &Function, receiver: gantry_ssa::Value, index: u32) -> Symbol {
    let method = &methods_of(function.values[receiver].ty)[index as usize];
    method_symbol(method.name, method.ty)
}

/// Marks the calls of one method of an interface.
pub fn dispatch_symbol(interface: Type, index: u32) -> Symbol {
    format!("{}.{}", interface.link_string(), methods_of(interface)[index as usize].name.symbol).into()
}

fn note_dispatch(meta: &mut MetaBuilder, by: Symbol, interface: Type, index: u32) {
    let methods = methods_of(interface).iter().map(|method| meta.name(method_symbol(method.name, method.ty)));
    let methods: Vec<Name> = methods.collect();
    let (dispatch, method) = (meta.name(dispatch_symbol(interface, index)), methods[index as usize]);
    meta.note(by, Claim::Calls(method));
    meta.note(by, Claim::Dispatches { dispatch, method, interface: methods });
}

/// The runtime puts such pointers in interfaces as the arguments of its own timers, where only unsafe code finds them.
/// They lead to nearly all of its types.
fn is_private_to_runtime(ty: Type) -> bool {
    let declared = ty.pointee().and_then(Type::as_named).map(|named| named.origin);
    declared.is_some_and(|it| ["g", "pollDesc", "scavengerState"].iter().any(|name| it.is(RUNTIME, name)))
}

pub fn note_conversion(meta: &mut MetaBuilder, by: Symbol, ty: Type) {
    if is_private_to_runtime(ty) {
        return;
    }
    let descriptor = meta.name(descriptor_symbol(ty));
    meta.note(by, Claim::Converts(descriptor));
}

pub fn note_function(meta: &mut MetaBuilder, function: &Function) {
    let (symbol, order) = (function.id.symbol(), function.reverse_postorder());
    let (mut converted, mut called): (gantry_base::Set<Type>, gantry_base::Set<(Type, u32)>) = Default::default();
    for inst in order.iter().flat_map(|&block| &function.blocks[block].insts).map(|&value| &function.values[value]) {
        let ty = match inst.op {
            Op::MakeInterface(_) => function.values[inst.args[0]].ty,
            Op::TypeDescriptor(ty) => ty,
            Op::CallMethod(index) => {
                let interface = function.values[inst.args[0]].ty;
                if called.insert((interface, index)) {
                    note_dispatch(meta, symbol, interface, index);
                }
                continue;
            }
            _ => continue,
        };
        if converted.insert(ty) {
            note_conversion(meta, symbol, ty);
        }
    }
    strings::note_function(meta, function, &order);
}

pub fn note_global(meta: &mut MetaBuilder, definition: &GlobalDef) {
    let mut converted = gantry_base::Set::default();
    for (_, piece) in &definition.contents {
        if let Piece::InterfaceTab { concrete, .. } = piece
            && converted.insert(*concrete)
        {
            note_conversion(meta, definition.global.symbol, *concrete);
        }
    }
    strings::note_global(meta, definition);
}

/// Notes the methods of an interface's descriptor.
pub fn note_interface(meta: &mut MetaBuilder, descriptor: Symbol, ty: Type) {
    for method in ty.as_interface().into_iter().flat_map(|interface| interface.methods) {
        let method = meta.name(method_symbol(method.name, method.ty));
        meta.note(descriptor, Claim::Declares(method));
    }
}

/// Notes the slot that `table` has just been given: its last addresses, one for each role.
pub fn note_slot(
    meta: &mut MetaBuilder,
    (table, relocs): (Symbol, &[Reloc]),
    owner: Type,
    (name, signature): (gantry_types::Name, Type),
    roles: &[Role],
) {
    let entry =
        |(reloc, &role): (&Reloc, &Role)| SlotAddress { offset: reloc.offset, target: meta.name(reloc.target), role };
    let entries = relocs[relocs.len() - roles.len()..].iter().zip(roles).map(entry).collect();
    let (owner, method) = (meta.name(descriptor_symbol(owner)), meta.name(method_symbol(name, signature)));
    meta.note(table, Claim::Slot { owner, method, entries });
}

/// Notes that the last address of an init task is a function that only sets the variable.
pub fn note_initializer(meta: &mut MetaBuilder, (task, relocs): (Symbol, &[Reloc]), variable: Symbol) {
    let reloc = relocs[relocs.len() - 1];
    let (variable, function) = (meta.name(variable), meta.name(reloc.target));
    meta.note(task, Claim::Initializes { variable, offset: reloc.offset, function });
}

/// Notes the addresses in a descriptor that only reflection follows.
pub fn note_structure(meta: &mut MetaBuilder, descriptor: Symbol, relocs: &[Reloc]) {
    let entry =
        |reloc: &Reloc| SlotAddress { offset: reloc.offset, target: meta.name(reloc.target), role: Role::Outline };
    let entries: Vec<SlotAddress> = relocs.iter().map(entry).collect();
    if !entries.is_empty() {
        let (owner, method) = (meta.name(descriptor), meta.name(gantry_plan::STRUCTURE.into()));
        meta.note(descriptor, Claim::Slot { owner, method, entries });
    }
}

/// Adds the module's definitions, once all claims are noted.
pub fn define(meta: &mut MetaBuilder, module: &Module) {
    for function in &module.functions {
        let insts = function.insts();
        if insts.clone().count() <= SHORT_INSTRUCTIONS && !function.attributes.no_inline {
            meta.note(function.name, Claim::IsShort);
        }
        let references = insts.filter_map(|inst| match inst.op {
            gantry_lir::Op::Address(symbol) | gantry_lir::Op::Call(symbol, _) => Some(symbol),
            _ => None,
        });
        meta.define(function.name, function.linkage, Kind::Function, references);
    }
    module.data.iter().for_each(|atom| meta.define_atom(atom));
}
