// A switch takes the first interface that fits, before and after its cache has the type.
package main

import (
	"fmt"
	"io"
	"os"
	"strings"
	"time"
)

type both struct{ name string }

func (b both) Error() string  { return "error " + b.name }
func (b both) String() string { return "string " + b.name }

func describe(value any) string {
	switch value := value.(type) {
	case *os.File:
		return "file"
	case io.Closer, io.Seeker:
		return fmt.Sprintf("%T", value)
	case error:
		return value.Error()
	case fmt.Stringer:
		return value.String()
	case nil:
		return "nil"
	case interface{ Len() int }:
		return "length"
	case any:
		return "other"
	}
	return "unreachable"
}

func generic[First, Second any](value fmt.Stringer) int {
	switch value.(type) {
	case First:
		return 1
	case Second:
		return 2
	}
	return 0
}

func main() {
	values := []any{nil, 1, os.Stdin, strings.NewReader(""), both{"a"}, &both{"b"}, time.Second, io.EOF}
	for _, value := range values {
		first := describe(value)
		for range 20000 {
			if describe(value) != first {
				panic(first)
			}
		}
		fmt.Println(first)
	}
	for _, value := range []fmt.Stringer{nil, both{}, time.Second} {
		fmt.Println(generic[error, fmt.Stringer](value), generic[io.Reader, error](value), generic[error, error](value))
	}
}
