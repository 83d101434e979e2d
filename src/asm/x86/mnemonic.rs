//! Finds the machine instructions that one of Go's mnemonics can stand for.
//!
//! Most are Intel's name, perhaps with a letter for the width. Only the exceptions are listed.

use std::sync::LazyLock;

use gantry_base::Map;
use iced_x86::{Code, CpuidFeature, EncodingKind, Mnemonic, OpCodeInfo, OpCodeOperandKind as Kind};

pub type Form = &'static OpCodeInfo;

/// Every instruction's encodings, by Intel's name in capitals.
static INTEL: LazyLock<Map<String, Vec<Code>>> = LazyLock::new(|| {
    let mut codes = vec![Vec::new(); Mnemonic::values().len()];
    Code::values().for_each(|code| codes[code.mnemonic() as usize].push(code));
    Mnemonic::values().map(|mnemonic| format!("{mnemonic:?}").to_ascii_uppercase()).zip(codes).collect()
});

/// In the order of their encodings: Intel's name, then the others that Go accepts.
const CONDITIONS: [&[&str]; 16] = [
    &["O", "OS"],
    &["NO", "OC"],
    &["B", "CS", "C", "LO", "NAE"],
    &["AE", "CC", "NC", "HS", "NB"],
    &["E", "EQ", "Z"],
    &["NE", "NZ"],
    &["BE", "LS", "NA"],
    &["A", "HI", "NBE"],
    &["S", "MI"],
    &["NS", "PL"],
    &["P", "PS", "PE"],
    &["NP", "PC", "PO"],
    &["L", "LT", "NGE"],
    &["GE", "NL"],
    &["LE", "NG"],
    &["G", "GT", "NLE"],
];

pub fn condition(name: &str) -> Option<u8> {
    CONDITIONS.iter().position(|names| names.contains(&name)).map(|code| code as u8)
}

/// Prefixes, and instructions that Go writes without the operands or the prefix that Intel's tables give them.
pub fn fixed_bytes(name: &str) -> Option<&'static [u8]> {
    Some(match name {
        "LOCK" => &[0xf0],
        "REP" | "XRELEASE" => &[0xf3],
        "REPN" | "XACQUIRE" => &[0xf2],
        "UD1" => &[0x0f, 0xb9],
        "SYSENTER64" => &[0x48, 0x0f, 0x34],
        _ => return None,
    })
}

/// The width of the integer register that an operand may be.
pub fn integer_bits(kind: Kind) -> Option<u32> {
    Some(match kind {
        Kind::r8_or_mem | Kind::r8_reg | Kind::r8_opcode | Kind::al => 8,
        Kind::r16_or_mem | Kind::r16_reg | Kind::r16_reg_mem | Kind::r16_rm | Kind::r16_opcode | Kind::ax => 16,
        Kind::r32_or_mem | Kind::r32_reg | Kind::r32_reg_mem | Kind::r32_rm | Kind::r32_opcode => 32,
        Kind::r64_or_mem | Kind::r64_reg | Kind::r64_reg_mem | Kind::r64_rm | Kind::r64_opcode => 64,
        Kind::r32_vvvv | Kind::eax => 32,
        Kind::r64_vvvv | Kind::rax => 64,
        _ => return None,
    })
}

/// The width that Go's suffix names.
pub fn width(form: Form) -> u32 {
    let mut widths = form.op_kinds().iter().filter_map(|&kind| integer_bits(kind));
    let width = if form.mnemonic() == Mnemonic::Crc32 { widths.next_back() } else { widths.next() };
    width.unwrap_or(form.operand_size())
}

fn suffix_bits(letter: u8) -> Option<u32> {
    b"BWLQ".iter().position(|&known| known == letter).map(|index| 8 << index)
}

fn intel(name: &str) -> impl Iterator<Item = Form> + use<> {
    INTEL.get(name).into_iter().flatten().map(|code| code.op_code()).filter(|form| {
        // These extensions reuse the names of instructions that Go means.
        let namesakes =
            [CpuidFeature::AVX_VNNI, CpuidFeature::AVX_IFMA, CpuidFeature::AVX_NE_CONVERT, CpuidFeature::KNC];
        form.is_instruction()
            && form.mode64()
            && matches!(form.encoding(), EncodingKind::Legacy | EncodingKind::VEX | EncodingKind::EVEX)
            && !form.code().cpuid_features().iter().any(|feature| namesakes.contains(feature))
    })
}

