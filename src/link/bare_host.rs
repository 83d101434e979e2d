//! A [`Host`] without C, for a program that only calls into shared libraries. No other linker is needed for it.

use gantry_base::{Digest, Symbol};
use gantry_contract::amd64::MACHINE;
use gantry_contract::symbol::START_FROM_LOADER;
use object::write::elf::{FileHeader, ProgramHeader, Rel, SectionHeader, Sym, Writer};
use object::{Endianness, elf};

use crate::Boundary;
use crate::host::{HOST_BASE, Host, IMPORTS_SECTION, SLOTS_SECTION};
use crate::layout::PAGE;

/// Of glibc, and of musl.
const LOADERS: [&str; 2] = ["/lib64/ld-linux-x86-64.so.2", "/lib/ld-musl-x86_64.so.1"];
const JUMP_SIZE: usize = 8;
const WORD: usize = 8;
const THREAD_WORDS_SIZE: u64 = 16;
const DYNAMIC_TAGS: usize = 10;

/// What `//go:cgo_import_dynamic` says.
pub struct DynamicImport<'a> {
    pub symbol: Symbol,
    pub name: &'a str,
    pub library: &'a str,
}

fn address(offset: usize) -> u64 {
    HOST_BASE + offset as u64
}

fn jump_through(place: usize, word: usize) -> [u8; JUMP_SIZE] {
    let [a, b, c, d] = ((word - place - 6) as u32).to_le_bytes();
    [0xff, 0x25, a, b, c, d, MACHINE.trap, MACHINE.trap]
}

fn segment(p_type: u32, p_flags: u32, bytes: std::ops::Range<usize>, p_align: u64) -> ProgramHeader {
    let (p_vaddr, size) = (address(bytes.start), bytes.len() as u64);
    let (p_flags, p_offset) = (p_flags | elf::PF_R, bytes.start as u64);
    ProgramHeader { p_type, p_flags, p_offset, p_vaddr, p_paddr: p_vaddr, p_filesz: size, p_memsz: size, p_align }
}

