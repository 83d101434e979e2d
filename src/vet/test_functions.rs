//! Tests, benchmarks, fuzz tests and examples that `go test` would pass by, or could not run.

use gantry_base::Symbol;
use gantry_header::lexical;
use gantry_syntax::SourceFile;
use gantry_syntax::ast::{Block, Decl, Expr, ExprKind, FuncDecl, Param};
use gantry_syntax::walk::{inspect_block, inspect_expr};
use gantry_types::{Name, Object, Package, Type, lookup};

use crate::view::points_to;
use crate::{Findings, Inspector};

fn starts_in_lower_case(text: &str) -> bool {
    text.starts_with(char::is_lowercase)
}

/// The name of the type that the only parameter points to.
fn parameter_type(func: &FuncDecl) -> Option<Symbol> {
    let [Param { names, ty: Expr { kind: ExprKind::Star(base), .. }, .. }] = &func.signature.params[..] else {
        return None;
    };
    let name = if let ExprKind::Selector { name, .. } = &base.kind { Some(name.name) } else { base.as_name() };
    name.filter(|_| names.len() <= 1 && func.signature.results.is_empty())
}

pub fn check_declaration(package: Package, source: &SourceFile, decl: &Decl, func: &FuncDecl, findings: &mut Findings) {
    let name = func.name.name.as_str();
    if func.receiver.is_some() {
        return;
    }
    if let Some(subject) = name.strip_prefix("Example") {
        let mut mistakes = example_mistakes(package, func, subject, &mut findings.sought);
        findings
            .diagnostics
            .extend(mistakes.drain(..).map(|it| source.diagnostic(decl.span.start, format!("{name} {it}"))));
        return func.body.iter().for_each(|body| check_output(source, body, findings));
    }
    let kind = ["Test", "Benchmark", "Fuzz"].into_iter().find(|kind| name.starts_with(kind));
    let Some(kind) = kind.filter(|kind| parameter_type(func).is_some_and(|ty| ty == &kind[..1])) else { return };
    if !func.type_params.is_empty() {
        let message = format!("{name} has type parameters: it will not be run by go test as a {kind}XXX function");
        findings.diagnostics.push(source.diagnostic(func.name.pos + name.len() as u32, message));
    }
    if starts_in_lower_case(&name[kind.len()..]) {
        let message = format!("{name} has malformed name: first letter after '{kind}' must not be lowercase");
        findings.diagnostics.push(source.diagnostic(func.name.pos, message));
    }
}

/// `subject` is `T_Method_suffix`, of which any part may be missing.
fn example_mistakes(package: Package, func: &FuncDecl, subject: &str, sought: &mut Vec<Symbol>) -> Vec<String> {
    let shapes = [
        (!func.signature.params.is_empty(), "should be niladic"),
        (!func.signature.results.is_empty(), "should return nothing"),
        (!func.type_params.is_empty(), "should not have type params"),
    ];
    let mut mistakes: Vec<String> =
        shapes.into_iter().filter(|shape| shape.0).map(|shape| shape.1.to_string()).collect();
    let (identifier, rest) = subject.split_once('_').map_or((subject, None), |(first, rest)| (first, Some(rest)));
    let bad_suffix =
        |suffix: &str| (!starts_in_lower_case(suffix)).then(|| format!("has malformed example suffix: {suffix}"));
    if identifier.is_empty() {
        mistakes.extend(rest.and_then(bad_suffix));
        return mistakes;
    }
    let symbol = *sought.push_mut(Symbol::new(identifier));
    let imported = || package.imports().iter().filter_map(|import| import.lookup(symbol)).collect();
    let objects: Vec<Object> = package.lookup(symbol).map_or_else(imported, |own| vec![own]);
    if objects.is_empty() {
        mistakes.push(format!("refers to unknown identifier: {identifier}"));
        return mistakes;
    }
    let Some(rest) = rest else { return mistakes };
    let (member, suffix) = rest.split_once('_').map_or((rest, None), |(member, suffix)| (member, Some(suffix)));
    let has_member = |object: &Object| {
        let name = Name::new(Symbol::new(member), object.package().unwrap_or(package).path());
        lookup(object.ty(), true, name).is_ok()
    };
    if !starts_in_lower_case(member) && !objects.iter().any(has_member) {
        mistakes.push(format!("refers to unknown field or method: {identifier}.{member}"));
    }
    mistakes.extend(suffix.and_then(bad_suffix));
    mistakes
}

/// Only the last group of comments in an example can give its output.
fn check_output(source: &SourceFile, body: &Block, findings: &mut Findings) {
    let text = source.slice(body.span());
    let mut groups: Vec<(usize, bool)> = Vec::new();
    let mut end = 0;
    for comment in lexical::comments(text.as_bytes()) {
        let gap = &text[std::mem::replace(&mut end, comment.end)..comment.start];
        if groups.is_empty() || !gap.trim().is_empty() || gap.matches('\n').count() > 1 {
            let words = text[comment.start + 2..comment.end].trim_start().to_lowercase();
            groups.push((comment.start, words.strip_prefix("unordered ").unwrap_or(&words).starts_with("output:")));
        }
    }
    let message = match groups.iter().filter(|group| group.1).count() {
        2.. => "there can only be one output comment block per example",
        _ => "output comment block must be the last comment block",
    };
    for &(start, _) in groups.iter().rev().skip(1).filter(|group| group.1) {
        findings.diagnostics.push(source.diagnostic(body.lbrace + start as u32, message));
    }
}

