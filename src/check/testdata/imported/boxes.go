package boxes

type Box[T any] struct{ Value T }

func (b Box[T]) Map[U any](f func(T) U) Box[U] { return Box[U]{f(b.Value)} }

func (b Box[E]) Set[P ~*E](p P) { *p = b.Value }
