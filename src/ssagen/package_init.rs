//! Package-level variables: their static contents, and the function that computes the rest.

use gantry_base::{Map, Set, Symbol, limit};
use gantry_ssa::{Attributes, Exit, FuncKind, FuncRef, Global, GlobalKind, Op, Values};
use gantry_syntax::ast::{Element, Expr, ExprKind};
use gantry_types::{Builtin, Func, Kind, Package, Substitution, Var, VarInit};

use crate::builder::Builder;
use crate::context::{Context, is_array};
use crate::emit::Emitter;
use crate::order::{Arg, TargetTypes};
use crate::static_data::{Lifetime, Slot, StaticData};
use crate::usage::Usage;
use crate::wrapper::generated_position;
use crate::{Built, Embed};

pub struct PackageInit<'a> {
    pub package: Package,
    /// In source order. Blank ones are ignored.
    pub vars: &'a [Var],
    /// In the order to run them.
    pub initializers: &'a [VarInit<'a>],
    pub embeds: &'a [Embed<'a>],
    /// The `init` functions, in source order.
    pub init_funcs: &'a [Func],
}

pub struct Initialization {
    /// The package's variables, and the functions that compute them.
    pub built: Built,
    /// The functions to call. First come those of maps with static entries, then `pkg.init` unless all other variables
    /// are static, then the `init` functions, which are not built here.
    pub order: Vec<FuncRef>,
    /// The variables whose static contents are complete, and may stand for them until code has run.
    pub copyable: Set<Symbol>,
}

pub fn build_package_init(input: &PackageInit<'_>, settings: crate::Settings) -> Initialization {
    let id = FuncRef::new(FuncKind::Init(input.package));
    let mut data = StaticData::new(id);
    let initialized = input.initializers.iter().flat_map(|init| &init.vars);
    let with_value: Set<Var> = initialized.copied().chain(input.embeds.iter().map(|embed| embed.var)).collect();
    let define = |&var: &Var| {
        let kind = if with_value.contains(&var) { GlobalKind::Variable } else { GlobalKind::Tentative };
        (var, limit::at(|| var.position(), || data.add(Global::of(var), kind)))
    };
    let slots: Map<Var, Slot> = input.vars.iter().filter(|var| var.name() != "_").map(define).collect();
    for embed in input.embeds {
        slots.get(&embed.var).into_iter().for_each(|&slot| embed.lay_out(&mut data, slot));
    }
    let mut order: Vec<FuncRef> = input.init_funcs.iter().map(|&func| FuncRef::declared(func, &[])).collect();
    let Some(first) = input.initializers.first() else {
        let built = Built { globals: data.finish(), ..Built::default() };
        return Initialization { built, order, copyable: Set::default() };
    };

    let attributes =
        Attributes { no_inline: true, watch: settings.watch(&input.package.path()), ..Attributes::default() };
    let code = Emitter::new(id, generated_position(), attributes, false);
    let mut builder = Builder { data, ..Builder::new(context(first), input.package, code, settings) };
    let (mut literals, mut maps) = (0, Vec::new());
    for init in input.initializers {
        builder.cx = context(init);
        builder.usage = Usage::of_initializer(builder.cx, init.value, &mut literals);
        builder.early.clear();
        let position = || init.source.position(init.value.pos);
        limit::at(position, || match init.vars[..] {
            [var] if slots.contains_key(&var) && var.link_name().is_none() && builder.is_static_map(init.value) => {
                maps.push(builder.map_initializer(input.package, init, &slots));
            }
            _ => builder.initialize_vars(init, &slots),
        });
    }
    let is_static = builder.code.is_empty();
    builder.code.exit(Exit::Return(Values::new()));
    let copyable = std::mem::take(&mut builder.data.copyable);
    let mut built = builder.finish();
    if is_static {
        built.functions.remove(0);
    } else {
        order.insert(0, id);
    }
    maps.append(&mut order);
    Initialization { built, order: maps, copyable }
}

fn context<'a>(init: &'a VarInit<'a>) -> Context<'a> {
    Context { info: &init.info, source: init.source, substitution: Substitution::default(), language: init.language }
}

impl<'a> Builder<'a> {
    /// Marks what gc does when the program starts, even if we do it sooner. The package then waits for its turn.
    pub fn count_as_work(&mut self) {
        let nothing = self.code.int(0);
        self.code.effect(Op::KeepAlive, &[nothing]);
    }

