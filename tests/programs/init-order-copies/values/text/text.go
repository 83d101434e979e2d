package text

func same(s string) string { return s }

var S = "s"
var V = same(S)
