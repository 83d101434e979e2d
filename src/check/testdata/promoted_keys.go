// release 27
package p

type A struct {
	B
	C
	*D
}

type B struct {
	x, b int
	E
}

type C struct{ x int }
type D struct{ d int }
type E struct{ e int }

func (C) M() {}
func (A) e() {}

var (
	_ = A{b: 1, e: 2, C: C{}}
	_ = []*A{{b: 1}}
	_ = A{x: 1}               // ERROR unknown field x in struct literal of type A
	_ = A{m: 1}               // ERROR unknown field m in struct literal of type A, but does have M
	_ = A{M: 1}               // ERROR M is not a field
	_ = A{d: 1}               // ERROR invalid implicit pointer indirection to reach d
	_ = A{b: ""}              // ERROR as int value in struct literal
	_ = A{b: 1, b: 2}         // ERROR duplicate field name b in struct literal
	_ = A{B: B{}, B: B{}}     // ERROR duplicate field name B in struct literal
	_ = A{e: 1, E: E{}}       // ERROR cannot specify embedded field E and enclosed promoted field e
	_ = A{e: 1, b: 1, B: B{}} // ERROR cannot specify embedded field B and enclosed promoted field b
	_ = A{B: B{}, e: 1}       // ERROR cannot specify promoted field e and enclosing embedded field B
)

func _[P A]() P { return P{e: 1} }
