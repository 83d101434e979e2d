//! Asks pkg-config. It is asked in every build, since it does not say which files its answer rests on.

use std::path::Path;

use crate::allowed::{Overrides, Tool, is_plain};
use crate::tools::{Program, Tools, run};

/// The flags for the compilers, and those for the linker.
pub fn ask(words: &[String], directory: &Path, tools: &Tools) -> Result<(Vec<String>, Vec<String>), String> {
    if words.is_empty() {
        return Ok(Default::default());
    }
    let words = words.iter().filter(|word| *word != "--").cloned();
    let (options, libraries): (Vec<String>, Vec<String>) = words.partition(|word| word.starts_with("--"));
    if let Some(name) = libraries.iter().find(|name| !is_plain(name)) {
        return Err(format!("invalid pkg-config package name: {name}"));
    }
    tools.allowed.check(Tool::PkgConfig, &options, "pkg-config", &Overrides::default())?;
    let answer = |question: &str, tool: Tool, variable: &str| -> Result<Vec<String>, String> {
        let mut command = tools.command(Program::PkgConfig)?;
        command.current_dir(directory).arg(question).args(&options).arg("--").args(&libraries);
        let flags = shell_words(&String::from_utf8_lossy(&run(&mut command)?.stdout))?;
        tools.allowed.check(tool, &flags, &format!("pkg-config {question}"), &tools.overrides(variable)?)?;
        Ok(flags)
    };
    Ok((answer("--cflags", Tool::Compiler, "CFLAGS")?, answer("--libs", Tool::Linker, "LDFLAGS")?))
}

/// Splits as a shell would, and refuses what a shell would act on.
fn shell_words(text: &str) -> Result<Vec<String>, String> {
    let (mut words, mut word, mut quote) = (Vec::new(), None::<String>, None);
    let mut letters = text.chars().peekable();
    while let Some(letter) = letters.next() {
        let escapes = |next: &char| quote.is_none() || "$`\"\\\n".contains(*next);
        match (quote, letter) {
            _ if quote == Some(letter) => quote = None,
            (None | Some('"'), '\\') => match letters.next_if(escapes).unwrap_or('\\') {
                '\n' => {}
                escaped => word.get_or_insert_default().push(escaped),
            },
            (None | Some('"'), '$' | '`') | (None, '|' | '&' | ';' | '<' | '>' | '(' | ')') => {
                return Err(format!("unexpected shell character {letter:?} in pkgconf output"));
            }
            (None, '"' | '\'') => (quote, word) = (Some(letter), word.or(Some(String::new()))),
            (None, ' ' | '\t' | '\n') => words.extend(word.take()),
            _ => word.get_or_insert_default().push(letter),
        }
    }
    words.extend(word);
    if quote.is_none() { Ok(words) } else { Err("unterminated quoted string in pkgconf output".to_string()) }
}

#[cfg(test)]
mod tests {
    use super::shell_words;

    #[test]
    fn quotes_and_escapes() {
        assert_eq!(shell_words("-I/a\\ b '-D$' \"-D\\\"\\x\" ''\n").unwrap(), ["-I/a b", "-D$", "-D\"\\x", ""]);
        assert!(shell_words("-I$(x)").is_err() && shell_words("'-I").is_err());
    }
}
