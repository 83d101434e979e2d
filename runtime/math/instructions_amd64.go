package math

import "internal/cpu"

var hasRoundInstruction = cpu.X86.HasSSE41

func hardwareFMA(x, y, z float64) float64
