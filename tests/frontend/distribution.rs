//! The packages of the installed Go, none of which may have an error.

use std::time::{Duration, Instant};

use gantry_check::{check_package, generic_body};
use gantry_types::{Object, Package};

use crate::goroot::{Goroot, parse};
use crate::tally::{Outcome, Tally};

pub fn run(goroot: &'static Goroot, tally: &mut Tally) {
    let (mut lines, mut checking) = (0, Duration::ZERO);
    for listed in goroot.packages.iter().filter(|listed| listed.path != "unsafe" && !listed.files.is_empty()) {
        tally.run(&listed.path, || {
            let imported = goroot.import("", listed.path);
            let (files, mut errors) = parse(&[&listed.files[..], &listed.test_files].concat(), goroot.release);
            lines += files.iter().map(|file| file.source.text.lines().count()).sum::<usize>();
            let start = Instant::now();
            errors.extend(
                check_package(&files, listed.config(goroot.release), &|path| goroot.import(&listed.path, path))
                    .err()
                    .unwrap_or_default(),
            );
            checking += start.elapsed();
            if !errors.is_empty() {
                return Outcome::Failed(errors.iter().map(ToString::to_string).collect());
            }
            check_generic_bodies(imported.expect("it has no errors"));
            Outcome::Passed
        });
    }
    println!("checked {lines} lines in {checking:.2?}");
}

/// Checks the generic functions once more, as an importer does.
fn check_generic_bodies(package: Package) {
    for object in package.names().into_iter().filter_map(|name| package.lookup(name)) {
        let funcs = match object {
            Object::Func(func) => vec![func],
            Object::TypeName(name) => name.methods().to_vec(),
            _ => continue,
        };
        for func in funcs.into_iter().filter(|func| func.is_generic() && func.has_body()) {
            assert_eq!(generic_body(func).func, func);
        }
    }
}
