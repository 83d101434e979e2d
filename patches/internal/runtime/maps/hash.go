package maps

import (
	"math/bits"
	"unsafe"
)

// Upstream hashes with AES in assembly, which compiled code reaches through an adapter. For the short keys that most
// maps have, a few multiplications cost less than that call. Every path to a key's hash must lead here: that through the
// map's type, our lookups, and upstream's own fast paths.

// hashSecrets are random for each process, so that colliding keys cannot be prepared.
var hashSecrets [3]uint64

func SeedHashes(random func() uint64) {
	for i := range hashSecrets {
		hashSecrets[i] = random() | 1
	}
}

const longestQuickHash = 64

func absorb(first, last uint64, seed uintptr) uintptr {
	high, low := bits.Mul64(first^hashSecrets[0], last^uint64(seed)^hashSecrets[1])
	return uintptr(high ^ low)
}

func hashWords(first, last uint64, seed, length uintptr) uintptr {
	high, low := bits.Mul64(uint64(absorb(first, last, seed)), hashSecrets[2]^uint64(length)<<1)
	return uintptr(high ^ low)
}

func hashOfString(text string, seed uintptr) uintptr {
	return HashOfBytes(unsafe.Pointer(unsafe.StringData(text)), seed, uintptr(len(text)))
}

func HashOf32(key uint32, seed uintptr) uintptr {
	return hashWords(uint64(key), uint64(key)<<32, seed, 4)
}

func HashOf64(key uint64, seed uintptr) uintptr {
	return hashWords(key, bits.RotateLeft64(key, 32), seed, 8)
}

//go:nosplit
func HashOfBytes(data unsafe.Pointer, seed, length uintptr) uintptr {
	var first, last uint64
	switch {
	case length > longestQuickHash:
		return hashOfLong(data, seed, length)
	case length > 16:
		for at := uintptr(0); at < length-16; at += 16 {
			seed = absorb(*(*uint64)(unsafe.Add(data, at)), *(*uint64)(unsafe.Add(data, at+8)), seed)
		}
		first, last = *(*uint64)(unsafe.Add(data, length-16)), *(*uint64)(unsafe.Add(data, length-8))
	case length >= 8:
		first, last = *(*uint64)(data), *(*uint64)(unsafe.Add(data, length-8))
	case length >= 4:
		first, last = uint64(*(*uint32)(data)), uint64(*(*uint32)(unsafe.Add(data, length-4)))
	case length > 0:
		first = uint64(*(*byte)(data)) | uint64(*(*byte)(unsafe.Add(data, length/2)))<<8
		last = uint64(*(*byte)(unsafe.Add(data, length-1)))
	}
	return hashWords(first, last, seed, length)
}
