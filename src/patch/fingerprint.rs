//! Hashes of the upstream declarations that patches stand in for, which tell when a patch needs another look.
//!
//! A record has one line for each declaration and each text that the patch is known to suit: `package name hash`.

use std::collections::BTreeSet;

use gantry_base::{Diagnostic, Digest, Position, Set, Symbol};
use gantry_syntax::SourceFile;

use crate::Patched;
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

    /// As the record has it.
    pub fn line(&self, package: &str) -> String {
        format!("{package} {} {}", self.name, self.digest)
    }
}

/// The functions of an assembly file: each name without package and ABI, its line, and its words without comments.
fn assembly_functions(text: &str) -> Vec<(&str, u32, Vec<&str>)> {
    let mut functions: Vec<(&str, u32, Vec<&str>)> = Vec::new();
    for (line, number) in text.lines().zip(1..) {
        let words: Vec<&str> = line.split("//").next().unwrap_or(line).split_whitespace().collect();
        if let ["TEXT", symbol, ..] = words[..] {
            let symbol = symbol.split(['(', '<']).next().unwrap_or(symbol);
            functions.push((symbol.rsplit('·').next().unwrap_or(symbol), number, Vec::new()));
        }
        if let Some((_, _, all)) = functions.last_mut() {
            all.extend(words);
        }
    }
    functions
}

impl Patched {
    /// Notes the upstream assembly functions that patches stand in for. Files are given by name and text.
    pub fn fingerprint_assembly(&mut self, upstream: &[(Symbol, String)], alt: &[(Symbol, String)]) {
        let of_alt = alt.iter().flat_map(|(_, text)| assembly_functions(text)).map(|(name, ..)| Symbol::new(name));
        let renamed = self.assembly.renamed.iter().map(|&(old, _)| old);
        let replaced: Set<Symbol> = of_alt.chain(renamed).chain(self.assembly.dropped.iter().copied()).collect();
        for (file, text) in upstream {
            for (name, line, words) in assembly_functions(text) {
                let name = Name { receiver: Some(Symbol::new("TEXT")), name: Symbol::new(name) };
                if replaced.contains(&name.name) {
                    let (position, text) = (Position { file: *file, line, column: 1 }, words.join(" "));
                    self.fingerprints.push(Fingerprint { name, position, digest: Digest::of_bytes(text.as_bytes()) });
                }
            }
        }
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

/// The record with the package's present texts added. Its other lines stay, since another release may need them.
pub fn record_fingerprints(record: &str, package: &str, fingerprints: &[Fingerprint]) -> String {
    let present = fingerprints.iter().map(|fingerprint| fingerprint.line(package));
    let lines: BTreeSet<String> = record.lines().map(str::to_owned).chain(present).collect();
    lines.into_iter().map(|line| line + "\n").collect()
}
