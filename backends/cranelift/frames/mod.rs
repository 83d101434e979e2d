//! Describes the frames of Cranelift's functions.
//!
//! Liveness is computed on the finished machine code, so it holds whatever the register allocator did, and costs the
//! code nothing. A word is dead if no path reads it before overwriting it. Taking a slot's address counts as reading
//! all of it; from then on the slot is an *object*, which the collector also scans if a live word points into it.

mod decoded;
mod liveness;

use std::ops::Range;

use cranelift_codegen::CompiledCode;
pub use decoded::{Access, Decoded, Event, Sweep};
use gantry_base::Map;
use gantry_contract::Machine;
use gantry_lir::Function;
use gantry_object::frame_layout::FrameLayout;
use gantry_object::frame_map::{FrameMap, FrameShape};
use liveness::{Effect, Flow, Sets};

use crate::processor::Processor;
use crate::translate::Translation;

const WORD: u32 = gantry_contract::WORD as u32;
/// A slot with more pointers is one piece, from its first pointer to its last.
const MOST_PIECES_PER_SLOT: usize = 32;
/// These keep the cost linear. A function past either has no map, so all of its frame is scanned.
const MOST_SET_WORDS: usize = 1 << 22;
const MOST_MAP_BYTES_PER_CODE_BYTE: usize = 8;

struct Slot {
    words: Range<u32>,
    places: Range<u32>,
    is_pinned: bool,
    is_object: bool,
    has_reset_word: bool,
}

/// The words that may hold a pointer, in pieces whose liveness is followed as one.
///
/// The places are the callee-saved registers, the incoming stack arguments, and then the pieces.
#[derive(Default)]
struct Pieces {
    /// The place of the first.
    first: u32,
    pieces: Vec<Range<u32>>,
    slots: Vec<Slot>,
}

#[derive(Default)]
pub struct Description {
    pub layout: Option<FrameLayout>,
    /// `None` if the function makes no call, or is too large.
    pub map: Option<FrameMap>,
}

/// An error is a bug of ours.
pub fn describe(
    function: &Function,
    translation: &Translation,
    code: &CompiledCode,
    processor: &Processor,
) -> Result<Description, String> {
    let decoded = (processor.decode)(code)?;
    let makes_calls = code.buffer.call_sites().next().is_some();
    let map = if makes_calls { map(function, translation, code, &decoded, processor.machine)? } else { None };
    Ok(Description { layout: Some(decoded.layout), map })
}

fn map(
    function: &Function,
    translation: &Translation,
    code: &CompiledCode,
    decoded: &Decoded,
    machine: &Machine,
) -> Result<Option<FrameMap>, String> {
    let first_piece = machine.callee_saved.len() as u32 + 1;
    let frame = code.buffer.frame_layout().ok_or("the code has no frame")?;
    let shape = decoded
        .layout
        .shape(frame.frame_to_fp_offset / WORD, machine)
        .ok_or("a register is saved outside the frame")?;
    let shape = FrameShape { argument_words: translation.argument_bytes / WORD, ..shape };

    let mut layout = Pieces::new(function, translation, code, shape.argument_words..shape.saved_at, first_piece)?;
    let mut returns = Vec::new();
    let effects = decoded.events.iter().map(|event| layout.effect(event, &mut returns));
    let effects = effects.collect::<Result<Vec<_>, _>>()?;
    let Some(live) = layout.live_at_calls(decoded, &effects, returns.len())? else { return Ok(None) };

    let mut map = FrameMap::new(shape);
    let mut offsets = Map::<&[u64], u32>::default();
    for (call, &address) in (0..).zip(&returns) {
        let set = live.get(call);
        let offset = *offsets.entry(set).or_insert_with(|| {
            let pieces = liveness::members(set).filter(|&place| place >= first_piece);
            map.add_set(set[0] as u32 % (1 << first_piece), pieces.map(|place| layout.piece(place)))
        });
        map.add_call(address, offset);
        if map.bytes_of_sets() > MOST_MAP_BYTES_PER_CODE_BYTE * code.buffer.data().len() {
            return Ok(None);
        }
    }
    for slot in layout.slots.iter().filter(|slot| slot.is_object) {
        map.add_object(slot.words.clone(), slot.places.clone().map(|place| layout.piece(place)));
    }
    for (slot, data) in function.slots.iter().filter(|(_, data)| !data.shown.is_empty()) {
        let placed = translation.slots[slot].ok_or("the shown slot has no place")?;
        map.show(frame.stackslots[placed].offset / WORD, &data.shown);
    }
    Ok(Some(map))
}

/// For a function with one call, which leaves the callee-saved registers alone.
pub fn map_of_one_call(words: u32, return_address: u32, live: Range<u32>) -> FrameMap {
    let mut map = FrameMap::new(FrameShape { words, ..FrameShape::default() });
    let set = map.add_set(0, std::iter::once(live));
    map.add_call(return_address, set);
    map
}

