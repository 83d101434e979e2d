package block

func same(n int) int { return n }

var Table = [4]int{1, 2, 3, 4}
var N = same(1)
var V = Table
