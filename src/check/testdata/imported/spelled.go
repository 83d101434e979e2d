package spelled

type ID = int64

type Set[T comparable] = map[T]struct{}

type Closer interface{ Close() error }

type Record struct {
	Key   ID
	Tags  Set[rune]
	Raw   []uint8
	Visit func(key ID, data []byte) (stop bool)
	Body  interface {
		Closer
		Len() (n int)
	}
}

const First ID = 1

var Anything interface{}

func Find[K comparable](set Set[K], keys ...K) (found K, ok bool) { return }

func (r *Record) Rename(to ID) any { return nil }
