// Package reflect alone gives all that it takes to come by a type that is in no interface.
package main

import "reflect"

type parcel struct{ weight, price int }

type channel struct {
	_           [5]uintptr
	elementType *byte
}

var post = make(chan parcel, 1)

func main() {
	var forged any
	holder := struct {
		first int
		post  chan parcel
	}{post: post}
	first := &holder.first
	header := (*struct {
		_    int
		post *channel
	})(reflect.ValueOf(first).UnsafePointer()).post
	*(**byte)(reflect.ValueOf(&forged).UnsafePointer()) = header.elementType
	println(reflect.TypeOf(forged).Field(1).Name)
}
