package runtime

import (
	"math/bits"
	"unsafe"
)

// Upstream hashes with AES in assembly, which compiled code reaches through an adapter. For the short keys that most
// maps have, two multiplications cost less than that call.

// hashSecrets are random for each process, so that colliding keys cannot be prepared.
var hashSecrets [3]uint64

func initHashSecrets() {
	for i := range hashSecrets {
		hashSecrets[i] = bootstrapRand() | 1
	}
}

func hashWords(first, last uint64, seed, length uintptr) uintptr {
	high, low := bits.Mul64(first^hashSecrets[0], last^uint64(seed)^hashSecrets[1])
	high, low = bits.Mul64(high^low, hashSecrets[2]^uint64(length)<<1)
	return uintptr(high ^ low)
}

//go:nosplit
func memhash32(p unsafe.Pointer, seed uintptr) uintptr {
	key := uint64(*(*uint32)(p))
	return hashWords(key, key<<32, seed, 4)
}

//go:nosplit
func memhash64(p unsafe.Pointer, seed uintptr) uintptr {
	key := *(*uint64)(p)
	return hashWords(key, bits.RotateLeft64(key, 32), seed, 8)
}

//go:nosplit
func strhash(p unsafe.Pointer, seed uintptr) uintptr {
	text := (*stringStruct)(p)
	data, length := text.str, uintptr(text.len)
	var first, last uint64
	switch {
	case length > 16:
		return memhash(data, seed, length)
	case length >= 8:
		first, last = *(*uint64)(data), *(*uint64)(add(data, length-8))
	case length >= 4:
		first, last = uint64(*(*uint32)(data)), uint64(*(*uint32)(add(data, length-4)))
	case length > 0:
		first = uint64(*(*byte)(data)) | uint64(*(*byte)(add(data, length/2)))<<8
		last = uint64(*(*byte)(add(data, length-1)))
	}
	return hashWords(first, last, seed, length)
}
