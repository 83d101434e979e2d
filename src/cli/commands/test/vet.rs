//! Reports what vet has found while a subject's packages were compiled.

use gantry_build::Build;

use super::plan::{Fault, Stage, Subject};
use crate::session::Session;

/// Prints the findings, which keep the tests from running.
pub(super) fn report(session: &Session, build: &Build, subject: &Subject) -> Option<Fault> {
    let (graph, reporter) = (&session.loader.graph, session.reporter());
    let mut culprit = None;
    for id in subject.vetted() {
        let (package, findings) = (&graph[id], build.findings(id));
        if findings.is_empty() {
            continue;
        }
        let path = package.path;
        let variant = if package.for_test.is_some() { format!("# [{}]\n", package.path) } else { String::new() };
        let lines: String = findings.iter().map(|finding| reporter.render(finding, true)).collect();
        session.print_errors(&package.description(), &format!("# {path}\n{variant}{lines}"));
        culprit.get_or_insert(package.description());
    }
    culprit.map(|culprit| Fault { stage: Stage::Vet, culprit, errors: Vec::new() })
}
