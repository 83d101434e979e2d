//! From a function's stack map records to the frame map that the collector reads.
//!
//! Records give the extent of only those slots that a bundle names. What lies between two such slots is one more
//! object, so a pointer into the frame always has the whole of its variable scanned. Whatever is unexpected leaves a
//! call without a map, and then all of the frame is scanned.

use std::ops::Range;

use gantry_base::Map;
use gantry_contract::Machine;
use gantry_object::frame_map::{FrameMap, FrameShape};

use crate::bundle::{Extent, Preamble};
use crate::processor::Processor;
use crate::stack_maps::{Call, Location, Records};

const WORD: u32 = gantry_contract::WORD as u32;

/// The frame that the records of a function describe.
#[derive(Clone, Copy)]
struct Frame {
    machine: &'static Machine,
    words: u32,
}

/// What one call needs. Positions count words from the stack pointer.
#[derive(Default)]
struct Needs {
    registers: u32,
    words: Vec<Range<u32>>,
    /// Live values that point into the frame.
    addresses: Vec<u32>,
    slots: Vec<Object>,
    argument_words: u32,
}

#[derive(Clone)]
struct Object {
    words: Range<u32>,
    /// Where its pointers may start.
    first_pointer: u32,
}

impl Object {
    fn pointers(&self) -> Option<Range<u32>> {
        Some(self.first_pointer..self.words.end).filter(|words| !words.is_empty())
    }
}

/// `code` is that of the function.
pub fn frame_map(function: &Records, code: &[u8], processor: &Processor) -> Option<Vec<u8>> {
    let words = (u32::try_from(function.frame_bytes).ok()? / WORD).checked_sub(processor.link_words_in_frame)?;
    let shape = (processor.prologue_layout)(code)?.shape(words, processor.machine)?;
    let saved_at = shape.saved_at;
    let frame = Frame { machine: processor.machine, words };
    let needs = function.calls.iter().filter_map(|call| Some((call.return_address, Needs::of(call, frame)?)));
    let needs: Vec<(u32, Needs)> = needs.collect();
    let argument_words = needs.iter().map(|(_, call)| call.argument_words).max()?.min(saved_at);
    let objects = objects(needs.iter().flat_map(|(_, call)| call.slots.iter().cloned()).collect(), saved_at);

    let mut map = FrameMap::new(FrameShape { argument_words, ..shape });
    let mut sets = Map::default();
    for (return_address, mut call) in needs {
        let object_at =
            |&word: &u32| objects.get(objects.partition_point(|object| object.words.end <= word))?.pointers();
        call.words.extend(call.addresses.iter().filter_map(object_at));
        let add = |(registers, words): &(u32, Vec<Range<u32>>)| map.add_set(*registers, words.iter().cloned());
        let set = *sets.entry((call.registers, disjoint(call.words))).or_insert_with_key(add);
        map.add_call(return_address, set);
    }
    for object in objects.iter().filter(|object| object.pointers().is_some()) {
        map.add_object(object.words.clone(), object.pointers().into_iter());
    }
    Some(map.encode(0))
}

impl Needs {
    fn of(call: &Call, frame: Frame) -> Option<Needs> {
        // A statepoint starts with its calling convention, its flags and the length of its bundle.
        let [Location::Constant(convention), _, Location::Constant(_), bundle @ ..] = &call.locations[..] else {
            return None;
        };
        // A loop's poll saves the other registers in its own frame, all of which is scanned.
        let is_poll = *convention == u64::from(crate::calls::PRESERVE_MOST);
        let is_needed = |value: &&Location| !(is_poll && matches!(value, Location::Register(_)));
        let (mut needs, mut rest) = (Needs::default(), bundle);
        while let Some((&first, after)) = rest.split_first() {
            let Location::Constant(bits) = first else { return None };
            let header = Preamble::from_bits(bits);
            let (values, after) = after.split_at_checked(header.values.into())?;
            let (slots, after) = after.split_at_checked(2 * usize::from(header.slots))?;
            values.iter().filter(is_needed).try_for_each(|&value| needs.add_value(value, frame))?;
            slots.chunks(2).try_for_each(|slot| needs.add_slot(slot[0], slot[1], frame))?;
            (needs.argument_words, rest) = (header.argument_words.into(), after);
        }
        Some(needs)
    }

    fn add_value(&mut self, value: Location, frame: Frame) -> Option<()> {
        match value {
            Location::Constant(_) => {}
            Location::Register(number) => {
                self.registers |=
                    1 << frame.machine.callee_saved.iter().position(|saved| u16::from(saved.dwarf) == number)?;
            }
            Location::Address(base, offset) => {
                self.addresses.push(Some(byte_at(base, offset, frame)? / WORD).filter(|&at| at < frame.words)?);
            }
            Location::Memory(base, offset) if byte_at(base, offset, frame)? > frame.words * WORD => {
                // The bit after the registers stands for the function's own stack arguments.
                self.registers |= 1 << frame.machine.callee_saved.len();
            }
            Location::Memory(base, offset) => {
                let word = byte_at(base, offset, frame).filter(|byte| byte % WORD == 0)? / WORD;
                self.words.push(word..word + 1);
            }
        }
        Some(())
    }

    fn add_slot(&mut self, address: Location, extent: Location, frame: Frame) -> Option<()> {
        let (Location::Address(base, offset), Location::Constant(bits)) = (address, extent) else {
            // LLVM has put something else in the slot's place, such as a choice between two.
            return self.add_value(address, frame);
        };
        let (start, extent) = (byte_at(base, offset, frame)?, Extent::from_bits(bits));
        let words = start / WORD..start.checked_add(extent.bytes)?.div_ceil(WORD);
        if words.end > frame.words {
            return None;
        }
        let slot = Object { first_pointer: words.start.saturating_add(extent.plain_words), words };
        self.words.extend(slot.pointers().filter(|_| extent.is_live));
        self.slots.push(slot);
        Some(())
    }
}

/// From the stack pointer.
fn byte_at(base: u16, offset: i32, frame: Frame) -> Option<u32> {
    let start = match base {
        _ if base == u16::from(frame.machine.stack_pointer.dwarf) => 0,
        _ if base == u16::from(frame.machine.frame_pointer.dwarf) => frame.words * WORD,
        _ => return None,
    };
    start.checked_add_signed(offset)
}

/// Sorts the ranges, and joins those that overlap.
fn disjoint(mut ranges: Vec<Range<u32>>) -> Vec<Range<u32>> {
    ranges.sort_unstable_by_key(|range| range.start);
    ranges.dedup_by(|next, kept| {
        let overlaps = next.start < kept.end;
        if overlaps {
            kept.end = kept.end.max(next.end);
        }
        overlaps
    });
    ranges
}

/// Divides the words below `end` into the slots and the gaps between them.
fn objects(mut slots: Vec<Object>, end: u32) -> Vec<Object> {
    slots.sort_unstable_by_key(|slot| slot.words.start);
    slots.dedup_by(|next, kept| {
        let overlaps = next.words.start < kept.words.end;
        if overlaps {
            kept.words.end = kept.words.end.max(next.words.end);
            kept.first_pointer = kept.first_pointer.min(next.first_pointer);
        }
        overlaps
    });
    let gap = |words: Range<u32>| Object { first_pointer: words.start, words };
    let (mut objects, mut position) = (Vec::new(), 0);
    for slot in slots {
        objects.extend([gap(std::mem::replace(&mut position, slot.words.end)..slot.words.start), slot]);
    }
    objects.push(gap(position..end));
    objects.retain(|object| !object.words.is_empty());
    objects
}
