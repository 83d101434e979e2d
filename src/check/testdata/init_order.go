// order f d b c a x y _ late
package p

var f = func() int { return 1 }

var (
	a = c + b
	b = next()
	c = next()
	d = 3
)

func next() int {
	d++
	return d
}

var late = t{}.get
var x, y = pair()
var _ = x

type t struct{}

func (t) get() int { return unset }

var unset int

func pair() (int, int) { return a, 0 }
