//! Encodes one instruction: matches its operands against each form of its mnemonic, and keeps the shortest.

use gantry_base::{Map, Symbol};
use gantry_object::{Reloc, RelocKind};
use iced_x86::{EncodingKind, Instruction, Mnemonic, OpCodeOperandKind as Kind, OpKind, Register, RoundingControl};
use smallvec::{SmallVec, smallvec};

use super::mnemonic::{self, Form, integer_bits};
use super::operand::{Memory, Operand, Operands};
use super::register::{AX, CX, Reg};
use crate::Fallible;

/// What may follow an AVX-512 mnemonic, after dots.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Suffixes {
    zeroing: bool,
    broadcast: bool,
    no_exceptions: bool,
    rounding: RoundingControl,
}

impl Suffixes {
    pub fn add(&mut self, suffix: &str) -> Fallible<()> {
        match suffix {
            "Z" => self.zeroing = true,
            "BCST" => self.broadcast = true,
            "SAE" => self.no_exceptions = true,
            "RN_SAE" => self.rounding = RoundingControl::RoundToNearest,
            "RD_SAE" => self.rounding = RoundingControl::RoundDown,
            "RU_SAE" => self.rounding = RoundingControl::RoundUp,
            "RZ_SAE" => self.rounding = RoundingControl::RoundTowardZero,
            _ => return Err(format!("unknown suffix \"{suffix}\"")),
        }
        Ok(())
    }

    fn allowed_in(self, form: Form, masked: bool, memory: bool) -> bool {
        (!self.zeroing || masked && form.can_use_zeroing_masking())
            && (!self.broadcast || memory && form.can_broadcast())
            && (!self.no_exceptions || !memory && form.can_suppress_all_exceptions())
            && (self.rounding == RoundingControl::None || !memory && form.can_use_rounding_control())
    }
}

pub struct Encoded {
    pub bytes: SmallVec<[u8; 16]>,
    /// With offsets into `bytes`.
    pub relocs: SmallVec<[Reloc; 1]>,
}

pub struct Encoder {
    forms: Map<Symbol, Vec<Form>>,
    machine: iced_x86::Encoder,
    movable: bool,
}

impl Encoder {
    pub fn new(movable: bool) -> Self {
        Encoder { forms: Map::default(), machine: iced_x86::Encoder::new(64), movable }
    }

    /// Takes the operands in Go's order.
    pub fn encode(&mut self, name: Symbol, suffixes: Suffixes, operands: &[Operand]) -> Fallible<Encoded> {
        let Some(steps) = self.movable.then(|| super::thread_words::shifted(name, operands)).flatten() else {
            return self.encode_one(name, suffixes, operands);
        };
        let mut all = Encoded { bytes: SmallVec::new(), relocs: SmallVec::new() };
        for (name, operands) in steps {
            let Encoded { bytes, relocs } = self.encode_one(name, Suffixes::default(), &operands)?;
            let start = all.bytes.len() as u32;
            all.relocs.extend(relocs.into_iter().map(|reloc| Reloc { offset: start + reloc.offset, ..reloc }));
            all.bytes.extend(bytes);
        }
        Ok(all)
    }

    fn encode_one(&mut self, name: Symbol, suffixes: Suffixes, operands: &[Operand]) -> Fallible<Encoded> {
        let forms = self.forms.entry(name).or_insert_with(|| mnemonic::forms(&name));
        let first = forms.first().ok_or_else(|| format!("unrecognized instruction \"{name}\""))?;
        for operands in intel_orders(first, operands) {
            let mut best: Option<(bool, Encoded)> = None;
            for &form in forms.iter() {
                // A processor without AVX-512 must be able to run what does not need it.
                let evex = form.encoding() == EncodingKind::EVEX;
                if evex && matches!(best, Some((false, _))) {
                    continue;
                }
                let instruction = build(form, suffixes, &operands);
                if let Some(encoded) = instruction.and_then(|built| emit(&mut self.machine, &built, &operands))
                    && best
                        .as_ref()
                        .is_none_or(|(was_evex, old)| (evex, encoded.bytes.len()) < (*was_evex, old.bytes.len()))
                {
                    best = Some((evex, encoded));
                }
            }
            if let Some((_, encoded)) = best {
                return Ok(encoded);
            }
        }
        Err(format!("invalid instruction: {name} does not take these operands"))
    }
}

