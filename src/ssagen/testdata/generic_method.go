package p

type Box[T any] struct{ v T }

func (b Box[T]) Pair[U any](u U) (T, U) { return b.v, u }

type Outer struct{ *Box[int] }

var expression = Outer.Pair[bool]

func calls(o Outer) (int, string) { return o.Pair("") }

func values(b Box[int]) (func(int) (int, int), func()) { return b.Pair, func() {} }
