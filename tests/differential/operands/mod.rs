//! Generates statements in which a call changes the other operands, so that the result tells when each was read.
//!
//! The spec leaves that open, but programs rely on what gc does. Each case is one statement. Cases take the forms of
//! `forms.txt` in turn, and fill them at random.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::LazyLock;

use crate::batch::{Files, case_list, random_for};

struct Kind {
    name: &'static str,
    /// The global of `state.go`.
    variable: &'static str,
    /// Empty for a place.
    ty: &'static str,
    forms: Vec<&'static str>,
}

static KINDS: LazyLock<Vec<Kind>> = LazyLock::new(|| {
    let mut kinds: Vec<Kind> = Vec::new();
    for line in include_str!("forms.txt").lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
        let header = line.strip_prefix('[').and_then(|rest| rest.split_once(']'));
        match header.filter(|(name, _)| name.starts_with(char::is_uppercase)) {
            Some((name, rest)) => {
                let (variable, ty) = rest.trim().split_once(' ').unwrap_or((rest.trim(), ""));
                kinds.push(Kind { name, variable, ty, forms: Vec::new() });
            }
            None => kinds.last_mut().expect("a kind comes first").forms.push(line),
        }
    }
    kinds
});

fn kind(name: &str) -> &'static Kind {
    KINDS.iter().find(|kind| kind.name == name).unwrap_or_else(|| panic!("forms.txt has no kind {name}"))
}

/// What a case can be about: each statement, and each form of an expression.
fn subjects() -> Vec<(&'static Kind, &'static str)> {
    let kinds = KINDS.iter().filter(|kind| kind.name == "Statement" || !kind.ty.is_empty());
    kinds.flat_map(|kind| kind.forms.iter().map(move |&form| (kind, form))).collect()
}

pub fn files(seed: u64, cases: Range<usize>) -> Files {
    let subjects = subjects();
    let mut main = "package main\nimport (\n\"unsafe\"\n. \"batch/state\"\n\"batch/support\"\n)\n".to_string();
    main += "var _ unsafe.Pointer\n";
    // gc cannot compile some uses of a generic function's result.
    for Kind { name, ty, .. } in KINDS.iter().filter(|kind| !kind.ty.is_empty()) {
        main += &format!("func then{name}(x {ty}) {ty} {{ Step(); return x }}\n");
        main += &format!("//go:noinline\nfunc thenApart{name}(x {ty}) {ty} {{ Step(); return x }}\n");
        main += &format!("func same{name}(x {ty}) {ty} {{ return x }}\n");
    }
    for case in cases.clone() {
        let (kind, form) = subjects[case % subjects.len()];
        let mut random = random_for(seed, case);
        let body = std::iter::repeat_with(|| Case::new(random.fork()).body(kind, form)).flatten().next();
        main += &format!("func case{case}() {{\n{}}}\n", body.unwrap_or_default());
    }
    main += &case_list("support.", cases);
    vec![("state/state.go".into(), include_str!("state.go").into()), ("main.go".into(), main)]
}

struct Case {
    random: fastrand::Rng,
    /// Whether its variables are local copies of the globals, which closures change.
    is_local: bool,
    variables: BTreeSet<&'static str>,
    /// The kinds for which it has a call that changes the variables.
    calls: BTreeSet<&'static str>,
    subject: String,
}

impl Case {
    fn new(mut random: fastrand::Rng) -> Case {
        let is_local = random.bool();
        Case { random, is_local, variables: BTreeSet::new(), calls: BTreeSet::new(), subject: String::new() }
    }

    /// There is none if no call that changes anything happened to be chosen.
    fn body(mut self, about: &Kind, form: &str) -> Option<String> {
        let depth = self.pick(&[0, 0, 1, 1, 2]);
        let mut statement = self.fill(form, depth);
        if about.name != "Statement" {
            self.subject = statement;
            let context = self.pick(&kind("Context").forms);
            statement = self.fill(context, 0);
        }
        if self.calls.is_empty() {
            return None;
        }
        let (mut before, mut after) = (String::new(), String::new());
        if self.is_local {
            let globals = Vec::from_iter(self.variables.iter().copied()).join(", ");
            let locals = Vec::from_iter(self.variables.iter().map(|name| local(name))).join(", ");
            let mut refresh = String::new();
            if !self.variables.is_empty() {
                before = format!("{locals} := {globals}\n");
                refresh = format!("{locals} = {globals};");
                after = format!("Show({locals})\n");
            }
            for Kind { name, ty, .. } in self.calls.iter().map(|name| kind(name)) {
                before += &format!("then{name} := func(x {ty}) {ty} {{ Step(); {refresh} return x }}\n");
            }
        }
        Some(format!("Run({statement:?}, func() {{\n{before}{statement}\n{after}}})\n"))
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())]
    }

    fn fill(&mut self, form: &str, depth: u32) -> String {
        let mut parts = form.split('$');
        let mut text = parts.next().unwrap_or_default().to_string();
        for part in parts {
            let (name, rest) = part.split_at(part.find(|c: char| !c.is_alphabetic()).unwrap_or(part.len()));
            text += &match name {
                "It" => self.subject.clone(),
                "Call" => self.changing_call(kind("Int"), "0"),
                _ => self.expression(kind(name), depth),
            };
            text += rest;
        }
        text
    }

    fn expression(&mut self, kind: &'static Kind, depth: u32) -> String {
        let operand = if depth > 0 && !kind.forms.is_empty() && self.random.u32(..3) > 0 {
            let form = self.pick(&kind.forms);
            self.fill(form, depth - 1)
        } else {
            self.variables.insert(kind.variable);
            if self.is_local { local(kind.variable) } else { kind.variable.to_string() }
        };
        match self.random.u32(..20) {
            _ if kind.ty.is_empty() => operand,
            0..6 => self.changing_call(kind, &operand),
            6 => format!("same{}({operand})", kind.name),
            _ => operand,
        }
    }

    fn changing_call(&mut self, kind: &'static Kind, argument: &str) -> String {
        self.calls.insert(kind.name);
        let function = if self.is_local { "then" } else { self.pick(&["then", "thenApart"]) };
        format!("{function}{}({argument})", kind.name)
    }
}

fn local(global: &str) -> String {
    format!("my{global}")
}
