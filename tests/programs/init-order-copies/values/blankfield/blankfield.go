package blankfield

var X struct{ a int }
var _ = X.a
