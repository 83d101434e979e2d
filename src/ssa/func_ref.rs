//! The identity, the symbol and the type of a function that code can refer to.

use std::fmt;
use std::hash::{BuildHasher, Hash, Hasher};

use gantry_base::Symbol;
use gantry_types::{Func, Name, Package, Signature, Type};
use parking_lot::Mutex;
use rustc_hash::FxBuildHasher;

use crate::symbols;

/// A function with all its type arguments. Handles are interned.
#[derive(Clone, Copy)]
pub struct FuncRef(&'static FuncData);

struct FuncData {
    kind: FuncKind,
    hash: u64,
    symbol: Symbol,
    source_name: Symbol,
    ty: Type,
    is_shared: bool,
}

/// The parameter is `'static` except while interning.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FuncKindOf<'a> {
    /// A function or method of the source. A method's arguments are those of its receiver's type, then its own.
    Declared { func: Func, args: &'a [Type] },
    /// `pkg.init`, which initialises the package's variables.
    Init(Package),
    /// A function literal, the body of a range over a function, the call of a `go` or `defer`, or a generic method
    /// as a value. It is built together with `parent`, whose name it extends by `suffix`, such as `.func1`.
    Literal { parent: FuncRef, suffix: Symbol, ty: Type },
    /// A wrapper for a method that `receiver` has but does not declare: one that is promoted, a method of `T` seen
    /// through `*T`, or a method of an interface.
    Method { receiver: Type, name: Name },
    /// The code of a method value. Its one free variable is the receiver.
    Bound { receiver: Type, name: Name },
}

pub type FuncKind = FuncKindOf<'static>;

const INITIALIZER_SUFFIX: &str = ".map.";
const SHARDS: usize = 64;
static TABLE: [Mutex<hashbrown::HashTable<FuncRef>>; SHARDS] =
    [const { Mutex::new(hashbrown::HashTable::new()) }; SHARDS];

impl FuncRef {
    pub fn new(kind: FuncKindOf<'_>) -> FuncRef {
        let hash = FxBuildHasher.hash_one(kind);
        let shard = &TABLE[(hash >> 32) as usize % SHARDS];
        let is_same = |known: &FuncRef| known.0.hash == hash && known.0.kind == kind;
        if let Some(&known) = shard.lock().find(hash, is_same) {
            return known;
        }
        // Describing it may decode export data, so the lock is not held.
        let data = FuncData::new(kind.leak(), hash);
        let mut shard = shard.lock();
        *shard.entry(hash, is_same, |known| known.0.hash).or_insert_with(|| FuncRef(Box::leak(Box::new(data)))).get()
    }

    pub fn declared(func: Func, args: &[Type]) -> FuncRef {
        FuncRef::new(FuncKindOf::Declared { func, args })
    }

    /// The function that takes exactly a `receiver` first, for a member of its method set: the declared method if
    /// there is one, and else a wrapper.
    pub fn method(receiver: Type, name: Name) -> FuncRef {
        let (base, pointer) = symbols::split_pointer(receiver);
        let declared = base.as_named().and_then(|named| {
            let func = named.origin.method(name.symbol).filter(|func| !func.has_own_type_params())?;
            let is_exact = func.method_name() == name && func.has_pointer_receiver() == pointer;
            is_exact.then(|| FuncRef::declared(func, named.args))
        });
        declared.unwrap_or_else(|| FuncRef::new(FuncKindOf::Method { receiver, name }))
    }

    /// The function that gives one variable its value, and has no other effect. A link may drop the two together.
    pub fn variable_initializer(package: Package, variable: Symbol) -> FuncRef {
        let (parent, suffix) =
            (FuncRef::new(FuncKind::Init(package)), format!("{INITIALIZER_SUFFIX}{variable}").into());
        FuncRef::new(FuncKind::Literal { parent, suffix, ty: parent.ty() })
    }

    /// The variable's symbol, for a [`FuncRef::variable_initializer`].
    pub fn initialized_variable(self) -> Option<Symbol> {
        let FuncKind::Literal { parent, suffix, .. } = self.kind() else { return None };
        let FuncKind::Init(package) = parent.kind() else { return None };
        Some(symbols::qualified(package, suffix.strip_prefix(INITIALIZER_SUFFIX)?).into())
    }

    pub fn kind(self) -> FuncKind {
        self.0.kind
    }

    /// The link name, which `//go:linkname` may have changed.
    pub fn symbol(self) -> Symbol {
        self.0.symbol
    }

    /// The symbol that it would have without `//go:linkname`.
    pub fn source_name(self) -> Symbol {
        self.0.source_name
    }

    /// A func type, with the receiver as its first parameter.
    pub fn ty(self) -> Type {
        self.0.ty
    }

    pub fn signature(self) -> Signature {
        self.0.ty.as_signature().expect("a function has a func type")
    }

    /// Whether each package that refers to it builds a mergeable copy: an instance, a wrapper, or a literal inside
    /// one. Any other function is defined by the package that declares it.
    pub fn is_shared(self) -> bool {
        self.0.is_shared
    }

    /// Also of a literal in an instance.
    pub fn is_instance(self) -> bool {
        self.is_shared() && self.outermost().func().is_some()
    }

    /// The declaration, unless it is a literal or the compiler made it.
    pub fn func(self) -> Option<Func> {
        if let FuncKind::Declared { func, .. } = self.0.kind { Some(func) } else { None }
    }

    /// The function that is built to get this one: itself, unless it is a literal.
    pub fn outermost(self) -> FuncRef {
        if let FuncKind::Literal { parent, .. } = self.0.kind { parent.outermost() } else { self }
    }
}

impl FuncKindOf<'_> {
    fn leak(self) -> FuncKind {
        match self {
            FuncKindOf::Declared { func, args } => FuncKind::Declared { func, args: args.to_vec().leak() },
            FuncKindOf::Init(package) => FuncKind::Init(package),
            FuncKindOf::Literal { parent, suffix, ty } => FuncKind::Literal { parent, suffix, ty },
            FuncKindOf::Method { receiver, name } => FuncKind::Method { receiver, name },
            FuncKindOf::Bound { receiver, name } => FuncKind::Bound { receiver, name },
        }
    }
}

