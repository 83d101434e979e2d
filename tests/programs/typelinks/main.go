// Libraries walk the linker's list of types in two ways, and both find the same descriptors.
package main

import (
	"fmt"
	"reflect"
	"unsafe"
)

//go:linkname typelinks reflect.typelinks
func typelinks() ([]unsafe.Pointer, [][]int32)

//go:linkname resolveTypeOff reflect.resolveTypeOff
func resolveTypeOff(section unsafe.Pointer, offset int32) unsafe.Pointer

type marker struct{}

func main() {
	var wanted any = map[marker][]chan marker{}
	descriptor := (*[2]unsafe.Pointer)(unsafe.Pointer(&wanted))[0]
	agree, found := true, 0
	sections, offsets := typelinks()
	for index, section := range sections {
		for _, offset := range offsets[index] {
			added := unsafe.Add(section, offset)
			agree = agree && added == resolveTypeOff(section, offset)
			if added == descriptor {
				found++
			}
		}
	}
	made := reflect.MapOf(reflect.TypeFor[marker](), reflect.TypeFor[[]chan marker]())
	fmt.Println(agree, found, made == reflect.TypeOf(wanted))
}