fn sized(name: &str, bits: u32) -> impl Iterator<Item = Form> + use<> {
    intel(name).filter(move |form| width(form) == bits)
}

/// Intel's names for what Go renames without a width.
fn renamed(name: &str) -> Option<&'static [&'static str]> {
    Some(match name {
        "CMPSL" => &["CMPSD"],
        "CVTPD2PL" => &["CVTPD2DQ", "CVTPD2PI"],
        "CVTPL2PD" => &["CVTDQ2PD", "CVTPI2PD"],
        "CVTPL2PS" => &["CVTDQ2PS", "CVTPI2PS"],
        "CVTPS2PL" => &["CVTPS2DQ", "CVTPS2PI"],
        "CVTTPD2PL" => &["CVTTPD2DQ", "CVTTPD2PI"],
        "CVTTPS2PL" => &["CVTTPS2DQ", "CVTTPS2PI"],
        "FCLEX" => &["FNCLEX"],
        "FCMOVCC" => &["FCMOVNB"],
        "FCMOVCS" => &["FCMOVB"],
        "FCMOVEQ" => &["FCMOVE"],
        "FCMOVHI" => &["FCMOVNBE"],
        "FCMOVLS" => &["FCMOVBE"],
        "FCMOVUN" => &["FCMOVU"],
        "FCOMDPP" => &["FCOMPP"],
        "FINIT" => &["FNINIT"],
        "FMOVB" => &["FBLD"],
        "FMOVBP" => &["FBSTP"],
        "FSAVE" => &["FNSAVE"],
        "FSTCW" => &["FNSTCW"],
        "FSTENV" => &["FNSTENV"],
        "FSTSW" => &["FNSTSW"],
        "FXCHD" => &["FXCH"],
        "ICEBP" => &["INT1"],
        "INSL" => &["INSD"],
        "IRETL" => &["IRETD"],
        "LODSL" => &["LODSD"],
        "MASKMOVOU" => &["MASKMOVDQU"],
        "MOVNTO" => &["MOVNTDQ"],
        "MOVO" | "MOVOA" => &["MOVDQA"],
        "MOVOU" => &["MOVDQU"],
        "MOVQOZX" => &["MOVQ2DQ", "MOVQ"],
        "MOVSL" => &["MOVSD"],
        "OUTSL" => &["OUTSD"],
        "PACKSSLW" => &["PACKSSDW"],
        "PADDL" => &["PADDD"],
        "PCMPEQL" => &["PCMPEQD"],
        "PCMPGTL" => &["PCMPGTD"],
        "PMADDWL" => &["PMADDWD"],
        "PMULULQ" => &["PMULUDQ"],
        "PSHUFL" => &["PSHUFD"],
        "PSLLL" => &["PSLLD"],
        "PSLLO" => &["PSLLDQ"],
        "PSRAL" => &["PSRAD"],
        "PSRLL" => &["PSRLD"],
        "PSRLO" => &["PSRLDQ"],
        "PSUBL" => &["PSUBD"],
        "PUNPCKHLQ" => &["PUNPCKHDQ"],
        "PUNPCKHWL" => &["PUNPCKHWD"],
        "PUNPCKLLQ" => &["PUNPCKLDQ"],
        "PUNPCKLWL" => &["PUNPCKLWD"],
        "SCASL" => &["SCASD"],
        "STOSL" => &["STOSD"],
        "SYSEXIT64" => &["SYSEXITQ"],
        "UNDEF" => &["UD2"],
        "XLAT" => &["XLATB"],
        _ => return None,
    })
}

