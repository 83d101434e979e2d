package main

import "programs/shapes"

func main() {
	println(shapes.Any.(interface{ Perimeter() string }).Perimeter())
}
