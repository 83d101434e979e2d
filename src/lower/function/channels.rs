//! Channels and `select`.

use gantry_contract::Routine;
use gantry_contract::layout::select_case;
use gantry_lir::{Binary, Scalar};
use gantry_ssa::Value;
use gantry_types::Type;

use super::Lowering;
use super::value::Lowered;
use crate::abi::{WORD, is_block, stand_in};
use crate::emit::Operand;
use crate::statics::Data;

const NO_CASE: Operand = Operand::Const(Scalar::I64, u64::MAX);

/// One case of a `select`.
#[derive(Clone, Copy)]
struct Case {
    channel: Operand,
    /// The value to send, or room for the one received.
    address: Operand,
    received: Option<Type>,
}

impl Lowering<'_> {
    pub(super) fn make_chan(&mut self, ty: Type, size: Value) -> Operand {
        let args = [self.descriptor(ty), self.index(size)];
        self.b.call_for_value(Routine::MakeChan, &args)
    }

    pub(super) fn send(&mut self, channel: Value, value: Value) {
        let address = self.address_of(value);
        self.call_for_effect(Routine::Send, &[self.scalar(channel), address]);
    }

    fn receive_case(&mut self, channel: Value) -> Case {
        let elem = self.type_of(channel).elem().expect("a channel");
        let address = if is_block(elem) { self.slot(elem) } else { self.scratch(elem) };
        // The sender's write barrier reads what it overwrites.
        if elem.has_pointers() {
            self.reset(address, elem);
            self.zero_out(address, elem);
        }
        Case { channel: self.scalar(channel), address, received: Some(elem) }
    }

    fn received_value(&mut self, case: Case) -> Option<Lowered> {
        case.received.map(|elem| self.view(case.address, elem))
    }

    pub(super) fn receive(&mut self, channel: Value, comma_ok: bool) -> Lowered {
        let case = self.receive_case(channel);
        let args = [case.channel, case.address];
        let ok = match comma_ok {
            true => self.b.call(Routine::ReceiveOk, &args),
            false => self.b.call(Routine::Receive, &args),
        };
        let value = self.received_value(case).expect("the case receives");
        if comma_ok { Lowered::tuple([value, Lowered::Flat(ok)]) } else { value }
    }

    pub(super) fn select(&mut self, args: &[Value], sends: &[bool], blocking: bool) -> Lowered {
        let mut args = args.iter().copied();
        let mut next = || args.next().expect("each case has its operands");
        let case = |&sends: &bool| match sends {
            true => Case { channel: self.scalar(next()), address: self.address_of(next()), received: None },
            false => self.receive_case(next()),
        };
        let cases: Vec<Case> = sends.iter().map(case).collect();
        let outcome = match *cases {
            [] => {
                if blocking {
                    self.call_for_effect(Routine::Block, &[]);
                }
                [NO_CASE, Operand::FALSE]
            }
            [only] => self.select_one(only, blocking),
            _ => self.select_many(&cases, blocking),
        };
        let received: Vec<Lowered> = cases.iter().filter_map(|&case| self.received_value(case)).collect();
        Lowered::tuple(outcome.map(Lowered::from).into_iter().chain(received))
    }

    /// The chosen case, and whether it received a sent value.
    fn select_one(&mut self, Case { channel, address, received }: Case, blocking: bool) -> [Operand; 2] {
        let b = &mut self.b;
        let (chosen, ok) = match (received.is_some(), blocking) {
            (true, true) => (Operand::TRUE, b.call_for_value(Routine::ReceiveOk, &[channel, address])),
            (true, false) => {
                let outcome = b.call(Routine::TryReceive, &[address, channel]);
                (outcome[0], outcome[1])
            }
            (false, true) => {
                b.call(Routine::Send, &[channel, address]);
                (Operand::TRUE, Operand::FALSE)
            }
            (false, false) => (b.call_for_value(Routine::TrySend, &[channel, address]), Operand::FALSE),
        };
        [b.select(chosen, Operand::word(0), NO_CASE), ok]
    }

    /// For the reports of the race detector.
    fn places_of_cases(&mut self, count: u64) -> Operand {
        let places = self.scratch(Type::array(Type::uintptr(), count));
        self.b.call(Routine::NoteSelectCase, &[places]);
        let place = self.b.load(Scalar::I64, places, 0);
        (1..count).for_each(|case| self.b.store(places, case * WORD, place));
        places
    }

    fn select_many(&mut self, cases: &[Case], blocking: bool) -> [Operand; 2] {
        // The runtime wants the sends first.
        let mut order: Vec<usize> = (0..cases.len()).collect();
        order.sort_by_key(|&index| cases[index].received.is_some());
        let count = cases.len() as u64;
        let table = self.scratch(Type::array(stand_in(&select_case::LAYOUT), count));
        for (row, &index) in (0..).zip(&order) {
            self.b.store(table, select_case::SIZE * row + select_case::CHANNEL, cases[index].channel);
            self.b.store(table, select_case::SIZE * row + select_case::VALUE, cases[index].address);
        }
        let workspace = self.scratch(Type::array(Type::uint16(), 2 * count));
        let sends = cases.iter().filter(|case| case.received.is_none()).count() as u64;
        let counts = [sends, count - sends].map(Operand::word);
        let places = if self.has_races() { self.places_of_cases(count) } else { Operand::NIL };
        let args = [table, workspace, places, counts[0], counts[1], Operand::bool(blocking)];
        let outcome = self.b.call(Routine::Select, &args);
        if order.is_sorted() {
            return [outcome[0], outcome[1]];
        }
        let indices = [-1].into_iter().chain(order.iter().map(|&index| index as i64));
        let bytes: Vec<u8> = indices.flat_map(i64::to_le_bytes).collect();
        let indices = self.statics.constant(Data::from_bytes(bytes), WORD * (count + 1));
        let row = self.b.with(Binary::Add, outcome[0], 1);
        let address = self.element_address(indices, row, WORD);
        [self.b.load(Scalar::I64, address, 0), outcome[1]]
    }
}
