//! Interface types, and the unions in them and in constraints.

use gantry_base::Map;
use gantry_syntax::ast::{BinaryOp, Expr, ExprKind, InterfaceElem, Pos, UnaryOp};
use gantry_types::{InterfaceMethod, Kind, Name, Term, Type};

use crate::checker::Checker;

/// gc's limit.
const MAX_TERMS: usize = 100;

impl<'a> Checker<'a> {
    pub fn interface_type(&mut self, elements: &'a [InterfaceElem]) -> Type {
        let (mut methods, mut embedded) = (Vec::new(), Vec::new());
        let mut seen: Map<Name, (Type, Pos)> = Map::default();
        for element in elements {
            match element {
                InterfaceElem::Method { name, .. } if name.is_blank() => {
                    self.error(name.pos, "methods must have a unique non-blank name");
                }
                InterfaceElem::Method { name, ty } => {
                    let method = InterfaceMethod { name: self.member_name(name.name), ty: self.type_expr(ty) };
                    self.note_method(&mut seen, method, name.pos, false);
                    methods.push(method);
                }
                InterfaceElem::Embedded(expr) => {
                    embedded.extend(self.embedded_element(expr).map(|ty| (expr.start, ty)))
                }
            }
        }
        for &(pos, ty) in &embedded {
            for &method in ty.as_interface().map_or(&[][..], |interface| interface.methods) {
                self.note_method(&mut seen, method, pos, self.language() >= 14);
            }
        }
        let embedded: Vec<_> = embedded.into_iter().map(|(_, ty)| ty).collect();
        // Flattening drops the terms that are not comparable, which needs all of their parts.
        if embedded.iter().any(|ty| ty.as_interface().is_some_and(|interface| interface.comparable)) {
            let terms = embedded.iter().flat_map(|ty| ty.type_set().terms.into_iter().flatten());
            terms.for_each(|term| self.require_finite(term.ty));
        }
        let own: Vec<Name> = methods.iter().map(|method| method.name).collect();
        Type::interface(&methods, &embedded).with_elements(&own, &embedded)
    }

    fn note_method(&mut self, seen: &mut Map<Name, (Type, Pos)>, method: InterfaceMethod, pos: Pos, may_repeat: bool) {
        let (first_type, first_pos) = *seen.entry(method.name).or_insert((method.ty, pos));
        if first_pos != pos && !(may_repeat && first_type == method.ty) {
            let (name, other) = (method.name.symbol, self.position(first_pos));
            self.error(pos, format!("duplicate method {name}\n\t{other}: other declaration of method {name}"));
        }
    }

    fn embedded_element(&mut self, expr: &'a Expr) -> Option<Type> {
        let ty = self.type_element(expr);
        if ty.is_type_param() {
            return self.fail(expr.start, "term cannot be a type parameter");
        }
        self.complete(ty)?;
        let what = match ty.under() {
            Kind::Interface(interface) if interface.is_basic() => return Some(ty),
            Kind::Interface(_) => "constraint interface",
            Kind::Union(_) => "interface element",
            _ => "non-interface type",
        };
        self.require_version(expr.start, 18, format_args!("embedding {what} {expr}")).then_some(ty)
    }

    /// A type, or a union of terms whose types are complete.
    pub fn type_element(&mut self, expr: &'a Expr) -> Type {
        let mut written = Vec::new();
        split_union(expr, &mut written);
        if written.len() == 1 && !matches!(expr.kind, ExprKind::Unary { op: UnaryOp::Tilde, .. }) {
            let ty = self.type_expr(expr);
            return if self.complete(ty).is_some() { ty } else { Type::invalid() };
        }
        let too_many = || format!("cannot handle more than {MAX_TERMS} union terms (implementation limitation)");
        if let Some(excess) = written.get(MAX_TERMS) {
            self.error(excess.start, too_many());
            return Type::invalid();
        }
        let mut terms: Vec<Term> = Vec::with_capacity(written.len());
        for &expr in &written {
            let Some(term) = self.union_term(expr) else { continue };
            let is_concrete = |term: &Term| !term.ty.is_interface();
            if let Some(&other) =
                terms.iter().find(|other| is_concrete(other) && is_concrete(&term) && other.overlaps(term))
            {
                self.error(
                    expr.start,
                    format!("overlapping terms {} and {}", self.show_term(term), self.show_term(other)),
                );
            }
            terms.push(term);
        }
        let union = Type::union(&terms);
        if union.type_set().terms.is_some_and(|terms| terms.len() > MAX_TERMS) {
            self.error(expr.start, too_many());
        }
        union
    }

    fn union_term(&mut self, expr: &'a Expr) -> Option<Term> {
        let (tilde, operand) = match &expr.kind {
            ExprKind::Unary { op: UnaryOp::Tilde, operand } => (true, &**operand),
            _ => (false, expr),
        };
        let ty = self.type_expr(operand);
        self.complete(ty)?;
        let term = Term { tilde, ty };
        let shown = || self.show(ty);
        let message = match ty.under() {
            Kind::TypeParam(_) if tilde => format!("type in term {expr} cannot be a type parameter"),
            Kind::TypeParam(_) => "term cannot be a type parameter".to_string(),
            Kind::Interface(_) if tilde => format!("invalid use of ~ ({} is an interface)", shown()),
            _ if tilde && ty.underlying() != ty => {
                format!("invalid use of ~ (underlying type of {} is {})", shown(), self.show(ty.underlying()))
            }
            Kind::Interface(interface) if !interface.methods.is_empty() => {
                format!("cannot use {0} in union ({0} contains methods)", shown())
            }
            _ if ty == Type::comparable() => "cannot use comparable in union".to_string(),
            Kind::Interface(interface) if interface.comparable && interface.terms.is_none() => {
                format!("cannot use {0} in union ({0} embeds comparable)", shown())
            }
            _ => return Some(term),
        };
        self.fail(expr.start, message)
    }

    fn show_term(&self, term: Term) -> String {
        format!("{}{}", if term.tilde { "~" } else { "" }, self.show(term.ty))
    }
}

fn split_union<'a>(expr: &'a Expr, terms: &mut Vec<&'a Expr>) {
    match &expr.kind {
        ExprKind::Binary { op: BinaryOp::Or, left, right } => {
            split_union(left, terms);
            terms.push(right);
        }
        _ => terms.push(expr),
    }
}
