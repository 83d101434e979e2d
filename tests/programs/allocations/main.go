// Allocations shows what inlining and escape analysis keep off the heap, and that what must outlive its frame or
// its iteration does.
package main

import (
	"bytes"
	"crypto/subtle"
	"fmt"
	"io"
	"maps"
	"runtime"
	"slices"
	"sort"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"unicode/utf16"
	"unique"
)

type point struct{ x, y int }

func newPoint(x, y int) *point { return &point{x, y} }

func (p *point) sum() int { return p.x + p.y }

type summer interface{ sum() int }

//go:noinline
func first(a, _ *point) *point { return a }

//go:noinline
func split(a, b *point) (*point, *point) { return a, b }

//go:noinline
func even(p *point, n int) bool { return n == 0 || odd(p, n-1) }

//go:noinline
func odd(p *point, n int) bool { return n != 0 && p.x >= 0 && even(p, n-1) }

type cursor struct{ rest []byte }

//go:noinline
func (c *cursor) skip() { c.rest = c.rest[1:] }

//go:noinline
func call(f func()) { f() }

var (
	total int
	kept  *point
	boxed [2]any

	long     = bytes.Repeat([]byte("x"), 100)
	text     = string(long)
	joined   []byte
	interned unique.Handle[string]
	table    = map[string]int{"a": 1, "b": 2}
)

//go:noinline
func lastByte(b []byte) byte { return b[len(b)-1] }

//go:noinline
func (c *cursor) overwrite() { c.rest[0] = '!' }

//go:noinline
func (c *cursor) add(b byte) { c.rest = append(c.rest, b) }

//go:noinline
func same(b []byte) []byte { return b }

// writtenBytes changes []byte(s) in each way that must leave s alone.
func writtenBytes(s string) {
	[]byte(s)[0] = '!'
	same([]byte(s))[1] = '!'
	(&cursor{[]byte(s)}).overwrite()
	copy([]byte(s), "!!")
	clear([]byte(s))
	total += len(append([]byte(s)[:1], '!'))
	captured := []byte(s)
	call(func() { captured[2] = '!' })
	var boxed any = []byte(s)
	call(func() { boxed.([]byte)[2] = '!' })
	*(*[2]byte)([]byte(s)) = [2]byte{}
	syscall.Getcwd([]byte(s))
	subtle.XORBytes([]byte(s), long, long)
	fmt.Println("written:", s == string(long), []byte(s[:0]) != nil, []byte(*new(string)) != nil)
}

// firstArrays shows the capacities that append gives in the frame, and that one array serves one slice.
func firstArrays() {
	var words []string
	var triples [][3]byte
	var previous []int
	var c cursor
	for i := range 5 {
		words, triples = append(words, "w"), append(triples, [3]byte{})
		current := append([]int(nil), i)
		c.add(byte(i))
		if previous != nil {
			fmt.Println("appended:", cap(words), cap(triples), previous[0], current[0], c.rest[i-1])
		}
		previous = current
	}
}

// stateMachine has a loop with two entries.
func stateMachine(start int) (sum int) {
	if start%2 == 0 {
		goto second
	}
first:
	sum += first(&point{1, sum}, nil).x
second:
	if sum += first(&point{2, sum}, nil).x; sum < 9 {
		goto first
	}
	return sum
}

// carriedByGoto keeps what one turn of such a loop made until the next.
func carriedByGoto(start int) {
	var previous, current *point
	var held [4]*point
	turn := 0
	if start == 0 {
		goto second
	}
first:
	previous, current = current, &point{turn, 0}
	held[turn-1] = &point{0, turn}
second:
	if turn++; turn < 4 {
		goto first
	}
	fmt.Println("by goto:", previous.x, current.x, held[0].y, held[1].y, held[2].y)
}

func main() {
	carriedByGoto(total)
	writtenBytes(text)
	firstArrays()
	number, word := 2000, "word"
	for _, c := range []struct {
		name string
		run  func()
	}{
		{"constructor", func() { total += newPoint(1, total).sum() }},
		{"result of a call", func() { total += first(&point{1, 2}, &point{3, 4}).x }},
		{"one of two results", func() { a, b := split(&point{1, 2}, &point{3, 4}); kept, total = a, b.x }},
		{"buffer of a thin wrapper", func() { total += len(utf16.Decode([]uint16{'a', uint16(total)})) }},
		{"recursion", func() { even(&point{1, 2}, 4) }},
		{"self-assignment", func() { c := cursor{make([]byte, 8)}; c.skip(); total += len(c.rest) }},
		{"known dynamic type", func() { var s summer = &point{1, total}; total += s.sum() }},
		{"asserted to another interface", func() {
			var s any = &point{1, total}
			total += s.(summer).sum()
			if other, ok := s.(summer); ok {
				total += other.sum()
			}
			if _, ok := s.(io.Reader); ok {
				kept = new(point)
			}
		}},
		{"captured variable", func() { n := 0; call(func() { n++ }); total += n }},
		{"store to a captured variable", func() { var p *point; q := point{1, 2}; call(func() { p = &q }); total += p.x }},
		{"iterator", func() {
			for v := range slices.Values([]int{1, 2, 3}) {
				total += v
			}
			for key := range maps.Keys(table) {
				total += len(key)
			}
		}},
		{"fresh in each iteration", func() {
			for i := range 10 {
				total += first(&point{i, i}, nil).x
			}
		}},
		{"library", func() {
			var buffer [32]byte
			total += len(strconv.AppendInt(buffer[:0], int64(total), 10))
			total += sort.Search(100, func(i int) bool { return i > total })
			b, _ := bytes.NewReader(buffer[:]).ReadByte()
			_, _ = strings.NewReader("x").Seek(int64(b), io.SeekStart)
		}},
		{"captured constants", func() { boxed = [2]any{number, word} }},
		{"interned bytes", func() { interned = unique.Make(string(long)) }},
		{"finalizer", func() {
			runtime.SetFinalizer(kept, func(*point) error { return nil })
			runtime.SetFinalizer(kept, nil)
		}},
		{"bytes that are only read", func() { total += int(lastByte([]byte(text))) }},
		{"bytes of a concatenation", func() { joined = []byte(text + text) }},
		{"a few appends", func() {
			var few []int
			for i := range len(table) {
				few = append(few, i)
			}
			total += len(few)
		}},
		{"state machine", func() { total += stateMachine(total) }},
		{"global", func() { kept = newPoint(1, 2) }},
	} {
		fmt.Println(c.name+":", testing.AllocsPerRun(20, c.run))
	}

	var previous *point
	for i := range 3 {
		current := newPoint(i, i)
		if previous != nil {
			fmt.Println("carried:", previous.x, current.x)
		}
		previous = current
	}
	var held [3]*point
	for i := range held {
		held[i] = newPoint(i, i)
	}
	fmt.Println("held:", held[0].x, held[1].x, held[2].x)
}
