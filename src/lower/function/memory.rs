//! Variables, loads, stores with their write barriers, and the checks before them.

use gantry_contract::constant::SMALL_OBJECT;
use gantry_contract::{Routine, Variable};
use gantry_lir::{Access, Binary, Compare, Scalar, SlotData};
use gantry_ssa::{Bound, Inst, Op, Placement, Value};
use gantry_types::Type;
use smallvec::SmallVec;

use super::Lowering;
use super::neighbours::Share;
use super::value::{Lowered, member};
use crate::abi::{WORD, flatten};
use crate::emit::Operand;
use crate::statics::slot_of;

/// With more zero scalars than this, a block in the frame is cleared first and the rest is stored over it.
const FEW_ZEROS: usize = 4;

/// From this size on a copy may be a call, which a frame map takes for a use of what the target held.
const LONG_COPY: u64 = 129;

/// The latest variable, of which the bytes from `untouched` on are still zero.
#[derive(Clone, Copy)]
pub struct Fresh {
    base: Operand,
    untouched: u64,
}

/// What a store writes, by offset.
#[derive(Default)]
struct Writes {
    /// With whether the collector follows each.
    scalars: SmallVec<[(u64, Operand, bool); 8]>,
    /// With the address to copy from, or none to clear.
    blocks: Vec<(u64, Type, Option<Operand>)>,
}

impl Writes {
    fn add(&mut self, offset: u64, value: &Lowered, ty: Type) {
        match value {
            Lowered::Flat(scalars) => {
                let parts = flatten(ty).expect("the type is flat");
                let parts = parts.iter().zip(scalars);
                self.scalars
                    .extend(parts.map(|(part, &scalar)| (offset + u64::from(part.offset), scalar, part.traced)));
            }
            Lowered::Memory(from) => self.blocks.push((offset, ty, Some(*from))),
            Lowered::Zero => self.blocks.push((offset, ty, None)),
            Lowered::Members(members) => {
                for (index, value) in members.iter().enumerate() {
                    let (at, ty) = member(ty, index);
                    self.add(offset + at, value, ty);
                }
            }
        }
    }

    fn zeros(&self) -> usize {
        self.scalars.iter().filter(|write| write.1.is_zero()).count()
    }

    /// Leaves out what changes nothing in memory that is zero.
    fn assume_zeroed(&mut self) {
        self.scalars.retain(|write| !write.1.is_zero());
        self.scalars.iter_mut().for_each(|write| write.2 &= !write.1.is_static());
        self.blocks.retain(|write| write.2.is_some());
    }
}

