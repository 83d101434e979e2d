package p

// Only sum and i change in the loop, so only they are parameters.
func sum(s []int, scale int) (sum int) {
	limit := len(s)
	limit--
	for i := 0; i < limit; i++ {
		if s[i] > 0 {
			sum += s[i] * scale
		}
	}
	return
}

// fixed is captured by value, and count by reference.
func capture(fixed int) func() int {
	fixed++
	count := 0
	return func() int {
		count += fixed
		return count
	}
}

// v is read after the call.
func late(decode func(*int) bool) (int, bool) {
	var v int
	return v, decode(&v)
}

const debug = false

func dead(x bool) {
	if debug && x {
		func() {}()
	}
}
