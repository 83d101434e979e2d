//! Conversions to interfaces, and type assertions.

use gantry_contract::constant::ZEROS_BYTES;
use gantry_contract::layout::{descriptor, itab};
use gantry_contract::{Routine, Variable};
use gantry_lir::{Access, Compare, Scalar};
use gantry_ssa::{Placement, Value};
use gantry_types::{Kind, Type, implements_at_run_time};

use super::Lowering;
use super::value::Lowered;
use crate::abi::{WORD, flatten};
use crate::emit::{Operand, Operands};
use crate::statics::Data;

// A type switch reads the hash without knowing which of the two it has.
const _: () = assert!(itab::HASH == descriptor::HASH);

/// Where a value lies while an interface holds it.
enum Home<'a> {
    /// In the data word itself.
    Word(Operand),
    Zeros,
    /// Among the runtime's small integers.
    Table(Operand),
    /// The linker knows these scalars.
    Constant(&'a [Operand]),
    /// It takes a copy.
    Own,
}

fn home_of(value: &Lowered, ty: Type) -> Home<'_> {
    let scalars = match value {
        Lowered::Flat(scalars) => &scalars[..],
        Lowered::Zero => return Home::Zeros,
        Lowered::Memory(_) | Lowered::Members(_) => return Home::Own,
    };
    match *scalars {
        [word] if ty.is_direct_interface() => Home::Word(word),
        _ if scalars.iter().all(|scalar| scalar.is_zero()) => Home::Zeros,
        [byte] if ty.size() == 1 => Home::Table(byte),
        [small @ Operand::Const(_, ..256)] if ty.is_integer() => Home::Table(small),
        _ if scalars.iter().all(|scalar| scalar.is_static()) => Home::Constant(scalars),
        _ => Home::Own,
    }
}

fn has_methods(interface: Type) -> bool {
    interface.as_interface().is_some_and(|interface| !interface.methods.is_empty())
}

