// A selector means the member at the least depth, which only one path may reach.
package p

type (
	leaf    struct{ x int }
	middle  struct{ leaf }
	left    struct{ middle }
	right   struct{ *middle }
	diamond struct {
		left
		right
	}
	shortcut struct {
		diamond
		middle
	}
	ring struct {
		*ring
		left
	}
	pointer *left

	box[T any] struct{ v T }
	ints       = box[int]
	texts      = box[string]
	boxes      struct {
		ints
		texts
	}
)

func (leaf) m() {}

func _(d diamond, s shortcut, r ring, p pointer, b boxes) {
	_ = d.x // ERROR ambiguous selector d.x
	_ = d.m // ERROR ambiguous selector d.m
	_, _ = s.x, s.m
	_, _ = r.x, r.m
	_ = r.y // ERROR r.y undefined
	_ = p.x
	_ = p.m // ERROR p.m undefined
	_ = b.v // ERROR ambiguous selector b.v
}
