package math

// gc replaces a call of FMA with the instruction. Upstream's body is only for processors that lack it.

//gantry:rename FMA softwareFMA

func FMA(x, y, z float64) float64 {
	if useFMA {
		return hardwareFMA(x, y, z)
	}
	return softwareFMA(x, y, z)
}
