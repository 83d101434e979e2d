package p

import (
	other "namesake"
	"shapes"
)

var _ shapes.Point = other.Point{} // ERROR type "namesake".Point) as "shapes".Point value
