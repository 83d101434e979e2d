//! The functions that do not check the stack fit in the room below its limit.

use std::collections::HashMap;
use std::path::Path;
use std::process::Command;

use gantry_contract::Architecture;

use crate::project::{GANTRY, succeed};

struct Function<'a> {
    /// With the return address.
    frame: u64,
    callees: Vec<&'a str>,
}

fn x86_functions(listing: &str) -> HashMap<&str, Function<'_>> {
    let (mut functions, mut current) = (HashMap::<_, Function>::new(), "");
    for line in listing.lines() {
        if let Some((_, name)) = line.strip_suffix(">:").and_then(|label| label.split_once(" <")) {
            current = name;
        }
        let Some((_, instruction)) = line.split_once('\t') else { continue };
        let function = functions.entry(current).or_insert(Function { frame: 8, callees: Vec::new() });
        let (mnemonic, operands) = instruction.split_once(' ').unwrap_or((instruction, ""));
        let reserved = operands.trim().strip_prefix("$0x").and_then(|rest| rest.strip_suffix(",%rsp"));
        let target = operands.strip_suffix('>').and_then(|rest| rest.split_once(" <")).map(|(_, name)| name);
        match (mnemonic, reserved, target) {
            ("push", ..) => function.frame += 8,
            ("sub", Some(bytes), _) if bytes.len() < 8 => function.frame += u64::from_str_radix(bytes, 16).unwrap(),
            ("call" | "jmp", _, Some(name)) if !name.contains("+0x") => function.callees.push(name),
            _ => {}
        }
    }
    functions
}

fn arm64_function(instructions: &[String]) -> Function<'_> {
    let reserved = |line: &String| {
        let bytes = line.strip_prefix("sub sp, sp, #0x").or(line.split_once("[sp, #-0x").map(|(_, rest)| rest))?;
        let number = u64::from_str_radix(bytes.split([' ', ',', ']']).next()?, 16).ok()?;
        Some(if bytes.contains("lsl #12") { number << 12 } else { number })
    };
    let calls = instructions.iter().filter(|line| line.starts_with("b ") || line.starts_with("bl "));
    let targets = calls.filter_map(|line| line.strip_suffix('>')?.split_once(" <").map(|(_, name)| name));
    let callees = targets.filter(|name| !name.contains("+0x")).collect();
    Function { frame: instructions.iter().filter_map(reserved).sum(), callees }
}

struct Depths<'a> {
    functions: &'a HashMap<&'a str, Function<'a>>,
    known: HashMap<&'a str, u64>,
}

impl<'a> Depths<'a> {
    fn is_checked(&self, name: &str) -> bool {
        self.functions[name].callees.contains(&"__morestack")
    }

    /// The bytes that a call takes before a check has passed.
    fn of(&mut self, name: &'a str) -> u64 {
        let Some(function) = self.functions.get(name) else { return 0 };
        if self.is_checked(name) {
            let slow_path = ["__morestack", "runtime.callFromPrologue", "runtime.growStack", "runtime.systemstack"];
            return slow_path.iter().map(|&step| self.functions[step].frame).sum();
        }
        if let Some(&depth) = self.known.get(name) {
            return depth;
        }
        self.known.insert(name, 0);
        // What these call runs on another stack, and a fatal error may use all that is left.
        let leaves = matches!(name, "runtime.systemstack" | "runtime.mcall" | "runtime.throw" | "runtime.sigtramp");
        let below = function.callees.iter().filter(|_| !leaves).map(|callee| self.of(callee)).max().unwrap_or(0);
        self.known.insert(name, function.frame + below);
        self.known[name]
    }
}

fn assert_fits(flags: &[&str]) {
    let checkout = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let sizes = std::fs::read_to_string(checkout.join("patches/runtime/stacksizes.go")).unwrap();
    let guard: u64 = sizes.lines().find_map(|line| line.trim().strip_prefix("stackGuard = ")).unwrap().parse().unwrap();
    let scratch = tempfile::tempdir().unwrap();
    let program = scratch.path().join("program");
    let mut build = Command::new(GANTRY);
    build.env("GANTRY_CACHE", Path::new(env!("CARGO_TARGET_TMPDIR")).join("programs-cache")).env("GANTRY_VERIFY", "1");
    build.current_dir(checkout.join("tests/programs/runtime-services"));
    succeed(build.arg("build").args(flags).arg("-o").arg(&program).arg("main.go"));

    let (target, listing, by_name) = (gantry_suite::target(), &mut String::new(), &mut HashMap::new());
    let functions = match target.architecture {
        Architecture::Amd64 => {
            let printed = Command::new("objdump").args(["-d", "--no-show-raw-insn"]).arg(program).output().unwrap();
            *listing = String::from_utf8(printed.stdout).unwrap();
            x86_functions(listing)
        }
        Architecture::Arm64 => {
            *by_name = crate::arm64::disassemble(&program);
            by_name.iter().map(|(name, instructions)| (name.as_str(), arm64_function(instructions))).collect()
        }
    };
    let mut depths = Depths { functions: &functions, known: HashMap::new() };
    // The adapter of an assembly function checks for its body.
    let is_entered = |name: &&&str| !name.ends_with(".abi0") && !name.ends_with(".abiinternal") && !name.contains('<');
    let (depth, name) = functions.keys().filter(is_entered).map(|&name| (depths.of(name), name)).max().unwrap();
    assert!(depth > 256, "no frame was understood");
    let small_frame = u64::from(target.machine().stack_check.small_frame);
    assert!(small_frame + depth <= guard, "{name} takes {depth} bytes without a check, with {flags:?}");
}

#[test]
fn debug_code_stays_within_the_guard() {
    assert_fits(&[]);
    assert_fits(&["-gcflags=all=-N -l"]);
}

#[test]
#[cfg(feature = "llvm")]
fn release_code_stays_within_the_guard() {
    assert_fits(&["--release"]);
}
