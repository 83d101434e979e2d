//! Loads and stores.

use gantry_object::RelocKind;

use super::encode::{Encoder, Update};
use super::field::{A, D, M, N, place};
use super::operand::{Arrangement, Memory, Operand, SP, UXTX, ZR};
use super::table::lookup;

/// The opcodes of loads of one register, with an unscaled offset. A store lacks the bits that tell the kind of load.
const SINGLES: &str = "
    MOVB 38800000 MOVBU 38400000 MOVH 78800000 MOVHU 78400000 MOVW b8800000 MOVWU b8400000 MOVD f8400000
    FMOVS bc400000 FMOVD fc400000 FMOVQ 3cc00000 VMOVS bc400000 VMOVD fc400000 VMOVQ 3cc00000";
const PAIRS: &str = "
    LDPW 28400000 LDPSW 68400000 LDP a8400000 FLDPS 2c400000 FLDPD 6c400000 FLDPQ ac400000
    STPW 28000000 STP a8000000 FSTPS 2c000000 FSTPD 6c000000 FSTPQ ac000000";
/// Of vectors whose lanes are interleaved in memory, or filled from one element.
const STRUCTURES: &str = "
    VLD1 0c400000 VLD2 0c408000 VLD3 0c404000 VLD4 0c400000 VST1 0c000000 VST2 0c008000 VST3 0c004000 VST4 0c000000
    VLD1R 0d40c000 VLD2R 0d60c000 VLD3R 0d40e000 VLD4R 0d60e000";

const LOAD: u32 = 1 << 22;
const VECTOR: u32 = 1 << 26;
const SCALED: u32 = 1 << 24;
/// The reach of one `ADD` that is not shifted, and of two.
const NEAR: i64 = 0xfff;
const FAR: i64 = 0xff_ffff;

pub fn is_known(name: &str) -> bool {
    [SINGLES, PAIRS, STRUCTURES].iter().any(|list| lookup(list, name).is_some())
}

/// The number of a register that the instruction can transfer.
fn transferred(opcode: u32, operand: Operand) -> Option<u8> {
    match (operand, opcode & VECTOR) {
        (Operand::General(register @ (..SP | ZR)), 0) | (Operand::Scalar(register), VECTOR) => Some(register),
        (Operand::Immediate(0), 0) if opcode & 3 << 22 == 0 => Some(ZR),
        _ => None,
    }
}

/// The integer registers that a store reads.
fn stored(opcode: u32, is_load: bool, registers: &[u8]) -> &[u8] {
    if is_load || opcode & VECTOR != 0 { &[] } else { registers }
}

/// The processor may do anything if an instruction updates a base that it also transfers.
fn is_unpredictable(opcode: u32, update: Update, base: u8, registers: &[u8]) -> bool {
    update != Update::None && opcode & VECTOR == 0 && registers.contains(&base)
}

