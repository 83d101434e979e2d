// The calls of seldom are on paths that deal with an error, and those of often are not.
package main

import "os"

//go:noinline
func seldom() {}

//go:noinline
func often() {}

type refusal int

func (refusal) Error() string { return "refused" }

//go:noinline
func makesAnError(n int) error {
	if n < 0 {
		seldom()
		return refusal(n)
	}
	often()
	return nil
}

//go:noinline
func testsForAnError(err error) int {
	if err == nil {
		often()
		return 0
	}
	seldom()
	return 1
}

// It always ends in an error, as a server's loop does.
//
//go:noinline
func loopsUntilAnError(n int) error {
	for ; n > 0; n-- {
		often()
	}
	seldom()
	return refusal(n)
}

func main() {
	os.Exit(testsForAnError(makesAnError(len(os.Args))) + testsForAnError(loopsUntilAnError(len(os.Args))))
}
