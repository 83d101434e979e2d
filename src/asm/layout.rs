//! Collects a function's code, and gives each branch the shortest encoding that reaches.

use gantry_base::{Frame, Position, Site, Symbol};
use gantry_object::frame_layout::FrameLayout;
use gantry_object::{Atom, AtomKind, CodeInfo, LineRow, Linkage, Reloc, RelocKind, x86};

use crate::depths::{self, Depth};
use crate::encode::Encoded;
use crate::mnemonic;

/// The recommended no-op of each length.
const NO_OPS: [&[u8]; 9] = [
    &[0x90],
    &[0x66, 0x90],
    &[0x0f, 0x1f, 0],
    &[0x0f, 0x1f, 0x40, 0],
    &[0x0f, 0x1f, 0x44, 0, 0],
    &[0x66, 0x0f, 0x1f, 0x44, 0, 0],
    &[0x0f, 0x1f, 0x80, 0, 0, 0, 0],
    &[0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0],
    &[0x66, 0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0],
];

#[derive(Clone, Copy, PartialEq)]
pub enum Branch {
    Jump,
    Call,
    Condition(u8),
    /// Tests `CX`, and has only this short encoding.
    Counter(&'static [u8]),
    Transaction,
}

impl Branch {
    pub const NOT_EQUAL: Branch = Branch::Condition(5);
    pub const ABOVE: Branch = Branch::Condition(7);

    pub fn named(name: &str) -> Option<Branch> {
        Some(match name {
            "JMP" => Branch::Jump,
            "CALL" => Branch::Call,
            "XBEGIN" => Branch::Transaction,
            "LOOPNE" => Branch::Counter(&[0xe0]),
            "LOOPEQ" => Branch::Counter(&[0xe1]),
            "LOOP" => Branch::Counter(&[0xe2]),
            "JCXZQ" => Branch::Counter(&[0xe3]),
            "JCXZL" => Branch::Counter(&[0x67, 0xe3]),
            _ => Branch::Condition(mnemonic::condition(name.strip_prefix('J')?)?),
        })
    }

    fn has_short_form(self) -> bool {
        !matches!(self, Branch::Call | Branch::Transaction)
    }

    /// Appends all but the displacement.
    fn write(self, short: bool, bytes: &mut Vec<u8>) {
        match self {
            Branch::Jump => bytes.push(if short { 0xeb } else { 0xe9 }),
            Branch::Call => bytes.push(0xe8),
            Branch::Transaction => bytes.extend([0xc7, 0xf8]),
            Branch::Condition(code) if short => bytes.push(0x70 + code),
            Branch::Condition(code) => bytes.extend([0x0f, 0x80 + code]),
            Branch::Counter(opcode) if short => bytes.extend(opcode),
            // Taken, it lands on a long jump, which a short one otherwise skips.
            Branch::Counter(opcode) => bytes.extend(opcode.iter().chain(&[2, 0xeb, 5, 0xe9])),
        }
    }

    fn length(self, short: bool) -> usize {
        match (self, short) {
            (Branch::Counter(opcode), _) => opcode.len() + if short { 1 } else { 8 },
            (_, true) => 2,
            (Branch::Jump | Branch::Call, _) => 5,
            (Branch::Condition(_) | Branch::Transaction, _) => 6,
        }
    }
}

#[derive(Clone, Copy)]
pub struct Label(usize);

/// A place in the code: after this many fixed bytes and this many gaps.
#[derive(Clone, Copy, Default)]
struct Mark {
    bytes: usize,
    gaps: usize,
}

/// Code whose length depends on addresses.
enum Gap {
    Branch { branch: Branch, to: Label, short: bool },
    Align(usize),
}

#[derive(Default)]
pub struct Layout {
    bytes: Vec<u8>,
    /// Each with the number of fixed bytes before it.
    gaps: Vec<(usize, Gap)>,
    labels: Vec<Mark>,
    relocs: Vec<(Mark, Reloc)>,
    lines: Vec<(Mark, Site)>,
    depths: Vec<(Mark, Option<Depth>)>,
    alignment: u32,
}

impl Layout {
    fn here(&self) -> Mark {
        Mark { bytes: self.bytes.len(), gaps: self.gaps.len() }
    }

    pub fn label(&mut self) -> Label {
        self.labels.push(Mark::default());
        Label(self.labels.len() - 1)
    }

    pub fn bind(&mut self, label: Label) {
        self.labels[label.0] = self.here();
    }

    pub fn line(&mut self, position: Position) {
        self.lines.push((self.here(), Site { file: position.file, line: position.line, frame: 0 }));
    }

    pub fn depth(&mut self, depth: Option<Depth>) {
        self.depths.push((self.here(), depth));
    }

