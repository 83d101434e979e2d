//! Finds types that contain themselves by value, and so would have no finite size.
//!
//! The search runs on declarations, not on instances, of which there may be no end. Each declaration is summarised
//! by which of its type parameters it holds by value.

use gantry_base::Map;

use crate::{Kind, Type, TypeName};

#[derive(Default)]
struct Search {
    path: Vec<TypeName>,
    /// Summaries that rest on an incomplete type, and so must not outlive the search.
    provisional: Map<TypeName, Vec<bool>>,
    met_incomplete: bool,
}

type Cycle = Vec<TypeName>;

impl Search {
    fn contained_params(&mut self, name: TypeName) -> Result<Vec<bool>, Cycle> {
        if let Some(known) = name.contained_params().get().or_else(|| self.provisional.get(&name)) {
            return Ok(known.clone());
        }
        if let Some(start) = self.path.iter().position(|&outer| outer == name) {
            return Err(self.path.split_off(start));
        }
        let mut contained = vec![false; name.all_params().len()];
        self.path.push(name);
        match name.underlying() {
            Some(underlying) => self.visit(underlying, name.all_params(), &mut contained)?,
            None => self.met_incomplete = true,
        }
        self.path.pop();
        if self.met_incomplete {
            self.provisional.insert(name, contained.clone());
        } else {
            name.contained_params().get_or_init(|| contained.clone());
        }
        Ok(contained)
    }

    fn visit(&mut self, ty: Type, params: &[Type], contained: &mut [bool]) -> Result<(), Cycle> {
        match ty.kind() {
            Kind::Array(elem, _) => self.visit(elem, params, contained),
            Kind::Struct(fields) => fields.iter().try_for_each(|field| self.visit(field.ty, params, contained)),
            Kind::Interface(set) => {
                set.terms.into_iter().flatten().try_for_each(|term| self.visit(term.ty, params, contained))
            }
            Kind::Named(named) => {
                let held = self.contained_params(named.origin)?;
                let mut held_args = named.args.iter().zip(held).filter(|(_, held)| *held);
                held_args.try_for_each(|(&arg, _)| self.visit(arg, params, contained))
            }
            Kind::TypeParam(_) => {
                params.iter().zip(contained).for_each(|(&param, contained)| *contained |= param == ty);
                Ok(())
            }
            _ => Ok(()),
        }
    }
}

impl TypeName {
    /// A cycle of declarations, each of which holds the next by value, that this one is in or leads to.
    pub fn containment_cycle(self) -> Option<Vec<TypeName>> {
        if self.contained_params().get().is_some() {
            return None;
        }
        Search::default().contained_params(self).err()
    }
}

impl Type {
    /// Guards a walk over fields and elements against a cycle that the checker has not cut yet.
    pub(crate) fn contains_itself(self) -> bool {
        self.as_named().is_some_and(|named| named.origin.containment_cycle().is_some())
    }
}
