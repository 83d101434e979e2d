package argument

func same(n int) int { return n }

var Counter = 1
var V = same(Counter)
