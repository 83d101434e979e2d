//! Spells types for diagnostics, for reflection and for the linker.

use std::fmt::{self, Write};

use gantry_base::{Symbol, link_prefix};

use crate::{Basic, ChanDir, Field, Func, Interface, Kind, Name, Named, Package, Signature, Term, Type, Var, quote};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Style {
    /// Source syntax. Packages other than this one appear by name, or all by path if there is none.
    Diagnostic(Option<Package>),
    /// What `reflect.Type.String` returns.
    Reflect,
    /// How reflection shows a type argument: with import paths, and with numbers on local types.
    ReflectArgument,
    /// Different for any two types that are not identical.
    Link,
}

/// Which name a diagnostic uses for the predeclared types that have two. Types themselves do not remember.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Synonyms {
    /// For `uint8`. A slice of them is `[]byte` regardless.
    pub byte: bool,
    /// For `int32`.
    pub rune: bool,
    /// `interface{}` for `any`.
    pub empty_interface: bool,
}

struct Printer<'a> {
    out: &'a mut dyn Write,
    style: Style,
    synonyms: Synonyms,
}

impl Printer<'_> {
    fn is_diagnostic(&self) -> bool {
        matches!(self.style, Style::Diagnostic(_))
    }

    fn has_paths(&self) -> bool {
        matches!(self.style, Style::ReflectArgument | Style::Link)
    }

    fn text(&mut self, text: &str) -> fmt::Result {
        self.out.write_str(text)
    }

    fn list<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        separator: &str,
        mut print: impl FnMut(&mut Self, T) -> fmt::Result,
    ) -> fmt::Result {
        for (index, item) in items.into_iter().enumerate() {
            self.text(if index == 0 { "" } else { separator })?;
            print(self, item)?;
        }
        Ok(())
    }

    fn types(&mut self, types: &[Type], separator: &str) -> fmt::Result {
        self.list(types.iter().copied(), separator, Self::ty)
    }

    fn prefixed(&mut self, prefix: &str, ty: Type) -> fmt::Result {
        self.text(prefix)?;
        self.ty(ty)
    }

    fn enclosed(&mut self, open: &str, types: &[Type], close: &str) -> fmt::Result {
        self.text(open)?;
        self.types(types, ", ")?;
        self.text(close)
    }

    fn ty(&mut self, ty: Type) -> fmt::Result {
        match ty.kind() {
            Kind::Basic(Basic::Uint8) if self.synonyms.byte => self.text("byte"),
            Kind::Basic(Basic::Int32) if self.synonyms.rune => self.text("rune"),
            Kind::Basic(basic) => self.text(basic.name()),
            Kind::Pointer(elem) => self.prefixed("*", elem),
            Kind::Slice(elem) if self.is_diagnostic() && elem.kind() == Kind::Basic(Basic::Uint8) => {
                self.text("[]byte")
            }
            Kind::Slice(elem) => self.prefixed("[]", elem),
            Kind::Array(elem, len) => self.prefixed(&format!("[{len}]"), elem),
            Kind::Map(key, elem) => {
                self.prefixed("map[", key)?;
                self.prefixed("]", elem)
            }
            Kind::Chan(ChanDir::Both, elem) if matches!(elem.kind(), Kind::Chan(ChanDir::Recv, _)) => {
                self.enclosed("chan (", &[elem], ")")
            }
            Kind::Chan(ChanDir::Both, elem) => self.prefixed("chan ", elem),
            Kind::Chan(ChanDir::Send, elem) => self.prefixed("chan<- ", elem),
            Kind::Chan(ChanDir::Recv, elem) => self.prefixed("<-chan ", elem),
            Kind::Struct(fields) => {
                self.braces("struct", fields.is_empty(), |printer| printer.list(fields, "; ", Self::field))
            }
            Kind::Func(signature) => {
                self.text("func")?;
                self.signature(signature, &[], &[])
            }
            Kind::Interface(interface) if self.is_diagnostic() && interface.is_empty() => {
                self.text(if self.synonyms.empty_interface { "interface{}" } else { "any" })
            }
            Kind::Interface(interface) => self.interface(interface),
            Kind::Tuple(members) => self.enclosed("(", members, ")"),
            Kind::Named(named) => self.named(named),
            Kind::TypeParam(param) if self.style == Style::Link => write!(self.out, "${}", param.index()),
            Kind::TypeParam(param) => self.text(&param.name()),
            Kind::Union(terms) => self.terms(terms),
        }
    }

    fn braces(&mut self, keyword: &str, is_empty: bool, content: impl FnOnce(&mut Self) -> fmt::Result) -> fmt::Result {
        let (open, close) = match (self.is_diagnostic(), is_empty) {
            (true, _) => ("{", "}"),
            (false, true) => (" {", "}"),
            (false, false) => (" { ", " }"),
        };
        self.text(keyword)?;
        self.text(open)?;
        content(self)?;
        self.text(close)
    }

    fn member_name(&mut self, name: Name) -> fmt::Result {
        match name.package {
            Some(path) if self.has_paths() => write!(self.out, "{}.{}", link_prefix(&path), name.symbol),
            _ => self.text(&name.symbol),
        }
    }

    fn field(&mut self, field: &Field) -> fmt::Result {
        if !field.embedded || self.has_paths() && !is_named_after_type(field) {
            self.member_name(field.name)?;
            self.text(if field.embedded { " = " } else { " " })?;
        }
        self.ty(field.ty)?;
        if field.tag.is_empty() { Ok(()) } else { write!(self.out, " {}", quote(field.tag)) }
    }

    fn signature(&mut self, signature: Signature, param_names: &[Symbol], result_names: &[Symbol]) -> fmt::Result {
        let variables = |printer: &mut Self, types: &[Type], names: &[Symbol], variadic: bool| {
            printer.text("(")?;
            printer.list(types.iter().enumerate(), ", ", |printer, (index, &ty)| {
                if let Some(name) = names.get(index).filter(|name| !name.is_empty()) {
                    write!(printer.out, "{name} ")?;
                }
                match ty.kind() {
                    Kind::Slice(elem) if variadic && index + 1 == types.len() => printer.prefixed("...", elem),
                    _ => printer.ty(ty),
                }
            })?;
            printer.text(")")
        };
        variables(self, signature.params, param_names, signature.variadic)?;
        match signature.results {
            [] => Ok(()),
            [only] if result_names.iter().all(|name| name.is_empty()) => self.prefixed(" ", *only),
            results => self.text(" ").and_then(|()| variables(self, results, result_names, false)),
        }
    }

    fn method_type(&mut self, ty: Type) -> fmt::Result {
        ty.as_signature().map_or(Ok(()), |signature| self.signature(signature, &[], &[]))
    }

    fn interface(&mut self, interface: Interface) -> fmt::Result {
        self.braces("interface", interface.is_empty(), |printer| {
            printer.list(interface.methods, "; ", |printer, method| {
                if let (Style::Reflect, Some(path)) = (printer.style, method.name.package) {
                    write!(printer.out, "{}.", Package::name_of(path))?;
                }
                printer.member_name(method.name)?;
                printer.method_type(method.ty)
            })?;
            let mut separator = if interface.methods.is_empty() { "" } else { "; " };
            if interface.comparable {
                write!(printer.out, "{}comparable", std::mem::replace(&mut separator, "; "))?;
            }
            interface.terms.map_or(Ok(()), |terms| printer.text(separator).and_then(|()| printer.terms(terms)))
        })
    }

    fn terms(&mut self, terms: &[Term]) -> fmt::Result {
        if terms.is_empty() {
            return self.text("∅");
        }
        self.list(terms, " | ", |printer, term| printer.prefixed(if term.tilde { "~" } else { "" }, term.ty))
    }

    fn named(&mut self, named: Named) -> fmt::Result {
        let package = named.origin.package();
        match self.style {
            _ if package.path().is_empty() => {}
            Style::Diagnostic(Some(from)) if from == package => {}
            Style::Diagnostic(from) if from.is_none_or(|from| has_namesake(package, from)) => {
                write!(self.out, "{:?}.", package.path())?
            }
            Style::Diagnostic(_) | Style::Reflect => write!(self.out, "{}.", package.name())?,
            Style::ReflectArgument | Style::Link => write!(self.out, "{}.", link_prefix(&package.path()))?,
        }
        self.text(&named.origin.name())?;
        if self.is_diagnostic() {
            return if named.own_args().is_empty() { Ok(()) } else { self.enclosed("[", named.own_args(), "]") };
        }
        if !named.args.is_empty() {
            let style = if self.style == Style::Link { Style::Link } else { Style::ReflectArgument };
            let mut inner = Printer { out: self.out, style, synonyms: self.synonyms };
            let (outer, own) = named.args.split_at(named.origin.outer_params().len());
            inner.text("[")?;
            inner.list([outer, own].into_iter().filter(|args| !args.is_empty()), ";", |inner, args| {
                inner.types(args, ",")
            })?;
            inner.text("]")?;
        }
        match (named.origin.local_scope(), self.style) {
            (Some(scope), Style::ReflectArgument) => write!(self.out, "·{}", scope.number),
            (Some(scope), Style::Link) => write!(self.out, "·{}·{}", scope.declaration, scope.ordinal),
            _ => Ok(()),
        }
    }
}

