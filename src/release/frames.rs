//! The frame maps of the functions that lld generated.

use std::collections::hash_map::Entry;

use gantry_base::{Map, parallel_map};
use gantry_link::Error;
use gantry_lir::link_time::{LinkTime, MappedFunction};

/// By the name of each function. `None` if the name is not that of one function.
pub struct FrameMaps<'a>(Map<&'a [u8], Option<MappedFunction<'a>>>);

impl<'a> FrameMaps<'a> {
    /// Takes an executable, or objects in the order of the link, which keeps the first copy of what is mergeable.
    pub fn read(backend: &dyn LinkTime, objects: &[&'a [u8]]) -> Result<FrameMaps<'a>, Error> {
        let mut by_name = Map::<_, Option<MappedFunction>>::default();
        for functions in parallel_map(objects, |&object| backend.frame_maps(object)) {
            for function in functions.map_err(|fault| Error::Generate(fault.to_string()))? {
                match by_name.entry(function.name) {
                    Entry::Vacant(free) => drop(free.insert(Some(function))),
                    Entry::Occupied(mut taken) => {
                        taken.get_mut().take_if(|first| first.is_local || function.is_local);
                    }
                }
            }
        }
        Ok(FrameMaps(by_name))
    }

    pub fn of(&self, name: &[u8], size: u64) -> Option<&[u8]> {
        self.0.get(name)?.as_ref().filter(|function| function.size == size)?.frame_map.as_deref()
    }
}
