package bits

// gc replaces a call of Div64 with the instruction. Upstream's body is left to panic.

//gantry:rename Div64 divideOrPanic

func Div64(hi, lo, y uint64) (quo, rem uint64) {
	if hi < y {
		return divide(hi, lo, y)
	}
	return divideOrPanic(hi, lo, y)
}
