//! Lowers one function, block by block in reverse postorder.

mod arithmetic;
mod calls;
mod channels;
mod compare;
mod control;
mod defers;
mod failure;
mod flow;
mod interfaces;
mod intrinsics;
mod loops;
mod maps;
mod memory;
mod neighbours;
mod notes;
mod polls;
mod priority;
mod reslice;
mod shown;
mod slices;
mod uses;
mod value;
mod versions;

use cranelift_entity::{EntitySet, SecondaryMap};
use flow::Flow;
use gantry_base::{Map, sym};
use gantry_contract::Routine;
use gantry_contract::{package, symbol};
use gantry_lir::{self as lir, Scalar};
use gantry_object::Linkage;
use gantry_ssa::{Block, Function, Inst, Op, Value, Watch};
use gantry_types::Type;
use memory::Fresh;
use uses::Uses;
use value::Lowered;

use crate::abi::scalar_of;
use crate::emit::{Builder, Operand};
use crate::statics::Statics;

struct Lowering<'a> {
    source: &'a Function,
    statics: &'a mut Statics,
    flow: &'a Flow,
    uses: Uses,
    neighbours: gantry_base::Map<Value, neighbours::Share>,
    failing: EntitySet<Block>,
    /// The headers of loops whose rounds a quicker copy usually runs.
    fallbacks: Vec<Block>,
    /// The blocks that start with a poll.
    polling: EntitySet<Block>,
    favours_speed: bool,
    b: Builder,
    /// The block that is being lowered.
    block: Block,
    values: SecondaryMap<Value, Lowered>,
    /// Where each block starts, once some edge leads there.
    entries: SecondaryMap<Block, Option<lir::Block>>,
    /// The latest block in which each pointer was found not to be nil.
    checked: Map<Operand, Block>,
    fresh: Option<Fresh>,
    /// See [`Lowering::track_headers`].
    loaded_headers: Vec<Value>,
    /// Slots that the current instruction has taken, and those that earlier ones gave back.
    taken_scratch: Vec<(Type, Operand)>,
    free_scratch: Map<Type, Vec<Operand>>,
    /// For each `Append` that may start its slice in the frame, the word that says it has.
    first_arrays_taken: Map<Value, Operand>,
    result_pointer: Option<Operand>,
    context: Option<Operand>,
    defer_frame: Option<Operand>,
}

fn is_in_runtime(function: &Function, package: gantry_base::Symbol) -> bool {
    function.attributes.no_polls && (package == package::RUNTIME || package == package::MAPS)
}

fn favours_speed(statics: &Statics, priority: lir::Priority) -> bool {
    statics.optimizes && priority == lir::Priority::Speed
}

pub fn lower(source: &Function, statics: &mut Statics) -> lir::Function {
    let flow = Flow::new(source);
    let failing = failure::failing_blocks(source, &flow);
    let priority = priority::of(source, statics.package, failing.contains(flow.order[0]) && !flow.has_loop());
    match favours_speed(statics, priority).then(|| versions::add_quick_copies(source, &flow)).flatten() {
        Some(versions::Copied { function, fallbacks, fallback_bodies }) => {
            let flow = Flow::new(&function);
            let mut failing = failure::failing_blocks(&function, &flow);
            failing.extend(fallback_bodies);
            lower_as_analysed(&function, statics, &flow, (failing, fallbacks), priority)
        }
        None => lower_as_analysed(source, statics, &flow, (failing, Vec::new()), priority),
    }
}

