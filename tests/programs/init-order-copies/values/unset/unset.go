package unset

func same(n int) int { return n }

var N int
var V = same(N)
