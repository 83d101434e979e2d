package mechanisms

import (
	"slices"
	"sort"
	"testing"
)

type matrix struct {
	cells []float64
	side  int
}

func newMatrix(side int) *matrix { return &matrix{slices.Repeat([]float64{0.5}, side*side), side} }

func (m *matrix) at(row, column int) float64 { return m.cells[row*m.side+column] }

func BenchmarkMatrixProduct(b *testing.B) {
	x, y, product := newMatrix(64), newMatrix(64), newMatrix(64)
	repeat(b, func() int {
		n := x.side
		for i := 0; i < n; i++ {
			for k := 0; k < n; k++ {
				factor := x.at(i, k)
				for j := 0; j < n; j++ {
					product.cells[i*n+j] += factor * y.cells[k*n+j]
				}
			}
		}
		return n
	})
}

func BenchmarkStencil(b *testing.B) {
	from, to := newMatrix(128), newMatrix(128)
	repeat(b, func() int {
		for y := 1; y < from.side-1; y++ {
			for x := 1; x < from.side-1; x++ {
				to.cells[y*to.side+x] = (from.at(y-1, x) + from.at(y+1, x) + from.at(y, x-1) + from.at(y, x+1)) / 4
			}
		}
		return to.side
	})
}

type picture struct {
	pixels []byte
	stride int
}

//go:noinline
func (p *picture) blend(other *picture, row int) {
	for x := 0; x < p.stride; x++ {
		at := row*p.stride + x
		p.pixels[at] = byte((int(p.pixels[at]) + 3*int(other.pixels[at])) / 4)
	}
}

func BenchmarkBytesThroughFields(b *testing.B) {
	p, q := &picture{make([]byte, 1<<14), 512}, &picture{make([]byte, 1<<14), 512}
	repeat(b, func() int {
		for row := range 32 {
			p.blend(q, row)
		}
		return 1
	})
}

//go:noinline
func addShifted(to, from []int32, shift, count int) {
	for i := 0; i < count; i++ {
		to[shift+i] += from[i] * 3
	}
}

func BenchmarkShiftedSum(b *testing.B) {
	to, from := make([]int32, 2000), make([]int32, 1000)
	repeat(b, func() int { addShifted(to, from, 77, 1000); return 1 })
}

func BenchmarkRowsOfRows(b *testing.B) {
	rows := make([][]int, 100)
	for i := range rows {
		rows[i] = randomInts(100, 50)
	}
	repeat(b, func() int {
		for i := 1; i < len(rows); i++ {
			for j := 1; j < len(rows[i]); j++ {
				rows[i][j] = min(rows[i-1][j]+1, rows[i][j-1]+1, rows[i-1][j-1]+(i^j)&1)
			}
		}
		return rows[99][99]
	})
}

func BenchmarkSieve(b *testing.B) {
	composite := make([]bool, 1<<15)
	repeat(b, func() (primes int) {
		clear(composite)
		for i := 2; i < len(composite); i++ {
			if !composite[i] {
				primes++
				for j := 2 * i; j < len(composite); j += i {
					composite[j] = true
				}
			}
		}
		return primes
	})
}

func BenchmarkSearchInCache(b *testing.B) {
	numbers, wanted := slices.Sorted(slices.Values(randomInts(4096, 1<<30))), randomInts(1<<16, 1<<30)
	next := 0
	repeat(b, func() int { next++; return sort.SearchInts(numbers, wanted[next%len(wanted)]) })
}

func BenchmarkSearchThroughPointers(b *testing.B) {
	const size = 1 << 21
	entries := make([]*[4]int, size)
	for i := range entries {
		entries[i] = &[4]int{i}
	}
	next := 0
	repeat(b, func() int {
		next = (next*1664525 + 1013904223) % size
		return sort.Search(size, func(i int) bool { return entries[i][0] >= next })
	})
}

func BenchmarkUnpredictableChoice(b *testing.B) {
	numbers := randomInts(1<<16, 1000)
	repeat(b, func() (level int) {
		for _, number := range numbers {
			if number > level {
				level += number >> 1
			} else {
				level -= number
			}
			level = max(level-300, 0)
		}
		return level
	})
}
