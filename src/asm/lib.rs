//! The Plan 9 assembler.
//!
//! Files are preprocessed into statements, which are sorted into declarations. Each `TEXT` that survives the alt
//! patches becomes a body in the convention that it was written for, and adapters join it to compiled code.
//! All that depends on the processor is in `x86` and `arm64`, behind [`processor::Processor`].

mod adapter;
mod arm64;
mod body;
mod call_graph;
mod convention;
mod cursor;
mod data;
mod declaration;
mod depths;
mod layout;
mod name;
mod preprocess;
mod processor;
mod recursion;
mod reference;
mod register;
mod shuffle;
mod text;
mod token;
mod x86;

use std::borrow::Cow;

use gantry_base::{Diagnostic, Map, Position, Set, Symbol};
use gantry_contract::Target;
use gantry_object::{AsmSignature, Atom, PointerMask};

use crate::adapter::{Entry, Reverse, fits_in_frame};
use crate::body::{Body, Detour};
use crate::call_graph::CallGraph;
use crate::convention::{GoCall, NativeCall};
use crate::declaration::{Declarations, Text};
use crate::name::{Abi, Scope};
use crate::processor::Processor;
use crate::reference::References;
use crate::text::Outline;

/// The error is the message of a diagnostic, to which the caller adds the position.
type Fallible<T> = Result<T, String>;

/// The assembly of one package.
pub struct Package<'a> {
    /// What a leading `·` stands for: the prefix of the package's link names, such as `main` or `math/big`.
    pub path: &'a str,
    pub files: &'a [SourceFile<'a>],
    /// Link names whose `TEXT`, `GLOBL` and `DATA` in files that are not patches are left out. A file-local
    /// symbol is named as `name<>`.
    pub dropped: &'a Set<Symbol>,
    pub target: Target,
}

pub struct SourceFile<'a> {
    /// The name in diagnostics and tracebacks.
    pub name: Symbol,
    pub text: &'a str,
    /// What an alt patch defines replaces the definition of that name in the other files.
    pub patch: bool,
}

/// What the assembler asks about the files and the Go code around it.
pub trait Environment {
    /// The text for `#include "name"` in the file `from`: beside that file, or else in the directory of `runtime`.
    /// Never asked for `go_asm.h`.
    fn include(&self, from: Symbol, name: &str) -> Option<Cow<'_, str>>;

    /// The text of a macro of `go_asm.h`: `const_X`, `T_field` or `T__size`. An integer is decimal, a boolean is
    /// `true` or `false`, and a string is quoted.
    fn go_macro(&self, name: &str) -> Option<String>;

    /// The Go function with this link name, with or without a body, in this package or one that it can see.
    fn signature(&self, link_name: Symbol) -> Option<AsmSignature>;

    /// The pointers in the Go variable with this link name.
    fn pointer_mask(&self, link_name: Symbol) -> Option<PointerMask>;
}

pub struct Assembled {
    /// The function bodies, their adapters and the data.
    pub atoms: Vec<Atom>,
    pub hazard: Option<(Hazard, Position)>,
}

/// What may run wrongly here, although it can be assembled.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Hazard {
    /// A branch to an address that comes from elsewhere. If that is Go code, it would be called by gc's convention.
    UnknownBranch,
    /// A function that calls itself, and has no Go declaration from which to make the adapter that checks the stack.
    UncheckedRecursion,
    /// A function that would take its adapter for its caller.
    HiddenCaller,
    /// An instruction that holds a whole address, in code that is to be movable.
    FixedAddress,
}

