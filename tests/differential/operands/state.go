// Package state holds a variable of each kind, and calls that change them all, so that a result tells when each
// operand was read.
package state

import (
	"fmt"
	"hash/crc32"
	"iter"

	"batch/support"
)

type (
	Num    int
	List   []int
	Small  struct{ A, B int }
	Twin   Small
	Getter interface{ Get(int) int }
	Big    struct {
		Small
		Row         [16]int
		Index, High int
		List        []int
		Text        string
		Link        *Small
	}
)

var (
	N, I, H, K int
	B          bool
	Z          byte
	X          float64
	C          complex128
	D          Num
	T          string
	Y          []byte
	S          []int
	SS         [][]int
	A          [16]int
	A1         [1]int
	Q          *[16]int
	P          *int
	U          Small
	V          Big
	R          *Big
	M          map[int]int
	MT         map[string]int
	MU         map[Small]int
	ME         map[any]int
	MS         map[int][]int
	E          any
	W          Getter
	F          func(int) int
	Ch, Never  chan int
)

// A store is what the variables refer to for one step in three.
type store struct {
	bytes    []byte
	rows     [7][32]int
	slices   [][]int
	array    [16]int
	word     int
	big      Big
	link     Small
	byInt    map[int]int
	byString map[string]int
	bySmall  map[Small]int
	byAny    map[any]int
	lists    map[int][]int
	queue    chan int
}

var (
	stores   [3]*store
	steps    int
	shown    []byte
	finished = make(chan bool)
)

func text(step int) string { return "abcdefghijklmnopqrstuvwxyz"[step%5:][:16+step%3] }

func newStore(id int) *store {
	s := &store{bytes: []byte(text(id)), word: id, link: Small{id, -id}, queue: make(chan int, 256)}
	s.byInt, s.byString, s.bySmall, s.byAny = map[int]int{}, map[string]int{}, map[Small]int{}, map[any]int{}
	s.lists = map[int][]int{}
	for row := range s.rows {
		for i := range s.rows[row] {
			s.rows[row][i] = id*1000 + row*100 + i
		}
	}
	s.array = [16]int(s.rows[6][16:])
	s.big = Big{Small: Small{id + 20, id + 30}, Row: s.array, List: s.rows[5][:16], Link: &s.link}
	for i := range 4 {
		s.slices = append(s.slices, s.rows[i][:16])
		s.lists[i] = s.rows[i][8:24]
		s.byInt[i], s.byString[text(i)], s.bySmall[Small{i, i + 1}], s.byAny[i] = id+10*i, id+20*i, id+30*i, id+40*i
	}
	for i := range 64 + id {
		s.queue <- id*100 + i
	}
	return s
}

// change alters in place all that the store holds.
func (s *store) change() {
	const by = 10000
	for row := range s.rows {
		for i := range s.rows[row] {
			s.rows[row][i] += by
		}
	}
	for i := range 16 {
		s.array[i] += by
		s.big.Row[i] += by
		s.bytes[i] = 'a' + (s.bytes[i]+8)%26
	}
	for i := range 4 {
		s.byInt[i] += by
		s.byString[text(i)] += by
		s.bySmall[Small{i, i + 1}] += by
		s.byAny[i] += by
	}
	s.byInt[100+steps] = 1
	s.slices[0], s.slices[1], s.slices[2], s.slices[3] = s.slices[1], s.slices[2], s.slices[3], s.slices[0]
	s.word, s.link.A, s.link.B, s.big.A, s.big.B = s.word+by, s.link.A+by, s.link.B+by, s.big.A+by, s.big.B+by
	s.big.Index, s.big.High, s.big.Text = steps%4, 8+steps%4, text(steps+2)
	s.big.List = s.rows[5][steps%8:][:16]
}

// Step gives every variable another value, and changes all that any of them has referred to.
func Step() {
	steps++
	for _, s := range stores {
		s.change()
	}
	n, s := steps, stores[steps%3]
	N, I, H, K, B, Z, D = 7*n, n%4, 8+n%4, 12+n%4, n%2 == 0, byte(n), Num(11*n)
	X, C, T = float64(n)*2.5, complex(float64(n), float64(-2*n)), text(n)
	Y, S, SS, Q, P, R = s.bytes, s.rows[4][:16+n%3:24+n%3], s.slices, &s.array, &s.word, &s.big
	A, A1, U, V = s.array, [1]int{13 * n}, Small{n % 4, n%4 + 1}, s.big
	M, MT, MU, ME, MS = s.byInt, s.byString, s.bySmall, s.byAny, s.lists
	E, W, F, Ch = 7*n, D, Num(17*n).Get, s.queue
}

// Run says what a statement showed, and a checksum of all that it may have stored to.
func Run(statement string, body func()) {
	steps, shown, stores = 0, nil, [3]*store{newStore(1), newStore(2), newStore(3)}
	Step()
	defer func() {
		// Which of two faults comes first, and what is stored before it, is another matter.
		if recover() != nil {
			support.Say(statement + " panics")
		}
	}()
	body()
	result := string(shown)
	Show(N, I, B, T, S, A, P, U, V, M, E)
	for _, s := range stores {
		Show(s.bytes, s.rows, s.slices, s.array, s.word, s.big, s.link, s.byInt, s.byString, s.bySmall, s.byAny, s.lists)
		for len(s.queue) > 0 {
			Show(<-s.queue)
		}
	}
	support.Say(fmt.Sprintf("%s shows %.200s, leaves %x", statement, result, crc32.ChecksumIEEE(shown)))
}

// Show records values without their addresses.
func Show(values ...any) {
	for _, value := range values {
		switch v := value.(type) {
		case *int:
			Show(*v)
		case *Big:
			Show(*v)
		case Big:
			Show(v.Small, v.Row, v.Index, v.High, v.List, v.Text, *v.Link)
		case []int:
			shown = fmt.Append(shown, cap(v) == len(v), v)
		case func(int) int:
			Show(v(1))
		case chan int:
			Show(len(v))
		default:
			shown = fmt.Appendf(shown, "%v ", v)
		}
	}
}

func ShowBoth[A, B any](a A, b B) { Show(a, b) }

func Both(a, b int) (int, int) { return a, b }

func Pairs(a, b int) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) { _ = yield(a, b) && yield(b, a) }
}

func Sum(values ...int) (sum int) {
	for _, value := range values {
		sum = 3*sum + value
	}
	return sum
}

func Weigh(small Small, big Big, array [16]int, n int) int { return Sum(small.A, big.A, array[1], n) }

func WeighAny(value any, n int) int {
	Show(value)
	return n
}

func Keep(values ...int) { Show(Sum(values...)) }

func Finish(values ...int) {
	Keep(values...)
	finished <- true
}

func Wait() { <-finished }

func (d Num) Get(n int) int {
	Keep(int(d), n)
	return Sum(int(d), n)
}

func (s Small) Get(n int) int { return Sum(s.A, s.B, n) }
func (s Small) Keep(n int)    { Keep(s.A, s.B, n) }
func (s Small) Finish(n int)  { Finish(s.A, s.B, n) }
func (b Big) Total(n int) int { return Sum(b.A, b.Row[1], n) }

func (b *Big) Add(n int) int {
	b.A += n
	return b.A
}
