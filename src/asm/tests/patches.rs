//! Which symbols a package defines, and what its references mean.

use gantry_asm::SourceFile;
use gantry_object::{AsmSignature, Atom, AtomKind, Linkage, PointerMask};

use crate::{AMD64, ARM64, GoSide};

fn assemble(side: &GoSide, upstream: &str, patch: &str) -> Vec<Atom> {
    let file = |name: &str, text, patch| SourceFile { name: name.into(), text, patch };
    side.assemble(&[file("upstream.s", upstream, false), file("patch.s", patch, true)]).unwrap()
}

fn declaring(functions: &[&str]) -> GoSide {
    GoSide {
        signatures: functions.iter().map(|&name| (name.into(), AsmSignature::default())).collect(),
        ..GoSide::default()
    }
}

fn names(atoms: &[Atom]) -> Vec<&str> {
    let mut names: Vec<_> = atoms.iter().map(|atom| atom.name.as_str()).collect();
    names.sort();
    names
}

fn find<'a>(atoms: &'a [Atom], name: &str) -> &'a Atom {
    atoms.iter().find(|atom| atom.name == name).unwrap()
}

fn targets<'a>(atoms: &'a [Atom], name: &str) -> Vec<&'a str> {
    find(atoms, name).relocs.iter().map(|reloc| reloc.target.as_str()).collect()
}

#[test]
fn replaced_and_dropped_definitions_are_never_encoded() {
    let side = GoSide { dropped: ["runtime.gone".into(), "local<>".into()].into_iter().collect(), ..GoSide::default() };
    let upstream = "TEXT ·f<ABIInternal>(SB),$0; NONSENSE 0x; TEXT ·gone(SB),$x; 1; TEXT local<>(SB),$0; ?
        DATA ·v(SB)/1,$1; GLOBL ·v(SB),$1; TEXT ·kept(SB),$0; RET";
    let atoms = assemble(&side, upstream, "TEXT ·f<ABINative>(SB),$0; CALL AX; RET; GLOBL ·v(SB),$8; DATA ·v(SB)/1,$2");
    assert_eq!(names(&atoms), ["runtime.f", "runtime.kept.abi0", "runtime.v"]);
    assert_eq!(find(&atoms, "runtime.f").bytes, [0xff, 0xd0, 0xc3]);
    assert_eq!((find(&atoms, "runtime.v").size, &find(&atoms, "runtime.v").bytes[..]), (8, &[2][..]));
}

#[test]
fn references_follow_the_convention_of_their_code() {
    let side = declaring(&["runtime.f", "a/b.compiled"]);
    let upstream = "TEXT ·f(SB),4,$0; CALL a∕b·compiled(SB); CALL c·hidden(SB); MOVQ $·f(SB),AX; MOVQ c·v(SB),AX; RET";
    let patch = "TEXT start<ABINative>(SB),$0; CALL ·f(SB); CALL ·f<ABI0>(SB); MOVQ 0x70(FS),AX";
    let atoms = assemble(&side, upstream, patch);
    assert_eq!(names(&atoms), ["a/b.compiled.abi0", "runtime.f", "runtime.f.abi0", "start"]);
    assert_eq!(targets(&atoms, "runtime.f.abi0"), ["a/b.compiled.abi0", "c.hidden.abi0", "runtime.f.abi0", "c.v"]);
    assert_eq!(targets(&atoms, "start"), ["runtime.f", "runtime.f.abi0"]);
    assert_eq!(find(&atoms, "a/b.compiled.abi0").linkage, Linkage::Mergeable);
}

#[test]
fn other_packages_can_call_by_abi0() {
    let atoms = assemble(
        &declaring(&["runtime.f", "runtime.j"]),
        "TEXT ·f<ABIInternal>(SB),$0; RET; TEXT ·j(SB),$0; JMP c·k(SB)",
        "",
    );
    assert_eq!(
        names(&atoms),
        ["c.k.abi0", "runtime.f", "runtime.f.abi0", "runtime.f.abiinternal", "runtime.j", "runtime.j.abi0"]
    );
}

#[test]
fn local_symbols_belong_to_their_file() {
    let atoms = assemble(&GoSide::default(), "GLOBL t<>(SB),8,$1", "GLOBL t<>(SB),8,$2");
    assert_ne!(atoms[0].name, atoms[1].name);
}

#[test]
fn variables_take_their_pointers_from_go() {
    let masks = ["runtime.a", "runtime.b"].map(|name| (name.into(), PointerMask(vec![2])));
    let side = GoSide { masks: masks.into_iter().collect(), ..GoSide::default() };
    let atoms = assemble(&side, "GLOBL ·a(SB),$16; GLOBL ·b(SB),16,$16; GLOBL ·c(SB),8,$100", "");
    let kinds: Vec<_> = atoms.into_iter().map(|atom| (atom.kind, atom.align)).collect();
    let variable = |mask| (AtomKind::Variable(PointerMask(mask)), 16);
    assert_eq!(kinds, [variable(vec![2]), variable(vec![]), (AtomKind::Constant, 32)]);
}

#[test]
fn code_has_the_line_where_a_macro_is_used_and_keeps_flags() {
    let atoms = assemble(
        &GoSide::default(),
        "#define TWO CLC \\\n STC\nTEXT f(SB),$8\n TWO\n\n MOVQ $0, AX\n PCALIGN $64\n RET",
        "",
    );
    let AtomKind::Code(info) = &atoms[0].kind else { panic!() };
    let rows: Vec<_> = info.lines.iter().map(|row| (row.offset, row.site.line)).collect();
    assert_eq!(rows, [(0, 3), (8, 4), (10, 6), (15, 7), (64, 8)]);
    assert_eq!((&atoms[0].bytes[10..15], atoms[0].align), (&[0xb8, 0, 0, 0, 0][..], 64));
}

#[test]
fn macros_tell_the_target() {
    let macros = ["GOOS_linux", "GOARCH_amd64", "GOARCH_arm64", "GOAMD64_v1", "GOAMD64_v3", "GOARM64_LSE"];
    let text = macros.map(|name| format!("#ifdef {name}\nGLOBL {}(SB),$1\n#endif\n", name.to_lowercase())).concat();
    let cases = [
        (AMD64, "v1", "goamd64_v1 goarch_amd64 goos_linux"),
        (AMD64, "v3", "goamd64_v3 goarch_amd64 goos_linux"),
        (ARM64, "v8.0", "goarch_arm64 goos_linux"),
        (ARM64, "v8.1", "goarch_arm64 goarm64_lse goos_linux"),
    ];
    for (target, level, expected) in cases {
        let side = GoSide { target: target.at_level(level).unwrap(), ..GoSide::default() };
        assert_eq!(names(&assemble(&side, &text, "")).join(" "), expected);
    }
}
