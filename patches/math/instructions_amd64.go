package math

import "internal/cpu"

// gc replaces a call of these with one instruction, if the processor has it. Upstream's bodies serve the others,
// under names that keep them from being inlined.

//gantry:rename Floor slowFloor
//gantry:rename Ceil slowCeil
//gantry:rename Trunc slowTrunc
//gantry:rename RoundToEven slowRoundToEven

func Floor(x float64) float64 {
	if cpu.X86.HasSSE41 {
		return floorByInstruction(x)
	}
	return slowFloor(x)
}

func floorByInstruction(x float64) float64

func Ceil(x float64) float64 {
	if cpu.X86.HasSSE41 {
		return ceilByInstruction(x)
	}
	return slowCeil(x)
}

func ceilByInstruction(x float64) float64

func Trunc(x float64) float64 {
	if cpu.X86.HasSSE41 {
		return truncByInstruction(x)
	}
	return slowTrunc(x)
}

func truncByInstruction(x float64) float64

func RoundToEven(x float64) float64 {
	if cpu.X86.HasSSE41 {
		return roundToEvenByInstruction(x)
	}
	return roundToEvenApart(x)
}

//go:noinline
func roundToEvenApart(x float64) float64 { return slowRoundToEven(x) }

func roundToEvenByInstruction(x float64) float64

// Adding the largest float below a half carries over exactly from the halves on. What is larger is whole already.
func Round(x float64) float64 {
	if Abs(x) < 1<<52 {
		return Trunc(x + Copysign(0x1p-1-0x1p-54, x))
	}
	return x
}

// Upstream's Go gives the results of its assembly for these, and needs no adapter.
const (
	haveArchMax   = false
	haveArchMin   = false
	haveArchHypot = false
)
