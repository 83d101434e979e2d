//! What this backend must be told of each processor, beyond the contract's `Machine`.

use cranelift_codegen::CompiledCode;
use gantry_contract::{Architecture, Machine, RelocKind, Target};
use gantry_lir::Function;
use gantry_object::frame_layout::FrameLayout;
use gantry_object::frame_map::FrameMap;

use crate::frames::Decoded;
use crate::translate::Translation;

pub struct Processor {
    pub machine: &'static Machine,
    pub function_alignment: u32,
    /// How a call names its target, and the addend.
    pub call: (RelocKind, i32),
    /// An error is an instruction or a jump that the analysis of frames cannot vouch for.
    pub decode: fn(&CompiledCode) -> Result<Decoded, String>,
    /// Adds the stack check, and whatever else Cranelift cannot say.
    pub finish: fn(Compiled<'_>, Option<Check>) -> Finished,
    pub preserving_call: fn() -> Thunk,
}

/// A function as Cranelift leaves it.
#[derive(Clone, Copy)]
pub struct Compiled<'a> {
    pub function: &'a Function,
    pub translation: &'a Translation,
    pub code: &'a CompiledCode,
}

/// What a stack check must know, in bytes.
#[derive(Clone, Copy)]
pub struct Check {
    /// From the stack pointer to the frame pointer.
    pub frame: u32,
    pub arguments: u32,
}

pub struct Finished {
    pub bytes: Vec<u8>,
    /// Where Cranelift's code starts. What follows that code runs without a frame.
    pub body: u32,
    /// Where the check names `__morestack`.
    pub overflow_call: Option<u32>,
}

/// A function that calls another with its own arguments, and preserves the integers and floats in all registers.
/// They wait on the stack, where the collector sees them.
pub struct Thunk {
    pub bytes: Vec<u8>,
    /// Where the call names its target.
    pub call_at: u32,
    pub layout: Option<FrameLayout>,
    pub map: FrameMap,
}

impl Processor {
    pub fn of(target: Target) -> &'static Processor {
        match target.architecture {
            Architecture::Amd64 => &crate::x86::PROCESSOR,
            Architecture::Arm64 => &crate::arm64::PROCESSOR,
        }
    }
}
