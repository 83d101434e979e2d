package testing

type B struct{}

func (*B) Loop() bool

func work(int) (int, bool)

func timed(b *B, n int) {
	for b.Loop() {
		work(n)
		square := n * n
		_ = square + 1
	}
	work(n)
}
