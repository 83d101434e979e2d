package p

import "unsafe"

const (
	KB = 1 << (10 * (iota + 1))
	MB
	_
	TB
)

type header struct {
	tag  byte
	size int64
	inner
}

type inner struct{ a, b int32 }

const (
	_ = assert(TB == MB*MB && KB == 1024)
	_ = assert(7/2 == 3 && 7/2.0 == 3.5 && -7%3 == -1)
	_ = assert(^uint8(1) == 254 && ^1 == -2)
	_ = assert(float64(float32(0.1)) != 0.1)
	_ = assert(1.0<<3 == 8 && 1<<500>>499 == 2)
	_ = assert(len("h\u00e9") == 3 && string(rune(0x41)) == "A")
	_ = assert(len([...]int{5: 1, 2}) == 7)
	_ = assert(min(2, 1.5) == 1.5 && max("a", "b") == "b")
	_ = assert(imag(complex(1, 2)*2i) == 2)
	_ = assert(unsafe.Sizeof(header{}) == 24 && unsafe.Offsetof(header{}.b) == 20 && unsafe.Alignof(inner{}) == 4)
	_ = assert(1 > 2) // ERROR failed
)

const (
	small uint8 = 200 + 50*iota
	larger
	excess // ERROR overflows
)

func array() [2]int { return [2]int{} }

const _ = len(array()) // ERROR is not constant
const _ = 1 / 0.0      // ERROR division by zero
const _ = 1 << 600     // ERROR constant shift overflow
const _ = int(2.5)     // ERROR cannot convert 2.5
const _ []int = nil    // ERROR invalid constant type []int
const one, two = 1     // ERROR missing init expr for two

var _ = iota // ERROR cannot use iota outside constant declaration
