//! The frames and instructions of adapters.

use gantry_base::sym;
use gantry_contract::arm64::{CALLEE_SAVED_FLOATS, GOROUTINE, MACHINE};
use gantry_contract::symbol::MORE_STACK;
use gantry_object::arm64::{CHECK_CALL, stack_check};
use gantry_object::{Atom, Reloc, RelocKind};

use super::branch::{self, CALL, JUMP, Layout, RETURN};
use super::encode::{Encoder, Scratch, Update};
use super::frame::{RECORD, link_record, move_sp, pop_record, push_record};
use super::operand::Operand::{self, General, Immediate, Scalar};
use super::operand::{CONTEXT, FP, G, LR, Memory, SP};
use super::text::NATIVE_SCRATCH;
use crate::adapter::{Entry, Reverse, start};
use crate::depths::Depth;
use crate::register::Register::{self, Float, Integer};
use crate::shuffle::{Address, Mover, Place, UNROLLED_WORDS};

/// No convention passes a value in these, or expects them to be kept.
const CARRIER: u8 = 16;
const FLOAT_CARRIER: u8 = 31;
/// gc's arguments start this far above the caller's stack pointer.
const ARGUMENTS: i64 = 8;

fn write(body: impl FnOnce(&mut Encoder)) -> Layout {
    let (mut layout, mut scratch) = (start(), Scratch::new(NATIVE_SCRATCH));
    body(&mut Encoder { layout: &mut layout, scratch: &mut scratch });
    scratch.write_pool(&mut layout);
    layout
}

fn aligned(bytes: i64) -> i64 {
    (bytes + 15) & !15
}

/// Stores one or two registers of a kind in 16 new bytes of stack.
fn push(encoder: &mut Encoder, registers: &[Register]) {
    let (operand, [_, name]) = group(registers);
    encoder.emit_updating(name, Update::Before, &[operand, Operand::at(SP, -16)]);
}

fn pop(encoder: &mut Encoder, registers: &[Register]) {
    let (operand, [name, _]) = group(registers);
    encoder.emit_updating(name, Update::After, &[Operand::at(SP, 16), operand]);
}

