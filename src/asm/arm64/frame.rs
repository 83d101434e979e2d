//! The frame of a body.
//!
//! gc keeps the caller's frame pointer just below the stack pointer, where a compiled callee would overwrite it. So
//! only a leaf has gc's frame. A body that calls has a native record on top, and the rest where gc has it:
//!
//! ```text
//!                 leaf                    caller
//!                 arguments               arguments
//! entry SP ->     unused                  unused
//!                 padding                 return address
//!                                         caller's R29    <- R29
//!                                         padding
//!                 locals                  locals
//! RSP ->          return address          return address
//!                 caller's R29  <- R29
//! ```

use super::encode::{Encoder, Update};
use super::operand::Operand::{self, General, Immediate};
use super::operand::{FP, LR, SP};
use crate::Fallible;
use crate::declaration::Flags;
use crate::depths::Depth;
use crate::register::Register::Integer;
use crate::text::Outline;

/// The bytes of a frame pointer and a return address.
pub const RECORD: i64 = 16;
/// The largest frame that one store can open.
const SMALL: i64 = 0xf0;
/// gc opens a larger one through this register.
const OPENER: u8 = 20;
const LINKS: Operand = Operand::Pair(Integer(FP), Integer(LR));

#[derive(Clone, Copy)]
pub struct Frame {
    /// How far the prologue lowers the stack pointer, and how far gc's would.
    pub size: i64,
    pub gc_size: i64,
    /// From the stack pointer to the end of the locals.
    pub locals_end: i64,
    is_leaf: bool,
}

pub fn push_record(encoder: &mut Encoder) {
    encoder.emit_updating("STP", Update::Before, &[LINKS, Operand::at(SP, -RECORD)]);
}

pub fn link_record(encoder: &mut Encoder) {
    push_record(encoder);
    encoder.emit("MOVD", &[General(SP), General(FP)]);
}

pub fn pop_record(encoder: &mut Encoder) {
    encoder.emit_updating("LDP", Update::After, &[Operand::at(SP, RECORD), LINKS]);
}

/// Raises the stack pointer, or lowers it by a negative amount.
pub fn move_sp(encoder: &mut Encoder, bytes: i64) {
    if bytes != 0 {
        encoder.emit(if bytes < 0 { "SUB" } else { "ADD" }, &[Immediate(bytes.abs()), General(SP)]);
    }
}

impl Frame {
    pub fn of(outline: &Outline) -> Fallible<Frame> {
        let is_leaf = !outline.mnemonics().any(|name| matches!(name, "BL" | "CALL"));
        let is_refused = outline.is_native() || outline.flags.has(Flags::NOFRAME);
        match outline.size {
            // -8 is the old way to say NOFRAME.
            size @ (0 | -8) if is_leaf || is_refused || size == -8 => {
                Ok(Frame { size: 0, gc_size: 0, locals_end: 0, is_leaf })
            }
            size if is_refused => Err(format!("NOFRAME functions must have a frame size of 0, not {size}")),
            size if size < 0 || size % 8 != 0 => {
                Err(format!("frame size {size} must be a multiple of 8, and not negative"))
            }
            size => {
                let locals_end = 8 + size;
                let gc_size = (locals_end + 8 + 15) & !15;
                let size = if is_leaf { gc_size } else { (locals_end + RECORD + 15) & !15 };
                Ok(Frame { size, gc_size, locals_end, is_leaf })
            }
        }
    }

    /// The register that the prologue changes, apart from the scratch register.
    pub fn opener(self) -> Option<u8> {
        (self.is_leaf && self.size > SMALL).then_some(OPENER)
    }

    pub fn depth(self) -> Option<Depth> {
        (self.size != 0).then_some(Depth { bytes: if self.is_leaf { 0 } else { self.size - 8 }, has_saved_bp: true })
    }

    pub fn open(self, encoder: &mut Encoder) {
        if self.size == 0 {
            return;
        }
        if !self.is_leaf {
            link_record(encoder);
            move_sp(encoder, RECORD - self.size);
            return encoder.emit("MOVD", &[General(LR), Operand::at(SP, 0)]);
        }
        if let Some(opener) = self.opener() {
            encoder.emit("SUB", &[Immediate(self.size), General(SP), General(opener)]);
            encoder.emit("STP", &[LINKS, Operand::at(opener, -8)]);
            encoder.emit("MOVD", &[General(opener), General(SP)]);
        } else {
            encoder.emit_updating("MOVD", Update::Before, &[General(LR), Operand::at(SP, -self.size)]);
            encoder.emit("MOVD", &[General(FP), Operand::at(SP, -8)]);
        }
        encoder.emit("SUB", &[Immediate(8), General(SP), General(FP)]);
    }

    pub fn close(self, encoder: &mut Encoder) {
        if self.size == 0 {
            return;
        }
        if self.is_leaf {
            // gc computes it, which is right only if the caller's frame is gc's.
            encoder.emit("MOVD", &[Operand::at(SP, -8), General(FP)]);
            move_sp(encoder, self.size);
        } else {
            move_sp(encoder, self.size - RECORD);
            pop_record(encoder);
        }
    }
}
