package closure

var F = func() {}
var V = F
