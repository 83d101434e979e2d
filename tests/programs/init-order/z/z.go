package z

type T struct{ p *int }

func mk() *T {
	t := new(T)
	t.p = new(int)
	return t
}

var V = mk()
