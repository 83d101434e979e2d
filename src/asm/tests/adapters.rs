//! Runs adapters for random signatures, against a second account of the three conventions.
//!
//! A native caller passes known values to a body. The body checks them and either answers, or jumps on to a native
//! function that does.

use std::fmt::Write;
use std::os::unix::fs::PermissionsExt;

use gantry_asm::SourceFile;
use gantry_base::Map;
use gantry_object::{AsmClass, AsmScalar, AsmSignature, AsmValue, Atom, RelocKind};

use crate::GoSide;

const FUNCTIONS: u32 = 400;
const INTERNAL: [&str; 9] = ["AX", "BX", "CX", "DI", "SI", "R8", "R9", "R10", "R11"];
const CALLEE_SAVED: [&str; 6] = ["BX", "BP", "R12", "R13", "R14", "R15"];

struct Random(u64);

impl Random {
    fn below(&mut self, bound: u32) -> u32 {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 33) as u32 % bound
    }

    fn value(&mut self) -> AsmValue {
        if self.below(8) == 0 {
            let align = 1 << self.below(4);
            return AsmValue { size: (align * (2 + self.below(20))).into(), align, scalars: None };
        }
        let (mut end, mut align) = (0u32, 1);
        let scalars = (0..[0, 1, 1, 1, 1, 2, 3, 8][self.below(8) as usize]).map(|_| {
            let (class, size) = match self.below(3) {
                0 => (AsmClass::Pointer, 8),
                1 => (AsmClass::Float, 4 << self.below(2)),
                _ => (AsmClass::Integer, 1 << self.below(4)),
            };
            (end, align) = (end.next_multiple_of(size) + size, align.max(size));
            AsmScalar { offset: end - size, size, class }
        });
        let scalars = Some(scalars.collect());
        AsmValue { size: end.next_multiple_of(align).into(), align, scalars }
    }

    fn values(&mut self, bound: u32) -> Vec<AsmValue> {
        (0..self.below(bound)).map(|_| self.value()).collect()
    }
}

/// The scalars of a value, or the bytes of a block.
fn parts(value: &AsmValue) -> Vec<AsmScalar> {
    let byte = |offset| AsmScalar { offset, size: 1, class: AsmClass::Integer };
    value.scalars.clone().unwrap_or_else(|| (0..value.size as u32).map(byte).collect())
}

/// Code that writes or checks a known number in each part of some values.
struct Probe<'a> {
    text: &'a mut String,
    check: bool,
    count: i64,
}

impl Probe<'_> {
    fn part(&mut self, place: &str, size: u32) {
        self.count += 1;
        let number = (self.count * 0x1f3d_5b79) as i32 >> (32 - 8 * size.min(4));
        let suffix = ['B', 'W', 'L', 'Q'][size.ilog2() as usize];
        *self.text += &match (self.check, place.starts_with('X')) {
            (true, true) => format!("MOVQ {place}, -8(SP); CMP{suffix} -8(SP), ${number}; JNE fail(SB)\n"),
            (true, false) => format!("CMP{suffix} {place}, ${number}; JNE fail(SB)\n"),
            (false, true) => format!("MOVQ ${number}, -8(SP); MOVQ -8(SP), {place}\n"),
            (false, false) => format!("MOV{suffix} ${number}, {place}\n"),
        };
    }

    fn memory(&mut self, value: &AsmValue, base: &str, at: u64) {
        parts(value).iter().for_each(|part| self.part(&format!("{}({base})", at + u64::from(part.offset)), part.size));
    }

    fn registers(&mut self, value: &AsmValue, names: &[String]) {
        parts(value).iter().zip(names).for_each(|(part, name)| self.part(name, part.size));
    }

    /// Returns the end of the frame.
    fn go(&mut self, values: &[AsmValue], internal: bool, mut at: u64) -> u64 {
        let mut free = if internal { Free::new(&INTERNAL, 15) } else { Free::new(&[], 0) };
        for value in values {
            if let Some(names) = free.take_all(value).filter(|names| !names.is_empty()) {
                self.registers(value, &names);
            } else {
                at = at.next_multiple_of(value.align.into());
                self.memory(value, "SP", at);
                at += value.size;
            }
        }
        at.next_multiple_of(8)
    }

    fn native_params(&mut self, signature: &AsmSignature, mut stack: u64) {
        let mut free =
            Free::new(&["DI", "SI", "DX", "CX", "R8", "R9"][usize::from(result_registers(signature).is_none())..], 8);
        let mut place = |class| {
            free.take(class).unwrap_or_else(|| {
                stack += 8;
                format!("{}(SP)", stack - 8)
            })
        };
        for (index, value) in signature.params.iter().enumerate() {
            if let Some(scalars) = &value.scalars {
                scalars.iter().for_each(|scalar| self.part(&place(scalar.class), scalar.size));
                continue;
            }
            let pointer = place(AsmClass::Pointer);
            *self.text += &if self.check {
                format!("MOVQ {pointer}, R11\n")
            } else {
                format!("LEAQ blocks+{}(SB), R11; MOVQ R11, {pointer}\n", 256 * index)
            };
            self.memory(value, "R11", 0);
        }
    }

    fn native_results(&mut self, signature: &AsmSignature) {
        let (registers, mut at) = (result_registers(signature), 0u64);
        for (index, value) in signature.results.iter().enumerate() {
            at = at.next_multiple_of(value.align.into());
            match &registers {
                Some(names) => self.registers(value, &names[index]),
                None => self.memory(value, "DI", at),
            }
            at += value.size;
        }
    }
}

