//! A function's machine code apart from its name and source lines.

use gantry_base::{Site, Symbol};
use gantry_lir::Function;
use gantry_object::{Atom, AtomKind, CodeInfo, LineRow, Reloc, RelocKind};

pub struct Stencil {
    pub align: u32,
    pub bytes: Vec<u8>,
    pub symbols: Vec<Symbol>,
    pub references: Vec<Reference>,
    pub origins: Vec<Origin>,
}

/// A 32-bit displacement to a symbol.
pub struct Reference {
    pub offset: u32,
    pub symbol: u32,
    pub addend: i32,
}

/// The code from `offset` on comes from this step: 0 is the prologue, and the instructions and exits of the blocks
/// count on from 1.
pub struct Origin {
    pub offset: u32,
    pub step: u32,
}

impl Stencil {
    pub fn instantiate(self, function: &Function) -> Atom {
        let own = function.frames.first().copied().unwrap_or_default();
        let mut sites = vec![Site { file: own.file, line: own.start_line, frame: 0 }];
        for block in function.order.iter().map(|&block| &function.blocks[block]) {
            sites.extend(block.insts.iter().map(|inst| inst.site).chain([block.exit_site]));
        }
        let row = |origin: &Origin| LineRow { offset: origin.offset, site: sites[origin.step as usize] };
        let mut lines: Vec<LineRow> = self.origins.iter().map(row).filter(|row| row.site.line != 0).collect();
        lines.dedup_by_key(|row| row.site);
        let reloc = |reference: &Reference| Reloc {
            offset: reference.offset,
            kind: RelocKind::Relative32,
            target: self.symbols[reference.symbol as usize],
            addend: reference.addend.into(),
        };
        Atom {
            name: function.name,
            linkage: function.linkage,
            align: self.align,
            size: self.bytes.len() as u64,
            relocs: self.references.iter().map(reloc).collect(),
            bytes: self.bytes,
            kind: AtomKind::Code(Box::new(CodeInfo { frames: function.frames.clone(), lines, ..CodeInfo::default() })),
        }
    }
}
