package main

import (
	"programs/mixed/left"
	"programs/mixed/right"
)

func main() {
	wide := right.Descend(5000, left.Wide{Text: "kept"})
	println(wide.A, wide.B, wide.C, int(wide.Z), wide.Text)
	println(left.Catch(right.Throw).(string))
	println(left.Offset(100000, 103000))
}
