//! Builds each `testdata/NAME.go` and compares the SSA with `NAME.ssa`. `GANTRY_BLESS=1` rewrites those files.

use std::fmt::Write;
use std::path::Path;

use gantry_base::{Set, Symbol};
use gantry_check::{Config, check_package, generic_body};
use gantry_contract::Release;
use gantry_ssa::{FuncRef, Op};
use gantry_ssagen::{PackageInit, build, build_package_init};

/// The package's data and functions, then the instances and wrappers that they use.
fn listing(name: &str, text: Vec<u8>) -> String {
    let (file, errors) = gantry_syntax::parse_file(Symbol::new(name), text, Release::NEWEST);
    assert!(errors.is_empty(), "{errors:?}");
    let files = [file];
    let config = Config { allow_missing_bodies: true, ..Config::new(files[0].package_name, Release::NEWEST) };
    let package = check_package(&files, config, &|_| Err("tests import nothing".into())).unwrap();
    let vars: Vec<_> = package.declarations.vars.iter().map(|variable| variable.var).collect();
    let (package_handle, initializers) = (package.declarations.package, &package.initializers[..]);
    let init = PackageInit { package: package_handle, vars: &vars, initializers, embeds: &[], init_funcs: &[] };
    let mut units = vec![build_package_init(&init, Default::default()).built];
    let bodies = package.bodies.iter().map(|body| &body.checked);
    let plain = bodies.filter(|body| body.func.has_body() && !body.func.is_generic());
    units.extend(plain.map(|body| build(FuncRef::declared(body.func, &[]), Some(body), Default::default())));

    let (mut listing, mut seen) = (String::new(), Set::default());
    while !units.is_empty() {
        for built in std::mem::take(&mut units) {
            built.globals.iter().for_each(|global| writeln!(listing, "{global}").unwrap());
            for function in &built.functions {
                function.verify().unwrap();
                writeln!(listing, "{function}").unwrap();
                for inst in function.values.values() {
                    if let Op::Call(func) | Op::Closure(func, _) = inst.op
                        && func.is_shared()
                        && func.outermost() == func
                        && seen.insert(func)
                    {
                        units.push(build(func, func.func().map(generic_body), Default::default()));
                    }
                }
            }
        }
    }
    listing
}

#[test]
fn ssa_is_as_recorded() {
    let directory = Path::new(env!("CARGO_MANIFEST_DIR")).join("testdata");
    let paths = std::fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path());
    let sources: Vec<_> = paths.filter(|path| path.extension().is_some_and(|extension| extension == "go")).collect();
    assert!(!sources.is_empty());
    for source in sources {
        let name = source.file_name().unwrap().to_string_lossy();
        let (got, recorded) = (listing(&name, std::fs::read(&source).unwrap()), source.with_extension("ssa"));
        if std::env::var_os("GANTRY_BLESS").is_some() {
            std::fs::write(&recorded, &got).unwrap();
        }
        assert!(got == std::fs::read_to_string(recorded).unwrap_or_default(), "{name} now gives:\n{got}");
    }
}
