//! The frame maps of the functions that lld generated.

use std::collections::hash_map::Entry;

use gantry_base::Map;
use gantry_link::Error;
use gantry_lir::link_time::{LinkTime, MappedFunction};

/// By the name of each function. `None` if the name is not that of one function.
pub struct FrameMaps<'a>(Map<&'a [u8], Option<MappedFunction<'a>>>);

/// Those of an executable or an object.
pub type InFile<'a> = Vec<MappedFunction<'a>>;

pub fn read<'a>(backend: &dyn LinkTime, file: &'a [u8]) -> Result<InFile<'a>, Error> {
    backend.frame_maps(file).map_err(|fault| Error::Generate(fault.to_string()))
}

impl<'a> FrameMaps<'a> {
    /// Takes files in the order of the link, which keeps the first copy of what is mergeable.
    pub fn new(files: Vec<InFile<'a>>) -> FrameMaps<'a> {
        let mut by_name = Map::<_, Option<MappedFunction>>::default();
        by_name.reserve(files.iter().map(Vec::len).sum());
        for function in files.into_iter().flatten() {
            match by_name.entry(function.name) {
                Entry::Vacant(free) => drop(free.insert(Some(function))),
                Entry::Occupied(mut taken) => {
                    taken.get_mut().take_if(|first| first.is_local || function.is_local);
                }
            }
        }
        FrameMaps(by_name)
    }

    pub fn of(&self, name: &[u8], size: u64) -> Option<&[u8]> {
        self.0.get(name)?.as_ref().filter(|function| function.size == size)?.frame_map.as_deref()
    }
}
