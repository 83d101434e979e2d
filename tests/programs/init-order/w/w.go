package w

var V int
var _ = V
var _ any = new(int)

func init() {}
