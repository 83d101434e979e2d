//! amd64.

mod adapter;
mod branch;
mod encode;
mod habits;
mod mnemonic;
mod operand;
mod register;
mod text;
mod thread_words;
mod writer;

use gantry_base::Diagnostic;
use gantry_contract::Target;
use gantry_object::Atom;

use self::branch::Branch;
use self::encode::Encoder;
use self::register::{AX, BX, CX, DI, DX, R8, R9, R10, R11, SI};
use crate::adapter::{Entry, Reverse};
use crate::body::{Body, Detour};
use crate::convention::Conventions;
use crate::processor::Processor;
use crate::reference::References;
use crate::text::{Outline, assemble_text};

pub struct X86(Encoder);

impl X86 {
    pub fn new(target: Target) -> X86 {
        X86(Encoder::new(target.movable))
    }
}

impl Processor for X86 {
    fn conventions(&self) -> &'static Conventions {
        &Conventions {
            machine: &gantry_contract::amd64::MACHINE,
            integers: &[AX.0, BX.0, CX.0, DI.0, SI.0, R8.0, R9.0, R10.0, R11.0],
            floats: 15,
            context: DX.0,
        }
    }

    fn level_macro(&self, target: Target) -> Option<String> {
        Some(format!("GOAMD64_{}", target.level_name()))
    }

    fn is_branch(&self, mnemonic: &str) -> bool {
        Branch::named(mnemonic).is_some()
    }

    fn is_call(&self, code: &[u8], offset: usize) -> bool {
        code[..offset].last() == Some(&0xe8)
    }

    fn is_only_jump(&self, code: &[u8]) -> bool {
        matches!(code, [0xe9, _, _, _, _] | [0xe9, _, _, _, _, 0xc3])
    }

    fn assemble_text<'a>(
        &mut self,
        outline: Outline<'a>,
        detour: Option<Detour>,
        references: &'a mut References,
    ) -> Result<Body, Vec<Diagnostic>> {
        assemble_text(text::Function::new(&outline, &mut self.0), outline, detour, references)
    }

    fn entry_adapter(&mut self, entry: &Entry) -> Vec<Atom> {
        adapter::entry_adapter(&mut self.0, entry)
    }

    fn reverse_adapter(&mut self, reverse: &Reverse) -> Atom {
        adapter::reverse_adapter(&mut self.0, reverse)
    }
}