impl Lowering<'_> {
    pub(super) fn pointee(&self, pointer: Value) -> Type {
        self.type_of(pointer).pointee().expect("a pointer type")
    }

    /// A new slot, which is not zeroed.
    pub(super) fn slot(&mut self, ty: Type) -> Operand {
        if ty.size() == 0 { Operand::address(Variable::ZeroBase.symbol()) } else { self.b.slot(slot_of(ty)) }
    }

    /// A slot that serves until the end of the current instruction.
    pub(super) fn scratch(&mut self, ty: Type) -> Operand {
        let slot = self.free_scratch.get_mut(&ty).and_then(Vec::pop).unwrap_or_else(|| self.slot(ty));
        self.taken_scratch.push((ty, slot));
        match slot {
            // The slot would count as live between its uses, so each gets its own name.
            Operand::Slot(first, _) if self.statics.overlays_slots && ty.has_pointers() => {
                self.b.slot(SlotData { shared: Some(first.as_u32()), ..slot_of(ty) })
            }
            _ => slot,
        }
    }

    pub(super) fn release_scratch(&mut self) {
        while let Some((ty, slot)) = self.taken_scratch.pop() {
            self.free_scratch.entry(ty).or_default().push(slot);
        }
    }

    /// Tells the frame map that what a slot held is dead. It sees that for itself when a short one is overwritten.
    pub(super) fn reset(&mut self, address: Operand, ty: Type) {
        if let Operand::Slot(slot, _) = address
            && ty.size() >= LONG_COPY
            && ty.has_pointers()
            && !self.statics.overlays_slots
        {
            let reset_word = ty.size().next_multiple_of(WORD);
            let data = &mut self.b.function.slots[slot];
            (data.size, data.has_reset_word) = (reset_word + WORD, true);
            self.b.store(address, reset_word, Operand::word(0));
        }
    }

    /// Clears what a slot held, in a way that the backend sees to be the end of its earlier life.
    pub(super) fn forget_pointers(&mut self, slot: Operand, ty: Type) {
        let mut offsets = SmallVec::<[u64; 8]>::new();
        if !self.statics.overlays_slots && ty.size() < LONG_COPY {
            ty.for_each_pointer(|offset| offsets.push(offset));
            offsets.into_iter().for_each(|offset| self.b.store(slot, offset, Operand::NIL));
        } else if ty.has_pointers() {
            self.reset(slot, ty);
            self.zero_out(slot, ty);
        }
    }

    /// Copies a value to a new slot.
    pub(super) fn spill(&mut self, value: &Lowered, ty: Type) -> Operand {
        let slot = self.slot(ty);
        self.reset(slot, ty);
        self.initialize(slot, value, ty);
        slot
    }

    /// Copies a value to a scratch slot.
    pub(super) fn stage(&mut self, value: &Lowered, ty: Type) -> Operand {
        let slot = self.scratch(ty);
        self.reset(slot, ty);
        self.initialize(slot, value, ty);
        slot
    }

    /// Where the current instruction can read the value.
    pub(super) fn address_of(&mut self, value: Value) -> Operand {
        match self.get(value) {
            Lowered::Memory(address) => address,
            lowered => self.stage(&lowered, self.type_of(value)),
        }
    }

    pub(super) fn zero_out(&mut self, slot: Operand, ty: Type) {
        self.b.clear(slot, ty.size(), ty.has_pointers());
    }

    /// A zeroed variable on the heap.
    pub(super) fn new_object(&mut self, ty: Type) -> Operand {
        if ty.size() == 0 {
            return Operand::address(Variable::ZeroBase.symbol());
        }
        // The quick paths need a processor, which the runtime lacks while it starts. They tell the race detector nothing.
        let is_quick = ty.size() <= SMALL_OBJECT && !self.source.attributes.no_polls && !self.has_races();
        let object = match (is_quick, ty.has_pointers()) {
            (true, false) => self.b.call_for_value(Routine::NewUnscanned, &[Operand::word(ty.size())]),
            (true, true) => self.b.call_for_value(Routine::NewScanned, &[self.statics.layout(ty)]),
            (false, _) => self.b.call_for_value(Routine::NewObject, &[self.statics.layout(ty)]),
        };
        self.fresh = Some(Fresh { base: object, untouched: 0 });
        object
    }

    pub(super) fn alloc(&mut self, value: Value, placement: Placement) -> Operand {
        let ty = self.pointee(value);
        match self.neighbours.get(&value) {
            Some(&Share::First(size)) => return self.new_object(Type::array(Type::uint8(), size)),
            Some(&Share::Later(first, offset)) => return self.b.offset(self.scalar(first), offset),
            None => {}
        }
        if placement != Placement::Stack || ty.size() == 0 {
            return self.new_object(ty);
        }
        let slot = self.slot(ty);
        self.reset(slot, ty);
        if !self.uses.is_overwritten(value) {
            self.zero_out(slot, ty);
            self.fresh = Some(Fresh { base: slot, untouched: 0 });
        }
        slot
    }

    /// The value at an address. A block stays there, so the memory must not change while the value is live.
    pub(super) fn view(&mut self, address: Operand, ty: Type) -> Lowered {
        match flatten(ty) {
            Some(parts) => Lowered::Flat(
                parts
                    .iter()
                    .map(|part| self.b.load_as(part.access, part.scalar, address, part.offset.into()))
                    .collect(),
            ),
            None => Lowered::Memory(address),
        }
    }

    /// The value that an address holds now.
    pub(super) fn read(&mut self, address: Operand, ty: Type) -> Lowered {
        match self.view(address, ty) {
            block @ Lowered::Memory(_) => Lowered::Memory(self.spill(&block, ty)),
            flat => flat,
        }
    }

    pub(super) fn load(&mut self, value: Value, pointer: Value) -> Lowered {
        let (address, ty) = (self.scalar(pointer), self.type_of(value));
        if self.uses.can_borrow(value) { self.view(address, ty) } else { self.read(address, ty) }
    }

    /// Reads a byte for a load whose value is unused, since it may be there to fault.
    pub(super) fn touch(&mut self, load: &Inst) {
        let address = self.scalar(load.args[0]);
        if load.ty.size() != 0 && !address.is_static() && !self.b.known(address).in_frame {
            self.set_site(load.site);
            self.b.load_as(Access::Volatile, Scalar::I8, address, 0);
        }
    }

    pub(super) fn copy(&mut self, to: Value, from: Value) {
        let ty = self.pointee(to);
        let value = self.view(self.scalar(from), ty);
        self.store(self.scalar(to), &value, ty);
    }

    /// Stores to any variable.
    pub(super) fn store(&mut self, address: Operand, value: &Lowered, ty: Type) {
        if ty.size() == 0 {
            return;
        }
        let mut writes = Writes::default();
        writes.add(0, value, ty);
        let (base, offset) = address.split();
        let fresh = self.fresh.take().filter(|fresh| fresh.base == base && offset >= 0);
        if let Some(fresh) = fresh {
            if fresh.untouched <= offset as u64 {
                writes.assume_zeroed();
            }
            self.fresh = Some(Fresh { base, untouched: fresh.untouched.max(offset as u64 + ty.size()) });
        }
        let needs_barriers = !self.b.known(address).in_frame;
        if needs_barriers && self.statics.checks_stores_to_c {
            self.check_store_to_c(address, &writes);
        }
        self.write(address, writes, ty, needs_barriers);
    }

    fn check_store_to_c(&mut self, address: Operand, writes: &Writes) {
        for &(offset, pointer, _) in writes.scalars.iter().filter(|write| write.2) {
            let slot = self.b.offset(address, offset);
            self.b.call(Routine::CheckWriteToC, &[slot, pointer]);
        }
        for &(offset, ty, from) in writes.blocks.iter().filter(|write| write.1.has_pointers()) {
            let Some(from) = from else { continue };
            let (layout, to) = (self.statics.layout(ty), self.b.offset(address, offset));
            self.b.call(Routine::CheckMoveToC, &[layout, to, from]);
        }
    }

    /// Stores to memory in a stack that no pointer of the program names.
    pub(super) fn initialize(&mut self, address: Operand, value: &Lowered, ty: Type) {
        let mut writes = Writes::default();
        writes.add(0, value, ty);
        self.write(address, writes, ty, false);
    }

    fn write(&mut self, address: Operand, mut writes: Writes, ty: Type, needs_barriers: bool) {
        if !needs_barriers && writes.zeros() > FEW_ZEROS {
            self.zero_out(address, ty);
            writes.assume_zeroed();
        }
        if needs_barriers && writes.scalars.iter().any(|write| write.2) {
            let pointers = writes.scalars.iter().filter(|write| write.2);
            let stores =
                SmallVec::<[_; 4]>::from_iter(pointers.map(|write| [self.b.offset(address, write.0), write.1]));
            self.b.log_pointers(&stores);
        }
        for (offset, scalar, traced) in writes.scalars {
            let scalar = if traced { self.b.pointer(scalar) } else { scalar };
            self.b.store(address, offset, scalar);
        }
        for (offset, ty, from) in writes.blocks {
            let to = self.b.offset(address, offset);
            if needs_barriers && ty.has_pointers() {
                let layout = self.statics.layout(ty);
                self.b.write_barrier(|b| match from {
                    Some(from) => drop(b.call(Routine::LogMove, &[layout, to, from])),
                    None => drop(b.call(Routine::LogClear, &[layout, to])),
                });
            }
            match from {
                Some(from) => self.b.copy(to, from, ty.size(), ty.has_pointers()),
                None => self.zero_out(to, ty),
            }
        }
    }

    pub(super) fn field_address(&mut self, pointer: Value, index: usize) -> Operand {
        self.b.offset(self.scalar(pointer), self.pointee(pointer).field_offset(index))
    }

    pub(super) fn index_address(&mut self, sequence: Value, index: Value) -> Operand {
        let ty = self.type_of(sequence);
        let stride = ty.pointee().unwrap_or(ty).elem().map_or(1, Type::size);
        let index = self.index(index);
        let address = self.element_address(self.scalar(sequence), index, stride);
        // The index was checked. If it is 0 the result is the base, which elsewhere may be nil.
        if address != self.scalar(sequence) { self.b.assume_non_nil(address) } else { address }
    }

    pub(super) fn element_address(&mut self, base: Operand, index: Operand, stride: u64) -> Operand {
        let offset = self.b.with(Binary::Mul, index, stride);
        self.b.ptr_add(base, offset)
    }

    /// Whether it is an element's address under another type, or a constant distance from that.
    pub(super) fn is_near_element(&self, pointer: Value) -> bool {
        let inst = self.inst(pointer);
        match inst.op {
            Op::Retype => self.is_near_element(inst.args[0]),
            Op::PtrAdd => matches!(self.inst(inst.args[1]).op, Op::Int(_)) && self.is_near_element(inst.args[0]),
            _ => inst.op == Op::IndexAddr,
        }
    }

    pub(super) fn nil_check(&mut self, pointer: Operand) {
        let is_known = matches!(pointer, Operand::Offset(..))
            || self.checked.get(&pointer).is_some_and(|&block| self.flow.dominates(block, self.block));
        if !is_known {
            let valid = self.b.is_nonzero(pointer);
            self.b.check(valid, Routine::PanicNil, &[]);
            self.checked.insert(pointer, self.block);
        }
    }

    pub(super) fn bounds_check(&mut self, bound: Bound, x: Value, y: Value) {
        let [signed, unsigned] = match bound {
            Bound::Index => [Routine::PanicIndex, Routine::PanicIndexUnsigned],
            Bound::HighLen => [Routine::PanicHighLen, Routine::PanicHighLenUnsigned],
            Bound::HighCap => [Routine::PanicHighCap, Routine::PanicHighCapUnsigned],
            Bound::Low => [Routine::PanicLow, Routine::PanicLowUnsigned],
            Bound::MaxLen => [Routine::PanicMaxLen, Routine::PanicMaxLenUnsigned],
            Bound::MaxCap => [Routine::PanicMaxCap, Routine::PanicMaxCapUnsigned],
            Bound::High3 => [Routine::PanicHigh3, Routine::PanicHigh3Unsigned],
            Bound::Low3 => [Routine::PanicLow3, Routine::PanicLow3Unsigned],
            Bound::ToArray => [Routine::PanicToArray; 2],
        };
        let panic = if self.type_of(x).is_unsigned() { unsigned } else { signed };
        let args = [self.index(x), self.index(y)];
        if args[1].bits().is_none_or(|limit| self.upper_bound(x) >= limit) {
            let test = if bound == Bound::Index { Compare::UnsignedLt } else { Compare::UnsignedLe };
            let holds = self.b.compare(test, args[0], args[1]);
            self.b.check(holds, panic, &args);
        }
    }
}
