// Package support holds what every generated program uses.
package support

import (
	"iter"
	"math"
	"os"
	"runtime"
)

type Integer interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~uintptr
}

type Float interface{ ~float32 | ~float64 }

type Shape interface{ Weigh(uint8) uint64 }

type Pair[A, B any] struct {
	First  A
	Second B
}

func (p Pair[A, B]) Split() (A, B) { return p.First, p.Second }

var (
	digest  uint64
	verbose bool
)

// Main runs the cases and prints a digest of what each saw. Given the name of one, it prints all that it sees.
func Main(cases []Pair[string, func()]) {
	verbose = len(os.Args) > 1
	for _, c := range cases {
		if !verbose || c.First == os.Args[1] {
			digest, churns = 0, 0
			print(c.First, " ")
			c.Second()
			println(digest)
		}
	}
}

// See records a value, and the order in which values come.
func See(site int, value uint64) {
	digest = Mix(Mix(digest, uint64(site)), value)
	if verbose {
		println("site", site, "saw", value)
	}
}

// Say records a text.
func Say(text string) {
	for i := range len(text) {
		digest = Mix(digest, uint64(text[i]))
	}
	if verbose {
		println(text)
	}
}

// Trace makes the order of evaluation visible.
func Trace[T any](site int, value T) T {
	See(site, 0)
	return value
}

func Mix(a, b uint64) uint64 {
	a = (a ^ b + 0x632be59bd9b4e019) * 0x9e3779b97f4a7c15
	return a ^ a>>29
}

func HashBool(b bool) uint64 {
	if b {
		return 1
	}
	return 0
}

// HashFloat ignores the sign and payload of a NaN, which the spec leaves open.
func HashFloat(f float64) uint64 {
	if f != f {
		return 1
	}
	return math.Float64bits(f)
}

func HashString(s string) (h uint64) {
	for i := range len(s) {
		h = Mix(h, uint64(s[i]))
	}
	return h
}

func HashPanic(value any) uint64 {
	switch value := value.(type) {
	case nil:
		return 0
	case uint64:
		return value
	case runtime.Error:
		if verbose {
			println(value.Error())
		}
		return HashString(value.Error())
	}
	panic(value)
}

// Id hides a constant from the type checker, but not from an optimiser.
func Id[T any](value T) T { return value }

//go:noinline
func Opaque[T any](value T) T { return value }

func Pick[T any](first bool, a, b T) T {
	if first {
		return a
	}
	return b
}

func Ref[T any](value T) *T { return &value }

func Deref[T any](p *T) (value T) {
	if p != nil {
		value = *p
	}
	return
}

func At[E any](s []E, i uint) (value E) {
	if len(s) == 0 {
		return
	}
	return s[i%uint(len(s))]
}

func As[T any](x any) T {
	value, _ := x.(T)
	return value
}

func Apply[A, R any](f func(A) R, argument A) (result R) {
	if f == nil {
		return
	}
	return f(argument)
}

func Weigh(s Shape, k uint8) uint64 {
	if s == nil {
		return 0
	}
	return s.Weigh(k)
}

// Full hides spare capacity, which the spec leaves open.
func Full[E any](s []E) []E { return s[:len(s):len(s)] }

// Short and Cut keep values from growing without bound.
func Short[E any](s []E) []E { return s[max(len(s)-4, 0):] }

func Cut[S ~string](s S, limit int) S { return s[max(len(s)-limit, 0):] }

// Truncate avoids conversions out of range, whose result the spec leaves open.
func Truncate[I Integer, F Float](f F) I {
	switch {
	case f >= 0 && f < 127:
		return I(f)
	case f > -1e9 && f < 1e9:
		return I(int32(f))
	case f > -9e18 && f < 9e18:
		return I(int64(f))
	case f > 0 && f < 1.8e19:
		return I(uint64(f))
	}
	return 0
}

func Each[E any](values ...E) iter.Seq[E] {
	return func(yield func(E) bool) {
		for _, value := range values {
			if !yield(value) {
				return
			}
		}
	}
}

func Numbered[E any](site int, values iter.Seq[E]) iter.Seq2[int, E] {
	return func(yield func(int, E) bool) {
		n := 0
		defer func() { See(site, uint64(n)) }()
		for value := range values {
			if !yield(n, value) {
				break
			}
			n++
		}
	}
}

var (
	garbage [8][]*uint64
	churns  int
)

// Churn reuses freed memory and dead stack frames, so that a dangling pointer shows.
func Churn() {
	churns++
	if churns == 2 {
		runtime.GC()
	}
	for i := range garbage {
		garbage[i] = make([]*uint64, 1+i*i)
		garbage[i][0] = Ref(uint64(0xdeadbeefdeadbeef))
	}
	scribble(6)
}

//go:noinline
func scribble(depth int) uint64 {
	var frame [96]uint64
	for i := range frame {
		frame[i] = 0xa5a5a5a5a5a5a5a5
	}
	if depth > 0 {
		frame[depth] = scribble(depth - 1)
	}
	return frame[depth*7]
}
