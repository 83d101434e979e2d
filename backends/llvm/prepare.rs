//! From a package's cached bitcode and its part of the plan to the file that lld reads.

use gantry_lir::link_time::{Level, Lto, Part, Piece, Settings};
use inkwell::OptimizationLevel;
use inkwell::attributes::AttributeLoc;
use inkwell::comdat::ComdatSelectionKind;
use inkwell::context::Context;
use inkwell::memory_buffer::MemoryBuffer;
use inkwell::module::{Linkage, Module};
use inkwell::passes::PassBuilderOptions;
use inkwell::targets::FileType;
use inkwell::values::BasicValueEnum;

use crate::passes::{BEFORE_SUMMARY, PROMOTE_VARIABLES, pipeline};
use crate::processor::{Cpu, Processor};
use crate::unit::flag;
use crate::{copies, faults, pieces, raw, rewrite};

/// lld has no levels for size, so these carry them to its backend.
fn size_attributes(level: Level) -> &'static [&'static str] {
    match level {
        Level::O2 | Level::O3 => &[],
        Level::Small => &["optsize"],
        Level::Smallest => &["optsize", "minsize"],
    }
}

/// The C interface has no other way to write bitcode with its summary and hash.
const EMBED_SUMMARY: &str = "embed-bitcode<thinlto;emit-summary>";
const EMBEDDED_BITCODE: &str = "llvm.embedded.object";

/// Returns ThinLTO bitcode with its summary, plain bitcode or an ELF object, as `lto` asks.
pub fn prepare(
    (bitcode, label): (&[u8], &str),
    part: &Part,
    &Settings { level, lto, .. }: &Settings,
    (target, cpu): (gantry_contract::Target, &Cpu),
    verify: bool,
) -> Result<Vec<u8>, String> {
    let effort = if level == Level::O3 { OptimizationLevel::Aggressive } else { Default::default() };
    Processor::of(target).set_options(level);
    let machine = Processor::of(target).target_machine(effort, target.movable);
    let context = Context::create();
    let buffer = MemoryBuffer::create_from_memory_range(bitcode, "package");
    let module = Module::parse_bitcode_from_buffer(&buffer, &context).map_err(|error| error.to_string())?;
    module.set_source_file_name(label);
    let lto = if let Piece::Common(priority) = part.piece {
        pieces::keep_common(&module, priority);
        Lto::Off
    } else {
        rewrite::apply(&context, &module, part)?;
        lto
    };
    if target.movable {
        hide_narrow_addresses(&module);
    }
    if size_attributes(level).is_empty() {
        copies::expose(&context, &module).map_err(|error| error.to_string())?;
    }
    let target = [("target-cpu", &cpu.name), ("target-features", &cpu.features)];
    let target = target.map(|(key, value)| context.create_string_attribute(key, value));
    for attribute in size_attributes(level).iter().map(|name| flag(&context, name)).chain(target) {
        let defined = module.get_functions().filter(|function| function.count_basic_blocks() != 0);
        defined.for_each(|function| function.add_attribute(AttributeLoc::Function, attribute));
    }
    let run = |passes: &str| {
        module.run_passes(passes, &machine, PassBuilderOptions::create()).map_err(|error| error.to_string())
    };
    if part.keeps_store_order {
        run(PROMOTE_VARIABLES)?;
        faults::order_stores(&context, &module).map_err(|error| error.to_string())?;
    }
    if verify {
        module.verify().map_err(|error| error.to_string_lossy().into_owned())?;
    }
    let passes = match lto {
        Lto::Thin => format!("{BEFORE_SUMMARY},{EMBED_SUMMARY}"),
        Lto::Full => BEFORE_SUMMARY.to_string(),
        Lto::Off => format!("{BEFORE_SUMMARY},{}", pipeline(level)),
    };
    run(&passes)?;
    match lto {
        Lto::Thin => embedded_bitcode(&module).ok_or_else(|| "LLVM wrote no summary".into()),
        Lto::Full => Ok(raw::bitcode(&module)),
        Lto::Off => {
            separate_sections(&module);
            let object =
                machine.write_to_memory_buffer(&module, FileType::Object).map_err(|error| error.to_string())?;
            Ok(raw::contents(&object).to_vec())
        }
    }
}

/// They keep the values of the link. A load that LLVM folded would give the address in the running program.
fn hide_narrow_addresses(module: &Module) {
    for table in module.get_globals() {
        if let Some(BasicValueEnum::StructValue(contents)) = table.get_initializer()
            && contents.get_type().get_field_types_iter().any(|field| field.is_int_type())
        {
            table.set_externally_initialized(true);
        }
    }
}

/// lld drops only whole sections, and through the C interface only a COMDAT gives a symbol a section of its own.
fn separate_sections(module: &Module) {
    let functions = module.get_functions().map(|function| function.as_global_value());
    for global in functions.chain(module.get_globals()) {
        // The private ones include the tables that LLVM makes of switches, which may refer to dead functions.
        let linkages = [Linkage::External, Linkage::Internal, Linkage::WeakAny, Linkage::Private];
        let is_named = linkages.contains(&global.get_linkage()) && !global.get_name().is_empty();
        if is_named && !global.is_declaration() && global.get_comdat().is_none() {
            let group = module.get_or_insert_comdat(&global.get_name().to_string_lossy());
            group.set_selection_kind(ComdatSelectionKind::NoDuplicates);
            global.set_comdat(group);
        }
    }
}

fn embedded_bitcode(module: &Module) -> Option<Vec<u8>> {
    match module.get_global(EMBEDDED_BITCODE)?.get_initializer()? {
        BasicValueEnum::ArrayValue(bytes) => bytes.as_const_string().map(<[u8]>::to_vec),
        _ => None,
    }
}