pub fn assemble(package: &Package, environment: &dyn Environment) -> Result<Assembled, Vec<Diagnostic>> {
    let target = package.target;
    let processor = &mut *processor::of(target);
    let system = [format!("GOOS_{}", target.system.name()), format!("GOARCH_{}", target.machine().name)];
    let predefined: Vec<Symbol> = system.into_iter().chain(processor.level_macro(target)).map(Symbol::from).collect();
    let files = package.files.iter().map(|file| preprocess::preprocess(file, &predefined, environment));
    let files = files.collect::<Result<Vec<_>, _>>().map_err(|error| vec![error])?;
    let mut declarations = Declarations::default();
    for (file_index, (file, source)) in files.iter().zip(package.files).enumerate() {
        let scope = Scope { package: package.path, file_index };
        declarations.add_file(file, scope, source.patch, processor).map_err(|error| vec![error])?;
    }
    declarations.apply_patches(package.dropped);

    let mut errors = declarations.redeclarations();
    let mut references = References::new(&declarations, environment);
    let mut atoms = data::assemble_data(&declarations, &mut references, environment, &mut errors);
    if errors.is_empty() && declarations.texts.is_empty() && references.missing.is_empty() {
        return Ok(Assembled { atoms, hazard: None });
    }
    let mut bodies = Vec::new();
    for text in &declarations.texts {
        match Outline::new(text).and_then(|outline| processor.assemble_text(outline, None, &mut references)) {
            Ok(body) => {
                if let Some(detour) = detour(text, &body) {
                    atoms.push(processor.assemble_text(Outline::new(text)?, Some(detour), &mut references)?.atom);
                }
                bodies.push(body);
            }
            Err(mut found) => errors.append(&mut found),
        }
    }
    if !errors.is_empty() {
        errors.sort();
        return Err(errors);
    }
    atoms.extend(adapters(processor, &declarations.texts, &bodies, references.missing, environment));
    let mut hazard = bodies.iter().find_map(|body| Some((Hazard::UnknownBranch, body.unknown_branch?)));
    let mut with_texts = declarations.texts.iter().zip(&bodies);
    if let Some((text, _)) = with_texts.find(|(text, body)| sees_adapter(text, body, &bodies)) {
        hazard = Some((Hazard::HiddenCaller, text.header.position));
    }
    let is_fixed = |body: &Body| body.atom.relocs.iter().any(|reloc| reloc.kind.is_absolute());
    if let Some((text, _)) = declarations.texts.iter().zip(&bodies).find(|(_, body)| target.movable && is_fixed(body)) {
        hazard = Some((Hazard::FixedAddress, text.header.position));
    }
    for text in recursion::redirect(&mut bodies, processor).into_iter().map(|index| &declarations.texts[index]) {
        let function = text.header.name.link;
        match environment.signature(function).filter(fits_in_frame) {
            Some(signature) => {
                let adapter = reverse_adapter(processor, function, text.abi(), &signature);
                atoms.push(Atom { name: recursion::checked_entry(text.entry()), ..adapter });
            }
            None => hazard = Some((Hazard::UncheckedRecursion, text.header.position)),
        }
    }
    atoms.extend(bodies.into_iter().map(|body| body.atom));
    atoms.extend(references.constants);
    Ok(Assembled { atoms, hazard })
}

/// The runtime's own assembly is patched to suit its adapters.
fn is_adapted(text: &Text) -> bool {
    text.abi() == Abi::Stack && !text.header.name.is_local() && text.header.scope.package != "runtime"
}

/// A leaf that reads its caller must not see the adapter.
fn detour(text: &Text, body: &Body) -> Option<Detour> {
    let is_leaf = !body.effects.escapes && body.effects.callees.is_empty();
    (body.habits.reads_caller && is_leaf && is_adapted(text)).then(|| Detour::of(text))
}

fn sees_adapter(text: &Text, body: &Body, bodies: &[Body]) -> bool {
    let is_reading_callee =
        |other: &Body| other.habits.reads_return_address && body.effects.callees.contains(&other.atom.name);
    let reads = body.habits.reads_return_address || body.habits.jumps_away && bodies.iter().any(is_reading_callee);
    reads && is_adapted(text) && detour(text, body).is_none()
}

/// The mergeable `<function>.abi0`, through which assembly calls a compiled function.
///
/// [`assemble`] makes these for the functions whose signatures it is given. This is for a function that assembly in
/// other packages may call without being able to see it.
pub fn abi0_adapter(function: Symbol, signature: &AsmSignature, target: Target) -> Option<Atom> {
    fits_in_frame(signature).then(|| reverse_adapter(&mut *processor::of(target), function, Abi::Stack, signature))
}

fn reverse_adapter(processor: &mut dyn Processor, function: Symbol, abi: Abi, signature: &AsmSignature) -> Atom {
    processor.reverse_adapter(&Reverse::new(function, abi, signature, processor.conventions()))
}

fn adapters(
    processor: &mut dyn Processor,
    texts: &[Text],
    bodies: &[Body],
    mut missing: Vec<(Symbol, Abi)>,
    environment: &dyn Environment,
) -> Vec<Atom> {
    let signature_of = |function| environment.signature(function).filter(fits_in_frame);
    let mut atoms = Vec::new();
    let mut graph = CallGraph::new(bodies);
    let mut jumped_to = Map::default();
    for (text, body) in texts.iter().zip(bodies).filter(|(text, _)| !text.header.name.is_local()) {
        let function = text.header.name.link;
        let Some(signature) = signature_of(function) else { continue };
        if text.abi() != Abi::Native {
            let conventions = processor.conventions();
            atoms.extend(processor.entry_adapter(&Entry {
                text,
                flags: body.flags,
                effects: graph.effects(text.entry()),
                signature: &signature,
                detour: detour(text, body),
                conventions,
                native: NativeCall::new(&signature, conventions.machine),
                go: GoCall::new(&signature, text.abi(), conventions),
            }));
        }
        // Any package's assembly may call it by ABI0, as many call runtime.memmove.
        if text.abi() != Abi::Stack && !missing.contains(&(function, Abi::Stack)) {
            missing.push((function, Abi::Stack));
        }
        if let Some(&target) = body.effects.callees.first()
            && processor.is_only_jump(&body.atom.bytes)
        {
            jumped_to.insert(target, signature);
        }
    }
    for (function, abi) in missing {
        // A function that does nothing but jump to another tells that one's signature.
        if let Some(signature) = signature_of(function).or_else(|| jumped_to.remove(&abi.entry(function))) {
            atoms.push(reverse_adapter(processor, function, abi, &signature));
        }
    }
    atoms
}
