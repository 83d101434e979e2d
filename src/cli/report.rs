//! Prints the user's errors, and our own.

use std::fmt::Write;
use std::io::IsTerminal;
use std::path::Path;

use gantry_base::{Diagnostic, Position};
pub use gantry_base::{own_name, say};
use gantry_load::{Context, Package};
use gantry_modules::short_path;

const MAX_ERRORS: usize = 10;

/// Prints an error that go prints without its own name.
pub fn plain_error(message: impl std::fmt::Display) -> crate::Failure {
    eprintln!("{message}");
    crate::Failure::Reported
}

pub struct Reporter<'a> {
    pub context: &'a Context,
    pub all_errors: bool,
    /// Whether to show source lines, with a caret.
    pub excerpts: bool,
}

impl<'a> Reporter<'a> {
    pub fn new(context: &'a Context, all_errors: bool) -> Self {
        Reporter { context, all_errors, excerpts: std::io::stderr().is_terminal() }
    }

    /// Shortens the file name that starts `line`. As in go, only the compiler's errors say `./`.
    fn shorten(&self, line: &str, dotted: bool) -> String {
        let text = line.trim_start_matches('\t');
        let Some((file, rest)) = text.split_once(':').filter(|_| text.starts_with('/')) else {
            return line.to_string();
        };
        let short = short_path(Path::new(file), &self.context.working_directory);
        let dot = if dotted && !short.contains('/') { "./" } else { "" };
        format!("{}{dot}{short}:{rest}", &line[..line.len() - text.len()])
    }

    pub fn render(&self, error: &Diagnostic, dotted: bool) -> String {
        // A message may name a second place, as in "already declared at".
        let shorten_all = |line: &str| match line.rfind(" at /") {
            Some(at) => {
                let (message, other) = line.split_at(at + " at ".len());
                self.shorten(message, dotted) + &self.shorten(other, dotted)
            }
            None => self.shorten(line, dotted),
        };
        let mut text: String = error.to_string().lines().map(|line| shorten_all(line) + "\n").collect();
        text.extend(self.excerpts.then(|| self.excerpt(error.position)).flatten());
        text
    }

    fn excerpt(&self, position: Position) -> Option<String> {
        let contents = self.context.files.file(Path::new(position.file.as_str()))?.contents().ok()?;
        let line = contents.split(|&byte| byte == b'\n').nth(position.line.checked_sub(1)? as usize)?;
        let before = String::from_utf8_lossy(line.get(..position.column.checked_sub(1)? as usize)?);
        let padding: String = before.chars().map(|c| if c == '\t' { c } else { ' ' }).collect();
        let line = String::from_utf8_lossy(line).replace(|c: char| c.is_control() && c != '\t', " ");
        Some(format!("{:>7} | {}\n        | {padding}^\n", position.line, line.trim_end()))
    }

    pub fn load_error(&self, error: &Diagnostic) -> String {
        self.render(error, false)
    }

    /// A package's errors of compilation, under a heading.
    pub fn package_errors(&self, package: &Package, errors: &[Diagnostic]) -> String {
        let shown = if self.all_errors { errors } else { &errors[..errors.len().min(MAX_ERRORS)] };
        let mut text = format!("# {}\n", package.description());
        text.extend(shown.iter().map(|error| self.render(error, true)));
        if package.uses_cgo {
            text = with_c_names(text);
        }
        if shown.len() < errors.len() {
            let _ = writeln!(text, "too many errors; -e shows all {}", errors.len());
        }
        if let Some(file) = package.cgo_files.first() {
            let _ = writeln!(text, "note: {} was left out: it imports \"C\", and cgo is off", file.name());
        }
        text
    }
}

/// Spells what the translator has renamed as the source does.
fn with_c_names(text: String) -> String {
    let prefixes = ["_Ctype_", "_Cfunc_", "_C2func_", "_Cvar_", "_Cmacro_", "_Ciconst_", "_Cfconst_", "_Csconst_"];
    prefixes.into_iter().fold(text, |text, prefix| text.replace(prefix, "C."))
}

/// The panic hook. It ends the process, so that no other thread waits for this one.
pub fn panic(info: &std::panic::PanicHookInfo) {
    let message = info.payload_as_str().unwrap_or("panic");
    if message.starts_with("failed printing to") && message.contains("Broken pipe") {
        std::process::exit(141);
    }
    let package = gantry_base::blame::current().map(|path| format!(" while compiling {path}")).unwrap_or_default();
    let place = info.location().map(|place| format!("\n\tat {place}")).unwrap_or_default();
    eprintln!(
        "gantry: internal compiler error{package}: {message}{place}\nThis is a bug in gantry, not in your program."
    );
    let backtrace = std::backtrace::Backtrace::capture();
    if backtrace.status() == std::backtrace::BacktraceStatus::Captured {
        eprintln!("{backtrace}");
    }
    std::process::exit(70);
}
