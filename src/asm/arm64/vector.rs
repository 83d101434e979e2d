//! The Advanced SIMD and cryptographic instructions, apart from loads and stores.

use super::field::Field::*;
use super::field::{A, D, M, N};
use super::table::LaneEncoding::{self, Float, Implied, Integer, Marker, NarrowFloat};
use super::table::{Family, Forms, Lanes, family};

const B8: u8 = 1;
const B16: u8 = 2;
const H4: u8 = 4;
const H8: u8 = 8;
const S2: u8 = 16;
const S4: u8 = 32;
const D1: u8 = 64;
const D2: u8 = 128;
const BYTES: u8 = B8 | B16;
const LOW: u8 = B8 | H4 | S2;
const HIGH: u8 = B16 | H8 | S4;
const NARROW: u8 = LOW | HIGH;
const ANY: u8 = NARROW | D2;
const FLOATS: u8 = S2 | S4 | D2;

const SHIFT: LaneEncoding = Marker(19);
const ELEMENT: LaneEncoding = Marker(16);

const UNARY: Forms = &[&[T(N), T(D)]];
const BINARY: Forms = &[&[T(M), T(N), T(D)]];
const ACROSS: Forms = &[&[T(N), F(D)]];
const LONG: Forms = &[&[T(M), T(N), Wide(D)]];
const WIDEN: Forms = &[&[T(N), Wide(D)]];
const SHRINK: Forms = &[&[Wide(N), T(D)]];
const HASH_UNARY: Forms = &[&[MaybeT(N), MaybeT(D)]];
const HASH_BINARY: Forms = &[&[MaybeT(M), MaybeT(N), MaybeT(D)]];

const fn vectors(opcodes: &'static str, allowed: u8, encoding: LaneEncoding, forms: Forms) -> Family {
    Family { opcodes, suffixes: &[], lanes: Lanes { allowed, encoding }, forms }
}

/// For the high halves of their narrow operands, whose mnemonics end in 2.
const fn second(family: Family) -> Family {
    let lanes = Lanes { allowed: family.lanes.allowed << 1, ..family.lanes };
    Family { suffixes: &[&[("2", 0)]], lanes, ..family }
}

const POLYNOMIAL: Family = vectors("VPMULL 0e20e000", B8 | D1, Integer, LONG);
const MULTIPLY_LONG: Family = vectors(
    "VSMLAL 0e208000 VSMLSL 0e20a000 VSMULL 0e20c000 VUMLAL 2e208000 VUMLSL 2e20a000 VUMULL 2e20c000",
    LOW,
    Integer,
    LONG,
);
const ADD_WIDE: Family = vectors("VUADDW 2e201000", LOW, Integer, &[&[T(M), Wide(N), Wide(D)]]);
const EXTEND: Family = vectors("VSXTL 0f00a400 VUXTL 2f00a400", LOW, SHIFT, WIDEN);
const SHIFT_LONG: Family = vectors("VSSHLL 0f00a400 VUSHLL 2f00a400", LOW, SHIFT, &[&[LaneLeft, T(N), Wide(D)]]);
const SHIFT_NARROW: Family = vectors("VSHRN 0f008400", LOW, SHIFT, &[&[LaneRight, Wide(N), T(D)]]);
const TRUNCATE: Family =
    vectors("VXTN 0e212800 VSQXTN 0e214800 VSQXTUN 2e212800 VUQXTN 2e214800", LOW, Integer, SHRINK);
const FLOAT_SHRINK: Family = vectors("VFCVTN 0e216800", H4 | S2, NarrowFloat, SHRINK);
const FLOAT_WIDEN: Family = vectors("VFCVTL 0e217800", H4 | S2, NarrowFloat, WIDEN);

