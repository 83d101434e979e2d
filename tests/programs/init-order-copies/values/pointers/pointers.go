package pointers

type T struct{ p *int }

var N int
var S = T{&N}
var V = S
