// Prints what differs between processors: which products are fused, and floats that no integer holds.
package main

import "math"

type meters float64

type vector struct{ x, y float64 }

func (v vector) dot(w vector) float64 { return v.x*w.x + v.y*w.y }

func product(x, y float64) float64 { return x * y }

var forms = []func(a, b, c, d float64) float64{
	func(a, b, c, d float64) float64 { return a*b + c },
	func(a, b, c, d float64) float64 { return c - a*b },
	func(a, b, c, d float64) float64 { return a*b - c },
	func(a, b, c, d float64) float64 { return -(a * b) - c },
	func(a, b, c, d float64) float64 { return -a*b + c*d },
	func(a, b, c, d float64) float64 { return a*b + -(c * d) },
	func(a, b, c, d float64) float64 { return a*b + c*d },
	func(a, b, c, d float64) float64 { return a*b - c*d },
	func(a, b, c, d float64) float64 { return a*b + c*d + a*d },
	func(a, b, c, d float64) float64 { return (a*b + c*d) / (a*c + b*d) },
	func(a, b, c, d float64) float64 { return float64(a*b) + c },
	func(a, b, c, d float64) float64 { return float64(meters(a*b)) + c },
	func(a, b, c, d float64) float64 { t := a * b; return (t + c) * t },
	func(a, b, c, d float64) float64 { c += a * b; return c },
	func(a, b, c, d float64) float64 { return a*b*2 + c },
	func(a, b, c, d float64) float64 { return a*b*1 + c },
	func(a, b, c, d float64) float64 { return a*b*-1 + c },
	func(a, b, c, d float64) float64 { x, y := 0.1, 0.3; return x*y + c },
	func(a, b, c, d float64) float64 { return product(a, b) + c },
	func(a, b, c, d float64) float64 { return vector{a, b}.dot(vector{c, d}) },
	func(a, b, c, d float64) float64 { return float64(float32(a)*float32(b) + float32(c)) },
	func(a, b, c, d float64) float64 { return real(complex(a, b) * complex(c, d)) },
	func(a, b, c, d float64) float64 { return imag(complex(a, b) * complex(c, d)) },
	func(a, b, c, d float64) float64 { return real(complex(a, b) / complex(c, d)) },
	func(a, b, c, d float64) float64 { return math.FMA(a, b, c) + math.Floor(100*d) },
	func(a, b, c, d float64) float64 { return math.Sin(a) + math.Log(b) + math.Pow(c, d) + math.Erf(d) },
	func(a, b, c, d float64) (sum float64) {
		for i := range 5 {
			sum = sum*a + float64(i)*b
		}
		return sum
	},
}

//go:noinline
func convert(x float64) {
	f := float32(x)
	println(int8(x), uint8(x), int16(x), uint16(x), int32(x), uint32(x), int64(x), uint64(x), int32(f), uint64(f))
}

func main() {
	for index, form := range forms {
		var digest uint64
		for i := 1.0; i < 200; i++ {
			digest = 31*digest + math.Float64bits(form(1/(i+2), 3/(i+7), 5/(i*i+11), 7/(i+13)))
		}
		println(index, digest)
	}
	for _, x := range []float64{-1, 300, 70000, 3e9, 5e9, -3e9, 1e19, 2e19, -1e19, math.NaN(), math.Inf(1), math.Inf(-1)} {
		convert(x)
	}
}
