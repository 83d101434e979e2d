package y

type T struct{ n int }

func mk(n int) *T { return &T{n} }

var V = mk(1)
