//! Collects a function's code, and gives each branch the shortest encoding that reaches.

use gantry_base::{Frame, Position, Site, Symbol};
use gantry_object::frame_layout::FrameLayout;
use gantry_object::{Atom, AtomKind, CodeInfo, LineRow, Linkage, Reloc, RelocKind};

use crate::depths::{self, Depth};

/// An instruction that holds the distance to a label. Distances count from its start.
pub trait Branch: Copy {
    fn has_short_form(self) -> bool;
    fn length(self, short: bool) -> usize;
    /// Whether the short form does.
    fn reaches(self, distance: i64) -> bool;
    fn write(self, short: bool, distance: i64, bytes: &mut Vec<u8>);
    /// The processor's longest no-op that fits in `room` bytes.
    fn no_op(room: usize) -> &'static [u8];
    /// The processor's reader of prologues.
    fn frame_layout(code: &[u8]) -> Option<FrameLayout>;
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
enum Gap<B> {
    Branch { branch: B, to: Label, short: bool },
    Align(usize),
}

pub struct Layout<B> {
    bytes: Vec<u8>,
    /// Each with the number of fixed bytes before it.
    gaps: Vec<(usize, Gap<B>)>,
    labels: Vec<Mark>,
    relocs: Vec<(Mark, Reloc)>,
    lines: Vec<(Mark, Site)>,
    depths: Vec<(Mark, Option<Depth>)>,
    alignment: u32,
}

impl<B: Branch> Layout<B> {
    /// The code starts on the line of `position`.
    pub fn new(position: Position) -> Self {
        let mut layout = Layout {
            bytes: Vec::new(),
            gaps: Vec::new(),
            labels: Vec::new(),
            relocs: Vec::new(),
            lines: Vec::new(),
            depths: Vec::new(),
            alignment: 0,
        };
        layout.line(position);
        layout
    }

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

    /// Its offset counts from here.
    pub fn relocate(&mut self, reloc: Reloc) {
        self.relocs.push((self.here(), reloc));
    }

    pub fn address(&mut self, kind: RelocKind, target: Symbol, addend: i64) {
        self.relocate(Reloc { offset: 0, kind, target, addend });
        self.bytes(&[0; 8][..kind.bytes()]);
    }

    pub fn branch(&mut self, branch: B, to: Label) {
        self.gaps.push((self.bytes.len(), Gap::Branch { branch, to, short: branch.has_short_form() }));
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
                if let Gap::Branch { branch, to, short: short @ true } = gap {
                    let to = self.labels[to.0];
                    *short = branch.reaches((to.bytes + growth[to.gaps]) as i64 - (*at + growth[index]) as i64);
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
                branch.write(short, address(self.labels[to.0]) as i64 - bytes.len() as i64, &mut bytes);
            }
            while bytes.len() < end {
                bytes.extend_from_slice(B::no_op(end - bytes.len()));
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
        let frame_layout = FrameLayout::encode(B::frame_layout(&bytes).as_ref());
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
