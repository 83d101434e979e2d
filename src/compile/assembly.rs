//! Tells the assembler about the Go side of a package.

use std::borrow::Cow;

use gantry_asm::{Assembled, Environment, SourceFile};
use gantry_base::{Diagnostic, Map, Position, Set, Symbol};
use gantry_check::Declarations;
use gantry_contract::symbol::stack_entry;
use gantry_object::{AsmSignature, Atom, PointerMask};
use gantry_patch::AssemblyChanges;
use gantry_ssa::{FuncRef, Intrinsic};
use gantry_types::{Const, Func, Object, Package, Var};

use crate::{Import, Input};

pub fn assemble(
    input: &Input<'_>,
    declarations: &Declarations<'_>,
    changes: &AssemblyChanges,
) -> Result<Assembled, Vec<Diagnostic>> {
    let plain_funcs = declarations.functions.iter().map(|function| function.func);
    let plain_funcs = plain_funcs.filter(|func| func.receiver().is_none() && !func.is_generic());
    let mut atoms: Vec<Atom> = plain_funcs
        .clone()
        .filter(|_| input.standard)
        .filter_map(|func| adapter_for_others(func, input.target))
        .collect();
    let sources = &input.sources;
    for object in &sources.objects {
        let at = Position { file: object.name, ..Position::default() };
        atoms.extend(
            gantry_object::foreign::atoms(&input.path, &object.bytes)
                .map_err(|cause| vec![Diagnostic::new(at, cause)])?,
        );
    }
    if sources.assembly.is_empty() && sources.alt_assembly.is_empty() {
        return Ok(Assembled { atoms, hazard: None });
    }

    let prefix = gantry_contract::symbol::link_prefix(&input.path);
    let surroundings = Surroundings {
        input,
        package: declarations.package,
        funcs: plain_funcs.map(|func| (FuncRef::declared(func, &[]).symbol(), func)).collect(),
        vars: declarations.vars.iter().map(|declared| (declared.var.link_symbol(), declared.var)).collect(),
    };
    let qualified = |name: Symbol| Symbol::from(format!("{prefix}.{name}"));
    let mut dropped: Set<Symbol> = changes.dropped.iter().map(|&name| qualified(name)).collect();
    dropped.extend(
        surroundings.funcs.keys().filter(|symbol| Intrinsic::lookup(symbol, input.instrumentation.races).is_some()),
    );

    let upstream = sources.assembly.iter().filter(|_| !changes.drops_all).map(|source| (source, false));
    let mut files = Vec::new();
    for (source, patch) in upstream.chain(sources.alt_assembly.iter().map(|source| (source, true))) {
        let text = std::str::from_utf8(&source.bytes).map_err(|error| {
            vec![Diagnostic::new(Position { file: source.name, ..Position::default() }, error.to_string())]
        })?;
        files.push(SourceFile { name: source.name, text, patch });
    }
    let package = gantry_asm::Package { path: &prefix, files: &files, dropped: &dropped, target: input.target };
    let Assembled { atoms: mut assembled, hazard } = gantry_asm::assemble(&package, &surroundings)?;
    for &(old, new) in &changes.renamed {
        let (old, new) = (qualified(old), qualified(new));
        assembled.iter_mut().filter(|atom| atom.name == old).for_each(|atom| atom.name = new);
    }
    // Go takes the address of a body by declaring a variable of its name.
    let bodies: Map<Symbol, Symbol> = surroundings.vars.keys().map(|&name| (stack_entry(&name), name)).collect();
    for atom in &mut assembled {
        for name in atom.relocs.iter_mut().map(|reloc| &mut reloc.target).chain([&mut atom.name]) {
            *name = bodies.get(name).copied().unwrap_or(*name);
        }
    }
    let unmatched = changes.unmatched_skips(|name| files.iter().any(|file| file.text.contains(&format!("·{name}"))));
    if !unmatched.is_empty() {
        return Err(unmatched);
    }
    let defined: Set<Symbol> = assembled.iter().map(|atom| atom.name).collect();
    atoms.retain(|atom| !defined.contains(&atom.name));
    atoms.append(&mut assembled);
    Ok(Assembled { atoms, hazard })
}

/// Assembly outside the standard library calls these without importing their packages.
fn adapter_for_others(func: Func, target: gantry_contract::Target) -> Option<Atom> {
    let is_called = match func.package().path().as_str() {
        "runtime" => matches!(func.name().as_str(), "entersyscall" | "exitsyscall"),
        "syscall" => func.name().contains("Syscall") && func.has_body(),
        _ => false,
    };
    let symbol = is_called.then(|| FuncRef::declared(func, &[]).symbol())?;
    gantry_asm::abi0_adapter(symbol, &gantry_lower::asm_signature(func.ty()), target)
}

struct Surroundings<'a> {
    input: &'a Input<'a>,
    package: Package,
    funcs: Map<Symbol, Func>,
    vars: Map<Symbol, Var>,
}

impl Surroundings<'_> {
    fn imported_func(&self, link_name: Symbol) -> Option<Func> {
        let (path, name) = link_name.rsplit_once('.')?;
        let package = Import::find(self.input.imports.values().copied(), Symbol::new(path))?.package();
        if let Object::Func(func) = package.lookup(Symbol::new(name))? { Some(func) } else { None }
    }

    /// `T_field`, or `T__size`. Either name may have underscores of its own.
    fn layout_macro(&self, name: &str) -> Option<u64> {
        name.match_indices('_').find_map(|(at, _)| {
            let Object::TypeName(declared) = self.package.lookup(Symbol::new(&name[..at]))? else { return None };
            let (ty, field) = (declared.ty(), &name[at + 1..]);
            let fields = ty.as_struct().filter(|_| declared.type_params().is_empty())?;
            let index = fields.iter().position(|known| known.name.symbol == field);
            index.map(|index| ty.field_offset(index)).or_else(|| (field == "_size").then(|| ty.size()))
        })
    }
}

impl Environment for Surroundings<'_> {
    fn include(&self, _from: Symbol, name: &str) -> Option<Cow<'_, str>> {
        Some(String::from_utf8_lossy(&(self.input.header)(name)?).into_owned().into())
    }

    fn go_macro(&self, name: &str) -> Option<String> {
        match name.strip_prefix("const_").and_then(|name| self.package.lookup(Symbol::new(name))) {
            Some(Object::Const(constant)) => match constant.value() {
                Const::Str(_) => constant.value().as_bytes().map(gantry_types::quote),
                Const::Bool(_) | Const::Int(_) | Const::BigInt(_) => Some(constant.value().to_string()),
                _ => None,
            },
            _ => self.layout_macro(name).map(|offset| offset.to_string()),
        }
    }

    fn signature(&self, link_name: Symbol) -> Option<AsmSignature> {
        let func = self.funcs.get(&link_name).copied().or_else(|| self.imported_func(link_name))?;
        (!func.is_generic()).then(|| gantry_lower::asm_signature(func.ty()))
    }

    fn pointer_mask(&self, link_name: Symbol) -> Option<PointerMask> {
        self.vars.get(&link_name).map(|var| gantry_lower::pointer_mask(var.ty()))
    }
}
