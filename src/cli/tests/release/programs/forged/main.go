// A channel knows the type of its elements, which no code here puts in an interface.
package main

import (
	"reflect"
	"unsafe"
)

type parcel struct {
	weight int `unit:"g"`
	route  []stop
}

type stop struct{ town string }

func (parcel) Label() string { return "DEAD:parcel.Label" }

var post = make(chan parcel, 1)

func main() {
	var forged any
	const elementType = 5
	(*[2]unsafe.Pointer)(unsafe.Pointer(&forged))[0] = (*(**[8]unsafe.Pointer)(unsafe.Pointer(&post)))[elementType]
	found := reflect.TypeOf(forged)
	println(found.String(), found.NumField(), found.NumMethod(), found.Field(0).Name, found.Field(0).Tag)
	println(found.Field(1).Type.Elem().Field(0).Name)
}
