//! Spells types for diagnostics, for reflection and for the linker.

use std::fmt::{self, Write};

use gantry_base::Symbol;
use gantry_contract::symbol::link_prefix;

use crate::spelling::{NamesOf, Spelling};
use crate::{
    Basic, ChanDir, Field, Func, FuncAttributes, GenericSignature, Interface, InterfaceMethod, Kind, Member, Name,
    Named, Package, Signature, Term, Type, Var, quote,
};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Style {
    /// As the source wrote it. Packages other than this one appear by name, or all by path if there is none.
    Diagnostic(Option<Package>),
    /// Source syntax, but the same for all spellings of a type.
    Dump,
    /// What `reflect.Type.String` returns.
    Reflect,
    /// How reflection shows a type argument: with import paths, and with numbers on local types.
    ReflectArgument,
    /// Different for any two types that are not identical.
    Link,
}

struct Printer<'a> {
    out: &'a mut dyn Write,
    style: Style,
    shows_param_names: bool,
}

impl<'a> Printer<'a> {
    fn new(out: &'a mut dyn Write, style: Style) -> Printer<'a> {
        Printer { out, style, shows_param_names: matches!(style, Style::Diagnostic(_)) }
    }

    fn is_source_syntax(&self) -> bool {
        matches!(self.style, Style::Diagnostic(_) | Style::Dump)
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

    /// `[K comparable, V, W any]`, or nothing if there are none.
    fn type_params(&mut self, params: &[Type]) -> fmt::Result {
        let params: Vec<_> = params.iter().filter_map(|ty| ty.as_type_param()).collect();
        if params.is_empty() {
            return Ok(());
        }
        self.text("[")?;
        self.list(params.chunk_by(|a, b| a.constraint() == b.constraint()), ", ", |printer, group| {
            printer.list(group, ", ", |printer, param| printer.text(&param.name()))?;
            printer.prefixed(" ", group[0].constraint())
        })?;
        self.text("]")
    }

    fn ty(&mut self, ty: Type) -> fmt::Result {
        match (self.style, ty.spelling()) {
            (Style::Diagnostic(_), Some((spelling, inner))) => self.spelled(spelling, inner),
            _ => self.structure(ty),
        }
    }

    fn spelled(&mut self, spelling: Spelling, inner: Type) -> fmt::Result {
        match (spelling, inner.kind()) {
            (Spelling::Alias(alias, args), _) => {
                self.qualifier(alias.path, alias.package)?;
                self.instance(alias.name, args)
            }
            (Spelling::Synonym(name), _) => self.text(&name),
            (Spelling::Names(names), Kind::Func(signature)) => {
                self.text("func")?;
                self.signature(signature, names)
            }
            (Spelling::Names(names), Kind::Tuple(members)) => self.variables(members, names.results, false),
            (Spelling::Elements(own, embedded), Kind::Interface(interface)) => {
                self.braces("interface", false, |printer| {
                    printer.methods(interface.methods.iter().filter(|method| own.contains(&method.name)))?;
                    printer.text(if own.is_empty() { "" } else { "; " })?;
                    printer.types(embedded, "; ")
                })
            }
            _ => self.ty(inner),
        }
    }

    fn structure(&mut self, ty: Type) -> fmt::Result {
        match ty.kind() {
            Kind::Basic(basic) => self.text(basic.name()),
            Kind::Pointer(elem) => self.prefixed("*", elem),
            Kind::Slice(elem) if self.style == Style::Dump && elem.kind() == Kind::Basic(Basic::Uint8) => {
                self.text("[]byte")
            }
            Kind::Slice(elem) => self.prefixed("[]", elem),
            Kind::Array(elem, len) => self.prefixed(&format!("[{len}]"), elem),
            Kind::Map(key, elem) => {
                self.prefixed("map[", key)?;
                self.prefixed("]", elem)
            }
            Kind::Chan(ChanDir::Both, elem) if self.starts_with_arrow(elem) => self.enclosed("chan (", &[elem], ")"),
            Kind::Chan(ChanDir::Both, elem) => self.prefixed("chan ", elem),
            Kind::Chan(ChanDir::Send, elem) => self.prefixed("chan<- ", elem),
            Kind::Chan(ChanDir::Recv, elem) => self.prefixed("<-chan ", elem),
            Kind::Struct(fields) => {
                self.braces("struct", fields.is_empty(), |printer| printer.list(fields, "; ", Self::field))
            }
            Kind::Func(signature) => {
                self.text("func")?;
                self.signature(signature, NamesOf::default())
            }
            Kind::Interface(interface) if self.style == Style::Dump && interface.is_empty() => self.text("any"),
            Kind::Interface(interface) => self.interface(interface),
            Kind::Tuple(members) => self.enclosed("(", members, ")"),
            Kind::Named(named) => self.named(named),
            Kind::TypeParam(param) if self.style == Style::Link => write!(self.out, "${}", param.index()),
            Kind::TypeParam(param) => self.text(&param.name()),
            Kind::Union(terms) => self.terms(terms),
        }
    }

    fn starts_with_arrow(&self, ty: Type) -> bool {
        let shows_alias = matches!(self.style, Style::Diagnostic(_)) && ty.is_alias();
        matches!(ty.kind(), Kind::Chan(ChanDir::Recv, _)) && !shows_alias
    }

    fn braces(&mut self, keyword: &str, is_empty: bool, content: impl FnOnce(&mut Self) -> fmt::Result) -> fmt::Result {
        let (open, close) = match (self.is_source_syntax(), is_empty) {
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

    fn variables(&mut self, types: &[Type], names: &[Symbol], variadic: bool) -> fmt::Result {
        self.text("(")?;
        self.list(types.iter().enumerate(), ", ", |printer, (index, &ty)| {
            if let Some(name) = names.get(index).filter(|name| !name.is_empty()) {
                write!(printer.out, "{name} ")?;
            }
            match ty.kind() {
                Kind::Slice(elem) if variadic && index + 1 == types.len() => printer.prefixed("...", elem),
                _ => printer.ty(ty),
            }
        })?;
        self.text(")")
    }

    fn signature(&mut self, signature: Signature, names: NamesOf) -> fmt::Result {
        let names = if self.shows_param_names { names } else { NamesOf::default() };
        self.variables(signature.params, names.params, signature.variadic)?;
        match signature.results {
            [] => Ok(()),
            [only] if names.results.iter().all(|name| name.is_empty()) => self.prefixed(" ", *only),
            results => self.text(" ").and_then(|()| self.variables(results, names.results, false)),
        }
    }

    fn method_type(&mut self, ty: Type) -> fmt::Result {
        ty.as_signature().map_or(Ok(()), |signature| self.signature(signature, ty.names()))
    }

    fn methods<'m>(&mut self, methods: impl IntoIterator<Item = &'m InterfaceMethod>) -> fmt::Result {
        self.list(methods, "; ", |printer, method| {
            if let (Style::Reflect, Some(path)) = (printer.style, method.name.package) {
                write!(printer.out, "{}.", Package::name_of(path))?;
            }
            printer.member_name(method.name)?;
            printer.method_type(method.ty)
        })
    }

    fn interface(&mut self, interface: Interface) -> fmt::Result {
        self.braces("interface", interface.is_empty(), |printer| {
            printer.methods(interface.methods)?;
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

    fn qualifier(&mut self, path: Symbol, name: Symbol) -> fmt::Result {
        match self.style {
            _ if path.is_empty() => Ok(()),
            Style::Diagnostic(Some(from)) if from.path() == path => Ok(()),
            Style::Diagnostic(from) if from.is_none_or(|from| has_namesake(path, name, from)) => {
                write!(self.out, "{path:?}.")
            }
            Style::Diagnostic(_) | Style::Dump | Style::Reflect => write!(self.out, "{name}."),
            Style::ReflectArgument | Style::Link => write!(self.out, "{}.", link_prefix(&path)),
        }
    }

    fn instance(&mut self, name: Symbol, args: &[Type]) -> fmt::Result {
        self.text(&name)?;
        if args.is_empty() { Ok(()) } else { self.enclosed("[", args, "]") }
    }

    fn named(&mut self, named: Named) -> fmt::Result {
        let package = named.origin.package();
        self.qualifier(package.path(), package.name())?;
        if self.is_source_syntax() {
            return self.instance(named.origin.name(), named.own_args());
        }
        self.text(&named.origin.name())?;
        if !named.args.is_empty() {
            let style = if self.style == Style::Link { Style::Link } else { Style::ReflectArgument };
            let mut inner = Printer::new(self.out, style);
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
fn has_namesake(path: Symbol, name: Symbol, from: Package) -> bool {
    from.imports().iter().any(|other| other.path() != path && other.name() == name)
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
    print(&mut Printer::new(&mut out, style)).expect("writing to a string cannot fail");
    out
}

/// `M(int) string`. Without `from`, packages appear by path.
pub(crate) fn display_method(name: Symbol, ty: Type, from: Option<Package>) -> String {
    display_generic_method(name, GenericSignature { type_params: &[], ty }, from)
}

/// As [`display_method`], with any type parameters that the method declares.
pub(crate) fn display_member(method: Member, from: Option<Package>) -> String {
    match method.generic_method() {
        Some(func) => display_generic_method(func.name(), GenericSignature::of_method(func, method.type_args()), from),
        None => display_method(method.name().symbol, method.ty(), from),
    }
}

fn display_generic_method(name: Symbol, signature: GenericSignature, from: Option<Package>) -> String {
    spell(Style::Diagnostic(from), |printer| {
        printer.shows_param_names = false;
        printer.text(&name)?;
        printer.type_params(signature.type_params)?;
        printer.method_type(signature.ty)
    })
}

pub(crate) fn display_terms(terms: &[Term], from: Package) -> String {
    spell(Style::Diagnostic(Some(from)), |printer| printer.terms(terms))
}

impl Type {
    /// The spelling for a diagnostic in the package `from`.
    pub fn display(self, from: Package) -> impl fmt::Display + Copy {
        Displayed(self, Style::Diagnostic(Some(from)))
    }

    /// The spelling for a diagnostic that has to tell two packages of one name apart.
    pub fn display_with_paths(self) -> impl fmt::Display + Copy {
        Displayed(self, Style::Diagnostic(None))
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
        *self.plain().0.link_string.get_or_init(|| spell(Style::Link, |printer| printer.ty(self)).into())
    }
}

#[derive(Clone, Copy)]
struct Displayed(Type, Style);

impl fmt::Display for Displayed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Printer::new(f, self.1).ty(self.0)
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Displayed(*self, Style::Dump).fmt(f)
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
            printer.type_params(self.own_type_params())?;
            let Some(signature) = self.ty().as_signature() else { return Ok(()) };
            let FuncAttributes { param_names, result_names, .. } = self.attributes();
            printer.signature(signature, NamesOf { params: param_names, results: result_names, ..NamesOf::default() })
        })
    }

    /// The symbol of the function or of its instance: that of `//go:linkname`, or else [`Func::qualified_name`].
    pub fn link_symbol(self, type_args: &[Type]) -> Symbol {
        self.link_name().unwrap_or_else(|| self.qualified_name(type_args).into())
    }

    /// `path.F`, `path.F[int]`, `path.T.M`, `path.(*T[int]).M` or `path.T[int].M[string]`.
    pub fn qualified_name(self, type_args: &[Type]) -> String {
        let (prefix, name) = (link_prefix(&self.package().path()), self.name());
        let [shared, own] = <[_; 2]>::from(self.split_type_args(type_args)).map(|args| {
            let args: Vec<&str> = args.iter().map(|arg| arg.link_string().as_str()).collect();
            if args.is_empty() { String::new() } else { format!("[{}]", args.join(",")) }
        });
        match self.receiver() {
            None => format!("{prefix}.{name}{own}"),
            Some(receiver) if receiver.pointer => format!("{prefix}.(*{}{shared}).{name}{own}", receiver.base.name()),
            Some(receiver) => format!("{prefix}.{}{shared}.{name}{own}", receiver.base.name()),
        }
    }
}

impl Var {
    /// The symbol of `//go:linkname`, or else `path.name`.
    pub fn link_symbol(self) -> Symbol {
        self.link_name().unwrap_or_else(|| format!("{}.{}", link_prefix(&self.package().path()), self.name()).into())
    }
}
