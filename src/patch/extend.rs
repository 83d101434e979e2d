//! `//gantry:extend`: adding fields to an upstream struct.
//!
//! The type of an added field must be resolved among the patch file's imports. So the patch file declares a hidden
//! alias for it, and the upstream struct gets a field of that alias.

use gantry_base::{Diagnostic, Map, Position, Symbol};
use gantry_syntax::SourceFile;
use gantry_syntax::ast::*;

use crate::Patched;
use crate::directives::is_extension;
use crate::name::hidden;
use crate::view::Edit;

pub(crate) fn apply(patched: &mut Patched, patches: &mut [File]) {
    let mut added_fields = Map::default();
    for patch in patches {
        let mut aliases = Vec::new();
        for decl in &mut patch.decls {
            let DeclKind::Group(Group::Type(specs)) = &mut decl.kind else { continue };
            for spec in specs.extract_if(.., |spec| is_extension(spec)) {
                let extension = Extension { spec, source: &patch.source, node_count: decl.node_count };
                if let Err(error) = extension.apply(patched, &mut aliases, &mut added_fields) {
                    patched.diagnostics.push(error);
                }
            }
        }
        patch.decls.extend(aliases);
    }
}

struct Extension<'a> {
    spec: TypeSpec,
    source: &'a SourceFile,
    node_count: u32,
}

/// Where patches declared fields, by struct and field.
type AddedFields = Map<(Symbol, Symbol), Position>;

impl Extension<'_> {
    /// That the struct is missing, or that the patch declares no struct, has been reported.
    fn apply(&self, patched: &mut Patched, aliases: &mut Vec<Decl>, added: &mut AddedFields) -> Result<(), Diagnostic> {
        let name = self.spec.name.name;
        let ExprKind::StructType(new_fields) = &self.spec.ty.kind else { return Ok(()) };
        let Some((source, node_count, target)) = find_type(&mut patched.files, name) else { return Ok(()) };
        let refusal = |reason: &str| {
            let place = source.position(target.name.pos);
            self.source.diagnostic(self.spec.name.pos, format!("cannot extend {name}\n\t{place}: {reason}"))
        };
        let type_params = names_of(&target.type_params);
        let ExprKind::StructType(fields) = &mut target.ty.kind else {
            return Err(refusal("it is not declared by a struct type"));
        };
        if type_params.len() != names_of(&self.spec.type_params).len() {
            return Err(refusal("it has a different number of type parameters"));
        }
        let mut nodes = Nodes { count: node_count, pos: target.name.pos };
        for field in new_fields {
            for ident in field.names.iter().filter(|ident| !ident.is_blank()) {
                let position = self.source.position(ident.pos);
                let existing = fields.iter().flat_map(|field| &field.names).find(|other| other.name == ident.name);
                let other =
                    added.insert((name, ident.name), position).or(existing.map(|other| source.position(other.pos)));
                if let Some(other) = other {
                    let message =
                        format!("{name} already has a field {ident}\n\t{other}: other declaration of {ident}");
                    return Err(Diagnostic::new(position, message));
                }
            }
            let alias = hidden(format_args!("{name}·{}", fields.len()));
            // An embedded field must show its star.
            let pointee = match &field.ty.kind {
                ExprKind::Star(base) if field.embedded => Some(&**base),
                _ => None,
            };
            aliases.push(self.alias(alias, pointee.unwrap_or(&field.ty)));
            let ty = nodes.instance(alias, &type_params);
            fields.push(Field {
                names: field.names.iter().map(|ident| nodes.ident(ident.name)).collect(),
                embedded: field.embedded,
                ty: if pointee.is_some() { nodes.expr(ExprKind::Star(Box::new(ty))) } else { ty },
                tag: field.tag.clone().map(|(_, tag)| (nodes.pos, tag)),
            });
        }
        let edits = patched.edits.entry(source.path).or_default();
        edits.push(Edit::add_fields(source, target.span, new_fields, self.source.path));
        Ok(())
    }

    /// Each alias is a declaration of its own, since it repeats the node ids of the type parameters.
    fn alias(&self, name: Symbol, ty: &Expr) -> Decl {
        let spec = TypeSpec {
            span: self.spec.span,
            pragmas: Vec::new(),
            name: Ident { name, ..self.spec.name },
            type_params: self.spec.type_params.clone(),
            is_alias: true,
            ty: ty.clone(),
        };
        Decl { span: spec.span, node_count: self.node_count, kind: DeclKind::Group(Group::Type(vec![spec])) }
    }
}

fn names_of(params: &[Param]) -> Vec<Symbol> {
    params.iter().flat_map(|param| &param.names).map(|ident| ident.name).collect()
}

/// Also gives the node count of the type's declaration.
fn find_type(files: &mut [File], name: Symbol) -> Option<(&SourceFile, &mut u32, &mut TypeSpec)> {
    files.iter_mut().find_map(|File { source, decls, .. }| {
        let source = &*source;
        decls.iter_mut().find_map(|Decl { node_count, kind, .. }| match kind {
            DeclKind::Group(Group::Type(specs)) => {
                specs.iter_mut().find(|spec| spec.name.name == name).map(|spec| (source, node_count, spec))
            }
            _ => None,
        })
    })
}

/// Makes nodes for an existing declaration, all at one position.
struct Nodes<'a> {
    count: &'a mut u32,
    pos: Pos,
}

impl Nodes<'_> {
    fn id(&mut self) -> NodeId {
        *self.count += 1;
        NodeId(*self.count - 1)
    }

    fn ident(&mut self, name: Symbol) -> Ident {
        Ident { id: self.id(), pos: self.pos, name }
    }

    fn expr(&mut self, kind: ExprKind) -> Expr {
        Expr { id: self.id(), start: self.pos, pos: self.pos, kind }
    }

    /// `name`, or `name[args]`.
    fn instance(&mut self, name: Symbol, args: &[Symbol]) -> Expr {
        let base = self.expr(ExprKind::Name(name));
        if args.is_empty() {
            return base;
        }
        let indices = args.iter().map(|&arg| self.expr(ExprKind::Name(arg))).collect();
        self.expr(ExprKind::Index { base: Box::new(base), indices })
    }
}
