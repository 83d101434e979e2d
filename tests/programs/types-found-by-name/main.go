// Libraries reflect on types that the program never puts in an interface, the runtime's goroutine above all.
package main

import (
	"reflect"
	"unsafe"
)

//go:linkname typesByString reflect.typesByString
func typesByString(name string) []unsafe.Pointer

func typeAt(descriptor unsafe.Pointer) reflect.Type {
	var value any
	*(*unsafe.Pointer)(unsafe.Pointer(&value)) = descriptor
	return reflect.TypeOf(value)
}

func main() {
	id, _ := typeAt(typesByString("*runtime.g")[0]).Elem().FieldByName("goid")
	println(id.Name, id.Type.String())
}
