//! Generates the main package of a test binary.

use gantry_base::sym;
use gantry_load::{Graph, TestPackages};
use gantry_stdmod::File;

use crate::Suite;
use crate::discover::Function;

/// A Go string literal.
pub(crate) fn quote(text: &str) -> String {
    let spell = |byte: u8| match byte {
        b'\n' => "\\n".to_string(),
        b' '..=b'~' if !b"\"\\".contains(&byte) => char::from(byte).to_string(),
        _ => format!("\\x{byte:02x}"),
    };
    format!("\"{}\"", text.bytes().map(spell).collect::<String>())
}

fn package_alias(is_external: bool) -> &'static str {
    if is_external { "external" } else { "internal" }
}

fn reference(function: &Function) -> String {
    format!("{}.{}", package_alias(function.is_external), function.name)
}

pub fn main_file(graph: &Graph, tests: &TestPackages, suite: &Suite) -> File {
    let mut imports = String::new();
    for (id, is_external) in [(Some(tests.internal), false), (tests.external, true)] {
        let Some(package) = id.map(|id| &graph[id]).filter(|package| !package.go_files.is_empty()) else { continue };
        let is_used = suite.functions().any(|function| function.is_external == is_external);
        imports += &format!("\t{} {}\n", if is_used { package_alias(is_external) } else { "_" }, quote(&package.path));
    }
    let rows = |functions: &[Function]| -> String {
        functions
            .iter()
            .map(|function| format!("\t{{{}, {}}},\n", quote(&function.name), reference(function)))
            .collect()
    };
    let (test_rows, benchmarks, fuzz_targets) =
        (rows(&suite.tests), rows(&suite.benchmarks), rows(&suite.fuzz_targets));
    let mut examples = String::new();
    for example in &suite.examples {
        let (name, function, output) =
            (quote(&example.function.name), reference(&example.function), quote(&example.output));
        examples += &format!("\t{{{name}, {function}, {output}, {}}},\n", example.is_unordered);
    }
    let run = match &suite.main {
        Some(main) => {
            imports += "\t\"reflect\"\n";
            // A TestMain that returns leaves the status in an unexported field.
            format!("{}(m)\n\tos.Exit(int(reflect.ValueOf(m).Elem().FieldByName(\"exitCode\").Int()))", reference(main))
        }
        None => "os.Exit(m.Run())".to_string(),
    };
    let tested = &graph[tests.tested];
    let module = quote(tested.module.as_ref().map_or("", |module| &module.path));
    let path = quote(if tested.path == "command-line-arguments" { "" } else { &tested.path });
    let text = format!(
        r#"package main

import (
	"os"
	"testing"
	"testing/internal/testdeps"
{imports})

var tests = []testing.InternalTest{{
{test_rows}}}

var benchmarks = []testing.InternalBenchmark{{
{benchmarks}}}

var fuzzTargets = []testing.InternalFuzzTarget{{
{fuzz_targets}}}

var examples = []testing.InternalExample{{
{examples}}}

func main() {{
	testdeps.ModulePath, testdeps.ImportPath = {module}, {path}
	m := testing.MainStart(testdeps.TestDeps{{}}, tests, benchmarks, fuzzTargets, examples)
	{run}
}}
"#
    );
    File::in_memory(sym!("_testmain.go"), text.into_bytes().leak())
}
