//! What a body has that gc's does not.

use gantry_asm::SourceFile;
use gantry_object::{AsmSignature, Atom, AtomKind};

use crate::{ARM64, GoSide};

fn assemble(text: &str) -> Vec<Atom> {
    let signatures = [("f".into(), AsmSignature::default())].into_iter().collect();
    let side = GoSide { target: ARM64, signatures, ..GoSide::default() };
    side.assemble(&[SourceFile { name: "case.s".into(), text, patch: false }]).unwrap()
}

fn words(text: &str, name: &str) -> Vec<u32> {
    let atom = assemble(text).into_iter().find(|atom| atom.name == name).unwrap();
    atom.bytes.as_chunks().0.iter().map(|&bytes| u32::from_le_bytes(bytes)).collect()
}

#[test]
fn native_code_has_no_frame_and_keeps_r27() {
    let code = words("TEXT f<ABINative>(SB),4,$0; MOVD v(SB), R0; CALL (R0); RET", "f");
    // adrp x17; ldr x0, [x17]; blr x0; ret
    assert_eq!(code, [0x9000_0011, 0xf940_0220, 0xd63f_0000, 0xd65f_03c0]);
}

#[test]
fn an_adapter_saves_only_what_may_change() {
    let code = words("TEXT f(SB),4,$0; MOVD v(SB), R19; FMOVD R0, F9; RET", "f");
    // stp x29, x30; mov x29, sp; stp x19, x27; str d9; sub sp; bl
    assert_eq!(code[..6], [0xa9bf_7bfd, 0x9100_03fd, 0xa9bf_6ff3, 0xfc1f_0fe9, 0xd100_43ff, 0x9400_0000]);
}

#[test]
fn a_body_that_changes_r29_tells_where_its_return_address_is() {
    let depths = |body| {
        let AtomKind::Code(info) = assemble(&format!("TEXT g(SB),4,{body}")).remove(0).kind else { panic!() };
        info.frame_map
    };
    // The bytes of the prologue, and those of the statements before RET, each with their depth.
    assert_eq!(depths("$16; MOVD ZR, R29; RET"), [12, 0, 4, 3, 0]);
    assert_eq!(depths("$16; MOVD ZR, R29; CALL h(SB); RET"), [16, 0, 8, 3 + 2 * 40, 0]);
    assert_eq!(depths("$16; CALL h(SB); RET"), []);
    assert_eq!(depths("$0; MOVD ZR, R29; RET"), []);
}

/// Each of four levels checks the stack, and has the records of an adapter and a body. gc's leaf must keep the chain.
#[test]
fn frame_pointers_form_a_chain_through_recursion() {
    let atoms = assemble(
        "GLOBL state(SB),$32
        TEXT __morestack<ABINative>(SB),$0; MOVD (R21), R16; ADD $1, R16; MOVD R16, (R21)
            ADD $4, R30, R16; MOVD R9, R30; JMP (R16)
        TEXT leaf<>(SB),4,$32; RET
        TEXT f(SB),$0; CALL leaf<>(SB); MOVD (g), R0; TBNZ $2, R0, deep; CALL f(SB); RET
            deep: CALL count<ABINative>(SB); RET
        TEXT count<ABINative>(SB),$0; MOVD R29, R1; MOVD ZR, R0
            next: ADD $1, R0; MOVD (R1), R1; CBNZ R1, next; MOVD R0, 8(R21); RET
        TEXT start<ABINative>(SB),$0; MOVD $state(SB), R21; MOVD $-1, R0; MOVD R0, 16(R21); MOVD ZR, R29; CALL f(SB)
            MOVD 8(R21), R0; SUB $8, R0; MOVD $93, R8; SVC",
    );
    crate::adapters::run(ARM64, &atoms);
}

#[test]
fn no_operands_cause_a_panic() {
    let names = "ADD SUBW AND MOVD MOVD.P MOVB.W FMOVQ VMOVQ LDP STP.W UBFX BFI LSL MOVK VMOV VDUP VLD1 VST2.P VLD4R \
        VUSHR VTBL VFCVTL2 CASPD PRFM MSR TBZ ADR RET CALL WORD REM";
    let operands = "R1 R27 RSP ZR F1 V1.Q1 V1.D1 V31.B[15] [V31.D2,V0.D2] (R30,ZR) $0 $(1<<63) $~(1<<63) $1.5 \
        (1<<63)(RSP) $~(1<<63)(RSP) (R1)(R2<<63) x-(1<<63)(FP) v+1(SB) (1<<63)(PC) é";
    let operands: Vec<&str> = operands.split_whitespace().collect();
    let mut text = "TEXT f(SB),$0\n".to_owned();
    for name in names.split_whitespace() {
        for (index, first) in operands.iter().enumerate() {
            text += &format!("{name} {first}\n{name} {first}, R1, {}, R2\n", operands[(index + 1) % operands.len()]);
            text.extend(operands.iter().map(|second| format!("{name} {first}, {second}\n")));
            text += &format!("{name} {first}, R1, R2\n{name} {first}, V1.S4, V2.S4\n");
        }
    }
    let side = GoSide { target: ARM64, ..GoSide::default() };
    assert!(side.assemble(&[SourceFile { name: "case.s".into(), text: &text, patch: false }]).is_err());
}