/// Whether `from` imports another package of the same name.
fn has_namesake(package: Package, from: Package) -> bool {
    from.imports().iter().any(|&other| other != package && other.name() == package.name())
}

/// Whether the type alone tells the name of an embedded field.
fn is_named_after_type(field: &Field) -> bool {
    let base = if let Kind::Pointer(elem) = field.ty.kind() { elem } else { field.ty };
    base.as_named().is_some_and(|named| {
        let is_plain = named.args.is_empty() && named.origin.local_scope().is_none();
        is_plain && field.name == Name::new(named.origin.name(), named.origin.package().path())
    })
}

fn spell(style: Style, print: impl FnOnce(&mut Printer) -> fmt::Result) -> String {
    let mut out = String::new();
    print(&mut Printer { out: &mut out, style, synonyms: Synonyms::default() })
        .expect("writing to a string cannot fail");
    out
}

/// `M(int) string`. Without `from`, packages appear by path.
pub(crate) fn display_method(name: Symbol, ty: Type, from: Option<Package>) -> String {
    spell(Style::Diagnostic(from), |printer| printer.text(&name).and_then(|()| printer.method_type(ty)))
}

pub(crate) fn display_terms(terms: &[Term], from: Package) -> String {
    spell(Style::Diagnostic(Some(from)), |printer| printer.terms(terms))
}

