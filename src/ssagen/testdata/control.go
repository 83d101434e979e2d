package p

func keyword(b []byte) int {
	switch string(b) {
	case "if", "go":
		return 1
	case "for", "var":
		return 2
	}
	return 0
}

func find(each func(func(int) bool), want int) bool {
	for v := range each {
		if v == want {
			return true
		}
	}
	return false
}

func deferred(c chan int, n int) {
	defer println(n, "left")
	select {
	case c <- n:
	default:
	}
}
