//! Makes the lines of a function or an initialiser count from its declaration: see [`gantry_object::anchor`].

use gantry_base::{Map, Position, Site, Symbol};
use gantry_check::Declarations;
use gantry_object::anchor;
use gantry_ssa::Function;
use gantry_syntax::ast::{Decl, DeclKind, File, Group};
use gantry_types::{Func, Package};

use crate::facts::Facts;
use crate::import::{Import, Imports};

#[derive(Clone, Copy)]
pub struct Anchor {
    pub name: Symbol,
    file: Symbol,
    pub base: u32,
}

/// Those of one package's own functions and initialisers. Only a package that may be edited has any.
#[derive(Default)]
pub struct Anchors {
    own: Map<Func, Anchor>,
    /// By file, that of each declaration of variables, with its last line. In order.
    of_variables: Map<Symbol, Vec<(Anchor, u32)>>,
    /// Has those of the functions that partial declarations lack.
    earlier: Option<Facts<'static>>,
}

impl Anchor {
    fn new(package: Package, owner: &str, start: Position) -> Anchor {
        Anchor {
            name: anchor::name(&start.file, &package.path(), owner),
            file: start.file,
            base: start.line.saturating_sub(1),
        }
    }

    fn at(func: Func, start: Position) -> Anchor {
        Anchor::new(func.package(), &func.qualified_name(&[]), start)
    }

    /// Call it before anything is inlined into the function.
    pub fn apply(self, function: &mut Function) {
        if function.frames[0].file == self.file {
            count_from_anchors(function, |file, _| (file == self.file).then_some(self));
        }
    }

    fn relate(self, line: &mut u32) {
        if *line != u32::MAX {
            *line = line.saturating_sub(self.base);
        }
    }
}

fn count_from_anchors(function: &mut Function, anchor_at: impl Fn(Symbol, u32) -> Option<Anchor>) {
    let place = |site: &mut Site| {
        if let Some(anchor) = anchor_at(site.file, site.line) {
            site.file = anchor.name;
            anchor.relate(&mut site.line);
        }
    };
    function.values.values_mut().for_each(|inst| place(&mut inst.site));
    function.blocks.values_mut().for_each(|block| place(&mut block.exit_site));
    let frame = &mut function.frames[0];
    let Some(anchor) = anchor_at(frame.file, frame.start_line) else { return };
    frame.file = anchor.name;
    anchor.relate(&mut frame.start_line);
    function.debug.variables.iter_mut().for_each(|variable| anchor.relate(&mut variable.line));
    for scope in &mut function.debug.scopes {
        let mut lines = [scope.first_line, scope.last_line];
        lines.iter_mut().for_each(|line| anchor.relate(line));
        [scope.first_line, scope.last_line] = lines;
    }
}

/// An initialiser's code is found by its lines, so a file has none if those could be ambiguous.
fn of_variables(package: Package, file: &File) -> Vec<(Anchor, u32)> {
    let (source, mut found) = (&file.source, Vec::<(Anchor, u32)>::new());
    for decl in file.decls.iter().filter(|decl| initializes(decl)) {
        let anchor = Anchor::new(package, &format!("var {}", found.len()), source.position(decl.span.start));
        if source.has_line_directives() || found.last().is_some_and(|&(_, last)| last > anchor.base) {
            return Vec::new();
        }
        found.push((anchor, source.position(decl.span.end).line));
    }
    found
}

pub fn initializes(decl: &Decl) -> bool {
    matches!(&decl.kind, DeclKind::Group(Group::Var(specs)) if specs.iter().any(|spec| !spec.values.is_empty()))
}

impl Anchors {
    pub fn new(declarations: &Declarations, files: &[File]) -> Anchors {
        let defined = declarations.functions.iter().filter(|function| function.decl.body.is_some());
        let anchors = defined.filter(|function| !function.decl.name.is_blank()).filter_map(|function| {
            let span = declarations.surroundings(function).decl.span;
            let text = function.source.slice(span);
            // After a line directive, lines no longer follow from the first.
            let has_directive = text.contains("//line ") || text.contains("/*line ");
            (!has_directive).then(|| (function.func, Anchor::at(function.func, function.source.position(span.start))))
        });
        let of_variables =
            files.iter().map(|file| (file.source.path, of_variables(declarations.package, file))).collect();
        Anchors { own: anchors.collect(), of_variables, earlier: None }
    }

    pub fn of_partial(declarations: &Declarations, earlier: Facts<'static>) -> Anchors {
        Anchors { earlier: Some(earlier), ..Anchors::new(declarations, &[]) }
    }

    pub fn of_initializer(&self, file: Symbol, line: u32) -> Option<Anchor> {
        let in_file = self.of_variables.get(&file)?;
        let (anchor, _) = *in_file.get(in_file.partition_point(|&(_, last)| last < line))?;
        (anchor.base < line).then_some(anchor)
    }

    /// Call it before anything is inlined into the function.
    pub fn apply_to_initializer(&self, function: &mut Function) {
        count_from_anchors(function, |file, line| self.of_initializer(file, line));
    }

    pub fn is_empty(&self) -> bool {
        self.own.is_empty()
    }

    pub fn own(&self, func: Func) -> Option<Anchor> {
        self.own.get(&func).copied()
    }

    /// The anchor of an own function, or of a generic one that is known by its text.
    pub fn of(&self, func: Func, imports: &Imports) -> Option<Anchor> {
        self.own(func).or_else(|| {
            let owner = imports.find(func.package().path());
            if owner.is_some_and(Import::is_standard) {
                return None;
            }
            let anchor = Anchor::at(func, func.generic_body()?.start);
            let base = owner.map_or_else(|| self.earlier?.base_of(&anchor.name), |owner| owner.base_of(&anchor.name));
            base.map(|_| anchor)
        })
    }

    pub fn all(&self) -> impl Iterator<Item = Anchor> {
        self.own.values().copied().chain(self.of_variables.values().flatten().map(|&(anchor, _)| anchor))
    }

    /// A position as the user knows it.
    pub fn resolve(&self, position: Position, imports: &Imports) -> Position {
        let Some(package) = anchor::package(&position.file) else { return position };
        let own = self.all().find(|anchor| anchor.name == position.file).map(|anchor| anchor.base);
        let base = own.or_else(|| imports.find(Symbol::new(package))?.base_of(&position.file));
        anchor::resolve(position, base.unwrap_or(0))
    }
}
