//! Hints, barriers, exceptions and system registers.

use super::field::D;
use super::field::Field::*;
use super::table::{Family, family, lookup};

/// Each with the digits of op0, op1, CRn, CRm and op2.
const REGISTERS: &str = "
    NZCV 33420 DAIF 33421 DIT 33425 SSBS 33426 FPCR 33440 FPSR 33441 TPIDR_EL0 33d02 TPIDRRO_EL0 33d03
    CTR_EL0 33001 DCZID_EL0 33007 RNDR 33240 RNDRRS 33241 CNTFRQ_EL0 33e00 CNTPCT_EL0 33e01 CNTVCT_EL0 33e02
    CNTP_TVAL_EL0 33e20 CNTP_CTL_EL0 33e21 CNTP_CVAL_EL0 33e22 CNTV_TVAL_EL0 33e30 CNTV_CTL_EL0 33e31
    CNTV_CVAL_EL0 33e32 PMCR_EL0 339c0 PMCNTENSET_EL0 339c1 PMCNTENCLR_EL0 339c2 PMSELR_EL0 339c5 PMCCNTR_EL0 339d0
    PMXEVTYPER_EL0 339d1 PMXEVCNTR_EL0 339d2 PMUSERENR_EL0 339e0
    MIDR_EL1 30000 MPIDR_EL1 30005 REVIDR_EL1 30006 ID_AA64PFR0_EL1 30040 ID_AA64PFR1_EL1 30041 ID_AA64ZFR0_EL1 30044
    ID_AA64DFR0_EL1 30050 ID_AA64DFR1_EL1 30051 ID_AA64AFR0_EL1 30054 ID_AA64AFR1_EL1 30055 ID_AA64ISAR0_EL1 30060
    ID_AA64ISAR1_EL1 30061 ID_AA64MMFR0_EL1 30070 ID_AA64MMFR1_EL1 30071 ID_AA64MMFR2_EL1 30072
    SCTLR_EL1 30100 ACTLR_EL1 30101 CPACR_EL1 30102 ZCR_EL1 30120 TTBR0_EL1 30200 TTBR1_EL1 30201 TCR_EL1 30202
    SPSR_EL1 30400 ELR_EL1 30401 SP_EL0 30410 SPSel 30420 CurrentEL 30422 PAN 30423 UAO 30424 ESR_EL1 30520
    FAR_EL1 30600 PAR_EL1 30740 MAIR_EL1 30a20 VBAR_EL1 30c00 CONTEXTIDR_EL1 30d01 TPIDR_EL1 30d04 CNTKCTL_EL1 30e10
    SP_EL1 34410 MDSCR_EL1 20022";

/// The parts of the processor's state that take an immediate, in the same digits.
const STATES: &str = "UAO 00403 PAN 00404 SPSel 00405 SSBS 03401 DIT 03402 DAIFSet 03406 DAIFClr 03407";

const CACHE_OPERATIONS: &str = "
    IVAC 10761 ISW 10762 IGVAC 10763 IGSW 10764 IGDVAC 10765 IGDSW 10766 CSW 107a2 CGSW 107a4 CGDSW 107a6 CISW 107e2
    CIGSW 107e4 CIGDSW 107e6 ZVA 13741 GVA 13743 GZVA 13744 CVAC 137a1 CGVAC 137a3 CGDVAC 137a5 CVAU 137b1 CVAP 137c1
    CGVAP 137c3 CGDVAP 137c5 CVADP 137d1 CGVADP 137d3 CGDVADP 137d5 CIVAC 137e1 CIGVAC 137e3 CIGDVAC 137e5";

/// Those for one processor that take no register, and those that do.
const TLB_WHOLE: &str = "VMALLE1 10870 ALLE2 14870 ALLE1 14874 VMALLS12E1 14876 ALLE3 16870";
const TLB_PART: &str = "
    VAE1 10871 ASIDE1 10872 VAAE1 10873 VALE1 10875 VAALE1 10877 VAE2 14871 VALE2 14875 VAE3 16871 VALE3 16875";

fn operation(digits: u32) -> u32 {
    (digits >> 16) << 19 | (digits >> 12 & 7) << 16 | (digits >> 4 & 0xff) << 8 | (digits & 7) << 5
}

fn register(name: &str) -> Option<u32> {
    lookup(REGISTERS, name).map(operation)
}

fn state(name: &str) -> Option<u32> {
    lookup(STATES, name).map(operation)
}

fn cache_operation(name: &str) -> Option<u32> {
    lookup(CACHE_OPERATIONS, name).map(operation)
}

/// An ending widens the operation to the inner or outer shareable domain, which changes CRm.
fn tlb_operation(list: &'static str, name: &str) -> Option<u32> {
    let domains = [("", 0), ("IS", 0x40), ("OS", 0x60)];
    domains.iter().find_map(|(ending, change)| Some(operation(lookup(list, name.strip_suffix(ending)?)? ^ change)))
}

/// Such as `PLDL1KEEP`.
fn prefetch(name: &str) -> Option<u32> {
    let kind = lookup("PLD 0 PLI 8 PST 10", name.get(..3)?)?;
    Some(kind | lookup("L1 0 L2 2 L3 4", name.get(3..5)?)? | lookup("KEEP 0 STRM 1", name.get(5..)?)?)
}

#[rustfmt::skip]
pub const FAMILIES: &[Family] = &[
    family(
        "NOOP d503201f YIELD d503203f WFE d503205f WFI d503207f SEV d503209f SEVL d50320bf AUTIA1716 d503219f
         AUTIB1716 d50321df PACIASP d503233f PACIBSP d503237f AUTIASP d50323bf AUTIBSP d50323ff SB d50330ff
         CLREX d5033f5f ERET d69f03e0 DRPS d6bf03e0 UNDEF 0",
        &[], &[&[]],
    ),
    family("HINT d503201f", &[], &[&[Unsigned(5, 7)]]),
    family("BTI d503241f", &[], &[&[Named(|name| lookup("C 40 J 80 JC c0", name))]]),
    family("CLREX d503305f DSB d503309f DMB d50330bf ISB d50330df", &[], &[&[Unsigned(8, 4)]]),
    family(
        "SVC d4000001 HVC d4000002 SMC d4000003 BRK d4200000 HLT d4400000 DCPS1 d4a00001 DCPS2 d4a00002 DCPS3 d4a00003",
        &[], &[&[], &[Unsigned(5, 16)]],
    ),
    family("PRFM f9800000", &[], &[&[WordOffset, Named(prefetch)], &[WordOffset, Unsigned(0, 5)]]),
    family("MRS d5200000 MOVD d5200000", &[], &[&[Named(register), R(D)]]),
    family("MSR d5000000 MOVD d5000000", &[], &[&[ROrZero(D), Named(register)]]),
    family("MSR d500001f MOVD d500001f", &[], &[&[Unsigned(8, 4), Named(state)]]),
    family("SYS d5080000 SYSL d5280000", &[], &[&[SystemOperation, R(D)]]),
    family("SYS d508001f", &[], &[&[SystemOperation]]),
    family("DC d5000000", &[], &[&[Named(cache_operation), R(D)]]),
    family("TLBI d5000000", &[], &[&[Named(|name| tlb_operation(TLB_PART, name)), R(D)]]),
    family("TLBI d500001f", &[], &[&[Named(|name| tlb_operation(TLB_WHOLE, name))]]),
];
