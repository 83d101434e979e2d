package right

import "programs/mixed/left"

var sink *left.Node

//go:noinline
func Descend(depth int, wide left.Wide) left.Wide {
	if depth == 0 {
		left.Collect()
		return wide
	}
	node := &left.Node{Next: &left.Node{Value: [4]int{depth}}}
	sink, sink = node, nil
	wide = left.Descend(depth-1, Descend, wide)
	wide.C += node.Next.Value[0]
	return wide
}

// Throw panics through frames of both packages.
//
//go:noinline
func Throw() {
	defer println("unwinding")
	left.Descend(0, func(int, left.Wide) left.Wide { panic("across") }, left.Wide{})
}
