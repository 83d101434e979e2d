package main

type lock struct{ held bool }

func (l *lock) release() { l.held = false }

// show guarded
func guarded(l *lock) {
	l.held = true
	defer l.release()
}

func main() {}
