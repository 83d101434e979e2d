// Loops that poll for preemption, and that LLVM must still turn into vector code.
package main

import "os"

//go:noinline
func sum(numbers []int32) (total int32) {
	for _, number := range numbers {
		total += number
	}
	return total
}

//go:noinline
func invert(bytes []byte) {
	for i := range bytes {
		bytes[i] ^= 0x55
	}
}

type series struct{ numbers []int32 }

//go:noinline
func (s *series) sum() (total int32) {
	for i := 0; i < len(s.numbers); i++ {
		total += s.numbers[i]
	}
	return total
}

//go:noinline
func backwards(numbers []int32) (total int32) {
	for i := len(numbers) - 1; i >= 0; i-- {
		total += numbers[i]
	}
	return total
}

//go:noinline
func untilBreak(numbers []int32) (total int32) {
	for i := 0; ; i++ {
		if i >= len(numbers) {
			break
		}
		total += numbers[i]
	}
	return total
}

type picture struct {
	pixels []byte
	stride int
}

//go:noinline
func (p *picture) add(other *picture, row int) {
	for x := 0; x < p.stride; x++ {
		p.pixels[row*p.stride+x] += other.pixels[x]
	}
}

func main() {
	var pictures [2]picture
	pictures[len(os.Args)&1].add(&pictures[0], len(os.Args))
	println(backwards(make([]int32, len(os.Args))), untilBreak(make([]int32, len(os.Args))))
	println((&series{make([]int32, len(os.Args))}).sum())
	invert(make([]byte, len(os.Args)))
	os.Exit(int(sum(make([]int32, len(os.Args)))))
}
