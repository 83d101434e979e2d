//! The parser against the installed Go distribution.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;

use gantry_base::{Diagnostic, Position};
use gantry_contract::Release;
use gantry_syntax::ast::{Decl, File, Ident, NodeId};
use gantry_syntax::walk::{Visitor, walk_decl, walk_expr};
use gantry_syntax::{SourceFile, ast, parse_decl, parse_file};

/// That of the Go which has the directory `test`.
const RELEASE: Release = Release::Go126;

fn go_files(directory: &str) -> Vec<PathBuf> {
    let output = Command::new("go").args(["env", "GOROOT"]).output().expect("go is installed");
    let mut pending = vec![Path::new(String::from_utf8(output.stdout).unwrap().trim()).join(directory)];
    let mut files = Vec::new();
    while let Some(path) = pending.pop() {
        if path.is_dir() && !path.ends_with("testdata") {
            pending.extend(path.read_dir().unwrap().map(|entry| entry.unwrap().path()));
        } else if path.extension().is_some_and(|extension| extension == "go") {
            files.push(path);
        }
    }
    assert!(!files.is_empty());
    files
}

fn parse(path: &Path) -> (File, Vec<Diagnostic>) {
    parse_file(path.to_str().unwrap().into(), std::fs::read(path).unwrap(), RELEASE)
}

#[test]
fn the_standard_library_parses() {
    for path in go_files("src") {
        assert_eq!(parse(&path).1, []);
    }
}

fn marked_lines(file: &File) -> BTreeSet<u32> {
    let markers = ["// ERROR ", "// GC_ERROR "].into_iter().flat_map(|marker| file.source.text.match_indices(marker));
    markers.map(|(pos, _)| file.source.physical_position(pos as u32).line).collect()
}

/// A syntax error stops gc before it checks types, so such a test marks only what the parser finds.
#[test]
fn syntax_errors_are_on_the_marked_lines() {
    let mut tested = 0;
    for path in go_files("test") {
        let (file, errors) = parse(&path);
        if !file.source.text.starts_with("// errorcheck") || file.source.text.starts_with("// errorcheckoutput") {
            continue;
        }
        let reported: BTreeSet<u32> = errors.iter().map(|error| error.position.line).collect();
        if file.syntax_error.is_some() {
            assert_eq!(reported, marked_lines(&file), "{path:?}: {errors:#?}");
            tested += 1;
        } else {
            assert!(reported.is_subset(&marked_lines(&file)), "{path:?}: {errors:#?}");
        }
    }
    assert!(tested > 50, "only {tested} tests have syntax errors");
}

struct Nodes<'a>(&'a SourceFile, Vec<(NodeId, Position)>);

impl<'a> Visitor<'a> for Nodes<'a> {
    fn expr(&mut self, expr: &'a ast::Expr) {
        self.1.push((expr.id, self.0.position(expr.pos)));
        walk_expr(self, expr);
    }

    fn ident(&mut self, ident: &'a Ident) {
        self.1.push((ident.id, self.0.position(ident.pos)));
    }
}

fn nodes(source: &SourceFile, decl: &Decl) -> Vec<(NodeId, Position)> {
    let mut nodes = Nodes(source, Vec::new());
    walk_decl(&mut nodes, decl);
    nodes.1
}

#[test]
fn a_declaration_parsed_alone_has_the_same_distinct_ids_and_positions() {
    for path in go_files("test/typeparam") {
        let (file, errors) = parse(&path);
        for decl in file.decls.iter().filter(|_| errors.is_empty()) {
            let (text, start) = (file.source.slice(decl.span), file.source.position(decl.span.start));
            let (source, again) = parse_decl(text, file.source.path, start, RELEASE).unwrap();
            let original = nodes(&file.source, decl);
            assert_eq!(nodes(&source, &again), original);
            assert_eq!(again.node_count, decl.node_count);
            let ids: BTreeSet<u32> = original.iter().map(|(id, _)| id.0).filter(|&id| id < decl.node_count).collect();
            assert_eq!(ids.len(), original.len(), "{path:?}");
        }
    }
}
