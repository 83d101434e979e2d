//go:build !go1.27

package runtime

import "internal/runtime/maps"

// Our hashes of short keys have secrets of their own.
//gantry:rename alginit seedLongHashes

func alginit() {
	seedLongHashes()
	maps.SeedHashes(bootstrapRand)
}

// gopanicFP points into the frame that panicked, whose stale words would then be scanned.
func (p *_panic) forgetFrame() { p.gopanicFP = nil }
