//! The first pass: an empty object for every package-level name, and each method attached to its type.

use gantry_base::{Diagnostic, Map, Position, Symbol};
use gantry_syntax::ast::{self, DeclKind, ExprKind, File, FuncDecl, Group, Ident, Param, TypeSpec, ValueSpec};
use gantry_syntax::walk::count_local_types;
use gantry_types::{Func, NamedConst, Object, Package, Receiver, TypeName, Var};

use crate::declare::{ConstSpec, const_specs};
use crate::imports::FileScope;
use crate::scope::Meaning;
use crate::{Config, Importer};

/// The package-level declarations of a package, not yet checked.
pub(crate) struct Outline<'a> {
    pub package: Package,
    pub files: &'a [File],
    pub scopes: Vec<FileScope<'a>>,
    pub decls: Vec<TopDecl<'a>>,
    /// In source order.
    pub entries: Vec<OutlineEntry<'a>>,
    /// An object hashes by name, which many methods share, so the key holds its position too.
    by_object: Map<(Object, Position), usize>,
}

#[derive(Clone, Copy)]
pub(crate) struct TopDecl<'a> {
    pub file: usize,
    pub syntax: &'a ast::Decl,
    /// The number of the first defined type that it declares locally, or 0.
    pub first_local_type: u32,
}

#[derive(Clone, Copy)]
pub(crate) struct OutlineEntry<'a> {
    pub object: Object,
    /// Indexes [`Outline::decls`].
    pub decl: usize,
    pub site: Site<'a>,
}

