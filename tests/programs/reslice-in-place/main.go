// Appends and reslices that store into the variable that they read, and short memory operations of each length.
package main

import "runtime"

type holder struct {
	items []*int
	other []*int
	text  string
	empty []struct{}
}

//go:noinline
func (h *holder) replace() *int {
	h.items = make([]*int, 1, 8)
	return new(7)
}

//go:noinline
func exercise(h *holder) {
	for i := range 10000 {
		h.items = append(h.items, new(i))
		h.empty = append(h.empty, struct{}{})
		if i%3 == 0 {
			h.items = h.items[1:]
		}
		if i%1000 == 0 {
			runtime.GC()
		}
	}
	sum := 0
	for _, item := range h.items {
		sum += *item
	}
	println(len(h.items), len(h.empty), cap(h.empty) >= 10000, sum)

	old := h.items
	h.items = nil
	h.items = old[:2:3]
	h.other = append(h.items, old[5])
	h.items, h.other = h.items[:1], h.items[1:]
	println(len(h.items), cap(h.items), len(h.other), *h.other[0])

	h.items = append(h.items, h.replace())
	h.items = append(h.items, h.items...)
	h.text = h.text[2:]
	h.text = h.text[:3]
	println(len(h.items), cap(h.items), h.text)
}

// The operands lie at the end of a page, and overlap in both directions.
func shortOperations(memory []byte) (wrong int) {
	for length := range 80 {
		for _, at := range []int{0, 100, 8192 - 4 - length, 8192 - length} {
			for _, from := range []int{at + 3, max(at-3, 0), 4096 - length} {
				for i := range memory {
					memory[i] = byte(i%251 + 1)
				}
				copy(memory[at:at+length], memory[from:])
				for i := max(at-2, 0); i < at+length+2; i++ {
					source := i
					if i >= at && i < at+length {
						source += from - at
					}
					wrong += count(memory[i] != byte(source%251+1))
				}
			}
			a := memory[at : at+length]
			b := append([]byte(nil), a...)
			wrong += count(string(a) != string(b) || string(a) < string(b) || string(a) >= string(b)+"\x00")
			for i := range b {
				b[i]++
				wrong += count(string(a) == string(b) || string(a) >= string(b) || string(b[:i+1]) <= string(a))
				b[i]--
			}
			clear(a)
			for i := max(at-2, 0); i < at+length+2; i++ {
				wrong += count((memory[i] == 0) != (i >= at && i < at+length))
			}
		}
	}
	return wrong
}

func count(isWrong bool) int {
	if isWrong {
		return 1
	}
	return 0
}

func main() {
	exercise(&holder{text: "reslice"})
	println(shortOperations(make([]byte, 1<<17)[:8300]))
}