impl Type {
    /// The spelling for a diagnostic in the package `from`.
    pub fn display(self, from: Package) -> impl fmt::Display + Copy {
        self.display_with(from, Synonyms::default())
    }

    pub fn display_with(self, from: Package, synonyms: Synonyms) -> impl fmt::Display + Copy {
        Displayed(self, Some(from), synonyms)
    }

    /// The spelling for a diagnostic that has to tell two packages of one name apart.
    pub fn display_with_paths(self) -> impl fmt::Display + Copy {
        Displayed(self, None, Synonyms::default())
    }

    /// What `reflect.Type.String` returns.
    pub fn reflect_string(self) -> String {
        spell(Style::Reflect, |printer| printer.ty(self))
    }

    /// The hash in its descriptor and its itabs.
    pub fn runtime_hash(self) -> u32 {
        let [a, b, c, d, ..] = gantry_base::Digest::of_bytes(self.link_string().as_bytes()).0;
        u32::from_le_bytes([a, b, c, d])
    }

    /// A spelling that no other type of the program has, and that is the same in every process.
    pub fn link_string(self) -> Symbol {
        *self.0.link_string.get_or_init(|| spell(Style::Link, |printer| printer.ty(self)).into())
    }
}

#[derive(Clone, Copy)]
struct Displayed(Type, Option<Package>, Synonyms);

impl fmt::Display for Displayed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Printer { out: f, style: Style::Diagnostic(self.1), synonyms: self.2 }.ty(self.0)
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.display(Package::universe()).fmt(f)
    }
}

impl fmt::Debug for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Func {
    /// `[T any](a T) error`, for a diagnostic in the package `from`.
    pub fn display_signature(self, from: Package) -> String {
        spell(Style::Diagnostic(Some(from)), |printer| {
            if self.is_generic() && self.receiver().is_none() {
                printer.text("[")?;
                printer.list(
                    self.type_params().iter().filter_map(|ty| ty.as_type_param()),
                    ", ",
                    |printer, param| {
                        write!(printer.out, "{} ", param.name())?;
                        printer.ty(param.constraint())
                    },
                )?;
                printer.text("]")?;
            }
            let Some(signature) = self.ty().as_signature() else { return Ok(()) };
            printer.signature(signature, &self.attributes().param_names, &self.attributes().result_names)
        })
    }

    /// The symbol of the function or of its instance: that of `//go:linkname`, or else [`Func::qualified_name`].
    pub fn link_symbol(self, type_args: &[Type]) -> Symbol {
        self.link_name().unwrap_or_else(|| self.qualified_name(type_args).into())
    }

    /// `path.F`, `path.F[int]`, `path.T.M` or `path.(*T[int]).M`.
    pub fn qualified_name(self, type_args: &[Type]) -> String {
        let (prefix, name) = (link_prefix(&self.package().path()), self.name());
        let args: Vec<&str> = type_args.iter().map(|arg| arg.link_string().as_str()).collect();
        let args = if args.is_empty() { String::new() } else { format!("[{}]", args.join(",")) };
        match self.receiver() {
            None => format!("{prefix}.{name}{args}"),
            Some(receiver) if receiver.pointer => format!("{prefix}.(*{}{args}).{name}", receiver.base.name()),
            Some(receiver) => format!("{prefix}.{}{args}.{name}", receiver.base.name()),
        }
    }
}

impl Var {
    /// The symbol of `//go:linkname`, or else `path.name`.
    pub fn link_symbol(self) -> Symbol {
        self.link_name().unwrap_or_else(|| format!("{}.{}", link_prefix(&self.package().path()), self.name()).into())
    }
}
