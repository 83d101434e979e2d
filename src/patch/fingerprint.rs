//! Hashes of the upstream declarations that patches stand in for, which tell when a patch needs another look.
//!
//! A record has one line for each declaration and each text that the patch is known to suit: `package name hash`.

use std::collections::BTreeSet;

use gantry_base::{Diagnostic, Digest, Position, Set};
use gantry_syntax::SourceFile;

use crate::name::{Declared, Name};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fingerprint {
    pub name: Name,
    pub position: Position,
    pub digest: Digest,
}

impl Fingerprint {
    pub(crate) fn of(source: &SourceFile, declared: Declared) -> Fingerprint {
        // Spacing is left out, because gofmt realigns a spec when its neighbours change.
        let words: Vec<&str> = source.slice(declared.span).split_whitespace().collect();
        let digest = Digest::of_bytes(words.join(" ").as_bytes());
        Fingerprint { name: declared.name, position: source.physical_position(declared.pos), digest }
    }

    fn line(&self, package: &str) -> String {
        format!("{package} {} {}", self.name, self.digest)
    }
}

/// An error for each declaration of the package whose present text the record does not list.
pub fn changed_declarations(record: &str, package: &str, fingerprints: &[Fingerprint]) -> Vec<Diagnostic> {
    let known: Set<&str> = record.lines().collect();
    let describe = |Fingerprint { name, position, .. }: &Fingerprint| {
        let prefix = format!("{package} {name} ");
        let problem = match known.iter().any(|line| line.starts_with(&prefix)) {
            true => "has changed since its patch was written",
            false => "is patched, but its hash has not been recorded",
        };
        Diagnostic::new(*position, format!("{package}.{name} {problem}"))
    };
    fingerprints.iter().filter(|fingerprint| !known.contains(&*fingerprint.line(package))).map(describe).collect()
}

/// The record with the package's present texts added. It keeps the hashes of other releases while a patch remains.
pub fn record_fingerprints(record: &str, package: &str, fingerprints: &[Fingerprint]) -> String {
    let patched: Set<String> = fingerprints.iter().map(|fingerprint| fingerprint.name.to_string()).collect();
    let stays = |line: &&str| {
        let mut words = line.split(' ');
        words.next() != Some(package) || words.next().is_some_and(|name| patched.contains(name))
    };
    let kept = record.lines().filter(stays).map(str::to_owned);
    let lines: BTreeSet<String> =
        kept.chain(fingerprints.iter().map(|fingerprint| fingerprint.line(package))).collect();
    lines.into_iter().map(|line| line + "\n").collect()
}
