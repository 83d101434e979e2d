//! Reads an object's `.llvm_stackmaps`, in version 3 of the format that LLVM's `StackMaps.rst` gives.

pub const SECTION: &str = ".llvm_stackmaps";
const VERSION: u8 = 3;
const LOCATION_BYTES: usize = 12;

/// Registers have their DWARF numbers.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Location {
    Register(u16),
    /// The value is the register plus the offset.
    Address(u16, i32),
    /// The value lies at that address.
    Memory(u16, i32),
    Constant(u64),
}

pub struct Call {
    /// From the start of the function.
    pub return_address: u32,
    pub locations: Vec<Location>,
}

/// Those of one function.
pub struct Records {
    /// In an executable.
    pub address: u64,
    /// In an object, the offset of the relocation that names the function.
    pub named_at: u64,
    /// With as much of the link as the function itself pushes. It is `u64::MAX` if it varies.
    pub frame_bytes: u64,
    pub calls: Vec<Call>,
}

struct Reader<'a> {
    bytes: &'a [u8],
    position: usize,
}

impl Reader<'_> {
    fn take<const N: usize>(&mut self) -> Option<[u8; N]> {
        self.position += N;
        self.bytes.get(self.position - N..self.position)?.try_into().ok()
    }

    fn u16(&mut self) -> Option<u16> {
        self.take().map(u16::from_le_bytes)
    }

    fn u32(&mut self) -> Option<u32> {
        self.take().map(u32::from_le_bytes)
    }

    fn u64(&mut self) -> Option<u64> {
        self.take().map(u64::from_le_bytes)
    }

    fn skip_and_align(&mut self, bytes: usize) {
        self.position = (self.position + bytes).next_multiple_of(8);
    }

    fn location(&mut self, constants: &[u64]) -> Option<Location> {
        let [kind, _, _, _, low, high, _, _, offset @ ..] = self.take::<LOCATION_BYTES>()?;
        let (register, offset) = (u16::from_le_bytes([low, high]), i32::from_le_bytes(offset));
        Some(match kind {
            1 => Location::Register(register),
            2 => Location::Address(register, offset),
            3 => Location::Memory(register, offset),
            4 => Location::Constant(i64::from(offset) as u64),
            5 => Location::Constant(*constants.get(offset as usize)?),
            _ => return None,
        })
    }

    fn call(&mut self, constants: &[u64]) -> Option<Call> {
        let (_id, return_address, _flags, count) = (self.u64()?, self.u32()?, self.u16()?, self.u16()?);
        let locations = (0..count).map(|_| self.location(constants)).collect::<Option<_>>()?;
        self.skip_and_align(0);
        let (_padding, live_outs) = (self.u16()?, self.u16()?);
        self.skip_and_align(4 * usize::from(live_outs));
        Some(Call { return_address, locations })
    }
}

/// A linked section has one table for each object. `None` if it is in another format.
pub fn read(section: &[u8]) -> Option<Vec<Records>> {
    let (mut reader, mut all) = (Reader { bytes: section, position: 0 }, Vec::new());
    while reader.position < section.len() {
        reader.take::<4>().filter(|header| header[0] == VERSION)?;
        let (functions, constants, _calls) = (reader.u32()?, reader.u32()?, reader.u32()?);
        let sizes = (0..functions).map(|_| Some((reader.position as u64, reader.u64()?, reader.u64()?, reader.u64()?)));
        let sizes: Vec<_> = sizes.collect::<Option<_>>()?;
        let constants: Vec<u64> = (0..constants).map(|_| reader.u64()).collect::<Option<_>>()?;
        for (named_at, address, frame_bytes, count) in sizes {
            let calls = (0..count).map(|_| reader.call(&constants)).collect::<Option<_>>()?;
            all.push(Records { address, named_at, frame_bytes, calls });
        }
    }
    Some(all)
}
