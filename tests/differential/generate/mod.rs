//! Generates valid Go programs whose output the spec fixes.
//!
//! A batch is a module of three packages: `support`, which is the same in all; `world`, with random types, globals and
//! helpers; and `main`, with the cases. A case is a function that hashes what it computes. Cases are independent, so
//! any one of them can be generated and run alone.

mod constants;
mod control;
mod expressions;
mod functions;
mod generic_methods;
mod statements;
mod types;

use std::ops::Range;

use gantry_contract::Release;

use crate::batch::{Files, case_list, random_for};
use functions::Function;
use types::Type;

const HELPERS: usize = 60;
const GLOBALS: usize = 5;
const IMPORTS: &str = "import (\n\"math\"\n\"math/bits\"\n. \"batch/support\"\n)\nvar _, _ = math.Abs, bits.Len";

/// Anything that can be read by name: a variable, or a part of one.
#[derive(Clone)]
struct Variable {
    text: String,
    ty: Type,
    /// Whether it may be assigned, and its address taken.
    writable: bool,
}

/// What the code being written may do.
#[derive(Clone)]
struct Context {
    /// It runs as part of an expression, so it writes only its own variables.
    pure: bool,
    /// It is the body of a function value. Those call no others, which rules out recursion.
    in_func_value: bool,
    /// A caller recovers.
    may_panic: bool,
    /// How often it may run for each call of its function.
    repeats: usize,
    results: Vec<Type>,
    jumps: Vec<String>,
}

impl Default for Context {
    fn default() -> Self {
        Context { pure: false, in_func_value: false, may_panic: false, repeats: 1, results: vec![], jumps: vec![] }
    }
}

#[derive(Default)]
struct Generator {
    random: fastrand::Rng,
    /// Whether to use what Go 1.27 added. Ask this before drawing a number, so that older batches stay as they are.
    is_go127: bool,
    text: String,
    types: Vec<Type>,
    variables: Vec<Variable>,
    functions: Vec<Function>,
    context: Context,
    /// How many statements the current function may execute.
    cost: usize,
    last_number: usize,
}

pub fn files(release: Release, seed: u64, cases: Range<usize>) -> Files {
    let (random, is_go127) = (fastrand::Rng::with_seed(seed), release >= Release::Go127);
    let mut generator = Generator { random, is_go127, ..Generator::default() };
    vec![("world/world.go".into(), generator.world()), ("main.go".into(), generator.cases(seed, cases))]
}

impl Generator {
    fn world(&mut self) -> String {
        self.line(format!("package world\n{IMPORTS}"));
        self.declare_types();
        if self.is_go127 {
            self.line(generic_methods::RECEIVERS);
        }
        let mut reset = String::new();
        for _ in 0..GLOBALS {
            let (text, ty) = (self.fresh_name("Global"), self.any_type());
            self.line(format!("var {text} {ty}"));
            reset += &format!("{text} = Make{}({})\n", ty.number, self.random.u64(..));
            self.variables.push(Variable { text, ty, writable: true });
        }
        self.line(format!("func Reset() {{\n{reset}}}"));
        for _ in 0..HELPERS {
            self.declare_helper();
        }
        std::mem::take(&mut self.text)
    }

    fn cases(&mut self, seed: u64, cases: Range<usize>) -> String {
        self.line(format!("package main\nimport . \"batch/world\"\n{IMPORTS}"));
        let first_number = self.last_number;
        for case in cases.clone() {
            self.random = random_for(seed, case);
            self.last_number = first_number;
            self.line(format!("func case{case}() {{"));
            self.scoped(Self::case_body);
            self.line("}");
        }
        self.line(case_list("", cases));
        std::mem::take(&mut self.text)
    }

    fn case_body(&mut self) {
        self.line("Reset()");
        for _ in 0..3 {
            self.declaration();
        }
        let (count, depth) = self.pick(&[(8, 1), (5, 2), (4, 2), (3, 3)]);
        self.statements(count, depth);
        self.line("Churn()");
        for variable in self.variables.clone() {
            self.see(&variable.ty.hash(&variable.text));
        }
    }

    fn line(&mut self, text: impl AsRef<str>) {
        self.text += text.as_ref();
        self.text.push('\n');
    }

    fn scoped(&mut self, body: impl FnOnce(&mut Self)) {
        let (variables, functions) = (self.variables.len(), self.functions.len());
        body(self);
        self.variables.truncate(variables);
        self.functions.truncate(functions);
    }

    fn chance(&mut self, percent: u32) -> bool {
        self.random.u32(..100) < percent
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())].clone()
    }

    fn fresh_number(&mut self) -> usize {
        self.last_number += 1;
        self.last_number
    }

    fn fresh_name(&mut self, prefix: &str) -> String {
        format!("{prefix}{}", self.fresh_number())
    }
}
