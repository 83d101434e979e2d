//! Finds the functions of a package's tests that `go help testfunc` gives a meaning.
//!
//! A name claims a part, and a signature must bear the claim out. Only syntax counts, since nothing is checked yet.

use gantry_base::{Diagnostic, Symbol};
use gantry_contract::Release;
use gantry_load::TestPackages;
use gantry_syntax::SourceFile;
use gantry_syntax::ast::{DeclKind, ExprKind, FuncDecl};

use crate::{comments, go_source};

/// The functions that a test binary runs, in the order of their declarations.
pub struct Suite(pub(crate) Vec<Member>);

pub(crate) struct Member {
    pub name: Symbol,
    pub side: Side,
    pub part: Part,
}

/// The package of a test file.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Side {
    Internal,
    External,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Part {
    Main,
    Test,
    Benchmark,
    Fuzz,
    Example { output: String, is_unordered: bool },
}

/// A part that is claimed by a name, and whose one parameter points to a type of `testing`.
struct Convention {
    stem: &'static str,
    /// Whether more may follow the stem.
    is_family: bool,
    parameter: &'static str,
    part: Part,
}

/// Where a name fits two, the signature chooses. The first is then the one to suggest.
static CONVENTIONS: [Convention; 4] = [
    Convention { stem: "TestMain", is_family: false, parameter: "M", part: Part::Main },
    Convention { stem: "Test", is_family: true, parameter: "T", part: Part::Test },
    Convention { stem: "Benchmark", is_family: true, parameter: "B", part: Part::Benchmark },
    Convention { stem: "Fuzz", is_family: true, parameter: "F", part: Part::Fuzz },
];

#[derive(Debug, thiserror::Error)]
enum Mistake {
    #[error("wrong signature for {name}, must be: {wanted}")]
    Signature { name: Symbol, wanted: String },
    #[error("{name} has type parameters, signature must be: {wanted}")]
    Generic { name: Symbol, wanted: String },
    #[error("multiple definitions of TestMain")]
    SecondMain,
}

impl Suite {
    pub fn discover(tests: &TestPackages, release: Release) -> Result<Suite, Diagnostic> {
        let internal = tests.internal_files.iter().map(|&file| (file, Side::Internal));
        let external = tests.external_files.iter().map(|&file| (file, Side::External));
        let mut members: Vec<Member> = Vec::new();
        for (file, side) in internal.chain(external) {
            let tree = go_source::parse(file, release)?;
            for decl in &tree.decls {
                let DeclKind::Func(func) = &decl.kind else { continue };
                let placed = |mistake: Mistake| tree.source.diagnostic(decl.span.start, mistake.to_string());
                let Some(part) = part_of(func, &tree.source).map_err(placed)? else { continue };
                if part == Part::Main && members.iter().any(|member| member.part == Part::Main) {
                    return Err(placed(Mistake::SecondMain));
                }
                members.push(Member { name: func.name.name, side, part });
            }
        }
        Ok(Suite(members))
    }
}

fn part_of(func: &FuncDecl, source: &SourceFile) -> Result<Option<Part>, Mistake> {
    let name = func.name.name;
    if func.receiver.is_some() {
        return Ok(None);
    }
    if is_in_family(&name, "Example") {
        return Ok(example(func, source));
    }
    let mut claimed = CONVENTIONS.iter().filter(|convention| convention.is_claimed_by(&name));
    let pointee = sole_pointee(func);
    let borne_out = claimed.clone().find(|convention| pointee.is_some_and(|ty| ty == convention.parameter));
    let Some(convention) = borne_out.or(claimed.next()) else { return Ok(None) };
    if !func.type_params.is_empty() {
        Err(Mistake::Generic { name, wanted: convention.signature(name) })
    } else if borne_out.is_none() {
        Err(Mistake::Signature { name, wanted: convention.signature(name) })
    } else {
        Ok(Some(convention.part.clone()))
    }
}

impl Convention {
    fn is_claimed_by(&self, name: &str) -> bool {
        if self.is_family { is_in_family(name, self.stem) } else { name == self.stem }
    }

    fn signature(&self, name: Symbol) -> String {
        format!("func {name}({} *testing.{})", self.parameter.to_lowercase(), self.parameter)
    }
}

/// `TestAble` is in the family `Test`, and `Testable` is not.
fn is_in_family(name: &str, stem: &str) -> bool {
    name.strip_prefix(stem).is_some_and(|rest| !rest.starts_with(char::is_lowercase))
}

/// The `X` of `func(*X)` or `func(*p.X)`. `testing` may be imported under any name.
fn sole_pointee(func: &FuncDecl) -> Option<Symbol> {
    let ([parameter], []) = (&func.signature.params[..], &func.signature.results[..]) else { return None };
    let ([] | [_], ExprKind::Star(pointee)) = (&parameter.names[..], &parameter.ty.kind) else { return None };
    match &pointee.kind {
        ExprKind::Name(name) => Some(*name),
        ExprKind::Selector { name, .. } => Some(name.name),
        _ => None,
    }
}

/// An example that takes or returns something, or whose last comment states no output, is compiled and not run.
fn example(func: &FuncDecl, source: &SourceFile) -> Option<Part> {
    let ([], [], []) = (&func.type_params[..], &func.signature.params[..], &func.signature.results[..]) else {
        return None;
    };
    let comment = comments::last_group(source.slice(func.body.as_ref()?.span()))?;
    let (label, rest) = comment.trim_start().split_once(':')?;
    let is_unordered = match label.to_ascii_lowercase().as_str() {
        "output" => false,
        "unordered output" => true,
        _ => return None,
    };
    // The output starts beside the label, or on the next line.
    let beside = rest.trim_start_matches(' ');
    Some(Part::Example { output: beside.strip_prefix('\n').unwrap_or(beside).to_string(), is_unordered })
}

#[cfg(test)]
mod tests {
    use gantry_stdmod::File;

    use super::*;

    fn part(declaration: &str) -> Result<Option<Part>, String> {
        let text = format!("package p\n{declaration}\n");
        let tree =
            go_source::parse(File::in_memory("a_test.go".into(), text.into_bytes().leak()), Release::NEWEST).unwrap();
        let DeclKind::Func(func) = &tree.decls[0].kind else { panic!("{declaration}") };
        part_of(func, &tree.source).map_err(|mistake| mistake.to_string())
    }

    #[test]
    fn names_and_signatures() {
        let example = Part::Example { output: "a\n".to_string(), is_unordered: true };
        for (declaration, expected) in [
            ("func Test(*T) {}", Ok(Some(Part::Test))),
            ("func Testable() {}", Ok(None)),
            ("func (r R) TestA() {}", Ok(None)),
            ("func TestMain(m *other.M) {}", Ok(Some(Part::Main))),
            ("func TestMain(t *testing.T) {}", Ok(Some(Part::Test))),
            ("func TestMain() {}", Err("wrong signature for TestMain, must be: func TestMain(m *testing.M)")),
            ("func Fuzz_a(f, g *testing.F) {}", Err("wrong signature for Fuzz_a, must be: func Fuzz_a(f *testing.F)")),
            ("func Test[X any](t *T) {}", Err("Test has type parameters, signature must be: func Test(t *testing.T)")),
            ("func Example() {\n// unordered OUTPUT:\n// a\n}", Ok(Some(example))),
            ("func Example(int) {\n// Output: a\n}", Ok(None)),
        ] {
            assert_eq!(part(declaration), expected.map_err(String::from), "{declaration}");
        }
    }
}
