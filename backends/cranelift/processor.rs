//! What this backend must be told of each processor, beyond the contract's `Machine`.

use cranelift_codegen::CompiledCode;
use cranelift_codegen::isa::TargetIsa;
use gantry_contract::{Architecture, Machine, Target};
use gantry_lir::Function;
use gantry_object::Atom;
use gantry_object::frame_layout::FrameLayout;
use gantry_object::frame_map::FrameMap;

use crate::frames::{Decoded, Description};
use crate::translate::Translation;

pub struct Processor {
    pub machine: &'static Machine,
    pub function_alignment: u32,
    /// An error is an instruction or a jump that the analysis of frames cannot vouch for.
    pub decode: fn(&CompiledCode) -> Result<Decoded, String>,
    /// Adds the stack check and the loads of thread slots, and returns the encoded stencil.
    pub finish: fn(Compiled<'_>) -> Vec<u8>,
    pub preserving_call: fn() -> Thunk,
}

/// A function as Cranelift leaves it.
pub struct Compiled<'a> {
    pub outline: &'a Atom,
    pub function: &'a Function,
    pub translation: &'a Translation,
    pub code: &'a CompiledCode,
    pub frame: Description,
    /// Given if the stencil must say where the values are.
    pub for_variables: Option<&'a dyn TargetIsa>,
}

/// A function that calls another with its own arguments, and preserves the integers and floats in all registers.
/// They wait on the stack, where the collector sees them.
pub struct Thunk {
    pub bytes: Vec<u8>,
    /// Where the call names its target, relative to the end of that field.
    pub displacement_at: u32,
    pub layout: Option<FrameLayout>,
    pub map: FrameMap,
}

impl Processor {
    pub fn of(target: Target) -> &'static Processor {
        match target.architecture {
            Architecture::Amd64 => &crate::x86::PROCESSOR,
        }
    }
}
