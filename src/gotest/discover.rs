//! Finds the tests, benchmarks, fuzz targets and examples of a package.

use gantry_base::{Diagnostic, Position, Symbol};
use gantry_load::TestPackages;
use gantry_stdmod::File;
use gantry_syntax::SourceFile;
use gantry_syntax::ast::{self, DeclKind, ExprKind, FuncDecl};

use crate::comments;

#[derive(Clone, Copy)]
pub(crate) struct Function {
    pub name: Symbol,
    pub is_external: bool,
}

pub(crate) struct Example {
    pub function: Function,
    pub output: String,
    pub is_unordered: bool,
}

#[derive(Default)]
pub struct Suite {
    pub(crate) tests: Vec<Function>,
    pub(crate) benchmarks: Vec<Function>,
    pub(crate) fuzz_targets: Vec<Function>,
    /// Only those with an output comment, since the others are compiled and not run.
    pub(crate) examples: Vec<Example>,
    pub(crate) main: Option<Function>,
}

pub(crate) fn parse(file: File) -> Result<ast::File, Diagnostic> {
    let contents = file.contents().map_err(|cause| Diagnostic::new(Position::default(), cause))?;
    let (mut tree, _) = gantry_syntax::parse_file(file.path(), contents.to_vec(), gantry_contract::Release::NEWEST);
    tree.syntax_error.take().map_or(Ok(tree), Err)
}

impl Suite {
    pub fn discover(tests: &TestPackages) -> Result<Suite, Diagnostic> {
        let mut suite = Suite::default();
        for (files, is_external) in [(&tests.internal_files, false), (&tests.external_files, true)] {
            for &file in files {
                let tree = parse(file)?;
                for decl in &tree.decls {
                    if let DeclKind::Func(func) = &decl.kind
                        && func.receiver.is_none()
                    {
                        let added = suite.add(func, Function { name: func.name.name, is_external }, &tree.source);
                        added.map_err(|message| tree.source.diagnostic(decl.span.start, message))?;
                    }
                }
            }
        }
        Ok(suite)
    }

    fn add(&mut self, func: &FuncDecl, function: Function, source: &SourceFile) -> Result<(), String> {
        let name = function.name;
        let is_named =
            |prefix| name.strip_prefix(prefix).is_some_and(|rest: &str| !rest.starts_with(char::is_lowercase));
        let checked = |ty: &str| {
            let wanted = format!("func {name}({} *testing.{ty})", ty.to_lowercase());
            match (func.type_params.is_empty(), takes(func, ty)) {
                (false, _) => Err(format!("{name} has type parameters, signature must be: {wanted}")),
                (_, false) => Err(format!("wrong signature for {name}, must be: {wanted}")),
                _ => Ok(function),
            }
        };
        if name == "TestMain" && !takes(func, "T") {
            if self.main.replace(checked("M")?).is_some() {
                return Err("multiple definitions of TestMain".to_string());
            }
        } else if is_named("Test") {
            self.tests.push(checked("T")?);
        } else if is_named("Benchmark") {
            self.benchmarks.push(checked("B")?);
        } else if is_named("Fuzz") {
            self.fuzz_targets.push(checked("F")?);
        } else if is_named("Example") {
            self.examples.extend(example(func, function, source));
        }
        Ok(())
    }

    pub(crate) fn functions(&self) -> impl Iterator<Item = &Function> {
        let examples = self.examples.iter().map(|example| &example.function);
        self.tests.iter().chain(&self.benchmarks).chain(&self.fuzz_targets).chain(&self.main).chain(examples)
    }
}

/// Whether the function looks like `func(*testing.<ty>)`, under whatever name `testing` is imported.
fn takes(func: &FuncDecl, ty: &str) -> bool {
    let ([param], []) = (&func.signature.params[..], &func.signature.results[..]) else { return false };
    let ExprKind::Star(base) = &param.ty.kind else { return false };
    param.names.len() <= 1
        && match &base.kind {
            ExprKind::Name(name) => *name == ty,
            ExprKind::Selector { name, .. } => name.name == ty,
            _ => false,
        }
}

fn example(func: &FuncDecl, function: Function, source: &SourceFile) -> Option<Example> {
    let is_plain = func.signature.params.is_empty() && func.signature.results.is_empty() && func.type_params.is_empty();
    let comment = comments::last_group(source.slice(func.body.as_ref().filter(|_| is_plain)?.span()))?;
    let (heading, output) = comment.trim_start().split_once(':')?;
    let is_unordered = heading.eq_ignore_ascii_case("unordered output");
    let output = output.trim_start_matches(' ');
    let output = output.strip_prefix('\n').unwrap_or(output).to_string();
    (is_unordered || heading.eq_ignore_ascii_case("output")).then_some(Example { function, output, is_unordered })
}
