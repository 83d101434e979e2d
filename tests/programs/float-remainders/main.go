// math.Mod gives gc's bits for operands of every magnitude.
package main

import (
	"fmt"
	"math"
	"math/rand/v2"
)

func main() {
	edges := []float64{0, 1, 2, 3, 0.1, 1e15, 1 << 53, 1 << 63, math.MaxFloat64, 0x1p-1022, 0x3p-1074, 0x1p-1074, math.Inf(1), math.NaN()}
	var sum uint64
	add := func(x, y float64) { sum = (sum^math.Float64bits(math.Mod(x, y)))*0x9e3779b97f4a7c15>>1 + sum }
	for _, x := range edges {
		for _, y := range edges {
			add(x, y)
			add(-x, y)
			add(x, -y)
		}
	}
	fmt.Println(sum)
	random := rand.New(rand.NewPCG(1, 2))
	for range 20000 {
		add(math.Float64frombits(random.Uint64()), math.Float64frombits(random.Uint64()>>random.UintN(20)))
		add(float64(random.Int64N(1e12)), float64(random.IntN(1000)))
		add(random.NormFloat64()*1e6, random.Float64())
	}
	fmt.Println(sum)
}
