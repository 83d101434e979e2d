package shapes

var calls int

type Point struct {
	X, Y   int
	hidden bool
}

func (p *Point) Move(dx int) { p.X += dx }

type Box[T any] struct{ Value T }

func Map[A, B any](in []A, f func(A) B) (out []B) {
	type pair struct {
		from A
		to   B
	}
	for _, a := range in {
		calls++
		step := pair{a, f(a)}
		out = append(out, step.to)
	}
	return
}
