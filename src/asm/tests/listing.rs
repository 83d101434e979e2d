//! Symbols from either assembler, in a form that hides their free choices of encoding.

use std::collections::BTreeMap;

use gantry_contract::{Architecture, Target};
use gantry_object::{Atom, AtomKind, RelocKind};

#[derive(Default)]
pub struct Contents {
    pub code: bool,
    size: usize,
    pub bytes: Vec<u8>,
    /// By offset: the symbol, and the offset from it.
    pub relocs: BTreeMap<usize, (String, i64)>,
}

pub type Listing = BTreeMap<String, Contents>;

fn plain_name(name: &str) -> String {
    name.split('<').next().unwrap().trim_end_matches(".abi0").trim_end_matches(".abiinternal").into()
}

pub fn of_atoms(atoms: Vec<Atom>) -> Listing {
    let contents = |atom: Atom| {
        let code = matches!(atom.kind, AtomKind::Code(_));
        let mut relocs = BTreeMap::new();
        for reloc in &atom.relocs {
            let mut addend = reloc.addend;
            if reloc.kind == RelocKind::Relative32 {
                addend += 4;
            }
            relocs.insert(reloc.offset as usize, (plain_name(&reloc.target), addend));
        }
        (plain_name(&atom.name), Contents { code, size: atom.size as usize, bytes: atom.bytes, relocs })
    };
    atoms.into_iter().map(contents).collect()
}

/// Reads the output of `go tool asm -S`.
pub fn of_gc(output: &str) -> Listing {
    let mut symbols: Vec<(String, Contents)> = Vec::new();
    for line in output.lines() {
        let words: Vec<&str> = line.split_whitespace().collect();
        if !line.starts_with('\t') {
            let Some(size) = words.iter().find_map(|word| word.strip_prefix("size=")) else { continue };
            let contents =
                Contents { code: words[1].starts_with("STEXT"), size: size.parse().unwrap(), ..Contents::default() };
            symbols.push((plain_name(words[0]), contents));
            continue;
        }
        let contents = &mut symbols.last_mut().unwrap().1;
        if words[0] == "rel" {
            let (offset, size) = words[1].split_once('+').unwrap();
            let offset: usize = offset.parse().unwrap();
            let (target, addend) = words[3].split_at(words[3].find('+').or(words[3].rfind('-')).unwrap());
            let addend: i64 = addend.trim_start_matches('+').parse().unwrap();
            if words[2] == "t=R_TLS_LE" {
                contents.bytes[offset..offset + 4].copy_from_slice(&(addend as i32 - 8).to_le_bytes());
            } else if size != "0" {
                contents.relocs.insert(offset, (plain_name(target), addend));
                // One of gc's covers `adrp` and the instruction after it.
                if words[2].contains("ARM64") && size == "8" {
                    contents.relocs.insert(offset + 4, (plain_name(target), addend));
                }
            }
        } else if words[1].len() == 2 {
            let digits = line[1..].split_once(' ').unwrap().1[..47].split_whitespace();
            contents.bytes.extend(digits.map(|byte| u8::from_str_radix(byte, 16).unwrap()));
        }
    }
    symbols.into_iter().collect()
}

impl Contents {
    /// One line for each instruction, or for each word of data.
    pub fn lines(&self, target: Target) -> Vec<String> {
        if !self.code {
            let mut bytes = self.bytes.clone();
            bytes.resize(self.size, 0);
            let words = bytes.chunks(8).map(|word| format!("{word:02x?}"));
            return words.chain(self.relocs.iter().map(|reloc| format!("{reloc:?}"))).collect();
        }
        match target.architecture {
            Architecture::Amd64 => self.x86_lines(),
            Architecture::Arm64 => crate::arm64::listing::lines(self),
        }
    }
}
