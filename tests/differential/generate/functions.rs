//! Helpers, closures and the calls of both.

use super::generic_methods::Receiver;
use super::types::{Definition, Type};
use super::{Context, Generator, Variable};

/// How many statements one function may execute, roughly.
const COST_LIMIT: usize = 1500;

#[derive(Clone)]
pub struct Function {
    name: String,
    parameters: Vec<Type>,
    results: Vec<Type>,
    generic: bool,
    /// Only a generic one can have a receiver.
    receiver: Option<Receiver>,
    pure: bool,
    may_panic: bool,
    cost: usize,
}

impl Function {
    fn instantiate(&self, argument: &Type) -> Function {
        let substitute = |types: &[Type]| {
            types.iter().map(|ty| if self.generic && ty.is_parameter() { argument } else { ty }.clone()).collect()
        };
        Function { parameters: substitute(&self.parameters), results: substitute(&self.results), ..self.clone() }
    }
}

impl Generator {
    fn signature_types(&mut self, counts: &[usize]) -> Vec<Type> {
        let count = self.pick(counts);
        // Runs of one class of scalar exhaust its registers.
        let floats = count > 3 && self.chance(25);
        let next =
            |_| if floats && self.chance(80) { self.type_where(|ty| ty.is_float()) } else { Some(self.any_type()) };
        (0..count).filter_map(next).collect()
    }

    fn declare_parameters(&mut self, types: &[Type], prefix: &str) -> String {
        let declare = |ty: &Type| {
            let text = self.fresh_name(prefix);
            self.variables.push(Variable { text: text.clone(), ty: ty.clone(), writable: true });
            format!("{text} {ty}")
        };
        types.iter().map(declare).collect::<Vec<_>>().join(", ")
    }

    /// Writes from `opening` to the last statement of the function, and records its cost.
    fn function_body(&mut self, opening: &str, function: &mut Function, statements: usize, depth: u32) {
        let context = Context {
            pure: function.pure,
            may_panic: function.may_panic,
            results: function.results.clone(),
            ..Context::default()
        };
        let outer = std::mem::replace(&mut self.context, context);
        let outer_cost = std::mem::take(&mut self.cost);
        self.scoped(|this| {
            let parameters = this.declare_parameters(&function.parameters, "a");
            let results = if this.chance(50) {
                this.declare_parameters(&function.results, "r")
            } else {
                function.results.iter().map(|ty| &*ty.name).collect::<Vec<_>>().join(", ")
            };
            this.line(format!("{opening}({parameters}) ({results}) {{"));
            if !function.pure && statements > 0 && this.chance(25) {
                this.defer_recovery(depth);
            }
            this.statements(statements, depth);
            this.return_statement();
        });
        function.cost = std::mem::replace(&mut self.cost, outer_cost) + 1;
        self.context = outer;
        self.line("}");
    }

    fn new_function(&mut self, prefix: &str, pure: bool) -> Function {
        Function {
            name: self.fresh_name(prefix),
            parameters: self.signature_types(&[0, 1, 1, 2, 2, 3, 4, 7, 10, 18]),
            results: self.signature_types(if pure { &[1] } else { &[0, 1, 1, 1, 2, 2, 3, 4, 6, 9] }),
            generic: false,
            receiver: None,
            pure,
            may_panic: !pure && self.chance(15),
            cost: 0,
        }
    }

    pub fn declare_helper(&mut self) {
        let pure = self.chance(50);
        let mut function = self.new_function("Helper", pure);
        let (known_types, globals) = (self.types.len(), self.variables.len());
        // A pure function must leave the globals alone.
        self.variables.iter_mut().for_each(|global| global.writable = !pure);
        function.receiver = (self.is_go127 && self.chance(25)).then(|| self.declare_receiver());
        let mut opening = match function.receiver {
            Some(receiver) => format!("func ({}) {}", receiver.declaration, function.name),
            None => format!("func {}", function.name),
        };
        if function.receiver.is_some() || self.chance(20) {
            let parameter = Definition::parameter();
            function.parameters.push(parameter.clone());
            function.generic = true;
            function.results.pop();
            function.results.push(parameter.clone());
            self.types.extend(vec![parameter; 8]);
            opening += "[P Integer]";
        }
        if self.chance(20) {
            self.line("//go:noinline");
        }
        let statements = self.pick(&[0, 0, 1, 1, 2, 3, 5]);
        self.function_body(&opening, &mut function, statements, 1);
        self.variables.truncate(globals);
        self.variables.iter_mut().for_each(|global| global.writable = true);
        self.types.truncate(known_types);
        self.functions.push(function);
    }

