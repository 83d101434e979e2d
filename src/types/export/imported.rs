//! Reads a package's declarations, each when it is first wanted.
//!
//! Creating an object decodes no type, and decoding a type only creates objects. So recursive declarations need no
//! special care, and threads cannot wait for each other in a circle.

use std::cmp::Ordering;

use gantry_base::Symbol;
use gantry_contract::Release;

use super::reader::{Cache, u32_at};
use super::{Blob, DeclarationTag, INDEX_ENTRY_SIZE, Reader, Resolver};
use crate::{
    Const, Func, FuncAttributes, GenericBody, Import, NamedConst, Object, Package, Pragmas, Receiver, Type, TypeName,
    TypeParam, Var,
};

/// Opens the output of [`super::export_package`], in constant time.
pub fn import_package(bytes: &'static [u8], resolver: Resolver) -> Package {
    let blob = Blob::new(bytes, resolver);
    let mut reader = blob.reader(0);
    let package = *blob.owner.get_or_init(|| Package::new(reader.symbol(), reader.symbol()));
    let index_end = blob.body_len() - 4;
    let count = u32_at(bytes, index_end);
    package.set_export_data(Box::leak(Box::new(ExportData {
        blob,
        package,
        imports: reader,
        index: bytes[index_end - count * INDEX_ENTRY_SIZE..index_end].as_chunks().0,
        objects: Cache::new(count),
    })));
    package
}

pub(crate) struct ExportData {
    blob: &'static Blob,
    package: Package,
    imports: Reader,
    index: &'static [[u8; INDEX_ENTRY_SIZE]],
    objects: Cache<Object>,
}

impl ExportData {
    fn find(&self, name: Symbol) -> Option<usize> {
        let compare = |entry: &[u8; _]| -> Ordering { self.blob.string_bytes(u32_at(entry, 0)).cmp(name.as_bytes()) };
        self.index.binary_search_by(compare).ok()
    }

    pub fn lookup(&self, name: Symbol) -> Option<Object> {
        let index = self.find(name)?;
        Some(self.objects.get(index, || self.create(name, self.blob.reader(u32_at(&self.index[index], 4)))))
    }

    fn create(&self, name: Symbol, mut reader: Reader) -> Object {
        let (tag, position) = (DeclarationTag::read(&mut reader), reader.position());
        let object = match tag {
            DeclarationTag::Const => Object::Const(NamedConst::new(self.package, name, position)),
            DeclarationTag::Var => Object::Var(Var::new(self.package, name, position)),
            DeclarationTag::Func => {
                let func = Func::new(self.package, name, position);
                func.declare_type_params(&reader.symbols());
                Object::Func(func)
            }
            DeclarationTag::Type | DeclarationTag::Alias => {
                let type_name = TypeName::new(self.package, name, position);
                type_name.declare_type_params(&reader.symbols());
                if let DeclarationTag::Alias = tag {
                    type_name.mark_alias();
                }
                Object::TypeName(type_name)
            }
        };
        Record(reader).attach(object);
        object
    }

    pub fn names(&self) -> Vec<Symbol> {
        self.index.iter().map(|entry| self.blob.symbol(u32_at(entry, 0))).collect()
    }

    pub fn imports(&self) -> Vec<Package> {
        { self.imports }.list(Reader::package)
    }
}

/// The part of a declaration that follows its header. Each method decodes one piece.
#[derive(Clone, Copy)]
pub(crate) struct Record(pub(super) Reader);

impl Record {
    pub(super) fn attach(self, object: Object) {
        object.header().expect("a declared object has a header").record.get_or_init(|| self);
    }

    /// The type of a variable or function, or the definition of a type.
    pub fn ty(mut self) -> Type {
        self.0.ty()
    }

    fn after_type(mut self) -> Reader {
        self.0.uint();
        self.0
    }

    fn after_constraints(self) -> Reader {
        let mut reader = self.after_type();
        reader.list(Reader::uint);
        reader
    }

    pub fn constant(mut self) -> (Type, Const) {
        (self.0.ty(), self.0.constant())
    }

    pub fn var_link_name(self) -> Option<Symbol> {
        self.after_type().option(Reader::symbol)
    }

    pub fn constraint(self, param: TypeParam) -> Type {
        self.after_type().types()[param.index()]
    }

    pub fn func_attributes(self) -> FuncAttributes {
        read_attributes(&mut self.after_constraints())
    }

    pub fn var_note(self) -> Option<Symbol> {
        let mut reader = self.after_type();
        reader.option(Reader::symbol);
        reader.option(Reader::symbol)
    }

    pub fn func_note(self) -> Option<Symbol> {
        let mut reader = self.after_constraints();
        read_attributes(&mut reader);
        reader.option(Reader::symbol)
    }

    pub fn type_note(self) -> Option<Symbol> {
        let mut reader = self.after_constraints();
        reader.list(|reader| (reader.symbol(), reader.position(), reader.bool(), reader.symbols(), reader.index()));
        reader.option(Reader::symbol)
    }

    pub fn generic_body(self) -> Option<GenericBody> {
        let mut reader = self.after_constraints();
        read_attributes(&mut reader);
        reader.option(Reader::symbol);
        reader.option(|reader| GenericBody {
            text: reader.text(),
            path: reader.symbol(),
            start: reader.position(),
            imports: reader.list(|reader| Import { name: reader.symbol(), package: reader.package() }),
            release: Release::with_minor(reader.uint() as u32).expect("a release was written"),
            language: reader.uint() as u32,
            first_local_type: reader.uint() as u32,
        })
    }

    pub fn methods(self, base: TypeName) -> Vec<Func> {
        self.after_constraints().list(|reader| {
            let method = Func::new(base.package(), reader.symbol(), reader.position());
            method.set_receiver(Receiver { base, pointer: reader.bool() });
            method.declare_type_params(&reader.symbols());
            Record(reader.blob.reader(reader.index())).attach(Object::Func(method));
            method
        })
    }
}

fn read_attributes(reader: &mut Reader) -> FuncAttributes {
    FuncAttributes {
        pragmas: Pragmas(reader.uint() as u32),
        link_name: reader.option(Reader::symbol),
        has_body: reader.bool(),
        param_names: reader.symbols(),
        result_names: reader.symbols(),
    }
}
