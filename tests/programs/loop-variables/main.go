// Each iteration has its own variables, and closures see later assignments to what they capture.
package main

import "fmt"

type counter struct{ n int }

func (c *counter) next() bool { c.n++; return c.n < 4 }

func show(name string, fs []func() int) {
	fmt.Print(name)
	for _, f := range fs {
		fmt.Print(" ", f())
	}
	fmt.Println()
}

func main() {
	var fs []func() int
	for i := 0; i < 3; i++ {
		fs = append(fs, func() int { return i })
	}
	show("unchanged", fs)

	fs = nil
	for i := 0; i < 6; i++ {
		fs = append(fs, func() int { return i })
		if i++; i == 3 {
			continue
		}
	}
	show("changed in the body", fs)

	fs = nil
	for i := 0; i < 3; fs, i = append(fs, func() int { return i }), i+1 {
	}
	show("captured in the post statement", fs)

	fs = nil
	for c := (counter{}); c.next(); {
		p := &c
		fs = append(fs, func() int { return p.n })
	}
	show("address taken", fs)

	fs = nil
	n := 0
again:
	n++
	fs = append(fs, func() int { return n })
	if n < 3 {
		goto again
	}
	show("goto loop", fs)

	fs = nil
	array := [3]int{1, 2, 3}
	for i, v := range array {
		array[2] = 0
		fs = append(fs, func() int { return 10*i + v })
	}
	for i := range uint8(2) {
		i += 7
		fs = append(fs, func() int { return int(i) })
	}
	for i, r := range "aé\xff" {
		fs = append(fs, func() int { return i<<16 | int(r) })
	}
	var none *[2]int
	for i := range *none {
		fs = append(fs, func() int { return i })
	}
	show("ranges", fs)
}