    pub fn declare_closure(&mut self, depth: u32) {
        let mut function = self.new_function("f", false);
        function.parameters.truncate(8);
        let statements = self.random.usize(..4);
        self.function_body(&format!("{} := func", function.name), &mut function, statements, depth);
        self.line(format!("_ = {}", function.name));
        self.functions.push(function);
        self.call_statement();
    }

    fn callee(&mut self, argument: &Type, accept: impl Fn(&Function) -> bool) -> Option<Function> {
        let context = &self.context;
        let allowed = |function: &&Function| {
            (function.pure || !context.pure)
                && (context.may_panic || !function.may_panic)
                && function.cost * context.repeats <= COST_LIMIT
                && (argument.is_integer() || !function.generic)
        };
        let mut candidates: Vec<_> =
            self.functions.iter().filter(allowed).map(|function| function.instantiate(argument)).collect();
        candidates.retain(accept);
        // Closures come last, and are few beside the helpers.
        let function = if self.chance(35) { candidates.pop() } else { self.random.choice(candidates) }?;
        self.cost += function.cost * self.context.repeats;
        Some(function)
    }

    pub fn pure_call(&mut self, ty: &Type, depth: u32) -> Option<String> {
        // A helper may call a function value, which must not lead back to itself.
        if self.context.in_func_value {
            return None;
        }
        let function = self.callee(ty, |function| function.pure && function.results[0] == *ty)?;
        let depth = if function.parameters.len() > 3 { 0 } else { depth };
        Some(self.call(&function, &function.name, ty, depth))
    }

    fn call(&mut self, function: &Function, name: &str, argument: &Type, depth: u32) -> String {
        let operands = self.operands(&function.parameters, depth);
        match function.receiver {
            Some(receiver) => self.method_call(receiver, name, argument, &operands),
            None => format!("{name}({operands})"),
        }
    }

    /// A call with effects stands alone, since the spec does not order it against the reads of variables.
    pub fn call_statement(&mut self) -> Option<()> {
        let argument = self.integer_type();
        let function = self.callee(&argument, |function| !function.pure)?;
        let name = if function.generic || self.chance(85) {
            function.name.clone()
        } else {
            format!("Opaque({})", function.name)
        };
        let call = self.call(&function, &name, &argument, 1);
        if !function.may_panic && self.chance(10) {
            self.line(format!("defer {call}"));
        } else if function.results.is_empty() {
            self.line(call);
        } else if self.chance(40) {
            let is_name = |place: &Variable| place.text.chars().all(char::is_alphanumeric);
            let target = |ty: &Type| {
                let place = self.place(|place| place.writable && place.ty == *ty && is_name(place));
                place.map_or("_".into(), |place| place.text)
            };
            let targets: Vec<_> = function.results.iter().map(target).collect();
            self.line(format!("{} = {call}", targets.join(", ")));
        } else {
            self.define(&function.results, &call);
        }
        Some(())
    }

    pub fn return_statement(&mut self) {
        let values = self.operands(&self.context.results.clone(), 2);
        self.line(format!("return {values}"));
    }

    /// Writes a function literal without parameters or results between `before` and `after`.
    pub fn literal(&mut self, before: &str, after: &str, may_panic: bool, body: impl FnOnce(&mut Self)) {
        let context = Context { may_panic, repeats: self.context.repeats, ..Context::default() };
        let outer = std::mem::replace(&mut self.context, context);
        self.line(format!("{before}func() {{"));
        self.scoped(body);
        self.line(format!("}}{after}"));
        self.context = outer;
    }

    /// Defers a call that recovers, which lets the rest of the function panic.
    pub fn defer_recovery(&mut self, depth: u32) {
        self.literal("defer ", "()", false, |this| {
            this.see("HashPanic(recover())");
            this.statements(1, depth.saturating_sub(1));
        });
        self.context.may_panic = true;
    }
}
