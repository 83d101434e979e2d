//! The syntax tree. Types are expressions, because the parser cannot always tell the two apart.

use gantry_base::{Diagnostic, Symbol};

pub use crate::body::Body;
pub use crate::operator::{BinaryOp, UnaryOp};
use crate::source::SourceFile;

/// A byte offset in a [`SourceFile`].
pub type Pos = u32;

/// An index into side tables. Each top-level declaration numbers its nodes from 0 up to [`Decl::node_count`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct NodeId(pub u32);

impl NodeId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// The bytes `start..end` of a [`SourceFile`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Span {
    pub start: Pos,
    pub end: Pos,
}

#[derive(Clone, Debug)]
pub struct File {
    pub source: SourceFile,
    /// The first of the errors that leave a tree not worth checking. After any other error, checking goes on.
    pub syntax_error: Option<Diagnostic>,
    /// The `package` keyword.
    pub package_pos: Pos,
    /// Empty if the package clause is malformed.
    pub package_name: Symbol,
    pub package_name_pos: Pos,
    pub imports: Vec<Import>,
    pub decls: Vec<Decl>,
    /// The expression of the `//go:build` line.
    pub build_constraint: Option<Box<str>>,
    /// The `N` of the oldest `go1.N` that the `//go:build` line allows, if it demands one.
    pub go_version: Option<u32>,
    pub linknames: Vec<Linkname>,
    /// Every `//go:cgo_*` and `//go:debug` line.
    pub file_pragmas: Vec<Pragma>,
    /// Compiler directives that stand where they have no meaning. The parser does not report them.
    pub misplaced_pragmas: Vec<Pragma>,
    /// Every `//gantry:` line, also those that a declaration carries.
    pub directives: Vec<Pragma>,
}

/// A comment such as `//go:embed a.txt`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pragma {
    /// Just after the `//`.
    pub pos: Pos,
    /// With its prefix: `go:embed`, `gantry:rename`.
    pub name: Symbol,
    /// The rest of the line, trimmed.
    pub args: Box<str>,
}

/// `//go:linkname local [target]`
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Linkname {
    pub pos: Pos,
    /// `go:linkname`, or `go:linknamestd`, which means the same to the compiler.
    pub directive: Symbol,
    pub local: Symbol,
    pub target: Option<Symbol>,
}

#[derive(Clone, Debug)]
pub struct Import {
    /// The name if there is one, else the path.
    pub pos: Pos,
    /// An identifier, `_` or `.`.
    pub name: Option<Symbol>,
    /// Decoded.
    pub path: Symbol,
    /// The path is missing or no string. It is then empty, and the error has been reported.
    pub is_malformed: bool,
    pub path_pos: Pos,
    /// Set when a patch removed code from the file, so that it is no error if nothing uses the import.
    pub may_be_unused: bool,
}

/// A name that is declared, selected or used as a label.
#[derive(Clone, Copy, Debug)]
pub struct Ident {
    pub id: NodeId,
    pub pos: Pos,
    pub name: Symbol,
}

impl Ident {
    pub fn is_blank(&self) -> bool {
        self.name == "_"
    }
}

/// A top-level function, or a top-level `const`, `var` or `type` with all its specs.
#[derive(Clone, Debug)]
pub struct Decl {
    /// From the keyword to the end of the last token.
    pub span: Span,
    pub node_count: u32,
    pub kind: DeclKind,
}

#[derive(Clone, Debug)]
pub enum DeclKind {
    Func(Box<FuncDecl>),
    Group(Group),
}

/// The specs under one keyword, with or without parentheses.
#[derive(Clone, Debug)]
pub enum Group {
    /// The index of a spec is its `iota`. A spec without type and values repeats the last one that has them.
    Const(Vec<ValueSpec>),
    Var(Vec<ValueSpec>),
    Type(Vec<TypeSpec>),
}

#[derive(Clone, Debug)]
pub struct ValueSpec {
    pub span: Span,
    pub pragmas: Vec<Pragma>,
    pub names: Vec<Ident>,
    pub ty: Option<Expr>,
    pub values: Vec<Expr>,
}

#[derive(Clone, Debug)]
pub struct TypeSpec {
    pub span: Span,
    pub pragmas: Vec<Pragma>,
    pub name: Ident,
    pub type_params: Vec<Param>,
    pub is_alias: bool,
    pub ty: Expr,
}

#[derive(Clone, Debug)]
pub struct FuncDecl {
    /// The token after `func`.
    pub pos: Pos,
    pub pragmas: Vec<Pragma>,
    /// Has at most one name.
    pub receiver: Option<Param>,
    pub name: Ident,
    pub type_params: Vec<Param>,
    pub signature: Signature,
    pub body: Option<Body>,
}

impl FuncDecl {
    /// Takes the name with its prefix: `go:noinline`.
    pub fn has_pragma(&self, name: &str) -> bool {
        self.pragmas.iter().any(|pragma| pragma.name == name)
    }

