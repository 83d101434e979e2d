package v

func one() int { return 1 }

var V = one()
