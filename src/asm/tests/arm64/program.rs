//! The text of the adapters' test, for arm64.

use crate::adapters::{Language, Place};

const INTEGERS: [&str; 16] =
    ["R0", "R1", "R2", "R3", "R4", "R5", "R6", "R7", "R8", "R9", "R10", "R11", "R12", "R13", "R14", "R15"];
const NATIVE: (&[&str], u32) = (INTEGERS.split_at(8).0, 8);

pub const LANGUAGE: Language = Language {
    target: crate::ARM64,
    internal: (&INTEGERS, 16),
    arguments: NATIVE,
    results: NATIVE,
    stack_pointer: "RSP",
    return_address: 0,
    pointer: "R8",
    part,
    move_word: |from, to| format!("MOVD {from}, R16; MOVD R16, {to}\n"),
    open_frame: "MOVD.W R30, -16(RSP); SUB $1024, RSP",
    close_frame: "ADD $1024, RSP; MOVD.P 16(RSP), R30",
    mark_saved: || callee_saved().map(|place| part(place, 8, 77, false)).collect(),
    check_saved: || callee_saved().map(|place| part(place, 8, 77, true)).collect::<String>() + GOROUTINE_CHECK,
    use_registers: "MOVD $thread(SB), R19; CMP R19, g; BNE wrong; MOVD ZR, R21; MOVD ZR, R29; MOVD checks(SB), R25
        VLD1 (g), [V16.B16]; FMOVD F15, F17; VEOR V15.B16, V15.B16, V15.B16; FMOVD F17, F15",
    enter_callee: "MOVD RSP, R16; TST $15, R16; BNE wrong; MOVD $thread(SB), R16; CMP R16, R21; BNE wrong
        STP (ZR, ZR), -16(RSP)",
    exit: "MOVD $93, R8; MOVD $1, R0; SVC",
    start: START,
    finish: "MOVD checks(SB), R0; CMP $0, R0; CSET EQ, R0; MOVD $93, R8; SVC",
};

const GOROUTINE_CHECK: &str = "MOVD $thread(SB), R16; CMP R16, R21; BNE wrong\n";

const START: &str = "
TEXT __morestack<ABINative>(SB),$0; MOVD checks(SB), R16; ADD $1, R16; MOVD R16, checks(SB)
    ADD $4, R30, R16; MOVD R9, R30; JMP (R16)
TEXT fail<ABINative>(SB),$0; MOVD $64, R8; MOVD $1, R0; MOVD $case(SB), R1; MOVD $8, R2; SVC; MOVD $93, R8; SVC
TEXT start<ABINative>(SB),$0; MOVD $thread(SB), R21; MOVD $-1, R0; MOVD R0, 16(R21)
";

fn callee_saved() -> impl Iterator<Item = Place> {
    let integers = ["R19", "R20", "R22", "R23", "R24", "R25", "R26", "R27", "g", "R29"];
    integers.into_iter().map(|name| Place::Named(name.into())).chain((8..16).map(Place::Float))
}

fn part(place: Place, size: u32, number: i32, check: bool) -> String {
    let mover = ["MOVB", "MOVH", "MOVW", "MOVD"][size.ilog2() as usize];
    let compare = format!("{mover} R16, R16; MOVD ${number}, R17; CMP R17, R16; BNE wrong");
    match (check, place) {
        (true, Place::Float(n)) => format!("FMOVD F{n}, R16; {compare}\n"),
        (true, place) => format!("{mover} {place}, R16; {compare}\n"),
        (false, Place::Float(n)) => format!("MOVD ${number}, R16; FMOVD R16, F{n}\n"),
        (false, place) => format!("MOVD ${number}, R16; {mover} R16, {place}\n"),
    }
}
