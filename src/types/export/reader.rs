//! Decodes what the writer encodes, one value at a time.

use std::sync::{Arc, OnceLock};

use gantry_base::{Position, Symbol};
use num_bigint::BigInt;
use num_rational::BigRational;

use super::{ConstTag, ObjectTag, Record, TABLE_COUNT, Table, TypeTag};
use crate::model::{InterfaceOf, KindOf, intern};
use crate::spelling::{AliasName, NamesOf, SpellingOf};
use crate::{
    Basic, Builtin, ChanDir, Const, Field, Func, InterfaceMethod, LocalScope, Name, Object, Package, Real, Term, Type,
    TypeName, Var,
};

/// Finds a package by its import path. Indirect imports are asked for too, but `unsafe` is not.
pub type Resolver = Arc<dyn Fn(Symbol) -> Package + Send + Sync>;

/// The output of a [`super::Writer`], with the table entries that have been decoded so far.
pub struct Blob {
    pub(super) bytes: &'static [u8],
    body_len: usize,
    /// Where each table's offsets start.
    tables: [usize; TABLE_COUNT],
    resolver: Resolver,
    /// The package whose declarations these are. The resolver is not asked for it.
    pub(super) owner: OnceLock<Package>,
    strings: Cache<Symbol>,
    packages: Cache<Package>,
    types: Cache<Type>,
    locals: Cache<TypeName>,
}

/// Decoded entries by index. It takes no memory until the first is wanted.
pub(super) struct Cache<T> {
    len: usize,
    slots: OnceLock<Box<[OnceLock<T>]>>,
}

impl<T: Copy> Cache<T> {
    pub fn new(len: usize) -> Cache<T> {
        Cache { len, slots: OnceLock::new() }
    }

    pub fn get(&self, index: usize, decode: impl FnOnce() -> T) -> T {
        *self.slots.get_or_init(|| (0..self.len).map(|_| OnceLock::new()).collect())[index].get_or_init(decode)
    }
}

pub(super) fn u32_at(bytes: &[u8], offset: usize) -> usize {
    u32::from_le_bytes(*bytes[offset..].first_chunk().expect("the blob is cut short")) as usize
}

impl Blob {
    pub fn new(bytes: &'static [u8], resolver: Resolver) -> &'static Blob {
        let footer = bytes.len() - 4 * (TABLE_COUNT + 1);
        let lengths: [usize; TABLE_COUNT] = std::array::from_fn(|table| u32_at(bytes, footer + 4 * table));
        Box::leak(Box::new(Blob {
            bytes,
            body_len: u32_at(bytes, bytes.len() - 4),
            tables: std::array::from_fn(|table| footer - 4 * lengths[table..].iter().sum::<usize>()),
            resolver,
            owner: OnceLock::new(),
            strings: Cache::new(lengths[Table::Strings as usize]),
            packages: Cache::new(lengths[Table::Packages as usize]),
            types: Cache::new(lengths[Table::Types as usize]),
            locals: Cache::new(lengths[Table::Locals as usize]),
        }))
    }

    /// The last [`super::Writer::offset`]. An index of fixed width can be found from here.
    pub fn body_len(&self) -> usize {
        self.body_len
    }

    pub fn size(&self) -> usize {
        self.bytes.len()
    }

    /// The body, the entries, and for each table the offsets among those.
    pub(super) fn parts(&self) -> (&[u8], &[u8], [Vec<u32>; TABLE_COUNT]) {
        let footer = self.bytes.len() - 4 * (TABLE_COUNT + 1);
        let offsets = std::array::from_fn(|table| {
            let rows = self.tables[table]..self.tables.get(table + 1).copied().unwrap_or(footer);
            rows.step_by(4).map(|row| (u32_at(self.bytes, row) - self.body_len) as u32).collect()
        });
        (&self.bytes[..self.body_len], &self.bytes[self.body_len..self.tables[0]], offsets)
    }

    pub fn reader(&'static self, offset: usize) -> Reader {
        Reader { blob: self, offset }
    }

    fn entry(&'static self, table: Table, index: usize) -> Reader {
        self.reader(u32_at(self.bytes, self.tables[table as usize] + 4 * index))
    }

    pub(super) fn string_bytes(&'static self, index: usize) -> &'static [u8] {
        self.entry(Table::Strings, index).bytes()
    }

    pub(super) fn symbol(&'static self, index: usize) -> Symbol {
        self.strings.get(index, || Symbol::new(self.entry(Table::Strings, index).text()))
    }

    fn resolve(&self, path: Symbol) -> Package {
        match self.owner.get() {
            Some(&owner) if owner.path() == path => owner,
            _ if path.is_empty() => Package::universe(),
            _ if path == "unsafe" => Package::unsafe_package(),
            _ => (self.resolver)(path),
        }
    }
}

/// A position in a [`Blob`]. Each method undoes the [`super::Writer`]'s method of the same name.
#[derive(Clone, Copy)]
pub struct Reader {
    pub(super) blob: &'static Blob,
    offset: usize,
}

impl Reader {
    pub fn offset(&self) -> usize {
        self.offset
    }

    pub fn uint(&mut self) -> u64 {
        let (mut value, mut shift) = (0, 0);
        loop {
            let byte = self.blob.bytes[self.offset];
            self.offset += 1;
            value |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return value;
            }
            shift += 7;
        }
    }

    pub(super) fn index(&mut self) -> usize {
        self.uint() as usize
    }

    pub fn int(&mut self) -> i64 {
        let folded = self.uint();
        (folded >> 1) as i64 ^ -((folded & 1) as i64)
    }

    pub fn bool(&mut self) -> bool {
        self.uint() != 0
    }

    pub fn raw(&mut self, len: usize) -> &'static [u8] {
        self.offset += len;
        &self.blob.bytes[self.offset - len..self.offset]
    }

