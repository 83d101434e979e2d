//! Reports a function's entry, exit, reads and writes to the race detector.
//!
//! Maps, channels and allocation report from within the runtime. An access is left out only if it is to the function's
//! own frame, or repeats one since which nothing can have synchronised.

use gantry_base::{Set, Site};
use gantry_contract::Routine;
use gantry_ssa::{Binary, Block, Exit, Function, Op, Placement, Value, Watch};
use gantry_types::{Kind, Type};

use crate::Rewriter;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Access {
    Read,
    Write,
}

/// An address as a value and a constant offset.
type Place = (Value, u64);

struct Watcher<'a> {
    code: Rewriter<'a>,
    /// What has been reported since the last call, each with its size.
    reported: Set<(Place, u64, Access)>,
}

pub fn watch(function: &mut Function) {
    if !matches!(function.attributes.watch, Watch::Frames | Watch::Accesses) {
        return;
    }
    let order = function.reverse_postorder();
    if function.attributes.watch == Watch::Accesses {
        order.iter().for_each(|&block| watch_accesses(function, block));
    }
    let needs_frame = |block: &Block| {
        let data = &function.blocks[*block];
        matches!(data.exit, Exit::Panic(_)) || data.insts.iter().any(|&value| !is_quiet(&function.values[value].op))
    };
    if order.iter().any(needs_frame) {
        watch_frame(function, &order);
    }
}

/// Whether the instruction calls nothing that could report or synchronise.
fn is_quiet(op: &Op) -> bool {
    use Op::*;
    matches!(op, Param | FreeVar(_) | Int(_) | Float(_) | String(_) | Zero | Global(_) | TypeDescriptor(_) | Note(_))
        || matches!(op, Unary(_) | Binary(_) | Compare(_) | Convert | Retype | Compose | Field(_) | WithField(_))
        || matches!(op, Load | Store | Copy | Clear | FieldAddr(_) | IndexAddr | PtrAdd | NilCheck | BoundsCheck(_))
        || matches!(op, Len | Cap | Data | Header | Slice | Alloc(Placement::Stack))
        || matches!(op, Intrinsic(intrinsic) if intrinsic.is_pure())
}

fn watch_frame(function: &mut Function, order: &[Block]) {
    // The detector finds the caller by this frame's return address.
    function.attributes.no_inline = true;
    let own = function.frames[0];
    let mut code = Rewriter::new(function, Site { file: own.file, line: own.start_line, frame: 0 });
    let enter = code.emit(Op::CallRuntime(Routine::RaceEnter), &[], Type::void());
    let Function { blocks, values, .. } = &mut *function;
    let insts = &mut blocks[Block::entry()].insts;
    let notes = insts.iter().take_while(|&&value| matches!(values[value].op, Op::Note(_))).count();
    insts.insert(notes, enter);
    for &block in order {
        if matches!(function.blocks[block].exit, Exit::Return(_)) {
            let site = function.blocks[block].exit_site;
            let exit = Rewriter::new(function, site).emit(Op::CallRuntime(Routine::RaceExit), &[], Type::void());
            function.blocks[block].insts.push(exit);
        }
    }
}

fn watch_accesses(function: &mut Function, block: Block) {
    let insts = std::mem::take(&mut function.blocks[block].insts);
    let mut watcher = Watcher { code: Rewriter::new(function, Site::default()), reported: Set::default() };
    insts.into_iter().for_each(|value| watcher.instruction(value));
    function.blocks[block].insts = watcher.code.insts;
}

/// Whether the detector must know every byte. Of a string, a slice or an interface the first word stands for the rest.
fn has_parts(ty: Type) -> bool {
    matches!(ty.innermost().under(), Kind::Struct(_) | Kind::Array(..))
}

