//! Encodes values into a blob.

use gantry_base::{Map, Position, Symbol};
use num_bigint::BigInt;

use super::{Blob, ConstTag, ObjectTag, TABLE_COUNT, Table, TypeTag};
use crate::spelling::Spelling;
use crate::{ChanDir, Const, Func, Kind, Name, Object, Package, Real, Term, Type, TypeName, Var};

/// The same sequence of calls gives the same bytes.
#[derive(Default)]
pub struct Writer {
    out: Vec<u8>,
    entries: Vec<u8>,
    offsets: [Vec<u32>; TABLE_COUNT],
    strings: Map<Symbol, u32>,
    packages: Map<Symbol, u32>,
    /// By the address of each form.
    types: Map<usize, u32>,
    locals: Map<TypeName, u32>,
    /// Local declarations by index. Their entries are written last, because they may mention themselves.
    local_order: Vec<TypeName>,
    /// How many come before those, in the blob that this continues.
    earlier_locals: usize,
    /// Kept only for a fingerprint.
    pub(super) mentions: Option<Vec<Object>>,
}

impl Writer {
    pub fn new() -> Writer {
        Writer::default()
    }

    /// Continues a blob, whose offsets stay valid. What is written again gets a second entry.
    pub fn after(blob: &Blob) -> Writer {
        let (body, entries, offsets) = blob.parts();
        let earlier_locals = offsets[Table::Locals as usize].len();
        Writer { out: body.into(), entries: entries.into(), offsets, earlier_locals, ..Writer::default() }
    }

    /// Where the next value goes, for [`super::Blob::reader`].
    pub fn offset(&self) -> usize {
        self.out.len()
    }

    pub fn uint(&mut self, mut value: u64) {
        while value >= 0x80 {
            self.out.push(value as u8 | 0x80);
            value >>= 7;
        }
        self.out.push(value as u8);
    }

    pub fn int(&mut self, value: i64) {
        self.uint(((value << 1) ^ (value >> 63)) as u64);
    }

    pub fn bool(&mut self, value: bool) {
        self.out.push(value.into());
    }

    /// Writes bytes without their length.
    pub fn raw(&mut self, bytes: &[u8]) {
        self.out.extend_from_slice(bytes);
    }

    pub fn bytes(&mut self, bytes: &[u8]) {
        self.uint(bytes.len() as u64);
        self.raw(bytes);
    }

    pub fn list<T>(
        &mut self,
        items: impl IntoIterator<Item = T, IntoIter: ExactSizeIterator>,
        mut write: impl FnMut(&mut Writer, T),
    ) {
        let items = items.into_iter();
        self.uint(items.len() as u64);
        items.for_each(|item| write(self, item));
    }

    pub fn option<T>(&mut self, value: Option<T>, write: impl FnOnce(&mut Writer, T)) {
        self.bool(value.is_some());
        if let Some(value) = value {
            write(self, value);
        }
    }

    /// Adds to `table` what `write` writes, and returns its index.
    fn entry(&mut self, table: Table, write: impl FnOnce(&mut Writer)) -> u32 {
        let start = self.out.len();
        write(self);
        let offsets = &mut self.offsets[table as usize];
        offsets.push(self.entries.len() as u32);
        self.entries.extend(self.out.drain(start..));
        offsets.len() as u32 - 1
    }

    pub(super) fn string_index(&mut self, symbol: Symbol) -> u32 {
        self.strings.get(&symbol).copied().unwrap_or_else(|| {
            let index = self.entry(Table::Strings, |writer| writer.bytes(symbol.as_bytes()));
            self.strings.insert(symbol, index);
            index
        })
    }

    pub fn symbol(&mut self, symbol: Symbol) {
        let index = self.string_index(symbol);
        self.uint(index.into());
    }

    pub fn symbols(&mut self, symbols: &[Symbol]) {
        self.list(symbols.iter().copied(), Writer::symbol);
    }

    pub fn name(&mut self, name: Name) {
        self.symbol(name.symbol);
        self.option(name.package, Writer::symbol);
    }

    pub fn position(&mut self, position: Position) {
        self.symbol(position.file);
        self.uint(position.line.into());
        self.uint(position.column.into());
    }

    pub fn package(&mut self, package: Package) {
        let index = self.packages.get(&package.path()).copied().unwrap_or_else(|| {
            let index = self.entry(Table::Packages, |writer| writer.symbol(package.path()));
            self.packages.insert(package.path(), index);
            index
        });
        self.uint(index.into());
    }

