//! A copy of a function's first arguments, which tracebacks print. The collector does not scan it.

use gantry_lir::SlotData;
use gantry_object::frame_map::shown::{CLOSE, MORE, OPEN};
use gantry_ssa::Op;
use gantry_types::{Basic, Kind, Type};

use super::Lowering;
use super::value::Lowered;
use crate::abi::{WORD, flatten, integer_of_size};
use crate::emit::Operand;

/// As in gc's tracebacks. An aggregate that shows nothing counts as an item too.
const MOST_ITEMS: usize = 10;
const MOST_BRACES: usize = 5;

struct Scalar {
    parameter: usize,
    offset: u64,
    size: u64,
}

/// What is printed for a list of parameters.
#[derive(Default)]
struct Excerpt {
    form: Vec<u8>,
    scalars: Vec<Scalar>,
    items: usize,
}

/// The offsets and types of a value's parts, or `None` for a scalar. Of an array, no more than can be shown.
fn parts(ty: Type) -> Option<Vec<(u64, Type)>> {
    let repeated = |part: Type, count: u64| (0..count).map(|index| (index * part.size(), part)).collect();
    Some(match ty.under() {
        Kind::Basic(Basic::String) | Kind::Interface(_) | Kind::Basic(Basic::Complex128) => {
            repeated(Type::uintptr(), 2)
        }
        Kind::Basic(Basic::Complex64) => repeated(Type::float32(), 2),
        Kind::Slice(_) => repeated(Type::uintptr(), 3),
        Kind::Array(elem, length) => repeated(elem, length.min(MOST_ITEMS as u64 + 1)),
        Kind::Struct(fields) => ty.field_offsets().iter().copied().zip(fields.iter().map(|field| field.ty)).collect(),
        _ => return None,
    })
}

impl Excerpt {
    /// Each value is a parameter's index, an offset in it, and a type.
    fn add_list(&mut self, values: impl Iterator<Item = (usize, u64, Type)>, braces: usize) {
        for (parameter, offset, ty) in values {
            if self.items == MOST_ITEMS {
                return self.form.push(MORE);
            }
            match parts(ty) {
                Some(parts) => self.add_aggregate(parameter, offset, &parts, braces + 1),
                None => {
                    self.form.push(ty.size() as u8);
                    self.scalars.push(Scalar { parameter, offset, size: ty.size() });
                    self.items += 1;
                }
            }
        }
    }

    fn add_aggregate(&mut self, parameter: usize, start: u64, parts: &[(u64, Type)], braces: usize) {
        self.form.push(OPEN);
        if braces == MOST_BRACES || parts.is_empty() {
            self.form.extend((braces == MOST_BRACES).then_some(MORE));
            self.items += 1;
        } else {
            self.add_list(parts.iter().map(|&(offset, ty)| (parameter, start + offset, ty)), braces);
        }
        self.form.push(CLOSE);
    }
}

impl Lowering<'_> {
    pub(super) fn show_arguments(&mut self) {
        let params = &self.source.blocks[self.block].params;
        if params.is_empty() {
            return;
        }
        // A debugger must find the parameters while they are copied.
        for &value in &self.source.blocks[self.block].insts {
            let Op::Note(index) = self.inst(value).op else { break };
            self.note(index);
        }
        let mut excerpt = Excerpt::default();
        excerpt.add_list(params.iter().enumerate().map(|(index, &param)| (index, 0, self.type_of(param))), 0);
        let size = WORD * excerpt.scalars.len().max(1) as u64;
        let slot = self.b.slot(SlotData { size, align: WORD as u32, shown: excerpt.form, ..SlotData::default() });
        // Without a line the copies are part of the prologue, which a debugger steps over.
        let site = std::mem::take(&mut self.b.site);
        if excerpt.scalars.is_empty() {
            // A slot that nothing mentions is dropped.
            self.b.store(slot, 0, Operand::word(0));
        }
        for (index, scalar) in (0..).zip(excerpt.scalars) {
            let param = params[scalar.parameter];
            let value = match self.values[param] {
                Lowered::Memory(address) => self.b.load(integer_of_size(scalar.size), address, scalar.offset),
                ref flat => {
                    let parts = flatten(self.type_of(param)).expect("a parameter is flat or in memory");
                    flat.scalars()[parts.partition_point(|part| u64::from(part.offset) < scalar.offset)]
                }
            };
            self.b.store(slot, index * WORD, value);
        }
        self.b.site = site;
    }
}