fn lower_as_analysed(
    source: &Function,
    statics: &mut Statics,
    flow: &Flow,
    (failing, fallbacks): (EntitySet<Block>, Vec<Block>),
    priority: lir::Priority,
) -> lir::Function {
    let favours_speed = favours_speed(statics, priority);
    let linkage = if source.attributes.mergeable { Linkage::Mergeable } else { Linkage::Unique };
    let mut b = Builder::new(source.id.symbol(), linkage, source.frames.clone());
    b.function.attributes = lir::Attributes {
        no_split: source.attributes.no_split,
        // If the runtime imported `main.main`, ThinLTO would compile the runtime again after each edit.
        no_inline: source.attributes.no_inline
            || source.id.symbol() == sym!(symbol::MAIN)
            || priority::is_slow_path(source),
        may_skip_check: is_in_runtime(source, statics.package),
        // Its generic functions are the parts of a few entries.
        favours_inlining: statics.package == package::MAPS && source.attributes.mergeable,
        priority,
    };
    b.function.debug = notes::declare(&source.debug);
    let uses = Uses::new(source, flow);
    let mut lowering = Lowering {
        source,
        statics,
        flow,
        neighbours: neighbours::find(source, &uses),
        uses,
        failing,
        fallbacks,
        polling: EntitySet::new(),
        favours_speed,
        b,
        block: flow.order[0],
        values: SecondaryMap::with_capacity(source.values.len()),
        entries: SecondaryMap::with_capacity(source.blocks.len()),
        checked: Map::default(),
        fresh: None,
        loaded_headers: Vec::new(),
        taken_scratch: Vec::new(),
        free_scratch: Map::default(),
        first_arrays_taken: Map::default(),
        result_pointer: None,
        context: None,
        defer_frame: None,
    };
    lowering.receive_parameters();
    // The room for frames without a stack check is scarce, and all programs wait for the runtime.
    if lowering.statics.shows_slots && !source.attributes.no_split && !is_in_runtime(source, lowering.statics.package) {
        lowering.show_arguments();
    }
    lowering.offer_first_arrays();
    flow.order.iter().for_each(|&block| lowering.lower_block(block));
    let mut function = lowering.b.finish();
    if statics.machine.fuses_multiply_add {
        crate::emit::fuse_products(&mut function);
    }
    function
}

