// Float-instructions rounds and fuses the values where the ways to do so differ.
package main

import (
	"fmt"
	"math"
)

func main() {
	for _, x := range []float64{-2.5, -0.5, math.Copysign(0, -1), 0.5, 1<<52 - 0.5, 1e300, math.Inf(-1), math.NaN()} {
		fmt.Println(x, math.Floor(x), math.Ceil(x), math.Trunc(x), math.FMA(x, 0.1, -x/10))
	}
}
