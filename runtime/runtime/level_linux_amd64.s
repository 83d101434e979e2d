// Code for a higher GOAMD64 may use its instructions anywhere, so this check comes before all compiled code.

#include "go_asm.h"
#include "textflag.h"

#define SYS_write 1
#define SYS_exit_group 231

// Bits of CPUID's answers, and of the state that the kernel saves.
#define HAS_SSE3 (1<<0)
#define HAS_SSSE3 (1<<9)
#define HAS_FMA (1<<12)
#define HAS_CX16 (1<<13)
#define HAS_SSE41 (1<<19)
#define HAS_SSE42 (1<<20)
#define HAS_MOVBE (1<<22)
#define HAS_POPCNT (1<<23)
#define HAS_OSXSAVE (1<<27)
#define HAS_AVX (1<<28)
#define HAS_F16C (1<<29)
#define HAS_LAHF (1<<0)
#define HAS_LZCNT (1<<5)
#define HAS_BMI1 (1<<3)
#define HAS_AVX2 (1<<5)
#define HAS_BMI2 (1<<8)
#define HAS_AVX512 (1<<16|1<<17|1<<28|1<<30|1<<31)
#define SAVES_YMM 0x06
#define SAVES_ZMM 0xe0

// Goes to lacking unless the register has all these bits.
#define REQUIRE(register, bits) \
	NOTL register; \
	TESTL $(bits), register; \
	JNE lacking

#define ASK(leaf) \
	MOVL $leaf, AX; \
	XORL CX, CX; \
	CPUID

DATA refusal<>+0(SB)/55, $"This program can only be run on AMD64 processors with v"
DATA refusal<>+55(SB)/1, $(0x30+const_processorLevel)
DATA refusal<>+56(SB)/28, $" microarchitecture support.\n"
GLOBL refusal<>(SB), RODATA, $84

TEXT runtime·requireProcessorLevel<ABINative>(SB), NOSPLIT|NOFRAME, $0
	MOVL $const_processorLevel, R8
	CMPL R8, $2
	JLT done
	ASK(1)
	REQUIRE(CX, HAS_SSE3|HAS_SSSE3|HAS_CX16|HAS_SSE41|HAS_SSE42|HAS_POPCNT)
	ASK(0x80000001)
	REQUIRE(CX, HAS_LAHF)

	CMPL R8, $3
	JLT done
	ASK(0)
	CMPL AX, $7
	JCS lacking
	ASK(1)
	REQUIRE(CX, HAS_FMA|HAS_MOVBE|HAS_OSXSAVE|HAS_AVX|HAS_F16C)
	ASK(0x80000001)
	REQUIRE(CX, HAS_LZCNT)
	ASK(7)
	MOVL BX, R9
	REQUIRE(BX, HAS_BMI1|HAS_AVX2|HAS_BMI2)
	XORL CX, CX
	XGETBV
	MOVL AX, R10
	REQUIRE(AX, SAVES_YMM)

	CMPL R8, $4
	JLT done
	REQUIRE(R9, HAS_AVX512)
	REQUIRE(R10, SAVES_ZMM)

done:
	RET

lacking:
	MOVL $SYS_write, AX
	MOVL $2, DI
	LEAQ refusal<>(SB), SI
	MOVL $84, DX
	SYSCALL
	MOVL $SYS_exit_group, AX
	MOVL $1, DI
	SYSCALL
	UD2
