//! The names by which Go and C reach each other, from the `//go:cgo_*` lines of the translator and of `runtime/cgo`.

use gantry_base::{Set, Symbol};
use gantry_contract::symbol::C_MEMORY_FUNCTIONS;

#[derive(Default)]
pub struct Bindings {
    /// Each Go variable that stands for something in C, with the name there.
    pub imports: Vec<(Symbol, String)>,
    /// The Go functions that C calls. They have the same names on both sides.
    pub exports: Vec<Symbol>,
    /// The names in C that Go reaches through a [`pointer_to`] them.
    pub indirect: Vec<String>,
}

/// What movable code calls a word of the bridge that holds the address of something in C.
pub fn pointer_to(c_name: &str) -> String {
    format!("_cgo_address_of_{c_name}")
}

/// Starts the variables that stand for what the user's Go names in C, as opposed to the translator's own functions.
const USERS_PREFIX: &str = "__cgo_";
const FOLLOW: &str =
    "//go:noinline\nfunc _cgo_follow(word *byte) unsafe.Pointer { return *(*unsafe.Pointer)(unsafe.Pointer(word)) }\n";

/// Keeps a C name such as `memcpy` from meeting a symbol of Go's side. No package can be called `C`.
pub fn go_symbol(c_name: &str) -> String {
    format!("C.{c_name}")
}

fn named<'a>(text: &'a str, directive: &'a str) -> impl Iterator<Item = &'a str> {
    text.lines().filter_map(move |line| line.strip_prefix(directive)?.strip_prefix(' ')?.split_whitespace().next())
}

/// The C functions through which Go makes its calls that do not ask for `errno`.
pub fn wrappers(text: &str) -> Vec<&str> {
    named(text, "//go:cgo_import_static").filter(|name| name.starts_with("_cgo_") && name.contains("_Cfunc_")).collect()
}

/// Makes each of these wrappers a function for Go, in place of an address to give to the runtime.
pub fn calling_directly(text: &str, leaves: &Set<&str>) -> String {
    let rewrite = |line: &str| {
        let leaf = |prefix: &str, end: &str| {
            line.strip_prefix(prefix)?
                .split_once(end)
                .filter(|(name, _)| leaves.contains(name))
                .map(|(name, rest)| (name.to_string(), rest.to_string()))
        };
        if let Some((name, _)) = leaf("var __cgofn_", " byte") {
            Some(format!("//go:noescape\nfunc __cgofn_{name}(unsafe.Pointer)\n"))
        } else if let Some((name, rest)) = leaf("\t_cgo_runtime_cgocall(", ", ") {
            Some(format!("\t__cgofn_{name}({}", rest.strip_prefix("uintptr").unwrap_or("nil)\n")))
        } else {
            leaf("var ", " = ").map(|_| "\n".to_string())
        }
    };
    text.split_inclusive('\n').map(|line| rewrite(line).unwrap_or_else(|| line.to_string())).collect()
}

impl Bindings {
    /// Reads a file of std, which is compiled as it is.
    pub fn add_from_std(&mut self, text: &str) {
        self.imports.extend(named(text, "//go:cgo_import_static").map(|name| (name.into(), name.to_string())));
        self.exports.extend(named(text, "//go:cgo_export_static").map(Symbol::new));
    }

    /// Reads the translator's declarations, and returns them without the lines that only std may have. What the user
    /// names may lie in another library, where `movable` code cannot reach it directly.
    pub fn take_from_generated(&mut self, text: &str, movable: bool) -> String {
        let imported: Set<&str> = named(text, "//go:cgo_import_static").collect();
        self.exports.extend(named(text, "//go:cgo_export_static").map(Symbol::new));
        let mut kept = String::with_capacity(text.len());
        for line in text.lines() {
            match line.strip_prefix("//go:linkname ").and_then(|names| names.split_once(' ')) {
                Some((local, name)) if imported.contains(name) => {
                    let is_indirect = movable && local.starts_with(USERS_PREFIX);
                    // Other packages may reach it by `//go:linkname`.
                    if local.starts_with(USERS_PREFIX) && !C_MEMORY_FUNCTIONS.contains(&name) {
                        self.imports.push((name.into(), name.to_string()));
                    }
                    self.indirect.extend(is_indirect.then(|| name.to_string()));
                    let name = if is_indirect { pointer_to(name) } else { name.to_string() };
                    kept += &format!("//go:linkname {local} {}", go_symbol(&name));
                    self.imports.push((go_symbol(&name).into(), name));
                }
                _ if line.starts_with("//go:cgo_") && line != "//go:cgo_unsafe_args" => {}
                _ => kept += line,
            }
            kept.push('\n');
        }
        if self.indirect.is_empty() {
            return kept;
        }
        kept.replace(&format!("unsafe.Pointer(&{USERS_PREFIX}"), &format!("_cgo_follow(&{USERS_PREFIX}")) + FOLLOW
    }
}