impl Pieces {
    /// `words` are those between the outgoing arguments and the saved registers. What lies in no slot is a spill.
    fn new(
        function: &Function,
        translation: &Translation,
        code: &CompiledCode,
        words: Range<u32>,
        first: u32,
    ) -> Result<Pieces, String> {
        let frame = code.buffer.frame_layout().expect("the code has a frame");
        let placed =
            translation.slots.iter().filter_map(|(slot, &placed)| Some((frame.stackslots[placed?].offset, slot)));
        let mut placed: Vec<_> = placed.collect();
        placed.sort_unstable();
        let (mut layout, mut next) = (Pieces { first, ..Pieces::default() }, words.start);
        let singly = |word: u32| word..word + 1;
        for (offset, slot) in placed {
            let (data, start) = (&function.slots[slot], offset / WORD);
            if offset % WORD != 0 || start < next {
                return Err(format!("{slot} is misplaced"));
            }
            layout.pieces.extend((next..start).map(singly));
            next = start + data.size.max(1).div_ceil(WORD.into()) as u32;

            let first = layout.next_place();
            let bytes = (start..next).step_by(8).zip(&data.pointers.0).filter(|&(_, &byte)| byte != 0);
            let pointers = bytes
                .flat_map(|(at, &byte)| (0..8u32).filter(move |bit| byte >> bit & 1 != 0).map(move |bit| at + bit));
            let pointers: Vec<u32> = pointers.collect();
            match pointers[..] {
                [lowest, .., highest] if pointers.len() > MOST_PIECES_PER_SLOT => {
                    layout.pieces.push(lowest..highest + 1)
                }
                _ => layout.pieces.extend(pointers.into_iter().map(singly)),
            }
            let (places, is_pinned) = (first..layout.next_place(), translation.pinned.contains(&slot));
            layout.slots.push(Slot {
                words: start..next,
                places,
                is_pinned,
                is_object: false,
                has_reset_word: data.has_reset_word,
            });
        }
        layout.pieces.extend((next..words.end).map(singly));
        Ok(layout)
    }

    fn next_place(&self) -> u32 {
        self.first + self.pieces.len() as u32
    }

    fn piece(&self, place: u32) -> Range<u32> {
        self.pieces[(place - self.first) as usize].clone()
    }

    fn reset_by(&self, written: &Range<u32>) -> Option<&Slot> {
        let slot = self.slots.get(self.slots.partition_point(|slot| slot.words.end * WORD <= written.start))?;
        let last_word = (slot.words.end - 1) * WORD..slot.words.end * WORD;
        (slot.has_reset_word && *written == last_word).then_some(slot)
    }

    fn effect(&mut self, event: &Event, returns: &mut Vec<u32>) -> Result<Effect, String> {
        Ok(match *event {
            Event::Register(index, Access::Write) => Effect::Overwrite(index..index + 1),
            Event::Register(index, _) => Effect::Read(index..index + 1),
            Event::Arguments => Effect::Read(self.first - 1..self.first),
            Event::Frame(ref bytes, Access::Write) if let Some(slot) = self.reset_by(bytes) => {
                Effect::Discard(slot.places.clone())
            }
            Event::Frame(ref bytes, access) => {
                let first = self.pieces.partition_point(|piece| piece.end * WORD <= bytes.start);
                let touched = self.pieces[first..].iter().take_while(|piece| piece.start * WORD < bytes.end);
                let covers =
                    touched.clone().all(|piece| bytes.start <= piece.start * WORD && piece.end * WORD <= bytes.end);
                let first = self.first + first as u32;
                let places = first..first + touched.count() as u32;
                match access {
                    Access::Read => Effect::Read(places),
                    Access::Update => Effect::Expose(places),
                    Access::Write if covers => Effect::Overwrite(places),
                    Access::Write => Effect::Fill(places),
                }
            }
            Event::Address(byte) => {
                let index = self.slots.partition_point(|slot| slot.words.end * WORD <= byte);
                let slot = self.slots.get_mut(index).filter(|slot| slot.words.start * WORD <= byte);
                let slot = slot.ok_or_else(|| format!("the address of byte {byte} of the frame is in no slot"))?;
                slot.is_object = !slot.places.is_empty();
                Effect::Expose(slot.places.clone())
            }
            Event::Call(address) => {
                returns.push(address);
                Effect::Call(returns.len() as u32 - 1)
            }
        })
    }

    fn live_at_calls(&self, code: &Decoded, effects: &[Effect], calls: usize) -> Result<Option<Sets>, String> {
        let width = self.next_place().div_ceil(64) as usize;
        if (code.blocks.len() + calls) * width > MOST_SET_WORDS {
            return Ok(None);
        }
        let flow = Flow::new(code, effects, calls);
        if !flow.reaches_all_calls() {
            return Err("no jump leads to one of the calls".into());
        }
        let places_of = |is_wanted: fn(&Slot) -> bool| {
            let mut set = vec![0; width];
            let wanted = self.slots.iter().filter(|slot| is_wanted(slot));
            wanted.for_each(|slot| liveness::insert(&mut set, slot.places.clone()));
            set
        };
        let mut live = flow.read_later(&places_of(|slot| slot.is_pinned));
        if self.slots.iter().any(|slot| slot.is_object) {
            let others: Vec<u64> = places_of(|slot| slot.is_object).iter().map(|word| !word).collect();
            flow.keep_written(&mut live, &others);
        }
        Ok(Some(live))
    }
}