    /// Writes the plain form, so that code does not depend on how its types were spelled.
    pub fn ty(&mut self, ty: Type) {
        self.spelled(ty.plain());
    }

    pub fn types(&mut self, types: &[Type]) {
        self.list(types.iter().copied(), Writer::ty);
    }

    /// Writes a type of a declaration, which an importer's messages may show. [`super::Reader::ty`] reads it.
    pub(super) fn spelled(&mut self, ty: Type) {
        let index = self.types.get(&ty.address()).copied().unwrap_or_else(|| {
            let index = self.entry(Table::Types, |writer| match ty.spelling() {
                Some((spelling, inner)) => writer.spelling_entry(spelling, inner),
                None => writer.type_entry(ty),
            });
            self.types.insert(ty.address(), index);
            index
        });
        self.uint(index.into());
    }

    fn all_spelled(&mut self, types: &[Type]) {
        self.list(types.iter().copied(), Writer::spelled);
    }

    fn spelling_entry(&mut self, spelling: Spelling, inner: Type) {
        match spelling {
            Spelling::Alias(alias, args) => {
                self.tagged(TypeTag::Alias).spelled(inner);
                [alias.path, alias.package, alias.name].into_iter().for_each(|name| self.symbol(name));
                self.all_spelled(args);
            }
            Spelling::Synonym(name) => {
                self.tagged(TypeTag::Synonym).spelled(inner);
                self.symbol(name);
            }
            Spelling::Names(names) => {
                self.tagged(TypeTag::Names).spelled(inner);
                self.symbol(names.receiver);
                self.symbols(names.params);
                self.symbols(names.results);
            }
            Spelling::Elements(methods, embedded) => {
                self.tagged(TypeTag::Elements).spelled(inner);
                self.list(methods.iter().copied(), Writer::name);
                self.all_spelled(embedded);
            }
        }
    }

    fn terms(&mut self, terms: &[Term]) {
        self.list(terms, |writer, term| {
            writer.bool(term.tilde);
            writer.spelled(term.ty);
        });
    }

    fn tagged(&mut self, tag: TypeTag) -> &mut Writer {
        self.uint(tag as u64);
        self
    }

    fn type_entry(&mut self, ty: Type) {
        match ty.kind() {
            Kind::Basic(basic) => self.tagged(TypeTag::Basic).uint(basic as u64),
            Kind::Pointer(elem) => self.tagged(TypeTag::Pointer).spelled(elem),
            Kind::Slice(elem) => self.tagged(TypeTag::Slice).spelled(elem),
            Kind::Array(elem, len) => {
                self.tagged(TypeTag::Array).spelled(elem);
                self.uint(len);
            }
            Kind::Map(key, elem) => {
                self.tagged(TypeTag::Map).spelled(key);
                self.spelled(elem);
            }
            Kind::Chan(ChanDir::Both, elem) => self.tagged(TypeTag::Chan).spelled(elem),
            Kind::Chan(ChanDir::Send, elem) => self.tagged(TypeTag::SendChan).spelled(elem),
            Kind::Chan(ChanDir::Recv, elem) => self.tagged(TypeTag::RecvChan).spelled(elem),
            Kind::Struct(fields) => self.tagged(TypeTag::Struct).list(fields, |writer, field| {
                writer.name(field.name);
                writer.spelled(field.ty);
                writer.bool(field.embedded);
                writer.bytes(field.tag);
            }),
            Kind::Func(signature) => {
                self.tagged(TypeTag::Func).all_spelled(signature.params);
                self.all_spelled(signature.results);
                self.bool(signature.variadic);
            }
            Kind::Interface(interface) => {
                self.tagged(TypeTag::Interface).list(interface.methods, |writer, method| {
                    writer.name(method.name);
                    writer.spelled(method.ty);
                    writer.option(method.name.package.map(Package::name_of), Writer::symbol);
                });
                self.option(interface.terms, Writer::terms);
                self.bool(interface.comparable);
            }
            Kind::Tuple(members) => self.tagged(TypeTag::Tuple).all_spelled(members),
            Kind::Named(named) => {
                self.tagged(TypeTag::Named).object(Object::TypeName(named.origin));
                self.all_spelled(named.args);
            }
            Kind::TypeParam(param) => {
                self.tagged(TypeTag::TypeParam).object(param.owner());
                self.uint(param.index() as u64);
            }
            Kind::Union(terms) => self.tagged(TypeTag::Union).terms(terms),
        }
    }