/// An object with its syntax. The index tells which name of the spec it is.
#[derive(Clone, Copy)]
pub(crate) enum Site<'a> {
    Const(NamedConst, ConstSpec<'a>, usize),
    Var(Var, &'a ValueSpec, usize),
    Type(TypeName, &'a TypeSpec),
    Func(Func, &'a FuncDecl),
}

pub(crate) fn param_names(params: &[Param]) -> impl Iterator<Item = Ident> + '_ {
    params.iter().flat_map(|param| param.names.iter().copied())
}

pub(crate) fn param_symbols(params: &[Param]) -> Vec<Symbol> {
    param_names(params).map(|ident| ident.name).collect()
}

impl<'a> Outline<'a> {
    pub fn new(files: &'a [File], config: Config, importer: Importer, errors: &mut Vec<Diagnostic>) -> Self {
        let package = Package::new(config.path, package_name(files, errors));
        let outline = Outline::empty(package, files, config, importer, errors);
        let mut collector = Collector { outline, names: Map::default(), init_functions: 0, local_types: 0, errors };
        for (index, file) in files.iter().enumerate() {
            file.decls.iter().for_each(|decl| collector.decl(index, decl));
        }
        package.set_scope(collector.names.values().copied());
        collector.report_import_clashes();
        collector.attach_methods();
        let outline = collector.outline;
        let mut imports: Vec<_> = outline
            .scopes
            .iter()
            .flat_map(|scope| scope.imports.iter().flatten())
            .map(|import| import.package)
            .collect();
        imports.sort_by_key(|import| import.path());
        imports.dedup();
        package.set_imports(imports);
        outline
    }

    pub fn empty(
        package: Package,
        files: &'a [File],
        config: Config,
        importer: Importer,
        errors: &mut Vec<Diagnostic>,
    ) -> Self {
        let scopes = files.iter().enumerate();
        let scopes = scopes.map(|(index, file)| FileScope::new(index, file, config, importer, errors)).collect();
        Outline { package, files, scopes, decls: Vec::new(), entries: Vec::new(), by_object: Map::default() }
    }

    /// To the latest declaration.
    pub fn add_entry(&mut self, object: Object, site: Site<'a>) {
        self.by_object.insert((object, object.position()), self.entries.len());
        self.entries.push(OutlineEntry { object, decl: self.decls.len() - 1, site });
    }

    pub fn entry_of(&self, object: Object) -> Option<usize> {
        self.by_object.get(&(object, object.position())).copied()
    }

    pub fn scope_of(&self, entry: usize) -> &FileScope<'a> {
        &self.scopes[self.decls[self.entries[entry].decl].file]
    }

    /// The defined type that a receiver names, through aliases, and whether it does so through a pointer.
    fn receiver(&self, mut ty: &'a ast::Expr) -> Option<Receiver> {
        let (mut pointer, mut aliases) = (false, 0);
        loop {
            match &ty.kind {
                ExprKind::Star(base) if !pointer => (ty, pointer) = (base, true),
                ExprKind::Paren(base) => ty = base,
                ExprKind::Index { base, .. } if aliases == 0 => ty = base,
                ExprKind::Name(name) => match self.entries[self.entry_of(self.package.lookup(*name)?)?].site {
                    Site::Type(base, spec) if !spec.is_alias => return Some(Receiver { base, pointer }),
                    // More aliases than entries form a cycle.
                    Site::Type(_, spec) if aliases < self.entries.len() => (ty, aliases) = (&spec.ty, aliases + 1),
                    _ => return None,
                },
                _ => return None,
            }
        }
    }
}

fn package_name(files: &[File], errors: &mut Vec<Diagnostic>) -> Symbol {
    let expected = files.iter().map(|file| file.package_name).find(|&name| name != "_").unwrap_or_default();
    for file in files.iter().filter(|file| file.package_name != expected) {
        let message = match file.package_name.as_str() {
            "_" => "invalid package name _".to_string(),
            name => format!("package {name}; expected package {expected}"),
        };
        errors.push(file.source.diagnostic(file.package_name_pos, message));
    }
    expected
}

struct Collector<'a, 'e> {
    outline: Outline<'a>,
    names: Map<Symbol, Object>,
    init_functions: u32,
    local_types: u32,
    errors: &'e mut Vec<Diagnostic>,
}

impl<'a> Collector<'a, '_> {
    fn decl(&mut self, file: usize, decl: &'a ast::Decl) {
        let source = &self.outline.files[file].source;
        let local_types = count_local_types(decl, source);
        let first_local_type = if local_types > 0 { self.local_types + 1 } else { 0 };
        self.local_types += local_types;
        self.outline.decls.push(TopDecl { file, syntax: decl, first_local_type });

        let package = self.outline.package;
        match &decl.kind {
            DeclKind::Group(Group::Const(specs)) => {
                for spec in const_specs(specs) {
                    for (index, name) in spec.names.iter().enumerate() {
                        let constant = NamedConst::new(package, name.name, source.position(name.pos));
                        self.declare(Object::Const(constant), Site::Const(constant, spec, index));
                    }
                }
            }
            DeclKind::Group(Group::Var(specs)) => {
                for spec in specs {
                    for (index, name) in spec.names.iter().enumerate() {
                        let var = Var::new(package, name.name, source.position(name.pos));
                        self.declare(Object::Var(var), Site::Var(var, spec, index));
                    }
                }
            }
            DeclKind::Group(Group::Type(specs)) => {
                for spec in specs {
                    let name = TypeName::new(package, spec.name.name, source.position(spec.name.pos));
                    prepare_type_name(name, spec);
                    self.declare(Object::TypeName(name), Site::Type(name, spec));
                }
            }
            DeclKind::Func(decl) => self.function(decl, source.position(decl.name.pos)),
        }
    }

    fn function(&mut self, decl: &'a FuncDecl, position: Position) {
        let is_init = decl.receiver.is_none() && decl.name.name == "init";
        let name = if is_init { format!("init.{}", self.init_functions).into() } else { decl.name.name };
        self.init_functions += u32::from(is_init);
        let func = Func::new(self.outline.package, name, position);
        if !decl.type_params.is_empty() {
            func.declare_type_params(&param_symbols(&decl.type_params));
        }
        match is_init || decl.receiver.is_some() {
            true => self.outline.add_entry(Object::Func(func), Site::Func(func, decl)),
            false => self.declare(Object::Func(func), Site::Func(func, decl)),
        }
    }

    fn declare(&mut self, object: Object, site: Site<'a>) {
        self.outline.add_entry(object, site);
        let name = object.name();
        let is_main = name == "main" && self.outline.package.name() == "main";
        let message = match name.as_str() {
            "_" => return,
            _ if name == "init" || is_main && !matches!(object, Object::Func(_)) => {
                format!("cannot declare {name} - must be func")
            }
            _ => match *self.names.entry(name).or_insert(object) {
                first if first == object => return,
                first => {
                    format!("{name} redeclared in this block\n\t{}: other declaration of {name}", first.position())
                }
            },
        };
        self.errors.push(Diagnostic::new(object.position(), message));
    }

    fn report_import_clashes(&mut self) {
        for (scope, file) in self.outline.scopes.iter().zip(self.outline.files) {
            for (name, &(meaning, index)) in &scope.names {
                let Some(declared) = self.names.get(name) else { continue };
                let import = &file.imports[index];
                let (way, package) = match (meaning, scope.imports[index]) {
                    (Meaning::Object(Object::PkgName(package)), _) => ("import", package.name()),
                    (_, Some(dot)) => ("dot-import", dot.package.name()),
                    (_, None) => ("import", *name),
                };
                let message = format!(
                    "{name} already declared through {way} of package {package} ({:?})\n\t{}: other declaration of {name}",
                    import.path,
                    file.source.position(import.pos)
                );
                self.errors.push(Diagnostic::new(declared.position(), message));
            }
        }
    }

    fn attach_methods(&mut self) {
        let mut methods: Map<TypeName, Vec<Func>> = Map::default();
        let mut by_name: Map<(TypeName, Symbol), Func> = Map::default();
        for entry in &self.outline.entries {
            let Site::Func(func, FuncDecl { receiver: Some(param), name, .. }) = entry.site else { continue };
            let Some(receiver) = self.outline.receiver(&param.ty) else { continue };
            func.set_receiver(receiver);
            if name.is_blank() {
                continue;
            }
            let first = *by_name.entry((receiver.base, name.name)).or_insert(func);
            if first == func {
                methods.entry(receiver.base).or_default().push(func);
            } else {
                let base = receiver.base.name();
                let message = format!("method {base}.{} already declared at {}", name.name, first.position());
                self.errors.push(Diagnostic::new(func.position(), message));
            }
        }
        methods.into_iter().for_each(|(base, methods)| base.set_methods(methods));
    }
}

/// Gives a type name what is needed to mention it.
pub(crate) fn prepare_type_name(name: TypeName, spec: &TypeSpec) {
    if spec.is_alias {
        name.mark_alias();
    }
    if !spec.type_params.is_empty() {
        name.declare_type_params(&param_symbols(&spec.type_params));
    }
}
