//go:build go1.27

package maps

import "unsafe"

// Upstream's fast paths do not ask the map's type for the hash. With this they take the three functions below.
const memHashAESImplemented = false

func memHash32Fallback(key uint32, seed uintptr) uintptr { return HashOf32(key, seed) }
func memHash64Fallback(key uint64, seed uintptr) uintptr { return HashOf64(key, seed) }

//gantry:rename memHashFallback hashWithoutAES

func memHashFallback(data unsafe.Pointer, seed, length uintptr) uintptr {
	return HashOfBytes(data, seed, length)
}

func hashOfLong(data unsafe.Pointer, seed, length uintptr) uintptr {
	if !UseAeshash {
		return hashWithoutAES(data, seed, length)
	}
	return memHashAES(data, seed, length)
}

//gantry:rename AlgInit seedLongHashes

func AlgInit() {
	seedLongHashes()
	SeedHashes(bootstrapRand)
}
