// A value keeps what it had when it was made, though the memory that it came from changes before its use.
package main

//go:noinline
func joinedEarlier(b []byte) []byte {
	s := "x" + string(b)
	b[0] = 'z'
	return []byte(s)
}

//go:noinline
func joinedBeforeLoop(b []byte) {
	s := "x" + string(b)
	for {
		println(string([]byte(s)))
		if b[0]++; b[0] > 'b' {
			return
		}
	}
}

//go:noinline
func overwrittenByAppend(a []string, z string) {
	y := a[1]
	_ = append(a[:1], z)
	a[1] = y[:1]
}

//go:noinline
func appendedAfterAppend(a [][]int, z []int) {
	y := a[1]
	_ = append(a[:1], z)
	a[1] = append(y, 3)
}

func main() {
	println(string(joinedEarlier([]byte("a"))))
	joinedBeforeLoop([]byte("a"))

	texts := []string{"p", "abc"}
	overwrittenByAppend(texts, "XYZ")
	println(texts[1])

	rows := [][]int{nil, append(make([]int, 0, 4), 1)}
	appendedAfterAppend(rows, []int{7, 8, 9})
	println(rows[1][0], rows[1][1], cap(rows[1]))
}
