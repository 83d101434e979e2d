//! The encodings of numbers and strings.

use gimli::leb128;

#[derive(Default)]
pub struct Buffer(Vec<u8>);

impl Buffer {
    pub fn bytes(&self) -> &[u8] {
        &self.0
    }

    pub fn into_bytes(self) -> Vec<u8> {
        self.0
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }

    pub fn raw(&mut self, bytes: &[u8]) -> &mut Self {
        self.0.extend_from_slice(bytes);
        self
    }

    /// Adds zeros up to this length.
    pub fn pad_to(&mut self, length: usize) -> &mut Self {
        self.raw(&vec![0; length - self.len()])
    }

    pub fn u8(&mut self, value: u8) -> &mut Self {
        self.0.push(value);
        self
    }

    pub fn u16(&mut self, value: u16) -> &mut Self {
        self.raw(&value.to_le_bytes())
    }

    pub fn u32(&mut self, value: u32) -> &mut Self {
        self.raw(&value.to_le_bytes())
    }

    pub fn u64(&mut self, value: u64) -> &mut Self {
        self.raw(&value.to_le_bytes())
    }

    pub fn unsigned(&mut self, value: impl Into<u64>) -> &mut Self {
        leb128::write::unsigned(&mut self.0, value.into()).expect("a vector takes any bytes");
        self
    }

    pub fn signed(&mut self, value: impl Into<i64>) -> &mut Self {
        leb128::write::signed(&mut self.0, value.into()).expect("a vector takes any bytes");
        self
    }

    pub fn string(&mut self, text: impl AsRef<[u8]>) -> &mut Self {
        self.raw(text.as_ref()).u8(0)
    }

    pub fn overwrite(&mut self, place: usize, bytes: &[u8]) {
        self.0[place..][..bytes.len()].copy_from_slice(bytes);
    }

    pub fn add_to_u8(&mut self, place: usize, addend: u8) {
        self.0[place] += addend;
    }

    pub fn add_to_u32(&mut self, place: usize, addend: u32) {
        let field = self.0[place..].first_chunk_mut().expect("the field was written");
        *field = (u32::from_le_bytes(*field) + addend).to_le_bytes();
    }

    /// Leaves room for the length of what follows, and gives its place.
    pub fn begin_length(&mut self) -> usize {
        self.u32(0).len() - 4
    }

    pub fn end_length(&mut self, place: usize) {
        self.add_to_u32(place, (self.len() - place - 4) as u32);
    }
}
