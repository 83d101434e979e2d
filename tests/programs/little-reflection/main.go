// Without fmt most of reflect is dead, and so are packages that its dead functions call.
package main

import "reflect"

func main() {
	println(reflect.ValueOf(map[int]int{1: 1}).Len())
}
