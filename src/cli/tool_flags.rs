//! The flags within `-gcflags`, `-asmflags` and `-ldflags`.

use gantry_base::{NeedsGo, Set, Symbol};
use gantry_build::{LinkOptions, Options};
use gantry_contract::Release;
use gantry_contract::symbol::link_prefix;
use gantry_load::{Loader, PackageId, Root};
use gantry_modules::GoVersion;

use crate::flags::{ToolArguments, split_quoted};
use crate::{Failure, Outcome};

#[derive(Clone, Copy)]
enum Tool {
    Compiler,
    Assembler,
    Linker,
}

impl Tool {
    fn flag(self) -> &'static str {
        match self {
            Tool::Compiler => "gcflags",
            Tool::Assembler => "asmflags",
            Tool::Linker => "ldflags",
        }
    }

    /// Of the flags that gantry accepts, those whose value may be the next word.
    fn takes_value(self, name: &str) -> bool {
        let names = match self {
            Tool::Compiler => "c d gendwarfinl lang spectre trimpath",
            Tool::Assembler => "spectre trimpath",
            Tool::Linker => "B X buildid buildmode extar extld extldflags installsuffix libgcc linkmode r tmpdir",
        };
        names.split(' ').any(|other| other == name)
    }

    /// Whether a flag asks for what holds anyway, or only tunes how gc does its work.
    fn is_harmless(self, name: &str, value: &str) -> bool {
        match (self, name) {
            (Tool::Compiler, "B" | "dwarf" | "dwarfbasentries" | "dwarflocationlists" | "gendwarfinl") => true,
            (Tool::Compiler, "errorurl" | "nolocalimports" | "pack" | "smallframes") => true,
            // These only add to gc's messages, or take away what no program can see.
            (Tool::Compiler, "L") | (Tool::Linker, "v") => true,
            (Tool::Compiler, "shared") => value == "false",
            (Tool::Compiler, "c") => value.parse::<u32>().is_ok_and(|threads| threads > 0),
            (Tool::Compiler | Tool::Assembler, "spectre") => value.is_empty(),
            (Tool::Assembler | Tool::Linker, "e") => true,
            (Tool::Linker, "a" | "n" | "f" | "checklinkname" | "compressdwarf" | "installsuffix") => true,
            // These are for an external linker, or for an executable that is not static.
            (Tool::Linker, "libgcc" | "tmpdir") => true,
            (Tool::Linker, "aslr" | "d") => true,
            (Tool::Linker, "B") => value == "gobuildid",
            (Tool::Linker, "buildid") => value.is_empty(),
            (Tool::Linker, "buildmode") => value == "exe",
            (Tool::Linker, "linkmode") => matches!(value, "internal" | "auto"),
            _ => false,
        }
    }
}

/// One `[pattern=]flags` value.
#[derive(Default)]
pub struct ToolFlags {
    /// Without a pattern, the flags apply to the packages on the command line.
    pattern: Option<String>,
    /// Counts only if the flags apply to something.
    needs_go: Option<NeedsGo>,
    /// `-l` counts: 1 turns inlining off, and more asks for more of it.
    inlining: u32,
    unoptimized: bool,
    /// `-m`.
    explains: bool,
    /// `-d=checkptr=0`.
    trusts_pointers: bool,
    all_errors: bool,
    language: Option<u32>,
    /// `-trimpath`.
    rewrites: Option<String>,
    /// `-linkmode=external`.
    links_externally: bool,
    host: LinkOptions,
    pub strip_symbols: bool,
    /// Without `-w` it follows `-s`.
    pub strip_dwarf: Option<bool>,
    /// `-X`: symbols and their values.
    pub strings: Vec<(Symbol, String)>,
}

impl ToolFlags {
    fn parse(tool: Tool, text: &str, release: Release) -> Result<ToolFlags, String> {
        let mut flags = ToolFlags::default();
        let mut text = text.trim();
        if text.starts_with(['\'', '"']) {
            return Err(format!("parameter may not start with quote character {}", &text[..1]));
        }
        if !text.is_empty() && !text.starts_with('-') {
            let (pattern, rest) = text.split_once('=').ok_or("the value must be flags, or pattern=flags")?;
            (flags.pattern, text) = (Some(pattern.trim().to_string()), rest);
        }
        let mut words = split_quoted(text)?.into_iter();
        while let Some(word) = words.next() {
            let flag = word.trim_start_matches('-');
            let (name, mut value) =
                flag.split_once('=').map_or((flag, None), |(name, value)| (name, Some(value.to_string())));
            if value.is_none() && tool.takes_value(name) {
                value = Some(words.next().ok_or(format!("{word} needs a value"))?);
            }
            if !word.starts_with('-') || !flags.take(tool, name, value.as_deref(), release)? {
                let value = value.map(|value| format!("={value}")).unwrap_or_default();
                let flag = format!("-{name}{value} in -{}", tool.flag());
                flags.needs_go = Some(NeedsGo::Flag { flag, why: "it is for gc's own tools" });
                break;
            }
        }
        Ok(flags)
    }

