//! Makes a link reach every function of a package. gantry generates machine code only for what a link reaches, so a
//! test that merely compiles would otherwise stop short of the backend.

use std::fmt::Write;

use gantry_syntax::ast::{DeclKind, ExprKind};
use gantry_syntax::parse_file;

/// What the files of one package declare.
#[derive(Default)]
pub struct Functions {
    /// An expression for each function and method that is not generic.
    values: Vec<String>,
    /// Assembly for those that have no body.
    pub assembly: String,
}

impl Functions {
    /// Assembly cannot define a method, so one that lacks its body gets one in `text`.
    pub fn add_file(&mut self, text: &mut String) {
        let (file, _) = parse_file("test.go".into(), text.clone().into(), gantry_contract::Release::NEWEST);
        for decl in file.decls.iter().rev() {
            let DeclKind::Func(func) = &decl.kind else { continue };
            let name = func.name.name;
            let is_linked = file.linknames.iter().any(|linkname| linkname.local == name && linkname.target.is_some());
            match func.receiver.as_ref().map(|receiver| receiver.ty.unparen()) {
                _ if name == "_" || !func.type_params.is_empty() => {}
                None if name == "init" || func.body.is_none() && is_linked => {}
                None if func.body.is_none() => _ = writeln!(self.assembly, "TEXT ·{name}(SB), 0, $0\n\tRET"),
                None => self.values.push(name.to_string()),
                Some(_) if func.body.is_none() => text.insert_str(decl.span.end as usize, " { for {} }"),
                Some(receiver) => {
                    let base = if let ExprKind::Star(base) = &receiver.kind { base.unparen() } else { receiver };
                    if base.as_name().is_some() {
                        self.values.push(format!("({receiver}).{name}"));
                    }
                }
            }
        }
    }

    /// Another file for the package. It uses no predeclared name, since a test may have hidden any of them.
    pub fn source(&self, package: &str) -> String {
        let values = self.values.join(", ");
        format!(
            "package {package}\nvar reached_ []interface{{}}\nfunc init() {{ reached_ = []interface{{}}{{{values}}} }}\n"
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_all_that_has_code_of_its_own() {
        let mut functions = Functions::default();
        let mut text =
            "package p; func f() {}; func g[T any]() {}; func h(); func (*T) m() {}; func (T) n()".to_string();
        functions.add_file(&mut text);
        assert_eq!(functions.values, ["(*T).m", "f"]);
        assert!(text.ends_with("n() { for {} }"));
        assert!(functions.assembly.starts_with("TEXT ·h(SB)"));
    }
}