    pub fn bytes(&mut self) -> &'static [u8] {
        let len = self.index();
        self.raw(len)
    }

    pub(super) fn text(&mut self) -> &'static str {
        std::str::from_utf8(self.bytes()).expect("text was written")
    }

    pub fn list<T>(&mut self, mut read: impl FnMut(&mut Reader) -> T) -> Vec<T> {
        (0..self.uint()).map(|_| read(self)).collect()
    }

    pub fn option<T>(&mut self, read: impl FnOnce(&mut Reader) -> T) -> Option<T> {
        self.bool().then(|| read(self))
    }

    pub fn symbol(&mut self) -> Symbol {
        self.blob.symbol(self.index())
    }

    pub fn symbols(&mut self) -> Vec<Symbol> {
        self.list(Reader::symbol)
    }

    pub fn name(&mut self) -> Name {
        Name { symbol: self.symbol(), package: self.option(Reader::symbol) }
    }

    pub fn position(&mut self) -> Position {
        Position { file: self.symbol(), line: self.uint() as u32, column: self.uint() as u32 }
    }

    pub fn package(&mut self) -> Package {
        let (blob, index) = (self.blob, self.index());
        blob.packages.get(index, || blob.resolve(blob.entry(Table::Packages, index).symbol()))
    }

    pub fn ty(&mut self) -> Type {
        let (blob, index) = (self.blob, self.index());
        blob.types.get(index, || blob.entry(Table::Types, index).type_entry())
    }

    pub fn types(&mut self) -> Vec<Type> {
        self.list(Reader::ty)
    }

    fn terms(&mut self) -> Vec<Term> {
        self.list(|reader| Term { tilde: reader.bool(), ty: reader.ty() })
    }

    fn interface_method(&mut self) -> InterfaceMethod {
        let method = InterfaceMethod { name: self.name(), ty: self.ty() };
        // Reflection shows the package's name, and nothing may ever load that package.
        if let Some((path, name)) = method.name.package.zip(self.option(Reader::symbol)) {
            Package::remember_name(path, name);
        }
        method
    }

    fn type_entry(&mut self) -> Type {
        match TypeTag::read(self) {
            TypeTag::Basic => Basic::ALL[self.index()].ty(),
            TypeTag::Pointer => Type::pointer(self.ty()),
            TypeTag::Slice => Type::slice(self.ty()),
            TypeTag::Array => Type::array(self.ty(), self.uint()),
            TypeTag::Map => Type::map(self.ty(), self.ty()),
            TypeTag::Chan => Type::chan(ChanDir::Both, self.ty()),
            TypeTag::SendChan => Type::chan(ChanDir::Send, self.ty()),
            TypeTag::RecvChan => Type::chan(ChanDir::Recv, self.ty()),
            TypeTag::Struct => Type::structure(&self.list(|reader| Field {
                name: reader.name(),
                ty: reader.ty(),
                embedded: reader.bool(),
                tag: reader.bytes(),
            })),
            TypeTag::Func => Type::func(&self.types(), &self.types(), self.bool()),
            TypeTag::Interface => intern(KindOf::Interface(InterfaceOf {
                methods: &self.list(Reader::interface_method),
                terms: self.option(Reader::terms).as_deref(),
                comparable: self.bool(),
            })),
            TypeTag::Tuple => Type::tuple(&self.types()),
            TypeTag::Named => self.type_name().with_args(&self.types()),
            TypeTag::TypeParam => match self.object() {
                Object::Func(owner) => owner.own_type_params()[self.index()],
                Object::TypeName(owner) => owner.type_params()[self.index()],
                other => panic!("{other:?} has no type parameters"),
            },
            TypeTag::Union => Type::union(&self.terms()),
            TypeTag::Alias => {
                let target = self.ty();
                let name = AliasName { path: self.symbol(), package: self.symbol(), name: self.symbol() };
                target.with_spelling(SpellingOf::Alias(name, &self.types()))
            }
            TypeTag::Synonym => self.ty().with_synonym(self.symbol()),
            TypeTag::Names => self.ty().with_names(NamesOf {
                receiver: self.symbol(),
                params: &self.symbols(),
                results: &self.symbols(),
            }),
            TypeTag::Elements => self.ty().with_elements(&self.list(Reader::name), &self.types()),
        }
    }

    pub fn object(&mut self) -> Object {
        match ObjectTag::read(self) {
            ObjectTag::Declared => {
                let (package, name) = (self.package(), self.symbol());
                package.lookup(name).unwrap_or_else(|| panic!("{package:?} does not declare {name}"))
            }
            ObjectTag::Method => {
                let (base, name) = (self.type_name(), self.symbol());
                Object::Func(base.method(name).unwrap_or_else(|| panic!("{base:?} has no method {name}")))
            }
            ObjectTag::Local => {
                let (blob, index) = (self.blob, self.index());
                Object::TypeName(blob.locals.get(index, || blob.entry(Table::Locals, index).local_entry()))
            }
            ObjectTag::Builtin => Object::Builtin(Builtin::ALL[self.index()]),
            ObjectTag::Nil => Object::Nil,
            ObjectTag::PkgName => Object::PkgName(self.package()),
        }
    }

    fn local_entry(&mut self) -> TypeName {
        let (package, name) = (self.package(), self.symbol());
        let scope = LocalScope {
            declaration: self.symbol(),
            ordinal: self.uint() as u32,
            number: self.uint() as u32,
            outer_params: self.types().leak(),
        };
        let local = TypeName::local(package, name, Position::default(), scope);
        local.declare_type_params(&self.symbols());
        // Another thread may have created the type and still be checking it, so the record is needed even then.
        Record(*self).attach(Object::TypeName(local));
        local
    }

    fn type_name(&mut self) -> TypeName {
        match self.object() {
            Object::TypeName(name) => name,
            other => panic!("{other:?} is no type"),
        }
    }

    pub fn func(&mut self) -> Func {
        match self.object() {
            Object::Func(func) => func,
            other => panic!("{other:?} is no function"),
        }
    }

    pub fn var(&mut self) -> Var {
        match self.object() {
            Object::Var(var) => var,
            other => panic!("{other:?} is no variable"),
        }
    }

    fn big_int(&mut self) -> BigInt {
        BigInt::from_signed_bytes_le(self.bytes())
    }

    fn real(&mut self) -> Real {
        Real { ratio: BigRational::new_raw(self.big_int(), self.big_int()), exponent: self.int() }
    }

    pub fn constant(&mut self) -> Const {
        match ConstTag::read(self) {
            ConstTag::Unknown => Const::Unknown,
            ConstTag::Bool => Const::Bool(self.bool()),
            ConstTag::Str => Const::from_bytes(self.bytes()),
            ConstTag::Int => Const::Int(self.int()),
            ConstTag::BigInt => Const::from_big(self.big_int()),
            ConstTag::Float => Const::from_real(self.real()),
            ConstTag::Complex => Const::from_parts(self.real(), self.real()),
        }
    }
}
