//! Files as editors and operating systems save them give gc's result, or a message that names the file and the cause.

use std::process::Command;

use crate::project::{GANTRY, Project, fail, succeed};

const FILES: [(&str, &str); 5] = [
    ("go.mod", "module example.com/m // a comment\n\ngo 1.26\n"),
    (
        "main.go",
        "//go:build linux\n\npackage main\n\nimport _ \"embed\"\n\n//go:embed word.txt\nvar word string\n\n\
         func answer() int\n\nfunc main() {\n\tprintln(len(`a\nb`), \"é\", word, answer(), größe)\n}\n",
    ),
    ("größe 大.go", "package main\n\nconst größe = 7 // no more\n"),
    ("other.go", "//go:build !linux\n\npackage other\n"),
    ("answer.s", "#define ANSWER $42\nTEXT ·answer(SB), 4, $0-8\n\tMOVQ ANSWER, ret+0(FP)\n\tRET\n"),
];
const OUTPUT: &str = "3 é word 42 7\n";

fn project(directory: &str, save: impl Fn(&str, &str) -> Vec<u8>) -> Project {
    let project = Project::new(directory);
    project.write("word.txt", "word");
    FILES.iter().for_each(|(name, text)| project.write(name, save(name, text)));
    project
}

fn output(project: &Project) -> String {
    succeed(&mut project.build());
    succeed(&mut Command::new(project.root.join("program")))
}

#[test]
fn line_ends_and_byte_order_marks() {
    let forms: [fn(&str, &str) -> String; 4] = [
        |_, text| text.replace('\n', "\r\n"),
        |name, text| if name.ends_with(".s") { text } else { text.trim_end() }.into(),
        |name, text| format!("{}{text}", if name.ends_with(".go") { "\u{feff}" } else { "" }),
        |name, text| format!("{}{}", if name.ends_with(".go") { "\u{feff}" } else { "" }, text.replace('\n', "\r\n")),
    ];
    for form in forms {
        assert_eq!(output(&project("m", |name, text| form(name, text).into())), OUTPUT);
    }
}

#[test]
fn any_text_in_paths() {
    let project = project("-a b 'c' \"d\" $HOME `e` é;%s*\\", |_, text| text.into());
    assert_eq!(output(&project), OUTPUT);
    assert_eq!(succeed(project.command(GANTRY).args(["run", "."])), OUTPUT);
    let name = "@a b/'$c\" é";
    for mode in ["-release=false", "-release"].into_iter().take(if cfg!(feature = "llvm") { 2 } else { 1 }) {
        succeed(project.command(GANTRY).args(["build", mode, "-o", name]));
        assert_eq!(succeed(&mut Command::new(project.root.join(name))), OUTPUT);
    }
}

#[test]
fn other_encodings_are_refused_by_name() {
    let utf16 = |text: &str| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let latin1 = |text: &str| text.chars().map(|character| character as u8).collect();
    let marked = |text: &str| format!("\u{feff}{text}").into();
    type Encode<'a> = &'a dyn Fn(&str) -> Vec<u8>;
    let cases: [(&str, Encode, &str); 5] = [
        ("main.go", &utf16, "UTF-16"),
        ("größe 大.go", &utf16, "UTF-16"),
        ("main.go", &latin1, "invalid UTF-8"),
        ("go.mod", &utf16, "UTF-16"),
        ("go.mod", &marked, "byte-order mark"),
    ];
    for (file, encode, cause) in cases {
        let message =
            fail(&mut project("m", |name, text| if name == file { encode(text) } else { text.into() }).build());
        assert!(message.contains(file) && message.contains(cause), "{file}, {cause}: {message}");
    }
}
