//! Plants a miscompile in a finished executable, to show that the comparison notices. The compiler has no part in it.

use std::fs;
use std::io::{Error, Result};
use std::path::Path;
use std::process::Command;

/// A wrong choice of x86 instruction, made wherever a case uses that instruction.
pub struct Miscompile {
    pub name: &'static str,
    mnemonic: &'static str,
    /// The byte after the `0f` escape, and what it becomes.
    opcode: (u8, u8),
}

pub const MISCOMPILES: &[Miscompile] = &[
    Miscompile { name: "a 16-bit integer is extended without its sign", mnemonic: "movsw", opcode: (0xbf, 0xb7) },
    Miscompile { name: "a float32 is added, not subtracted", mnemonic: "subss", opcode: (0x5c, 0x58) },
    Miscompile { name: "a signed comparison is made unsigned", mnemonic: "setl", opcode: (0x9c, 0x92) },
];

impl Miscompile {
    /// Copies an executable with the miscompile in its cases, and tells how many instructions changed.
    pub fn plant(&self, executable: &Path, copy: &Path) -> Result<usize> {
        let output = Command::new("objdump").args(["-d", "--file-offsets", "--wide"]).arg(executable).output()?;
        if !output.status.success() {
            return Err(Error::other(String::from_utf8_lossy(&output.stderr)));
        }
        let mut image = fs::read(executable)?;
        let (mut load_address, mut planted) = (None, 0);
        for line in String::from_utf8_lossy(&output.stdout).lines() {
            if line.ends_with("):") {
                load_address = case_load_address(line);
            } else if let Some(offset) = load_address.and_then(|base| Some(self.opcode_address(line)? - base)) {
                image[offset] = self.opcode.1;
                planted += 1;
            }
        }
        fs::copy(executable, copy)?;
        fs::write(copy, image)?;
        Ok(planted)
    }

    /// Reads `  401000:<tab>0f bf c0<tab>movswl %ax,%eax`.
    fn opcode_address(&self, line: &str) -> Option<usize> {
        let [address, bytes, instruction] = *line.split('\t').collect::<Vec<_>>() else { return None };
        if !instruction.starts_with(self.mnemonic) {
            return None;
        }
        let escape = bytes.find(&format!("0f {:02x}", self.opcode.0))? / 3;
        Some(hexadecimal(address.trim().strip_suffix(':')?)? + escape + 1)
    }
}

/// Reads `0000000000401000 <main.case1> (File Offset: 0x1000):`, and gives the address less the offset.
fn case_load_address(line: &str) -> Option<usize> {
    let (address, rest) = line.split_once(" <main.case")?;
    Some(hexadecimal(address)? - hexadecimal(rest.rsplit_once("0x")?.1.strip_suffix("):")?)?)
}

fn hexadecimal(digits: &str) -> Option<usize> {
    usize::from_str_radix(digits, 16).ok()
}
