// Every untyped expression here must end up with a type.
package p

type flag bool

func contexts(n uint, s []byte, m map[float32]any, c chan complex64, e any, p *int) (flag, float64) {
	var wide int64 = 1<<n + (2.0 << n)
	_ = 1<<n == 2<<n
	_ = s[1.0<<n : (3)]
	_ = "text"[n]
	_ = "text"[1:]
	_ = make([]int, 2.0, 1<<n)
	_ = append(s, "text"...)
	_ = append(s, nil...)
	_ = copy(s, "text")
	_ = min(1, 2, wide)
	_ = max(1<<n, 2)
	_ = []byte("text")
	_ = flag(n > 1)
	_ = any('a')
	_ = (*int)(nil)
	_ = [...]float32{2: 1}
	_ = e == 1 || nil == p
	_ = new(3)
	m[1] = nil
	c <- 1
	delete(m, 2)
	wide <<= 1 << n
	println(1, "a", n < 2)
	for range 3 {
	}
	for range "text" {
	}
	for wide = range 3 {
	}
	switch 1 {
	case 2:
	}
	switch {
	case n > 1, true:
	}
	if !(n == 1) && true {
		panic(nil)
	}
	return n == 2, 1
}

func generic[T ~int8 | ~float64](x T) T { return x*2 + T(3) }
