//! `patch show`, `patch check` and `std pack`.

use std::path::Path;

use gantry_base::Diagnostic;
use gantry_load::{Package, Tree};
use gantry_modules::GoEnv;
use gantry_stdmod::{File, describe};

use super::Invocation;
use crate::flags::Arguments;
use crate::loading::Purpose;
use crate::patch_record::apply;
use crate::session::Session;
use crate::{Failure, Outcome};

pub fn patch(Invocation { arguments, env, .. }: &Invocation) -> Outcome {
    let Some(action) = arguments.operands.first() else { return Err(usage()) };
    // Flags may follow the action too.
    let command = super::Command::find("patch").expect("this is a command");
    let merged = arguments.continued(command, &arguments.raw_operands[1..])?;
    gantry_base::parallel::on_large_stack(|| match (action.as_str(), merged.operands.len()) {
        ("show", 1) => show(&merged, env),
        ("check", 0) => check(&merged, env),
        _ => Err(usage()),
    })
}

fn usage() -> Failure {
    Failure::Usage("usage: gantry patch show [flags] package\n       gantry patch check [flags]".to_string())
}

fn report(session: &Session, package: &Package, errors: &[Diagnostic]) -> Failure {
    let mut reporter = session.reporter();
    reporter.all_errors = true;
    eprint!("{}", reporter.package_errors(package, errors));
    Failure::Reported
}

fn show(arguments: &Arguments, env: &GoEnv) -> Outcome {
    let session = Session::open(arguments, env, &arguments.operands, Purpose::Examine)?;
    for package in session.buildable_roots()?.into_iter().map(|id| &session.loader.graph[id]) {
        print!(
            "{}",
            apply(package, session.loader.context.release, |_| true)
                .map_err(|errors| report(&session, package, &errors))?
                .view()
        );
    }
    Ok(())
}

fn check(arguments: &Arguments, env: &GoEnv) -> Outcome {
    let mut session = Session::open(arguments, env, &["unsafe".to_string()], Purpose::Examine)?;
    let trees = session.loader.context.trees.clone();
    // gantry's two trees share one record. With a user's trees, only those are checked.
    let groups = match &trees.source[..] {
        [own] => vec![vec![own, &trees.alt]],
        all => all[1..].iter().map(|tree| vec![tree]).collect(),
    };
    let outcomes: Vec<Outcome> = groups.iter().map(|group| check_trees(&mut session, group)).collect();
    outcomes.into_iter().collect()
}

fn check_trees(session: &mut Session, trees: &[&Tree]) -> Outcome {
    let files = session.loader.context.files.clone();
    let updates = session.flags.updates_record;
    if updates && trees[0].embedded.is_some() {
        return Err("the embedded patches cannot be updated; set GANTRY_RUNTIME to a checkout".to_string().into());
    }
    let record = trees[0].record(&files).map(File::contents).transpose()?;
    let mut record = String::from_utf8_lossy(record.unwrap_or_default()).into_owned();
    let mut paths = trees.iter().map(|tree| tree.packages(&files)).collect::<Result<Vec<_>, _>>()?.concat();
    paths.sort();
    paths.dedup();
    let mut outcome = Ok(());
    for path in &paths {
        // gantry's patch of another module can be checked only where that module is required.
        let is_optional = trees.len() > 1 && !gantry_modules::path::looks_standard(path);
        let package = match session.loader.import(path.as_str().into()) {
            Err(_) if is_optional => continue,
            id => &session.loader.graph[id?],
        };
        if is_optional && package.go_files.is_empty() {
            continue;
        }
        let is_in_trees = |file: &File| trees.iter().any(|tree| tree.holds(*file));
        let errors = match apply(package, session.loader.context.release, is_in_trees) {
            Ok(patched) if updates => {
                record = gantry_patch::record_fingerprints(&record, path, &patched.fingerprints);
                continue;
            }
            Ok(patched) => gantry_patch::changed_declarations(&record, path, &patched.fingerprints),
            Err(errors) => errors,
        };
        if !errors.is_empty() {
            outcome = Err(report(session, package, &errors));
        }
    }
    if updates && outcome.is_ok() {
        let is_patched = |line: &&str| paths.iter().any(|path| line.split(' ').next() == Some(path));
        let (path, kept) = (trees[0].root.join(Tree::RECORD), record.split_inclusive('\n').filter(is_patched));
        std::fs::write(&path, kept.collect::<String>())
            .map_err(|cause| format!("{}: {}", path.display(), describe(&cause)))?;
    }
    outcome
}

pub fn std(Invocation { arguments, .. }: &Invocation) -> Outcome {
    match &arguments.operands[..] {
        [action, goroot, module, directory] if action == "pack" => {
            print!("{}", gantry_modules::std_module::publish(Path::new(goroot), module, Path::new(directory))?);
            Ok(())
        }
        _ => Err(Failure::Usage("usage: gantry std pack GOROOT MODULE@VERSION DIR".to_string())),
    }
}