    fn is_static_map(&self, value: &'a Expr) -> bool {
        let (ExprKind::Composite(literal), Kind::Map(key, elem)) = (&value.kind, self.cx.ty(value).under()) else {
            return false;
        };
        // A key in an interface may panic when it is hashed.
        let is_static = |entry: &'a Element| {
            entry.key.as_ref().is_some_and(|expr| self.is_static(expr, key, Lifetime::Once))
                && self.is_static(&entry.value, elem, Lifetime::Once)
        };
        matches!(key.under(), Kind::Basic(_)) && literal.elements.iter().all(is_static)
    }

    fn map_initializer(&mut self, package: Package, init: &'a VarInit<'a>, slots: &Map<Var, Slot>) -> FuncRef {
        let id = FuncRef::variable_initializer(package, init.vars[0].name());
        let attributes = Attributes { no_inline: true, ..Attributes::default() };
        let code = Emitter::new(id, init.source.position(init.value.pos), attributes, false);
        let outer = std::mem::replace(&mut self.code, code);
        self.initialize_vars(init, slots);
        self.code.exit(Exit::Return(Values::new()));
        self.literals.push(std::mem::replace(&mut self.code, outer).finish());
        id
    }

    fn initialize_vars(&mut self, init: &'a VarInit<'a>, slots: &Map<Var, Slot>) {
        self.at(init.value.pos);
        if self.may_change_variables(init.value) {
            self.data.unchanged.clear();
        }
        match init.vars[..] {
            [var] if let Some(&slot) = slots.get(&var) => self.initialize_var(var, slot, init.value),
            [blank] if self.is_static(init.value, blank.ty(), Lifetime::Once) || self.is_static_map(init.value) => {}
            [_] if self.is_harmless(init.value) => {}
            _ => {
                // gc keeps the bounds check of a blank variable's value, even of a constant index.
                if self.cx.any_within(init.value, |expr| self.is_element(expr)) {
                    self.count_as_work();
                }
                let types: TargetTypes = init.vars.iter().map(|var| Some(var.ty())).collect();
                let args = self.prepare_list(std::slice::from_ref(init.value), &types);
                for (var, arg) in init.vars.iter().zip(args) {
                    self.assign_var(*var, slots.contains_key(var), arg);
                }
            }
        }
    }

    fn is_element(&self, expr: &'a Expr) -> bool {
        matches!(&expr.kind, ExprKind::Index { base, .. } if is_array(self.cx.ty(base)))
    }

    /// Whether it only makes an empty map or channel, or reads a variable or one of its fields.
    fn is_harmless(&self, value: &'a Expr) -> bool {
        match self.cx.builtin_call(value, Builtin::Make) {
            Some(args) => args.len() == 1,
            None => self.static_address(value).is_some() && !self.cx.any_within(value, |expr| self.is_element(expr)),
        }
    }

    fn assign_var(&mut self, var: Var, is_named: bool, arg: Arg<'a>) {
        if !is_named {
            return self.discard(arg);
        }
        let operand = self.arg_operand(arg, var.ty());
        let address = self.code.global(Global::of(var));
        self.code.store(address, operand);
    }

    fn initialize_var(&mut self, var: Var, slot: Slot, value: &'a Expr) {
        let mut rest = Vec::new();
        self.lay_out(slot, value, var.ty(), Lifetime::Once, &mut rest);
        // The linker may set a string, and another package may set what is linked to it.
        if rest.is_empty() && !var.ty().is_string() && var.link_name().is_none() {
            self.data.unchanged.insert(var, slot);
            if self.is_copyable(value, var.ty()) {
                self.data.copyable.insert(Global::of(var).symbol);
            }
        }
        for part in rest {
            self.at(part.value.pos);
            if self.cx.any_within(part.value, |expr| self.cx.field(expr).is_some()) {
                self.count_as_work();
            }
            self.prepare(part.value);
            let base = self.code.global(self.data.global(part.slot.unwrap_or(slot)));
            self.compute_part(base, part);
        }
    }

    fn may_change_variables(&self, value: &'a Expr) -> bool {
        self.cx.any_within(value, |expr| match &expr.kind {
            ExprKind::Call { func, .. } => match self.cx.builtin(func) {
                Some(builtin) => matches!(builtin, Builtin::Append | Builtin::Copy),
                None => self.cx.conversion(expr).is_none(),
            },
            _ => false,
        })
    }
}