#[derive(Clone)]
struct Free(std::slice::Iter<'static, &'static str>, std::ops::Range<u32>);

impl Free {
    fn new(integers: &'static [&'static str], floats: u32) -> Free {
        Free(integers.iter(), 0..floats)
    }

    fn take(&mut self, class: AsmClass) -> Option<String> {
        if class == AsmClass::Float {
            self.1.next().map(|n| format!("X{n}"))
        } else {
            self.0.next().map(|name| name.to_string())
        }
    }

    fn take_all(&mut self, value: &AsmValue) -> Option<Vec<String>> {
        let mut rest = self.clone();
        let names = value.scalars.as_ref()?.iter().map(|scalar| rest.take(scalar.class)).collect::<Option<_>>()?;
        *self = rest;
        Some(names)
    }
}

fn result_registers(signature: &AsmSignature) -> Option<Vec<Vec<String>>> {
    let mut free = Free::new(&["AX", "DX", "CX"], 2);
    signature.results.iter().map(|value| free.take_all(value)).collect()
}

fn probe(text: &mut String, check: bool) -> Probe<'_> {
    Probe { text, check, count: 0 }
}

fn write_case(text: &mut String, index: u32, signature: &AsmSignature) -> std::fmt::Result {
    let (internal, forwards) = (index & 1 != 0, index & 2 != 0);
    let abi = if internal { "<ABIInternal>" } else { "" };
    writeln!(
        text,
        "TEXT caller{index}<ABINative>(SB),$0; SUBQ $1032, SP; MOVQ ${index}, case(SB); LEAQ results(SB), DI"
    )?;
    probe(text, false).native_params(signature, 0);
    CALLEE_SAVED.iter().try_for_each(|name| writeln!(text, "MOVQ $77, {name}"))?;
    writeln!(text, "CALL body{index}(SB); LEAQ results(SB), DI")?;
    CALLEE_SAVED.iter().try_for_each(|name| writeln!(text, "CMPQ {name}, $77; JNE fail(SB)"))?;
    probe(text, true).native_results(signature);
    writeln!(text, "ADDQ $1032, SP; RET")?;

    writeln!(text, "TEXT body{index}{abi}(SB),$0")?;
    // A body that may fail leaves assembly, which would hide the adapter's saving only what is changed.
    let mut checks = String::new();
    let results = probe(&mut checks, true).go(&signature.params, internal, 8);
    *text += &checks.replace("fail(SB)", "wrong");
    if index & 4 != 0 {
        writeln!(text, "CMPQ R14, (TLS); JNE wrong; MOVQ X15, R12; TESTQ R12, R12; JNE wrong; XORL BP, BP")?;
    }
    if forwards {
        writeln!(text, "JMP callee{index}{}(SB)", if internal { abi } else { "<ABI0>" })?;
    } else {
        probe(text, false).go(&signature.results, internal, results);
    }
    writeln!(text, "RET; wrong: MOVL $60, AX; MOVL $1, DI; SYSCALL")?;

    writeln!(text, "TEXT callee{index}<ABINative>(SB),$0; TESTB $8, SP; JEQ fail(SB); PCMPEQB X15, X15")?;
    probe(text, true).native_params(signature, 8);
    probe(text, false).native_results(signature);
    writeln!(text, "RET")
}

