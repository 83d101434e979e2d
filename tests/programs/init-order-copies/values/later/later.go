package later

type T struct{ n int }

func mk(n int) *T { return &T{n} }

var N = 1
var P = mk(N)
var V = N
