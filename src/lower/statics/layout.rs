//! Where a type's pointers are: masks, and the descriptors that say nothing else.

use gantry_base::{Digest, Symbol, limit, sym};
use gantry_lir::SlotData;
use gantry_object::{AtomKind, Linkage, PointerMask};
use gantry_types::Type;

use super::descriptor::{Header, KIND_STRUCT};
use super::{Data, Statics};
use crate::abi::WORD;
use crate::emit::Operand;

/// Beyond `abi.MaxPtrmaskBytes` the runtime builds the mask when it first needs it, from the full descriptor.
const MAX_MASK_BYTES: u64 = 2048;

/// The largest object whose pointer bits lie in its span.
pub const SMALL_OBJECT: u64 = 512;

/// The class of the spans that hold a small object with pointers, as `internal/runtime/gc` numbers them.
fn span_class(size: u64) -> u32 {
    let sizes = [8, 16, 24].into_iter().chain((32..256).step_by(16)).chain((256..=SMALL_OBJECT).step_by(32));
    2 * (1 + sizes.take_while(|&class| class < size).count() as u32)
}

pub fn pointer_mask(ty: Type) -> PointerMask {
    let mut bits = vec![0; mask_bytes(ty) as usize];
    if !bits.is_empty() {
        ty.for_each_pointer(|offset| bits[(offset / WORD / 8) as usize] |= 1 << (offset / WORD % 8));
    }
    PointerMask(bits)
}

fn mask_bytes(ty: Type) -> u64 {
    (ty.ptrdata() / WORD).div_ceil(8)
}

pub(super) fn has_mask_on_demand(ty: Type) -> bool {
    mask_bytes(ty) > MAX_MASK_BYTES
}

/// The limit is gc's.
pub fn limit_frame(size: u64) {
    if size >= 1 << 30 {
        limit::exceed(format!("stack frame too large (>1GB): {} MB locals", size >> 20));
    }
}

pub fn slot_of(ty: Type) -> SlotData {
    limit_frame(ty.size());
    SlotData { size: ty.size(), align: ty.align() as u32, pointers: pointer_mask(ty), ..SlotData::default() }
}

fn mask_name(mask: &PointerMask) -> String {
    match mask.0.len() {
        ..=16 => mask.0.iter().flat_map(|byte| [byte >> 4, byte & 15]).map(hex_digit).collect(),
        _ => format!("x{}", Digest::of_bytes(&mask.0)),
    }
}

fn hex_digit(nibble: u8) -> char {
    char::from(b"0123456789abcdef"[usize::from(nibble)])
}

impl Statics {
    /// A descriptor that serves to allocate, copy and scan the type. Unlike the real one it refers to no method and
    /// no other type, and many types share it. In place of a hash it has the class for `runtime.newScanned`.
    pub fn layout(&mut self, ty: Type) -> Operand {
        Operand::address(self.layout_symbol(ty))
    }

    pub(super) fn layout_symbol(&mut self, ty: Type) -> Symbol {
        if let Some(&known) = self.layouts.get(&ty) {
            return known;
        }
        let symbol = if has_mask_on_demand(ty) { self.descriptor(ty) } else { self.write_layout(ty) };
        self.layouts.insert(ty, symbol);
        symbol
    }

    fn write_layout(&mut self, ty: Type) -> Symbol {
        let name = format!("type:.layout.{}.{}.{}", ty.size(), ty.align(), mask_name(&pointer_mask(ty)));
        self.shared(name.into(), WORD, |statics| {
            let name = statics.plain_name(sym!("layout"));
            let header =
                Header { kind: KIND_STRUCT, name: Some(name), hash: span_class(ty.size()), ..Header::default() };
            let mut data = statics.header(ty, header);
            // No package and no fields.
            data.push(&[0; 4 * WORD as usize]);
            data
        })
    }

    /// What `GCData` points to.
    pub(super) fn collector_data(&mut self, ty: Type) -> Option<Symbol> {
        if has_mask_on_demand(ty) {
            let name = format!("type:.gcmask.{}", ty.link_string()).into();
            let kind = AtomKind::Variable(PointerMask::default());
            self.define(name, Linkage::Mergeable, kind, WORD, WORD, Data::default());
            return Some(name);
        }
        let mut mask = ty.has_pointers().then(|| pointer_mask(ty))?;
        Some(self.shared(format!("type:.gcbits.{}", mask_name(&mask)).into(), WORD, |_| {
            // The collector reads whole words.
            mask.0.resize(mask.0.len().next_multiple_of(WORD as usize), 0);
            Data::from_bytes(mask.0)
        }))
    }
}