/// An executable with one segment, which starts at `start`.
fn link(atoms: &[Atom]) -> Vec<u8> {
    const BASE: u64 = 0x40_0000;
    let mut image = vec![0; 128];
    let mut addresses = Map::default();
    for atom in atoms {
        let start = image.len().next_multiple_of(atom.align as usize);
        assert!(addresses.insert(atom.name.as_str(), BASE + start as u64).is_none());
        image.resize(start, 0);
        image.extend(&atom.bytes);
        image.resize(start + atom.size as usize, 0);
    }
    for (atom, reloc) in atoms.iter().flat_map(|atom| atom.relocs.iter().map(move |reloc| (atom, reloc))) {
        assert_eq!(reloc.kind, RelocKind::Relative32);
        let place = addresses[atom.name.as_str()] + u64::from(reloc.offset);
        let distance = addresses[reloc.target.as_str()] as i64 + reloc.addend - place as i64;
        image[(place - BASE) as usize..][..4].copy_from_slice(&(distance as i32).to_le_bytes());
    }
    let size = image.len() as u64;
    let file = [0x01_0102_464c_457f, 0, 0x1_003e_0002, addresses["start"], 64, 0, 0x38_0040_0000_0000, 1];
    let segment = [0x7_0000_0001, 0, BASE, BASE, size, size, 0x1000];
    image.splice(..120, file.iter().chain(&segment).flat_map(|word: &u64| word.to_le_bytes()));
    image
}

/// The stack limit is -1, so every check calls `__morestack`, which counts and goes on. A wrong value prints its case.
const SUPPORT: &str = "
GLOBL case(SB),$8; GLOBL checks(SB),$8; GLOBL thread(SB),$256; GLOBL blocks(SB),$4096; GLOBL results(SB),$4096
TEXT __morestack<ABINative>(SB),$0; INCQ checks(SB); POPQ R10; INCQ R10; JMP R10
TEXT fail<ABINative>(SB),$0; MOVL $1, AX; MOVL $1, DI; MOVQ $case(SB), SI; MOVL $8, DX; SYSCALL; MOVL $60, AX; SYSCALL
TEXT start<ABINative>(SB),$0; MOVL $158, AX; MOVL $0x1002, DI; MOVQ $thread+8(SB), SI; SYSCALL
    MOVQ $-1, 0x70(FS); MOVQ $1234, (TLS); PCMPEQB X15, X15
";

#[test]
fn values_cross_adapters_in_both_directions() {
    let (mut random, mut side, mut text) = (Random(1), GoSide::default(), SUPPORT.to_owned());
    text.extend((0..FUNCTIONS).map(|index| format!("CALL caller{index}(SB)\n")));
    text += "CMPQ checks(SB), $0; JEQ fail(SB); MOVL $60, AX; MOVL $0, DI; SYSCALL\n";
    for index in 0..FUNCTIONS {
        let signature = AsmSignature { params: random.values(14), results: random.values(5) };
        write_case(&mut text, index, &signature).unwrap();
        side.signatures.extend(["body", "callee"].map(|role| (format!("{role}{index}").into(), signature.clone())));
    }
    let atoms = side.assemble(&[SourceFile { name: "adapters.s".into(), text: &text, patch: false }]).unwrap();

    let scratch = tempfile::tempdir().unwrap();
    let (image, program) = (scratch.path().join("image"), scratch.path().join("program"));
    std::fs::write(&image, link(&atoms)).unwrap();
    std::fs::set_permissions(&image, PermissionsExt::from_mode(0o755)).unwrap();
    // A child of another test may hold the written file open, and then it could not be run.
    assert!(std::process::Command::new("cp").args([&image, &program]).status().unwrap().success());
    let output = std::process::Command::new(program).output().unwrap();
    assert!(output.status.success(), "{output:?}");
}