/// The operand, with the instructions that load and store it.
fn group(registers: &[Register]) -> (Operand, [&'static str; 2]) {
    match (registers[0], registers.get(1)) {
        (first @ Integer(_), Some(&second)) => (Operand::Pair(first, second), ["LDP", "STP"]),
        (first @ Float(_), Some(&second)) => (Operand::Pair(first, second), ["FLDPD", "FSTPD"]),
        (Integer(number), None) => (General(number), ["MOVD"; 2]),
        (Float(number), None) => (Scalar(number), ["FMOVD"; 2]),
    }
}

pub fn entry_adapter(entry: &Entry) -> Vec<Atom> {
    let mut changed = entry.changed();
    // The context's register is free for the result pointer once the body has returned.
    if entry.native.result_area.is_some() {
        changed.insert(Integer(CONTEXT));
    }
    let is_changed = |register: &Register| changed.contains(*register);
    let integers = MACHINE.callee_saved.iter().chain([&GOROUTINE]).map(|register| Integer(register.encoding));
    let integers: Vec<_> = integers.filter(is_changed).collect();
    let floats: Vec<_> = CALLEE_SAVED_FLOATS.map(Float).filter(is_changed).collect();
    let saved: Vec<_> = integers.chunks(2).chain(floats.chunks(2)).collect();

    // From SP upwards: an unused word, the body's arguments, the result pointer, padding, the saved registers and the
    // record. Nothing is addressed from R29, which the body may change.
    let locals = aligned(ARGUMENTS + entry.local_bytes());
    let size = locals + 16 * saved.len() as i64 + RECORD;
    let frame = Address { base: SP, offset: ARGUMENTS };

    let enter = |encoder: &mut Encoder| {
        // A leaf keeps a word below its frame.
        if let Some((depth, stack_arguments)) = entry.stack_check(size + 8) {
            encoder.layout.relocate(Reloc {
                offset: CHECK_CALL,
                kind: RelocKind::Branch26,
                target: sym!(MORE_STACK),
                addend: 0,
            });
            stack_check(depth as u32, stack_arguments as u32).into_iter().for_each(|word| encoder.layout.word(word));
        }
        if entry.detour.is_some() {
            push_record(encoder)
        } else {
            link_record(encoder)
        }
        saved.iter().for_each(|registers| push(encoder, registers));
        move_sp(encoder, -locals);
        entry.arguments(Address { base: SP, offset: size }, frame).write(encoder, CARRIER);
        if entry.effects.registers.contains(Integer(G)) {
            encoder.emit("MOVD", &[General(GOROUTINE.encoding), General(G)]);
        }
    };
    let leave = |encoder: &mut Encoder| {
        if let Some(kept) = entry.kept_result_pointer(frame) {
            encoder.transfer(kept, Place::Register(Integer(CONTEXT)), 8);
        }
        entry.results(frame, Address { base: CONTEXT, offset: 0 }).write(encoder, CARRIER);
        encoder.layout.end_depths();
        move_sp(encoder, locals);
        saved.iter().rev().for_each(|registers| pop(encoder, registers));
        pop_record(encoder);
        encoder.layout.word(RETURN);
    };
    let Some(detour) = entry.detour else {
        return vec![entry.last_part(write(|encoder| {
            enter(encoder);
            // A body with a frame has saved R29 in it.
            if entry.effects.registers.contains(Integer(FP)) && entry.effects.stack == 0 {
                encoder.layout.depth(Some(Depth { bytes: size - 8, has_saved_bp: true }));
            }
            encoder.layout.branch_to_symbol(CALL, entry.text.entry(), 0);
            leave(encoder);
        }))];
    };
    let first = write(|encoder| {
        enter(encoder);
        encoder.emit("MOVD", &[Operand::at(SP, size - 8), General(LR)]);
        encoder.layout.branch_to_symbol(JUMP, detour.body, 0);
    });
    vec![entry.first_part(first), entry.last_part(write(leave))]
}

pub fn reverse_adapter(reverse: &Reverse) -> Atom {
    let set_goroutine = |encoder: &mut Encoder| encoder.emit("MOVD", &[General(G), General(GOROUTINE.encoding)]);
    reverse.finish(write(|encoder| {
        if reverse.moves_nothing() {
            set_goroutine(encoder);
            return encoder.layout.branch_to_symbol(JUMP, reverse.function, 0);
        }
        let (frame, outgoing) = (Address { base: FP, offset: RECORD + ARGUMENTS }, Address { base: SP, offset: 0 });
        let locals = aligned(reverse.local_bytes());
        link_record(encoder);
        move_sp(encoder, -locals);
        set_goroutine(encoder);
        reverse.arguments(frame, outgoing).write(encoder, CARRIER);
        encoder.layout.branch_to_symbol(CALL, reverse.function, 0);
        reverse.results(frame, outgoing).write(encoder, CARRIER);
        move_sp(encoder, locals);
        pop_record(encoder);
        encoder.layout.word(RETURN);
    }))
}

impl From<Place> for Operand {
    fn from(place: Place) -> Self {
        match place {
            Place::Register(register) => register.into(),
            Place::Memory(Address { base, offset }) => Operand::at(base, offset),
            Place::Pointer(Address { base, offset }) => Operand::Address(Memory::Based(base, offset)),
        }
    }
}

impl Mover for Encoder<'_> {
    fn transfer(&mut self, from: Place, to: Place, size: u32) {
        let name = match (from, to, size) {
            (Place::Register(Float(_)), _, 4) | (_, Place::Register(Float(_)), 4) => "FMOVS",
            (Place::Register(Float(_)), ..) | (_, Place::Register(Float(_)), _) => "FMOVD",
            (Place::Register(_), Place::Register(_), _) | (.., 8) => "MOVD",
            (.., 4) => "MOVWU",
            (.., 2) => "MOVHU",
            _ => "MOVBU",
        };
        self.emit(name, &[from.into(), to.into()]);
    }

    fn exchange(&mut self, one: Place, other: Place) {
        let carrier = Place::Register(Integer(CARRIER));
        [(one, carrier), (other, one), (carrier, other)].into_iter().for_each(|(from, to)| self.transfer(from, to, 8));
    }

    /// Changes both carriers, the scratch register, and the link register, which the record holds.
    fn copy_block(&mut self, pointer: Place, to: Address, size: i64) {
        let [source, target] = [CARRIER, NATIVE_SCRATCH].map(|base| Address { base, offset: 0 });
        self.transfer(pointer, Place::Register(Integer(source.base)), 8);
        self.transfer(Place::Pointer(to), Place::Register(Integer(target.base)), 8);
        let mut rest = size;
        if size / 8 > UNROLLED_WORDS {
            rest = size % 8;
            let again = self.layout.label();
            self.emit("MOVD", &[Immediate(size / 8), General(LR)]);
            self.layout.bind(again);
            self.emit_updating("FMOVD", Update::After, &[Operand::at(source.base, 8), Scalar(FLOAT_CARRIER)]);
            self.emit_updating("FMOVD", Update::After, &[Scalar(FLOAT_CARRIER), Operand::at(target.base, 8)]);
            self.emit("SUBS", &[Immediate(1), General(LR)]);
            self.layout.branch(branch::opcode("BNE").expect("it is a branch"), again);
        }
        self.copy_bytes(LR, source, target, 0..rest);
    }
}
