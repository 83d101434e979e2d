//! Which numbered places are live at each call: read later before they are overwritten, and written earlier.

use std::ops::Range;

use super::Decoded;

/// What one event does to a range of places.
pub enum Effect {
    Read(Range<u32>),
    /// Replaces all that they hold.
    Overwrite(Range<u32>),
    /// What they hold is dead, though it is still there.
    Discard(Range<u32>),
    /// Writes a part of them.
    Fill(Range<u32>),
    /// They may be read and written from here on.
    Expose(Range<u32>),
    /// By the number of the call.
    Call(u32),
}

/// Sets of places, all of one width.
pub struct Sets {
    width: usize,
    bits: Vec<u64>,
}

impl Sets {
    fn new(count: usize, width: usize) -> Sets {
        Sets { width, bits: vec![0; count * width] }
    }

    pub fn get(&self, index: u32) -> &[u64] {
        &self.bits[index as usize * self.width..][..self.width]
    }

    fn get_mut(&mut self, index: u32) -> &mut [u64] {
        &mut self.bits[index as usize * self.width..][..self.width]
    }
}

pub fn insert(set: &mut [u64], places: Range<u32>) {
    places.for_each(|place| set[place as usize / 64] |= 1 << (place % 64));
}

fn remove(set: &mut [u64], places: Range<u32>) {
    places.for_each(|place| set[place as usize / 64] &= !(1 << (place % 64)));
}

pub fn members(set: &[u64]) -> impl Iterator<Item = u32> {
    (0..).step_by(64).zip(set).flat_map(|(first, &word)| {
        let rests = std::iter::successors(Some(word), |rest| Some(rest & rest.wrapping_sub(1)));
        rests.take_while(|&rest| rest != 0).map(move |rest| first + rest.trailing_zeros())
    })
}

/// Returns whether the set grew.
fn unite(set: &mut [u64], other: &[u64]) -> bool {
    set.iter_mut().zip(other).fold(false, |grew, (word, &added)| {
        let before = std::mem::replace(word, *word | added);
        grew || before != *word
    })
}

pub struct Flow<'a> {
    code: &'a Decoded,
    /// One for each event.
    effects: &'a [Effect],
    postorder: Vec<u32>,
    calls: usize,
}

impl<'a> Flow<'a> {
    pub fn new(code: &'a Decoded, effects: &'a [Effect], calls: usize) -> Flow<'a> {
        let mut flow = Flow { code, effects, postorder: Vec::with_capacity(code.blocks.len()), calls };
        let mut seen = vec![false; code.blocks.len()];
        let mut path = vec![(0, flow.successors(0).iter())];
        while let Some((block, successors)) = path.last_mut() {
            match successors.find(|&&next| !std::mem::replace(&mut seen[next as usize], true)) {
                Some(&next) => path.push((next, flow.successors(next).iter())),
                None => {
                    flow.postorder.push(*block);
                    path.pop();
                }
            }
        }
        flow
    }

    fn successors(&self, block: u32) -> &'a [u32] {
        &self.code.successors[self.code.blocks[block as usize].successors.clone()]
    }

    fn effects(&self, block: u32) -> &'a [Effect] {
        &self.effects[self.code.blocks[block as usize].events.clone()]
    }

    /// Whether every call can be reached, as it must if the jumps were read rightly.
    pub fn reaches_all_calls(&self) -> bool {
        let effects = self.postorder.iter().flat_map(|&block| self.effects(block));
        effects.filter(|effect| matches!(effect, Effect::Call(_))).count() == self.calls
    }

    /// For each call, `always` and the places that some path from it reads before overwriting them.
    pub fn read_later(&self, always: &[u64]) -> Sets {
        let width = always.len();
        let (mut at_calls, mut at_starts) = (Sets::new(self.calls, width), Sets::new(self.code.blocks.len(), width));
        let (mut live, mut changed) = (vec![0; width], true);
        while std::mem::take(&mut changed) {
            for &block in &self.postorder {
                live.fill(0);
                self.successors(block).iter().for_each(|&next| _ = unite(&mut live, at_starts.get(next)));
                for effect in self.effects(block).iter().rev() {
                    match effect {
                        Effect::Read(places) | Effect::Expose(places) => insert(&mut live, places.clone()),
                        Effect::Overwrite(places) | Effect::Discard(places) => remove(&mut live, places.clone()),
                        Effect::Fill(_) => {}
                        &Effect::Call(call) => _ = unite(at_calls.get_mut(call), &live),
                    }
                }
                changed |= unite(at_starts.get_mut(block), &live);
            }
        }
        (0..self.calls as u32).for_each(|call| _ = unite(at_calls.get_mut(call), always));
        at_calls
    }

    /// Removes the places that nothing can have written before the call. They hold what earlier frames left there.
    pub fn keep_written(&self, live: &mut Sets, on_entry: &[u64]) {
        let width = on_entry.len();
        let (mut at_calls, mut at_starts) = (Sets::new(self.calls, width), Sets::new(self.code.blocks.len(), width));
        unite(at_starts.get_mut(0), on_entry);
        let (mut written, mut changed) = (vec![0; width], true);
        while std::mem::take(&mut changed) {
            for &block in self.postorder.iter().rev() {
                written.copy_from_slice(at_starts.get(block));
                for effect in self.effects(block) {
                    match effect {
                        Effect::Overwrite(places) | Effect::Fill(places) | Effect::Expose(places) => {
                            insert(&mut written, places.clone());
                        }
                        Effect::Discard(places) => remove(&mut written, places.clone()),
                        Effect::Read(_) => {}
                        &Effect::Call(call) => _ = unite(at_calls.get_mut(call), &written),
                    }
                }
                self.successors(block).iter().for_each(|&next| changed |= unite(at_starts.get_mut(next), &written));
            }
        }
        live.bits.iter_mut().zip(&at_calls.bits).for_each(|(live, written)| *live &= written);
    }
}