    /// The `T` of a receiver `T`, `*T` or `*T[A, B]`.
    pub fn receiver_type_name(&self) -> Option<Symbol> {
        let mut ty = &self.receiver.as_ref()?.ty;
        loop {
            match &ty.kind {
                ExprKind::Name(name) => return Some(*name),
                ExprKind::Paren(base) | ExprKind::Star(base) | ExprKind::Index { base, .. } => ty = base,
                _ => return None,
            }
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Signature {
    pub params: Vec<Param>,
    pub results: Vec<Param>,
}

/// Parameters, results or type parameters that share a type or constraint: `a, b int`.
#[derive(Clone, Debug)]
pub struct Param {
    /// Stands for the variable if there are no names.
    pub id: NodeId,
    pub names: Vec<Ident>,
    /// [`ExprKind::Variadic`] only for the last parameter: the parser reports and removes any other `...`.
    pub ty: Expr,
}

/// Struct fields that share a type and a tag.
#[derive(Clone, Debug)]
pub struct Field {
    /// An embedded field has one name, which the parser takes from the type.
    pub names: Vec<Ident>,
    pub embedded: bool,
    pub ty: Expr,
    pub tag: Option<(Pos, Literal)>,
}

#[derive(Clone, Debug)]
pub enum InterfaceElem {
    /// `ty` is an [`ExprKind::FuncType`].
    Method { name: Ident, ty: Expr },
    /// A type, or a union written with [`BinaryOp::Or`] and [`UnaryOp::Tilde`].
    Embedded(Expr),
}

#[derive(Clone, Debug)]
pub struct Expr {
    pub id: NodeId,
    /// The first token. Most errors are reported here.
    pub start: Pos,
    /// The operator, `.`, `(`, `[` or `{` that follows the first operand, else `start`. It gives the line at run time.
    pub pos: Pos,
    pub kind: ExprKind,
}

impl Expr {
    pub fn unparen(&self) -> &Expr {
        let mut expr = self;
        while let ExprKind::Paren(inner) = &expr.kind {
            expr = inner;
        }
        expr
    }

    /// The expression, then what each pair of its parentheses holds.
    pub fn paren_layers(&self) -> impl Iterator<Item = &Expr> {
        std::iter::successors(
            Some(self),
            |expr| if let ExprKind::Paren(inner) = &expr.kind { Some(inner) } else { None },
        )
    }

    pub fn as_name(&self) -> Option<Symbol> {
        match self.kind {
            ExprKind::Name(name) => Some(name),
            _ => None,
        }
    }

    /// A name as an [`Ident`] with the same id.
    pub fn as_ident(&self) -> Option<Ident> {
        self.as_name().map(|name| Ident { id: self.id, pos: self.pos, name })
    }
}

#[derive(Clone, Debug)]
pub enum ExprKind {
    /// Stands in for what could not be parsed, and for a malformed literal. The error has been reported.
    Bad,
    Name(Symbol),
    Literal(Literal),
    Composite(Box<Composite>),
    FuncLit(Box<FuncLit>),
    Paren(Box<Expr>),
    Selector {
        base: Box<Expr>,
        name: Ident,
    },
    /// `base[a]` or `base[A, B]`, with at least one index.
    Index {
        base: Box<Expr>,
        indices: Vec<Expr>,
    },
    /// `max` is present exactly in the three-index form.
    Slice {
        base: Box<Expr>,
        low: Option<Box<Expr>>,
        high: Option<Box<Expr>>,
        max: Option<Box<Expr>>,
    },
    Assert {
        base: Box<Expr>,
        ty: Box<Expr>,
    },
    /// `x.(type)` outside the header of a type switch. The parser does not report it.
    TypeGuard(Box<Expr>),
    /// `spread` is set if `...` follows the last argument.
    Call {
        func: Box<Expr>,
        args: Vec<Expr>,
        spread: bool,
    },
    /// An indirection or a pointer type.
    Star(Box<Expr>),
    Unary {
        op: UnaryOp,
        operand: Box<Expr>,
    },
    Binary {
        op: BinaryOp,
        left: Box<Expr>,
        right: Box<Expr>,
    },
    /// `len` is absent in `[...]T`.
    ArrayType {
        len: Option<Box<Expr>>,
        elem: Box<Expr>,
    },
    SliceType(Box<Expr>),
    /// `...T`
    Variadic(Box<Expr>),
    StructType(Vec<Field>),
    InterfaceType(Vec<InterfaceElem>),
    FuncType(Box<Signature>),
    MapType {
        key: Box<Expr>,
        value: Box<Expr>,
    },
    ChanType {
        dir: ChanDir,
        elem: Box<Expr>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ChanDir {
    Both,
    Send,
    Recv,
}

/// A well-formed literal as written, with its quotes, prefix and underscores.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Literal {
    pub kind: LiteralKind,
    pub text: Box<str>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LiteralKind {
    Int,
    Float,
    Imaginary,
    Rune,
    String,
}

#[derive(Clone, Debug)]
pub struct Composite {
    /// Absent in an element of another literal that leaves the type out.
    pub ty: Option<Expr>,
    pub elements: Vec<Element>,
    pub rbrace: Pos,
}

#[derive(Clone, Debug)]
pub struct Element {
    pub key: Option<Expr>,
    pub value: Expr,
}

#[derive(Clone, Debug)]
pub struct FuncLit {
    pub signature: Signature,
    pub body: Block,
}

#[derive(Clone, Debug)]
pub struct Block {
    pub lbrace: Pos,
    pub stmts: Vec<Stmt>,
    pub rbrace: Pos,
}

impl Block {
    pub fn span(&self) -> Span {
        Span { start: self.lbrace, end: self.rbrace + 1 }
    }
}

#[derive(Clone, Debug)]
pub struct Stmt {
    /// The first token.
    pub start: Pos,
    /// The operator of an assignment, send, `++` or `--`, the colon of a label, else `start`.
    pub pos: Pos,
    pub kind: StmtKind,
}

#[derive(Clone, Debug)]
pub enum StmtKind {
    /// Only under a label: statement lists hold no empty statements.
    Empty,
    Decl(Group),
    /// The id of the label is the target of a `goto`.
    Labeled {
        label: Ident,
        stmt: Box<Stmt>,
    },
    Block(Block),
    Expr(Expr),
    Send {
        channel: Box<Expr>,
        value: Box<Expr>,
    },
    /// `op` is [`BinaryOp::Add`] for `++` and [`BinaryOp::Sub`] for `--`.
    IncDec {
        op: BinaryOp,
        target: Expr,
    },
    Assign {
        targets: Vec<Expr>,
        values: Vec<Expr>,
    },
    /// `:=`. The parser does not check that the targets are names.
    Define {
        targets: Vec<Expr>,
        values: Vec<Expr>,
    },
    OpAssign {
        op: BinaryOp,
        target: Box<Expr>,
        value: Box<Expr>,
    },
    /// Without parentheses. The parser does not check that it is a call.
    Go(Expr),
    Defer(Expr),
    Return(Vec<Expr>),
    Branch(Branch),
    If(Box<If>),
    For(Box<For>),
    Range(Box<Range>),
    Switch(Box<Switch>),
    TypeSwitch(Box<TypeSwitch>),
    Select(Box<Select>),
}

/// The parser resolves every branch, and reports all that is wrong with branches and labels.
#[derive(Clone, Debug)]
pub struct Branch {
    pub kind: BranchKind,
    pub label: Option<Ident>,
    /// The id of the loop, switch or select for `break` and `continue`, and of the declared label for `goto`.
    /// Absent for `fallthrough` and after an error.
    pub target: Option<NodeId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BranchKind {
    Break,
    Continue,
    Goto,
    Fallthrough,
}

#[derive(Clone, Debug)]
pub struct If {
    pub init: Option<Stmt>,
    pub cond: Expr,
    pub then: Block,
    /// A [`StmtKind::If`] or a [`StmtKind::Block`].
    pub otherwise: Option<Stmt>,
}

#[derive(Clone, Debug)]
pub struct For {
    pub id: NodeId,
    pub init: Option<Stmt>,
    pub cond: Option<Expr>,
    pub post: Option<Stmt>,
    pub body: Block,
}

#[derive(Clone, Debug)]
pub struct Range {
    pub id: NodeId,
    /// The `range` keyword.
    pub pos: Pos,
    /// The parser checks neither their number nor that they are names after `:=`.
    pub targets: Vec<Expr>,
    pub define: bool,
    pub subject: Expr,
    pub body: Block,
}

#[derive(Clone, Debug)]
pub struct Switch {
    pub id: NodeId,
    pub init: Option<Stmt>,
    pub tag: Option<Expr>,
    pub clauses: Vec<CaseClause>,
    pub rbrace: Pos,
}

/// `switch init; binding := subject.(type) { clauses }`
#[derive(Clone, Debug)]
pub struct TypeSwitch {
    pub id: NodeId,
    pub init: Option<Stmt>,
    pub binding: Option<Ident>,
    pub subject: Expr,
    pub clauses: Vec<CaseClause>,
    pub rbrace: Pos,
}

#[derive(Clone, Debug)]
pub struct CaseClause {
    /// Stands for the clause's own variable in a type switch with a binding.
    pub id: NodeId,
    pub pos: Pos,
    /// Empty for `default`.
    pub cases: Vec<Expr>,
    pub colon: Pos,
    pub body: Vec<Stmt>,
}

#[derive(Clone, Debug)]
pub struct Select {
    pub id: NodeId,
    pub clauses: Vec<CommClause>,
    pub rbrace: Pos,
}

#[derive(Clone, Debug)]
pub struct CommClause {
    pub id: NodeId,
    pub pos: Pos,
    /// Absent for `default`. The parser accepts any simple statement.
    pub comm: Option<Stmt>,
    pub colon: Pos,
    pub body: Vec<Stmt>,
}