/// The encodings for a mnemonic: none if it is unknown.
pub fn forms(name: &str) -> Vec<Form> {
    if let Some(names) = renamed(name) {
        return names.iter().flat_map(|name| intel(name)).collect();
    }
    let extension =
        |name, from: u32, to| sized(name, to).filter(move |form| integer_bits(form.op1_kind()) == Some(from));
    match name.as_bytes() {
        b"MOVQ" | b"MOVD" | b"MOVDQ2Q" => {
            sized("MOV", 64).chain(["MOVQ", "MOVDQ2Q", "MOVQ2DQ"].into_iter().flat_map(intel)).collect()
        }
        b"MOVL" => sized("MOV", 32).chain(intel("MOVD")).collect(),
        b"MOVLQZX" | b"MOVQL" => sized("MOV", 32).collect(),
        b"MOVLQSX" => sized("MOVSXD", 64).collect(),
        b"MOVSWW" => extension("MOVSX", 16, 16).collect(),
        b"MOVZWW" => extension("MOVZX", 16, 16).collect(),
        b"MOVBEWW" | b"MOVBELL" | b"MOVBEQQ" => forms(&name[..6]),
        &[b'M', b'O', b'V', from, to, sign @ (b'S' | b'Z'), b'X']
            if let (Some(from), Some(to)) = (suffix_bits(from), suffix_bits(to)) =>
        {
            extension(if sign == b'S' { "MOVSX" } else { "MOVZX" }, from, to).collect()
        }
        &[b'C', b'M', b'O', b'V', size, ..]
            if let (Some(bits), Some(code)) = (suffix_bits(size), name.get(5..).and_then(condition)) =>
        {
            sized(&format!("CMOV{}", CONDITIONS[code as usize][0]), bits).collect()
        }
        [b'S', b'E', b'T', ..] if let Some(code) = condition(&name[3..]) => {
            intel(&format!("SET{}", CONDITIONS[code as usize][0])).collect()
        }
        b"CVTSL2SD" | b"CVTSL2SS" | b"CVTSQ2SD" | b"CVTSQ2SS" => forms(&format!("CVTSI{}{}", &name[5..], &name[4..5])),
        [b'C', b'V', b'T', .., b'2', b'S', size @ (b'L' | b'Q')] => {
            forms(&format!("{}I{}", &name[..name.len() - 1], *size as char))
        }
        [b'F', ..] if let Some(forms) = x87(name) => forms,
        _ if INTEL.contains_key(name) => intel(name).collect(),
        &[.., last] if last.is_ascii() => suffixed(&name[..name.len() - 1], last),
        _ => Vec::new(),
    }
}

fn suffixed(stem: &str, suffix: u8) -> Vec<Form> {
    if let Some(length) = b"XYZ".iter().position(|&letter| letter == suffix) {
        return intel(stem)
            .filter(|form| form.encoding() != EncodingKind::Legacy && form.l() == length as u32)
            .collect();
    }
    let Some(bits) = suffix_bits(suffix) else { return Vec::new() };
    match stem {
        "SHL" | "SAL" => sized("SHL", bits).chain(sized("SHLD", bits)).collect(),
        "SHR" => sized("SHR", bits).chain(sized("SHRD", bits)).collect(),
        "IMUL3" => sized("IMUL", bits).collect(),
        _ => sized(stem, bits).collect(),
    }
}

/// Go writes `F`, the operation, a letter for the type in memory, and `P` to pop.
fn x87(name: &str) -> Option<Vec<Form>> {
    let (stem, pop) = name.strip_suffix('P').map_or((name, ""), |stem| (stem, "P"));
    let (operation, format) = stem[1..].split_at_checked(stem.len().checked_sub(2)?)?;
    let (integer, bytes) = match format {
        "F" => ("", 4),
        "D" => ("", 8),
        "X" => ("", 10),
        "W" => ("I", 2),
        "L" => ("I", 4),
        "V" => ("I", 8),
        _ => return None,
    };
    let operations = match operation {
        "MOV" if pop.is_empty() => &["LD", "ST"][..],
        "MOV" => &["ST"],
        "ADD" | "SUB" | "SUBR" | "MUL" | "DIV" | "DIVR" | "COM" => &[operation],
        _ => return None,
    };
    let forms = operations.iter().flat_map(|operation| intel(&format!("F{integer}{operation}{pop}")));
    Some(forms.filter(|form| [0, bytes].contains(&form.memory_size().size())).collect())
}
