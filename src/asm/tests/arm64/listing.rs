//! arm64 code, word for word, apart from gc's stack check and the frames that `arm64/frame.rs` makes otherwise.

use crate::listing::Contents;

const NO_OP: u32 = 0xd503_201f;
/// `stp x29, x30, [sp, #-16]!`, and `str x30, [sp]`: the ends of our prologue in a body that calls.
const OUR_PROLOGUE: (u32, u32) = (0xa9bf_7bfd, 0xf900_03fe);
/// `sub x29, sp, #8`, which ends gc's prologue.
const SET_GC_FRAME_POINTER: u32 = 0xd100_23fd;

#[derive(Clone, Copy)]
struct Instruction<'a> {
    at: usize,
    word: u32,
    reloc: Option<&'a (String, i64)>,
}

impl Instruction<'_> {
    fn is(self, mask: u32, bits: u32) -> bool {
        self.word & mask == bits
    }

    fn field(self, low: u32, width: u32) -> i64 {
        (self.word >> low & ((1 << width) - 1)).into()
    }

    fn signed(self, low: u32, width: u32) -> i64 {
        self.field(low, width) << (64 - width) >> (64 - width)
    }

    fn is_jump(self) -> bool {
        self.is(0xfc00_0000, 0x1400_0000)
    }

    fn is_call(self) -> bool {
        self.is(0xfc00_0000, 0x9400_0000) || self.is(0xffff_fc1f, 0xd63f_0000)
    }

    fn is_literal_load(self) -> bool {
        self.is(0xbf00_0000, 0x1800_0000)
    }

    /// The place that it refers to, and the rest of the word.
    fn target(self) -> Option<(usize, u32)> {
        let (low, width) = match self.word >> 24 {
            _ if self.reloc.is_some() => return None,
            0x14..=0x17 | 0x94..=0x97 => (0, 26),
            0x36 | 0x37 | 0xb6 | 0xb7 => (5, 14),
            0x54 | 0x34 | 0x35 | 0xb4 | 0xb5 | 0x10 | 0x18 | 0x58 => (5, 19),
            _ => return None,
        };
        Some((
            self.at.wrapping_add_signed(4 * self.signed(low, width) as isize),
            self.word & !(((1 << width) - 1) << low),
        ))
    }

    /// The offset in an access through SP or in an addition to it, and the rest of the word.
    fn stack_offset(self) -> Option<(i64, u32)> {
        let is_vector = self.is(1 << 26, 1 << 26);
        match self.word & 0x3b00_0000 {
            _ if self.field(5, 5) != 31 => None,
            0x3900_0000 => {
                let size = if is_vector && self.is(1 << 23, 1 << 23) { 4 } else { self.field(30, 2) };
                Some((self.field(10, 12) << size, self.word & !0x3f_fc00))
            }
            0x3800_0000 if self.is(0x20_0c00, 0) => Some((self.signed(12, 9), self.word & !0x1f_f000)),
            0x2900_0000 => {
                let size = 2 + if is_vector { self.field(30, 2) } else { self.field(31, 1) };
                Some((self.signed(15, 7) << size, self.word & !0x3f_8000))
            }
            _ => self.is(0xffc0_0000, 0x9100_0000).then(|| (self.field(10, 12), self.word & !0x3f_fc00)),
        }
    }

    /// An `add` to a register other than SP.
    fn takes_address(self) -> bool {
        self.is(0xff00_0000, 0x9100_0000) && self.field(0, 5) != 31
    }

    /// Whether it could be part of an epilogue: it sets SP, R29, R27 for a size, or pops R30.
    fn unwinds(self) -> bool {
        let is_branch = self.is(0x1c00_0000, 0x1400_0000);
        !is_branch
            && (matches!(self.field(0, 5), 27 | 29) || self.is(0x3ff, 0x3ff) || self.is(0xffe0_0fff, 0xf840_07fe))
    }
}

