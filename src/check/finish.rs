//! The checks that need every function body, and the final list of errors.

use std::collections::BTreeSet;

use gantry_base::{Diagnostic, Set};
use gantry_types::Object;

use crate::checker::Findings;
use crate::instance::instantiation_cycle;
use crate::{Body, Declarations, InitOrder};

impl<'a> Declarations<'a> {
    /// Given the bodies of all functions, returns the initialisers of variables in the order to run them, or else
    /// every error in the package, sorted.
    pub fn finish(&self, bodies: &[Body]) -> Result<InitOrder<'a>, Vec<Diagnostic>> {
        let findings: Vec<&Findings> =
            std::iter::once(&self.resolved.findings).chain(bodies.iter().map(|body| &body.findings)).collect();
        let mut errors: Vec<_> =
            self.errors.iter().chain(bodies.iter().flat_map(|body| &body.errors)).cloned().collect();
        let order = self.initializers(bodies, &mut errors);
        if !self.is_partial {
            errors.extend(self.unused_imports(&findings));
        }
        if errors.is_empty() {
            let instantiations: Vec<_> = findings.iter().flat_map(|found| &found.instantiations).copied().collect();
            errors.extend(instantiation_cycle(&instantiations));
        }
        if errors.is_empty() && !self.config.language_only {
            errors.extend(findings.iter().flat_map(|found| &found.late_errors).cloned());
        }
        let echoes: BTreeSet<&Diagnostic> = findings.iter().flat_map(|found| &found.echoes).collect();
        let (echoed, original): (Vec<_>, Vec<_>) = errors.into_iter().partition(|error| echoes.contains(error));
        // The cause of an echo may be the parser's to report, and the package must fail all the same.
        let mut errors = if original.is_empty() { echoed } else { original };
        errors.sort();
        let place = |error: &Diagnostic| (error.position.file, error.position.line);
        errors.dedup_by(|a, b| place(a) == place(b) && a.message == b.message);
        if errors.is_empty() { Ok(order) } else { Err(errors) }
    }

    /// The objects of other packages that qualified names stand for, with repeats.
    pub fn qualified_objects(&self, bodies: &[Body]) -> Vec<Object> {
        let findings = std::iter::once(&self.resolved.findings).chain(bodies.iter().map(|body| &body.findings));
        findings.flat_map(|found| &found.qualified).copied().collect()
    }

    fn unused_imports(&self, findings: &[&Findings]) -> Vec<Diagnostic> {
        let used: Set<_> = findings.iter().flat_map(|found| &found.used_imports).collect();
        let mut errors = Vec::new();
        for (scope, file) in self.outline.scopes.iter().zip(self.outline.files) {
            let unused = file.imports.iter().enumerate().filter(|&(index, _)| !used.contains(&(scope.index, index)));
            errors.extend(unused.filter_map(|(index, import)| scope.unused_import(index, import)));
        }
        errors
    }
}
