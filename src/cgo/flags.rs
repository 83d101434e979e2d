//! A package's flags for each tool: those of the environment, its own once they are checked, and pkg-config's.

use gantry_header::Tags;
use gantry_load::Package;

use crate::allowed::Tool;
use crate::directives::Directives;
use crate::{Fault, Tools, pkg_config};

pub struct Flags {
    pub c: Vec<String>,
    pub cxx: Vec<String>,
    pub linker: Vec<String>,
}

/// Sanitizers need the runtime's help, and split stacks would share the thread's limit with Go.
pub fn refuse_unsupported<'a>(mut flags: impl Iterator<Item = &'a String>) -> Result<(), Fault> {
    match flags.find(|flag| flag.starts_with("-fsanitize=") || *flag == "-fsplit-stack") {
        Some(flag) => Err(Fault::NeedsGo(format!("has C that is built with {flag}"))),
        None => Ok(()),
    }
}

impl Flags {
    pub fn of(package: &Package, tags: &Tags, tools: &Tools) -> Result<Flags, Fault> {
        let mut own = Directives::default();
        for file in package.files_importing_c() {
            let text = String::from_utf8_lossy(file.contents()?);
            own.read(&text, file.header()?, &package.directory, tags)
                .map_err(|cause| format!("{}: {cause}", file.path()))?;
        }
        let combine = |name: &str, tool: Tool, own: Vec<String>| -> Result<Vec<String>, String> {
            tools.allowed.check(tool, &own, &format!("#cgo {name}"), &tools.overrides(name)?)?;
            Ok([tools.flags(name)?, own].concat())
        };
        let preprocessor = combine("CPPFLAGS", Tool::Compiler, own.preprocessor)?;
        let c = combine("CFLAGS", Tool::Compiler, own.c)?;
        let cxx = combine("CXXFLAGS", Tool::Compiler, own.cxx)?;
        combine("FFLAGS", Tool::Compiler, own.fortran)?;
        let linker = combine("LDFLAGS", Tool::Linker, own.linker)?;
        let (for_compilers, for_linker) = pkg_config::ask(&own.pkg_config, &package.directory, tools)?;
        let flags = Flags {
            c: [&preprocessor[..], &for_compilers, &c].concat(),
            cxx: [preprocessor, for_compilers, cxx].concat(),
            linker: [linker, for_linker].concat(),
        };
        refuse_unsupported(flags.c.iter().chain(&flags.cxx).chain(&flags.linker))?;
        Ok(flags)
    }
}
