//! A stretch of the file that can grow: what the full link wrote, then what the last overlay did, then a hole.

use std::io;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::Error;
use crate::output::Draft;

const LEAST_ROOM: u64 = 16 << 10;

/// Whether a full link leaves room after each region.
#[derive(Clone, Copy, PartialEq)]
pub enum Room {
    None,
    ForOverlays,
}

impl Room {
    /// Enough to place again the `editable` bytes of a region of `size`, and to take new imports.
    pub fn after(self, size: u64, editable: u64) -> u64 {
        match self {
            Room::None => 0,
            Room::ForOverlays => LEAST_ROOM + size / 4 + editable,
        }
    }
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Region {
    pub offset: u64,
    /// How many bytes an overlay keeps.
    pub base: u64,
    pub length: u64,
    capacity: u64,
}

impl Region {
    /// An empty region at `next` or soon after, which then moves past it.
    pub fn place(next: &mut u64, align: u64, capacity: u64) -> Region {
        let offset = next.next_multiple_of(align);
        *next = offset + capacity;
        Region { offset, base: 0, length: 0, capacity }
    }

    pub fn end(&self) -> u64 {
        self.offset + self.length
    }

    pub fn limit(&self) -> u64 {
        self.offset + self.capacity
    }

    /// Where a part of the region is in the file.
    pub fn at(&self, part: Range<u64>) -> Range<u64> {
        self.offset + part.start..self.offset + part.end
    }

    /// Makes all that it holds part of the base.
    pub fn seal(&mut self) {
        self.base = self.length;
    }

    /// For a region that takes addresses but no bytes of the file.
    pub fn set_length(&mut self, length: u64) -> Result<(), Error> {
        self.length = length;
        if length <= self.capacity { Ok(()) } else { Err(Error::TooLarge) }
    }

    /// Erases what a longer overlay left.
    pub fn resize(&mut self, draft: &Draft, length: u64) -> Result<(), Error> {
        draft.write(self.offset + length, &vec![0; self.length.saturating_sub(length) as usize])?;
        self.set_length(length)
    }

    pub fn write_after_base(&mut self, draft: &Draft, bytes: &[u8]) -> Result<(), Error> {
        self.resize(draft, self.base + bytes.len() as u64)?;
        Ok(draft.write(self.offset + self.base, bytes)?)
    }

    pub fn read_base<T: bytemuck::Pod>(&self, draft: &Draft) -> io::Result<Vec<T>> {
        draft.read(self.at(0..self.base))
    }

    pub fn replace_base(&mut self, draft: &Draft, bytes: &[u8]) -> Result<(), Error> {
        self.base = 0;
        self.write_after_base(draft, bytes)?;
        self.seal();
        Ok(())
    }
}
