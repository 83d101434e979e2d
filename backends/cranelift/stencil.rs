//! A function's machine code apart from its name, its symbols and its source lines.

use gantry_base::Site;
use gantry_lir::Fault;
use gantry_object::{Atom, AtomKind, CodeInfo, LineRow, Reloc, RelocKind, variables};
use serde::{Deserialize, Serialize};

use crate::locations::Homes;

/// The code for every outline with the same bytes.
#[derive(Serialize, Deserialize)]
pub(crate) struct Stencil<'a> {
    pub align: u32,
    pub references: Vec<Reference>,
    pub origins: Vec<Origin>,
    pub homes: Homes,
    pub frame_map: &'a [u8],
    pub frame_layout: &'a [u8],
    pub bytes: &'a [u8],
}

/// A 32-bit displacement to one of the outline's symbols.
#[derive(Serialize, Deserialize)]
pub(crate) struct Reference {
    pub offset: u32,
    pub symbol: u32,
    pub addend: i32,
}

/// The code from `offset` on comes from this step of the outline.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Origin {
    pub offset: u32,
    pub step: u32,
}

pub fn instantiate(stencil: &[u8], outline: Atom) -> Result<Atom, Fault> {
    let (Ok(stencil), AtomKind::Outline(info)) = (postcard::from_bytes::<Stencil>(stencil), outline.kind) else {
        return Err(Fault::new(outline.name, "the cached code is damaged"));
    };
    let own = info.frames.first().copied().unwrap_or_default();
    let start = Site { file: own.file, line: own.start_line, frame: 0 };
    let mut lines: Vec<LineRow> = Vec::with_capacity(info.lines.len());
    // Most origins lie in the row of the one before.
    let mut steps = 0..0;
    for &Origin { offset, step } in &stencil.origins {
        if !steps.contains(&step) {
            let (before, after) = info.lines.split_at(info.lines.partition_point(|row| row.offset <= step));
            steps = before.last().map_or(0, |row| row.offset)..after.first().map_or(u32::MAX, |row| row.offset);
            lines.push(LineRow { offset, site: before.last().map_or(start, |row| row.site) });
        }
    }
    let mut variables = variables::decode(&info.variables);
    if !variables.is_empty() {
        stencil.homes.place(&mut variables, &stencil.origins, stencil.bytes.len() as u32);
    }
    let reloc = |reference: &Reference| Reloc {
        offset: reference.offset,
        kind: RelocKind::Relative32,
        target: outline.relocs[reference.symbol as usize].target,
        addend: reference.addend.into(),
    };
    Ok(Atom {
        name: outline.name,
        linkage: outline.linkage,
        align: stencil.align,
        size: stencil.bytes.len() as u64,
        relocs: stencil.references.iter().map(reloc).collect(),
        bytes: stencil.bytes.to_vec(),
        kind: AtomKind::Code(Box::new(CodeInfo {
            lines,
            variables: variables::encode(&variables),
            frame_map: stencil.frame_map.to_vec(),
            frame_layout: stencil.frame_layout.to_vec(),
            ..*info
        })),
    })
}
