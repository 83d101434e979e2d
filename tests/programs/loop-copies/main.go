// Loops whose bounds are checked beforehand panic at the same element, after the same stores.
package main

import (
	"fmt"
	"hash/fnv"
	"math"
	"math/rand/v2"
	"runtime"
	"unsafe"
)

type grid struct {
	cells  []int
	stride int
	rows   [][]int
	fixed  *[24]int
}

type loop func(to, from *grid, start, end, shift int)

var loops = []loop{
	func(to, from *grid, start, end, shift int) {
		for i := start; i < end; i++ {
			to.cells[i+shift] += from.cells[i] + 1
		}
	},
	func(to, from *grid, start, end, shift int) {
		for i := start; i <= end; i += 3 {
			to.cells[shift-i] = from.cells[2*i+1] + i
		}
	},
	func(to, from *grid, start, end, shift int) {
		for i := start; i < end; i++ {
			to.cells[i*(shift|1)+from.stride] ^= i
		}
	},
	func(to, from *grid, start, end, shift int) {
		for i := start; i < len(to.rows[shift]); i++ {
			to.rows[shift][i] = from.rows[shift-1][i+1] + from.cells[end]
		}
	},
	func(to, from *grid, start, end, shift int) {
		for i := start; i < to.stride; i++ {
			to.cells[i] = 7
			if i > shift {
				to.fixed[i-shift] = from.cells[i+end]
			}
		}
	},
	func(to, from *grid, start, end, shift int) {
		for i := start; i < end; i++ {
			to.cells[i-start]++
			to.fixed[from.cells[i-start]&31] += 100 / (i - shift)
		}
	},
	func(to, from *grid, start, end, shift int) {
		for i := start; i < end; i++ {
			to.cells[uint64(i)<<62+uint64(shift)] += from.stride
			to.cells[(i-start)*(1<<61)*4]++
		}
	},
	func(to, from *grid, start, end, shift int) {
		for i := start; i < end; i += 5 {
			to.cells[i-start] = from.cells[i-start] + shift
		}
	},
	func(to, from *grid, start, end, shift int) {
		for i := 0; i < 40; i++ {
			to.cells[i] = from.cells[i+start] + to.stride
			to.stride += shift
		}
	},
}

var random = rand.New(rand.NewPCG(3, 4))

func number() int {
	if random.IntN(8) == 0 {
		edges := []int{math.MaxInt, math.MinInt, 1 << 62, 1 << 32, 1 << 24}
		return edges[random.IntN(len(edges))] - random.IntN(9)
	}
	return random.IntN(30) - 3
}

func numbers() []int {
	made := make([]int, random.IntN(70))
	for i := range made {
		made[i] = random.IntN(40)
	}
	return made
}

func newGrid() *grid {
	if random.IntN(20) == 0 {
		return nil
	}
	made := &grid{cells: numbers(), stride: random.IntN(30), fixed: new([24]int)}
	for range 12 {
		made.rows = append(made.rows, numbers())
	}
	switch random.IntN(8) {
	case 0:
		made.fixed = nil
	case 1:
		// The stores change what the loop loads.
		made.cells = unsafe.Slice(&made.stride, 1)
	}
	return made
}

func outcome(run func()) (text string) {
	defer func() {
		if failure := recover(); failure != nil {
			text = failure.(runtime.Error).Error()
		}
	}()
	run()
	return "done"
}

type overlaid struct {
	before [5]byte
	limit  int
	bytes  []byte
}

//go:noinline
func (o *overlaid) fill() (rounds int) {
	for i := 0; i < o.limit; i++ {
		o.bytes[i] = 0
		rounds++
	}
	return rounds
}

func main() {
	for _, loop := range loops {
		hash, finished := fnv.New64a(), 0
		for range 3000 {
			to, from := newGrid(), newGrid()
			if random.IntN(4) == 0 {
				from = to
			}
			start, end, shift := number(), number(), number()
			text := outcome(func() { loop(to, from, start, end, shift) })
			if text == "done" {
				finished++
			}
			if fmt.Fprint(hash, text); to != nil {
				fmt.Fprint(hash, to.cells, to.stride, to.rows, to.fixed)
			}
		}
		fmt.Println(finished, hash.Sum64())
	}
	o := &overlaid{limit: 16}
	o.bytes = unsafe.Slice(&o.before[0], 16)
	fmt.Println(o.fill())
}