/// Each import is a jump through a word that the loader fills, and the entry is one through the only slot.
fn write(imports: &[DynamicImport]) -> object::write::Result<Vec<u8>> {
    let loader = LOADERS.into_iter().find(|path| std::path::Path::new(path).exists()).unwrap_or(LOADERS[0]);
    let (loader, count) = (format!("{loader}\0"), imports.len());
    let mut bytes = Vec::new();
    let mut out = Writer::new(Endianness::Little, true, &mut bytes);
    let libraries = std::collections::BTreeSet::from_iter(imports.iter().map(|import| import.library));
    let libraries = Vec::from_iter(libraries.into_iter().map(|name| out.add_dynamic_string(name.as_bytes())));
    let names = Vec::from_iter(imports.iter().map(|import| out.add_dynamic_string(import.name.as_bytes())));
    out.reserve_null_dynamic_symbol_index();
    (0..count).for_each(|_| _ = out.reserve_dynamic_symbol_index());

    out.reserve_file_header();
    out.reserve_program_headers(5);
    let interpreter = out.reserve(loader.len(), 1);
    let hash = out.reserve_hash(1, count as u32 + 1);
    let (symbols, strings) = (out.reserve_dynsym(), out.reserve_dynstr());
    let strings_size = out.reserved_len() - strings;
    let relocations = out.reserve_relocations(count, true);
    let (table, code) = (out.reserve(4 * (count + 1), WORD), out.reserve(JUMP_SIZE * (count + 1), JUMP_SIZE));
    let code_end = out.reserved_len();
    out.reserve_until(code_end.next_multiple_of(PAGE as usize));
    let dynamic = out.reserve_dynamic(libraries.len() + DYNAMIC_TAGS);
    let (words, slot) = (out.reserve(WORD * count, WORD), out.reserve(WORD, WORD));
    let end = out.reserved_len();

    let (text, data) = (elf::SHF_EXECINSTR, elf::SHF_WRITE);
    let thread_words = end.next_multiple_of(THREAD_WORDS_SIZE as usize);
    out.reserve_null_section_index();
    out.reserve_hash_section_index();
    let symbols_index = out.reserve_dynsym_section_index();
    out.reserve_dynstr_section_index();
    out.reserve_dynamic_section_index();
    let sections = [
        (".interp", elf::SHT_PROGBITS, 0, interpreter, loader.len()),
        (".rela.dyn", elf::SHT_RELA, 0, relocations, table - relocations),
        (IMPORTS_SECTION, elf::SHT_PROGBITS, 0, table, 4 * (count + 1)),
        (".plt", elf::SHT_PROGBITS, text, code, code_end - code),
        (".got", elf::SHT_PROGBITS, data, words, slot - words),
        (SLOTS_SECTION, elf::SHT_PROGBITS, data, slot, WORD),
        (".tbss", elf::SHT_NOBITS, data | elf::SHF_TLS, thread_words, THREAD_WORDS_SIZE as usize),
    ];
    let sections = sections.map(|(name, sh_type, flags, offset, size)| {
        out.reserve_section_index();
        let is_relocations = sh_type == elf::SHT_RELA;
        SectionHeader {
            name: Some(out.add_section_name(name.as_bytes())),
            sh_type,
            sh_flags: u64::from(flags | elf::SHF_ALLOC),
            sh_addr: address(offset),
            sh_offset: offset as u64,
            sh_size: size as u64,
            sh_link: if is_relocations { symbols_index.0 } else { 0 },
            sh_info: 0,
            sh_addralign: if sh_type == elf::SHT_NOBITS { THREAD_WORDS_SIZE } else { 1 },
            sh_entsize: if is_relocations { 3 * WORD as u64 } else { 0 },
        }
    });
    out.reserve_shstrtab_section_index();
    out.reserve_shstrtab();
    out.reserve_section_headers();

    let (e_machine, e_entry) = (MACHINE.elf_machine, address(code + JUMP_SIZE * count));
    out.write_file_header(&FileHeader {
        os_abi: 0,
        abi_version: 0,
        e_type: elf::ET_EXEC,
        e_machine,
        e_entry,
        e_flags: 0,
    })?;
    out.write_align_program_headers();
    for header in [
        segment(elf::PT_INTERP, 0, interpreter..interpreter + loader.len(), 1),
        segment(elf::PT_LOAD, elf::PF_X, 0..code_end, PAGE),
        segment(elf::PT_LOAD, elf::PF_W, dynamic..end, PAGE),
        segment(elf::PT_DYNAMIC, elf::PF_W, dynamic..words, WORD as u64),
        ProgramHeader {
            p_memsz: THREAD_WORDS_SIZE,
            ..segment(elf::PT_TLS, 0, thread_words..thread_words, THREAD_WORDS_SIZE)
        },
    ] {
        out.write_program_header(&header);
    }
    out.write(loader.as_bytes());
    out.write_hash(1, count as u32 + 1, |_| None);
    out.write_null_dynamic_symbol();
    for name in names.into_iter().map(Some) {
        let st_info = elf::STB_GLOBAL << 4 | elf::STT_FUNC;
        out.write_dynamic_symbol(&Sym {
            name,
            section: None,
            st_info,
            st_other: 0,
            st_shndx: 0,
            st_value: 0,
            st_size: 0,
        });
    }
    out.write_dynstr();
    out.write_align_relocation();
    for index in 0..count {
        let (r_offset, r_sym) = (address(words + WORD * index), index as u32 + 1);
        out.write_relocation(true, &Rel { r_offset, r_sym, r_type: elf::R_X86_64_GLOB_DAT, r_addend: 0 });
    }
    out.write(&MACHINE.thread.goroutine.to_le_bytes());
    (0..count).for_each(|index| out.write(&(address(code + JUMP_SIZE * index) as u32).to_le_bytes()));
    out.pad_until(code);
    (0..=count).for_each(|index| out.write(&jump_through(code + JUMP_SIZE * index, words + WORD * index)));
    out.pad_until(dynamic);
    libraries.into_iter().try_for_each(|name| out.write_dynamic_string(elf::DT_NEEDED, name))?;
    let tags: [(_, u64); DYNAMIC_TAGS] = [
        (elf::DT_HASH, address(hash)),
        (elf::DT_SYMTAB, address(symbols)),
        (elf::DT_SYMENT, 3 * WORD as u64),
        (elf::DT_STRTAB, address(strings)),
        (elf::DT_STRSZ, strings_size as u64),
        (elf::DT_RELA, address(relocations)),
        (elf::DT_RELASZ, (table - relocations) as u64),
        (elf::DT_RELAENT, 3 * WORD as u64),
        (elf::DT_DEBUG, 0),
        (elf::DT_NULL, 0),
    ];
    for (tag, value) in tags {
        out.write_dynamic(tag, value)?;
    }
    out.pad_until(end);
    out.write_shstrtab();
    out.write_null_section_header();
    out.write_hash_section_header(address(hash));
    out.write_dynsym_section_header(address(symbols), 1);
    out.write_dynstr_section_header(address(strings));
    out.write_dynamic_section_header(address(dynamic));
    sections.iter().for_each(|section| out.write_section_header(section));
    out.write_shstrtab_section_header();
    Ok(bytes)
}

impl Host {
    pub fn bare(imports: &[DynamicImport]) -> Host {
        let bytes = write(imports).expect("the header is valid").leak();
        let imports = imports.iter().map(|import| (import.symbol, import.name.to_string()));
        let boundary = Boundary::new(imports.collect(), vec![Symbol::new(START_FROM_LOADER)]);
        Host::read(bytes, Digest::of_bytes(bytes), &boundary).expect("it has the form of a host")
    }
}
