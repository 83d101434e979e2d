//! Runs adapters for random signatures, against a second account of the three conventions.
//!
//! A native caller passes known values to a body. The body checks them and either answers, or calls or jumps on to a
//! native function that does.

use std::fmt::{self, Write};
use std::os::unix::fs::PermissionsExt;

use gantry_asm::SourceFile;
use gantry_base::Map;
use gantry_contract::Target;
use gantry_object::{AsmClass, AsmScalar, AsmSignature, AsmValue, Atom};

use crate::GoSide;

const FUNCTIONS: u32 = 400;
/// Of bodies, in bytes: none, each parity, and each way to open one.
const FRAMES: [u32; 7] = [0, 0, 0, 16, 24, 1024, 70_008];

/// The integer registers, and the number of float registers.
type Bank = (&'static [&'static str], u32);

/// What the test's text must know of a processor. A check that fails goes to the label `wrong`.
pub struct Language {
    pub target: Target,
    pub internal: Bank,
    pub arguments: Bank,
    pub results: Bank,
    pub stack_pointer: &'static str,
    /// The bytes that a call pushes.
    pub return_address: u64,
    /// A register for the address of a block.
    pub pointer: &'static str,
    /// Writes or checks a number of this size.
    pub part: fn(Place, u32, i32, bool) -> String,
    pub move_word: fn(&str, &str) -> String,
    /// For a native caller.
    pub open_frame: &'static str,
    pub close_frame: &'static str,
    pub mark_saved: fn() -> String,
    pub check_saved: fn() -> String,
    /// For a body: checks the registers that gc sets, and changes callee-saved ones.
    pub use_registers: &'static str,
    /// For a native callee: checks its state, and changes what it may.
    pub enter_callee: &'static str,
    pub exit: &'static str,
    /// The stack limit is -1, so every check calls `__morestack`, which counts and goes on. `fail` prints the case.
    pub start: &'static str,
    pub finish: &'static str,
}

#[derive(Clone)]
pub enum Place {
    /// Memory, or an integer register.
    Named(String),
    Float(u32),
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Place::Named(text) => f.write_str(text),
            Place::Float(_) => unreachable!("each processor spells these itself"),
        }
    }
}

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
    language: &'a Language,
    text: &'a mut String,
    check: bool,
    count: i64,
}

impl Probe<'_> {
    fn part(&mut self, place: Place, size: u32) {
        self.count += 1;
        let number = (self.count * 0x1f3d_5b79) as i32 >> (32 - 8 * size.min(4));
        *self.text += &(self.language.part)(place, size, number, self.check);
    }

    /// `prefix` and `base` are the text around an offset.
    fn memory(&mut self, value: &AsmValue, (prefix, base): (&str, &str), at: u64) {
        for part in parts(value) {
            self.part(Place::Named(format!("{prefix}{}({base})", at + u64::from(part.offset))), part.size);
        }
    }

    fn registers(&mut self, value: &AsmValue, names: &[Place]) {
        parts(value).iter().zip(names).for_each(|(part, name)| self.part(name.clone(), part.size));
    }

    /// Returns the end of the frame.
    fn go(&mut self, values: &[AsmValue], internal: bool, frame: (&str, &str), mut at: u64) -> u64 {
        let mut free = Free::new(if internal { self.language.internal } else { (&[], 0) });
        for value in values {
            if let Some(names) = free.take_all(value).filter(|names| !names.is_empty()) {
                self.registers(value, &names);
            } else {
                at = at.next_multiple_of(value.align.into());
                self.memory(value, frame, at);
                at += value.size;
            }
        }
        at.next_multiple_of(8)
    }

    fn native_params(&mut self, signature: &AsmSignature, mut stack: u64) {
        let language = self.language;
        let mut free = Free::new(language.arguments);
        if result_registers(language, signature).is_none() {
            free.take(AsmClass::Pointer);
        }
        let mut place = |class| {
            free.take(class).unwrap_or_else(|| {
                stack += 8;
                Place::Named(format!("{}({})", stack - 8, language.stack_pointer))
            })
        };
        for (index, value) in signature.params.iter().enumerate() {
            if let Some(scalars) = &value.scalars {
                scalars.iter().for_each(|scalar| self.part(place(scalar.class), scalar.size));
                continue;
            }
            let pointer = place(AsmClass::Pointer).to_string();
            if self.check {
                *self.text += &(language.move_word)(&pointer, language.pointer);
            } else {
                *self.text += &(language.move_word)(&format!("$blocks+{}(SB)", 256 * index), language.pointer);
                *self.text += &(language.move_word)(language.pointer, &pointer);
            }
            self.memory(value, ("", language.pointer), 0);
        }
    }

    fn native_results(&mut self, signature: &AsmSignature) {
        let (registers, mut at) = (result_registers(self.language, signature), 0u64);
        for (index, value) in signature.results.iter().enumerate() {
            at = at.next_multiple_of(value.align.into());
            match &registers {
                Some(names) => self.registers(value, &names[index]),
                None => self.memory(value, ("", self.language.arguments.0[0]), at),
            }
            at += value.size;
        }
    }
}

