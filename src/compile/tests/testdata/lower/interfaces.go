package main

// show boxes
func boxes(b byte, n int, s string) (any, any, any, any) { return b, n, s, 7 }

// show lookup
func lookup(m map[string]int, key string) int { return m[key] }

// show small
func small(key int) int {
	m := map[int]int{}
	m[key]++
	return len(m)
}

func main() {}
