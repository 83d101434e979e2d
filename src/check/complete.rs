//! Completes types ahead of their turn, and finds the types that contain themselves.

use gantry_base::{Map, Position, Set};
use gantry_types::{Kind, Object, Type, TypeName};

use crate::checker::Checker;

/// What is known of the values that the values of defined types hold directly.
#[derive(Default)]
pub(crate) struct Containment {
    /// The right-hand side of each declaration that names another defined type.
    pub written: Map<TypeName, Type>,
    /// Where each generic type first instantiates itself, which is where gc reports a cycle through it.
    pub self_instances: Map<TypeName, Position>,
    /// For each type of finite size, the type parameters whose values it holds.
    held: Map<TypeName, Vec<Type>>,
}

impl Checker<'_> {
    /// Makes sure that `ty` has its underlying type, and that it is valid.
    pub fn complete(&mut self, ty: Type) -> Option<()> {
        if let Err(name) = ty.try_underlying() {
            self.resolve(Object::TypeName(name))?;
        }
        (!ty.is_invalid()).then_some(())
    }

    /// Makes sure that the size of `ty` can be asked for.
    pub fn prepare_value(&mut self, ty: Type) -> Option<()> {
        if self.unsettled {
            self.require_finite(ty);
        }
        (!ty.is_invalid()).then_some(())
    }

    /// What `ty` points to, ready for use. Any other type stands for itself.
    pub fn through_pointer(&mut self, ty: Type) -> Option<Type> {
        let target = ty.pointee().unwrap_or(ty);
        self.prepare_value(target).map(|()| target)
    }

    /// Makes sure that fields and methods can be looked up in `ty`, and if asked, that the methods have their types.
    pub fn prepare_members(&mut self, ty: Type, with_signatures: bool) {
        if !self.unsettled {
            return;
        }
        let (mut pending, mut seen) = (vec![ty], Set::default());
        while let Some(ty) = pending.pop() {
            let Some(ty) = self.through_pointer(ty) else { continue };
            if let Some(named) = ty.as_named() {
                if !seen.insert(named.origin) {
                    continue;
                }
                if with_signatures {
                    named.origin.methods().iter().for_each(|&method| _ = self.resolve(Object::Func(method)));
                }
            }
            pending.extend(ty.embedded_fields().map(|(_, field)| field.ty));
        }
    }

    /// Completes every type that a value of `ty` holds directly, and reports and cuts any cycle among them.
    pub fn require_finite(&mut self, ty: Type) {
        self.visit_held(ty, &mut Vec::new(), &mut Vec::new());
    }

    /// Adds the type parameters that `ty` holds to `params`. `path` has the defined types that hold `ty`.
    fn visit_held(&mut self, ty: Type, path: &mut Vec<TypeName>, params: &mut Vec<Type>) {
        match ty.kind() {
            Kind::TypeParam(_) if !params.contains(&ty) => params.push(ty),
            Kind::Array(elem, _) => self.visit_held(elem, path, params),
            Kind::Struct(fields) => fields.iter().for_each(|field| self.visit_held(field.ty, path, params)),
            Kind::Tuple(members) => members.iter().for_each(|&member| self.visit_held(member, path, params)),
            Kind::Interface(interface) => {
                interface.terms.into_iter().flatten().for_each(|term| self.visit_held(term.ty, path, params));
            }
            Kind::Named(named) if named.args.is_empty() && named.origin.package() != self.package => {}
            Kind::Named(named) => {
                for param in self.held_by(named.origin, path) {
                    let arg = named.substitution().apply(param);
                    self.visit_held(arg, path, params);
                }
            }
            _ => {}
        }
    }

    fn held_by(&mut self, name: TypeName, path: &mut Vec<TypeName>) -> Vec<Type> {
        if let Some(held) = self.containment.held.get(&name) {
            return held.clone();
        }
        let mut held = Vec::new();
        if let Some(start) = path.iter().position(|&holder| holder == name) {
            if !name.ty().is_invalid() {
                self.report_cycle(path[start..].iter().copied().map(Object::TypeName).collect());
            }
        } else if self.resolve(Object::TypeName(name)).is_some() {
            let underlying = name.underlying().filter(|ty| !ty.is_invalid());
            if let Some(underlying) = underlying {
                path.push(name);
                self.active.push(Object::TypeName(name));
                self.visit_held(self.containment.written.get(&name).copied().unwrap_or(underlying), path, &mut held);
                self.active.pop();
                path.pop();
            }
            self.containment.held.insert(name, held.clone());
        }
        held
    }
}
