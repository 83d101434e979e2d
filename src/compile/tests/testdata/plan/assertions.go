package main

type closer interface{ Close() }

type file struct{ open bool }

// An assertion looks for it, and nothing calls it.
func (f *file) Close() { f.open = false }
func (f *file) Open()  { f.open = true }

var value any

func main() {
	value = &file{}
	_, ok := value.(closer)
	println(ok)
}
