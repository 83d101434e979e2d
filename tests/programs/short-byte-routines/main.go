// Searches, comparisons, copies and clears of each short length agree with plain loops, also at the end of readable
// memory.
package main

import (
	"bytes"
	"fmt"
	"strings"
	"syscall"
	"unsafe"
)

const longest = 70

func view(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

func guardedPage() []byte {
	size := syscall.Getpagesize()
	pages, err := syscall.Mmap(-1, 0, 2*size, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_ANON|syscall.MAP_PRIVATE)
	if err == nil {
		err = syscall.Mprotect(pages[size:], syscall.PROT_NONE)
	}
	if err != nil {
		panic(err)
	}
	return pages[:size]
}

func copiesAndClears(page []byte) (cases int) {
	area := page[len(page)-2500:]
	check := func(name string, to, length int, source func(index int) byte, change func()) {
		for index := range area {
			area[index] = byte(index%251 + 1)
		}
		change()
		for index, got := range area {
			want := byte(index%251 + 1)
			if index >= to && index < to+length {
				want = source(index - to)
			}
			if got != want {
				fmt.Println(name, "length", length, "to", to, "index", index, "got", got, "want", want)
				break
			}
		}
		cases++
	}
	for length := range 2200 {
		if length > 280 && length%37 > 0 && length/8 != 256 && length/8 != 257 {
			continue
		}
		last := len(area) - length
		for _, distance := range []int{1, 8, 17, 100, 300} {
			for _, places := range [][2]int{{last, last - distance}, {last - distance, last}} {
				to, from := places[0], places[1]
				moved := func(index int) byte { return byte((from+index)%251 + 1) }
				check("copy", to, length, moved, func() { copy(area[to:to+length], area[from:]) })
				check("clear", to, length, func(int) byte { return 0 }, func() { clear(area[to : to+length]) })
			}
		}
	}
	return cases
}

func searchesLonger(page []byte) (cases int) {
	clear(page)
	zeros := make([]byte, 300)
	for length := longest; length < len(zeros); length++ {
		text := page[len(page)-length:]
		for mark := range length {
			text[mark] = 1
			if bytes.IndexByte(text, 1) != mark || bytes.Compare(text, zeros) != 1 || bytes.Compare(zeros, text) != -1 {
				fmt.Println("length", length, "mark", mark)
			}
			text[mark] = 0
			cases++
		}
		if bytes.IndexByte(text, 1) != -1 || bytes.Compare(text, zeros) != -1 || bytes.Compare(text, zeros[:length]) != 0 {
			fmt.Println("length", length, "without a mark")
		}
	}
	return cases
}

// A key has one hash, wherever it lies and whatever follows it.
func checkHashes(page []byte) {
	lengths := map[string]int{}
	for length := range longest {
		lengths[strings.Repeat("k", length)] = length
	}
	copy(page, bytes.Repeat([]byte("k"), len(page)))
	for gap := range 20 {
		for length := range longest {
			if found, ok := lengths[view(page[len(page)-gap-length:][:length])]; !ok || found != length {
				fmt.Println("key of length", length, "gap", gap)
			}
		}
	}
}

func main() {
	checkHashes(guardedPage())
	page, zeros, cases := guardedPage(), string(make([]byte, longest)), 0
	for gap := range 20 {
		for length := range longest {
			start := len(page) - gap - length
			text := page[start : start+length]
			// The mark also goes just outside the text, where it must not count.
			for mark := -1; mark < length+min(gap, 2); mark++ {
				page[start+mark] = 0xe9
				index, order := -1, 0
				if mark >= 0 && mark < length {
					index, order = mark, 1
				}
				got := fmt.Sprint(bytes.IndexByte(text, 0xe9), strings.IndexByte(view(text), 0xe9),
					view(text) == zeros[:length], view(text) > zeros[:length], bytes.Equal(text, text))
				if want := fmt.Sprint(index, index, order == 0, order > 0, true); got != want {
					fmt.Println("gap", gap, "length", length, "mark", mark, "got", got, "want", want)
				}
				page[start+mark] = 0
				cases++
			}
		}
	}
	fmt.Println(cases, "cases")
	fmt.Println(searchesLonger(page), "longer searches")
	fmt.Println(copiesAndClears(page), "copies and clears")
}
