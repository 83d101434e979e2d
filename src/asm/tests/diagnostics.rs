//! Each file in `errors` must give exactly the errors that its `// ERROR text` comments announce.

use crate::{AMD64, ARM64, GoSide, cases};

#[test]
fn errors_name_their_line_and_cause() {
    let directories = [(AMD64, "errors"), (ARM64, "errors"), (AMD64, "x86/errors"), (ARM64, "arm64/errors")];
    for (target, path) in
        directories.into_iter().flat_map(|(target, name)| cases(name).into_iter().map(move |path| (target, path)))
    {
        let text = std::fs::read_to_string(&path).unwrap();
        let expected =
            (1..).zip(text.lines()).filter_map(|(number, line)| Some((number, line.split_once("// ERROR ")?.1)));
        let errors = GoSide { target, ..GoSide::default() }.assemble_file(&path).expect_err(path.to_str().unwrap());
        let actual: Vec<_> = errors.iter().map(|error| (error.position.line, error.message.as_str())).collect();
        assert_eq!(actual, expected.collect::<Vec<_>>(), "{}", path.display());
    }
}

#[test]
fn headers_cannot_double_without_end() {
    let directory = tempfile::tempdir().unwrap();
    for level in 0..50 {
        let text = format!("#include \"{}.h\"\n", level + 1).repeat(2);
        std::fs::write(directory.path().join(format!("{level}.h")), text).unwrap();
    }
    std::fs::write(directory.path().join("50.h"), "").unwrap();
    let errors = GoSide::default().assemble_file(&directory.path().join("0.h")).unwrap_err();
    assert_eq!(errors[0].message, "macros and headers expand to more than 5000000 tokens");
}
