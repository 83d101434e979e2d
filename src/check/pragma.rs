//! Compiler directives, and the other facts about a function that importers learn from its declaration.

use gantry_base::{Map, Symbol, sym};
use gantry_syntax::ast::{File, FuncDecl, Ident, Param, Pragma, ValueSpec};
use gantry_types::{Basic, Func, FuncAttributes, GenericBody, Kind, MAX_SYMBOL_BYTES, Object, Pragmas, Type};

use crate::checker::Checker;
use crate::collect::{Outline, Site};
use crate::type_expr::has_layout;

const RUNTIME_ONLY: [&str; 4] =
    ["go:systemstack", "go:nowritebarrier", "go:nowritebarrierrec", "go:yeswritebarrierrec"];

/// The objects that `//go:linkname` mentions, each with its new name if it gets one.
type Linknames = Map<Object, Option<Symbol>>;

impl<'a> Checker<'a> {
    pub fn check_directives(&mut self, outline: &'a Outline<'a>) {
        let mut linknames = Linknames::default();
        for (file, scope) in outline.files.iter().zip(&outline.scopes) {
            self.place.file = scope;
            self.file_directives(file, &mut linknames);
            if scope.index == 0 && self.config.path == "main" && self.package.lookup(sym!("main")).is_none() {
                self.late_error(file.package_name_pos, "function main is undeclared in the main package");
            }
        }
        for (index, entry) in outline.entries.iter().enumerate() {
            self.place.file = outline.scope_of(index);
            let decl = outline.decls[entry.decl];
            match entry.site {
                Site::Var(var, spec, index) => {
                    if let Some(&Some(link_name)) = linknames.get(&entry.object) {
                        var.set_link_name(link_name);
                    }
                    if has_layout(var.ty()) && !var.ty().is_too_large() && var.name() != "_" {
                        self.limit_variable(spec.names[index], var.ty().size());
                    }
                    if index == 0 {
                        self.check_embed(&outline.files[decl.file], spec, var.ty());
                    }
                }
                Site::Func(func, syntax) => {
                    self.function_directives(func, syntax, linknames.get(&entry.object).copied());
                    if func.is_generic() && syntax.body.is_some() {
                        let file = self.place.file;
                        let text = file.source.slice(decl.syntax.span);
                        let imports = file.imports.iter().flatten().copied();
                        func.set_generic_body(GenericBody {
                            text: text.to_string().leak(),
                            path: file.source.path,
                            start: file.source.position(decl.syntax.span.start),
                            imports: imports
                                .filter(|it| it.name == "." || it.name != "_" && text.contains(&*it.name))
                                .collect(),
                            release: self.config.release,
                            language: file.language,
                            first_local_type: decl.first_local_type,
                        });
                    }
                }
                Site::Const(..) | Site::Type(..) => {}
            }
        }
    }

    fn limit_variable(&mut self, Ident { name, pos, .. }: Ident, size: u64) {
        if size > MAX_SYMBOL_BYTES {
            let path = self.config.path;
            self.late_error(pos, format!("{path}.{name}: symbol too large ({size} bytes > {MAX_SYMBOL_BYTES} bytes)"));
        }
    }

    fn file_directives(&mut self, file: &File, linknames: &mut Linknames) {
        for pragma in &file.misplaced_pragmas {
            self.late_error(pragma.pos, pragma.misplaced_message());
        }
        let is_restricted = |name: &str| name.starts_with("go:cgo_") && name != "go:cgo_import_dynamic";
        for Pragma { pos, name, args } in file.file_pragmas.iter().filter(|pragma| is_restricted(&pragma.name)) {
            if !self.config.standard {
                self.late_error(*pos, format!("//{name} {args} only allowed in cgo-generated code"));
            }
        }
        for linkname in &file.linknames {
            let object =
                self.package.lookup(linkname.local).filter(|it| matches!(it, Object::Func(_) | Object::Var(_)));
            let directive = linkname.directive;
            let message = match object {
                _ if !imports(file, "unsafe") => {
                    format!("//{directive} only allowed in Go files that import \"unsafe\"")
                }
                _ if linkname.target.is_some_and(|target| target.contains('[') && target.contains(']')) => {
                    "//go:linkname reference of an instantiation is not allowed".to_string()
                }
                Some(object) if linknames.contains_key(&object) => {
                    format!("duplicate //go:linkname for {}", linkname.local)
                }
                Some(object) => {
                    linknames.insert(object, linkname.target);
                    continue;
                }
                None if self.config.language < 18 => continue,
                None => format!("//{directive} must refer to declared function or variable"),
            };
            self.late_error(linkname.pos, message);
        }
    }

