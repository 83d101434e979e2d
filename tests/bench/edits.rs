//! The edits whose rebuilds are measured.

use std::fs;
use std::hash::BuildHasher;
use std::path::Path;

use crate::tool::{self, Cost, Result, Tool};

/// Every edit adds a line that prints a new number, so no cache has seen the result and the run proves that it is in.
pub struct Edit {
    pub name: &'static str,
    pub workload: &'static str,
    pub file: &'static str,
    /// The start of the line after which the new one goes.
    pub function: &'static str,
    pub further: Further,
}

/// What else changes. In each text `#` stands for the new number.
pub enum Further {
    Nothing,
    /// Nothing, but `test` runs with these arguments instead of the program.
    Tested(&'static [&'static str]),
    Append(&'static str),
    /// Adds a line after the one that starts so.
    Insert(&'static str, &'static str),
    /// Replaces the line that starts so.
    Replace(&'static str, &'static str),
    NewFile,
    /// Imports a package that the file did not import the time before.
    NewImport,
}

pub const fn store(name: &'static str, further: Further) -> Edit {
    Edit { name, workload: "service", file: "store/store.go", function: PUT, further }
}

pub const fn profile(name: &'static str, further: Further) -> Edit {
    let file = "deps/github.com/google/pprof/profile/profile.go";
    Edit { name, workload: "profiler", file, function: "func ParseData(", further }
}

const PUT: &str = "func (s *Store) Put(";

pub const ALL: &[Edit] = &[
    Edit { name: "hello: body", workload: "hello", file: "main.go", function: "func main(", further: Further::Nothing },
    store("service: body", Further::Nothing),
    store("service: body, then its test", Further::Tested(&["./store"])),
    store("service: struct field", Further::Insert("type Note struct", "\tField# int")),
    store(
        "service: signature",
        Further::Replace(PUT, "func (s *Store) Put(key string, note Note, unused ...struct{ f# int }) {"),
    ),
    store("service: constant", Further::Replace("const LongestText", "const LongestText = #")),
    store("service: new import", Further::NewImport),
    store("service: new file", Further::NewFile),
    profile("profiler: body in a base package", Further::Nothing),
    profile("profiler: new function there", Further::Append("func Added#() int { return # }")),
    profile("profiler: field of its central type", Further::Insert("type Profile struct", "\tField# int")),
    Edit {
        name: "profiler: body in a big package",
        workload: "profiler",
        file: "deps/github.com/ianlancetaylor/demangle/demangle.go",
        function: "func ToString(",
        further: Further::Nothing,
    },
];

impl Edit {
    /// The time of a test under emulation would be the emulator's.
    pub fn can_be_measured(&self) -> bool {
        gantry_suite::emulator().is_none() || !matches!(self.further, Further::Tested(_))
    }

    pub fn apply(&self, root: &Path, mark: u64) -> Result<()> {
        let path = root.join(self.file);
        let mut lines: Vec<String> = fs::read_to_string(&path)?.lines().map(String::from).collect();
        let marked = |text: &str| text.replace('#', &mark.to_string());
        let find = |lines: &[String], start: &str| {
            lines
                .iter()
                .position(|line| line.starts_with(start))
                .ok_or_else(|| format!("{}: no line starts with {start}", self.file))
        };
        lines.insert(find(&lines, self.function)? + 1, marked("\tprintln(\"edit\", #)"));
        match self.further {
            Further::Nothing | Further::Tested(_) => {}
            Further::Append(text) => lines.push(marked(text)),
            Further::Insert(start, text) => lines.insert(find(&lines, start)? + 1, marked(text)),
            Further::Replace(start, text) => {
                let index = find(&lines, start)?;
                lines[index] = marked(text);
            }
            Further::NewFile => {
                let clause = &lines[find(&lines, "package ")?];
                fs::write(
                    path.with_file_name(marked("added#.go")),
                    format!("{clause}\n\n{}\n", marked("func Added#() {}")),
                )?;
            }
            Further::NewImport => {
                let before = lines.extract_if(.., |line| line.starts_with("\t_ \"")).collect::<String>();
                let import = if before.contains("bufio") { "\t_ \"strconv\"" } else { "\t_ \"bufio\"" };
                lines.insert(find(&lines, "import (")? + 1, import.into());
            }
        }
        Ok(fs::write(path, lines.join("\n") + "\n")?)
    }

    /// The cost from saving the edit to seeing its effect. An emulator's time is left out.
    pub fn measure(&self, tool: &Tool, root: &Path) -> Result<Cost> {
        let mark = self.apply_new(root)?;
        let (cost, output) = if let Further::Tested(arguments) = self.further {
            tool.run(root, &[&["test", "-v"], arguments].concat())?
        } else {
            let building = tool.build(root)?;
            let (running, output) = tool::run(gantry_suite::on_target(root.join(tool::OUTPUT)).current_dir(root))?;
            (if gantry_suite::emulator().is_some() { building } else { building + running }, output)
        };
        self.confirm(mark, &output).map(|()| cost)
    }

    /// Returns the number that the edit prints.
    pub fn apply_new(&self, root: &Path) -> Result<u64> {
        let mark = std::hash::RandomState::new().hash_one(()) >> 24;
        self.apply(root, mark).map(|()| mark)
    }

    pub fn confirm(&self, mark: u64, output: &str) -> Result<()> {
        let has_effect = output.contains(&format!("edit {mark}"));
        if has_effect { Ok(()) } else { Err(format!("the edit of {} had no effect", self.file).into()) }
    }
}