/// The ways to read Go's operands as Intel's, best first.
fn intel_orders(form: Form, written: &[Operand]) -> SmallVec<[Operands; 2]> {
    use Mnemonic::*;
    const X0: Operand = Operand::Register(Reg::Exact(Register::XMM0));
    const F0: Operand = Operand::Register(Reg::Exact(Register::ST0));
    let reversed: Operands = written.iter().rev().copied().collect();
    let only = |operands: &[Operand]| smallvec![operands.into()];
    match (form.mnemonic(), written) {
        (Cmp, _) => only(written),
        (Test | Xchg, _) => smallvec![reversed, written.into()],
        (Cmppd | Cmpps | Cmpsd | Cmpss, &[from, to, predicate]) => match predicate {
            Operand::Memory(Memory { base: None, symbol: None, offset, .. }) => {
                only(&[to, from, Operand::Immediate(offset)])
            }
            _ => only(&[to, from, predicate]),
        },
        (Blendvpd | Blendvps | Pblendvb | Sha256rnds2, &[X0, from, to]) => only(&[to, from]),
        (Imul, &[factor @ Operand::Immediate(_), to]) => only(&[to, to, factor]),
        // The top of the x87 stack is written even where Intel leaves it out. It tells a load from a store.
        (Fld | Fild, &[from, to]) => smallvec![smallvec![from, to], reversed],
        (Fucom | Fucomp | Fucomi | Fucomip | Fxch | Fcomp, &[F0, other]) => smallvec![written.into(), smallvec![other]],
        (Fcompp | Fucompp, _) => only(&[]),
        (_, &[other, F0] | &[F0, other]) => smallvec![reversed, smallvec![other]],
        _ => smallvec![reversed],
    }
}

/// The operand of a load from memory to the x87 stack, or of a store, given as `[from, to]`.
fn x87_transfer(form: Form, operands: &[Operand]) -> Option<Operand> {
    const F0: Operand = Operand::Register(Reg::Exact(Register::ST0));
    match (form.mnemonic(), operands) {
        (Mnemonic::Fld | Mnemonic::Fild, &[from, F0]) => Some(from),
        (Mnemonic::Fst | Mnemonic::Fist, &[F0, to]) => Some(to),
        _ => None,
    }
}

fn build(form: Form, suffixes: Suffixes, operands: &[Operand]) -> Option<Instruction> {
    let mut instruction = Instruction::default();
    instruction.set_code(form.code());
    let transfer = x87_transfer(form, operands);
    let operands = if transfer.is_some() { transfer.as_slice() } else { operands };

    let mask = match operands.get(1) {
        Some(&Operand::Register(Reg::Exact(mask))) if mask.is_k() && operands.len() > form.op_kinds().len() => {
            Some(mask)
        }
        _ => None,
    };
    let memory = operands.iter().any(|operand| matches!(operand, Operand::Memory(_)));
    match mask {
        Some(mask) if mask != Register::K0 && form.can_use_op_mask_register() => instruction.set_op_mask(mask),
        None if !form.require_op_mask_register() => {}
        _ => return None,
    }
    if !suffixes.allowed_in(form, mask.is_some(), memory) {
        return None;
    }
    instruction.set_zeroing_masking(suffixes.zeroing);
    instruction.set_is_broadcast(suffixes.broadcast);
    instruction.set_suppress_all_exceptions(suffixes.no_exceptions);
    instruction.set_rounding_control(suffixes.rounding);

    let mut given = operands.iter().enumerate().filter(|&(index, _)| index != 1 || mask.is_none());
    for (slot, &kind) in (0..).zip(form.op_kinds()) {
        if set_implicit(&mut instruction, form, slot, kind) {
            continue;
        }
        match *given.next()?.1 {
            Operand::Register(register) => set_register(&mut instruction, slot, match_register(kind, register)?),
            Operand::Memory(memory) => set_memory(&mut instruction, form, slot, memory)?,
            Operand::Immediate(value) => set_immediate(&mut instruction, form, slot, value)?,
            Operand::Address(Memory { base: None, index: None, .. })
                if matches!(kind, Kind::imm32 | Kind::imm32sex64) =>
            {
                set_immediate(&mut instruction, form, slot, 0)?
            }
            _ => return None,
        }
    }
    given.next().is_none().then_some(instruction)
}

