//! File scopes: what the imports of a file declare, and the file's language version.

use gantry_base::{Diagnostic, Map, Symbol};
use gantry_syntax::SourceFile;
use gantry_syntax::ast::{self, File};
use gantry_types::{Import, Object, Package, is_exported};

use crate::scope::Meaning;
use crate::{Config, Importer};

/// The first version in which `//go:build` sets a file's language. A file cannot ask for an older one.
const OLDEST_FILE_LANGUAGE: u32 = 21;

pub(crate) struct FileScope<'a> {
    pub index: usize,
    pub source: &'a SourceFile,
    pub language: u32,
    has_own_language: bool,
    /// Each with the index of the import declaration that it comes from.
    pub names: Map<Symbol, (Meaning, usize)>,
    /// One for each import declaration, and `None` where that failed.
    pub imports: Vec<Option<Import>>,
}

impl<'a> FileScope<'a> {
    pub fn new(index: usize, file: &'a File, config: Config, importer: Importer, errors: &mut Vec<Diagnostic>) -> Self {
        let source = &file.source;
        let mut scope = FileScope::with_imports(source, config.language, &[]);
        scope.index = index;
        if let Some(version) = file.go_version {
            (scope.language, scope.has_own_language) = (version.max(OLDEST_FILE_LANGUAGE), true);
            let latest = config.release.minor();
            if version > latest {
                let message =
                    format!("file requires newer Go version go1.{version} (application built with go1.{latest})");
                errors.push(source.diagnostic(file.package_name_pos, message));
            }
        }
        for decl in &file.imports {
            let package = match find_package(decl.path, importer) {
                Ok(package) => package,
                Err(message) => {
                    errors.extend((!decl.is_malformed).then(|| source.diagnostic(decl.path_pos, message)));
                    let name = decl.name.unwrap_or_else(|| last_element(decl.path).into());
                    scope.names.entry(name).or_insert((Meaning::BrokenImport, scope.imports.len()));
                    scope.imports.push(None);
                    continue;
                }
            };
            let name = decl.name.unwrap_or(package.name());
            if name == "init" {
                errors.push(source.diagnostic(decl.pos, "cannot import package as init - init must be a func"));
                scope.imports.push(None);
                continue;
            }
            for (name, earlier) in scope.add(Import { name, package }) {
                let earlier = source.position(file.imports[earlier].pos);
                let message = format!("{name} redeclared in this block\n\t{earlier}: other declaration of {name}");
                errors.push(source.diagnostic(decl.pos, message));
            }
        }
        scope
    }

    pub fn with_imports(source: &'a SourceFile, language: u32, imports: &[Import]) -> Self {
        let mut scope = FileScope {
            index: 0,
            source,
            language,
            has_own_language: false,
            names: Map::default(),
            imports: Vec::new(),
        };
        for &import in imports {
            scope.add(import);
        }
        scope
    }

    /// Returns the names that were taken already, each with the import that has it.
    fn add(&mut self, import: Import) -> Vec<(Symbol, usize)> {
        let Import { name, package } = import;
        let index = self.imports.len();
        self.imports.push(Some(import));
        let declared = match name.as_str() {
            "_" => Vec::new(),
            "." => {
                let exported = package.names().into_iter().filter(|name| is_exported(name));
                exported.filter_map(|name| Some((name, package.lookup(name)?))).collect()
            }
            _ => vec![(name, Object::PkgName(package))],
        };
        let owners = declared
            .into_iter()
            .map(|(name, object)| (name, self.names.entry(name).or_insert((Meaning::Object(object), index)).1));
        owners.filter(|&(_, owner)| owner != index).collect()
    }

    /// The end of the message for a feature that came with `version`.
    pub fn requirement(&self, version: u32) -> String {
        let cause = match self.has_own_language {
            true => format!("file declares //go:build go1.{}", self.language),
            false => format!("-lang was set to go1.{}; check go.mod", self.language),
        };
        format!("requires go1.{version} or later ({cause})")
    }

    /// The error for the import declaration with this index, given that nothing uses it.
    pub fn unused_import(&self, index: usize, decl: &ast::Import) -> Option<Diagnostic> {
        let Import { name, .. } = self.imports[index].filter(|import| import.name != "_" && !decl.may_be_unused)?;
        let message = match name == "." || name == last_element(decl.path) {
            true => format!("{:?} imported and not used", decl.path),
            false => format!("{:?} imported as {name} and not used", decl.path),
        };
        Some(self.source.diagnostic(decl.pos, message))
    }
}

fn last_element(path: Symbol) -> &'static str {
    path.as_str().rsplit('/').next().unwrap_or_default()
}

fn find_package(path: Symbol, importer: Importer) -> Result<Package, String> {
    let is_illegal =
        |c: &char| c.is_control() || c.is_whitespace() || "!\"#$%&'()*,:;<=>?[\\]^{|}`\u{FFFD}".contains(*c);
    if path.is_empty() {
        return Err("invalid import path (empty string)".to_string());
    }
    if let Some(illegal) = path.chars().find(is_illegal) {
        let glyph = if illegal.is_control() { String::new() } else { format!(" '{illegal}'") };
        return Err(format!("invalid import path (invalid character U+{:04X}{glyph})", u32::from(illegal)));
    }
    if path.starts_with('/') {
        return Err("import path cannot be absolute path".to_string());
    }
    if path == "unsafe" {
        return Ok(Package::unsafe_package());
    }
    importer(path).map_err(|cause| format!("could not import {path} ({cause})"))
}