impl Watcher<'_> {
    fn instruction(&mut self, value: Value) {
        let inst = self.code.function.values[value].clone();
        let args = &inst.args[..];
        self.code.site = inst.site;
        match inst.op {
            Op::Load => self.variable(args[0], Access::Read),
            Op::Store | Op::Clear => self.variable(args[0], Access::Write),
            Op::Copy => {
                self.variable(args[1], Access::Read);
                self.variable(args[0], Access::Write);
            }
            Op::Len if matches!(self.code.ty(args[0]).under(), Kind::Map(..)) => {
                self.call(Routine::RaceRead, &args[..1])
            }
            Op::ClearSlice => self.whole_slice(args[0], Access::Write),
            _ => {}
        }
        self.code.insts.push(value);
        match inst.op {
            // The runtime has reported it by now, unless the conversion turns out to borrow the bytes.
            Op::ConvertString(_) if matches!(self.code.ty(args[0]).under(), Kind::Slice(_)) => {
                self.whole_slice(args[0], Access::Read);
            }
            Op::CopySlice if !self.is_moved_by_runtime(args[0]) => {
                self.elements(args[1], None, value, Access::Read);
                self.elements(args[0], None, value, Access::Write);
            }
            Op::AppendSlice if !self.is_moved_by_runtime(value) => {
                let count = self.len(args[1]);
                self.elements(args[1], None, count, Access::Read);
                self.elements(value, Some(args[0]), count, Access::Write);
            }
            Op::Append(_) => {
                let count = self.code.integer(args.len() as u64 - 1, Type::int());
                self.elements(value, Some(args[0]), count, Access::Write);
            }
            _ => {}
        }
        if !is_quiet(&inst.op) {
            self.reported.clear();
        }
    }

    /// The runtime reports the elements that it copies with their write barriers.
    fn is_moved_by_runtime(&self, slice: Value) -> bool {
        self.code.ty(slice).elem().is_some_and(Type::has_pointers)
    }

    fn call(&mut self, routine: Routine, args: &[Value]) {
        self.code.emit(Op::CallRuntime(routine), args, Type::void());
    }

    fn len(&mut self, sequence: Value) -> Value {
        self.code.emit(Op::Len, &[sequence], Type::int())
    }

    fn place(&self, address: Value) -> Place {
        let inst = &self.code.function.values[address];
        match inst.op {
            Op::Retype => self.place(inst.args[0]),
            Op::FieldAddr(index) => {
                let (base, offset) = self.place(inst.args[0]);
                let whole = self.code.ty(inst.args[0]).pointee().expect("a field is of what a pointer points to");
                (base, offset + whole.field_offset(index as usize))
            }
            _ => (address, 0),
        }
    }

    fn is_in_frame(&self, address: Value) -> bool {
        let inst = &self.code.function.values[address];
        match inst.op {
            Op::Alloc(placement) => placement == Placement::Stack,
            Op::Retype | Op::FieldAddr(_) | Op::IndexAddr | Op::Header | Op::Slice => self.is_in_frame(inst.args[0]),
            _ => false,
        }
    }

    fn variable(&mut self, address: Value, access: Access) {
        let ty = self.code.ty(address).pointee().expect("memory is reached through a pointer");
        if ty.size() == 0
            || self.is_in_frame(address)
            || !self.reported.insert((self.place(address), ty.size(), access))
        {
            return;
        }
        if has_parts(ty) {
            let size = self.code.integer(ty.size(), Type::int());
            self.range(address, size, access);
        } else {
            self.call(if access == Access::Read { Routine::RaceRead } else { Routine::RaceWrite }, &[address]);
        }
    }

    fn range(&mut self, address: Value, size: Value, access: Access) {
        self.call(
            if access == Access::Read { Routine::RaceReadRange } else { Routine::RaceWriteRange },
            &[address, size],
        );
    }

    fn whole_slice(&mut self, slice: Value, access: Access) {
        let count = self.len(slice);
        self.elements(slice, None, count, access);
    }

    /// So many elements of a slice or a string, which start where the slice `after` ends or else at its start.
    fn elements(&mut self, sequence: Value, after: Option<Value>, count: Value, access: Access) {
        let elem = self.code.ty(sequence).elem().unwrap_or_else(Type::byte);
        if elem.size() == 0 || self.is_in_frame(sequence) {
            return;
        }
        let stride = self.code.integer(elem.size(), Type::int());
        // As an integer, an address at the end of the array keeps no neighbour alive.
        let data = self.code.emit(Op::Data, &[sequence], Type::pointer(elem));
        let data = self.code.emit(Op::Retype, &[data], Type::unsafe_pointer());
        let mut start = self.code.emit(Op::Convert, &[data], Type::uintptr());
        if let Some(earlier) = after {
            let skipped = self.len(earlier);
            let bytes = self.code.emit(Op::Binary(Binary::Mul), &[skipped, stride], Type::int());
            let bytes = self.code.emit(Op::Convert, &[bytes], Type::uintptr());
            start = self.code.emit(Op::Binary(Binary::Add), &[start, bytes], Type::uintptr());
        }
        if self.code.function.values[count].op == Op::Int(1) && !has_parts(elem) && access == Access::Write {
            return self.call(Routine::RaceWrite, &[start]);
        }
        let size = self.code.emit(Op::Binary(Binary::Mul), &[count, stride], Type::int());
        self.range(start, size, access);
    }
}
