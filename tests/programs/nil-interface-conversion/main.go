// The runtime updates an assertion's cache on about one miss in a thousand, which a nil interface must survive.
package main

import "fmt"

type named interface {
	fmt.Stringer
	Name() string
}

var (
	none  named
	empty any
)

func main() {
	converted, asserted, matched := 0, 0, 0
	for range 100_000 {
		if fmt.Stringer(none) == nil {
			converted++
		}
		if _, ok := empty.(fmt.Stringer); !ok {
			asserted++
		}
		switch empty.(type) {
		case error, fmt.Stringer:
		default:
			matched++
		}
	}
	fmt.Println(converted, asserted, matched)
	defer func() { fmt.Println(recover()) }()
	_ = empty.(fmt.Stringer)
}
