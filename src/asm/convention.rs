//! Where each calling convention puts a function's parameters and results.

use std::ops::Range;

use gantry_contract::Machine;
use gantry_object::{AsmClass, AsmScalar, AsmSignature, AsmValue};

use crate::name::Abi;
use crate::register::Register;

/// The registers of one processor's conventions.
pub struct Conventions {
    /// For compiled code.
    pub machine: &'static Machine,
    /// Those of `ABIInternal`, for parameters and results alike.
    pub integers: &'static [u8],
    pub floats: u8,
    /// Where gc passes a closure.
    pub context: u8,
}

/// The registers that are still free.
#[derive(Clone)]
struct Bank {
    integers: std::vec::IntoIter<u8>,
    floats: Range<u8>,
}

impl Bank {
    fn native(bank: &gantry_contract::Bank) -> Bank {
        let integers: Vec<u8> = bank.integers.iter().map(|register| register.encoding).collect();
        Bank { integers: integers.into_iter(), floats: 0..bank.floats as u8 }
    }

    fn internal(conventions: &Conventions) -> Bank {
        Bank { integers: Vec::from(conventions.integers).into_iter(), floats: 0..conventions.floats }
    }

    fn take(&mut self, class: AsmClass) -> Option<Register> {
        match class {
            AsmClass::Float => self.floats.next().map(Register::Float),
            _ => self.integers.next().map(Register::Integer),
        }
    }

    /// Takes a register for each scalar of the value, or none.
    fn take_all(&mut self, value: &AsmValue) -> Option<Vec<Register>> {
        let mut rest = self.clone();
        let registers = value.scalars.as_ref()?.iter().map(|scalar| rest.take(scalar.class)).collect::<Option<_>>()?;
        *self = rest;
        Some(registers)
    }
}

/// Lays values out one after another, like the fields of a struct.
#[derive(Default)]
struct Area(i64);

impl Area {
    fn place(&mut self, size: u64, align: u32) -> i64 {
        let offset = (self.0 as u64).next_multiple_of(align.max(1).into());
        self.0 = (offset + size) as i64;
        offset as i64
    }

    fn end_word(&mut self) -> i64 {
        self.place(0, 8)
    }
}

pub fn scalars(value: &AsmValue) -> &[AsmScalar] {
    value.scalars.as_deref().unwrap_or_default()
}

/// Where a value is, whole.
pub enum Home {
    Registers(Vec<Register>),
    /// At this offset in the argument frame, or from the result pointer.
    Memory(i64),
}

/// A signature under `ABI0` or `ABIInternal`.
pub struct GoCall {
    pub params: Vec<Home>,
    pub results: Vec<Home>,
    /// For each parameter that is in registers, its place in the frame.
    pub spills: Vec<i64>,
    pub frame_size: i64,
}

impl GoCall {
    pub fn new(signature: &AsmSignature, abi: Abi, conventions: &Conventions) -> GoCall {
        let mut frame = Area::default();
        let [params, results] = [&signature.params, &signature.results].map(|values| {
            let mut bank = Bank::internal(conventions);
            let homes = values.iter().map(|value| {
                let registers = if abi == Abi::Internal && value.size > 0 { bank.take_all(value) } else { None };
                registers.map_or_else(|| Home::Memory(frame.place(value.size, value.align)), Home::Registers)
            });
            let homes: Vec<Home> = homes.collect();
            frame.end_word();
            homes
        });
        let spills = (params.iter().zip(&signature.params))
            .filter(|(home, _)| matches!(home, Home::Registers(_)))
            .map(|(_, value)| frame.place(value.size, value.align))
            .collect();
        GoCall { params, results, spills, frame_size: frame.end_word() }
    }
}

/// Where one native argument is.
#[derive(Clone, Copy)]
pub enum Slot {
    Register(Register),
    /// At this offset among the stack arguments.
    Stack(i64),
}

/// A signature under the convention of compiled code.
pub struct NativeCall {
    /// For each parameter, its scalars or the pointer to its block.
    pub params: Vec<Vec<Slot>>,
    pub results: Vec<Home>,
    /// The size of the results, if they go through a pointer. That pointer is the first argument.
    pub result_area: Option<i64>,
    pub context: Slot,
    /// Without the context.
    pub stack_bytes: i64,
}

impl NativeCall {
    pub fn new(signature: &AsmSignature, machine: &Machine) -> NativeCall {
        let (mut bank, mut area) = (Bank::native(&machine.results), Area::default());
        let in_registers: Option<Vec<Home>> =
            signature.results.iter().map(|value| bank.take_all(value).map(Home::Registers)).collect();
        let in_memory =
            signature.results.iter().map(|value| Home::Memory(area.place(value.size, value.align))).collect();
        let result_area = in_registers.is_none().then(|| area.end_word());

        let (mut bank, mut stack) = (Bank::native(&machine.arguments), Area::default());
        if result_area.is_some() {
            bank.take(AsmClass::Pointer);
        }
        let mut slot = |class| bank.take(class).map_or_else(|| Slot::Stack(stack.place(8, 8)), Slot::Register);
        let params = signature.params.iter().map(|value| match &value.scalars {
            Some(scalars) => scalars.iter().map(|scalar| slot(scalar.class)).collect(),
            None => vec![slot(AsmClass::Pointer)],
        });
        let params = params.collect();
        let context = bank.take(AsmClass::Pointer).map_or(Slot::Stack(stack.0), Slot::Register);
        NativeCall { params, results: in_registers.unwrap_or(in_memory), result_area, context, stack_bytes: stack.0 }
    }
}
