//go:build go1.27

package regexp

import "io"

//gantry:rename (*Regexp).find searchByThreads

func (re *Regexp) find(r io.RuneReader, b []byte, s string, pos, ncap int, dstCap []int) []int {
	return re.search(r, b, s, pos, ncap, dstCap)
}
