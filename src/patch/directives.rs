//! What a set of patch files asks for: their declarations and `//gantry:` lines, united and checked against each other.

use std::collections::BTreeMap;

use gantry_base::{Diagnostic, Position, Set, Symbol};
use gantry_syntax::ast::{DeclKind, ExprKind, File, Group, Pragma, TypeSpec};
use gantry_syntax::is_identifier;

use crate::name::{Kind, Name, declared_by};

const EXTEND: &str = "gantry:extend";

#[derive(Default)]
pub(crate) struct Requests {
    pub skips_all: bool,
    pub skips: BTreeMap<Name, Position>,
    pub renames: BTreeMap<Name, (Symbol, Position)>,
    pub extensions: BTreeMap<Name, Position>,
    pub definitions: BTreeMap<Name, (Kind, Position)>,
    /// The local names in the patches' own `//go:linkname` lines.
    pub linknames: Set<Symbol>,
}

pub(crate) fn is_extension(spec: &TypeSpec) -> bool {
    spec.pragmas.iter().any(|pragma| pragma.name == EXTEND)
}

fn conflict(name: Name, position: Position, other: Position) -> Diagnostic {
    let (first, second) = (position.min(other), position.max(other));
    Diagnostic::new(second, format!("{name} is patched twice\n\t{first}: other patch of {name}"))
}

/// The error for a directive whose subject is not among the files.
pub(crate) fn no_match(directive: &str, name: Name, position: Position, files: &[File]) -> Diagnostic {
    let mut message = format!("//gantry:{directive} {name} matches nothing");
    if let Some(file) = files.first() {
        let (package, place) = (file.package_name, file.source.position(file.package_pos));
        message += &format!("\n\t{place}: package {package} does not declare {name}");
    }
    Diagnostic::new(position, message)
}

impl Requests {
    pub fn read(patches: &[File], errors: &mut Vec<Diagnostic>) -> Requests {
        let mut requests = Requests::default();
        for file in patches {
            let attached = requests.read_declarations(file, errors);
            for directive in file.directives.iter().filter(|directive| !attached.contains(directive)) {
                errors.extend(requests.read_directive(directive, file.source.position(directive.pos)).err());
            }
            requests.linknames.extend(file.linknames.iter().map(|linkname| linkname.local));
        }
        requests.check_conflicts(errors);
        requests
    }

    /// Gives the `//gantry:extend` lines that stand where they should.
    fn read_declarations<'a>(&mut self, file: &'a File, errors: &mut Vec<Diagnostic>) -> Vec<&'a Pragma> {
        let mut attached = Vec::new();
        for decl in &file.decls {
            let mut extended = Vec::new();
            if let DeclKind::Group(Group::Type(specs)) = &decl.kind {
                for spec in
                    specs.iter().filter(|spec| !spec.is_alias && matches!(spec.ty.kind, ExprKind::StructType(_)))
                {
                    attached
                        .extend(spec.pragmas.iter().filter(|pragma| pragma.name == EXTEND && pragma.args.is_empty()));
                    extended.extend(is_extension(spec).then_some(spec.name.pos));
                }
            }
            for declared in declared_by(decl).into_iter().filter(|declared| !declared.name.is_repeatable()) {
                let position = file.source.position(declared.pos);
                if extended.contains(&declared.pos) {
                    self.extensions.entry(declared.name).or_insert(position);
                } else if let Some((_, other)) = self.definitions.insert(declared.name, (declared.kind, position)) {
                    errors.push(conflict(declared.name, position, other));
                }
            }
        }
        attached
    }

    fn read_directive(&mut self, directive: &Pragma, position: Position) -> Result<(), Diagnostic> {
        let usage = |form: &str| Diagnostic::new(position, format!("usage: //{}{form}", directive.name));
        let words: Vec<&str> = directive.args.split_whitespace().take_while(|word| !word.starts_with("//")).collect();
        match directive.name.as_str() {
            "gantry:skipall" if words.is_empty() => self.skips_all = true,
            "gantry:skipall" => return Err(usage("")),
            "gantry:skip" => {
                let names: Option<Vec<Name>> = words.iter().map(|word| Name::parse(word)).collect();
                for name in names.filter(|names| !names.is_empty()).ok_or_else(|| usage(" name..."))? {
                    self.skips.entry(name).or_insert(position);
                }
            }
            "gantry:rename" => {
                let pair = match words[..] {
                    [old, new] if is_identifier(new) => Name::parse(old).zip(Some(Symbol::new(new))),
                    _ => None,
                };
                let (old, new) = pair.ok_or_else(|| usage(" Old new"))?;
                if let Some((_, other)) = self.renames.insert(old, (new, position)) {
                    return Err(conflict(old, position, other));
                }
            }
            EXTEND => return Err(usage(", alone on the line before a struct type")),
            unknown => return Err(Diagnostic::new(position, format!("unknown directive //{unknown}"))),
        }
        Ok(())
    }

    fn check_conflicts(&self, errors: &mut Vec<Diagnostic>) {
        let defined = |name: &Name| self.definitions.get(name).map(|(_, position)| *position);
        let skipped = |name: &Name| self.skips.get(name).copied();
        let mut new_names = BTreeMap::new();
        for (old, &(new, position)) in &self.renames {
            errors.extend(skipped(old).map(|other| conflict(*old, position, other)));
            let new = Name { name: new, ..*old };
            let other = new_names.insert(new, position).or(defined(&new));
            if !new.is_repeatable() {
                errors.extend(other.map(|other| conflict(new, position, other)));
            }
        }
        for (name, &position) in &self.extensions {
            let other = defined(name).or(skipped(name)).or(self.renames.get(name).map(|(_, position)| *position));
            errors.extend(other.map(|other| conflict(*name, position, other)));
        }
    }
}
