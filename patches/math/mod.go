package math

import "math/bits"

// A remainder is exact, so this gives upstream's results. It takes up to 63 bits of the quotient at a time, not one.
func mod(x, y float64) float64 {
	switch {
	case y == 0 || IsInf(x, 0) || IsNaN(x) || IsNaN(y):
		return NaN()
	case Abs(x) < Abs(y):
		return x
	}
	dividend, higher := asScaledInteger(x)
	divisor, lower := asScaledInteger(y)
	rest := dividend % divisor
	for left, step := higher-lower, 63; left > 0; left -= step {
		if left < step {
			step = left
		}
		high, low := bits.Mul64(rest, 1<<step)
		_, rest = bits.Div64(high, low, divisor)
	}
	return Copysign(Ldexp(float64(int64(rest)), lower), x)
}

// asScaledInteger returns a whole number and a power of two whose product is |x|.
func asScaledInteger(x float64) (whole uint64, exponent int) {
	whole, exponent = Float64bits(x)&(1<<shift-1), int(Float64bits(x)>>shift&mask)
	if exponent == 0 {
		return whole, 1 - bias - shift
	}
	return whole | 1<<shift, exponent - bias - shift
}
