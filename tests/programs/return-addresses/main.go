// What Callers reports names the right function when it goes to FuncForPC unchanged, whatever is inlined around it.
package main

import (
	"runtime"
	"strings"
)

var total int

func report() {
	pcs := make([]uintptr, 8)
	for _, pc := range pcs[:runtime.Callers(2, pcs)] {
		function := runtime.FuncForPC(pc)
		if file, _ := function.FileLine(pc); strings.HasPrefix(function.Name(), "main.") {
			print(function.Name(), " ", strings.HasSuffix(file, "main.go"), "; ")
		}
	}
	println()
}

// Each defer keeps gc from inlining its function.
func count() {
	defer func() { total++ }()
	total *= 3
}

func last() {
	defer func() { total++ }()
	report()
}

func beforeAnother() {
	for range 2 {
		defer func() { total++ }()
	}
	report()
	count()
}

func nested() {
	defer func() { total++ }()
	last()
	count()
	beforeAnother()
}

func main() {
	defer func() {
		recover()
		report()
	}()
	nested()
	count()
	fail(nil)
}

//go:noinline
func fail(p *int) { *p = total }
