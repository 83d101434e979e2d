// The messages for a nil receiver or operand name the types of the source, after inlining and instantiation too.
package main

import "fmt"

type value struct{}

func (value) Method() {}

func try(f func()) {
	defer func() { fmt.Println(recover()) }()
	f()
}

func assert[T any](x interface{ Get() T }) { _ = x.(T) }

func main() {
	try(func() { interface{ Method() }((*value)(nil)).Method() })
	try(func() { (*value).Method(nil) })
	try(func() { assert[value](nil) })
}