#[rustfmt::skip]
pub const FAMILIES: &[Family] = &[
    vectors(
        "VADD 0e208400 VSUB 2e208400 VADDP 0e20bc00 VCMEQ 2e208c00 VCMTST 0e208c00 VCMGT 0e203400 VCMGE 0e203c00
         VCMHI 2e203400 VCMHS 2e203c00 VSQADD 0e200c00 VUQADD 2e200c00 VSQSUB 0e202c00 VUQSUB 2e202c00 VSSHL 0e204400
         VUSHL 2e204400 VSQSHL 0e204c00 VUQSHL 2e204c00 VUZP1 0e001800 VTRN1 0e002800 VZIP1 0e003800 VUZP2 0e005800
         VTRN2 0e006800 VZIP2 0e007800",
        ANY, Integer, BINARY,
    ),
    vectors(
        "VSMAX 0e206400 VSMIN 0e206c00 VUMAX 2e206400 VUMIN 2e206c00 VSMAXP 0e20a400 VSMINP 0e20ac00 VUMAXP 2e20a400
         VUMINP 2e20ac00 VSHADD 0e200400 VUHADD 2e200400 VSRHADD 0e201400 VURHADD 2e201400 VMUL 0e209c00 VMLA 0e209400
         VMLS 2e209400",
        NARROW, Integer, BINARY,
    ),
    vectors(
        "VAND 0e201c00 VBIC 0e601c00 VORR 0ea01c00 VORN 0ee01c00 VEOR 2e201c00 VBSL 2e601c00 VBIT 2ea01c00
         VBIF 2ee01c00",
        BYTES, Integer, BINARY,
    ),
    family("VADD 5ee08400 VSUB 7ee08400", &[], &[&[F(M), F(N), F(D)], &[F(M), F(N | D)]]),
    vectors("VCMGT 0e208800 VCMGE 2e208800 VCMEQ 0e209800 VCMLE 2e209800 VCMLT 0e20a800", ANY, Integer, &[
        &[Zero, T(N), T(D)],
    ]),
    vectors("VABS 0e20b800 VNEG 2e20b800 VSQABS 0e207800 VSQNEG 2e207800", ANY, Integer, UNARY),
    vectors("VREV64 0e200800 VCLS 0e204800 VCLZ 2e204800", NARROW, Integer, UNARY),
    vectors("VREV32 2e200800", BYTES | H4 | H8, Integer, UNARY),
    vectors("VREV16 0e201800 VCNT 0e205800 VNOT 2e205800 VRBIT 2e605800", BYTES, Integer, UNARY),
    vectors(
        "VADDV 0e31b800 VUADDLV 2e303800 VSMAXV 0e30a800 VSMINV 0e31a800 VUMAXV 2e30a800 VUMINV 2e31a800",
        NARROW & !S2, Integer, ACROSS,
    ),

    vectors("VSHL 0f005400 VSLI 2f005400 VSQSHL 0f007400 VUQSHL 2f007400", ANY, SHIFT, &[&[LaneLeft, T(N), T(D)]]),
    vectors("VSSHR 0f000400 VSRSHR 0f002400 VUSHR 2f000400 VUSRA 2f001400 VSRI 2f004400", ANY, SHIFT, &[
        &[LaneRight, T(N), T(D)],
    ]),
    POLYNOMIAL, second(POLYNOMIAL), MULTIPLY_LONG, second(MULTIPLY_LONG), ADD_WIDE, second(ADD_WIDE),
    EXTEND, second(EXTEND), SHIFT_LONG, second(SHIFT_LONG), SHIFT_NARROW, second(SHIFT_NARROW),
    TRUNCATE, second(TRUNCATE), FLOAT_SHRINK, second(FLOAT_SHRINK), FLOAT_WIDEN, second(FLOAT_WIDEN),

    vectors("VMOV 0ea01c00", BYTES, Integer, &[&[T(N | M), T(D)]]),
    vectors("VMOV 0e003c00", ANY, ELEMENT, &[&[Lane(N), R(D)]]),
    vectors("VMOV 4e001c00", ANY, ELEMENT, &[&[R(N), Lane(D)]]),
    vectors("VMOV 6e000400", ANY, ELEMENT, &[&[SourceLane, Lane(D)]]),
    vectors("VMOV 5e000400 VDUP 5e000400", ANY, ELEMENT, &[&[Lane(N), F(D)]]),
    vectors("VMOV 0e000c00 VDUP 0e000c00", ANY, ELEMENT, &[&[R(N), T(D)]]),
    vectors("VDUP 0e000400", ANY, ELEMENT, &[&[Lane(N), T(D)]]),
    vectors("VMOVI 0f00e400", BYTES, Integer, &[&[SplitByte, T(D)]]),
    vectors("VEXT 2e000000", BYTES, Integer, &[&[ByteIndex, T(M), T(N), T(D)]]),
    vectors("VTBL 0e000000 VTBX 0e001000", BYTES, Integer, &[&[T(M), Table, T(D)]]),

    vectors(
        "VFMLA 0e20cc00 VFMLS 0ea0cc00 VFADD 0e20d400 VFSUB 0ea0d400 VFADDP 2e20d400 VFMUL 2e20dc00 VFDIV 2e20fc00
         VFMAX 0e20f400 VFMIN 0ea0f400 VFMAXP 2e20f400 VFMINP 2ea0f400 VFMAXNM 0e20c400 VFMINNM 0ea0c400
         VFMAXNMP 2e20c400 VFMINNMP 2ea0c400 VFCMEQ 0e20e400 VFCMGE 2e20e400 VFCMGT 2ea0e400",
        FLOATS, Float, BINARY,
    ),
    vectors(
        "VFABS 0ea0f800 VFNEG 2ea0f800 VFSQRT 2ea1f800 VFRINTN 0e218800 VFRINTP 0ea18800 VFRINTM 0e219800
         VFRINTZ 0ea19800 VFCVTZS 0ea1b800 VFCVTZU 2ea1b800 VSCVTF 0e21d800 VUCVTF 2e21d800",
        FLOATS, Float, UNARY,
    ),
    vectors("VFCMGT 0ea0c800 VFCMGE 2ea0c800 VFCMEQ 0ea0d800 VFCMLE 2ea0d800 VFCMLT 0ea0e800", FLOATS, Float, &[
        &[FloatZero, T(N), T(D)],
    ]),
    vectors("VFMAXV 2e30f800 VFMINV 2eb0f800 VFMAXNMV 2e30c800 VFMINNMV 2eb0c800", S4, Float, ACROSS),

    vectors("AESE 4e284800 AESD 4e285800 AESMC 4e286800 AESIMC 4e287800", B16, Implied, HASH_UNARY),
    vectors("SHA1H 5e280800 SHA1SU1 5e281800 SHA256SU0 5e282800", S4, Implied, HASH_UNARY),
    vectors(
        "SHA1C 5e000000 SHA1P 5e001000 SHA1M 5e002000 SHA1SU0 5e003000 SHA256H 5e004000 SHA256H2 5e005000
         SHA256SU1 5e006000",
        S4, Implied, HASH_BINARY,
    ),
    vectors("SHA512SU0 cec08000", D2, Implied, HASH_UNARY),
    vectors("SHA512H ce608000 SHA512H2 ce608400 SHA512SU1 ce608800 VRAX1 ce608c00", D2, Implied, HASH_BINARY),
    vectors("VEOR3 ce000000 VBCAX ce200000", B16, Implied, &[&[T(A), T(M), T(N), T(D)]]),
    vectors("VXAR ce800000", D2, Implied, &[&[Unsigned(10, 6), T(M), T(N), T(D)]]),
];
