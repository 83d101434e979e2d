package box

import (
	"fmt"
	"iter"
)

type Box[T any] struct{ Value T }

func (b Box[T]) Map[U any](f func(T) U) Box[U] { return Box[U]{f(b.Value)} }

func (b *Box[E]) Load[P ~*E](p P) { b.Value = *p }

// The receiver's argument is the method's own type parameter.
func (b Box[T]) Swap[U any](u U, times int) string {
	if times == 0 {
		return fmt.Sprintf("%T %T", b.Value, u)
	}
	return Box[U]{u}.Swap(b.Value, times-1)
}

func (b Box[T]) Repeat[N ~int | ~uint8](n N) iter.Seq2[N, T] {
	return func(yield func(N, T) bool) {
		for i := N(0); i < n && yield(i, b.Value); i++ {
		}
	}
}

type Counter struct{ n int }

func (c *Counter) Add[S ~[]E, E any](s S) int { return c.add(s...) }

func (c *Counter) add[E any](all ...E) int {
	c.n += len(all)
	return c.n
}

func (Counter) Local[T any]() any {
	type local struct{ t T }
	return local{}
}

// Bound is small enough to be inlined elsewhere, with the value that it makes.
func Bound(c *Counter) func(...string) int { return c.add }
