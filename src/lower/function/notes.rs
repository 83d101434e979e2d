//! Turns the notes for a debugger from Go values into scalars.

use gantry_lir as lir;
use gantry_object::variables::{Base, Location, Part, Place, Variable, type_key};
use gantry_ssa::{Notes, Op, Value};
use smallvec::{SmallVec, smallvec};

use super::Lowering;
use super::value::{Lowered, scalar_range};
use crate::abi::flatten;
use crate::emit::Operand;

/// How many instructions without code are looked through for one note.
const LONGEST_SEARCH: u32 = 32;

type Known = SmallVec<[Option<Operand>; 8]>;

pub fn declare(notes: &Notes) -> lir::Notes {
    let variables = notes.variables.iter().map(|variable| Variable {
        name: variable.name,
        ty: type_key(&variable.ty.link_string()),
        size: variable.ty.size(),
        scope: variable.scope,
        line: variable.line,
        role: variable.role,
        spans: Vec::new(),
    });
    lir::Notes { scopes: notes.scopes.clone(), variables: variables.collect(), notes: Vec::new() }
}

fn place(operand: Operand) -> Place {
    let (base, addend) = match operand {
        Operand::Const(_, bits) => (Base::Const(bits), 0),
        Operand::Value(value) => (Base::Value(value.as_u32()), 0),
        Operand::Offset(value, offset) => (Base::Value(value.as_u32()), offset),
        Operand::Slot(slot, offset) => (Base::Slot(slot.as_u32()), offset),
        Operand::Symbol(symbol, offset) => (Base::Address(symbol), offset),
    };
    Place { base, addend }
}

impl Lowering<'_> {
    pub(super) fn note(&mut self, index: u32) {
        let note = self.source.debug.notes[index as usize];
        let location = note.value.and_then(|value| self.location(value, note.indirections));
        let notes = &mut self.b.function.debug.notes;
        notes.push((note.variable, location));
        let op = lir::Op::Note(notes.len() as u32 - 1);
        self.b.inst(op, &[], &[]);
    }

    fn location(&mut self, value: Value, indirections: u8) -> Option<Location> {
        if let Lowered::Memory(address) = self.values[value] {
            return Some(Location::Memory(place(address)));
        }
        let known = self.known_scalars(value, &mut { LONGEST_SEARCH })?;
        let part = |(part, operand): (&crate::abi::Part, Option<Operand>)| {
            Some(Part { offset: part.offset, size: part.scalar.bytes() as u8, place: place(operand?) })
        };
        Some(match indirections {
            0 => Location::Parts(flatten(self.type_of(value))?.iter().zip(known).filter_map(part).collect()),
            1 => Location::Memory(place(known[0]?)),
            _ => Location::Indirect(place(known[0]?)),
        })
    }

    /// The scalars of a flat value. One that was dropped as unused may still be made of some that were not.
    fn known_scalars(&mut self, value: Value, budget: &mut u32) -> Option<Known> {
        if let Lowered::Flat(scalars) = &self.values[value]
            && !scalars.is_empty()
        {
            return Some(scalars.iter().copied().map(Some).collect());
        }
        let inst = self.inst(value);
        let count = (!super::value::is_tuple(inst.ty)).then(|| flatten(inst.ty))??.len();
        let unknown: Known = smallvec![None; count];
        let Some(rest) = budget.checked_sub(1) else { return Some(unknown) };
        *budget = rest;
        let mut of = |this: &mut Self, index: usize| this.known_scalars(inst.args[index], budget);
        let known = match inst.op {
            Op::Int(_) | Op::Float(_) | Op::String(_) | Op::Zero | Op::Global(_) => {
                Some(self.evaluate(value, inst).scalars().iter().copied().map(Some).collect())
            }
            // Another interface type has another itab.
            Op::Retype if !inst.ty.is_interface() || inst.ty == self.type_of(inst.args[0]) => of(self, 0),
            Op::Compose | Op::Header => {
                let members: Option<Vec<Known>> = (0..inst.args.len()).map(|index| of(self, index)).collect();
                members.map(|members| members.into_iter().flatten().collect())
            }
            Op::Field(index) => match &self.values[inst.args[0]] {
                Lowered::Members(members) => match &members[index as usize] {
                    Lowered::Flat(scalars) => Some(scalars.iter().copied().map(Some).collect()),
                    _ => None,
                },
                _ => of(self, 0).map(|whole| whole[scalar_range(self.type_of(inst.args[0]), index as usize)].into()),
            },
            Op::WithField(index) => of(self, 0).zip(of(self, 1)).map(|(mut whole, field)| {
                whole[scalar_range(inst.ty, index as usize)].copy_from_slice(&field);
                whole
            }),
            _ => None,
        };
        Some(known.filter(|known| known.len() == count).unwrap_or(unknown))
    }
}