    /// Writes a reference to a method, a local type, or what a package's scope holds.
    pub fn object(&mut self, object: Object) {
        match object {
            Object::Builtin(builtin) => {
                [ObjectTag::Builtin as u64, builtin as u64].into_iter().for_each(|n| self.uint(n))
            }
            Object::Nil => self.uint(ObjectTag::Nil as u64),
            Object::PkgName(package) => {
                self.uint(ObjectTag::PkgName as u64);
                self.package(package);
            }
            Object::Func(func) if let Some(receiver) = func.receiver() => {
                self.mentions.iter_mut().for_each(|mentions| mentions.push(object));
                self.uint(ObjectTag::Method as u64);
                self.object(Object::TypeName(receiver.base));
                self.symbol(func.name());
            }
            Object::TypeName(name) if name.local_scope().is_some() => {
                let index = *self.locals.entry(name).or_insert_with(|| {
                    self.local_order.push(name);
                    (self.earlier_locals + self.local_order.len() - 1) as u32
                });
                self.uint(ObjectTag::Local as u64);
                self.uint(index.into());
            }
            _ => {
                self.mentions.iter_mut().for_each(|mentions| mentions.push(object));
                self.uint(ObjectTag::Declared as u64);
                self.package(object.package().expect("every other object is declared"));
                self.symbol(object.name());
            }
        }
    }

    pub fn func(&mut self, func: Func) {
        self.object(Object::Func(func));
    }

    pub fn var(&mut self, var: Var) {
        self.object(Object::Var(var));
    }

    fn big_int(&mut self, value: &BigInt) {
        self.bytes(&value.to_signed_bytes_le());
    }

    fn real(&mut self, value: &Real) {
        self.big_int(value.ratio.numer());
        self.big_int(value.ratio.denom());
        self.int(value.exponent);
    }

    pub fn constant(&mut self, value: &Const) {
        let tag = match value {
            Const::Unknown => ConstTag::Unknown,
            Const::Bool(_) => ConstTag::Bool,
            Const::Str(_) => ConstTag::Str,
            Const::Int(_) => ConstTag::Int,
            Const::BigInt(_) => ConstTag::BigInt,
            Const::Float(_) => ConstTag::Float,
            Const::Complex(_) => ConstTag::Complex,
        };
        self.uint(tag as u64);
        match value {
            Const::Unknown => {}
            Const::Bool(value) => self.bool(*value),
            Const::Str(text) => self.bytes(text.as_bytes()),
            Const::Int(value) => self.int(*value),
            Const::BigInt(value) => self.big_int(value),
            Const::Float(value) => self.real(value),
            Const::Complex(parts) => [&parts.0, &parts.1].into_iter().for_each(|part| self.real(part)),
        }
    }

    pub(super) fn param_names(&mut self, params: &[Type]) {
        self.list(params, |writer, param| writer.symbol(param.as_type_param().map(|p| p.name()).unwrap_or_default()));
    }

    /// Begins the record of a function or type: its signature or definition, then the constraints of `params`.
    pub(super) fn record_start(&mut self, ty: Type, params: &[Type]) {
        self.spelled(ty);
        self.list(params, |writer, param| {
            writer.spelled(param.as_type_param().map_or(*param, |param| param.constraint()))
        });
    }

    fn local_entry(&mut self, name: TypeName) {
        let scope = name.local_scope().expect("only local types are queued");
        self.package(name.package());
        self.symbol(name.name());
        self.symbol(scope.declaration);
        self.uint(scope.ordinal.into());
        self.uint(scope.number.into());
        self.types(scope.outer_params);
        self.param_names(name.type_params());
        self.record_start(name.underlying().unwrap_or_else(Type::invalid), name.type_params());
        let method_count = 0;
        self.uint(method_count);
    }

    pub(super) fn write_locals(&mut self) {
        while let Some(&name) = self.local_order.get(self.offsets[Table::Locals as usize].len() - self.earlier_locals) {
            self.entry(Table::Locals, |writer| writer.local_entry(name));
        }
    }

    pub fn finish(mut self) -> Vec<u8> {
        self.write_locals();
        let mut out = self.out;
        let body_len = u32::try_from(out.len()).expect("a blob is smaller than 4 GiB");
        out.extend(self.entries);
        out.extend(self.offsets.iter().flatten().flat_map(|offset| (body_len + offset).to_le_bytes()));
        out.extend(self.offsets.iter().flat_map(|offsets| (offsets.len() as u32).to_le_bytes()));
        out.extend(body_len.to_le_bytes());
        out
    }
}
