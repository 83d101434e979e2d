//! Block scopes, and the lookup of a name through all scopes.

use gantry_base::{Map, Symbol};
use gantry_syntax::ast::{Expr, ExprKind, Ident, NodeId, Pos};
use gantry_types::{Local, LocalId, Mode, Object, Package, Referent, Type};

use crate::checker::Checker;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Meaning {
    Local(LocalId),
    Object(Object),
    TypeParam(Type),
    /// A package that could not be imported.
    BrokenImport,
}

#[derive(Clone)]
pub(crate) struct Binding {
    name: Symbol,
    pub meaning: Meaning,
    pub pos: Pos,
    pub used: bool,
    shadowed: Option<usize>,
}

/// All open blocks, as one stack of bindings.
#[derive(Clone, Default)]
pub(crate) struct Scopes {
    bindings: Vec<Binding>,
    visible: Map<Symbol, usize>,
    block_start: usize,
}

impl Scopes {
    pub fn find(&mut self, name: Symbol) -> Option<&mut Binding> {
        self.visible.get(&name).map(|&index| &mut self.bindings[index])
    }

    pub fn find_in_block(&mut self, name: Symbol) -> Option<&mut Binding> {
        self.visible.get(&name).filter(|&&index| index >= self.block_start).map(|&index| &mut self.bindings[index])
    }

    /// Takes over the uses that were noted in a copy of these scopes.
    pub fn merge_uses(&mut self, copy: &Scopes) {
        for (binding, copied) in self.bindings.iter_mut().zip(&copy.bindings) {
            binding.used |= copied.used && copied.meaning == binding.meaning;
        }
    }
}

impl<'a> Checker<'a> {
    /// Runs `check` in a new block, and reports the variables that it declares and does not use.
    pub fn in_block<T>(&mut self, check: impl FnOnce(&mut Self) -> T) -> T {
        let start = self.scopes.bindings.len();
        let outer_start = std::mem::replace(&mut self.scopes.block_start, start);
        let result = check(self);
        while self.scopes.bindings.len() > start {
            let Binding { name, pos, used, shadowed, .. } = self.scopes.bindings.pop().expect("the block has bindings");
            match shadowed {
                Some(index) => self.scopes.visible.insert(name, index),
                None => self.scopes.visible.remove(&name),
            };
            if !used {
                self.error(pos, format!("declared and not used: {name}"));
            }
        }
        self.scopes.block_start = outer_start;
        result
    }

    /// Declares a name in the innermost block. With `used` unset, it is an error not to use it.
    pub fn bind(&mut self, ident: Ident, meaning: Meaning, used: bool) {
        let Ident { name, pos, .. } = ident;
        if ident.is_blank() {
            return;
        }
        if let Some(other) = self.scopes.find_in_block(name).map(|binding| binding.pos) {
            return self.clash(pos, format!("{name} redeclared in this block"), name, other);
        }
        let shadowed = self.scopes.visible.insert(name, self.scopes.bindings.len());
        self.scopes.bindings.push(Binding { name, meaning, pos, used, shadowed });
    }

    /// Makes the variable that the node `id` defines.
    pub fn new_local(&mut self, id: NodeId, local: Local) -> LocalId {
        let info = self.info();
        let created = info.add_local(local);
        info.set_definition(id, Referent::Local(created));
        info.set_expr(id, Mode::Variable, local.ty);
        created
    }

    /// Declares a variable that must be used. Its type is `None` after an error.
    pub fn declare_local(&mut self, ident: Ident, ty: Option<Type>) {
        if !ident.is_blank() {
            let local = Local { name: ident.name, ty: ty.unwrap_or_else(Type::invalid), pos: ident.pos };
            let local = self.new_local(ident.id, local);
            self.bind(ident, Meaning::Local(local), false);
        }
    }

    pub fn bind_type_params(&mut self, names: impl IntoIterator<Item = Ident>, params: &[Type]) {
        for (name, &param) in names.into_iter().zip(params) {
            self.bind(name, Meaning::TypeParam(param), true);
        }
    }

    /// Finds a name and notes that it is used.
    pub fn lookup(&mut self, name: Symbol) -> Option<Meaning> {
        if let Some(binding) = self.scopes.find(name) {
            binding.used = true;
            return Some(binding.meaning);
        }
        let file = self.place.file;
        if let Some(&(meaning, import)) = file.names.get(&name) {
            if !matches!(meaning, Meaning::Object(Object::PkgName(_))) {
                self.findings.used_imports.insert((file.index, import));
            }
            return Some(meaning);
        }
        self.package.lookup(name).or_else(|| Package::universe().lookup(name)).map(Meaning::Object)
    }

    /// Like [`Checker::lookup`], for the name before a dot, which is the only use that a package name has.
    pub fn lookup_qualifier(&mut self, base: &Expr) -> Option<Meaning> {
        let name = base.as_name()?;
        let file = self.place.file;
        let &(meaning, import) = file.names.get(&name)?;
        if self.scopes.find(name).is_some() {
            return None;
        }
        self.findings.used_imports.insert((file.index, import));
        Some(meaning)
    }

    /// What a name or a qualified name stands for. It reports nothing.
    pub fn peek(&mut self, expr: &Expr) -> Option<Meaning> {
        match &expr.unparen().kind {
            ExprKind::Name(name) => self.lookup(*name),
            ExprKind::Selector { base, name } => match self.lookup_qualifier(base)? {
                Meaning::Object(Object::PkgName(package)) => package.lookup(name.name).map(Meaning::Object),
                _ => None,
            },
            _ => None,
        }
    }
}
