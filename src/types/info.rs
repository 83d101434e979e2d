//! What the checker found out about one top-level declaration, for the stages after it.

use std::hash::Hash;
use std::sync::Arc;

use gantry_base::{Hasher, Symbol};
use gantry_syntax::SourceFile;
use gantry_syntax::ast::{Expr, FuncDecl, NodeId, Pos};

use crate::{Const, Func, Object, Selection, Type, Var};

/// What kind of thing an expression is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Mode {
    /// Not checked, wrong, or no expression: a blank target, a package name, the key of a struct literal.
    #[default]
    Invalid,
    /// A call without results.
    Void,
    Builtin,
    Type,
    Constant,
    /// An addressable value.
    Variable,
    /// A map element read for one value, or assigned to.
    MapIndex,
    Value,
    /// A map index, receive or type assertion that is used for two values. Its type is that of the first.
    CommaOk,
}

/// A variable of the declaration: receiver, parameter, result or local, also those of function literals.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct LocalId(pub u32);

impl LocalId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Local {
    /// Empty for a parameter or result without a name.
    pub name: Symbol,
    pub ty: Type,
    pub pos: Pos,
}

/// What a name stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Referent {
    Local(LocalId),
    Object(Object),
    /// The key of an element of a struct literal: the index of the field.
    Field(u32),
}

#[derive(Clone, Copy, Debug, Default)]
struct Node {
    ty: Option<Type>,
    mode: Mode,
    defines: bool,
    /// These count from 1, and 0 is none.
    constant: u32,
    referent: u32,
    selection: u32,
    type_args: u32,
}

/// Tables indexed by the [`NodeId`]s of one declaration. In a generic one, types mention its type parameters.
///
/// - Untyped expressions carry the type that their context gives them. So does `nil`, which is known by its
///   referent. Only the operands inside a constant expression may stay untyped.
/// - A qualified identifier has its referent on the selector expression and on the selected name.
/// - The variable of an unnamed parameter or result is defined by `Param::id`, and that of a type switch clause by
///   `CaseClause::id`. A blank parameter or result has a variable too, and any other `_` has no referent.
/// - Type arguments are on the function's name or on the selector, inside any index expression and parentheses.
/// - A key of a struct literal that names a promoted field has a selection, and no referent.
#[derive(Clone, Debug, Default)]
pub struct Info {
    nodes: Vec<Node>,
    constants: Vec<Const>,
    referents: Vec<Referent>,
    selections: Vec<Selection>,
    type_args: Vec<&'static [Type]>,
    pub locals: Vec<Local>,
    /// The constants, variables, functions and methods of this package that it mentions, which order initialisation.
    pub references: Vec<Object>,
}

fn get<T>(table: &[T], slot: u32) -> Option<&T> {
    table.get((slot as usize).wrapping_sub(1))
}

fn put<T>(table: &mut Vec<T>, slot: &mut u32, value: T) {
    match table.get_mut((*slot as usize).wrapping_sub(1)) {
        Some(old) => *old = value,
        None => {
            table.push(value);
            *slot = table.len() as u32;
        }
    }
}

impl Info {
    pub fn new(node_count: u32) -> Info {
        Info { nodes: vec![Node::default(); node_count as usize], ..Info::default() }
    }

    /// The type of a value, or the type that a type expression denotes. It is invalid if none was recorded.
    pub fn ty(&self, id: NodeId) -> Type {
        self.try_type(id).unwrap_or_else(Type::invalid)
    }

    pub fn try_type(&self, id: NodeId) -> Option<Type> {
        self.nodes[id.index()].ty.map(Type::plain)
    }

    /// The same with its aliases, for messages.
    pub fn spelled_type(&self, id: NodeId) -> Type {
        self.nodes[id.index()].ty.unwrap_or_else(Type::invalid)
    }

    pub fn mode(&self, id: NodeId) -> Mode {
        self.nodes[id.index()].mode
    }

    /// The value of a constant expression, rounded to its type.
    pub fn constant(&self, id: NodeId) -> Option<&Const> {
        get(&self.constants, self.nodes[id.index()].constant)
    }

    /// What the name defines or uses.
    pub fn referent(&self, id: NodeId) -> Option<Referent> {
        get(&self.referents, self.nodes[id.index()].referent).copied()
    }

    /// Whether the name is declared here. It tells the new variables of `:=` from those that are only assigned.
    pub fn defines(&self, id: NodeId) -> bool {
        self.nodes[id.index()].defines
    }

