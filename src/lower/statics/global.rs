//! Package-level variables, and the list of a package's initialisers.

use gantry_contract::layout::init_task;
use gantry_object::{AtomKind, Linkage, PointerMask};
use gantry_ssa::{FuncRef, GlobalDef, GlobalKind, Piece};

use super::{Data, Statics, pointer_mask};
use crate::abi::WORD;

impl Statics {
    pub fn define_global(&mut self, definition: &GlobalDef) {
        let (name, ty) = (definition.global.symbol, definition.global.ty);
        let (linkage, kind) = match definition.kind {
            GlobalKind::Variable => (Linkage::Unique, AtomKind::Variable(pointer_mask(ty))),
            GlobalKind::Tentative => (Linkage::Tentative, AtomKind::Variable(pointer_mask(ty))),
            GlobalKind::Constant if self.claimed.insert(name) => (Linkage::Mergeable, AtomKind::Constant),
            GlobalKind::Constant => return,
        };
        let mut data = Data::default();
        for (offset, piece) in &definition.contents {
            self.put_piece(&mut data, *offset, piece);
        }
        self.define(name, linkage, kind, ty.size(), data_alignment(ty.size()).max(ty.align()), data);
    }

    fn put_piece(&mut self, data: &mut Data, offset: u64, piece: &Piece) {
        match piece {
            Piece::Bytes(bytes) => data.put_bytes(offset, bytes),
            Piece::String(text) => {
                let [pointer, len] = self.string(text);
                data.put(offset, pointer);
                data.put(offset + WORD, len);
            }
            Piece::Address(global, addend) => data.put_address(offset, global.symbol, *addend as i64),
            Piece::Func(func) => {
                let code = self.function(*func);
                data.put_address(offset, self.func_value(code), 0);
            }
            Piece::InterfaceTab { concrete, interface } => {
                data.put_address(offset, self.interface_tab(*concrete, *interface), 0)
            }
        }
    }

    /// A `runtime.initTask`: its state, the number of functions, and their code.
    pub fn define_init_task(&mut self, initializers: &[FuncRef]) {
        if initializers.is_empty() {
            return;
        }
        let mut data = Data::default();
        data.at(init_task::FUNCTIONS).push(&(initializers.len() as u32).to_le_bytes());
        data.at(init_task::SIZE);
        let name = gantry_contract::symbol::init_task(&self.package);
        for &initializer in initializers {
            data.push_pointer(self.function(initializer));
            if let (Some(meta), Some(variable)) = (&mut self.meta, initializer.initialized_variable()) {
                crate::meta::note_initializer(meta, (name, &data.relocs), variable);
            }
        }
        self.define(name, Linkage::Unique, AtomKind::Variable(PointerMask::default()), data.len(), WORD, data);
    }
}

/// As with gc, a variable is aligned by its size: assembly reads tables of bytes with aligned vector loads.
fn data_alignment(size: u64) -> u64 {
    1 << size.clamp(1, 32).ilog2()
}
