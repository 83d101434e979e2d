//! Where a type's pointers are: masks, and the descriptors that say nothing else.

use gantry_base::{Digest, Symbol, limit, sym};
use gantry_contract::constant::{MAX_MASK_BYTES, TypeKind, span_class};
use gantry_contract::layout::struct_type;
use gantry_contract::symbol::Shared;
use gantry_lir::SlotData;
use gantry_object::{AtomKind, Linkage, PointerMask};
use gantry_types::Type;

use super::descriptor::Common;
use super::{Data, Statics};
use crate::abi::WORD;
use crate::emit::Operand;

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
        let name = Shared::Layout.named(format_args!("{}.{}.{}", ty.size(), ty.align(), mask_name(&pointer_mask(ty))));
        self.shared(name, WORD, |statics| {
            let name = statics.plain_name(sym!("layout"));
            let common = Common {
                kind: TypeKind::Struct as u8,
                name: Some(name),
                hash: span_class(ty.size()),
                ..Common::default()
            };
            let mut data = statics.common(ty, common);
            // No package and no fields.
            data.at(struct_type::SIZE);
            data
        })
    }

    /// What `GCData` points to.
    pub(super) fn collector_data(&mut self, ty: Type) -> Option<Symbol> {
        if has_mask_on_demand(ty) {
            let name = Shared::MaskOnDemand.named(ty.link_string());
            let kind = AtomKind::Variable(PointerMask::default());
            self.define(name, Linkage::Mergeable, kind, WORD, WORD, Data::default());
            return Some(name);
        }
        let mut mask = ty.has_pointers().then(|| pointer_mask(ty))?;
        Some(self.shared(Shared::Mask.named(mask_name(&mask)), WORD, |_| {
            // The collector reads whole words.
            mask.0.resize(mask.0.len().next_multiple_of(WORD as usize), 0);
            Data::from_bytes(mask.0)
        }))
    }
}
