// Package shapes serves two programs, which call different methods of its types.
package shapes

type Square struct{ Side int }

func (Square) Area() string      { return "first:area" }
func (Square) Perimeter() string { return "second:perimeter" }
func (Square) Corners() string   { return "DEAD:corners" }

// Secret's method has the name of one in package other.
type Secret struct{}

func (Secret) reveal() string { return "first:shapes.reveal" }

var Any any = Square{1}

//go:noinline
func Reveal(v any) string { return v.(interface{ reveal() string }).reveal() }

// Box has a copy of its instances in each package that uses it.
type Box[T any] struct{ Value T }

func (Box[T]) Open() string  { return "first:open" }
func (Box[T]) Shake() string { return "DEAD:shake" }

//go:noinline
func NewBox() any { return Box[int]{} }

// Each of these stays only in a program that reads it.
var (
	Names  = map[string]string{"a": "first:name", "b": "b"}
	Unused = map[string]func() string{"a": func() string { return "DEAD:unused" }}
)
