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
	for _, x := range []any{int16(1), 1, "s", [2]string{"a", "b"}, struct{}{}, syscall.EINTR, nil, 2.5} {
		fmt.Println(many[int](x), many[fmt.Stringer](x), many[float64](x))
	}
	switch any(true) {
	case 1, "true":
	case len("a") == 1:
		fmt.Println("true")
	}
}

// many has enough concrete types to dispatch on their hash.
func many[T any](x any) any {
	switch v := x.(type) {
	case int8, int16, int32:
		return "narrow"
	case T:
		return []T{v}
	case int:
		return v + 1
	case string:
		return v + "!"
	case [2]string:
		return v[1]
	case *int, []int, map[int]int, struct{}:
		return "composite"
	case error:
		return "error"
	case syscall.Errno, nil:
		return "nil"
	}
	return "other"
}
