package main

var index = 3

func inner(values []int) int {
	return values[index]
}

func outer() int {
	return inner(make([]int, 2)) + 1
}

func main() {
	println(outer())
}