/// The bytes by which a prologue lowers SP.
fn frame_size(prologue: &[Instruction]) -> i64 {
    let step = |instruction: &Instruction| match instruction.word >> 23 {
        _ if instruction.word == SET_GC_FRAME_POINTER => 0,
        _ if instruction.word == OUR_PROLOGUE.0 => 16,
        // str with writeback, sub, movz, movk and orr.
        0x1f0 if instruction.field(10, 2) == 3 => -instruction.signed(12, 9),
        0x1a2 => instruction.field(10, 12) << (12 * instruction.field(22, 1)),
        0x1a5 | 0x1e5 => instruction.field(5, 16) << (16 * instruction.field(21, 2)),
        0x164 => ((2i64 << instruction.field(10, 6)) - 1).rotate_right(instruction.field(16, 6) as u32),
        _ => 0,
    };
    prologue.iter().map(step).sum()
}

/// gc checks the stack in the body, where we do so in the adapter.
fn remove_stack_check(all: &mut Vec<Instruction>) {
    if let [.., save, call, jump] = all[..]
        && call.reloc.is_some_and(|(name, _)| name.starts_with("runtime.morestack"))
        && jump.is_jump()
        && let Some(check) = all.iter().rposition(|branch| branch.target().is_some_and(|(to, _)| to == save.at))
    {
        all.truncate(all.len() - 3);
        all.drain(..=check);
    }
}

/// Removes the epilogues, and the prologue of a body that calls. Returns the size of the frame in that case.
fn remove_frame(all: &mut Vec<Instruction>) -> Option<i64> {
    let is_ours = all.get(..2).is_some_and(|start| [start[0].word, start[1].word] == [OUR_PROLOGUE.0, 0x9100_03fd]);
    let last = if is_ours { OUR_PROLOGUE.1 } else { SET_GC_FRAME_POINTER };
    let length = all.iter().take(7).position(|instruction| instruction.word == last)? + 1;
    let mut is_leaving = false;
    for index in (length..all.len()).rev() {
        let instruction = all[index];
        if is_leaving && instruction.unwinds() {
            all.remove(index);
        } else {
            is_leaving =
                instruction.is(0xffff_fc1f, 0xd65f_0000) || instruction.is_jump() && instruction.reloc.is_some();
        }
    }
    let calls = all.iter().any(|instruction| instruction.is_call());
    calls.then(|| frame_size(&all.drain(..length).collect::<Vec<_>>()))
}

pub fn lines(contents: &Contents) -> Vec<String> {
    let words = contents.bytes.as_chunks().0.iter().zip((0..).step_by(4));
    let instruction =
        |(&bytes, at)| Instruction { at, word: u32::from_le_bytes(bytes), reloc: contents.relocs.get(&at) };
    let mut all: Vec<_> = words.map(instruction).collect();
    let literals = all.iter().filter(|load| load.is_literal_load()).filter_map(|load| Some(load.target()?.0));
    let pool = literals.min().unwrap_or(usize::MAX);
    all.retain(|instruction| instruction.at < pool && instruction.word != NO_OP);
    let trim =
        |all: &mut Vec<Instruction>| while all.pop_if(|last| last.word == 0 && last.reloc.is_none()).is_some() {};
    trim(&mut all);
    remove_stack_check(&mut all);
    trim(&mut all);
    let frame = remove_frame(&mut all);

    let index_of = |to| all.partition_point(|other| other.at < to);
    let describe = |instruction: &Instruction| match (instruction.target(), instruction.stack_offset(), frame) {
        (Some((to, rest)), ..) if instruction.is_literal_load() && to < contents.bytes.len() => {
            format!("{rest:08x} {:02x?}", &contents.bytes[to..to + (4 << instruction.field(30, 1))])
        }
        (Some((to, rest)), ..) if to <= contents.bytes.len() => {
            // gc short-cuts a jump to a jump.
            let next = |&index: &usize| Some(index_of(all.get(index).filter(|jump| jump.is_jump())?.target()?.0));
            format!("{rest:08x} @{}", std::iter::successors(Some(index_of(to)), next).take(9).last().unwrap())
        }
        (_, Some((offset, rest)), Some(size)) if offset > size || offset == size && instruction.takes_address() => {
            format!("{rest:08x} {} above the frame", offset - size)
        }
        _ => format!("{:08x} {:?}", instruction.word, instruction.reloc),
    };
    all.iter().map(describe).collect()
}
