//! amd64 code, without the assemblers' free choices of encoding.

use iced_x86::{Decoder, DecoderOptions, Instruction, Mnemonic, OpKind, Register};

use crate::listing::Contents;

impl Contents {
    pub fn x86_lines(&self) -> Vec<String> {
        let mut all: Vec<_> = Decoder::new(64, &self.bytes, DecoderOptions::NONE).into_iter().collect();
        all.retain(|instruction| instruction.mnemonic() != Mnemonic::Nop);
        self.remove_stack_check(&mut all);
        all.pop_if(|last| last.mnemonic() == Mnemonic::Int3);
        all.iter().map(|instruction| self.describe(instruction, &all)).collect()
    }

    /// gc checks the stack in the body, where we do so in the adapter.
    fn remove_stack_check(&self, all: &mut Vec<Instruction>) {
        let grows =
            |call: &Instruction| self.relocs_in(call).iter().any(|(name, _)| name.starts_with("runtime.morestack"));
        if let [.., call, jump] = all[..]
            && grows(&call)
            && jump.is_jmp_short_or_near()
            && let Some(check) =
                all.iter().rposition(|branch| branch.is_jcc_short_or_near() && branch.near_branch64() == call.ip())
        {
            all.truncate(all.len() - 2);
            all.drain(..=check);
        }
    }

    fn relocs_in(&self, instruction: &Instruction) -> Vec<&(String, i64)> {
        self.relocs.range(instruction.ip() as usize..instruction.next_ip() as usize).map(|(_, reloc)| reloc).collect()
    }

    /// The index of the instruction that a branch ends at. gc short-cuts a jump to a jump.
    fn destination(&self, branch: &Instruction, all: &[Instruction]) -> usize {
        let index_of = |branch: &Instruction| all.partition_point(|other| other.ip() < branch.near_branch64());
        let mut index = index_of(branch);
        for _ in 0..8 {
            match all.get(index) {
                Some(jump) if jump.is_jmp_short_or_near() && self.relocs_in(jump).is_empty() => index = index_of(jump),
                _ => break,
            }
        }
        index
    }

    fn describe(&self, instruction: &Instruction, all: &[Instruction]) -> String {
        if instruction.is_invalid() {
            return format!("{:02x?}", &self.bytes[instruction.ip() as usize..instruction.next_ip() as usize]);
        }
        let relocs = self.relocs_in(instruction);
        let width = match instruction.op0_kind() {
            OpKind::Register if instruction.op0_register().is_gpr() => instruction.op0_register().size(),
            OpKind::Memory if instruction.op_count() == 2 => instruction.memory_size().size().clamp(1, 8),
            _ => 8,
        };
        let operand = |slot| match instruction.op_kind(slot) {
            OpKind::Register => format!("{:?}", instruction.op_register(slot)),
            OpKind::NearBranch64 if relocs.is_empty() => format!("@{}", self.destination(instruction, all)),
            OpKind::Memory => format!(
                "{:?}:[{:?}+{:?}*{}+{}]{}",
                instruction.segment_prefix(),
                instruction.memory_base(),
                instruction.memory_index(),
                instruction.memory_index_scale(),
                if relocs.is_empty() { instruction.memory_displacement64() as i64 } else { 0 },
                instruction.memory_size().size(),
            ),
            _ if let Ok(value) = instruction.try_immediate(slot) => {
                format!("{:#x}", value & u64::MAX >> (64 - 8 * width))
            }
            other => format!("{other:?}"),
        };
        let mut operands: Vec<String> = (0..instruction.op_count()).map(operand).collect();
        let register = instruction.op0_register();
        // gc may clear a register by XOR, which changes the flags. We never do.
        let clears = match instruction.mnemonic() {
            Mnemonic::Xor => operands[0] == operands[1],
            Mnemonic::Mov => operands[1] == "0x0" && register != Register::None,
            _ => false,
        };
        if clears {
            return format!("clear {:?}", if width < 4 { register } else { register.full_register() });
        }
        if matches!(instruction.mnemonic(), Mnemonic::Xchg | Mnemonic::Test) {
            operands.sort();
        }
        let prefixes = [instruction.has_lock_prefix(), instruction.has_rep_prefix(), instruction.has_repne_prefix()];
        let options =
            [instruction.zeroing_masking(), instruction.is_broadcast(), instruction.suppress_all_exceptions()];
        format!(
            "{:?} {} {:?} {:?} {:?} {:?} {:?} {relocs:?}",
            instruction.mnemonic(),
            operands.join(", "),
            instruction.encoding(),
            instruction.op_mask(),
            instruction.rounding_control(),
            prefixes.map(u8::from),
            options.map(u8::from),
        )
    }
}
