package p

type point struct{ x, y int }

var _ = []*point{{1, 2}, {x: 1}}
var _ = map[point][]point{{1, 2}: {{3, 4}}}
var _ = point{1}                      // ERROR too few values
var _ = point{1, 2, 3}                // ERROR too many values
var _ = point{x: 1, 2}                // ERROR mixture of field:value and value
var _ = point{x: 1, x: 2}             // ERROR duplicate field name x
var _ = point{X: 1}                   // ERROR unknown field X in struct literal of type point, but does have x
var _ = []int{1: 1, 0: 0, 2}          // ERROR duplicate index 1
var _ = [1]int{1, 2}                  // ERROR index 1 is out of bounds
var _ = map[float64]int{1: 1, 1.0: 2} // ERROR duplicate key 1
var _ = map[any]int{1: 1, int8(1): 2}
var _ = int{}       // ERROR invalid composite literal type int
var _ map[[]int]int // ERROR invalid map key type []int
