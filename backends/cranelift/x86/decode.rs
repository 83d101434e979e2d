//! Reads finished x86 code back into blocks.

use cranelift_codegen::CompiledCode;
use gantry_object::x86::{FrameReader, callee_saved};
use iced_x86::{
    Decoder, DecoderOptions, FlowControl, Instruction, InstructionInfoFactory, InstructionInfoOptions, OpAccess,
    OpKind, Register,
};

use crate::frames::{Access, Decoded, Event, Sweep};

pub fn decode(code: &CompiledCode) -> Result<Decoded, String> {
    let bytes = code.buffer.data();
    let mut decoder = Decoder::new(64, bytes, DecoderOptions::NONE);
    let (mut sweep, mut factory, mut instruction) =
        (Sweep::default(), InstructionInfoFactory::new(), Instruction::new());
    let mut frame = FrameReader::default();
    let mut is_start = vec![false; bytes.len()];
    // Constants follow the code, which ends where nothing leads further.
    let mut furthest = 0;
    while decoder.ip() as u32 <= furthest {
        decoder.decode_out(&mut instruction);
        let (start, end) = (instruction.ip32(), instruction.next_ip32());
        if instruction.is_invalid() {
            return Err(format!("no instruction at {start:#x}"));
        }
        is_start[start as usize] = true;
        sweep.x86_operands(&instruction, &mut frame, &mut factory)?;
        let first_edge = sweep.edges.len();
        match instruction.flow_control() {
            FlowControl::Next => furthest = furthest.max(end),
            FlowControl::Call | FlowControl::IndirectCall => {
                sweep.events.push(Event::Call(end));
                furthest = furthest.max(end);
            }
            FlowControl::UnconditionalBranch => sweep.edges.push((end, Some(instruction.near_branch_target() as u32))),
            FlowControl::ConditionalBranch => {
                sweep.edges.extend([end, instruction.near_branch_target() as u32].map(|to| (end, Some(to))));
            }
            FlowControl::IndirectBranch => {
                let table = jump_table(code, end).ok_or_else(|| format!("no jump table at {end:#x}"))?;
                let targets = table.as_chunks().0.iter().map(|&entry| end.wrapping_add(u32::from_le_bytes(entry)));
                sweep.edges.extend(targets.map(|to| (end, Some(to))));
                decoder.set_position(end as usize + table.len()).map_err(|error| error.to_string())?;
                decoder.set_ip(decoder.position() as u64);
            }
            FlowControl::Return | FlowControl::Exception => sweep.edges.push((end, None)),
            other => return Err(format!("{other:?} at {start:#x}")),
        }
        furthest = sweep.edges[first_edge..].iter().filter_map(|edge| edge.1).fold(furthest, u32::max);
        sweep.offsets.resize(sweep.events.len(), start);
    }
    match sweep.edges.iter().filter_map(|edge| edge.1).find(|&to| is_start.get(to as usize) != Some(&true)) {
        Some(to) => Err(format!("a jump to {to:#x}, where no instruction starts")),
        None => sweep.into_blocks(frame.finish()),
    }
}

/// The table follows its jump, and the two end a block's last range of one source location.
fn jump_table(code: &CompiledCode, start: u32) -> Option<&[u8]> {
    let ranges = code.buffer.get_srclocs_sorted();
    let range = ranges.get(ranges.partition_point(|range| range.end <= start)).filter(|range| range.start < start)?;
    code.buffer.data().get(start as usize..range.end as usize)
}

impl Sweep {
    /// Notes what an instruction reads, and then what it writes.
    fn x86_operands(
        &mut self,
        instruction: &Instruction,
        frame: &mut FrameReader,
        factory: &mut InstructionInfoFactory,
    ) -> Result<(), String> {
        let unexpected = || Err(format!("{:?} at {:#x}", instruction.code(), instruction.ip()));
        let (base, index) = (instruction.memory_base(), instruction.memory_index());
        let displacement = instruction.memory_displacement32();
        if frame.read(instruction) {
            return Ok(());
        }
        let mut access = |operand| {
            let options = InstructionInfoOptions::NO_MEMORY_USAGE | InstructionInfoOptions::NO_REGISTER_USAGE;
            match factory.info_options(instruction, options).op_access(operand) {
                OpAccess::None | OpAccess::NoMemAccess => None,
                OpAccess::Read | OpAccess::CondRead => Some(Access::Read),
                OpAccess::Write => Some(Access::Write),
                OpAccess::CondWrite | OpAccess::ReadWrite | OpAccess::ReadCondWrite => Some(Access::Update),
            }
        };
        // Only the first operand is written without being read.
        for operand in (0..instruction.op_count()).rev() {
            match instruction.op_kind(operand) {
                OpKind::Register => {
                    let register = instruction.op_register(operand);
                    if let Some(saved) = callee_saved(register) {
                        if !frame.has_saved(saved) {
                            return unexpected();
                        }
                        self.events.extend(access(operand).map(|access| Event::Register(saved as u32, access)));
                    } else if register == Register::RSP && operand > 0 && instruction.op0_register() != Register::RBP {
                        return unexpected();
                    }
                }
                OpKind::Memory => {
                    let used = [base, index].into_iter().filter_map(callee_saved);
                    self.events.extend(used.map(|saved| Event::Register(saved as u32, Access::Read)));
                    match base {
                        Register::RSP | Register::RBP if index != Register::None || (displacement as i32) < 0 => {
                            return unexpected();
                        }
                        Register::RSP => {
                            let bytes = displacement..displacement + instruction.memory_size().size() as u32;
                            let address = Event::Address(displacement);
                            self.events.push(access(operand).map_or(address, |access| Event::Frame(bytes, access)));
                        }
                        Register::RBP => self.events.push(Event::Arguments),
                        _ => {}
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }
}
