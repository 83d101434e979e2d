package main

type shape interface{ area() int }

type square struct{ side int }

func (s *square) area() int      { return s.side * s.side }
func (s *square) perimeter() int { return 4 * s.side }

// It is never put in an interface.
type circle struct{ radius int }

func (c *circle) area() int { return 3 * c.radius * c.radius }

var (
	chosen shape
	round  *circle
)

func main() {
	chosen, round = &square{2}, &circle{1}
	println(chosen.area())
}