#[derive(Clone)]
struct Free(std::slice::Iter<'static, &'static str>, std::ops::Range<u32>);

impl Free {
    fn new((integers, floats): Bank) -> Free {
        Free(integers.iter(), 0..floats)
    }

    fn take(&mut self, class: AsmClass) -> Option<Place> {
        if class == AsmClass::Float {
            self.1.next().map(Place::Float)
        } else {
            self.0.next().map(|name| Place::Named(name.to_string()))
        }
    }

    fn take_all(&mut self, value: &AsmValue) -> Option<Vec<Place>> {
        let mut rest = self.clone();
        let names = value.scalars.as_ref()?.iter().map(|scalar| rest.take(scalar.class)).collect::<Option<_>>()?;
        *self = rest;
        Some(names)
    }
}

fn result_registers(language: &Language, signature: &AsmSignature) -> Option<Vec<Vec<Place>>> {
    let mut free = Free::new(language.results);
    signature.results.iter().map(|value| free.take_all(value)).collect()
}

impl Language {
    fn probe<'a>(&'a self, text: &'a mut String, check: bool) -> Probe<'a> {
        Probe { language: self, text, check, count: 0 }
    }

    fn write_caller(&self, text: &mut String, index: u32, signature: &AsmSignature) -> fmt::Result {
        let point_at_results = |register| (self.move_word)("$results(SB)", register);
        writeln!(text, "TEXT caller{index}<ABINative>(SB),$0; {}", self.open_frame)?;
        *text += &(self.move_word)(&format!("${index}"), "case(SB)");
        *text += &point_at_results(self.arguments.0[0]);
        self.probe(text, false).native_params(signature, 0);
        writeln!(text, "{}CALL body{index}(SB)\n{}", (self.mark_saved)(), (self.check_saved)())?;
        if result_registers(self, signature).is_none() {
            *text += &point_at_results(self.arguments.0[0]);
        }
        self.probe(text, true).native_results(signature);
        writeln!(text, "{}; RET; wrong: JMP fail(SB)", self.close_frame)
    }

    fn write_body(&self, text: &mut String, index: u32, signature: &AsmSignature) -> fmt::Result {
        const ARGUMENTS: (&str, &str) = ("value+", "FP");
        let (internal, forwards, calls) = (index & 1 != 0, index & 2 != 0, index & 8 != 0);
        let abi = if internal { "<ABIInternal>" } else { "" };
        let callee = format!("callee{index}{}(SB)", if internal { abi } else { "<ABI0>" });
        let own_size = FRAMES[index as usize % FRAMES.len()];
        // Room for the arguments of a call.
        let size = own_size + if forwards && calls { 4096 } else { 0 };
        writeln!(text, "TEXT body{index}{abi}(SB),${size}")?;
        let results = self.probe(text, true).go(&signature.params, internal, ARGUMENTS, 0);
        if index & 4 != 0 {
            writeln!(text, "{}", self.use_registers)?;
        }
        if forwards && calls {
            let (outgoing, start) = (("", self.stack_pointer), 8 - self.return_address);
            let results = self.probe(text, false).go(&signature.params, internal, outgoing, start);
            writeln!(text, "CALL {callee}")?;
            self.probe(text, true).go(&signature.results, internal, outgoing, results);
        } else if forwards {
            writeln!(text, "RET {callee}")?;
        } else if calls {
            writeln!(text, "CALL leaf<>(SB)")?;
        }
        self.probe(text, false).go(&signature.results, internal, ARGUMENTS, results);
        // A jump to `fail` would leave assembly, which would hide the adapter's saving only what is changed.
        writeln!(text, "RET; wrong: {}", self.exit)
    }

