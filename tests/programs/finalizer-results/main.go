// Finalizer-results runs finalizers of each shape that SetFinalizer accepts.
package main

import (
	"fmt"
	"runtime"
)

type object struct {
	id   int
	self *int
}

func (o *object) String() string { return fmt.Sprint("object ", o.id) }

func main() {
	done := make(chan string, 1000)
	finalizers := []any{
		func(o *object) { done <- o.String() },
		func(o any) int { done <- o.(*object).String(); return 1 },
		func(o *object) (large [40]string) { done <- o.String(); large[39] = "x"; return },
		func(o fmt.Stringer) (string, error) { done <- o.String(); return "x", nil },
	}
	for id, finalizer := range finalizers {
		// One may be kept by a stale word on a stack, so there are many.
		for range 100 {
			runtime.SetFinalizer(&object{id: id}, finalizer)
		}
	}
	seen := map[string]bool{}
	for len(seen) < len(finalizers) {
		runtime.GC()
		seen[<-done] = true
	}
	fmt.Println(seen)
}
