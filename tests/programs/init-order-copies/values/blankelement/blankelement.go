package blankelement

var X [2]int
var _ = X[1]