fn set_register(instruction: &mut Instruction, slot: u32, register: Register) {
    instruction.set_op_kind(slot, OpKind::Register);
    instruction.set_op_register(slot, register);
}

/// Fills in an operand that Go does not write: those of string and port instructions.
fn set_implicit(instruction: &mut Instruction, form: Form, slot: u32, kind: Kind) -> bool {
    let fixed = || form.code().is_string_instruction() || matches!(form.mnemonic(), Mnemonic::In | Mnemonic::Out);
    match kind {
        Kind::seg_rSI => instruction.set_op_kind(slot, OpKind::MemorySegRSI),
        Kind::es_rDI => instruction.set_op_kind(slot, OpKind::MemoryESRDI),
        Kind::seg_rDI => instruction.set_op_kind(slot, OpKind::MemorySegRDI),
        Kind::seg_rBX_al => {
            instruction.set_op_kind(slot, OpKind::Memory);
            instruction.set_memory_base(Register::RBX);
            instruction.set_memory_index(Register::AL);
        }
        Kind::dx => set_register(instruction, slot, Register::DX),
        Kind::al | Kind::ax | Kind::eax | Kind::rax if fixed() => {
            set_register(instruction, slot, AX.with_bits(integer_bits(kind).unwrap_or(64)))
        }
        _ => return false,
    }
    true
}

fn match_register(kind: Kind, register: Reg) -> Option<Register> {
    let register = match register {
        Reg::General(CX) if kind == Kind::cl => Register::CL,
        Reg::General(general) => general.with_bits(integer_bits(kind)?),
        Reg::Exact(register) => register,
    };
    let fits = match kind {
        Kind::al | Kind::ax | Kind::eax | Kind::rax => register == AX.with_bits(integer_bits(kind)?),
        Kind::cl => register == Register::CL,
        Kind::fs => register == Register::FS,
        Kind::gs => register == Register::GS,
        Kind::st0 => register == Register::ST0,
        Kind::sti_opcode => register.is_st(),
        Kind::seg_reg => register.is_segment_register(),
        Kind::cr_reg => register.is_cr(),
        Kind::dr_reg => register.is_dr(),
        Kind::k_or_mem | Kind::k_reg | Kind::kp1_reg | Kind::k_rm | Kind::k_vvvv => register.is_k(),
        Kind::mm_or_mem | Kind::mm_reg | Kind::mm_rm => register.is_mm(),
        Kind::xmm_or_mem | Kind::xmm_reg | Kind::xmm_rm | Kind::xmm_vvvv | Kind::xmmp3_vvvv | Kind::xmm_is4 => {
            register.is_xmm()
        }
        Kind::ymm_or_mem | Kind::ymm_reg | Kind::ymm_rm | Kind::ymm_vvvv | Kind::ymm_is4 => register.is_ymm(),
        Kind::zmm_or_mem | Kind::zmm_reg | Kind::zmm_rm | Kind::zmm_vvvv | Kind::zmmp3_vvvv => register.is_zmm(),
        _ => register.is_gpr() && integer_bits(kind) == Some(8 * register.size() as u32),
    };
    fits.then_some(register)
}

