// release 26
package p

type A struct{ B }
type B struct{ b int }

var _ = A{b: 1} // ERROR unknown field b in struct literal of type A

func g[P any](P) {}

func _[F func(int)](c chan func(int)) {
	_ = (func(int))(g) // ERROR cannot use generic function g without instantiation
	_ = []func(int){g} // ERROR cannot use generic function g without instantiation
	c <- g             // ERROR cannot use generic function g without instantiation
	var _ F = g        // ERROR cannot use generic function g without instantiation
}

func two() (int, string)

func _(i int, variadic func(func(...int) bool)) {
	i, i = two() // ERROR cannot use two() (value of type string) as int value in assignment
	_ = A.b      // ERROR A.b undefined (type A has no method b)
	for range variadic {
	}
}
