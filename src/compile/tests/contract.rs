//! What is said of a runtime that differs from the contract, and of a bug of ours.

use std::sync::Mutex;

use gantry_base::blame;
use gantry_compile::Goal;
use gantry_lir::{Backend, Code, Fault, Module};

use crate::compile;

fn breaches(path: &str, text: &str) -> Vec<String> {
    compile(path, text, Goal::Check).err().unwrap_or_default()
}

#[test]
fn a_constant_must_have_its_value() {
    let text = |limit| format!("package gc\nconst NumSizeClasses = 68\nconst MinSizeForMallocHeader = {limit}\n");
    assert_eq!(breaches("internal/runtime/gc", &text(512)), [""; 0]);
    assert_eq!(
        breaches("internal/runtime/gc", &text(256)),
        [
            "a.go:3:7: gantry cannot use this runtime: internal/runtime/gc.MinSizeForMallocHeader has 256 for its value, not 512"
        ]
    );
}

#[test]
fn a_changed_field_or_signature_is_named() {
    let text = "package maps
type Map struct { seed, used uintptr; directory *byte; _ [3]int }
func Lookup32(t, m *Map, key uint64) (*byte, bool) { return nil, false }
func Lookup64(t, m *Map, key uint64) (*byte, bool) { return nil, false }";
    let found = breaches("internal/runtime/maps", text).join("\n");
    for expected in [
        "maps.Map has 8 for the offset of used, not 0",
        "maps.Map has no field dirPtr",
        "maps.Iter is not declared",
        "maps.Lookup32 is a func(",
        "maps.LookupString is not declared",
    ] {
        assert!(found.contains(expected), "{expected} is not in:\n{found}");
    }
    assert!(!found.contains("Lookup64"), "{found}");
}

#[test]
fn a_backend_runs_under_the_name_of_its_package() {
    struct Witness(Mutex<Vec<String>>);
    impl Backend for Witness {
        fn generate(&self, _: Module) -> Result<Code, Fault> {
            self.0.lock().unwrap().extend(blame::current().map(|subject| subject.to_string()));
            Ok(Code::default())
        }

        fn print(&self, _: &Module) -> Result<String, Fault> {
            unreachable!()
        }
    }
    let witness = Witness(Mutex::default());
    compile("main", "package main\nfunc main() {}", Goal::Code(&witness)).unwrap();
    assert_eq!(witness.0.into_inner().unwrap(), ["main"]);
}
