// Float-instructions rounds and fuses the values where the ways to do so differ.
package main

import (
	"fmt"
	"math"
	"os"
)

// The three sums cancel to +0, so each result is -0.
var two, three, minusSix = [3]float64{2, 2, 2}, 3.0, -6.0

//go:noinline
func negatedSums(x *[3]float64, y, z float64) (float64, float64, float32) {
	return -math.FMA(x[0], y, z), (x[1]*y + z) * -1, -(float32(x[2])*float32(y) + float32(z))
}

func main() {
	three += float64(len(os.Args) - 1)
	minusSix *= float64(len(os.Args))
	two[len(os.Args)] = 2
	fmt.Println(negatedSums(&two, three, minusSix))
	for _, x := range []float64{-2.5, -0.5, math.Copysign(0, -1), 0.5, 1<<52 - 0.5, 1e300, math.Inf(-1), math.NaN()} {
		fmt.Println(x, math.Floor(x), math.Ceil(x), math.Trunc(x), math.FMA(x, 0.1, -x/10))
	}
	for _, tie := range []float64{0, 0.5, 1.5, 2.5, 1<<51 - 0.5, 1<<51 + 1, 1<<52 - 0.5, 1<<52 + 1, math.Inf(1), math.NaN()} {
		for _, x := range []float64{math.Nextafter(tie, 0), tie, math.Nextafter(tie, math.Inf(1))} {
			fmt.Println(x, math.Round(x), math.Round(-x), math.RoundToEven(x))
		}
	}
}
