package main

// static int half(void) { return 21; }
import "C"

func answer() int {
	return int(C.half())
}