impl FuncData {
    fn new(kind: FuncKind, hash: u64) -> FuncData {
        let (source_name, ty, is_shared) = match kind {
            FuncKind::Declared { func, args } => {
                let ty = func.instantiate(args);
                let ty = func.receiver().map_or(ty, |receiver| {
                    let base = receiver.base.instantiate(func.split_type_args(args).0);
                    let signature = ty.as_signature().expect("a method has a func type");
                    signature.with_receiver(if receiver.pointer { Type::pointer(base) } else { base })
                });
                (func.qualified_name(args), ty, !args.is_empty())
            }
            FuncKind::Init(package) => (symbols::qualified(package, "init"), Type::func(&[], &[], false), false),
            FuncKind::Literal { parent, suffix, ty } => {
                (format!("{}{suffix}", parent.source_name()), ty, parent.is_shared())
            }
            FuncKind::Method { receiver, name } => {
                (symbols::method(receiver, name), method_signature(receiver, name).with_receiver(receiver), true)
            }
            FuncKind::Bound { receiver, name } => {
                (symbols::method(receiver, name) + "-fm", method_signature(receiver, name).ty(), true)
            }
        };
        let source_name = Symbol::new(&source_name);
        let link_name = if let FuncKind::Declared { func, args: [] } = kind { func.link_name() } else { None };
        FuncData { kind, hash, symbol: link_name.unwrap_or(source_name), source_name, ty, is_shared }
    }
}

fn method_signature(receiver: Type, name: Name) -> Signature {
    receiver.method(name).and_then(|method| method.ty.as_signature()).expect("the receiver has the method")
}

impl PartialEq for FuncRef {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl Eq for FuncRef {}

impl Hash for FuncRef {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.0.hash);
    }
}

impl fmt::Debug for FuncRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.symbol)
    }
}
