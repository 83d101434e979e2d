// release 27
package p

import "boxes"

type T struct{ f int }

func (T) m[P any](x P) P   { return x }
func (*T) p[P, Q any](x P) {}
func (T) bodiless[P any]() // ERROR generic function is missing function body

type G[A any] struct{}

func (G[A]) twice[A any]()            {} // ERROR A redeclared in this block
func (G[A]) k[B any](A, B)            {}
func (G[A]) pointer[P *A, U, V any]() {}

// The receiver's argument is the method's own type parameter.
func (G[A]) swap[B any](a A, b B) (A, B) {
	b, a = G[B]{}.swap(b, a)
	return a, b
}

type I interface{ m(int) int }

type Plain struct{}

func (Plain) m(int) int

type Hiding struct{ Plain }

func (Hiding) m[P any](P) P { panic(0) }

func need[X I](X) {}

func _(t T, i I) {
	var _ func(int) int = t.m
	var _ func(*T, int) int = (*T).m
	_ = (t.m[int])(1)
	_ = t.m                             // ERROR cannot use generic function t.m without instantiation
	_ = (t.m)(1)                        // ERROR cannot use generic function t.m without instantiation
	_ = t.m[int, int]                   // ERROR got 2 type arguments but want 1
	t.p(1)                              // ERROR in call to t.p, cannot infer Q
	T{}.p[int, int](1)                  // ERROR cannot call pointer method p on T
	G[int]{}.k("", 1)                   // ERROR cannot use "" (untyped string constant) as int value in argument to G[int]{}.k
	G[int]{}.k(1)                       // ERROR want (int, B)
	_ = G[int].pointer[*bool, int, int] // ERROR *bool does not satisfy *int

	i = t                                   // ERROR have m[P any](P) P
	i = Hiding{}                            // ERROR wrong type for method m
	_ = i.(T)                               // ERROR impossible type assertion
	need(t)                                 // ERROR X (type T) does not satisfy I (wrong type for method m)
	var _ interface{ pointer() } = G[int]{} // ERROR have pointer[P *int, U, V any]()

	var _ boxes.Box[string] = boxes.Box[int]{}.Map(func(int) string { return "" })
	boxes.Box[int]{}.Set(new(bool)) // ERROR does not satisfy ~*int
}
