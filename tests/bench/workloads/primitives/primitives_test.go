// Package primitives times the operations that the compiler and the runtime provide together.
package primitives

import (
	"strconv"
	"sync"
	"testing"
)

func BenchmarkGoroutineStart(b *testing.B) {
	var group sync.WaitGroup
	for i := range b.N {
		group.Add(1)
		go group.Done()
		if i%64 == 63 {
			group.Wait()
		}
	}
	group.Wait()
}

func BenchmarkChannelHandOff(b *testing.B) {
	ping, pong := make(chan int), make(chan int)
	go func() {
		for n := range ping {
			pong <- n
		}
	}()
	for i := range b.N {
		ping <- i
		<-pong
	}
	close(ping)
}

var (
	lock  sync.Mutex
	count int
)

func BenchmarkMutex(b *testing.B) {
	for range b.N {
		lock.Lock()
		count++
		lock.Unlock()
	}
}

//go:noinline
func deferring(counter *int) {
	defer func() { *counter++ }()
	*counter += 2
}

func BenchmarkDefer(b *testing.B) {
	for range b.N {
		deferring(&count)
	}
}

type (
	shape  interface{ area() int }
	square struct{ side int }
	box    struct{ width, height int }
)

func (s *square) area() int { return s.side * s.side }
func (b *box) area() int    { return b.width * b.height }

var shapes = []shape{&square{2}, &box{2, 3}}

func BenchmarkInterfaceCall(b *testing.B) {
	for i := range b.N {
		count += shapes[i&1].area()
	}
}

type node struct {
	left, right *node
	value       int
}

var kept *node

func BenchmarkSmallAllocation(b *testing.B) {
	for i := range b.N {
		kept = &node{value: i}
	}
}

func BenchmarkMapAccess(b *testing.B) {
	const size = 1024
	byNumber, byName, names := map[int]int{}, map[string]int{}, make([]string, size)
	for i := range size {
		names[i] = "key" + strconv.Itoa(i)
		byNumber[i], byName[names[i]] = i, i
	}
	b.ResetTimer()
	for i := range b.N {
		count += byNumber[i%size] + byName[names[i%size]]
	}
}