    fn write_callee(&self, text: &mut String, index: u32, signature: &AsmSignature) -> fmt::Result {
        writeln!(text, "TEXT callee{index}<ABINative>(SB),$0; {}", self.enter_callee)?;
        self.probe(text, true).native_params(signature, self.return_address);
        self.probe(text, false).native_results(signature);
        writeln!(text, "RET; wrong: JMP fail(SB)")
    }
}

/// An executable with one segment, which starts at `start`.
fn link(target: Target, atoms: &[Atom]) -> Vec<u8> {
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
        let place = addresses[atom.name.as_str()] + u64::from(reloc.offset);
        let address = addresses[reloc.target.as_str()].wrapping_add_signed(reloc.addend);
        assert!(reloc.kind.apply(&mut image[(place - BASE) as usize..], address, place));
    }
    let size = image.len() as u64;
    let kind = 0x1_0000_0002 | u64::from(target.machine().elf_machine) << 16;
    let file = [0x01_0102_464c_457f, 0, kind, addresses["start"], 64, 0, 0x38_0040_0000_0000, 1];
    let segment = [0x7_0000_0001, 0, BASE, BASE, size, size, 0x1000];
    image.splice(..120, file.iter().chain(&segment).flat_map(|word: &u64| word.to_le_bytes()));
    image
}

const SHARED: &str = "
GLOBL case(SB),$8; GLOBL checks(SB),$8; GLOBL thread(SB),$256; GLOBL blocks(SB),$4096; GLOBL results(SB),$4096
TEXT leaf<>(SB),4,$16; RET
";

/// Runs the atoms from `start` on, and expects the exit status 0.
pub fn run(target: Target, atoms: &[Atom]) {
    let scratch = tempfile::tempdir().unwrap();
    let (image, program) = (scratch.path().join("image"), scratch.path().join("program"));
    std::fs::write(&image, link(target, atoms)).unwrap();
    std::fs::set_permissions(&image, PermissionsExt::from_mode(0o755)).unwrap();
    // A child of another test may hold the written file open, and then it could not be run.
    assert!(std::process::Command::new("cp").args([&image, &program]).status().unwrap().success());
    let emulator = format!("qemu-{}", target.machine().triple.split('-').next().unwrap());
    let mut command =
        std::process::Command::new(if target == Target::HOST { program.as_os_str() } else { emulator.as_ref() });
    let output = command.args((target != Target::HOST).then_some(&program)).output().unwrap();
    assert!(output.status.success(), "{output:?}");
}

fn values_cross_adapters_in_both_directions(language: &Language) {
    let (mut random, mut side) = (Random(1), GoSide { target: language.target, ..GoSide::default() });
    let mut text = format!("{SHARED}{}", language.start);
    text.extend((0..FUNCTIONS).map(|index| format!("CALL caller{index}(SB)\n")));
    writeln!(text, "{}", language.finish).unwrap();
    for index in 0..FUNCTIONS {
        let signature = AsmSignature { params: random.values(14), results: random.values(5) };
        for write in [Language::write_caller, Language::write_body, Language::write_callee] {
            write(language, &mut text, index, &signature).unwrap();
        }
        side.signatures.extend(["body", "callee"].map(|role| (format!("{role}{index}").into(), signature.clone())));
    }
    let atoms = side.assemble(&[SourceFile { name: "adapters.s".into(), text: &text, patch: false }]).unwrap();
    run(language.target, &atoms);
}

#[test]
fn on_amd64() {
    values_cross_adapters_in_both_directions(&crate::x86::program::LANGUAGE);
}

#[test]
fn on_arm64() {
    values_cross_adapters_in_both_directions(&crate::arm64::program::LANGUAGE);
}
