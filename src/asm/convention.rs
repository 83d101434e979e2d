//! Where each calling convention puts a function's parameters and results.

use gantry_contract::Register;
use gantry_contract::amd64::MACHINE;
use gantry_object::{AsmClass, AsmScalar, AsmSignature, AsmValue};

use crate::name::Abi;
use crate::register::{AX, BX, CX, DI, General, R8, R9, R10, R11, Reg, SI};

const fn generals<const N: usize>(registers: &[Register]) -> [General; N] {
    let (mut generals, mut index) = ([AX; N], 0);
    while index < N {
        generals[index] = General(registers[index].encoding);
        index += 1;
    }
    generals
}

macro_rules! native_bank {
    ($bank:expr) => {
        Bank {
            integers: &generals::<{ $bank.integers.len() }>($bank.integers),
            floats: $bank.floats as u32,
            floats_taken: 0,
        }
    };
}

pub const CALLEE_SAVED: [General; MACHINE.callee_saved.len()] = generals(MACHINE.callee_saved);
const NATIVE_ARGUMENTS: Bank = native_bank!(MACHINE.arguments);
const NATIVE_RESULTS: Bank = native_bank!(MACHINE.results);
const INTERNAL: Bank = Bank { integers: &[AX, BX, CX, DI, SI, R8, R9, R10, R11], floats: 15, floats_taken: 0 };

/// The registers that are still free.
#[derive(Clone, Copy)]
struct Bank {
    integers: &'static [General],
    floats: u32,
    floats_taken: u32,
}

impl Bank {
    fn take(&mut self, class: AsmClass) -> Option<Reg> {
        if class != AsmClass::Float {
            return self.integers.split_off_first().copied().map(Reg::General);
        }
        (self.floats_taken < self.floats).then(|| {
            self.floats_taken += 1;
            Reg::vector(self.floats_taken - 1)
        })
    }

    /// Takes a register for each scalar of the value, or none.
    fn take_all(&mut self, value: &AsmValue) -> Option<Vec<Reg>> {
        let mut rest = *self;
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
    Registers(Vec<Reg>),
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
    pub fn new(signature: &AsmSignature, abi: Abi) -> GoCall {
        let mut frame = Area::default();
        let [params, results] = [&signature.params, &signature.results].map(|values| {
            let mut bank = INTERNAL;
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
    Register(Reg),
    /// At this offset among the stack arguments.
    Stack(i64),
}

/// A signature under the convention of compiled code.
pub struct NativeCall {
    /// For each parameter, its scalars or the pointer to its block.
    pub params: Vec<Vec<Slot>>,
    pub results: Vec<Home>,
    /// The size of the results, if they go through a pointer. That pointer is in `DI`.
    pub result_area: Option<i64>,
    pub context: Slot,
    /// Without the context.
    pub stack_bytes: i64,
}

impl NativeCall {
    pub fn new(signature: &AsmSignature) -> NativeCall {
        let (mut bank, mut area) = (NATIVE_RESULTS, Area::default());
        let in_registers: Option<Vec<Home>> =
            signature.results.iter().map(|value| bank.take_all(value).map(Home::Registers)).collect();
        let in_memory =
            signature.results.iter().map(|value| Home::Memory(area.place(value.size, value.align))).collect();
        let result_area = in_registers.is_none().then(|| area.end_word());

        let (mut bank, mut stack) = (NATIVE_ARGUMENTS, Area::default());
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