    /// Returns whether gantry can obey the flag.
    fn take(&mut self, tool: Tool, name: &str, value: Option<&str>, release: Release) -> Result<bool, String> {
        let text = value.unwrap_or_default();
        let is_on = !matches!(text, "0" | "f" | "F" | "false" | "FALSE" | "False");
        match (tool, name) {
            (Tool::Compiler, "l") => self.inlining = if is_on { text.parse().unwrap_or(self.inlining + 1) } else { 0 },
            (Tool::Compiler, "d") if text == "checkptr=0" => self.trusts_pointers = true,
            (Tool::Compiler, "e") => self.all_errors = is_on,
            (Tool::Compiler, "N") => self.unoptimized = is_on,
            // Twice asks for gc's own reasoning.
            (Tool::Compiler, "m") => {
                return Ok(!std::mem::replace(&mut self.explains, is_on) && text.parse().unwrap_or(1) <= 1);
            }
            (Tool::Compiler, "lang") => {
                let version = text.strip_prefix("go").and_then(GoVersion::parse);
                self.language = version.map(|go| go.minor).filter(|&minor| minor <= release.minor());
                return Ok(self.language.is_some());
            }
            (Tool::Compiler | Tool::Assembler, "trimpath") => self.rewrites = Some(text.to_string()),
            (Tool::Linker, "linkmode") if text == "external" => self.links_externally = true,
            (Tool::Linker, "extld") => self.host.linker = Some(text.to_string()),
            (Tool::Linker, "extar") => self.host.archiver = Some(text.to_string()),
            (Tool::Linker, "extldflags") => self.host.flags.extend(split_quoted(text)?),
            (Tool::Linker, "r") => self.host.flags.push(format!("-Wl,-rpath,{text}")),
            (Tool::Linker, "bindnow") => self.host.flags.extend(is_on.then(|| "-Wl,-z,now".to_string())),
            (Tool::Linker, "s") => self.strip_symbols = is_on,
            (Tool::Linker, "w") => self.strip_dwarf = Some(is_on),
            (Tool::Linker, "X") => {
                let definition = text.split_once('=').and_then(|(name, value)| Some((name.rsplit_once('.')?, value)));
                let ((package, name), value) = definition.ok_or("-X needs importpath.name=value")?;
                self.strings.push((format!("{}.{name}", link_prefix(package)).into(), value.to_string()));
            }
            _ => return Ok(tool.is_harmless(name, text)),
        }
        Ok(true)
    }
}

/// All the values of the three flags.
pub struct AllToolFlags {
    compiler: Vec<ToolFlags>,
    assembler: Vec<ToolFlags>,
    linker: Vec<ToolFlags>,
}

impl AllToolFlags {
    pub fn links_externally(&self) -> bool {
        self.linker.iter().any(|flags| flags.links_externally)
    }

    pub fn parse(arguments: &ToolArguments, release: Release) -> Outcome<AllToolFlags> {
        let all = |tool: Tool, values: &[String]| -> Outcome<Vec<ToolFlags>> {
            let failure = |cause| Failure::Usage(format!("-{}: {cause}", tool.flag()));
            values.iter().map(|text| ToolFlags::parse(tool, text, release).map_err(failure)).collect()
        };
        Ok(AllToolFlags {
            compiler: all(Tool::Compiler, &arguments.compiler)?,
            assembler: all(Tool::Assembler, &arguments.assembler)?,
            linker: all(Tool::Linker, &arguments.linker)?,
        })
    }

    pub fn shows_all_errors(&self) -> bool {
        self.compiler.iter().any(|flags| flags.all_errors)
    }

    pub fn of_link(&self, loader: &Loader, main: PackageId) -> Option<&ToolFlags> {
        applying(&self.linker, loader, main, true)
    }

    /// Gives each package that `built` needs its flags. The command line has `named`.
    pub fn apply(
        &self,
        loader: &mut Loader,
        named: &[Root],
        built: &[PackageId],
        options: &mut Options,
    ) -> Result<(), NeedsGo> {
        let check = |flags: &ToolFlags| flags.needs_go.clone().map_or(Ok(()), Err);
        let programs = built.iter().filter(|&&id| loader.graph[id].is_program());
        for (main, flags) in programs.filter_map(|&id| Some((id, self.of_link(loader, id)?))) {
            check(flags)?;
            if flags.links_externally
                && !loader.graph.closure(&[main], true).iter().any(|&id| loader.graph[id].uses_cgo)
            {
                let flag = "-linkmode=external in -ldflags".to_string();
                return Err(NeedsGo::Flag { flag, why: "gantry links a program without cgo by itself" });
            }
            options.host_links.insert(main, flags.host.clone());
        }
        if self.compiler.is_empty() && self.assembler.is_empty() {
            return Ok(());
        }
        let named: Set<Symbol> = named.iter().map(|root| loader.graph[root.id].path).collect();
        for id in loader.graph.closure(built, true) {
            let is_named = named.contains(&loader.graph[id].path_of_directory());
            if !loader.graph[id].assembly.is_empty()
                && let Some(flags) = applying(&self.assembler, loader, id, is_named)
            {
                check(flags)?;
                options.assembly_rewrites.extend(flags.rewrites.clone().map(|rewrites| (id, rewrites)));
            }
            let Some(flags) = applying(&self.compiler, loader, id, is_named) else { continue };
            check(flags)?;
            options.without_inlining.extend((flags.inlining == 1).then_some(id));
            options.unoptimized.extend(flags.unoptimized.then_some(id));
            options.explained.extend(flags.explains.then_some(id));
            options.with_trusted_pointers.extend(flags.trusts_pointers.then_some(id));
            options.go_rewrites.extend(flags.rewrites.clone().map(|rewrites| (id, rewrites)));
            if let Some(language) = flags.language {
                loader.graph[id].language = language;
            }
        }
        Ok(())
    }
}

/// The last value that applies to a package.
fn applying<'a>(values: &'a [ToolFlags], loader: &Loader, id: PackageId, is_named: bool) -> Option<&'a ToolFlags> {
    values.iter().rfind(|flags| flags.pattern.as_ref().map_or(is_named, |pattern| loader.matches(pattern, id)))
}
