//! What a link through lld asks of this backend.

use gantry_base::{Digest, Map, sym};
use gantry_contract::{Routine, symbol};
use gantry_lir::Fault;
use gantry_lir::link_time::{Level, LinkTime, MappedFunction, Part, Settings};
use object::{Object, ObjectSection, ObjectSymbol, RelocationTarget, SymbolKind};

use crate::processor::{Cpu, Processor};
use crate::{Llvm, frames, leaves, passes, prepare, stack_maps};

/// LLVM can inline a function of another module only if it imports it, which it does up to so many instructions.
fn import_limit(level: Level, is_profiled: bool) -> u32 {
    if is_profiled && !level.is_for_size() { 300 } else { 100 }
}

impl LinkTime for Llvm {
    fn prepare(&self, bitcode: &[u8], label: &str, part: &Part, settings: &Settings) -> Result<Vec<u8>, Fault> {
        let cpu = Cpu::of(self.target, settings.native);
        prepare::prepare((bitcode, label), part, settings, (self.target, &cpu), self.verify)
            .map_err(|error| Fault::new(sym!("LLVM"), error))
    }

    fn identity(&self, settings: &Settings) -> Digest {
        Digest::of(&(settings, self.target.movable, Cpu::of(self.target, settings.native)))
    }

    fn extract_leaves(&self, modules: &[&[u8]], candidates: &[(&str, &str)]) -> Result<(Vec<bool>, Vec<u8>), Fault> {
        leaves::extract(modules, candidates, self.processor()).map_err(|error| Fault::new(sym!("LLVM"), error))
    }

    fn inline_leaves(&self, bitcode: &[u8], leaves: &[u8]) -> Result<Vec<u8>, Fault> {
        leaves::inline(bitcode, leaves, self.processor()).map_err(|error| Fault::new(sym!("LLVM"), error))
    }

    fn linker_arguments(&self, &Settings { level, .. }: &Settings, is_profiled: bool) -> Vec<String> {
        let mut arguments = vec![
            format!("--lto-O{}", if level == Level::O3 { 3 } else { 2 }),
            format!("--lto-newpm-passes={}", passes::pipeline(level)),
        ];
        if !self.verify {
            arguments.push("--disable-verify".to_string());
        }
        let options = self.processor().code_generator_options(level);
        arguments.extend(options.iter().map(|option| format!("--mllvm={option}")));
        arguments.extend(self.target.movable.then(|| "--mllvm=-relocation-model=pic".to_string()));
        arguments.push(format!("--mllvm=-import-instr-limit={}", import_limit(level, is_profiled)));
        arguments.push("--mllvm=-import-instr-evolution-factor=0.5".to_string());
        arguments
    }

    fn implicit_callees(&self) -> Vec<&'static str> {
        let mut callees = vec![symbol::MORE_STACK, symbol::MORE_STACK_NON_SPLIT];
        callees.extend(symbol::C_MEMORY_FUNCTIONS);
        callees.push(Routine::MoveLong.name());
        callees.extend(Routine::ALL.iter().filter_map(|routine| routine.keeping_entry()));
        callees
    }

    fn complete_text(
        &self,
        text: &[u8],
        start: u64,
        functions: &[std::ops::Range<u64>],
        more_stack: u64,
    ) -> Result<Option<Vec<u8>>, Fault> {
        let Some(complete) = self.processor().complete_check else { return Ok(None) };
        let mut text = text.to_vec();
        for function in functions {
            let code = &mut text[(function.start - start) as usize..(function.end - start) as usize];
            let fault = |cause| Fault::new(sym!("LLVM"), format!("the function at {:#x} {cause}", function.start));
            complete(code, function.start, more_stack).map_err(fault)?;
        }
        Ok(Some(text))
    }

    fn frames_section(&self) -> &'static str {
        stack_maps::SECTION
    }

    fn frame_maps<'a>(&self, file: &'a [u8]) -> Result<Vec<MappedFunction<'a>>, Fault> {
        mapped_functions(file, self.processor()).map_err(|error| Fault::new(stack_maps::SECTION.into(), error))
    }
}

fn mapped_functions<'a>(
    bytes: &'a [u8],
    processor: &Processor,
) -> Result<Vec<MappedFunction<'a>>, Box<dyn std::error::Error>> {
    let file = object::File::parse(bytes)?;
    let mut by_place = Map::default();
    if let Some(section) = file.section_by_name(stack_maps::SECTION) {
        let text = file.section_by_name(".text").map(|text| text.index());
        let relocations: Map<u64, object::Relocation> = section.relocations().collect();
        for records in stack_maps::read(section.data()?).ok_or("the section has another format")? {
            let place = match relocations.get(&records.named_at).map(|named| (named.target(), named.addend())) {
                Some((RelocationTarget::Symbol(index), addend)) => {
                    let target = file.symbol_by_index(index)?;
                    (target.section_index(), target.address().wrapping_add_signed(addend))
                }
                _ => (text, records.address),
            };
            by_place.insert(place, records);
        }
    }
    let mut functions = Vec::new();
    for symbol in file.symbols().filter(|symbol| symbol.kind() == SymbolKind::Text && symbol.is_definition()) {
        let (section, address, size) = (symbol.section_index(), symbol.address(), symbol.size());
        let frame_map = by_place.get(&(section, address)).and_then(|records| {
            let code = file.section_by_index(section?).ok()?.data_range(address, size).ok()??;
            frames::frame_map(records, code, processor)
        });
        functions.push(MappedFunction { name: symbol.name_bytes()?, is_local: symbol.is_local(), size, frame_map });
    }
    Ok(functions)
}
