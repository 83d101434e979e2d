//! The text of the adapters' test, for amd64.

use crate::adapters::{Language, Place};

const CALLEE_SAVED: [&str; 6] = ["BX", "BP", "R12", "R13", "R14", "R15"];

pub const LANGUAGE: Language = Language {
    target: crate::AMD64,
    internal: (&["AX", "BX", "CX", "DI", "SI", "R8", "R9", "R10", "R11"], 15),
    arguments: (&["DI", "SI", "DX", "CX", "R8", "R9"], 8),
    results: (&["AX", "DX", "CX"], 2),
    stack_pointer: "SP",
    return_address: 8,
    pointer: "R11",
    part,
    move_word: |from, to| format!("MOVQ {from}, {to}\n"),
    open_frame: "SUBQ $1032, SP",
    close_frame: "ADDQ $1032, SP",
    mark_saved: || CALLEE_SAVED.map(|name| format!("MOVQ $77, {name}\n")).concat(),
    check_saved: || CALLEE_SAVED.map(|name| format!("CMPQ {name}, $77; JNE fail(SB)\n")).concat(),
    use_registers: "CMPQ R14, (TLS); JNE wrong; MOVQ X15, R12; TESTQ R12, R12; JNE wrong; XORL BP, BP",
    enter_callee: "TESTB $8, SP; JEQ fail(SB); PCMPEQB X15, X15",
    exit: "MOVL $60, AX; MOVL $1, DI; SYSCALL",
    start: START,
    finish: "CMPQ checks(SB), $0; JEQ fail(SB); MOVL $60, AX; MOVL $0, DI; SYSCALL",
};

const START: &str = "
TEXT __morestack<ABINative>(SB),$0; INCQ checks(SB); POPQ R10; INCQ R10; JMP R10
TEXT fail<ABINative>(SB),$0; MOVL $1, AX; MOVL $1, DI; MOVQ $case(SB), SI; MOVL $8, DX; SYSCALL; MOVL $60, AX; SYSCALL
TEXT start<ABINative>(SB),$0; MOVL $158, AX; MOVL $0x1002, DI; MOVQ $thread+8(SB), SI; SYSCALL
    MOVQ $-1, 0x70(FS); MOVQ $1234, (TLS); PCMPEQB X15, X15
";

fn part(place: Place, size: u32, number: i32, check: bool) -> String {
    let suffix = ['B', 'W', 'L', 'Q'][size.ilog2() as usize];
    match (check, place) {
        (true, Place::Float(n)) => format!("MOVQ X{n}, -8(SP); CMP{suffix} -8(SP), ${number}; JNE wrong\n"),
        (true, place) => format!("CMP{suffix} {place}, ${number}; JNE wrong\n"),
        (false, Place::Float(n)) => format!("MOVQ ${number}, -8(SP); MOVQ -8(SP), X{n}\n"),
        (false, place) => format!("MOV{suffix} ${number}, {place}\n"),
    }
}
