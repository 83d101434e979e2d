//! The text behind `debug.ReadBuildInfo` and `go version -m`.

use std::collections::BTreeMap;

use gantry_modules::{Module, quote};

use crate::{Graph, PackageId, VcsStamp};

/// Tools find the text between these marks.
const START: u128 = 0x3077af0c9274080241e1c107e6d618e6;
const END: u128 = 0xf932433186182072008242104116d8f2;

/// The value of `runtime.modinfo` for a program.
pub fn build_info(graph: &Graph, program: PackageId, settings: &[(&str, String)], stamp: Option<&VcsStamp>) -> Vec<u8> {
    // A vendored package that is not listed has a module without a path.
    let module_of = |id: PackageId| graph[id].module.as_deref().filter(|module| !module.path.is_empty());
    let own = module_of(program);
    let mut text = format!("path\t{}\n", graph[program].path);
    if let Some(module) = own {
        text += &module_lines("mod", module, stamp.and_then(|stamp| stamp.version.as_deref()));
    }
    let modules = graph.closure(&[program], false).into_iter().filter_map(module_of);
    let others = modules.filter(|module| own.is_none_or(|own| own.path != module.path));
    for module in others.map(|module| (&module.path, module)).collect::<BTreeMap<_, _>>().values() {
        text += &module_lines("dep", module, None);
    }
    for (key, value) in settings.iter().chain(stamp.iter().flat_map(|stamp| &stamp.settings)) {
        let value = value.replace('\n', " ");
        let value = if value.contains([' ', '\t', '\r', '"', '`']) { quote(&value, '"') } else { value };
        text += &format!("build\t{key}={value}\n");
    }
    [&START.to_be_bytes(), text.as_bytes(), &END.to_be_bytes()].concat()
}

fn module_lines(word: &str, module: &Module, stamped: Option<&str>) -> String {
    let or_devel = |version: &str| if version.is_empty() { "(devel)".to_string() } else { version.to_string() };
    let (path, version, sum) = (&module.path, or_devel(stamped.unwrap_or(&module.version)), &module.sum);
    match &module.replacement {
        None => format!("{word}\t{path}\t{version}\t{sum}\n"),
        Some(new) => format!("{word}\t{path}\t{version}\n=>\t{}\t{}\t{sum}\n\n", new.path, or_devel(&new.version)),
    }
}
