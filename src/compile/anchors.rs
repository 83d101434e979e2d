//! Makes the lines of a function count from its declaration: see [`gantry_object::anchor`].

use gantry_base::{Digest, Map, Position, Site, Symbol};
use gantry_check::Declarations;
use gantry_object::anchor;
use gantry_ssa::Function;
use gantry_types::Func;

use crate::import::Imports;

#[derive(Clone, Copy)]
pub struct Anchor {
    pub name: Symbol,
    file: Symbol,
    pub base: u32,
}

/// Those of one package's own functions. Only a package that may be edited has any.
#[derive(Default)]
pub struct Anchors(Map<Func, Anchor>);

impl Anchor {
    fn at(func: Func, start: Position) -> Anchor {
        let name = anchor::name(&start.file, &func.package().path(), &func.qualified_name(&[]));
        Anchor { name, file: start.file, base: start.line.saturating_sub(1) }
    }

    /// Call it before anything is inlined into the function.
    pub fn apply(self, function: &mut Function) {
        if function.frames[0].file != self.file {
            return;
        }
        let relative = |line: &mut u32| {
            if *line != u32::MAX {
                *line = line.saturating_sub(self.base);
            }
        };
        let place = |site: &mut Site| {
            if site.file == self.file {
                site.file = self.name;
                relative(&mut site.line);
            }
        };
        function.values.values_mut().for_each(|inst| place(&mut inst.site));
        function.blocks.values_mut().for_each(|block| place(&mut block.exit_site));
        function.frames[0].file = self.name;
        relative(&mut function.frames[0].start_line);
        function.debug.variables.iter_mut().for_each(|variable| relative(&mut variable.line));
        for scope in &mut function.debug.scopes {
            let mut lines = [scope.first_line, scope.last_line];
            lines.iter_mut().for_each(relative);
            [scope.first_line, scope.last_line] = lines;
        }
    }
}

impl Anchors {
    pub fn new(declarations: &Declarations) -> Anchors {
        let defined = declarations.functions.iter().filter(|function| function.decl.body.is_some());
        let anchors = defined.filter(|function| !function.decl.name.is_blank()).filter_map(|function| {
            let span = declarations.surroundings(function).decl.span;
            let text = function.source.slice(span);
            // After a line directive, lines no longer follow from the first.
            let has_directive = text.contains("//line ") || text.contains("/*line ");
            (!has_directive).then(|| (function.func, Anchor::at(function.func, function.source.position(span.start))))
        });
        Anchors(anchors.collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn own(&self, func: Func) -> Option<Anchor> {
        self.0.get(&func).copied()
    }

    /// The anchor of an own function, or of another package's generic one.
    pub fn of(&self, func: Func, imports: &Imports) -> Option<Anchor> {
        self.own(func).or_else(|| {
            let owner = imports.find(func.package().path()).filter(|owner| !owner.is_standard())?;
            let anchor = Anchor::at(func, func.generic_body()?.start);
            owner.base_of(&anchor.name).map(|_| anchor)
        })
    }

    pub fn all(&self) -> impl Iterator<Item = Anchor> {
        self.0.values().copied()
    }

    pub fn digest(&self) -> Digest {
        let mut bases: Vec<_> = self.all().map(|anchor| (anchor.name, anchor.base)).collect();
        bases.sort_unstable_by_key(|&(name, base)| (base, name));
        Digest::of(&bases)
    }

    /// A position as the user knows it.
    pub fn resolve(&self, position: Position, imports: &Imports) -> Position {
        let Some(package) = anchor::package(&position.file) else { return position };
        let own = self.all().find(|anchor| anchor.name == position.file).map(|anchor| anchor.base);
        let base = own.or_else(|| imports.find(Symbol::new(package))?.base_of(&position.file));
        anchor::resolve(position, base.unwrap_or(0))
    }
}
