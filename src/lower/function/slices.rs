//! Slices and strings.

use gantry_contract::constant::{MAX_ALLOCATION, STRING_BUFFER};
use gantry_contract::{Routine, Variable};
use gantry_lir::{Binary, Compare, Scalar, Unary};
use gantry_ssa::{Op, Placement, Value};
use gantry_types::{Kind, Type};

use super::Lowering;
use super::uses::is_bytes;
use super::value::Lowered;
use crate::emit::{Builder, Operand, Operands};

/// The most that a slice has in the frame: for a constant capacity, and for one that is known only when it runs.
const MAX_CONSTANT_BUFFER: u64 = 64 << 10;
const MAX_VARIABLE_BUFFER: u64 = 32;
const UTF8_MAX: u64 = 4;

impl Lowering<'_> {
    fn elem_of(&self, value: Value) -> Type {
        self.type_of(value).elem().expect("a type with elements")
    }

    pub(super) fn len(&mut self, value: Value) -> Operand {
        match self.type_of(value).under() {
            Kind::Map(..) => self.map_len(self.scalar(value)),
            Kind::Chan(..) => self.b.call_for_value(Routine::ChanLen, &[self.scalar(value)]),
            _ => self.values[value].scalars()[1],
        }
    }

    pub(super) fn cap(&mut self, value: Value) -> Operand {
        match self.type_of(value).under() {
            Kind::Chan(..) => self.b.call_for_value(Routine::ChanCap, &[self.scalar(value)]),
            _ => self.values[value].scalars()[2],
        }
    }

    pub(super) fn slice(&mut self, value: Value) -> Lowered {
        let args = &self.inst(value).args;
        let stride = self.type_of(args[0]).elem().map_or(1, Type::size);
        let (base, low) = (self.scalar(args[0]), self.index(args[1]));
        let mut header: Operands = smallvec::smallvec![base];
        for &end in &args[2..] {
            let end = self.index(end);
            header.push(self.b.binary(Binary::Sub, end, low));
        }
        // With nothing left the pointer stays put: past the end it would keep the next object alive.
        let mut offset = self.b.with(Binary::Mul, low, stride);
        if !offset.is_zero() {
            if self.uses.is_pointer_kept(value) {
                let negated = self.b.unary(Unary::Neg, header[header.len() - 1]);
                let mask = self.b.sign_mask(negated);
                offset = self.b.binary(Binary::And, offset, mask);
            }
            header[0] = self.b.ptr_add(base, offset);
        }
        Lowered::Flat(header)
    }

    /// Whether this is the `make` of `append(s, make([]E, n)...)`, which needs no memory of its own.
    fn is_extension(&self, value: Value) -> bool {
        let inst = self.inst(value);
        matches!(inst.op, Op::MakeSlice(_)) && inst.args[0] == inst.args[1] && self.uses.is_only_appended(value)
    }

    pub(super) fn make_slice(&mut self, value: Value, placement: Placement) -> Lowered {
        let (args, elem) = (&self.inst(value).args, self.elem_of(value));
        let (len, cap) = (self.index(args[0]), self.index(args[1]));
        if self.is_extension(value) {
            self.check_length(len);
            // Only within the call of `append` does gc leave a length that is too large to that.
            let next = self.source.values.get(Value::from_u32(value.as_u32() + 1));
            if let Some(most) = MAX_ALLOCATION.checked_div(elem.size())
                && next.is_none_or(|next| next.op != Op::AppendSlice || next.site != self.inst(value).site)
            {
                let fits = self.b.compare_with(Compare::UnsignedLe, len, most);
                self.b.check(fits, Routine::PanicMakeLen, &[]);
            }
            return [Operand::NIL, len, cap].into();
        }
        let room = |bytes: u64| bytes.checked_div(elem.size()).filter(|_| placement == Placement::Stack);
        let pointer = match (cap.bits(), room(MAX_CONSTANT_BUFFER), room(MAX_VARIABLE_BUFFER)) {
            (Some(count), Some(most), _) if count <= most => self.slice_in_frame(elem, count, len, cap),
            (None, _, Some(count @ 1..)) => {
                let (in_frame, on_heap, join) = (self.b.block(), self.b.block(), self.b.block());
                let fits = self.b.compare_with(Compare::UnsignedLe, cap, count);
                let pointer = self.b.param(join, Scalar::Ptr);
                self.b.branch(fits, (in_frame, &[]), (on_heap, &[]));
                self.b.switch_to(in_frame);
                let buffer = self.slice_in_frame(elem, count, len, cap);
                self.b.jump((join, &[buffer]));
                self.b.switch_to(on_heap);
                let array = self.slice_on_heap(elem, len, cap);
                self.b.jump((join, &[array]));
                self.b.switch_to(join);
                pointer
            }
            _ => self.slice_on_heap(elem, len, cap),
        };
        [pointer, len, cap].into()
    }

    fn check_length(&mut self, len: Operand) {
        let is_valid = self.b.compare(Compare::SignedLe, Operand::word(0), len);
        self.b.check(is_valid, Routine::PanicMakeLen, &[]);
    }

    fn slice_in_frame(&mut self, elem: Type, count: u64, len: Operand, cap: Operand) -> Operand {
        if len != cap {
            self.check_length(len);
            let fits = self.b.compare(Compare::UnsignedLe, len, cap);
            self.b.check(fits, Routine::PanicMakeCap, &[]);
        }
        let ty = Type::array(elem, count);
        let buffer = self.slot(ty);
        self.zero_out(buffer, ty);
        buffer
    }

    fn slice_on_heap(&mut self, elem: Type, len: Operand, cap: Operand) -> Operand {
        let layout = self.statics.layout(elem);
        self.b.call_for_value(Routine::MakeSlice, &[layout, len, cap])
    }

    /// Picks the appends that may find their slice empty and small enough for the frame. As with gc, the capacity is
    /// then all that fits, which programs can see.
    pub(super) fn offer_first_arrays(&mut self) {
        let (source, flow) = (self.source, self.flow);
        for &value in flow.order.iter().flat_map(|&block| &source.blocks[block].insts) {
            let inst = self.inst(value);
            if inst.op != Op::Append(Placement::Stack) || source.attributes.no_polls {
                continue;
            }
            let size = (inst.args.len() as u64 - 1).saturating_mul(self.elem_of(value).size());
            if (1..=MAX_VARIABLE_BUFFER).contains(&size) && !matches!(self.inst(inst.args[0]).op, Op::Append(_)) {
                let taken = self.slot(Type::int());
                self.b.store(taken, 0, Operand::word(0));
                self.first_arrays_taken.insert(value, taken);
            }
        }
    }

    /// The slice with `count` more elements, and the address of the first of them.
    fn extend(&mut self, slice: Value, count: Operand, array_taken: Option<Operand>) -> ([Operand; 3], Operand) {
        let (old, elem) = (self.scalars(slice), self.elem_of(slice));
        let layout = self.statics.layout(elem);
        let len = self.b.binary(Binary::Add, old[1], count);
        let is_full = self.b.compare(Compare::UnsignedLt, old[2], len);
        let grow = |b: &mut Builder| -> Operands {
            let grown = b.call(Routine::GrowSlice, &[old[0], len, old[2], count, layout]);
            smallvec::smallvec![grown[0], grown[2]]
        };
        let first = array_taken.map(|taken| {
            let cap = MAX_VARIABLE_BUFFER / elem.size();
            (taken, self.slot(Type::array(elem, cap)), cap)
        });
        let room = self.b.unless(is_full, true, &[old[0], old[2]], |b| {
            let Some((taken, array, cap)) = first else { return grow(b) };
            let was_taken = b.load(Scalar::I64, taken, 0);
            let obstacles = b.binary(Binary::Or, was_taken, old[1]);
            let is_free = b.compare_with(Compare::Eq, obstacles, 0);
            b.rarely(is_free, |b| {
                b.store(taken, 0, Operand::word(1));
                b.clear(array, cap * elem.size(), elem.has_pointers());
            });
            let must_grow = b.is_nonzero(obstacles);
            b.unless(must_grow, true, &[array, Operand::word(cap)], grow)
        });
        let mut start = old[1];
        if count.bits().is_none_or(|count| count == 0) {
            // With nothing to add, the end may be that of the array.
            let adds = self.b.is_nonzero(count);
            start = self.b.select(adds, start, Operand::word(0));
        }
        ([room[0], len, room[1]], self.element_address(room[0], start, elem.size()))
    }

    pub(super) fn append(&mut self, value: Value) -> Lowered {
        let (&slice, elements) = self.inst(value).args.split_first().expect("there is a slice to append to");
        if elements.is_empty() {
            return self.get(slice);
        }
        let elem = self.elem_of(slice);
        let array_taken = self.first_arrays_taken.get(&value).copied();
        let (extended, tail) = self.extend(slice, Operand::word(elements.len() as u64), array_taken);
        for (index, &element) in (0..).zip(elements) {
            let address = self.b.offset(tail, index * elem.size());
            self.store(address, &self.get(element), elem);
        }
        extended.into()
    }

    pub(super) fn append_slice(&mut self, slice: Value, more: Value) -> Lowered {
        let (source, elem) = (self.scalars(more), self.elem_of(slice));
        let (extended, tail) = self.extend(slice, source[1], None);
        match self.is_extension(more) {
            true => self.clear_elements(elem, tail, source[1]),
            false => self.move_elements(elem, tail, source[0], source[1]),
        }
        extended.into()
    }

    pub(super) fn copy_slice(&mut self, to: Value, from: Value) -> Operand {
        let (target, source) = (self.scalars(to), self.scalars(from));
        let is_shorter = self.b.compare(Compare::SignedLt, source[1], target[1]);
        let count = self.b.select(is_shorter, source[1], target[1]);
        self.move_elements(self.elem_of(to), target[0], source[0], count);
        count
    }

    fn move_elements(&mut self, elem: Type, to: Operand, from: Operand, count: Operand) {
        if elem.has_pointers() {
            let layout = self.statics.layout(elem);
            self.b.call(Routine::CopySlice, &[layout, to, count, from, count]);
            return;
        }
        match self.b.with(Binary::Mul, count, elem.size()) {
            Operand::Const(_, size) => self.b.copy(to, from, size, false),
            size => drop(self.b.call(Routine::MoveBytes, &[to, from, size])),
        }
    }

    pub(super) fn clear_slice(&mut self, slice: Value) {
        let header = self.scalars(slice);
        self.clear_elements(self.elem_of(slice), header[0], header[1]);
    }

    fn clear_elements(&mut self, elem: Type, address: Operand, count: Operand) {
        match self.b.with(Binary::Mul, count, elem.size()) {
            // Without elements the address may be that of the next object, whose type the barrier would read.
            size if elem.has_pointers() => {
                let has_elements = self.b.is_nonzero(size);
                self.b.unless(has_elements, false, &[], |b| {
                    b.call(Routine::ClearPointers, &[address, size]);
                    Operands::new()
                });
            }
            Operand::Const(_, size) => self.b.clear(address, size, false),
            size => drop(self.b.call(Routine::ClearBytes, &[address, size])),
        }
    }

    /// Room in the frame for a result that does not escape, or else nil.
    fn buffer(&mut self, placement: Placement, elem: Type, len: u64) -> Operand {
        if placement == Placement::Stack { self.slot(Type::array(elem, len)) } else { Operand::NIL }
    }

    pub(super) fn concat(&mut self, parts: &[Value], result: Type, placement: Placement) -> Lowered {
        let mut args = vec![self.buffer(placement, Type::uint8(), STRING_BUFFER)];
        let [for_string, for_bytes] = match parts.len() {
            2 => [Routine::ConcatString2, Routine::ConcatBytes2],
            3 => [Routine::ConcatString3, Routine::ConcatBytes3],
            4 => [Routine::ConcatString4, Routine::ConcatBytes4],
            5 => [Routine::ConcatString5, Routine::ConcatBytes5],
            _ => [Routine::ConcatStrings, Routine::ConcatBytes],
        };
        if (2..=5).contains(&parts.len()) {
            args.extend(parts.iter().flat_map(|&part| self.scalars(part)));
        } else {
            let count = parts.len() as u64;
            let strings = Lowered::tuple(parts.iter().map(|&part| self.get(part)));
            let array = self.stage(&strings, Type::array(Type::string(), count));
            args.extend([array, Operand::word(count), Operand::word(count)]);
        }
        Lowered::Flat(self.b.call(if result.is_string() { for_string } else { for_bytes }, &args))
    }

    pub(super) fn string_as_bytes(&mut self, string: Value) -> Lowered {
        let header = self.scalars(string);
        // The bytes of an empty string are not nil.
        let has_bytes = self.b.is_nonzero(header[1]);
        [self.b.select(has_bytes, header[0], Operand::address(Variable::ZeroBase.symbol())), header[1], header[1]]
            .into()
    }

    pub(super) fn convert_string(&mut self, value: Value, placement: Placement) -> Lowered {
        let (source, to) = (self.inst(value).args[0], self.type_of(value));
        let (from, x) = (self.type_of(source), self.scalars(source));
        if let Some(elem) = to.elem() {
            if let (true, Op::String(text)) = (is_bytes(to), &self.inst(source).op) {
                return self.constant_bytes(x[0], text.len() as u64, placement);
            }
            let callee = if is_bytes(to) { Routine::StringToBytes } else { Routine::StringToRunes };
            let buffer = self.buffer(placement, elem, STRING_BUFFER);
            return Lowered::Flat(self.b.call(callee, &[buffer, x[0], x[1]]));
        }
        if self.uses.can_borrow(value) {
            return [x[0], x[1]].into();
        }
        let buffer = self.buffer(placement, Type::uint8(), if from.is_integer() { UTF8_MAX } else { STRING_BUFFER });
        Lowered::Flat(if from.is_integer() {
            let code_point = self.index(source);
            self.b.call(Routine::RuneToString, &[buffer, code_point])
        } else if is_bytes(from) {
            self.b.call(Routine::BytesToString, &[buffer, x[0], x[1]])
        } else {
            self.b.call(Routine::RunesToString, &[buffer, x[0], x[1], x[2]])
        })
    }

    /// `[]byte("text")` has exactly the capacity that it needs.
    fn constant_bytes(&mut self, text: Operand, len: u64, placement: Placement) -> Lowered {
        let ty = Type::array(Type::uint8(), len);
        let in_frame = placement == Placement::Stack && len <= MAX_CONSTANT_BUFFER;
        let array = if in_frame { self.slot(ty) } else { self.new_object(ty) };
        self.fresh = None;
        self.b.copy(array, text, len, false);
        [array, Operand::word(len), Operand::word(len)].into()
    }
}
