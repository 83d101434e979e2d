//! The frames and instructions of adapters.

use gantry_base::sym;
use gantry_contract::amd64::MACHINE;
use gantry_contract::symbol::MORE_STACK;
use gantry_object::Atom;

use super::branch::Branch;
use super::encode::Encoder;
use super::operand::{Memory, Operand};
use super::register::{AX, BP, DX, General, R10, R11, R14, Reg, SP};
use super::writer::{Writer, at};
use crate::adapter::{Entry, Reverse, start};
use crate::body::Detour;
use crate::depths::Depth;

const SMALL_FRAME: i64 = MACHINE.stack_check.small_frame as i64;

fn push_frame_pointer(writer: &mut Writer) {
    writer.emit("PUSHQ", &[BP.into()]);
    writer.emit("MOVQ", &[SP.into(), BP.into()]);
}

fn zero_x15(writer: &mut Writer) {
    writer.emit("XORPS", &[Operand::Register(Reg::vector(15)); 2]);
}

fn check_stack(writer: &mut Writer, frame_size: i64, stack_arguments: i64) {
    let lowest = if frame_size < SMALL_FRAME { SP } else { R11 };
    if lowest == R11 {
        writer.emit("LEAQ", &[Memory::at(SP, -frame_size).into(), R11.into()]);
    }
    let body = writer.layout.label();
    writer.emit("CMPQ", &[lowest.into(), Memory::thread(gantry_contract::amd64::STACK_LIMIT.into()).into()]);
    writer.layout.branch(Branch::ABOVE, body);
    writer.emit("MOVL", &[Operand::Immediate(frame_size), R10.into()]);
    writer.emit("MOVL", &[Operand::Immediate(stack_arguments), R11.into()]);
    writer.layout.branch_to_symbol(Branch::Call, sym!(MORE_STACK), 0);
    writer.emit("RET", &[]);
    writer.layout.bind(body);
}

pub fn entry_adapter(encoder: &mut Encoder, entry: &Entry) -> Vec<Atom> {
    let Entry { text, effects, detour, .. } = entry;
    let callee_saved = MACHINE.callee_saved.iter().map(|register| General(register.encoding));
    let saved: Vec<_> = callee_saved.filter(|&register| entry.changed().contains(Reg::General(register))).collect();

    // From SP upwards: the body's arguments, the result pointer, padding, the saved registers, BP and the return
    // address. Nothing is addressed from BP, which the body may change.
    let pushed = 8 * saved.len() as i64;
    let locals = ((entry.local_bytes() + pushed + 15) & !15) - pushed;
    let frame = at(SP, 0);

    let mut writer = Writer { encoder, layout: start() };
    if let Some((depth, stack_arguments)) = entry.stack_check(locals + pushed + 16) {
        check_stack(&mut writer, depth, stack_arguments);
    }
    match detour {
        Some(_) => writer.emit("PUSHQ", &[BP.into()]),
        None => push_frame_pointer(&mut writer),
    }
    saved.iter().for_each(|&register| writer.emit("PUSHQ", &[register.into()]));
    if locals != 0 {
        writer.emit("SUBQ", &[Operand::Immediate(locals), SP.into()]);
    }

    entry.arguments(at(SP, locals + pushed + 16), frame).write(&mut writer, AX.0);
    // ABI0 promises neither of these, but under gc both hold, and some assembly relies on it.
    if effects.registers.contains(Reg::General(R14)) {
        writer.emit("MOVQ", &[Memory::current_goroutine().into(), R14.into()]);
    }
    if effects.registers.contains(Reg::vector(15)) {
        zero_x15(&mut writer);
    }
    let return_address = locals + pushed + 8;
    let mut atoms = Vec::new();
    if let Some(Detour { body, .. }) = *detour {
        writer.emit("PUSHQ", &[Memory::at(SP, return_address).into()]);
        writer.layout.branch_to_symbol(Branch::Jump, body, 0);
        atoms.push(entry.first_part(std::mem::replace(&mut writer.layout, start())));
        writer.emit("ADDQ", &[Operand::Immediate(8), SP.into()]);
    } else {
        if effects.registers.contains(Reg::General(BP)) {
            writer.layout.depth(Some(Depth { bytes: return_address, has_saved_bp: true }));
        }
        writer.layout.branch_to_symbol(Branch::Call, text.entry(), 0);
    }

    if let Some(kept) = entry.kept_result_pointer(frame) {
        writer.emit("MOVQ", &[kept.into(), DX.into()]);
    }
    entry.results(frame, at(DX, 0)).write(&mut writer, AX.0);
    writer.layout.end_depths();
    if locals != 0 {
        writer.emit("ADDQ", &[Operand::Immediate(locals), SP.into()]);
    }
    saved.iter().rev().chain(&[BP]).for_each(|&register| writer.emit("POPQ", &[register.into()]));
    writer.emit("RET", &[]);
    atoms.push(entry.last_part(writer.layout));
    atoms
}

pub fn reverse_adapter(encoder: &mut Encoder, reverse: &Reverse) -> Atom {
    let (frame, outgoing) = (at(BP, 16), at(SP, 0));
    let mut writer = Writer { encoder, layout: start() };
    if reverse.moves_nothing() {
        // That takes an aligned stack.
        writer.emit("TESTB", &[Operand::Immediate(8), SP.into()]);
        writer.layout.branch_to_symbol(Branch::NOT_EQUAL, reverse.function, 0);
    }
    push_frame_pointer(&mut writer);
    let locals = reverse.local_bytes();
    if locals != 0 {
        writer.emit("SUBQ", &[Operand::Immediate(locals), SP.into()]);
    }
    // Assembly keeps the stack aligned to 8 bytes only.
    writer.emit("ANDQ", &[Operand::Immediate(-16), SP.into()]);

    reverse.arguments(frame, outgoing).write(&mut writer, DX.0);
    writer.layout.branch_to_symbol(Branch::Call, reverse.function, 0);
    reverse.results(frame, outgoing).write(&mut writer, AX.0);
    zero_x15(&mut writer);
    writer.emit("LEAVEQ", &[]);
    writer.emit("RET", &[]);
    reverse.finish(writer.layout)
}
