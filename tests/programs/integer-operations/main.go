// Division, shifts and conversions give the same results with constant operands as with variables, at the edges too.
package main

import (
	"fmt"
	"math"
	"math/bits"
)

type integer interface {
	~int8 | ~int16 | ~int32 | ~int64 | ~uint8 | ~uint16 | ~uint32 | ~uint64
}

var samples = []int64{0, 1, -1, 6, 7, -7, 100, 127, -128, 255, 32767, -32768, 1<<31 - 1, -1 << 31, 1<<63 - 1, -1 << 63}

//go:noinline
func divide[T integer](x, y T) (T, T) { return x / y, x % y }

func checksum[T integer]() (sum uint64) {
	mix := func(values ...T) {
		for _, value := range values {
			sum = sum*1099511628211 + uint64(value)
		}
	}
	for _, sample := range samples {
		x := T(sample)
		mix(x/1, x%1, x/2, x%2, x/7, x%7, x/10, x%10, x/64, x%64, x/127, x%127, -x, ^x, min(x, 7), max(x, 7))
		for _, other := range samples {
			if y := T(other); y != 0 {
				mix(divide(x, y))
			}
			count := uint64(other)
			mix(x<<count, x>>count, x<<uint8(count), x>>(count&7), x>>(other&63), x<<(count%40), x>>(count>>58))
		}
	}
	return sum
}

func panics(f func()) {
	defer func() { fmt.Println(recover()) }()
	f()
}

func main() {
	fmt.Println(checksum[int8](), checksum[int16](), checksum[int32](), checksum[int64]())
	fmt.Println(checksum[uint8](), checksum[uint16](), checksum[uint32](), checksum[uint64]())
	for _, f := range []float64{math.NaN(), 1e30, -1.5, 1 << 63, 3e9, 70000} {
		fmt.Println(uint64(f), int64(f), uint32(f), int32(f), uint16(f), int8(f), uint64(float32(f)))
	}
	for _, u := range []uint64{0, 1<<63 + 1025, 1<<64 - 1, 1<<32 - 1} {
		fmt.Println(float64(u), float32(u), float32(uint32(u)), float64(int8(u)))
		fmt.Println(bits.Len64(u), bits.LeadingZeros16(uint16(u)), bits.TrailingZeros8(uint8(u)), bits.OnesCount32(uint32(u)))
		fmt.Println(bits.RotateLeft8(uint8(u), -3), bits.RotateLeft64(u, 65), bits.ReverseBytes16(uint16(u)))
		fmt.Println(bits.Add64(u, u, 1))
		fmt.Println(bits.Sub64(1, u, 1))
		fmt.Println(bits.Mul64(u, u))
	}
	panics(func() { divide(1, samples[0]) })
	panics(func() { _ = 1 << samples[2] })
	panics(func() { _ = samples[uint64(samples[2])] })
	panics(func() { _ = [4]int{}[samples[4]&7] })
}
