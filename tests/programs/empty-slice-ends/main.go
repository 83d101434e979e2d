// The empty end of a full slice lies at the start of the next object, which may be free. Nothing may take it for that.
package main

import "runtime"

var (
	none  int
	kept  [][]*int
	found = map[string]int{"": 1}
)

func main() {
	for words := 65; words < 260; words++ {
		kept = append(kept, make([]*int, words))
	}
	done := make(chan bool)
	go func() {
		for range 100 {
			runtime.GC()
		}
		close(done)
	}()
	text := string(make([]byte, 64))
	for {
		for _, full := range kept {
			end := len(full) + none
			clear(full[end:])
			if copy(full[end:], full)+len(append(full, make([]*int, none)...))+len(append(full, full[end:]...)) != 2*end {
				println("wrong length")
			}
		}
		select {
		case <-done:
			println(found[text[64+none:]], text[64+none:] == "")
			return
		default:
		}
	}
}
