// release 27
package p

type T[A any] struct{}

func (T[A]) fine[P any]() T[[]P] { return T[[]P]{} }

func (T[A]) grow[P any]() { T[P]{}.grow[*A]() } // ERROR instantiation cycle
