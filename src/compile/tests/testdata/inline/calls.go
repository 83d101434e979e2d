package main

func double(x int) int { return 2 * x }

//go:noinline
func kept(x int) int { return x + 1 }

func factorial(n int) int {
	if n == 0 {
		return 1
	}
	return n * factorial(n-1)
}

// show mixed
func mixed(x int) int { return double(kept(x)) }

// show factorial

func main() {}