    /// From here on the depth is unknown.
    pub fn end_depths(&mut self) {
        if !self.depths.is_empty() {
            self.depth(None);
        }
    }

    /// Tracebacks then follow the frame pointer.
    pub fn forget_depths(&mut self) {
        self.depths.clear();
    }

    pub fn bytes(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
    }

    pub fn instruction(&mut self, encoded: Encoded) {
        let here = self.here();
        self.relocs.extend(encoded.relocs.into_iter().map(|reloc| (here, reloc)));
        self.bytes(&encoded.bytes);
    }

    pub fn address(&mut self, kind: RelocKind, target: Symbol, addend: i64) {
        self.relocs.push((self.here(), Reloc { offset: 0, kind, target, addend }));
        self.bytes(&[0; 8][..kind.bytes()]);
    }

    pub fn branch(&mut self, branch: Branch, to: Label) {
        self.gaps.push((self.bytes.len(), Gap::Branch { branch, to, short: branch.has_short_form() }));
    }

    pub fn branch_to_symbol(&mut self, branch: Branch, target: Symbol, offset: i64) {
        branch.write(false, &mut self.bytes);
        self.address(RelocKind::Relative32, target, offset.wrapping_sub(4));
    }

    pub fn align(&mut self, alignment: u32) {
        self.alignment = self.alignment.max(alignment);
        self.gaps.push((self.bytes.len(), Gap::Align(alignment as usize)));
    }

    /// Lengthens branches until all reach. Returns the total length of the first `n` gaps, for each `n`.
    fn relax(&mut self) -> Vec<usize> {
        loop {
            let mut growth = vec![0];
            for (index, (at, gap)) in self.gaps.iter().enumerate() {
                growth.push(match *gap {
                    Gap::Branch { branch, short, .. } => growth[index] + branch.length(short),
                    Gap::Align(alignment) => (at + growth[index]).next_multiple_of(alignment) - at,
                });
            }
            let mut settled = true;
            for (index, (at, gap)) in self.gaps.iter_mut().enumerate() {
                if let Gap::Branch { to, short: short @ true, .. } = gap {
                    let to = self.labels[to.0];
                    *short =
                        i8::try_from((to.bytes + growth[to.gaps]) as i64 - (*at + growth[index + 1]) as i64).is_ok();
                    settled &= *short;
                }
            }
            if settled {
                return growth;
            }
        }
    }

    pub fn finish(mut self, name: Symbol, linkage: Linkage, alignment: u32, frame: Frame, top_frame: bool) -> Atom {
        let growth = self.relax();
        let address = |mark: Mark| mark.bytes + growth[mark.gaps];
        let mut bytes = Vec::with_capacity(address(self.here()));
        let mut copied = 0;
        for (index, (at, gap)) in self.gaps.iter().enumerate() {
            bytes.extend_from_slice(&self.bytes[copied..*at]);
            copied = *at;
            let end = at + growth[index + 1];
            if let Gap::Branch { branch, to, short } = *gap {
                branch.write(short, &mut bytes);
                let distance = address(self.labels[to.0]) as i32 - end as i32;
                bytes.extend_from_slice(&distance.to_le_bytes()[..if short { 1 } else { 4 }]);
            }
            while bytes.len() < end {
                bytes.extend_from_slice(NO_OPS[(end - bytes.len()).min(NO_OPS.len()) - 1]);
            }
        }
        bytes.extend_from_slice(&self.bytes[copied..]);

        let mut lines: Vec<LineRow> = Vec::new();
        for &(mark, site) in self.lines.iter().filter(|(mark, _)| address(*mark) < bytes.len()) {
            let offset = address(mark) as u32;
            lines.pop_if(|row| row.offset == offset);
            if lines.last().is_none_or(|row| row.site != site) {
                lines.push(LineRow { offset, site });
            }
        }
        let depths: Vec<_> = self.depths.iter().map(|&(mark, depth)| (address(mark), depth)).collect();
        let frame_map = depths::encode(&depths, bytes.len());
        let frame_layout = FrameLayout::encode(x86::frame_layout(&bytes).as_ref());
        let relocs =
            self.relocs.iter().map(|&(mark, reloc)| Reloc { offset: address(mark) as u32 + reloc.offset, ..reloc });
        Atom {
            name,
            linkage,
            align: alignment.max(self.alignment),
            size: bytes.len() as u64,
            bytes,
            relocs: relocs.collect(),
            kind: AtomKind::Code(Box::new(CodeInfo {
                frames: vec![frame],
                lines,
                assembly: true,
                top_frame,
                frame_map,
                frame_layout,
                ..CodeInfo::default()
            })),
        }
    }
}
