package mechanisms

import (
	"math"
	"math/big"
	"math/bits"
	"math/cmplx"
	"math/rand/v2"
	"testing"
)

var sink int

func randomInts(count, limit int) []int {
	random, numbers := rand.New(rand.NewPCG(1, 2)), make([]int, count)
	for i := range numbers {
		numbers[i] = random.IntN(limit)
	}
	return numbers
}

// repeat keeps the work in a function of its own, as a program would have it.
//
//go:noinline
func repeat(b *testing.B, work func() int) {
	b.ResetTimer()
	for range b.N {
		sink += work()
	}
}

func BenchmarkDiv64(b *testing.B) {
	divisors := randomInts(256, 1<<60)
	repeat(b, func() int {
		rest := uint64(1)
		for _, divisor := range divisors {
			high, low := bits.Mul64(rest, 0x9e3779b97f4a7c15)
			_, rest = bits.Div64(high>>1, low, uint64(divisor)|1<<63)
		}
		return int(rest)
	})
}

func overFloats(b *testing.B, f func(float64) float64) {
	repeat(b, func() int {
		sum := 0.0
		for i := range 256 {
			sum += f(1 + float64(i)/37)
		}
		return int(sum)
	})
}

func BenchmarkExpAndLog(b *testing.B) {
	overFloats(b, func(x float64) float64 { return math.Exp(-x) + math.Log(x) })
}

func BenchmarkPowAndSine(b *testing.B) {
	overFloats(b, func(x float64) float64 { return math.Pow(x, 2.4) + math.Sin(x) + math.Cbrt(x) })
}

func BenchmarkRounding(b *testing.B) {
	overFloats(b, func(x float64) float64 { return math.Floor(x) + math.Ceil(x*3) + math.Round(x) + math.RoundToEven(x) })
}

func BenchmarkFloatRemainder(b *testing.B) {
	overFloats(b, func(x float64) float64 { return math.Mod(x*1000, 7.5) })
}

func BenchmarkFloatExtremes(b *testing.B) {
	overFloats(b, func(x float64) float64 { return min(x, 3) + max(x, 4) + math.Max(x, 2) + math.Hypot(x, 2) })
}

func BenchmarkComplex(b *testing.B) {
	overFloats(b, func(x float64) float64 { z := complex(x, 1); return cmplx.Abs(z*z + 1/z) })
}

func BenchmarkSmallBigInts(b *testing.B) {
	modulus, _ := new(big.Int).SetString("340282366920938463463374607431768211297123", 10)
	x, product, quotient := big.NewInt(123456789), new(big.Int), new(big.Int)
	repeat(b, func() int {
		quotient.QuoRem(product.Mul(x, x).Add(product, modulus), modulus, x)
		return x.BitLen()
	})
}

func BenchmarkBitCounts(b *testing.B) {
	numbers := randomInts(1024, 1<<62)
	repeat(b, func() (sum int) {
		for _, number := range numbers {
			sum += bits.OnesCount(uint(number)) ^ bits.TrailingZeros(uint(number)) + bits.Len(uint(sum))
		}
		return sum
	})
}

func BenchmarkPopulationCount(b *testing.B) {
	numbers := randomInts(1024, 1<<62)
	repeat(b, func() (sum int) {
		for i := range 256 {
			sum += bits.OnesCount(uint(numbers[(sum+i)&1023]))
		}
		return sum
	})
}

func BenchmarkRemainders(b *testing.B) {
	numbers := randomInts(1024, 1<<20)
	repeat(b, func() (sum int) {
		for i, number := range numbers {
			sum += number%(i+3) + number/10
		}
		return sum
	})
}
