package folded

type T struct{ n int }

func mk(n int) *T { return &T{n} }

var P = mk(1)
var V = P
