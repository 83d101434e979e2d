//! How each value is used, which decides the copies and clears that can be left out.

use cranelift_entity::SecondaryMap;
use gantry_ssa::{Block, Exit, Function, Inst, Intrinsic, Op, Value};
use gantry_types::Type;

use super::flow::Flow;
use crate::abi::is_block;

#[derive(Clone, Copy, Default)]
struct Usage {
    count: u32,
    block: Option<Block>,
    used_elsewhere: bool,
    /// The load or conversion whose memory this value could share.
    lender: Option<Value>,
    /// Of a lender: the state of memory where it is defined.
    epoch: u32,
    /// Of a lender: some use could see the memory changed.
    needs_copy: bool,
    /// The first use, which is in the same block, writes all that the value points to.
    overwritten: bool,
    /// Some use appends the value's elements to a slice.
    appended: bool,
    /// Of a string or a slice: some use may keep its pointer even if it has no elements.
    pointer_is_kept: bool,
}

pub struct Uses(SecondaryMap<Value, Usage>);

impl Uses {
    pub fn new(function: &Function, flow: &Flow) -> Uses {
        let mut uses = Uses(SecondaryMap::with_capacity(function.values.len()));
        let mut final_epochs = SecondaryMap::<Block, u32>::new();
        let mut epochs = 1..;
        let mut next_epoch = || epochs.next().expect("the range is endless");
        for &block in &flow.order {
            let data = &function.blocks[block];
            let mut epoch = flow.only_predecessor(block).map_or_else(&mut next_epoch, |from| final_epochs[from]);
            for &value in &data.insts {
                let inst = &function.values[value];
                uses.record_args(function, inst, block, epoch);
                let lender = match inst.op {
                    Op::Load if is_block(inst.ty) => Some(value),
                    Op::ConvertString(_) if is_bytes(function.values[inst.args[0]].ty) => Some(value),
                    Op::Field(_) | Op::Retype => uses.0[inst.args[0]].lender.filter(|_| is_block(inst.ty)),
                    _ => None,
                };
                uses.0[value] = Usage { block: Some(block), lender, epoch, ..Usage::default() };
                if writes_memory(&inst.op) {
                    epoch = next_epoch();
                }
            }
            match &data.exit {
                Exit::Branch(value, ..) | Exit::Switch { value, .. } | Exit::Panic(value) => {
                    uses.record_in_exit(*value, block, None)
                }
                Exit::Return(results) => results.iter().for_each(|&result| {
                    uses.record_in_exit(result, block, is_block(function.values[result].ty).then_some(epoch))
                }),
                Exit::Jump(_) | Exit::Unreachable => {}
            }
            data.exit.edges().flat_map(|edge| &edge.args).for_each(|&arg| uses.record_in_exit(arg, block, None));
            final_epochs[block] = epoch;
        }
        for &value in flow.order.iter().rev().flat_map(|&block| function.blocks[block].insts.iter().rev()) {
            let Inst { op, args, .. } = &function.values[value];
            if matches!(op, Op::Slice | Op::Retype) && uses.0[value].pointer_is_kept {
                uses.0[args[0]].pointer_is_kept = true;
            }
        }
        uses
    }

    fn record_args(&mut self, function: &Function, inst: &Inst, block: Block, epoch: u32) {
        for (index, &arg) in inst.args.iter().enumerate() {
            let usage = &mut self.0[arg];
            if usage.count == 0 && usage.block == Some(block) {
                let writes_it = index == 0 && matches!(inst.op, Op::Store | Op::Copy | Op::Clear);
                usage.overwritten = writes_it && inst.args.get(1) != Some(&arg);
            }
            usage.appended |= index == 1 && inst.op == Op::AppendSlice;
            let brief = usage.lender.is_some() && reads_at_once(function, inst, arg);
            usage.pointer_is_kept |= !only_reaches_elements(inst, index);
            self.count(arg, block, brief.then_some(epoch));
        }
    }

    fn record_in_exit(&mut self, value: Value, block: Block, read_in: Option<u32>) {
        self.0[value].pointer_is_kept = true;
        self.count(value, block, read_in);
    }

