//! Holds the crates' dependencies to the table in `docs/architecture.md`.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

fn read(path: &str) -> String {
    fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)).unwrap()
}

/// The directories in the first column, in order.
fn table() -> Vec<String> {
    let page = read("docs/architecture.md");
    let rows = page.lines().skip_while(|line| !line.starts_with("| Crate |")).take_while(|line| line.starts_with('|'));
    let first_cells = rows.map(|row| row.split('|').nth(1).unwrap());
    first_cells.flat_map(|cell| cell.split('`').skip(1).step_by(2)).map(String::from).collect()
}

#[test]
fn each_crate_depends_only_on_later_ones() {
    let table = table();
    for (index, directory) in table.iter().enumerate() {
        let later: Vec<&str> = table[index + 1..].iter().map(|it| it.rsplit('/').next().unwrap()).collect();
        let manifest = read(&format!("{directory}/Cargo.toml"));
        let section = manifest.lines().skip_while(|&line| line != "[dependencies]").skip(1);
        for name in section.take_while(|line| !line.starts_with('[')).filter_map(|line| line.strip_prefix("gantry-")) {
            let name = name.split(['.', ' ']).next().unwrap();
            assert!(later.contains(&name), "{directory} depends on {name}, which does not follow it in the table");
        }
    }
}

#[test]
fn the_table_has_every_crate() {
    let mut crates = BTreeSet::from(["stdmod".to_string()]);
    for parent in ["src", "backends"] {
        let entries = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(parent)).unwrap();
        crates.extend(entries.map(|entry| format!("{parent}/{}", entry.unwrap().file_name().display())));
    }
    assert_eq!(crates, table().into_iter().collect());
}