impl<'a> Lowering<'a> {
    fn inst(&self, value: Value) -> &'a Inst {
        &self.source.values[value]
    }

    fn type_of(&self, value: Value) -> Type {
        self.source.values[value].ty
    }

    /// Whether the build has the race detector.
    fn has_races(&self) -> bool {
        self.source.attributes.watch != Watch::Off
    }

    fn lower_inst(&mut self, value: Value) {
        let inst = self.inst(value);
        if !self.uses.is_used(value) && uses::is_pure(&inst.op) {
            if inst.op == Op::Load {
                self.touch(inst);
            }
            return;
        }
        self.set_site(inst.site);
        if uses::writes_memory(&inst.op) && !matches!(inst.op, Op::Store | Op::Copy | Op::Clear) {
            self.fresh = None;
        }
        self.values[value] = self.evaluate(value, inst);
        self.track_headers(value);
        self.release_scratch();
    }

    /// Code that has no line of its own counts as part of what came before.
    fn set_site(&mut self, site: gantry_base::Site) {
        if site.line != 0 {
            self.b.site = site;
        }
    }

    fn evaluate(&mut self, value: Value, inst: &'a Inst) -> Lowered {
        let (args, ty) = (inst.args.as_slice(), inst.ty);
        match inst.op {
            Op::Param => unreachable!("a parameter is not among the instructions"),
            Op::FreeVar(index) => self.free_variable(index as usize),
            Op::Int(bits) => Operand::int(scalar_of(ty), bits).into(),
            Op::Float(bits) => Operand::float(scalar_of(ty), f64::from_bits(bits)).into(),
            Op::String(ref text) => self.statics.string(text).into(),
            Op::Zero => Lowered::zero(ty),
            Op::Global(global) => Operand::address(global.symbol).into(),
            Op::TypeDescriptor(described) => self.descriptor(described).into(),

            Op::Unary(op) => self.unary(op, args[0]),
            Op::Binary(op) => self.binary(op, args[0], args[1]),
            Op::Compare(op) => self.compare(op, args[0], args[1]).into(),
            Op::Convert => self.convert(args[0], ty),
            Op::Retype => self.retype(args[0], ty),

            Op::Compose => Lowered::compose(ty, args.iter().map(|&arg| self.get(arg))),
            Op::Field(index) => self.field(args[0], index as usize),
            Op::WithField(index) => self.with_field(args[0], index as usize, args[1]),

            Op::Alloc(placement) => self.alloc(value, placement).into(),
            Op::Load => self.load(value, args[0]),
            Op::FieldAddr(index) => self.field_address(args[0], index as usize).into(),
            Op::IndexAddr => self.index_address(args[0], args[1]).into(),
            Op::PtrAdd => {
                let offset = self.index(args[1]);
                self.b.ptr_add(self.scalar(args[0]), offset).into()
            }

            Op::Len => self.len(args[0]).into(),
            Op::Cap => self.cap(args[0]).into(),
            Op::Data => self.scalars(args[0])[0].into(),
            Op::Header => Lowered::Flat(args.iter().map(|&arg| self.scalar(arg)).collect()),
            Op::Slice => self.slice(value),
            Op::MakeSlice(placement) => self.make_slice(value, placement),
            Op::Append(_) => self.append(value),
            Op::AppendSlice => self.append_slice(args[0], args[1]),
            Op::CopySlice => self.copy_slice(args[0], args[1]).into(),
            Op::Concat(placement) => self.concat(args, ty, placement),
            Op::ConvertString(placement) => self.convert_string(value, placement),

            Op::MakeInterface(placement) => self.make_interface(args[0], ty, placement),
            Op::ChangeInterface => self.change_interface(args[0], ty),
            Op::TypeAssert { comma_ok } => self.type_assert(args[0], ty.members()[0], comma_ok),

            Op::MakeMap(placement) => self.make_map(ty, args[0], placement).into(),
            Op::MapLookup { comma_ok } => self.map_lookup(args[0], args[1], comma_ok),
            Op::MapEntry => self.map_entry(args[0], args[1]).into(),
            Op::MapIterate => self.map_iterate(args[0]).into(),
            Op::MapNext => self.map_next(args[0]),

            Op::MakeChan => self.make_chan(ty, args[0]).into(),
            Op::Receive { comma_ok } => self.receive(args[0], comma_ok),
            Op::Select { ref sends, blocking } => self.select(args, sends, blocking),

            Op::Closure(func, placement) => self.closure(func, args, placement).into(),
            Op::Call(func) => self.call_function(func, args, ty),
            Op::CallValue => self.call_value(args[0], &args[1..], ty),
            Op::CallMethod(index) => self.call_method(args[0], index, &args[1..], ty),
            Op::CallRuntime(routine) => self.call_routine(routine, args, ty),
            Op::Intrinsic(intrinsic) => self.intrinsic(intrinsic, args, ty),
            Op::DeferToken => self.defer_token(),
            Op::Recover => self.recover(),
            _ => {
                self.execute(inst);
                Lowered::default()
            }
        }
    }

    /// Lowers an instruction that has no result.
    fn execute(&mut self, inst: &Inst) {
        let args = inst.args.as_slice();
        match inst.op {
            Op::Store if self.store_over_origin(self.scalar(args[0]), args[1]) => {}
            Op::Store => self.store(self.scalar(args[0]), &self.get(args[1]), self.type_of(args[1])),
            Op::Copy => self.copy(args[0], args[1]),
            Op::Clear => {
                let ty = self.pointee(args[0]);
                self.store(self.scalar(args[0]), &Lowered::zero(ty), ty);
            }
            // The runtime passes itself no nil, and for any other it can count on the fault.
            Op::NilCheck if is_in_runtime(self.source, self.statics.package) => {}
            Op::NilCheck if self.is_near_element(args[0]) => {}
            Op::NilCheck => self.nil_check(self.scalars(args[0])[0]),
            Op::BoundsCheck(bound) => self.bounds_check(bound, args[0], args[1]),
            Op::ClearSlice => self.clear_slice(args[0]),
            Op::MapDelete => self.map_delete(args[0], args[1]),
            Op::MapClear => self.map_clear(args[0]),
            Op::Send => self.send(args[0], args[1]),
            Op::Close => self.call_for_effect(Routine::Close, &[self.scalar(args[0])]),
            Op::KeepAlive => self.keep_alive(&self.get(args[0])),
            Op::Escape => {}
            Op::Note(index) => self.note(index),
            Op::Go => {
                // "created by" names the function that the return address is in.
                self.b.function.attributes.no_inline = true;
                self.call_for_effect(Routine::Go, &[self.scalar(args[0])]);
            }
            Op::DeferFrame { may_recover } => self.defer_frame(args, may_recover),
            Op::Defer(placement) => self.defer(args[0], placement),
            Op::DeferAt => drop(self.call_routine(Routine::DeferAt, args, inst.ty)),
            Op::RunDefers => self.run_defers(),
            _ => unreachable!("{:?} has a result", inst.op),
        }
    }

    fn call_for_effect(&mut self, callee: Routine, args: &[Operand]) {
        self.b.call(callee, args);
    }

    fn descriptor(&mut self, ty: Type) -> Operand {
        Operand::address(self.statics.descriptor(ty))
    }

    /// An integer, widened to a word.
    fn index(&mut self, value: Value) -> Operand {
        self.b.resize(self.scalar(value), Scalar::I64, !self.type_of(value).is_unsigned())
    }
}
