//! The integer, atomic and float instructions.

use super::field::Field::*;
use super::field::{A, D, M, N};
use super::table::{Family, Forms, Suffixes, family};

const WIDTHS: &[Suffixes] = &[&[("", 0), ("W", 1 << 31)]];
const FIELD_WIDTHS: &[Suffixes] = &[&[("", 0), ("W", 1 << 31 | 1 << 22)]];
const PRECISIONS: &[Suffixes] = &[&[("S", 0), ("D", 1 << 22)]];
const EXCLUSIVE_SIZES: &[Suffixes] = &[&[("", 0), ("W", 1 << 30), ("H", 2 << 30), ("B", 3 << 30)]];
const PAIR_SIZES: &[Suffixes] = &[&[("", 0), ("W", 1 << 30)]];
const ATOMIC_SIZES: Suffixes = &[("B", 0), ("H", 1 << 30), ("W", 2 << 30), ("D", 3 << 30)];

const UNARY: Forms = &[&[R(N), R(D)]];
const BINARY: Forms = &[&[R(M), R(N), R(D)], &[R(M), R(N | D)]];
const TERNARY: Forms = &[&[R(M), R(A), R(N), R(D)]];
const ATOMIC: Forms = &[&[R(M), Base, R(D)]];
const FLOAT_UNARY: Forms = &[&[F(N), F(D)]];