    /// `read_in` is the state of memory that the use sees, if it keeps no reference to the value.
    fn count(&mut self, value: Value, block: Block, read_in: Option<u32>) {
        let usage = &mut self.0[value];
        usage.count += 1;
        usage.used_elsewhere |= usage.block != Some(block);
        if let Some(lender) = usage.lender {
            let lender = &mut self.0[lender];
            lender.needs_copy |= read_in != Some(lender.epoch);
        }
    }

    pub fn is_used(&self, value: Value) -> bool {
        self.0[value].count != 0
    }

    /// Whether the value has one use, which runs once for each time that it is defined.
    pub fn is_consumed(&self, value: Value) -> bool {
        self.0[value].count == 1 && !self.0[value].used_elsewhere
    }

    /// Whether a loaded block, or a string made from bytes, can stay in the memory that it comes from.
    pub fn can_borrow(&self, value: Value) -> bool {
        self.0[value].lender == Some(value) && !self.0[value].needs_copy
    }

    pub fn is_overwritten(&self, pointer: Value) -> bool {
        self.0[pointer].overwritten
    }

    pub fn is_pointer_kept(&self, sequence: Value) -> bool {
        self.0[sequence].pointer_is_kept
    }

    pub fn is_only_appended(&self, slice: Value) -> bool {
        self.is_consumed(slice) && self.0[slice].appended
    }
}

pub fn is_bytes(ty: Type) -> bool {
    ty.elem().is_some_and(|elem| elem.size() == 1)
}

/// Whether the pointer in this argument, a string or a slice, matters only if it has elements, or passes to the result.
fn only_reaches_elements(inst: &Inst, index: usize) -> bool {
    match inst.op {
        Op::IndexAddr | Op::Len | Op::Cap | Op::Compare(_) | Op::CopySlice | Op::ClearSlice => true,
        Op::Slice | Op::Retype | Op::MapLookup { .. } => true,
        Op::AppendSlice => index == 1,
        Op::ConvertString(_) => inst.ty.is_string(),
        _ => false,
    }
}

/// Whether the instruction is done with the argument before it changes any memory, and keeps no reference to it.
fn reads_at_once(function: &Function, inst: &Inst, arg: Value) -> bool {
    match inst.op {
        Op::Compare(_) | Op::Len | Op::MapLookup { .. } | Op::MapDelete => true,
        Op::Concat(_) if !inst.ty.is_string() => true,
        // With one operand that is not empty the result could be that operand itself.
        Op::Concat(_) => {
            inst.args.iter().any(|&part| matches!(&function.values[part].op, Op::String(text) if !text.is_empty()))
        }
        // It clones what it keeps, and programs count on interning bytes without a copy.
        Op::Call(callee) if callee.symbol().as_str() == "unique.Make[string]" => true,
        _ if function.values[arg].ty.is_string() => false,
        Op::Field(_) | Op::Retype | Op::Store | Op::MakeInterface(_) | Op::MapEntry => true,
        Op::Call(_) | Op::CallValue | Op::CallMethod(_) | Op::Closure(..) => true,
        Op::Append(_) => inst.args.len() == 2,
        _ => false,
    }
}

/// Whether the instruction may change a variable, or order this goroutine after another that did.
pub fn writes_memory(op: &Op) -> bool {
    use Op::*;
    match op {
        Store | Copy | Clear | MapEntry | MapDelete | MapClear => true,
        Append(_) | AppendSlice | CopySlice | ClearSlice => true,
        Send | Receive { .. } | Close | Select { .. } | Go | RunDefers => true,
        Call(_) | CallValue | CallMethod(_) | CallRuntime(_) => true,
        Intrinsic(intrinsic) => !intrinsic.is_pure() && *intrinsic != self::Intrinsic::CurrentG,
        _ => false,
    }
}

/// Whether the instruction can go if its result is unused.
pub fn is_pure(op: &Op) -> bool {
    use Op::*;
    matches!(op, FreeVar(_) | Int(_) | Float(_) | String(_) | Zero | Global(_) | TypeDescriptor(_) | Retype)
        || matches!(op, Compose | Field(_) | WithField(_) | Alloc(_) | Load | Len | Cap)
        || matches!(op, Concat(_) | ConvertString(_) | MakeInterface(_) | ChangeInterface | Closure(..))
}
