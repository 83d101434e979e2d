//! One package's LLVM module: its symbols, and the attributes of its functions.

use gantry_base::{Map, Set, Symbol, blame};
use gantry_lir::{self as lir, Op, Priority, Scalar};
use gantry_object::Linkage;
use gantry_object::elf::{SPLIT_STACK_NOTES, link_name};
use inkwell::attributes::{Attribute, AttributeLoc};
use inkwell::context::Context;
use inkwell::intrinsics::Intrinsic;
use inkwell::module::{self, Module};
use inkwell::targets::{TargetData, TargetTriple};
use inkwell::types::{BasicMetadataTypeEnum, BasicType, BasicTypeEnum, FunctionType};
use inkwell::values::{FunctionValue, GlobalValue, MetadataValue, PointerValue};
use inkwell::{AddressSpace, GlobalVisibility};
use smallvec::SmallVec;

use crate::lines::Lines;
use crate::processor::Processor;
use crate::{checks, data, raw, translate};

/// Under this strategy no pointer of ours is one that may move, so none is forced into a stack slot.
const GC_STRATEGY: &str = "statepoint-example";
/// The odds against a branch to a cold block.
const COLD_ODDS: u64 = 2000;
/// Those against an error. LLVM takes a call for cold if it runs in under 2% of its function's calls.
const FAILURE_ODDS: u64 = 100;

pub struct Unit<'c> {
    pub context: &'c Context,
    pub module: Module<'c>,
    pub processor: &'static Processor,
    pub marks: Marks<'c>,
    pub no_split: Set<Symbol>,
    symbols: Map<Symbol, GlobalValue<'c>>,
}

/// The attributes and the metadata that instructions carry.
pub struct Marks<'c> {
    pub no_merge: Attribute,
    pub no_inline: Attribute,
    pub no_return: Attribute,
    pub no_unwind: Attribute,
    pub cold: Attribute,
    pub returns_twice: Attribute,
    pub weights_kind: u32,
    /// Each against a branch's first target, and against its second.
    pub cold_weights: [MetadataValue<'c>; 2],
    pub failure_weights: [MetadataValue<'c>; 2],
    pub invariant_kind: u32,
    pub non_null: Attribute,
    /// Each says that the callee returns, and what it does to the memory that its arguments point to.
    pub touches_nothing: [Attribute; 2],
    pub reads_arguments: [Attribute; 2],
    pub writes_arguments: [Attribute; 2],
    pub alias_kind: u32,
    pub header: MetadataValue<'c>,
    pub float: MetadataValue<'c>,
    pub range_kind: u32,
    pub not_negative: MetadataValue<'c>,
}

pub fn flag(context: &Context, name: &str) -> Attribute {
    context.create_enum_attribute(Attribute::get_named_enum_kind_id(name), 0)
}

pub fn translate<'c>(
    context: &'c Context,
    source: &lir::Module,
    processor: &'static Processor,
) -> Result<Module<'c>, lir::Fault> {
    raw::discard_value_names(context);
    let mut unit = Unit::new(context, source.name, processor);
    unit.no_split = checks::unchecked_functions(&source.functions, &processor.machine.stack_check);
    let functions: Vec<FunctionValue> = source.functions.iter().map(|function| unit.define(function)).collect();
    let variables: Vec<GlobalValue> = source.data.iter().map(|atom| data::define(&mut unit, atom)).collect();
    source.functions.iter().for_each(|function| unit.declare_callees(function));
    source.data.iter().zip(variables).for_each(|(atom, variable)| data::initialize(&mut unit, atom, variable));
    let mut lines = Lines::new(context, &unit.module, source.name);
    for (function, target) in source.functions.iter().zip(functions) {
        let translate = || translate::function(&mut unit, &mut lines, function, target);
        blame::within(function.name, function.position(), translate)
            .map_err(|error| lir::Fault::new(function.name, error))?;
    }
    drop(lines);
    Ok(unit.module)
}

