//! A function's machine code apart from its name, its symbols and its source lines.

use cranelift_codegen::ir::ExternalName;
use cranelift_codegen::isa::TargetIsa;
use cranelift_codegen::{FinalizedRelocTarget, binemit};
use gantry_base::{Map, Site, sym};
use gantry_contract::symbol::MORE_STACK;
use gantry_lir::Fault;
use gantry_object::frame_layout::FrameLayout;
use gantry_object::{Atom, AtomKind, CodeInfo, LineRow, Reloc, RelocKind, variables};
use serde::{Deserialize, Serialize};

use crate::frames::Description;
use crate::locations::Homes;
use crate::processor::{Check, Compiled, Finished, Processor};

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

/// A use of one of the outline's symbols.
#[derive(Serialize, Deserialize)]
pub(crate) struct Reference {
    pub offset: u32,
    pub kind: RelocKind,
    pub symbol: u32,
    pub addend: i32,
}

/// The code from `offset` on comes from this step of the outline.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Origin {
    pub offset: u32,
    pub step: u32,
}

/// `for_variables` is given if the stencil must say where the values are.
pub fn encode(
    compiled @ Compiled { function, translation, code }: Compiled<'_>,
    outline: &Atom,
    Description { mut layout, map }: Description,
    processor: &Processor,
    for_variables: Option<&dyn TargetIsa>,
) -> Vec<u8> {
    let (buffer, machine) = (&code.buffer, processor.machine);
    let frame = buffer.frame_layout().map_or(0, |layout| layout.frame_to_fp_offset);
    let needs_room = translation.calls || frame >= machine.stack_check.unchecked_frame;
    let check = (needs_room && !function.attributes.no_split).then(|| {
        let arguments = machine.stack_argument_bytes(function.params().iter().map(|&param| function.values[param]));
        Check { frame, arguments }
    });
    let Finished { bytes, body, overflow_call } = (processor.finish)(compiled, check);

    let numbers: Map<_, u32> = outline.relocs.iter().map(|reloc| reloc.target).zip(0..).collect();
    let mut references = Vec::with_capacity(buffer.relocs().len() + 1);
    for reloc in buffer.relocs() {
        let kind = match reloc.kind {
            // It marked a thread's word.
            binemit::Reloc::Abs8 => continue,
            binemit::Reloc::Arm64Call => RelocKind::Branch26,
            binemit::Reloc::Aarch64AdrPrelPgHi21 => RelocKind::Page21,
            binemit::Reloc::Aarch64AddAbsLo12Nc => RelocKind::InPage1,
            _ => RelocKind::Relative32,
        };
        let FinalizedRelocTarget::ExternalName(ExternalName::User(name)) = &reloc.target else {
            unreachable!("{}: no instruction is translated to a call of {:?}", function.name, reloc.target)
        };
        let symbol = numbers[&translation.symbols.list()[name.as_u32() as usize]];
        references.push(Reference { offset: body + reloc.offset, kind, symbol, addend: reloc.addend as i32 });
    }
    let (kind, addend) = processor.call;
    references.extend(overflow_call.map(|offset| Reference {
        offset,
        kind,
        symbol: numbers[&sym!(MORE_STACK)],
        addend,
    }));

    let located = buffer.get_srclocs_sorted().iter().filter(|range| !range.loc.is_default());
    let mut origins: Vec<Origin> =
        located.map(|range| Origin { offset: body + range.start, step: range.loc.bits() }).collect();
    let tail = Some(body + buffer.data().len() as u32).filter(|&end| end < bytes.len() as u32);
    origins.extend(tail.map(|offset| Origin { offset, step: 0 }));
    if let Some(layout) = &mut layout {
        layout.shift(body);
        layout.left_at = tail;
    }
    let homes = for_variables.map(|isa| Homes::new(function, translation, (machine, isa), code, body, &origins));
    let stencil = Stencil {
        align: buffer.alignment.max(processor.function_alignment),
        references,
        origins,
        homes: homes.unwrap_or_default(),
        frame_map: &map.map(|map| map.encode(body)).unwrap_or_default(),
        frame_layout: &FrameLayout::encode(layout.as_ref()),
        bytes: &bytes,
    };
    postcard::to_extend(&stencil, Vec::with_capacity(2 * bytes.len())).expect("a stencil can be encoded")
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
        kind: reference.kind,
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
