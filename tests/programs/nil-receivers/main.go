// The messages for a nil receiver or operand name the types of the source, after inlining and instantiation too.
package main

import "fmt"

type value struct{}

func (value) Method() {}

var boxed interface{ Method() } = (*value)(nil)

var empty, emptyOfLarge, large, one = [0]int{}, [0][9]int{}, [9]int{}, 1

func try(f func()) {
	defer func() { fmt.Println(recover()) }()
	f()
}

func assert[T any](x interface{ Get() T }) { _ = x.(T) }

func bind[T interface{ Method() }](x T) func() { return x.Method }

func main() {
	try(func() {
		method := bind((*value)(nil))
		fmt.Print("bound, ")
		defer func() { fmt.Print(recover() != nil, " ") }()
		method()
	})
	try(func() { boxed.Method() })
	try(func() { (*value).Method(nil) })
	try(func() { assert[value](nil) })
	try(func() { fmt.Println(empty[one]) })
	try(func() { large = emptyOfLarge[one] })
}
