package mechanisms

import (
	"errors"
	"fmt"
	"io"
	"iter"
	"maps"
	"os"
	"strings"
	"testing"
	"time"
)

var mixed = []any{1, "a", os.ErrExist, time.Second, new(strings.Builder), new(strings.Reader), 2.5, os.Stdin, nil, []int{}}

func BenchmarkSwitchOnInterfaces(b *testing.B) {
	repeat(b, func() (sum int) {
		for _, value := range mixed {
			switch value.(type) {
			case io.Closer:
				sum += 1
			case io.Reader:
				sum += 2
			case io.Writer:
				sum += 3
			case fmt.Stringer:
				sum += 4
			case error:
				sum += 5
			}
		}
		return sum
	})
}

func BenchmarkSwitchOnTypes(b *testing.B) {
	repeat(b, func() (sum int) {
		for _, value := range mixed {
			switch value := value.(type) {
			case int:
				sum += value
			case string:
				sum += len(value)
			case float64:
				sum += int(value)
			case []int:
				sum += len(value)
			}
		}
		return sum
	})
}

func BenchmarkAssertInterface(b *testing.B) {
	repeat(b, func() (sum int) {
		for _, value := range mixed {
			if _, ok := value.(fmt.Stringer); ok {
				sum++
			}
		}
		return sum
	})
}

var keywords = strings.Fields("func name return x if else for value range type struct count go defer select chan")

func BenchmarkSwitchOnStrings(b *testing.B) {
	repeat(b, func() (sum int) {
		for _, word := range keywords {
			switch word {
			case "func", "type", "var", "const", "import":
				sum += 1
			case "if", "else", "for", "range", "switch", "select", "case":
				sum += 2
			case "return", "break", "continue", "go", "defer":
				sum += 3
			}
		}
		return sum
	})
}

//go:noinline
func attempt(fails bool) (err error) {
	defer func() {
		if recover() != nil {
			err = io.EOF
		}
	}()
	if fails {
		panic("no")
	}
	return nil
}

func BenchmarkPanicAndRecover(b *testing.B) {
	repeat(b, func() int { return len(attempt(true).Error()) })
}

func BenchmarkReadyToRecover(b *testing.B) {
	repeat(b, func() int { attempt(false); return 1 })
}

func evens(limit int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for i := 0; i < limit && yield(i); i += 2 {
		}
	}
}

func BenchmarkPullIterator(b *testing.B) {
	next, stop := iter.Pull(evens(1 << 62))
	defer stop()
	repeat(b, func() int { value, _ := next(); return value })
}

func BenchmarkSelect(b *testing.B) {
	first, second := make(chan int, 1), make(chan int, 1)
	repeat(b, func() int {
		first <- 1
		select {
		case value := <-first:
			return value
		case value := <-second:
			return value
		}
	})
}

func BenchmarkAppend(b *testing.B) {
	repeat(b, func() int {
		var words []string
		for i := range 200 {
			words = append(words, keywords[i%len(keywords)])
		}
		return len(words)
	})
}

type large struct {
	numbers [12]int
	name    string
}

//go:noinline
func changed(value large) large { value.numbers[3]++; return value }

func BenchmarkLargeValues(b *testing.B) {
	var value large
	repeat(b, func() int { value = changed(changed(value)); return value.numbers[3] })
}

//go:noinline
func wide(text string, at int) (string, []byte, error) { return text[at:], nil, nil }

func BenchmarkManyResults(b *testing.B) {
	repeat(b, func() (sum int) {
		for i := range 8 {
			if rest, _, err := wide("many results", i); err == nil {
				sum += len(rest)
			}
		}
		return sum
	})
}

func fibonacci(n int) int {
	if n < 2 {
		return n
	}
	return fibonacci(n-1) + fibonacci(n-2)
}

func BenchmarkRecursion(b *testing.B) {
	repeat(b, func() int { return fibonacci(15 + len(keywords)%2) })
}

func BenchmarkRunes(b *testing.B) {
	text := strings.Repeat("plain, größer, 日本語 ", 20)
	repeat(b, func() (sum int) {
		for _, letter := range text {
			sum += int(letter)
		}
		return sum + len(string([]rune(text)))
	})
}

func BenchmarkMapChurn(b *testing.B) {
	recent, next := map[int]int{}, 0
	repeat(b, func() int { next++; recent[next] = next; delete(recent, next-1000); return len(recent) })
}

func BenchmarkMapOfInterfaces(b *testing.B) {
	counts := map[any]int{}
	repeat(b, func() int {
		for _, key := range mixed[:9] {
			counts[key]++
		}
		return len(counts)
	})
}

func BenchmarkMapCopyAndRange(b *testing.B) {
	original := map[int]string{}
	for i := range 100 {
		original[i] = "value"
	}
	repeat(b, func() (sum int) {
		for key := range maps.Clone(original) {
			sum += key
		}
		return sum
	})
}

func BenchmarkWrappedErrors(b *testing.B) {
	repeat(b, func() int {
		var target *os.PathError
		if err := fmt.Errorf("reading: %w", io.EOF); errors.Is(err, io.EOF) && !errors.As(err, &target) {
			return 1
		}
		return 0
	})
}
