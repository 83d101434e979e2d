//! `defer` and `recover`.

use gantry_contract::Routine;
use gantry_contract::layout::DEFER_RECORD_ROOM;
use gantry_lir::{Access, Scalar, SlotData};
use gantry_ssa::{Placement, Value, Watch};
use gantry_types::Type;

use super::Lowering;
use super::value::Lowered;
use crate::abi::{WORD, record};
use crate::emit::Operand;

impl Lowering<'_> {
    pub(super) fn defer_frame(&mut self, cells: &[Value], may_recover: bool) {
        self.b.function.attributes.no_inline = true;
        // After a recovery no register holds anything, so the pointers that it needs lie behind the frame's record.
        let kept: Vec<Operand> = match may_recover {
            true => cells.iter().map(|&cell| self.scalar(cell)).chain(self.result_pointer).collect(),
            false => Vec::new(),
        };
        let registers = self.statics.machine.defer_frame_bytes();
        let words = [(Type::uintptr(), registers / WORD), (Type::unsafe_pointer(), kept.len() as u64)];
        let frame = self.slot(record(words.map(|(ty, count)| Type::array(ty, count))));
        self.defer_frame = Some(frame);
        if !may_recover {
            return;
        }
        let place = |index: usize| registers + WORD * index as u64;
        for (index, &pointer) in kept.iter().enumerate() {
            self.b.store_as(Access::Volatile, frame, place(index), pointer);
        }
        let has_recovered = self.b.call_for_value(Routine::DeferMark, &[frame]);
        let (recovered, body) = (self.b.cold_block(), self.b.block());
        self.b.branch(has_recovered, (recovered, &[]), (body, &[]));

        self.b.switch_to(recovered);
        self.run_defers();
        let reloaded: Vec<Operand> =
            (0..kept.len()).map(|index| self.b.load_as(Access::Volatile, Scalar::Ptr, frame, place(index))).collect();
        let types = self.source.id.signature().results;
        let results: Vec<Lowered> = types.iter().zip(&reloaded).map(|(&ty, &cell)| self.view(cell, ty)).collect();
        if matches!(self.source.attributes.watch, Watch::Frames | Watch::Accesses) {
            self.call_for_effect(Routine::RaceExit, &[]);
        }
        let result_pointer = std::mem::replace(&mut self.result_pointer, reloaded.get(cells.len()).copied());
        self.return_values(&results);
        self.result_pointer = result_pointer;
        self.b.switch_to(body);
    }

    fn frame(&self) -> Operand {
        self.defer_frame.expect("a function that defers starts with DeferFrame")
    }

    pub(super) fn defer(&mut self, func: Value, placement: Placement) {
        let (frame, func) = (self.frame(), self.scalar(func));
        if placement == Placement::Stack {
            // The collector finds the record's pointers through the goroutine's list.
            let record = self.b.slot(SlotData { size: DEFER_RECORD_ROOM, align: WORD as u32, ..SlotData::default() });
            self.call_for_effect(Routine::DeferStack, &[frame, record, func]);
        } else {
            self.call_for_effect(Routine::DeferHeap, &[frame, func]);
        }
    }

    pub(super) fn defer_token(&mut self) -> Lowered {
        Lowered::Flat(self.b.call(Routine::DeferToken, &[self.frame()]))
    }

    pub(super) fn run_defers(&mut self) {
        self.call_for_effect(Routine::RunDefers, &[self.frame()]);
    }

    pub(super) fn recover(&mut self) -> Lowered {
        self.b.function.attributes.no_inline = true;
        Lowered::Flat(self.b.call(Routine::Recover, &[]))
    }
}
