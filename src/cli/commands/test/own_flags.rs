//! Decides whose a flag is, when gantry has one of that name and `go` would give it to the test binary.
//!
//! Before the packages it is gantry's. Elsewhere it is the binary's if the tests may define it.

use std::ffi::OsString;

use gantry_load::{Package, PackageId};
use gantry_modules::GoEnv;
use gantry_stdmod::File;

use crate::commands::{Command, change_directory};
use crate::flags::{Arguments, IsOfTests};
use crate::loading::{self, Purpose};
use crate::{Outcome, environment};

pub fn read_arguments(command: &Command, words: &[OsString], env: &GoEnv) -> Outcome<Arguments> {
    let goflags = env.get("GOFLAGS");
    let parse = |is_of_tests: IsOfTests| Arguments::parse_sharing(command, &goflags, words, is_of_tests);
    // A plain word may be the value of a flag of the tests.
    let is_package = |word: &String| word.contains('/') || word.starts_with('.') || word.ends_with(".go");
    let has_packages = parse(&|_, is_late| is_late).is_ok_and(|arguments| arguments.operands.iter().any(is_package));
    let is_doubtful = |is_late: bool| is_late || !has_packages;
    let as_in_go = parse(&|_, is_late| is_doubtful(is_late))?;
    as_in_go.flags.directories.iter().try_for_each(change_directory)?;
    let doubtful: Vec<&str> =
        as_in_go.unknown.iter().map(String::as_str).filter(|name| command.flag(name).is_some()).collect();
    if doubtful.is_empty() {
        return Ok(as_in_go);
    }
    // What keeps the tests from being loaded is reported when they are loaded again.
    let sources = gantry_base::parallel::on_large_stack(|| sources_with_flags(&as_in_go, env).unwrap_or_default());
    let may_be_defined = |name: &str| {
        let literal = format!("\"{name}\"");
        sources.iter().any(|file| String::from_utf8_lossy(file.contents().unwrap_or_default()).contains(&literal))
    };
    parse(&|name, is_late| is_doubtful(is_late) && may_be_defined(name))
}

/// The files of the test binaries, outside std, that import a package for flags.
fn sources_with_flags(arguments: &Arguments, env: &GoEnv) -> Outcome<Vec<File>> {
    let context = environment::survey_context(&arguments.flags.load, env)?;
    let (mut loader, roots) =
        loading::load(&context, &arguments.flags.load, env, &arguments.operands, Purpose::Test, None)?;
    let tests = roots.iter().filter_map(|root| loader.test_packages(root.id, false));
    let tests: Vec<PackageId> = tests.flat_map(|tests| tests.external.into_iter().chain([tests.internal])).collect();
    let packages = loader.graph.closure(&tests, false).into_iter().map(|id| &loader.graph[id]);
    let packages = packages.filter(|package: &&Package| !package.standard || package.for_test.is_some());
    let imports_flags =
        |file: &File| file.header().is_ok_and(|header| header.imports.iter().any(|path| path.text.ends_with("flag")));
    Ok(packages.flat_map(|package| package.go_files.iter().copied()).filter(imports_flags).collect())
}