    pub fn local_id(&self, id: NodeId) -> Option<LocalId> {
        if let Referent::Local(local) = self.referent(id)? { Some(local) } else { None }
    }

    pub fn object(&self, id: NodeId) -> Option<Object> {
        if let Referent::Object(object) = self.referent(id)? { Some(object) } else { None }
    }

    pub fn local(&self, local: LocalId) -> &Local {
        &self.locals[local.index()]
    }

    /// What a selector expression selects, unless it is a qualified identifier.
    pub fn selection(&self, id: NodeId) -> Option<&Selection> {
        get(&self.selections, self.nodes[id.index()].selection)
    }

    /// All type arguments of a generic function or method, written or inferred, without those of the receiver.
    pub fn type_args(&self, id: NodeId) -> Option<&'static [Type]> {
        get(&self.type_args, self.nodes[id.index()].type_args).copied()
    }

    pub fn has_unsafe_pointer(&self) -> bool {
        self.nodes.iter().any(|node| node.ty.is_some_and(Type::is_unsafe_pointer))
    }

    /// With the text, this decides the declaration's code, apart from what is inlined or instantiated there.
    pub fn hash_near(&self, hasher: &mut Hasher) {
        let types = self.nodes.iter().filter_map(|node| node.ty).chain(self.locals.iter().map(|local| local.ty));
        types.chain(self.type_args.iter().copied().flatten().copied()).for_each(|ty| ty.near_digest().hash(hasher));
        self.nodes.iter().for_each(|node| (node.mode as u8).hash(hasher));
        // A string follows from the text and the constants that it names, and its parts may be many and long.
        self.constants.iter().filter(|value| !matches!(value, Const::Str(_))).for_each(|value| value.hash(hasher));
        for referent in &self.referents {
            match *referent {
                Referent::Local(local) => (0u8, local).hash(hasher),
                Referent::Field(index) => (1u8, index).hash(hasher),
                Referent::Object(object) => object.hash_near(hasher),
            }
        }
        self.selections.iter().for_each(|selection| selection.hash_near(hasher));
    }

    pub fn set_expr(&mut self, id: NodeId, mode: Mode, ty: Type) {
        self.set_mode(id, mode);
        self.set_type(id, ty);
    }

    pub fn set_type(&mut self, id: NodeId, ty: Type) {
        self.nodes[id.index()].ty = Some(ty);
    }

    pub fn set_mode(&mut self, id: NodeId, mode: Mode) {
        self.nodes[id.index()].mode = mode;
    }

    pub fn set_constant(&mut self, id: NodeId, value: Const) {
        put(&mut self.constants, &mut self.nodes[id.index()].constant, value);
    }

    pub fn clear_constant(&mut self, id: NodeId) {
        self.nodes[id.index()].constant = 0;
    }

    pub fn set_use(&mut self, id: NodeId, referent: Referent) {
        put(&mut self.referents, &mut self.nodes[id.index()].referent, referent);
    }

    pub fn set_definition(&mut self, id: NodeId, referent: Referent) {
        self.set_use(id, referent);
        self.nodes[id.index()].defines = true;
    }

    pub fn add_local(&mut self, local: Local) -> LocalId {
        self.locals.push(local);
        LocalId(self.locals.len() as u32 - 1)
    }

    pub fn set_selection(&mut self, id: NodeId, selection: Selection) {
        put(&mut self.selections, &mut self.nodes[id.index()].selection, selection);
    }

    pub fn set_type_args(&mut self, id: NodeId, args: &[Type]) {
        let args: &[Type] = args.iter().map(|arg| arg.plain()).collect::<Vec<_>>().leak();
        put(&mut self.type_args, &mut self.nodes[id.index()].type_args, args);
    }
}

/// A function or method whose body has been checked without error.
#[derive(Clone, Debug)]
pub struct CheckedFunc<'a> {
    pub func: Func,
    pub decl: &'a FuncDecl,
    pub source: &'a SourceFile,
    pub info: Info,
    /// The minor language version: 26 for go1.26. From 22 on, each iteration of a loop has its own variables.
    pub language: u32,
}

/// The initialisation of package-level variables by one expression. The checker lists these in the order to run them.
#[derive(Clone, Debug)]
pub struct VarInit<'a> {
    /// Several if the expression has several values. A blank variable is named `_` and is in no scope.
    pub vars: Vec<Var>,
    pub value: &'a Expr,
    pub source: &'a SourceFile,
    /// That of the whole `var` declaration, which its initialisers share.
    pub info: Arc<Info>,
    pub language: u32,
}
