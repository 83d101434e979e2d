//! The names by which Go and C reach each other, from the `//go:cgo_*` lines of the translator and of `runtime/cgo`.

use gantry_base::{Set, Symbol};

#[derive(Default)]
pub struct Bindings {
    /// Each Go variable that stands for something in C, with the name there.
    pub imports: Vec<(Symbol, String)>,
    /// The Go functions that C calls. They have the same names on both sides.
    pub exports: Vec<Symbol>,
}

/// Keeps a C name such as `memcpy` from meeting a symbol of Go's side. No package can be called `C`.
fn go_symbol(c_name: &str) -> String {
    format!("C.{c_name}")
}

fn named<'a>(text: &'a str, directive: &'a str) -> impl Iterator<Item = &'a str> {
    text.lines().filter_map(move |line| line.strip_prefix(directive)?.strip_prefix(' ')?.split_whitespace().next())
}

impl Bindings {
    /// Reads a file of std, which is compiled as it is.
    pub fn add_from_std(&mut self, text: &str) {
        self.imports.extend(named(text, "//go:cgo_import_static").map(|name| (name.into(), name.to_string())));
        self.exports.extend(named(text, "//go:cgo_export_static").map(Symbol::new));
    }

    /// Reads the translator's declarations, and returns them without the lines that only std may have.
    pub fn take_from_generated(&mut self, text: &str) -> String {
        let imported: Set<&str> = named(text, "//go:cgo_import_static").collect();
        self.imports
            .extend(named(text, "//go:cgo_import_static").map(|name| (go_symbol(name).into(), name.to_string())));
        self.exports.extend(named(text, "//go:cgo_export_static").map(Symbol::new));
        let mut kept = String::with_capacity(text.len());
        for line in text.lines() {
            match line.strip_prefix("//go:linkname ").and_then(|names| names.split_once(' ')) {
                Some((local, name)) if imported.contains(name) => {
                    kept += &format!("//go:linkname {local} {}", go_symbol(name))
                }
                _ if line.starts_with("//go:cgo_") && line != "//go:cgo_unsafe_args" => {}
                _ => kept += line,
            }
            kept.push('\n');
        }
        kept
    }
}
