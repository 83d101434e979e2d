//! Applies patches outside a build, to compare what they replace with `upstream.sum`.

use std::path::PathBuf;
use std::sync::Arc;

use gantry_base::Diagnostic;
use gantry_contract::{Release, Target};
use gantry_header::Tags;
use gantry_load::{Context, Loader, Package};
use gantry_modules::{GoEnv, Modules, path};
use gantry_patch::Patched;
use gantry_stdmod::{File, FileSystem, Std};

use crate::Outcome;

/// Applies those of the package's patches that `is_wanted` accepts.
pub fn apply(
    package: &Package,
    release: Release,
    is_wanted: impl Fn(&File) -> bool,
) -> Result<Patched, Vec<Diagnostic>> {
    let mut errors = Vec::new();
    let mut parse = |file: &File| {
        let text = file.contents().unwrap_or_default().to_vec();
        let (tree, found) = gantry_syntax::parse_file(file.path(), text, release);
        errors.extend(found);
        tree
    };
    let upstream = package.go_files.iter().map(&mut parse).collect();
    let [source, alt] = [&package.patches.source, &package.patches.alt]
        .map(|files| files.iter().filter(|file| is_wanted(file)).map(&mut parse).collect());
    if !errors.is_empty() {
        return Err(errors);
    }
    let mut patched = gantry_patch::apply(upstream, source, alt);
    let text = |file: &File| (file.path(), String::from_utf8_lossy(file.contents().unwrap_or_default()).into_owned());
    let alt_assembly: Vec<_> = package.patches.alt_assembly.iter().filter(|file| is_wanted(file)).map(text).collect();
    patched.fingerprint_assembly(&package.assembly.iter().map(text).collect::<Vec<_>>(), &alt_assembly);
    if patched.diagnostics.is_empty() { Ok(patched) } else { Err(patched.diagnostics) }
}

/// How the embedded patches suit a std.
#[derive(Default)]
pub struct Verdict {
    /// The first declaration that is not as the record has it.
    pub objection: Option<String>,
    /// The directories of the patched packages, and the files with patched declarations.
    pub examined: Vec<PathBuf>,
}

pub fn judge(std: Std) -> Outcome<Verdict> {
    let mut verdict = Verdict::default();
    Target::all().try_for_each(|target| judge_for(target, std.clone(), &mut verdict))?;
    verdict.examined.sort();
    verdict.examined.dedup();
    Ok(verdict)
}

fn judge_for(target: Target, std: Std, verdict: &mut Verdict) -> Outcome {
    let (release, directory) = (std.release, std.directory("runtime"));
    let files = Arc::new(FileSystem { std, overlay: Default::default() });
    let trees = crate::trees::trees(None, Vec::new())?;
    let record = trees.source[0].record(&files).map(File::contents).transpose()?;
    let record = String::from_utf8_lossy(record.unwrap_or_default());
    let mut paths = [trees.source[0].packages(&files)?, trees.alt.packages(&files)?].concat();
    paths.retain(|path| path::looks_standard(path));
    paths.sort();
    paths.dedup();

    let modules = Modules::find(&files, &GoEnv::default(), &directory, &Default::default())?;
    let tags = Tags { target, release, ..Tags::default() };
    let context = Context {
        files,
        target,
        release,
        tags,
        cgo: false,
        programs_have_c: false,
        trees,
        working_directory: directory,
    };
    let mut loader = Loader::new(context, modules);
    for path in &paths {
        let id = loader.import(path.as_str().into())?;
        let package = &loader.graph[id];
        verdict.examined.push(package.directory.clone());
        let errors = match apply(package, release, |_| true) {
            Ok(patched) => {
                verdict.examined.extend(patched.fingerprints.iter().map(|found| found.position.file.as_str().into()));
                gantry_patch::changed_declarations(&record, path, &patched.fingerprints)
            }
            Err(errors) => {
                verdict.examined.extend(package.go_files.iter().map(|file| file.path().as_str().into()));
                errors
            }
        };
        verdict.objection = verdict.objection.take().or(errors.first().map(|error| error.message.to_string()));
    }
    Ok(())
}