impl Lowering<'_> {
    pub(super) fn make_interface(&mut self, value: Value, interface: Type, placement: Placement) -> Lowered {
        let tab = self.statics.interface_tab(self.type_of(value), interface);
        [Operand::address(tab), self.data_word(value, placement)].into()
    }

    /// Read-only memory that holds the type's zero value.
    pub(super) fn zero_memory(&mut self, ty: Type) -> Operand {
        match ty.size() {
            ..=ZEROS_BYTES => Operand::address(Variable::Zeros.symbol()),
            size => self.statics.constant(Data::default(), size),
        }
    }

    fn data_word(&mut self, value: Value, placement: Placement) -> Operand {
        let (lowered, ty) = (self.get(value), self.type_of(value));
        match home_of(&lowered, ty) {
            Home::Word(word) => word,
            Home::Zeros => self.zero_memory(ty),
            Home::Table(integer) => {
                let index = self.b.resize(integer, Scalar::I64, false);
                self.element_address(Operand::address(Variable::SmallIntegers.symbol()), index, WORD)
            }
            Home::Constant(scalars) => self.static_copy(scalars, ty),
            Home::Own if placement == Placement::Stack => self.spill(&lowered, ty),
            Home::Own => self.heap_copy(&lowered, ty),
        }
    }

    fn static_copy(&mut self, scalars: &[Operand], ty: Type) -> Operand {
        let mut data = Data::default();
        for (part, &scalar) in flatten(ty).expect("the type is flat").iter().zip(scalars) {
            data.put(part.offset.into(), scalar);
        }
        self.statics.constant(data, ty.size())
    }

    /// The runtime's conversions allocate nothing for small integers, empty strings and nil slices.
    fn heap_copy(&mut self, value: &Lowered, ty: Type) -> Operand {
        match value {
            &Lowered::Memory(address) => {
                let callee = if ty.has_pointers() { Routine::Box } else { Routine::BoxUnscanned };
                let layout = self.statics.layout(ty);
                return self.b.call_for_value(callee, &[layout, address]);
            }
            Lowered::Flat(scalars) => {
                let sole = ty.innermost();
                let integer = crate::abi::integer_of_size(ty.size());
                let fills = scalars.len() == 1 && u64::from(self.b.scalar(scalars[0]).bytes()) == ty.size();
                if fills {
                    let callee = match integer {
                        Scalar::I16 => Routine::Box16,
                        Scalar::I32 => Routine::Box32,
                        _ => Routine::Box64,
                    };
                    let bits = self.b.bitcast(scalars[0], integer);
                    return self.b.call_for_value(callee, &[bits]);
                } else if sole.is_string() {
                    return self.b.call_for_value(Routine::BoxString, scalars);
                } else if matches!(sole.under(), Kind::Slice(_)) {
                    return self.b.call_for_value(Routine::BoxSlice, scalars);
                }
            }
            Lowered::Zero | Lowered::Members(_) => {}
        }
        let object = self.new_object(ty);
        self.store(object, value, ty);
        object
    }

    /// The descriptor of what an interface holds, or nil.
    fn dynamic_type(&mut self, interface: Value) -> Operand {
        let tab = self.scalar(interface);
        if !has_methods(self.type_of(interface)) {
            return tab;
        }
        let holds_value = self.b.is_nonzero(tab);
        self.b.unless(holds_value, false, &[Operand::NIL], |b| {
            smallvec::smallvec![b.load_as(Access::Constant, Scalar::Ptr, tab, itab::TYPE)]
        })[0]
    }

    pub(super) fn type_hash(&mut self, interface: Value) -> Operand {
        let tab = self.scalar(interface);
        self.b.load_as(Access::Constant, Scalar::I32, tab, itab::HASH)
    }

    /// The first word of the value as another interface. It is nil if that fails and may.
    fn tab_as(&mut self, value: Value, interface: Type, can_fail: bool) -> Operand {
        let dynamic = self.dynamic_type(value);
        if has_methods(interface) {
            let (callee, assertion) =
                (self.statics.cached_assert_function(), self.statics.assertion(interface, can_fail));
            return self.b.call_symbol(callee, &[assertion, dynamic], &[Scalar::Ptr])[0];
        }
        if !can_fail {
            let (holds_value, wanted) = (self.b.is_nonzero(dynamic), self.descriptor(interface));
            self.b.check(holds_value, Routine::PanicAssertNil, &[wanted]);
        }
        dynamic
    }

    pub(super) fn first_interface(&mut self, value: Value, cases: &[Value]) -> Lowered {
        let (dynamic, cases) = (self.dynamic_type(value), Vec::from_iter(cases.iter().map(|&case| self.type_of(case))));
        let (callee, switch) = (self.statics.cached_switch_function(), self.statics.interface_switch(&cases));
        let found = self.b.call_symbol(callee, &[switch, dynamic], &[Scalar::I64, Scalar::Ptr]);
        Lowered::tuple([found[0].into(), self.b.bitcast(found[1], Scalar::I64).into()])
    }

    pub(super) fn change_interface(&mut self, value: Value, to: Type) -> Lowered {
        if self.type_of(value) == to {
            return self.get(value);
        }
        [self.tab_as(value, to, true), self.scalars(value)[1]].into()
    }

    pub(super) fn type_assert(&mut self, value: Value, to: Type, comma_ok: bool) -> Lowered {
        let (words, from) = (self.scalars(value), self.type_of(value));
        if to.is_interface() {
            let tab = self.tab_as(value, to, comma_ok);
            if !comma_ok {
                return [tab, words[1]].into();
            }
            let ok = self.b.is_nonzero(tab);
            return Lowered::tuple([[tab, self.b.select(ok, words[1], Operand::NIL)].into(), ok.into()]);
        }
        // In an instance of a generic function the assertion may be one that cannot hold.
        let expected =
            (!has_methods(from) || implements_at_run_time(to, from)).then(|| self.statics.interface_tab(to, from));
        let ok = match (expected, words[0]) {
            (None, _) => Operand::FALSE,
            (Some(expected), Operand::Symbol(actual, _)) => Operand::bool(actual == expected),
            (Some(expected), tab) => self.b.compare(Compare::Eq, tab, Operand::address(expected)),
        };
        if comma_ok {
            return Lowered::tuple([self.unbox_if(ok, words[1], to), ok.into()]);
        }
        let panic = if has_methods(from) { Routine::PanicAssertInterface } else { Routine::PanicAssertAny };
        let args = [words[0], self.descriptor(to), self.descriptor(from)];
        self.b.check(ok, panic, &args);
        if to.is_direct_interface() { words[1].into() } else { self.read(words[1], to) }
    }

    /// The value behind a data word if `ok`, and else the zero value. It takes no branch.
    fn unbox_if(&mut self, ok: Operand, data: Operand, ty: Type) -> Lowered {
        if ty.is_direct_interface() {
            return self.b.select(ok, data, Operand::NIL).into();
        }
        if ty.size() == 0 {
            return Lowered::Flat(Operands::new());
        }
        let zero = self.zero_memory(ty);
        let address = self.b.select(ok, data, zero);
        self.read(address, ty)
    }
}