impl<'c> Unit<'c> {
    fn new(context: &'c Context, name: Symbol, processor: &'static Processor) -> Unit<'c> {
        let module = context.create_module(&name);
        module.set_triple(&TargetTriple::create(processor.triple));
        module.set_data_layout(&TargetData::create(processor.data_layout).get_data_layout());
        module.set_inline_assembly(&SPLIT_STACK_NOTES.map(|note| format!(".section \"{note}\"\n")).concat());
        let weights = |first, second| {
            let [first, second] = [first, second].map(|weight| context.i32_type().const_int(weight, false).into());
            context.metadata_node(&[context.metadata_string("branch_weights").into(), first, second])
        };
        let word = |bits| context.i64_type().const_int(bits, false).into();
        let alias_root = context.metadata_node(&[context.metadata_string("go").into()]);
        let alias_tag = |name| {
            let class = context.metadata_node(&[context.metadata_string(name).into(), alias_root.into(), word(0)]);
            context.metadata_node(&[class.into(), class.into(), word(0)])
        };
        // The lowest two bits of `memory` are for reading and writing through arguments.
        let memory = Attribute::get_named_enum_kind_id("memory");
        let touches = |bits| [context.create_enum_attribute(memory, bits), flag(context, "willreturn")];
        let marks = Marks {
            non_null: flag(context, "nonnull"),
            touches_nothing: touches(0),
            reads_arguments: touches(1),
            writes_arguments: touches(3),
            alias_kind: context.get_kind_id("tbaa"),
            header: alias_tag("header"),
            float: alias_tag("float"),
            range_kind: context.get_kind_id("range"),
            not_negative: context.metadata_node(&[word(0), word(1 << 63)]),
            no_merge: flag(context, "nomerge"),
            no_inline: flag(context, "noinline"),
            no_return: flag(context, "noreturn"),
            no_unwind: flag(context, "nounwind"),
            cold: flag(context, "cold"),
            returns_twice: flag(context, "returns_twice"),
            weights_kind: context.get_kind_id("prof"),
            cold_weights: [weights(1, COLD_ODDS), weights(COLD_ODDS, 1)],
            failure_weights: [weights(1, FAILURE_ODDS), weights(FAILURE_ODDS, 1)],
            invariant_kind: context.get_kind_id("invariant.load"),
        };
        Unit { context, processor, module, marks, no_split: Set::default(), symbols: Map::default() }
    }

    pub fn scalar_type(&self, scalar: Scalar) -> BasicTypeEnum<'c> {
        match scalar {
            Scalar::I8 => self.context.i8_type().into(),
            Scalar::I16 => self.context.i16_type().into(),
            Scalar::I32 => self.context.i32_type().into(),
            Scalar::I64 => self.context.i64_type().into(),
            Scalar::Ptr => self.context.ptr_type(AddressSpace::default()).into(),
            Scalar::F32 => self.context.f32_type().into(),
            Scalar::F64 => self.context.f64_type().into(),
        }
    }

    /// The arguments as LLVM must see them, so that each on the stack takes a word.
    pub fn passed<I: Iterator<Item = Scalar>>(&self, arguments: I) -> impl Iterator<Item = Scalar> + use<I> {
        let (bank, packs) = (&self.processor.machine.arguments, self.processor.packs_arguments);
        let mut free = [bank.integers.len(), bank.floats];
        arguments.map(move |scalar| {
            let free = &mut free[usize::from(scalar.is_float())];
            let is_on_stack = std::mem::replace(free, free.saturating_sub(1)) == 0;
            match scalar {
                Scalar::F32 if packs && is_on_stack => Scalar::F64,
                Scalar::I8 | Scalar::I16 | Scalar::I32 if packs && is_on_stack => Scalar::I64,
                _ => scalar,
            }
        })
    }

    /// Several results are one struct, which LLVM returns in registers.
    fn signature(&self, params: impl Iterator<Item = Scalar>, results: &[Scalar]) -> FunctionType<'c> {
        let params: SmallVec<[BasicMetadataTypeEnum; 8]> =
            self.passed(params).map(|param| self.scalar_type(param).into()).collect();
        let results: SmallVec<[BasicTypeEnum; 5]> = results.iter().map(|&result| self.scalar_type(result)).collect();
        match results[..] {
            [] => self.context.void_type().fn_type(&params, false),
            [only] => only.fn_type(&params, false),
            _ => self.context.struct_type(&results, false).fn_type(&params, false),
        }
    }

    /// A call has its own type, whatever the callee's is.
    pub fn call_type(&self, function: &lir::Function, args: &[lir::Value], results: &[lir::Value]) -> FunctionType<'c> {
        let results: SmallVec<[Scalar; 5]> = results.iter().map(|&result| function.values[result]).collect();
        self.signature(args.iter().map(|&arg| function.values[arg]), &results)
    }

    fn define(&mut self, source: &lir::Function) -> FunctionValue<'c> {
        let params = source.params().iter().map(|&param| source.values[param]);
        let function =
            self.module.add_function(&link_name(&source.name), self.signature(params.clone(), &source.results), None);
        self.enter(source.name, function.as_global_value(), source.linkage);
        function.set_gc(GC_STRATEGY);
        let add = |attribute| function.add_attribute(AttributeLoc::Function, attribute);
        let add_text = |key, value| add(self.context.create_string_attribute(key, value));
        add(self.marks.no_unwind);
        add(flag(self.context, "null_pointer_is_valid"));
        add_text("frame-pointer", "all");
        add_text("disable-tail-calls", "true");
        add_text("no-builtins", "");
        add_text("tune-cpu", "generic");
        add_text("patchable-function-prefix", self.processor.nops_before_function);
        let favours: &[&str] = match source.attributes.priority {
            Priority::Speed => &[],
            Priority::Size => &["optsize"],
            Priority::Cold => &["optsize", "minsize", "cold"],
        };
        favours.iter().for_each(|name| add(flag(self.context, name)));
        if source.attributes.no_inline {
            add(self.marks.no_inline);
        } else if source.attributes.favours_inlining {
            add(flag(self.context, "inlinehint"));
        }
        if !self.no_split.contains(&source.name) {
            (self.processor.add_check)(self, function, self.processor.machine.stack_argument_bytes(params));
        }
        function
    }

    /// Gives a definition its name and linkage.
    pub fn enter(&mut self, name: Symbol, global: GlobalValue<'c>, linkage: Linkage) {
        match linkage {
            Linkage::Unique => {}
            Linkage::Tentative => global.set_linkage(module::Linkage::WeakAny),
            Linkage::Mergeable => {
                global.set_linkage(module::Linkage::LinkOnceODR);
                global.set_comdat(self.module.get_or_insert_comdat(&link_name(&name)));
            }
        }
        // Hidden symbols are known to be in the executable, so no address goes through a table.
        global.set_visibility(GlobalVisibility::Hidden);
        self.symbols.insert(name, global);
    }

    /// Declares what is called as a function, before a mention of its address could declare it as data.
    fn declare_callees(&mut self, function: &lir::Function) {
        for inst in function.insts() {
            if let Op::Call(callee, _) = inst.op
                && !self.symbols.contains_key(&callee)
            {
                let ty = self.call_type(function, &inst.args, &inst.results);
                let declared = self.module.add_function(&link_name(&callee), ty, None);
                declared.add_attribute(AttributeLoc::Function, self.marks.no_unwind);
                self.enter(callee, declared.as_global_value(), Linkage::Unique);
            }
        }
    }

    pub fn address(&mut self, name: Symbol) -> PointerValue<'c> {
        if !self.symbols.contains_key(&name) {
            let declared = self.module.add_global(self.context.i8_type(), None, &link_name(&name));
            self.enter(name, declared, Linkage::Unique);
        }
        self.symbols[&name].as_pointer_value()
    }

    pub fn intrinsic(&self, name: &str, overloads: &[BasicTypeEnum<'c>]) -> FunctionValue<'c> {
        let declaration = Intrinsic::find(name).and_then(|found| found.get_declaration(&self.module, overloads));
        declaration.expect("LLVM has this intrinsic")
    }
}
