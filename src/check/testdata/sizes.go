package p

var fits, _ [2e9]byte
var _ [3e9]byte
var huge [3e9]byte // ERROR p.huge: symbol too large
