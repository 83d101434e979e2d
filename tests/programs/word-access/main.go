// What the compiler or a patch does in one instruction has the portable result.
package main

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"math/bits"
	"slices"
)

func try(run func()) {
	defer func() { fmt.Println(recover()) }()
	run()
}

func byteOrders() {
	for _, order := range []binary.ByteOrder{binary.LittleEndian, binary.BigEndian} {
		data := make([]byte, 16)
		order.PutUint16(data[1:], 0x0102)
		order.PutUint32(data[3:], 0x03040506)
		order.PutUint64(data[7:], 0x0708090a0b0c0d0e)
		fmt.Printf("%x %x %x %x\n", data, order.Uint16(data[2:]), order.Uint32(data[5:]), order.Uint64(data[1:]))
		try(func() { order.PutUint64(data[9:], 0) })
		try(func() { order.Uint32(data[:0]) })
		fmt.Printf("%x\n", data)
	}
	text := "unchanged"
	changed := []byte(text)
	binary.BigEndian.PutUint32(changed, 0x41424344)
	fmt.Println(text, string(changed))
}

func lengths() {
	pattern := make([]byte, 2000)
	for i := range pattern {
		pattern[i] = byte(i % 251)
	}
	for length := range 900 {
		for _, distance := range []int{-900, -65, -1, 1, 64, 900} {
			moved, from, to := slices.Clone(pattern), max(0, -distance)+1, max(0, distance)+1
			copy(moved[to:to+length], moved[from:])
			for i, found := range moved {
				if to <= i && i < to+length {
					i -= distance
				}
				if found != pattern[i] {
					panic("a wrong copy")
				}
			}
		}
		other := slices.Clone(pattern[:length+1])
		for at := range min(length+1, 300) {
			other[at] = 255
			x, y, inside := pattern[:length], other[:length], at < length
			if bytes.Equal(x, y) == inside || (bytes.Compare(x, y) < 0) != inside || (bytes.IndexByte(y, 255) == at) != inside {
				panic("a wrong comparison")
			}
			other[at] = pattern[at]
		}
	}
}

func main() {
	byteOrders()
	lengths()
	floats := []float64{math.NaN(), math.Inf(-1), -2.5, -0.5, math.Copysign(0, -1), 0, 5e-324, 1.5, 2.5, 1e300, math.Inf(1)}
	for _, x := range floats {
		fmt.Println(math.Floor(x), math.Ceil(x), math.Trunc(x), math.RoundToEven(x), bits.OnesCount64(math.Float64bits(x)))
		for _, y := range floats {
			fmt.Print(min(x, y), max(x, y), min(float32(x), float32(y)), math.Min(x, y), math.Max(x, y), float32(math.Hypot(x, y)), "; ")
		}
		fmt.Println()
	}
	for _, word := range []uint64{0, 1, 1<<63 + 129, math.MaxUint64 - 1} {
		fmt.Println(bits.OnesCount8(uint8(word)), bits.OnesCount32(uint32(word)))
		fmt.Println(bits.Div64(word, 77, word+1))
	}
}
