// Print-formats prints runs of text and numbers of every length, and text with the bytes that mark a number.
package main

import "unsafe"

type level int8

func main() {
	var none *int
	var noMap map[int]int
	var noFunc func()
	small, least, most, text := level(-3), int64(-1<<63), ^uint64(0), "variable"
	print()
	println()
	print("")
	print(small, "\n")
	println("one", small)
	println(small, least, most)
	println(1, 2, 3, 4, small, "five")
	println(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, small, uint8(255), uintptr(7), 'x')
	println(none, noMap, noFunc, unsafe.Pointer(none), chan int(nil))
	println("a", text, small, true, "b", []int(nil), most, "")
	println("marks \x01\x02\x03 and \x00 within", small, "\x04", least)
	defer println("deferred", small, most)
}
