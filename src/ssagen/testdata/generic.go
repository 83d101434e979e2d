package p

type inner struct{ n int }

func (i inner) get() int { return i.n }

type outer struct{ *inner }

func getter[T interface{ get() int }](x T) func() int { return x.get }

func half[T int | float32](x T) T { return x / 2 }

func use(o outer) (func() int, func(*outer) int, float32) {
	return getter(o), (*outer).get, half[float32](3)
}