#[rustfmt::skip]
pub const FAMILIES: &[Family] = &[
    family("ADD 8b000000 SUB cb000000", WIDTHS, &[
        &[Shifted, R(N), R(D)], &[Shifted, R(N | D)], &[Extended, S(N), S(D)], &[Extended, S(N | D)],
        &[AddImmediate, S(N), S(D)], &[AddImmediate, S(N | D)],
    ]),
    family("ADDS ab000000 SUBS eb000000", WIDTHS, &[
        &[Shifted, R(N), R(D)], &[Shifted, R(N | D)], &[Extended, S(N), R(D)], &[Extended, Plain(N | D)],
        &[AddImmediate, S(N), R(D)], &[AddImmediate, Plain(N | D)],
    ]),
    family("CMN ab00001f CMP eb00001f", WIDTHS, &[&[Shifted, R(N)], &[Extended, S(N)], &[AddImmediate, S(N)]]),
    family("NEG cb0003e0 NEGS eb0003e0", WIDTHS, &[&[Shifted, R(D)], &[R(M | D)]]),
    family("AND 8a000000 BIC 8a200000 ORR aa000000 ORN aa200000 EOR ca000000 EON ca200000", WIDTHS, &[
        &[Rotated, R(N), R(D)], &[Rotated, R(N | D)], &[Bitmask, R(N), S(D)], &[Bitmask, Plain(N | D)],
    ]),
    family("ANDS ea000000 BICS ea200000", WIDTHS, &[
        &[Rotated, R(N), R(D)], &[Rotated, R(N | D)], &[Bitmask, R(N), R(D)], &[Bitmask, R(N | D)],
    ]),
    family("TST ea00001f", WIDTHS, &[&[Rotated, R(N)], &[Bitmask, R(N)]]),
    family("MVN aa2003e0", WIDTHS, &[&[Rotated, R(D)]]),
    family("ADC 9a000000 ADCS ba000000 SBC da000000 SBCS fa000000", WIDTHS, &[
        &[ROrZero(M), R(N), R(D)], &[ROrZero(M), R(N | D)],
    ]),
    family("NGC da0003e0 NGCS fa0003e0", WIDTHS, &[&[R(M), R(D)]]),

    family("UDIV 9ac00800 SDIV 9ac00c00 MUL 9b007c00 MNEG 9b00fc00", WIDTHS, BINARY),
    family("SMULL 9b207c00 SMNEGL 9b20fc00 SMULH 9b407c00 UMULL 9ba07c00 UMNEGL 9ba0fc00 UMULH 9bc07c00", &[], BINARY),
    family("MADD 9b000000 MSUB 9b008000", WIDTHS, TERNARY),
    family("SMADDL 9b200000 SMSUBL 9b208000 UMADDL 9ba00000 UMSUBL 9ba08000", &[], TERNARY),
    family("CRC32 1ac04000 CRC32C 1ac05000", &[&[("B", 0), ("H", 0x400), ("W", 0x800), ("X", 0x8000_0c00)]], BINARY),

    family("LSL 9ac02000 LSR 9ac02400 ASR 9ac02800 ROR 9ac02c00", WIDTHS, BINARY),
    family("LSL d3400000", FIELD_WIDTHS, &[&[LeftCount, R(N), R(D)], &[LeftCount, R(N | D)]]),
    family("LSR d340fc00 LSRW 53007c00 ASR 9340fc00 ASRW 13007c00", &[], &[
        &[Bit(16), R(N), R(D)], &[Bit(16), R(N | D)],
    ]),
    family("ROR 93c00000", FIELD_WIDTHS, &[&[Bit(10), R(M | N), R(D)], &[Bit(10), R(M | N | D)]]),
    family("EXTR 93c00000", FIELD_WIDTHS, &[&[Bit(10), R(M), R(N), R(D)]]),
    family("SBFM 93400000 BFM b3400000 UBFM d3400000", FIELD_WIDTHS, &[&[Bit(16), R(N), Bit(10), R(D)]]),
    family("SBFIZ 93400000 BFI b3400000 UBFIZ d3400000", FIELD_WIDTHS, &[&[Start, R(N), InsertedWidth, R(D)]]),
    family("SBFX 93400000 BFXIL b3400000 UBFX d3400000", FIELD_WIDTHS, &[&[Start, R(N), ExtractedWidth, R(D)]]),
    family("RBIT dac00000 REV16 dac00400 CLZ dac01000 CLS dac01400", WIDTHS, UNARY),
    family("REV32 dac00800 REV dac00c00 REVW 5ac00800", &[], UNARY),

    family("MOV 2a1f03e0", &[&[("B", 0), ("H", 0), ("W", 0)], &[("", 0), ("U", 0)]], &[&[Zero, R(D)]]),
    family("MOVD aa0003e0 MOVWU 2a0003e0", &[], &[&[ROrZero(M), R(D)]]),
    family("MOVD 91000000", &[], &[&[S(N), S(D)]]),
    family("MOVB 93401c00 MOVH 93403c00 MOVW 93407c00 MOVBU d3401c00 MOVHU d3403c00", &[], UNARY),
    family("SXTB 93401c00 SXTH 93403c00 UXTB d3401c00 UXTH d3403c00", FIELD_WIDTHS, UNARY),
    family("SXTW 93407c00 UXTW d3407c00", &[], UNARY),
    family("MOVN 92800000 MOVZ d2800000 MOVK f2800000", WIDTHS, &[&[Halfword, R(D)]]),

    family("CSEL 9a800000 CSINC 9a800400 CSINV da800000 CSNEG da800400", WIDTHS, &[&[Condition, R(N), R(M), R(D)]]),
    family("CINC 9a800400 CINV da800000 CNEG da800400", WIDTHS, &[&[InverseCondition, R(N | M), R(D)]]),
    family("CSET 9a9f07e0 CSETM da9f03e0", WIDTHS, &[&[InverseCondition, R(D)]]),
    family("CCMN ba400000 CCMP fa400000", WIDTHS, &[&[Condition, R(N), R(M), Unsigned(0, 4)]]),
    family("CCMN ba400800 CCMP fa400800", WIDTHS, &[&[Condition, R(N), Unsigned(16, 5), Unsigned(0, 4)]]),

    family("LDAR c8dffc00 LDXR c85f7c00 LDAXR c85ffc00", EXCLUSIVE_SIZES, &[&[Base, R(D)]]),
    family("STLR c89ffc00", EXCLUSIVE_SIZES, &[&[R(D), Base]]),
    family("STXR c8007c00 STLXR c800fc00", EXCLUSIVE_SIZES, &[&[R(D), Base, R(M)]]),
    family("LDXP c87f0000 LDAXP c87f8000", PAIR_SIZES, &[&[Base, Pair(D, A)]]),
    family("STXP c8200000 STLXP c8208000", PAIR_SIZES, &[&[Pair(D, A), Base, R(M)]]),
    family(
        "LDADD 38200000 LDCLR 38201000 LDEOR 38202000 LDOR 38203000 SWP 38208000",
        &[&[("", 0), ("A", 1 << 23), ("L", 1 << 22), ("AL", 3 << 22)], ATOMIC_SIZES],
        ATOMIC,
    ),
    family("CAS 08a07c00 CASA 08e07c00 CASL 08a0fc00 CASAL 08e0fc00", &[ATOMIC_SIZES], ATOMIC),
    family("CASPW 08207c00 CASPD 48207c00", &[], &[&[EvenPair(M), Base, EvenPair(D)]]),

    family(
        "FMUL 1e200800 FDIV 1e201800 FADD 1e202800 FSUB 1e203800 FMAX 1e204800 FMIN 1e205800 FMAXNM 1e206800
         FMINNM 1e207800 FNMUL 1e208800",
        PRECISIONS,
        &[&[F(M), F(N), F(D)], &[F(M), F(N | D)]],
    ),
    family("FMADD 1f000000 FMSUB 1f008000 FNMADD 1f200000 FNMSUB 1f208000", PRECISIONS, &[&[F(M), F(A), F(N), F(D)]]),
    family(
        "FMOV 1e204000 FABS 1e20c000 FNEG 1e214000 FSQRT 1e21c000 FRINTN 1e244000 FRINTP 1e24c000 FRINTM 1e254000
         FRINTZ 1e25c000 FRINTA 1e264000 FRINTX 1e274000 FRINTI 1e27c000",
        PRECISIONS,
        FLOAT_UNARY,
    ),
    family("FCMP 1e202000 FCMPE 1e202010", PRECISIONS, &[&[F(M), F(N)]]),
    family("FCMP 1e202008 FCMPE 1e202018", PRECISIONS, &[&[FloatZero, F(N)]]),
    family("FCCMP 1e200400 FCCMPE 1e200410", PRECISIONS, &[&[Condition, F(M), F(N), Unsigned(0, 4)]]),
    family("FCSEL 1e200c00", PRECISIONS, &[&[Condition, F(N), F(M), F(D)]]),
    family("FMOV 1e201000", PRECISIONS, &[&[FloatImmediate, F(D)]]),
    family("FMOVS 1e2703e0 FMOVD 9e6703e0", &[], &[&[FloatZero, F(D)]]),
    family("FMOVS 1e270000 FMOVD 9e670000", &[], &[&[ROrZero(N), F(D)]]),
    family("FMOVS 1e260000 FMOVD 9e660000", &[], &[&[F(N), R(D)]]),
    family("FCVTZSS 9e380000 FCVTZSD 9e780000 FCVTZUS 9e390000 FCVTZUD 9e790000", WIDTHS, &[&[F(N), R(D)]]),
    family("SCVTF 9e220000 SCVTFW 1e220000 UCVTF 9e230000 UCVTFW 1e230000", PRECISIONS, &[&[R(N), F(D)]]),
    family("FCVTSD 1e22c000 FCVTSH 1e23c000 FCVTDS 1e624000 FCVTDH 1e63c000", &[], FLOAT_UNARY),
    family("FCVTHS 1ee24000 FCVTHD 1ee2c000", &[], FLOAT_UNARY),
];
