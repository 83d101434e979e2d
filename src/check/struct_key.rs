//! The keys of a struct literal that name embedded fields, or the fields that those promote.

use std::collections::BTreeMap;

use gantry_base::Symbol;
use gantry_contract::Release;
use gantry_syntax::ast::Expr;
use gantry_types::{FieldPath, Member, Name, Selection, SelectionKind, Type, lookup, lookup_ignoring_case};

use crate::checker::Checker;

/// Those of one literal so far. No path continues another.
pub(crate) type EmbeddedKeys<'a> = BTreeMap<FieldPath, &'a Expr>;

impl<'a> Checker<'a> {
    /// The type of the field for a key that is none of the struct's own fields.
    pub fn promoted_key(&mut self, key: &'a Expr, name: Name, ty: Type, taken: &mut EmbeddedKeys<'a>) -> Option<Type> {
        // The methods of the literal's own type hide nothing.
        let structure = ty.core().filter(|_| self.is_since(Release::Go127));
        let found = structure.and_then(|structure| {
            self.prepare_members(structure, false);
            lookup(structure, true, name).ok()
        });
        let Some((structure, found)) = structure.zip(found) else {
            return self.fail(key.start, self.why_unknown_field(name.symbol, ty));
        };
        let Member::Field(field) = found.member else { return self.fail(key.start, format!("{key} is not a field")) };
        if self.language() < 27 {
            let (path, ty) = (spell_path(structure, &found.path), self.show(ty));
            self.require_version(
                key.start,
                27,
                format_args!("use of promoted field {path} in struct literal of type {ty}"),
            );
            return None;
        }
        if found.indirect {
            return self.fail(key.start, format!("invalid implicit pointer indirection to reach {key}"));
        }
        self.take_embedded(key, found.path.clone(), taken);
        self.info().set_selection(key.id, Selection::new(SelectionKind::Field, ty, found));
        Some(field.ty)
    }

    /// Reports a key that gives a value to the same memory as an earlier one.
    pub fn take_embedded(&mut self, key: &'a Expr, path: FieldPath, taken: &mut EmbeddedKeys<'a>) {
        // In this order, the paths that continue one follow it at once.
        let outer = taken.range(..=path.clone()).next_back().filter(|(other, _)| path.starts_with(other));
        let inner = taken.range(path.clone()..).next().filter(|(other, _)| other.starts_with(&path));
        let message = match (outer, inner) {
            (Some(_), Some(_)) => format!("duplicate field name {key} in struct literal"),
            (Some((_, outer)), None) => {
                format!("cannot specify promoted field {key} and enclosing embedded field {outer}")
            }
            (None, Some((_, inner))) => {
                format!("cannot specify embedded field {key} and enclosed promoted field {inner}")
            }
            (None, None) => {
                taken.insert(path, key);
                return;
            }
        };
        self.error(key.start, message);
    }

    #[cold]
    fn why_unknown_field(&self, name: Symbol, ty: Type) -> String {
        let place = format!("{name} in struct literal of type {}", self.show(ty));
        let similar = match self.is_since(Release::Go127) {
            true => ty.core().and_then(|structure| lookup_ignoring_case(structure, name)),
            false => lookup_ignoring_case(ty, name).filter(|found| found.member.is_field() && found.path.len() == 1),
        };
        match similar.map(|found| found.member.name()) {
            Some(other) if other.symbol == name => format!("cannot refer to unexported field {place}"),
            Some(other) => {
                let hidden = if other == self.member_name(other.symbol) { "" } else { "unexported " };
                format!("unknown field {place}, but does have {hidden}{}", other.symbol)
            }
            None => format!("unknown field {place}"),
        }
    }
}

/// `Outer.Inner.field`
fn spell_path(mut holder: Type, path: &[u32]) -> String {
    let mut names = Vec::new();
    for &index in path {
        let fields = holder.pointee().unwrap_or(holder).as_struct().expect("the path leads through structs");
        names.push(fields[index as usize].name.symbol.as_str());
        holder = fields[index as usize].ty;
    }
    names.join(".")
}