impl Encoder<'_> {
    pub fn access(&mut self, name: &str, update: Update, operands: &[Operand]) -> Option<()> {
        let &[from, to] = operands else { return None };
        let is_load = matches!(from, Operand::Memory(_) | Operand::Indexed { .. });
        let (memory, registers) = if is_load { (from, to) } else { (to, from) };
        if let Some(opcode) = lookup(SINGLES, name) {
            // gc gives these the whole address, wherever it is.
            if let (true, Operand::Memory(global @ Memory::Global(..)), Update::None) =
                (name.starts_with('V'), memory, update)
            {
                let temporary = self.temporary(&[])?;
                self.address(global, temporary)?;
                return self.one_register(opcode, is_load, update, Operand::at(temporary, 0), registers);
            }
            return self.one_register(opcode, is_load, update, memory, registers);
        }
        let opcode = lookup(PAIRS, name).or_else(|| lookup(STRUCTURES, name))?;
        if is_load != (opcode & LOAD != 0) {
            return None;
        }
        match (name.strip_prefix('V'), memory, registers) {
            (Some(rest), ..) => {
                let members = u32::from(rest.as_bytes()[2] - b'0');
                structure(opcode, members, update, memory, registers).map(|word| self.layout.word(word))
            }
            (None, Operand::Memory(memory), Operand::Pair(first, second)) => self.pair(
                opcode,
                update,
                memory,
                [transferred(opcode, first.into())?, transferred(opcode, second.into())?],
            ),
            _ => None,
        }
    }

    fn one_register(
        &mut self,
        load: u32,
        is_load: bool,
        update: Update,
        memory: Operand,
        register: Operand,
    ) -> Option<()> {
        let is_quad = load >> 22 & 3 == 3;
        let size = if is_quad { 4 } else { load >> 30 };
        let opcode = if is_load { load } else { load & !(if is_quad { LOAD } else { 3 << 22 }) };
        let register = [transferred(opcode, register)?];
        let live = stored(opcode, is_load, &register);
        let word = opcode | place(register[0], D);
        let is_aligned = |offset: i64| offset % (1 << size) == 0;
        let scaled = |base, offset: i64| word | SCALED | place(base, N) | ((offset >> size) as u32) << 10;
        let unscaled = |base, offset: i64| word | place(base, N) | (offset as u32 & 0x1ff) << 12;
        let indexed =
            |base, index, extension: u32| word | 0x20_0800 | place(base, N) | place(index, M) | extension << 13;
        let reach = NEAR << size;
        let last = match (memory, update) {
            (Operand::Memory(Memory::Based(base, _)), _) if is_unpredictable(opcode, update, base, &register) => {
                return None;
            }
            (Operand::Memory(Memory::Based(base, offset @ -256..256)), Update::Before) => {
                unscaled(base, offset) | 0xc00
            }
            (Operand::Memory(Memory::Based(base, offset @ -256..256)), Update::After) => unscaled(base, offset) | 0x400,
            (_, Update::Before | Update::After) => return None,
            (Operand::Indexed { base, index, extension, amount }, _)
                if extension & 2 != 0 && [0, size].contains(&amount) =>
            {
                indexed(base, index, extension) | u32::from(amount != 0) << 12
            }
            (Operand::Memory(Memory::Global(symbol, offset)), _) if is_aligned(offset) && !is_quad => {
                let temporary = self.temporary(live)?;
                let kind =
                    [RelocKind::InPage1, RelocKind::InPage2, RelocKind::InPage4, RelocKind::InPage8][size as usize];
                self.page(symbol, offset, temporary);
                self.layout.relocated(scaled(temporary, 0), kind, symbol, offset);
                return Some(());
            }
            (Operand::Memory(Memory::Based(base, offset)), _)
                if is_aligned(offset) && (0..=reach).contains(&offset) =>
            {
                scaled(base, offset)
            }
            (Operand::Memory(Memory::Based(base, offset @ -256..256)), _) => unscaled(base, offset),
            (Operand::Memory(memory @ (Memory::Global(..) | Memory::Based(_, -0xfff..=NEAR))), _) => {
                let temporary = self.temporary(live)?;
                self.address(memory, temporary)?;
                scaled(temporary, 0)
            }
            (Operand::Memory(Memory::Based(base, offset)), _)
                if is_aligned(offset) && (0..=FAR - NEAR + reach).contains(&offset) =>
            {
                let (temporary, high) = (self.temporary(live)?, (offset & !reach).min(FAR - NEAR));
                self.add(high, base, temporary)?;
                scaled(temporary, offset - high)
            }
            (Operand::Memory(Memory::Based(base, offset)), _) => {
                let temporary = self.temporary(&[live, &[base]].concat())?;
                self.literal(offset, 4, temporary);
                indexed(base, temporary, UXTX)
            }
            _ => return None,
        };
        self.layout.word(last);
        Some(())
    }

    fn pair(&mut self, opcode: u32, update: Update, memory: Memory, registers: [u8; 2]) -> Option<()> {
        let is_load = opcode & LOAD != 0;
        if is_load && registers[0] == registers[1] {
            return None;
        }
        let bytes = 4 << if opcode & VECTOR != 0 { opcode >> 30 } else { opcode >> 31 };
        let (base, offset) = match memory {
            Memory::Based(base, _) if is_unpredictable(opcode, update, base, &registers) => return None,
            Memory::Based(base, offset) if offset % bytes == 0 && (-64..64).contains(&(offset / bytes)) => {
                (base, offset / bytes)
            }
            _ if update != Update::None => return None,
            _ => {
                let temporary = self.temporary(stored(opcode, is_load, &registers))?;
                match memory {
                    Memory::Global(..) | Memory::Based(_, -0xfff..=NEAR) => self.address(memory, temporary)?,
                    Memory::Based(base, offset @ 0..=FAR) => {
                        self.add(offset & NEAR, base, temporary)?;
                        self.add(offset & !NEAR, temporary, temporary)?;
                    }
                    Memory::Based(base, offset) => {
                        self.temporary(&[base])?;
                        self.literal(offset, 4, temporary);
                        self.add_register(temporary, base, temporary)?;
                    }
                }
                (temporary, 0)
            }
        };
        let mode = match update {
            Update::After => 1,
            Update::None => 2,
            Update::Before => 3,
        };
        let fields = place(registers[0], D) | place(registers[1], A) | place(base, N) | (offset as u32 & 0x7f) << 15;
        self.layout.word(opcode | mode << 23 | fields);
        Some(())
    }
}

/// `members` is the number in the mnemonic.
fn structure(opcode: u32, members: u32, update: Update, memory: Operand, registers: Operand) -> Option<u32> {
    const ONE_LANE: u32 = 1 << 24;
    let replicates = opcode & ONE_LANE != 0;
    let (fields, bytes) = match registers {
        Operand::List { first, count, arrangement: Arrangement { size: size @ ..4, full } } => {
            let shape = match members {
                1 if !replicates => [0x7000, 0xa000, 0x6000, 0x2000][count as usize - 1],
                _ if count == members && (replicates || full || size < 3) => 0,
                _ => return None,
            };
            let each = if replicates { 1 << size } else { 8 << u32::from(full) };
            (shape | u32::from(full) << 30 | size << 10 | place(first, D), count * each)
        }
        Operand::Lane { register, size, index } if members == 1 && !replicates => {
            let byte = index << size;
            let shape = [0, 0x4000, 0x8000, 0x8400][size as usize];
            (ONE_LANE | shape | (byte >> 3) << 30 | (byte & 7) << 10 | place(register, D), 1 << size)
        }
        _ => return None,
    };
    let stepped = |base, step| 1 << 23 | place(base, N) | place(step, M);
    let address = match (memory, update) {
        (Operand::Memory(Memory::Based(base, 0)), Update::None) => place(base, N),
        (Operand::Memory(Memory::Based(base, offset)), Update::After) if [0, bytes.into()].contains(&offset) => {
            stepped(base, ZR)
        }
        (Operand::Indexed { base, index: index @ ..SP, extension: UXTX, amount: 0 }, Update::After) => {
            stepped(base, index)
        }
        _ => return None,
    };
    Some(opcode | fields | address)
}
