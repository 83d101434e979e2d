//! Random edits of everything that a program's C is made of. Each keeps the size of its file.

use std::process::Command;

use crate::{gantry, output_of};

/// Each `@` is a digit that the program prints.
const FILES: [(&str, &str); 8] = [
    ("outside/deep.h", "#define DEEP @\n"),
    ("app/near.h", "#include <deep.h>\n#define NEAR @\nint from_c(void), from_cxx(void), from_assembly(void);\n"),
    ("app/only_c.h", "#define ONLY_C @\n"),
    (
        "app/side.c",
        "#include \"near.h\"\n#include \"only_c.h\"\nint from_c(void) { return DEEP * 100 + ONLY_C * 10 + @; }\n",
    ),
    ("app/more.cc", "extern \"C\" int from_cxx() { return @; }\n"),
    (
        "app/raw.S",
        ".globl from_assembly\nfrom_assembly: mov $@, %eax; ret\n.section .note.GNU-stack, \"\", %progbits\n",
    ),
    ("app/plain.go", "package main\n\nconst plain = @\n"),
    (
        "app/main.go",
        "package main\n\n// #cgo CFLAGS: -I${SRCDIR}/../outside\n// #include \"near.h\"\n// static int own(void) { return NEAR * 10 + @; }\n\
         import \"C\"\n\nfunc main() { println(C.DEEP, C.own(), C.from_c(), C.from_cxx(), C.from_assembly(), plain) }\n",
    ),
];

#[test]
fn no_edit_is_missed() {
    let (root, mut random) = (tempfile::tempdir().unwrap(), fastrand::Rng::with_seed(18));
    let write = |index: usize, digit: u32| {
        let (path, text) = (root.path().join(FILES[index].0), FILES[index].1);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text.replace('@', &digit.to_string())).unwrap();
    };
    let mut digits = [1; FILES.len()];
    (0..FILES.len()).for_each(|index| write(index, 1));
    std::fs::write(root.path().join("go.mod"), "module edits\n\ngo 1.26\n").unwrap();
    for round in 0..24 {
        for _ in 0..random.usize(1..3) {
            let index = random.usize(..FILES.len());
            digits[index] = random.u32(1..4);
            write(index, digits[index]);
        }
        // What changed just before a build is not cached, which would hide a miss.
        std::thread::sleep(std::time::Duration::from_millis(15));
        output_of(gantry().current_dir(root.path()).args(["build", "-o", "program", "./app"]));
        let printed = Command::new(root.path().join("program")).output().unwrap().stderr;
        let [deep, near, only_c, c, cxx, assembly, plain, own] = digits;
        let want = format!("{deep} {near}{own} {deep}{only_c}{c} {cxx} {assembly} {plain}\n");
        assert_eq!(String::from_utf8_lossy(&printed), want, "round {round}");
    }
}
