package p

type Inner struct{ a, b int }

type Flat struct {
	x int
	Inner
}

type Large struct {
	rest [4]int
	Flat
}

var static = Large{b: 1, x: 2}

func flat(i, j int) Flat { return Flat{b: i, x: j} }

func address(i int) *Large { return &Large{b: i} }

func assign(p *Large, i int) { *p = Large{a: i} }
