package math

import "internal/cpu"

// gc replaces a call of these with one instruction, if the processor has it. Upstream's bodies serve the others.

//gantry:rename Floor portableFloor
//gantry:rename Ceil portableCeil
//gantry:rename Trunc portableTrunc
//gantry:rename RoundToEven portableRoundToEven

func Floor(x float64) float64 {
	if cpu.X86.HasSSE41 {
		return floorByInstruction(x)
	}
	return portableFloor(x)
}

func floorByInstruction(x float64) float64

func Ceil(x float64) float64 {
	if cpu.X86.HasSSE41 {
		return ceilByInstruction(x)
	}
	return portableCeil(x)
}

func ceilByInstruction(x float64) float64

func Trunc(x float64) float64 {
	if cpu.X86.HasSSE41 {
		return truncByInstruction(x)
	}
	return portableTrunc(x)
}

func truncByInstruction(x float64) float64

func RoundToEven(x float64) float64 {
	if cpu.X86.HasSSE41 {
		return roundToEvenByInstruction(x)
	}
	return portableRoundToEven(x)
}

func roundToEvenByInstruction(x float64) float64

// Upstream's Go gives the results of its assembly for these, and needs no adapter.
const (
	haveArchMax   = false
	haveArchMin   = false
	haveArchHypot = false
)
