//! In movable code the words below the thread pointer are shifted by an amount that only the running program knows.

use gantry_base::{Symbol, sym};
use gantry_contract::Variable;
use iced_x86::Register;
use smallvec::smallvec;

use super::operand::{Memory, Operand, Operands};
use super::register::{R10, R11, Reg, SP};

/// The instructions that take the place of one that names such a word. They change no other register and no flag.
pub fn shifted(name: Symbol, operands: &[Operand]) -> Option<Vec<(Symbol, Operands)>> {
    let (position, word) = operands.iter().enumerate().find_map(|(position, operand)| match *operand {
        Operand::Memory(word @ Memory { segment: Register::FS, base: None, offset: ..0, .. }) => Some((position, word)),
        _ => None,
    })?;
    let move_word = |from: Operand, to: Operand| (sym!("MOVQ"), smallvec![from, to]);
    let through = |base| {
        let mut operands = Operands::from(operands);
        operands[position] = Memory { base: Some(base), ..word }.into();
        [move_word(Memory::global(Variable::ThreadWordsShift.symbol()).into(), Operand::from(base)), (name, operands)]
    };
    if let ("MOVQ", [_, Operand::Register(Reg::General(loaded))]) = (name.as_str(), operands) {
        return Some(through(*loaded).into());
    }
    let uses_r11 = operands.iter().any(|operand| matches!(operand, Operand::Register(Reg::General(R11))));
    // No signal frame comes this close to the stack pointer.
    let (scratch, saved) = (if uses_r11 { R10 } else { R11 }, Memory::at(SP, -8).into());
    let [shift, access] = through(scratch);
    Some(vec![move_word(scratch.into(), saved), shift, access, move_word(saved, scratch.into())])
}
