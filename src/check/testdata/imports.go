package p

import (
	"missing" // ERROR could not import missing (no such package)
	"shapes"
	"unsafe"       // ERROR "unsafe" imported and not used
	other "unsafe" // ERROR "unsafe" imported as other and not used
)

var _ = missing.Anything
var _ = shapes                   // ERROR use of package shapes not in selector
var _ = shapes.point             // ERROR undefined: shapes.point (but have Point)
var _ = shapes.Point{}.hidden    // ERROR cannot refer to unexported field hidden
var _ = shapes.Point{1, 2, true} // ERROR implicit assignment to unexported field hidden
var _ = shapes.Point.Move        // ERROR needs pointer receiver
var _ []string = shapes.Map([]int{}, func(int) string { return "" })

func (shapes.Point) Area() {} // ERROR cannot define new methods on non-local type shapes.Point

type Nested struct{ inner shapes.Box[Nested] } // ERROR invalid recursive type
