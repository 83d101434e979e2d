package boxed

var I any = 1
var V = I