    fn function_directives(&mut self, func: Func, decl: &FuncDecl, linkname: Option<Option<Symbol>>) {
        let written = Pragmas::of(&decl.pragmas);
        let pragmas = if self.config.conceals_methods { written } else { written.without(Pragmas::NOINTERFACE) };
        let has_body = decl.body.is_some();
        let restricted = if self.config.standard { &[] } else { &decl.pragmas[..] };
        for Pragma { pos, name, .. } in restricted {
            if RUNTIME_ONLY.contains(&name.as_str()) {
                self.late_error(*pos, format!("//{name} only allowed in runtime"));
            } else if *name == "go:uintptrkeepalive" {
                self.late_error(*pos, format!("//{name} is only allowed in the standard library"));
            }
        }
        let nosplit = pragmas.contains(Pragmas::NOSPLIT);
        let may_lack_body = self.config.allow_missing_bodies
            || linkname.is_some()
            || decl.name.is_blank()
            || decl.has_pragma("gantry:dropped");
        let problems = [
            (nosplit && pragmas.contains(Pragmas::SYSTEMSTACK), "go:nosplit and go:systemstack cannot be combined"),
            (
                has_body && pragmas.contains(Pragmas::NOESCAPE),
                "can only use //go:noescape with external func implementations",
            ),
            (
                has_body && !nosplit && pragmas.contains(Pragmas::UINTPTRKEEPALIVE),
                "go:uintptrkeepalive requires go:nosplit",
            ),
            (!has_body && !may_lack_body, "missing function body"),
        ];
        for (_, message) in problems.into_iter().filter(|&(applies, _)| applies) {
            self.late_error(decl.pos, message);
        }
        func.set_attributes(FuncAttributes {
            pragmas,
            link_name: linkname.flatten(),
            has_body,
            param_names: names_or_empty(&decl.signature.params),
            result_names: names_or_empty(&decl.signature.results),
        });
    }

    fn check_embed(&mut self, file: &File, spec: &ValueSpec, ty: Type) {
        let Some(pragma) = spec.pragmas.iter().find(|pragma| pragma.name == "go:embed") else { return };
        let is_embeddable = match ty.under() {
            Kind::Basic(Basic::String) => true,
            Kind::Slice(elem) => elem.as_basic() == Some(Basic::Uint8),
            _ => ty.as_named().is_some_and(|named| named.origin.is("embed", "FS")),
        };
        let message = match () {
            () if !imports(file, "embed") => {
                "go:embed requires import \"embed\" (or import _ \"embed\", if package is not used)".to_string()
            }
            () if spec.names.len() > 1 => "go:embed cannot apply to multiple vars".to_string(),
            () if !spec.values.is_empty() => "go:embed cannot apply to var with initializer".to_string(),
            () if self.language() < 16 => format!("go:embed {}", self.place.file.requirement(16)),
            () if is_embeddable => return,
            () => {
                return self
                    .late_error(spec.names[0].pos, format!("go:embed cannot apply to var of type {}", self.show(ty)));
            }
        };
        self.late_error(pragma.pos, message);
    }
}

fn imports(file: &File, path: &str) -> bool {
    file.imports.iter().any(|import| import.path == path)
}

fn names_or_empty(params: &[Param]) -> Vec<Symbol> {
    let mut names = Vec::with_capacity(params.len());
    for param in params {
        names.extend(param.names.iter().map(|ident| ident.name));
        names.extend(param.names.is_empty().then(Symbol::default));
    }
    names
}
