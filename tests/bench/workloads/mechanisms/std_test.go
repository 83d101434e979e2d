package mechanisms

import (
	"bytes"
	"container/heap"
	"context"
	"encoding/base64"
	"encoding/binary"
	"hash/crc32"
	"hash/fnv"
	"io"
	"log/slog"
	"reflect"
	"runtime"
	"sort"
	"strings"
	"sync"
	"testing"
	"time"
)

func BenchmarkReflectedCall(b *testing.B) {
	function, arguments := reflect.ValueOf(strings.Count), []reflect.Value{reflect.ValueOf("abca"), reflect.ValueOf("a")}
	repeat(b, func() int { return int(function.Call(arguments)[0].Int()) })
}

func BenchmarkDeepEqual(b *testing.B) {
	x, y := map[string][]large{"a": {{}, {}}}, map[string][]large{"a": {{}, {}}}
	repeat(b, func() int { reflect.DeepEqual(x, y); return 1 })
}

func BenchmarkCaller(b *testing.B) {
	repeat(b, func() int { _, _, line, _ := runtime.Caller(1); return line })
}

func BenchmarkCallers(b *testing.B) {
	var stack [16]uintptr
	repeat(b, func() int { return runtime.Callers(0, stack[:]) })
}

func BenchmarkStructuredLog(b *testing.B) {
	logger := slog.New(slog.NewJSONHandler(io.Discard, nil))
	repeat(b, func() int { logger.Info("sent", "bytes", 512, "peer", "left"); return 1 })
}

func BenchmarkClock(b *testing.B) {
	repeat(b, func() int { return int(time.Since(time.Now())) })
}

func BenchmarkDeadline(b *testing.B) {
	repeat(b, func() int { _, cancel := context.WithTimeout(context.Background(), time.Hour); cancel(); return 1 })
}

func BenchmarkPoolAndSharedMap(b *testing.B) {
	pool, shared := sync.Pool{New: func() any { return new(large) }}, new(sync.Map)
	shared.Store("key", 1)
	repeat(b, func() int { pool.Put(pool.Get()); value, _ := shared.Load("key"); return value.(int) })
}

func BenchmarkReadLock(b *testing.B) {
	var lock sync.RWMutex
	repeat(b, func() int { lock.RLock(); defer lock.RUnlock(); return 1 })
}

type queue struct{ sort.IntSlice }

func (q *queue) Push(value any) { q.IntSlice = append(q.IntSlice, value.(int)) }

func (q *queue) Pop() (last any) {
	last, q.IntSlice = q.IntSlice[q.Len()-1], q.IntSlice[:q.Len()-1]
	return last
}

func BenchmarkPriorityQueue(b *testing.B) {
	q, steps, next := &queue{randomInts(4096, 1<<20)}, randomInts(1<<16, 1<<20), 0
	heap.Init(q)
	repeat(b, func() int { next++; heap.Push(q, heap.Pop(q).(int)+steps[next%len(steps)]); return q.Len() })
}

var paragraph = []byte(strings.Repeat("The quick brown fox, ", 12))

func BenchmarkShortChecksums(b *testing.B) {
	repeat(b, func() int {
		hash := fnv.New64a()
		hash.Write(paragraph[:24])
		return int(hash.Sum64()) + int(crc32.ChecksumIEEE(paragraph[:80]))
	})
}

func BenchmarkBase64(b *testing.B) {
	var text, plain []byte
	repeat(b, func() int {
		text = base64.StdEncoding.AppendEncode(text[:0], paragraph)
		plain, _ = base64.StdEncoding.AppendDecode(plain[:0], text)
		return len(plain)
	})
}

func BenchmarkVarints(b *testing.B) {
	numbers, data := randomInts(256, 1<<22), []byte(nil)
	repeat(b, func() (sum int) {
		data = data[:0]
		for _, number := range numbers {
			data = binary.BigEndian.AppendUint32(binary.AppendUvarint(data, uint64(number)), uint32(number))
		}
		for rest := data; len(rest) > 0; {
			number, length := binary.Uvarint(rest)
			sum, rest = sum+int(number)+int(binary.BigEndian.Uint32(rest[length:])), rest[length+4:]
		}
		return sum
	})
}

func BenchmarkSubstrings(b *testing.B) {
	comma, fox := []byte(","), []byte("fox, X")
	repeat(b, func() int {
		return bytes.Count(paragraph[:40], comma) + bytes.Index(paragraph[:50], fox) + bytes.IndexByte(paragraph, '!')
	})
}

func BenchmarkLongCopies(b *testing.B) {
	to, from := make([]byte, 2048), make([]byte, 2048)
	repeat(b, func() int { clear(from[:400]); return copy(to, from[:300]) + bytes.Compare(to[:100], from[:100]) })
}
