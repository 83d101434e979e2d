//! arm64.

mod adapter;
mod branch;
mod constant;
mod encode;
mod field;
mod frame;
mod habits;
mod memory;
mod operand;
mod scalar;
mod system;
mod table;
mod text;
mod vector;

use gantry_base::Diagnostic;
use gantry_contract::{Target, arm64};
use gantry_object::Atom;

use self::branch::{CALL, JUMP, RETURN, word_at};
use crate::adapter::{Entry, Reverse};
use crate::body::{Body, Detour};
use crate::convention::Conventions;
use crate::processor::Processor;
use crate::reference::References;
use crate::text::{Outline, assemble_text};

pub struct Arm64;

impl Processor for Arm64 {
    fn conventions(&self) -> &'static Conventions {
        &Conventions {
            machine: &arm64::MACHINE,
            integers: &[0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15],
            floats: 16,
            context: operand::CONTEXT,
        }
    }

    fn level_macro(&self, target: Target) -> Option<String> {
        target.has_option(arm64::LSE).then(|| "GOARM64_LSE".into())
    }

    fn is_branch(&self, mnemonic: &str) -> bool {
        branch::opcode(mnemonic).is_some()
    }

    fn is_call(&self, code: &[u8], offset: usize) -> bool {
        word_at(code, offset) == Some(CALL)
    }

    fn is_only_jump(&self, code: &[u8]) -> bool {
        word_at(code, 0) == Some(JUMP) && (code.len() == 4 || code[4..] == RETURN.to_le_bytes())
    }

    fn assemble_text<'a>(
        &mut self,
        outline: Outline<'a>,
        detour: Option<Detour>,
        references: &'a mut References,
    ) -> Result<Body, Vec<Diagnostic>> {
        let position = outline.text.header.position;
        let fail = |message| vec![Diagnostic::new(position, message)];
        let has_adr = outline.mnemonics().any(|name| name == "ADR");
        let body = assemble_text(text::Function::new(&outline).map_err(fail)?, outline, detour, references)?;
        if body.atom.size >= if has_adr { branch::ADR_REACH } else { branch::JUMP_REACH } {
            return Err(fail(format!("{} is too large for its branches", body.atom.name)));
        }
        Ok(body)
    }

    fn entry_adapter(&mut self, entry: &Entry) -> Vec<Atom> {
        adapter::entry_adapter(entry)
    }

    fn reverse_adapter(&mut self, reverse: &Reverse) -> Atom {
        adapter::reverse_adapter(reverse)
    }
}
