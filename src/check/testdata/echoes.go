// An error about a type with a wrong part only follows from the error in that part, and is left out.
package p

var list []missing // ERROR undefined: missing

type holder struct{ f []missing } // ERROR undefined: missing

func needs[T interface{ M(missing) }](T) {} // ERROR undefined: missing

func _() {
	_ = list + list
	_ = holder{} == holder{}
	needs[int](0)
	needs(holder{})

	// The words of a message decide nothing.
	_ = "invalid type" + 1 // ERROR mismatched types untyped string and untyped int
}
