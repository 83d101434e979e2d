//! Which assembly is reported as a hazard, and the detour that avoids one.

use std::path::{Path, PathBuf};

use gantry_asm::{Assembled, Hazard, Package, SourceFile};
use gantry_contract::Target;
use gantry_object::{AsmClass, AsmScalar, AsmSignature, AsmValue};

use crate::oracle::{invent_go_macros, pinned_files, standard_files};
use crate::{AMD64, ARM64, GOROOT, GoSide};

/// Outside the runtime, which is exempt from some.
fn assemble(side: &GoSide, name: &str, text: &str) -> Assembled {
    let files = &[SourceFile { name: name.into(), text, patch: false }];
    gantry_asm::assemble(&Package { path: "p", files, dropped: &side.dropped, target: side.target }, side).unwrap()
}

#[test]
fn on_arm64() {
    use Hazard::*;
    let cases = [
        ("$0; CALL (R1); RET", Some(UnknownBranch)),
        ("$0; MOVD a+0(FP), R1; JMP (R1)", Some(UnknownBranch)),
        ("$0; ADR on, R1; ADD R0<<2, R1; JMP (R1); on: RET", None),
        ("$0; JMP (R30)", None),
        ("$0; CALL ·f(SB); RET", Some(UncheckedRecursion)),
        ("$0; MOVD R30, R0; CALL ·g(SB); RET", Some(HiddenCaller)),
        ("$8; CALL ·g(SB); MOVD (RSP), R0; RET", Some(HiddenCaller)),
        ("$8; CALL ·g(SB); MOVD 8(R29), R0; RET", Some(HiddenCaller)),
        ("$0; CALL ·g(SB); MOVD.P 16(RSP), R30; JMP ·g(SB)", Some(HiddenCaller)),
        ("$16; STP (R29, R30), 8(RSP); MOVD R0, R30; CALL ·g(SB); LDP 8(RSP), (R29, R30); RET", None),
        ("$0; SUB $64, RSP; MOVD R0, 56(RSP); CALL ·g(SB); ADD $64, RSP; RET", None),
        ("$0; SUB $64, RSP; MOVD 88(RSP), R0; CALL ·g(SB); ADD $64, RSP; RET", Some(HiddenCaller)),
        ("$0; MOVD $·v(SB), R0; RET", None),
        ("$0; DWORD $·v(SB)", Some(FixedAddress)),
    ];
    let side = GoSide { target: Target { movable: true, ..ARM64 }, ..GoSide::default() };
    for (body, expected) in cases {
        let found = assemble(&side, "case.s", &format!("TEXT ·f(SB),{body}")).hazard;
        assert_eq!(found.map(|(hazard, _)| hazard), expected, "{body}");
    }
}

#[test]
fn a_leaf_on_arm64_sees_its_real_caller() {
    let word =
        AsmValue { size: 8, align: 8, scalars: Some(vec![AsmScalar { offset: 0, size: 8, class: AsmClass::Integer }]) };
    let signature = AsmSignature { params: Vec::new(), results: vec![word.clone(), word] };
    let side =
        GoSide { target: ARM64, signatures: [("p.f".into(), signature)].into_iter().collect(), ..GoSide::default() };
    let text = "TEXT ·f(SB),4,$0; MOVD R30, pc+0(FP); MOVD R29, fp+8(FP); MOVD ZR, R19; RET
        TEXT start<ABINative>(SB),$0; MOVD $5, R29; MOVD $7, R19; CALL ·f(SB)
        back: ADR back, R2; CMP R0, R2; CCMP EQ, R1, $5, $0; CCMP EQ, R19, $7, $0; CSET NE, R0; MOVD $93, R8; SVC";
    let assembled = assemble(&side, "case.s", text);
    assert!(assembled.hazard.is_none());
    crate::adapters::run(ARM64, &assembled.atoms);
}

/// Twins may be in directories that are named for their processors.
fn directory(path: &Path) -> PathBuf {
    path.parent().unwrap().iter().filter(|&name| name != "amd64" && name != "arm64").collect()
}

/// The directories in which some file has a hazard.
fn with_hazards(target: Target, files: &[PathBuf]) -> Vec<PathBuf> {
    let has_hazard = |path: &&PathBuf| {
        let side = GoSide { target, macros: invent_go_macros(path), ..GoSide::default() };
        assemble(&side, path.to_str().unwrap(), &std::fs::read_to_string(path).unwrap()).hazard.is_some()
    };
    let outside_runtime = files.iter().filter(|path| path.parent() != Some(&GOROOT.join("src/runtime")));
    outside_runtime.filter(has_hazard).map(|path| directory(path)).collect()
}

fn expect_none_only_on_arm64(files: fn(Target) -> Vec<PathBuf>) {
    let mut found = with_hazards(ARM64, &files(ARM64));
    let mut twins = files(AMD64);
    twins.retain(|path| found.contains(&directory(path)));
    let excused = with_hazards(AMD64, &twins);
    found.retain(|directory| !excused.contains(directory));
    assert!(found.is_empty(), "{found:?}");
}

#[test]
fn the_standard_library_has_none_only_on_arm64() {
    expect_none_only_on_arm64(standard_files);
}

#[test]
#[ignore = "downloads the pinned modules"]
fn the_pinned_modules_have_none_only_on_arm64() {
    expect_none_only_on_arm64(pinned_files);
}