fn set_memory(instruction: &mut Instruction, form: Form, slot: u32, memory: Memory) -> Option<()> {
    let (index, scale) = memory.index.unwrap_or((Register::None, 1));
    let fits = match form.op_kind(slot) {
        Kind::mem_vsib32x | Kind::mem_vsib64x => index.is_xmm(),
        Kind::mem_vsib32y | Kind::mem_vsib64y => index.is_ymm(),
        Kind::mem_vsib32z | Kind::mem_vsib64z => index.is_zmm(),
        Kind::mem | Kind::r8_or_mem | Kind::r16_or_mem | Kind::r32_or_mem | Kind::r64_or_mem => true,
        Kind::mm_or_mem | Kind::xmm_or_mem | Kind::ymm_or_mem | Kind::zmm_or_mem | Kind::k_or_mem => true,
        _ => false,
    };
    // An address that is cut to 32 bits may have an unsigned offset.
    let wraps = form.mnemonic() == Mnemonic::Lea && mnemonic::width(form) < 64 && u32::try_from(memory.offset).is_ok();
    if !fits || !wraps && i32::try_from(memory.offset).is_err() {
        return None;
    }
    let offset = if memory.symbol.is_some() { 0 } else { memory.offset as i32 };
    instruction.set_op_kind(slot, OpKind::Memory);
    instruction.set_segment_prefix(memory.segment);
    instruction.set_memory_base(match memory.base {
        Some(base) => base.with_bits(64),
        None if is_relative(memory) => Register::RIP,
        None => Register::None,
    });
    instruction.set_memory_index(index);
    instruction.set_memory_index_scale(scale);
    instruction.set_memory_displacement64(i64::from(offset) as u64);
    // Given 1, the encoder widens the displacement where it must.
    instruction.set_memory_displ_size(if memory.base.is_none() { 8 } else { u32::from(offset != 0) });
    Some(())
}

fn is_relative(memory: Memory) -> bool {
    memory.symbol.is_some() && memory.index.is_none()
}

fn set_immediate(instruction: &mut Instruction, form: Form, slot: u32, value: i64) -> Option<()> {
    // As in gc, a constant of 32 bits, signed or not, is cut to the width of the operation.
    let word = (i64::from(i32::MIN)..=i64::from(u32::MAX)).contains(&value);
    let byte = |value: i64| word && i8::try_from(value).is_ok();
    let second = slot > 0 && form.op_kind(slot - 1) == Kind::imm16;
    let (kind, fits) = match form.op_kind(slot) {
        Kind::imm8_const_1 => (OpKind::Immediate8, value == 1),
        Kind::imm8 if second => (OpKind::Immediate8_2nd, (-128..256).contains(&value)),
        Kind::imm8 => (OpKind::Immediate8, (-128..256).contains(&value) || word && mnemonic::width(form) == 8),
        Kind::imm8sex16 => (OpKind::Immediate8to16, byte((value as i16).into())),
        Kind::imm8sex32 => (OpKind::Immediate8to32, byte((value as i32).into())),
        Kind::imm8sex64 => (OpKind::Immediate8to64, byte(value)),
        Kind::imm16 => (OpKind::Immediate16, word),
        Kind::imm32 => (OpKind::Immediate32, word),
        Kind::imm32sex64 => (OpKind::Immediate32to64, word),
        Kind::imm64 => (OpKind::Immediate64, true),
        _ => return None,
    };
    instruction.set_op_kind(slot, kind);
    instruction.try_set_immediate_i64(slot, value).ok().filter(|()| fits)
}

fn emit(machine: &mut iced_x86::Encoder, instruction: &Instruction, operands: &[Operand]) -> Option<Encoded> {
    let result = machine.encode(instruction, 0);
    let mut buffer = machine.take_buffer();
    let mut encoded = Encoded { bytes: buffer[..].into(), relocs: SmallVec::new() };
    buffer.clear();
    machine.set_buffer(buffer);
    let length = result.ok()?;
    for operand in operands {
        let (Operand::Memory(memory) | Operand::Address(memory)) = *operand else { continue };
        let Some(target) = memory.symbol else { continue };
        let fields = machine.get_constant_offsets();
        let (offset, kind, addend) = match operand {
            Operand::Address(_) => (fields.immediate_offset(), RelocKind::Absolute32, memory.offset),
            _ if is_relative(memory) => {
                let offset = fields.displacement_offset();
                (offset, RelocKind::Relative32, memory.offset - (length - offset) as i64)
            }
            _ => (fields.displacement_offset(), RelocKind::Absolute32, memory.offset),
        };
        encoded.bytes[offset..offset + 4].fill(0);
        encoded.relocs.push(Reloc { offset: offset as u32, kind, target, addend });
    }
    Some(encoded)
}
