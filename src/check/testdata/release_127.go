// release 27
// language 26
package p

type A struct{ B }
type B struct{ b int }

func (A) m[P any]() {} // ERROR generic method requires go1.27 or later (-lang was set to go1.26; check go.mod)

var _ = A{b: 1} // ERROR use of promoted field B.b in struct literal of type A requires go1.27 or later

func g[P any](P) {}

func h[P, Q any](P, Q) {}

var _ = (func(int, int))(h[int])
var _ = []func(int, int){h[int]} // ERROR cannot infer Q

func _[F func(int)](c chan F, f F) F {
	_ = F(g)
	_ = []F{g}
	_ = map[int]F{1: g}
	_ = struct{ f F }{g}
	c <- g
	var _ F = g
	f = g                // ERROR cannot use generic function g without instantiation
	_ = append([]F{}, g) // ERROR cannot use generic function g without instantiation
	_ = any(g)           // ERROR cannot use generic function g without instantiation
	return g
}

func two() (int, string)

func _[P any](m map[int]int, i int, variadic func(func(...int) bool)) {
	i, i = two()         // ERROR cannot use 2nd function result (value of type string) as int value in multiple assignment
	i, i = m[0]          // ERROR cannot use ok value of (comma, ok) expression (untyped bool value) as int value
	_ = A.b              // ERROR operand for field selector b must be value of type A
	_ = (*P)(i)          // ERROR int does not implement *P (type *P is pointer to type parameter, not type parameter)
	for range variadic { // ERROR yield func of type func(...int) bool cannot be variadic
	}
}
