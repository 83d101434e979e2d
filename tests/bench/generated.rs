//! A module of any size. Its packages are alike, each imports up to three earlier ones, and all the code is reached.

use std::fmt::Write;
use std::fs;
use std::path::Path;

use crate::edits::{Edit, Further};
use crate::tool::Result;

const FILES_PER_PACKAGE: usize = 5;
const UNITS_PER_FILE: usize = 25;

/// `#` is the unit's number, and `@` qualifies a name of an imported package.
const UNIT: &str = r#"
type Record# struct {
	Name   string
	Values []int
	Index  map[string]int
}

func Scale#(x int) int { return x*3 + # }

func (r *Record#) Add(key string, value int) {
	if r.Index == nil {
		r.Index = map[string]int{}
	}
	r.Index[key] = len(r.Values)
	r.Values = append(r.Values, value)
}

func (r *Record#) String() string {
	return r.Name + ":" + strconv.Itoa(len(r.Values))
}

func Run#(seed int) int {
	record := &Record#{Name: "record #"}
	for i := range seed%7 + 1 {
		record.Add(strconv.Itoa(i), @Scale#(i+seed))
	}
	total := 0
	for _, value := range record.Values {
		switch {
		case value%2 == 0:
			total += value / 2
		case value > #:
			total -= value
		default:
			total++
		}
	}
	return total + len(record.String())
}
"#;

/// In the package that every other one depends on.
pub const EDIT: Edit =
    Edit { name: "body", workload: "", file: "p0/file0.go", function: "func Run0(", further: Further::Nothing };

pub fn write(root: &Path, lines: usize) -> Result<()> {
    let packages = lines.div_ceil(FILES_PER_PACKAGE * UNITS_PER_FILE * UNIT.lines().count());
    let (mut imports, mut calls) = (String::new(), String::new());
    for package in 0..packages {
        let directory = root.join(format!("p{package}"));
        fs::create_dir_all(&directory)?;
        writeln!(imports, "\t\"example.com/generated/p{package}\"")?;
        writeln!(calls, "\ttotal += p{package}.All()")?;
        let mut all = format!("package p{package}\n\nfunc All() (total int) {{\n");
        for file in 0..FILES_PER_PACKAGE {
            let imported = package.checked_sub(1).map(|last| [last, last / 2, last / 3][file % 3]);
            let import =
                imported.map(|other| format!("import \"example.com/generated/p{other}\"\n")).unwrap_or_default();
            let qualifier = imported.map(|other| format!("p{other}.")).unwrap_or_default();
            let mut text = format!("package p{package}\n\nimport \"strconv\"\n{import}");
            for unit in file * UNITS_PER_FILE..(file + 1) * UNITS_PER_FILE {
                text += &UNIT.replace('#', &unit.to_string()).replace('@', &qualifier);
                writeln!(all, "\ttotal += Run{unit}({unit})")?;
            }
            fs::write(directory.join(format!("file{file}.go")), text)?;
        }
        fs::write(directory.join("all.go"), all + "\treturn total\n}\n")?;
    }
    fs::write(root.join("go.mod"), "module example.com/generated\n\ngo 1.26\n")?;
    let main =
        format!("package main\n\nimport (\n{imports})\n\nfunc main() {{\n\ttotal := 0\n{calls}\tprintln(total)\n}}\n");
    Ok(fs::write(root.join("main.go"), main)?)
}
