//! Writes a package's declarations.
//!
//! The body holds the package's path, name and imports, then the declarations, then the index, then the number of
//! names. A declaration is a header, which is enough to create the object, and a record,
//! which is decoded piece by piece.

use gantry_base::Position;

use super::{DeclarationTag, Writer};
use crate::{Func, GenericBody, Object, Package, Type, TypeName};

/// Encodes every package-level object, exported or not. They must all be complete.
pub fn export_package(package: Package) -> Vec<u8> {
    let mut writer = Writer::new();
    writer.symbol(package.path());
    writer.symbol(package.name());
    writer.list(package.imports().iter().copied(), Writer::package);
    let objects: Vec<Object> = package.names().into_iter().filter_map(|name| package.lookup(name)).collect();
    let offsets: Vec<usize> = objects.iter().map(|&object| writer.declaration(object)).collect();
    for (object, offset) in objects.iter().zip(offsets) {
        let name = writer.string_index(object.name());
        writer.raw(&name.to_le_bytes());
        writer.raw(&(offset as u32).to_le_bytes());
    }
    writer.raw(&(objects.len() as u32).to_le_bytes());
    writer.finish()
}

impl Writer {
    /// Returns the offset of the header.
    pub(super) fn declaration(&mut self, object: Object) -> usize {
        match object {
            Object::Const(constant) => {
                let start = self.header(DeclarationTag::Const, object);
                self.spelled(constant.ty());
                self.constant(constant.value());
                start
            }
            Object::Var(var) => {
                let start = self.header(DeclarationTag::Var, object);
                self.spelled(var.ty());
                self.option(var.link_name(), Writer::symbol);
                self.option(object.note(), Writer::symbol);
                start
            }
            Object::Func(func) => {
                let start = self.header(DeclarationTag::Func, object);
                self.param_names(func.own_type_params());
                self.func_record(func);
                start
            }
            Object::TypeName(name) => self.type_declaration(name),
            Object::Builtin(_) | Object::Nil | Object::PkgName(_) => unreachable!("no package declares {object:?}"),
        }
    }

    fn header(&mut self, tag: DeclarationTag, object: Object) -> usize {
        let start = self.offset();
        self.uint(tag as u64);
        self.declared_at(object.position());
        start
    }

    /// A fingerprint leaves positions out.
    fn declared_at(&mut self, position: Position) {
        if self.mentions.is_none() {
            self.position(position);
        }
    }

    fn type_declaration(&mut self, name: TypeName) -> usize {
        let write_method = |&method: &Func| {
            let record = self.offset();
            self.func_record(method);
            (method, record)
        };
        let methods: Vec<(Func, usize)> = name.methods().iter().map(write_method).collect();
        let tag = if name.is_alias() { DeclarationTag::Alias } else { DeclarationTag::Type };
        let start = self.header(tag, Object::TypeName(name));
        self.param_names(name.type_params());
        self.record_start(name.underlying().unwrap_or_else(Type::invalid), name.type_params());
        self.list(methods, |writer, (method, record)| {
            writer.symbol(method.name());
            writer.declared_at(method.position());
            writer.bool(method.has_pointer_receiver());
            writer.param_names(method.own_type_params());
            writer.uint(record as u64);
        });
        self.option(Object::TypeName(name).note(), Writer::symbol);
        start
    }

    fn func_record(&mut self, func: Func) {
        let attributes = func.attributes();
        self.record_start(func.ty(), func.own_type_params());
        self.uint(attributes.pragmas.0.into());
        self.option(attributes.link_name, Writer::symbol);
        self.bool(attributes.has_body);
        self.symbols(&attributes.param_names);
        self.symbols(&attributes.result_names);
        self.option(Object::Func(func).note(), Writer::symbol);
        self.option(func.generic_body(), Writer::generic_body);
    }

    fn generic_body(&mut self, body: &GenericBody) {
        self.bytes(body.text.as_bytes());
        self.symbol(body.path);
        self.declared_at(body.start);
        self.list(&body.imports, |writer, import| {
            writer.symbol(import.name);
            writer.package(import.package);
        });
        self.uint(body.release.minor().into());
        self.uint(body.language.into());
        self.uint(body.first_local_type.into());
    }
}
