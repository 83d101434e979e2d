//! What a body does with the frame pointer, the stack pointer and its return address.

use crate::operand::{Memory, Operand};
use crate::register::{BP, Reg, SP};

#[derive(Default)]
pub struct Habits {
    /// Its depth in the stack cannot be told from the text.
    pub moves_sp: bool,
    /// It looks at its return address, or at the frame pointer that it was given.
    pub reads_caller: bool,
    has_written_bp: bool,
    has_address_of_arguments: bool,
}

impl Habits {
    /// Takes the instructions in order. The return address is `depth` bytes above the stack pointer.
    pub fn observe(&mut self, name: &str, operands: &[Operand], depth: i64) {
        let written = operands.last().filter(|_| !name.starts_with("PUSH") && !name.starts_with("CMP"));
        let writes = |register| written == Some(&Operand::Register(Reg::General(register)));
        for (index, operand) in operands.iter().enumerate() {
            self.reads_caller |= match *operand {
                Operand::Memory(Memory { base: Some(base), offset, .. })
                | Operand::Address(Memory { base: Some(base), offset, .. }) => {
                    let takes_address = name == "LEAQ" || matches!(operand, Operand::Address(_));
                    self.has_address_of_arguments |= base == SP && offset == depth + 8 && takes_address;
                    match base {
                        SP => offset == depth,
                        BP => !self.has_written_bp,
                        _ => offset == -8 && self.has_address_of_arguments,
                    }
                }
                Operand::Register(Reg::General(BP)) => name == "MOVQ" && index == 0 && !self.has_written_bp,
                _ => false,
            };
        }
        self.has_written_bp |= writes(BP);
        self.moves_sp |= writes(SP) && name != "ADJSP";
    }
}
