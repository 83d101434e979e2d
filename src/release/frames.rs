//! The frame maps of LLVM's functions.

use std::collections::hash_map::Entry;

use gantry_base::{Map, parallel_map};
use gantry_link::Error;
use gantry_llvm::stack_maps;
use object::{Object, ObjectSection, ObjectSymbol, RelocationTarget, SymbolKind};

use crate::failure;

struct Definition<'a> {
    name: &'a [u8],
    is_local: bool,
    size: u64,
    map: Option<Vec<u8>>,
}

/// By the name of each function. `None` if the name is not that of one function.
pub struct FrameMaps<'a>(Map<&'a [u8], Option<Definition<'a>>>);

impl<'a> FrameMaps<'a> {
    /// Takes an executable, or objects in the order of the link, which keeps the first copy of what is mergeable.
    pub fn read(objects: &[&'a [u8]]) -> Result<FrameMaps<'a>, Error> {
        let mut by_name = Map::<_, Option<Definition>>::default();
        for defined in parallel_map(objects, |&object| definitions(object)) {
            for definition in defined? {
                match by_name.entry(definition.name) {
                    Entry::Vacant(free) => drop(free.insert(Some(definition))),
                    Entry::Occupied(mut taken) => {
                        taken.get_mut().take_if(|first| first.is_local || definition.is_local);
                    }
                }
            }
        }
        Ok(FrameMaps(by_name))
    }

    pub fn of(&self, name: &[u8], size: u64) -> Option<&[u8]> {
        self.0.get(name)?.as_ref().filter(|definition| definition.size == size)?.map.as_deref()
    }
}

fn definitions(object: &[u8]) -> Result<Vec<Definition<'_>>, Error> {
    let file = object::File::parse(object).map_err(failure)?;
    let mut records = Map::default();
    if let Some(section) = file.section_by_name(stack_maps::SECTION) {
        let functions = stack_maps::read(section.data().map_err(failure)?);
        let functions = functions.ok_or_else(|| Error::Generate("LLVM's stack maps have another format".into()))?;
        let text = file.section_by_name(".text").map(|text| text.index());
        let relocations: Map<u64, object::Relocation> = section.relocations().collect();
        for function in functions {
            let place = match relocations.get(&function.named_at).map(|named| (named.target(), named.addend())) {
                Some((RelocationTarget::Symbol(index), addend)) => {
                    let target = file.symbol_by_index(index).map_err(failure)?;
                    (target.section_index(), target.address().wrapping_add_signed(addend))
                }
                _ => (text, function.address),
            };
            records.insert(place, function);
        }
    }
    let functions = file.symbols().filter(|symbol| symbol.kind() == SymbolKind::Text && symbol.is_definition());
    let definition = |symbol: object::Symbol<'_, '_>| {
        let (section, address, size) = (symbol.section_index(), symbol.address(), symbol.size());
        let map = records.get(&(section, address)).and_then(|function| {
            let code = file.section_by_index(section?).ok()?.data_range(address, size).ok()??;
            gantry_llvm::frame_map(function, code)
        });
        (symbol.is_local(), size, map)
    };
    let named = functions.map(|symbol| {
        let (name, (is_local, size, map)) = (symbol.name_bytes().map_err(failure)?, definition(symbol));
        Ok(Definition { name, is_local, size, map })
    });
    named.collect()
}