fn fuzzable_types() -> [Type; 15] {
    let signed = [Type::int(), Type::int8(), Type::int16(), Type::int32(), Type::int64()];
    let unsigned = [Type::uint(), Type::uint8(), Type::uint16(), Type::uint32(), Type::uint64()];
    let first = [Type::string(), Type::bool(), Type::float32(), Type::float64()];
    let all = [&first[..], &signed, &unsigned, &[Type::slice(Type::byte())]].concat();
    all.try_into().expect("there are fifteen")
}

impl<'a> Inspector<'a> {
    pub fn fuzz_test(&mut self, func: &'a FuncDecl, body: &'a Block) {
        if !func.name.name.starts_with("Fuzz")
            || func.receiver.is_some()
            || !self.view.source.path.ends_with("_test.go")
        {
            return;
        }
        let (mut targets, mut seeds) = (Vec::new(), Vec::new());
        inspect_block(body, |expr| {
            match self.method_of_fuzz_test(expr) {
                Some(("Fuzz", [target])) => targets.push(target),
                Some(("Add", values)) => seeds.push((expr, values)),
                _ => {}
            }
            true
        });
        let mut inputs = None;
        targets.into_iter().for_each(|target| inputs = inputs.or(self.fuzz_target(target)));
        if let Some(inputs) = inputs {
            seeds.into_iter().for_each(|(call, values)| self.seed(call, values, inputs));
        }
    }

    /// The method of `*testing.F` that the expression calls, and its arguments.
    fn method_of_fuzz_test(&self, expr: &'a Expr) -> Option<(&'static str, &'a [Expr])> {
        let ExprKind::Call { func, args, .. } = &expr.kind else { return None };
        let ExprKind::Selector { base, name } = &func.kind else { return None };
        points_to(self.view.ty(base), "testing", "F").then_some((name.name.as_str(), args))
    }

    /// Returns the types of the inputs, if the target is sound.
    fn fuzz_target(&mut self, target: &'a Expr) -> Option<&'static [Type]> {
        let Some(signature) = self.view.ty(target).as_signature() else {
            self.report(target.start, "argument to Fuzz must be a function");
            return None;
        };
        if !signature.results.is_empty() {
            self.report(target.start, "fuzz target must not return any value");
        }
        let Some((&first, inputs)) = signature.params.split_first() else {
            self.report(target.start, "fuzz target must have 1 or more argument");
            return None;
        };
        let params = if let ExprKind::FuncLit(literal) = &target.kind { &literal.signature.params[..] } else { &[] };
        let written = || params.iter().flat_map(|param| std::iter::repeat_n(param.ty.start, param.names.len().max(1)));
        let place = |index: usize| written().nth(index).unwrap_or(target.start);
        let before = self.found.len();
        if !points_to(first, "testing", "T") {
            self.report(place(0), "the first parameter of a fuzz target must be *testing.T");
        }
        for (index, _) in inputs.iter().enumerate().filter(|(_, ty)| !fuzzable_types().contains(ty)) {
            let names = fuzzable_types().map(|ty| ty.to_string()).join(", ");
            self.report(place(index + 1), format!("fuzzing arguments can only have the following types: {names}"));
        }
        let is_sound = self.found.len() == before;
        inspect_expr(target, |expr| {
            if self.method_of_fuzz_test(expr).is_some_and(|(name, _)| name != "Name" && name != "Failed") {
                self.report(expr.start, "fuzz target must not call any *F methods");
            }
            true
        });
        is_sound.then_some(inputs)
    }

    fn seed(&mut self, call: &Expr, values: &[Expr], inputs: &[Type]) {
        const ADD: &str = "in call to (*testing.F).Add";
        if values.len() != inputs.len() {
            let (given, expected) = (values.len(), inputs.len());
            return self
                .report(call.start, format!("wrong number of values {ADD}: {given}, fuzz target expects {expected}"));
        }
        let given: Vec<Type> = values.iter().map(|value| self.view.ty(value)).collect();
        let list = |types: &[Type]| types.iter().map(|&ty| self.unit.spell(ty)).collect::<Vec<_>>().join(" ");
        let wrong: Vec<usize> = (0..inputs.len()).filter(|&index| given[index] != inputs[index]).collect();
        let (place, message) = match wrong[..] {
            [] => return,
            [only] => {
                let (given, expected) = (list(&given[only..=only]), list(&inputs[only..=only]));
                (values[only].start, format!("mismatched type {ADD}: {given}, fuzz target expects {expected}"))
            }
            _ => (
                call.start,
                format!("mismatched types {ADD}: [{}], fuzz target expects [{}]", list(&given), list(inputs)),
            ),
        };
        self.report(place, message);
    }
}
