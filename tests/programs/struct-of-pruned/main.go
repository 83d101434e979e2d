// A struct that reflect makes has the methods of what it embeds, of which a release build has pruned one.
package main

import "reflect"

type Embedded struct{ X int }

func (Embedded) Close()        {}
func (Embedded) Hello() string { return "hello" }

func main() {
	made := reflect.StructOf([]reflect.StructField{{Name: "Embedded", Anonymous: true, Type: reflect.TypeOf(Embedded{})}})
	greeter, ok := reflect.New(made).Elem().Interface().(interface{ Hello() string })
	println(ok, greeter.Hello())
}
