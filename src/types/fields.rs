//! Finds the fields of a struct without a search, since generated code has structs with thousands of them.

use gantry_base::Map;

use crate::{Field, Name, Type};

/// Up to this many members, a search is quicker than a table.
pub(crate) const LINEAR_SEARCH_LIMIT: usize = 16;

pub(crate) struct FieldTable {
    by_name: Map<Name, u32>,
    embedded: Vec<u32>,
}

impl FieldTable {
    fn of(fields: &[Field]) -> FieldTable {
        let indices = 0..fields.len() as u32;
        FieldTable {
            // In reverse, so that the first of two with one name wins, as in a search.
            by_name: indices.clone().rev().map(|index| (fields[index as usize].name, index)).collect(),
            embedded: indices.filter(|&index| fields[index as usize].embedded).collect(),
        }
    }
}

impl Type {
    fn field_table(self) -> Option<&'static FieldTable> {
        let fields = self.as_struct().filter(|fields| fields.len() > LINEAR_SEARCH_LIMIT)?;
        Some(self.underlying().plain().0.field_table.get_or_init(|| Box::new(FieldTable::of(fields))))
    }

    /// The position of a struct's own field.
    pub fn field_index(self, name: Name) -> Option<usize> {
        match self.field_table() {
            Some(table) => table.by_name.get(&name).map(|&index| index as usize),
            None => self.as_struct()?.iter().position(|field| field.name == name),
        }
    }

    /// The embedded fields of a struct, with their positions.
    pub fn embedded_fields(self) -> impl Iterator<Item = (u32, &'static Field)> {
        let fields = self.as_struct().unwrap_or_default();
        let (listed, searched) = self.field_table().map_or((&[][..], fields), |table| (&table.embedded, &[]));
        let listed = listed.iter().map(|&index| (index, &fields[index as usize]));
        listed.chain((0..).zip(searched).filter(|(_, field)| field.embedded))
    }
}
