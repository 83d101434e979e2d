// Switches pick the first case that matches, also where an instance makes two cases equal.
package main

import (
	"fmt"
	"io"
	"syscall"
)

func word(s string) int {
	switch s {
	case "", "a", "b", "c":
		return 1
	case "ab", "ac", "bb", "a\xff":
		return 2
	case s[:1] + "z":
		return 3
	case "az", "abc":
		return 4
	}
	return 0
}

func small(n int8) (trace string) {
	switch n {
	default:
		trace += "default "
		fallthrough
	case -128, -1:
		trace += "negative "
		if n == -1 {
			break
		}
		fallthrough
	case 1, 127:
		trace += "positive "
	}
	return
}

func kind[T any](x fmt.Stringer, y any) string {
	if _, ok := x.(interface {
		fmt.Stringer
		get() T
	}); ok {
		return "getter"
	}
	switch v := y.(type) {
	case T:
		return fmt.Sprint("T ", v)
	case int, nil:
		return fmt.Sprint("int or nil ", v)
	case error:
		return "error " + v.Error()
	}
	return "other"
}

func main() {
	for _, s := range []string{"", "c", "d", "ac", "a\xff", "az", "abc", "ba", "abd"} {
		fmt.Print(word(s))
	}
	fmt.Println()
	fmt.Printf("%q\n", []string{small(-128), small(-1), small(0), small(127)})
	fmt.Println(kind[int](nil, 1), kind[string](nil, 1), kind[any](nil, nil), kind[int](nil, io.EOF), kind[error](nil, 2.5))
	for _, err := range []error{nil, io.EOF, syscall.EINTR, syscall.Errno(0)} {
		switch err {
		case syscall.EINTR:
			fmt.Println("interrupted")
		case nil, io.EOF:
			fmt.Println("fine")
		default:
			fmt.Println(err != syscall.Errno(0))
		}
	}
	switch any(true) {
	case 1, "true":
	case len("a") == 1:
		fmt.Println("true")
	}
}
