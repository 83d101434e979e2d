//! From source text to a checked package.

use gantry_base::{Diagnostic, Symbol, blame, parallel_map};
use gantry_check::{CheckedPackage, Config, Declarations, Function};
use gantry_contract::Release;
use gantry_patch::{Name, Patched, Replacement};
use gantry_syntax::ast::File;
use gantry_types::{Object, Package, Type};

use crate::known_files::KnownFiles;
use crate::reuse::Reuse;
use crate::{Input, Source, Sources};

fn or_errors<T>(value: T, mut errors: Vec<Diagnostic>) -> Result<T, Vec<Diagnostic>> {
    errors.sort_by_key(|error| error.position);
    if errors.is_empty() { Ok(value) } else { Err(errors) }
}

/// Parses and patches. The errors that remain are those that need not stop the type checker.
pub fn parse(
    sources: &Sources,
    release: Release,
    known: &KnownFiles,
) -> Result<(Patched, Vec<Diagnostic>), Vec<Diagnostic>> {
    let mut errors = Vec::new();
    let mut parse_all = |sources: &[Source], known: &KnownFiles| -> Vec<File> {
        let parse = |&(index, source): &(usize, &Source)| {
            gantry_syntax::parse_again(source.name, source.bytes.to_vec(), release, known.bodies(index))
        };
        let parsed = parallel_map(&Vec::from_iter(sources.iter().enumerate()), parse);
        let (files, found): (_, Vec<_>) = parsed.into_iter().unzip();
        errors.extend(found.into_iter().flatten());
        files
    };
    let go = parse_all(&sources.go, known);
    let [source_patches, alt_patches] =
        [&sources.source_patches, &sources.alt_patches].map(|it| parse_all(it, &KnownFiles::default()));
    if [&go, &source_patches, &alt_patches].into_iter().flatten().any(|file| file.syntax_error.is_some()) {
        return or_errors(Default::default(), errors);
    }
    let mut patched = gantry_patch::apply(go, source_patches, alt_patches);
    let patch_errors = std::mem::take(&mut patched.diagnostics);
    or_errors((patched, errors), patch_errors)
}

pub struct Checked<'a> {
    pub package: CheckedPackage<'a>,
    /// By function: whether its body was taken on trust, and must be checked before it is built.
    pub is_assumed: Vec<bool>,
}

fn config(input: &Input) -> Config {
    let has_assembly = !input.sources.assembly.is_empty() || !input.sources.alt_assembly.is_empty();
    Config {
        standard: input.standard,
        allow_missing_bodies: has_assembly || input.standard,
        language: input.language,
        conceals_methods: input.experiments.is_on("fieldtrack", input.release),
        ..Config::new(input.path, input.release)
    }
}

fn import(input: &Input, path: Symbol) -> Result<Package, String> {
    input.imports.get(&path).map(|import| import.package()).ok_or_else(|| "not found".to_owned())
}

pub fn check_declarations<'a>(input: &Input<'_>, patched: &'a Patched) -> Declarations<'a> {
    gantry_check::check_declarations(&patched.files, config(input), &|path| import(input, path))
}

pub fn recall_declarations<'a>(
    input: &Input,
    package: Package,
    files: &'a [File],
    chosen: &[(usize, usize)],
) -> Option<Declarations<'a>> {
    gantry_check::recall_declarations(package, files, chosen, config(input), &|path| import(input, path))
}

pub fn vet(input: &Input, checked: &Checked, files: &[File], has_new_notes: bool) -> gantry_vet::Findings {
    let (assumed, versions) = ((&checked.is_assumed[..], has_new_notes), (input.release, input.language));
    let check = |surroundings| gantry_vet::check(&checked.package, assumed, files, versions, surroundings);
    input.vet.as_ref().map(check).unwrap_or_default()
}

pub fn check_bodies<'a>(
    declarations: Declarations<'a>,
    replacements: &[Replacement],
    reuse: Option<&Reuse>,
    mut errors: Vec<Diagnostic>,
) -> Result<Checked<'a>, Vec<Diagnostic>> {
    let assume = |function: &Function<'a>| Some(declarations.assume_body(function, reuse?.mentions(function.func)?));
    let assumed: Vec<_> = match reuse {
        Some(_) => parallel_map(&declarations.functions, assume),
        None => declarations.functions.iter().map(|_| None).collect(),
    };
    let is_assumed: Vec<bool> = assumed.iter().map(Option::is_some).collect();
    let unchecked: Vec<_> = declarations.functions.iter().zip(&is_assumed).filter(|(_, known)| !**known).collect();
    let mut checked = parallel_map(&unchecked, |(function, _)| {
        blame::within(function.func.name(), function.func.position(), || declarations.check_body(function))
    })
    .into_iter();
    let bodies: Vec<_> = assumed.into_iter().filter_map(|body| body.or_else(|| checked.next())).collect();
    let order = declarations.finish(&bodies).unwrap_or_else(|found| {
        errors.extend(found);
        Default::default()
    });
    for replacement in replacements {
        let [ours, theirs] = [replacement.name, replacement.upstream].map(|name| type_of(declarations.package, name));
        if let (Some(ours), Some(theirs)) = (ours, theirs)
            && !ours.has_params()
            && ours != theirs
        {
            errors.push(replacement.mismatch(&ours.to_string(), &theirs.to_string()));
        }
    }
    or_errors(Checked { package: CheckedPackage::new(declarations, bodies, order), is_assumed }, errors)
}

/// A method's type has its receiver as the first parameter.
fn type_of(package: Package, name: Name) -> Option<Type> {
    let Some(receiver) = name.receiver else { return package.lookup(name.name).map(Object::ty) };
    let Object::TypeName(receiver) = package.lookup(receiver)? else { return None };
    let method = receiver.method(name.name)?;
    Some(method.ty().as_signature()?.with_receiver(method.receiver()?.ty()))
}
